//! The rules of structured ops, and of the ops that stand in their bodies.

use super::named::Named;
use super::structured::{Structured, body_type, has_explicit_maps, is_structured, looped_shape, window_step};
use super::{MEMOIZED_MAPS, contraction, has_steps};
use crate::affine::AffineMap;
use crate::{Context, DYNAMIC, Ir, Op, OpKind, Result, Shape, Type, Value, ensure};

pub(super) fn structured(ir: &Ir, op: Op) -> Result<()> {
    own_rules(ir, op)?;
    let view = Structured::of(ir, op).ok_or_else(|| ir.error(op, "has no indexing maps"))?;
    destinations(ir, op, &ir.operands(op)[view.outputs.clone()])?;
    let has = |test: fn(&Context, Type) -> bool| ir.operands(op).iter().any(|&v| test(ir, ir.type_of(v)));
    let is_uniform = has(Context::is_tensor) != has(Context::is_memref);
    ensure!(ir, op, is_uniform || ir.operands(op).is_empty(), "must work either on tensors or on memrefs");
    maps(ir, &view)?;
    memoized_maps(ir, &view)?;
    bounds(ir, &view)?;
    body(ir, &view)?;
    contraction::verify(ir, &view)
}

/// The rule of every op that writes into `outputs`: each one that is a tensor has a result of its type.
pub(crate) fn destinations(ir: &Ir, op: Op, outputs: &[Value]) -> Result<()> {
    let types = || outputs.iter().map(|&output| ir.type_of(output));
    let are_storage = types().all(|ty| ir.is_tensor(ty) || ir.is_memref(ty));
    ensure!(ir, op, are_storage, "can write only to tensors and memrefs");
    let tensors = || types().filter(|&ty| ir.is_tensor(ty));
    let (wanted, found) = (tensors().count(), ir.results(op).len());
    ensure!(
        ir,
        op,
        wanted == found,
        "needs a result for each of its {wanted} tensor outputs, but has {found}"
    );
    for (number, (output, &result)) in tensors().zip(ir.results(op)).enumerate() {
        let is_same = output == ir.type_of(result);
        ensure!(ir, op, is_same, "result #{number} must have its output's type, '{}'", ir.show_type(output));
    }
    Ok(())
}

pub(super) fn in_body(ir: &Ir, op: Op) -> Result<()> {
    // A structured op without a record, such as one from a later MLIR, has a body too.
    let has_body = |parent| is_structured(ir.kind(parent)) || ir.dialect(parent) == "linalg";
    ensure!(ir, op, ir.parent_op(op).is_some_and(has_body), "must stand directly in a structured op's body");
    Ok(())
}

pub(super) fn index(ir: &Ir, op: Op) -> Result<()> {
    in_body(ir, op)?;
    let dim = ir.integer(op, "dim").unwrap_or_default();
    ensure!(ir, op, dim >= 0, "cannot name loop {dim}");
    if let Some(parent) = ir.parent_op(op).and_then(|parent| Structured::of(ir, parent)) {
        let loops = parent.iterators.len();
        ensure!(ir, op, dim < loops as i64, "names loop {dim}, but the op around it has {loops} loops");
    }
    Ok(())
}

pub(super) fn softmax(ir: &Ir, op: Op) -> Result<()> {
    let &[input, output] = ir.operands(op) else { return Ok(()) };
    destinations(ir, op, &[output])?;
    let (input, output) = (ir.type_of(input), ir.type_of(output));
    let elements_agree = ir.element_type(input) == ir.element_type(output);
    ensure!(ir, op, elements_agree, "needs the same element type in its input and output");
    ensure!(ir, op, ir.shapes_agree(input, output), "needs the same shape in its input and output");
    let (dimension, rank) = (ir.integer(op, "dimension").unwrap_or_default(), ir.rank(input).unwrap_or(0));
    ensure!(
        ir,
        op,
        (0..rank as i64).contains(&dimension),
        "names dimension {dimension} of an input of rank {rank}"
    );
    Ok(())
}

/// Whether `dims` are distinct dimensions of something of this rank.
pub(super) fn are_distinct_dims(dims: &[i64], rank: usize) -> bool {
    let positions = dims.iter().map(|&dim| usize::try_from(dim).unwrap_or(rank));
    AffineMap::selecting(rank, positions).is_projected_permutation()
}

fn shape_of(ir: &Ir, operand: Value) -> &[i64] {
    looped_shape(ir, ir.type_of(operand))
}

