//! Mutation of existing programs, in any dialect: the mutations look only at operands, types and regions.
//!
//! A mutation is kept only if the program still verifies. Ops that have no record are not constrained by
//! that, so a mutant with such ops may still be invalid to the tool that knows them.

mod rewire;
mod splice;
mod wrap;

use std::rc::Rc;

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Context, Ir, Op, Result, Traits, Value, verify};

use crate::generate::{Draw, Program, Settings, WINDOW, generate_in};
use crate::oracle::{Case, Flags, Promise};

/// How many mutations are tried in all, and how many of them are kept at most.
const ATTEMPTS: usize = 12;
const MOST_KEPT: i64 = 4;

/// Changes the program at one op; `None` if it does not apply there.
type Mutation = fn(&mut Site) -> Option<()>;

const MUTATIONS: [Mutation; 12] = [
    rewire::rewire_operand,
    rewire::repeat_operand,
    rewire::unrank,
    rewire::swap_element,
    rewire::change_arity,
    rewire::move_later,
    splice::splice,
    splice::duplicate,
    wrap::in_loop,
    wrap::in_branch,
    wrap::in_launch,
    wrap::add_dead_block,
];

/// Programs to make mutants of, such as a project's own tests.
#[derive(Default)]
pub struct Seeds {
    context: Rc<Context>,
    programs: Vec<(Ir, Flags)>,
}

/// The place of one mutation.
struct Site<'a, 'bytes> {
    ir: &'a mut Ir,
    op: Op,
    /// Another program with the same context, to take ops from.
    donor: &'a Ir,
    draw: &'a mut Draw<'bytes>,
}

impl Seeds {
    /// Adds a program, unless it does not parse or verify. Ops without a record must be in generic form.
    pub fn add(&mut self, case: &Case) -> Result<()> {
        let ir = parse(&case.program, Rc::clone(&self.context), &ParseOptions { allow_unregistered: true })?;
        verify(&ir)?;
        self.programs.push((ir, case.flags.clone()));
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.programs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.programs.is_empty()
    }

    /// The mutant that `bytes` stand for, with the flags of its seed; `None` if there is no seed.
    pub fn mutant(&self, bytes: &[u8]) -> Option<(Ir, &Flags)> {
        let mut draw = Draw::new(bytes);
        let mut choose = || self.programs.get(draw.below(self.programs.len()));
        let ((seed, flags), (donor, _)) = (choose()?, choose()?);
        Some((mutate(seed.clone(), donor, &mut draw), flags))
    }
}

/// A generated program, mutated with the help of a second one.
pub fn mutant_of_bytes(settings: &Settings, bytes: &[u8]) -> Program {
    const CHOICE_BYTES: usize = WINDOW * ATTEMPTS;
    let (choices, rest) = bytes.split_at(CHOICE_BYTES.min(bytes.len()));
    let context = Rc::default();
    let (program, donor) = (generate_in(&context, settings, rest), generate_in(&context, settings, choices));
    let has_unregistered_ops = program.has_unregistered_ops || donor.has_unregistered_ops;
    let mutant = mutate(program.ir.clone(), &donor.ir, &mut Draw::new(choices));
    let is_allowed = settings.ops_off.iter().all(|&kind| !mutant.may_have(kind) || program.ir.may_have(kind));
    let ir = if is_allowed { mutant } else { program.ir };
    Program { ir, promise: Promise::None, has_unregistered_ops, ..program }
}

fn mutate(mut ir: Ir, donor: &Ir, draw: &mut Draw) -> Ir {
    let mut wanted = draw.within(1..=MOST_KEPT);
    for _ in 0..ATTEMPTS {
        let Some(op) = draw.choose(&statements(&ir)).filter(|_| wanted > 0) else { break };
        let mut changed = ir.clone();
        let applied = draw.one_of(MUTATIONS)(&mut Site { ir: &mut changed, op, donor, draw });
        if applied.is_some() && verify(&changed).is_ok() {
            (ir, wanted) = (changed, wanted - 1);
        }
        draw.align();
    }
    ir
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
}
