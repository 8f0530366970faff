//! One module for each command.

mod opt;
mod run;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run passes on a file, with mlir-opt's flags
    #[command(disable_help_flag = true)]
    Opt(opt::Arguments),
    /// Interpret a function, and print what mlir-runner would
    Run(run::Arguments),
}

impl Command {
    pub fn run(self) -> ExitCode {
        match self {
            Self::Opt(arguments) => opt::run(&arguments),
            Self::Run(arguments) => run::run(&arguments),
        }
    }
}
