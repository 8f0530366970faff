//! Outside tools: any program that takes `mlir-opt`'s flags, run once for each question.

mod batch;
mod crash;
mod help;
mod native;
mod options;
mod reprints;
mod servers;
mod traces;
mod version;

use std::collections::HashMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{
    Finding, Flags, Kind, PRINT_GENERIC, PassFlag, Run, Tool, first_error, quote,
};

use super::process::{self, End, Finished, Limits};
use help::Help;
pub use native::{NativeRun, PERTURB, Runner};
pub use options::{OPTION_BYTES, PassHelp};
use reprints::Reprints;
use servers::Servers;
use traces::Traces;
pub use traces::{BARE_TRACES, NO_SYMBOLIZER};

pub struct OutsideTool {
    /// The program and the arguments that every run starts with.
    command: Vec<String>,
    limits: Limits,
    pub lowering: Vec<PassFlag>,
    runs: AtomicUsize,
    help: OnceLock<Result<Help>>,
    parts: Mutex<HashMap<PassFlag, Vec<PassFlag>>>,
    anchors: Mutex<HashMap<String, Option<&'static str>>>,
    traces: Arc<Traces>,
    servers: Servers,
    reprints: Arc<Reprints>,
}

/// How the tool is to print its stack if it dies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Frames {
    Bare,
    Named,
}

/// What the tool runs with, unless the user has set it. The filling of freed memory exposes use after free in builds
/// without assertions.
const ENVIRONMENT: [(&str, &str); 2] = [NO_SYMBOLIZER, PERTURB];
/// What a tool says when it is the flags, not the program, that it cannot use.
const FLAG_ERRORS: [&str; 6] = [
    "Unknown command line argument",
    "does not refer to a registered pass",
    "<Pass-Options-Parser>",
    "positional arguments",
    ": for the -",
    "Can't add pass",
];
const TIME_TO_NAME_FRAMES: Duration = Duration::from_secs(2);
/// Some crashes come only on some runs.
const TRIES_TO_NAME_FRAMES: usize = 4;
const MAX_DETAIL_LINES: usize = 24;
const MAX_DETAIL_LINE_CHARS: usize = 240;

impl OutsideTool {
    pub fn new(command: Vec<String>, limits: Limits) -> Self {
        Self {
            command,
            limits,
            lowering: Vec::new(),
            runs: AtomicUsize::new(0),
            help: OnceLock::new(),
            parts: Mutex::default(),
            anchors: Mutex::default(),
            traces: Arc::default(),
            servers: Servers::default(),
            reprints: Arc::default(),
        }
    }

    /// Splits `line` into words as a shell would, and checks that the tool can read an empty program.
    pub fn start(line: &str, limits: Limits) -> Result<Self> {
        let tool = Self::new(split_command(line)?, limits);
        let finished = tool.execute(&[PRINT_GENERIC.into()], "builtin.module {\n}\n")?;
        let errors = finished.stderr.clone();
        let reason = match tool.classify(finished)? {
            Run::Output(output) if output.contains("module") => return Ok(tool),
            Run::Output(_) => "it prints no module".into(),
            Run::Failed(finding) if !errors.contains("error: ") => finding.signature.to_string(),
            _ => first_error(&errors).into(),
        };
        Err(Diagnostic::unplaced(format!(
            "`{tool}` does not work like mlir-opt on an empty program: {reason}"
        )))
    }

    /// The same tool with a fork server if it can have one, and a time limit that suits small programs, going by how long
    /// a run takes to start.
    pub fn with_short_timeout(&self) -> Result<Self> {
        const STARTS: u32 = 6;
        const LEAST: Duration = Duration::from_millis(120);
        let (lowering, traces, reprints) =
            (self.lowering.clone(), Arc::clone(&self.traces), Arc::clone(&self.reprints));
        let mut quick = Self { lowering, traces, reprints, ..Self::new(self.command.clone(), self.limits) };
        quick.use_fork_server().ok();
        let started = Instant::now();
        quick.execute(&[], "")?;
        quick.limits.time = (STARTS * started.elapsed()).max(LEAST).min(self.limits.time);
        Ok(quick)
    }

    /// Runs the tool with these arguments and returns all that it wrote.
    pub fn execute(&self, arguments: &[String], input: &str) -> Result<Finished> {
        let mut finished = self.execute_batch(arguments, input, 1, Frames::Bare)?;
        if !self.traces.name(&mut finished.stderr) {
            for _ in 0..TRIES_TO_NAME_FRAMES {
                let again = self.execute_batch(arguments, input, 1, Frames::Named)?;
                if self.traces.learn(&again.stderr) {
                    return Ok(again);
                }
            }
        }
        Ok(finished)
    }

    /// The one place where the tool becomes a process.
    fn execute_batch(
        &self,
        arguments: &[String],
        input: &str,
        count: u32,
        frames: Frames,
    ) -> Result<Finished> {
        let mut limits = self.limits;
        if frames == Frames::Named {
            limits.time += TIME_TO_NAME_FRAMES;
        }
        self.runs.fetch_add(1, Ordering::Relaxed);
        let run_forked = |server: &mut _| process::run_forked(server, arguments, input, limits, count);
        if let Some(finished) = self.run_forked(arguments, frames, run_forked) {
            return Ok(finished);
        }
        process::run_batch(self.process(frames).args(arguments), input, limits, count)
            .map_err(|error| Diagnostic::unplaced(format!("cannot run `{self}`: {error}")))
    }

