//! `shakedown run`: interprets one function, and prints what `mlir-runner` would.

use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use shakedown_core::interpret::{Budget, Cause, Data, Datum, Machine, Run, Stop, Watcher, show_result};
use shakedown_core::syntax::{self, ParseOptions};
use shakedown_core::{Diagnostic, Ir, Op, OpKind, Result, Type, ensure, verify};

use crate::files;

/// The exit code for a program that is neither wrong nor finished.
const CANNOT_EVALUATE: u8 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// The program; `-` is standard input
    file: PathBuf,
    /// The function to run, which takes no arguments
    #[arg(long, short, default_value = "main", value_name = "NAME")]
    entry: String,
    /// Stop after this many steps; a step is one op, or one element made or visited
    #[arg(long, default_value_t = 1 << 30, value_name = "STEPS")]
    fuel: u64,
    /// Stop if tensors and buffers hold more elements than this at one time
    #[arg(long, default_value_t = 1 << 25, value_name = "COUNT")]
    max_elements: usize,
    /// Stop if calls and regions nest more deeply than this
    #[arg(long, default_value_t = 10_000, value_name = "DEPTH")]
    max_depth: usize,
    /// Accept ops of dialects that upstream does not have; they cannot be run
    #[arg(long)]
    allow_unregistered_dialect: bool,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    let name = files::input_name(&arguments.file);
    let report = |text: &str, (error, code): (Diagnostic, ExitCode)| {
        files::report(&error.render(&name, text));
        code
    };
    match files::read_program(&arguments.file) {
        Ok(text) => {
            interpret(&text, arguments).map_or_else(|failure| report(&text, failure), |()| ExitCode::SUCCESS)
        }
        Err(error) => report("", (error, ExitCode::FAILURE)),
    }
}

/// What was printed before a stop is still shown.
fn interpret(text: &str, arguments: &Arguments) -> Result<(), (Diagnostic, ExitCode)> {
    let (ir, entry) = load(text, arguments).map_err(|error| (error, ExitCode::FAILURE))?;
    let budget =
        Budget { fuel: arguments.fuel, elements: arguments.max_elements, depth: arguments.max_depth };
    let mut printer =
        Printer { output: BufWriter::new(io::stdout().lock()), flushed_at: u64::MAX, outcome: Ok(()) };
    let mut machine = Machine::new(&ir, budget);
    machine.set_watcher(&mut printer);
    let results = machine.call(entry, Data::new()).and_then(|results| {
        let typed = ir.signature(entry).results.iter().zip(results);
        typed.map(|(&ty, result)| result_line(&mut machine, ty, result)).collect::<Run<String>>()
    });
    let rest = machine.printed_text() + results.as_deref().unwrap_or_default();
    drop(machine);
    let Printer { mut output, outcome, .. } = printer;
    match outcome.and_then(|()| output.write_all(rest.as_bytes())).and_then(|()| output.flush()) {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
        Err(error) => {
            return Err((
                Diagnostic::unplaced(format!("cannot write the output: {error}")),
                ExitCode::FAILURE,
            ));
        }
    }
    results.map(drop).map_err(|stop| {
        let code = if stop.trap().is_some() { ExitCode::FAILURE } else { CANNOT_EVALUATE.into() };
        (stop.diagnostic(&ir).or_at(ir.loc(entry)), code)
    })
}

/// Writes what the program prints as it runs, and stops it when nobody reads.
struct Printer {
    output: BufWriter<StdoutLock<'static>>,
    /// The fuel that was left then.
    flushed_at: u64,
    outcome: io::Result<()>,
}

impl Watcher for Printer {
    fn before(&mut self, _: &mut Machine, _: Op) -> Run<()> {
        Ok(())
    }

    fn after(&mut self, machine: &mut Machine, _: Op) -> Run<()> {
        const FUEL_BETWEEN_FLUSHES: u64 = 1 << 16;
        let is_due = self.flushed_at - machine.fuel_left() > FUEL_BETWEEN_FLUSHES;
        if is_due || !machine.output.is_empty() {
            self.outcome = self.output.write_all(machine.printed_text().as_bytes());
            machine.output.clear();
        }
        if is_due && self.outcome.is_ok() {
            (self.outcome, self.flushed_at) = (self.output.flush(), machine.fuel_left());
        }
        if self.outcome.is_ok() { Ok(()) } else { Err(Stop::new(Cause::Limit, "the output is closed")) }
    }
}

fn load(text: &str, arguments: &Arguments) -> Result<(Ir, Op)> {
    let options = ParseOptions { allow_unregistered: arguments.allow_unregistered_dialect };
    let ir = syntax::parse(text, Default::default(), &options)?;
    verify(&ir)?;
    let name = arguments.entry.trim_start_matches('@');
    let wanted = Some(ir.string_attr(name));
    let entry = ir.children(ir.root()).find(|&op| {
        (ir.kind(op) == OpKind::FuncFunc || ir.op_name(op) == "llvm.func") && ir.symbol_name(op) == wanted
    });
    let entry = entry.ok_or_else(|| {
        Diagnostic::unplaced(format!("there is no function @{name}; name one with --entry"))
    })?;
    ensure!(
        ir,
        entry,
        ir.signature(entry).inputs.is_empty(),
        "takes arguments, so it cannot be the entry point"
    );
    Ok((ir, entry))
}

fn result_line(machine: &mut Machine, ty: Type, result: Datum) -> Run<String> {
    let contents = match result {
        Datum::MemRef(memref) => machine.load_all(&memref)?.into(),
        other => other,
    };
    Ok(show_result(machine.ir, ty, &contents) + "\n")
}
