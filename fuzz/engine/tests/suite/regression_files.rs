//! The life of a regression file: saved, failing, blessed, and failing again when the result changes.

use shakedown_engine::oracle::{Case, Flags, Promise};
use shakedown_engine::regression::{LitCheck, bless, check, lit_test, new_file};

const DECLARATION: &str = "func.func private @f(i32)\n";
const INVALID: &str = "func.func @f() {\n  return %missing : i32\n}\n";

fn saved(program: &str) -> String {
    new_file(&Case::new(program, Flags::default()), "it broke")
}

#[test]
fn output_is_blessed_and_a_change_shows_as_a_diff() {
    let blessed = bless(&saved(DECLARATION)).unwrap();
    assert!(
        blessed.ends_with("\n\n// OUTPUT:\n// | module {\n// |   func.func private @f(i32)\n// | }\n"),
        "{blessed}"
    );
    assert!(check(&saved(DECLARATION)).is_err());
    assert_eq!(check(&blessed), Ok(()));
    let complaint = check(&blessed.replacen("i32", "i64", 1)).unwrap_err();
    assert!(
        complaint.contains("-// |   func.func private @f(i32)\n+// |   func.func private @f(i64)\n"),
        "{complaint}"
    );
}

#[test]
fn an_error_is_expected_at_its_line() {
    let blessed = bless(&saved(INVALID)).unwrap();
    assert!(blessed.contains("{\n  // expected-error@below {{"), "{blessed}");
    assert_eq!(check(&blessed), Ok(()));
    assert_eq!(check(&saved(&INVALID.replace("i32\n", "i32 // expected-error {{}}\n"))), Ok(()));
    assert!(check(&blessed.replace("@below", "@above")).is_err());
    assert!(check(&blessed.replace("{{", "{{another ")).is_err());
}

#[test]
fn each_part_has_its_own_expectation() {
    let blessed = bless(&format!("{}// -----\n{INVALID}", saved(DECLARATION))).unwrap();
    assert!(blessed.contains("// | }\n// -----\nfunc.func @f() {\n  // expected-error"), "{blessed}");
    assert_eq!(check(&blessed), Ok(()));
}

#[test]
fn a_fault_cannot_be_blessed() {
    let file =
        new_file(&Case { program: INVALID.into(), promise: Promise::Valid, ..Case::default() }, "it broke");
    assert!(bless(&file).unwrap_err().starts_with("wrongly-rejected"));
}

#[test]
fn the_format_is_checked() {
    assert!(check(DECLARATION).unwrap_err().contains("// FORMAT: 1"));
    assert!(check(&saved(DECLARATION).replace("FORMAT: 1", "FORMAT: 2")).unwrap_err().contains("format 2"));
}

#[test]
fn a_message_cannot_add_a_run_line() {
    let case = Case::new(DECLARATION, Flags::parse(&["--cse"]));
    let test = lit_test(&case, "said\n// RUN: other", "mlir-opt", &LitCheck::LacksMessage("RUN: other"));
    assert_eq!(
        test.lines().filter(|line| line.contains("RUN:")).collect::<Vec<_>>(),
        [
            "// RUN: mlir-opt %s --cse 2>&1 | FileCheck %s || not mlir-opt %s --cse --verify-each=false 2>&1 | FileCheck %s"
        ]
    );
}
