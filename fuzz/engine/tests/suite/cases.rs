//! `RUN` lines, flags and signatures.

use shakedown_engine::oracle::{Case, Flags, Promise, normalize};

fn check_run_line(line: &str, expected: &str) {
    let flags = Flags::from_run_line(line);
    assert_eq!(flags.to_string(), expected);
    assert_eq!(Flags::from_run_line(expected), flags);
}

#[test]
fn run_lines_give_their_passes() {
    check_run_line("-cse --one-shot-bufferize='a  b=1'", r#"--cse --one-shot-bufferize="a b=1""#);
    check_run_line("mlir-opt %s -split-input-file -cse 2>&1 | FileCheck %s --check-prefix=A", "--cse");
    check_run_line(
        "opt <%s -cse 2>&1 >%t --mlir-to-bgv < in.mlir -sccp|FileCheck -v",
        "--cse --mlir-to-bgv --sccp",
    );
    check_run_line("--tag='name=a|b' ; --cse", r#"--tag="name=a|b""#);
    check_run_line("-allow-unregistered-dialect --verify-diagnostics", "--allow-unregistered-dialect");
    check_run_line(
        "--pass-pipeline='builtin.module(cse,inline{max-iterations=2})'",
        "--cse --inline=max-iterations=2",
    );
    check_run_line(
        "-pass-pipeline 'builtin.module(func.func(cse,sccp))'",
        r#"--pass-pipeline="builtin.module(func.func(cse),func.func(sccp))""#,
    );
}

#[test]
fn run_lines_give_no_program_path_or_plugin() {
    check_run_line("other-tool @arguments.txt input.mlir -o out.mlir --o=out.mlir --cse > log", "--cse");
    check_run_line(
        "--load-pass-plugin=a.so --load a.so --mlir-pass-pipeline-crash-reproducer=r --cse",
        "--cse",
    );
    check_run_line("--snapshot-op-locations='filename=notes tag=a'", "--snapshot-op-locations=tag=a");
    check_run_line("--inline='default-pipeline=snapshot-op-locations{filename=notes}'", "--inline");
    check_run_line("--cse && other-tool --sccp", "--cse");
}

#[test]
fn a_file_has_a_case_for_each_run_line_of_each_part() {
    let file = "// RUN: -a \\\n// RUN: -cse\n// RUN: --sccp\nx\n// -----\n// MUST-SUCCEED:\ny\n";
    let cases = Case::read(&file.replace("-a ", "--inline "));
    let found: Vec<_> =
        cases.iter().map(|(line, case)| (*line, case.flags.to_string(), case.promise)).collect();
    let expected =
        [(1, "--inline --cse", Promise::None), (1, "--sccp", Promise::None), (6, "", Promise::MustSucceed)];
    assert_eq!(found, expected.map(|(line, flags, promise)| (line, flags.to_string(), promise)));
    assert_eq!(cases[1].1.to_string(), "// RUN: --sccp\nx\n");
    assert_eq!(cases[2].1.to_string(), "// RUN:\n// MUST-SUCCEED:\ny\n");
}

#[test]
fn a_pipe_into_the_same_tool_adds_its_passes() {
    check_run_line("my-opt %s --cse | my-opt --sccp | FileCheck %s | my-opt --inline", "--cse --sccp");
    check_run_line("my-opt %s --cse | other-opt --sccp", "--cse");
}

#[test]
fn definitions_are_put_into_run_lines() {
    let file = "// DEFINE: %{pass} = --cse\n// DEFINE: %{compile} = my-opt %s \\\n// DEFINE: %{pass}\n\
                // RUN: %{compile} | FileCheck %s\n// REDEFINE: %{pass} = --sccp\n// RUN: %{compile}\nx\n";
    let flags: Vec<String> = Case::read(file).iter().map(|(_, case)| case.flags.to_string()).collect();
    assert_eq!(flags, ["--cse", "--sccp"]);
}

#[test]
fn the_run_line_of_a_lit_test_holds_for_all_its_parts() {
    let cases = Case::read("// RUN: mlir-opt %s --cse --split-input-file\nx\n// -----\ny\n");
    assert_eq!(cases.iter().map(|(_, case)| case.flags.to_string()).collect::<Vec<_>>(), ["--cse", "--cse"]);
}

#[test]
fn signatures_keep_the_cause_and_lose_the_program() {
    let cast = "'memref.cast' op operand N type '_' is not '_'";
    assert_eq!(
        normalize("'memref.cast' op operand #0 type 'memref<?xf32, affine_map<(d0) -> (d0)>>' is not 'i1'"),
        cast
    );
    assert_eq!(
        normalize("'memref.cast' op operand #12 type '!quant.uniform<i8:f32, 1.0>' is not 'index'"),
        cast
    );
    assert_eq!(normalize("index -3 of %v2 in @f is past [4, 8]\nmore"), "index N of _ in _ is past _");
}

#[test]
fn every_kind_of_line_ending_gives_the_same_cases() {
    let file = "// RUN: --buffer-hoisting\nmodule {}\n// -----\n// RUN: --expand-realloc\nmodule {}\n";
    for ending in ["\r\n", "\r"] {
        assert_eq!(Case::read(&file.replace('\n', ending)), Case::read(file));
    }
    assert_eq!(Case::read(file)[1].1.flags.pass_names(), ["expand-realloc"]);
}