    /// The command with the arguments and the environment that every run has.
    fn process(&self, frames: Frames) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command.envs(ENVIRONMENT.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
        match frames {
            Frames::Bare => command.envs([BARE_TRACES]),
            Frames::Named => command.env_remove(BARE_TRACES.0),
        };
        command
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    pub fn command(&self) -> &[String] {
        &self.command
    }

    /// How many times the tool has been started.
    pub fn runs(&self) -> usize {
        self.runs.load(Ordering::Relaxed)
    }

    /// What the end of a run means.
    pub fn classify(&self, Finished { end, stdout, stderr }: Finished) -> Result<Run> {
        let hang = |signature, detail: String| Ok(Run::Failed(Finding::new(Kind::Hang, signature, detail)));
        let status = match end {
            End::Exited(status) => status,
            End::OverTime => {
                return hang(
                    "does not end",
                    format!("still running after {:?} of its own time", self.limits.time),
                );
            }
            End::OverMemory => {
                return hang("runaway memory", format!("over {} MiB", self.limits.memory >> 20));
            }
            End::OverOutput => {
                return hang("runaway output", format!("over {} MiB", self.limits.output >> 20));
            }
        };
        let ending = match (status.code(), status.signal()) {
            (Some(0), _) if stdout.trim().is_empty() => return Ok(Run::Error(String::new())),
            (Some(0), _) => return Ok(Run::Output(stdout)),
            (Some(1), _) if crash::last_words(&stderr).is_none() => return self.refusal(stderr),
            (Some(code), _) => format!("exit code {code}"),
            (None, signal) => {
                signal.and_then(signal_hook::low_level::signal_name).unwrap_or("a signal").into()
            }
        };
        Ok(Run::Failed(Finding::new(Kind::Crash, crash::signature(&ending, &stderr), abridge(&stderr))))
    }

    /// [`Tool::run_many`], in which only named frames give a crash its signature.
    pub fn classify_many(
        &self,
        programs: &[&str],
        flags: &Flags,
        frames: Frames,
    ) -> Result<Vec<Option<Run>>> {
        let runs = self.execute_many(&flags.arguments(), programs, frames)?.into_iter();
        runs.map(|run| run.map(|finished| self.classify(finished)).transpose()).collect()
    }

    fn refusal(&self, errors: String) -> Result<Run> {
        let first_line = errors.lines().next().unwrap_or_default();
        if !first_line.starts_with("<stdin>") && FLAG_ERRORS.iter().any(|words| first_line.contains(words)) {
            return Err(Diagnostic::unplaced(format!("`{self}` does not take these flags: {first_line}")));
        }
        Ok(Run::Error(errors))
    }
}

impl Tool for OutsideTool {
    fn run(&self, program: &str, flags: &Flags) -> Result<Run> {
        if let Some(output) = self.reprints.recall(program, flags) {
            return Ok(Run::Output(output));
        }
        let run = self.classify(self.execute(&flags.arguments(), program)?)?;
        // Without a server, a run may be repeated to see whether it ends the same.
        if self.servers.are_in_use() {
            self.reprints.keep(program, flags, &run);
        }
        Ok(run)
    }

    fn lowering(&self) -> &[PassFlag] {
        &self.lowering
    }

    fn run_many(&self, programs: &[&str], flags: &Flags) -> Result<Vec<Option<Run>>> {
        match programs {
            [only] => Ok(vec![Some(self.run(only, flags)?)]),
            _ => self.classify_many(programs, flags, Frames::Named),
        }
    }
}

/// The command, quoted for a shell.
impl std::fmt::Display for OutsideTool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.command.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "))
    }
}

/// The words of a command line, of which there is at least one.
pub fn split_command(line: &str) -> Result<Vec<String>> {
    let words = shlex::split(line).filter(|words| !words.is_empty());
    words.ok_or_else(|| Diagnostic::unplaced(format!("'{line}' is not a command")))
}

/// `command` with no folder and no version, as a test suite knows it: `/usr/bin/mlir-opt-22` is `mlir-opt`.
pub fn tool_identity(command: &str) -> String {
    let words = shlex::split(command).unwrap_or_default();
    let Some((path, arguments)) = words.split_first() else { return command.into() };
    let program = path.rsplit('/').next().unwrap_or_default();
    let unversioned =
        program.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('-').unwrap_or(program);
    let words = [unversioned].into_iter().chain(arguments.iter().map(String::as_str));
    words.map(quote).collect::<Vec<_>>().join(" ")
}

/// The start of a crash report, without LLVM's standing advice.
fn abridge(errors: &str) -> String {
    let is_advice = |line: &&str| line.starts_with("PLEASE submit") || line.starts_with("Stack dump without");
    let lines = errors.lines().filter(|line| !is_advice(line)).take(MAX_DETAIL_LINES);
    lines.flat_map(|line| line.chars().take(MAX_DETAIL_LINE_CHARS).chain(['\n'])).collect()
}
