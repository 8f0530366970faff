//! A tool's fork servers: one for each run that goes on at once, started when it is first needed.

use std::io;
use std::sync::{Mutex, OnceLock};

use shakedown_forkserver::ForkServer;

use super::{Frames, OutsideTool};
use crate::lock;
use crate::target::process::{self, Finished};

#[derive(Default)]
pub struct Servers {
    idle: Mutex<Vec<(Frames, ForkServer)>>,
    /// Set once it is known whether the tool can be served, to why it cannot.
    obstacle: OnceLock<Option<String>>,
}

impl Servers {
    pub fn are_in_use(&self) -> bool {
        self.obstacle.get() == Some(&None)
    }
}

impl OutsideTool {
    /// Makes later runs children of a fork server, or says why they stay plain processes. All children of a server have
    /// one memory layout, so a crash that they show may not come in a fresh process.
    pub fn use_fork_server(&self) -> Result<(), String> {
        let obstacle =
            self.servers.obstacle.get_or_init(|| self.try_server().err().map(|error| error.to_string()));
        obstacle.clone().map_or(Ok(()), Err)
    }

    /// `None` if the run must be a plain process.
    pub(super) fn run_forked(
        &self,
        arguments: &[String],
        frames: Frames,
        run: impl FnOnce(&mut ForkServer) -> io::Result<Finished>,
    ) -> Option<Finished> {
        if !self.servers.are_in_use() || !ForkServer::takes(arguments) {
            return None;
        }
        let idle = lock(&self.servers.idle).extract_if(.., |(theirs, _)| *theirs == frames).next();
        let mut server = match idle {
            Some((_, server)) => server,
            None => ForkServer::start(self.process(frames)).ok()?,
        };
        // A server that fails is dropped, and the next run starts another.
        let finished = run(&mut server).ok()?;
        lock(&self.servers.idle).push((frames, server));
        Some(finished)
    }

    /// Starts a server, and holds one of its runs against a plain one.
    fn try_server(&self) -> io::Result<()> {
        let mut server = ForkServer::start(self.process(Frames::Bare))?;
        let arguments = [shakedown_engine::oracle::PRINT_GENERIC.into()];
        let forked = process::run_forked(&mut server, &arguments, "", self.limits, 1)?;
        let plain = process::run(self.process(Frames::Bare).args(&arguments), "", self.limits)?;
        if (forked.end, forked.stdout) != (plain.end, plain.stdout) {
            return Err(io::Error::other("it behaves differently after a fork"));
        }
        lock(&self.servers.idle).push((Frames::Bare, server));
        Ok(())
    }
}
