//! Native runs, with an `mlir-runner` and the tool that stands beside it. Each run comes with the shell command that
//! does the same, so that a report states exactly what was run.
//!
//! The lowering gets no fork server. Under `copy-before-write`, MLIR 22 reads stray memory, and dies of it in a server's child.

use std::process::Command;

use shakedown_engine::oracle::native::libraries_flag;
use shakedown_engine::oracle::{Flags, Tool, quote};

use super::OutsideTool;
use crate::target::process::{self, End};

/// Makes glibc fill fresh and freed memory, so that a read of it shows.
pub const PERTURB: (&str, &str) = ("MALLOC_PERTURB_", "165");

/// What a runner says that dies before it has started the program.
const STILL_COMPILING: [&str; 3] = ["LLVM ERROR", "Running pass", "translateModuleToLLVMIR"];

pub struct Runner {
    lowerer: OutsideTool,
    /// The program and its arguments.
    command: Vec<String>,
    pub perturbs_memory: bool,
}

pub struct NativeRun {
    pub printed: String,
    /// How it ended, unless that was well.
    pub death: Option<String>,
}

impl Runner {
    /// The one in the folder that `tool` really lies in.
    pub fn beside(tool: OutsideTool) -> Option<Self> {
        let place = which::which(tool.command().first()?).ok()?.canonicalize().ok()?;
        let runner = Some(place.with_file_name("mlir-runner")).filter(|path| path.is_file())?;
        let files = place.parent()?.with_file_name("lib").read_dir().ok()?.flatten().map(|file| file.path());
        let libraries = libraries_flag(&files.collect::<Vec<_>>())?;
        let command = [runner.to_str()?, "-e", "main", "--entry-point-result=void", &libraries];
        Some(Self { lowerer: tool, command: command.map(String::from).into(), perturbs_memory: false })
    }

    /// `None` if `lowering` does not take `program` to what the runner can run.
    pub fn run(&self, program: &str, lowering: &Flags) -> Option<NativeRun> {
        let lowered = self.lowerer.run(program, lowering).ok()?.output()?;
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).envs(self.perturbs_memory.then_some(PERTURB));
        // The runner leaves a dump for profilers on every run.
        let scratch = tempfile::tempdir().ok()?;
        command.env("JITDUMPDIR", scratch.path()).env("TMPDIR", scratch.path());
        let finished = process::run(&mut command, &lowered, self.lowerer.limits()).ok()?;
        let death = match finished.end {
            End::Exited(status) if status.success() => None,
            End::Exited(status) if status.code().is_some() => return None,
            End::Exited(_) if STILL_COMPILING.iter().any(|words| finished.stderr.contains(words)) => {
                return None;
            }
            End::Exited(status) => Some(format!("dies ({status})")),
            _ => Some("does not end".into()),
        };
        Some(NativeRun { printed: finished.stdout, death })
    }

    /// What [`Self::run`] does with the program in `file`, for a shell.
    pub fn shell_command(&self, file: &str, lowering: &Flags) -> String {
        let environment =
            if self.perturbs_memory { format!("{}={} ", PERTURB.0, PERTURB.1) } else { String::new() };
        let runner = Vec::from_iter(self.command.iter().map(|word| quote(word))).join(" ");
        format!("{} {file} {lowering} |\n  {environment}{runner}", self.lowerer)
    }
}
