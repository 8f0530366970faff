//! A campaign folder: `summary.json`, and `findings/ID/` for each finding.
//!
//! A finding appears by one rename, and a file is replaced by one, so the folder is whole however the process ends.
//! Nothing else in the folder is touched.

mod evidence;
mod record;
mod summary;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use shakedown_core::{Diagnostic, Result};

use crate::files::{error_in, read_json, read_program, write_json};
pub use evidence::{Evidence, Native, NativeVerdict, Reference};
pub use record::{Cause, Record};
pub use summary::{Changes, Counts, MutatorYield, Summary};

/// Fields that a reader does not know are ignored, and those that a file lacks get their defaults.
pub const FORMAT: u32 = 1;
pub const SUMMARY: &str = "summary.json";
pub const RECORD: &str = "finding.json";
pub const REPRODUCER: &str = "repro.mlir";
pub const OUTPUT: &str = "output.mlir";
pub const ORIGINAL: &str = "original.mlir";
pub const REPORT: &str = "report.md";
const FINDINGS: &str = "findings";
const LOCK: &str = ".lock";
/// A finding's folder that is not yet in its place. It has one name, so a killed campaign leaves one at most.
const DRAFT: &str = ".shakedown-draft";

/// A folder that this process alone writes to.
pub(crate) struct Store {
    path: PathBuf,
    _lock: File,
    pub summary: Summary,
    /// By id, the records that have changed since the last save.
    changed: BTreeMap<String, Record>,
    added: Vec<Record>,
}

#[derive(Default)]
pub struct Findings {
    /// In the order in which they were found.
    pub records: Vec<Record>,
    /// What is wrong with those that cannot be read, which keep no other from being used.
    pub damaged: Vec<Diagnostic>,
}

impl Store {
    /// Starts a campaign on `tool`, or resumes the one at `path`. Another `seed` starts again from its first batch.
    pub fn open(path: &Path, tool: &str, seed: Option<u64>) -> Result<(Self, Findings)> {
        let failed = |error: io::Error| error_in(path, &error);
        fs::create_dir_all(path.join(FINDINGS)).map_err(failed)?;
        let lock = File::options().append(true).create(true).open(path.join(LOCK)).map_err(failed)?;
        lock.try_lock().map_err(|_| error_in(path, &"another campaign is writing to this folder"))?;
        let mut summary = read_summary(path)?.unwrap_or_else(|| {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            let (seed, started) = (now.as_millis() as u64, now.as_secs().try_into().ok());
            Summary { format: FORMAT, tool: tool.into(), seed, started, ..Summary::default() }
        });
        if summary.tool != tool {
            return Err(error_in(
                path,
                &format_args!("holds a campaign on `{}`; choose another --out", summary.tool),
            ));
        }
        summary.stamp = stamp(path).unwrap_or_default();
        if let Some(seed) = seed
            && seed != summary.seed
        {
            (summary.seed, summary.next_batch) = (seed, 0);
        }
        let store =
            Self { path: path.into(), _lock: lock, summary, changed: BTreeMap::new(), added: Vec::new() };
        Ok((store, read_findings(path)?))
    }

    /// Adds a finding with these other files, by name, or replaces the one with its id.
    pub fn add(&mut self, record: &Record, texts: &[(&str, String)]) -> Result<()> {
        let (draft, target) = (self.path.join(DRAFT), finding_path(&self.path, &record.id));
        let failed = |error: io::Error| error_in(&target, &error);
        self.changed.remove(&record.id);
        fs::create_dir_all(&draft).map_err(failed)?;
        texts.iter().try_for_each(|(name, text)| fs::write(draft.join(name), text)).map_err(failed)?;
        write_json(&draft.join(RECORD), record)?;
        if !target.exists() {
            self.added.push(record.clone());
            return fs::rename(&draft, &target).map_err(failed);
        }
        if texts.iter().any(|&(name, _)| name == REPRODUCER) {
            // The new reproducer may have no output.
            fs::remove_file(target.join(OUTPUT)).ok();
        }
        // Both reproducers show the same cause, so the folder is whole after each step.
        for name in texts.iter().map(|&(name, _)| name).chain([RECORD]) {
            fs::rename(draft.join(name), target.join(name)).map_err(failed)?;
        }
        fs::remove_dir(&draft).map_err(failed)
    }

    pub fn reproducer(&self, id: &str) -> Result<String> {
        let path = finding_path(&self.path, id).join(REPRODUCER);
        read_program(&path).map_err(|error| error_in(&path, &error))
    }

    /// Has the next save write `record`.
    pub fn update(&mut self, record: &Record) {
        self.changed.insert(record.id.clone(), record.clone());
    }

    /// Brings the folder up to date, and returns the findings that are new since the last time.
    pub fn save(&mut self) -> Result<Vec<Record>> {
        for (id, record) in std::mem::take(&mut self.changed) {
            write_json(&finding_path(&self.path, &id).join(RECORD), &record)?;
        }
        let summary = &mut self.summary;
        (summary.programs, summary.median_ops) = (summary.health.programs(), summary.health.median_ops());
        write_json(&self.path.join(SUMMARY), summary)?;
        Ok(std::mem::take(&mut self.added))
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
        _ => Ok(summary.map(|it| Summary { ran_here: stamp(campaign).as_ref() == Some(&it.stamp), ..it })),
    }
}

/// When the lock was made, which no archive or copy can bring along.
fn stamp(campaign: &Path) -> Option<String> {
    let lock = fs::symlink_metadata(campaign.join(LOCK)).ok()?;
    Some(format!("{}.{}.{}", lock.ino(), lock.ctime(), lock.ctime_nsec()))
}

pub fn read_findings(campaign: &Path) -> Result<Findings> {
    let (folder, mut findings) = (campaign.join(FINDINGS), Findings::default());
    // Archives and version control drop an empty folder.
    if !folder.exists() {
        return Ok(findings);
    }
    for entry in fs::read_dir(&folder).map_err(|error| error_in(&folder, &error))? {
        let entry = entry.map_err(|error| error_in(&folder, &error))?;
        if entry.path().is_dir() {
            let id = entry.file_name().to_string_lossy().into();
            match read_json(&entry.path().join(RECORD)) {
                Ok(record) => findings.records.push(Record { id, ..record }),
                Err(error) => findings.damaged.push(error),
            }
        }
    }
    findings.records.sort_by(|a, b| a.found_at.total_cmp(&b.found_at).then_with(|| a.id.cmp(&b.id)));
    Ok(findings)
}

/// `path` itself, or the `.mlir` files under it; of a finding's folder, only the reproducer.
pub fn find_programs(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    if path.join(RECORD).exists() {
        return Ok(vec![path.join(REPRODUCER)]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        // Links to folders are not followed, since they may form a cycle.
        if !is_hidden
            && (entry.file_type()?.is_dir()
                || entry.path().is_file() && entry.path().extension() == Some("mlir".as_ref()))
        {
            files.extend(find_programs(&entry.path())?);
        }
    }
    files.sort();
    Ok(files)
}
