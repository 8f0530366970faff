//! Turns a suspicion into a finding: confirms it alone, reduces it, and names its cause.

use std::time::{Duration, Instant};

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Case, Finding, Kind, Promise, compile, read_program};
use shakedown_engine::reduce::{Predicate, count_ops, reduce};

use super::folder::{FORMAT, Record};
use super::{native, traits};
use crate::commands::reduce::goal::{Goal, Quest};
use crate::tool::{Target, interrupt};

/// A crash from a use after free may come only on some runs.
const TRIES_TO_CONFIRM_A_CRASH: usize = 3;
const REDUCTION_TIME: Duration = Duration::from_secs(15);

pub struct Triage<'a> {
    pub target: &'a Target,
    /// The same compiler with a short time limit, without which one hang would take minutes to reduce.
    pub impatient: &'a Target,
    pub deadline: Instant,
}

pub struct Reduced {
    pub record: Record,
    pub case: Case,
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
        let Some(finding) = self.judge(case, suspected)? else { return Ok(None) };
        if self.target.is_own {
            return Ok(Some(finding));
        }
        self.isolate(case, &finding)?;
        // A pipeline's fault is that of one of its passes, which other programs meet directly.
        if let [pass] = case.flags.passes.as_slice()
            && let parts @ [_, ..] = self.target.tool.parts_of(pass)?.as_slice()
        {
            let mut expanded = Case { flags: case.flags.with_passes(parts), ..case.clone() };
            if let Ok(Some(inner)) = self.judge(&expanded, &finding)
                && inner.kind == finding.kind
            {
                self.isolate(&mut expanded, &inner)?;
                *case = expanded;
                return Ok(Some(inner));
            }
        }
        Ok(Some(finding))
    }

    fn judge(&self, case: &Case, suspected: &Finding) -> Result<Option<Finding>> {
        let tries = if suspected.kind == Kind::Crash { TRIES_TO_CONFIRM_A_CRASH } else { 1 };
        Ok(self.target_for(suspected).judge_until_failure(case, tries)?.finding().cloned())
    }

    /// Leaves `case` only the pass at fault, with the program as that pass gets it, if it then fails the same.
    /// The reducer would get there too, but in many more runs.
    fn isolate(&self, case: &mut Case, finding: &Finding) -> Result<()> {
        let passes = &case.flags.passes;
        for at in (0..passes.len()).filter(|&at| passes.len() > 1 && passes[at].name == finding.pass) {
            let earlier = Case { flags: case.flags.with_passes(&passes[..at]), ..case.clone() };
            let program =
                if at == 0 { Some(earlier.program) } else { compile(&earlier, self.target.compiler())? };
            let Some(program) = program else { break };
            let alone =
                Case { program, flags: case.flags.with_passes(&passes[at..=at]), promise: case.promise };
            if self.judge(&alone, finding)?.is_some_and(|found| found.is_same_as(finding)) {
                *case = alone;
                break;
            }
        }
        Ok(())
    }

    /// `None` if the finding does not come again.
    pub fn reduce(&self, original: &Case, finding: &Finding) -> Result<Option<Reduced>> {
        let goal = Goal::Finding(finding.clone());
        // Taking a program apart easily makes one that the tool hangs on.
        let target = if self.target.is_own { self.target_for(finding) } else { self.impatient };
        let quest = Quest::new(&goal, target, original, &|_| {})?;
        let settings = quest.settings(1);
        let limited = Limited { quest, until: self.deadline.min(Instant::now() + REDUCTION_TIME) };
        let reduction = match reduce(original, &limited, settings) {
            Err(_) if limited.check_time().is_err() => return Ok(None),
            outcome => outcome?,
        };
        // A reduction that the end of the campaign cut short would pass for a cause of its own.
        let Some(reduction) = reduction.filter(|reduction| {
            reduction.stopped_by.is_none() || Instant::now() < self.deadline && !interrupt::is_requested()
        }) else {
            return Ok(None);
        };
        // A refusal passes for invalid output on the runs in which the tool, with its verifier off, ends otherwise.
        let (failed, tried) = reduction.reproduced;
        if finding.kind == Kind::InvalidOutput && failed < tried {
            return Ok(None);
        }
        let promise = if self.target.is_own { reduction.case.promise } else { Promise::None };
        let case = Case { promise, ..reduction.case };
        Ok(Some(Reduced {
            record: Record { reproduced: reduction.reproduced, ..describe(&case, finding) },
            case,
        }))
    }

    /// Tries a new finding with the full time limit, and natively. `None` if it does not come again.
    pub fn bear_out(&self, Reduced { record, case }: Reduced, original: &Case) -> Result<Option<Reduced>> {
        let tries = if record.kind == Kind::Hang.name() { 1 } else { record.reproduced.1 };
        let verdict = self.target.judge_until_failure(&case, tries)?;
        let Some(finding) = verdict.finding().filter(|found| found.kind.name() == record.kind) else {
            return Ok(None);
        };
        let natively = [&case, original]
            .into_iter()
            .filter_map(|case| native::shows_difference(&self.target.tool, case));
        let confirmed_natively =
            (finding.kind == Kind::WrongCode && !self.target.is_own).then(|| natively.max()).flatten();
        // Given more time, a hang may run out of memory first.
        let other_signatures = Some(record.signature)
            .filter(|first| *first != finding.signature.to_string())
            .into_iter()
            .collect();
        let record = Record {
            reproduced: record.reproduced,
            confirmed_natively,
            other_signatures,
            ..describe(&case, finding)
        };
        Ok(Some(Reduced { record, case }))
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
        signature: finding.signature.to_string(),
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
