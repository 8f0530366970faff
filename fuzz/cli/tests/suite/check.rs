//! `shakedown check`, and the running of outside tools.

use rustix::process::{Pid, test_kill_process};

use crate::sandbox::{Sandbox, has_mlir_opt, wait_for};

pub const ROOT: &str = "// RUN: --buffer-hoisting --one-shot-bufferize=allow-unknown-ops
func.func @f(%a: f32, %b: f32) -> f32 {
  %0 = arith.addf %a, %b : f32
  %1 = math.sqrt %0 : f32
  %2 = arith.mulf %1, %a : f32
  return %2 : f32
}
";
const RECORD: &str = r#"{"kind": "crash", "input_valid": true}"#;
/// Starts a process that outlives its parent, and writes down its id.
const LINGER: &str = "sleep 600 & echo $! >draft; mv draft lingering";

fn with_fault(fault: &str) -> Sandbox {
    Sandbox::with(&[("a.mlir", ROOT)]).with_tool(fault)
}

fn wait_until_lingering_ends(sandbox: &Sandbox) {
    let id: i32 = sandbox.read("lingering").unwrap().trim().parse().unwrap();
    let is_gone = || test_kill_process(Pid::from_raw(id).unwrap()).is_err();
    // In a Linux container, there may be nothing that reaps it.
    let is_zombie = || std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|it| it.contains(") Z"));
    wait_for(|| (is_gone() || is_zombie()).then_some(()));
}

#[test]
fn each_case_and_run_line_is_judged() {
    let unknown = "// RUN: --allow-unregistered-dialect --buffer-hoisting\nfunc.func @g() {\n\"a.b\"() : () -> ()\nreturn\n}";
    let file = format!("// RUN: --buffer-hoisting\n{ROOT}// -----\n{unknown}\n// -----\nnonsense");
    let phrases = [
        "cases/a.mlir:1: ok\n",
        ":10: not judged: its meaning was not compared",
        "\n  not applied: meaning",
        ":16: not judged: invalid input",
        "4 checked: 2 ok, 2 not judged",
    ];
    Sandbox::with(&[("cases/a.mlir", &file), ("cases/notes.txt", "")]).check("check cases", 2, &phrases);
}

#[test]
fn given_flags_replace_those_of_the_file() {
    let sandbox = Sandbox::with(&[("a.mlir", &ROOT.replace("--buffer-hoisting", "--no-such-pass\n// RUN:"))]);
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
        Sandbox::with(&[("a.mlir", &ROOT.replace("-ops", "-ops -o written > written"))]).with_tool(":");
    sandbox.check("check a.mlir --tool ./tool", 0, &["1 ok"]);
    assert_eq!(sandbox.read("written"), None);
}

#[test]
fn a_run_line_keeps_its_passes_after_a_redirection() {
    let sandbox = with_fault("kill -SEGV $$");
    sandbox.write("a.mlir", ROOT.replace("RUN:", "RUN: tool <%s"));
    sandbox.check("check a.mlir --tool ./tool", 1, &["crash in buffer-hoisting"]);
    sandbox.write("a.mlir", ROOT.replace("RUN:", "RUN: tool --mlir-to-ckks"));
    sandbox.check("check a.mlir --tool ./tool", 2, &["lists no pass 'mlir-to-ckks'"]);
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
#[cfg(target_os = "linux")]
fn too_much_memory_ends_a_run() {
    let hoard = "hoard=$(yes | head -c 100000000); sleep 600";
    with_fault(hoard).check(
        "check a.mlir --tool ./tool --max-memory 48 --timeout 60",
        1,
        &["runaway memory"],
    );
}

#[test]
fn too_much_output_or_time_ends_a_run() {
    with_fault("yes").check("check a.mlir --tool ./tool --max-output 1", 1, &["runaway output"]);
    let sandbox = with_fault(&format!("{LINGER}; wait"));
    sandbox.check("check a.mlir --tool ./tool --timeout 1", 1, &["hang in buffer-hoisting: does not end"]);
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
        sandbox.write(&format!("findings/{id}/finding.json"), RECORD);
        sandbox.write(&format!("findings/{id}/original.mlir"), ROOT);
        sandbox.write(&format!("findings/{id}/repro.mlir"), program);
    }
    let phrases = ["1/repro.mlir:1: still fails: crash", "2/repro.mlir:1: fixed", "2 checked"];
    sandbox.check("check findings --tool ./tool", 1, &phrases);
    sandbox.check("check findings/2 --tool ./tool -- --buffer-loop-hoisting", 0, &["repro.mlir:1: ok"]);
}

#[test]
fn only_allow_partial_accepts_a_case_whose_meaning_was_not_compared() {
    let sandbox = Sandbox::with(&[
        ("no-pass.mlir", &ROOT.replace("RUN:", "")),
        ("no-function.mlir", "// RUN: --buffer-hoisting\n"),
        (
            "traps.mlir",
            &ROOT.replace("  return", "%no = arith.constant false\ncf.assert %no, \"no\"\nreturn"),
        ),
        ("unreadable.mlir", "// RUN: --buffer-hoisting\nnonsense"),
        ("expected.mlir", "// expected-error@below {{nonsense}}\nnonsense"),
    ]);
    for (file, cause) in
        [("no-pass", "no pass"), ("no-function", "no function"), ("traps", "the input traps")]
    {
        sandbox.check(&format!("check {file}.mlir"), 2, &["1 not judged", cause]);
        sandbox.check(&format!("check {file}.mlir --allow-partial"), 0, &["1 ok in part", cause]);
    }
    sandbox.check("check unreadable.mlir --allow-partial", 2, &["not judged: invalid input"]);
    sandbox.check("check expected.mlir", 0, &["as the case expects"]);
}

