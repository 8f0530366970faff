//! Merges campaigns into one report, in which each cause stands once and is compared with an earlier run.

mod render;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shakedown_core::Result;

pub use render::render;

use crate::campaign::folder::{self, Counts, FORMAT, REPRODUCER, Record, SUMMARY, Summary};
use crate::campaign::known::Known;
use crate::files::{error_in, read_program};

pub const JSON: &str = "report.json";

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Report {
    pub format: u32,
    pub campaigns: Vec<Summary>,
    pub health: Counts,
    /// New ones first, then by rank.
    pub findings: Vec<Entry>,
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
    pub fn merge(folders: &[PathBuf]) -> Result<Self> {
        let mut report = Self { format: FORMAT, ..Self::default() };
        for path in folders {
            let summary = folder::read_summary(path)?;
            let mut summary = summary
                .ok_or_else(|| error_in(path, &format_args!("is no campaign: it has no {SUMMARY}")))?;
            for record in folder::read_records(path)? {
                report.add(Entry::read(path, &summary, record)?);
            }
            report.health.absorb(std::mem::take(&mut summary.health));
            report.campaigns.push(summary);
        }
        Ok(report)
    }

    /// An earlier report's folder, or an earlier campaign's.
    pub fn read(path: &Path) -> Result<Self> {
        if path.join(JSON).exists() {
            folder::read_json(&path.join(JSON))
        } else {
            Self::merge(&[path.into()])
        }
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

    /// Of two findings with one cause, the smaller stays.
    fn add(&mut self, mut entry: Entry) {
        let Some(same) = self.findings.iter_mut().find(|other| other.has_cause_of(&entry)) else {
            return self.findings.push(entry);
        };
        if entry.record.ops < same.record.ops {
            std::mem::swap(same, &mut entry);
        }
        same.record.hits += entry.record.hits;
        same.record.found_at = same.record.found_at.min(entry.record.found_at);
        let signatures = entry.record.other_signatures.into_iter().chain([entry.record.signature]);
        same.record
            .other_signatures
            .extend(signatures.filter(|signature| *signature != same.record.signature));
    }
}

impl Entry {
    fn read(campaign: &Path, summary: &Summary, record: Record) -> Result<Self> {
        let path = folder::finding_path(campaign, &record.id).join(REPRODUCER);
        let reproducer = read_program(&path).map_err(|error| error_in(&path, &error))?;
        let flags = reproducer
            .lines()
            .find_map(|line| shakedown_engine::oracle::directive(line, "RUN"))
            .unwrap_or_default();
        let command = format!("{} {flags} {REPRODUCER}", summary.tool);
        Ok(Self {
            status: Status::New,
            tool: summary.tool.clone(),
            title: record.title(),
            command,
            reproducer,
            record,
        })
    }

    fn has_cause_of(&self, other: &Self) -> bool {
        self.tool == other.tool && self.record.has_cause_of(&other.record)
    }
}
