//! Wires the parts together, and runs them on several threads.
//!
//! The parts know nothing of this file. Triage holds its lock while it tells the store and steering of a finding, and
//! no other two locks are ever held together.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::generate::{Health, Program};
use shakedown_engine::oracle::{Case, Finding, Flags, Kind, PassFlag, Verdict};

use crate::clock::Clock;
use crate::features::Fingerprint;
use crate::lock;
use crate::report::bug_report;
use crate::source::{Batch, Feedback, Plan, Source};
use crate::steering::{Aims, Steering, Yields};
use crate::store::{Counts, ORIGINAL, OUTPUT, REPORT, REPRODUCER, Record, Store, Summary};
use crate::target::{Target, interrupt};
use crate::triage::{Exhibit, Failure, Triage, Triaged, ask_reference, first_case};

/// Far more than the limits on input need. Untouched pages cost nothing.
pub const STACK_SIZE: usize = 256 << 20;
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
/// A round ends after a few crashes or hangs. A batch that needs more rounds has shown what it has.
const ROUNDS_PER_BATCH: usize = 3;

/// What a pass is charged for flags that it does not take, so that one which never runs is seldom tried.
const SECONDS_FOR_UNUSABLE_FLAGS: f64 = 0.2;

pub struct Options {
    /// One that holds a campaign is resumed.
    pub folder: PathBuf,
    /// By default the folder's, or else one from the clock.
    pub seed: Option<u64>,
    pub time: Duration,
    pub batches: Option<u64>,
    pub jobs: usize,
    /// A second tool, on which each finding is tried at the end.
    pub reference: Option<Box<dyn Target>>,
}

