//! What lets a reader repeat a finding with no Shakedown: a program that shows it, the output, and shell commands.
//!
//! It is gathered once for each finding, and takes up to a few dozen runs of the tool.

mod native;

use std::collections::BTreeMap;
use std::process::Command;

use shakedown_core::syntax::Source;
use shakedown_core::{Ir, Result};
use shakedown_engine::oracle::meaning::{Effort, compare};
use shakedown_engine::oracle::native::{Style, interpret_main, prints_agree, with_main};
use shakedown_engine::oracle::{Case, Finding, Flags, Kind, read_program};
use similar::{ChangeTag, TextDiff};

use crate::store::{OUTPUT, REPRODUCER, Record};
use crate::target::process::{self, End};
use crate::target::{BARE_TRACES, NO_SYMBOLIZER, PERTURB, Target};

const SKIP_VERIFIER: &str = "--verify-each=false";
/// A crash that comes on so many runs in a row is taken to come on all.
const RUNS_OF_A_STEADY_CRASH: usize = 3;
const RUNS_OF_A_FLAKY_CRASH: usize = 100;
const DIFF_CONTEXT: usize = 6;
const FAULT_MARK: &str = "  // <-- ";
const FAULT: &str = "goes wrong here";

/// The files of a finding, beside its record.
pub struct Exhibit {
    pub case: Case,
    pub output: Option<String>,
}

/// Fills in the evidence and the detail of `record`, which describes `finding` on `reduced`. `patient_target` is the same
/// compiler with the user's limits, which native runs and the stated commands have.
pub fn gather(
    target: &dyn Target,
    patient_target: &dyn Target,
    reduced: &Case,
    finding: &Finding,
    record: &mut Record,
) -> Result<Exhibit> {
    // With its header, so that line numbers are those of the file.
    let mut case = reduced.with_program(reduced.to_string());
    let command = command_line(target, &case.flags, REPRODUCER);
    if finding.kind == Kind::WrongCode {
        let legible = target.legible(&case)?;
        case = driven(target, &legible.with_program(legible.to_string()))?.unwrap_or(case);
    }
    let has_lines = matches!(finding.kind, Kind::WrongCode | Kind::InvalidOutput);
    if has_lines
        && let Some(found) = target.judge(&case)?.finding().filter(|found| found.kind == finding.kind)
    {
        record.detail.clone_from(&found.detail);
    }
    let stdin = if finding.is_on_reading_back() { OUTPUT } else { REPRODUCER };
    record.detail =
        record.detail.replace("<stdin>", stdin).replace("<input>", REPRODUCER).replace("<output>", OUTPUT);

    let mut output = None;
    record.evidence.commands = match finding.kind {
        Kind::WrongCode => {
            output = target.compile(&case)?;
            format!("{command} -o {OUTPUT}")
        }
        Kind::InvalidOutput if finding.is_on_reading_back() => {
            output = target.compile(&case)?;
            format!(
                "{command} -o {OUTPUT} &&\n  {}",
                command_line(target, &case.flags.with_passes(&[]), OUTPUT)
            )
        }
        Kind::InvalidOutput => {
            let unverified =
                Case { flags: case.flags.clone().with_driver_flag(SKIP_VERIFIER), ..case.clone() };
            output = target.compile(&unverified).ok().flatten();
            command
        }
        Kind::Crash => crashing(patient_target, &case, &command, record.is_flaky()),
        Kind::Hang => format!("timeout {} {command}", patient_target.tool().limits().time.as_secs().max(1)),
        _ => command,
    };
    if let Some(output) = &output {
        if finding.kind == Kind::WrongCode {
            native::confirm(patient_target, &case, output, record);
        }
        // The verifier's failure makes the tool print every op in generic form, so that all lines would differ.
        if finding.kind == Kind::WrongCode || finding.is_on_reading_back() {
            let input = target.compile(&Case { flags: case.flags.with_passes(&[]), ..case.clone() })?;
            let faulty = faulty_lines(&finding.detail, &record.detail, output);
            record.evidence.diff = diff(&input.unwrap_or_default(), output, &faulty);
        }
    }
    Ok(Exhibit { case, output })
}

fn command_line(target: &dyn Target, flags: &Flags, file: &str) -> String {
    format!("{} {file}", format!("{} {flags}", target.name()).trim_end())
}

/// `case` with a `@main` that prints what differs, or failing that with any that runs the faulty function.
fn driven(target: &dyn Target, case: &Case) -> Result<Option<Case>> {
    let (Ok(before), Some(after)) = (read_program(&case.program, true), compiled(target, case)?) else {
        return Ok(None);
    };
    let witness = compare(&before, &after, &case.flags.pass_names(), Effort::Thorough).witness;
    let styled = Style::ALL
        .into_iter()
        .filter_map(|style| with_main(&case.program, &before, witness.as_ref()?, style));
    let (mut tried, mut fallback) = (Vec::new(), None);
    for program in [case.program.clone()].into_iter().chain(styled) {
        let expected = read_program(&program, true).ok().and_then(|ir| interpret_main(&ir));
        let Some(expected) = expected.filter(|run| run.stop.is_none() && !tried.contains(&program)) else {
            continue;
        };
        let candidate = case.with_program(program.clone());
        tried.push(program);
        if target.judge(&candidate)?.finding().is_none_or(|found| found.kind != Kind::WrongCode) {
            continue;
        }
        let actual = compiled(target, &candidate)?.and_then(|ir| interpret_main(&ir));
        if actual.is_some_and(|run| run.faulty_op.is_some() || !prints_agree(&expected.printed, &run.printed))
        {
            return Ok(Some(candidate));
        }
        fallback.get_or_insert(candidate);
    }
    Ok(fallback)
}

