//! Lays the ops of a unit (a function, or the ops directly in a module) out on one line of points.
//!
//! Regions lie inside their op and blocks in reverse postorder, so a definition comes before all its uses.
//! Blocks that are never reached get no points.

use cranelift_entity::SecondaryMap;
use shakedown_core::analysis::Dominance;
use shakedown_core::{Block, Ir, Op, Owner, Traits, Value};

pub type Time = u32;

/// The points from `start` up to, and without, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: Time,
    pub end: Time,
}

impl Span {
    /// When an op writes: after it has begun to read, and before its regions run.
    pub fn write(self) -> Time {
        self.start + 1
    }

    /// When the regions of an op begin.
    pub fn inside(self) -> Time {
        self.start + 2
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Enter(Op),
    Block(Block),
    Leave(Op),
}

#[derive(Default)]
pub struct Timeline {
    pub dominance: Dominance,
    ops: SecondaryMap<Op, Span>,
    blocks: SecondaryMap<Block, Span>,
}

enum Pending {
    Op(Op),
    EndOfOp(Op),
    Block(Block),
    EndOfBlock(Block),
}

impl Timeline {
    /// Numbers what is inside `unit`, and returns it in order. Isolated ops in it are units of their own.
    pub fn lay_out(&mut self, ir: &Ir, unit: Op) -> Vec<Step> {
        let (mut steps, mut pending, mut now) = (Vec::new(), Vec::new(), 0);
        self.push_blocks(ir, unit, &mut pending);
        while let Some(next) = pending.pop() {
            match next {
                Pending::Op(op) => {
                    self.ops[op].start = now;
                    now = self.ops[op].inside();
                    pending.extend(ir.next_op(op).map(Pending::Op));
                    pending.push(Pending::EndOfOp(op));
                    if !ir.regions(op).is_empty() && !ir.has_trait(op, Traits::ISOLATED) {
                        steps.push(Step::Enter(op));
                        self.push_blocks(ir, op, &mut pending);
                    }
                }
                Pending::EndOfOp(op) => {
                    self.ops[op].end = now;
                    steps.push(Step::Leave(op));
                }
                Pending::Block(block) => {
                    self.blocks[block].start = now;
                    steps.push(Step::Block(block));
                    pending.push(Pending::EndOfBlock(block));
                    pending.extend(ir.first_op(block).map(Pending::Op));
                }
                Pending::EndOfBlock(block) => self.blocks[block].end = now,
            }
        }
        steps
    }

    pub fn op(&self, op: Op) -> Span {
        self.ops[op]
    }

    pub fn block(&self, block: Block) -> Span {
        self.blocks[block]
    }

    pub fn is_reached(&self, op: Op) -> bool {
        self.ops[op].end > 0
    }

    pub fn defined_at(&self, ir: &Ir, value: Value) -> Time {
        match ir.owner(value) {
            Owner::Op(op) => self.op(op).end,
            Owner::Block(block) => self.block(block).start,
        }
    }

    fn push_blocks(&self, ir: &Ir, op: Op, pending: &mut Vec<Pending>) {
        for &region in ir.regions(op).iter().rev() {
            match ir.blocks(region) {
                [] => {}
                &[only] => pending.push(Pending::Block(only)),
                _ => pending
                    .extend(self.dominance.cfg(ir, region).order.iter().rev().copied().map(Pending::Block)),
            }
        }
    }
}
