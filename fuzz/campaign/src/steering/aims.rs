//! Spends a campaign's time where passes act.
//!
//! A pass first gets a few programs of every subject. After that, subjects come as often as it rewrites them, and
//! the next batch goes to the pass that has had the least time for its promise: how much it rewrites, and how lately it
//! gave a new finding. Choosing takes time linear in the number of passes.

use std::collections::BTreeSet;

use shakedown_engine::generate::{Family, Program};
use shakedown_engine::oracle::{Change, Flags, Verdict};
use shakedown_passes::PassInfo;

use crate::source::{Aim, Menu, Plan, SUBJECTS, Subject};

/// How many programs a pass gets at first or while it does nothing, and after that.
const FIRST_BATCH: f64 = 128.0;
const FULL_BATCH: f64 = 384.0;
/// What it counts for that a pass only drops ops, where a rewrite counts for 1.
const WORTH_OF_REMOVAL: f64 = 0.15;
/// A subject comes this much more often if the name of the pass suits it.
const WORTH_OF_NAME: f64 = 6.0;
/// A feeder is chosen this much more often if it makes the ops that the pass is named after.
const WORTH_OF_FIT: f64 = 20.0;
/// What a subject or a pass is worth that has never led to a change. It may still crash.
const LEAST_WORTH: f64 = 0.004;
const HOSTILE_SHARE: f64 = 0.125;
/// A pass's promise halves once it has run this many seconds with no new finding.
const PATIENCE: f64 = 4.0;
/// Charged when a batch is planned, so that jobs do not all take one pass, and for what is not timed.
const SECONDS_PER_BATCH: f64 = 0.1;
const USUAL_ONE_IN: u64 = 12;
const FED_ONE_IN: u8 = 3;

#[derive(Default)]
pub struct Aims {
    menu: Menu,
    /// In the order of the menu.
    accounts: Vec<Account>,
}

#[derive(Clone, Default)]
struct Account {
    /// For each subject: how many programs the pass got alone, and what its changes to them were worth.
    subjects: [(f64, f64); SUBJECTS],
    /// The dialects of the ops that it makes.
    makes: BTreeSet<&'static str>,
    seconds: f64,
    seconds_at_last_finding: f64,
    findings: u32,
}

impl Aims {
    pub fn new(menu: Menu) -> Self {
        Self { accounts: vec![Account::default(); menu.passes.len()], menu }
    }

    /// `None` for a batch on which the source's own choice is best.
    pub fn choose(&mut self, plan: Plan) -> Option<Aim> {
        let dice = plan.shared_bytes(16);
        let pass = if !self.menu.is_open {
            let named = plan.number as usize % self.menu.passes.len().max(1);
            self.menu.passes.get(named).filter(|name| PassInfo::named(name).is_none()).map(|_| named)?
        } else if self.menu.has_usual && plan.number % USUAL_ONE_IN == USUAL_ONE_IN - 1 {
            return None;
        } else {
            self.most_overdue(plan.seed)?
        };
        let mut feeders = [None; 2];
        if self.menu.is_open && self.accounts[pass].seconds > 0.0 && dice[0].is_multiple_of(FED_ONE_IN) {
            feeders[1] = self.feeder_of(pass, [dice[1], dice[2]]);
            feeders[0] = feeders[1]
                .filter(|_| dice[3].is_multiple_of(FED_ONE_IN))
                .and_then(|fed| self.feeder_of(fed, [dice[4], dice[5]]));
        }
        self.accounts[pass].seconds += SECONDS_PER_BATCH;
        // The first pass must act, or the others see nothing new.
        let first = feeders.into_iter().flatten().next().unwrap_or(pass);
        let weights = self.weights(first);
        let size = if self.accounts[first].activity() > LEAST_WORTH { FULL_BATCH } else { FIRST_BATCH };
        let scale = size / weights.iter().sum::<f64>();
        // Rounding by chance gives rare subjects their share too.
        let rounding = f64::from(dice[6]) / 256.0;
        Some(Aim { pass, feeders, counts: weights.map(|weight| (weight * scale + rounding) as u16) })
    }

    /// Takes note of a run of `flags` on `programs`, and charges its last pass for it.
    pub fn record(
        &mut self,
        flags: &Flags,
        programs: &[&Program],
        verdicts: &[Option<Verdict>],
        seconds: f64,
    ) {
        let Some(account) = flags.passes.last().and_then(|last| self.account_of(&last.name)) else { return };
        account.seconds += seconds;
        for (program, verdict) in programs.iter().zip(verdicts).filter(|_| flags.passes.len() == 1) {
            let (Some(subject), Some(verdict)) = (Subject::position_of(program), verdict) else { continue };
            let (count, worth) = &mut account.subjects[subject];
            *count += 1.0;
            match &verdict.change {
                Some(Change::Rewrite(gained)) => {
                    *worth += 1.0;
                    account.makes.extend(gained.iter().filter_map(|kind| kind.name().split('.').next()));
                }
                Some(Change::Removal) => *worth += WORTH_OF_REMOVAL,
                _ => {}
            }
        }
    }

    pub fn note_finding(&mut self, pass: &str) {
        if let Some(account) = self.account_of(pass) {
            (account.findings, account.seconds_at_last_finding) = (account.findings + 1, account.seconds);
        }
    }

    fn account_of(&mut self, pass: &str) -> Option<&mut Account> {
        self.accounts.get_mut(self.menu.passes.iter().position(|name| name == pass)?)
    }

