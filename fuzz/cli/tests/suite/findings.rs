//! What a finding's folder lets a reader repeat, on `mlir-opt` with a planted fault.

use std::process::Command;

use shakedown_campaign::Options;
use shakedown_campaign::source::{Batch, Plan};
use shakedown_campaign::store::{NativeVerdict, Record};
use shakedown_campaign::target::{Limits, Outside, OutsideTool, Runner};
use shakedown_engine::oracle::native::lowerings;
use shakedown_engine::oracle::{Flags, Kind};

use crate::sandbox::{Ran, Sandbox, has_mlir_opt};

const SQUARE: &str = "func.func @f(%a: i32, %m: memref<i32>) {
  %0 = arith.muli %a, %a : i32
  memref.store %0, %m[] : memref<i32>
  return
}";

/// The one finding of `--cse` on [`SQUARE`], and its folder, where the passes that match `passes` apply the `sed` script.
fn find(sandbox: &Sandbox, passes: &str, fault: &str) -> (Record, String) {
    let script = format!(
        "#!/bin/bash\nset -o pipefail\ncase \"$*\" in {passes}) ;; *) exec mlir-opt-22 \"$@\" ;; esac\n\
         case \"$*\" in *'-o output.mlir') mlir-opt-22 \"$@\" && sed -i '{fault}' output.mlir ;;\n\
         *) mlir-opt-22 \"$@\" | sed '{fault}' ;; esac\n"
    );
    find_with(sandbox, &script, &["--cse"])
}

fn find_with(sandbox: &Sandbox, script: &str, flags: &'static [&str]) -> (Record, String) {
    sandbox.write("tool", script);
    let tool = Outside::start(sandbox.path().join("tool").to_str().unwrap(), Limits::default()).unwrap();
    let source = move |_: Plan| Batch::parse([SQUARE.to_owned()], Flags::parse(flags));
    let options = Options { folder: sandbox.path().join("out"), batches: Some(1), ..Options::default() };
    let outcome = shakedown_campaign::run(Box::new(tool), move || source, &options, |_| {}).unwrap();
    let [record] = <[Record; 1]>::try_from(outcome.records).unwrap();
    let folder = format!("out/findings/{}", record.id);
    (record, folder)
}

/// Runs the `number`th `sh` block of the report in `folder`, there.
fn run_block(sandbox: &Sandbox, folder: &str, number: usize) -> Ran {
    let report = sandbox.read(&format!("{folder}/report.md")).unwrap();
    let block = report.split("```sh\n").nth(number + 1).unwrap().split("```").next().unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", block]).current_dir(sandbox.path().join(folder)).env("JITDUMPDIR", sandbox.path());
    shell.output().unwrap().into()
}

#[test]
fn wrong_code_is_repeated_from_its_report_alone() {
    if has_mlir_opt() {
        let sandbox = Sandbox::with(&[]);
        let (record, folder) = find(&sandbox, "*cse*", "s/muli/subi/");
        let native = record.evidence.native.unwrap();
        assert_eq!((record.cause.pass.as_str(), native.verdict), ("cse", NativeVerdict::Confirmed));
        assert!(native.actual == "0 " && native.expected != native.actual, "{native:?}");
        sandbox.write(&format!("{folder}/output.mlir"), "");
        assert_eq!(run_block(&sandbox, &folder, 0).0, Some(0));
        assert_eq!(run_block(&sandbox, &folder, 1).1.replace('\n', " "), native.expected + &native.actual);
        sandbox.check(&format!("check --tool ./tool {folder}"), 1, &["still fails"]);
        sandbox.check(&format!("check --tool mlir-opt-22 {folder}"), 0, &["fixed"]);
    }
}

#[test]
fn a_program_on_tensors_can_be_the_control_of_a_native_run() {
    const TENSORS: &str = "func.func @main() {
      %seven = arith.constant 7 : i32
      %first = arith.constant 0 : index
      %empty = tensor.empty() : tensor<2xi32>
      %filled = tensor.insert %seven into %empty[%first] : tensor<2xi32>
      %element = tensor.extract %filled[%first] : tensor<2xi32>
      vector.print %element : i32
      return }";
    if has_mlir_opt() {
        let runner = Runner::beside(OutsideTool::start("mlir-opt-22", Limits::default()).unwrap()).unwrap();
        let [shortest, ..] = lowerings(TENSORS);
        assert_eq!(runner.run(TENSORS, &Flags::parse(&shortest)).unwrap().printed, "7\n");
    }
}

#[test]
fn a_fold_is_put_down_to_canonicalize_and_its_output_is_read_back() {
    if has_mlir_opt() {
        let sandbox = Sandbox::with(&[]);
        let (record, folder) = find(&sandbox, "*cse* | *canonicalize*", "s/muli/mulf/");
        assert_eq!(record.cause.pass, "canonicalize");
        let Ran(code, text) = run_block(&sandbox, &folder, 0);
        assert!(code == Some(1) && text.contains("output.mlir:"), "{text}");
    }
}

#[test]
fn a_crash_that_needs_no_pass_is_put_down_to_the_parser() {
    if has_mlir_opt() {
        let script = "#!/bin/sh\ntext=$(cat)\n\
            case \"$text @@$*\" in *muli*@@*cse*) kill -ABRT $$ ;; *muli*) kill -SEGV $$ ;; esac\n\
            printf %s \"$text\" | mlir-opt-22 \"$@\"\n";
        let (record, _) = find_with(&Sandbox::with(&[]), script, &["--cse"]);
        assert_eq!(record.cause.pass, "parser");
    }
}

#[test]
fn a_pipeline_may_have_a_part_that_no_flag_names() {
    if has_mlir_opt() {
        let script = "#!/bin/bash\nset -o pipefail\ncase $* in\n\
            *lower-deallocations*) echo \"tool: Unknown command line argument '$1'\" >&2; exit 1 ;;\n\
            *deallocation-pipeline* | *expand-realloc*canonicalize*) mlir-opt-22 \"$@\" | sed s/muli/subi/ ;;\n\
            *) exec mlir-opt-22 \"$@\" ;;\nesac\n";
        let (record, _) = find_with(&Sandbox::with(&[]), script, &["--buffer-deallocation-pipeline"]);
        assert_eq!(record.cause.pass, "canonicalize");
    }
}

#[test]
fn of_a_pipeline_the_pass_that_breaks_the_program_is_blamed() {
    if has_mlir_opt() {
        let script = "#!/bin/sh\ntext=$(cat)\n\
            case \"$text @@$*\" in\n\
            *muli*@@*verify-each=false*) ;;\n\
            *muli*@@*sccp*) echo \"<stdin>:2:8: error: 'arith.muli' op is broken\" >&2; exit 1 ;;\n\
            esac\nprintf %s \"$text\" | mlir-opt-22 \"$@\"\n";
        let (record, _) = find_with(&Sandbox::with(&[]), script, &["--cse", "--sccp", "--symbol-dce"]);
        assert_eq!((record.cause.kind, record.cause.pass.as_str()), (Kind::InvalidOutput, "sccp"));
    }
}
