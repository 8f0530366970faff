//! `shakedown fuzz`.

use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, has_mlir_opt, wait_for};

pub fn read_json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(name).unwrap()).unwrap()
}

/// Writes a campaign folder with a crash for each signature.
pub fn write_campaign(sandbox: &Sandbox, name: &str, signatures: &[&str]) {
    let summary = json!({"format": 1, "tool": "some-opt", "programs": 10, "seconds": 5.0});
    sandbox.write(&format!("{name}/summary.json"), summary.to_string());
    for (number, signature) in signatures.iter().enumerate() {
        let record = json!({"kind": "crash", "pass": "p", "signature": signature, "input_valid": true, "hits": 2, "detail": signature});
        sandbox.write(&format!("{name}/findings/{number}/finding.json"), record.to_string());
        sandbox
            .write(&format!("{name}/findings/{number}/repro.mlir"), format!("// RUN: --p\n// {signature}\n"));
    }
}

#[test]
fn a_campaign_on_our_passes_resumes_where_it_stopped() {
    let sandbox = Sandbox::with(&[]);
    sandbox.check("fuzz --seed 3 --batches 1 --jobs 1 --out parts", 0, &["512 programs", "0 findings"]);
    sandbox.check("fuzz --batches 1 --jobs 1 --out parts", 0, &["1024 programs", "seed 3"]);
    sandbox.check("fuzz --seed 3 --batches 2 --jobs 2 --out whole", 0, &[]);
    assert_eq!(
        read_json(&sandbox, "parts/summary.json")["health"],
        read_json(&sandbox, "whole/summary.json")["health"]
    );
}

