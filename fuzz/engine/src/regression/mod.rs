//! Regression files: a reduced case as text, with what our passes are expected to make of it.
//!
//! All but the program is in comments, so any `mlir-opt` can read the file. It passes when no oracle finds a
//! fault and the result is the expected one; blessing never writes down a fault.

mod expectation;
mod lit;

use shakedown_core::syntax::split_cases;

use crate::oracle::{self, CASE_SEPARATOR, Case, Compiler, Ending, Finding, diff, directive};
use expectation::Outcome;
pub use lit::{LitCheck, lit_test};

/// Set this environment variable to 1 to have the test runner write each expectation.
pub const BLESS_SWITCH: &str = "SHAKEDOWN_BLESS";

const FORMAT: &str = "FORMAT";
const VERSION: &str = "1";
/// A test for another compiler's suite. Our passes must keep their contract on it, and nothing more.
const LIT_VERSION: &str = "1, lit";
const FAULT: &str = "FAULT";

/// A new file, with no expectation yet. `fault` says what went wrong.
pub fn new_file(case: &Case, fault: &str) -> String {
    format!("{}{}", preamble(VERSION, fault), case)
}

/// Whether `file` was saved for `finding`.
pub fn is_about(file: &str, finding: &Finding) -> bool {
    stated(file, FAULT) == Some(&comment_text(&finding.title()))
}

/// Whether `file` is a test for another compiler, with passes that we do not have.
pub fn is_foreign(file: &str) -> bool {
    stated(file, FORMAT) == Some(LIT_VERSION)
        && Case::read(file).iter().any(|(_, case)| case.flags.pipeline().is_err())
}

/// Runs `file` through all oracles and against its expectations. The error is for a person.
pub fn check(file: &str) -> Result<(), String> {
    let blessed = bless(file)?;
    if blessed == file {
        return Ok(());
    }
    Err(format!(
        "{}\nIf the new result is right, run this test again with {BLESS_SWITCH}=1.",
        diff(file, &blessed)
    ))
}

/// `file` with what happens now in place of each expectation that is not met. An error if an oracle objects.
pub fn bless(file: &str) -> Result<String, String> {
    match (stated(file, FORMAT), stated(file, FAULT)) {
        (Some(VERSION), Some(_)) => {
            split_cases(file).into_iter().map(|part| bless_part(&file[part])).collect()
        }
        (Some(LIT_VERSION), Some(_)) => {
            Case::read(file).iter().try_for_each(|(_, case)| observe(case).map(drop))?;
            Ok(file.into())
        }
        (Some(other), Some(_)) => {
            Err(format!("the file has format {other}, and this runner reads format {VERSION}"))
        }
        _ => Err(format!(
            "a regression file has the lines `// {FORMAT}: {VERSION}` and `// {FAULT}: what went wrong`"
        )),
    }
}

fn bless_part(part: &str) -> Result<String, String> {
    let own_lines = part.strip_prefix(CASE_SEPARATOR).unwrap_or(part);
    let [(_, case)] = &Case::read(own_lines)[..] else {
        return Err(format!("a case has one RUN line; put `{CASE_SEPARATOR}` before the next"));
    };
    if observe(&case.with_program(part))?.is_expected_by(part) {
        return Ok(part.into());
    }
    let bare = case.with_program(expectation::strip(part));
    Ok(observe(&bare)?.added_to(&bare.program))
}

/// What our passes make of `case`, unless an oracle objects.
fn observe(case: &Case) -> Result<Outcome, String> {
    match oracle::judge(case, Compiler::Own).map_err(|error| error.to_string())?.ending {
        Ending::Failed(finding) => Err(finding.to_string()),
        Ending::Rejected(error) | Ending::Refused(error) => Ok(Outcome::Error(error)),
        Ending::Compiled => match oracle::compile(case, Compiler::Own) {
            Ok(Some(output)) => Ok(Outcome::Output(output)),
            _ => Err("the passes got through once, but not a second time".into()),
        },
    }
}

fn stated<'a>(file: &'a str, name: &str) -> Option<&'a str> {
    file.lines().find_map(|line| directive(line, name))
}

fn preamble(version: &str, fault: &str) -> String {
    format!("// {FORMAT}: {version}\n// {FAULT}: {}\n", comment_text(fault))
}

/// `text` as one line in which neither we nor lit nor FileCheck can find a directive.
fn comment_text(text: &str) -> String {
    let mut line = String::new();
    for c in text.trim().replace("expected-", "expected ").replace(CASE_SEPARATOR, "//").chars() {
        if ":.".contains(c) && line.ends_with(|last: char| last.is_ascii_uppercase() || last == '}') {
            line.push(' ');
        }
        line.push(if c.is_control() { ' ' } else { c });
    }
    line
}
