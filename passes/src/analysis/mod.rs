//! Facts about buffers that several passes need: where each comes from, and which may share memory.

mod disjoint_sets;
mod junction;
mod numbering;
mod view_flow;

pub use disjoint_sets::DisjointSets;
pub use junction::{Junction, Rewiring, Sender};
pub use numbering::Numbering;
pub use view_flow::{Origin, ViewFlow};
