//! A file of accepted findings: one on each line, by its id, its cause, or the start of its cause.

use std::path::Path;

use shakedown_core::Result;

use super::is_same_cause;
use crate::files::{error_in, write_atomically};
use crate::store::{Cause, Record};

const HEADER: &str = "# Findings that do not fail a run. Remove a line once its fault is fixed.\n";

#[derive(Default)]
pub struct Known {
    text: String,
}

impl Known {
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let hint = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::NotFound => error_in(path, &"no such file; `shakedown accept` writes one"),
            _ => error_in(path, &error),
        };
        std::fs::read_to_string(path).map(|text| Self { text }).map_err(hint)
    }

    /// What lies outside the pass's contract needs no line, and neither does what the reference has too.
    pub fn covers(&self, record: &Record) -> bool {
        record.outside_contract.is_some() || record.is_in_reference() || self.lists(record)
    }

    /// Another seed finds the same fault with a slightly different program, so a whole cause stands for its kin too.
    fn lists(&self, record: &Record) -> bool {
        let title = one_line(&record.cause.to_string());
        let is_kin = |cause| is_same_cause(&Record { cause, ..Record::default() }, record);
        let lines = self.text.trim_start_matches('\u{feff}').lines().map(str::trim);
        lines.filter(|line| !line.is_empty() && !line.starts_with('#')).any(|line| {
            title.starts_with(line) || record.id == line || Cause::from_title(line).is_some_and(is_kin)
        })
    }

    /// Adds `record` under the comment `headline`, unless it needs no line. Says whether it did.
    pub fn accept(&mut self, record: &Record, headline: &str) -> bool {
        if record.outside_contract.is_some() || self.lists(record) {
            return false;
        }
        if self.text.is_empty() {
            self.text = HEADER.into();
        }
        self.text += &format!("\n# {}\n", one_line(headline));
        for signature in [&record.cause.signature].into_iter().chain(&record.cause.other_signatures) {
            let cause = Cause { signature: signature.clone(), ..record.cause.clone() };
            self.text += &(one_line(&cause.to_string()) + "\n");
        }
        true
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let text = if self.text.is_empty() { HEADER } else { &self.text };
        write_atomically(path, text.as_bytes()).map_err(|error| error_in(path, &error))
    }
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
