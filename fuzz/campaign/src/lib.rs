//! Fuzzing campaigns on MLIR compilers.
//!
//! A program flows one way: a [`source`] makes it, a [`target`] compiles it and applies the engine's oracles,
//! [`triage`] turns a failure into a finding, and the [`store`] keeps that. Steering is the only way back. [`run`] wires
//! them together, and `examples/own_source.rs` shows it at work. Nothing here prints.

mod campaign;
pub mod check;
mod clock;
mod features;
pub mod files;
pub mod reduction;
pub mod report;
pub mod source;
mod steering;
pub mod store;
pub mod target;
pub mod triage;

pub use campaign::{Options, Outcome, Progress, STACK_SIZE, run};

/// A job that panics ends the campaign, which then still has to save what it found.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
