//! Merges campaigns into one report, in which each cause stands once and is compared with an earlier run.

mod compare;
mod overview;
mod plot;
mod render;
mod words;
mod writeup;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shakedown_core::{Diagnostic, Result};

pub use render::render;
pub use words::{headline, reference_verdict};
pub(crate) use writeup::bug_report;

use crate::files::{error_in, read_json, read_program};
use crate::store::{self, Counts, FORMAT, OUTPUT, REPRODUCER, Record, SUMMARY, Summary};
use crate::target::tool_identity;
use crate::triage::{first_case, merge};

pub const JSON: &str = "report.json";

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Report {
    pub format: u32,
    pub campaigns: Vec<Summary>,
    pub health: Counts,
    /// The campaigns of the report that this one is compared with, without their health.
    pub earlier: Vec<Summary>,
    /// By status, then by rank.
    pub findings: Vec<Entry>,
    /// What is wrong with the findings that are left out.
    #[serde(skip)]
    pub damaged: Vec<Diagnostic>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Entry {
    pub status: Status,
    /// Why it has that status.
    pub reason: String,
    /// Whether it comes from the earlier report alone.
    pub is_carried_over: bool,
    pub headline: String,
    /// The cause, as a file of known findings lists it.
    pub title: String,
    pub command: String,
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(flatten)]
    pub record: Record,
}

/// What a campaign's folder has of a finding, beside its record.
#[derive(Clone, Default, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(default)]
pub struct Origin {
    pub tool: String,
    pub tool_version: String,
    pub reproducer: String,
    pub output: String,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It was fixed, and fails again.
    Regressed,
    #[default]
    New,
    Known,
    /// This run did not hit it, and its reproducer could not be replayed.
    NotSeen,
    /// Its reproducer has been replayed, and passed.
    Fixed,
}

impl Report {
    /// The findings do not depend on the order of `folders`, and a folder counts once.
    pub fn merge(folders: &[PathBuf]) -> Result<Self> {
        let mut report = Self { format: FORMAT, ..Self::default() };
        let (mut by_tool, mut seen) = (BTreeMap::<String, Vec<(Record, Origin)>>::new(), BTreeSet::new());
        for path in folders.iter().filter(|&path| seen.insert(path.canonicalize().unwrap_or(path.clone()))) {
            let missing = || error_in(path, &format_args!("is no campaign: it has no {SUMMARY}"));
            let (mut summary, findings) =
                (store::read_summary(path)?.ok_or_else(missing)?, store::read_findings(path)?);
            report.damaged.extend(findings.damaged);
            for record in findings.records {
                match Origin::read(&store::finding_path(path, &record.id), &summary) {
                    Ok(origin) => {
                        by_tool.entry(tool_identity(&summary.tool)).or_default().push((record, origin))
                    }
                    Err(error) => report.damaged.push(error),
                }
            }
            report.health.absorb(std::mem::take(&mut summary.health));
            report.campaigns.push(summary);
        }
        report.findings = by_tool.into_values().flat_map(merge).map(Entry::new).collect();
        report.findings.sort_by_key(|entry| entry.record.rank());
        Ok(report)
    }

    /// An earlier report's folder, or an earlier campaign's.
    pub fn read(path: &Path) -> Result<Self> {
        if path.join(JSON).exists() { read_json(&path.join(JSON)) } else { Self::merge(&[path.into()]) }
    }

    pub fn count(&self, status: Status) -> usize {
        self.findings.iter().filter(|entry| entry.status == status).count()
    }

    /// Such as `1 regressed, 2 new, 0 known, 0 fixed`.
    pub fn tally(&self) -> String {
        let shown = Status::ALL.into_iter().filter(|&status| status.is_usual() || self.count(status) > 0);
        Vec::from_iter(shown.map(|status| format!("{} {}", self.count(status), status.label()))).join(", ")
    }
}

impl Origin {
    fn read(folder: &Path, summary: &Summary) -> Result<Self> {
        let path = folder.join(REPRODUCER);
        Ok(Self {
            tool: summary.tool.clone(),
            tool_version: summary.tool_version.clone(),
            reproducer: read_program(&path).map_err(|error| error_in(&path, &error))?,
            output: read_program(&folder.join(OUTPUT)).unwrap_or_default(),
        })
    }
}

impl Entry {
    fn new((record, origin): (Record, Origin)) -> Self {
        let command = writeup::commands(&record, &first_case(&origin.reproducer), &origin.tool);
        Self {
            headline: headline(&record),
            title: record.cause.to_string(),
            command,
            origin,
            record,
            ..Self::default()
        }
    }
}

impl Status {
    const ALL: [Self; 5] = [Self::Regressed, Self::New, Self::Known, Self::NotSeen, Self::Fixed];

    pub fn fails_a_run(self) -> bool {
        matches!(self, Self::Regressed | Self::New)
    }

    fn is_usual(self) -> bool {
        matches!(self, Self::New | Self::Known | Self::Fixed)
    }

    fn label(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::New => "new",
            Self::Known => "known",
            Self::NotSeen => "not seen",
            Self::Fixed => "fixed",
        }
    }
}
