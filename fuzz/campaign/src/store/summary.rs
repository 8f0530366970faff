//! A campaign's totals, as `summary.json` has them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use shakedown_engine::generate::Health;
use shakedown_engine::oracle::{Change, Verdict};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Summary {
    pub format: u32,
    pub tool: String,
    pub tool_version: String,
    pub seed: u64,
    /// In seconds since 1970; folders of version 0.1.0 lack it.
    pub started: Option<u32>,
    /// Ties the summary to the very folder that the campaign wrote.
    pub stamp: String,
    /// Whether it is still in that folder, so that `tool` is a command that a user of this machine gave.
    #[serde(skip)]
    pub ran_here: bool,
    /// Where a resumed campaign goes on.
    pub next_batch: u64,
    pub programs: u64,
    pub median_ops: usize,
    /// On the clock, over all runs.
    pub seconds: f64,
    /// The share of `seconds` that went into confirming and reducing findings.
    pub reducing_seconds: f64,
    pub findings: usize,
    pub health: Counts,
    /// The passes, options, ops and features that the tool does not take.
    pub switched_off: BTreeSet<String>,
}

/// How far the programs got.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Counts {
    pub valid: u64,
    pub compiled: u64,
    pub executed: u64,
    /// Programs that were not run, as they would most likely show a known crash or hang again.
    pub avoided: u64,
    pub ops_reached: BTreeSet<String>,
    pub classes: BTreeMap<String, u64>,
    pub diagnostics: BTreeMap<String, u64>,
    /// How many programs had each number of ops.
    pub sizes: BTreeMap<usize, u64>,
    /// For each pass of another tool that has run alone.
    pub passes: BTreeMap<String, Changes>,
    /// For each way of making a program from a seed.
    pub mutators: BTreeMap<String, MutatorYield>,
}

/// Of the programs whose output from one pass was read: how many there were, and how many it changed.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Changes {
    pub programs: u64,
    pub changed: u64,
}

/// Of the programs that a mutator had a part in: how many ran, were valid, and failed as none had before.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct MutatorYield {
    pub programs: u64,
    pub valid: u64,
    pub new_failures: u64,
}

impl Counts {
    pub fn absorb(&mut self, other: Self) {
        fn add<K: Ord>(sums: &mut BTreeMap<K, u64>, more: BTreeMap<K, u64>) {
            more.into_iter().for_each(|(key, count)| *sums.entry(key).or_default() += count);
        }
        self.valid += other.valid;
        self.compiled += other.compiled;
        self.executed += other.executed;
        self.avoided += other.avoided;
        self.ops_reached.extend(other.ops_reached);
        add(&mut self.classes, other.classes);
        add(&mut self.diagnostics, other.diagnostics);
        add(&mut self.sizes, other.sizes);
        for (mutator, MutatorYield { programs, valid, new_failures }) in other.mutators {
            let sums = self.mutators.entry(mutator).or_default();
            sums.programs += programs;
            sums.valid += valid;
            sums.new_failures += new_failures;
        }
        for (pass, Changes { programs, changed }) in other.passes {
            let sums = self.passes.entry(pass).or_default();
            (sums.programs, sums.changed) = (sums.programs + programs, sums.changed + changed);
        }
    }

    pub fn note_changes<'a>(&mut self, pass: &str, verdicts: impl Iterator<Item = &'a Verdict>) {
        for change in verdicts.filter_map(|verdict| verdict.change.as_ref()) {
            let sums = self.passes.entry(pass.into()).or_default();
            sums.programs += 1;
            sums.changed += u64::from(*change != Change::None);
        }
    }

    pub fn programs(&self) -> u64 {
        self.sizes.values().sum()
    }

    pub fn median_ops(&self) -> usize {
        let mut left = self.programs().div_ceil(2);
        let is_middle = |&(_, &count): &(&usize, &u64)| {
            left = left.saturating_sub(count);
            left == 0
        };
        self.sizes.iter().find(is_middle).map_or(0, |(&size, _)| size)
    }

    /// `count` as a percentage of all programs.
    pub fn share(&self, count: u64) -> f64 {
        100.0 * count as f64 / self.programs().max(1) as f64
    }
}

impl From<Health> for Counts {
    fn from(health: Health) -> Self {
        let mut counts = Self {
            valid: health.valid as u64,
            compiled: health.compiled as u64,
            executed: health.executed as u64,
            ops_reached: health.ops_reached.iter().map(|kind| kind.name().into()).collect(),
            classes: health.classes.into_iter().map(|(class, count)| (class.into(), count as u64)).collect(),
            diagnostics: health
                .diagnostics
                .into_iter()
                .map(|(message, count)| (message, count as u64))
                .collect(),
            ..Self::default()
        };
        health.sizes.into_iter().for_each(|size| *counts.sizes.entry(size).or_default() += 1);
        counts
    }
}
