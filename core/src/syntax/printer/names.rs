//! The names of values and blocks, chosen as MLIR chooses them.
//!
//! A region's values are named before those of the regions inside it, and regions side by side reuse names. One walk.

use std::borrow::Cow;

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::writer::Writer;
use crate::ops::ResultNames;
use crate::syntax::characters::{in_suffix, starts_word};
use crate::{Block, Ir, Op, Region, Value};

const USUAL_WORDS: usize = 24;

pub(super) struct Names {
    values: SecondaryMap<Value, ValueName>,
    blocks: SecondaryMap<Block, BlockName>,
    words: IndexSet<Cow<'static, str>, FxBuildHasher>,
}

#[derive(Clone, Copy, Default)]
enum ValueName {
    /// A value that nothing in the program defines.
    #[default]
    Missing,
    Number(u32),
    /// One of several results that share a number.
    Member {
        number: u32,
        position: u32,
    },
    Argument(u32),
    Word {
        word: u32,
        suffix: Option<u32>,
    },
}

#[derive(Clone, Copy, Default)]
struct BlockName {
    number: u32,
    is_target: bool,
}

/// The next free number of each kind, and how many words are taken.
#[derive(Clone, Copy, Default)]
struct Scope {
    number: u32,
    argument: u32,
    suffix: u32,
    taken: usize,
}

struct Namer<'a> {
    ir: &'a Ir,
    is_generic: bool,
    names: Names,
    scope: Scope,
    /// The words that stand without a suffix in the current region or around it.
    taken: IndexSet<u32, FxBuildHasher>,
}

impl Names {
    pub fn new(ir: &Ir, is_generic: bool) -> Self {
        let mut namer = Namer {
            ir,
            is_generic,
            names: Self {
                values: SecondaryMap::with_capacity(ir.value_count()),
                blocks: SecondaryMap::new(),
                words: IndexSet::with_capacity_and_hasher(USUAL_WORDS, FxBuildHasher),
            },
            scope: Scope::default(),
            taken: IndexSet::with_capacity_and_hasher(USUAL_WORDS, FxBuildHasher),
        };
        namer.name_results(ir.root());
        let mut pending: Vec<_> = ir.regions(ir.root()).iter().map(|&region| (region, namer.scope)).collect();
        let mut inner = Vec::new();
        while let Some((region, scope)) = pending.pop() {
            namer.scope = scope;
            namer.taken.truncate(scope.taken);
            namer.name_region(region, &mut inner);
            pending.extend(inner.drain(..).map(|region| (region, namer.scope)));
        }
        namer.names
    }

    pub fn write_value(&self, writer: &mut Writer, value: Value) {
        match self.values[value] {
            ValueName::Missing => writer.text("%<undefined>"),
            ValueName::Number(number) => writer.text("%").number(number),
            ValueName::Member { number, position } => {
                writer.text("%").number(number).text("#").number(position)
            }
            ValueName::Argument(number) => writer.text("%arg").number(number),
            ValueName::Word { word, suffix } => {
                writer.text("%").text(&self.words[word as usize]);
                suffix.into_iter().fold(writer, |writer, suffix| writer.text("_").number(suffix))
            }
        };
    }

    /// The number that all of `results` share, if they do.
    pub fn shared_number(&self, results: &[Value]) -> Option<u32> {
        if let ValueName::Member { number, .. } = self.values[*results.first()?] {
            Some(number)
        } else {
            None
        }
    }

    pub fn block_number(&self, block: Block) -> u32 {
        self.blocks[block].number
    }

    pub fn is_target(&self, block: Block) -> bool {
        self.blocks[block].is_target
    }
}

impl Namer<'_> {
    /// Names what `region` defines directly, and adds the regions of its ops to `inner`.
    fn name_region(&mut self, region: Region, inner: &mut Vec<Region>) {
        let ir = self.ir;
        for (&block, number) in ir.blocks(region).iter().zip(0..) {
            self.names.blocks[block].number = number;
            for (position, &argument) in ir.arguments(block).iter().enumerate() {
                self.names.values[argument] = match number {
                    0 if let Some(word) = self.argument_word(region, position) => self.claim(word),
                    0 => ValueName::Argument(next(&mut self.scope.argument)),
                    _ => ValueName::Number(next(&mut self.scope.number)),
                };
            }
            for op in ir.ops(block) {
                self.name_results(op);
                ir.successors(op).iter().for_each(|&target| self.names.blocks[target].is_target = true);
                inner.extend(ir.regions(op));
            }
        }
    }

    fn name_results(&mut self, op: Op) {
        let results = self.ir.results(op);
        if results.len() > 1 && self.result_word(op, 0).is_none() {
            let number = next(&mut self.scope.number);
            for (&result, position) in results.iter().zip(0..) {
                self.names.values[result] = ValueName::Member { number, position };
            }
            return;
        }
        for (position, &result) in results.iter().enumerate() {
            self.names.values[result] = match self.result_word(op, position) {
                Some(word) => self.claim(word),
                None => ValueName::Number(next(&mut self.scope.number)),
            };
        }
    }

    /// `word`, with a suffix if it is taken.
    fn claim(&mut self, word: Cow<'static, str>) -> ValueName {
        let word = self.names.words.insert_full(word).0 as u32;
        let suffix = (!self.taken.insert(word)).then(|| next(&mut self.scope.suffix));
        self.scope.taken = self.taken.len();
        ValueName::Word { word, suffix }
    }

    fn argument_word(&self, region: Region, position: usize) -> Option<Cow<'static, str>> {
        let owner = self.ir.region_owner(region).filter(|_| !self.is_generic)?;
        self.ir.def(owner).argument_names?(self.ir, owner, position).filter(|word| cannot_clash(word))
    }

    fn result_word(&self, op: Op, position: usize) -> Option<Cow<'static, str>> {
        match self.ir.def(op).result_names {
            _ if self.is_generic => None,
            ResultNames::Numbered => None,
            ResultNames::Fixed(word) => (position == 0).then_some(word.into()),
            ResultNames::Computed(hook) => hook(self.ir, op, position).filter(|word| cannot_clash(word)),
        }
    }
}

/// Whether `word` is a legal name that no number, argument or suffixed word can equal.
fn cannot_clash(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    word.bytes().next().is_some_and(starts_word)
        && word.bytes().all(in_suffix)
        && stem != "arg"
        && !stem.ends_with('_')
}

fn next(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}
