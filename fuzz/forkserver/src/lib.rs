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

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::path::{Path, PathBuf};

pub use linux::ForkServer;

/// A run that has started. It leads a process group of its own.
pub struct Forked {
    pub id: rustix::process::Pid,
    pub stdin: PipeWriter,
    pub stdout: PipeReader,
    pub stderr: PipeReader,
}

/// If `program` is the script that `pip` or `uv` writes for a command of a Python package, its interpreter.
pub fn package_launcher(program: &OsStr) -> Option<PathBuf> {
    let text = head_of(&which::which(program).ok()?).ok()?;
    let is_launcher = text.contains("sys.argv[0] = ") && text.trim_end().ends_with("())");
    let interpreter = text.lines().next()?.strip_prefix("#!")?.split_whitespace().last()?;
    is_launcher.then(|| interpreter.into())
}

fn head_of(file: &Path) -> io::Result<String> {
    let mut head = Vec::new();
    File::open(file)?.take(1024).read_to_end(&mut head)?;
    Ok(String::from_utf8_lossy(&head).into())
}
