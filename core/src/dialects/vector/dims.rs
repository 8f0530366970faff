//! The dimensions of vector types, each a size and whether it is scalable, and the rules that are stated in them.

use crate::types::VectorType;
use crate::{Context, Ir, Op, Result, Type, Value, ensure};

pub(super) type Dim = (i64, bool);

/// None for a scalar.
pub(super) fn dims_of(cx: &Context, ty: Type) -> Vec<Dim> {
    cx.as_vector(ty).map_or_else(Vec::new, |vector| super::verify::dims(vector).collect())
}

pub(super) fn operand_dims(ir: &Ir, op: Op, name: &str) -> Vec<Dim> {
    dims_of(ir, super::verify::operand_type(ir, op, name))
}

pub(super) fn result_dims(ir: &Ir, op: Op) -> Vec<Dim> {
    dims_of(ir, super::verify::result_type(ir, op))
}

pub(super) fn vector_of(cx: &Context, dims: &[Dim], element: Type) -> Option<Type> {
    let (shape, scalable) = dims.iter().copied().unzip();
    cx.vector_from(VectorType { shape, scalable, element }).ok()
}

pub(super) fn sizes(dims: &[Dim]) -> crate::Shape {
    dims.iter().map(|dim| dim.0).collect()
}

/// Saturates, which no vector that can be held comes near.
pub(super) fn lane_count(dims: &[Dim]) -> i64 {
    dims.iter().fold(1, |count, dim| count.saturating_mul(dim.0))
}

pub(super) fn require_result_dims(ir: &Ir, op: Op, wanted: &[Dim]) -> Result<()> {
    ensure!(ir, op, result_dims(ir, op) == wanted, "must give a result of sizes {:?}", sizes(wanted));
    Ok(())
}

/// All operands and results are one scalar type, or vectors of it.
pub(super) fn require_one_element(ir: &Ir, op: Op) -> Result<()> {
    let element = |&value: &Value| ir.as_vector(ir.type_of(value)).map_or(ir.type_of(value), |it| it.element);
    let mut elements = ir.operands(op).iter().chain(ir.results(op)).map(element);
    let first = elements.next();
    ensure!(ir, op, elements.all(|other| Some(other) == first), "needs one element type throughout");
    Ok(())
}
