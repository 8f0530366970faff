//! `shakedown report`: writes the report of one or more campaigns.

use std::path::PathBuf;
use std::process::ExitCode;

use shakedown_campaign::report::{Report, Status, render};
use shakedown_campaign::store::Summary;
use shakedown_campaign::target::{Outside, OwnPasses, Target, tool_identity};
use shakedown_campaign::triage::Known;
use shakedown_core::{Diagnostic, Result};

use super::target::TargetArgs;
use crate::files;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  shakedown report shard-1 shard-2 --earlier last-report --out report")]
#[command(mut_arg("tool", |tool| tool.help("Replay earlier reproducers with this program [default: the campaign's, if that ran here]")))]
#[command(mut_arg("jobs", |jobs| jobs.hide(true)))]
pub struct Arguments {
    /// The folders of campaigns
    #[arg(required = true, value_name = "DIR")]
    campaigns: Vec<PathBuf>,
    /// Where to write report.html, report.md, report.json and junit.xml
    #[arg(long, value_name = "DIR", default_value = "report")]
    out: PathBuf,
    /// An earlier report or campaign; its findings that were not hit again are replayed
    #[arg(long, value_name = "DIR")]
    earlier: Option<PathBuf>,
    /// A file of accepted findings, as `shakedown accept` writes it, which count as known
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Try each finding on this tool too, such as upstream's or your last release; those that it has count as known
    #[arg(long, value_name = "CMD")]
    reference: Option<String>,
    /// Exit 1 if a finding is new or has regressed
    #[arg(long)]
    fail_on_new: bool,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: &Arguments) -> Result<ExitCode> {
    let (mut report, known) = (Report::merge(&args.campaigns)?, Known::read(args.known.as_deref())?);
    let earlier = args.earlier.as_deref().map(Report::read).transpose()?.unwrap_or_default();
    report.damaged.iter().chain(&earlier.damaged).for_each(super::warn_of_damage);
    if args.target.tool.is_some() {
        args.target.start()?;
    }
    if let Some(command) = &args.reference {
        report.ask_reference(&Outside::start(command, args.target.limits())?)?;
    }
    let identities: Vec<String> = report.campaigns.iter().map(|it| tool_identity(&it.tool)).collect();
    let has_one_tool = identities.windows(2).all(|pair| pair[0] == pair[1]);
    report.compare(earlier, &known, |campaign| start_replaying(campaign, &args.target, has_one_tool));

    let failed = |error| files::error_in(&args.out, &error);
    let texts = render(&report)?;
    std::fs::create_dir_all(&args.out).map_err(failed)?;
    for (name, text) in texts {
        files::write_atomically(&args.out.join(name), text.as_bytes()).map_err(failed)?;
    }
    let mut text = format!("{}; written to {}\n", report.tally(), args.out.display());
    let unseen = report.findings.iter().find(|entry| entry.status == Status::NotSeen);
    text.extend(unseen.map(|entry| format!("not seen, for example {}: {}\n", entry.record.id, entry.reason)));
    files::print(&text).map_err(failed)?;
    let fails = report.findings.iter().any(|entry| entry.status.fails_a_run());
    Ok(if args.fail_on_new && fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// A folder from elsewhere may name any command, so that is run only if the user names it too.
fn start_replaying(campaign: &Summary, args: &TargetArgs, has_one_tool: bool) -> Result<Box<dyn Target>> {
    match &args.tool {
        Some(tool) if has_one_tool || tool_identity(tool) == tool_identity(&campaign.tool) => args.start(),
        _ if campaign.tool == OwnPasses::NAME => args.start_own(),
        _ if campaign.ran_here => Ok(Box::new(Outside::start(&campaign.tool, args.limits())?)),
        _ => Err(Diagnostic::unplaced(
            "the campaign's folder was written elsewhere, so name its tool with --tool",
        )),
    }
}
