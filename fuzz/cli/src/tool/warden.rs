//! Ends our commands if this process dies first, even by `kill -9`.
//!
//! The warden is a second copy of this program. It reads which process groups are alive from a pipe, and
//! kills those that are left when the pipe closes.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, ExitCode, Stdio};
use std::sync::LazyLock;

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process_group, setrlimit};

/// The hidden subcommand that runs [`serve`].
pub const SUBCOMMAND: &str = "warden";

static PIPE: LazyLock<io::Result<ChildStdin>> = LazyLock::new(|| {
    // Every command inherits this, so no crash leaves a core dump.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg(SUBCOMMAND)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0);
    command.spawn()?.stdin.ok_or_else(|| io::Error::other("it has no input"))
});

/// Starts the warden, unless it runs already.
pub fn start() -> io::Result<()> {
    pipe().map(drop)
}

pub fn watch(group: Pid) -> io::Result<()> {
    tell('+', group)
}

pub fn release(group: Pid) {
    // A warden that is gone needs no telling, and the next `watch` reports it.
    tell('-', group).ok();
}

/// The warden's side.
pub fn serve() -> ExitCode {
    let mut groups = HashSet::new();
    for line in io::stdin().lines().map_while(Result::ok) {
        // Group 1 would mean every process.
        let group = |sign| line.strip_prefix(sign)?.parse().ok().filter(|&id| id > 1).and_then(Pid::from_raw);
        groups.extend(group('+'));
        if let Some(ended) = group('-') {
            groups.remove(&ended);
        }
    }
    for group in groups {
        kill_process_group(group, Signal::KILL).ok();
    }
    ExitCode::SUCCESS
}

fn pipe() -> io::Result<&'static ChildStdin> {
    PIPE.as_ref()
        .map_err(|error| io::Error::other(format!("the process that cleans up did not start: {error}")))
}

/// One short write, which no other thread's can split.
fn tell(sign: char, group: Pid) -> io::Result<()> {
    pipe()?.write_all(format!("{sign}{}\n", group.as_raw_nonzero()).as_bytes())
}
