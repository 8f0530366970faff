//! Follows a tensor back, through ops that update a destination, choose between tensors or reshape one, to operands
//! whose contents do not matter.

use shakedown_core::tables::IdMap;
use smallvec::SmallVec;

use shakedown_core::dialects::linalg::Structured;
use shakedown_core::ops::{Effects, Target};
use shakedown_core::{Ir, Op, OpKind, Owner, Traits, Use, Value};

/// How many traces may pass one value. The bound keeps the pass linear when many insertions share a long chain.
const MAX_VISITS: u8 = 8;

/// Only spares a copy, so a short look is enough.
const MAX_STEPS: usize = 16;

/// The start of a chain: a use of a `tensor.empty`, or a destination that is overwritten and needs a new buffer.
#[derive(Clone, Copy)]
pub struct Start {
    pub operand: Use,
    /// Whether the chain is sure to hand on a tensor of this size whenever it starts and ends.
    pub keeps_sizes: bool,
    /// Whether the chain has no branch, and nothing else uses the tensors along it.
    pub is_private: bool,
    /// The one expansion or collapse on the chain, if there is one.
    pub reshape: Option<Op>,
}

#[derive(Default)]
pub struct Tracer {
    visits: IdMap<Value, u8>,
    /// What the regions of each op seen so far yield, by result.
    yields: IdMap<Op, Vec<Vec<Use>>>,
}

impl Tracer {
    /// The starts of the chains that end in the source of `insertion`.
    pub fn starts(&mut self, ir: &Ir, insertion: Op) -> Vec<Start> {
        let (mut starts, source) = (Vec::new(), Use { op: insertion, index: 0 });
        // With each step goes the innermost branching op that the chain has entered.
        let mut pending =
            vec![(Start { operand: source, keeps_sizes: true, is_private: true, reshape: None }, None)];
        while let Some((step, branch)) = pending.pop() {
            let value = ir.used_value(step.operand);
            let Some(op) = ir.defining_op(value) else { continue };
            if ir.kind(op) == OpKind::TensorEmpty || self.overwrites_loop_start(ir, step.operand, insertion) {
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
            let next = |operand, reshape| {
                (
                    Start { operand, keeps_sizes, is_private, reshape },
                    if is_branch { Some(op) } else { branch },
                )
            };
            if step.reshape.is_none() && is_static_reshape(ir, op) {
                pending.push(next(Use { op, index: 0 }, Some(op)));
            } else if step.reshape.is_none() || !is_choice && ir.kind(op) != OpKind::TensorCast {
                // Behind a reshape, only plain updates let bufferization see that the reshape needs no copy.
                let fits = |&operand: &Use| {
                    ir.kind(op) == OpKind::TensorCast
                        || ir.type_of(ir.used_value(operand)) == ir.type_of(value)
                };
                pending.extend(
                    self.inputs(ir, op, value)
                        .into_iter()
                        .filter(fits)
                        .map(|operand| next(operand, step.reshape)),
                );
            }
        }
        starts
    }

    /// Whether `operand` is a destination that is not read, and a slice of what the loop started with whose state
    /// `insertion` updates. That buffer is taken, so the op would get a new one.
    fn overwrites_loop_start(&mut self, ir: &Ir, operand: Use, insertion: Op) -> bool {
        let Some(extraction) = ir.defined_by(ir.used_value(operand), OpKind::TensorExtractSlice) else {
            return false;
        };
        let (mut state, mut has_left_loop) = (ir.operands(insertion)[1], false);
        for _ in 0..MAX_STEPS {
            if state == ir.operands(extraction)[0] {
                return has_left_loop && is_overwritten(ir, operand);
            }
            let earlier = match ir.owner(state) {
                Owner::Op(op) => self.inputs(ir, op, state).first().copied(),
                Owner::Block(block) => {
                    has_left_loop = true;
                    let is_loop = |&op: &Op| {
                        matches!(ir.kind(op), OpKind::ScfFor | OpKind::ScfForall | OpKind::AffineFor)
                    };
                    let from_end = ir.arguments(block).len() - ir.position(state);
                    ir.block_owner(block)
                        .filter(is_loop)
                        .map(|op| Use { op, index: ir.operands(op).len() - from_end })
                }
            };
            let Some(earlier) = earlier else { break };
            state = ir.used_value(earlier);
        }
        false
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

/// Whether `operand` is an output of a structured op that writes all of it and reads none.
fn is_overwritten(ir: &Ir, operand: Use) -> bool {
    let is_masked = ir.parent_op(operand.op).is_some_and(|parent| ir.kind(parent) == OpKind::VectorMask);
    Structured::of(ir, operand.op).is_some_and(|structured| {
        !is_masked
            && structured.outputs.contains(&operand.index)
            && structured.indexing_maps.get(operand.index).is_some_and(|map| map.is_permutation())
            && structured.body_argument(ir, operand.index).is_none_or(|element| !ir.is_used(element))
    })
}

fn is_static_reshape(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), OpKind::TensorCollapseShape | OpKind::TensorExpandShape)
        && [ir.operands(op)[0], ir.results(op)[0]].iter().all(|&it| ir.has_static_shape(ir.type_of(it)))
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
