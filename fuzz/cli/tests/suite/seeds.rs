//! Campaigns on a user's own tests, and wrong code in dialects that we cannot run.

use crate::sandbox::{Sandbox, has_mlir_opt};

/// `shape` stands in for a user's dialect.
const SUM: &str = "func.func @f(%a: index, %b: index) -> index {
  %unused = shape.mul %a, %a : index, index -> index
  %sum = shape.add %a, %b : index, index -> index
  return %sum : index
}
";
const FAULTY_CSE: &str = "#!/bin/sh
case $* in *--cse*) out=$(mlir-opt-22 \"$@\"); code=$?; printf '%s\\n' \"$out\" | sed s/shape.add/shape.mul/; exit $code ;; esac
exec mlir-opt-22 \"$@\"
";

fn with_seeds() -> Sandbox {
    Sandbox::with(&[
        ("tool", FAULTY_CSE),
        ("seeds/cse.mlir", &format!("// RUN: my-opt %s --cse --split-input-file\n{SUM}// -----\nnonsense\n")),
        ("seeds/emit.mlir", &format!("// RUN: my-translate %s --emit-c\n{SUM}")),
        ("seeds/lower.mlir", &format!("// RUN: my-opt %s --convert-shape-to-std\n{SUM}")),
    ])
}

#[test]
fn each_case_is_used_or_has_its_reason_and_a_lowering_is_suggested() {
    if !has_mlir_opt() {
        return;
    }
    let sandbox = with_seeds();
    let text = sandbox.run("fuzz --tool mlir-opt-22 --seeds seeds --seed 1 --batches 8 --jobs 1").1;
    let phrases = [
        "3 of 4 cases were used, and the tool rejects 1",
        "       2   100%             0  as-written",
        "other-passes",
        "all-mutants",
        "in shape, try --lower-with --convert-shape-to-std",
    ];
    assert!(phrases.iter().all(|phrase| text.contains(phrase)), "{text}");
    let reasons = sandbox.read("campaign/skipped-seeds.txt").unwrap();
    assert!(
        reasons.contains("seeds/cse.mlir:8: skipped: the tool rejects it: custom op 'nonsense'"),
        "{reasons}"
    );
    assert!(
        reasons.contains("emit.mlir:1: runs with other tests' passes: `mlir-opt-22` lists no pass 'emit-c'")
    );
}

#[test]
fn wrong_code_in_another_dialect_is_found_and_reduced_through_its_lowering() {
    if !has_mlir_opt() {
        return;
    }
    let (sandbox, lowered) = (with_seeds(), "--lower-with --convert-shape-to-std");
    sandbox.write("sum.mlir", SUM);
    sandbox.check("check --tool ./tool sum.mlir -- --cse", 2, &["not judged"]);
    sandbox.check(&format!("check --tool mlir-opt-22 {lowered} sum.mlir -- --cse"), 0, &["ok"]);
    let finding = ["wrong-code in cse: changed-value", "The fault may be the lowering's"];
    sandbox.check("check --tool ./tool --lower-with convert-shape-to-std sum.mlir -- --cse", 1, &finding);
    sandbox.check(
        &format!("fuzz --tool ./tool {lowered} --seeds seeds --batches 1 --jobs 1"),
        1,
        &finding[..1],
    );
    let folder =
        std::fs::read_dir(sandbox.path().join("campaign/findings")).unwrap().next().unwrap().unwrap().path();
    let reproducer = std::fs::read_to_string(folder.join("repro.mlir")).unwrap();
    assert!(reproducer.contains("shape.add") && !reproducer.contains("shape.mul"), "{reproducer}");
}

#[test]
fn a_lowering_that_differs_from_run_to_run_blames_no_pass() {
    const UNSTEADY: &str = "#!/bin/sh
case $* in *shape-to-std*) out=$(mlir-opt-22 \"$@\"); code=$?; printf '%s\\n' \"$out\" | sed \"s/4711/$$/\"; exit $code ;; esac
exec mlir-opt-22 \"$@\"
";
    const SIZE: &str = "func.func @f(%a: index) -> index {
  %size = arith.constant 4711 : index
  %sum = shape.add %a, %size : index, index -> index
  return %sum : index
}";
    if has_mlir_opt() {
        Sandbox::with(&[("tool", UNSTEADY), ("size.mlir", SIZE)]).check(
            "check --tool ./tool --lower-with convert-shape-to-std size.mlir -- --cse",
            2,
            &["not judged", "two lowerings of the input differ"],
        );
    }
}

#[test]
fn a_tool_that_does_not_start_is_explained_by_the_last_line_of_its_error() {
    let usage = "#!/bin/sh\necho 'usage: tool [-p PASSES]' >&2; echo \"tool: error: unrecognized arguments: $1\" >&2; exit 2";
    let traceback = "#!/bin/sh\nprintf 'Traceback (most recent call last):\\n  File\\nImportError: no mlir\\n' >&2; exit 1";
    let sandbox = Sandbox::with(&[("usage", usage), ("traceback", traceback)]);
    sandbox.check("fuzz --tool ./usage", 2, &["unrecognized arguments: --mlir-print-op-generic"]);
    sandbox.check("fuzz --tool ./traceback", 2, &["ImportError: no mlir"]);
}

#[test]
fn a_pass_that_writes_files_is_not_taken_from_a_test() {
    if !has_mlir_opt() {
        return;
    }
    let sandbox = with_seeds();
    sandbox.write(
        "seeds/writes.mlir",
        format!("// RUN: my-opt %s --snapshot-op-locations=filename=left\n{SUM}"),
    );
    sandbox.run("fuzz --tool mlir-opt-22 --seeds seeds --seed 1 --batches 8 --jobs 1");
    let reasons = sandbox.read("campaign/skipped-seeds.txt").unwrap();
    assert!(reasons.contains("the pass 'snapshot-op-locations' may write files"), "{reasons}");
    assert_eq!(sandbox.read("left"), None);
}
