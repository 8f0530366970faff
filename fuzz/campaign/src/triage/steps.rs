//! The steps from a failure in a batch to a finding. Each runs the compiler, and gives `None` if the failure is gone.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use shakedown_core::Result;
use shakedown_engine::contract::pass::{CANONICALIZE, EXPAND_REALLOC};
use shakedown_engine::oracle::{Case, Finding, Flags, Kind, PRINT_GENERIC, PassFlag, Run, Tool};
use shakedown_engine::reduce::{count_ops, reduce};

use super::evidence::{self, Exhibit};
use crate::clock::Clock;
use crate::lock;
use crate::reduction::{Goal, Interestingness};
use crate::store::Record;
use crate::target::Target;

/// A crash from a use after free may come only on some runs.
const TRIES_TO_CONFIRM_A_CRASH: usize = 3;
const REDUCTION_TIME: Duration = Duration::from_secs(15);
/// The first applies every fold, but not to dead code. The second stands for dialect conversion, which folds that too.
const FOLDING: [&str; 2] = [CANONICALIZE, EXPAND_REALLOC];
const LEAST_REDUCTION_TIME: Duration = Duration::from_secs(2);
/// One in this many.
const SHARE_OF_ONE_REDUCTION: u32 = 100;

/// How many steps of a reduction are undone, in turn, to find a program whose fault shows natively.
const STEPS_BACK: [usize; 4] = [1, 3, 6, 12];
const MOST_OPS_OF_AN_EARLIER_STEP: usize = 40;

/// A case that is as small as it gets, and its description.
pub struct Reduced {
    pub case: Case,
    pub record: Record,
    /// Larger cases with the same finding, the smallest first.
    earlier: Vec<Case>,
}

pub struct Steps {
    /// Runs in fresh processes, as a user's replay will, and so has the last word.
    pub target: Box<dyn Target>,
    /// The same compiler with a fork server, and a short time limit, without which one hang would take minutes to reduce.
    pub quick_target: Arc<dyn Target>,
    pub clock: Clock,
}

impl Steps {
    /// What `case` shows when it runs alone, and the same case with only the pass at fault, if any is.
    pub fn confirm(&self, case: &Case, suspected: &Finding) -> Result<Option<(Case, Finding)>> {
        let with_passes =
            |case: &Case, passes| Case { flags: case.flags.with_passes(passes), ..case.clone() };
        // A gap in a verifier lets in programs that kill the printer and many passes, each in a place of its own.
        let bare = with_passes(case, &[]);
        if (suspected.is_on_reading_back() || suspected.kind == Kind::Crash && self.dies(&bare)?)
            && let Some(finding) = self.quick_target.judge_for(&bare, suspected.kind)?.finding()
        {
            return Ok(Some((bare, finding.clone())));
        }
        let narrowed = if ends_the_run(suspected) { self.bisect(case, suspected.kind)? } else { None };
        let (whole, mut case) = (case, narrowed.as_ref().unwrap_or(case));
        let mut finding = self.judge(case, suspected)?;
        // Without the passes before it, a pass may be outside its contract.
        if narrowed.is_some() && finding.as_ref().is_some_and(|finding| finding.exemption.is_some()) {
            (case, finding) = (whole, self.judge(whole, suspected)?);
        }
        let Some(finding) = finding else { return Ok(None) };
        let case = self.isolate(case, &finding)?;
        if let Some(shared) = self.blame_shared_code(&case, &finding)? {
            return Ok(Some(shared));
        }
        // A pipeline's fault is that of one of its passes, which other programs meet directly.
        let parts = if ends_the_run(&finding) { Vec::new() } else { self.usable_parts(&case.flags)? };
        if !parts.is_empty() {
            let expanded = with_passes(&case, &parts);
            if let Ok(Some(inner)) = self.judge(&expanded, &finding)
                && inner.kind == finding.kind
            {
                return Ok(Some((self.isolate(&expanded, &inner)?, inner)));
            }
        }
        Ok(Some((case, finding)))
    }

    /// If `flags` are one pipeline, its passes up to the first that the tool does not take by name.
    fn usable_parts(&self, flags: &Flags) -> Result<Vec<PassFlag>> {
        let [pass] = flags.passes.as_slice() else { return Ok(Vec::new()) };
        let mut parts = self.quick_target.parts_of(pass)?;
        while !parts.is_empty() && self.quick_target.tool().run("", &flags.with_passes(&parts)).is_err() {
            parts.pop();
        }
        Ok(parts)
    }

