//! `shakedown check`: applies every oracle to files, and says which could not be applied.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Case, Ending, Kind, NO_MESSAGE, Promise, Verdict};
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
    /// Let a case whose meaning could not be compared pass on the other oracles
    #[arg(long)]
    allow_partial: bool,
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
    /// False for a finding on input that does not verify.
    was_valid: bool,
    /// More for a finding that came only on some runs.
    runs: usize,
    allows_partial: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Passed,
    PassedInPart,
    Refused,
    Rejected,
    Fixed,
    NotJudged,
    Failed,
    /// The compiler could not even be asked.
    Trouble,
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
        jobs.extend(found.iter().flat_map(|file| read_jobs(file, &target, args)));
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
    let worst = tally.keys().last().copied();
    if let Some(count) = tally.remove(&Status::Trouble) {
        *tally.entry(Status::NotJudged).or_default() += count;
    }
    let counts: Vec<String> =
        tally.iter().map(|(status, count)| format!("{count} {}", status.label())).collect();
    let summary = format!("{} checked: {}\n", jobs.len(), counts.join(", "));
    printing
        .and_then(|()| files::print(&summary))
        .map_err(|error| Diagnostic::unplaced(format!("cannot print: {error}")))?;
    Ok(match worst {
        Some(Status::NotJudged | Status::Trouble) => super::TROUBLE.into(),
        Some(Status::Failed) => ExitCode::FAILURE,
        _ => ExitCode::SUCCESS,
    })
}

fn read_jobs(file: &Path, target: &Target, args: &Arguments) -> Vec<Job> {
    let (flags, allows_partial) = (&args.flags, args.allow_partial);
    let record =
        file.ends_with(REPRODUCER).then(|| read_json::<Record>(&file.with_file_name(RECORD)).ok()).flatten();
    let was_valid = record.as_ref().is_none_or(|record| record.input_valid);
    let is_known_finding = record.is_some();
    let runs = record.map_or(1, |Record { reproduced: (failed, tried), .. }| {
        RUNS_TO_CALL_FIXED * tried.div_ceil(failed.max(1)).clamp(1, MAX_TRIALS)
    });
    let job = |line: usize, case| Job {
        place: format!("{}:{line}", file.display()),
        case,
        is_known_finding,
        was_valid,
        runs,
        allows_partial,
    };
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
        let outcome = self.case.clone().and_then(|case| self.report(&case, target));
        let (status, text) =
            outcome.unwrap_or_else(|error| (Status::Trouble, format!("not judged: {error}")));
        (status, format!("{}: {text}\n", self.place))
    }

    fn report(&self, case: &Case, target: &Target) -> Result<(Status, String)> {
        let mut verdict = target.judge_until_failure(case, self.runs)?;
        if verdict.finding().is_some_and(|finding| finding.kind == Kind::Hang) {
            verdict = target.judge(case)?;
        }
        let (status, mut text) = match &verdict.ending {
            Ending::Failed(finding) if self.is_known_finding => {
                (Status::Failed, format!("still fails: {finding}"))
            }
            Ending::Failed(finding) => (Status::Failed, finding.to_string()),
            Ending::Rejected(error) if !self.was_valid => self.refused(case, error, target)?,
            Ending::Rejected(error) => rejected(case, error),
            Ending::Refused(error) => self.refused(case, error, target)?,
            Ending::Compiled => self.compiled(case, &verdict),
        };
        if status == Status::Failed && !case.flags.passes.is_empty() {
            write!(text, "\n  flags: {}", case.flags).ok();
        }
        for skipped in &verdict.skipped {
            write!(text, "\n  not applied: {}: {}", skipped.oracle, skipped.reason).ok();
        }
        Ok((status, text))
    }

    fn refused(&self, case: &Case, error: &Diagnostic, target: &Target) -> Result<(Status, String)> {
        if !expects(case, error) {
            target.try_control(&case.flags)?;
        }
        Ok(if error.message == NO_MESSAGE {
            (Status::NotJudged, format!("not judged: the tool {error}"))
        } else if self.is_known_finding {
            (Status::Fixed, format!("fixed, now refused: {error}"))
        } else {
            (Status::Refused, format!("refused: {error}\n  not applied: all oracles on the output"))
        })
    }

    fn compiled(&self, case: &Case, verdict: &Verdict) -> (Status, String) {
        let is_about_reading = self.is_known_finding || case.promise != Promise::None;
        let gap = if case.flags.passes.is_empty() && !is_about_reading {
            "no pass was asked for"
        } else if !verdict.skipped.is_empty() {
            "its meaning was not compared"
        } else if self.is_known_finding {
            return (Status::Fixed, "fixed".into());
        } else {
            return (Status::Passed, "ok".into());
        };
        if self.allows_partial {
            (Status::PassedInPart, format!("ok, in part: {gap}"))
        } else {
            (Status::NotJudged, format!("not judged: {gap}; --allow-partial accepts the other oracles alone"))
        }
    }
}

fn rejected(case: &Case, error: &Diagnostic) -> (Status, String) {
    if case.promise == Promise::NearValid || expects(case, error) {
        (Status::Rejected, format!("invalid input, as the case expects: {error}"))
    } else {
        (Status::NotJudged, format!("not judged: invalid input: {error}"))
    }
}

/// Whether an `expected-error` comment of `case` quotes a part of `error`.
fn expects(case: &Case, error: &Diagnostic) -> bool {
    let comments = case.program.lines().filter_map(|line| Some(line.split_once("expected-error")?.1));
    let mut quotes = comments.filter_map(|comment| Some(comment.split_once("{{")?.1.rsplit_once("}}")?.0));
    quotes.any(|quote| error.message.contains(quote))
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
            Self::NotJudged | Self::Trouble => "not judged",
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
