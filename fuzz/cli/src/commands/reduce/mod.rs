//! `shakedown reduce`: shrinks a failing file or a libFuzzer artifact.

mod input;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use shakedown_campaign::reduction::{self, Goal, Interestingness, REFERENCE, Saved, Script};
use shakedown_campaign::target::{Target, interrupt};
use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Case, Ending, Finding, Kind, Promise, Verdict};
use shakedown_engine::reduce::{MAX_TRIALS, Reduction, count_ops, reduce};
use shakedown_engine::target::Target as FuzzTarget;

use super::generate::one_of;
use super::target::TargetArgs;
use crate::files;

#[derive(clap::Args)]
pub struct Arguments {
    /// An `.mlir` file or a libFuzzer artifact; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
    /// Keep this text in what the compiler prints, and not the finding
    #[arg(long = "match", value_name = "TEXT", conflicts_with = "test", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    message: Option<String>,
    /// Keep this script exiting 0. It runs in a folder that holds the candidate, whose path is its argument
    #[arg(long, value_name = "SCRIPT")]
    test: Option<String>,
    /// Write the result here, and not to standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Also write `regressions/NAME.mlir`; for an outside tool, as a lit test
    #[arg(long, value_name = "NAME")]
    save: Option<String>,
    /// Shrink only the program, and not its passes and options
    #[arg(long)]
    keep_flags: bool,
    /// The fuzz target that an artifact came from [default: the name of its folder, or else each in turn]
    #[arg(long = "target", value_parser = one_of(FuzzTarget::ALL.map(FuzzTarget::name), FuzzTarget::named))]
    fuzz_target: Option<FuzzTarget>,
    /// Flags to use in place of the file's `RUN` lines
    #[arg(last = true)]
    flags: Vec<String>,
}

const SPINNER_TICK: Duration = Duration::from_millis(200);

pub fn run(args: &Arguments) -> Result<ExitCode> {
    let start = Instant::now();
    let output = args.output.as_deref().filter(|path| !files::is_standard_stream(path));
    if output.is_some_and(|output| is_same_file(output, &args.file)) {
        return Err(Diagnostic::unplaced("-o names the input, which is never overwritten"));
    }
    let save_path = args.save.as_deref().map(reduction::save_path).transpose()?;
    let target = &*args.target.start()?;
    let cases = input::read_cases(&args.file, args.fuzz_target)
        .map_err(|error| files::error_in(&args.file, &error))?;
    let cases: Vec<Case> =
        cases.into_iter().map(|case| target.prepare(case, &args.flags)).collect::<Result<_>>()?;
    interrupt::defer().map_err(|error| Diagnostic::unplaced(error.to_string()))?;
    let mut excuse = String::new();
    let case_count = cases.len();
    for mut case in cases {
        let goal = match choose_goal(args, &case, target, case_count)? {
            Ok(goal) => goal,
            Err(reason) => {
                excuse = reason;
                continue;
            }
        };
        // What was promised of the input need not be true of a part of it.
        if !matches!(&goal, Goal::Finding(finding) if finding.kind.rests_on_promise()) {
            case.promise = Promise::None;
        }
        let Some((reduction, runs)) = shrink_quickly(&case, &goal, target, args, output)? else {
            excuse = goal.absence();
            continue;
        };
        write_result(&reduction.case, output)?;
        summarize(&case, &reduction, &goal, target, runs, start.elapsed());
        return finish(reduction, save_path.as_deref(), &goal, target);
    }
    files::report(&format!(
        "{} does not fail, so there is nothing to reduce: {excuse}\n",
        args.file.display()
    ));
    Ok(ExitCode::FAILURE)
}

/// What to keep of `case`, or why there is nothing.
fn choose_goal(
    args: &Arguments,
    case: &Case,
    target: &dyn Target,
    case_count: usize,
) -> Result<Result<Goal, String>> {
    if let Some(text) = &args.message {
        return Ok(Ok(Goal::Message(text.clone())));
    }
    if let Some(line) = &args.test {
        let file_name = args.file.file_name().unwrap_or_default().to_string_lossy();
        return Ok(Ok(Goal::Script(Script::new(line, &file_name, args.target.limits())?)));
    }
    let runs = if target.is_in_process() { 1 } else { MAX_TRIALS.div_ceil(case_count) };
    // Only a crash comes on some runs and not on others, so one long comparison is enough.
    let mut verdict = target.judge(case)?;
    if verdict.finding().is_none() && runs > 1 {
        let again = target.judge_until_failure(case, runs - 1, Kind::Crash)?;
        verdict = if again.finding().is_some() { again } else { verdict };
    }
    Ok(match verdict.ending {
        Ending::Failed(finding) => Ok(Goal::Finding(finding)),
        Ending::Rejected(error) => {
            Err(format!("the input is invalid (to keep that error, use --match): {error}"))
        }
        Ending::Refused(error) => {
            Err(format!("a pass refuses it (to keep that error, use --match): {error}"))
        }
        Ending::Compiled if case.flags.passes.is_empty() => {
            Err("it has no RUN line with a pass, and none follows `--`".into())
        }
        Ending::Compiled => Err(match verdict.skipped.first() {
            Some(skipped) => format!("the output of {} could not be judged: {}", case.flags, skipped.reason),
            None => format!("no oracle objects to the output of {}", case.flags),
        }),
    })
}

