//! What the `tensor`, `memref` and `bufferization` dialects share: record families and their rules.
//!
//! The rules here run after the record's own, so the operands and results that it lists are there.

pub(super) mod eval;
pub(super) mod reassociation;
pub(super) mod slices;

use crate::ops::type_rules::{INDEX, INTEGER_OR_INDEX};
use crate::ops::{Effects, OpDef, TypeRule};
use crate::{Context, DYNAMIC, Ir, Op, OpKind, Result, Traits, Type, ensure};

/// An op that gives its operand another type.
pub(super) fn conversion(kind: OpKind, rule: TypeRule) -> OpDef {
    (OpDef::new(kind).traits(Traits::PURE).operand("source", rule).result("dest", rule))
        .format("$source attr-dict `:` type($source) `to` type($dest)")
        .evaluate(eval::cast)
}

pub(super) fn dim(kind: OpKind, source: TypeRule) -> OpDef {
    (OpDef::new(kind).traits(Traits::PURE).operand("source", source).operand("index", INDEX))
        .effects("source", Effects::INSPECTED)
        .result("result", INDEX)
        .format("attr-dict $source `,` $index `:` type($source)")
        .evaluate(eval::dim)
        .result_name("dim")
        .verify(|ir, op| {
            ensure!(ir, op, ir.rank(operand_type(ir, op, 0)) != Some(0), "needs a source with a dimension");
            Ok(())
        })
}

/// An op that takes its new sizes from its second operand.
pub(super) fn reshape(kind: OpKind, container: TypeRule) -> OpDef {
    (OpDef::new(kind).traits(Traits::PURE).operand("source", container).operand("shape", container))
        .result("result", container)
        .format("$source `(` $shape `)` attr-dict `:` functional-type(operands, results)")
        .result_name("reshape")
}

pub(super) fn operand_type(ir: &Ir, op: Op, index: usize) -> Type {
    ir.operands(op).get(index).map_or(Type::NONE, |&operand| ir.type_of(operand))
}

pub(super) fn result_type(ir: &Ir, op: Op) -> Type {
    ir.results(op).first().map_or(Type::NONE, |&result| ir.type_of(result))
}

/// The types of the first operand and the first result.
pub(super) fn source_and_result(ir: &Ir, op: Op) -> (Type, Type) {
    (operand_type(ir, op, 0), result_type(ir, op))
}

/// The sizes of `ty`; none if it is unranked.
pub(super) fn sizes(cx: &Context, ty: Type) -> &[i64] {
    cx.shape(ty).unwrap_or_default()
}

/// Sizes or strides as a message shows them, such as `[4, ?]`.
pub(super) fn show_sizes(sizes: &[i64]) -> String {
    let show = |&size: &i64| if size == DYNAMIC { "?".into() } else { size.to_string() };
    format!("[{}]", sizes.iter().map(show).collect::<Vec<_>>().join(", "))
}

/// An error unless `holds`, saying that the two types must be `relation`.
pub(super) fn require_pair(ir: &Ir, op: Op, holds: bool, (a, b): (Type, Type), relation: &str) -> Result<()> {
    ensure!(ir, op, holds, "needs '{}' and '{}' to {relation}", ir.show_type(a), ir.show_type(b));
    Ok(())
}

pub(super) fn require_same_element(ir: &Ir, op: Op, types: (Type, Type)) -> Result<()> {
    let holds = ir.element_type(types.0) == ir.element_type(types.1);
    require_pair(ir, op, holds, types, "have the same element type")
}

pub(super) fn require_agreeing_shapes(ir: &Ir, op: Op, types: (Type, Type)) -> Result<()> {
    require_pair(ir, op, ir.shapes_agree(types.0, types.1), types, "agree in rank and static sizes")
}

pub(super) fn require_result(ir: &Ir, op: Op, expected: Type) -> Result<()> {
    let found = result_type(ir, op);
    ensure!(
        ir,
        op,
        found == expected,
        "must give '{}', not '{}'",
        ir.show_type(expected),
        ir.show_type(found)
    );
    Ok(())
}

/// The operand group `group` has one value for each dynamic size of the result.
pub(super) fn require_dynamic_sizes(ir: &Ir, op: Op, group: &str) -> Result<()> {
    let ty = result_type(ir, op);
    let (needed, given) = (ir.dynamic_dims(ty).count(), ir.group(op, group).len());
    ensure!(
        ir,
        op,
        needed == given,
        "needs {needed} dynamic sizes for '{}', but has {given}",
        ir.show_type(ty)
    );
    Ok(())
}

/// The operand group `indices` has one value for each dimension of the operand `container`.
pub(super) fn require_indices(ir: &Ir, op: Op, container: usize) -> Result<()> {
    let (rank, given) = (sizes(ir, operand_type(ir, op, container)).len(), ir.group(op, "indices").len());
    ensure!(ir, op, rank == given, "needs {rank} indices, one for each dimension, but has {given}");
    Ok(())
}

/// The list that `group` and `statics` spell has `length` entries, and an operand for each dynamic one.
pub(super) fn require_mixed(ir: &Ir, op: Op, group: &str, statics: &str, length: usize) -> Result<()> {
    let numbers = ir.integers(op, statics);
    ensure!(
        ir,
        op,
        numbers.len() == length,
        "needs {length} entries in '{group}', but has {}",
        numbers.len()
    );
    let (needed, given) =
        (numbers.iter().filter(|&&number| number == DYNAMIC).count(), ir.group(op, group).len());
    ensure!(
        ir,
        op,
        needed == given,
        "has {needed} dynamic entries in '{statics}', but {given} operands for them"
    );
    Ok(())
}

/// The rules that `tensor.reshape` and `memref.reshape` share.
pub(super) fn verify_reshape(ir: &Ir, op: Op) -> Result<()> {
    let (shape, result) = (operand_type(ir, op, 1), result_type(ir, op));
    let is_list = ir.rank(shape) == Some(1) && (INTEGER_OR_INDEX.accepts)(ir, ir.element_or_self(shape));
    ensure!(ir, op, is_list, "needs a shape of rank 1 that holds signless integers or indices");
    require_same_element(ir, op, source_and_result(ir, op))?;
    if let Some(rank) = ir.rank(result) {
        ensure!(
            ir,
            op,
            sizes(ir, shape) == [rank as i64],
            "needs a shape of static length {rank}, the result's rank"
        );
    }
    Ok(())
}
