//! What the engine's reducer needs from a target: the test of whether a candidate still fails, and a file for the result.

mod goal;
mod premise;
mod save;

pub use goal::{Goal, Interestingness, Script};
pub use premise::REFERENCE;
pub use save::{Saved, save, save_path};
