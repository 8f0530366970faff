//! `optimize-allocation-liveness`: a deallocation moves to just after the last use of its buffer.

use shakedown_core::{Ir, Op, Point};

use super::reach::{Lifetimes, for_each_function, is_plain_deallocation};
use crate::pipeline::{Anchor, PassInfo};

pub static OPTIMIZE_ALLOCATION_LIVENESS: PassInfo = PassInfo {
    name: "optimize-allocation-liveness",
    summary: "Free each buffer right after its last use",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, root, _| {
        optimize_allocation_liveness(ir, root);
        Ok(())
    },
};

/// Moves each deallocation that is the only one of its buffer, and in the block of the allocation.
pub fn optimize_allocation_liveness(ir: &mut Ir, root: Op) {
    for_each_function(ir, root, |ir, lifetimes| {
        for &allocation in &lifetimes.timeline.ops {
            if let Some((deallocation, last_user)) = earlier_end(ir, lifetimes, allocation) {
                ir.place(deallocation, Point::After(last_user));
            }
        }
    });
}

/// The deallocation of what `allocation` makes, and the op in their block after which it may stand.
fn earlier_end(ir: &Ir, lifetimes: &Lifetimes, allocation: Op) -> Option<(Op, Op)> {
    let buffer = *ir.results(allocation).first()?;
    let reach = lifetimes.reach(buffer).filter(|reach| !reach.is_captured)?;
    let mut deallocations = ir.uses(buffer).map(|user| user.op).filter(|&op| is_plain_deallocation(ir, op));
    let deallocation = deallocations.next().filter(|_| deallocations.next().is_none())?;
    let last_user = ir.ancestor_in(lifetimes.timeline.op_at(reach.last)?, ir.parent_region(allocation)?)?;
    let block = ir.parent_block(allocation);
    let stays_in_block = reach.first == lifetimes.timeline.number(allocation)
        && [deallocation, last_user].iter().all(|&op| ir.parent_block(op) == block)
        && ir.next_op(last_user).is_some();
    (stays_in_block && last_user != allocation).then_some((deallocation, last_user))
}