fn own_rules(ir: &Ir, op: Op) -> Result<()> {
    match (ir.kind(op), ir.operands(op)) {
        (OpKind::LinalgMap, operands) => same_shapes(ir, op, operands, "operands"),
        (OpKind::LinalgReduce, _) => reduce(ir, op),
        (OpKind::LinalgTranspose, &[input, init]) => {
            transpose(ir, op, shape_of(ir, input), shape_of(ir, init))
        }
        (OpKind::LinalgBroadcast, &[input, init]) => drops_dimensions(ir, op, init, input),
        (OpKind::LinalgFill, _) => fill(ir, op),
        _ => windows(ir, op),
    }
}

fn same_shapes(ir: &Ir, op: Op, values: &[Value], what: &str) -> Result<()> {
    let are_same = values.windows(2).all(|pair| shape_of(ir, pair[0]) == shape_of(ir, pair[1]));
    ensure!(ir, op, are_same, "needs the same shape in all its {what}");
    Ok(())
}

fn reduce(ir: &Ir, op: Op) -> Result<()> {
    let (inputs, inits) = (ir.group(op, "inputs"), ir.group(op, "inits"));
    let is_paired = !inputs.is_empty() && 2 * inputs.len() == ir.operands(op).len();
    ensure!(ir, op, is_paired, "needs at least one input, and an output for each");
    let is_sorted = ir.integers(op, "dimensions").is_sorted();
    ensure!(ir, op, is_sorted, "must list its dimensions in increasing order");
    same_shapes(ir, op, inputs, "inputs")?;
    same_shapes(ir, op, inits, "outputs")?;
    drops_dimensions(ir, op, inputs[0], inits[0])
}

/// `small` is `large` without the op's `dimensions`.
fn drops_dimensions(ir: &Ir, op: Op, large: Value, small: Value) -> Result<()> {
    let (dimensions, shape) = (ir.integers(op, "dimensions"), shape_of(ir, large));
    let rank = shape.len();
    ensure!(
        ir,
        op,
        are_distinct_dims(dimensions, rank),
        "needs distinct dimensions below {rank}, not {dimensions:?}"
    );
    let kept = (0..).zip(shape).filter(|(dim, _)| !dimensions.contains(dim)).map(|(_, size)| size);
    let show = |value| ir.show_type(ir.type_of(value));
    ensure!(
        ir,
        op,
        kept.eq(shape_of(ir, small)),
        "needs '{}' without dimensions {dimensions:?} to have the shape of '{}'",
        show(large),
        show(small)
    );
    Ok(())
}

fn transpose(ir: &Ir, op: Op, input: &[i64], init: &[i64]) -> Result<()> {
    let (permutation, rank) = (ir.integers(op, "permutation"), input.len());
    let is_permutation = permutation.len() == rank && are_distinct_dims(permutation, rank);
    ensure!(ir, op, is_permutation, "needs a permutation of {rank} dimensions, not {permutation:?}");
    let permuted = permutation.iter().map(|&dim| &input[dim as usize]);
    ensure!(ir, op, permuted.eq(init), "needs an output whose shape is the input's, permuted");
    Ok(())
}

fn fill(ir: &Ir, op: Op) -> Result<()> {
    let (&[value], &[output]) = (ir.group(op, "inputs"), ir.group(op, "outputs")) else {
        return Err(ir.error(op, "takes one input and one output"));
    };
    let (value, element) = (ir.type_of(value), ir.element_or_self(ir.type_of(output)));
    ensure!(
        ir,
        op,
        !ir.is_tensor(value) && !ir.is_memref(value),
        "fills with a scalar, not a tensor or memref"
    );
    ensure!(
        ir,
        op,
        value == element,
        "needs a value of the output's element type, '{}'",
        ir.show_type(element)
    );
    Ok(())
}

fn windows(ir: &Ir, op: Op) -> Result<()> {
    let count = Named::of(ir.kind(op)).and_then(|named| named.nest).map_or(0, |nest| nest.window_count());
    for name in ["strides", "dilations"] {
        let Some(steps) = ir.attr(op, name).filter(|_| has_steps(ir.kind(op))) else { continue };
        let shape = ir.attr_type(steps).and_then(|ty| ir.shape(ty));
        ensure!(ir, op, shape == Some(&[count as i64]), "needs {count} {name}");
        ensure!(
            ir,
            op,
            (0..count).all(|at| window_step(ir, op, name, at) != 0),
            "cannot have {name} of zero"
        );
    }
    Ok(())
}

