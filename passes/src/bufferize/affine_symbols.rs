//! The result of a loop or branch without effects may be an affine symbol. Once the tensors in its regions are
//! buffers it has effects, and no affine op may use that result.

use shakedown_core::dialects::affine::Validity;
use shakedown_core::{Code, Ir, Op, OpKind, Result, Type};

use super::Step;

pub(super) fn may_come_from_regions(ir: &Ir, steps: &[Step]) -> bool {
    use OpKind::{AffineFor, AffineIf, AffineParallel, ScfFor};
    steps.iter().any(|&step| {
        matches!(step, Step::Enter(op) if matches!(ir.kind(op), AffineFor | AffineIf | AffineParallel | ScfFor)
            && ir.results(op).iter().any(|&result| ir.type_of(result) == Type::INDEX))
    })
}

pub(super) fn require_valid(ir: &Ir, unit: Op) -> Result<()> {
    let mut validity = Validity::default();
    let Some(user) = ir.walk(unit).into_iter().find(|&op| validity.check(ir, op).is_err()) else {
        return Ok(());
    };
    Err(ir.refuse(
        user,
        Code::AffineSymbolLost,
        "depends on a loop or branch with tensors, whose result is no affine symbol once those are buffers; \
         run --lower-affine first",
    ))
}
