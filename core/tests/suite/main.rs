//! The tests of the core, one module for each topic.

mod interpret;
