//! The cases in the file to reduce: MLIR text, or the bytes that libFuzzer gave to a fuzz target.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Case, catch_panic};
use shakedown_engine::target::Target;

use crate::files;

/// How libFuzzer's names for its artifacts begin.
const ARTIFACT_PREFIXES: [&str; 6] = ["crash-", "timeout-", "oom-", "leak-", "slow-unit-", "minimized-from-"];

/// For an artifact of an unknown target, the case that each target makes of it.
pub fn read_cases(path: &Path, target: Option<Target>) -> Result<Vec<Case>> {
    let targets = target.map_or_else(|| likely_targets(path), |target| vec![target]);
    if targets.is_empty() {
        return Ok(Case::read(&files::read_program(path)?).into_iter().map(|(_, case)| case).collect());
    }
    let bytes =
        fs::read(path).map_err(|error| Diagnostic::unplaced(format!("cannot read the input: {error}")))?;
    let case_for = |target: Target| {
        let case = catch_panic(|| target.subject(&bytes).to_case());
        case.map_err(|crash| Diagnostic::unplaced(format!("it makes no program to reduce: {}", crash.detail)))
    };
    targets.into_iter().map(case_for).collect()
}

/// None for text. cargo-fuzz keeps artifacts in a folder that is named after their target.
fn likely_targets(path: &Path) -> Vec<Target> {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let folder = path.parent().and_then(Path::file_name).and_then(OsStr::to_str);
    match folder.and_then(Target::named) {
        _ if name.ends_with(".mlir") => Vec::new(),
        Some(target) => vec![target],
        None if ARTIFACT_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => Target::ALL.into(),
        None => Vec::new(),
    }
}
