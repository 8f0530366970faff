//! The driver of `shakedown opt`: its flags, its files and its exit codes.

use crate::sandbox::{Ran, Sandbox};

const VALID: &str = "func.func @f(%t: tensor<2xf32>) -> tensor<2xf32> {\n  return %t : tensor<2xf32>\n}\n";
const INVALID: &str = "func.func @g() -> i1 {\n  return\n}\n";

fn sandbox() -> Sandbox {
    Sandbox::with(&[("valid.mlir", VALID), ("invalid.mlir", INVALID)])
}

#[test]
fn flags_take_one_dash_or_two() {
    let sandbox = sandbox();
    for flags in [
        "--one-shot-bufferize=bufferize-function-boundaries --verify-each=false --mlir-disable-threading",
        "-one-shot-bufferize=bufferize-function-boundaries -verify-each=0 -o -",
        "-p 'builtin.module(one-shot-bufferize{bufferize-function-boundaries})'",
    ] {
        sandbox.check(&format!("opt {flags} valid.mlir"), 0, &["func.func @f(%arg0: memref<2xf32"]);
    }
    sandbox.check("opt valid.mlir -mlir-print-op-generic", 0, &[r#""func.return"(%arg0)"#]);
    sandbox.check("opt valid.mlir --mlir-print-debuginfo", 0, &[r#"loc("valid.mlir":2:3)"#]);
    sandbox.check(
        "opt valid.mlir --mlir-timing --buffer-hoisting",
        0,
        &["Parser", "buffer-hoisting", "Total"],
    );
    sandbox.check(
        "opt --help",
        0,
        &["--split-input-file", "--one-shot-bufferize", "allow-unknown-ops", "Example"],
    );
}

#[test]
fn bad_flags_are_named_with_the_nearest_match() {
    let sandbox = sandbox();
    sandbox.check(
        "opt valid.mlir --one-shot-buferize",
        1,
        &["valid.mlir:0:0: error:", "'one-shot-bufferize'?"],
    );
    sandbox.check("opt -split-inputfile", 1, &["<stdin>:0:0: error:", "'split-input-file'?"]);
    sandbox.check("opt -o out.mlir valid.mlir --verify-each=maybe", 1, &["valid.mlir:0:0: error:", "maybe"]);
}

#[test]
fn input_that_is_not_text_is_explained() {
    let sandbox = sandbox();
    let inputs: [(&[u8], _); 3] =
        [(b"ML\xefR\x0d", "bytecode"), (b"\xff\xfem\0", "UTF-16"), (b"\n// caf\xe9", "line 2, column 7")];
    for (bytes, cause) in inputs {
        sandbox.write("input", bytes);
        sandbox.check("opt input", 1, &["input:0:0: error:", cause]);
    }
    sandbox.check("opt absent.mlir", 1, &["absent.mlir:0:0: error: cannot read"]);
}

#[test]
fn an_output_file_is_replaced_only_on_success() {
    let sandbox = sandbox();
    sandbox.write("out.mlir", "earlier");
    sandbox.check("opt invalid.mlir -o out.mlir", 1, &["invalid.mlir:2:3: error:", "  return\n  ^"]);
    assert_eq!(sandbox.read("out.mlir").unwrap(), "earlier");
    assert_eq!(sandbox.check("opt valid.mlir -o out.mlir", 0, &[]), "");
    assert_eq!(sandbox.read("out.mlir").unwrap(), sandbox.check("opt valid.mlir", 0, &[]));
    sandbox.check("opt valid.mlir -o absent/out.mlir", 1, &["cannot write 'absent/out.mlir'"]);
}

#[test]
fn parts_of_a_split_file_stand_alone_and_keep_their_line_numbers() {
    let sandbox = sandbox();
    sandbox.write("parts.mlir", [VALID, INVALID, VALID].join("// -----\n"));
    let output = sandbox.check("opt parts.mlir --split-input-file", 1, &["parts.mlir:6:3: error:"]);
    assert_eq!(output.matches("func.func @f").count(), 2);
}

#[test]
fn expected_diagnostics_decide_the_exit_code() {
    let sandbox = sandbox();
    let expecting = |program| format!("// expected-error @+2 {{{{has 0 operands}}}}\n{program}");
    sandbox.write("met.mlir", expecting(INVALID));
    sandbox.write("unmet.mlir", expecting(VALID));
    sandbox.check("opt met.mlir --verify-diagnostics", 0, &[]);
    sandbox.check("opt unmet.mlir --verify-diagnostics", 1, &["unmet.mlir:1:4: error:", "was not produced"]);
    sandbox.check("opt invalid.mlir --verify-diagnostics", 1, &["unexpected error"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = sandbox();
    // More than a pipe holds, so that the write cannot finish before the pipe closes.
    sandbox.write("long.mlir", format!("module attributes {{test.text = \"{}\"}} {{}}", "a".repeat(1 << 20)));
    let mut child = sandbox.start("opt long.mlir");
    drop(child.stdout.take());
    let Ran(code, messages) = child.into();
    assert_eq!((code, messages.as_str()), (Some(0), ""));
}
