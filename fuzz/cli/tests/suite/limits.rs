//! Every command that reads programs names a limit that is passed, and works at it, under a cap on memory.

use std::fs::File;
use std::process::Command;

use shakedown_core::limits::*;

use crate::sandbox::{Ran, SHAKEDOWN, Sandbox};

const READERS: [&str; 5] = [
    "opt seeds/a.mlir --buffer-hoisting",
    "run seeds/a.mlir",
    "check --allow-partial seeds/a.mlir",
    "reduce seeds/a.mlir",
    "fuzz --seeds seeds --batches 1 --jobs 1",
];

/// `command` is for a shell, with `$0` for the program.
fn run_capped(sandbox: &Sandbox, command: &str) -> Ran {
    const CAP_IN_KIB: usize = 2 << 20;
    let script = format!("ulimit -v {CAP_IN_KIB}; {command}");
    Ran::from(
        Command::new("sh").args(["-c", &script, SHAKEDOWN]).current_dir(sandbox.path()).output().unwrap(),
    )
}

#[track_caller]
fn check_refusal(sandbox: &Sandbox, limit: Limit) {
    for reader in READERS {
        let Ran(code, text) = run_capped(sandbox, &format!("exec \"$0\" {reader}"));
        assert!(matches!(code, Some(0..=2)) && text.contains(limit.name), "{reader}: {code:?}: {text}");
    }
}

fn with_main(body: &str) -> Sandbox {
    let program = format!("// RUN: --buffer-hoisting\nfunc.func @main() {{\n{body}\nreturn\n}}\n");
    Sandbox::with(&[("seeds/a.mlir", &program)])
}

fn nest(open: &str, inside: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inside, &close.repeat(depth)].concat()
}

fn regions(depth: usize) -> String {
    format!("%c = arith.constant true\n{}", nest("scf.if %c {\n", "", "}\n", depth - 1))
}

fn noted(attribute: &str) -> String {
    format!("%n = arith.constant {{note = {attribute}}} true")
}

#[test]
fn past_a_limit_every_command_names_it() {
    let far = 100_000;
    for (limit, body) in [
        (REGION_NESTING, regions(far)),
        (ATTRIBUTE_NESTING, noted(&nest("[", "", "]", far))),
        (ATTRIBUTE_NESTING, noted(&nest("tuple<", "i1", ">", far))),
        (AFFINE_NESTING, noted(&format!("affine_map<(i) -> ({})>", nest("(", "i", ")", far)))),
        (RANK, noted(&format!("tensor<{}i8>", "1x".repeat(far)))),
    ] {
        check_refusal(&with_main(&body), limit);
    }
}

#[test]
fn aliases_are_refused_unexpanded() {
    let doubling: String = (1..200).map(|level| format!("#a{level} = [#a{0}, #a{0}]\n", level - 1)).collect();
    let program = format!("// RUN: --buffer-hoisting\n#a0 = 1\n{doubling}");
    check_refusal(&Sandbox::with(&[("seeds/a.mlir", &program)]), ALIAS_EXPANSION);
}

#[test]
fn too_long_an_input_is_refused_from_a_file_and_from_a_pipe() {
    let sandbox = with_main("");
    File::create(sandbox.path().join("seeds/a.mlir")).unwrap().set_len(FILE_SIZE.most as u64 + 1).unwrap();
    check_refusal(&sandbox, FILE_SIZE);
    let Ran(code, text) = run_capped(&sandbox, "cat /dev/zero | \"$0\" opt");
    assert!(code == Some(1) && text.contains(FILE_SIZE.name), "{code:?}: {text}");
}

#[test]
fn at_the_limits_no_thread_overflows_its_stack() {
    let map = format!("affine_map<(i) -> ({})>", nest("(", "i", ")", AFFINE_NESTING.most - 1));
    let attribute = nest("[", &map, "]", ATTRIBUTE_NESTING.most - 3);
    let sandbox = with_main(&format!("{}\n{}", noted(&attribute), regions(REGION_NESTING.most)));
    sandbox.check("run seeds/a.mlir", 0, &[]);
    let passes =
        "--one-shot-bufferize --buffer-loop-hoisting --buffer-deallocation-pipeline --gpu-kernel-outlining";
    sandbox.check(
        &format!("check --allow-partial seeds/a.mlir seeds/a.mlir --jobs 2 --timeout 600 -- {passes}"),
        0,
        &["2 checked: 2 ok"],
    );
    sandbox.check("reduce seeds/a.mlir --jobs 2 --timeout 600 --match scf.if", 0, &["scf.if"]);
}
