//! The tests of the command line, one module for each topic.

mod check;
mod opt;
mod reduce;
mod sandbox;