fn compiled(target: &dyn Target, case: &Case) -> Result<Option<Ir>> {
    let Some(output) = target.compile(case)? else { return Ok(None) };
    Ok(read_program(&target.legible(&case.with_program(output))?.program, true).ok())
}

/// `command`, with what it takes to crash outside a campaign.
fn crashing(target: &dyn Target, case: &Case, command: &str, is_flaky: bool) -> String {
    let always_dies = |perturbs: bool| {
        let words = target.tool().command();
        let mut plain = Command::new(&words[0]);
        plain.args(&words[1..]).args(case.flags.arguments()).envs([NO_SYMBOLIZER, BARE_TRACES]);
        plain.env_remove(PERTURB.0).envs(perturbs.then_some(PERTURB));
        let mut dies = || {
            let finished = process::run(&mut plain, &case.program, target.tool().limits());
            finished.is_ok_and(|finished| matches!(finished.end, End::Exited(status) if !status.success()))
        };
        !is_flaky && (0..RUNS_OF_A_STEADY_CRASH).all(|_| dies())
    };
    let perturbed = format!("{}={} {command}", PERTURB.0, PERTURB.1);
    if always_dies(false) {
        command.into()
    } else if always_dies(true) {
        perturbed
    } else {
        format!("(for run in $(seq {RUNS_OF_A_FLAKY_CRASH}); do\n  {perturbed} >/dev/null || exit\ndone)")
    }
}

/// What is wrong at some lines of `output`, by their numbers. The oracles' remarks on the program with no `@main` come
/// first, since they point into the faulty function, and not at a print; they are matched by the line that they quote.
fn faulty_lines(undriven: &str, driven: &str, output: &str) -> BTreeMap<usize, String> {
    let remarks = |detail: &str, file: &str| {
        let remark = |(head, quoted): (&str, &str)| {
            let (place, message) = head.strip_prefix(file)?.split_once(": ")?;
            let stated: usize = place.split(':').nth(1)?.parse().ok()?;
            let alike = output.lines().zip(1usize..).filter(|(line, _)| line.trim() == quoted.trim());
            let (_, number) = alike.min_by_key(|(_, number)| number.abs_diff(stated))?;
            Some((number, message.strip_prefix("note: ").unwrap_or(FAULT).to_owned()))
        };
        let remarks: BTreeMap<_, _> = detail.lines().zip(detail.lines().skip(1)).filter_map(remark).collect();
        (!remarks.is_empty()).then_some(remarks)
    };
    let trap = || {
        let ir = read_program(output, true).ok()?;
        let (line, _) = Source::new(OUTPUT, output).line_and_column(ir.loc(interpret_main(&ir)?.faulty_op?));
        Some([(line, FAULT.into())].into())
    };
    remarks(undriven, "<output>").or_else(|| remarks(driven, OUTPUT)).or_else(trap).unwrap_or_default()
}

/// A unified diff, which shows and marks the `faulty` lines of `output` even if they have not changed.
fn diff(input: &str, output: &str, faulty: &BTreeMap<usize, String>) -> String {
    let diff = TextDiff::from_lines(input.trim_end(), output.trim_end());
    let changes: Vec<_> = diff.iter_all_changes().collect();
    let remark = |at: usize| faulty.get(&(changes[at].new_index()? + 1));
    let matters = |at: usize| changes[at].tag() != ChangeTag::Equal || remark(at).is_some();
    let mut text = format!("--- {REPRODUCER}\n+++ {OUTPUT}\n");
    for (at, change) in changes.iter().enumerate() {
        if (at.saturating_sub(DIFF_CONTEXT)..changes.len().min(at + DIFF_CONTEXT + 1)).any(matters) {
            let mark = remark(at).map(|remark| format!("{FAULT_MARK}{remark}")).unwrap_or_default();
            text += &format!("{}{}{mark}\n", change.tag(), change.value().trim_end());
        } else if !text.ends_with("@@\n") {
            text += "@@\n";
        }
    }
    text
}

#[test]
fn a_faulty_line_is_shown_though_it_has_not_changed() {
    let middle = "same\n".repeat(20);
    let [input, output] = ["old", "new"].map(|first| format!("{first}\n{middle}load\n"));
    let line = faulty_lines("", "output.mlir:22:3: error: reads freed memory\nload\n^", &output);
    let context = " same\n".repeat(DIFF_CONTEXT);
    assert_eq!(
        diff(&input, &output, &line),
        format!(
            "--- repro.mlir\n+++ output.mlir\n-old\n+new\n{context}@@\n{context} load{FAULT_MARK}{FAULT}\n"
        )
    );
}
