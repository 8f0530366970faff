//! A fuzzing campaign: jobs take batches of programs, judge them, and turn each new failure into a finding.

mod buckets;
pub mod fit;
pub mod folder;
pub mod given;
pub mod known;
mod native;
mod screen;
pub mod supply;
mod traits;
mod triage;
pub mod writeup;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use shakedown_core::Result;
use shakedown_engine::generate::{Health, Program};
use shakedown_engine::oracle::{Case, Finding, Flags, Promise, Verdict};

use crate::tool::{Target, interrupt};
use buckets::{Buckets, Looks};
use folder::{Counts, Folder, ORIGINAL, REPORT, REPRODUCER, Record, Summary};
use screen::Screen;
use supply::{Batch, Recipe, Supply};
use triage::{Confirmed, Triage};

pub struct Campaign {
    pub recipe: Recipe,
    pub target: Target,
    /// The same compiler with a short time limit, for batches and for reducing hangs.
    pub impatient: Target,
    pub folder: Folder,
    jobs: usize,
    started: Instant,
    deadline: Instant,
    /// Batches end at this number, if not at the deadline.
    last_batch: u64,
    state: Mutex<State>,
}

struct State {
    summary: Summary,
    buckets: Buckets,
    /// How long earlier sittings took.
    earlier_seconds: f64,
    /// For each job that is running passes in this process: since when, and on which batch.
    busy: Vec<Option<(Instant, u64)>>,
    news: Vec<Record>,
}

/// How long a sitting lasts, and with how many jobs.
pub struct Extent {
    pub time: Duration,
    pub batches: Option<u64>,
    pub jobs: usize,
}

impl Campaign {
    pub fn new(
        recipe: Recipe,
        [target, impatient]: [Target; 2],
        folder: Folder,
        summary: Summary,
        extent: Extent,
    ) -> Result<Self> {
        let started = Instant::now();
        let last_batch = extent.batches.map_or(u64::MAX, |count| summary.next_batch.saturating_add(count));
        let buckets = Buckets::new(folder::read_records(folder.path())?);
        let state = State {
            earlier_seconds: summary.seconds,
            summary,
            buckets,
            busy: vec![None; extent.jobs],
            news: Vec::new(),
        };
        Ok(Self {
            recipe,
            target,
            impatient,
            folder,
            jobs: extent.jobs,
            started,
            deadline: started + extent.time,
            last_batch,
            state: Mutex::new(state),
        })
    }

    /// The whole work of job number `job`.
    pub fn work(&self, job: usize) -> Result<()> {
        let (supply, mut screen) = (Supply::new(&self.recipe)?, Screen::new(&self.impatient.tool));
        while let Some(number) = self.take_batch() {
            let Batch { programs, flags } = supply.batch(number)?;
            let (programs, avoided) = self.admit(&programs, flags.as_ref());
            let verdicts = match flags.as_ref().filter(|_| !self.target.is_own) {
                Some(flags) => screen.judge(&programs, flags)?,
                None => {
                    self.state().busy[job] = Some((Instant::now(), number));
                    let verdicts = programs.iter().map(|program| program.judge()).collect();
                    self.state().busy[job] = None;
                    verdicts
                }
            };
            self.state().summary.health.absorb(Counts { avoided, ..count(&programs, &verdicts) });
            for (program, verdict) in programs.iter().zip(&verdicts) {
                if let Some(suspected) = verdict.finding() {
                    self.follow_up(program, flags.as_ref(), suspected)?;
                }
            }
        }
        Ok(())
    }

    /// Looks for a job that is stuck in our own passes, and if there is one, records the hang in another process.
    pub fn find_stuck_job(&self, limit: Duration) -> Result<bool> {
        let stuck = self
            .state()
            .busy
            .iter()
            .flatten()
            .find(|(since, _)| since.elapsed() > limit)
            .map(|&(_, number)| number);
        let Some(number) = stuck else { return Ok(false) };
        let Batch { programs, flags } = Supply::new(&self.recipe)?.batch(number)?;
        for program in &programs {
            if let Some(finding) = self.impatient.judge(&self.case(program, flags.as_ref()))?.finding() {
                self.follow_up(program, flags.as_ref(), finding)?;
            }
        }
        Ok(self.state().busy.iter().flatten().any(|&(_, batch)| batch == number))
    }

