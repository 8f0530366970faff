//! The tests of the command line, one module for each topic.

mod campaigns;
mod check;
mod findings;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod fork_server;
mod generate;
mod guides;
mod install;
mod limits;
mod models;
mod opt;
mod opt_with_tool;
mod reduce;
mod reports;
mod run;
mod sandbox;
mod seeds;
mod wrappers;
