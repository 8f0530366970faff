//! `shakedown opt`: parse, verify, run passes and print, as `mlir-opt` does.

mod flags;
mod timing;

use std::ops::Range;
use std::process::ExitCode;

use shakedown_core::syntax::{self, ParseOptions, PrintOptions, Source, expectations};
use shakedown_core::{Diagnostic, Result, verify};
use shakedown_passes::Pipeline;

use crate::files;
use flags::Flags;
use timing::Timing;

#[derive(clap::Args)]
pub struct Arguments {
    /// Taken as they come, since passes are flags too, in an order that matters
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(Arguments { arguments }: &Arguments) -> ExitCode {
    let succeeded = drive(arguments).unwrap_or_else(|error| {
        files::report(&error.render(&files::input_name(&flags::likely_input(arguments)), ""));
        false
    });
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Whether every part of the input went well. An `Err` is about the flags or the files, and has no place.
fn drive(arguments: &[String]) -> Result<bool> {
    let (pipeline, others) = Pipeline::from_flags(arguments)?;
    let (flags, mut timing) = (Flags::read(&others)?, Timing::default());
    let (name, text) =
        (files::input_name(&flags.file), timing.measure("Input", || files::read_program(&flags.file))?);
    let mut driver = Driver { flags: &flags, pipeline, source: Source::new(&name, &text), timing };
    let (output, succeeded) = driver.all_parts();
    if succeeded || files::is_standard_stream(&flags.output) {
        let cannot_write =
            |error| Diagnostic::unplaced(format!("cannot write '{}': {error}", flags.output.display()));
        driver
            .timing
            .measure("Output", || files::write_output(&flags.output, &output))
            .map_err(cannot_write)?;
    }
    if flags.mlir_timing {
        files::report(&driver.timing.to_string());
    }
    Ok(succeeded)
}

struct Driver<'a> {
    flags: &'a Flags,
    pipeline: Pipeline,
    source: Source<'a>,
    timing: Timing,
}

impl Driver<'_> {
    /// The output, and whether there was nothing to report.
    fn all_parts(&mut self) -> (String, bool) {
        if !self.flags.split_input_file {
            return self.part(0..self.source.text.len());
        }
        let (outputs, successes): (Vec<_>, Vec<_>) =
            syntax::split_cases(self.source.text).into_iter().map(|part| self.part(part)).unzip();
        (outputs.join("\n// -----\n"), !successes.contains(&false))
    }

    fn part(&mut self, part: Range<usize>) -> (String, bool) {
        let mut remarks = Vec::new();
        let outcome = self.transform(part.clone(), &mut remarks);
        let error = outcome.as_ref().err();
        let errors = if self.flags.verify_diagnostics {
            expectations::check(&self.source, part, &remarks, error)
        } else {
            remarks.iter().for_each(|remark| files::report(&self.source.render_as("remark", remark)));
            error.cloned().into_iter().collect()
        };
        errors.iter().for_each(|error| files::report(&self.source.render(error)));
        (outcome.unwrap_or_default(), errors.is_empty())
    }

    fn transform(&mut self, part: Range<usize>, remarks: &mut Vec<Diagnostic>) -> Result<String> {
        let Self { flags, pipeline, source, timing } = self;
        let options = ParseOptions { allow_unregistered: flags.allow_unregistered_dialect };
        let mut ir = timing
            .measure("Parser", || syntax::parse_part(source.text, part, Default::default(), &options))?;
        timing.measure("Verifier", || verify(&ir))?;
        for pass in &pipeline.passes {
            let step = Pipeline { passes: vec![pass.clone()] };
            let outcome = timing.measure(pass.info.name, || step.run(&mut ir, flags.verify_each));
            remarks.append(&mut ir.remarks);
            outcome?;
        }
        // Custom syntax would hide what is wrong with a program that does not verify.
        let is_unchecked = !flags.verify_each && !pipeline.passes.is_empty();
        let generic = flags.mlir_print_op_generic
            || is_unchecked && timing.measure("Verifier", || verify(&ir)).is_err();
        if flags.mlir_print_debuginfo {
            source.attach_locations(&mut ir);
        }
        let options = PrintOptions { generic, debug_info: flags.mlir_print_debuginfo };
        let output = timing.measure("Printer", || syntax::print(&ir, &options));
        if !flags.split_input_file {
            // The process is about to end, and freeing a large program takes time.
            std::mem::forget(ir);
        }
        Ok(output)
    }
}
