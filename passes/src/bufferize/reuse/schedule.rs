//! The allocations of one block, each with the run of ops that needs it. Ops are named by their position at the
//! start; none moves or goes until [`Schedule::finish`].

use std::ops::Range;

use shakedown_core::dialects::linalg::is_structured;
use shakedown_core::interpret::byte_size;
use shakedown_core::tables::IdMap;
use shakedown_core::types::{Strided, element_count};
use shakedown_core::{Block, Builder, Ir, Mixed, NewOp, Op, OpKind, Point, Slice, Traits, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::Made;
use super::lives::{FOR_GOOD, Lives};
use super::profile::Profile;
use crate::bufferize::timeline::{Time, Timeline};

/// A larger buffer counts as one of unknown size, so that no sum of sizes overflows.
const MOST_BYTES: i64 = 1 << 36;

pub struct Schedule<'a> {
    pub timeline: &'a Timeline,
    pub lives: &'a Lives,
    pub made: &'a Made,
    pub block: Block,
    pub ops: Vec<Op>,
    /// In the order of their births.
    pub slots: Vec<Slot>,
    /// The slot that each allocation is or has moved to, and that each new view shows.
    pub slot_of: IdMap<Value, usize>,
    /// Views that go just before the op at a position, after all openings.
    pub late_views: Vec<(Op, usize)>,
    /// Ops that are no longer needed.
    pub spent: Vec<Op>,
}

pub struct Slot {
    pub buffer: Value,
    pub is_ours: bool,
    /// Whether it still has memory of its own.
    pub is_allocated: bool,
    pub bytes: Option<i64>,
    /// The first and last ops that use it, not counting those of `opening`.
    pub birth: usize,
    pub death: usize,
    /// [`FOR_GOOD`] if its memory cannot be lent after `death`.
    pub last_use: Time,
    pub last_write: Time,
    /// Whether a memref may show it that cannot be traced to it.
    pub has_unseen_views: bool,
    /// The ops that make it and fill it. They go just before the op at `birth`.
    pub opening: SmallVec<[Op; 2]>,
}

impl Slot {
    pub fn run(&self) -> Range<usize> {
        self.birth..self.death + 1
    }
}

impl<'a> Schedule<'a> {
    pub fn new(ir: &Ir, timeline: &'a Timeline, lives: &'a Lives, made: &'a Made, block: Block) -> Self {
        let (slots, slot_of, late_views, spent) = Default::default();
        let ops = ir.ops(block).collect();
        let mut schedule = Self { timeline, lives, made, block, ops, slots, slot_of, late_views, spent };
        for position in 0..schedule.ops.len() {
            if ir.kind(schedule.ops[position]) == OpKind::MemRefAlloc {
                schedule.add_slot(ir, position);
            }
        }
        schedule.slots.sort_by_key(|slot| slot.birth);
        schedule.slot_of = schedule.slots.iter().map(|slot| slot.buffer).zip(0..).collect();
        schedule
    }

    /// The op that runs at `time`; the last one, for any time after the block.
    pub fn position(&self, time: Time) -> usize {
        self.ops.partition_point(|&op| self.timeline.op(op).start <= time).saturating_sub(1)
    }

    /// The slot that `memref` surely shows.
    pub fn slot_behind(&self, memref: Value) -> Option<usize> {
        let of_family = || self.slot_of.get(&self.lives.of(memref).only_root()?);
        self.slot_of.get(&memref).or_else(of_family).copied()
    }

    /// Whether `slot` may be needed after the block. It may be returned or freed, so no view can stand in for it.
    pub fn outlasts_block(&self, slot: &Slot) -> bool {
        slot.last_use == FOR_GOOD || slot.death + 1 == self.ops.len()
    }

    pub fn profile(&self) -> Profile {
        let allocated = self.slots.iter().filter(|slot| slot.is_allocated);
        Profile::new(self.ops.len(), allocated.filter_map(|slot| Some((slot.run(), slot.bytes?))))
    }