    /// The one pass that dies or ends in an error, with the program as it gets it. To judge each prefix of a long
    /// pipeline takes many seconds.
    fn bisect(&self, case: &Case, kind: Kind) -> Result<Option<Case>> {
        let (target, passes) = (&self.quick_target, self.quick_target.stages(&case.flags)?);
        if passes.len() < 2 || target.is_in_process() {
            return Ok(None);
        }
        let (mut program, mut suspects) = (case.program.clone(), passes.as_slice());
        while !suspects.is_empty() {
            let (first, rest) = suspects.split_at(suspects.len().div_ceil(2));
            let flags = case.flags.with_passes(first);
            // Between two passes, a program may be one that its own syntax cannot express.
            match target.tool().run(&program, &flags.clone().with_driver_flag(PRINT_GENERIC)) {
                Ok(Run::Output(output)) => (program, suspects) = (output, rest),
                Ok(Run::Failed(_) | Run::Error(_)) if first.len() > 1 => suspects = first,
                Ok(Run::Failed(finding)) if finding.kind == kind => {
                    return Ok(Some(Case::new(program, flags)));
                }
                Ok(Run::Error(_)) if kind == Kind::InvalidOutput => {
                    return Ok(Some(Case::new(program, flags)));
                }
                _ => break,
            }
        }
        Ok(None)
    }

    /// Takes one run of an outside tool, where [`Self::judge`] takes up to nine to say that nothing fails.
    fn dies(&self, case: &Case) -> Result<bool> {
        let target = &self.quick_target;
        Ok(!target.is_in_process()
            && matches!(target.tool().run(&case.program, &case.flags)?, Run::Failed(_)))
    }

    fn judge(&self, case: &Case, suspected: &Finding) -> Result<Option<Finding>> {
        let tries = if suspected.kind == Kind::Crash { TRIES_TO_CONFIRM_A_CRASH } else { 1 };
        Ok(self.quick_target.judge_until_failure(case, tries, suspected.kind)?.finding().cloned())
    }

    /// `case` with only the pass at fault, and the program as that pass gets it, if it then fails the same. The
    /// reducer would get there too, but in many more runs.
    fn isolate(&self, case: &Case, finding: &Finding) -> Result<Case> {
        let passes = &case.flags.passes;
        if passes.len() < 2 || finding.kind.rests_on_promise() {
            return Ok(case.clone());
        }
        for at in (0..passes.len()).filter(|&at| passes[at].name == finding.pass) {
            let earlier = Case { flags: case.flags.with_passes(&passes[..at]), ..case.clone() };
            let program =
                if at == 0 { Some(earlier.program) } else { self.quick_target.compile(&earlier)? };
            let Some(program) = program else { break };
            let alone = Case::new(program, case.flags.with_passes(&passes[at..=at]));
            // Without the passes before it, a pass may be outside its contract.
            let is_same = |found: Finding| found.is_same_as(finding) && found.exemption <= finding.exemption;
            if self.judge(&alone, finding)?.is_some_and(is_same) {
                return Ok(alone);
            }
        }
        Ok(case.clone())
    }

    pub fn reduce(&self, case: &Case, finding: &Finding) -> Result<Option<Reduced>> {
        // Only wrong code is told by nothing but its reduced program, so a short campaign gives the other kinds less.
        let share = (self.clock.deadline - self.clock.started) / SHARE_OF_ONE_REDUCTION;
        let least = if finding.kind == Kind::WrongCode { REDUCTION_TIME } else { LEAST_REDUCTION_TIME };
        let (goal, deadline) =
            (Goal::Finding(finding.clone()), Instant::now() + share.clamp(least, REDUCTION_TIME));
        let trail = Mutex::new(Vec::new());
        let note_step = |best: &Case| lock(&trail).push(best.clone());
        // Taking a program apart easily makes one that the compiler hangs on.
        let mut test = Interestingness::new(&goal, &*self.quick_target, case)?;
        test.on_improvement = &note_step;
        test.deadline = Some(deadline.min(self.clock.deadline));
        let reduction = match reduce(case, &test, test.settings(1)) {
            Ok(Some(reduction)) => reduction,
            Err(error) if test.check_time().is_ok() => return Err(error),
            _ => return Ok(None),
        };
        // A reduction that the end of the campaign cut short would pass for a cause of its own.
        let is_cut_short = reduction.stopped_by.is_some() && self.clock.is_over();
        // A refusal passes for invalid output on the runs in which the tool, with its verifier off, ends otherwise.
        let reproduced @ (failed, tried) = reduction.reproduced;
        if is_cut_short || finding.kind == Kind::InvalidOutput && failed < tried {
            return Ok(None);
        }
        let (case, finding, earlier) = match self.blame_shared_code(&reduction.case, finding)? {
            Some((shared, finding)) => (shared, finding, Vec::new()),
            None => {
                let earlier = earlier_steps(case, &lock(&trail), &reduction.case);
                (reduction.case, finding.clone(), earlier)
            }
        };
        let record = Record { reproduced, ..Record::new(&self.quick_target.legible(&case)?, &finding) };
        Ok(Some(Reduced { case, record, earlier }))
    }

