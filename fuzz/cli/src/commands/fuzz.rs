//! `shakedown fuzz`: sets a campaign up, shows how it goes, and sums it up.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use indicatif::ProgressBar;
use shakedown_core::{Diagnostic, Result};
use shakedown_engine::generate::{Settings, most_common};

use crate::campaign::fit::Fit;
use crate::campaign::folder::{self, FORMAT, Folder, Record, Summary};
use crate::campaign::given::{read_passes, read_seeds};
use crate::campaign::known::Known;
use crate::campaign::supply::Recipe;
use crate::campaign::{Campaign, Extent};
use crate::files;
use crate::tool::{Target, TargetArgs, interrupt};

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
    /// Run only some of these passes, in this order: `a,b{option=1}`
    #[arg(long, value_name = "LIST")]
    passes: Option<String>,
    /// The campaign's folder; one that holds a campaign is resumed
    #[arg(long, value_name = "DIR", default_value = "campaign")]
    out: PathBuf,
    /// A file of accepted findings, one title a line, which do not fail the run
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
}

const SAVE_INTERVAL: Duration = Duration::from_secs(1);
/// Small programs find as much for each op, and reduce faster.
const PROGRAM_SIZE: usize = 14;

pub fn run(args: &Arguments) -> Result<ExitCode> {
    let known = Known::read(args.known.as_deref())?;
    let campaign = Arc::new(prepare(args)?);
    interrupt::defer().map_err(|error| Diagnostic::unplaced(error.to_string()))?;
    let outcome = supervise(&campaign, args);
    let (summary, _) = campaign.save()?;
    outcome.or_else(|error| if interrupt::is_requested() { Ok(()) } else { Err(error) })?;

    let mut records = folder::read_records(&args.out)?;
    records.sort_by_key(Record::rank);
    let is_known = |record: &Record| known.covers(record);
    let mut text = sum_up(&summary);
    for record in &records {
        let status = if is_known(record) { " (known)" } else { "" };
        text += &format!(
            "{}{status}\n  {}\n",
            folder::finding_path(&args.out, &record.id).display(),
            record.title()
        );
    }
    files::print(&text).map_err(|error| Diagnostic::unplaced(error.to_string()))?;
    if summary.health.valid == 0 && records.is_empty() {
        return Err(Diagnostic::unplaced("no valid program was run, so nothing was tested"));
    }
    Ok(if records.iter().all(is_known) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn prepare(args: &Arguments) -> Result<Campaign> {
    let target = args.target.start()?;
    let impatient = target.impatient()?;
    let passes =
        args.passes.as_deref().map(|list| read_passes(list, &target)).transpose()?.unwrap_or_default();
    let seeds = args
        .seeds
        .as_deref()
        .map(|path| read_seeds(path, &target, passes.is_empty()))
        .transpose()?
        .unwrap_or_default();
    let folder = Folder::open(&args.out)?;
    let mut summary = start_summary(args, &target)?;

    let settings =
        Settings { size: Some(PROGRAM_SIZE), flags_off: Default::default(), ..Settings::default() };
    let fit = if target.is_own {
        Fit::exact(settings)
    } else {
        Fit::probe(&target.tool, settings, seeds.is_empty())?
    };
    summary.switched_off = fit.switched_off();
    if !summary.switched_off.is_empty() {
        let off: Vec<&str> = summary.switched_off.iter().map(String::as_str).collect();
        files::report(&format!(
            "off, since the tool lacks them or reads them differently: {}\n",
            off.join(", ")
        ));
    }
    if passes.is_empty()
        && seeds.is_empty()
        && shakedown_passes::pipeline::PASSES.iter().all(|pass| fit.settings.flags_off.contains(pass.name))
    {
        return Err(Diagnostic::unplaced(format!(
            "`{}` has none of the usual passes; name some with --passes",
            target.tool
        )));
    }
    let recipe = Recipe { seed: summary.seed, fit, passes, seeds, is_in_process: target.is_own };
    let extent = Extent { time: args.time, batches: args.batches, jobs: args.target.jobs() };
    Campaign::new(recipe, [target, impatient], folder, summary, extent)
}

/// The summary of the campaign to resume, or of a new one.
fn start_summary(args: &Arguments, target: &Target) -> Result<Summary> {
    let tool = if target.is_own { "shakedown opt".into() } else { target.tool.to_string() };
    let clock = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
    let mut summary = match folder::read_summary(&args.out)? {
        Some(earlier) if earlier.tool != tool => {
            return Err(files::error_in(
                &args.out,
                &format_args!("holds a campaign on `{}`; choose another --out", earlier.tool),
            ));
        }
        Some(earlier) => earlier,
        None => Summary { format: FORMAT, tool, seed: args.seed.unwrap_or_else(clock), ..Summary::default() },
    };
    if let Some(seed) = args.seed.filter(|&seed| seed != summary.seed) {
        (summary.seed, summary.next_batch) = (seed, 0);
    }
    summary.tool_version = if target.is_own {
        format!("shakedown {}", env!("CARGO_PKG_VERSION"))
    } else {
        target.tool.version()?
    };
    Ok(summary)
}

/// Runs the jobs until all have ended, saving and showing their progress.
fn supervise(campaign: &Arc<Campaign>, args: &Arguments) -> Result<()> {
    let (sender, endings) = mpsc::channel();
    // The jobs are not joined, since one may be stuck in a pass for good.
    for job in 0..args.target.jobs() {
        let (campaign, sender) = (Arc::clone(campaign), sender.clone());
        let thread = std::thread::Builder::new()
            .stack_size(crate::STACK_SIZE)
            .spawn(move || sender.send(campaign.work(job)));
        thread.map_err(|error| Diagnostic::unplaced(format!("cannot start a job: {error}")))?;
    }
    drop(sender);
    let (status, mut running) = (ProgressBar::new_spinner(), args.target.jobs());
    while running > 0 {
        match endings.recv_timeout(SAVE_INTERVAL) {
            Ok(outcome) => running -= outcome.map(|()| 1)?,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(Diagnostic::unplaced("a job ended in a panic"));
            }
            Err(_) if campaign.find_stuck_job(args.target.timeout)? => break,
            Err(_) => {}
        }
        let (summary, news) = campaign.save()?;
        for record in news {
            status.suspend(|| files::report(&format!("{:5.0} s  {}\n", record.found_at, record.title())));
        }
        status.set_message(status_line(&summary));
        status.tick();
    }
    status.finish_and_clear();
    Ok(())
}

fn status_line(summary: &Summary) -> String {
    let health = &summary.health;
    format!(
        "{:.0} s, {} programs, {:.0} a second; {:.0}% valid, {:.0}% got through, {:.0}% executed; {} findings",
        summary.seconds,
        summary.programs,
        summary.programs as f64 / (summary.seconds - summary.reducing_seconds).max(f64::EPSILON),
        health.share(health.valid),
        health.share(health.compiled),
        health.share(health.executed),
        summary.findings,
    )
}

fn sum_up(summary: &Summary) -> String {
    let health = &summary.health;
    let classes: Vec<String> =
        health.classes.iter().map(|(class, count)| format!("{class} {count}")).collect();
    let mut text = format!(
        "{}\nseed {}; a median of {} ops; {} ops reached; {:.0} s spent on findings\nfault classes: {}\n",
        status_line(summary),
        summary.seed,
        summary.median_ops,
        health.ops_reached.len(),
        summary.reducing_seconds,
        classes.join(", "),
    );
    let messages = most_common(&health.diagnostics);
    text.extend(messages.first().map(|_| "most common diagnostics:\n"));
    text.extend(messages.iter().map(|(message, count)| format!("{count:8}  {message}\n")));
    text
}

fn parse_time(text: &str) -> Result<Duration, String> {
    /// A year; a longer time could overflow the clock.
    const MOST_SECONDS: f64 = 365.0 * 86_400.0;
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0), ("", 1.0)];
    let seconds =
        units.iter().find_map(|(unit, length)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * length));
    let seconds = seconds.filter(|seconds| *seconds > 0.0 && *seconds <= MOST_SECONDS);
    seconds.map(Duration::from_secs_f64).ok_or("expected a time such as 90s, 10m or 1h".into())
}