#[test]
fn output_in_the_llvm_dialect_is_judged() {
    if has_mlir_opt() {
        let arguments = "check a.mlir --tool mlir-opt-22 -- --convert-func-to-llvm";
        Sandbox::with(&[("a.mlir", ROOT)]).check(arguments, 0, &["meaning: the same on the arguments"]);
    }
}

#[test]
fn output_that_cannot_be_run_is_not_ok() {
    if has_mlir_opt() {
        let arguments = "check a.mlir --tool mlir-opt-22 -- --convert-func-to-spirv";
        Sandbox::with(&[("a.mlir", ROOT)]).check(arguments, 2, &["@f: cannot run a 'spirv.func'"]);
    }
}

#[test]
fn a_flag_that_is_passed_on_and_a_shared_empty_slice_are_no_faults() {
    let program = "// RUN: --buffer-deallocation-simplification
    func.func @keeps(%m: memref<i8>, %owned: i1) -> i1 {
        %flag = bufferization.dealloc (%m : memref<i8>) if (%owned) retain (%m : memref<i8>)
        return %flag : i1
    }
// -----
    // RUN: --one-shot-bufferize=bufferize-function-boundaries
    func.func @overlaps(%t: tensor<?xi8>, %n: index, %part: tensor<?xi8>) -> tensor<?xi8> {
        %r = scf.forall (%i) in (300) shared_outs(%out = %t) -> tensor<?xi8> {
            %s = tensor.extract_slice %part[0] [%n] [1] : tensor<?xi8> to tensor<?xi8>
            scf.forall.in_parallel { tensor.parallel_insert_slice %s into %out[0] [%n] [1] : tensor<?xi8> into tensor<?xi8> }
        }
        return %r : tensor<?xi8>
    }";
    if has_mlir_opt() {
        Sandbox::with(&[("a.mlir", program)]).check(
            "check a.mlir --tool mlir-opt-22 --allow-partial",
            0,
            &["2 checked"],
        );
    }
}

#[test]
fn what_upstream_allows_is_listed_apart() {
    let program = "func.func @f(%t: tensor<1xi8>, %x: i8) {
        %p = tensor.pad %t low[1] high[0] { ^bb(%i: index): vector.print %x : i8  tensor.yield %x : i8 } : tensor<1xi8> to tensor<2xi8>
        return
    }";
    if has_mlir_opt() {
        let phrases =
            ["a.mlir:1: outside the pass's contract: 'tensor.pad' is pure", "cse gives: changed-effects"];
        Sandbox::with(&[("a.mlir", program)]).check("check a.mlir --tool mlir-opt-22 -- --cse", 0, &phrases);
    }
}

#[test]
fn a_pass_is_nested_where_the_tool_wants_it() {
    if has_mlir_opt() {
        let arguments = "check a.mlir --tool mlir-opt-22 -- --affine-loop-tile --affine-loop-unroll --cse";
        Sandbox::with(&[("a.mlir", ROOT)]).check(arguments, 0, &["1 checked: 1 ok\n"]);
    }
}

#[test]
fn a_report_on_standard_output_is_no_invalid_output() {
    if has_mlir_opt() {
        let tool = "#!/bin/sh\ncase \"$*\" in *cse*) echo 'Cost: 3' ;; esac\nexec mlir-opt-22 \"$@\"\n";
        let sandbox = Sandbox::with(&[("tool", tool), ("f.mlir", "func.func @f() { return }")]);
        sandbox.check(
            "check --tool ./tool f.mlir -- --cse",
            2,
            &["not judged", "prints more than the program"],
        );
    }
}

#[test]
fn a_tool_that_fails_on_all_input_has_fixed_nothing() {
    for (fault, cause) in
        [("echo 'error: no licence' >&2; exit 1", "no licence"), ("exit 0", "printed no output")]
    {
        let sandbox = Sandbox::with(&[("f/repro.mlir", ROOT), ("f/finding.json", RECORD)]);
        sandbox.with_broken_tool(fault).check(
            "check f --tool ./tool",
            2,
            &["even on an empty program", cause],
        );
    }
    with_fault("exit 0").check("check a.mlir --tool ./tool", 2, &["not judged: the tool printed no output"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_pause_is_no_hang() {
    let pause = "setsid -f sh -c \"sleep 2; kill -CONT $$\"; kill -STOP $$";
    with_fault(pause).check("check a.mlir --tool ./tool --timeout 1 -- --buffer-hoisting", 0, &["1 ok"]);
}

#[test]
fn a_hang_must_come_again() {
    let once = "[ -e stalled ] || { touch stalled; sleep 600; }";
    with_fault(once).check("check a.mlir --tool ./tool --timeout 1", 0, &["1 ok"]);
    with_fault("while :; do :; done").check("check a.mlir --tool ./tool --timeout 0.5", 1, &["does not end"]);
}
