//! Turns a suspicion into a finding: confirms it alone, reduces it, and names its cause.

use std::time::{Duration, Instant};

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Case, Finding, Kind, Promise, read_program};
use shakedown_engine::reduce::{Predicate, count_ops, reduce};

use super::folder::{FORMAT, Record};
use super::{native, traits};
use crate::commands::reduce::goal::{Goal, Quest};
use crate::tool::{Target, interrupt};

/// A crash from a use after free may come only on some runs.
const TRIES_TO_CONFIRM_A_CRASH: usize = 3;
const REDUCTION_TIME: Duration = Duration::from_secs(30);

pub struct Triage<'a> {
    pub target: &'a Target,
    /// The same compiler with a short time limit, without which one hang would take minutes to reduce.
    pub impatient: &'a Target,
    pub deadline: Instant,
}

pub struct Confirmed {
    pub record: Record,
    pub original: Case,
    pub reduced: Case,
}

/// A predicate that gives up at some time, which leaves the best result so far.
struct Limited<'a> {
    quest: Quest<'a>,
    until: Instant,
}

impl Triage<'_> {
    /// What `case` shows when it runs alone. If it shows that with no pass at all, it loses its passes.
    pub fn confirm(&self, case: &mut Case, suspected: &Finding) -> Result<Option<Finding>> {
        if suspected.is_on_reading_back() {
            let bare = Case { flags: case.flags.with_passes(&[]), ..case.clone() };
            if let Some(finding) = self.target.judge(&bare)?.finding() {
                *case = bare;
                return Ok(Some(finding.clone()));
            }
        }
        let tries = if suspected.kind == Kind::Crash { TRIES_TO_CONFIRM_A_CRASH } else { 1 };
        Ok(self.target_for(suspected).judge_until_failure(case, tries)?.finding().cloned())
    }

    /// `None` if the finding does not come again.
    pub fn reduce(&self, original: Case, finding: Finding) -> Result<Option<Confirmed>> {
        let goal = Goal::Finding(finding.clone());
        let quest = Quest::new(&goal, self.target_for(&finding), &original, &|_| {})?;
        let settings = quest.settings(1);
        let limited = Limited { quest, until: self.deadline.min(Instant::now() + REDUCTION_TIME) };
        let reduction = match reduce(&original, &limited, settings) {
            Err(_) if limited.check_time().is_err() => return Ok(None),
            outcome => outcome?,
        };
        // A reduction that the end of the campaign cut short would pass for a cause of its own.
        let Some(reduction) = reduction.filter(|reduction| {
            reduction.stopped_by.is_none() || Instant::now() < self.deadline && !interrupt::is_requested()
        }) else {
            return Ok(None);
        };
        let promise = if self.target.is_own { reduction.case.promise } else { Promise::None };
        let reduced = Case { promise, ..reduction.case };
        let tries = if finding.kind == Kind::Hang { 1 } else { reduction.reproduced.1 };
        let verdict = self.target.judge_until_failure(&reduced, tries)?;
        let Some(finding) = verdict.finding().filter(|found| found.kind == finding.kind) else {
            return Ok(None);
        };
        let confirmed_natively = (finding.kind == Kind::WrongCode && !self.target.is_own)
            .then(|| {
                [&reduced, &original]
                    .into_iter()
                    .filter_map(|case| native::shows_difference(&self.target.tool, case))
                    .max()
            })
            .flatten();
        let record =
            Record { reproduced: reduction.reproduced, confirmed_natively, ..describe(&reduced, finding) };
        Ok(Some(Confirmed { record, original, reduced }))
    }

    fn target_for(&self, finding: &Finding) -> &Target {
        if finding.kind == Kind::Hang { self.impatient } else { self.target }
    }
}

fn describe(case: &Case, finding: &Finding) -> Record {
    let program = read_program(&case.program, true).ok();
    let of_program = program.iter().flat_map(traits::of_program);
    let features = of_program.chain(traits::of_flags(&case.flags, &finding.pass)).map(String::from).collect();
    let mut record = Record {
        format: FORMAT,
        kind: finding.kind.name().into(),
        pass: finding.pass.clone(),
        signature: finding.signature.clone(),
        input_valid: finding.input_valid,
        hits: 1,
        is_odd: traits::is_odd(&features),
        features,
        detail: finding.detail.clone(),
        ops: count_ops(&case.program).unwrap_or_default(),
        ..Record::default()
    };
    // FNV-1a, which unlike the standard hasher is the same in every build.
    let hash = record
        .title()
        .bytes()
        .fold(0x811c_9dc5u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    record.id = format!("{}-{hash:08x}", record.kind);
    record
}

impl Limited<'_> {
    fn check_time(&self) -> Result<()> {
        if Instant::now() > self.until || interrupt::is_requested() {
            Err(Diagnostic::unplaced("out of time"))
        } else {
            Ok(())
        }
    }
}

impl Predicate for Limited<'_> {
    fn holds(&self, case: &Case) -> Result<bool> {
        self.check_time().and_then(|()| self.quest.holds(case))
    }

    fn screen(&self, cases: &[Case]) -> Result<Vec<Option<bool>>> {
        self.check_time().and_then(|()| self.quest.screen(cases))
    }

    fn batch_size(&self) -> usize {
        self.quest.batch_size()
    }

    fn compile(&self, case: &Case) -> Result<Option<String>> {
        self.quest.compile(case)
    }
}
