//! The steps of the generator. Each adds one statement, and knows nothing of the others: they meet only
//! in the pool of values, so whatever fault a program reaches, it reaches by composition.

mod addresses;
mod affine;
mod branches;
mod decoys;
mod elements;
mod escapes;
mod foreign_regions;
mod functions;
mod globals;
mod gpu;
mod hidden;
mod linalg;
mod memory;
mod named_linalg;
mod namesakes;
mod observe;
mod odd_structure;
mod odd_types;
mod optimizable;
mod parallel;
mod relays;
mod reshapes;
mod rows;
mod scalars;
mod slices;
mod sources;
mod structured;
mod table;
mod tasks;
mod vectors;

pub(super) use functions::Callee;
pub(super) use globals::Global;
pub use hidden::FOREIGN_OPS;
pub(super) use optimizable::Input;
