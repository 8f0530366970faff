//! Holds wrong code against native execution, with the input as the control.
//!
//! Only a control that prints what the interpreter expects rules out a fault of the lowering, or of the interpreter.

use shakedown_engine::oracle::native::{interpret_main, lowerings, prints_agree};
use shakedown_engine::oracle::{Case, Flags, Signature, Symptom, read_program};

use crate::reduction::REFERENCE;
use crate::store::{Native, NativeVerdict, OUTPUT, REPRODUCER, Record};
use crate::target::{NativeRun, OutsideTool, Runner, Target};

const MOST_LINES_SHOWN: usize = 64;

/// Gives `record` the verdict of the lowering that shows the most.
pub fn confirm(target: &dyn Target, case: &Case, output: &str, record: &mut Record) {
    let untried = |verdict| Native { verdict, ..Native::default() };
    let expected = read_program(&case.program, true).ok().and_then(|ir| interpret_main(&ir));
    let beside =
        |command: &[String]| Runner::beside(OutsideTool::new(command.into(), target.tool().limits()));
    let runner = beside(target.tool().command()).or_else(|| beside(&[REFERENCE.into()]));
    let native = match (expected.filter(|run| run.stop.is_none()), runner) {
        (None, _) => untried(NativeVerdict::NoMain),
        (_, None) => untried(NativeVerdict::NoRunner),
        (Some(expected), Some(mut runner)) => {
            runner.perturbs_memory = record.cause.signature != Signature::from(Symptom::ChangedValue);
            let trial = Trial { runner, case, output, expected: &expected.printed, pass: &record.cause.pass };
            let mut best = untried(NativeVerdict::NotLowered);
            for (of_input, of_output) in lowerings(&case.program).iter().zip(lowerings(output)) {
                if best.verdict != NativeVerdict::Confirmed {
                    let tried = trial.run(&trial.flags(of_input), &trial.flags(&of_output), best.verdict);
                    best = tried.filter(|tried| tried.verdict < best.verdict).unwrap_or(best);
                }
            }
            best
        }
    };
    record.confirmed_natively = native.verdict.confirms();
    record.evidence.native = Some(native);
}

struct Trial<'a> {
    runner: Runner,
    case: &'a Case,
    output: &'a str,
    /// What the interpreter prints for the input.
    expected: &'a str,
    pass: &'a str,
}

impl Trial<'_> {
    fn flags(&self, lowering: &[&str]) -> Flags {
        self.case.flags.with_passes(&Flags::parse(lowering).passes)
    }

    fn run(&self, of_input: &Flags, of_output: &Flags, best: NativeVerdict) -> Option<Native> {
        let is_right = |run: &NativeRun| run.death.is_none() && prints_agree(self.expected, &run.printed);
        let actual = self.runner.run(self.output, of_output)?;
        if is_right(&actual) && (self.expected.is_empty() || best <= NativeVerdict::Silent) {
            return Some(Native { verdict: NativeVerdict::Silent, ..Native::default() });
        }
        let control = self.runner.run(&self.case.program, of_input);
        let verdict = match &control {
            _ if is_right(&actual) => NativeVerdict::Silent,
            Some(control) if is_right(control) => NativeVerdict::Confirmed,
            Some(_) if !of_input.pass_names().contains(&self.pass) && !self.pass.ends_with("-to-llvm") => {
                NativeVerdict::ControlFails
            }
            _ => NativeVerdict::AgainstInterpreter,
        };
        let control = control.filter(|_| verdict != NativeVerdict::AgainstInterpreter);
        let mut commands = String::new();
        if control.is_some() {
            commands = self.runner.shell_command(REPRODUCER, of_input) + "\n";
        }
        commands += &self.runner.shell_command(OUTPUT, of_output);
        Some(Native {
            verdict,
            commands,
            expected: abridge(self.expected),
            control: control.as_ref().map(show),
            actual: show(&actual),
        })
    }
}

fn show(run: &NativeRun) -> String {
    abridge(&run.printed) + &run.death.as_ref().map(|death| format!("[{death}]")).unwrap_or_default()
}

/// On one line, since most programs print one number on each.
fn abridge(printed: &str) -> String {
    let more = printed.lines().nth(MOST_LINES_SHOWN).map(|_| "...");
    printed.lines().take(MOST_LINES_SHOWN).chain(more).flat_map(|line| [line, " "]).collect()
}
