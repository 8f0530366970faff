//! The tests of the core, one module for each topic.

mod interpret;
mod limits;
mod round_trip;
mod support;
mod syntax;
