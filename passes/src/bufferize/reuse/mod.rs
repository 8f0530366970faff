//! Lets the buffers that bufferization has made share memory, one block at a time.
//!
//! **Invariant:** a new buffer is undefined until its first use, so from then on any memory will do that nothing
//! else needs. Each step replaces an allocation by such memory:
//!
//! 1. [`elementwise`]: by the input of the op that writes it.
//! 2. [`assembly`]: by the part of a pad or concat that it would be copied to.
//! 3. [`recycle`]: by a buffer whose last use is over.
//!
//! [`lives`] finds the last uses. The second and third steps make a buffer last longer, so they ask [`profile`] what
//! that does to the peak, given that each buffer is freed after its last use. A block of `n` ops costs `O(n log n)`.

mod assembly;
mod elementwise;
mod lives;
mod profile;
mod recycle;
mod relayout;
mod schedule;

use cranelift_entity::EntityRef;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Ir, Op, OpKind, Value};

use super::scope::Scope;
use super::timeline::{Step, Timeline};
use lives::Lives;
use schedule::Schedule;

/// What the rewrite of one unit tells of its buffers.
pub struct Made {
    first_value: usize,
    /// The buffers of `alloc_tensor`, which promises memory that no other tensor has.
    pub promised: IdSet<Value>,
    /// Buffers that the program has as memrefs, and may do anything with.
    pub exposed: Vec<Value>,
    /// The buffer of each pad and concat, with the disjoint subviews that its sources are copied to, in order.
    pub assemblies: IdMap<Value, Vec<Value>>,
}

impl Made {
    pub fn from_now_on(ir: &Ir) -> Self {
        let (promised, exposed, assemblies) = Default::default();
        Self { first_value: ir.value_count(), promised, exposed, assemblies }
    }

    /// Whether `buffer` is an allocation that may be replaced, and lent to others.
    fn is_ours(&self, ir: &Ir, buffer: Value) -> bool {
        buffer.index() >= self.first_value
            && ir.defined_by(buffer, OpKind::MemRefAlloc).is_some_and(|op| !ir.is_erased(op))
            && ir.as_memref(ir.type_of(buffer)).is_some_and(|memref| memref.layout.is_none())
            && !self.promised.contains(&buffer)
    }
}

pub fn share_memory(ir: &mut Ir, scope: &Scope, timeline: &mut Timeline, unit: Op, made: &Made) {
    let mut blocks = IdSet::default();
    let buffers =
        (made.first_value..ir.value_count()).map(Value::new).filter(|&value| made.is_ours(ir, value));
    if buffers.inspect(|&buffer| blocks.extend(ir.defining_block(buffer))).count() < 2 {
        return;
    }
    let steps = timeline.lay_out(ir, unit);
    let lives = Lives::new(ir, scope, timeline, &steps, made);
    // Inner blocks first, so that no block's own ops have changed when its turn comes.
    for &step in steps.iter().rev() {
        if let Step::Block(block) = step
            && blocks.contains(&block)
            && ir.block_region(block).is_some_and(|region| !ir.is_graph_region(region))
        {
            let mut schedule = Schedule::new(ir, timeline, &lives, made, block);
            let plain_peak = if made.assemblies.is_empty() { 0 } else { schedule.profile().peak() };
            schedule.work_in_place(ir);
            let mut profile = schedule.profile();
            schedule.assemble_in_place(ir, &mut profile, plain_peak);
            schedule.recycle(ir, &mut profile);
            schedule.finish(ir);
        }
    }
}
