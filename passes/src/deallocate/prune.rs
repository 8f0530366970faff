//! Removes what would make deallocation track buffers for nothing: choices that are already decided, dead blocks,
//! and values that nothing needs, also when loops and branches pass them around. Linear in the size of the program.

use shakedown_core::tables::{IdMap, IdSet};

use shakedown_core::analysis::Cfg;
use shakedown_core::ir::Values;
use shakedown_core::{Builder, Ir, NewOp, Op, OpKind, Point, Traits, Value};

use super::build::Condition;
use crate::analysis::{Junction, Rewiring};

/// Prunes each function in `root`.
pub fn prune(ir: &mut Ir, root: Op) {
    for op in ir.walk(root) {
        if !ir.is_erased(op) {
            fold(ir, op);
        }
    }
    for function in ir.find_all(root, OpKind::FuncFunc) {
        if !ir.is_erased(function) {
            remove_dead_blocks(ir, function);
            remove_dead_values(ir, function);
        }
    }
}

pub fn remove_dead_blocks(ir: &mut Ir, function: Op) {
    for op in body_ops(ir, function) {
        for index in 0..ir.regions(op).len() {
            let region = ir.regions(op)[index];
            if ir.blocks(region).len() > 1 && !ir.is_erased(op) {
                let graph = Cfg::new(ir, region);
                ir.retain_blocks(region, |block| graph.number(block).is_some());
            }
        }
    }
}

pub fn remove_unused_constants(ir: &mut Ir, root: Op) {
    for constant in ir.find_all(root, OpKind::ArithConstant) {
        if ir.results(constant).iter().all(|&result| !ir.is_used(result)) && !is_masked(ir, constant) {
            ir.erase(constant);
        }
    }
}

fn body_ops(ir: &Ir, function: Op) -> Vec<Op> {
    ir.walk_where(function, |op| !ir.has_trait(op, Traits::ISOLATED))
}

/// The op in a `vector.mask` is part of that op.
fn is_masked(ir: &Ir, op: Op) -> bool {
    ir.parent_op(op).is_some_and(|parent| ir.kind(parent) == OpKind::VectorMask)
}

fn fold(ir: &mut Ir, op: Op) {
    let Some(&first) = ir.operands(op).first() else { return };
    let gives_memref = || ir.results(op).iter().any(|&result| ir.is_memref(ir.type_of(result)));
    match (ir.kind(op), Condition::of(ir, first)) {
        (OpKind::ArithSelect, Condition::Known(truth)) if gives_memref() => {
            forward(ir, op, ir.operands(op)[if truth { 1 } else { 2 }]);
        }
        (OpKind::ScfIf, Condition::Known(truth)) if gives_memref() => inline_arm(ir, op, usize::from(!truth)),
        (OpKind::CfCondBr, Condition::Known(truth)) => {
            let edge = usize::from(!truth);
            let jump = NewOp::new(OpKind::CfBr).operands(ir.flows(op)[edge].sent(ir));
            let jump = jump.successor(ir.successors(op)[edge]);
            Builder::before(ir, op).add(jump);
            ir.erase(op);
        }
        (OpKind::BufferizationToBuffer, _) => {
            if let Some(to_tensor) = ir.defined_by(first, OpKind::BufferizationToTensor) {
                forward(ir, op, ir.operands(to_tensor)[0]);
            }
        }
        _ => {}
    }
}

/// Replaces `op` with `value`, if that has the type of its one result.
fn forward(ir: &mut Ir, op: Op, value: Value) {
    if matches!(*ir.results(op), [result] if result != value && ir.type_of(result) == ir.type_of(value)) {
        ir.replace_op(op, &[value]);
    }
}

fn inline_arm(ir: &mut Ir, op: Op, arm: usize) {
    let Some((block, end)) = ir.entry_block(op, arm).and_then(|block| Some((block, ir.last_op(block)?)))
    else {
        return;
    };
    let yielded = Values::from(ir.operands(end));
    // In dead code an op can yield its own results.
    if yielded.iter().all(|&value| ir.defining_op(value) != Some(op)) {
        ir.erase(end);
        ir.move_ops(block, Point::Before(op));
        ir.replace_op(op, &yielded);
    }
}

