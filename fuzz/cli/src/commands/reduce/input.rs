//! The cases in the file to reduce.

use std::path::Path;

use shakedown_core::Result;
use shakedown_engine::oracle::Case;

use crate::files;

pub fn read_cases(path: &Path, _fuzz_target: Option<&str>) -> Result<Vec<Case>> {
    Ok(Case::read(&files::read_program(path).map_err(|error| files::error_in(path, &error))?)
        .into_iter()
        .map(|(_, case)| case)
        .collect())
}
