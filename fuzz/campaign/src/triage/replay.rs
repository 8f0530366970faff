//! Runs a stored reproducer again, on today's tool or on a reference. A finding is gone only if a run shows that.

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Case, Ending, Kind, NO_MESSAGE};

use crate::store::{Record, Reference};
use crate::target::Target;

/// Whether `reproducer` still shows a finding of its kind. An error says why that cannot be told.
pub fn still_fails(record: &Record, reproducer: &str, target: &dyn Target) -> Result<bool> {
    let untold = |reason: String| Err(Diagnostic::unplaced(reason));
    let case = target.prepare(first_case(reproducer), &[])?;
    let verdict = target.judge_until_failure(&case, record.runs_to_call_fixed(), record.cause.kind)?;
    match verdict.ending {
        Ending::Failed(finding) if finding.kind == record.cause.kind => Ok(true),
        Ending::Failed(finding) => untold(format!("it fails in another way ({})", finding.title())),
        Ending::Rejected(error) if record.input_valid => untold(format!("the input is rejected ({error})")),
        Ending::Refused(error) if error.message == NO_MESSAGE => untold(format!("the tool {error}")),
        Ending::Rejected(_) | Ending::Refused(_) => target.try_control(&case.flags).map(|()| false),
        Ending::Compiled => match verdict.skipped.first().filter(|_| record.cause.kind == Kind::WrongCode) {
            Some(skipped) => untold(format!("its meaning was not compared ({})", skipped.reason)),
            None => Ok(false),
        },
    }
}

/// What `reference` does with the reproducer of `record`.
pub fn ask_reference(record: &Record, reproducer: &str, reference: &dyn Target) -> Result<Reference> {
    let fails = still_fails(record, reproducer, reference);
    Ok(Reference {
        tool: reference.name(),
        version: reference.version()?,
        obstacle: fails.as_ref().err().map(Diagnostic::to_string).unwrap_or_default(),
        fails: fails.ok(),
    })
}

pub(crate) fn first_case(reproducer: &str) -> Case {
    Case::read(reproducer).into_iter().next().map(|(_, case)| case).unwrap_or_default()
}
