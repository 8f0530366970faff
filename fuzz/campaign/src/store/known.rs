//! A file of accepted findings: one on each line, by its id or by the start of its title.

use std::path::Path;

use shakedown_core::Result;

use super::Record;
use crate::files::error_in;

#[derive(Default)]
pub struct Known(Vec<String>);

impl Known {
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let text = std::fs::read_to_string(path).map_err(|error| error_in(path, &error))?;
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        Ok(Self(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from).collect()))
    }

    /// What lies outside the pass's contract needs no line.
    pub fn covers(&self, record: &Record) -> bool {
        let title = record.cause.to_string();
        record.outside_contract.is_some()
            || self.0.iter().any(|line| title.starts_with(line) || record.id == *line)
    }
}
