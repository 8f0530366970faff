//! Generators, oracles and a reducer for MLIR programs. Nothing here starts a process or touches a file.

pub mod contract;
mod edges;
pub mod generate;
pub mod mutate;
pub mod oracle;
pub mod reduce;
pub mod regression;
pub mod standing;
pub mod target;
