//! The cases that one job has parsed, and which of them have the same ops.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_core::{Ir, Result};
use shakedown_engine::mutate::{Acceptance, Mutant, Seeds};
use shakedown_engine::oracle::Flags;

use super::Corpus;
use crate::source::Dice;

/// These are in nearly every case, and so relate none to another.
const COMMON_DIALECTS: [&str; 2] = ["builtin", "func"];
/// A larger case runs as written, and is then mostly passed over: its mutants cost more and find no more.
const MOST_OPS: usize = 200;

pub struct Library {
    seeds: Seeds,
    /// By the number of the case.
    parsed: BTreeMap<usize, Parsed>,
    /// The cases that have each op, and each dialect.
    users: BTreeMap<String, Vec<usize>>,
    all: Vec<usize>,
    is_whole: bool,
}

struct Parsed {
    seed: usize,
    size: usize,
    ops: Vec<String>,
    dialects: Vec<String>,
}

impl Library {
    pub fn new(corpus: &Corpus) -> Self {
        let dialects = corpus.target.tool().help().ok().and_then(|help| help.dialects.clone());
        let seeds = Seeds::for_dialects(dialects);
        Self { seeds, parsed: BTreeMap::new(), users: BTreeMap::new(), all: Vec::new(), is_whole: false }
    }

    /// Returns those of `cases` that can be used.
    pub fn load(&mut self, corpus: &Corpus, cases: &[usize]) -> Result<Vec<usize>> {
        let usable = corpus.load(cases)?;
        for &(case, text) in &usable {
            if !self.parsed.contains_key(&case) {
                self.add(case, text)?;
            }
        }
        Ok(usable.into_iter().map(|(case, _)| case).collect())
    }

    pub fn load_all(&mut self, corpus: &Corpus) -> Result<()> {
        if !std::mem::replace(&mut self.is_whole, true) {
            for group in &corpus.groups {
                self.load(corpus, &group.cases)?;
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn program(&self, case: usize) -> &Ir {
        self.seeds.program(self.parsed[&case].seed)
    }

    pub fn mutant(&self, case: usize, acceptance: &Acceptance, bytes: &[u8]) -> Mutant {
        self.seeds.mutant(self.parsed[&case].seed, acceptance, bytes)
    }

    /// One of `cases` that can be used, and most likely a small one.
    pub fn choose(&self, cases: &[usize], dice: &mut Dice) -> Option<usize> {
        let usable: Vec<usize> =
            cases.iter().copied().filter(|case| self.parsed.contains_key(case)).collect();
        let (first, second) = (*dice.choose(&usable)?, *dice.choose(&usable)?);
        Some(if self.parsed[&first].size > MOST_OPS.max(self.parsed[&second].size) { second } else { first })
    }

    /// Mostly a case that shares an op or a dialect with `case`.
    pub fn relative_of(&self, case: usize, dice: &mut Dice) -> Option<usize> {
        let Parsed { ops, dialects, .. } = &self.parsed[&case];
        let shared = match dice.roll(8) {
            0 => None,
            1..4 => dice.choose(dialects),
            _ => dice.choose(ops),
        };
        self.choose(shared.map_or(&self.all, |name| &self.users[name]), dice)
    }

    /// Mostly a case in a dialect that the name of one of the passes mentions.
    pub fn named_by(&self, flags: &Flags, dice: &mut Dice) -> Option<usize> {
        let words = flags.pass_names().join("-").replace('-', "_");
        let dialects: Vec<&Vec<usize>> = self
            .users
            .iter()
            .filter(|(name, _)| words.contains(name.as_str()))
            .map(|(_, cases)| cases)
            .collect();
        let cases = if dice.roll(4) == 0 { None } else { dice.choose(&dialects) };
        self.choose(cases.map_or(&self.all, |cases| cases), dice)
    }

    fn add(&mut self, case: usize, text: &str) -> Result<()> {
        let seed = self.seeds.add(text)?;
        let ir = self.seeds.program(seed);
        let mut telling = ir.walk(ir.root());
        let size = telling.len();
        telling.retain(|&op| !COMMON_DIALECTS.contains(&ir.dialect(op)));
        let distinct = |name_of: fn(&Ir, _) -> &str| {
            Vec::from_iter(telling.iter().map(|&op| name_of(ir, op).to_string()).collect::<BTreeSet<_>>())
        };
        let (ops, dialects) = (distinct(Ir::op_name), distinct(Ir::dialect));
        for name in ops.iter().chain(&dialects) {
            self.users.entry(name.clone()).or_default().push(case);
        }
        self.all.push(case);
        self.parsed.insert(case, Parsed { seed, size, ops, dialects });
        Ok(())
    }
}
