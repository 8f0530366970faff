//! `shakedown check`: applies every oracle to files, and says which could not be applied.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Case, Ending, Verdict};
use shakedown_engine::reduce::MAX_TRIALS;

use crate::campaign::folder::{RECORD, REPRODUCER, Record, read_json};
use crate::files;
use crate::tool::{Target, TargetArgs};

#[derive(clap::Args)]
pub struct Arguments {
    /// `.mlir` files, folders of them, or the findings of a campaign; `-` is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    /// Flags to use in place of each file's `RUN` lines
    #[arg(last = true)]
    flags: Vec<String>,
}

/// One case to judge.
struct Job {
    /// `FILE:LINE`.
    place: String,
    case: Result<Case>,
    /// Whether a campaign found it, so that it is expected to fail.
    is_known_finding: bool,
    /// More for a finding that came only on some runs.
    runs: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Passed,
    PassedInPart,
    Refused,
    Rejected,
    Fixed,
    Failed,
    NotJudged,
}

/// Some crashes come only on some runs, so a known finding counts as fixed after this many clean ones.
const RUNS_TO_CALL_FIXED: usize = 5;

pub fn run(args: &Arguments) -> Result<ExitCode> {
    let target = args.target.start()?;
    let mut jobs = Vec::new();
    for path in &args.paths {
        let found = files::find_programs(path).map_err(|error| files::error_in(path, &error))?;
        if found.is_empty() {
            return Err(Diagnostic::unplaced(format!("{} holds no .mlir file", path.display())));
        }
        jobs.extend(found.iter().flat_map(|file| read_jobs(file, &target, &args.flags)));
    }
    let (mut tally, mut printing) = (BTreeMap::<Status, usize>::new(), Ok(()));
    for_each_in_order(
        &jobs,
        args.target.jobs(),
        |job| job.judge(&target),
        |(status, report)| {
            if printing.is_ok() {
                printing = files::print(&report);
            }
            *tally.entry(status).or_default() += 1;
        },
    );
    let counts: Vec<String> =
        tally.iter().map(|(status, count)| format!("{count} {}", status.label())).collect();
    let summary = format!("{} checked: {}\n", jobs.len(), counts.join(", "));
    printing
        .and_then(|()| files::print(&summary))
        .map_err(|error| Diagnostic::unplaced(format!("cannot print: {error}")))?;
    Ok(match tally.keys().last() {
        Some(Status::NotJudged) => super::TROUBLE.into(),
        Some(Status::Failed) => ExitCode::FAILURE,
        _ => ExitCode::SUCCESS,
    })
}

fn read_jobs(file: &Path, target: &Target, flags: &[String]) -> Vec<Job> {
    let record =
        file.ends_with(REPRODUCER).then(|| read_json::<Record>(&file.with_file_name(RECORD)).ok()).flatten();
    let is_known_finding = record.is_some();
    let runs = record.map_or(1, |Record { reproduced: (failed, tried), .. }| {
        RUNS_TO_CALL_FIXED * tried.div_ceil(failed.max(1)).clamp(1, MAX_TRIALS)
    });
    let job =
        |line: usize, case| Job { place: format!("{}:{line}", file.display()), case, is_known_finding, runs };
    let mut cases = match files::read_program(file) {
        Ok(text) => Case::read(&text),
        Err(error) => return vec![job(0, Err(error))],
    };
    if !flags.is_empty() {
        cases.dedup_by_key(|(line, _)| *line);
    }
    cases.into_iter().map(|(line, case)| job(line, target.prepare(case, flags))).collect()
}

impl Job {
    fn judge(&self, target: &Target) -> (Status, String) {
        match self.case.clone().and_then(|case| Ok((target.judge_until_failure(&case, self.runs)?, case))) {
            Ok((verdict, case)) => self.report(&verdict, &case),
            Err(error) => {
                (Status::NotJudged, format!("{}: {}: {error}\n", self.place, Status::NotJudged.label()))
            }
        }
    }

    fn report(&self, verdict: &Verdict, case: &Case) -> (Status, String) {
        let (status, text) = match &verdict.ending {
            Ending::Failed(finding) if self.is_known_finding => {
                (Status::Failed, format!("still fails: {finding}"))
            }
            Ending::Failed(finding) => (Status::Failed, finding.to_string()),
            Ending::Rejected(error) => (
                Status::Rejected,
                format!("invalid input: {error}\n  not applied: all oracles on the passes"),
            ),
            Ending::Refused(error) if self.is_known_finding => {
                (Status::Fixed, format!("fixed, now refused: {error}"))
            }
            Ending::Refused(error) => {
                (Status::Refused, format!("refused: {error}\n  not applied: all oracles on the output"))
            }
            Ending::Compiled if self.is_known_finding && verdict.skipped.is_empty() => {
                (Status::Fixed, "fixed".into())
            }
            Ending::Compiled if verdict.skipped.is_empty() => (Status::Passed, "ok".into()),
            Ending::Compiled => (Status::PassedInPart, "ok, in part".into()),
        };
        let mut report = format!("{}: {text}\n", self.place);
        if case.flags.passes.is_empty() {
            report.push_str("  no pass was asked for\n");
        } else if status == Status::Failed {
            writeln!(report, "  flags: {}", case.flags).ok();
        }
        for skipped in &verdict.skipped {
            writeln!(report, "  not applied: {}: {}", skipped.oracle, skipped.reason).ok();
        }
        (status, report)
    }
}

impl Status {
    fn label(self) -> &'static str {
        match self {
            Self::Passed => "ok",
            Self::PassedInPart => "ok in part",
            Self::Refused => "refused",
            Self::Rejected => "invalid input",
            Self::Fixed => "fixed",
            Self::Failed => "with a finding",
            Self::NotJudged => "not judged",
        }
    }
}

/// Does `work` on `threads` threads, and hands the results to `consume` in the order of `items`.
fn for_each_in_order<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
    mut consume: impl FnMut(R),
) {
    let (sender, receiver) = mpsc::channel();
    let (next, work) = (&AtomicUsize::new(0), &work);
    thread::scope(|scope| {
        for sender in vec![sender; threads.min(items.len())] {
            scope.spawn(move || {
                let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                numbers.map_while(|number| sender.send((number, work(items.get(number)?))).ok()).count()
            });
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (number, result) in receiver {
            early.insert(number, result);
            while let Some(result) = early.remove(&due) {
                consume(result);
                due += 1;
            }
        }
    });
}
