//! The rules of `tensor` ops that their records cannot state.

use crate::dialects::shaped::reassociation::{reassociation, require_groups, require_output_shape};
use crate::dialects::shaped::{
    operand_type, require_agreeing_shapes, require_dynamic_sizes, require_mixed, require_pair,
    require_same_element, result_type, show_sizes, sizes, source_and_result, verify_reshape,
};
use crate::types::{add_sizes, element_count, sizes_agree};
use crate::{DYNAMIC, Ir, Op, Result, Shape, Type, ensure};

/// The shape that `tensor.gather` gives and `tensor.scatter` takes: one piece of `whole` for each list of
/// coordinates. A piece has size 1 along `dims`, or lacks them if `is_reduced`.
pub fn gathered_shape(whole: &[i64], coordinates: &[i64], dims: &[i64], is_reduced: bool) -> Shape {
    let lists = coordinates.split_last().map_or(&[][..], |(_, lists)| lists);
    let piece = whole.iter().zip(0..).filter_map(|(&size, dim)| match dims.contains(&dim) {
        true => (!is_reduced).then_some(1),
        false => Some(size),
    });
    lists.iter().copied().chain(piece).collect()
}

pub(super) fn cast(ir: &Ir, op: Op) -> Result<()> {
    require_same_element(ir, op, source_and_result(ir, op))?;
    require_agreeing_shapes(ir, op, source_and_result(ir, op))
}

pub(super) fn bitcast(ir: &Ir, op: Op) -> Result<()> {
    let types = source_and_result(ir, op);
    let width = |ty| ir.bit_width(ir.element_or_self(ty));
    require_pair(ir, op, width(types.0) == width(types.1), types, "have elements of the same width")?;
    require_agreeing_shapes(ir, op, types)
}

pub(super) fn reshape(ir: &Ir, op: Op) -> Result<()> {
    verify_reshape(ir, op)?;
    let types = source_and_result(ir, op);
    let count = |ty| element_count(sizes(ir, ty));
    let is_static = ir.has_static_shape(types.0) && ir.has_static_shape(types.1);
    require_pair(ir, op, !is_static || count(types.0) == count(types.1), types, "have equally many elements")
}

pub(super) fn collapse_shape(ir: &Ir, op: Op) -> Result<()> {
    require_tensor_groups(ir, op, operand_type(ir, op, 0), result_type(ir, op))
}

pub(super) fn expand_shape(ir: &Ir, op: Op) -> Result<()> {
    require_output_shape(ir, op)?;
    require_tensor_groups(ir, op, result_type(ir, op), operand_type(ir, op, 0))
}

/// Unlike a memref, a tensor with dynamic sizes may collapse to rank zero. They must then be one at run time.
fn require_tensor_groups(ir: &Ir, op: Op, expanded: Type, collapsed: Type) -> Result<()> {
    let shape = sizes(ir, expanded);
    if reassociation(ir, op).is_empty() && shape.iter().all(|&size| size == 1 || size == DYNAMIC) {
        return require_groups(ir, op, ir.tensor_type(&[], ir.element_or_self(expanded))?, collapsed);
    }
    require_groups(ir, op, expanded, collapsed)
}

pub(super) fn from_elements(ir: &Ir, op: Op) -> Result<()> {
    let (ty, given) = (result_type(ir, op), ir.operands(op).len());
    let fills = element_count(sizes(ir, ty)) == Some(given as i64);
    ensure!(ir, op, fills, "needs one operand for each element of '{}', but has {given}", ir.show_type(ty));
    Ok(())
}

pub(super) fn concat(ir: &Ir, op: Op) -> Result<()> {
    ensure!(ir, op, !ir.operands(op).is_empty(), "needs at least one input");
    let result = result_type(ir, op);
    let mut joined = Shape::from(sizes(ir, result));
    let dim = ir.integer(op, "dim").and_then(|dim| usize::try_from(dim).ok()).unwrap_or(usize::MAX);
    ensure!(ir, op, dim < joined.len(), "needs a 'dim' below the rank, which is {}", joined.len());
    joined[dim] = 0;
    for &input in ir.operands(op) {
        let types = (ir.type_of(input), result);
        require_pair(ir, op, ir.rank(types.0) == ir.rank(result), types, "have the same rank")?;
        require_same_element(ir, op, types)?;
        for (position, (total, &size)) in joined.iter_mut().zip(sizes(ir, types.0)).enumerate() {
            if position == dim {
                *total = add_sizes(*total, size);
            } else if *total == DYNAMIC {
                *total = size;
            } else {
                let agrees = size == DYNAMIC || size == *total;
                ensure!(ir, op, agrees, "has both {total} and {size} as the size of dimension {position}");
            }
        }
    }
    let fits = sizes_agree(&joined, sizes(ir, result));
    ensure!(ir, op, fits, "gives the sizes {}, not '{}'", show_sizes(&joined), ir.show_type(result));
    Ok(())
}

