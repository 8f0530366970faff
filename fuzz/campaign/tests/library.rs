//! The library as another program uses it, on stand-ins for a tool.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use shakedown_campaign::target::{Limits, OutsideTool, Runner};
use shakedown_engine::oracle::{Flags, Kind};

#[expect(dead_code, reason = "its `main` is not called")]
#[path = "../examples/own_source.rs"]
mod example;

/// Prints its input, and with `--canonicalize` loses the sign of a shift.
const TOOL: &str = r#"text=$(cat)
case "$*" in *--canonicalize*) text=$(echo "$text" | sed s/shrsi/shrui/) ;; esac
case "$*" in *--split-input-file*) exit 1 ;; esac
echo "${text:-module}""#;

fn write_script(folder: &Path, name: &str, text: &str) -> String {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, format!("#!/bin/sh\n{text}\n")).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path.display().to_string()
}

#[test]
fn the_example_finds_wrong_code_with_its_own_programs() {
    let folder = tempfile::tempdir().unwrap();
    let tool = write_script(folder.path(), "tool", TOOL);
    let outcome = example::fuzz(&tool, folder.path().join("out").to_str().unwrap()).unwrap();
    assert_eq!((outcome.summary.programs, outcome.check_tested(&[])), (64, Ok(())));
    let [record] = &outcome.records[..] else { panic!("{:?}", outcome.records) };
    assert_eq!((record.cause.kind, record.cause.pass.as_str()), (Kind::WrongCode, "canonicalize"));
}

#[test]
fn a_campaign_in_which_nothing_gets_through_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = r#"case "$*" in *--canonicalize*) echo 'error: no licence' >&2; exit 1 ;; esac"#;
    let tool = write_script(folder.path(), "tool", &format!("{refusal}\n{TOOL}"));
    let outcome = example::fuzz(&tool, folder.path().join("out").to_str().unwrap()).unwrap();
    assert!(outcome.check_tested(&[]).unwrap_err().message.ends_with("so nothing was tested: no licence"));
}

#[test]
fn a_native_run_leaves_no_dump_behind() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, tool) = (folder.path(), write_script(folder.path(), "bin/tool", TOOL));
    write_script(
        folder,
        "bin/mlir-runner",
        r#"touch "${JITDUMPDIR:?}/dump" && echo "$JITDUMPDIR" >"$0.dumps""#,
    );
    write_script(folder, "lib/libmlir_c_runner_utils.so", "");
    write_script(folder, "lib/libmlir_runner_utils.so", "");
    let runner = Runner::beside(OutsideTool::start(&tool, Limits::default()).unwrap()).unwrap();
    assert_eq!(runner.run("func.func @main() {\n  return\n}", &Flags::default()).unwrap().death, None);
    assert!(!Path::new(fs::read_to_string(folder.join("bin/mlir-runner.dumps")).unwrap().trim()).exists());
}

#[test]
fn a_runner_that_dies_in_code_generation_has_shown_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, tool) = (folder.path(), write_script(folder.path(), "bin/tool", TOOL));
    write_script(folder, "lib/libmlir_c_runner_utils.so", "");
    write_script(folder, "lib/libmlir_runner_utils.so", "");
    let has_run = |last_words: &str| {
        write_script(folder, "bin/mlir-runner", &format!("echo '{last_words}' >&2; kill -ABRT $$"));
        let runner = Runner::beside(OutsideTool::start(&tool, Limits::default()).unwrap()).unwrap();
        runner.run("module {}", &Flags::default()).is_some()
    };
    assert!(has_run("free(): invalid pointer") && !has_run("LLVM ERROR: Cannot select"));
}
