//! The `shakedown` command.

mod campaign;
mod commands;
mod files;
mod report;
mod tool;

use std::process::ExitCode;

use clap::Parser;

/// Fuzzing makes and drops many small things, at which this is faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Far more than the limits on input need. Untouched pages cost nothing.
const STACK_SIZE: usize = 256 << 20;

/// Hardened MLIR passes, and a structure-aware fuzzer for them and for any mlir-opt.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    stacker::grow(STACK_SIZE, || command.run())
}
