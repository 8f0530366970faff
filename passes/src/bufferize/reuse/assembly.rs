//! A buffer that is copied into a pad or concat becomes that part of the larger buffer, which is then allocated and
//! filled that much earlier. After the copy, neither may be written while the other is in use.

use shakedown_core::dialects::tensor::reassociation;
use shakedown_core::ops::Target;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Ir, Op, OpKind, Point, Traits, Type, Value};

use super::lives::may_write;
use super::profile::Profile;
use super::relayout::{MOST_HANDED_ON, new_types, reshaped_type};
use super::schedule::{Schedule, Slot, size_in_bytes};
use crate::analysis::Junction;
use crate::bufferize::types::space_of;
use crate::reshapes::inverse_reshape;

/// Saving copies may raise the peak by one part in this many, which a border of padding seldom passes.
const SLACK: i64 = 8;
/// Only spares a copy, so a short look is enough.
const MAX_STEPS: usize = 16;

struct Assembler<'s, 'a> {
    schedule: &'s mut Schedule<'a>,
    profile: &'s mut Profile,
    budget: i64,
    /// For each slot that has become a part, the allocated slot that it lies in.
    wholes: IdMap<usize, usize>,
    /// For each such whole, the first position at which all is there that its fills use.
    earliest: IdMap<usize, usize>,
    /// Each slot is tried for one copy, however many there are of it.
    tried: IdSet<usize>,
}

/// Where the source of one copy gets its memory.
struct Origin {
    /// The reshapes between the allocations and the source, last first.
    reshapes: Vec<Op>,
    allocations: Vec<Value>,
    /// The slot of the one allocation, unless the arms of a conditional make them.
    slot: Option<usize>,
    birth: usize,
}

impl Schedule<'_> {
    /// The peak stays within `plain_peak`, which is what it would be if no buffers shared memory.
    pub fn assemble_in_place(&mut self, ir: &mut Ir, profile: &mut Profile, plain_peak: i64) {
        let (made, count) = (self.made, self.slots.len());
        let budget = plain_peak.min(profile.peak() + profile.peak() / SLACK);
        let (wholes, earliest, tried) = Default::default();
        let mut assembler = Assembler { schedule: self, profile, budget, wholes, earliest, tried };
        // Last first, so that a buffer has its final layout before its own parts take theirs from it.
        for number in (0..count).rev() {
            let (slot, ops) = (&assembler.schedule.slots[number], &assembler.schedule.ops);
            // A fill that computes its elements cannot move, and so is the birth of its buffer.
            let is_movable = |parts: &&Vec<Value>| ir.defining_op(parts[0]) == Some(ops[slot.birth]);
            let parts = made.assemblies.get(&slot.buffer).filter(is_movable);
            let whole = assembler.wholes.get(&number).copied().unwrap_or(number);
            let Some(parts) = parts else { continue };
            let copies = parts.iter().filter_map(|&part| Some(ir.uses(part).next()?.op));
            let completion = copies.map(|copy| assembler.schedule.timeline.op(copy).start).max();
            let is_final = whole == number && Some(slot.last_write) <= completion;
            for &part in parts.iter().rev() {
                assembler.compute_in_part(ir, whole, part, is_final);
            }
        }
    }
}

