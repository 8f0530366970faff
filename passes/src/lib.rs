//! Hardened bufferization, deallocation and GPU outlining passes.

#![deny(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::unreachable,
    clippy::todo,
    clippy::unimplemented
)]

pub mod analysis;
pub mod bufferize;
pub mod deallocate;
pub mod empty_tensors;
pub mod gpu;
pub mod pipeline;
pub mod placement;
pub mod signatures;

pub use pipeline::{Pass, PassInfo, Pipeline};
