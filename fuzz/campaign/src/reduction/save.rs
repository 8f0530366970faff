//! Turns a reduced case into a regression file, or into a lit test for an outside tool.

use std::fs;
use std::path::{Path, PathBuf};

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Case, Finding};
use shakedown_engine::regression;

use super::goal::Goal;
use crate::files;
use crate::target::Target;

pub enum Saved {
    New(PathBuf),
    /// This file has the finding already.
    Before(PathBuf),
}

const FOLDER: &str = "regressions";

/// Where the file for `name` goes: in the nearest `regressions` folder at or above the current one.
pub fn save_path(name: &str) -> Result<PathBuf> {
    let name = name.strip_suffix(".mlir").unwrap_or(name);
    if !name.starts_with(char::is_alphanumeric)
        || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    {
        return Err(Diagnostic::unplaced(format!(
            "--save takes a name of letters, digits and dashes, not '{name}'"
        )));
    }
    let current = std::env::current_dir().unwrap_or_default();
    let above = current.ancestors().skip(1).map(|folder| folder.join(FOLDER));
    let existing = [FOLDER.into()].into_iter().chain(above).find(|folder| folder.is_dir());
    Ok(existing.unwrap_or(FOLDER.into()).join(format!("{name}.mlir")))
}

/// Writes `case` to `path`, unless its folder has the finding already. It replaces no file.
pub fn save(path: &Path, case: &Case, goal: &Goal, target: &dyn Target) -> Result<Saved> {
    let text = file_text(case, goal, target)?;
    let folder = path.parent().unwrap_or(Path::new(FOLDER));
    fs::create_dir_all(folder).map_err(|error| files::error_in(folder, &error))?;
    for entry in fs::read_dir(folder).map_err(|error| files::error_in(folder, &error))?.flatten() {
        let Ok(saved) = fs::read_to_string(entry.path()) else { continue };
        if saved == text || matches!(goal, Goal::Finding(finding) if still_shows(&saved, finding, target)) {
            return Ok(Saved::Before(entry.path()));
        }
    }
    if path.exists() {
        return Err(Diagnostic::unplaced(format!(
            "{} holds another case; choose another name",
            path.display()
        )));
    }
    files::write_atomically(path, text.as_bytes()).map_err(|error| files::error_in(path, &error))?;
    Ok(Saved::New(path.into()))
}

/// Once a file passes, a finding with the same title has another cause.
fn still_shows(file: &str, finding: &Finding, target: &dyn Target) -> bool {
    let fails = |case| {
        target
            .prepare(case, &[])
            .and_then(|case| target.judge(&case))
            .is_ok_and(|verdict| verdict.finding().is_some())
    };
    regression::is_about(file, finding) && Case::read(file).into_iter().any(|(_, case)| fails(case))
}

fn file_text(case: &Case, goal: &Goal, target: &dyn Target) -> Result<String> {
    let fault = match goal {
        Goal::Finding(finding) => finding.title(),
        Goal::Message(text) => format!("says \"{text}\""),
        Goal::Script(_) => "a test script picked this out".into(),
    };
    target.test_file(case, &fault, if let Goal::Message(text) = goal { Some(text) } else { None })
}
