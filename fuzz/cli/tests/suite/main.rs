//! The tests of the command line, one module for each topic.

mod campaigns;
mod check;
mod generate;
mod opt;
mod reduce;
mod sandbox;
