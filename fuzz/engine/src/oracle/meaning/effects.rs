//! Compares what two runs did besides giving results: prints and calls, the final contents of memref arguments
//! and globals, races, alignment and the stack.

use shakedown_core::interpret::{Datum, Event};
use shakedown_core::{Ir, Op, Traits};

use super::observe::{Observation, global_type};
use super::trial::Trial;
use super::values::check;
use super::{Difference, Standard, Symptom, name_of};

/// How many more bytes another tool may pile up on the stack. MLIR sets no bound, but this overflows a small stack.
const TOLERATED_PILE: u64 = 1 << 20;

impl Trial<'_> {
    /// `actual` is an observation of `program`.
    pub(super) fn check_effects(
        &self,
        expected: &Observation,
        actual: &Observation,
        program: &Ir,
    ) -> Result<(), Difference> {
        let before = self.programs.before;
        for position in 0..expected.events.len().max(actual.events.len()) {
            check_event(before, program, position, &expected.events, actual.events.get(position))?;
        }
        // A tensor argument that has become a memref is the function's to overwrite.
        let inputs = before.signature(self.function.before).inputs.iter().enumerate();
        for (position, &ty) in inputs.filter(|&(_, &ty)| before.is_memref(ty)) {
            let what = || format!("what argument {position} holds at the end");
            check(before, ty, &expected.arguments[position], &actual.arguments[position], what)?;
        }
        for (position, global) in self.programs.symbols.mutable_globals.iter().enumerate() {
            let what = || format!("what @{} holds at the end", name_of(before, global.before));
            let ty = global_type(before, global.before);
            check(before, ty, &expected.globals[position], &actual.globals[position], what)?;
        }
        Ok(())
    }

    /// Faults of where memory lies, which no value shows until a native run crashes.
    pub(super) fn check_placement(
        &self,
        expected: &Observation,
        actual: &Observation,
    ) -> Result<(), Difference> {
        let after = self.programs.after;
        if let Some(op) = actual.misaligned.filter(|_| expected.misaligned.is_none()) {
            let detail = format!(
                "{} now claims more alignment than its buffer is allocated with",
                describe(after, op)
            );
            return Err(Difference { symptom: Symptom::LostAlignment, detail });
        }
        let tolerated = if self.programs.standard == Standard::Own { 0 } else { TOLERATED_PILE };
        let (was, is) = (expected.stack_pile.bytes, actual.stack_pile.bytes);
        if let Some(op) = actual.stack_pile.op.filter(|_| is > was + tolerated) {
            let place = describe(after, op);
            let detail = format!(
                "{place} takes more stack in each iteration: loops pile up {is} bytes, and did {was}"
            );
            return Err(Difference { symptom: Symptom::StackGrowth, detail });
        }
        Ok(())
    }

    pub(super) fn check_races(&self, expected: &Observation, actual: &Observation) -> Result<(), Difference> {
        let after = self.programs.after;
        // On a shared tensor that is left in the output, `to_buffer` looks like a read of all of it.
        if let Some(race) = actual.race.filter(|race| race.buffer.is_some() && expected.race.is_none()) {
            let place = describe(after, race.parallel_op);
            let detail = format!("iterations of {place} now share memory that one of them writes");
            return Err(Difference { symptom: Symptom::Race, detail });
        }
        Ok(())
    }
}

fn check_event(
    before: &Ir,
    after: &Ir,
    position: usize,
    events: &[Event],
    actual: Option<&Event>,
) -> Result<(), Difference> {
    let what = || {
        let is_value = |event: &&Event| !matches!(event, Event::Text(_));
        match events[..position].iter().rfind(|event| !is_value(event)) {
            Some(Event::Text(call)) if call.starts_with("call @") => {
                format!("a value at or after the {call}")
            }
            _ => format!("printed value {}", events[..=position].iter().filter(is_value).count()),
        }
    };
    match (events.get(position), actual) {
        (Some(Event::Text(expected)), Some(Event::Text(actual))) if expected == actual => Ok(()),
        (Some(Event::Value(ty, expected)), Some(Event::Value(_, actual))) => {
            check(before, *ty, expected, actual, what)
        }
        (Some(Event::Contents { ty, contents, .. }), Some(Event::Contents { contents: actual, .. })) => {
            check(before, *ty, &Datum::Array(contents.clone()), &Datum::Array(actual.clone()), what)
        }
        (expected, actual) => {
            let show = |ir: &Ir, event: Option<&Event>| {
                event.map_or("nothing".into(), |event| format!("{:?}", event.show(ir)))
            };
            let (expected, actual) = (show(before, expected), show(after, actual));
            let detail = format!("the prints and calls differ\nexpected: {expected}\nactual:   {actual}");
            Err(Difference { symptom: Symptom::ChangedEffects, detail })
        }
    }
}

pub(super) fn describe(ir: &Ir, op: Op) -> String {
    let function = ir.enclosing(op, Traits::FUNCTION).map_or("", |function| name_of(ir, function));
    format!("'{}' in @{function}", ir.op_name(op))
}
