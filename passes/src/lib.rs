//! Hardened bufferization, deallocation and GPU outlining passes.
//!
//! Given a program that verifies, each pass gives one that verifies and means the same, or a located diagnostic.
//! Each is a function with typed options in its module, and a [`Pipeline`] runs them from `mlir-opt`'s flags:
//!
//! ```
//! use shakedown_core::syntax::{ParseOptions, parse};
//! use shakedown_passes::Pipeline;
//!
//! let text = "func.func @first(%x: i8) -> i8 {
//!   %t = tensor.from_elements %x : tensor<i8>
//!   %y = tensor.extract %t[] : tensor<i8>
//!   return %y : i8
//! }";
//! let mut ir = parse(text, Default::default(), &ParseOptions::default())?;
//! shakedown_core::verify(&ir)?;
//! let (pipeline, _) = Pipeline::from_flags(&["--one-shot-bufferize", "--buffer-deallocation-pipeline"])?;
//! pipeline.run(&mut ir, true)?;
//! assert!(ir.to_string().contains("memref.dealloc"));
//! # Ok::<(), shakedown_core::Diagnostic>(())
//! ```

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
mod reshapes;
pub mod signatures;

pub use pipeline::{Pass, PassInfo, Pipeline};