fn maps(ir: &Ir, view: &Structured) -> Result<()> {
    let (op, loops) = (view.op, view.iterators.len());
    let (wanted, found) = (ir.operands(op).len(), view.indexing_maps.len());
    ensure!(ir, op, wanted == found, "has {wanted} operands, but {found} indexing maps");
    for (number, (map, &operand)) in view.indexing_maps.iter().zip(ir.operands(op)).enumerate() {
        ensure!(ir, op, map.symbols == 0, "cannot have symbols in indexing map #{number}");
        ensure!(
            ir,
            op,
            map.dims == loops,
            "has {loops} loops, but indexing map #{number} takes {}",
            map.dims
        );
        let (rank, subscripts) = (shape_of(ir, operand).len(), map.results.len());
        ensure!(
            ir,
            op,
            rank == subscripts,
            "indexes operand #{number}, of rank {rank}, with {subscripts} subscripts"
        );
    }
    Ok(())
}

/// Upstream believes this cache over the op's name, so an op whose cache differs has two meanings.
fn memoized_maps(ir: &Ir, view: &Structured) -> Result<()> {
    let (op, kind) = (view.op, ir.kind(view.op));
    let is_cached = Named::of(kind).is_some_and(|named| named.nest.is_some()) && !has_explicit_maps(kind);
    if let Some(cached) = ir.attr(op, MEMOIZED_MAPS).and_then(|maps| ir.as_array(maps)).filter(|_| is_cached)
    {
        let agrees = cached.iter().map(|&map| ir.as_map(map)).eq(view.indexing_maps.iter().map(Some));
        ensure!(ir, op, agrees, "has other maps in '{MEMOIZED_MAPS}' than its name and attributes imply");
    }
    Ok(())
}

/// When every loop has a static size, the first and the last iteration must stay inside each operand.
fn bounds(ir: &Ir, view: &Structured) -> Result<()> {
    let op = view.op;
    let shapes = || ir.operands(op).iter().map(|&operand| shape_of(ir, operand));
    let Some(sizes) = view.loop_sizes(shapes()) else {
        return Err(
            ir.error(op, "has a loop whose size no operand gives: it is never a subscript on its own")
        );
    };
    if sizes.contains(&DYNAMIC) {
        return Ok(());
    }
    let first: Shape = sizes.iter().map(|_| 0).collect();
    let last: Shape = sizes.iter().map(|size| size - 1).collect();
    for (number, (map, shape)) in view.indexing_maps.iter().zip(shapes()).enumerate() {
        for (dim, (subscript, &size)) in
            map.results.iter().zip(shape).enumerate().filter(|(_, (_, size))| **size > 0)
        {
            let ends = subscript.evaluate(&first, &[]).zip(subscript.evaluate(&last, &[]));
            let Some((low, high)) = ends.map(|(start, end)| (start.min(end), start.max(end))) else {
                return Err(ir.error(op, format_args!("cannot compute subscript {dim} of operand #{number}")));
            };
            let fits = low >= 0 && if subscript.as_dim().is_some() { high == size - 1 } else { high < size };
            ensure!(
                ir,
                op,
                fits,
                "runs from {low} to {high} in dimension {dim} of operand #{number}, of size {size}"
            );
        }
    }
    Ok(())
}

fn body(ir: &Ir, view: &Structured) -> Result<()> {
    let (op, operands) = (view.op, ir.operands(view.op));
    let arguments = ir.body(op).map(|block| ir.arguments(block)).unwrap_or_default();
    elements_of(ir, op, arguments, operands, "body argument")?;
    let end = ir.regions(op).first().and_then(|&region| ir.exits(region).next());
    match end.filter(|&end| ir.kind(end) == OpKind::LinalgYield) {
        Some(end) => elements_of(ir, end, ir.operands(end), &operands[view.outputs.clone()], "operand"),
        None => Err(ir.error(op, "needs a body that ends in 'linalg.yield'")),
    }
}

fn elements_of(ir: &Ir, op: Op, elements: &[Value], containers: &[Value], what: &str) -> Result<()> {
    let (wanted, found) = (containers.len(), elements.len());
    ensure!(ir, op, wanted == found, "needs {wanted} {what}s, but has {found}");
    for (number, (&element, &container)) in elements.iter().zip(containers).enumerate() {
        let (wanted, found) = (body_type(ir, ir.type_of(container)), ir.type_of(element));
        let show = |ty| ir.show_type(ty);
        ensure!(
            ir,
            op,
            wanted == found,
            "{what} #{number} must be '{}', not '{}'",
            show(wanted),
            show(found)
        );
    }
    Ok(())
}
