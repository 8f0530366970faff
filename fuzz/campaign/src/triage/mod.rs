//! Turns failures into findings, one for each cause.
//!
//! A failure that a known cause explains is only counted. The others wait in a queue, and in their turn are confirmed,
//! blamed on a pass, reduced and merged. After each step the known causes are asked again, since the next costs more.

mod evidence;
mod known;
mod merge;
mod queue;
mod replay;
mod steps;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use shakedown_core::Result;
use shakedown_engine::oracle::{Case, Finding, Promise};

use crate::clock::Clock;
use crate::features::Fingerprint;
use crate::lock;
use crate::store::Record;
use crate::target::Target;
pub(crate) use evidence::Exhibit;
pub use known::Known;
pub use merge::{is_same_cause, merge};
use queue::Queue;
pub(crate) use replay::first_case;
pub use replay::{ask_reference, still_fails};
use steps::Steps;

/// What the oracles said of one program in a batch.
pub(crate) struct Failure {
    pub case: Case,
    pub finding: Finding,
    pub fingerprint: Fingerprint,
}

pub(crate) enum Triaged<'a> {
    /// A known cause came again, from this program unless it took reducing to tell.
    Hit(&'a Record, Option<&'a Fingerprint>),
    /// A new cause, or a plainer reproducer for the one with this id.
    Reduced { record: &'a Record, exhibit: &'a Exhibit, original: &'a Case },
}

/// Hears of each conclusion, in the order in which the records change.
type Sink<'a> = &'a dyn Fn(Triaged) -> Result<()>;

pub(crate) struct Triage {
    steps: Steps,
    jobs: usize,
    state: Mutex<State>,
}

struct State {
    records: Vec<Record>,
    queue: Queue,
    /// How much of the campaign's time has gone into the queue.
    seconds: f64,
}

impl Triage {
    pub fn new(
        target: Box<dyn Target>,
        quick_target: Arc<dyn Target>,
        clock: Clock,
        jobs: usize,
        records: Vec<Record>,
        seconds: f64,
    ) -> Self {
        let state = State { records, queue: Queue::default(), seconds };
        Self { steps: Steps { target, quick_target, clock }, jobs, state: state.into() }
    }

    pub fn submit(&self, failure: Failure, sink: Sink) -> Result<()> {
        if !self.explain(&failure.finding, &failure.fingerprint, sink)? {
            lock(&self.state).queue.add(failure);
        }
        Ok(())
    }

    /// Follows up waiting failures while they are worth the share of the time that they have had.
    pub fn work_off_due(&self, sink: Sink) -> Result<()> {
        let take = |state: &mut State| {
            let seconds = self.steps.clock.seconds();
            state.queue.take(state.seconds / seconds, seconds)
        };
        self.work_off(take, sink)
    }

    /// Follows up all waiting failures that may well have a new cause.
    pub fn work_off_fresh(&self, sink: Sink) -> Result<()> {
        self.work_off(|state| state.queue.take_fresh(), sink)
    }

    pub fn shared_by_waiting_hangs(&self) -> Option<&'static str> {
        lock(&self.state).queue.shared_by_hangs()
    }

    pub fn records(&self) -> Vec<Record> {
        lock(&self.state).records.clone()
    }

    /// How many findings there are, and how many seconds they took.
    pub fn totals(&self) -> (usize, f64) {
        let state = lock(&self.state);
        (state.records.len(), state.seconds)
    }

    fn work_off(&self, take: impl Fn(&mut State) -> Option<Failure>, sink: Sink) -> Result<()> {
        while !self.steps.clock.is_over() {
            let Some(mut failure) = take(&mut lock(&self.state)) else { break };
            if self.explain(&failure.finding, &failure.fingerprint, sink)? {
                continue;
            }
            // What was promised of a program need not be true of a part of it.
            if !failure.finding.kind.rests_on_promise() {
                failure.case.promise = Promise::None;
            }
            let started = Instant::now();
            let is_new = self.follow_up(&failure, sink)?;
            let mut state = lock(&self.state);
            let seconds = started.elapsed().as_secs_f64() / self.jobs as f64;
            state.seconds += seconds;
            state.queue.note_outcome(&failure, is_new, seconds);
        }
        Ok(())
    }

    /// Says whether `failure` led to a reproducer that is worth keeping.
    fn follow_up(
        &self,
        Failure { case: original, finding, fingerprint }: &Failure,
        sink: Sink,
    ) -> Result<bool> {
        let started_at = self.steps.clock.seconds();
        let Some((case, finding)) = self.steps.confirm(original, finding)? else { return Ok(false) };
        // The blame may have gone to a pass that the batch did not run.
        let mut fingerprint =
            Fingerprint { features: fingerprint.features.clone(), flags: fingerprint.flags.clone() };
        fingerprint.flags.passes.extend(case.flags.passes.iter().cloned());
        if self.explain(&finding, &fingerprint, sink)? {
            return Ok(false);
        }
        let Some(reduced) = self.steps.reduce(&case, &finding)? else { return Ok(false) };
        if lock(&self.state).absorb(&reduced.record, sink)? {
            return Ok(false);
        }
        let Some((record, exhibit)) = self.steps.verify(reduced)? else { return Ok(false) };
        let mut state = lock(&self.state);
        // Another job may have found the same meanwhile.
        if state.absorb(&record, sink)? {
            return Ok(false);
        }
        let found_at = self.steps.clock.seconds();
        let record = Record { found_at, triage_seconds: found_at - started_at, ..record };
        let record = merge::insert(&mut state.records, record);
        sink(Triaged::Reduced { record, exhibit: &exhibit, original }).map(|()| true)
    }

    /// Counts `finding` as a hit if a known cause explains it.
    fn explain(&self, finding: &Finding, program: &Fingerprint, sink: Sink) -> Result<bool> {
        let records = &mut lock(&self.state).records;
        let known = records.iter_mut().find(|record| merge::explains(record, finding, program));
        let Some(known) = known else { return Ok(false) };
        known.hits += 1;
        sink(Triaged::Hit(known, Some(program))).map(|()| true)
    }
}

impl State {
    /// Counts `new` as a hit if its cause is known, and has as plain a reproducer already.
    fn absorb(&mut self, new: &Record, sink: Sink) -> Result<bool> {
        let known = self.records.iter_mut().find(|known| merge::covers(known, new));
        let Some(known) = known else { return Ok(false) };
        merge::absorb(known, new);
        sink(Triaged::Hit(known, None)).map(|()| true)
    }
}
