//! Mutations of what an op uses and of the types that flow through a program.

use shakedown_core::types::{MemRefType, TensorType};
use shakedown_core::{Builder, Ir, NewOp, Op, OpKind, Point, Traits, Type, TypeData, Value};

use super::Site;

/// Replaces an operand with an earlier value of its type.
pub(super) fn rewire_operand(site: &mut Site) -> Option<()> {
    let (position, old) = some_operand(site)?;
    let new = site.earlier_value(|ir, value| value != old && ir.type_of(value) == ir.type_of(old))?;
    site.ir.set_operand(site.op, position, new);
    Some(())
}

/// Puts one operand in the place of another.
pub(super) fn repeat_operand(site: &mut Site) -> Option<()> {
    let (_, repeated) = some_operand(site)?;
    let is_alike = |&other: &Value| other != repeated && site.ir.type_of(other) == site.ir.type_of(repeated);
    let position = site.ir.operands(site.op).iter().position(is_alike)?;
    site.ir.set_operand(site.op, position, repeated);
    Some(())
}

/// Sends an operand through an unranked type and back.
pub(super) fn unrank(site: &mut Site) -> Option<()> {
    let (position, mut value) = some_operand(site)?;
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

/// Gives every value with one element type another, in the whole program.
pub(super) fn swap_element(site: &mut Site) -> Option<()> {
    let (_, operand) = some_operand(site)?;
    let ir = &mut *site.ir;
    let old = ir.element_type(ir.type_of(operand))?;
    let opaque = ir.dialect_type("llvm.array", "2 x i8");
    let new = if ir.is_float(old) { [Type::F16, Type::F64, opaque] } else { [Type::I1, Type::I64, opaque] };
    let new = site.draw.one_of(new);
    let swap = |ir: &Ir, ty: Type| {
        if ir.element_or_self(ty) == old { ir.with_element(ty, new).ok() } else { Some(ty) }
    };
    for op in ir.walk(ir.root()) {
        let arguments = ir.child_blocks(op).flat_map(|block| ir.arguments(block));
        for value in arguments.chain(ir.results(op)).copied().collect::<Vec<Value>>() {
            ir.set_type(value, swap(ir, ir.type_of(value))?);
        }
        if ir.has_trait(op, Traits::FUNCTION) {
            let swap_all =
                |types: &[Type]| types.iter().map(|&ty| swap(ir, ty)).collect::<Option<Vec<Type>>>();
            let (inputs, results) =
                (swap_all(&ir.signature(op).inputs)?, swap_all(&ir.signature(op).results)?);
            ir.set_signature(op, inputs, results);
        }
        if ir.has_trait(op, Traits::CONSTANT)
            && ir.attr(op, "value").and_then(|value| ir.attr_type(value)) != result_type(ir, op)
        {
            retype_constant(ir, op)?;
        }
    }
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
        OpKind::FuncFunc => {
            let signature = ir.signature(parent).clone();
            ir.set_signature(parent, signature.inputs, [signature.results, vec![ty]].concat());
        }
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

fn some_operand(site: &mut Site) -> Option<(usize, Value)> {
    let position = site.draw.below(site.ir.operands(site.op).len());
    Some((position, *site.ir.operands(site.op).get(position)?))
}

fn append_operand(ir: &mut Ir, op: Op, value: Value) {
    ir.set_operands(op, &[ir.operands(op), &[value]].concat());
}

fn result_type(ir: &Ir, op: Op) -> Option<Type> {
    ir.results(op).first().map(|&result| ir.type_of(result))
}

/// Makes a constant whose result changed type fit it: an integer keeps its value, and the rest is poison.
fn retype_constant(ir: &mut Ir, op: Op) -> Option<()> {
    let ty = result_type(ir, op)?;
    match ir.integer(op, "value").filter(|_| ir.is_integer(ty)) {
        Some(number) => ir.set_attr(op, "value", ir.integer_attr(number, ty)),
        None => {
            ir.remove_attr(op, "value");
            ir.set_kind(op, OpKind::UbPoison);
        }
    }
    Some(())
}
