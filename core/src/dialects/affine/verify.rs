//! The rules of `affine` ops beyond their records. Which values their maps may take is in `validity`.

use super::{FOR_BOUNDS, ParallelBounds, map, parallel_steps, reductions};
use crate::affine::AffineMap;
use crate::dialects::scf::verify::{body_takes, dynamic_entries_match};
use crate::types::Signedness;
use crate::{DYNAMIC, Ir, Op, Result, Type, TypeData, Value, ensure};

pub fn apply(ir: &Ir, op: Op) -> Result<()> {
    let count = map(ir, op, "map").results.len();
    ensure!(ir, op, count == 1, "needs a map with one result, but it has {count}");
    Ok(())
}

pub fn extremum(ir: &Ir, op: Op) -> Result<()> {
    let map = map(ir, op, "map");
    ensure!(ir, op, !map.results.is_empty(), "needs a map with at least one result");
    inputs_match(ir, op, map, ir.operands(op))
}

pub fn access(ir: &Ir, op: Op) -> Result<()> {
    let rank = ir.operand(op, "memref").and_then(|memref| ir.rank(ir.type_of(memref))).unwrap_or_default();
    let count = map(ir, op, "map").results.len();
    ensure!(ir, op, count == rank, "has {count} subscripts for a memref of rank {rank}");
    Ok(())
}

pub fn vector_access(ir: &Ir, op: Op) -> Result<()> {
    let element = |value: Option<Value>| value.and_then(|value| ir.element_type(ir.type_of(value)));
    let vector = ir.results(op).first().or(ir.operands(op).first()).copied();
    let fits = element(vector) == element(ir.operand(op, "memref"));
    ensure!(ir, op, fits, "needs a memref and a vector of one element type");
    access(ir, op)
}

pub fn delinearize(ir: &Ir, op: Op) -> Result<()> {
    let is_positive = ir.integers(op, "static_basis").iter().all(|&size| size > 0 || size == DYNAMIC);
    ensure!(ir, op, is_positive, "needs a positive basis");
    basis_fits(ir, op, ir.results(op).len())
}

pub fn linearize(ir: &Ir, op: Op) -> Result<()> {
    basis_fits(ir, op, ir.group(op, "multi_index").len())
}

pub fn for_loop(ir: &Ir, op: Op) -> Result<()> {
    for (name, _) in FOR_BOUNDS {
        ensure!(ir, op, !map(ir, op, name).results.is_empty(), "needs at least one result in '{name}'");
    }
    body_takes(ir, op, 1, Type::INDEX, ir.group(op, "inits").len())
}

pub fn parallel(ir: &Ir, op: Op) -> Result<()> {
    let rank = parallel_steps(ir, op).len();
    body_takes(ir, op, rank, Type::INDEX, 0)?;
    for bounds in ParallelBounds::of(ir, op) {
        let is_bounded = bounds.groups.len() == rank && !bounds.groups.contains(&0);
        ensure!(ir, op, is_bounded, "needs a lower and an upper bound for each of its {rank} steps");
        let (grouped, count) = (bounds.groups.iter().sum::<usize>(), bounds.map.results.len());
        ensure!(ir, op, grouped == count, "groups {grouped} bounds, but their map has {count} results");
    }
    let (count, results) = (reductions(ir, op).count(), ir.results(op));
    ensure!(ir, op, count == results.len(), "has {} results, but {count} reductions", results.len());
    for (reduction, &result) in reductions(ir, op).zip(results) {
        let ty = ir.type_of(result);
        ensure!(
            ir,
            op,
            can_reduce(reduction, ir.type_data(ty)),
            "cannot reduce {} by \"{reduction}\"",
            ir.show_type(ty)
        );
    }
    Ok(())
}

pub fn inputs_match(ir: &Ir, op: Op, map: &AffineMap, operands: &[Value]) -> Result<()> {
    let (wanted, count) = (map.input_count(), operands.len());
    ensure!(ir, op, count == wanted, "has {count} operands for {wanted} dimensions and symbols");
    Ok(())
}

/// The basis may leave out the size of the outermost index.
fn basis_fits(ir: &Ir, op: Op, indices: usize) -> Result<()> {
    let sizes = ir.integers(op, "static_basis").len();
    ensure!(ir, op, indices == sizes || indices == sizes + 1, "has {indices} indices for a basis of {sizes}");
    dynamic_entries_match(ir, op, "dynamic_basis", "static_basis")
}

/// MLIR refuses "maxnumf", "minnumf" and "xori" here for every type.
fn can_reduce(reduction: &str, ty: &TypeData) -> bool {
    match (reduction, ty) {
        ("assign", _) | ("addf" | "mulf" | "maximumf" | "minimumf", TypeData::Float(_)) => true,
        ("addi" | "muli" | "andi" | "ori", TypeData::Integer { .. }) => true,
        ("maxs" | "mins", TypeData::Integer { signedness, .. }) => *signedness == Signedness::Signed,
        ("maxu" | "minu", TypeData::Integer { signedness, .. }) => *signedness == Signedness::Unsigned,
        _ => false,
    }
}