/// Reduces on a fork server if the tool can have one, and the result then fails in a fresh process too. Also gives the
/// number of forked runs.
fn shrink_quickly(
    case: &Case,
    goal: &Goal,
    target: &dyn Target,
    args: &Arguments,
    output: Option<&Path>,
) -> Result<Option<(Reduction, usize)>> {
    let mut forked_runs = 0;
    if let Goal::Finding(finding) = goal
        && !target.is_in_process()
    {
        let forking = args.target.start()?;
        if forking.tool().use_fork_server().is_ok()
            && let Some(reduction) = shrink(case, goal, &*forking, args, output)?
        {
            forked_runs = forking.tool().runs();
            let fails_afresh = || (0..MAX_TRIALS).any(|_| target.shows(&reduction.case, finding) == Ok(true));
            if reduction.stopped_by.is_some() || fails_afresh() {
                return Ok(Some((reduction, forked_runs)));
            }
        }
    }
    Ok(shrink(case, goal, target, args, output)?.map(|reduction| (reduction, forked_runs)))
}

/// Reduces with a progress line, and keeps the best case so far in `output`.
fn shrink(
    case: &Case,
    goal: &Goal,
    target: &dyn Target,
    args: &Arguments,
    output: Option<&Path>,
) -> Result<Option<Reduction>> {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {msg}")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let progress = ProgressBar::new_spinner().with_style(style).with_message("checking that the input fails");
    progress.enable_steady_tick(SPINNER_TICK);
    let on_improvement = |best: &Case| {
        progress.set_message(format!("down to {}", size_of(best)));
        // The last write reports what goes wrong with the file.
        output
            .filter(|path| !path.exists() || path.is_file())
            .and_then(|path| files::write_output(path, &best.to_string()).ok());
    };
    let mut test = Interestingness::new(goal, target, case)?;
    test.on_improvement = &on_improvement;
    if test.is_frozen() {
        let warning = format!(
            "{REFERENCE} is missing or does not bear out the promise, so the case is left as it is\n"
        );
        progress.suspend(|| files::report(&warning));
    }
    let mut settings = test.settings(args.target.jobs());
    settings.shrinks_flags &= !args.keep_flags;
    let reduction = reduce(case, &test, settings);
    progress.finish_and_clear();
    reduction
}

/// Falls back on standard output, so that the result is not lost with the file.
fn write_result(case: &Case, output: Option<&Path>) -> Result<()> {
    let write = |path: &Path| {
        files::write_output(path, &case.to_string()).map_err(|error| files::error_in(path, &error))
    };
    let print = || write(Path::new("-"));
    output.map_or_else(print, |path| write(path).or_else(|error| print().and(Err(error))))
}

fn summarize(
    input: &Case,
    reduction: &Reduction,
    goal: &Goal,
    target: &dyn Target,
    forked_runs: usize,
    time: Duration,
) {
    if let Goal::Finding(finding) = goal {
        // The evidence is that of the reduced case, if it shows on this run.
        let verdict = target.judge(&reduction.case).ok();
        let shown =
            verdict.as_ref().and_then(Verdict::finding).map_or_else(|| finding.title(), Finding::to_string);
        files::report(&format!("kept {shown}\n"));
    }
    let (failed, tried) = reduction.reproduced;
    if failed < tried {
        files::report(&format!(
            "the input failed on {failed} of {tried} runs, so each candidate had several tries\n"
        ));
    }
    let runs = forked_runs + target.tool().runs();
    let (before, after, seconds) = (size_of(input), size_of(&reduction.case), time.as_secs_f64());
    files::report(&format!(
        "reduced {before} to {after}: {} candidates, {runs} tool runs, {seconds:.1} s\n",
        reduction.candidates
    ));
}

fn finish(
    reduction: Reduction,
    save_path: Option<&Path>,
    goal: &Goal,
    target: &dyn Target,
) -> Result<ExitCode> {
    if interrupt::is_requested() {
        files::report("interrupted: this is the best result so far\n");
        return Ok(interrupt::EXIT_CODE.into());
    }
    if let Some(error) = reduction.stopped_by {
        return Err(Diagnostic::unplaced(format!("stopped early, with the best result so far: {error}")));
    }
    match save_path.map(|path| reduction::save(path, &reduction.case, goal, target)).transpose()? {
        Some(Saved::New(path)) => files::report(&format!("saved {}\n", path.display())),
        Some(Saved::Before(path)) => {
            files::report(&format!("not saved again: {} has this finding\n", path.display()))
        }
        None => {}
    }
    Ok(ExitCode::SUCCESS)
}

fn size_of(case: &Case) -> String {
    count_ops(&case.program)
        .map_or_else(|| format!("{} lines", case.body().count()), |ops| format!("{ops} ops"))
}

/// Sees through links and other spellings of a path.
fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|data| (data.dev(), data.ino()));
    identity(a).is_some() && identity(a) == identity(b)
}
