//! A campaign folder: `summary.json`, and `findings/ID/` for each finding.
//!
//! A finding appears by one rename, and a file is replaced by one, so the folder is whole however the process
//! ends. Fields that a reader does not know are ignored, and those that a file lacks get their defaults.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shakedown_core::{Diagnostic, Result};

use crate::files::{error_in, write_atomically};

pub const FORMAT: u32 = 1;
pub const SUMMARY: &str = "summary.json";
pub const FINDINGS: &str = "findings";
pub const RECORD: &str = "finding.json";
pub const REPRODUCER: &str = "repro.mlir";
pub const ORIGINAL: &str = "original.mlir";
pub const REPORT: &str = "report.md";
const LOCK: &str = ".lock";
/// A finding's folder that is not yet in its place. It has one name, so a killed campaign leaves one at most.
const DRAFT: &str = ".shakedown-draft";

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Summary {
    pub format: u32,
    pub tool: String,
    pub tool_version: String,
    pub seed: u64,
    /// Where a resumed campaign goes on.
    pub next_batch: u64,
    pub programs: u64,
    pub median_ops: usize,
    /// On the clock, over all sittings.
    pub seconds: f64,
    /// The share of `seconds` that went into confirming and reducing findings.
    pub reducing_seconds: f64,
    pub findings: usize,
    pub health: Counts,
    /// The passes, options, ops and features that the tool does not take.
    pub switched_off: BTreeSet<String>,
}

/// How far the programs got.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Counts {
    pub valid: u64,
    pub compiled: u64,
    pub executed: u64,
    /// Programs that were not run, as they would most likely show a known crash or hang again.
    pub avoided: u64,
    pub ops_reached: BTreeSet<String>,
    pub classes: BTreeMap<String, u64>,
    pub diagnostics: BTreeMap<String, u64>,
    /// How many programs had each number of ops.
    pub sizes: BTreeMap<usize, u64>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Record {
    pub format: u32,
    pub id: String,
    pub kind: String,
    pub pass: String,
    pub signature: String,
    pub input_valid: bool,
    pub hits: u64,
    /// What tells this cause from others with its signature: the ops and options that the reproducer needs.
    pub features: BTreeSet<String>,
    /// Other signatures that turned out to have this cause.
    pub other_signatures: BTreeSet<String>,
    pub detail: String,
    pub ops: usize,
    /// Whether the input has what real programs seldom do, such as dead blocks or unranked types.
    pub is_odd: bool,
    /// In how many of how many runs the reproducer failed.
    pub reproduced: (usize, usize),
    /// Whether native execution showed the wrong code too; absent if that could not be tried.
    pub confirmed_natively: Option<bool>,
    /// Seconds into the campaign.
    pub found_at: f64,
}

/// A folder that this process alone writes to.
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            fs::create_dir_all(path.join(FINDINGS))?;
            let lock = File::create(path.join(LOCK))?;
            lock.try_lock().map_err(|_| io::Error::other("another campaign is writing to this folder"))?;
            Ok(lock)
        };
        Ok(Self { path: path.into(), _lock: open().map_err(|error: io::Error| error_in(path, &error))? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn save_summary(&self, summary: &Summary) -> Result<()> {
        write_json(&self.path.join(SUMMARY), summary)
    }

    pub fn save_record(&self, record: &Record) -> Result<()> {
        write_json(&finding_path(&self.path, &record.id).join(RECORD), record)
    }

    /// Adds a finding with these other files, by name, or replaces the one with its id.
    pub fn add_finding(&self, record: &Record, texts: &[(&str, &str)]) -> Result<()> {
        let target = finding_path(&self.path, &record.id);
        let failed = |error: io::Error| error_in(&target, &error);
        let inner = self.path.join(DRAFT);
        fs::create_dir_all(&inner).map_err(failed)?;
        texts.iter().try_for_each(|(name, text)| fs::write(inner.join(name), text)).map_err(failed)?;
        write_json(&inner.join(RECORD), record)?;
        if !target.exists() {
            return fs::rename(&inner, &target).map_err(failed);
        }
        // Both reproducers show the same cause, so the folder is whole after each step.
        let mut names = texts.iter().map(|&(name, _)| name).chain([RECORD]);
        names.try_for_each(|name| fs::rename(inner.join(name), target.join(name))).map_err(failed)?;
        fs::remove_dir(&inner).map_err(failed)
    }
}

pub fn finding_path(campaign: &Path, id: &str) -> PathBuf {
    campaign.join(FINDINGS).join(id)
}

/// `None` for a folder that holds no campaign yet.
pub fn read_summary(campaign: &Path) -> Result<Option<Summary>> {
    let path = campaign.join(SUMMARY);
    let summary: Option<Summary> = path.exists().then(|| read_json(&path)).transpose()?;
    match summary {
        Some(Summary { format, .. }) if format != FORMAT => {
            Err(error_in(&path, &format_args!("has format {format}, and this version reads format {FORMAT}")))
        }
        _ => Ok(summary),
    }
}

/// The findings of a campaign, in the order in which they were found.
pub fn read_records(campaign: &Path) -> Result<Vec<Record>> {
    let findings = campaign.join(FINDINGS);
    let mut records = Vec::new();
    // Archives and version control drop an empty folder.
    if !findings.exists() {
        return Ok(records);
    }
    for entry in fs::read_dir(&findings).map_err(|error| error_in(&findings, &error))? {
        let entry = entry.map_err(|error| error_in(&findings, &error))?;
        if entry.path().is_dir() {
            let id = entry.file_name().to_string_lossy().into();
            match read_json(&entry.path().join(RECORD)) {
                Ok(record) => records.push(Record { id, ..record }),
                Err(error) => crate::files::report(&format!("warning: left out: {error}\n")),
            }
        }
    }
    records.sort_by(|a: &Record, b| a.found_at.total_cmp(&b.found_at).then_with(|| a.id.cmp(&b.id)));
    Ok(records)
}

impl Counts {
    pub fn absorb(&mut self, other: Self) {
        fn add<K: Ord>(sums: &mut BTreeMap<K, u64>, more: BTreeMap<K, u64>) {
            more.into_iter().for_each(|(key, count)| *sums.entry(key).or_default() += count);
        }
        self.valid += other.valid;
        self.compiled += other.compiled;
        self.executed += other.executed;
        self.avoided += other.avoided;
        self.ops_reached.extend(other.ops_reached);
        add(&mut self.classes, other.classes);
        add(&mut self.diagnostics, other.diagnostics);
        add(&mut self.sizes, other.sizes);
    }

    pub fn programs(&self) -> u64 {
        self.sizes.values().sum()
    }

    pub fn median_ops(&self) -> usize {
        let mut left = self.programs().div_ceil(2);
        let is_middle = |&(_, &count): &(&usize, &u64)| {
            left = left.saturating_sub(count);
            left == 0
        };
        self.sizes.iter().find(is_middle).map_or(0, |(&size, _)| size)
    }

    /// `count` as a percentage of all programs.
    pub fn share(&self, count: u64) -> f64 {
        100.0 * count as f64 / self.programs().max(1) as f64
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|error| error_in(path, &error))?;
    serde_json::from_slice(&bytes).map_err(|error| error_in(path, &error))
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let text =
        serde_json::to_string_pretty(value).map_err(|error| Diagnostic::unplaced(error.to_string()))?;
    write_atomically(path, (text + "\n").as_bytes()).map_err(|error| error_in(path, &error))
}
