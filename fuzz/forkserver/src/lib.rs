//! A fork server for a stock `mlir-opt`, or any tool that reads its flags with LLVM's parser.
//!
//! Starting such a tool costs ten times as much as a small run. A [`ForkServer`] starts it once, with a library
//! preloaded that stops it just before it reads its flags, and forks it there for each run.
//!
//! That takes Linux, glibc and a dynamically linked tool. Anywhere else [`ForkServer::start`] fails, and the caller
//! starts plain processes. A server and its child end when the process that started them does, even by `kill -9`.

#![forbid(unsafe_code)]

#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), path = "elsewhere.rs")]
mod linux;

use std::io::{PipeReader, PipeWriter};

pub use linux::ForkServer;

/// A run that has started. It leads a process group of its own.
pub struct Forked {
    pub id: rustix::process::Pid,
    pub stdin: PipeWriter,
    pub stdout: PipeReader,
    pub stderr: PipeReader,
}
