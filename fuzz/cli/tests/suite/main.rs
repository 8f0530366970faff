//! The tests of the command line, one module for each topic.

mod check;
mod reduce;
mod sandbox;
