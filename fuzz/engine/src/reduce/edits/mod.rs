//! The edits that the reducer tries on IR.
//!
//! An edit makes a good guess and proves nothing: the verifier and the predicate throw out the bad ones. It
//! names its op by id and its parts by position, so it can still be tried after other edits were accepted.

mod attributes;
mod blocks;
mod carried;
mod functions;
mod inline;
mod prune;
mod stand_in;
mod types;

use std::rc::Rc;

use shakedown_core::analysis::Dominance;
use shakedown_core::dialects::linalg::is_structured;
use shakedown_core::ir::SEGMENT_SIZES;
use shakedown_core::{Ir, Op, OpKind, Traits, Type};

use stand_in::StandIn;

/// A change to the program around one op.
#[derive(Clone)]
pub struct Edit {
    op: Op,
    change: Change,
    /// Whether what the change leaves unused goes with it.
    prunes: bool,
}

/// Gives `None` when it does not apply.
type Change = Rc<dyn Fn(&mut Ir, Op) -> Option<()>>;

/// A copy of `ir` with the edits made; `None` if that leaves a use of something that is gone.
pub fn apply(ir: &Ir, edits: &[Edit]) -> Option<Ir> {
    let mut edited = ir.clone();
    for edit in edits {
        if !edited.is_erased(edit.op) {
            (edit.change)(&mut edited, edit.op);
        }
    }
    if edits.iter().any(|edit| edit.prunes) {
        prune::newly_unused(&mut edited, ir);
    }
    functions::mend_signatures(&mut edited);
    prune::is_whole(&edited).then_some(edited)
}

/// Removals of ops that nothing uses by the time their turn comes, last op first.
pub fn dead_ops(ir: &Ir) -> Vec<Edit> {
    let remove = |ir: &mut Ir, op| prune::is_unused(ir, op).then(|| ir.erase(op));
    let mut scratch = ir.clone();
    let mut edits = Vec::new();
    // What only an op with no results uses is left to pruning, since that op may be what shows the failure.
    for op in removable_ops(ir).filter(|&op| prune::is_unused(ir, op) || !ir.results(op).is_empty()) {
        if !scratch.is_erased(op) && prune::is_unused(&scratch, op) {
            let is_effect = ir.results(op).is_empty();
            edits.push(Edit { prunes: is_effect, ..Edit::new(op, remove) });
            if !is_effect && ir.regions(op).is_empty() {
                scratch.erase(op);
            }
        }
    }
    edits
}

/// Removals of ops whose results are used, with the nearest value at hand in their place.
pub fn used_ops(ir: &Ir) -> Vec<Edit> {
    let is_used = |&op: &Op| ir.results(op).iter().any(|&result| ir.is_used(result));
    let ops = removable_ops(ir).filter(is_used).filter(|&op| !ir.has_trait(op, Traits::CONSTANT));
    ops.map(|op| removal(op, StandIn::Nearby).pruning()).collect()
}

/// Edits that remove an op, a block, or a value that is handed on.
pub fn structure(ir: &Ir) -> Vec<Edit> {
    let mut edits = Vec::new();
    for op in editable_ops(ir) {
        edits.extend(inline::edits(ir, op));
        edits.extend(blocks::edits(ir, op));
        edits.extend(functions::edits(ir, op));
        edits.extend(carried::edits(ir, op));
    }
    for op in removable_ops(ir) {
        let operands = (0..ir.operands(op).len()).map(StandIn::Operand);
        edits.extend(StandIn::ALL.into_iter().chain(operands).map(|stand_in| removal(op, stand_in)));
    }
    // Without pruning an edit gains less, but keeps an op that fails even when nothing uses it.
    edits.iter().cloned().map(Edit::pruning).chain(edits.iter().cloned()).collect()
}

/// Edits that make one operand an earlier value, which may leave its own unused.
pub fn rewiring(ir: &Ir) -> Vec<Edit> {
    const CHOICES: usize = 4;
    let rewire = |op, index: usize, choice| {
        let change = move |ir: &mut Ir, op| {
            let old = *ir.operands(op).get(index)?;
            let values = stand_in::available(ir, op, ir.type_of(old)).collect::<Vec<_>>();
            let new = values.into_iter().rev().take_while(|&value| value != old).nth(choice)?;
            Dominance::default().is_available(ir, new, op).then(|| ir.set_operand(op, index, new))
        };
        Edit::new(op, change).pruning()
    };
    let uses =
        editable_ops(ir).into_iter().flat_map(|op| (0..ir.operands(op).len()).map(move |index| (op, index)));
    uses.flat_map(|(op, index)| (0..CHOICES).map(move |choice| rewire(op, index, choice))).collect()
}

/// Edits of types, attributes and names.
pub fn details(ir: &Ir) -> Vec<Edit> {
    let attributes = editable_ops(ir).into_iter().flat_map(|op| attributes::edits(ir, op));
    types::edits(ir).into_iter().chain(attributes).collect()
}

impl Edit {
    fn new(op: Op, change: impl Fn(&mut Ir, Op) -> Option<()> + 'static) -> Self {
        Self { op, change: Rc::new(change), prunes: false }
    }

    fn pruning(self) -> Self {
        Self { prunes: true, ..self }
    }
}

/// Every op but those in a body that custom syntax implies, which nobody would write in another way.
fn editable_ops(ir: &Ir) -> Vec<Op> {
    let spells_its_body =
        |kind| matches!(kind, OpKind::LinalgGeneric | OpKind::LinalgMap | OpKind::LinalgReduce);
    ir.walk_where(ir.root(), |op| !is_structured(ir.kind(op)) || spells_its_body(ir.kind(op)))
}

/// Every op but the module and the terminators, last first.
fn removable_ops(ir: &Ir) -> impl Iterator<Item = Op> {
    editable_ops(ir).into_iter().skip(1).rev().filter(|&op| !prune::is_terminator(ir, op))
}

fn removal(op: Op, stand_in: StandIn) -> Edit {
    Edit::new(op, move |ir, op| {
        for result in ir.results(op).to_vec() {
            stand_in.replace(ir, result, op)?;
        }
        ir.erase(op);
        Some(())
    })
}

/// Removes one operand, and keeps right each attribute that counts operands.
fn remove_operand(ir: &mut Ir, op: Op, index: usize) -> Option<()> {
    ir.operands(op).get(index)?;
    let shorten = |ir: &Ir, sizes: &[i64], index: usize| {
        let mut end = 0i64;
        let shortened = sizes.iter().map(|&size| {
            let start = end;
            end = end.saturating_add(size);
            size - i64::from((start..end).contains(&(index as i64)))
        });
        ir.dense_array_attr(Type::I32, shortened)
    };
    // `cf.switch` divides its last group further.
    let last_group = ir.operand_groups(op).last().map_or(0, |(_, range)| range.start);
    for (name, index) in
        [("case_operand_segments", index.checked_sub(last_group)), (SEGMENT_SIZES, Some(index))]
    {
        if let Some(index) = index {
            attributes::update(ir, op, name, |ir, sizes| Some(shorten(ir, ir.as_dense_array(sizes)?, index)));
        }
    }
    ir.splice_operands(op, index..index + 1, &[]);
    Some(())
}
