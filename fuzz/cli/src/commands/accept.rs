//! `shakedown accept`: adds the findings of campaigns to a file of known findings.

use std::path::PathBuf;
use std::process::ExitCode;

use shakedown_campaign::report::Report;
use shakedown_campaign::triage::Known;
use shakedown_core::Result;

use crate::files;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  shakedown accept campaign --known known-findings.txt")]
pub struct Arguments {
    /// The folders of campaigns
    #[arg(required = true, value_name = "DIR")]
    campaigns: Vec<PathBuf>,
    /// The file to write; the lines that it has are kept
    #[arg(long, value_name = "FILE", default_value = "known-findings.txt")]
    known: PathBuf,
}

pub fn run(args: &Arguments) -> Result<ExitCode> {
    let report = Report::merge(&args.campaigns)?;
    report.damaged.iter().for_each(super::warn_of_damage);
    let mut known = Known::read(args.known.exists().then_some(&*args.known))?;
    let added = report.findings.iter().filter(|entry| known.accept(&entry.record, &entry.headline)).count();
    known.write(&args.known)?;
    files::print(&format!(
        "added {added} of {} findings to {}\n",
        report.findings.len(),
        args.known.display()
    ))
    .map_err(|error| files::error_in(&args.known, &error))?;
    Ok(ExitCode::SUCCESS)
}
