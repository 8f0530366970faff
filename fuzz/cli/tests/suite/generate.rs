//! `shakedown gen`.

use std::process::Command;

use crate::sandbox::{Sandbox, has_mlir_opt};

/// How many of the `count` programs of `shakedown gen ARGUMENTS` are rejected by `mlir-opt-22`.
fn rejected_upstream(arguments: &str, count: usize) -> usize {
    let programs = Sandbox::with(&[]).check(&format!("gen --count {count} {arguments}"), 0, &[]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, programs).unwrap();
    let flags = ["--split-input-file", "--allow-unregistered-dialect"];
    let output = Command::new("mlir-opt-22").args(flags).arg(file.path()).output().unwrap();
    assert!(output.status.code().is_some(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8_lossy(&output.stdout);
    count - printed.split("// -----").filter(|part| part.contains("module")).count()
}

#[test]
fn a_seed_gives_the_same_runnable_files() {
    let sandbox = Sandbox::with(&[]);
    for (folder, seed) in [("a", 5), ("b", 5), ("c", 6)] {
        sandbox.check(&format!("gen --out {folder} --count 3 --seed {seed} --family tensor"), 0, &[]);
    }
    let [first, again, other] =
        ["a", "b", "c"].map(|folder| sandbox.read(&format!("{folder}/00002.mlir")).unwrap());
    assert!(first.starts_with("// RUN: --") && first == again && first != other);
    assert_eq!(sandbox.read("a/00003.mlir"), None);
    sandbox.check("run a/00002.mlir", 0, &[]);
    sandbox.check("check a", 0, &["3 checked"]);
}

#[test]
fn stats_tell_valid_programs_from_near_valid_ones() {
    let sandbox = Sandbox::with(&[]);
    sandbox.check("gen --count 10 --stats", 0, &["valid:            10 (100.0%)", "findings: 0"]);
    sandbox.check("gen --count 10 --stats --near-valid", 0, &["valid:            0 (0.0%)"]);
}

#[test]
fn bad_arguments_are_named() {
    let sandbox = Sandbox::with(&[("file", "")]);
    sandbox.check("gen --without whle", 2, &["did you mean 'while'"]);
    sandbox.check("gen --mlir 9", 2, &["from 16 on"]);
    sandbox.check("gen --out file", 2, &["cannot write file/00000.mlir"]);
}

#[test]
fn upstream_agrees_on_what_is_valid() {
    if has_mlir_opt() {
        assert_eq!(rejected_upstream("", 200), 0);
        assert_eq!(rejected_upstream("--near-valid", 100), 100);
    }
}

#[test]
fn an_older_release_gets_no_op_that_it_lacks() {
    let sandbox = Sandbox::with(&[]);
    for (version, op) in [(19, "memref.distinct_objects"), (16, "gpu.host_unregister")] {
        assert!(sandbox.check("gen --seed 1 --count 500", 0, &[]).contains(op));
        assert!(!sandbox.check(&format!("gen --seed 1 --count 500 --mlir {version}"), 0, &[]).contains(op));
    }
}
