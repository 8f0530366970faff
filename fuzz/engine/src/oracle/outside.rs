//! Judges a program like `mlir-opt`, by what it prints and how it ends.
//!
//! The tool is the judge of what is valid; our interpreter is the judge of meaning. Each prefix of the pass
//! list is run on the input, so that the first pass at fault is named: a case costs two runs a pass, and one.

use shakedown_core::{Diagnostic, Ir, Result};

use super::meaning::Effort;
use super::{
    Case, Ending, Finding, Flags, Kind, PRINT_GENERIC, PassFlag, Skipped, Verdict, catch_panic,
    check_meaning, normalize, read_program,
};
use crate::contract::Exemption;

/// A compiler in another process.
pub trait Tool: Sync {
    /// Runs the tool once. An error means that it could not be asked, and says nothing about the program.
    fn run(&self, program: &str, flags: &Flags) -> Result<Run>;

    /// Runs the tool on as many of `programs` as one process gets through, and on one at least. A crash may
    /// owe something to the programs before it.
    fn run_many(&self, programs: &[&str], flags: &Flags) -> Result<Vec<Option<Run>>> {
        programs.iter().map(|program| self.run(program, flags).map(Some)).collect()
    }
}

/// How one run of a [`Tool`] ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Run {
    Output(String),
    /// With a diagnostic; this is all of its standard error.
    Error(String),
    /// With a crash or a hang. The pass is not named yet.
    Failed(Finding),
}

pub const SKIP_VERIFIER: &str = "--verify-each=false";
/// Stands for the message of a run that gave none.
pub const NO_MESSAGE: &str = "printed no output and no message";

/// The message of the first error in what a tool wrote.
pub fn first_error(errors: &str) -> &str {
    let message = errors.lines().find_map(|line| Some(line.split_once("error: ")?.1));
    message.or_else(|| errors.lines().next()).unwrap_or(NO_MESSAGE)
}

pub(super) fn judge(case: &Case, tool: &dyn Tool) -> Result<Verdict> {
    let mut before = match reread(&case.program, &case.flags, tool)? {
        Run::Output(generic) => understand(&case.program, &generic),
        Run::Error(errors) => return Ok(Ending::Rejected(diagnostic(&errors)).into()),
        Run::Failed(finding) => return Ok(Ending::Failed(Finding { input_valid: false, ..finding }).into()),
    };
    let mut skipped = Vec::new();
    for count in case.flags.passes.len().min(1)..=case.flags.passes.len() {
        let flags = case.flags.with_passes(&case.flags.passes[..count]);
        let last_pass = &flags.passes[count.saturating_sub(1)..];
        let exempt = |finding: Finding, after: Option<&Ir>| {
            let exemption = before
                .as_ref()
                .ok()
                .and_then(|before| Exemption::for_finding(&finding, &flags.passes, before, after));
            Ending::Failed(Finding { exemption, ..finding })
        };
        let outcome = match run_and_reread(&case.program, &flags, tool)? {
            Ok(after) => match compare(&before, &after, last_pass, Effort::Thorough, &mut skipped) {
                Ok(()) => Ok(after),
                Err(finding) => Err(exempt(finding, after.as_ref().ok())),
            },
            Err(Ending::Failed(finding)) => Err(exempt(finding, None)),
            Err(ending) => Err(ending),
        };
        before = match (outcome, last_pass.first()) {
            (Ok(after), _) => after,
            (Err(Ending::Failed(finding)), Some(pass)) => {
                return Ok(Verdict { ending: finding.in_pass(&pass.name).into(), skipped });
            }
            (Err(ending), _) => return Ok(Verdict { ending, skipped }),
        };
    }
    Ok(Verdict { ending: Ending::Compiled, skipped })
}

