//! The client's side of the fork server.

#[path = "../preload/protocol.rs"]
mod protocol;

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use protocol::{ARGUMENT_CAPACITY, PLACEHOLDER, REQUESTS_VARIABLE};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, PidfdFlags, Signal, kill_process_group, pidfd_open};

use crate::{Forked, head_of, package_launcher};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
const MOST_ARGUMENTS: usize = 24;
const SECONDS_TO_START: i64 = 60;

pub struct ForkServer {
    process: Child,
    requests: PipeWriter,
    replies: BufReader<ChildStdout>,
    /// Becomes readable when the present run ends.
    run: Option<OwnedFd>,
    /// The tool's own children, such as a symbolizer, load it too.
    _library: File,
}

impl ForkServer {
    /// Starts `command`, which has the tool's standing arguments and environment. The error says why it cannot serve.
    pub fn start(mut command: Command) -> io::Result<Self> {
        let program = which::which(command.get_program()).map_err(io::Error::other)?.canonicalize()?;
        // A server sits below a script, which then sees neither the flags nor the text of a run.
        let is_script = head_of(&program)?.starts_with("#!");
        if is_script && package_launcher(program.as_ref()).is_none() {
            return Err(io::Error::other("it is a script, which may do more than start the tool"));
        }
        let mut library = File::from(memfd_create("shakedown-preload", MemfdFlags::CLOEXEC)?);
        library.write_all(LIBRARY)?;
        let (incoming, requests) = io::pipe()?;
        let preloaded = format!("{} {}", std::env::var("LD_PRELOAD").unwrap_or_default(), path_of(&library));
        command.args([PLACEHOLDER; MOST_ARGUMENTS + 1]);
        command.env("LD_PRELOAD", preloaded).env(REQUESTS_VARIABLE, path_of(&incoming));
        // Each child would otherwise look up the same functions again.
        command.env("LD_BIND_NOW", "1");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        let mut process = command.spawn()?;
        let replies = BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let mut server = Self { process, requests, replies, run: None, _library: library };
        let has_spoken = is_readable(server.replies.get_ref(), SECONDS_TO_START)?;
        let greeting = if has_spoken { server.reply().unwrap_or_default() } else { String::new() };
        if !Path::new(&greeting).is_file() {
            return Err(io::Error::other("it is linked statically, or does not read its flags as LLVM does"));
        }
        if !is_script && Path::new(&greeting) != program {
            return Err(io::Error::other("it starts another program"));
        }
        Ok(server)
    }

    /// Whether a run can have these arguments.
    pub fn takes(arguments: &[String]) -> bool {
        let fits = |argument: &String| argument.len() < ARGUMENT_CAPACITY && !argument.contains(['\n', '\0']);
        arguments.len() <= MOST_ARGUMENTS && arguments.iter().all(fits)
    }

    /// Starts a run. Call [`Self::finish`] before the next.
    pub fn fork(&mut self, arguments: &[String]) -> io::Result<Forked> {
        let ((input, stdin), (stdout, output), (stderr, errors)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let streams = [path_of(&input), path_of(&output), path_of(&errors)];
        self.requests.write_all(([&streams, arguments].concat().join("\0") + "\0\n").as_bytes())?;
        let id = Pid::from_raw(self.number()?).ok_or(io::ErrorKind::InvalidData)?;
        self.run = Some(pidfd_open(id, PidfdFlags::empty())?);
        Ok(Forked { id, stdin, stdout, stderr })
    }

    pub fn has_ended(&self) -> io::Result<bool> {
        self.run.as_ref().map_or(Ok(true), |run| is_readable(run, 0))
    }

    /// Kills what is left of the run, and returns how it ended.
    pub fn finish(&mut self) -> io::Result<ExitStatus> {
        self.run = None;
        self.requests.write_all(b"\n")?;
        self.number().map(ExitStatus::from_raw)
    }

    fn number(&mut self) -> io::Result<i32> {
        self.reply()?.parse().map_err(|_| io::Error::other("the fork server has ended"))
    }

    fn reply(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        Ok(line.trim_end_matches('\n').into())
    }
}

impl Drop for ForkServer {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.process), Signal::KILL).ok();
        self.process.wait().ok();
    }
}

/// The name by which another process can open one of our files.
fn path_of(file: &impl AsRawFd) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

fn is_readable(file: &impl AsFd, seconds: i64) -> io::Result<bool> {
    let wait =
        || poll(&mut [PollFd::new(file, PollFlags::IN)], Some(&Timespec { tv_sec: seconds, tv_nsec: 0 }));
    Ok(rustix::io::retry_on_intr(wait)? > 0)
}
