//! `shakedown check`, and the running of outside tools.

use crate::sandbox::{Sandbox, wait_for};

pub const ROOT: &str = "// RUN: --buffer-hoisting --one-shot-bufferize=allow-unknown-ops
func.func @f(%a: f32, %b: f32) -> f32 {
  %0 = arith.addf %a, %b : f32
  %1 = math.sqrt %0 : f32
  %2 = arith.mulf %1, %a : f32
  return %2 : f32
}
";
/// Starts a process that outlives its parent, and writes down its id.
const LINGER: &str = "sleep 600 & echo $! >draft; mv draft lingering";

fn with_fault(fault: &str) -> Sandbox {
    Sandbox::with(&[("a.mlir", ROOT)]).with_tool(fault)
}

fn wait_until_lingering_ends(sandbox: &Sandbox) {
    let id = sandbox.read("lingering").unwrap();
    let state = || std::fs::read_to_string(format!("/proc/{}/stat", id.trim())).unwrap_or_default();
    // A zombie has ended too, even if nothing reaps it.
    wait_for(|| {
        state().rsplit(") ").next().is_none_or(|rest| rest.is_empty() || rest.starts_with('Z')).then_some(())
    });
}

#[test]
fn each_case_and_run_line_is_judged() {
    let unknown = "// RUN: --allow-unregistered-dialect --buffer-hoisting\nfunc.func @g() {\n\"a.b\"() : () -> ()\nreturn\n}";
    let file = format!("// RUN: --buffer-hoisting\n{ROOT}// -----\n{unknown}\n// -----\nnonsense");
    let phrases = [
        "cases/a.mlir:1: ok\n",
        ":10: ok, in part\n  not applied: meaning",
        ":16: invalid input",
        "4 checked: 2 ok",
    ];
    Sandbox::with(&[("cases/a.mlir", &file), ("cases/notes.txt", "")]).check("check cases", 0, &phrases);
}

#[test]
fn given_flags_replace_those_of_the_file() {
    let sandbox = Sandbox::with(&[("a.mlir", "// RUN: --no-such-pass\n// RUN: --nor-this\n")]);
    sandbox.check("check a.mlir", 2, &["not judged: unknown pass 'no-such-pass'"]);
    sandbox.check("check a.mlir -- --buffer-hoisting", 0, &["1 checked: 1 ok"]);
}

#[test]
fn what_cannot_be_checked_is_never_a_pass() {
    let sandbox = Sandbox::with(&[("a.mlir", ROOT), ("empty/notes.txt", ""), ("b.mlir", "// RUN: --odd")])
        .with_tool(":");
    sandbox.check("check missing.mlir", 2, &["cannot read"]);
    sandbox.check("check empty", 2, &["no .mlir file"]);
    sandbox.check("check a.mlir --tool ./missing", 2, &["cannot run `./missing`"]);
    sandbox.check("check a.mlir --tool true", 2, &["does not work like mlir-opt"]);
    sandbox.check("check b.mlir --tool ./tool", 2, &["lists no pass 'odd'"]);
}

#[test]
fn a_run_line_names_no_output_file() {
    let sandbox =
        Sandbox::with(&[("a.mlir", "// RUN: --buffer-hoisting -o written > written\n")]).with_tool(":");
    sandbox.check("check a.mlir --tool ./tool", 0, &["1 ok"]);
    assert_eq!(sandbox.read("written"), None);
}

#[test]
fn crashes_and_wrong_code_are_findings() {
    with_fault("kill -SEGV $$").check(
        "check a.mlir --tool ./tool",
        1,
        &["crash in buffer-hoisting: SIGSEGV"],
    );
    with_fault("echo 'LLVM ERROR: no 12' >&2; exit 1").check(
        "check a.mlir --tool ./tool",
        1,
        &["LLVM ERROR: no N"],
    );
    let miscompile = r#"text=$(printf '%s' "$text" | sed s/mulf/subf/)"#;
    with_fault(miscompile).check("check a.mlir --tool ./tool", 1, &["wrong-code in buffer-hoisting"]);
}

#[test]
fn each_limit_ends_a_run() {
    with_fault("yes").check("check a.mlir --tool ./tool --max-output 1", 1, &["runaway output"]);
    let hoard = "hoard=$(yes | head -c 100000000); sleep 600";
    with_fault(hoard).check(
        "check a.mlir --tool ./tool --max-memory 48 --timeout 60",
        1,
        &["runaway memory"],
    );
    let sandbox = with_fault(&format!("{LINGER}; wait"));
    sandbox.check("check a.mlir --tool ./tool --timeout 3", 1, &["hang in buffer-hoisting: does not end"]);
    wait_until_lingering_ends(&sandbox);
}

#[test]
fn nothing_outlives_a_tool_that_ends() {
    let sandbox = with_fault(&format!("{LINGER}; exit 3"));
    sandbox.check("check a.mlir --tool ./tool", 1, &["exit code 3"]);
    wait_until_lingering_ends(&sandbox);
}

#[test]
fn nothing_outlives_shakedown_when_it_is_killed() {
    let sandbox = with_fault(&format!("{LINGER}; wait"));
    let mut shakedown = sandbox.start("check a.mlir --tool ./tool --timeout 600");
    wait_for(|| sandbox.read("lingering"));
    shakedown.kill().and_then(|()| shakedown.wait()).unwrap();
    wait_until_lingering_ends(&sandbox);
}

#[test]
fn a_findings_folder_tells_what_is_fixed() {
    let sandbox = with_fault("kill -ABRT $$");
    for (id, program) in [("1", ROOT.to_string()), ("2", ROOT.replace("sqrt", "absf"))] {
        sandbox.write(&format!("findings/{id}/finding.json"), "{}");
        sandbox.write(&format!("findings/{id}/original.mlir"), ROOT);
        sandbox.write(&format!("findings/{id}/repro.mlir"), program);
    }
    let phrases = ["1/repro.mlir:1: still fails: crash", "2/repro.mlir:1: fixed", "2 checked"];
    sandbox.check("check findings --tool ./tool", 1, &phrases);
}
