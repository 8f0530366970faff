//! The rules of `scf` ops beyond their records. Values that cross an edge are checked through `flows`.

use super::FORALL_RANGES;
use super::flows::block_and_end;
use crate::tables::IdSet;
use crate::{Attr, AttrData, Context, DYNAMIC, Ir, Op, OpKind, Result, Type, Value, ensure};

const DEVICE_MAPPINGS: [&str; 6] =
    ["gpu.block", "gpu.warpgroup", "gpu.warp", "gpu.thread", "gpu.lane", "gpu.memory_space"];
const DEVICE_MASK: &str = "gpu.mask";

pub fn execute_region(ir: &Ir, op: Op) -> Result<()> {
    ensure!(ir, op, ir.body(op).is_some(), "needs a block in its region");
    Ok(())
}

pub fn has_else_for_results(ir: &Ir, op: Op) -> Result<()> {
    ensure!(
        ir,
        op,
        ir.results(op).is_empty() || ir.entry_block(op, 1).is_some(),
        "has results, so it needs an else region"
    );
    Ok(())
}

pub fn index_switch(ir: &Ir, op: Op) -> Result<()> {
    let (cases, regions) = (ir.integers(op, "cases"), ir.regions(op).len().saturating_sub(1));
    ensure!(ir, op, cases.len() == regions, "has {} case values, but {regions} case regions", cases.len());
    let mut seen = IdSet::default();
    for case in cases {
        ensure!(ir, op, seen.insert(case), "has the case {case} twice");
    }
    Ok(())
}

pub fn for_loop(ir: &Ir, op: Op) -> Result<()> {
    let ty = ir.operand(op, "lowerBound").map_or(Type::INDEX, |bound| ir.type_of(bound));
    body_takes(ir, op, 1, ty, ir.group(op, "initArgs").len())
}

pub fn while_loop(ir: &Ir, op: Op) -> Result<()> {
    region_ends_in(ir, op, 0, OpKind::ScfCondition)?;
    region_ends_in(ir, op, 1, OpKind::ScfYield)
}

pub fn forall(ir: &Ir, op: Op) -> Result<()> {
    let rank = ir.integers(op, "staticLowerBound").len();
    for (group, statics) in FORALL_RANGES {
        let count = ir.integers(op, statics).len();
        ensure!(ir, op, count == rank, "has {rank} dimensions, but {count} numbers in '{statics}'");
        dynamic_entries_match(ir, op, group, statics)?;
    }
    let mapping = ir.attr(op, "mapping").and_then(|mapping| ir.as_array(mapping)).unwrap_or_default();
    let masks = mapping.iter().filter(|&&entry| ir.as_dialect_attr(entry, DEVICE_MASK).is_some()).count();
    let mapped = mapping.len() - masks;
    ensure!(ir, op, mapping.is_empty() || mapped == rank, "has {rank} dimensions, but maps {mapped}");
    ensure!(ir, op, masks <= 1, "takes at most one mask in its mapping");
    body_takes(ir, op, rank, Type::INDEX, ir.group(op, "outputs").len())
}

pub fn in_parallel(ir: &Ir, op: Op) -> Result<()> {
    let Some(forall) = ir.parent_op(op) else { return Ok(()) };
    let rank = ir.integers(forall, "staticLowerBound").len();
    let is_shared = |dest: Value| {
        ir.defining_op(dest).is_none()
            && ir.defining_block(dest) == ir.body(forall)
            && ir.position(dest) >= rank
    };
    for inner in ir.children(op) {
        ensure!(
            ir,
            inner,
            ir.kind(inner) == OpKind::TensorParallelInsertSlice,
            "cannot stand in 'scf.forall.in_parallel', which holds only parallel inserts"
        );
        ensure!(
            ir,
            inner,
            ir.operand(inner, "dest").is_some_and(is_shared),
            "must insert into a shared output of its 'scf.forall'"
        );
    }
    Ok(())
}

