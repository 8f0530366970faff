//! How well a run of generated programs does its job: a fuzzer that finds nothing may just be blind.

use std::collections::BTreeMap;
use std::fmt;

use shakedown_core::OpKind;
use shakedown_core::ops::KindSet;
use smallvec::SmallVec;

use super::{Feature, Features, Program};
use crate::oracle::{Case, Ending, Finding, Promise, Skipped, Verdict, normalize};

/// How many of the most common messages are shown.
const MESSAGES_SHOWN: usize = 8;

/// Counts over the programs that were judged. `Display` gives a report.
#[derive(Default)]
pub struct Health {
    pub programs: usize,
    pub valid: usize,
    /// Valid programs that got through all their passes.
    pub compiled: usize,
    /// Of those, the ones that were run before and after.
    pub executed: usize,
    /// Programs that no pass had a right to refuse.
    pub bound_to_succeed: usize,
    pub ops_reached: KindSet,
    pub features: Features,
    /// In how many programs each class of faults took part.
    pub classes: BTreeMap<&'static str, usize>,
    pub diagnostics: BTreeMap<String, usize>,
    pub reasons_not_executed: BTreeMap<String, usize>,
    /// The distinct findings, by title.
    pub findings: BTreeMap<String, Sighting>,
    /// How many ops each program had.
    pub sizes: Vec<usize>,
}

/// A finding, with the smallest program that showed it.
pub struct Sighting {
    pub finding: Finding,
    pub hits: usize,
    pub case: Case,
    pub op_count: usize,
}

impl Health {
    pub fn record(&mut self, program: &Program, verdict: &Verdict) {
        let ops = program.ir.walk(program.ir.root());
        self.programs += 1;
        self.sizes.push(ops.len());
        self.bound_to_succeed += usize::from(program.promise == Promise::MustSucceed);
        ops.iter().for_each(|&op| self.ops_reached.insert(program.ir.kind(op)));
        self.features.extend(program.features.iter());
        let mut classes = SmallVec::<[&str; 16]>::new();
        for class in program.features.iter().map(Feature::class) {
            if !classes.contains(&class) {
                classes.push(class);
            }
        }
        tally(&mut self.classes, classes);
        match &verdict.ending {
            Ending::Rejected(_) => {}
            Ending::Refused(diagnostic) => {
                self.valid += 1;
                tally(&mut self.diagnostics, [normalize(&diagnostic.message)]);
            }
            Ending::Compiled => {
                let skipped = verdict.skipped.iter().find(|skipped| skipped.oracle == Skipped::MEANING);
                self.valid += 1;
                self.compiled += 1;
                self.executed += usize::from(skipped.is_none());
                tally(&mut self.reasons_not_executed, skipped.map(|skipped| normalize(&skipped.reason)));
            }
            Ending::Failed(finding) => {
                self.valid += usize::from(finding.input_valid);
                self.record_finding(finding, program, ops.len());
            }
        }
    }

    pub fn median_ops(&self) -> usize {
        let (mut sizes, middle) = (self.sizes.clone(), self.sizes.len() / 2);
        sizes.sort_unstable();
        sizes.get(middle).copied().unwrap_or(0)
    }

    fn record_finding(&mut self, finding: &Finding, program: &Program, op_count: usize) {
        let sight = |hits| Sighting { finding: finding.clone(), hits, case: program.to_case(), op_count };
        let sighting = self.findings.entry(finding.title()).or_insert_with(|| sight(0));
        sighting.hits += 1;
        if op_count < sighting.op_count {
            *sighting = sight(sighting.hits);
        }
    }

    fn share(&self, count: usize) -> String {
        format!("{count} ({:.1}%)", 100.0 * count as f64 / self.programs.max(1) as f64)
    }
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "programs:         {}, with a median of {} ops", self.programs, self.median_ops())?;
        writeln!(f, "valid:            {}", self.share(self.valid))?;
        writeln!(f, "bound to succeed: {}", self.share(self.bound_to_succeed))?;
        writeln!(f, "got through:      {}", self.share(self.compiled))?;
        writeln!(f, "executed:         {}", self.share(self.executed))?;
        let missed_ops =
            OpKind::ALL.iter().filter(|&&kind| !self.ops_reached.contains(kind)).map(|kind| kind.name());
        writeln!(f, "ops reached:      {}", reach(OpKind::ALL.len(), missed_ops.collect()))?;
        let missed_features = Feature::ALL.iter().filter(|&&feature| !self.features.contains(feature));
        writeln!(
            f,
            "features reached: {}",
            reach(Feature::ALL.len(), missed_features.map(|feature| feature.name()).collect())
        )?;
        let classes: Vec<String> =
            self.classes.iter().map(|(class, count)| format!("{class} {count}")).collect();
        writeln!(f, "fault classes:    {}", classes.join(", "))?;
        write_most_common(f, "most common diagnostics", &self.diagnostics)?;
        write_most_common(f, "most common reasons for not executing", &self.reasons_not_executed)?;
        writeln!(f, "findings: {}", self.findings.len())?;
        self.findings.iter().try_for_each(|(title, sighting)| writeln!(f, "{:7}  {title}", sighting.hits))
    }
}

/// The few messages that came most often, with their counts, the most common first.
pub fn most_common<N: Ord + Copy>(counts: &BTreeMap<String, N>) -> Vec<(&str, N)> {
    let mut messages: Vec<(&str, N)> =
        counts.iter().map(|(message, &count)| (message.as_str(), count)).collect();
    messages.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    messages.truncate(MESSAGES_SHOWN);
    messages
}

fn tally<K: Ord>(counts: &mut BTreeMap<K, usize>, keys: impl IntoIterator<Item = K>) {
    for key in keys {
        *counts.entry(key).or_default() += 1;
    }
}

/// How many of `total` things were reached, naming the `missed` ones if they are few.
fn reach(total: usize, missed: Vec<&str>) -> String {
    const MOST_NAMED: usize = 20;
    let names = if (1..=MOST_NAMED).contains(&missed.len()) {
        format!("; not {}", missed.join(", "))
    } else {
        String::new()
    };
    format!("{} of {total}{names}", total - missed.len())
}

fn write_most_common(
    f: &mut fmt::Formatter<'_>,
    heading: &str,
    counts: &BTreeMap<String, usize>,
) -> fmt::Result {
    let messages = most_common(counts);
    if !messages.is_empty() {
        writeln!(f, "{heading}:")?;
    }
    messages.iter().try_for_each(|(message, count)| writeln!(f, "{count:7}  {message}"))
}
