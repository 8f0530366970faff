//! Judges our own passes, in this process.
//!
//! The program is verified after each pass. Its meaning is compared, and it is printed and read back, only
//! after the last; when that fails, shorter pipelines are tried to name the pass at fault.

use std::borrow::{Borrow, Cow};

use shakedown_core::{Diagnostic, Ir, Result, verify};
use shakedown_passes::{Pass, Pipeline};

use super::duties::{check_device_code, check_leftovers, check_loops, unacceptable_ops};
use super::meaning::{DEALLOCATORS, Effort};
use super::steps::Meter;
use super::text::check_round_trip;
use super::{
    ALLOW_UNREGISTERED, Case, Ending, Finding, Kind, Promise, Skipped, Verdict, catch_panic, check_meaning,
    read_program,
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

/// Applies every oracle to `pipeline` on `input`, which need not verify, with the effort that suits fuzzing.
pub fn judge_ir(input: &Ir, pipeline: &Pipeline, promise: Promise) -> Verdict {
    judge_input(|| verify(input).map(|()| input), pipeline, promise, Effort::Quick)
}

/// Like [`judge_ir`], for text. An error means that the flags are not ours.
pub fn judge_quickly(case: &Case) -> Result<Verdict> {
    judge(case, Effort::Quick)
}

pub(super) fn judge(case: &Case, effort: Effort) -> Result<Verdict> {
    Ok(judge_input(|| read(case), &case.flags.pipeline()?, case.promise, effort))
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

fn judge_input<I: Borrow<Ir>>(
    read: impl FnOnce() -> Result<I>,
    pipeline: &Pipeline,
    promise: Promise,
    effort: Effort,
) -> Verdict {
    let input = match admit(read, promise) {
        Ok(input) => input,
        Err(ending) => return ending.into(),
    };
    let mut skipped = Vec::new();
    let (mut ending, mut passes) = (Ending::Compiled, Some(pipeline.passes.as_slice()));
    while let Some(tried) = passes {
        // A later pass can hide the fault of an earlier one, which only a thorough look is to find.
        let (outcome, through) = run_passes(input.borrow(), tried, promise, effort, &mut skipped);
        let may_stop = outcome.is_ok() && matches!(effort, Effort::Quick);
        passes = tried.get(..through).filter(|shorter| shorter.len() < tried.len() && !may_stop);
        ending = outcome.err().unwrap_or(ending);
    }
    Verdict { ending, skipped }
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

/// Judges the output of all `passes`. Also returns how many came before the last one that was started.
fn run_passes(
    input: &Ir,
    passes: &[Pass],
    promise: Promise,
    effort: Effort,
    skipped: &mut Vec<Skipped>,
) -> (Result<(), Ending>, usize) {
    let Some(last) = passes.last() else { return (check_round_trip(input).map_err(Ending::from), 0) };
    let names: Vec<&str> = passes.iter().map(|pass| pass.info.name).collect();
    let (mut output, mut compared, mut compared_passes) = (input.clone(), Cow::Borrowed(input), 0);
    for (before, pass) in passes.iter().enumerate() {
        let uncompared = &names[compared_passes..before];
        if APART.iter().any(|(earlier, later)| {
            later.contains(&pass.info.name) && earlier.iter().any(|name| uncompared.contains(name))
        }) {
            if let Err(finding) = check_meaning(&compared, &output, uncompared, effort, skipped) {
                return (Err(finding.in_pass(names[before - 1]).into()), before - 1);
            }
            (compared, compared_passes) = (Cow::Owned(output.clone()), before);
        }
        let outcome = match run_pass(&mut output, pass) {
            Ok(Ok(())) => continue,
            Ok(Err(error)) => judge_refusal(error, input, pass, promise),
            Err(finding) => finding.in_pass(pass.info.name).into(),
        };
        return (Err(outcome), before);
    }
    let outcome = check_round_trip(&output)
        .and_then(|()| check_device_code(input, &output))
        .and_then(|()| check_loops(input, &output, passes))
        .and_then(|()| check_meaning(&compared, &output, &names[compared_passes..], effort, skipped));
    (outcome.map_err(|finding| finding.in_pass(last.info.name).into()), passes.len() - 1)
}

/// The inner error is the pass's own diagnostic.
fn run_pass(ir: &mut Ir, pass: &Pass) -> Result<Result<()>, Finding> {
    let unacceptable = unacceptable_ops(ir, pass);
    let before = Meter::start(ir);
    let outcome = catch_panic(|| pass.run(ir))?;
    before.check(ir)?;
    if outcome.is_ok() {
        catch_panic(|| verify(ir))?
            .map_err(|error| Finding::from_message(Kind::InvalidOutput, &error.message))?;
        check_leftovers(ir, pass, &unacceptable)?;
    }
    Ok(outcome)
}

fn judge_refusal(error: Diagnostic, input: &Ir, pass: &Pass, promise: Promise) -> Ending {
    let message = if promise == Promise::MustSucceed || advises_what_is_given(&error, pass) {
        error.message.clone()
    } else if has_lost_its_place(&error, input, pass) {
        format!("no location for: {error}")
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