    /// Brings the folder up to date. Returns the summary, and the findings that are new since the last call.
    pub fn save(&self) -> Result<(Summary, Vec<Record>)> {
        let state = &mut *self.state();
        state.buckets.take_unsaved().try_for_each(|record| self.folder.save_record(record))?;
        let summary = &mut state.summary;
        summary.seconds = state.earlier_seconds + self.started.elapsed().as_secs_f64();
        (summary.programs, summary.median_ops) = (summary.health.programs(), summary.health.median_ops());
        summary.findings = state.buckets.records().count();
        self.folder.save_summary(summary)?;
        Ok((summary.clone(), std::mem::take(&mut state.news)))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_over(&self) -> bool {
        Instant::now() >= self.deadline || interrupt::is_requested()
    }

    fn take_batch(&self) -> Option<u64> {
        let next = &mut self.state().summary.next_batch;
        (!self.is_over() && *next < self.last_batch).then(|| std::mem::replace(next, *next + 1))
    }

    /// The programs to run, and how many are left out.
    fn admit<'p>(&self, programs: &'p [Program], flags: Option<&Flags>) -> (Vec<&'p Program>, u64) {
        let is_admitted = |program: &&Program| match flags.filter(|_| !self.target.is_own) {
            Some(flags) => {
                let looks = Looks { traits: traits::of_program(&program.ir), flags };
                self.state().buckets.admit(&looks)
            }
            None => true,
        };
        let admitted: Vec<&Program> = programs.iter().filter(is_admitted).collect();
        let avoided = (programs.len() - admitted.len()) as u64;
        (admitted, avoided)
    }

    fn case(&self, program: &Program, flags: Option<&Flags>) -> Case {
        let case = program.to_case();
        let promise = if self.target.is_own { case.promise } else { Promise::None };
        Case { flags: flags.cloned().unwrap_or(case.flags), promise, program: case.program }
    }

    fn follow_up(&self, program: &Program, flags: Option<&Flags>, suspected: &Finding) -> Result<()> {
        let case = self.case(program, flags);
        let looks = Looks { traits: traits::of_program(&program.ir), flags: &case.flags };
        {
            let buckets = &mut self.state().buckets;
            if buckets.explain(suspected, &looks) || self.is_over() || !buckets.is_promising(suspected) {
                return Ok(());
            }
        }
        let started = Instant::now();
        let mut tried = case.clone();
        let triage = Triage { target: &self.target, impatient: &self.impatient, deadline: self.deadline };
        let finding = triage
            .confirm(&mut tried, suspected)?
            .filter(|finding| !self.state().buckets.explain(finding, &looks));
        let confirmed = finding.map(|finding| triage.reduce(tried, finding)).transpose()?.flatten();

        let state = &mut *self.state();
        state.summary.reducing_seconds += started.elapsed().as_secs_f64() / self.jobs as f64;
        match confirmed.filter(|confirmed| !state.buckets.merge(&confirmed.record)) {
            Some(confirmed) => self.store(state, confirmed),
            None => {
                state.buckets.note_fruitless(suspected);
                Ok(())
            }
        }
    }

    fn store(&self, state: &mut State, Confirmed { record, original, reduced }: Confirmed) -> Result<()> {
        let record =
            Record { found_at: state.earlier_seconds + self.started.elapsed().as_secs_f64(), ..record };
        let report = writeup::bug_report(&record, &reduced, &state.summary);
        self.folder.add_finding(
            &record,
            &[(REPRODUCER, &reduced.to_string()), (ORIGINAL, &original.to_string()), (REPORT, &report)],
        )?;
        state.news.push(record.clone());
        state.buckets.add(record);
        Ok(())
    }
}

fn count(programs: &[&Program], verdicts: &[Verdict]) -> Counts {
    let mut health = Health::default();
    programs.iter().zip(verdicts).for_each(|(program, verdict)| health.record(program, verdict));
    let mut counts = Counts {
        valid: health.valid as u64,
        compiled: health.compiled as u64,
        executed: health.executed as u64,
        ops_reached: health.ops_reached.iter().map(|kind| kind.name().into()).collect(),
        classes: health.classes.into_iter().map(|(class, count)| (class.into(), count as u64)).collect(),
        diagnostics: health.diagnostics.into_iter().map(|(message, count)| (message, count as u64)).collect(),
        ..Counts::default()
    };
    health.sizes.into_iter().for_each(|size| *counts.sizes.entry(size).or_default() += 1);
    counts
}
