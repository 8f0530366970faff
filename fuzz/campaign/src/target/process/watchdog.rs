//! Ends our commands if this process dies first, even by `kill -9`.
//!
//! The watchdog is a shell, so that any program can use this library. It reads which process groups are alive from a pipe, and
//! kills those that are left when the pipe closes.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::LazyLock;

use rustix::process::{Pid, Resource, Rlimit, setrlimit};

const SCRIPT: &str = r#"groups=' '
while read -r sign id; do
  case $sign in
    +) groups="$groups$id " ;;
    -) groups="${groups%% $id *} ${groups#* $id }" ;;
  esac
done
for id in $groups; do kill -KILL "-$id"; done"#;

static PIPE: LazyLock<io::Result<ChildStdin>> = LazyLock::new(|| {
    // Every command inherits this, so no crash leaves a core dump.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", SCRIPT])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0);
    command.spawn()?.stdin.ok_or_else(|| io::Error::other("it has no input"))
});

/// Starts the watchdog, unless it runs already.
pub fn start() -> io::Result<()> {
    pipe().map(drop)
}

pub fn watch(group: Pid) -> io::Result<()> {
    tell('+', group)
}

pub fn release(group: Pid) {
    // A watchdog that is gone needs no telling, and the next `watch` reports it.
    tell('-', group).ok();
}

fn pipe() -> io::Result<&'static ChildStdin> {
    PIPE.as_ref()
        .map_err(|error| io::Error::other(format!("the process that cleans up did not start: {error}")))
}

/// One short write, which no other thread's can split.
fn tell(sign: char, group: Pid) -> io::Result<()> {
    pipe()?.write_all(format!("{sign} {}\n", group.as_raw_nonzero()).as_bytes())
}
