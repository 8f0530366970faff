//! One function on one set of arguments: the run of the input, the run of the output, and their comparison.

use shakedown_core::interpret::{Budget, Data, Datum, Machine, Origin, Run, Stop, Trap};
use shakedown_core::{DYNAMIC, Op, OpKind, Type};

use super::effects::describe;
use super::floats::has_folded_math;
use super::freedoms::Freedoms;
use super::host::{Call, Recorder, Replayer};
use super::observe::{Observation, Setup};
use super::results::SignatureChange;
use super::samples::Sampler;
use super::symbols::{Pair, named_symbols};
use super::values::{Placement, refines, show};
use super::{Difference, Programs, Symptom, Witness, name_of};
use crate::contract::{Freedom, any_may};

/// The output may copy where the input did not, so it gets this many times the fuel and memory.
const OUTPUT_ALLOWANCE: usize = 8;
/// It may also call helpers and guard what it does, which takes this much more depth.
const EXTRA_DEPTH: usize = 16;

pub(super) struct Trial<'a> {
    pub programs: &'a Programs<'a>,
    pub function: Pair,
    pub attempt: u64,
    /// Whether the function may free its arguments, as its input has been seen to do.
    pub owns_arguments: bool,
}

pub(super) enum Outcome {
    Agrees,
    Differs(Difference, Witness),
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

    /// Runs only the input.
    pub fn run_alone(&self) -> Run<()> {
        self.run_input(None).0.map(drop)
    }

    fn judge(&self, reference: &Reference) -> Run<Outcome> {
        let Programs { before, after, .. } = *self.programs;
        let Some(change) = SignatureChange::of(self.programs, self.function) else {
            return Err(Stop::unsupported("a function whose signature changed in an unknown way"));
        };
        let strict = &reference.observation;
        let actual = self.run_output(reference, &change)?;
        let compare = |expected: &Observation| {
            let actual = actual.as_ref().map_err(Clone::clone)?;
            change.check(expected, actual)?;
            self.check_effects(expected, actual, after)?;
            if strict.race.is_none() {
                self.check_races(expected, actual)?;
            }
            self.check_placement(strict, actual)?;
            actual.ledger.check(&strict.ledger, after, self.programs.passes)
        };
        if compare(strict).is_ok() {
            return Ok(Outcome::Agrees);
        }
        let mut lenient =
            self.run_input(Some(Freedoms::new(self.programs, self.function.before))).0?.observation;
        let types = &before.signature(self.function.before).results;
        let mut results = types.iter().zip(&lenient.results).zip(&strict.results);
        let same_results = results.all(|((&ty, lenient), strict)| refines(before, ty, lenient, strict));
        if !same_results || self.check_effects(&lenient, strict, before).is_err() {
            return Err(Stop::unsupported(
                "a function that depends on where buffers lie, which share memory, or when tasks run",
            ));
        }
        if let Ok(actual) = &actual {
            self.allow_for_rounding(&mut lenient, actual);
        }
        Ok(match compare(&lenient) {
            Ok(()) => Outcome::Agrees,
            Err(difference)
                if difference.symptom == Symptom::ChangedValue && has_folded_math(before, after) =>
            {
                return Err(Stop::unsupported("a folded math function, which may round in another way"));
            }
            Err(difference) => {
                let witness =
                    Witness { function: self.function.before, arguments: reference.arguments.clone() };
                Outcome::Differs(self.with_context(difference, &witness.arguments), witness)
            }
        })
    }

    fn run_input(&self, mut freedoms: Option<Freedoms>) -> (Run<Reference>, u64) {
        let plan = &self.programs.plan;
        let budget = Budget { fuel: plan.budget.fuel.min(plan.total_fuel), ..plan.budget };
        let mut recorder = Recorder { sampler: Sampler::new(self.attempt), calls: Vec::new() };
        let mut machine = Machine::new(self.programs.before, budget);
        machine.set_host(&mut recorder);
        machine.skip_endless_loops();
        if let Some(freedoms) = &mut freedoms {
            machine.set_watcher(freedoms);
            machine.choose_otherwise();
        }
        let observed = self.observe_input(&mut machine);
        let fuel = budget.fuel - machine.fuel_left();
        drop(machine);
        let calls = recorder.calls;
        (observed.map(|(arguments, observation)| Reference { arguments, calls, observation }), fuel)
    }