    /// `case` with no pass, or with only one that folds, if it then fails the same. Every run parses
    /// and prints, and many passes fold as they go, so such a fault would otherwise be a finding in each.
    fn blame_shared_code(&self, case: &Case, finding: &Finding) -> Result<Option<(Case, Finding)>> {
        let [pass] = case.flags.passes.as_slice() else { return Ok(None) };
        if self.quick_target.is_in_process() || finding.kind.rests_on_promise() {
            return Ok(None);
        }
        let listed = &self.quick_target.tool().help()?.passes;
        let folding = FOLDING
            .into_iter()
            .take_while(|&name| name != pass.name)
            .filter(|&name| listed.contains_key(name));
        for passes in [vec![]].into_iter().chain(folding.map(|name| vec![PassFlag::new(name, "")])) {
            let other = Case { flags: case.flags.with_passes(&passes), ..case.clone() };
            if finding.kind == Kind::Crash && !finding.is_on_reading_back() && !self.dies(&other)? {
                continue;
            }
            let is_same = |found: &Finding| {
                (found.kind, found.exemption) == (finding.kind, finding.exemption)
                    && found.signature.is_alike(&finding.signature)
            };
            if let Some(found) = self.judge(&other, finding)?.filter(is_same) {
                return Ok(Some((other, found)));
            }
        }
        Ok(None)
    }

    /// Tries a reduced case in a fresh process with the full time limit, and gathers its evidence.
    pub fn verify(&self, reduced: Reduced) -> Result<Option<(Record, Exhibit)>> {
        let Reduced { ref case, record: Record { cause, reproduced, .. }, earlier } = reduced;
        let tries = match cause.kind {
            Kind::Hang => 1,
            Kind::Crash => reproduced.1.max(TRIES_TO_CONFIRM_A_CRASH),
            _ => reproduced.1,
        };
        let verdict = self.target.judge_until_failure(case, tries, cause.kind)?;
        let Some(finding) = verdict.finding().filter(|found| found.kind == cause.kind) else {
            return Ok(None);
        };
        let mut record = Record { reproduced, ..Record::new(&self.quick_target.legible(case)?, finding) };
        // Given more time, a hang may run out of memory first.
        record.cause.add_signature(&cause.signature);
        let exhibit = evidence::gather(&*self.quick_target, &*self.target, case, finding, &mut record)?;
        if record.may_yet_be_confirmed()
            && let Some(confirmed) = self.confirm_natively(&earlier, finding, &record)?
        {
            return Ok(Some(confirmed));
        }
        Ok(Some((record, exhibit)))
    }

    /// The first of `cases` whose fault a native run shows. The reducer keeps only what the interpreter needs, so it may
    /// have dropped the effects of a loop that runs too often, or an option without which nothing can be lowered.
    fn confirm_natively(
        &self,
        cases: &[Case],
        finding: &Finding,
        reduced: &Record,
    ) -> Result<Option<(Record, Exhibit)>> {
        let is_silent = reduced.confirmed_natively.is_some();
        for case in cases.iter().take(if is_silent { cases.len() } else { 1 }) {
            let larger = Record::new(&self.quick_target.legible(case)?, finding);
            if self.clock.is_over()
                || larger.standing() > reduced.standing()
                || !self.quick_target.shows(case, finding)?
            {
                continue;
            }
            let mut record = Record { ops: larger.ops, evidence: Default::default(), ..reduced.clone() };
            let exhibit = evidence::gather(&*self.quick_target, &*self.target, case, finding, &mut record)?;
            if record.confirmed_natively == Some(true) {
                return Ok(Some((record, exhibit)));
            }
        }
        Ok(None)
    }
}

/// Whether the passes after the one at fault never run.
fn ends_the_run(finding: &Finding) -> bool {
    matches!(finding.kind, Kind::Crash | Kind::Hang | Kind::InvalidOutput) && !finding.is_on_reading_back()
}

/// `result` with the flags of `input`, and then some of the cases on the `trail` between the two.
fn earlier_steps(input: &Case, trail: &[Case], result: &Case) -> Vec<Case> {
    let mut cases = Vec::new();
    if input.flags.passes != result.flags.passes {
        cases.push(Case { flags: result.flags.with_passes(&input.flags.passes), ..result.clone() });
    }
    cases.extend(STEPS_BACK.iter().filter_map(|&steps| trail.iter().nth_back(steps)).cloned());
    cases.retain(|case| count_ops(&case.program).is_some_and(|ops| ops <= MOST_OPS_OF_AN_EARLIER_STEP));
    cases
}
