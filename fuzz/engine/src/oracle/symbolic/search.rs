//! The trials of one function, from the most general and cheapest on, until one decides.

use super::machine::Path;
use super::trial::{Ending, Sizes, Trial};
use super::{Certainty, Fault, Outcome, Pair, Programs};

/// How many iterations of each loop are peeled: none for a proof, two to show a fault, and then all.
const PEELED: [i64; 3] = [0, 2, i64::MAX];
const SAMPLES: usize = 4;
const MOST_PATHS: usize = 32;
/// The fuel of a trial for each op, value and use of the programs. A body runs a few times for each loop around it.
const FUEL_FOR_SIZE: u64 = 64;
/// All trials together get the fuel of this many.
const TRIALS: u64 = 4;

pub(super) struct Budget {
    for_a_trial: u64,
    left: u64,
}

/// What the trials on all paths of one sample come to.
#[derive(Default)]
struct Tally {
    held: usize,
    /// Whether a path was left out, or the input has no meaning on it.
    is_partial: bool,
    has_summary: bool,
    obstacle: Option<String>,
    faults: Vec<Fault>,
    /// Why no trial was made of the input.
    excuse: Option<String>,
}

struct Search<'a, 'b> {
    programs: &'a Programs<'a>,
    function: Pair,
    budget: &'b mut Budget,
    sizes: Sizes,
}

impl Budget {
    pub fn new(fuel: u64, size: usize) -> Self {
        let for_a_trial = fuel.saturating_add(FUEL_FOR_SIZE * size as u64);
        Self { for_a_trial, left: for_a_trial.saturating_mul(TRIALS) }
    }
}

pub(super) fn judge<'a>(programs: &'a Programs<'a>, function: Pair, budget: &mut Budget) -> Outcome {
    let mut search = Search { programs, function, budget, sizes: Sizes::default() };
    let has_samples = super::trial::has_samples(programs.before, function.before);
    // A fault for sizes that are not known may be one for none on which the input has a meaning.
    let general = search.sample(None, !has_samples);
    if !has_samples || matches!(general, Outcome::Proved) {
        return general;
    }
    let mut tried = if let Outcome::Tried(count) = general { count } else { 0 };
    let mut doubt = None;
    for sample in 0..SAMPLES {
        match search.sample(Some(sample), true) {
            Outcome::Proved => tried += 1,
            Outcome::Tried(count) => tried += count,
            outcome @ Outcome::Differs(_) => return outcome,
            outcome @ Outcome::Undecided(_, Some(_)) => doubt = doubt.or(Some(outcome)),
            Outcome::Undecided(_, None) => {}
        }
    }
    match (doubt, general) {
        (_, Outcome::Tried(_)) => Outcome::Tried(tried),
        (Some(doubt), _) => doubt,
        (None, general) if tried == 0 => general,
        _ => Outcome::Tried(tried),
    }
}

impl Search<'_, '_> {
    fn sample(&mut self, sample: Option<usize>, may_report: bool) -> Outcome {
        let (mut reason, mut suspect, mut tried) = (None, None, 0);
        for peeled in PEELED {
            let mut tally = self.all_paths(sample, peeled);
            let is_whole = !tally.is_partial && tally.obstacle.is_none();
            let fails_on_all = is_whole
                && tally.held == 0
                && tally.faults.iter().all(|it| it.certainty >= Certainty::OnThisPath);
            tally.faults.sort_by_key(|fault| std::cmp::Reverse(fault.certainty));
            match tally.faults.into_iter().next().map(Box::new) {
                Some(fault) if may_report && (fault.certainty == Certainty::Sure || fails_on_all) => {
                    return Outcome::Differs(fault);
                }
                Some(fault) => suspect = Some(fault),
                None if tally.held > 0 && is_whole => return Outcome::Proved,
                None if tally.held > 0 && tally.obstacle.is_none() => return Outcome::Tried(tally.held),
                None => tried = tried.max(tally.held),
            }
            reason = tally.obstacle.map(|what| format!("cannot follow {what}")).or(tally.excuse).or(reason);
            if !tally.has_summary {
                break;
            }
        }
        if tried > 0 && suspect.is_none() {
            return Outcome::Tried(tried);
        }
        let reason = reason.filter(|_| suspect.is_none());
        Outcome::Undecided(
            reason.unwrap_or_else(|| "the output is not shown to do what the input does".into()),
            suspect,
        )
    }

    fn all_paths(&mut self, sample: Option<usize>, peeled: i64) -> Tally {
        let (mut tally, mut next) = (Tally::default(), Some(Path::default()));
        for _ in 0..MOST_PATHS {
            let Some(mut path) = next.take() else { break };
            let fuel = self.budget.for_a_trial.min(self.budget.left);
            let trial = Trial {
                programs: self.programs,
                function: self.function,
                sizes: &self.sizes,
                sample,
                peeled,
            };
            let report = trial.run(&mut path, fuel);
            self.budget.left -= fuel - report.fuel_left;
            tally.has_summary |= report.has_summary;
            if self.sizes.learn(&report.equal_sizes) {
                return self.all_paths(sample, peeled);
            }
            match report.ending {
                _ if report.fuel_left == 0 => {
                    tally.obstacle = Some("a run this long".into());
                    return tally;
                }
                Ending::Holds => tally.held += 1,
                Ending::InputTraps(why) => (tally.is_partial, tally.excuse) = (true, Some(why)),
                Ending::Unknown(what) => tally.obstacle = Some(what),
                Ending::Fails(fault) => tally.faults.push(*fault),
            }
            next = path
                .next()
                .filter(|_| tally.faults.last().is_none_or(|fault| fault.certainty != Certainty::Sure));
        }
        tally.is_partial |= next.is_some();
        tally
    }
}
