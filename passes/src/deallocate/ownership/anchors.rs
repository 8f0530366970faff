//! Addresses of allocations, for values whose own address says nothing.
//!
//! `memref.view` moves the address of a memref. Where such a view may be among values that must be compared, the
//! address of its allocation, the *anchor*, travels beside it through selects, branches and loops.

use shakedown_core::tables::{IdMap, IdSet};

use shakedown_core::{Builder, Ir, NewOp, OpKind, Type, Value};

use super::buffers::Buffers;
use super::transfers::Transfer;
use crate::analysis::Origin;
use crate::deallocate::build;

pub struct Anchors<'a> {
    buffers: &'a Buffers,
    anchors: IdMap<Value, Value>,
    /// Values that may be views made out of sight, in a callee or by an unknown op.
    untraceable: IdSet<Value>,
    /// For each junction, the positions that got an anchor, in the order of the new receivers.
    pub added: Vec<Vec<usize>>,
}

impl<'a> Anchors<'a> {
    /// Adds the selects, results and block arguments that carry anchors. The senders are still to be given theirs.
    pub fn new(ir: &mut Ir, buffers: &'a Buffers, transfers: &[Transfer]) -> Self {
        let flow = &buffers.flow;
        let estates = transfers.iter().flat_map(|transfer| &transfer.estates);
        let compared =
            estates.flat_map(|estate| estate.heirs.iter().map(|(_, heir)| heir).chain(&estate.orphans));
        let mut wanted = flow.upstream(compared.copied().filter(|&value| buffers.may_be_shifted(value)));
        wanted.retain(|&value| {
            buffers.may_be_shifted(value) && flow.base(value) == value && ir.is_memref(ir.type_of(value))
        });
        let hidden =
            wanted.iter().filter(|&&value| matches!(flow.origin(value), Origin::Call | Origin::Unknown));
        let untraceable = flow.downstream(hidden.copied(), |value| buffers.may_be_shifted(value));
        let mut anchors = Self { buffers, anchors: IdMap::default(), untraceable, added: Vec::new() };

        for junction in &flow.junctions {
            let is_wanted =
                |&position: &usize| junction.receivers(position).any(|value| wanted.contains(&value));
            let added: Vec<usize> = (0..junction.width()).filter(is_wanted).collect();
            for &position in &added {
                anchors
                    .anchors
                    .extend(junction.receivers(position).zip(junction.add_receivers(ir, Type::INDEX)));
            }
            anchors.added.push(added);
        }
        let mut choices: Vec<Value> =
            wanted.into_iter().filter(|&value| flow.origin(value) == Origin::Choice).collect();
        choices.sort_by_key(|&choice| buffers.numbering.birth(ir, choice));
        choices.into_iter().for_each(|choice| anchors.add_choice(ir, choice));
        anchors
    }

    /// The anchor of `memref` if it has one, and otherwise a memref that has the address of its allocation.
    pub fn of(&self, memref: Value) -> Value {
        let base = self.buffers.flow.base(memref);
        self.anchors.get(&base).copied().unwrap_or(base)
    }

    pub fn is_traceable(&self, memref: Value) -> bool {
        !self.untraceable.contains(&memref)
    }

    fn add_choice(&mut self, ir: &mut Ir, choice: Value) {
        let Some(select) = ir.defining_op(choice) else { return };
        let [condition, first, second] = *ir.operands(select) else { return };
        let builder = &mut Builder::before(ir, select);
        let [first, second] = [first, second].map(|memref| build::address(builder, self.of(memref)));
        let anchor = NewOp::new(OpKind::ArithSelect).operand(condition).operand(first).operand(second);
        self.anchors.insert(choice, builder.value(anchor, Type::INDEX));
    }
}
