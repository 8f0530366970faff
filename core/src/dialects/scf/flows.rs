//! The edges into, between and out of the regions of structured ops. The `affine` dialect shares them.

use std::ops::Range;

use smallvec::smallvec;

use crate::ops::{Flow, Flows, Target};
use crate::{Block, Ir, Op, OpKind, Value};

/// An op that runs one of its regions once. An empty region stands for skipping them.
pub fn alternatives(ir: &Ir, op: Op) -> Flows {
    let none = ir.operands(op).len()..ir.operands(op).len();
    let mut flows = Flows::new();
    for &region in ir.regions(op) {
        flows.push(match ir.blocks(region).first() {
            Some(&entry) => Flow::to_block(ir, op, none.clone(), entry, 0),
            None => Flow::to_results(ir, op, none.clone(), op),
        });
        let yields =
            ir.exits(region).filter(|&exit| !matches!(ir.kind(exit), OpKind::Opaque | OpKind::UbUnreachable));
        flows.extend(yields.map(|exit| Flow::to_results(ir, exit, all_operands(ir, exit), op)));
    }
    flows
}

/// A loop with one induction variable, which carries values that start as the operand group `inits`.
pub fn counted_loop(ir: &Ir, op: Op, inits: &str) -> Flows {
    let Some((body, end)) = block_and_end(ir, op, 0) else { return Flows::new() };
    let inits = ir.group_range(op, inits);
    smallvec![
        Flow::to_block(ir, op, inits.clone(), body, 1),
        Flow::to_results(ir, op, inits, op),
        Flow::to_block(ir, end, all_operands(ir, end), body, 1),
        Flow::to_results(ir, end, all_operands(ir, end), op),
    ]
}

pub fn while_loop(ir: &Ir, op: Op) -> Flows {
    let (Some((before, condition)), Some((after, end))) =
        (block_and_end(ir, op, 0), block_and_end(ir, op, 1))
    else {
        return Flows::new();
    };
    let forwarded = 1..ir.operands(condition).len();
    smallvec![
        Flow::to_block(ir, op, all_operands(ir, op), before, 0),
        Flow::to_block(ir, condition, forwarded.clone(), after, 0),
        Flow::to_results(ir, condition, forwarded, op),
        Flow::to_block(ir, end, all_operands(ir, end), before, 0),
    ]
}

/// The shared outputs reach the body and, with what the iterations insert, the results.
pub fn forall(ir: &Ir, op: Op) -> Flows {
    let Some(body) = ir.body(op) else { return Flows::new() };
    let (outputs, rank) = (ir.group_range(op, "outputs"), ir.integers(op, "staticLowerBound").len());
    smallvec![Flow::to_block(ir, op, outputs.clone(), body, rank), Flow::to_results(ir, op, outputs, op)]
}

/// Besides the edges of the loop itself, each reduction has edges that carry just one value: to its first
/// argument from the initial value and from its own last result, and to its second from the iteration.
pub fn parallel(ir: &Ir, op: Op) -> Flows {
    let Some((body, reduce)) = block_and_end(ir, op, 0) else { return Flows::new() };
    let inits = ir.group_range(op, "initVals");
    let mut flows: Flows = smallvec![
        Flow::to_block(ir, op, inits.end..inits.end, body, ir.arguments(body).len()),
        Flow::to_results(ir, op, inits.clone(), op),
    ];
    let single = |sender, at: usize, target, receiver: Value| Flow {
        sender,
        operands: at..at + 1,
        target,
        receivers: smallvec![receiver],
    };
    for (number, (init, &result)) in inits.zip(ir.results(op)).enumerate() {
        let Some((block, end)) = block_and_end(ir, reduce, number) else { continue };
        let &[total, next] = ir.arguments(block) else { continue };
        flows.extend([
            single(op, init, Target::Block(block), total),
            single(reduce, number, Target::Block(block), next),
            single(end, 0, Target::Block(block), total),
            single(end, 0, Target::Results, result),
        ]);
    }
    flows
}

/// The entry block of a region of `op`, and its last op.
pub fn block_and_end(ir: &Ir, op: Op, region: usize) -> Option<(Block, Op)> {
    let block = ir.entry_block(op, region)?;
    Some((block, ir.last_op(block)?))
}

fn all_operands(ir: &Ir, op: Op) -> Range<usize> {
    0..ir.operands(op).len()
}
