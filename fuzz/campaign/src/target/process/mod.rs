//! Runs one command to its end, within limits, and leaves nothing of it behind.
//!
//! There is no shell. The command leads a process group of its own, which is killed when it ends, when it
//! passes a limit, on Ctrl-C, and by the [`watchdog`] if this process dies first.

pub mod interrupt;
mod linux;
mod usage;
pub mod watchdog;

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use shakedown_forkserver::{ForkServer, Forked};
use usage::Usage;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For one program, not counting the time in which it was held up.
    pub time: Duration,
    /// Resident bytes of the command and its descendants. Address space is left alone: sanitizers reserve terabytes.
    pub memory: u64,
    /// Bytes on standard output and standard error together.
    pub output: usize,
}

impl Limits {
    /// For a run that is the user's own work, and may take what it needs.
    pub const NONE: Self = Self { time: Duration::MAX, memory: u64::MAX, output: usize::MAX / 2 };
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(10), memory: 4096 << 20, output: 512 << 20 }
    }
}

pub struct Finished {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited(ExitStatus),
    OverTime,
    OverMemory,
    OverOutput,
}

/// How often time, memory and Ctrl-C are looked at.
const TICK: Duration = Duration::from_millis(50);
/// How often standard error is read. LLVM writes it a word at a time, and to wake for each slows both processes.
const STDERR_PAUSE: Duration = Duration::from_millis(2);
/// The pause between looks at a process that has closed its pipes, and so is about to end.
const EXIT_PAUSE: Duration = Duration::from_micros(200);

/// Runs `command` with `input` on its standard input. Ctrl-C gives an error of kind `Interrupted`.
pub fn run(command: &mut Command, input: &str, limits: Limits) -> io::Result<Finished> {
    run_batch(command, input, limits, 1)
}

/// Like [`run`], for a command that works through `count` programs and writes to standard error after each.
pub fn run_batch(command: &mut Command, input: &str, limits: Limits, count: u32) -> io::Result<Finished> {
    watchdog::start()?;
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut child = command.spawn()?;
    let group = Pid::from_child(&child);
    let has_ended = || {
        let unreaped = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(group), unreaped)?.is_some())
    };
    let watched = watchdog::watch(group)
        .and_then(|()| Pipes::new(child.stdin.take(), child.stdout.take(), child.stderr.take(), input))
        .and_then(|mut pipes| Ok((supervise(group, has_ended, &mut pipes, limits, count)?, pipes)));
    // Until the leader is reaped its id cannot be reused, so this reaches no other group.
    kill_process_group(group, Signal::KILL).ok();
    watchdog::release(group);
    let status = child.wait()?;
    watched.map(|(overrun, pipes)| pipes.finish(overrun.unwrap_or(End::Exited(status))))
}

/// Like [`run_batch`], in a child of `server`, which sees to it that nothing is left behind.
pub fn run_forked(
    server: &mut ForkServer,
    arguments: &[String],
    input: &str,
    limits: Limits,
    count: u32,
) -> io::Result<Finished> {
    let Forked { id, stdin, stdout, stderr } = server.fork(arguments)?;
    let mut pipes = Pipes::new(Some(stdin), Some(stdout), Some(stderr), input)?;
    let overrun = supervise(id, || server.has_ended(), &mut pipes, limits, count);
    let status = server.finish()?;
    Ok(pipes.finish(overrun?.unwrap_or(End::Exited(status))))
}

/// Moves data until the process has ended, or returns the limit that it passed.
fn supervise(
    process: Pid,
    has_ended: impl Fn() -> io::Result<bool>,
    pipes: &mut Pipes,
    limits: Limits,
    count: u32,
) -> io::Result<Option<End>> {
    let (mut usage, mut checked_at) = (Usage::default(), Instant::now());
    let (mut heard, mut heard_at) = (0, Duration::ZERO);
    loop {
        let has_ended = has_ended()?;
        pipes.exchange(limits.output)?;
        if pipes.outputs.iter().map(|output| output.bytes.len()).sum::<usize>() > limits.output {
            return Ok(Some(End::OverOutput));
        }
        if interrupt::is_requested() {
            return Err(io::Error::new(ErrorKind::Interrupted, "interrupted"));
        }
        if has_ended {
            return Ok(None);
        }
        if checked_at.elapsed() >= TICK {
            usage.update(process, checked_at.elapsed(), TICK);
            checked_at = Instant::now();
            let [_, errors] = &pipes.outputs;
            if errors.bytes.len() > heard {
                (heard, heard_at) = (errors.bytes.len(), usage.time);
            }
            if usage.time - heard_at > limits.time || usage.time > limits.time.saturating_mul(count) {
                return Ok(Some(End::OverTime));
            }
            if usage.resident_bytes > limits.memory {
                return Ok(Some(End::OverMemory));
            }
        }
        pipes.wait()?;
    }
}

/// The three pipes to a process. None of them blocks, and each is dropped at its end.
struct Pipes<'a> {
    stdin: Option<File>,
    unsent: &'a [u8],
    outputs: [Output; 2],
}

struct Output {
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl<'a> Pipes<'a> {
    fn new(
        stdin: Option<impl Into<OwnedFd>>,
        stdout: Option<impl Into<OwnedFd>>,
        stderr: Option<impl Into<OwnedFd>>,
        input: &'a str,
    ) -> io::Result<Self> {
        let outputs = [unblock(stdout)?, unblock(stderr)?].map(|pipe| Output { pipe, bytes: Vec::new() });
        Ok(Self { stdin: unblock(stdin)?, unsent: input.as_bytes(), outputs })
    }

    fn finish(self, end: End) -> Finished {
        let [stdout, stderr] = self.outputs.map(|output| String::from_utf8_lossy(&output.bytes).into_owned());
        Finished { end, stdout, stderr }
    }

    /// Writes and reads all that it can without waiting.
    fn exchange(&mut self, output_limit: usize) -> io::Result<()> {
        if let Some(stdin) = &mut self.stdin {
            match stdin.write(self.unsent) {
                Ok(sent) => self.unsent = &self.unsent[sent..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                // A command need not read its input.
                Err(_) => self.unsent = &[],
            }
            self.stdin.take_if(|_| self.unsent.is_empty());
        }
        for output in &mut self.outputs {
            let Some(pipe) = &output.pipe else { continue };
            match pipe.take(output_limit as u64 + 1).read_to_end(&mut output.bytes) {
                Ok(_) => output.pipe = None,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Sleeps until a pipe is ready or closed, for a short time at most.
    fn wait(&self) -> io::Result<()> {
        let [stdout, stderr] = &self.outputs;
        let wanted = [
            (&self.stdin, PollFlags::OUT),
            (&stdout.pipe, PollFlags::IN),
            (&stderr.pipe, PollFlags::empty()),
        ];
        let mut open: Vec<_> =
            wanted.iter().filter_map(|(pipe, events)| Some(PollFd::new(pipe.as_ref()?, *events))).collect();
        let pause = if open.is_empty() { EXIT_PAUSE } else { STDERR_PAUSE };
        match poll(&mut open, Some(&Timespec { tv_sec: 0, tv_nsec: pause.subsec_nanos().into() })) {
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}

fn unblock(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Option<File>> {
    let Some(pipe) = pipe.map(Into::into) else { return Ok(None) };
    rustix::io::ioctl_fionbio(&pipe, true)?;
    Ok(Some(File::from(pipe)))
}
