//! `shakedown opt`: parse, verify, run passes and print, as `mlir-opt` does. What we cannot do goes to `--tool`.

mod command_line;
mod flags;
mod helper;
mod messages;
mod part;
mod timing;

use std::path::Path;
use std::process::ExitCode;

use shakedown_campaign::target::interrupt;
use shakedown_core::syntax::{self, Source};
use shakedown_core::{Diagnostic, Result};

use crate::files;
use command_line::{CommandLine, Job};
use part::Given;
use timing::Timing;

#[derive(clap::Args)]
pub struct Arguments {
    /// Taken as they come, since passes are flags too, in an order that matters
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(Arguments { arguments }: &Arguments) -> ExitCode {
    let mut input = None;
    let outcome = CommandLine::read(arguments).and_then(|command_line| match command_line {
        CommandLine::Staged(job) => {
            input = Some(job.flags.file.clone());
            drive(*job)
        }
        CommandLine::ToolAlone { tool, arguments, output } => {
            let (bytes, succeeded) = helper::run_alone(&tool, &arguments)?;
            write(&output, &bytes, succeeded).map(|()| succeeded)
        }
    });
    match outcome {
        _ if interrupt::is_requested() => interrupt::EXIT_CODE.into(),
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            let input = input.unwrap_or_else(|| flags::likely_input(arguments));
            files::report(&error.render(&files::input_name(&input), ""));
            ExitCode::FAILURE
        }
    }
}

/// Whether every part of the input went well. An `Err` is about the flags, the files or the tool, and has no place.
fn drive(mut job: Job) -> Result<bool> {
    let (name, mut timing) = (files::input_name(&job.flags.file), Timing::default());
    let bytes = timing.measure("Input", || files::read_bytes(&job.flags.file))?;
    let given = match str::from_utf8(&bytes) {
        Ok(text) => Given { source: Source::new(&name, text), binary: None },
        Err(_) if job.helper.is_some() => Given { source: Source::new(&name, ""), binary: Some(&bytes) },
        Err(error) => return Err(files::not_text(&bytes, error.valid_up_to())),
    };
    if job.helper.is_some() {
        // So that its temporary files are removed.
        interrupt::defer().map_err(|error| Diagnostic::unplaced(error.to_string()))?;
    }
    let (output, succeeded) = all_parts(&mut job, &given, &mut timing)?;
    if interrupt::is_requested() {
        return Ok(false);
    }
    timing.measure("Output", || write(&job.flags.output, &output, succeeded))?;
    if job.flags.mlir_timing {
        files::report(&timing.to_string());
    }
    Ok(succeeded)
}

fn all_parts(job: &mut Job, given: &Given, timing: &mut Timing) -> Result<(Vec<u8>, bool)> {
    let text = given.source.text;
    let Some(marker) = job.flags.split_marker() else { return part::run(job, given, 0..text.len(), timing) };
    let parts = syntax::split_at_marker(text, marker).into_iter();
    let (outputs, successes): (Vec<_>, Vec<_>) =
        parts.map(|part| part::run(job, given, part, timing)).collect::<Result<_>>()?;
    Ok((
        outputs.join(format!("\n{}\n", job.flags.output_split_marker).as_bytes()),
        !successes.contains(&false),
    ))
}

/// A file is replaced only if all went well.
fn write(path: &Path, output: &[u8], succeeded: bool) -> Result<()> {
    if !succeeded && !files::is_standard_stream(path) {
        return Ok(());
    }
    files::write_output(path, output)
        .map_err(|error| Diagnostic::unplaced(format!("cannot write '{}': {error}", path.display())))
}
