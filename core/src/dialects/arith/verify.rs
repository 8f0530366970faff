//! The rules of `arith` ops that their records do not state.

use std::cmp::Ordering;
use std::mem::discriminant;

use crate::{AttrData, Ir, Op, Result, Type, ensure};

pub(super) fn constant(ir: &Ir, op: Op) -> Result<()> {
    let (Some(value), &[result]) = (ir.attr(op, "value"), ir.results(op)) else { return Ok(()) };
    let ty = ir.type_of(result);
    ensure!(ir, op, !ir.is_integer(ty) || ir.is_signless_integer(ty), "needs a signless integer type");
    let is_number = matches!(ir.attr_data(value), AttrData::Integer { .. } | AttrData::Float { .. });
    let is_elements = ir.is_shaped(ty) && !matches!(ir.attr_data(value), AttrData::Dialect { .. });
    ensure!(ir, op, is_number || is_elements, "needs an integer, a float or elements as its value");
    let is_scalable = ir.as_vector(ty).is_some_and(|vector| vector.scalable.contains(&true));
    let is_splat = ir.as_dense(value).is_some_and(|dense| dense.is_splat());
    ensure!(ir, op, is_splat || !is_scalable, "can fill a scalable vector only with one repeated element");
    Ok(())
}

pub(super) fn select(ir: &Ir, op: Op) -> Result<()> {
    let &[condition, value, _] = ir.operands(op) else { return Ok(()) };
    let (condition, value) = (ir.type_of(condition), ir.type_of(value));
    let fits =
        condition == Type::I1 || !ir.is_memref(value) && super::bools_like(ir, value) == Some(condition);
    let (condition, value) = (|| ir.show_type(condition), || ir.show_type(value));
    ensure!(
        ir,
        op,
        fits,
        "needs i1, or i1 in the shape of '{}', as its condition, not '{}'",
        value(),
        condition()
    );
    Ok(())
}

/// The operands and results are all scalars, or all containers of one kind whose shapes agree.
pub(in crate::dialects) fn same_shapes(ir: &Ir, op: Op) -> Result<()> {
    let mut types = ir.operands(op).iter().chain(ir.results(op)).map(|&value| ir.type_of(value));
    let Some(first) = types.next() else { return Ok(()) };
    let scalable = |ty| ir.as_vector(ty).map(|vector| &vector.scalable);
    let container = |ty| ir.is_shaped(ty).then(|| (discriminant(ir.type_data(ty)), ir.rank(ty).is_some()));
    for ty in types {
        let agrees = container(first) == container(ty)
            && ir.shapes_agree(first, ty)
            && scalable(first) == scalable(ty);
        ensure!(
            ir,
            op,
            agrees,
            "needs '{}' and '{}' to have one shape",
            ir.show_type(first),
            ir.show_type(ty)
        );
    }
    Ok(())
}

pub(super) fn cast(ir: &Ir, op: Op) -> Result<()> {
    same_shapes(ir, op)?;
    let (from, to) = cast_types(ir, op);
    if let (Some(from), Some(to)) = (ir.as_tensor(from), ir.as_tensor(to)) {
        ensure!(ir, op, from.shape.is_some(), "cannot cast an unranked tensor");
        ensure!(ir, op, from.shape == to.shape, "cannot change which sizes of a tensor are static");
        ensure!(ir, op, from.encoding == to.encoding, "cannot change the encoding of a tensor");
    }
    Ok(())
}

pub(super) fn widens(ir: &Ir, op: Op) -> Result<()> {
    cast_to_width(ir, op, Ordering::Greater, "wider than")
}

pub(super) fn narrows(ir: &Ir, op: Op) -> Result<()> {
    cast_to_width(ir, op, Ordering::Less, "narrower than")
}

pub(super) fn same_width(ir: &Ir, op: Op) -> Result<()> {
    cast_to_width(ir, op, Ordering::Equal, "as wide as")
}

pub(super) fn index_cast(ir: &Ir, op: Op) -> Result<()> {
    let (from, to) = cast_types(ir, op);
    let is_index = |ty| ir.element_or_self(ty) == Type::INDEX;
    ensure!(ir, op, is_index(from) != is_index(to), "needs index on one side and an integer on the other");
    cast(ir, op)
}

fn cast_to_width(ir: &Ir, op: Op, wanted: Ordering, relation: &str) -> Result<()> {
    let (from, to) = cast_types(ir, op);
    let (from, to) = (ir.element_or_self(from), ir.element_or_self(to));
    let fits = ir.bit_width(to).cmp(&ir.bit_width(from)) == wanted;
    ensure!(ir, op, fits, "needs a result {relation} '{}', not '{}'", ir.show_type(from), ir.show_type(to));
    cast(ir, op)
}

fn cast_types(ir: &Ir, op: Op) -> (Type, Type) {
    match (ir.operands(op), ir.results(op)) {
        (&[from], &[to]) => (ir.type_of(from), ir.type_of(to)),
        _ => (Type::NONE, Type::NONE),
    }
}
