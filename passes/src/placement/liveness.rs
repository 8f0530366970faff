//! `optimize-allocation-liveness`: a deallocation moves to just after the last use of its buffer.

use shakedown_core::{Ir, Op, Point};

use super::lifetimes::for_each_function;
use crate::analysis::{Callees, Fate, Reach, Timeline, is_plain_deallocation};
use crate::pipeline::{Anchor, PassInfo};

pub static OPTIMIZE_ALLOCATION_LIVENESS: PassInfo = PassInfo {
    name: "optimize-allocation-liveness",
    summary: "Free each buffer right after its last use",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, root, given| {
        free_early(ir, root, given.callees(ir));
        Ok(())
    },
};

/// Moves each deallocation that is the only one of its buffer, and in the block of the allocation.
pub fn optimize_allocation_liveness(ir: &mut Ir, root: Op) {
    free_early(ir, root, &Callees::new(ir));
}

fn free_early(ir: &mut Ir, root: Op, callees: &Callees) {
    for_each_function(ir, root, callees, |ir, lifetimes| {
        for (allocation, reach) in lifetimes.allocations(ir, |_| true) {
            if let Some((deallocation, last_user)) = earlier_end(ir, &lifetimes.timeline, allocation, &reach)
            {
                ir.place(deallocation, Point::After(last_user));
            }
        }
    });
}

/// The deallocation of what `allocation` makes, and the op in their block after which it may stand.
fn earlier_end(ir: &Ir, timeline: &Timeline, allocation: Op, reach: &Reach) -> Option<(Op, Op)> {
    let buffer = *ir.results(allocation).first().filter(|_| !reach.fate.intersects(Fate::ESCAPES))?;
    let mut deallocations = ir.uses(buffer).map(|user| user.op).filter(|&op| is_plain_deallocation(ir, op));
    let deallocation = deallocations.next().filter(|_| deallocations.next().is_none())?;
    let last_user = ir.ancestor_in(timeline.op_at(reach.all().last)?, ir.parent_region(allocation)?)?;
    let block = ir.parent_block(allocation);
    let stays_in_block = reach.all().first == timeline.number(allocation)
        && [deallocation, last_user].iter().all(|&op| ir.parent_block(op) == block)
        && ir.next_op(last_user).is_some();
    (stays_in_block && last_user != allocation).then_some((deallocation, last_user))
}