impl Assembler<'_, '_> {
    /// `None` if the copy to `part`, a subview of the slot `whole`, stays. If `is_final`, nothing writes to that slot
    /// once all its parts are in.
    fn compute_in_part(&mut self, ir: &mut Ir, whole: usize, part: Value, is_final: bool) -> Option<()> {
        let subview = ir.defining_op(part).filter(|&op| ir.operands(op).len() == 1)?;
        let copy = ir.uses(part).next()?.op;
        let origin = self.origin(ir, copy, is_final)?;
        origin.slot.is_none_or(|slot| self.tried.insert(slot)).then_some(())?;
        let steps = inverse_types(ir, &origin.reshapes, ir.type_of(part))?;
        let (old, new) =
            (ir.type_of(*origin.allocations.first()?), steps.last().copied().unwrap_or(ir.type_of(part)));
        if space_of(ir, old) != space_of(ir, new) {
            return None;
        }
        let retyped = new_types(ir, &origin.allocations, new)?;
        if retyped.keys().any(|&view| self.is_written_too_soon(ir, view, copy, whole)) {
            return None;
        }
        self.make_room(ir, whole, &origin, size_in_bytes(ir, old)?)?;

        let mut views = vec![ir.clone_op(subview, &mut Default::default())];
        let mut memory = ir.results(views[0])[0];
        for (&reshape, ty) in origin.reshapes.iter().zip(steps) {
            let inverse = ir.create(inverse_reshape(ir, reshape, memory).result(ty), ir.loc(reshape));
            memory = ir.results(inverse)[0];
            views.push(inverse);
        }
        retyped.into_iter().for_each(|(value, ty)| ir.set_type(value, ty));
        let schedule = &mut *self.schedule;
        if let Some(slot) = origin.slot {
            schedule.replace(ir, slot, memory);
            views.extend(schedule.slots[slot].opening.drain(..));
            self.wholes.insert(slot, whole);
        } else {
            for allocation in origin.allocations {
                ir.replace_all_uses(allocation, memory);
                schedule.spent.extend(ir.defining_op(allocation));
            }
        }
        schedule.slots[whole].opening.extend(views);
        schedule.spent.extend([copy, subview]);
        Some(())
    }

    /// `None` unless `copy` reads memory that is ours. It must be the last use of that, unless that `may_go_on`.
    fn origin(&self, ir: &Ir, copy: Op, may_go_on: bool) -> Option<Origin> {
        let schedule = &*self.schedule;
        let (mut value, mut reshapes, now) =
            (ir.operands(copy)[0], Vec::new(), schedule.timeline.op(copy).start);
        while reshapes.len() < MAX_STEPS {
            if let Some(number) = schedule.slot_behind(value)
                && let slot = &schedule.slots[number]
                && ir.type_of(slot.buffer) == ir.type_of(value)
            {
                let ends_in_time = slot.last_use == now || may_go_on && !schedule.outlasts_block(slot);
                let is_free = slot.is_ours && slot.is_allocated && ends_in_time;
                let allocations = vec![slot.buffer];
                return is_free.then_some(Origin {
                    reshapes,
                    allocations,
                    slot: Some(number),
                    birth: slot.birth,
                });
            }
            let op = ir.defining_op(value).filter(|_| ir.has_static_shape(ir.type_of(value)))?;
            if !matches!(ir.kind(op), OpKind::MemRefCollapseShape | OpKind::MemRefExpandShape) {
                let life = schedule.lives.of(value);
                let is_free =
                    ir.parent_block(op) == Some(schedule.block) && life.last_use == now && !life.is_exposed;
                let allocations = is_free.then(|| self.made_in_arms(ir, op, value))??;
                let birth = schedule.position(schedule.timeline.op(op).start);
                return Some(Origin { reshapes, allocations, slot: None, birth });
            }
            reshapes.push(op);
            value = ir.operands(op)[0];
        }
        None
    }

    /// Whether `view` is written after `copy`, while the slot `whole` still needs what was copied.
    fn is_written_too_soon(&self, ir: &Ir, view: Value, copy: Op, whole: usize) -> bool {
        let (schedule, whole) = (&*self.schedule, &self.schedule.slots[whole]);
        let start = |op| schedule.timeline.op(op).start;
        let is_needed = |op| schedule.outlasts_block(whole) || schedule.position(start(op)) <= whole.death;
        ir.uses(view).any(|at| start(at.op) > start(copy) && may_write(ir, at) && is_needed(at.op))
    }

