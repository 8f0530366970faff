//! Judges our own passes, in this process.
//!
//! The program is verified after each pass. Its meaning is compared, and it is printed and read back, only
//! after the last; when that fails, shorter pipelines are tried to name the pass at fault.

use std::borrow::Cow;

use shakedown_core::{Diagnostic, Ir, Result, verify};
use shakedown_passes::{Pass, PassInfo, Pipeline};

use super::duties::{Subject, check_device_code, check_duties, check_leftovers, check_loops, has_grounds};
use super::meaning::{DEALLOCATORS, Effort, Standard, compare_by};
use super::steps::Meter;
use super::text::check_round_trip;
use super::{
    ALLOW_UNREGISTERED, Case, Ending, Finding, Kind, Promise, Verdict, allows_races, catch_panic,
    read_program, report,
};

const DROP_RESULTS: &str = "drop-equivalent-buffer-results";
/// Earlier and later passes whose joint effect on a signature cannot be read back, so that meaning is compared
/// between them.
const APART: [(&[&str], &[&str]); 3] = [
    // A dropped result is looked for in its argument, which bufferization is free to overwrite.
    (&[DROP_RESULTS], &["one-shot-bufferize"]),
    // The ownership flag of a dropped result stays.
    (&DEALLOCATORS, &[DROP_RESULTS]),
    // To a second deallocation, an ownership flag is a result like any other.
    (&DEALLOCATORS, &DEALLOCATORS),
];

type Stage = fn(&mut Hearing) -> Result<(), Ending>;

/// Each stage is done for all programs before the next starts, which keeps its code in the processor's caches.
const STAGES: [Stage; 3] =
    [|hearing| hearing.run_passes(), |hearing| hearing.check_form(), |hearing| hearing.compare_output()];

/// Applies every oracle to `pipeline` on `input`, which need not verify, with the effort that suits fuzzing.
pub fn judge_ir(input: &Ir, pipeline: &Pipeline, promise: Promise) -> Verdict {
    judge_each([(input, pipeline, promise)]).remove(0)
}

/// [`judge_ir`] for each input. A few dozen at a time take a sixth less than one by one.
pub fn judge_each<'a>(inputs: impl IntoIterator<Item = (&'a Ir, &'a Pipeline, Promise)>) -> Vec<Verdict> {
    let open = |(input, pipeline, promise)| {
        admit(|| verify(input), promise).map(|()| Hearing::new(input, pipeline, promise, Effort::Quick))
    };
    hear(inputs.into_iter().map(open).collect())
}

/// Like [`judge_ir`], for text. An error means that the flags are not ours.
pub fn judge_quickly(case: &Case) -> Result<Verdict> {
    judge(case, Effort::Quick)
}

pub(super) fn judge(case: &Case, effort: Effort) -> Result<Verdict> {
    let pipeline = case.flags.pipeline()?;
    Ok(match admit(|| read(case), case.promise) {
        Ok(input) => hear(vec![Ok(Hearing::new(&input, &pipeline, case.promise, effort))]).remove(0),
        Err(ending) => ending.into(),
    })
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

fn hear(mut hearings: Vec<Result<Hearing, Ending>>) -> Vec<Verdict> {
    let mut open: Vec<&mut Hearing> = hearings.iter_mut().flatten().collect();
    while !open.is_empty() {
        for stage in STAGES {
            for hearing in open.iter_mut().filter(|hearing| hearing.outcome.is_ok()) {
                hearing.outcome = stage(hearing);
            }
        }
        open.retain_mut(|hearing| hearing.go_on_with_fewer_passes());
    }
    hearings
        .into_iter()
        .map(|hearing| hearing.map_or_else(Verdict::from, |hearing| hearing.verdict))
        .collect()
}

/// Reads the input, and holds the outcome against the promise.
fn admit<I>(read: impl FnOnce() -> Result<I>, promise: Promise) -> Result<I, Ending> {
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
struct Hearing<'a> {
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

impl<'a> Hearing<'a> {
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
            let is_apart = |(earlier, later): &(&[&str], &[&str])| {
                later.contains(&pass.info.name) && earlier.iter().any(|name| self.uncompared.contains(name))
            };
            if APART.iter().any(is_apart) {
                self.compare_output()?;
                (self.compared, self.uncompared) = (self.output.clone(), Vec::new());
            }
            self.started += 1;
            self.uncompared.push(pass.info.name);
            let before = std::mem::replace(&mut self.output, Cow::Borrowed(self.input));
            let (subject, mut after) = (Subject::new(&before, pass), before.as_ref().clone());
            run_pass(&subject, &mut after)
                .map_err(|finding| self.blame(finding))?
                .map_err(|error| judge_refusal(error, self.input, &subject, self.promise))?;
            self.output = Cow::Owned(after);
        }
        Ok(())
    }

    fn check_form(&mut self) -> Result<(), Ending> {
        check_round_trip(&self.output)
            .and_then(|()| check_device_code(self.input, &self.output))
            .and_then(|()| check_loops(self.input, &self.output, self.passes))
            .map_err(|finding| self.blame(finding))
    }

    fn compare_output(&mut self) -> Result<(), Ending> {
        if self.uncompared.is_empty() {
            return Ok(());
        }
        let compare =
            || compare_by(Standard::Own, &self.compared, &self.output, &self.uncompared, self.effort);
        let allows_races = || self.passes[..self.started].iter().any(allows_races);
        report(compare, allows_races, &mut self.verdict.skipped).map_err(|finding| self.blame(finding))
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

/// The inner error is the pass's own diagnostic.
fn run_pass(subject: &Subject, ir: &mut Ir) -> Result<Result<()>, Finding> {
    let pass = subject.pass;
    let (before, revision) = (Meter::start(ir), ir.revision());
    let outcome = catch_panic(|| pass.run(ir))?;
    before.check(ir)?;
    if outcome.is_ok() {
        catch_panic(|| if ir.revision() == revision { Ok(()) } else { verify(ir) })?
            .map_err(|error| Finding::from_message(Kind::InvalidOutput, &error.message))?;
        check_leftovers(ir, pass)?;
        check_duties(subject, ir)?;
    }
    Ok(outcome)
}

fn judge_refusal(error: Diagnostic, input: &Ir, subject: &Subject, promise: Promise) -> Ending {
    let pass = subject.pass;
    let message = if promise == Promise::MustSucceed || advises_what_is_given(&error, pass) {
        error.message.clone()
    } else if has_lost_its_place(&error, input, pass) {
        format!("no location for: {error}")
    } else if PassInfo::named(pass.info.name).is_some() && !has_grounds(subject, &error) {
        format!("no grounds for: {}", error.message)
    } else {
        return Ending::Refused(error);
    };
    Finding::from_message(Kind::WronglyRefused, &message).in_pass(pass.info.name).into()
}

fn advises_what_is_given(error: &Diagnostic, pass: &Pass) -> bool {
    let is_advised = |name: &str| name.starts_with("allow-") && error.message.contains(&format!("; {name} "));
    pass.options.given().iter().any(|(name, value)| value == "true" && is_advised(name))
}

/// An error may lack a place if the input has none, or if it is about the options and so comes on any input.
fn has_lost_its_place(error: &Diagnostic, input: &Ir, pass: &Pass) -> bool {
    let is_placed = |&op: &_| op == input.root() || input.loc(op).offset().is_some();
    error.loc.offset().is_none()
        && input.walk(input.root()).iter().all(is_placed)
        && catch_panic(|| pass.run(&mut Ir::default())).is_ok_and(|outcome| outcome.is_ok())
}
