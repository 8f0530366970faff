//! Shares a campaign's time among groups of seeds, by what each has lately shown that was new.

use std::collections::HashSet;

use shakedown_engine::oracle::{Ending, Kind, Signature, normalize};

use crate::source::Dice;

/// What a group is taken to have shown, and to have cost, before it has run.
const PRIOR_REWARD: f64 = 0.5;
const PRIOR_SECONDS: f64 = 0.03;
/// What is left of a reward after each later batch of its group.
const DECAY: f64 = 0.9;
/// A pass that no test names counts as one with this many.
const CASES_OF_AN_UNTESTED_PASS: f64 = 0.1;

pub struct Schedule {
    groups: Vec<Group>,
    /// A group and a case on which its passes have run out of time.
    too_slow: HashSet<(usize, usize)>,
}

struct Group {
    size: f64,
    reward: f64,
    seconds: f64,
    batches: f64,
}

/// What has been seen before.
#[derive(Default)]
pub struct Novelty {
    failures: HashSet<(Kind, Signature)>,
    diagnostics: HashSet<String>,
}

impl Schedule {
    /// From the number of cases in each group.
    pub fn new(sizes: impl Iterator<Item = usize>) -> Self {
        let group = |cases: usize| Group {
            size: (cases as f64).max(CASES_OF_AN_UNTESTED_PASS).sqrt(),
            reward: 0.0,
            seconds: PRIOR_SECONDS,
            batches: 1.0,
        };
        Self { groups: sizes.map(group).collect(), too_slow: HashSet::new() }
    }

    /// `None` if no group can be run.
    pub fn choose(&self, dice: &mut Dice, is_runnable: impl Fn(usize) -> bool) -> Option<usize> {
        const STEPS: usize = 1 << 30;
        let mut weights: Vec<f64> = self.groups.iter().map(Group::weight).collect();
        loop {
            let mut left = weights.iter().sum::<f64>() * dice.roll(STEPS) as f64 / STEPS as f64;
            let chosen = weights.iter().position(|weight| {
                left -= weight;
                left < 0.0
            })?;
            if is_runnable(chosen) {
                return Some(chosen);
            }
            weights[chosen] = 0.0;
        }
    }

    pub fn is_too_slow(&self, group: usize, case: usize) -> bool {
        self.too_slow.contains(&(group, case))
    }

    pub fn note_ending(&mut self, group: usize, case: usize, ending: &Ending) {
        if matches!(ending, Ending::Failed(finding) if finding.kind == Kind::Hang) {
            self.too_slow.insert((group, case));
        }
    }

    pub fn note_batch(&mut self, group: usize, seconds: f64, reward: f64) {
        let group = &mut self.groups[group];
        group.reward = DECAY * group.reward + reward;
        group.seconds += seconds;
        group.batches += 1.0;
    }
}

impl Group {
    /// Its share of the time is its promise, so a slow group gets fewer batches.
    fn weight(&self) -> f64 {
        let promise = (PRIOR_REWARD * self.size + self.reward) / self.batches.sqrt();
        promise / (self.seconds / self.batches)
    }
}

impl Novelty {
    /// More than 0 the first time that a run ends so. A new diagnostic shows that a pass took a new path.
    pub fn worth(&mut self, ending: &Ending) -> f64 {
        match ending {
            Ending::Failed(finding) if self.failures.insert((finding.kind, finding.signature.clone())) => {
                if matches!(finding.kind, Kind::Crash | Kind::WrongCode) { 1.0 } else { 0.1 }
            }
            Ending::Refused(diagnostic) if self.diagnostics.insert(normalize(&diagnostic.message)) => 0.02,
            _ => 0.0,
        }
    }
}
