//! Judges our own passes, in this process.
//!
//! After each pass the program is verified and its meaning compared. It is printed and read back only once,
//! at the end, unless that fails and the pass at fault has to be named.

use shakedown_core::{Diagnostic, Ir, Result, verify};
use shakedown_passes::{Pass, Pipeline};

use super::{Ending, Finding, Kind, Promise, Verdict, catch_panic};

/// Applies every oracle to `pipeline` on `input`, which need not verify.
pub fn judge_ir(input: Ir, pipeline: &Pipeline, promise: Promise) -> Verdict {
    let ending = admit(|| verify(&input).map(|()| input), promise)
        .and_then(|input| run_passes(input, pipeline, promise));
    ending.err().unwrap_or(Ending::Compiled).into()
}

/// Reads the input, and holds the outcome against the promise.
fn admit(read: impl FnOnce() -> Result<Ir>, promise: Promise) -> Result<Ir, Ending> {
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

fn run_passes(mut ir: Ir, pipeline: &Pipeline, promise: Promise) -> Result<(), Ending> {
    for pass in &pipeline.passes {
        let blame = |finding: Finding| finding.in_pass(pass.info.name);
        if let Err(error) = catch_panic(|| pass.run(&mut ir)).map_err(blame)? {
            return Err(judge_refusal(error, pass, promise));
        }
        if let Err(error) = catch_panic(|| verify(&ir)).map_err(blame)? {
            return Err(blame(Finding::from_message(Kind::InvalidOutput, &error.message)).into());
        }
    }
    Ok(())
}

fn judge_refusal(error: Diagnostic, pass: &Pass, promise: Promise) -> Ending {
    if promise != Promise::MustSucceed {
        return Ending::Refused(error);
    }
    Finding::from_message(Kind::WronglyRefused, &error.message).in_pass(pass.info.name).into()
}