    /// Lets slot `guest` live in `memory`, which shows all of slot `host`, and is in row-major order.
    pub fn move_in(&mut self, ir: &mut Ir, guest: usize, host: usize, memory: Value) {
        let Slot { buffer, birth, death, last_use, last_write, has_unseen_views, .. } = self.slots[guest];
        let ty = ir.type_of(buffer);
        let view = reshaped(&mut Builder::before(ir, self.ops[birth]), memory, ty);
        if view != memory {
            self.slots[guest].opening.insert_many(1, ir.defining_op(view));
        }
        self.replace(ir, guest, view);
        self.slot_of.extend([(buffer, host), (view, host)]);
        let host = &mut self.slots[host];
        (host.death, host.last_use, host.last_write) = (death, last_use, last_write);
        host.has_unseen_views |= has_unseen_views;
    }

    /// Gives up the allocation of slot `number` for `memory`.
    pub fn replace(&mut self, ir: &mut Ir, number: usize, memory: Value) {
        let slot = &mut self.slots[number];
        ir.replace_all_uses(slot.buffer, memory);
        slot.is_allocated = false;
        self.spent.push(slot.opening.remove(0));
    }

    pub fn finish(self, ir: &mut Ir) {
        for slot in &self.slots {
            slot.opening.iter().for_each(|&op| ir.place(op, Point::Before(self.ops[slot.birth])));
        }
        self.late_views.iter().for_each(|&(op, position)| ir.place(op, Point::Before(self.ops[position])));
        self.spent.into_iter().for_each(|op| ir.erase(op));
    }

    fn add_slot(&mut self, ir: &Ir, position: usize) {
        let allocation = self.ops[position];
        let buffer = ir.results(allocation)[0];
        let (life, is_ours) = (self.lives.of(buffer), self.made.is_ours(ir, buffer));
        let (mut birth, mut opening) = (position, SmallVec::new());
        if is_ours {
            let users = || ir.uses(buffer).map(|at| at.op).filter(|&op| self.timeline.is_reached(op));
            let start = |op| self.timeline.op(op).start;
            let Some(first) = users().min_by_key(|&op| start(op)) else { return };
            (birth, opening) = (self.position(start(first)), smallvec![allocation]);
            if first == self.ops[birth] && is_fill(ir, first) {
                opening.push(first);
                let Some(second) = users().filter(|&op| op != first).map(start).min() else {
                    return self.spent.extend(opening);
                };
                birth = self.position(second);
            }
        }
        self.slots.push(Slot {
            buffer,
            is_ours,
            is_allocated: true,
            bytes: size_in_bytes(ir, ir.type_of(buffer)),
            birth,
            death: self.position(life.last_use).max(birth),
            last_use: if life.is_exposed { FOR_GOOD } else { life.last_use },
            last_write: life.last_write,
            has_unseen_views: life.only_root().is_none(),
            opening,
        });
    }
}

/// Whether `op` does nothing but write scalars that it does not compute to its last operand, so that it can move.
fn is_fill(ir: &Ir, op: Op) -> bool {
    let is_inert = |inner| {
        ir.kind(inner) == OpKind::LinalgIndex
            || ir.def(inner).traits.intersects(Traits::CONSTANT | Traits::TERMINATOR)
    };
    is_structured(ir.kind(op))
        && ir.operands(op).iter().rev().skip(1).all(|&operand| ir.is_scalar(ir.type_of(operand)))
        && ir.operands(op).last().is_some_and(|&output| ir.is_scalar(ir.element_or_self(ir.type_of(output))))
        && ir.children(op).all(is_inert)
}

pub fn size_in_bytes(ir: &Ir, buffer: Type) -> Option<i64> {
    let count = element_count(ir.shape(buffer).filter(|_| ir.has_static_shape(buffer))?)?;
    count
        .checked_mul(byte_size(ir, ir.element_type(buffer)?)?)
        .filter(|bytes| (1..=MOST_BYTES).contains(bytes))
}

/// `memory` as a `ty`, which is its own type or a static one with as many elements.
fn reshaped(builder: &mut Builder, memory: Value, ty: Type) -> Value {
    if builder.ir.type_of(memory) == ty {
        return memory;
    }
    let shape = builder.ir.shape(ty).unwrap_or_default();
    let statics = |numbers: &[i64]| numbers.iter().copied().map(Mixed::Static).collect();
    let slice = Slice {
        offsets: statics(&[0]),
        sizes: statics(shape),
        strides: statics(&Strided::contiguous(shape).strides),
    };
    builder.value(NewOp::new(OpKind::MemRefReinterpretCast).operand(memory).slice(builder.ir, &slice), ty)
}
