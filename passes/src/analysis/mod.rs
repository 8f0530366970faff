//! Facts about buffers that several passes need: where each comes from, and which may share memory.

mod call_sites;
mod disjoint_sets;
mod junction;
mod numbering;
mod timeline;
mod view_flow;

pub use call_sites::CallSites;
pub use disjoint_sets::DisjointSets;
pub use junction::{Junction, Rewiring, Sender};
pub use numbering::Numbering;
pub use timeline::{BlockFacts, Timeline};
pub use view_flow::{Origin, ViewFlow};
