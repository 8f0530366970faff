//! Judges our own passes, in this process.
//!
//! The program is verified after each pass. Its meaning is compared, and it is printed and read back, only
//! after the last; when that fails, shorter pipelines are tried to name the pass at fault.

use std::borrow::Cow;

use shakedown_core::{Code, Diagnostic, Ir, Result, verify};
use shakedown_passes::{Pass, Pipeline};

use super::comparison::Programs;
use super::meaning::{Effort, Standard};
use super::postconditions::check_postconditions;
use super::steps::StepCounter;
use super::text::check_round_trip;
use super::{
    ALLOW_UNREGISTERED, Case, Ending, Finding, Kind, Options, Promise, Verdict, allows_races, catch_panic,
    read_program,
};
use crate::contract::{self, Freedom};

/// Earlier and later changes whose joint effect on a signature cannot be read back, so that meaning is compared
/// between them.
const APART: [(Freedom, Freedom); 3] = [
    // A dropped result is looked for in its argument, which bufferization is free to overwrite.
    (Freedom::DROP_RESULTS, Freedom::BUFFERIZE),
    // The ownership flag of a dropped result stays.
    (Freedom::DEALLOCATE, Freedom::DROP_RESULTS),
    // To a second deallocation, an ownership flag is a result like any other.
    (Freedom::DEALLOCATE, Freedom::DEALLOCATE),
];

type Stage = fn(&mut Execution) -> Result<(), Ending>;

/// Each stage is done for all programs before the next starts, which keeps its code in the processor's caches.
const STAGES: [Stage; 3] = [
    |execution| execution.run_passes(),
    |execution| execution.check_form(),
    |execution| execution.compare_output(),
];

/// Applies every oracle to `pipeline` on `input`, which need not verify, with the effort that suits fuzzing.
pub fn judge_ir(input: &Ir, pipeline: &Pipeline, promise: Promise) -> Verdict {
    judge_each([(input, pipeline, promise)]).remove(0)
}

/// [`judge_ir`] for each input. A few dozen at a time take a sixth less than one by one.
pub fn judge_each<'a>(inputs: impl IntoIterator<Item = (&'a Ir, &'a Pipeline, Promise)>) -> Vec<Verdict> {
    let open = |(input, pipeline, promise)| {
        read_input(|| verify(input), promise)
            .map(|()| Execution::new(input, pipeline, promise, Effort::Quick))
    };
    execute(inputs.into_iter().map(open).collect())
}

/// Like [`judge_ir`], for text. An error means that the flags are not ours.
pub fn judge_quickly(case: &Case) -> Result<Verdict> {
    judge(case, Options { effort: Effort::Quick, ..Options::default() })
}

pub(super) fn judge(case: &Case, options: Options) -> Result<Verdict> {
    let pipeline = case.flags.pipeline()?;
    let mut verdict = match read_input(|| read(case), case.promise) {
        Ok(input) => {
            execute(vec![Ok(Execution::new(&input, &pipeline, case.promise, options.effort))]).remove(0)
        }
        Err(ending) => ending.into(),
    };
    // The ops of the output have the places of those that they came from.
    verdict.locate(options.text_of(case), options.text_of(case));
    Ok(verdict)
}

/// The output of the passes, if they get through.
pub(super) fn compile(case: &Case) -> Result<Option<String>> {
    let pipeline = case.flags.pipeline()?;
    let run = || read(case).and_then(|mut ir| pipeline.run(&mut ir, true).map(|()| ir.to_string()));
    Ok(catch_panic(run).ok().and_then(Result::ok))
}

fn read(case: &Case) -> Result<Ir> {
    read_program(&case.program, case.flags.has_driver_flag(ALLOW_UNREGISTERED))
}

fn execute(mut executions: Vec<Result<Execution, Ending>>) -> Vec<Verdict> {
    let mut open: Vec<&mut Execution> = executions.iter_mut().flatten().collect();
    while !open.is_empty() {
        for stage in STAGES {
            for execution in open.iter_mut().filter(|execution| execution.outcome.is_ok()) {
                execution.outcome = stage(execution);
            }
        }
        open.retain_mut(|execution| execution.go_on_with_fewer_passes());
    }
    executions
        .into_iter()
        .map(|execution| execution.map_or_else(Verdict::from, |execution| execution.verdict))
        .collect()
}

/// Reads the input, and holds the outcome against the promise.
fn read_input<I>(read: impl FnOnce() -> Result<I>, promise: Promise) -> Result<I, Ending> {
    let input_valid = matches!(promise, Promise::Valid | Promise::MustSucceed);
    match catch_panic(read).map_err(|crash| Finding { input_valid, ..crash })? {
        Err(error) if input_valid => Err(Finding::from_message(Kind::WronglyRejected, &error.message).into()),
        Err(error) => Err(Ending::Rejected(error)),
        Ok(_) if promise == Promise::NearValid => {
            let finding =
                Finding::from_message(Kind::WronglyAccepted, "a program with a broken rule verifies");
            Err(Finding { input_valid, ..finding }.into())
        }
        Ok(input) => Ok(input),
    }
}