    fn observe_input(&self, machine: &mut Machine) -> Run<(Data, Observation)> {
        // Setting a machine up takes time that grows with the program, which must not go uncounted.
        machine.burn(self.programs.symbols.count as u64)?;
        let mut sampler = Sampler::new(self.attempt).for_function(machine.ir, self.function.before);
        let inputs = &machine.ir.signature(self.function.before).inputs;
        let arguments: Data = inputs.iter().map(|&ty| sampler.sample(machine, ty)).collect::<Run<_>>()?;
        let observation = self.setup(|pair| pair.before).observe(machine, &arguments)?;
        if observation.race.is_some_and(|race| race.buffer.is_none()) {
            return Err(Stop::unsupported("iterations that write the same part of a tensor"));
        }
        // Only its wait tells that a DMA is complete, so nothing says when this one reads and writes.
        if machine.has_abandoned_transfer() {
            return Err(Stop::unsupported("a DMA that nothing can wait for"));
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
            fuel: plan.budget.fuel.saturating_mul(OUTPUT_ALLOWANCE as u64),
            elements: plan.budget.elements.saturating_mul(OUTPUT_ALLOWANCE),
            depth: plan.budget.depth + EXTRA_DEPTH,
        };
        let mut replayer = Replayer { before, calls: reference.calls.iter(), stray_call: None };
        let mut machine = Machine::new(after, budget);
        machine.set_host(&mut replayer);
        let mut arguments = reference.arguments.clone();
        arguments.extend(change.out_params(&mut machine, &reference.observation)?);
        let setup = Setup { ownership_flags: change.ownership_flags, ..self.setup(|pair| pair.after) };
        let stop = match setup.observe(&mut machine, &arguments) {
            Ok(observation) => return Ok(Ok(observation)),
            Err(stop) => stop,
        };
        drop(machine);
        // A lowering takes the declaration that it finds, as `lookupOrCreateFn` does, so only a use makes it the input's own.
        let is_of_library = |callee| {
            let is_known = |&op: &Op| name_of(before, op) == name_of(after, callee);
            any_may(self.programs.passes, Freedom::CALL_LIBRARY)
                && !named_symbols(before).iter().any(is_known)
        };
        if let Some(what) = self.excuse(&stop) {
            return Err(Stop::unsupported(what));
        }
        match (replayer.stray_call, stop.trap()) {
            (Some(callee), _) if is_of_library(callee) => Err(Stop::unsupported(format_args!(
                "a call to the library function @{}",
                name_of(after, callee)
            ))),
            (Some(callee), _) => {
                let detail = format!("the output calls @{} where the input does not", name_of(after, callee));
                Ok(Err(Difference { symptom: Symptom::ChangedEffects, detail }))
            }
            (None, Some(trap)) => {
                let place =
                    stop.op.map_or("the caller, reading what it gets,".into(), |op| describe(after, op));
                let detail = format!("in the output, {place} traps: {}", stop.message);
                Ok(Err(Difference { symptom: Symptom::Trap(trap), detail }))
            }
            (None, None) => Err(stop),
        }
    }

    /// What the output has trapped on, if its passes were free to do that.
    fn excuse(&self, stop: &Stop) -> Option<&'static str> {
        use OpKind::*;
        let Programs { before, after, passes, .. } = *self.programs;
        match (stop.trap()?, after.kind(stop.op?)) {
            (Trap::ShapeMismatch, MemRefAlloc) if any_may(passes, Freedom::SPECULATE_ALLOCATIONS) => {
                Some("a hoisted allocation of a negative size")
            }
            // MLIR words the bounds of all four ops alike, and we let only two run on past the end of a row.
            (Trap::OutOfBounds, VectorMaskedload | VectorMaskedstore)
                if any_may(passes, Freedom::FOLD)
                    && (before.may_have(VectorGather) || before.may_have(VectorScatter)) =>
            {
                Some("a gather or scatter beyond its row")
            }
            _ => None,
        }
    }

    fn with_context(&self, difference: Difference, arguments: &[Datum]) -> Difference {
        let before = self.programs.before;
        let mut detail = format!("@{}: {}", name_of(before, self.function.before), difference.detail);
        for (position, (&ty, argument)) in
            before.signature(self.function.before).inputs.iter().zip(arguments).enumerate()
        {
            detail += &format!("\nargument {position}: {}", show(before, ty, argument));
        }
        for twin in self.twins() {
            detail += &format!("\nargument {twin} is the same buffer as the one before it");
        }
        if self.gap() > 0 && self.has_open_layout() {
            detail += "\nmemref arguments have an offset and gaps wherever their types allow";
        }
        Difference { detail, ..difference }
    }

    /// Whether the type of some memref argument leaves its offset or a stride to the caller.
    fn has_open_layout(&self) -> bool {
        let after = self.programs.after;
        let is_open = |&ty: &Type| match after.as_memref(ty) {
            Some(memref) if memref.shape.is_none() => true,
            Some(memref) if memref.layout.is_some() => after
                .strided_layout(ty)
                .is_some_and(|layout| layout.numbers().any(|number| number == DYNAMIC)),
            _ => false,
        };
        after.signature(self.function.after).inputs.iter().any(is_open)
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

    /// `side` picks the input or the output.
    fn setup(&self, side: fn(&Pair) -> Op) -> Setup<'_> {
        let function = side(&self.function);
        let origin = if self.owns_arguments { Origin::Heap } else { Origin::External };
        Setup {
            function,
            original: (self.programs.before, self.function.before),
            placement: Placement { source: function, origin, gap: self.gap() },
            read_only: self.read_only_arguments(),
            twins: self.twins(),
            globals: self.programs.symbols.mutable_globals.iter().map(side).collect(),
            ownership_flags: 0,
            splits_prints: self.programs.symbols.splits_prints,
        }
    }

    /// Now and then, neighbouring memref arguments of one static type are one buffer. Not around
    /// bufferization, to which `restrict` promises the opposite.
    fn twins(&self) -> Vec<usize> {
        let Programs { before, passes, .. } = *self.programs;
        if self.attempt % 3 != 2 || any_may(passes, Freedom::TRUST_RESTRICT) {
            return Vec::new();
        }
        let inputs = &before.signature(self.function.before).inputs;
        let is_twin = |&at: &usize| {
            inputs[at] == inputs[at - 1]
                && before.is_memref(inputs[at])
                && before.has_static_shape(inputs[at])
        };
        (1..inputs.len()).filter(is_twin).collect()
    }

    /// Most attempts use buffers that are not dense.
    fn gap(&self) -> i64 {
        [1, 0, 2][self.attempt as usize % 3]
    }
}
