//! `shakedown opt --tool`: command lines that mix our passes with those of `mlir-opt`.

use std::io::Write;
use std::process::{Command, Stdio};

use shakedown_campaign::target::{Limits, OutsideTool, Runner};

use crate::sandbox::{SHAKEDOWN, Sandbox, has_mlir_opt, is_installed};

const OPT: &str = "opt --tool mlir-opt-22";
/// Has custom syntax that only the tool reads, and a constant that is large enough to elide.
const MODEL: &str = "func.func @f(%t: tensor<4xf32>) -> tensor<4xf32> {
  %w = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %s = tosa.add %t, %w : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %s : tensor<4xf32>
}
";
const PLAIN: &str = "func.func @g(%x: i32) -> i32 {\n  %y = arith.addi %x, %x : i32\n  return %x : i32\n}\n";
const LOWER: &str = "-p 'builtin.module(func.func(tosa-to-linalg),one-shot-bufferize{bufferize-function-boundaries},\
                     func.func(buffer-hoisting,convert-linalg-to-loops))'";

fn sandbox() -> Option<Sandbox> {
    has_mlir_opt().then(|| Sandbox::with(&[("model.mlir", MODEL), ("plain.mlir", PLAIN)]))
}

#[test]
fn without_a_tool_an_error_says_to_add_one() {
    let sandbox = Sandbox::with(&[
        ("model.mlir", MODEL),
        ("plain.mlir", PLAIN),
        ("dialect.mlir", r#""my.op"() : () -> ()"#),
    ]);
    sandbox.write("bytecode", b"ML\xefR\x0d");
    for arguments in
        ["plain.mlir --cse", "plain.mlir -p 'builtin.module(cse)'", "model.mlir", "bytecode", "dialect.mlir"]
    {
        assert!(!sandbox.check(&format!("opt {arguments}"), 1, &["--tool"]).contains("did you mean"));
    }
}

#[test]
fn each_stretch_of_other_passes_is_one_run_of_the_tool() {
    let Some(sandbox) = sandbox() else { return };
    sandbox.write("tool", "#!/bin/sh\necho \"$*\" >>log\nexec mlir-opt-22 \"$@\"\n");
    sandbox.write("flags", "--cse\r\n'--canonicalize=max-iterations=3 top-down=false'");
    let output = sandbox.check(
        "opt plain.mlir @flags --buffer-hoisting --tool=./tool -convert-arith-to-llvm",
        0,
        &["@g"],
    );
    let log = sandbox.read("log").unwrap();
    let runs: Vec<&str> = log.lines().filter(|&run| run != "--help").collect();
    assert!(!output.contains("addi") && !log.contains("hoisting") && runs.len() == 2, "{output}{log}");
    assert!(
        runs[0].contains("--cse --canonicalize=max-iterations=3 top-down=false")
            && runs[1].contains("-to-llvm")
    );
    // Nothing here needs the tool.
    sandbox.check("opt --tool ./absent plain.mlir --buffer-hoisting", 0, &["arith.addi"]);
    sandbox.check("opt --tool ./absent plain.mlir --buffer-hoisting --cse", 1, &["cannot run `./absent`"]);
}

#[test]
fn locations_survive_and_printing_flags_wait_for_the_end() {
    let Some(sandbox) = sandbox() else { return };
    let output = sandbox.check(
        &format!("{OPT} model.mlir {LOWER} --mlir-print-debuginfo --mlir-print-local-scope"),
        0,
        &[],
    );
    assert!(
        output.lines().any(|line| line.contains("arith.addf") && line.ends_with(r#"loc("model.mlir":3:8)"#)),
        "{output}"
    );
    // Constants that were elided on the way could not be folded.
    sandbox.write(
        "fold.mlir",
        MODEL.replace("tosa.add %t, %w : (tensor<4xf32>, tensor<4xf32>) ->", "arith.addf %w, %w :"),
    );
    let flags = "--cse --buffer-hoisting --canonicalize --mlir-elide-elementsattrs-if-larger 2";
    for dumps in ["", "--mlir-print-ir-after-all"] {
        let output = sandbox.check(&format!("{OPT} fold.mlir {flags} {dumps} -o out.mlir"), 0, &[]);
        assert_eq!(output.matches("IR Dump After").count(), if dumps.is_empty() { 0 } else { 3 });
        assert!(
            sandbox
                .read("out.mlir")
                .is_some_and(|text| text.contains("__elided__") && !text.contains("addf"))
        );
    }
}

#[test]
fn bytecode_goes_in_and_out_through_pipes() {
    let Some(sandbox) = sandbox() else { return };
    sandbox.check(&format!("{OPT} model.mlir --emit-bytecode -o model.bc"), 0, &[]);
    let mut command = Command::new(SHAKEDOWN);
    command.args(shlex::split(&format!("{OPT} {LOWER} --emit-bytecode")).unwrap());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&std::fs::read(sandbox.path().join("model.bc")).unwrap()).unwrap();
    let bytecode = child.wait_with_output().unwrap().stdout;
    assert!(bytecode.starts_with(b"ML\xefR"));
    sandbox.write("out.bc", bytecode);
    sandbox.check(
        &format!("{OPT} out.bc --mlir-print-debuginfo"),
        0,
        &["memref.store", r#"loc("model.mlir":3:8)"#],
    );
    sandbox.check(&format!("{OPT} model.bc --one-shot-bufferize"), 1, &["model.mlir:3:8: error: 'tosa.add'"]);
}

#[test]
fn errors_of_either_side_point_into_the_input_and_keep_the_output_file() {
    let Some(sandbox) = sandbox() else { return };
    sandbox.write("out.mlir", "earlier");
    sandbox.write("parts.mlir", [PLAIN, MODEL, &MODEL.replace("%t, %w", "%t, %v"), PLAIN].join("// -----\n"));
    let flags = "parts.mlir --split-input-file --cse --one-shot-bufferize";
    let errors = [
        "parts.mlir:8:8: error: 'tosa.add' op was not bufferized",
        "  %s = tosa.add %t, %w",
        "parts.mlir:14:21: error: use of undeclared",
    ];
    assert_eq!(sandbox.check(&format!("{OPT} {flags}"), 1, &errors).matches("func.func @g").count(), 2);
    sandbox.check(&format!("{OPT} {flags} -o out.mlir"), 1, &[]);
    sandbox.check(&format!("{OPT} parts.mlir --cse -o out.mlir"), 1, &["error:"]);
    sandbox.check(&format!("{OPT} plain.mlir --buffer-hoisting --csee -o out.mlir"), 1, &["--csee"]);
    sandbox.write("dies", "#!/bin/sh\nkill -SEGV $$\n");
    sandbox.check(
        "opt --tool ./dies plain.mlir -p 'builtin.module(one-shot-bufferize,cse)' -o out.mlir",
        1,
        &["SIGSEGV", "cse"],
    );
    sandbox.check("opt --tool true model.mlir --one-shot-bufferize -o out.mlir", 1, &["wrote no program"]);
    assert_eq!(sandbox.read("out.mlir").unwrap(), "earlier");
}

#[test]
fn expectations_cover_the_diagnostics_of_both_sides() {
    let Some(sandbox) = sandbox() else { return };
    let ours = format!("// expected-error @+3 {{{{was not bufferized}}}}\n{MODEL}");
    let theirs =
        format!("// expected-error @+3 {{{{undeclared SSA value}}}}\n{}", MODEL.replace("%t, %w", "%t, %v"));
    let flags = "--split-input-file='// ===' --verify-diagnostics --cse --one-shot-bufferize";
    sandbox.write("met.mlir", [&ours, &theirs, PLAIN].join("// ===\n"));
    assert!(!sandbox.check(&format!("{OPT} met.mlir {flags}"), 0, &["@g"]).contains("error"));
    sandbox.write("unmet.mlir", theirs.replace("undeclared", "other"));
    sandbox.check(
        &format!("{OPT} unmet.mlir {flags}"),
        1,
        &["unmet.mlir:4:21: error: unexpected error", "not produced"],
    );
}

#[test]
fn one_command_takes_tensors_to_a_native_run() {
    let Some(sandbox) = sandbox().filter(|_| is_installed("mlir-runner-22")) else { return };
    sandbox.write(
        "main.mlir",
        "func.func @main() {
           %a = arith.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]> : tensor<3x3xi32>
           %zero = arith.constant dense<0> : tensor<3x3xi32>
           %square = linalg.matmul ins(%a, %a : tensor<3x3xi32>, tensor<3x3xi32>) outs(%zero : tensor<3x3xi32>) -> tensor<3x3xi32>
           %sum = arith.constant dense<0> : tensor<i32>
           %total = linalg.reduce { arith.addi } ins(%square : tensor<3x3xi32>) outs(%sum : tensor<i32>) dimensions = [0, 1]
           %result = tensor.extract %total[] : tensor<i32>
           vector.print %result : i32
           return
         }",
    );
    let passes = "--linalg-block-pack-matmul=block-factors=2,2,2 --one-shot-bufferize --buffer-deallocation-pipeline \
                  --convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf \
                  --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts";
    sandbox.check(
        &format!("{OPT} main.mlir {passes} -o out.mlir --mlir-print-ir-before=one-shot-bufferize"),
        0,
        &["linalg.unpack"],
    );
    let tool = OutsideTool::new(vec!["mlir-opt-22".into()], Limits::default());
    let ran =
        Runner::beside(tool).unwrap().run(&sandbox.read("out.mlir").unwrap(), &Default::default()).unwrap();
    assert_eq!((ran.printed.trim(), ran.death), ("729", None));
}

#[test]
fn the_dialects_of_the_tool_count_as_registered() {
    // Stands for a compiler with a dialect of its own: it copies its input, and gives the syntax of `my.op` a meaning.
    let tool = r#"#!/bin/sh
        for output; do :; done
        sed 's/my\.op$/"my.op"() : () -> ()/' "$1" >"$output""#;
    let program = r#"my.op
        func.func private @f(tensor<2x!my.type>)
        func.func @g() { "my.region"() ({ func.call @g() : () -> ()  "my.yield"() : () -> () }) : () -> ()  return }"#;
    let sandbox = Sandbox::with(&[("tool", tool), ("in.mlir", program)]);
    let flags = "--one-shot-bufferize=bufferize-function-boundaries";
    sandbox.check(&format!("opt --tool ./tool in.mlir {flags}"), 0, &["memref<2x!my.type"]);
    sandbox.write("in.mlir", program.lines().nth(1).unwrap());
    sandbox.check(&format!("opt --allow-unregistered-dialect in.mlir {flags}"), 1, &["element type"]);
}

#[test]
fn a_tool_that_cannot_read_its_own_output_need_not_print_it() {
    let tool = r#"#!/bin/sh
        for output; do :; done
        case "$*" in *cse*) exec cp "$1" "$output" ;; esac
        echo "x:1:1: error: operation being parsed with an unregistered dialect" >&2; exit 1"#;
    let sandbox = Sandbox::with(&[("tool", tool), ("plain.mlir", PLAIN)]);
    let command = "opt --tool ./tool plain.mlir -p 'builtin.module(cse,one-shot-bufferize)'";
    assert!(!sandbox.check(command, 0, &["arith.addi"]).contains("error"));
}
