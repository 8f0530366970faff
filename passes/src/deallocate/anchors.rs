//! Addresses of allocations, for values whose own address says nothing.
//!
//! `memref.view` moves the address of a memref. Where such a view may be among values that must be compared, the
//! address of its allocation, the *anchor*, travels beside it through selects, branches and loops.

use shakedown_core::ir::Values;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Builder, Ir, NewOp, Op, OpKind, Type, Value};

use super::build;
use crate::analysis::{Origin, ViewFlow};

pub struct Anchors<'a> {
    flow: &'a ViewFlow,
    anchors: IdMap<Value, Value>,
    /// Values that may be views made out of sight, in a callee or by an unknown op.
    untraceable: IdSet<Value>,
    /// For each junction, the positions that got an anchor, in the order of the new receivers.
    added: Vec<Vec<usize>>,
}

impl<'a> Anchors<'a> {
    /// Adds the selects, results and block arguments that carry anchors. The senders are still to be given theirs.
    pub fn new(
        ir: &mut Ir,
        flow: &'a ViewFlow,
        compared: impl Iterator<Item = Value>,
        may_be_shifted: impl Fn(Value) -> bool,
    ) -> Self {
        let mut wanted = flow.upstream(compared.filter(|&value| may_be_shifted(value)));
        wanted.retain(|&value| {
            may_be_shifted(value) && flow.base(value) == value && ir.is_memref(ir.type_of(value))
        });
        let hidden =
            wanted.iter().filter(|&&value| matches!(flow.origin(value), Origin::Call | Origin::Unknown));
        let untraceable = flow.downstream(hidden.copied(), may_be_shifted);
        let mut anchors = Self { flow, anchors: IdMap::default(), untraceable, added: Vec::new() };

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
        let choices =
            flow.values().filter(|value| wanted.contains(value) && flow.origin(*value) == Origin::Choice);
        // One choice may come before another that it uses, so all have an anchor before any is given its operands.
        let selects: Vec<(Op, Op)> = choices.filter_map(|choice| anchors.add_choice(ir, choice)).collect();
        for (select, anchor) in selects {
            let [condition, first, second] = *ir.operands(select) else { continue };
            let builder = &mut Builder::before(ir, anchor);
            let [first, second] = [first, second].map(|memref| build::address(builder, anchors.of(memref)));
            ir.set_operands(anchor, &[condition, first, second]);
        }
        anchors
    }

    /// The anchor of `memref` if it has one, and otherwise a memref that has the address of its allocation.
    pub fn of(&self, memref: Value) -> Value {
        let base = self.flow.base(memref);
        self.anchors.get(&base).copied().unwrap_or(base)
    }

    pub fn is_traceable(&self, memref: Value) -> bool {
        !self.untraceable.contains(&memref)
    }

    /// Adds to the `values` that a sender hands to `junction` the anchors that must go with them.
    pub fn send(&self, builder: &mut Builder, junction: usize, values: &mut Values) {
        for &position in &self.added[junction] {
            values.push(build::address(builder, self.of(values[position])));
        }
    }

    /// Returns the select that gives `choice`, and a new one for its anchor, with no operands yet.
    fn add_choice(&mut self, ir: &mut Ir, choice: Value) -> Option<(Op, Op)> {
        let select = ir.defining_op(choice)?;
        let anchor = Builder::before(ir, select).value(NewOp::new(OpKind::ArithSelect), Type::INDEX);
        self.anchors.insert(choice, anchor);
        Some((select, ir.defining_op(anchor)?))
    }
}
