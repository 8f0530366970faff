//! The programs of a campaign, in batches that share their flags.
//!
//! A batch depends only on the seed and its number, so jobs need no order and a campaign can resume anywhere.

use std::rc::Rc;

use indexmap::IndexMap;
use shakedown_core::{Diagnostic, Result};
use shakedown_engine::generate::{Family, Passes, Program, Settings, generate_in, seeded_bytes};
use shakedown_engine::mutate::Seeds;
use shakedown_engine::oracle::{Case, Flags, PassFlag, Promise};

use super::fit::Fit;

/// Enough to make up for starting a tool, and few enough that a campaign tries many sets of flags.
pub const BATCH_SIZE: u64 = 512;
const MUTATION_BYTES: usize = 256;

pub struct Batch<'a> {
    /// Made on demand where they can be, so that each is judged while it is still in the cache.
    pub programs: Box<dyn Iterator<Item = Program> + 'a>,
    /// `None` where each program runs its own pipeline, as in this process it can.
    pub flags: Option<Flags>,
}

/// What all jobs of a campaign share.
pub struct Recipe {
    pub seed: u64,
    pub fit: Fit,
    /// If any, each batch runs some of these, in this order.
    pub passes: Vec<PassFlag>,
    /// If any, programs are mutants of these.
    pub seeds: Vec<Case>,
    pub is_in_process: bool,
}

/// One job's source of batches.
pub struct Supply<'a> {
    recipe: &'a Recipe,
    seeds: IndexMap<Flags, Seeds>,
}

impl<'a> Supply<'a> {
    pub fn new(recipe: &'a Recipe) -> Result<Self> {
        let mut seeds = IndexMap::<Flags, Seeds>::new();
        for case in &recipe.seeds {
            let flags =
                if recipe.passes.is_empty() { case.flags.clone() } else { case.flags.with_passes(&[]) };
            seeds.entry(flags).or_default().add(case)?;
        }
        Ok(Self { recipe, seeds })
    }

    pub fn batch(&self, number: u64) -> Result<Batch<'_>> {
        let bytes = move |index: u64, length: usize| {
            seeded_bytes(self.recipe.seed, number * (BATCH_SIZE + 1) + index, length)
        };
        let dice = bytes(BATCH_SIZE, size_of::<u64>() + self.recipe.passes.len());
        if self.seeds.is_empty() {
            self.generated(number, bytes, &dice)
        } else {
            self.mutated(number, &bytes, &dice)
        }
    }

    fn generated<'b>(
        &'b self,
        number: u64,
        bytes: impl Fn(u64, usize) -> Vec<u8> + 'b,
        dice: &[u8],
    ) -> Result<Batch<'b>> {
        let (recipe, context) = (self.recipe, Rc::default());
        let generate = move |settings: &Settings, index| {
            generate_in(&context, settings, &bytes(index, settings.input_length()))
        };
        let settings = &recipe.fit.settings;
        if recipe.is_in_process && recipe.passes.is_empty() {
            return Ok(Batch {
                programs: Box::new((0..BATCH_SIZE).map(move |index| generate(settings, index))),
                flags: None,
            });
        }
        // The first program draws the passes, and the others are of its kind.
        let first = generate(settings, 0);
        let flags = self.with_chosen_passes(recipe.fit.respell(Flags::from(&first.pipeline)), number, dice);
        let pipeline = if recipe.is_in_process { flags.pipeline()? } else { first.pipeline.clone() };
        let settings =
            Settings { families: vec![first.family], passes: Passes::Fixed(pipeline), ..settings.clone() };
        let programs: Vec<Program> = (0..BATCH_SIZE).map(|index| generate(&settings, index)).collect();
        let has_unregistered_ops = programs.iter().any(|program| program.has_unregistered_ops);
        Ok(Batch {
            programs: Box::new(programs.into_iter()),
            flags: Some(if has_unregistered_ops { flags.allowing_unregistered() } else { flags }),
        })
    }

    fn mutated(&self, number: u64, bytes: &dyn Fn(u64, usize) -> Vec<u8>, dice: &[u8]) -> Result<Batch<'_>> {
        let choice =
            dice.iter().take(size_of::<u32>()).fold(0usize, |number, &byte| number << 8 | usize::from(byte));
        let (flags, seeds) = self
            .seeds
            .get_index(choice % self.seeds.len())
            .ok_or_else(|| Diagnostic::unplaced("there is no seed"))?;
        let flags = self.with_chosen_passes(flags.clone(), number, dice);
        let pipeline = if self.recipe.is_in_process { flags.pipeline()? } else { Default::default() };
        let program = |(ir, _)| Program {
            ir,
            pipeline: pipeline.clone(),
            promise: Promise::None,
            family: Family::Hostile,
            features: Default::default(),
            broken: None,
            has_unregistered_ops: false,
        };
        let programs: Vec<Program> = (0..BATCH_SIZE)
            .filter_map(|index| seeds.mutant(&bytes(index, MUTATION_BYTES)))
            .map(program)
            .collect();
        Ok(Batch { programs: Box::new(programs.into_iter()), flags: Some(flags) })
    }

    /// `drawn`, or if the user named passes, some of those, and each in its turn. One named without options takes the drawn ones.
    fn with_chosen_passes(&self, drawn: Flags, number: u64, dice: &[u8]) -> Flags {
        let named = &self.recipe.passes;
        if named.is_empty() {
            return drawn;
        }
        let is_chosen = |&(at, _): &(usize, &PassFlag)| {
            at == number as usize % named.len()
                || usize::from(dice[size_of::<u64>() + at]) % named.len().max(2) == 0
        };
        let with_options = |(_, pass): (usize, &PassFlag)| {
            let same = drawn.passes.iter().find(|other| other.name == pass.name && pass.options.is_empty());
            PassFlag { options: same.unwrap_or(pass).options.clone(), ..pass.clone() }
        };
        drawn.with_passes(&named.iter().enumerate().filter(is_chosen).map(with_options).collect::<Vec<_>>())
    }
}
