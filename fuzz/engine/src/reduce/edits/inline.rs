//! Edits that put the ops of a region, or of a called function, in place of the op that runs them.

use shakedown_core::analysis::SymbolTables;
use shakedown_core::ir::Mapping;
use shakedown_core::ops::Target;
use shakedown_core::{Block, Ir, Op, OpKind, Point, Traits, Value};

use super::Edit;
use super::stand_in::StandIn;

pub fn edits(ir: &Ir, op: Op) -> Vec<Edit> {
    if ir.kind(op) == OpKind::FuncCall {
        return vec![Edit::new(op, inline_call)];
    }
    let regions = if op == ir.root() { 0 } else { ir.regions(op).len() };
    (0..regions).map(|region| Edit::new(op, move |ir, op| inline_region(ir, op, region))).collect()
}

fn inline_call(ir: &mut Ir, call: Op) -> Option<()> {
    let callee = SymbolTables::default().resolve_attr(ir, call, "callee")?;
    only_block(ir, callee, 0)?;
    let copy = ir.clone_op(callee, &mut Mapping::default());
    let body = ir.body(copy)?;
    let passed = ir.arguments(body).iter().copied().zip(ir.operands(call).iter().copied()).collect();
    splice(ir, call, body, passed)
}

fn inline_region(ir: &mut Ir, op: Op, region: usize) -> Option<()> {
    let body = only_block(ir, op, region)?;
    let entry = ir.flows(op).into_iter().find(|flow| flow.sender == op && flow.target == Target::Block(body));
    let passed =
        entry.map(|flow| flow.receivers.iter().copied().zip(flow.sent(ir).iter().copied()).collect());
    splice(ir, op, body, passed.unwrap_or_default())
}

/// Replaces `op` with the ops of `body`, whose arguments get the values in `passed`, or stand-ins.
fn splice(ir: &mut Ir, op: Op, body: Block, passed: Vec<(Value, Value)>) -> Option<()> {
    for (argument, value) in passed {
        ir.replace_all_uses(argument, value);
    }
    for argument in ir.arguments(body).to_vec() {
        // A loop's first operand is its lower bound, which is in range where its step or end may not be.
        let fits_first =
            ir.operands(op).first().is_some_and(|&first| ir.type_of(first) == ir.type_of(argument));
        if fits_first { StandIn::Operand(0) } else { StandIn::Nearby }.replace(ir, argument, op)?;
    }
    let exit = ir.last_op(body).filter(|_| !ir.has_trait(op, Traits::NO_TERMINATOR));
    let mut yielded = exit.map(|exit| ir.operands(exit).to_vec()).unwrap_or_default();
    if let Some(exit) = exit {
        ir.erase(exit);
    }
    ir.move_ops(body, Point::Before(op));
    for result in ir.results(op).to_vec().into_iter().rev() {
        match yielded.pop().filter(|&value| ir.type_of(value) == ir.type_of(result)) {
            Some(value) => ir.replace_all_uses(result, value),
            None => StandIn::Nearby.replace(ir, result, op)?,
        }
    }
    ir.erase(op);
    Some(())
}

fn only_block(ir: &Ir, op: Op, region: usize) -> Option<Block> {
    if let [block] = ir.blocks(*ir.regions(op).get(region)?) { Some(*block) } else { None }
}
