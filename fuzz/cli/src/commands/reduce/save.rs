//! `--save`: turns a reduced case into a regression file, or into a lit test for an outside tool.

use std::fs;
use std::path::{Path, PathBuf};

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{self, Case, Finding, Kind, quote};
use shakedown_engine::regression::{self, LitCheck};

use super::goal::Goal;
use crate::files;
use crate::tool::Target;

pub enum Saved {
    New(PathBuf),
    /// This file has the finding already.
    Before(PathBuf),
}

const FOLDER: &str = "regressions";

/// Where the file for `name` goes: in the nearest `regressions` folder at or above the current one.
pub fn path_for(name: &str) -> Result<PathBuf> {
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
pub fn save(path: &Path, case: &Case, goal: &Goal, target: &Target) -> Result<Saved> {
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
fn still_shows(file: &str, finding: &Finding, target: &Target) -> bool {
    let fails = |case| {
        target
            .prepare(case, &[])
            .and_then(|case| target.judge(&case))
            .is_ok_and(|verdict| verdict.finding().is_some())
    };
    regression::is_about(file, finding) && Case::read(file).into_iter().any(|(_, case)| fails(case))
}

fn file_text(case: &Case, goal: &Goal, target: &Target) -> Result<String> {
    let fault = match goal {
        Goal::Finding(finding) => finding.title(),
        Goal::Message(text) => format!("says \"{text}\""),
        Goal::Script(_) => "a test script picked this out".into(),
    };
    if target.is_own {
        return Ok(regression::new_file(case, &fault));
    }
    let output = oracle::compile(case, target.compiler())?.unwrap_or_default();
    let verdict = target.judge(case)?;
    let check = match (goal, verdict.finding()) {
        (Goal::Message(text), _) => LitCheck::LacksMessage(text),
        (_, Some(found)) if found.kind == Kind::WrongCode => {
            LitCheck::OutputChanges { output: &output, reason: &found.detail }
        }
        _ => LitCheck::Survives,
    };
    Ok(regression::lit_test(case, &fault, &name_in_suite(target.tool.command()), &check))
}

/// A suite knows its tool with no folder and no version: `/usr/bin/mlir-opt-22` is `mlir-opt`.
fn name_in_suite(command: &[String]) -> String {
    let program = command[0].rsplit('/').next().unwrap_or_default();
    let unversioned =
        program.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('-').unwrap_or(program);
    let words = [unversioned].into_iter().chain(command[1..].iter().map(String::as_str));
    words.map(quote).collect::<Vec<_>>().join(" ")
}
