//! Programs from a user's own tests.
//!
//! The first batches run each group of tests as it is written. Each later one takes the passes of one group, sometimes
//! changed, and runs them on mutants of its tests and on other tests that have the same ops.

mod corpus;
mod library;
mod passes;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use shakedown_core::{Ir, Result};
use shakedown_engine::mutate::{Acceptance, Edit, MUTATION_BYTES, Mutant};
use shakedown_engine::oracle::{ALLOW_UNREGISTERED, Ending, Flags};

pub use corpus::{Corpus, Usage};
use library::Library;

use super::{Batch, Dice, Feedback, Plan, Source};
use crate::steering::{Novelty, Schedule};
use crate::store::MutatorYield;

/// Few, since there are hundreds of groups, and a fork server makes a start cheap.
const BATCH_SIZE: u64 = 48;
/// What health calls the programs that no mutator of the engine made.
const AS_WRITTEN: &str = "as-written";
const CROSSED: &str = "other-passes";
/// The sum of those that one did.
pub const ALL_MUTANTS: &str = "all-mutants";

pub struct Mutants {
    corpus: Arc<Corpus>,
    library: Library,
    schedule: Schedule,
    acceptance: Acceptance,
    novelty: Novelty,
    /// The cases that have run unchanged, each with the flags.
    tried: HashSet<(usize, Flags)>,
    /// Under a lowering, the cases whose meaning has been compared. Few can be, and only they can show wrong code.
    comparable: Vec<usize>,
    /// Until its feedback comes.
    last: Option<Made>,
}

/// How the programs of a batch came about.
struct Made {
    group: usize,
    programs: Vec<Origin>,
}

struct Origin {
    case: usize,
    edits: Vec<Edit>,
    /// The names under which health counts it, beside those of its mutators.
    labels: Vec<&'static str>,
}

impl Mutants {
    pub fn new(corpus: Arc<Corpus>) -> Self {
        Self {
            library: Library::new(&corpus),
            schedule: Schedule::new(corpus.groups.iter().map(|group| group.cases.len())),
            acceptance: Acceptance::default(),
            novelty: Novelty::default(),
            tried: HashSet::new(),
            comparable: Vec::new(),
            last: None,
            corpus,
        }
    }

    fn as_written(&mut self, group: usize, plan: Plan) -> Result<Batch> {
        let corpus = &*self.corpus;
        let cases = self.library.load(corpus, &corpus.groups[group].cases)?;
        let Some(flags) = corpus.flags_of(&corpus.groups[group]) else {
            return Ok(Batch::of(Vec::new(), Flags::default()));
        };
        let flags = plan.choose_passes(&corpus.passes, flags.clone());
        let programs: Vec<Ir> = cases.iter().map(|&case| self.library.program(case).clone()).collect();
        if corpus.passes.is_empty() && corpus.target.tool().lowering.is_empty() {
            corpus.note_lowering(&corpus.groups[group], &flags, &programs)?;
        }
        let origins = cases.iter().map(|&case| Origin { case, edits: Vec::new(), labels: vec![AS_WRITTEN] });
        self.last = Some(Made { group, programs: origins.collect() });
        Ok(Batch::of(programs, flags))
    }

    fn mutated(&mut self, plan: Plan) -> Result<Batch> {
        let (corpus, mut dice) = (Arc::clone(&self.corpus), plan.dice());
        self.library.load_all(&corpus)?;
        let is_runnable = |group: usize| corpus.flags_of(&corpus.groups[group]).is_some();
        let group = self.schedule.choose(&mut dice, is_runnable).filter(|_| !self.library.is_empty());
        let group = group.ok_or_else(|| corpus.unusable())?;
        let (flags, label) = passes::choose(&corpus, group, &self.library, plan, &mut dice);
        let (mut programs, mut origins) = (Vec::new(), Vec::new());
        for index in 0..BATCH_SIZE {
            let bytes = plan.bytes(index, MUTATION_BYTES);
            if let Some((program, mut origin)) = self.program(group, &flags, &bytes, &mut dice) {
                origin.labels.extend(label);
                programs.push(program);
                origins.push(origin);
            }
        }
        self.last = Some(Made { group, programs: origins });
        Ok(Batch::of(programs, flags))
    }

    fn program(
        &mut self,
        group: usize,
        flags: &Flags,
        bytes: &[u8],
        dice: &mut Dice,
    ) -> Option<(Ir, Origin)> {
        let own = self.library.choose(&self.corpus.groups[group].cases, dice);
        let case = match own {
            _ if !self.comparable.is_empty() && dice.roll(2) == 0 => {
                self.library.choose(&self.comparable, dice)?
            }
            Some(own) if dice.roll(5) < 3 => own,
            Some(own) => self.library.relative_of(own, dice)?,
            None => self.library.named_by(flags, dice)?,
        };
        let is_unreadable =
            self.corpus.cases[case].allows_unregistered && !flags.has_driver_flag(ALLOW_UNREGISTERED);
        if is_unreadable || self.schedule.is_too_slow(group, case) {
            return None;
        }
        let labels = Vec::from_iter((own != Some(case)).then_some(CROSSED));
        if own != Some(case) && dice.roll(3) == 0 && self.tried.insert((case, flags.clone())) {
            return Some((self.library.program(case).clone(), Origin { case, edits: Vec::new(), labels }));
        }
        let Mutant { ir, edits } = self.library.mutant(case, &self.acceptance, bytes);
        Some((ir, Origin { case, edits, labels }))
    }
}

impl Source for Mutants {
    fn batch(&mut self, plan: Plan) -> Result<Batch> {
        match self.corpus.groups.get(plan.number as usize) {
            Some(group) if !group.cases.is_empty() => self.as_written(plan.number as usize, plan),
            _ => self.mutated(plan),
        }
    }

    fn learn(&mut self, feedback: &Feedback) -> BTreeMap<String, MutatorYield> {
        let (mut yields, mut reward) = (BTreeMap::<String, MutatorYield>::new(), 0.0);
        let Some(Made { group, programs }) = self.last.take() else { return yields };
        if !self.corpus.target.tool().lowering.is_empty() {
            self.comparable.extend(feedback.compared.iter().map(|&at| programs[at].case));
            self.comparable.sort_unstable();
            self.comparable.dedup();
        }
        for (Origin { case, edits, mut labels }, ending) in programs.into_iter().zip(&feedback.endings) {
            let Some(ending) = ending else { continue };
            let (is_valid, worth) = (!matches!(ending, Ending::Rejected(_)), self.novelty.worth(ending));
            reward += worth;
            self.acceptance.record(&edits, is_valid);
            self.schedule.note_ending(group, case, ending);
            labels.extend(edits.iter().map(|edit| edit.mutator.name()));
            labels.extend(edits.first().map(|_| ALL_MUTANTS));
            for label in HashSet::<&str>::from_iter(labels) {
                let counts = yields.entry(label.into()).or_default();
                counts.programs += 1;
                counts.valid += u64::from(is_valid);
                counts.new_failures += u64::from(worth > 0.0 && matches!(ending, Ending::Failed(_)));
            }
        }
        self.schedule.note_batch(group, feedback.seconds, reward);
        yields
    }
}
