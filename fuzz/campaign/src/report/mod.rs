//! Merges campaigns into one report, in which each cause stands once and is compared with an earlier run.

mod render;
mod words;
mod writeup;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::directive;

pub use render::render;
pub use words::headline;
pub(crate) use writeup::bug_report;

use crate::files::{error_in, read_json, read_program};
use crate::store::{self, Counts, FORMAT, Known, REPRODUCER, Record, SUMMARY, Summary};
use crate::triage::{is_same_cause, merge};

pub const JSON: &str = "report.json";

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Report {
    pub format: u32,
    pub campaigns: Vec<Summary>,
    pub health: Counts,
    /// New ones first, then by rank.
    pub findings: Vec<Entry>,
    /// What is wrong with the findings that are left out.
    #[serde(skip)]
    pub damaged: Vec<Diagnostic>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Entry {
    pub status: Status,
    pub tool: String,
    pub title: String,
    pub command: String,
    pub reproducer: String,
    #[serde(flatten)]
    pub record: Record,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    New,
    Known,
    /// An earlier run found it, and this one did not.
    Fixed,
}

impl Report {
    /// The findings do not depend on the order of `folders`.
    pub fn merge(folders: &[PathBuf]) -> Result<Self> {
        let mut report = Self { format: FORMAT, ..Self::default() };
        let mut by_tool = BTreeMap::<String, Vec<(Record, String)>>::new();
        for path in folders {
            let missing = || error_in(path, &format_args!("is no campaign: it has no {SUMMARY}"));
            let (mut summary, findings) =
                (store::read_summary(path)?.ok_or_else(missing)?, store::read_findings(path)?);
            report.damaged.extend(findings.damaged);
            for record in findings.records {
                let path = store::finding_path(path, &record.id).join(REPRODUCER);
                match read_program(&path) {
                    Ok(reproducer) => {
                        by_tool.entry(summary.tool.clone()).or_default().push((record, reproducer))
                    }
                    Err(error) => report.damaged.push(error_in(&path, &error)),
                }
            }
            report.health.absorb(std::mem::take(&mut summary.health));
            report.campaigns.push(summary);
        }
        for (tool, findings) in by_tool {
            report.findings.extend(merge(findings).into_iter().map(|finding| Entry::new(&tool, finding)));
        }
        Ok(report)
    }

    /// An earlier report's folder, or an earlier campaign's.
    pub fn read(path: &Path) -> Result<Self> {
        if path.join(JSON).exists() { read_json(&path.join(JSON)) } else { Self::merge(&[path.into()]) }
    }

    /// Sets each status, adds what only `earlier` has, and ranks the findings.
    pub fn compare(&mut self, earlier: Self, known: &Known) {
        for entry in &mut self.findings {
            if known.covers(&entry.record) || earlier.findings.iter().any(|old| old.has_cause_of(entry)) {
                entry.status = Status::Known;
            }
        }
        let was_tested = |old: &Entry| self.campaigns.iter().any(|campaign| campaign.tool == old.tool);
        let is_gone =
            |old: &Entry| was_tested(old) && !self.findings.iter().any(|entry| entry.has_cause_of(old));
        let gone: Vec<Entry> = earlier.findings.into_iter().filter(is_gone).collect();
        self.findings.extend(gone.into_iter().map(|old| Entry { status: Status::Fixed, ..old }));
        self.findings.sort_by_key(|entry| (entry.status, entry.record.rank()));
    }

    pub fn count(&self, status: Status) -> usize {
        self.findings.iter().filter(|entry| entry.status == status).count()
    }
}

impl Entry {
    fn new(tool: &str, (record, reproducer): (Record, String)) -> Self {
        let flags = reproducer.lines().find_map(|line| directive(line, "RUN")).unwrap_or_default();
        let (title, command) = (record.cause.to_string(), format!("{tool} {flags} {REPRODUCER}"));
        Self { status: Status::New, tool: tool.into(), title, command, reproducer, record }
    }

    fn has_cause_of(&self, other: &Self) -> bool {
        self.tool == other.tool && is_same_cause(&self.record, &other.record)
    }
}
