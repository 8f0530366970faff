//! Facts about buffers that several passes need: where each comes from, which may share memory, and how far each gets.

mod call_sites;
mod disjoint_sets;
mod escape;
mod junction;
mod numbering;
mod provenance;
mod timeline;
mod view_flow;

pub use call_sites::CallSites;
pub use disjoint_sets::DisjointSets;
pub use escape::{
    Callees, End, Escapes, Fate, Function, MANUAL, Reach, Stretch, Waits, effects_on, gives_handle,
    is_plain_deallocation, may_touch_unseen_memory,
};
pub use junction::{Junction, Rewiring, Sender};
pub use numbering::Numbering;
pub use provenance::Provenance;
pub use timeline::{BlockFacts, Timeline};
pub use view_flow::{Origin, ViewFlow};