    /// Of the passes that have not run, those with a telling name go first, in an order that depends on `seed`.
    fn most_overdue(&self, seed: u64) -> Option<usize> {
        let count = self.accounts.len();
        let due = |&pass: &usize| {
            let account = &self.accounts[pass];
            let is_telling = Subject::all().any(|subject| subject.suits(&self.menu.passes[pass]));
            let head_start = if is_telling { 0.0 } else { 1.0 };
            if account.seconds == 0.0 { head_start } else { account.seconds / account.promise() }
        };
        // A step that is a large prime visits every pass, and not one dialect after another.
        let order = (0..count).map(|at| (at * 7919 + seed as usize % count) % count);
        order.min_by(|a, b| due(a).total_cmp(&due(b)))
    }

    fn feeder_of(&self, pass: usize, dice: [u8; 2]) -> Option<usize> {
        let words: Vec<&str> = self.menu.passes[pass].split('-').collect();
        let weight = |(at, account): (usize, &Account)| {
            let fits = account.makes.iter().any(|dialect| words.contains(dialect));
            if at == pass || account.makes.is_empty() {
                0.0
            } else {
                account.activity() * if fits { WORTH_OF_FIT } else { 1.0 }
            }
        };
        let weights: Vec<f64> = self.accounts.iter().enumerate().map(weight).collect();
        let mut left = weights.iter().sum::<f64>() * f64::from(u16::from_le_bytes(dice)) / 65536.0;
        weights.iter().position(|weight| {
            left -= weight;
            left < 0.0
        })
    }

    fn weights(&self, pass: usize) -> [f64; SUBJECTS] {
        let mut weights = [0.0; SUBJECTS];
        for ((weight, subject), (count, worth)) in
            weights.iter_mut().zip(Subject::all()).zip(self.accounts[pass].subjects)
        {
            // Until more is known, each subject is taken to be changed now and then.
            let share = (worth + 0.1) / (count + 1.0) + LEAST_WORTH;
            *weight = if subject.suits(&self.menu.passes[pass]) { share * WORTH_OF_NAME } else { share };
        }
        // What kills a pass is seldom what it rewrites.
        if let Some(hostile) = Subject::all().position(|subject| subject.family == Family::Hostile) {
            weights[hostile] += HOSTILE_SHARE * weights.iter().sum::<f64>();
        }
        weights
    }
}

impl Account {
    /// How much the pass does to the subject on which it does most.
    fn activity(&self) -> f64 {
        self.subjects.iter().map(|(count, worth)| worth / (count + 1.0)).fold(0.0, f64::max)
    }

    fn promise(&self) -> f64 {
        let fatigue = 1.0 + (self.seconds - self.seconds_at_last_finding) / PATIENCE;
        (self.activity() + LEAST_WORTH + 0.25 * f64::from(self.findings.min(4))) / fatigue
    }
}

#[cfg(test)]
mod tests {
    use shakedown_core::OpKind;
    use shakedown_core::ops::KindSet;
    use shakedown_engine::generate::{Settings, generate_seeded};
    use shakedown_engine::oracle::{Ending, PassFlag};

    use super::*;

    /// Runs 300 batches on passes of which `lower` makes `scf` ops from the subject `lanes`, `scf-tidy` drops ops of it,
    /// and `idle` does nothing.
    fn simulate() -> Vec<Aim> {
        let passes = ["idle", "lower", "scf-tidy"].map(String::from).to_vec();
        let mut aims = Aims::new(Menu { passes: passes.clone(), is_open: true, has_usual: false });
        let sample = |Subject { family, theme }| {
            generate_seeded(
                &Settings {
                    families: vec![family],
                    themes: theme.into_iter().collect(),
                    ..Settings::default()
                },
                1,
                0,
            )
        };
        let samples: Vec<Program> = Subject::all().map(sample).collect();
        let mut loops = KindSet::default();
        loops.insert(OpKind::ScfFor);
        let run = |number| {
            let aim = aims.choose(Plan { seed: 1, number, aim: None }).unwrap();
            let programs: Vec<&Program> = samples
                .iter()
                .zip(aim.counts)
                .flat_map(|(program, count)| vec![program; count.into()])
                .collect();
            let verdict = |program: &&Program| {
                let is_lanes = program.theme.is_some_and(|theme| theme.name == "lanes");
                let change = [Change::None, Change::Rewrite(loops), Change::Removal]
                    [aim.pass * usize::from(is_lanes)]
                .clone();
                Some(Verdict { change: Some(change), ..Ending::Compiled.into() })
            };
            let chain: Vec<PassFlag> = aim
                .feeders
                .into_iter()
                .flatten()
                .chain([aim.pass])
                .map(|at| PassFlag::new(&passes[at], ""))
                .collect();
            aims.record(
                &Flags::default().with_passes(&chain),
                &programs,
                &Vec::from_iter(programs.iter().map(verdict)),
                0.1,
            );
            aim
        };
        (0..300).map(run).collect()
    }

    #[test]
    fn time_goes_where_a_pass_acts_and_a_pass_is_fed_what_it_is_named_after() {
        let aims = simulate();
        let [idle, lower, tidy] = [0, 1, 2].map(|pass| aims.iter().filter(|aim| aim.pass == pass).count());
        assert!(0 < idle && idle * 5 < lower && idle < tidy && tidy < lower, "{idle} {lower} {tidy}");
        let lanes = Subject::all()
            .position(|subject| subject.theme.is_some_and(|theme| theme.name == "lanes"))
            .unwrap();
        let last = aims.iter().rfind(|aim| aim.pass == 1).unwrap();
        assert!(last.counts[lanes] > last.counts.iter().sum::<u16>() / 2, "{:?}", last.counts);
        assert!(aims.iter().any(|aim| (aim.pass, aim.feeders[1]) == (2, Some(1))));
        assert!(aims.iter().all(|aim| !aim.feeders.contains(&Some(0))));
    }
}
