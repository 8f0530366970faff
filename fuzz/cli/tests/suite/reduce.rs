//! `shakedown reduce`.

use rustix::process::{Pid, Signal, kill_process};
use shakedown_engine::generate::seeded_bytes;
use shakedown_engine::reduce::count_ops;
use shakedown_engine::regression;

use crate::check::ROOT;
use crate::sandbox::{Ran, Sandbox, has_mlir_opt, wait_for};

const SQUARE_ROOT_ALONE: &str =
    "module {\n  %cst = arith.constant 0.000000e+00 : f32\n  %0 = math.sqrt %cst : f32\n}\n";
const UNBUFFERIZABLE: &str = "// RUN: --buffer-hoisting --one-shot-bufferize
func.func @f(%x: f32, %t: tensor<4xf32>) -> tensor<4xi32> {
  %0 = math.sqrt %x : f32
  %1 = tensor.bitcast %t : tensor<4xf32> to tensor<4xi32>
  return %1 : tensor<4xi32>
}";

#[test]
fn a_crash_shrinks_to_one_pass_and_becomes_a_lit_test_once() {
    let sandbox = Sandbox::with(&[("a.mlir", ROOT)]).with_tool("kill -SEGV $$");
    sandbox.check(
        "reduce a.mlir --tool ./tool -o b.mlir --save root",
        0,
        &["reduced 6 ops to 3 ops", "saved"],
    );
    assert_eq!(sandbox.read("b.mlir").unwrap(), format!("// RUN: --buffer-hoisting\n{SQUARE_ROOT_ALONE}"));
    let test = sandbox.read("regressions/root.mlir").unwrap();
    assert!(
        test.starts_with("// RUN: tool %s --buffer-hoisting | tool || not tool %s")
            && test.ends_with(SQUARE_ROOT_ALONE),
        "{test}"
    );
    assert_eq!(regression::check(&test), Ok(()));
    sandbox.check("reduce b.mlir --tool ./tool --save again", 0, &["not saved again"]);
    assert_eq!(
        (sandbox.read("regressions/again.mlir"), sandbox.read("a.mlir").unwrap().as_str()),
        (None, ROOT)
    );
}

#[test]
fn another_failure_is_not_taken_for_the_same() {
    let fault = r#"case "$text" in *arith.mulf*) kill -SEGV $$ ;; *) kill -ABRT $$ ;; esac"#;
    let sandbox = Sandbox::with(&[("a.mlir", ROOT)]).with_tool(fault);
    sandbox.check("reduce a.mlir --tool ./tool", 0, &["arith.mulf", "SIGSEGV", "to 4 ops"]);
}

#[test]
fn a_message_of_our_passes_is_kept_and_saved_as_a_failing_file() {
    let sandbox = Sandbox::with(&[("a.mlir", UNBUFFERIZABLE)]);
    sandbox.check("reduce a.mlir", 1, &["does not fail", "--match"]);
    sandbox.check(
        "reduce a.mlir --match \"'tensor.bitcast' op\" --save bitcast",
        0,
        &["// RUN: --one-shot-bufferize\n", "to 4 ops"],
    );
    let file = sandbox.read("regressions/bitcast.mlir").unwrap();
    assert!(regression::check(&file).unwrap_err().contains("+    // expected-error@below"));
}

#[test]
fn a_script_gets_the_candidate_in_three_ways() {
    let script = "#!/bin/sh\ngrep -q math.sqrt a.mlir && cmp -s a.mlir \"$1\" && cmp -s a.mlir -\n";
    let sandbox = Sandbox::with(&[("a.mlir", ROOT), ("test.sh", script), ("unrunnable.sh", "")]);
    sandbox.check("reduce a.mlir --test test.sh", 0, &[SQUARE_ROOT_ALONE]);
    sandbox.check("reduce a.mlir --test false", 1, &["the script does not exit 0"]);
    sandbox.check("reduce a.mlir --test unrunnable.sh", 2, &["cannot run the script"]);
}

#[test]
fn an_artifact_is_read_as_its_target_reads_it() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("artifacts/bufferize/crash-1", seeded_bytes(1, 0, 512));
    sandbox.check(
        "reduce artifacts/bufferize/crash-1 --test 'grep -q func.func'",
        0,
        &["--one-shot-bufferize", "to 2 ops"],
    );
}

#[test]
fn no_file_is_overwritten_or_written_out_of_place() {
    let sandbox = Sandbox::with(&[("a.mlir", ROOT), ("regressions/taken.mlir", "mine")]);
    sandbox.check("reduce a.mlir --match sqrt -o ./a.mlir", 2, &["never overwritten"]);
    sandbox.check("reduce a.mlir --match sqrt --save ../a", 2, &["takes a name"]);
    sandbox.check("reduce a.mlir --match sqrt --save taken", 2, &["choose another name", "math.sqrt"]);
    assert_eq!(
        (sandbox.read("a.mlir").unwrap(), sandbox.read("regressions/taken.mlir").unwrap()),
        (ROOT.into(), "mine".into())
    );
}

#[test]
fn ctrl_c_leaves_the_best_result_so_far() {
    // Once a candidate without the product has been accepted, the script stalls.
    let script = r#"#!/bin/sh
        if [ -f "$SANDBOX/b.mlir" ] && ! grep -q mulf "$SANDBOX/b.mlir"; then touch "$SANDBOX/stalled"; sleep 600; fi
        grep -q math.sqrt a.mlir"#;
    let sandbox = Sandbox::with(&[("a.mlir", ROOT), ("test.sh", script)]);
    let shakedown = sandbox.start("reduce a.mlir --test test.sh --timeout 600 -o b.mlir");
    wait_for(|| sandbox.read("stalled"));
    kill_process(Pid::from_child(&shakedown), Signal::INT).unwrap();
    let Ran(code, text) = shakedown.into();
    assert!(code == Some(130) && text.contains("best result so far"), "{code:?}: {text}");
    let best = sandbox.read("b.mlir").unwrap();
    assert!(best.contains("math.sqrt") && count_ops(&best) < count_ops(ROOT), "{best}");
}

#[test]
fn a_broken_promise_that_nobody_bears_out_is_left_whole() {
    let sandbox = Sandbox::with(&[("a.mlir", &format!("// MUST-REJECT:\n{ROOT}"))]);
    sandbox.check("reduce a.mlir", 0, &["left as it is", "reduced 6 ops to 6 ops"]);
}

#[test]
fn mlir_opt_reads_and_prints_a_dialect_that_we_do_not_know() {
    let program = "func.func @f(%x: index) -> index {
      %0 = shape.add %x, %x : index, index -> index
      %1 = shape.mul %0, %0 : index, index -> index
      %2 = shape.add %1, %x : index, index -> index
      return %2 : index
    }";
    if has_mlir_opt() {
        let arguments = "reduce a.mlir --tool mlir-opt-22 --match arith.muli -- --convert-shape-to-std";
        let text =
            Sandbox::with(&[("a.mlir", program)]).check(arguments, 0, &["= shape.mul %", "6 lines to "]);
        assert!(!text.contains("shape.add"), "{text}");
    }
}
