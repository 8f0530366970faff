//! Edits that drop a result, an operand or a block argument, with all that hands it on.

use std::collections::BTreeSet;

use shakedown_core::ops::{Arity, Flow};
use shakedown_core::{Ir, Op, OpKind, Owner, Traits, Use, Value};

use super::stand_in::StandIn;
use super::{Edit, attributes, remove_operand};

pub fn edits(ir: &Ir, op: Op) -> Vec<Edit> {
    let mut edits = Vec::new();
    let receivers: BTreeSet<Value> = flows_in(ir, op).into_iter().flat_map(|flow| flow.receivers).collect();
    edits.extend(
        receivers.into_iter().rev().map(|value| Edit::new(op, move |ir, op| drop_carried(ir, op, value))),
    );
    let is_unknown = ir.kind(op) == OpKind::Opaque;
    let open_groups = ir.operand_groups(op).filter(|(group, _)| group.arity != Arity::One);
    let loose: Vec<usize> = if is_unknown {
        (0..ir.operands(op).len()).collect()
    } else {
        open_groups.flat_map(|(_, range)| range).collect()
    };
    edits.extend(loose.into_iter().rev().map(|at| Edit::new(op, move |ir, op| drop_operand(ir, op, at))));
    if ir.def(op).flows.is_none() && (is_unknown || !ir.regions(op).is_empty()) {
        for from_end in 0..ir.results(op).len() {
            edits.extend(
                [false, true]
                    .map(|is_loop| Edit::new(op, move |ir, op| drop_by_guess(ir, op, from_end, is_loop))),
            );
        }
    }
    if is_unknown {
        let arguments = ir.child_blocks(op).flat_map(|block| ir.arguments(block));
        edits.extend(arguments.map(|&value| Edit::new(op, move |ir, op| drop_value(ir, op, value, None))));
    }
    edits
}

/// The edges into, out of and inside the regions of `op`.
fn flows_in(ir: &Ir, op: Op) -> Vec<Flow> {
    let branches = ir
        .child_blocks(op)
        .filter_map(|block| ir.last_op(block))
        .filter(|&last| !ir.successors(last).is_empty());
    let own = (!ir.regions(op).is_empty()).then_some(op);
    own.into_iter().chain(branches).flat_map(|sender| ir.flows(sender)).collect()
}

/// Drops `receiver`, each operand that is sent to it, each other receiver of those, and so on.
fn drop_carried(ir: &mut Ir, op: Op, receiver: Value) -> Option<()> {
    let pairs =
        |flow: Flow| flow.operands.map(move |index| Use { op: flow.sender, index }).zip(flow.receivers);
    let edges: Vec<(Use, Value)> = flows_in(ir, op).into_iter().flat_map(pairs).collect();
    edges.iter().find(|edge| edge.1 == receiver)?;
    let (mut senders, mut receivers) = (BTreeSet::new(), BTreeSet::from([receiver]));
    while let Some(&(sender, receiver)) =
        edges.iter().find(|edge| senders.contains(&edge.0) != receivers.contains(&edge.1))
    {
        senders.insert(sender);
        receivers.insert(receiver);
    }
    let initial = senders.iter().find(|sender| sender.op == op).map(|&sender| ir.used_value(sender));
    for sender in senders.into_iter().rev() {
        remove_operand(ir, sender.op, sender.index)?;
    }
    receivers.into_iter().try_for_each(|value| drop_value(ir, op, value, initial))
}

/// Drops a result of `op` or an argument of one of its blocks; its uses get `substitute`, or a stand-in.
fn drop_value(ir: &mut Ir, op: Op, value: Value, substitute: Option<Value>) -> Option<()> {
    let (owner, position) = (ir.owner(value), ir.position(value));
    let (siblings, place) = match owner {
        Owner::Op(_) => (ir.results(op), op),
        Owner::Block(block) => (ir.arguments(block), ir.first_op(block)?),
    };
    siblings.get(position).filter(|&&sibling| sibling == value)?;
    match substitute {
        Some(substitute) => ir.replace_all_uses(value, substitute),
        None => StandIn::Nearby.replace(ir, value, place)?,
    }
    match owner {
        Owner::Op(_) => ir.retain_results(op, |at| at != position),
        Owner::Block(block) => ir.retain_arguments(block, |at| at != position),
    }
    Some(())
}

/// In an op like `linalg.generic`, the operand's block argument and indexing map go too.
fn drop_operand(ir: &mut Ir, op: Op, index: usize) -> Option<()> {
    let body = ir.body(op).filter(|&body| ir.arguments(body).len() == ir.operands(op).len());
    remove_operand(ir, op, index)?;
    attributes::remove_item(ir, op, "indexing_maps", index);
    body.map_or(Some(()), |body| drop_value(ir, op, *ir.arguments(body).get(index)?, None))
}

/// Most ops list results, yielded values, and in a loop also operands and arguments, so that their ends line up.
fn drop_by_guess(ir: &mut Ir, op: Op, from_end: usize, is_loop: bool) -> Option<()> {
    let position = |length: usize| length.checked_sub(from_end + 1);
    let pick = |values: &[Value]| Some(values[position(values.len())?]);
    drop_value(ir, op, pick(ir.results(op))?, pick(ir.operands(op)).filter(|_| is_loop))?;
    for block in ir.child_blocks(op).collect::<Vec<_>>() {
        let exit = ir
            .last_op(block)
            .filter(|&last| ir.has_trait(last, Traits::TERMINATOR) || ir.kind(last) == OpKind::Opaque)?;
        remove_operand(ir, exit, position(ir.operands(exit).len())?)?;
        if is_loop {
            drop_value(ir, op, pick(ir.arguments(block))?, None)?;
        }
    }
    if is_loop {
        drop_operand(ir, op, position(ir.operands(op).len())?)?;
    }
    Some(())
}
