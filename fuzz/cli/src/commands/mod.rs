//! One module for each command.

mod accept;
mod check;
mod fuzz;
mod generate;
mod opt;
mod reduce;
mod report;
mod run;
mod seeds;
mod target;

use std::process::ExitCode;

use clap::CommandFactory;
use shakedown_campaign::target::interrupt;
use shakedown_core::{Diagnostic, Result};

use crate::files;

/// The exit code of a command that could not do its job.
const TROUBLE: u8 = 2;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run passes on a file, with mlir-opt's flags
    #[command(disable_help_flag = true)]
    Opt(opt::Arguments),
    /// Interpret a function, and print what mlir-runner would
    #[command(after_help = "Example:\n  shakedown run program.mlir")]
    Run(run::Arguments),
    /// Apply every oracle to files or folders; exits 0 with no finding, 1 with one, 2 if it could not judge
    #[command(after_help = "Example:\n  shakedown check tests --tool mlir-opt -- --one-shot-bufferize")]
    Check(check::Arguments),
    /// Shrink a failing file or libFuzzer artifact; exits 0 with a result, 1 if it does not fail, 2 on an error
    #[command(after_help = "Example:\n  shakedown reduce crash.mlir --tool mlir-opt -o small.mlir")]
    Reduce(reduce::Arguments),
    /// Run a campaign on our passes or on a tool; exits 0 with no finding, 1 with one, 2 if it could not test
    Fuzz(fuzz::Arguments),
    /// Merge campaigns, and write HTML, Markdown, JSON and JUnit
    Report(report::Arguments),
    /// Add the findings of campaigns to a file of known findings, so that only others fail a run
    Accept(accept::Arguments),
    /// Print a script that completes these commands in a shell
    #[command(after_help = "Example:\n  source <(shakedown completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Write generated programs, or measure how well they test our passes
    #[command(after_help = "Example:\n  shakedown gen --out programs --count 100 --seed 1")]
    Gen(generate::Arguments),
}

impl Command {
    pub fn run(self) -> ExitCode {
        match self {
            Self::Opt(arguments) => opt::run(&arguments),
            Self::Run(arguments) => run::run(&arguments),
            Self::Check(arguments) => exit_code(check::run(&arguments)),
            Self::Reduce(arguments) => exit_code(reduce::run(&arguments)),
            Self::Fuzz(arguments) => exit_code(fuzz::run(&arguments)),
            Self::Report(arguments) => exit_code(report::run(&arguments)),
            Self::Accept(arguments) => exit_code(accept::run(&arguments)),
            Self::Completions { shell } => exit_code(print_completions(shell)),
            Self::Gen(arguments) => generate::run(&arguments),
        }
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::Arguments::command(), env!("CARGO_BIN_NAME"), &mut script);
    files::print(&script).map_err(|error| Diagnostic::unplaced(error.to_string()))?;
    Ok(ExitCode::SUCCESS)
}

fn warn_of_damage(error: &Diagnostic) {
    files::report(&format!("warning: left out: {error}\n"));
}

fn exit_code(outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        files::report(&format!("error: {error}\n"));
        if interrupt::is_requested() { interrupt::EXIT_CODE } else { TROUBLE }.into()
    })
}
