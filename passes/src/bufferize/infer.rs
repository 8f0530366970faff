//! Finds the buffer type of every tensor of a unit before anything is rewritten.
//!
//! Values are visited in program order. A loop's arguments start with the type of its operands; when a later edge
//! brings another, they widen to a fully dynamic layout and only what depends on them is visited again. A value
//! widens at most once, so the work stays linear.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use shakedown_core::tables::IdMap;
use shakedown_core::{Diagnostic, Ir, Op, OpKind, Owner, Result, Type, Use, Value};
use smallvec::SmallVec;

use super::analysis::{Action, Plan};
use super::scope::{Role, Scope, destination, handovers, is_tensor};
use super::timeline::{Step, Timeline};
use super::types;

#[derive(Default)]
pub struct BufferTypes {
    types: SecondaryMap<Value, PackedOption<Type>>,
    /// For each operand of the current unit that is handed on, the first value that receives it.
    receivers: IdMap<Use, Value>,
    senders: IdMap<Value, SmallVec<[Use; 2]>>,
    /// Receivers of the same operands, such as a loop's argument and its result, need the same type.
    leaders: IdMap<Value, Value>,
}

pub struct Unit<'a> {
    pub op: Op,
    pub steps: &'a [Step],
    pub scope: &'a Scope<'a>,
    pub timeline: &'a Timeline,
    pub plan: &'a Plan,
}

impl BufferTypes {
    pub fn get(&self, value: Value) -> Option<Type> {
        self.types[self.leaders.get(&value).copied().unwrap_or(value)].expand()
    }

    /// The type that the operand must have, if it is handed on.
    pub fn wanted(&self, at: Use) -> Option<Type> {
        self.get(*self.receivers.get(&at)?)
    }

    pub fn infer(&mut self, ir: &Ir, unit: &Unit) -> Result<()> {
        self.find_handovers(ir, unit);
        let mut followers = IdMap::<Value, SmallVec<[Value; 1]>>::default();
        self.leaders
            .iter()
            .for_each(|(&follower, &leader)| followers.entry(leader).or_default().push(follower));
        let mut stale = BinaryHeap::new();
        for &step in unit.steps {
            let values = match step {
                Step::Block(block) => ir.arguments(block),
                Step::Leave(op) if unit.scope.role(op) != Role::Unrelated => ir.results(op),
                _ => continue,
            };
            for &value in values.iter().filter(|&&value| is_tensor(ir, value)) {
                stale.push(Reverse((0, value, None)));
                while let Some(Reverse((_, value, cause))) = stale.pop() {
                    if self.update(ir, unit, value, cause.map(|(op, index)| Use { op, index }))? {
                        let changed = std::iter::once(value)
                            .chain(followers.get(&value).into_iter().flatten().copied());
                        let dependents = changed.flat_map(|value| ir.uses(value)).flat_map(|at| {
                            self.dependents(ir, unit, at).into_iter().map(move |other| (at, other))
                        });
                        let visited = dependents.filter(|&(_, other)| self.types[other].is_some());
                        stale.extend(visited.map(|(at, other)| {
                            Reverse((unit.timeline.defined_at(ir, other), other, Some((at.op, at.index))))
                        }));
                    }
                }
            }
        }
        Ok(())
    }

    /// The type of the buffer that an op gets for its operand; `None` if that is not known yet.
    pub fn operand(&self, ir: &Ir, plan: &Plan, at: Use) -> Result<Option<Type>> {
        let ty = self.get(ir.used_value(at));
        match plan.copies.get(&at).map(|decision| decision.action) {
            None => Ok(ty),
            Some(Action::CopyBack(argument) | Action::HandBack(argument)) => Ok(self.get(argument)),
            Some(Action::Allocate | Action::Copy) => ty.map(|ty| types::contiguous(ir, ty)).transpose(),
        }
    }

    fn find_handovers(&mut self, ir: &Ir, unit: &Unit) {
        (self.receivers, self.senders, self.leaders) = Default::default();
        let hands_over = |op| match unit.scope.role(op) {
            Role::Choice | Role::Loop | Role::Branch => true,
            role => role == Role::Plain && ir.kind(op) == OpKind::ArithSelect,
        };
        for &step in unit.steps {
            let Step::Leave(op) = step else { continue };
            let mut pairs = if hands_over(op) { handovers(ir, op) } else { continue };
            // Arguments come first, as they are needed before results.
            pairs.sort_by_key(|&(_, receiver)| ir.defining_op(receiver).is_some());
            for (at, receiver) in pairs {
                match *self.receivers.entry(at).or_insert(receiver) {
                    leader if leader == receiver => self.senders.entry(receiver).or_default().push(at),
                    leader => {
                        self.leaders.insert(receiver, leader);
                    }
                }
            }
        }
    }

    /// The values whose types follow from that of this operand.
    fn dependents(&self, ir: &Ir, unit: &Unit, at: Use) -> SmallVec<[Value; 2]> {
        let results = ir.results(at.op);
        match (self.receivers.get(&at), unit.scope.role(at.op)) {
            (Some(&receiver), _) => [receiver].into_iter().collect(),
            (None, Role::Forall) => {
                let from_end = ir.operands(at.op).len() - at.index;
                let lists = [results, ir.body(at.op).map(|body| ir.arguments(body)).unwrap_or_default()];
                lists.iter().filter_map(|list| list.iter().nth_back(from_end - 1).copied()).collect()
            }
            (None, Role::Plain) if ir.kind(at.op) != OpKind::FuncCall => results.into(),
            _ => SmallVec::new(),
        }
    }