fn remove_dead_values(ir: &mut Ir, function: Op) {
    let ops = body_ops(ir, function);
    let junctions = Junction::collect(ir, &ops);
    let needed = needed_values(ir, &ops, &junctions);
    let is_dead =
        |&op: &Op| reason_to_stay(ir, op).is_some_and(|values| !values.iter().any(|v| needed.contains(v)));
    let dead_ops: Vec<Op> = ops.iter().copied().filter(is_dead).collect();

    let mut rewiring = Rewiring::default();
    for junction in &junctions {
        let keep = |position| junction.receivers(position).any(|receiver| needed.contains(&receiver));
        if (0..junction.width()).all(keep) {
            continue;
        }
        for sender in &junction.senders {
            let sent = sender.sent(ir).iter().enumerate();
            rewiring
                .set(sender, sent.filter_map(|(position, &value)| keep(position).then_some(value)).collect());
        }
        junction.retain_receivers(ir, keep);
    }
    rewiring.apply(ir);
    dead_ops.into_iter().for_each(|op| ir.erase(op));
}

/// The values for whose sake alone `op` is there; `None` if it must stay in any case.
fn reason_to_stay(ir: &Ir, op: Op) -> Option<&[Value]> {
    let if_allocated = |position: usize| {
        let allocation = ir.defined_by(*ir.operands(op).get(position)?, OpKind::MemRefAlloc)?;
        Some(ir.results(allocation))
    };
    match ir.kind(op) {
        _ if !ir.regions(op).is_empty() || ir.has_trait(op, Traits::TERMINATOR) || is_masked(ir, op) => None,
        OpKind::MemRefDealloc => if_allocated(0),
        OpKind::MemRefStore => if_allocated(1),
        OpKind::MemRefAlloc
        | OpKind::MemRefAlloca
        | OpKind::MemRefLoad
        | OpKind::BufferizationClone
        | OpKind::BufferizationToTensor => Some(ir.results(op)),
        _ => Some(ir.results(op)).filter(|results| ir.has_trait(op, Traits::PURE) && !results.is_empty()),
    }
}

/// What a value needs, once it is needed itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    Operands(Op),
    Sent { junction: usize, position: usize },
}

fn needed_values(ir: &Ir, ops: &[Op], junctions: &[Junction]) -> IdSet<Value> {
    let mut needs: IdMap<Value, smallvec::SmallVec<[Need; 1]>> = IdMap::default();
    // The operands that a sender passes on are the last ones.
    let mut first_sent: IdMap<Op, usize> = IdMap::default();
    for (index, junction) in junctions.iter().enumerate() {
        for sender in &junction.senders {
            let first = first_sent.entry(sender.op).or_insert(usize::MAX);
            *first = sender.operands.start.min(*first);
        }
        for position in 0..junction.width() {
            let need = Need::Sent { junction: index, position };
            junction.receivers(position).for_each(|receiver| needs.entry(receiver).or_default().push(need));
        }
    }
    let mut pending: Vec<Value> = Vec::new();
    for &op in ops {
        match reason_to_stay(ir, op) {
            Some(values) => {
                values.iter().for_each(|&value| needs.entry(value).or_default().push(Need::Operands(op)))
            }
            None => pending
                .extend(ir.operands(op).iter().take(first_sent.get(&op).copied().unwrap_or(usize::MAX))),
        }
    }
    let (mut needed, mut met) = (IdSet::default(), IdSet::default());
    while let Some(value) = pending.pop() {
        needed.insert(value);
        for need in needs.remove(&value).into_iter().flatten().filter(|&need| met.insert(need)) {
            match need {
                Need::Operands(op) => pending.extend(ir.operands(op)),
                Need::Sent { junction, position } => pending.extend(junctions[junction].sent(ir, position)),
            }
        }
    }
    needed
}
