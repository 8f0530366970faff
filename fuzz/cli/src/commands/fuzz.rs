//! `shakedown fuzz`: sets a campaign up, shows how it goes, and sums it up.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use indicatif::ProgressBar;
use shakedown_campaign::report::{headline, reference_verdict};
use shakedown_campaign::source::{Corpus, Generated, Mutants, Source};
use shakedown_campaign::store::{Summary, finding_path};
use shakedown_campaign::target::{Outside, Target, interrupt};
use shakedown_campaign::triage::Known;
use shakedown_campaign::{Options, Outcome, Progress};
use shakedown_core::{Diagnostic, Result};
use shakedown_engine::generate::most_common;

use super::seeds;
use super::target::{TargetArgs, parse_time};
use crate::files;

/// In per cent.
const POOR_VALIDITY: f64 = 50.0;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  shakedown fuzz --tool mlir-opt --time 5m --out campaign")]
pub struct Arguments {
    #[command(flatten)]
    target: TargetArgs,
    /// How long to run, such as 90s, 10m or 1h
    #[arg(long, default_value = "10m", value_parser = parse_time)]
    time: Duration,
    /// Stop earlier, after this many batches of programs
    #[arg(long, value_name = "N")]
    batches: Option<u64>,
    /// The same seed gives the same programs [default: the folder's, or else one from the clock]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Mutate the .mlir files in this folder, with the passes of their RUN lines, and generate nothing
    #[arg(long, value_name = "DIR")]
    seeds: Option<PathBuf>,
    /// Run only some of these passes, in this order: `a,b{option=1}`; or `all`, for every pass of the tool that keeps meaning
    #[arg(long, value_name = "LIST")]
    passes: Option<String>,
    /// The campaign's folder; one that holds a campaign is resumed
    #[arg(long, value_name = "DIR", default_value = "campaign")]
    out: PathBuf,
    /// A file of accepted findings, as `shakedown accept` writes it, which do not fail the run
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Try each finding on this tool too, such as upstream's or your last release; those that it has do not fail the run
    #[arg(long, value_name = "CMD")]
    reference: Option<String>,
}

pub fn run(args: &Arguments) -> Result<ExitCode> {
    let (known, target) = (Known::read(args.known.as_deref())?, args.target.start()?);
    let takes_all = args.passes.as_deref() == Some("all");
    let passes = args
        .passes
        .as_deref()
        .filter(|_| !takes_all)
        .map(|list| target.parse_passes(list))
        .transpose()?
        .unwrap_or_default();
    let outcome = if let Some(path) = &args.seeds {
        if takes_all {
            return Err(Diagnostic::unplaced(
                "--passes all is for generated programs; with --seeds, name the passes or leave them to the RUN lines",
            ));
        }
        let corpus = Arc::new(Corpus::read(path, &*target, passes.clone())?);
        let shared = Arc::clone(&corpus);
        let outcome = run_with_progress(target, move || Mutants::new(shared.clone()), args)?;
        files::report(&seeds::sum_up(&corpus, &outcome.summary, &args.out)?);
        outcome
    } else {
        let generated = if takes_all {
            Generated::for_all_passes(&*target)
        } else {
            Generated::new(&*target, passes.clone())
        }?;
        let off = Vec::from_iter(generated.switched_off());
        if !off.is_empty() {
            files::report(&format!(
                "off, since the tool lacks them or reads them differently: {}\n",
                off.join(", ")
            ));
        }
        run_with_progress(target, move || generated.clone(), args)?
    };
    let mut text = sum_up(&outcome.summary);
    for record in &outcome.records {
        let status = match record.outside_contract {
            Some(_) => " (outside the pass's contract)",
            None if known.covers(record) => " (known)",
            None if !record.is_ordinary() => " (odd input)",
            None => "",
        };
        let folder = finding_path(&args.out, &record.id);
        text += &format!("{}{status}\n  {}\n  {}\n", folder.display(), headline(record), record.cause);
        text.extend(record.reference.iter().map(|reference| format!("  {}\n", reference_verdict(reference))));
    }
    files::print(&text).map_err(|error| Diagnostic::unplaced(error.to_string()))?;
    outcome.check_tested(&passes)?;
    Ok(if outcome.records.iter().all(|record| known.covers(record)) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn run_with_progress<S: Source>(
    target: Box<dyn Target>,
    new_source: impl Fn() -> S + Send + Sync + 'static,
    args: &Arguments,
) -> Result<Outcome> {
    let Arguments { time, batches, seed, .. } = *args;
    let reference = args.reference.as_ref().map(|command| Outside::start(command, args.target.limits()));
    let reference = reference.transpose()?.map(|tool| Box::new(tool) as _);
    let options =
        Options { folder: args.out.clone(), reference, seed, time, batches, jobs: args.target.jobs() };
    interrupt::defer().map_err(|error| Diagnostic::unplaced(error.to_string()))?;
    let status = ProgressBar::new_spinner();
    let outcome = shakedown_campaign::run(target, new_source, &options, |progress| match progress {
        Progress::Damaged(error) => super::warn_of_damage(error),
        Progress::NoForkServer(reason) => files::report(&format!("the tool gets no fork server: {reason}\n")),
        Progress::Found(record) => {
            status.suspend(|| files::report(&format!("{:5.0} s  {}\n", record.found_at, headline(record))));
        }
        Progress::Saved(summary) => {
            status.set_message(status_line(summary));
            status.tick();
        }
    });
    status.finish_and_clear();
    outcome
}

fn status_line(summary: &Summary) -> String {
    let health = &summary.health;
    format!(
        "{:.0} s, {} programs, {:.0} a second; {:.0}% valid, {:.0}% got through, {:.0}% executed; {} finding{}",
        summary.seconds,
        summary.programs,
        summary.programs as f64 / (summary.seconds - summary.reducing_seconds).max(f64::EPSILON),
        health.share(health.valid),
        health.share(health.compiled),
        health.share(health.executed),
        summary.findings,
        if summary.findings == 1 { "" } else { "s" },
    )
}

fn sum_up(summary: &Summary) -> String {
    let health = &summary.health;
    let classes: Vec<String> =
        health.classes.iter().map(|(class, count)| format!("{class} {count}")).collect();
    let mut text = format!(
        "{}\nseed {}; a median of {} ops; {} ops reached; {:.0} s spent on findings\n",
        status_line(summary),
        summary.seed,
        summary.median_ops,
        health.ops_reached.len(),
        summary.reducing_seconds,
    );
    if !classes.is_empty() {
        text += &format!("fault classes: {}\n", classes.join(", "));
    }
    let active = health.passes.iter().filter(|(_, counts)| counts.changed > 0);
    let mut shares: Vec<String> =
        active.map(|(pass, counts)| format!("{pass} {}%", 100 * counts.changed / counts.programs)).collect();
    if !health.passes.is_empty() {
        let idle = health.passes.len() - shares.len();
        shares.extend((idle > 0).then(|| format!("0% by {idle} passes")));
        text += &format!("programs changed: {}\n", shares.join(", "));
    }
    if summary.programs > 0 && health.share(health.valid) < POOR_VALIDITY {
        text += "warning: the tool rejects most programs before any pass runs; --seeds with its own tests suits it better\n";
    }
    let messages = most_common(&health.diagnostics);
    text.extend(messages.first().map(|_| "most common diagnostics:\n"));
    text.extend(messages.iter().map(|(message, count)| format!("{count:8}  {message}\n")));
    text
}
