//! A second opinion on wrong code, from the `mlir-runner` that stands beside the tool.

use std::path::{Path, PathBuf};
use std::process::Command;

use shakedown_core::interpret::{Budget, Data, Machine};
use shakedown_engine::oracle::native::{LOWERING, libraries_flag, prints_agree};
use shakedown_engine::oracle::{Case, Flags, Tool, read_program};

use super::OutsideTool;
use crate::target::process::{self, End};

/// What is left of a partial bufferization must go before lowering.
const BUFFERIZE_THE_REST: [&str; 2] =
    ["--canonicalize", "--one-shot-bufferize=bufferize-function-boundaries"];

impl OutsideTool {
    /// Whether the tool's output for `case`, run natively, crashes or prints other things than the input does.
    /// `None` if there is no runner, no `@main` to run, or no way to lower the output.
    pub fn differs_natively(&self, case: &Case) -> Option<bool> {
        let (runner, libraries) = find_runner(self.command().first()?)?;
        let expected = interpret_main(&case.program)?;
        let output = |program: &str, flags: &Flags| self.run(program, flags).ok()?.output();
        let compiled = output(&case.program, &case.flags)?;
        let first_steps = if compiled.contains("tensor<") { &BUFFERIZE_THE_REST[..] } else { &[] };
        let lowered = output(&compiled, &Flags::parse(&[first_steps, &LOWERING].concat()))?;
        let mut command = Command::new(runner);
        command.args(["-e", "main", "--entry-point-result=void", &libraries]);
        // The runner leaves a dump for profilers on every run.
        let scratch = tempfile::tempdir().ok()?;
        command.env("JITDUMPDIR", scratch.path()).env("TMPDIR", scratch.path());
        let finished = process::run(&mut command, &lowered, self.limits()).ok()?;
        match finished.end {
            End::Exited(status) if status.success() => Some(!prints_agree(&expected, &finished.stdout)),
            End::Exited(status) if status.code().is_some() => None,
            _ => Some(true),
        }
    }
}

fn interpret_main(program: &str) -> Option<String> {
    let ir = read_program(program, true).ok()?;
    let main = ir.children(ir.root()).find(|&op| ir.symbol_name(op) == Some(ir.string_attr("main")))?;
    if *ir.signature(main) != Default::default() {
        return None;
    }
    let mut machine = Machine::new(&ir, Budget::default());
    machine.call(main, Data::new()).ok()?;
    Some(machine.printed_text())
}

/// The runner in the folder that `tool` really lies in, and the flag that loads its libraries.
fn find_runner(tool: &str) -> Option<(PathBuf, String)> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let mut places = std::env::split_paths(&search_path).map(|folder| folder.join(tool));
    let tool = if tool.contains('/') {
        Path::new(tool).canonicalize().ok()
    } else {
        places.find_map(|path| path.canonicalize().ok())
    }?;
    let runner = Some(tool.with_file_name("mlir-runner")).filter(|path| path.is_file())?;
    let files = tool.parent()?.with_file_name("lib").read_dir().ok()?.flatten().map(|file| file.path());
    Some((runner, libraries_flag(&files.collect::<Vec<_>>())?))
}
