//! Mutators of what an op uses and of the types that flow through a program.

use shakedown_core::types::{MemRefType, TensorType};
use shakedown_core::{Builder, Ir, NewOp, Op, OpKind, Point, TypeData, Value};

use super::Site;
use super::functions::refit_signature;

/// Replaces an operand with an earlier value of its type.
pub(super) fn rewire_operand(site: &mut Site) -> Option<()> {
    let (position, old) = site.some_operand()?;
    let new = site.earlier_value(|ir, value| value != old && ir.type_of(value) == ir.type_of(old))?;
    site.ir.set_operand(site.op, position, new);
    Some(())
}

/// Puts one operand in the place of another.
pub(super) fn repeat_operand(site: &mut Site) -> Option<()> {
    let (_, repeated) = site.some_operand()?;
    let is_alike = |&other: &Value| other != repeated && site.ir.type_of(other) == site.ir.type_of(repeated);
    let position = site.ir.operands(site.op).iter().position(is_alike)?;
    site.ir.set_operand(site.op, position, repeated);
    Some(())
}

/// Sends an operand through an unranked type and back.
pub(super) fn unrank(site: &mut Site) -> Option<()> {
    let (position, mut value) = site.some_operand()?;
    let ty = site.ir.type_of(value);
    let (kind, unranked) = match site.ir.type_data(ty) {
        TypeData::Tensor(tensor) => (
            OpKind::TensorCast,
            site.ir.tensor_from(TensorType { shape: None, encoding: None, ..*tensor }).ok()?,
        ),
        TypeData::MemRef(memref) => (
            OpKind::MemRefCast,
            site.ir.memref_from(MemRefType { shape: None, layout: None, ..*memref }).ok()?,
        ),
        _ => return None,
    };
    let twice = (kind == OpKind::TensorCast && site.draw.flip()).then_some(unranked);
    for step in std::iter::once(unranked).chain(twice).chain([ty]) {
        value = Builder::before(site.ir, site.op).value(NewOp::new(kind).operand(value), step);
    }
    site.ir.set_operand(site.op, position, value);
    Some(())
}

/// Drops or repeats an operand, which an op with any number of them allows.
pub(super) fn change_operand_count(site: &mut Site) -> Option<()> {
    let (position, operand) = site.some_operand()?;
    let replacement: &[Value] = if site.draw.flip() { &[] } else { &[operand, operand] };
    site.ir.splice_operands(site.op, position..position + 1, replacement);
    refit_signature(site.ir, site.op);
    Some(())
}

/// Gives an operand or result another type of its kind, as the seeds have them.
pub(super) fn retype(site: &mut Site) -> Option<()> {
    let ir = &mut *site.ir;
    let value = site.draw.choose(&[ir.operands(site.op), ir.results(site.op)].concat())?;
    let old = ir.type_of(value);
    let new = match ir.type_data(old) {
        // The least that a dialect lets a type say, such as no shape.
        TypeData::Dialect { name, .. } if site.draw.one_in(8) => ir.dialect_type(name, ""),
        _ => site.seeds.vocabulary.type_like(ir, old, site.draw)?,
    };
    ir.set_type(value, new);
    refit_signature(ir, site.op);
    (new != old).then_some(())
}

/// Erases the op, and gives its users earlier values.
pub(super) fn delete(site: &mut Site) -> Option<()> {
    site.ir.next_op(site.op)?;
    for result in site.ir.results(site.op).to_vec() {
        if site.ir.is_used(result) {
            let earlier = site.earlier_value(|ir, value| ir.type_of(value) == ir.type_of(result))?;
            site.ir.replace_all_uses(result, earlier);
        }
    }
    site.ir.erase(site.op);
    Some(())
}

/// Passes one more value out of the region that the op ends, and into the op around it if that is a loop.
pub(super) fn change_arity(site: &mut Site) -> Option<()> {
    let exit = site.ir.last_op(site.ir.parent_block(site.op)?)?;
    let parent = site.ir.parent_op(exit)?;
    site.op = parent;
    let outer = site.earlier_value(|ir, value| ir.is_shaped(ir.type_of(value)));
    site.op = exit;
    let inner =
        site.earlier_value(|ir, value| outer.is_none_or(|outer| ir.type_of(value) == ir.type_of(outer)))?;
    let ir = &mut *site.ir;
    let ty = ir.type_of(inner);
    let mut exits: Vec<Op> = Vec::new();
    match ir.kind(parent) {
        OpKind::FuncFunc => {}
        OpKind::ScfWhile if ir.kind(exit) == OpKind::ScfCondition => {
            ir.add_argument(ir.entry_block(parent, 1)?, ty);
            ir.add_result(parent, ty);
        }
        OpKind::ScfWhile | OpKind::ScfFor => {
            append_operand(ir, parent, outer?);
            ir.add_argument(ir.body(parent)?, ty);
            if ir.kind(parent) == OpKind::ScfFor {
                ir.add_result(parent, ty);
            }
        }
        _ => {
            exits.extend(
                ir.regions(parent).iter().flat_map(|&region| ir.exits(region)).filter(|&other| other != exit),
            );
            ir.add_result(parent, ty);
        }
    }
    append_operand(ir, exit, inner);
    refit_signature(ir, exit);
    for other in exits {
        append_operand(ir, other, outer?);
    }
    Some(())
}

/// Moves the op past some of those after it, so that it reads what they may have overwritten.
pub(super) fn move_later(site: &mut Site) -> Option<()> {
    let ir = &mut *site.ir;
    let uses_it = |op: Op| {
        ir.walk(op)
            .iter()
            .flat_map(|&inner| ir.operands(inner))
            .any(|&value| ir.defining_op(value) == Some(site.op))
    };
    let later = std::iter::successors(ir.next_op(site.op), |&op| ir.next_op(op));
    let passed: Vec<Op> = later.take_while(|&op| !uses_it(op) && ir.next_op(op).is_some()).collect();
    ir.place(site.op, Point::After(site.draw.choose(&passed)?));
    Some(())
}

fn append_operand(ir: &mut Ir, op: Op, value: Value) {
    ir.set_operands(op, &[ir.operands(op), &[value]].concat());
}
