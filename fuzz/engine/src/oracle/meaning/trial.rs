//! One function on one set of arguments: the run of the input, the run of the output, and their comparison.

use shakedown_core::interpret::{Budget, Data, Datum, Event, Machine, Run, Stop};
use shakedown_core::{Ir, Op};

use super::contract::Freedoms;
use super::host::{Call, Recorder, Replayer};
use super::observe::{Observation, Setup, global_type};
use super::results::SignatureChange;
use super::samples::Sampler;
use super::symbols::Pair;
use super::values::{check, show};
use super::{Difference, Programs, name_of};

/// The output may copy where the input did not, so it gets this many times the fuel and memory.
const OUTPUT_ALLOWANCE: usize = 8;
/// It may also call helpers and guard what it does, which takes this much more depth.
const EXTRA_DEPTH: usize = 16;

pub(super) struct Trial<'a> {
    pub programs: &'a Programs<'a>,
    pub function: Pair,
    pub attempt: u64,
}

pub(super) enum Outcome {
    Agrees,
    Differs(Difference),
    Skipped(Stop),
}

/// The run of the input.
struct Reference {
    arguments: Data,
    calls: Vec<Call>,
    observation: Observation,
}

impl Trial<'_> {
    /// Also gives the fuel that the run of the input took.
    pub fn run(&self) -> (Outcome, u64) {
        let (reference, fuel) = self.run_input(None);
        let outcome = reference.and_then(|reference| self.judge(&reference));
        (outcome.unwrap_or_else(Outcome::Skipped), fuel)
    }

    fn judge(&self, reference: &Reference) -> Run<Outcome> {
        let Programs { before, after, passes, .. } = *self.programs;
        let Some(change) = SignatureChange::of(self.programs, self.function) else {
            return Err(Stop::unsupported("a function whose signature changed in an unknown way"));
        };
        let strict = &reference.observation;
        let actual = self.run_output(reference, &change)?;
        let compare = |expected: &Observation| {
            let actual = actual.as_ref().map_err(Clone::clone)?;
            change.check(expected, actual)?;
            self.check_effects(expected, actual, after)?;
            self.check_memory(strict, actual)
        };
        if compare(strict).is_ok() {
            return Ok(Outcome::Agrees);
        }
        let lenient = self.run_input(Some(Freedoms::new(passes))).0?.observation;
        let types = &before.signature(self.function.before).results;
        let mut results = types.iter().zip(&lenient.results).zip(&strict.results);
        let same_results =
            results.all(|((&ty, lenient), strict)| super::values::refines(before, ty, lenient, strict));
        if !same_results || self.check_effects(&lenient, strict, before).is_err() {
            return Err(Stop::unsupported("a function that depends on which memrefs share memory"));
        }
        Ok(match compare(&lenient) {
            Ok(()) => Outcome::Agrees,
            Err(difference) => Outcome::Differs(self.with_context(difference, &reference.arguments)),
        })
    }

    fn run_input(&self, mut freedoms: Option<Freedoms>) -> (Run<Reference>, u64) {
        let plan = &self.programs.plan;
        let budget = Budget { fuel: plan.budget.fuel.min(plan.total_fuel), ..plan.budget };
        let mut recorder = Recorder { sampler: Sampler::new(self.attempt), calls: Vec::new() };
        let mut machine = Machine::new(self.programs.before, budget);
        machine.set_host(&mut recorder);
        if let Some(freedoms) = &mut freedoms {
            machine.set_watcher(freedoms);
        }
        let observed = self.observe_input(&mut machine);
        let fuel = budget.fuel - machine.fuel_left();
        drop(machine);
        (
            observed.map(|(arguments, observation)| Reference {
                arguments,
                calls: recorder.calls,
                observation,
            }),
            fuel,
        )
    }

    fn observe_input(&self, machine: &mut Machine) -> Run<(Data, Observation)> {
        // Setting a machine up takes time that grows with the program, which must not go uncounted.
        machine.burn(self.programs.symbols.count as u64)?;
        let function = self.function.before;
        let mut sampler = Sampler::new(self.attempt);
        let inputs = &machine.ir.signature(function).inputs;
        let arguments: Data = inputs.iter().map(|&ty| sampler.sample(machine, ty)).collect::<Run<_>>()?;
        let globals = &self.globals(|pair| pair.before);
        let setup = Setup {
            function,
            arguments: &arguments,
            gap: self.gap(),
            read_only: &[],
            globals,
            ownership_flags: 0,
        };
        let observation = setup.observe(machine)?;
        if observation.race.is_some_and(|race| race.buffer.is_none()) {
            return Err(Stop::unsupported("iterations that write the same part of a tensor"));
        }
        Ok((arguments, observation))
    }

    /// The outer error is for a run that cannot be judged, the inner one for a run that goes wrong.
    fn run_output(
        &self,
        reference: &Reference,
        change: &SignatureChange,
    ) -> Run<Result<Observation, Difference>> {
        let Programs { before, after, ref plan, .. } = *self.programs;
        let budget = Budget {
            fuel: plan.budget.fuel * OUTPUT_ALLOWANCE as u64,
            elements: plan.budget.elements * OUTPUT_ALLOWANCE,
            depth: plan.budget.depth + EXTRA_DEPTH,
        };
        let mut replayer = Replayer { before, calls: reference.calls.iter(), stray_call: None };
        let mut machine = Machine::new(after, budget);
        machine.set_host(&mut replayer);
        let mut arguments = reference.arguments.clone();
        arguments.extend(change.out_params(&mut machine, &reference.observation)?);
        let setup = Setup {
            function: self.function.after,
            arguments: &arguments,
            gap: self.gap(),
            read_only: &self.read_only_arguments(),
            globals: &self.globals(|pair| pair.after),
            ownership_flags: change.ownership_flags,
        };
        let stop = match setup.observe(&mut machine) {
            Ok(observation) => return Ok(Ok(observation)),
            Err(stop) => stop,
        };
        drop(machine);
        match (replayer.stray_call, stop.trap()) {
            (Some(callee), _) => {
                let detail = format!("the output calls @{} where the input does not", name_of(after, callee));
                Ok(Err(Difference { signature: Difference::CHANGED_EFFECTS, detail }))
            }
            (None, Some(trap)) => {
                let place =
                    stop.op.map_or("the caller, reading what it gets,".into(), |op| describe(after, op));
                let detail = format!("in the output, {place} traps: {}", stop.message);
                Ok(Err(Difference { signature: trap.name(), detail }))
            }
            (None, None) => Err(stop),
        }
    }

    /// Compares all but the results. `actual` is an observation of `program`.
    fn check_effects(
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

    fn check_memory(&self, expected: &Observation, actual: &Observation) -> Result<(), Difference> {
        let after = self.programs.after;
        if let Some(race) = actual.race.filter(|_| expected.race.is_none()) {
            let place = describe(after, race.parallel_op);
            let detail = format!("iterations of {place} now share memory that one of them writes");
            return Err(Difference { signature: Difference::RACE, detail });
        }
        actual.ledger.check(&expected.ledger, after, self.programs.passes)
    }

    fn with_context(&self, difference: Difference, arguments: &[Datum]) -> Difference {
        let before = self.programs.before;
        let mut detail = format!("@{}: {}", name_of(before, self.function.before), difference.detail);
        for (position, (&ty, argument)) in
            before.signature(self.function.before).inputs.iter().zip(arguments).enumerate()
        {
            detail += &format!("\nargument {position}: {}", show(before, ty, argument));
        }
        if self.gap() > 0 && !arguments.is_empty() {
            detail += "\nmemref arguments have an offset and gaps wherever their types allow";
        }
        Difference { detail, ..difference }
    }

    fn read_only_arguments(&self) -> Vec<usize> {
        let (before, function) = (self.programs.before, self.function.before);
        let writable =
            |position| before.as_bool(before.argument_attr(function, position, "bufferization.writable")?);
        let inputs = before.signature(function).inputs.iter().enumerate();
        inputs
            .filter(|&(at, &ty)| before.is_tensor(ty) && writable(at) == Some(false))
            .map(|(at, _)| at)
            .collect()
    }

    fn globals(&self, side: fn(&Pair) -> Op) -> Vec<Op> {
        self.programs.symbols.mutable_globals.iter().map(side).collect()
    }

    /// Most attempts use buffers that are not dense.
    fn gap(&self) -> i64 {
        [1, 0, 2][self.attempt as usize % 3]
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
            Err(Difference { signature: Difference::CHANGED_EFFECTS, detail })
        }
    }
}

fn describe(ir: &Ir, op: Op) -> String {
    let function =
        ir.enclosing(op, shakedown_core::Traits::FUNCTION).map_or("", |function| name_of(ir, function));
    format!("'{}' in @{function}", ir.op_name(op))
}
