//! Mutants of a user's own tests. A batch comes from the seeds that share one set of flags.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use shakedown_core::Result;
use shakedown_engine::mutate::Seeds;
use shakedown_engine::oracle::{Case, Flags, PassFlag, Run, Tool, reread};

use super::{BATCH_SIZE, Batch, Plan, Source};
use crate::files::{error_in, read_program};
use crate::store::find_programs;
use crate::target::Target;

const MUTATION_BYTES: usize = 256;

/// The seeds as text that we can read, which all jobs share.
pub struct Corpus {
    by_flags: IndexMap<Flags, Vec<Case>>,
    /// If any, they replace those of the seeds.
    passes: Vec<PassFlag>,
    /// How many cases there were, usable or not.
    pub total: usize,
}

pub struct Mutants {
    corpus: Arc<Corpus>,
    /// By position in the corpus. A job parses a set of seeds when it first needs it.
    parsed: HashMap<usize, Seeds>,
}

impl Corpus {
    /// The cases under `path` that can be mutated; an error if there is none.
    pub fn read(path: &Path, target: &dyn Target, passes: Vec<PassFlag>) -> Result<Self> {
        let mut corpus = Self { by_flags: IndexMap::new(), passes, total: 0 };
        let (mut vetted, mut first_fault) = (HashMap::new(), None);
        for file in find_programs(path).map_err(|error| error_in(path, &error))? {
            for (_, case) in Case::read(&read_program(&file).map_err(|error| error_in(&file, &error))?) {
                corpus.total += 1;
                let flags =
                    vetted.entry(case.flags.clone()).or_insert_with(|| corpus.usable_flags(&case, target));
                let Some(flags) = flags.clone() else { continue };
                let mut case = Case::new(case.program, flags);
                if let Err(fault) = Seeds::default().add(&case) {
                    first_fault.get_or_insert_with(|| format!("; in {}: {fault}", file.display()));
                    let Run::Output(generic) = reread(&case.program, &case.flags, target.tool())? else {
                        continue;
                    };
                    case.program = generic;
                    if Seeds::default().add(&case).is_err() {
                        continue;
                    }
                }
                corpus.by_flags.entry(case.flags.clone()).or_default().push(case);
            }
        }
        if corpus.by_flags.is_empty() {
            let (total, fault) = (corpus.total, first_fault.unwrap_or_default());
            let message = format!("none of its {total} cases is valid and has passes that can be run{fault}");
            return Err(error_in(path, &message));
        }
        Ok(corpus)
    }

    pub fn usable(&self) -> usize {
        self.by_flags.values().map(Vec::len).sum()
    }

    fn usable_flags(&self, case: &Case, target: &dyn Target) -> Option<Flags> {
        let flags = if self.passes.is_empty() {
            target.vet(&case.flags).ok().filter(|flags| !flags.passes.is_empty())?
        } else {
            case.flags.with_passes(&[])
        };
        matches!(target.tool().run("", &flags), Ok(Run::Output(_))).then_some(flags)
    }
}

impl Mutants {
    pub fn new(corpus: Arc<Corpus>) -> Self {
        Self { corpus, parsed: HashMap::new() }
    }
}

impl Source for Mutants {
    fn batch(&mut self, plan: Plan) -> Result<Batch> {
        let Corpus { by_flags, passes, .. } = &*self.corpus;
        let die =
            plan.shared_bytes(size_of::<u32>()).iter().fold(0, |die, &byte| die << 8 | usize::from(byte));
        let at = die % by_flags.len();
        let seeds = match self.parsed.entry(at) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let mut seeds = Seeds::default();
                by_flags[at].iter().try_for_each(|case| seeds.add(case))?;
                entry.insert(seeds)
            }
        };
        let mutants =
            (0..BATCH_SIZE).filter_map(|index| Some(seeds.mutant(&plan.bytes(index, MUTATION_BYTES))?.0));
        Ok(Batch::of(mutants.collect(), plan.choose_passes(passes, by_flags[at][0].flags.clone())))
    }
}