pub fn parallel(ir: &Ir, op: Op) -> Result<()> {
    let steps = ir.group(op, "step");
    ensure!(ir, op, !steps.is_empty(), "needs at least one dimension");
    let has_all = ["lowerBound", "upperBound"].iter().all(|group| ir.group(op, group).len() == steps.len());
    ensure!(ir, op, has_all, "needs as many lower and upper bounds as steps");
    for step in steps.iter().filter_map(|&step| ir.constant_integer(step)) {
        ensure!(ir, op, step > 0, "needs positive steps, but has {step}");
    }
    body_takes(ir, op, steps.len(), Type::INDEX, 0)?;
    let Some((_, reduce)) = block_and_end(ir, op, 0) else { return Ok(()) };
    let (results, values, regions) =
        (ir.results(op).len(), ir.operands(reduce).len(), ir.regions(reduce).len());
    ensure!(ir, reduce, values == regions, "has {values} operands, but {regions} regions");
    ensure!(ir, op, results == regions, "has {results} results, but {regions} reductions");
    for (number, block) in ir.child_blocks(reduce).enumerate() {
        ensure!(ir, reduce, ir.arguments(block).len() == 2, "region #{number} must take two arguments");
        region_ends_in(ir, reduce, number, OpKind::ScfReduceReturn)?;
        let (reduced, result) = (ir.operands(reduce).get(number), ir.results(op).get(number));
        let type_of = |value: Option<&Value>| value.map(|&value| ir.type_of(value));
        ensure!(
            ir,
            reduce,
            type_of(reduced) == type_of(result),
            "operand #{number} must have the type of the loop's result"
        );
    }
    Ok(())
}

/// The body takes `inductions` arguments of type `ty`, and then `carried` more.
pub fn body_takes(ir: &Ir, op: Op, inductions: usize, ty: Type, carried: usize) -> Result<()> {
    let arguments = ir.body(op).map(|body| ir.arguments(body)).unwrap_or_default();
    let count = arguments.len();
    ensure!(
        ir,
        op,
        count == inductions + carried,
        "has {inductions} induction variables and carries {carried} values, but its body takes {count}"
    );
    for &variable in arguments.iter().take(inductions) {
        let found = ir.type_of(variable);
        ensure!(
            ir,
            op,
            found == ty,
            "induction variable must be {}, but is {}",
            ir.show_type(ty),
            ir.show_type(found)
        );
    }
    Ok(())
}

/// The operand group `group` has one value for each dynamic entry of the attribute `statics`.
pub fn dynamic_entries_match(ir: &Ir, op: Op, group: &str, statics: &str) -> Result<()> {
    let wanted = ir.integers(op, statics).iter().filter(|&&entry| entry == DYNAMIC).count();
    let count = ir.group(op, group).len();
    ensure!(
        ir,
        op,
        count == wanted,
        "has {wanted} dynamic entries in '{statics}', but {count} operands for them"
    );
    Ok(())
}

/// Only the `gpu` dialect's attributes are known here; one of any other dialect may be a mapping too.
pub fn is_mapping(cx: &Context, attr: Attr) -> bool {
    let is_entry = |&entry: &Attr| match cx.attr_data(entry) {
        AttrData::Dialect { name, .. } if name.split('.').next() == Some("gpu") => {
            DEVICE_MAPPINGS.contains(&&**name) || **name == *DEVICE_MASK
        }
        data => matches!(data, AttrData::Dialect { .. }),
    };
    cx.as_array(attr).is_some_and(|entries| entries.iter().all(is_entry))
}

fn region_ends_in(ir: &Ir, op: Op, region: usize, terminator: OpKind) -> Result<()> {
    let ends_rightly = block_and_end(ir, op, region).is_some_and(|(_, end)| ir.kind(end) == terminator);
    ensure!(ir, op, ends_rightly, "region #{region} must end in '{}'", terminator.name());
    Ok(())
}
