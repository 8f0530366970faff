//! The oracles: given a program, flags and a compiler, was the contract kept?
//!
//! Input that verifies must give either a located diagnostic, or output that verifies, survives printing and
//! parsing, and means the same. Other input must be rejected. Anything else is a [`Finding`].

mod case;
mod finding;
mod flags;
pub mod meaning;
mod own;
mod panics;
mod signature;

pub use case::{CASE_SEPARATOR, Case, Promise, directive};
pub use finding::{Ending, Finding, Kind, Skipped, Verdict};
pub use flags::{ALLOW_UNREGISTERED, Flags, PRINT_GENERIC, PassFlag, quote};
pub use own::judge_ir;
pub use panics::catch_panic;
pub use signature::normalize;
