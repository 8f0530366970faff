//! The values that the regions of an op use from outside. Each function is linear in the ops inside.

use shakedown_core::ir::Mapping;
use shakedown_core::tables::IdSet;
use shakedown_core::{Block, Ir, Op, Value};

/// The values from outside that ops inside `op` use, in MLIR's order, which fixes a kernel's signature.
pub fn captured_values(ir: &Ir, op: Op) -> Vec<Value> {
    let inner = ops_inside(ir, op);
    let blocks: IdSet<Block> = inner.iter().chain([&op]).flat_map(|&op| ir.child_blocks(op)).collect();
    let mut seen = IdSet::default();
    let used = inner.iter().flat_map(|&op| ir.operands(op)).copied();
    used.filter(|&value| {
        !ir.defining_block(value).is_some_and(|block| blocks.contains(&block)) && seen.insert(value)
    })
    .collect()
}

/// The ops inside `root`, in order but each after the ops inside it.
pub fn ops_inside(ir: &Ir, root: Op) -> Vec<Op> {
    let mut found = Vec::new();
    let mut pending: Vec<Op> = ir.children(root).collect();
    while let Some(op) = pending.pop() {
        found.push(op);
        pending.extend(ir.children(op));
    }
    found.reverse();
    found
}

/// Renames the operands of `ops`. Unlike a walk over use lists, this costs nothing for uses elsewhere.
pub fn remap_operands(ir: &mut Ir, ops: &[Op], mapping: &Mapping) {
    for &op in ops {
        for index in 0..ir.operands(op).len() {
            if let Some(&value) = mapping.values.get(&ir.operands(op)[index]) {
                ir.set_operand(op, index, value);
            }
        }
    }
}
