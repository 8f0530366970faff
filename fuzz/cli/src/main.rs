//! The `shakedown` command.

mod commands;
mod files;

use std::process::ExitCode;

use clap::Parser;

/// Fuzzing makes and drops many small things, at which this is faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Hardened MLIR passes, and a structure-aware fuzzer for them and for any mlir-opt.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    stacker::grow(shakedown_campaign::STACK_SIZE, || command.run())
}
