//! Counted loops. The first iterations may run one by one; the rest run as one, on a counter that stands for all.
//!
//! That run first takes everything to stay as it is, and starts again with what it saw change as a carried value. So
//! a body runs twice or three times for each loop around it, however often the loops do.

use std::rc::Rc;

use indexmap::IndexMap;
use shakedown_core::interpret::{Origin, Trap};
use shakedown_core::{Op, OpKind, Value};

use super::super::domain::{Claim, Head, List, Overlap, Term, Window};
use super::super::{Side, Symptom};
use super::linalg::FIRST_BODY_SLOT;
use super::view::{Sharing, Step, read_through, write_through};
use super::{BufferId, Halt, Machine, Run, Val, Vals, View, part, unknown};

/// Where a loop is peeled at all, a parallel one with at most this many iterations runs them one by one.
const FEW_PARALLEL_ITERATIONS: i64 = 64;

type Steps = smallvec::SmallVec<[(Step, u32); 2]>;
/// For each shared output by its number, what an iteration puts into it and where.
type Insertions = Vec<(usize, Term, Window)>;

impl Machine<'_> {
    pub(super) fn in_range<T>(&mut self, range: Term, body: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        let surely_runs = self.terms.trip_count(range).is_some_and(|count| count > 0);
        self.in_scope(if surely_runs { Term::TRUE } else { range }, self.terms.slot(range), body)
    }

    /// `bounds` are the start, the end and the step.
    pub(super) fn sequential(&mut self, op: Op, bounds: &[Term], mut carried: Vals) -> Run<Vals> {
        let (terms, mut bounds) = (self.terms, List::from(bounds));
        let mut range = self.loop_range(&bounds)?;
        if let Some(count) = terms.trip_count(range) {
            let peeled = if count - 1 <= self.peeled { count } else { self.peeled };
            for _ in 0..peeled {
                carried = self.run_region(op, 0, std::iter::once(bounds[0].into()).chain(carried))?;
                bounds[0] = terms.add(bounds[0], bounds[2]);
            }
            if peeled == count {
                return Ok(carried);
            }
            range = self.loop_range(&bounds)?;
        }
        self.trace.has_summary = true;
        self.logged(|machine, start| machine.summarize(op, range, &carried, start))
    }

    /// `starts` are the shared outputs of a `forall`, or the first values of the reductions of an `scf.parallel`.
    pub(super) fn parallel(&mut self, op: Op, [lower, upper, steps]: [List; 3], starts: List) -> Run<Vals> {
        let bounds: List = (0..lower.len()).flat_map(|dim| [lower[dim], upper[dim], steps[dim]]).collect();
        let (range, peeled) = (self.loop_range(&bounds)?, self.peeled);
        let reduces = self.ir.kind(op) != OpKind::ScfForall && !starts.is_empty();
        let most = if peeled == 0 && !reduces { 1 } else { peeled.max(FEW_PARALLEL_ITERATIONS) };
        let results = match self.terms.trip_count(range) {
            Some(count) if count <= most => {
                self.logged(|machine, _| machine.each_iteration(op, range, count, &starts))?
            }
            _ if reduces => {
                self.trace.has_summary = true;
                return unknown("a long parallel reduction");
            }
            _ => {
                self.trace.has_summary = true;
                self.logged(|machine, start| machine.any_iteration(op, range, &starts, start))?
            }
        };
        Ok(results.into_iter().map(Val::from).collect())
    }

    fn loop_range(&mut self, bounds: &[Term]) -> Run<Term> {
        let slot = (self.scope.slots as u32).count_ones();
        if slot == FIRST_BODY_SLOT {
            return unknown("loops that nest this deeply");
        } else if bounds.chunks(3).any(|dim| self.terms.bounds(dim[2]).1 <= 0) {
            return self.trap(Trap::InvalidOperand, "has a step that is not positive");
        }
        let range = self.terms.scalar(Head::Range(slot), bounds.iter().copied());
        if self.terms.trip_count(range).is_none() {
            self.claim(Claim::Runs, bounds.iter().copied())?;
        }
        Ok(range)
    }

    fn summarize(&mut self, op: Op, range: Term, starts: &[Val], log_start: usize) -> Run<Vals> {
        let terms = self.terms;
        let slots = self.scope.slots | terms.slot(range);
        let (first_buffer, first_claim, stack) =
            (self.memory.buffers.len(), self.trace.claims.len(), self.memory.stack.len());
        // What is known to change: the values that the loop carries, and a part of each buffer.
        let (mut changes, mut parts) = (vec![false; starts.len()], IndexMap::<BufferId, Steps>::new());
        loop {
            let carry = |(start, &changes): (&Val, &bool)| match *start {
                Val::Term(start) if changes => terms.carry(range, start, slots).into(),
                _ => start.clone(),
            };
            let arguments: Vals = starts.iter().zip(&changes).map(carry).collect();
            let mut held = Vec::new();
            for (&buffer, steps) in &parts {
                let contents = &mut self.memory.buffers[buffer].contents;
                let (old, carried) =
                    (*contents, terms.carry(range, read_through(terms, *contents, steps), slots));
                *contents = write_through(terms, old, steps, carried);
                held.push((old, carried));
            }
            let counter = terms.counters(range)[0].into();
            let yielded = self.in_range(range, |machine| {
                machine.run_region(op, 0, std::iter::once(counter).chain(arguments.clone()))
            })?;

            let mut is_settled = !self.widen_parts(&mut parts, log_start);
            for ((argument, next), changes) in
                arguments.iter().zip(&yielded).zip(&mut changes).filter(|((it, next), _)| it != next)
            {
                match (argument, next) {
                    (&Val::Term(argument), &Val::Term(next))
                        if terms.shape(argument) == terms.shape(next) =>
                    {
                        is_settled &= std::mem::replace(changes, true);
                    }
                    _ => {
                        return unknown(
                            "a loop that carries another buffer or other sizes in each iteration",
                        );
                    }
                }
            }
            if is_settled {
                for ((&buffer, steps), (old, carried)) in parts.iter().zip(held) {
                    let last = self
                        .finish(carried, read_through(terms, self.memory.buffers[buffer].contents, steps));
                    // To a scope around the loop, its first write replaced what the buffer held before it.
                    let entries =
                        self.memory.log[log_start..].iter_mut().filter(|it| it.view.buffer == buffer);
                    self.memory.buffers[buffer].contents =
                        match entries.filter_map(|it| it.overwritten.as_mut()).next() {
                            Some(first) => {
                                first.0 = old;
                                write_through(terms, old, steps, last)
                            }
                            None => old,
                        };
                }
                let result = |((argument, next), &changes): ((Val, Val), &bool)| match (&argument, next) {
                    (&Val::Term(carried), Val::Term(next)) if changes => self.finish(carried, next).into(),
                    _ => argument,
                };
                return Ok(arguments.into_iter().zip(yielded).zip(&changes).map(result).collect());
            }
            self.undo_writes(log_start);
            for (&buffer, (old, _)) in parts.keys().zip(held) {
                self.memory.buffers[buffer].contents = old;
            }
            self.memory.log.truncate(log_start);
            self.memory.stack.truncate(stack);
            self.trace.claims.truncate(first_claim);
            for buffer in self.memory.buffers[first_buffer..]
                .iter_mut()
                .filter(|buffer| buffer.origin != Origin::Global)
            {
                buffer.freed_by = Some(op);
            }
        }
    }

    fn finish(&mut self, carried: Term, next: Term) -> Term {
        let last = self.terms.finish(carried, next);
        let site = super::Site { op: self.op, reads: Default::default(), certainty: self.certainty() };
        self.trace.sites.insert(last, site);
        last
    }

    /// Makes the part of each buffer, a view from outside the loop, hold all that an iteration has written. Says if
    /// any has grown. A buffer that holds what it held before needs none.
    fn widen_parts(&self, parts: &mut IndexMap<BufferId, Steps>, log_start: usize) -> bool {
        let (mut has_grown, mut first_contents) = (false, rustc_hash::FxHashMap::default());
        for access in self.outer_accesses(log_start) {
            let (Some((old, _)), view) = (access.overwritten, &access.view) else { continue };
            let is_unchanged = *first_contents.entry(view.buffer).or_insert(old)
                == self.memory.buffers[view.buffer].contents;
            let outer = view.steps.iter().take_while(|(_, level)| *level <= self.scope.level);
            match parts.get_mut(&view.buffer) {
                Some(steps) => {
                    let common =
                        steps.iter().zip(outer).take_while(|(ours, theirs)| ours.0 == theirs.0).count();
                    has_grown |= common < steps.len();
                    steps.truncate(common);
                }
                None if is_unchanged => {}
                None => has_grown |= parts.insert(view.buffer, outer.cloned().collect()).is_none(),
            }
        }
        has_grown
    }

    /// Runs one iteration of a parallel loop, and gives the operands of its terminator and its insertions.
    fn iteration(&mut self, op: Op, point: &[Term], starts: &[Term]) -> Run<(Vals, Insertions)> {
        let (ir, is_forall) = (self.ir, self.ir.kind(op) == OpKind::ScfForall);
        let shared = if is_forall { starts } else { &[] };
        let (exit, yielded) = self.run_to_exit(op, 0, point.iter().chain(shared).map(|&term| term.into()))?;
        let (outputs, mut insertions) = (&ir.arguments(part(ir.body(op))?)[point.len()..], Insertions::new());
        for insert in exit.filter(|_| is_forall).into_iter().flat_map(|exit| ir.children(exit)) {
            self.op = insert;
            if ir.kind(insert) != OpKind::TensorParallelInsertSlice {
                return self.unsupported();
            }
            let output = part(outputs.iter().position(|&output| Some(output) == ir.operand(insert, "dest")))?;
            let (source, window) = self.insertion(starts[output])?;
            insertions.push((output, source, window));
        }
        if self.side == Side::Input && !self.keeps_to_own_tiles(op, outputs, starts, &insertions)? {
            self.trace.has_leeway = true;
        }
        self.op = op;
        Ok((yielded, insertions))
    }

    /// Whether an iteration reads a shared output only where it inserts. Elsewhere it may race with another iteration.
    fn keeps_to_own_tiles(
        &mut self,
        op: Op,
        outputs: &[Value],
        starts: &[Term],
        insertions: &Insertions,
    ) -> Run<bool> {
        let (ir, terms) = (self.ir, self.terms);
        for (output, _, tile) in insertions {
            for at in ir.uses(outputs[*output]) {
                self.op = at.op;
                let is_own = match ir.kind(at.op) {
                    OpKind::TensorDim => true,
                    OpKind::TensorParallelInsertSlice => at.index != 0,
                    OpKind::TensorExtractSlice if ir.parent_op(at.op) == Some(op) => {
                        self.window(terms.shape(starts[*output]))? == *tile
                    }
                    _ => false,
                };
                if !is_own {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn each_iteration(&mut self, op: Op, range: Term, count: i64, starts: &[Term]) -> Run<List> {
        let (ir, terms, first_new) = (self.ir, self.terms, self.memory.buffers.len());
        let (mut results, mut places) = (List::from(starts), Vec::<(usize, Window)>::new());
        let mut earlier = IndexMap::<BufferId, [Vec<(Rc<View>, Op)>; 2]>::new();
        let counts: Vec<i64> = terms.trip_counts(range).flatten().collect();
        for mut number in 0..count {
            let mut point = List::new();
            for (bounds, &count) in terms.args(range).chunks(3).zip(&counts).rev() {
                point.insert(0, terms.add(bounds[0], terms.multiply(terms.int(number % count), bounds[2])));
                number /= count;
            }
            let start = self.memory.log.len();
            let (yielded, insertions) = self.iteration(op, &point, starts)?;
            let is_shared =
                |buffer: BufferId| buffer < first_new || self.memory.buffers[buffer].origin == Origin::Global;
            let accesses = || self.memory.log[start..].iter().filter(|access| is_shared(access.view.buffer));
            // Prints may come in any order.
            for access in accesses().filter(|access| access.view.buffer != super::WORLD) {
                let [writes, reads] =
                    earlier.get(&access.view.buffer).map_or([&[][..]; 2], |[writes, reads]| [writes, reads]);
                for (other, other_op) in
                    writes.iter().chain(if access.overwritten.is_some() { reads } else { &[] })
                {
                    match access.view.sharing(terms, other) {
                        Sharing::Nothing if terms.burn() => {}
                        Sharing::All | Sharing::Something => return self.race(access.op, *other_op),
                        _ => return unknown("iterations that may share memory"),
                    }
                }
            }
            for access in accesses() {
                let kind = usize::from(access.overwritten.is_none());
                earlier.entry(access.view.buffer).or_default()[kind]
                    .push((Rc::clone(&access.view), access.op));
            }
            for (output, source, window) in &insertions {
                let is_apart = |(other, place): &(usize, Window)| {
                    other != output || terms.burn() && matches!(terms.overlap(place, window), Overlap::None)
                };
                if !places.iter().all(is_apart) {
                    return unknown("iterations that may write the same part of a tensor");
                }
                results[*output] = terms.insert(results[*output], *source, window);
            }
            places.extend(insertions.into_iter().map(|(output, _, window)| (output, window)));
            for (region, value) in yielded.into_iter().enumerate() {
                let reduce = part(ir.body(op).and_then(|body| ir.last_op(body)))?;
                let [Val::Term(total)] =
                    self.run_region(reduce, region, [results[region].into(), value])?[..]
                else {
                    return self.unsupported();
                };
                results[region] = total;
            }
        }
        Ok(results)
    }

    /// Each iteration must keep to a tile of its own in all that is written, so it finds there what the loop found.
    fn any_iteration(&mut self, op: Op, range: Term, starts: &[Term], log_start: usize) -> Run<List> {
        let terms = self.terms;
        let slots = self.scope.slots | terms.slot(range);
        let (_, insertions) =
            self.in_range(range, |machine| machine.iteration(op, &terms.counters(range), starts))?;
        let mut results = List::from(starts);
        for (output, source, window) in insertions {
            if results[output] != starts[output] || !self.tiles(range, &window) {
                return unknown("iterations that may write the same part of a tensor");
            }
            let carried = terms.carry(range, starts[output], slots);
            results[output] = self.finish(carried, terms.insert(carried, source, &window));
        }
        let mut written = IndexMap::<BufferId, (Steps, Op)>::new();
        for access in self.outer_accesses(log_start).filter(|access| access.overwritten.is_some()) {
            written.entry(access.view.buffer).or_insert_with(|| (access.view.steps.clone(), access.op));
        }
        let mut tiles = Vec::new();
        for (&buffer, (steps, writer)) in &written {
            let varies = |(step, _): &(Step, u32)| matches!(step, Step::Slice(window) if window.flatten().any(|it| terms.free_slots(it) & terms.slot(range) != 0));
            let Some(last) = steps.iter().position(varies) else {
                let may_be_empty = |(step, _): &(Step, u32)| matches!(step, Step::Slice(window) if window.0.iter().any(|span| terms.bounds(span.size).0 <= 0));
                return if buffer == super::WORLD
                    || terms.trip_count(range).is_none()
                    || steps.iter().any(may_be_empty)
                {
                    unknown("iterations that share memory")
                } else {
                    self.unsure_race(*writer)
                };
            };
            let keeps_to_it =
                |view: &View| view.steps.len() > last && (0..=last).all(|at| view.steps[at].0 == steps[at].0);
            let mut accesses = self.outer_accesses(log_start).filter(|access| access.view.buffer == buffer);
            match &steps[last].0 {
                Step::Slice(window)
                    if self.tiles(range, window) && accesses.all(|access| keeps_to_it(&access.view)) =>
                {
                    let tile = read_through(terms, self.memory.buffers[buffer].contents, &steps[..=last]);
                    tiles.push((buffer, &steps[..last], window, tile));
                }
                _ => return unknown("iterations that may share memory"),
            }
        }
        self.undo_writes(log_start);
        for (buffer, steps, window, tile) in tiles {
            let old = self.memory.buffers[buffer].contents;
            let carried = terms.carry(range, read_through(terms, old, steps), slots);
            let last = self.finish(carried, terms.insert(carried, tile, window));
            let buffer = &mut self.memory.buffers[buffer];
            (buffer.contents, buffer.writer) = (write_through(terms, old, steps, last), op);
        }
        Ok(results)
    }

    /// Whether no two points of `range` share an element of `window`.
    fn tiles(&self, range: Term, window: &Window) -> bool {
        let terms = self.terms;
        let (counters, slot) = (terms.counters(range), terms.slot(range));
        let mut moving = counters
            .iter()
            .zip(terms.args(range).chunks(3))
            .filter(|(counter, _)| terms.free_slots(**counter) & slot != 0);
        moving.all(|(&counter, bounds)| {
            window.0.iter().any(|span| {
                let factor = terms.coefficient(span.offset, counter);
                let rest = terms.subtract(span.offset, terms.multiply(terms.int(factor), counter));
                let distance = factor.saturating_abs().saturating_mul(terms.bounds(bounds[2]).0.max(0));
                span.stride == Term::ONE
                    && terms.free_slots(rest) & slot == 0
                    && terms.bounds(span.size).1 <= distance
            })
        })
    }

    /// The write may stand in a branch that one iteration takes.
    fn unsure_race<T>(&self, writer: Op) -> Run<T> {
        let is_always_run = self.ir.parent_op(writer) == Some(self.op);
        self.race(writer, writer).map_err(|mut halt| {
            if let (Halt::Fault(fault), false) = (&mut halt, is_always_run) {
                fault.certainty = super::Certainty::Unsure;
            }
            halt
        })
    }

    fn race<T>(&self, access: Op, other: Op) -> Run<T> {
        if self.side == Side::Input
            || [access, other].iter().any(|&op| self.ir.kind(op) == OpKind::MemRefAtomicRmw)
        {
            return unknown("iterations that share memory");
        }
        let fault = self.fault(Symptom::Race, "has iterations that share memory which one of them writes");
        let fault = fault.with_note(self.side, access, "one iteration uses it here");
        Err(Halt::Fault(fault.with_note(self.side, other, "and another here")))
    }
}
