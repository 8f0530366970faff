//! Where programs come from: the generators, mutants of seeds, or a source of your own.

mod aim;
mod generated;
mod seeds;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Context, Ir, Result, verify};
use shakedown_engine::generate::{Family, Program, seeded_bytes};
use shakedown_engine::oracle::{Ending, Flags, PassFlag, Promise};

pub use aim::{Aim, Menu, SUBJECTS, Subject};
pub use generated::Generated;
pub use seeds::{ALL_MUTANTS, Corpus, Mutants, Usage};

use crate::store::MutatorYield;

/// Enough to make up for starting a tool, and few enough that a campaign tries many sets of flags.
const BATCH_SIZE: u64 = 512;

pub trait Source {
    /// A batch depends only on its plan and on what the source has learned, so jobs need no order and a campaign can
    /// resume anywhere.
    fn batch(&mut self, plan: Plan) -> Result<Batch>;

    /// Hears what became of its last batch in an outside tool, and says how each way of making a program fared.
    fn learn(&mut self, _feedback: &Feedback) -> BTreeMap<String, MutatorYield> {
        BTreeMap::new()
    }

    /// The passes for which it takes an [`Aim`].
    fn menu(&self) -> Menu {
        Menu::default()
    }

    /// The passes, options, ops and features that it leaves out, since the target does not take them.
    fn switched_off(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }
}

/// What steering asks of a source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Plan {
    pub seed: u64,
    pub number: u64,
    /// Only for a source that has a [`Menu`].
    pub aim: Option<Aim>,
}

pub struct Feedback {
    /// For each program of the batch; `None` if it was not run.
    pub endings: Vec<Option<Ending>>,
    /// The positions of those whose meaning was compared.
    pub compared: Vec<usize>,
    /// How long they took, without triage.
    pub seconds: f64,
}

/// An endless row of random choices.
pub(crate) struct Dice {
    seed: u64,
    rolls: u64,
}

pub struct Batch {
    /// Each passes our verifier. They are made on demand where they can be, to be judged while still in the cache.
    pub programs: Box<dyn Iterator<Item = Program>>,
    /// `None` where each program runs its own pipeline, as in this process it can.
    pub flags: Option<Flags>,
}

impl<F: FnMut(Plan) -> Result<Batch>> Source for F {
    fn batch(&mut self, plan: Plan) -> Result<Batch> {
        self(plan)
    }
}

impl Plan {
    /// Random bytes for program `index` of the batch, which is below 512.
    pub fn bytes(self, index: u64, length: usize) -> Vec<u8> {
        seeded_bytes(self.seed, self.number * (BATCH_SIZE + 1) + index, length)
    }

    /// Random bytes for what the programs of the batch share.
    pub(crate) fn shared_bytes(self, length: usize) -> Vec<u8> {
        self.bytes(BATCH_SIZE, length)
    }

    fn dice(self) -> Dice {
        Dice { seed: self.shared_bytes(size_of::<u64>()).into_iter().fold(0, append_byte), rolls: 0 }
    }

    /// `drawn`, or if the user named passes, some of those, and each in its turn. One named without options takes the
    /// drawn ones.
    fn choose_passes(self, named: &[PassFlag], drawn: Flags) -> Flags {
        if named.is_empty() {
            return drawn;
        }
        let dice = self.shared_bytes(size_of::<u64>() + named.len());
        let mut chosen = Vec::new();
        for (at, (pass, &die)) in named.iter().zip(&dice[size_of::<u64>()..]).enumerate() {
            if at == self.number as usize % named.len() || usize::from(die) % named.len().max(2) == 0 {
                let same =
                    drawn.passes.iter().find(|other| other.name == pass.name && pass.options.is_empty());
                chosen.push(PassFlag { options: same.unwrap_or(pass).options.clone(), ..pass.clone() });
            }
        }
        drawn.with_passes(&chosen)
    }
}

impl Dice {
    /// A number under `sides`; 0 if there is none.
    pub fn roll(&mut self, sides: usize) -> usize {
        self.rolls += 1;
        let number = seeded_bytes(self.seed, self.rolls, size_of::<u64>()).into_iter().fold(0, append_byte);
        (number % sides.max(1) as u64) as usize
    }

    pub fn choose<'a, T>(&mut self, options: &'a [T]) -> Option<&'a T> {
        options.get(self.roll(options.len()))
    }
}

fn append_byte(number: u64, byte: u8) -> u64 {
    number << u8::BITS | u64::from(byte)
}

impl Batch {
    /// Programs from their text. Ops that have no record must be in generic form.
    pub fn parse(texts: impl IntoIterator<Item = impl AsRef<str>>, flags: Flags) -> Result<Self> {
        let (context, mut programs) = (Rc::<Context>::default(), Vec::new());
        for text in texts {
            let ir = parse(text.as_ref(), context.clone(), &ParseOptions { allow_unregistered: true })?;
            verify(&ir)?;
            programs.push(ir);
        }
        Ok(Self::of(programs, flags))
    }

    /// Programs that verify, and of which nothing more is promised.
    pub fn of(programs: Vec<Ir>, flags: Flags) -> Self {
        let program = |ir| Program {
            ir,
            pipeline: Default::default(),
            promise: Promise::None,
            family: Family::Hostile,
            theme: None,
            features: Default::default(),
            broken: None,
            has_unregistered_ops: false,
        };
        Self { programs: Box::new(programs.into_iter().map(program)), flags: Some(flags) }
    }
}