pub enum Progress<'a> {
    /// A finding of the folder is left out, since its record cannot be read.
    Damaged(&'a Diagnostic),
    /// Why each run of the tool is a new process, which is slower.
    NoForkServer(&'a str),
    Found(&'a Record),
    /// The folder is up to date; this comes every second.
    Saved(&'a Summary),
}

pub struct Outcome {
    pub summary: Summary,
    /// All findings of the folder, those that matter most first.
    pub records: Vec<Record>,
    yields: Yields,
}

struct Campaign {
    /// With a time limit that suits small programs, and a fork server if it can have one.
    target: Arc<dyn Target>,
    triage: Triage,
    store: Mutex<Store>,
    steering: Mutex<Steering>,
    clock: Clock,
    /// For each job that is running passes in this process: since when, and on which batch.
    unguarded: Mutex<Vec<Option<(Instant, Plan)>>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            folder: "campaign".into(),
            seed: None,
            time: Duration::from_secs(600),
            batches: None,
            jobs: 1,
            reference: None,
        }
    }
}

/// Fuzzes `target` until the time or the batches are used up. Each job gets a source of its own from `new_source`.
pub fn run<S: Source>(
    target: Box<dyn Target>,
    new_source: impl Fn() -> S + Send + Sync + 'static,
    options: &Options,
    mut on_progress: impl FnMut(Progress),
) -> Result<Outcome> {
    let (mut store, earlier) = Store::open(&options.folder, &target.name(), options.seed)?;
    earlier.damaged.iter().for_each(|error| on_progress(Progress::Damaged(error)));
    store.summary.tool_version = target.version()?;
    let (switched_off, menu) = (new_source().switched_off(), new_source().menu());
    store.summary.switched_off = switched_off;
    let (summary, timeout) = (&store.summary, target.tool().limits().time);
    let quick_target: Arc<dyn Target> = target.with_short_timeout()?.into();
    if !target.is_in_process()
        && let Err(reason) = quick_target.tool().use_fork_server()
    {
        on_progress(Progress::NoForkServer(&reason));
    }
    let started = Instant::now();
    let clock = Clock { started, deadline: started + options.time, earlier_seconds: summary.seconds };
    let first = Plan { seed: summary.seed, number: summary.next_batch, aim: None };
    let campaign = Arc::new(Campaign {
        steering: Steering::new(first, options.batches, &earlier.records, Aims::new(menu)).into(),
        triage: Triage::new(
            target,
            quick_target.clone(),
            clock,
            options.jobs,
            earlier.records,
            summary.reducing_seconds,
        ),
        target: quick_target,
        store: store.into(),
        clock,
        unguarded: vec![None; options.jobs].into(),
    });
    campaign.save(&mut on_progress)?;
    let ending = campaign.supervise(Arc::new(new_source), options.jobs, timeout, &mut on_progress);
    let summary = campaign.save(&mut on_progress)?;
    if !interrupt::is_requested() {
        ending?;
    }
    let mut records = campaign.triage.records();
    records.sort_by_key(Record::rank);
    if !interrupt::is_requested() {
        records
            .iter_mut()
            .try_for_each(|record| campaign.ask_reference(record, options.reference.as_deref()))?;
    }
    let yields = std::mem::take(&mut lock(&campaign.steering).yields);
    Ok(Outcome { summary, records, yields })
}

impl Outcome {
    /// An error if this run tested nothing, or never ran one of `passes`, so that a lack of findings means nothing.
    pub fn check_tested(&self, passes: &[PassFlag]) -> Result<()> {
        self.yields.check_tested(passes, &self.records)
    }
}

impl Campaign {
    /// Runs the jobs until all have ended, and saves as they go.
    fn supervise<S: Source>(
        self: &Arc<Self>,
        new_source: Arc<impl Fn() -> S + Send + Sync + 'static>,
        jobs: usize,
        timeout: Duration,
        on_progress: &mut impl FnMut(Progress),
    ) -> Result<()> {
        let (sender, endings) = mpsc::channel();
        // The jobs are not joined, since one may be stuck in a pass for good.
        for (job, sender) in vec![sender; jobs].into_iter().enumerate() {
            let (campaign, new_source) = (Arc::clone(self), Arc::clone(&new_source));
            let work = move || sender.send(campaign.work(job, new_source()));
            let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(work);
            thread.map_err(|error| Diagnostic::unplaced(format!("cannot start a job: {error}")))?;
        }
        let mut running = jobs;
        while running > 0 {
            match endings.recv_timeout(SAVE_INTERVAL) {
                Ok(ending) => running -= ending.map(|()| 1)?,
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    return Err(Diagnostic::unplaced("a job ended in a panic"));
                }
                Err(_) if self.has_hanging_job(timeout, new_source())? => break,
                Err(_) => {}
            }
            self.save(on_progress)?;
        }
        Ok(())
    }

    fn work(&self, job: usize, mut source: impl Source) -> Result<()> {
        while !self.clock.is_over() {
            let Some(plan) = lock(&self.steering).next_plan() else { break };
            let Batch { mut programs, mut flags } = source.batch(plan)?;
            if let Some(drawn) = flags.as_mut().filter(|_| plan.aim.is_some()) {
                let Some(scheduled) = self.schedule(drawn) else { continue };
                *drawn = scheduled;
            }
            loop {
                let some: Vec<Program> = programs.by_ref().take(self.target.batch_size()).collect();
                match &flags {
                    _ if some.is_empty() => break,
                    Some(flags) if !self.target.is_in_process() => {
                        let mutators = source.learn(&self.run_steered(&some, flags)?);
                        lock(&self.store).summary.health.absorb(Counts { mutators, ..Counts::default() });
                    }
                    _ => {
                        let some: Vec<&Program> = some.iter().collect();
                        lock(&self.unguarded)[job] = Some((Instant::now(), plan));
                        let verdicts = self.target.judge_batch(&some, flags.as_ref())?;
                        lock(&self.unguarded)[job] = None;
                        self.observe(&some, &verdicts, flags.as_ref())?;
                    }
                }
            }
            self.triage.work_off_due(&|triaged| self.file(triaged))?;
        }
        self.triage.work_off_fresh(&|triaged| self.file(triaged))
    }

    /// Passes and options that were drawn from `--help`, as the target must get them; `None` if they fail on any input.
    fn schedule(&self, drawn: &Flags) -> Option<Flags> {
        let flags = self.target.accept(drawn.clone()).ok();
        let usable = flags.filter(|flags| self.target.try_control(flags).is_ok());
        if usable.is_none() {
            lock(&self.steering).aims.record(drawn, &[], &[], SECONDS_FOR_UNUSABLE_FLAGS);
        }
        usable
    }

    /// Runs those of `programs` that are not likely to show a known crash or hang again, each of which costs a process.
    fn run_steered(&self, programs: &[Program], flags: &Flags) -> Result<Feedback> {
        let all_flags = self.target.expand(flags)?;
        let fingerprint = |program: &Program| Fingerprint::new(&program.ir, all_flags.clone());
        let mut pending: Vec<(usize, Fingerprint)> = programs.iter().map(fingerprint).enumerate().collect();
        let mut feedback =
            Feedback { endings: vec![None; programs.len()], compared: Vec::new(), seconds: 0.0 };
        for _ in 0..ROUNDS_PER_BATCH {
            if self.clock.is_over() {
                return Ok(feedback);
            }
            let suspect = self.triage.shared_by_waiting_hangs();
            pending.retain(|(_, fingerprint)| lock(&self.steering).admit(fingerprint, suspect));
            let chosen: Vec<&Program> = pending.iter().map(|&(at, _)| &programs[at]).collect();
            let started = Instant::now();
            let verdicts = self.target.judge_batch(&chosen, Some(flags))?;
            let seconds = started.elapsed().as_secs_f64();
            feedback.seconds += seconds;
            lock(&self.steering).aims.record(flags, &chosen, &verdicts, seconds);
            for ((at, fingerprint), verdict) in pending.iter().zip(&verdicts) {
                let Some(verdict) = verdict else { continue };
                lock(&self.steering).note_run(fingerprint);
                feedback.endings[*at] = Some(verdict.ending.clone());
                feedback.compared.extend(verdict.is_compared().then_some(*at));
            }
            pending.retain(|&(at, _)| feedback.endings[at].is_none());
            self.observe(&chosen, &verdicts, Some(flags))?;
            self.triage.work_off_due(&|triaged| self.file(triaged))?;
            if pending.is_empty() {
                break;
            }
        }
        let avoided = feedback.endings.iter().filter(|ending| ending.is_none()).count();
        lock(&self.store).summary.health.avoided += avoided as u64;
        Ok(feedback)
    }

    /// Counts the verdicts, and hands the failures to triage.
    fn observe(
        &self,
        programs: &[&Program],
        verdicts: &[Option<Verdict>],
        flags: Option<&Flags>,
    ) -> Result<()> {
        let mut health = Health::default();
        for (program, verdict) in programs.iter().zip(verdicts) {
            let Some(verdict) = verdict else { continue };
            health.record(program, verdict);
            if let Some(finding) = verdict.finding() {
                self.submit(case_of(program, flags), program, finding)?;
            }
        }
        lock(&self.steering).yields.record(flags, verdicts.iter().flatten());
        let mut counts = Counts::from(health);
        if let Some([pass]) = flags.map(|flags| flags.passes.as_slice()) {
            counts.note_changes(&pass.name, verdicts.iter().flatten());
        }
        lock(&self.store).summary.health.absorb(counts);
        Ok(())
    }

    fn submit(&self, case: Case, program: &Program, finding: &Finding) -> Result<()> {
        let fingerprint = Fingerprint::new(&program.ir, self.target.expand(&case.flags)?);
        self.triage
            .submit(Failure { case, finding: finding.clone(), fingerprint }, &|triaged| self.file(triaged))
    }

    /// Where all that triage concludes goes.
    fn file(&self, triaged: Triaged) -> Result<()> {
        match triaged {
            Triaged::Hit(record, fingerprint) => {
                lock(&self.store).update(record);
                lock(&self.steering).note_hit(record, fingerprint);
            }
            Triaged::Reduced { record, exhibit: Exhibit { case, output }, original } => {
                lock(&self.steering).note_finding(record);
                let mut store = lock(&self.store);
                let report = bug_report(record, case, &store.summary.tool, &store.summary.tool_version);
                let mut texts =
                    vec![(REPRODUCER, case.to_string()), (ORIGINAL, original.to_string()), (REPORT, report)];
                texts.extend(output.clone().map(|output| (OUTPUT, output)));
                store.add(record, &texts)?;
            }
        }
        Ok(())
    }

    /// What an earlier run learnt from another reference does not hold for this one.
    fn ask_reference(&self, record: &mut Record, reference: Option<&dyn Target>) -> Result<()> {
        if reference.is_none() && record.reference.is_none() {
            return Ok(());
        }
        let mut store = lock(&self.store);
        let reproducer = store.reproducer(&record.id)?;
        record.reference = reference.map(|tool| ask_reference(record, &reproducer, tool)).transpose()?;
        let Summary { tool, tool_version, .. } = &store.summary;
        let report = bug_report(record, &first_case(&reproducer), tool, tool_version);
        store.add(record, &[(REPORT, report)])
    }

    /// Replays the batch of a job that has long been in our own passes, in other processes, and records the hang. If
    /// there is none, the job was only held up.
    fn has_hanging_job(&self, timeout: Duration, mut source: impl Source) -> Result<bool> {
        let overdue =
            lock(&self.unguarded).iter().flatten().find(|(since, _)| since.elapsed() > timeout).copied();
        let Some(overdue @ (_, plan)) = overdue else { return Ok(false) };
        let is_stuck = || lock(&self.unguarded).contains(&Some(overdue));
        let Batch { programs, flags } = source.batch(plan)?;
        for program in programs.take_while(|_| is_stuck()) {
            let case = case_of(&program, flags.as_ref());
            if let Some(finding) = self.target.judge(&case)?.finding() {
                self.submit(case, &program, finding)?;
                self.triage.work_off_fresh(&|triaged| self.file(triaged))?;
            }
        }
        let has_hang = self.triage.records().iter().any(|record| record.cause.kind == Kind::Hang);
        if is_stuck() && !has_hang && self.clock.is_over() {
            return Err(Diagnostic::unplaced(format!("a job is stuck in batch {}", plan.number)));
        }
        Ok(is_stuck() && has_hang)
    }

    fn save(&self, on_progress: &mut impl FnMut(Progress)) -> Result<Summary> {
        let next_batch = lock(&self.steering).next_batch();
        let (findings, reducing_seconds) = self.triage.totals();
        let mut store = lock(&self.store);
        let summary = &mut store.summary;
        (summary.next_batch, summary.seconds) = (next_batch, self.clock.seconds());
        (summary.findings, summary.reducing_seconds) = (findings, reducing_seconds);
        for record in store.save()? {
            on_progress(Progress::Found(&record));
        }
        on_progress(Progress::Saved(&store.summary));
        Ok(store.summary.clone())
    }
}

fn case_of(program: &Program, flags: Option<&Flags>) -> Case {
    let case = program.to_case();
    Case { flags: flags.cloned().unwrap_or(case.flags), ..case }
}
