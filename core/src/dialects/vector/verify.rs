//! The rules of the vector ops, apart from transfers.

use super::dims::vector_of;
use super::products::loop_dims;
use super::transfer::{Transfer, transfer_mask_type};
use crate::types::VectorType;
use crate::{DYNAMIC, Ir, Op, OpKind, Result, Type, Value, ensure};

/// The position that gives poison, in `vector.extract` and `vector.insert`.
pub(super) const POISON_POSITION: i64 = -1;

pub(super) fn broadcast(ir: &Ir, op: Op) -> Result<()> {
    let (source, result) = (operand_type(ir, op, "source"), result_vector(ir, op)?);
    same_element(ir, op, source, result)?;
    let Some(source) = ir.as_vector(source) else { return Ok(()) };
    ensure!(ir, op, source.shape.len() <= result.shape.len(), "cannot lower the rank of its source");
    let fits = dims(source).rev().zip(dims(result).rev()).all(|(from, to)| from == to || from == (1, false));
    ensure!(ir, op, fits, "can stretch only the dimensions of its source that have the fixed size 1");
    Ok(())
}

pub(super) fn extract(ir: &Ir, op: Op) -> Result<()> {
    let (source, result) = (operand_vector(ir, op, "source")?, result_type(ir, op));
    let depth = position(ir, op, source, result)?;
    let rest = || dims(source).skip(depth);
    // A vector of one element passes for that element, and the other way round.
    let fits = match ir.as_vector(result) {
        Some(result) => dims(result).eq(rest()) || result.shape[..] == [1] && rest().len() == 0,
        None => matches!(source.shape[depth..], [] | [1]),
    };
    ensure!(ir, op, fits, "cannot give '{}' from this position", ir.show_type(result));
    Ok(())
}

pub(super) fn insert(ir: &Ir, op: Op) -> Result<()> {
    let (dest, part) = (result_vector(ir, op)?, operand_type(ir, op, "valueToStore"));
    let rest = dest.shape.len() - position(ir, op, dest, part)?;
    ensure!(ir, op, ir.rank(part).unwrap_or(0) == rest, "needs a value of rank {rest} at this position");
    Ok(())
}

pub(super) fn reduction(ir: &Ir, op: Op) -> Result<()> {
    let vector = operand_vector(ir, op, "vector")?;
    ensure!(ir, op, vector.shape.len() <= 1, "can reduce only a vector of rank 0 or 1");
    require_combinable(ir, op, vector.element)
}

pub(super) fn require_combinable(ir: &Ir, op: Op, element: Type) -> Result<()> {
    let kind = combining_kind(ir, op);
    let fits = ir.is_scalar(element)
        && (matches!(kind, "add" | "mul") || kind.ends_with('f') == ir.is_float(element));
    ensure!(ir, op, fits, "cannot apply {kind} to '{}'", ir.show_type(element));
    Ok(())
}

pub(super) fn print(ir: &Ir, op: Op) -> Result<()> {
    let is_bare = ir.operands(op).is_empty() && punctuation(ir, op) == "newline";
    ensure!(
        ir,
        op,
        is_bare || !ir.has_attr(op, "stringLiteral"),
        "cannot print a value or punctuation with a string"
    );
    Ok(())
}

pub(super) fn load_or_store(ir: &Ir, op: Op) -> Result<()> {
    let is_load = ir.kind(op) == OpKind::VectorLoad;
    let ty = if is_load { result_type(ir, op) } else { operand_type(ir, op, "valueToStore") };
    let (base, vector) = (operand_type(ir, op, "base"), as_vector(ir, op, ty)?);
    let is_single = dims(vector).all(|dim| dim == (1, false));
    let is_contiguous =
        ir.strided_layout(base).is_some_and(|it| it.strides.last().is_none_or(|&last| last == 1));
    ensure!(ir, op, is_single || is_contiguous, "needs a memref whose last stride is 1");
    let (rank, element) = (ir.rank(base).unwrap_or(0), ir.element_or_self(base));
    ensure!(ir, op, rank >= vector.shape.len(), "needs a memref of at least the vector's rank");
    ensure!(
        ir,
        op,
        element == ty || element == vector.element,
        "needs a memref of the vector or of its elements"
    );
    ensure!(ir, op, ir.group(op, "indices").len() == rank, "needs {rank} indices");
    Ok(())
}

