//! Mutations that add a copy of an op, from this program or from another.

use shakedown_core::ir::Mapping;
use shakedown_core::{Builder, Ir, NewOp, Op, OpKind, Point, Traits, Value};

use super::{Site, statements};

/// Copies an op of the donor to this place, with operands from here, and has a later op use its result.
pub(super) fn splice(site: &mut Site) -> Option<()> {
    let donor = site.donor;
    let original =
        site.draw.choose(&statements(donor)).filter(|&op| !donor.has_trait(op, Traits::TERMINATOR))?;
    let is_outer = |&value: &Value| {
        let definer = donor.defining_op(value).or_else(|| donor.block_owner(donor.defining_block(value)?));
        definer.is_none_or(|definer| !donor.is_within(definer, original))
    };
    let mut mapping = Mapping::default();
    for value in donor.walk(original).iter().flat_map(|&op| donor.operands(op)).copied().filter(is_outer) {
        mapping.values.entry(value).or_insert_with(|| stand_in(site, value));
    }
    let copy = site.ir.import_op(donor, original, &mut mapping);
    site.ir.place(copy, Point::Before(site.op));
    adopt_results(site, copy);
    Some(())
}

/// Runs the op a second time, later in its block.
pub(super) fn duplicate(site: &mut Site) -> Option<()> {
    let later: Vec<Op> = std::iter::successors(site.ir.next_op(site.op), |&op| site.ir.next_op(op)).collect();
    let copy = site.ir.clone_op(site.op, &mut Mapping::default());
    site.ir.place(copy, Point::Before(site.draw.choose(&later)?));
    adopt_results(site, copy);
    Some(())
}

/// A value here for the donor's `value`: one of its type, a copy of it if it is a constant, or else poison.
fn stand_in(site: &mut Site, value: Value) -> Value {
    let (donor, ty) = (site.donor, site.donor.type_of(value));
    let constant =
        donor.defined_by(value, OpKind::ArithConstant).and_then(|constant| donor.attr(constant, "value"));
    let found = site.earlier_value(|ir, value| ir.type_of(value) == ty).filter(|_| constant.is_none());
    let kind = if constant.is_some() { OpKind::ArithConstant } else { OpKind::UbPoison };
    found.unwrap_or_else(|| {
        Builder::before(site.ir, site.op).value(NewOp::new(kind).attr("value", constant), ty)
    })
}

/// Makes the first result of `op` an operand of some later op, if one has an operand of its type.
fn adopt_results(site: &mut Site, op: Op) -> Option<()> {
    let ir: &Ir = site.ir;
    let result = *ir.results(op).first()?;
    let slot = |user: Op| {
        Some((user, ir.operands(user).iter().position(|&value| ir.type_of(value) == ir.type_of(result))?))
    };
    let slots: Vec<(Op, usize)> =
        std::iter::successors(ir.next_op(op), |&op| ir.next_op(op)).filter_map(slot).collect();
    let (user, position) = site.draw.choose(&slots)?;
    site.ir.set_operand(user, position, result);
    Some(())
}