/// One valid input on its way through the oracles.
struct Execution<'a> {
    input: &'a Ir,
    promise: Promise,
    effort: Effort,
    verdict: Verdict,
    /// Those that are being tried, and how many of them have been started.
    passes: &'a [Pass],
    started: usize,
    output: Cow<'a, Ir>,
    /// The last program whose meaning has been checked, and the names of the passes since.
    compared: Cow<'a, Ir>,
    uncompared: Vec<&'static str>,
    outcome: Result<(), Ending>,
}

impl<'a> Execution<'a> {
    fn new(input: &'a Ir, pipeline: &'a Pipeline, promise: Promise, effort: Effort) -> Self {
        Self {
            input,
            promise,
            effort,
            verdict: Ending::Compiled.into(),
            passes: &pipeline.passes,
            started: 0,
            output: Cow::Borrowed(input),
            compared: Cow::Borrowed(input),
            uncompared: Vec::new(),
            outcome: Ok(()),
        }
    }

    fn run_passes(&mut self) -> Result<(), Ending> {
        for pass in self.passes {
            let is_apart = |&(earlier, later): &(Freedom, Freedom)| {
                contract::of(pass.info.name).may(later) && contract::any_may(&self.uncompared, earlier)
            };
            if APART.iter().any(is_apart) {
                self.compare_output()?;
                (self.compared, self.uncompared) = (self.output.clone(), Vec::new());
            }
            self.started += 1;
            self.uncompared.push(pass.info.name);
            let mut after = self.output.as_ref().clone();
            run_pass(pass, &self.output, &mut after)
                .map_err(|finding| self.blame(finding))?
                .map_err(|error| judge_refusal(error, self.input, pass, self.promise))?;
            self.output = Cow::Owned(after);
        }
        Ok(())
    }

    fn check_form(&mut self) -> Result<(), Ending> {
        check_round_trip(&self.output).map_err(|finding| self.blame(finding))
    }

    fn compare_output(&mut self) -> Result<(), Ending> {
        if self.uncompared.is_empty() {
            return Ok(());
        }
        let programs = Programs {
            standard: Standard::Own,
            before: &self.compared,
            after: &self.output,
            passes: &self.uncompared,
        };
        let allows_races = || self.passes[..self.started].iter().any(allows_races);
        programs.compare(self.effort, allows_races, &mut self.verdict).map_err(|finding| self.blame(finding))
    }

    fn blame(&self, finding: Finding) -> Ending {
        finding.in_pass(self.uncompared.last().unwrap_or(&Finding::NO_PASS)).into()
    }

    /// Takes note of the outcome, and says whether the passes before the last one are still to be judged.
    fn go_on_with_fewer_passes(&mut self) -> bool {
        match std::mem::replace(&mut self.outcome, Ok(())) {
            Err(ending) => self.verdict.ending = ending,
            // A later pass can hide the fault of an earlier one, which only a thorough look is to find.
            Ok(()) if self.effort == Effort::Quick => return false,
            Ok(()) => {}
        }
        let Some(earlier) = self.started.checked_sub(1) else { return false };
        (self.passes, self.started, self.uncompared) = (&self.passes[..earlier], 0, Vec::new());
        (self.output, self.compared) = (Cow::Borrowed(self.input), Cow::Borrowed(self.input));
        true
    }
}

/// Runs `pass` on `ir`, a copy of `input`. The inner error is the pass's own diagnostic.
fn run_pass(pass: &Pass, input: &Ir, ir: &mut Ir) -> Result<Result<()>, Finding> {
    let (steps, revision) = (StepCounter::start(ir), ir.revision());
    let outcome = catch_panic(|| pass.run(ir))?;
    steps.check(ir)?;
    if outcome.is_ok() {
        catch_panic(|| if ir.revision() == revision { Ok(()) } else { verify(ir) })?
            .map_err(|error| Finding::from_message(Kind::InvalidOutput, &error.message))?;
        check_postconditions(pass, input, ir)?;
    }
    Ok(outcome)
}

fn judge_refusal(error: Diagnostic, input: &Ir, pass: &Pass, promise: Promise) -> Ending {
    let message = if promise == Promise::MustSucceed {
        error.message.clone()
    } else if has_lost_its_location(&error, input) {
        format!("no location for: {error}")
    } else if !error.code.is_some_and(|code| may_refuse(pass, code)) {
        format!("not a documented refusal: {error}")
    } else {
        return Ending::Refused(error);
    };
    Finding::from_message(Kind::WronglyRefused, &message).in_pass(pass.info.name).into()
}

fn may_refuse(pass: &Pass, code: Code) -> bool {
    let is_waived = contract::option_that_waives(code).is_some_and(|option| pass.options.flag(option));
    contract::of(pass.info.name).may_refuse(code) && !is_waived
}

/// An error may lack a location if the input has none, or if it is about the options.
fn has_lost_its_location(error: &Diagnostic, input: &Ir) -> bool {
    let is_placed = |&op: &_| op == input.root() || input.loc(op).offset().is_some();
    error.loc.offset().is_none()
        && error.code != Some(Code::InvalidOption)
        && input.walk(input.root()).iter().all(is_placed)
}
