//! Programs from files, built once with our passes and once with upstream's. `scripts/compare-native` names the files.

use std::path::PathBuf;

use shakedown_engine::oracle::native::prints_agree;

use super::binary::{Job, Mode, Native, execute};
use super::{IDENTITY, our_output, read, upstream};

const PASSES: [&str; 3] = [IDENTITY, "--buffer-deallocation-pipeline", "--convert-bufferization-to-memref"];
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../core/tests/programs/structured.mlir");

#[test]
fn given_files_print_what_they_do_after_upstreams_passes() {
    if !upstream::is_installed() {
        return;
    }
    let files = std::env::var("SHAKEDOWN_NATIVE_FILES").unwrap_or(SAMPLE.into());
    let mut failures = 0;
    for file in files.lines().map(PathBuf::from) {
        let verdict = std::fs::read_to_string(&file).map_err(|error| error.to_string()).and_then(compare);
        failures += usize::from(verdict.is_err());
        println!("{}: {}", file.display(), verdict.unwrap_or_else(|complaint| complaint));
    }
    assert_eq!(failures, 0);
}

fn compare(text: String) -> Result<String, String> {
    let run = |text, has_valgrind| {
        execute(&[Job { text, must_free_all: true }], Mode { has_valgrind, is_large: true }).remove(0)
    };
    let original = read(&text).ok_or("is no valid program")?;
    let theirs = upstream::opt(&PASSES, &[text]).remove(0).ok_or("mlir-opt refuses it")?;
    let expected = match run(theirs, false) {
        Native::Printed(expected) if !expected.trim().is_empty() => expected,
        _ => return Err("does not run, or prints nothing, after mlir-opt".into()),
    };
    match run(our_output(&original, &PASSES).ok_or("our passes refuse it")?.to_string(), true) {
        Native::Printed(actual) if prints_agree(&expected, &actual) => {
            Ok(format!("same output ({} bytes), no leak", actual.len()))
        }
        Native::Printed(_) => Err("prints something else".into()),
        Native::Failed(report) => Err(format!("fails under valgrind\n{report}")),
        Native::NotLowered => Err("our output cannot be lowered".into()),
    }
}