pub(super) fn generate(ir: &Ir, op: Op) -> Result<()> {
    require_dynamic_sizes(ir, op, "dynamicExtents")?;
    element_body(ir, op)
}

pub(super) fn pad(ir: &Ir, op: Op) -> Result<()> {
    let (source, result) = source_and_result(ir, op);
    let shape = sizes(ir, source);
    require_mixed(ir, op, "low", "static_low", shape.len())?;
    require_mixed(ir, op, "high", "static_high", shape.len())?;
    let margins = ir.integers(op, "static_low").iter().zip(ir.integers(op, "static_high"));
    let padded: Shape = shape
        .iter()
        .zip(margins)
        .map(|(&size, (&low, &high))| add_sizes(add_sizes(size, low), high))
        .collect();
    let fits = ir.rank(result) == Some(padded.len())
        && padded.iter().zip(sizes(ir, result)).all(|(&size, &claimed)| size == DYNAMIC || size == claimed);
    ensure!(ir, op, fits, "gives the sizes {}, not '{}'", show_sizes(&padded), ir.show_type(result));
    require_same_element(ir, op, (source, result))?;
    element_body(ir, op)
}

pub(super) fn gather(ir: &Ir, op: Op) -> Result<()> {
    pieces(ir, op, "gather_dims", [operand_type(ir, op, 0), operand_type(ir, op, 1), result_type(ir, op)])
}

pub(super) fn scatter(ir: &Ir, op: Op) -> Result<()> {
    ensure!(ir, op, ir.has_attr(op, "unique"), "needs the attribute 'unique'");
    pieces(ir, op, "scatter_dims", [1, 2, 0].map(|index| operand_type(ir, op, index)))
}

/// The body takes the indices of an element of the result, and yields that element.
fn element_body(ir: &Ir, op: Op) -> Result<()> {
    let Some(body) = ir.body(op) else { return Ok(()) };
    let result = result_type(ir, op);
    let (indices, rank) = (ir.arguments(body), sizes(ir, result).len());
    let takes_indices =
        indices.len() == rank && indices.iter().all(|&index| ir.type_of(index) == Type::INDEX);
    ensure!(ir, op, takes_indices, "needs a body with {rank} arguments of type index");
    let element = ir.element_or_self(result);
    let yielded = ir.last_op(body).map(|terminator| operand_type(ir, terminator, 0));
    ensure!(ir, op, yielded == Some(element), "needs a body that yields '{}'", ir.show_type(element));
    Ok(())
}

fn pieces(ir: &Ir, op: Op, name: &str, [whole, coordinates, gathered]: [Type; 3]) -> Result<()> {
    let (dims, shape, coordinates) = (ir.integers(op, name), sizes(ir, whole), sizes(ir, coordinates));
    let in_range = dims.iter().all(|dim| (0..shape.len() as i64).contains(dim));
    let is_valid = !dims.is_empty() && in_range && dims.is_sorted_by(|a, b| a < b);
    ensure!(
        ir,
        op,
        is_valid,
        "needs '{name}' to list some of the {} dimensions, in rising order",
        shape.len()
    );
    let length = dims.len() as i64;
    ensure!(ir, op, coordinates.last() == Some(&length), "needs indices whose last size is {length}");
    let [full, reduced] =
        [false, true].map(|is_reduced| gathered_shape(shape, coordinates, dims, is_reduced));
    ensure!(
        ir,
        op,
        *full == *sizes(ir, gathered) || *reduced == *sizes(ir, gathered),
        "needs the sizes {} or {} in place of '{}'",
        show_sizes(&full),
        show_sizes(&reduced),
        ir.show_type(gathered)
    );
    let encoding = |ty| ir.as_tensor(ty).map(|tensor| tensor.encoding);
    require_pair(ir, op, encoding(whole) == encoding(gathered), (whole, gathered), "have the same encoding")?;
    require_same_element(ir, op, (whole, gathered))
}
