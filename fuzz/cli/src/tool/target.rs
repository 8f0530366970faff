//! The compiler that a command works on: our passes, or the program named by `--tool`.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{self, Case, Compiler, Ending, Finding, Flags, Run, Signature, Tool, Verdict};

use super::OutsideTool;
use super::process::Limits;

#[derive(clap::Args)]
pub struct TargetArgs {
    /// Run the passes in this program, such as `mlir-opt`, and not in shakedown
    #[arg(long, value_name = "CMD")]
    pub tool: Option<String>,
    /// A run that takes longer is a hang
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds)]
    pub timeout: Duration,
    /// A run that needs more memory is a hang
    #[arg(long, value_name = "MIB", default_value_t = 4096)]
    pub max_memory: u32,
    /// A run that writes more is a hang
    #[arg(long, value_name = "MIB", default_value_t = 512)]
    pub max_output: u32,
    /// How many runs go on at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

pub struct Target {
    /// The outside tool, or else `shakedown opt`.
    pub tool: OutsideTool,
    pub is_own: bool,
}

impl TargetArgs {
    pub fn jobs(&self) -> usize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    pub fn limits(&self) -> Limits {
        Limits {
            time: self.timeout,
            memory: u64::from(self.max_memory) << 20,
            output: (self.max_output as usize) << 20,
        }
    }

    /// An error if the tool is missing or unusable.
    pub fn start(&self) -> Result<Target> {
        if let Some(command) = &self.tool {
            return Ok(Target { tool: OutsideTool::start(command, self.limits())?, is_own: false });
        }
        let program = std::env::current_exe().map_err(|error| Diagnostic::unplaced(error.to_string()))?;
        let command = vec![program.to_string_lossy().into(), "opt".into()];
        Ok(Target { tool: OutsideTool::new(command, self.limits()), is_own: true })
    }
}

impl Target {
    /// The same compiler with a time limit that suits small programs, going by how long it takes to start.
    pub fn impatient(&self) -> Result<Self> {
        const STARTS: u32 = 6;
        const LEAST: Duration = Duration::from_millis(120);
        let started = Instant::now();
        self.tool.run("", &Flags::default())?;
        let limits = self.tool.limits();
        let time = (STARTS * started.elapsed()).max(LEAST).min(limits.time);
        Ok(Self {
            tool: OutsideTool::new(self.tool.command().into(), Limits { time, ..limits }),
            is_own: self.is_own,
        })
    }

    pub fn compiler(&self) -> Compiler<'_> {
        if self.is_own { Compiler::Own } else { Compiler::Outside(&self.tool) }
    }

    /// `case`, which was read from a file, with the user's `flags` if there are any, or else its own, vetted.
    pub fn prepare(&self, case: Case, flags: &[String]) -> Result<Case> {
        let flags = match flags {
            [] if self.is_own => case.flags,
            [] => self.tool.vet(&case.flags)?,
            _ => Flags::parse(flags),
        };
        let flags = if self.is_own { flags } else { self.tool.schedule(flags)? };
        Ok(Case { flags, ..case })
    }

    /// An error if `flags` fail even on a program with nothing in it, so that their failure says nothing of any other.
    pub fn try_control(&self, flags: &Flags) -> Result<()> {
        const CONTROL: &str = "func.func @f() {\n  return\n}\n";
        let has_functions = matches!(self.tool.run(CONTROL, &flags.with_passes(&[]))?, Run::Output(_));
        let cause = match self.tool.run(if has_functions { CONTROL } else { "module {\n}\n" }, flags)? {
            Run::Output(_) => return Ok(()),
            Run::Error(errors) => oracle::first_error(&errors).into(),
            Run::Failed(finding) => finding.signature.to_string(),
        };
        Err(Diagnostic::unplaced(format!("`{} {flags}` fails even on an empty program: {cause}", self.tool)))
    }

    pub fn judge(&self, case: &Case) -> Result<Verdict> {
        match self.fatal_finding(case)? {
            Some(finding) => Ok(Ending::Failed(finding).into()),
            None => oracle::judge(case, self.compiler()),
        }
    }

    /// Judges `case` up to `runs` times, for a failure that comes only on some.
    pub fn judge_until_failure(&self, case: &Case, runs: usize) -> Result<Verdict> {
        let mut verdict = self.judge(case)?;
        for _ in 1..runs {
            if verdict.finding().is_some() {
                break;
            }
            verdict = self.judge(case)?;
        }
        Ok(verdict)
    }

    /// A hang or a stack overflow in our passes would take this process with it, so they run in another first.
    fn fatal_finding(&self, case: &Case) -> Result<Option<Finding>> {
        let dies_after = |count: usize| -> Result<Option<Finding>> {
            match self.tool.run(&case.program, &case.flags.with_passes(&case.flags.passes[..count]))? {
                Run::Failed(finding) if !matches!(finding.signature, Signature::Panic { .. }) => {
                    Ok(Some(finding))
                }
                _ => Ok(None),
            }
        };
        if !self.is_own {
            return Ok(None);
        }
        let count = case.flags.passes.len();
        let Some(with_all_passes) = dies_after(count)? else { return Ok(None) };
        let shorter = (0..count).find_map(|count| Some((count, dies_after(count).transpose()?)));
        let (count, finding) = shorter.unwrap_or((count, Ok(with_all_passes)));
        Ok(Some(match count.checked_sub(1) {
            Some(last) => finding?.in_pass(&case.flags.passes[last].name),
            None => Finding { input_valid: false, ..finding? },
        }))
    }
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim_end_matches('s').parse().ok().filter(|&seconds| seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a positive number".into())
}
