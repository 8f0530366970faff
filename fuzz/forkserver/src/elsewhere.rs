//! The interface of the fork server on systems that have none.

use std::io;
use std::process::{Command, ExitStatus};

use crate::Forked;

pub enum ForkServer {}

impl ForkServer {
    pub fn start(_: Command) -> io::Result<Self> {
        Err(io::Error::other("it needs Linux and glibc"))
    }

    pub fn takes(_: &[String]) -> bool {
        false
    }

    pub fn fork(&mut self, _: &[String]) -> io::Result<Forked> {
        match *self {}
    }

    pub fn has_ended(&self) -> io::Result<bool> {
        match *self {}
    }

    pub fn finish(&mut self) -> io::Result<ExitStatus> {
        match *self {}
    }
}
