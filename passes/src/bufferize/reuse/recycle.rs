//! A new buffer takes the memory of one whose last use is over, if keeping that until then does not raise the peak.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use shakedown_core::ir::Values;
use shakedown_core::tables::IdMap;
use shakedown_core::{Attr, Ir, OpKind, Type};

use super::profile::Profile;
use super::schedule::{Schedule, Slot};

/// How many of the buffers that ended last are looked at for one of the very same type.
const MOST_TRIED: usize = 8;

/// Buffers of one kind can stand in for each other.
#[derive(PartialEq, Eq, Hash)]
enum Kind {
    Static { element: Type, space: Option<Attr>, bytes: i64 },
    Other { ty: Type, sizes: Values },
}

impl Schedule<'_> {
    pub fn recycle(&mut self, ir: &mut Ir, profile: &mut Profile) {
        let mut order: Vec<usize> = (0..self.slots.len()).collect();
        order.retain(|&number| self.slots[number].is_allocated);
        order.sort_by_key(|&number| self.slots[number].birth);
        let (births, unknown) = self.allocating_ops(ir, &order);
        let has_any = |positions: &[usize], gap: &std::ops::Range<usize>| {
            positions
                .get(positions.partition_point(|&position| position < gap.start))
                .is_some_and(|&position| position < gap.end)
        };
        order.retain(|&number| self.slots[number].is_ours);

        let (mut living, mut dead) = (BinaryHeap::new(), IdMap::<Kind, Vec<usize>>::default());
        for guest in order {
            let (slot, ty) = (&self.slots[guest], ir.type_of(self.slots[guest].buffer));
            while let Some(&Reverse((death, number))) = living.peek()
                && death < slot.birth
            {
                living.pop();
                dead.entry(kind(ir, &self.slots[number])).or_default().push(number);
            }
            let candidates = dead.entry(kind(ir, slot)).or_default();
            let gap = |host: usize| self.slots[host].death + 1..slot.birth;
            let may_wait = |&at: &usize| {
                let gap = gap(candidates[at]);
                let has_room =
                    |bytes| profile.most_in(&gap).is_none_or(|most| most + bytes <= profile.peak());
                !has_any(&births, &gap) || !has_any(&unknown, &gap) && slot.bytes.is_some_and(has_room)
            };
            let mut usable = (0..candidates.len()).rev().take(MOST_TRIED).take_while(may_wait);
            let same_type = usable.clone().find(|&at| ir.type_of(self.slots[candidates[at]].buffer) == ty);
            let mut host = guest;
            if let Some(at) = same_type.or_else(|| usable.next().filter(|_| !self.outlasts_block(slot))) {
                host = candidates.remove(at);
                profile.add(&gap(host), slot.bytes.unwrap_or(0));
                self.move_in(ir, guest, host, self.slots[host].buffer);
            }
            if !self.outlasts_block(&self.slots[host]) {
                living.push(Reverse((self.slots[host].death, host)));
            }
        }
    }

    /// The positions at which more memory comes into use, and those of them at which it is not known how much.
    fn allocating_ops(&self, ir: &Ir, slots: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let (span, times) = (self.timeline.block(self.block), &self.lives.allocations);
        let mut unknown = Vec::new();
        let mut next = times.partition_point(|&time| time < span.start);
        while let Some(&time) = times.get(next).filter(|&&time| time < span.end) {
            let position = self.position(time);
            unknown.extend((ir.kind(self.ops[position]) != OpKind::MemRefAlloc).then_some(position));
            next = times.partition_point(|&time| time < self.timeline.op(self.ops[position]).end);
        }
        let slots = || slots.iter().map(|&number| &self.slots[number]);
        let mut births: Vec<usize> = slots().map(|slot| slot.birth).chain(unknown.iter().copied()).collect();
        unknown.extend(slots().filter(|slot| slot.bytes.is_none()).map(|slot| slot.birth));
        births.sort_unstable();
        unknown.sort_unstable();
        (births, unknown)
    }
}

fn kind(ir: &Ir, slot: &Slot) -> Kind {
    let ty = ir.type_of(slot.buffer);
    match ir.as_memref(ty).zip(slot.bytes) {
        Some((memref, bytes)) => Kind::Static { element: memref.element, space: memref.space, bytes },
        None => Kind::Other { ty, sizes: ir.operands(slot.opening[0]).into() },
    }
}
