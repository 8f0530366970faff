//! `shakedown report`: writes the report of one or more campaigns.

use std::path::PathBuf;
use std::process::ExitCode;

use shakedown_campaign::report::{Report, Status, render};
use shakedown_campaign::store::Known;
use shakedown_core::Result;

use crate::files;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  shakedown report shard-1 shard-2 --earlier last-report --out report")]
pub struct Arguments {
    /// The folders of campaigns
    #[arg(required = true, value_name = "DIR")]
    campaigns: Vec<PathBuf>,
    /// Where to write report.html, report.md, report.json and junit.xml
    #[arg(long, value_name = "DIR", default_value = "report")]
    out: PathBuf,
    /// An earlier report or campaign, to tell new, known and fixed findings apart
    #[arg(long, value_name = "DIR")]
    earlier: Option<PathBuf>,
    /// A file of accepted findings, one title a line, which count as known
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Exit 1 if a finding is new
    #[arg(long)]
    fail_on_new: bool,
}

pub fn run(args: &Arguments) -> Result<ExitCode> {
    let mut report = Report::merge(&args.campaigns)?;
    let earlier = args.earlier.as_deref().map(Report::read).transpose()?.unwrap_or_default();
    report.damaged.iter().chain(&earlier.damaged).for_each(super::warn_of_damage);
    report.compare(earlier, &Known::read(args.known.as_deref())?);
    let failed = |error| files::error_in(&args.out, &error);
    let texts = render(&report)?;
    std::fs::create_dir_all(&args.out).map_err(failed)?;
    for (name, text) in texts {
        files::write_atomically(&args.out.join(name), text.as_bytes()).map_err(failed)?;
    }
    let [new, known, fixed] = [Status::New, Status::Known, Status::Fixed].map(|status| report.count(status));
    files::print(&format!("{new} new, {known} known, {fixed} fixed; written to {}\n", args.out.display()))
        .map_err(failed)?;
    Ok(if args.fail_on_new && new > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
