//! `buffer-hoisting` and `buffer-loop-hoisting`: allocations move up; nothing else changes.
//!
//! A buffer that is freed stays where it is, since its deallocation would no longer run once for each allocation.

use shakedown_core::{Block, Ir, Op, OpKind, Point, Traits};

use super::reach::{Reach, for_each_function};
use crate::analysis::{Junction, Timeline};
use crate::pipeline::{Anchor, PassInfo};

pub static BUFFER_HOISTING: PassInfo = PassInfo {
    name: "buffer-hoisting",
    summary: "Move each allocation to a block that dominates all views of it",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, root, _| {
        hoist_buffers(ir, root);
        Ok(())
    },
};

pub static BUFFER_LOOP_HOISTING: PassInfo = PassInfo {
    name: "buffer-loop-hoisting",
    summary: "Move allocations that last one iteration out of sequential loops",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, root, _| {
        hoist_buffers_out_of_loops(ir, root);
        Ok(())
    },
};

/// Moves each `memref.alloc` up until its block dominates all its views, but never out of a loop.
pub fn hoist_buffers(ir: &mut Ir, root: Op) {
    hoist(ir, root, &[OpKind::MemRefAlloc], |ir, timeline, block, reach| {
        let facts = timeline.block(block);
        if reach.lies_in(&facts.dominated) {
            return None;
        }
        if let Some(forerunner) = facts.forerunner {
            return ir.last_op(forerunner);
        }
        let is_entry = ir.blocks(ir.block_region(block)?).first() == Some(&block);
        let is_branching = |&op: &Op| Junction::describes(ir, op) && !ir.has_trait(op, Traits::REPEATS);
        ir.block_owner(block).filter(|op| is_entry && is_branching(op))
    });
}

/// Moves each `memref.alloc` and `memref.alloca` out of the sequential loops around it that it does not outlive.
pub fn hoist_buffers_out_of_loops(ir: &mut Ir, root: Op) {
    hoist(ir, root, &[OpKind::MemRefAlloc, OpKind::MemRefAlloca], |ir, timeline, block, reach| {
        let owner = ir.block_owner(block)?;
        let is_sequential_loop = Junction::describes(ir, owner) && ir.has_trait(owner, Traits::REPEATS);
        let is_local =
            !reach.is_captured && !reach.is_returned && reach.lies_in(&timeline.block(block).dominated);
        (is_sequential_loop && is_local).then_some(owner)
    });
}

/// `step` gives the op before which an allocation in a block should stand instead, if any.
fn hoist(ir: &mut Ir, root: Op, kinds: &[OpKind], step: fn(&Ir, &Timeline, Block, &Reach) -> Option<Op>) {
    for_each_function(ir, root, |ir, lifetimes| {
        for &kind in kinds {
            for (allocation, reach) in lifetimes.allocations(ir, kind) {
                let higher = |&op: &Op| {
                    let block = ir.parent_block(op)?;
                    let needs_block =
                        ir.operands(allocation).iter().any(|&size| ir.defining_block(size) == Some(block));
                    step(ir, &lifetimes.timeline, block, &reach).filter(|_| !needs_block && !reach.is_freed)
                };
                if let Some(anchor) = std::iter::successors(higher(&allocation), higher).last() {
                    ir.place(allocation, Point::Before(anchor));
                }
            }
        }
    });
}