#[test]
fn what_cannot_be_tested_is_never_a_clean_run() {
    let sandbox = Sandbox::with(&[("seeds/a.mlir", "// RUN: --buffer-hoisting\nnonsense")]);
    sandbox.check("fuzz --tool ./missing", 2, &["cannot run `./missing`"]);
    sandbox.check("fuzz --passes buffer-hosting", 2, &["did you mean 'buffer-hoisting'"]);
    sandbox.check("fuzz --seeds seeds", 2, &["none of its 1 cases"]);
    write_campaign(&sandbox, "other", &[]);
    sandbox.check("fuzz --out other", 2, &["holds a campaign on `some-opt`"]);
    sandbox.write("later/summary.json", r#"{"format": 99}"#);
    sandbox.check("report later", 2, &["has format 99"]);
}

#[test]
fn a_crash_is_found_reduced_stored_once_and_can_be_accepted() {
    let seed = "// RUN: --buffer-hoisting\nfunc.func @f(%a: f32) -> f32 {\n%0 = arith.negf %a : f32\n%1 = math.sqrt %0 : f32\nreturn %1 : f32\n}";
    let sandbox =
        Sandbox::with(&[("seeds/a.mlir", seed), ("known.txt", "# accepted\r\ncrash in buffer-hoisting\r\n")])
            .with_tool("kill -SEGV $$");
    let command = "fuzz --tool ./tool --seeds seeds --seed 1 --batches 2 --jobs 1 --timeout 60";
    let text = sandbox.check(command, 1, &["crash in buffer-hoisting: SIGSEGV", "; 1 finding\n"]);
    let finding = text.lines().find(|line| line.starts_with("campaign/findings/")).unwrap();
    let reproducer = sandbox.read(&format!("{finding}/repro.mlir")).unwrap();
    assert!(reproducer.contains("math.sqrt") && !reproducer.contains("negf"), "{reproducer}");
    assert!(read_json(&sandbox, &format!("{finding}/finding.json"))["hits"].as_u64() > Some(1));
    assert!(
        sandbox
            .read(&format!("{finding}/report.md"))
            .unwrap()
            .contains("./tool --buffer-hoisting repro.mlir")
    );
    sandbox.check(&format!("{command} --known known.txt"), 0, &["(known)", "; 1 finding\n"]);
}

#[test]
fn a_killed_campaign_leaves_a_folder_that_resumes() {
    let sandbox = Sandbox::with(&[]);
    let mut running = sandbox.start("fuzz --seed 5 --jobs 1");
    wait_for(|| sandbox.read("campaign/summary.json"));
    sandbox.check("fuzz", 2, &["another campaign is writing"]);
    running.kill().unwrap();
    running.wait().unwrap();
    sandbox.check("fuzz --batches 1", 0, &["seed 5"]);
}

#[test]
fn the_generator_fits_itself_to_a_real_tool() {
    if has_mlir_opt() {
        let sandbox = Sandbox::with(&[]);
        let command = "fuzz --tool mlir-opt-22 --passes cse --seed 1 --batches 1 --timeout 60";
        // Whether that release has a fault to find is not this test's business.
        let Ran(code, text) = sandbox.run(command);
        assert!(
            matches!(code, Some(0 | 1))
                && !text.contains("--finalizing-bufferize")
                && text.contains("100% valid"),
            "{text}"
        );
    }
}

#[test]
fn a_campaign_removes_nothing_of_the_users() {
    let sandbox = Sandbox::with(&[("out/.drafts-of-paper/one.tex", "mine"), ("out/.draftAb12Cd/two", "too")]);
    sandbox.check("fuzz --batches 1 --jobs 1 --out out", 0, &[]);
    assert_eq!(sandbox.read("out/.drafts-of-paper/one.tex").as_deref(), Some("mine"));
    assert_eq!(sandbox.read("out/.draftAb12Cd/two").as_deref(), Some("too"));
}

#[test]
fn a_run_in_which_a_pass_never_ran_says_why() {
    for (fault, cause) in
        [("echo 'error: no licence' >&2; exit 1", "no licence"), ("exit 0", "printed no output")]
    {
        let sandbox = Sandbox::with(&[]).with_broken_tool(fault);
        sandbox.check("fuzz --tool ./tool --passes buffer-hoisting", 2, &["even on an empty program", cause]);
    }
    let passes = "buffer-hoisting,buffer-loop-hoisting,promote-buffers-to-stack,gpu-kernel-outlining";
    Sandbox::with(&[]).check(
        &format!("fuzz --seed 1 --batches 1 --passes {passes}"),
        2,
        &["so it was not tested"],
    );
}

/// `shakedown fuzz --tool ./tool --seed 1 --batches 1` of version 0.1.0 wrote the archive, on `mlir-opt` 22.
#[test]
fn a_folder_of_format_1_resumes_and_reports_whole() {
    let sandbox = Sandbox::with(&[("seeds/a.mlir", crate::check::ROOT)]).with_tool(":");
    let archive = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/format-1.tar.gz");
    assert!(
        Command::new("tar").args(["xf", archive]).current_dir(sandbox.path()).status().unwrap().success()
    );
    let before = read_json(&sandbox, "old/summary.json");
    sandbox.check("fuzz --tool ./tool --seeds seeds --batches 1 --out old", 1, &["seed 1;", "7 findings"]);
    let after = read_json(&sandbox, "old/summary.json");
    assert_eq!(after["next_batch"], 2);
    assert_eq!(after["programs"], before["programs"].as_u64().unwrap() + 48);

    sandbox.check("report old", 0, &["7 new"]);
    for entry in read_json(&sandbox, "report/report.json")["findings"].as_array().unwrap() {
        let folder = format!("old/findings/{}", entry["id"].as_str().unwrap());
        for (field, value) in read_json(&sandbox, &format!("{folder}/finding.json")).as_object().unwrap() {
            assert_eq!(&entry[field], value, "{field}");
        }
        assert_eq!(entry["reproducer"], sandbox.read(&format!("{folder}/repro.mlir")).unwrap());
        assert!(
            sandbox.read(&format!("{folder}/report.md")).unwrap().contains(entry["title"].as_str().unwrap())
        );
    }
}

#[test]
fn a_pass_on_any_function_is_fuzzed() {
    if has_mlir_opt() {
        let command = "fuzz --tool mlir-opt-22 --passes affine-loop-unroll --seeds seeds --batches 1";
        let Ran(code, text) = Sandbox::with(&[("seeds/a.mlir", crate::check::ROOT)]).run(command);
        assert!(matches!(code, Some(0 | 1)) && text.contains("100% got through"), "{text}");
    }
}

#[test]
fn all_passes_are_tried_in_turn_and_health_says_what_each_changed() {
    if has_mlir_opt() {
        // The tool lists four passes, of which only one may run.
        let script = "#!/bin/sh
[ \"$1\" = --help ] || exec mlir-opt-22 \"$@\"
printf '    Passes:\\n      --cse - Merge ops\\n      --print-ir - Print IR\\n'
printf '      --test-loop-fusion - Fuse\\n      --symbol-privatize - Mark symbols private\\n'
";
        let sandbox = Sandbox::with(&[("tool.sh", script)]);
        let Ran(code, text) =
            sandbox.run("fuzz --tool 'sh tool.sh' --passes all --seed 1 --batches 2 --timeout 60");
        assert!(matches!(code, Some(0 | 1)) && text.contains("programs changed: cse "), "{text}");
        let passes = &read_json(&sandbox, "campaign/summary.json")["health"]["passes"];
        assert_eq!(Vec::from_iter(passes.as_object().unwrap().keys()), ["cse"]);
        let [changed, programs] = ["changed", "programs"].map(|count| passes["cse"][count].as_u64().unwrap());
        assert!(0 < changed && changed < programs, "{passes}");
    }
}
