//! `buffer-hoisting` and `buffer-loop-hoisting`: allocations move up; nothing else changes.
//!
//! A buffer that is freed stays where it is, since its deallocation would no longer run once for each allocation.

use shakedown_core::{Block, Ir, Op, OpKind, Point, Traits};

use super::lifetimes::for_each_function;
use super::stack::is_frame;
use crate::analysis::{Callees, Fate, Junction, Reach, Timeline};
use crate::pipeline::{Anchor, PassInfo};

pub static BUFFER_HOISTING: PassInfo = PassInfo {
    name: "buffer-hoisting",
    summary: "Move each allocation to a block that dominates all views of it",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, root, given| {
        hoist_above_views(ir, root, given.callees(ir));
        Ok(())
    },
};

pub static BUFFER_LOOP_HOISTING: PassInfo = PassInfo {
    name: "buffer-loop-hoisting",
    summary: "Move allocations that last one iteration out of sequential loops",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, root, given| {
        hoist_above_loops(ir, root, given.callees(ir));
        Ok(())
    },
};

/// Moves each `memref.alloc` up until its block dominates all its views, but never out of a loop.
pub fn hoist_buffers(ir: &mut Ir, root: Op) {
    hoist_above_views(ir, root, &Callees::new(ir));
}

fn hoist_above_views(ir: &mut Ir, root: Op, callees: &Callees) {
    hoist(ir, root, callees, &[OpKind::MemRefAlloc], |ir, buffer, block| {
        let leaves = |&block: &Block| buffer.can_leave(block) && !buffer.stays_under(block);
        let facts = buffer.timeline.block(Some(block).filter(leaves)?);
        if let Some(higher) = facts.shortcut.map(|(far, _)| far).filter(leaves).or(facts.forerunner) {
            return ir.last_op(higher);
        }
        let is_entry = ir.blocks(ir.block_region(block)?).first() == Some(&block);
        let is_branching = |&op: &Op| Junction::describes(ir, op) && !ir.has_trait(op, Traits::REPEATS);
        ir.block_owner(block).filter(|op| is_entry && is_branching(op))
    });
}

/// Moves each `memref.alloc` and `memref.alloca` out of the sequential loops around it that it does not outlive.
pub fn hoist_buffers_out_of_loops(ir: &mut Ir, root: Op) {
    hoist_above_loops(ir, root, &Callees::new(ir));
}

fn hoist_above_loops(ir: &mut Ir, root: Op, callees: &Callees) {
    hoist(ir, root, callees, &[OpKind::MemRefAlloc, OpKind::MemRefAlloca], |ir, buffer, block| {
        let block = std::iter::successors(Some(block), |&block| block_around_scope(ir, block)).last()?;
        let owner = ir.block_owner(block)?;
        let is_sequential_loop = Junction::describes(ir, owner) && ir.has_trait(owner, Traits::REPEATS);
        let is_local =
            !buffer.reach.fate.intersects(Fate::ESCAPES | Fate::RETURNED) && buffer.stays_under(block);
        (is_sequential_loop && is_local && buffer.can_leave(block)).then_some(owner)
    });
}

/// The block around `block`, if that is the start of an `scf.execute_region` and so runs exactly as often.
fn block_around_scope(ir: &Ir, block: Block) -> Option<Block> {
    let owner = ir.block_owner(block).filter(|&owner| ir.kind(owner) == OpKind::ScfExecuteRegion)?;
    ir.parent_block(owner).filter(|_| ir.body(owner) == Some(block))
}

/// Whether stack memory that is taken before `op` would be taken again before it is given back.
fn piles_up(ir: &Ir, timeline: &Timeline, op: Op) -> bool {
    let in_scope = ir.ancestors(op).take_while(|&outer| !is_frame(ir, outer));
    std::iter::once(op).chain(in_scope).any(|outer| {
        outer != op && (ir.has_trait(outer, Traits::REPEATS) || ir.opaque(outer).is_some())
            || ir.parent_block(outer).is_some_and(|block| timeline.block(block).may_repeat_in_region)
    })
}

struct Buffer<'a> {
    timeline: &'a Timeline,
    reach: Reach,
    /// The number of the last definition among the operands of its allocation.
    last_operand: Option<usize>,
}

impl Buffer<'_> {
    /// Whether its sizes are known before `block`, which dominates the allocation, starts.
    fn can_leave(&self, block: Block) -> bool {
        self.last_operand < Some(self.timeline.block(block).dominated.start)
    }

    /// Whether `block` dominates all its views and their uses.
    fn stays_under(&self, block: Block) -> bool {
        self.reach.views.lies_in(&self.timeline.block(block).dominated)
    }
}

/// `step` gives the op before which an allocation in a block should stand instead, if any.
fn hoist(
    ir: &mut Ir,
    root: Op,
    callees: &Callees,
    kinds: &[OpKind],
    step: fn(&Ir, &Buffer, Block) -> Option<Op>,
) {
    for_each_function(ir, root, callees, |ir, lifetimes| {
        let timeline = &lifetimes.timeline;
        let allocations: Vec<_> =
            kinds.iter().flat_map(|&kind| lifetimes.allocations(ir, |it| it == kind)).collect();
        for (allocation, reach) in
            allocations.into_iter().filter(|(_, reach)| !reach.fate.contains(Fate::FREED))
        {
            let births = ir.operands(allocation).iter().map(|&size| timeline.numbering.birth(ir, size));
            let buffer = Buffer { timeline, reach, last_operand: births.max() };
            let higher = |&op: &Op| step(ir, &buffer, ir.parent_block(op)?);
            let is_on_heap = ir.kind(allocation) == OpKind::MemRefAlloc;
            // Where it did not run, a size may be any number. The heap then gives nothing, but the stack overflows.
            if !is_on_heap && !ir.operands(allocation).is_empty() {
                continue;
            }
            let anchors: Vec<Op> = std::iter::successors(higher(&allocation), higher).collect();
            if let Some(&anchor) = anchors.iter().rfind(|&&op| is_on_heap || !piles_up(ir, timeline, op)) {
                ir.place(allocation, Point::Before(anchor));
            }
        }
    });
}
