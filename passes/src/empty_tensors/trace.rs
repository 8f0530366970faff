//! Follows a tensor back, through ops that update a destination or choose between tensors, to `tensor.empty` ops.

use shakedown_core::tables::IdMap;
use smallvec::SmallVec;

use shakedown_core::ops::{Effects, Target};
use shakedown_core::{Ir, Op, OpKind, Traits, Use, Value};

/// How many traces may pass one value. The bound keeps the pass linear when many insertions share a long chain.
const MAX_VISITS: u8 = 8;

/// A use of a `tensor.empty` at the start of a chain.
#[derive(Clone, Copy)]
pub struct Start {
    pub operand: Use,
    /// Whether the chain is sure to hand on a tensor of this size whenever it starts and ends.
    pub keeps_sizes: bool,
    /// Whether the chain has no branch, and nothing else uses the tensors along it.
    pub is_private: bool,
}

#[derive(Default)]
pub struct Tracer {
    visits: IdMap<Value, u8>,
    /// What the regions of each op seen so far yield, by result.
    yields: IdMap<Op, Vec<Vec<Use>>>,
}

impl Tracer {
    /// The starts of the chains that end in `source`.
    pub fn starts(&mut self, ir: &Ir, source: Use) -> Vec<Start> {
        let mut starts = Vec::new();
        // With each step goes the innermost branching op that the chain has entered.
        let mut pending = vec![(Start { operand: source, keeps_sizes: true, is_private: true }, None)];
        while let Some((step, branch)) = pending.pop() {
            let value = ir.used_value(step.operand);
            let Some(op) = ir.defining_op(value) else { continue };
            if ir.kind(op) == OpKind::TensorEmpty {
                starts.push(step);
                continue;
            }
            let visits = self.visits.entry(value).or_default();
            *visits = visits.saturating_add(1);
            if *visits > MAX_VISITS {
                continue;
            }
            let is_choice = ir.kind(op) == OpKind::ArithSelect || ir.def(op).flows.is_some();
            let is_branch = is_choice && !ir.regions(op).is_empty() && !ir.has_trait(op, Traits::REPEATS);
            // Outside the branch that yields it, a tensor is made whether or not it is chosen.
            let keeps_sizes = step.keeps_sizes
                && (!is_choice || is_branch || ir.kind(op) == OpKind::ScfForall)
                && branch.is_none_or(|branch| ir.is_within(op, branch));
            let is_private = step.is_private && !is_branch && ir.uses(value).nth(1).is_none();
            for operand in self.inputs(ir, op, value) {
                if ir.kind(op) == OpKind::TensorCast
                    || ir.type_of(ir.used_value(operand)) == ir.type_of(value)
                {
                    pending.push((
                        Start { operand, keeps_sizes, is_private },
                        if is_branch { Some(op) } else { branch },
                    ));
                }
            }
        }
        starts
    }

    /// The operands whose buffer `result` has, if all is done in place.
    fn inputs(&mut self, ir: &Ir, op: Op, result: Value) -> SmallVec<[Use; 2]> {
        use OpKind::*;
        let position = ir.position(result);
        let index = match ir.kind(op) {
            ArithSelect => return [1, 2].into_iter().map(|index| Use { op, index }).collect(),
            ScfIf | ScfIndexSwitch | ScfExecuteRegion | AffineIf => {
                let yields = self.yields.entry(op).or_insert_with(|| yielded(ir, op));
                return yields[position].as_slice().into();
            }
            TensorCast => Some(0),
            TensorInsert
            | TensorInsertSlice
            | BufferizationMaterializeInDestination
            | LinalgPack
            | LinalgUnpack => Some(1),
            ScfFor | ScfForall | AffineFor => Some(ir.operands(op).len() - ir.results(op).len() + position),
            _ => (ir.operand_groups(op).find(|(group, _)| group.effects.contains(Effects::WRITE)))
                .and_then(|(_, mut written)| written.nth(position)),
        };
        index.into_iter().map(|index| Use { op, index }).collect()
    }
}

fn yielded(ir: &Ir, op: Op) -> Vec<Vec<Use>> {
    let mut yields = vec![Vec::new(); ir.results(op).len()];
    for flow in ir.flows(op).into_iter().filter(|flow| flow.target == Target::Results) {
        for (uses, index) in yields.iter_mut().zip(flow.operands) {
            uses.push(Use { op: flow.sender, index });
        }
    }
    yields
}
