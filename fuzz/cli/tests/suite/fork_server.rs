//! The fork server: who gets one, that its runs are true, and that none outlives its campaign.

use std::fs;

use shakedown_campaign::target::{Limits, OutsideTool};
use shakedown_engine::oracle::{Flags, Run, Tool};

use crate::sandbox::{Ran, Sandbox, has_mlir_opt, wait_for};

const LOOP: &str = "func.func @f(%m: memref<8xi8>, %x: i8) {
  affine.for %i = 0 to 8 {
    affine.store %x, %m[%i] : memref<8xi8>
  }
  return
}";
/// As `pip` writes it, for a package whose command starts a binary.
const LAUNCHER: &str = "#!/usr/bin/env python3
import subprocess, sys
def main(): return subprocess.call(['mlir-opt-22'] + sys.argv[1:])
sys.argv[0] = sys.argv[0].removesuffix('.exe')
sys.exit(main())
";

fn start(sandbox: &Sandbox, command: &str) -> OutsideTool {
    OutsideTool::start(&command.replace("./", &format!("{}/", sandbox.path().display())), Limits::default())
        .unwrap()
}

/// The processes that have the sandbox in their environment, each with whether it is or has a server.
fn processes_in(sandbox: &Sandbox) -> Vec<bool> {
    let mark = format!("SANDBOX={}\0", sandbox.path().display());
    let environments =
        fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| fs::read(entry.path().join("environ")));
    let ours = environments
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .filter(|text| text.contains(&mark));
    ours.map(|text| text.contains("SHAKEDOWN_FORK_SERVER=")).collect()
}

#[test]
fn a_forked_run_ends_as_a_plain_one() {
    if !has_mlir_opt() {
        return;
    }
    let sandbox = Sandbox::with(&[("launcher", LAUNCHER)]);
    for command in ["mlir-opt-22", "./launcher"] {
        let (plain, forking) = (start(&sandbox, command), start(&sandbox, command));
        assert_eq!(forking.use_fork_server(), Ok(()));
        let unrolled = |factor| {
            Flags::parse(&[format!(
                "--pass-pipeline=builtin.module(func.func(affine-loop-unroll{{unroll-factor={factor}}}))"
            )])
        };
        for (program, flags) in [(LOOP, unrolled(2)), ("not a program", unrolled(2)), (LOOP, unrolled(4))] {
            assert_eq!(forking.run(program, &flags), plain.run(program, &flags));
        }
        let Ok(Run::Output(output)) = forking.run(LOOP, &unrolled(4)) else { panic!("no output") };
        assert_eq!(output.matches("affine.store").count(), 4);
    }
}

#[test]
fn a_wrapper_that_may_change_a_run_is_not_bypassed() {
    if !has_mlir_opt() {
        return;
    }
    let script = "#!/bin/sh\ncase $* in *--cse*) mlir-opt-22 \"$@\" | sed s/i8/i9/g ;; *) exec mlir-opt-22 \"$@\" ;; esac\n";
    let sandbox = Sandbox::with(&[("wrapper", script)]);
    for (command, reason) in [("./wrapper", "it is a script"), ("sh ./wrapper", "starts another program")] {
        let tool = start(&sandbox, command);
        assert!(tool.use_fork_server().unwrap_err().contains(reason));
        assert!(tool.run(LOOP, &Flags::parse(&["--cse"])).unwrap().output().unwrap().contains("i9"));
    }
}

#[test]
fn a_tool_that_the_library_cannot_stop_runs_in_plain_processes() {
    let tool = start(&Sandbox::with(&[]), &format!("{} opt", crate::sandbox::SHAKEDOWN));
    assert!(tool.use_fork_server().unwrap_err().contains("does not read its flags as LLVM does"));
    assert!(tool.run(LOOP, &Flags::default()).unwrap().output().unwrap().contains("affine.store"));
}

#[test]
fn a_killed_campaign_leaves_no_server() {
    if !has_mlir_opt() {
        return;
    }
    let sandbox =
        Sandbox::with(&[("launcher", LAUNCHER), ("seeds/loop.mlir", &format!("// RUN: --cse\n{LOOP}"))]);
    let mut campaign = sandbox.start("fuzz --tool ./launcher --seeds seeds --jobs 1");
    wait_for(|| sandbox.read("campaign/summary.json").filter(|_| processes_in(&sandbox).contains(&true)));
    campaign.kill().unwrap();
    assert_eq!(Ran::from(campaign).0, None);
    wait_for(|| processes_in(&sandbox).is_empty().then_some(()));
}
