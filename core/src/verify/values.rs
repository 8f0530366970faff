//! Whether each operand is defined where it is used, and whether values that cross an edge fit.

use crate::analysis::Dominance;
use crate::ops::{Flow, Target};
use crate::{Block, Ir, Op, Owner, Result, Traits, Value, ensure};

pub(super) fn check_operands(ir: &Ir, op: Op, dominance: &Dominance) -> Result<()> {
    for (position, &value) in ir.operands(op).iter().enumerate() {
        if let Some(problem) = find_problem(ir, op, value, dominance) {
            let error = ir.error(op, format_args!("operand #{position} {problem}"));
            return Err(error.with_note(ir.value_loc(value), "it is defined here"));
        }
    }
    Ok(())
}

pub(super) fn check_flows(ir: &Ir, op: Op) -> Result<()> {
    if ir.def(op).flows.is_none() {
        return Ok(());
    }
    for flow in ir.flows(op) {
        let (sent, wanted) = (flow.sent(ir), flow.receivers.len());
        ensure!(
            ir,
            flow.sender,
            sent.len() == wanted,
            "passes {} values to {}, where {wanted} are needed",
            sent.len(),
            describe_target(ir, op, &flow)
        );
        for (position, (&value, &receiver)) in sent.iter().zip(&flow.receivers).enumerate() {
            let (ty, wanted) = (ir.type_of(value), ir.type_of(receiver));
            ensure!(
                ir,
                flow.sender,
                ty == wanted,
                "passes {} as value #{position} to {}, where {} is needed",
                ir.show_type(ty),
                describe_target(ir, op, &flow),
                ir.show_type(wanted)
            );
        }
    }
    Ok(())
}

/// Completes "operand #N ...".
fn find_problem(ir: &Ir, op: Op, value: Value, dominance: &Dominance) -> Option<&'static str> {
    let Some(block) = ir.defining_block(value).filter(|_| is_held_by_owner(ir, value)) else {
        return Some("has been removed from the program");
    };
    if ir.parent_block(op) == Some(block) {
        if ir.defining_op(value).is_none_or(|definition| ir.is_before(definition, op)) {
            return None;
        }
    } else {
        let mut user = op;
        while ir.parent_region(user) != ir.block_region(block) {
            match ir.parent_op(user).filter(|&parent| parent != ir.root()) {
                Some(parent) if !ir.has_trait(parent, Traits::ISOLATED) => user = parent,
                _ => return Some("is defined in a region that this op cannot see into"),
            }
        }
    }
    // As in MLIR, order means nothing in a block that is never reached.
    let is_legal = dominance.is_available(ir, value, op)
        || ir.parent_block(op).is_some_and(|block| !is_reached(ir, block, dominance));
    (!is_legal).then_some("does not dominate this use")
}

fn is_held_by_owner(ir: &Ir, value: Value) -> bool {
    let siblings = match ir.owner(value) {
        Owner::Op(op) if ir.is_erased(op) => return false,
        Owner::Op(op) => ir.results(op),
        Owner::Block(block) => ir.arguments(block),
    };
    siblings.get(ir.position(value)) == Some(&value)
}

fn is_reached(ir: &Ir, block: Block, dominance: &Dominance) -> bool {
    ir.block_region(block).is_some_and(|region| dominance.cfg(ir, region).number(block).is_some())
}

fn describe_target(ir: &Ir, op: Op, flow: &Flow) -> String {
    let Target::Block(block) = flow.target else { return format!("the results of '{}'", ir.op_name(op)) };
    match ir.regions(op).iter().position(|&region| Some(region) == ir.block_region(block)) {
        Some(number) => format!("region #{number} of '{}'", ir.op_name(op)),
        None => "its successor".into(),
    }
}
