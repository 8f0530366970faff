//! Edits of control flow: fewer edges, fewer blocks, emptier regions.

use shakedown_core::{Block, Builder, Ir, NewOp, Op, OpKind, Point, Traits, Value};

use super::Edit;
use super::stand_in::StandIn;

pub fn edits(ir: &Ir, op: Op) -> Vec<Edit> {
    let mut edits = Vec::new();
    for successor in 0..ir.successors(op).len() {
        edits.push(Edit::new(op, move |ir, op| keep_one_edge(ir, op, successor)));
        edits.push(Edit::new(op, move |ir, op| skip_block(ir, op, successor)));
    }
    if !ir.successors(op).is_empty() {
        edits.extend([Edit::new(op, merge_successor), Edit::new(op, exit_here)]);
    }
    for &region in ir.regions(op).iter().filter(|_| op != ir.root()) {
        edits.push(Edit::new(op, move |ir, op| {
            ir.retain_blocks(region, |_| false);
            if ir.has_trait(op, Traits::FUNCTION) {
                ir.set_attr(op, "sym_visibility", ir.string_attr("private"));
            }
            Some(())
        }));
        let later_blocks = ir.blocks(region).iter().skip(1);
        edits.extend(later_blocks.map(|&block| Edit::new(op, move |ir, _| drop_block(ir, block))));
    }
    edits
}

/// The block that edge number `successor` of `branch` goes to, and the values that it carries.
fn edge(ir: &Ir, branch: Op, successor: usize) -> Option<(Block, Vec<Value>)> {
    let sent = ir.flows(branch).get(successor).map(|flow| flow.sent(ir).to_vec());
    Some((*ir.successors(branch).get(successor)?, sent.unwrap_or_default()))
}

fn keep_one_edge(ir: &mut Ir, branch: Op, successor: usize) -> Option<()> {
    let (target, sent) = edge(ir, branch, successor)?;
    replace_terminator(ir, branch, NewOp::new(OpKind::CfBr).operands(sent).successor(target))
}

/// Sends an edge straight on to where its target goes first.
fn skip_block(ir: &mut Ir, branch: Op, successor: usize) -> Option<()> {
    let mut successors = ir.successors(branch).to_vec();
    let target = successors.get_mut(successor)?;
    *target = *ir.successors(ir.last_op(*target)?).first()?;
    ir.set_successors(branch, &successors);
    Some(())
}

/// Moves the ops of the first successor here. It only works out if no other edge goes there.
fn merge_successor(ir: &mut Ir, branch: Op) -> Option<()> {
    let (target, sent) = edge(ir, branch, 0).filter(|edge| Some(edge.0) != ir.parent_block(branch))?;
    for (argument, value) in ir.arguments(target).to_vec().into_iter().zip(sent) {
        ir.replace_all_uses(argument, value);
    }
    ir.move_ops(target, Point::Before(branch));
    ir.erase(branch);
    drop_block(ir, target)
}

/// Leaves the region as its other exits do, with whatever values are at hand.
fn exit_here(ir: &mut Ir, branch: Op) -> Option<()> {
    let (kind, types) = match ir.exits(ir.parent_region(branch)?).find(|&exit| ir.opaque(exit).is_none()) {
        Some(exit) => (ir.kind(exit), ir.types_of(ir.operands(exit))),
        None => (OpKind::FuncReturn, ir.signature(ir.parent_op(branch)?).results.clone()),
    };
    let values: Option<Vec<_>> =
        types.into_iter().map(|ty| StandIn::Nearby.value(ir, ty, branch, None)).collect();
    replace_terminator(ir, branch, NewOp::new(kind).operands(values?))
}

fn drop_block(ir: &mut Ir, block: Block) -> Option<()> {
    ir.retain_blocks(ir.block_region(block)?, |other| other != block);
    Some(())
}

fn replace_terminator(ir: &mut Ir, old: Op, new: NewOp) -> Option<()> {
    Builder::before(ir, old).add(new);
    ir.erase(old);
    Some(())
}