    /// Whether the type of `value` changed. On a later visit, `cause` is the operand whose type did.
    fn update(&mut self, ir: &Ir, unit: &Unit, value: Value, cause: Option<Use>) -> Result<bool> {
        let owner = match ir.owner(value) {
            Owner::Op(op) => op,
            Owner::Block(block) => ir.block_owner(block).unwrap_or(unit.op),
        };
        if self.leaders.contains_key(&value) {
            return Ok(false);
        }
        let ty = self.compute(ir, unit, owner, value, cause).map_err(|error| ir.blame(owner, error))?;
        Ok(std::mem::replace(&mut self.types[value], ty.into()).expand() != ty)
    }

    fn compute(
        &self,
        ir: &Ir,
        unit: &Unit,
        owner: Op,
        value: Value,
        cause: Option<Use>,
    ) -> Result<Option<Type>> {
        let (options, tensor) = (unit.scope.options, ir.type_of(value));
        if !unit.scope.converts_value(ir, value) {
            let needs_buffer = |at: Use| unit.scope.converts(at.op) && !keeps_conversion(ir, unit.plan, at);
            let is_needed = ir.uses(value).any(needs_buffer);
            return is_needed.then(|| options.outside_type(ir, tensor, options.unknown_layout)).transpose();
        }
        if let Some(senders) = self.senders.get(&value) {
            let mut joined = self.types[value].expand();
            // A block may have any number of senders, and all but the cause are in its type already.
            let news = cause.filter(|at| !ir.successors(at.op).is_empty() && self.receivers.contains_key(at));
            for &at in news.as_ref().map_or(&senders[..], std::slice::from_ref) {
                if let Some(sent) = self.operand(ir, unit.plan, at)? {
                    joined = Some(joined.map_or(Ok(sent), |joined| types::join(ir, joined, sent))?);
                }
            }
            return joined.map_or_else(|| options.fresh_type(ir, tensor), Ok).map(Some);
        }
        match (ir.owner(value), unit.scope.role(owner)) {
            (Owner::Block(_), Role::Function) => {
                Ok(ir.signature(owner).inputs.get(ir.position(value)).copied())
            }
            (kind, Role::Forall) => {
                let count = if let Owner::Block(block) = kind {
                    ir.arguments(block).len()
                } else {
                    ir.results(owner).len()
                };
                let index = ir.operands(owner).len() - (count - ir.position(value));
                types::strided(ir, self.known_operand(ir, unit, Use { op: owner, index })?).map(Some)
            }
            _ => self.compute_result(ir, unit, owner, value).map(Some),
        }
    }

    fn compute_result(&self, ir: &Ir, unit: &Unit, op: Op, result: Value) -> Result<Type> {
        use OpKind::*;
        let (options, tensor) = (unit.scope.options, ir.type_of(result));
        let operand = |index| self.known_operand(ir, unit, Use { op, index });
        let in_space_of = |buffer: Type| types::buffer_type(ir, tensor, None, types::space_of(ir, buffer));
        if let Some(at) = destination(ir, result) {
            let ty = operand(at.index)?;
            return if ir.kind(op) == TensorInsertSlice { types::strided(ir, ty) } else { Ok(ty) };
        }
        match ir.kind(op) {
            TensorCast | TensorCollapseShape | TensorExpandShape | TensorExtractSlice | TensorReshape => {
                let source = operand(0)?;
                if unit.plan.copies.contains_key(&Use { op, index: 0 })
                    && types::copies_its_result(ir, op, tensor)
                {
                    return in_space_of(source);
                }
                types::view_type(ir, unit.plan, op, source, tensor)
                    .map_or_else(|| types::view_of_copy_type(ir, unit.plan, op, source, tensor), Ok)
            }
            ArithIndexCast => {
                let source = operand(0)?;
                types::buffer_type(
                    ir,
                    tensor,
                    ir.as_memref(source).and_then(|memref| memref.layout),
                    types::space_of(ir, source),
                )
            }
            TensorPad => in_space_of(operand(0)?),
            BufferizationToTensor => Ok(ir.types_of(ir.operands(op)).first().copied().unwrap_or(tensor)),
            BufferizationAllocTensor => {
                match (ir.attr(op, "memory_space"), ir.group_range(op, "copy").next()) {
                    (Some(space), _) => types::buffer_type(ir, tensor, None, Some(space)),
                    (None, Some(index)) => in_space_of(operand(index)?),
                    (None, None) => options.fresh_type(ir, tensor),
                }
            }
            FuncCall => {
                let callee = unit.scope.symbols.resolve_attr(ir, op, "callee");
                let ty =
                    callee.and_then(|callee| ir.signature(callee).results.get(ir.position(result)).copied());
                ty.ok_or_else(|| Diagnostic::unplaced("does not match its callee"))
            }
            _ => options.fresh_type(ir, tensor),
        }
    }

    fn known_operand(&self, ir: &Ir, unit: &Unit, at: Use) -> Result<Type> {
        self.operand(ir, unit.plan, at)?
            .ok_or_else(|| Diagnostic::unplaced(format!("has no buffer for operand #{}", at.index)))
    }
}

/// Whether this use of a tensor that stays is a `to_buffer` with nothing to do.
pub fn keeps_conversion(ir: &Ir, plan: &Plan, at: Use) -> bool {
    ir.kind(at.op) == OpKind::BufferizationToBuffer && !plan.copies.contains_key(&at)
}
