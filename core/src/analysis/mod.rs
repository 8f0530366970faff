//! Facts about a program's structure that the verifier and the passes both need.

mod dominance;
mod graph;
mod symbols;

pub use dominance::{Cfg, Dominance};
pub use graph::components;
pub use symbols::SymbolTables;