    /// The allocations inside `conditional`, one of which is its `result`.
    fn made_in_arms(&self, ir: &Ir, conditional: Op, result: Value) -> Option<Vec<Value>> {
        let (mut allocations, mut pending) = (Vec::new(), vec![result]);
        for _ in 0..MAX_STEPS {
            let Some(value) = pending.pop() else { return Some(allocations) };
            let op = ir.defining_op(value).filter(|&op| ir.is_within(op, conditional))?;
            if op != conditional && self.schedule.made.is_ours(ir, value) {
                allocations.push(value);
            } else if Junction::describes(ir, op)
                && !ir.has_trait(op, Traits::REPEATS)
                && ir.results(op).len() <= MOST_HANDED_ON
            {
                let exits = ir.flows(op).into_iter().filter(|flow| flow.target == Target::Results);
                pending.extend(exits.filter_map(|flow| flow.sent(ir).get(ir.position(value))));
            } else {
                return None;
            }
        }
        None
    }

    /// Makes `whole` last as long as `origin` does, if its fills can come that early and the peak allows it.
    fn make_room(&mut self, ir: &mut Ir, whole: usize, origin: &Origin, part_bytes: i64) -> Option<()> {
        let slots = &self.schedule.slots;
        let (birth, bytes) = (origin.birth.min(slots[whole].birth), slots[whole].bytes?);
        let earliest = self.earliest.get(&whole).copied().unwrap_or_else(|| self.first_position(ir, whole));
        let earliest = earliest.max(origin.slot.map_or(0, |slot| self.first_position(ir, slot)));
        if birth < earliest {
            return None;
        }
        let last = origin.slot.map(|slot| &slots[slot]).filter(|part| part.last_use > slots[whole].last_use);
        let Slot { death, last_use, .. } = *last.unwrap_or(&slots[whole]);
        let (earlier, later) = (birth..slots[whole].birth, slots[whole].death + 1..death + 1);
        // What a conditional allocates is not in the profile, so only the difference counts.
        let saved = origin.slot.map_or(earlier.clone(), |slot| slots[slot].run());
        let changes = [(earlier, bytes), (later, bytes), (saved, -part_bytes)];
        changes.iter().for_each(|(run, bytes)| self.profile.add(run, *bytes));
        if self.profile.peak() > self.budget {
            changes.iter().for_each(|(run, bytes)| self.profile.add(run, -bytes));
            return None;
        }
        self.earliest.insert(whole, earliest);
        let slot = &mut self.schedule.slots[whole];
        (slot.birth, slot.death, slot.last_use) = (birth, death, last_use);
        Some(())
    }

    /// The first position at which the fill of `slot` could stand, once its constants have moved out of the way.
    fn first_position(&self, ir: &mut Ir, slot: usize) -> usize {
        let schedule = &*self.schedule;
        let Some(&fill) = schedule.slots[slot].opening.get(1) else { return 0 };
        let scalars: Vec<Value> = ir.walk(fill).into_iter().flat_map(|op| ir.operands(op)).copied().collect();
        let mut first = 0;
        for scalar in scalars {
            match ir.defining_op(scalar).filter(|&op| ir.parent_block(op) == Some(schedule.block)) {
                Some(op) if ir.has_trait(op, Traits::CONSTANT) => ir.place(op, Point::Start(schedule.block)),
                Some(op) if !ir.is_memref(ir.type_of(scalar)) => {
                    first = first.max(schedule.position(schedule.timeline.op(op).start) + 1);
                }
                _ => {}
            }
        }
        first
    }
}

/// The types that a buffer of type `ty` takes as each of `reshapes` is undone.
fn inverse_types(ir: &Ir, reshapes: &[Op], mut ty: Type) -> Option<Vec<Type>> {
    let undo = |&op: &Op| {
        let before = ir.type_of(ir.operands(op)[0]);
        ty = reshaped_type(
            ir,
            ty,
            ir.shape(before).filter(|_| ir.has_static_shape(before))?,
            &reassociation(ir, op),
        )?;
        Some(ty)
    };
    reshapes.iter().map(undo).collect()
}
