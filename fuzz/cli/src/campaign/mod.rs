//! A fuzzing campaign: jobs take batches of programs, judge them, and turn each new failure into a finding.

mod backlog;
mod buckets;
mod cause;
pub mod fit;
pub mod folder;
pub mod given;
pub mod known;
mod misprints;
mod native;
mod nesting;
mod screen;
pub mod supply;
mod traits;
mod triage;
pub mod writeup;

use std::borrow::Borrow;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use shakedown_core::Result;
use shakedown_engine::generate::{Health, Program};
use shakedown_engine::oracle::{Case, Finding, Flags, Promise, Verdict};

use crate::tool::{Target, interrupt};
use backlog::{Backlog, Suspicion};
use buckets::{Buckets, Looks};
use folder::{Counts, Folder, ORIGINAL, REPORT, REPRODUCER, Record, Summary};
use screen::Screen;
use supply::{Batch, Recipe, Supply};
use triage::{Reduced, Triage};

/// A round ends after a few crashes or hangs. A batch that needs more rounds has shown what it has.
const ROUNDS_PER_BATCH: usize = 3;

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
    backlog: Backlog,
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
            backlog: Backlog::default(),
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
            match flags.as_ref().filter(|_| !self.target.is_own) {
                Some(flags) => self.screen(&mut screen, &programs.collect::<Vec<_>>(), flags)?,
                None => {
                    self.state().busy[job] = Some((Instant::now(), number));
                    let judged = Program::judge_all(programs);
                    self.take_note(judged, flags.as_ref())?;
                    self.state().busy[job] = None;
                }
            }
            self.follow_up_due()?;
        }
        self.follow_up_while(|state| state.backlog.take_fresh())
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
        let supply = Supply::new(&self.recipe)?;
        let Batch { programs, flags } = supply.batch(number)?;
        for program in programs {
            if let Some(finding) = self.impatient.judge(&self.case(&program, flags.as_ref()))?.finding() {
                self.suspect(&program, flags.as_ref(), finding)?;
                self.follow_up_while(|state| state.backlog.take_fresh())?;
            }
        }
        Ok(self.state().busy.iter().flatten().any(|&(_, batch)| batch == number))
    }

    /// Brings the folder up to date. Returns the summary, and the findings that are new since the last call.
    pub fn save(&self) -> Result<(Summary, Vec<Record>)> {
        let state = &mut *self.state();
        state.buckets.take_unsaved().try_for_each(|record| self.folder.save_record(record))?;
        state.summary.seconds = self.seconds(state);
        let summary = &mut state.summary;
        (summary.programs, summary.median_ops) = (summary.health.programs(), summary.health.median_ops());
        summary.findings = state.buckets.records().count();
        self.folder.save_summary(summary)?;
        Ok((summary.clone(), std::mem::take(&mut state.news)))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn seconds(&self, state: &State) -> f64 {
        state.earlier_seconds + self.started.elapsed().as_secs_f64()
    }

    fn is_over(&self) -> bool {
        Instant::now() >= self.deadline || interrupt::is_requested()
    }

    fn take_batch(&self) -> Option<u64> {
        let next = &mut self.state().summary.next_batch;
        (!self.is_over() && *next < self.last_batch).then(|| std::mem::replace(next, *next + 1))
    }

    /// Runs those of `programs` on the outside tool that are not likely to show a known crash or hang again.
    fn screen(&self, screen: &mut Screen, programs: &[Program], flags: &Flags) -> Result<()> {
        let all_flags = self.with_parts(flags)?;
        let looks = |program| (program, Looks::new(program, &all_flags));
        let mut pending: Vec<(&Program, Looks)> = programs.iter().map(looks).collect();
        for _ in 0..ROUNDS_PER_BATCH {
            if pending.is_empty() || self.is_over() {
                return Ok(());
            }
            {
                let State { buckets, backlog, summary, .. } = &mut *self.state();
                let oddity = backlog.oddity_of_hangs();
                let is_avoided = |(_, looks): &mut (_, Looks)| {
                    oddity.is_some_and(|oddity| looks.traits.contains(oddity)) || !buckets.admit(looks)
                };
                summary.health.avoided += pending.extract_if(.., is_avoided).count() as u64;
            }
            let verdicts =
                screen.judge(&pending.iter().map(|&(program, _)| program).collect::<Vec<_>>(), flags)?;
            let mut judged = Vec::new();
            for ((program, looks), verdict) in std::mem::take(&mut pending).into_iter().zip(verdicts) {
                match verdict {
                    Some(verdict) => {
                        self.state().buckets.note_run(&looks);
                        judged.push((verdict, program));
                    }
                    None => pending.push((program, looks)),
                }
            }
            self.take_note(judged.into_iter(), Some(flags))?;
            self.follow_up_due()?;
        }
        self.state().summary.health.avoided += pending.len() as u64;
        Ok(())
    }

    fn take_note(
        &self,
        judged: impl Iterator<Item = (Verdict, impl Borrow<Program>)>,
        flags: Option<&Flags>,
    ) -> Result<()> {
        let mut health = Health::default();
        for (verdict, program) in judged {
            health.record(program.borrow(), &verdict);
            if let Some(finding) = verdict.finding() {
                self.suspect(program.borrow(), flags, finding)?;
            }
        }
        self.state().summary.health.absorb(count(health));
        Ok(())
    }

    /// `flags`, and the passes that its pipelines stand for.
    fn with_parts(&self, flags: &Flags) -> Result<Flags> {
        let mut all = flags.clone();
        for pass in flags.passes.iter().filter(|_| !self.target.is_own) {
            all.passes.extend(self.target.tool.parts_of(pass)?);
        }
        Ok(all)
    }

    fn case(&self, program: &Program, flags: Option<&Flags>) -> Case {
        let case = program.to_case();
        let promise = if self.target.is_own { case.promise } else { Promise::None };
        Case { flags: flags.cloned().unwrap_or(case.flags), promise, program: case.program }
    }

    /// Counts a failure as a hit of the known cause that explains it, or else puts it in the backlog.
    fn suspect(&self, program: &Program, flags: Option<&Flags>, finding: &Finding) -> Result<()> {
        let all_flags = self.with_parts(&flags.cloned().unwrap_or_else(|| program.flags()))?;
        let looks = Looks::new(program, &all_flags);
        let state = &mut *self.state();
        if !state.buckets.explain(finding, &looks) {
            let traits = looks.traits.into_iter().map(String::from).collect();
            state.backlog.add(Suspicion {
                case: self.case(program, flags),
                finding: finding.clone(),
                traits,
                all_flags,
            });
        }
        Ok(())
    }

    fn follow_up_due(&self) -> Result<()> {
        self.follow_up_while(|state| state.backlog.take(state.summary.reducing_seconds / self.seconds(state)))
    }

    fn follow_up_while(&self, next: impl Fn(&mut State) -> Option<Suspicion>) -> Result<()> {
        let mut due = std::iter::from_fn(|| next(&mut self.state())).take_while(|_| !self.is_over());
        due.try_for_each(|suspicion| self.follow_up(&suspicion))
    }

    fn follow_up(&self, Suspicion { case, finding, traits, all_flags }: &Suspicion) -> Result<()> {
        let looks = Looks { traits: traits.iter().map(String::as_str).collect(), flags: all_flags };
        if self.state().buckets.explain(finding, &looks) {
            return Ok(());
        }
        let started = Instant::now();
        let new = self.investigate(case, finding, &looks)?;
        let state = &mut *self.state();
        state.summary.reducing_seconds += started.elapsed().as_secs_f64() / self.jobs as f64;
        // Another job may have found the same meanwhile.
        let new = new.filter(|new| !state.buckets.merge(&new.record));
        state.backlog.note_outcome(finding, new.is_some());
        new.map_or(Ok(()), |new| self.store(state, new, case))
    }

    /// The finding behind a suspicion, unless some step shows that there is none or that its cause is known.
    fn investigate(&self, original: &Case, suspected: &Finding, looks: &Looks) -> Result<Option<Reduced>> {
        let triage = Triage { target: &self.target, impatient: &self.impatient, deadline: self.deadline };
        let mut case = original.clone();
        let finding = triage.confirm(&mut case, suspected)?;
        let Some(finding) = finding.filter(|finding| !self.state().buckets.explain(finding, looks)) else {
            return Ok(None);
        };
        match triage.reduce(&case, &finding)?.filter(|reduced| !self.state().buckets.merge(&reduced.record)) {
            Some(reduced) => triage.bear_out(reduced, original),
            None => Ok(None),
        }
    }

    fn store(&self, state: &mut State, Reduced { record, case }: Reduced, original: &Case) -> Result<()> {
        let record = match state.buckets.outdone_by(&record) {
            Some(old) => Record { id: old.id.clone(), hits: old.hits + 1, found_at: old.found_at, ..record },
            None => {
                let found_at = self.seconds(state);
                state.news.push(Record { found_at, ..record.clone() });
                Record { found_at, ..record }
            }
        };
        let report = writeup::bug_report(&record, &case, &state.summary);
        self.folder.add_finding(
            &record,
            &[(REPRODUCER, &case.to_string()), (ORIGINAL, &original.to_string()), (REPORT, &report)],
        )?;
        state.buckets.add(record);
        Ok(())
    }
}

fn count(health: Health) -> Counts {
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