/// Which of `programs` show `wanted` under `flags`, mostly in one run for all; `None` for those that the run
/// leaves open. It takes the input for valid and does not name the pass, so [`super::judge`] has the last word.
pub fn screen(
    programs: &[&str],
    flags: &Flags,
    tool: &dyn Tool,
    wanted: &Finding,
    effort: Effort,
) -> Result<Vec<Option<bool>>> {
    let is_wanted = |found: &Finding| (found.kind, &found.signature) == (wanted.kind, &wanted.signature);
    let runs = tool.run_many(programs, flags)?;
    let fatal = runs.iter().position(|run| matches!(run, Some(Run::Failed(_))));
    let is_fatal_wanted = matches!(wanted.kind, Kind::Crash | Kind::Hang);
    // The verifier misses some invalid output, which only shows when it is read back.
    let mut rereads = Vec::new().into_iter();
    if wanted.is_on_reading_back() {
        let outputs = runs
            .iter()
            .filter_map(|run| if let Some(Run::Output(output)) = run { Some(output.as_str()) } else { None });
        rereads = tool.run_many(&outputs.collect::<Vec<_>>(), &rereading(flags))?.into_iter();
    }
    let answer = |(number, run): (usize, Option<Run>)| {
        Ok(match run {
            None => (is_fatal_wanted && fatal.is_some_and(|fatal| number < fatal)).then_some(false),
            Some(Run::Failed(found)) => Some(is_wanted(&found)),
            Some(Run::Error(errors)) => Some(is_wanted(&invalid_output(&errors))),
            Some(Run::Output(output)) if wanted.kind == Kind::WrongCode => {
                let (before, after) =
                    (understand_with(tool, programs[number], flags)?, understand_with(tool, &output, flags)?);
                let outcome = compare(&before, &after, &flags.passes, effort, &mut Vec::new());
                Some(outcome.is_err_and(|found| is_wanted(&found)))
            }
            Some(Run::Output(_)) => match rereads.next() {
                Some(reread) => reread.map(|run| read_back(run).is_err_and(|found| is_wanted(&found))),
                None => Some(false),
            },
        })
    };
    runs.into_iter().enumerate().map(answer).collect()
}

/// A program as we read it, or why we cannot.
type Understood = Result<Ir, String>;

/// Runs the passes on valid input, and has the tool read its own output.
fn run_and_reread(program: &str, flags: &Flags, tool: &dyn Tool) -> Result<Result<Understood, Ending>> {
    let output = match tool.run(program, flags)? {
        Run::Output(output) => output,
        Run::Failed(finding) => return Ok(Err(finding.into())),
        Run::Error(errors) => {
            // An error that goes away with the verifier came from the verifier, not from the pass.
            let ending = match tool.run(program, &flags.clone().with_driver_flag(SKIP_VERIFIER))? {
                Run::Error(still) if first_error(&still) == first_error(&errors) => {
                    Ending::Refused(diagnostic(&errors))
                }
                _ => invalid_output(&errors).into(),
            };
            return Ok(Err(ending));
        }
    };
    let generic = read_back(reread(&output, flags, tool)?);
    Ok(generic.map(|generic| understand(&output, &generic)).map_err(Ending::from))
}

/// What a run of the tool on its own output gives: the generic form, or a finding.
fn read_back(run: Run) -> Result<String, Finding> {
    let fault = match run {
        Run::Output(generic) => return Ok(generic),
        Run::Error(errors) => invalid_output(&errors),
        Run::Failed(crash) => crash,
    };
    Err(fault.when_read_back())
}

/// Has the tool parse and verify `program`, and print its generic form.
pub fn reread(program: &str, flags: &Flags, tool: &dyn Tool) -> Result<Run> {
    tool.run(program, &rereading(flags))
}

fn rereading(flags: &Flags) -> Flags {
    flags.with_passes(&[]).with_driver_flag(PRINT_GENERIC)
}

/// Asks for the generic form only if it is needed.
fn understand_with(tool: &dyn Tool, program: &str, flags: &Flags) -> Result<Understood> {
    let ir = understand(program, "");
    if ir.is_err()
        && let Run::Output(generic) = reread(program, flags, tool)?
    {
        return Ok(understand(&generic, ""));
    }
    Ok(ir)
}

/// Custom syntax changes less between versions; the generic form covers the dialects that we do not know.
fn understand(custom: &str, generic: &str) -> Understood {
    let read = |text| match catch_panic(|| read_program(text, true)) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(crash) => Err(crash.signature.to_string()),
    };
    read(custom).or_else(|reason| if generic.is_empty() { Err(reason) } else { read(generic) })
}

fn compare(
    before: &Understood,
    after: &Understood,
    passes: &[PassFlag],
    effort: Effort,
    skipped: &mut Vec<Skipped>,
) -> Result<(), Finding> {
    let (what, reason) = match (before, after) {
        (Ok(before), Ok(after)) => return check_meaning(before, after, passes, effort, skipped),
        (Err(reason), _) => ("input", reason),
        (_, Err(reason)) => ("output", reason),
    };
    Skipped::note(skipped, Skipped::MEANING, format!("shakedown cannot read the {what}: {reason}"));
    Ok(())
}

/// The finding that a verifier's `errors` about a pass's output amount to.
pub fn invalid_output(errors: &str) -> Finding {
    let before_the_op = errors.lines().take_while(|line| !line.contains("note: see current operation"));
    Finding::new(
        Kind::InvalidOutput,
        normalize(first_error(errors)),
        before_the_op.collect::<Vec<_>>().join("\n"),
    )
}

fn diagnostic(errors: &str) -> Diagnostic {
    Diagnostic::unplaced(first_error(errors))
}
