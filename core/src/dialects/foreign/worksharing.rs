//! `omp.wsloop`, as `scf.parallel` is lowered to it: the only op of its team, around an `omp.loop_nest`.
//!
//! Each iteration runs as if it had a thread of its own, with a private copy of each variable that is reduced.

use super::llvm::{load_value, store_value};
use super::property;
use crate::dialects::scf::eval::for_each_point;
use crate::interpret::{Machine, Run, Stop};
use crate::{Ir, Op, Type};

/// The regions of an `omp.declare_reduction` that give the neutral value, and that combine two.
const INITIALIZER: usize = 1;
const COMBINER: usize = 2;

/// Whether all that the threads of `team` do is to share one loop.
pub(super) fn only_shares_a_loop(ir: &Ir, team: Op) -> bool {
    ir.children(team).map(|op| ir.op_name(op)).eq(["omp.wsloop", "omp.terminator"])
}

pub(super) fn shared_loop(machine: &mut Machine, op: Op) -> Run<()> {
    let ir = machine.ir;
    let other_form = || Stop::unsupported("an 'omp.wsloop' of this form");
    let reductions =
        reductions(machine, op).filter(|all| all.len() == ir.operands(op).len()).ok_or_else(other_form)?;
    let (body, nest) = ir.body(op).zip(ir.children(op).next()).ok_or_else(other_form)?;
    let is_plain = ir.op_name(nest) == "omp.loop_nest" && property(ir, nest, "loop_inclusive").is_none();
    if !is_plain || !ir.parent_op(op).is_some_and(|team| only_shares_a_loop(ir, team)) {
        return Err(other_form());
    }
    let (bounds, shared) = (machine.integers(ir.operands(nest))?, machine.get_all(ir.operands(op)));
    let ranges = [0, 1, 2].map(|part| bounds[part * (bounds.len() / 3)..][..bounds.len() / 3].into());
    for_each_point(machine, nest, ranges, |machine, point| {
        let (height, mut privates) = (machine.frame_height(), Vec::new());
        for (&(reduction, ty), shared) in reductions.iter().zip(&shared) {
            let original = machine.atomically(|machine| load_value(machine, shared.index()?, ty))?;
            let neutral =
                machine.run_region(reduction, INITIALIZER, [original])?.pop().ok_or_else(other_form)?;
            let buffer = machine.new_frame_buffer(op, (u128::BITS / u8::BITS).into())?;
            privates.push(machine.start_of(buffer));
            store_value(machine, machine.start_of(buffer), ty, &neutral)?;
        }
        machine.bind(ir.arguments(body), privates.iter().map(|&address| address.into()));
        machine.run_region(nest, 0, point)?;
        for ((&(reduction, ty), shared), private) in reductions.iter().zip(&shared).zip(privates) {
            machine.atomically(|machine| {
                let parts = [load_value(machine, shared.index()?, ty)?, load_value(machine, private, ty)?];
                let total = machine.run_region(reduction, COMBINER, parts)?.pop().ok_or_else(other_form)?;
                store_value(machine, shared.index()?, ty, &total)
            })?;
        }
        machine.cut_frame(height);
        Ok(())
    })
}

/// The declaration of each reduction, and its scalar type.
fn reductions(machine: &Machine, op: Op) -> Option<Vec<(Op, Type)>> {
    let ir = machine.ir;
    let declared = |&name| {
        let reduction = machine.symbols.resolve(ir, op, name)?;
        Some((reduction, ir.as_type(property(ir, reduction, "type")?).filter(|&ty| ir.is_scalar(ty))?))
    };
    property(ir, op, "reduction_syms")
        .map_or(Some(&[][..]), |names| ir.as_array(names))?
        .iter()
        .map(declared)
        .collect()
}
