//! The abstract domain: terms, which name values, and the order of refinement on them. It knows no op.

mod arrays;
mod index;
mod refine;
mod terms;
mod window;

pub use refine::Refiner;
pub use terms::{Claim, Head, Key, List, Logic, Term, Terms};
pub use window::{Overlap, Span, Window};