pub(super) fn gather(ir: &Ir, op: Op) -> Result<()> {
    let (base, result) = (operand_type(ir, op, "base"), result_vector(ir, op)?);
    ensure!(ir, op, ir.element_type(base) == Some(result.element), "must give elements of its base's type");
    let rank = ir.rank(base).unwrap_or(0);
    ensure!(ir, op, ir.group(op, "offsets").len() == rank, "needs {rank} offsets");
    for name in ["indices", "mask"] {
        ensure!(
            ir,
            op,
            operand_vector(ir, op, name)?.shape == result.shape,
            "needs the result's shape in its {name}"
        );
    }
    Ok(())
}

pub(super) fn create_mask(ir: &Ir, op: Op) -> Result<()> {
    let count = result_vector(ir, op)?.shape.len().max(1);
    ensure!(ir, op, ir.operands(op).len() == count, "needs {count} sizes");
    Ok(())
}

pub(super) fn constant_mask(ir: &Ir, op: Op) -> Result<()> {
    let (result, sizes) = (result_vector(ir, op)?, ir.integers(op, "mask_dim_sizes"));
    let count = result.shape.len().max(1);
    ensure!(ir, op, sizes.len() == count, "needs {count} sizes");
    for (&size, (limit, is_scalable)) in sizes.iter().zip(dims(result).chain([(1, false)])) {
        ensure!(ir, op, (0..=limit).contains(&size), "cannot set {size} of {limit} lanes");
        ensure!(
            ir,
            op,
            !is_scalable || size == 0 || size == limit,
            "must set all or none of a scalable dimension"
        );
    }
    ensure!(
        ir,
        op,
        !sizes.contains(&0) || sizes.iter().all(|&size| size == 0),
        "needs all sizes zero if one is"
    );
    Ok(())
}

pub(super) fn mask(ir: &Ir, op: Op) -> Result<()> {
    ensure!(
        ir,
        op,
        ir.body(op).is_some_and(|block| ir.arguments(block).is_empty()),
        "takes no block arguments"
    );
    let mut ops = ir.children(op);
    let (masked, end) = match [ops.next(), ops.next(), ops.next()] {
        [Some(end), None, _] => (None, end),
        [masked, Some(end), None] => (masked, end),
        _ => return Err(ir.error(op, "can mask only one op")),
    };
    let (count, yielded) = (ir.results(op).len(), ir.operands(end));
    ensure!(ir, op, yielded.len() == count, "has {count} results, but yields {} values", yielded.len());
    let Some(masked) = masked else { return Ok(()) };
    ensure!(ir, op, ir.results(masked) == yielded, "must yield the results of the masked op");
    ensure!(
        ir,
        op,
        ir.types_of(yielded) == ir.types_of(ir.results(op)),
        "needs the masked op's result types"
    );
    if let Some(passthru) = ir.operand(op, "passthru") {
        let can_pass = ir.kind(masked) == OpKind::VectorTransferRead;
        ensure!(ir, op, can_pass, "cannot pass lanes through '{}'", ir.op_name(masked));
        ensure!(
            ir,
            op,
            ir.type_of(passthru) == result_type(ir, op),
            "needs a passthru value of its result's type"
        );
    }
    let lanes_of = |ty| ir.with_element(ty, Type::I1).ok();
    let wanted = match (ir.kind(masked), Transfer::of(ir, masked)) {
        (_, Some(transfer)) => transfer_mask_type(ir, ir.type_of(transfer.vector), transfer.map),
        (OpKind::VectorGather, _) => lanes_of(operand_type(ir, masked, "indices")),
        (OpKind::VectorReduction, _) => lanes_of(operand_type(ir, masked, "vector")),
        (OpKind::VectorMultiReduction, _) => lanes_of(operand_type(ir, masked, "source")),
        (OpKind::VectorOuterproduct, _) => lanes_of(result_type(ir, masked)),
        (OpKind::VectorContract, _) => loop_dims(ir, masked).and_then(|dims| vector_of(ir, &dims, Type::I1)),
        _ => return Err(ir.error(op, format_args!("cannot mask '{}'", ir.op_name(masked)))),
    };
    ir.operand(op, "mask").map_or(Ok(()), |mask| mask_type(ir, op, mask, wanted))
}

