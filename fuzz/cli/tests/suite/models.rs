//! `shakedown check` on programs that are too large to run.

use shakedown_engine::oracle::CASE_SEPARATOR;

use crate::sandbox::Sandbox;

/// The input of a fixture of the symbolic checker as `model.mlir`, and its outputs as `1.mlir` and so on.
fn with_outputs() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    let parts = include_str!("../../../engine/tests/symbolic/reuse.mlir").split(CASE_SEPARATOR);
    for (number, part) in parts.enumerate() {
        sandbox.write(&if number == 0 { "model.mlir".into() } else { format!("{number}.mlir") }, part);
    }
    sandbox
}

#[test]
fn our_passes_are_proved_on_a_model() {
    let flags = "--one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline";
    with_outputs().check(
        &format!("check model.mlir -- {flags}"),
        0,
        &["ok\n  meaning: proved for all inputs"],
    );
}

#[test]
fn two_files_are_compared_and_the_fault_is_located() {
    let sandbox = with_outputs();
    sandbox.check("check model.mlir --against 1.mlir", 0, &["proved for all inputs"]);
    let phrases = [
        "wrong-code in one-shot-bufferize: changed-value\n  2.mlir:11:3: error: 'linalg.matmul' op reads operand #2",
        "2.mlir:9:3: note: the buffer was last written here",
        "model.mlir:10:8: note: the op in the input",
    ];
    sandbox.check("check model.mlir --against 2.mlir -- --one-shot-bufferize", 1, &phrases);
    sandbox.check("check model.mlir --against 6.mlir", 2, &["not judged", "symbolically"]);
    sandbox.check("check model.mlir --against missing.mlir", 2, &["missing.mlir"]);
}

#[test]
fn the_interpreter_takes_the_fuel_and_memory_that_it_is_given() {
    let program = |op| {
        format!(
            "func.func @f(%x: tensor<64xi32>) -> tensor<64xi32> {{\n%0 = arith.{op} %x, %x : tensor<64xi32>\n\
             return %0 : tensor<64xi32>\n}}"
        )
    };
    let sandbox = Sandbox::with(&[("a.mlir", &program("andi")), ("b.mlir", &program("ori"))]);
    sandbox.check("check a.mlir --against b.mlir", 0, &["on the arguments that were run"]);
    sandbox.check("check a.mlir --against b.mlir --fuel 10", 2, &["out of fuel"]);
    sandbox.check("check a.mlir --against b.mlir --max-elements 10", 2, &["over 10 elements"]);
}
