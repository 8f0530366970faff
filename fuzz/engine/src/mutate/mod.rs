//! Mutation of existing programs, in any dialect. A mutator knows an op only by its operands, types, attributes and
//! regions, and by what the seeds show of it.
//!
//! An edit is kept only if the program still verifies. That does not constrain ops that have no record, so
//! [`Acceptance`] learns from the tool that knows them which edits it rejects.

mod acceptance;
mod attributes;
mod functions;
mod lexemes;
mod literals;
mod mutator;
mod rewire;
mod splice;
mod vocabulary;
mod wrap;

use std::collections::BTreeSet;
use std::rc::Rc;

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Context, Ir, Op, Result, Traits, Value, verify};

pub use acceptance::Acceptance;
pub use mutator::Mutator;
use vocabulary::Vocabulary;

use crate::contract::Exemption;
use crate::generate::{Draw, Program, Settings, WINDOW, generate_in};
use crate::oracle::Promise;

/// How many edits are tried for one mutant.
const ATTEMPTS: usize = 24;
/// How many are kept. Each is one more chance of a failure, and one more that the tool rejects the mutant.
const EDIT_COUNTS: [usize; 8] = [1, 2, 2, 3, 3, 4, 4, 6];
/// Enough for [`Seeds::mutant`].
pub const MUTATION_BYTES: usize = 2 * WINDOW * ATTEMPTS;

/// Programs to make mutants of, such as a project's own tests.
#[derive(Default)]
pub struct Seeds {
    context: Rc<Context>,
    programs: Vec<Ir>,
    vocabulary: Vocabulary,
    /// The dialects that the tool has, if it says. No mutant gets an op of another.
    dialects: Option<BTreeSet<String>>,
}

pub struct Mutant {
    pub ir: Ir,
    pub edits: Vec<Edit>,
}

/// One change to a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub mutator: Mutator,
    /// The name of the op that it changed or added.
    pub op: Box<str>,
}

/// The place of one edit.
struct Site<'a, 'bytes> {
    ir: &'a mut Ir,
    /// A mutator that adds an op leaves that one here.
    op: Op,
    seeds: &'a Seeds,
    draw: &'a mut Draw<'bytes>,
}

impl Seeds {
    pub fn for_dialects(dialects: Option<BTreeSet<String>>) -> Self {
        Self { dialects, ..Self::default() }
    }

    /// Adds a program and returns its number, unless it does not parse or verify. Ops without a record must be in
    /// generic form.
    pub fn add(&mut self, program: &str) -> Result<usize> {
        Ok(self.add_ir(read(program, &self.context)?))
    }

    pub fn program(&self, seed: usize) -> &Ir {
        &self.programs[seed]
    }

    /// The mutant of a seed that `bytes` stand for. It has no edits if none applied.
    pub fn mutant(&self, seed: usize, acceptance: &Acceptance, bytes: &[u8]) -> Mutant {
        self.mutate(self.programs[seed].clone(), acceptance, &mut Draw::new(bytes))
    }

    fn add_ir(&mut self, ir: Ir) -> usize {
        self.vocabulary.learn(self.programs.len(), &ir);
        self.programs.push(ir);
        self.programs.len() - 1
    }

    fn mutate(&self, ir: Ir, acceptance: &Acceptance, draw: &mut Draw) -> Mutant {
        let wanted = draw.one_of(EDIT_COUNTS);
        let mut mutant = Mutant { ir, edits: Vec::new() };
        for _ in 0..ATTEMPTS {
            if mutant.edits.len() == wanted {
                break;
            }
            if let Some((changed, edit)) = self.try_edit(&mutant.ir, draw)
                && acceptance.admits(&edit, draw)
            {
                mutant.ir = changed;
                mutant.edits.push(edit);
            }
            draw.align();
        }
        mutant
    }

    fn try_edit(&self, ir: &Ir, draw: &mut Draw) -> Option<(Ir, Edit)> {
        let (mutator, op) = (Mutator::draw(draw), draw.choose(&statements(ir))?);
        let mut changed = ir.clone();
        let mut site = Site { ir: &mut changed, op, seeds: self, draw };
        let edit = Edit { mutator, op: mutator.apply(&mut site)? };
        (verify(&changed).is_ok() && self.suits_tool(&changed, ir)).then_some((changed, edit))
    }

    /// Whether each op of `changed` is of a dialect that the tool has, or that `original` uses too. A named linalg op
    /// must keep its body, since upstream's passes may ignore any other.
    fn suits_tool(&self, changed: &Ir, original: &Ir) -> bool {
        let Some(dialects) = &self.dialects else { return true };
        let foreign_bodies = |ir| Exemption::ForeignBody.count_breaches(ir, &[]);
        if foreign_bodies(changed) > foreign_bodies(original) {
            return false;
        }
        let was_used =
            |dialect| original.walk(original.root()).iter().any(|&op| original.dialect(op) == dialect);
        let mut used = changed.walk(changed.root()).into_iter().map(|op| changed.dialect(op));
        used.all(|dialect| dialects.contains(dialect) || was_used(dialect))
    }
}

/// A generated program, mutated with a second one as the seed to learn from.
pub fn mutant_of_bytes(settings: &Settings, bytes: &[u8]) -> Program {
    let (choices, rest) = bytes.split_at((WINDOW * ATTEMPTS).min(bytes.len()));
    let mut seeds = Seeds::default();
    let program = generate_in(&seeds.context, settings, rest);
    let donor = generate_in(&seeds.context, settings, choices);
    let has_unregistered_ops = program.has_unregistered_ops || donor.has_unregistered_ops;
    seeds.add_ir(donor.ir);
    let mutant = seeds.mutate(program.ir.clone(), &Acceptance::default(), &mut Draw::new(choices)).ir;
    let is_allowed = settings.ops_off.iter().all(|&kind| !mutant.may_have(kind) || program.ir.may_have(kind));
    let ir = if is_allowed { mutant } else { program.ir };
    Program { ir, promise: Promise::None, has_unregistered_ops, ..program }
}

fn read(program: &str, context: &Rc<Context>) -> Result<Ir> {
    let ir = parse(program, Rc::clone(context), &ParseOptions { allow_unregistered: true })?;
    verify(&ir)?;
    Ok(ir)
}

/// The ops that are not directly in a symbol table, and so can have statements next to them.
fn statements(ir: &Ir) -> Vec<Op> {
    let mut ops = ir.walk(ir.root());
    ops.retain(|&op| ir.parent_op(op).is_some_and(|parent| !ir.has_trait(parent, Traits::SYMBOL_TABLE)));
    ops
}

impl Site<'_, '_> {
    /// One of the values that are defined before the op, in its block or in those around it.
    fn earlier_value(&mut self, accepts: impl Fn(&Ir, Value) -> bool) -> Option<Value> {
        let ir = &*self.ir;
        let around = ir.ancestors(self.op).take_while(|&op| !ir.has_trait(op, Traits::ISOLATED));
        let mut values = Vec::new();
        for op in std::iter::once(self.op).chain(around) {
            let earlier = std::iter::successors(ir.previous_op(op), |&op| ir.previous_op(op));
            values.extend(earlier.flat_map(|op| ir.results(op)).chain(ir.arguments(ir.parent_block(op)?)));
        }
        values.retain(|&value| accepts(ir, value));
        self.draw.choose(&values)
    }

    /// The position and value of one of the op's operands.
    fn some_operand(&mut self) -> Option<(usize, Value)> {
        let position = self.draw.below(self.ir.operands(self.op).len());
        Some((position, *self.ir.operands(self.op).get(position)?))
    }
}
