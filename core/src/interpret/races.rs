//! Finds two iterations of a parallel op that touch one cell, when at least one of them writes it.
//!
//! Iterations run one after another, under a clock that ticks between them. An earlier access is concurrent
//! with the present if it happened inside a parallel op that is still running, but before that op's present
//! iteration. Each cell remembers one write and one read. Outside parallel ops this costs nothing.

use super::{Buffer, Machine, Run};
use crate::Op;
use crate::tables::IdMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Race {
    pub parallel_op: Op,
    /// `None` when the iterations write the same part of a tensor.
    pub buffer: Option<Buffer>,
}

#[derive(Default)]
pub(super) struct Races {
    clock: u64,
    scopes: Vec<Scope>,
    accesses: IdMap<(Buffer, usize), Accesses>,
    is_atomic: bool,
    first: Option<Race>,
}

struct Scope {
    op: Op,
    start: u64,
    iteration_start: u64,
}

/// Times on the clock; 0 is never.
#[derive(Clone, Copy, Default)]
struct Accesses {
    write: u64,
    read: u64,
}

impl Machine<'_> {
    /// Runs `iterations`, which calls [`Machine::next_iteration`] before each one. These may nest; the
    /// stretches between the barriers of a launch are one each.
    pub fn parallel<T>(&mut self, op: Op, iterations: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        self.races.clock += 1;
        self.races.scopes.push(Scope { op, start: self.races.clock, iteration_start: self.races.clock });
        let result = iterations(self);
        self.races.scopes.pop();
        if self.races.scopes.is_empty() {
            self.races.accesses = IdMap::default();
        }
        result
    }

    pub fn next_iteration(&mut self) {
        self.races.clock += 1;
        if let Some(scope) = self.races.scopes.last_mut() {
            scope.iteration_start = self.races.clock;
        }
    }

    /// Runs `accesses`, which race with nothing.
    pub fn atomically<T>(&mut self, accesses: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        let was_atomic = std::mem::replace(&mut self.races.is_atomic, true);
        let result = accesses(self);
        self.races.is_atomic = was_atomic;
        result
    }

    /// Records that iterations of `parallel_op` race on a tensor that they share.
    pub fn note_race(&mut self, parallel_op: Op) {
        self.races.first.get_or_insert(Race { parallel_op, buffer: None });
    }

    /// The first race so far. A race does not stop the run.
    pub fn race(&self) -> Option<Race> {
        self.races.first
    }
}

impl Races {
    pub(super) fn access(&mut self, buffer: Buffer, position: usize, is_write: bool) {
        if self.scopes.is_empty() || self.is_atomic || self.first.is_some() {
            return;
        }
        let concurrent = |time: u64| {
            self.scopes
                .iter()
                .find(|scope| (scope.start..scope.iteration_start).contains(&time))
                .map(|scope| scope.op)
        };
        let seen = self.accesses.entry((buffer, position)).or_default();
        let other_reader = concurrent(seen.read);
        let rival = concurrent(seen.write).or(other_reader.filter(|_| is_write));
        self.first = rival.map(|parallel_op| Race { parallel_op, buffer: Some(buffer) });
        if is_write {
            seen.write = self.clock;
        } else if other_reader.is_none() {
            seen.read = self.clock;
        }
    }
}