pub(super) fn mask_type(ir: &Ir, op: Op, mask: Value, wanted: Option<Type>) -> Result<()> {
    let wanted = wanted.ok_or_else(|| ir.error(op, "cannot have a mask"))?;
    ensure!(ir, op, ir.type_of(mask) == wanted, "needs a mask of type '{}'", ir.show_type(wanted));
    Ok(())
}

pub(super) fn combining_kind(ir: &Ir, op: Op) -> &str {
    ir.attr(op, "kind").and_then(|kind| ir.as_dialect_attr(kind, "vector.kind")).unwrap_or("add").trim()
}

pub(super) fn punctuation(ir: &Ir, op: Op) -> &str {
    let written = ir.attr(op, "punctuation").and_then(|it| ir.as_dialect_attr(it, "vector.punctuation"));
    written.map_or("newline", str::trim)
}

/// Checks the position of `part` in `whole`, and returns how many dimensions it fixes.
fn position(ir: &Ir, op: Op, whole: &VectorType, part: Type) -> Result<usize> {
    same_element(ir, op, part, whole)?;
    ensure!(ir, op, ir.rank(part) != Some(0), "needs a scalar in place of a vector of rank 0");
    let position = ir.integers(op, "static_position");
    let dynamic = position.iter().filter(|&&index| index == DYNAMIC).count();
    ensure!(
        ir,
        op,
        dynamic == ir.group(op, "dynamic_position").len(),
        "needs an operand for each dynamic index"
    );
    ensure!(ir, op, position.len() <= whole.shape.len(), "has more indices than the vector has dimensions");
    for (&index, &size) in position.iter().zip(&whole.shape) {
        let fits = index == DYNAMIC || (POISON_POSITION..size).contains(&index);
        ensure!(ir, op, fits, "has index {index} in a dimension of size {size}");
    }
    Ok(position.len())
}

fn same_element(ir: &Ir, op: Op, part: Type, whole: &VectorType) -> Result<()> {
    let element = ir.as_vector(part).map_or(part, |part| part.element);
    let show = |ty| ir.show_type(ty);
    ensure!(
        ir,
        op,
        element == whole.element,
        "needs '{}' or a vector of it, not '{}'",
        show(whole.element),
        show(part)
    );
    Ok(())
}

/// Each size, and whether it is scalable.
pub(super) fn dims(vector: &VectorType) -> impl DoubleEndedIterator<Item = (i64, bool)> + ExactSizeIterator {
    vector.shape.iter().copied().zip(vector.scalable.iter().copied())
}

pub(super) fn operand_type(ir: &Ir, op: Op, name: &str) -> Type {
    ir.operand(op, name).map_or(Type::NONE, |operand| ir.type_of(operand))
}

pub(super) fn result_type(ir: &Ir, op: Op) -> Type {
    ir.results(op).first().map_or(Type::NONE, |&result| ir.type_of(result))
}

fn operand_vector<'ir>(ir: &'ir Ir, op: Op, name: &str) -> Result<&'ir VectorType> {
    as_vector(ir, op, operand_type(ir, op, name))
}

fn result_vector(ir: &Ir, op: Op) -> Result<&VectorType> {
    as_vector(ir, op, result_type(ir, op))
}

fn as_vector(ir: &Ir, op: Op, ty: Type) -> Result<&VectorType> {
    ir.as_vector(ty).ok_or_else(|| ir.error(op, format_args!("needs a vector, not '{}'", ir.show_type(ty))))
}
