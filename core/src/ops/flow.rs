//! Control-flow edges and the values that they carry, for branches and for ops with regions alike.

use std::ops::Range;

use smallvec::SmallVec;

use crate::ir::Values;
use crate::{Block, Ir, Op, Value};

/// One edge: the operands of `sender` in `operands` become `receivers`. In a verified program the two lists
/// are equally long and their types are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    /// The branch, the op with regions itself, or a terminator in one of its regions.
    pub sender: Op,
    pub operands: Range<usize>,
    pub target: Target,
    /// Arguments of the target block (without induction variables), or results of the op with regions.
    pub receivers: Values,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Block(Block),
    /// Whatever follows the op with regions.
    Results,
}

pub type Flows = SmallVec<[Flow; 4]>;

impl Flow {
    /// An edge to `block`, whose first `skipped` arguments get their values some other way.
    pub fn to_block(ir: &Ir, sender: Op, operands: Range<usize>, block: Block, skipped: usize) -> Self {
        let receivers = ir.arguments(block).get(skipped..).unwrap_or_default().into();
        Self { sender, operands, target: Target::Block(block), receivers }
    }

    pub fn to_results(ir: &Ir, sender: Op, operands: Range<usize>, op: Op) -> Self {
        Self { sender, operands, target: Target::Results, receivers: ir.results(op).into() }
    }

    pub fn sent<'ir>(&self, ir: &'ir Ir) -> &'ir [Value] {
        ir.operands(self.sender).get(self.operands.clone()).unwrap_or_default()
    }
}

impl Ir {
    /// For a branch, one edge for each successor, in order. For an op such as `scf.for`, every edge into, between
    /// and out of its regions, and the edge that skips them if there is one. None for an op with no such hook.
    pub fn flows(&self, op: Op) -> Flows {
        self.def(op).flows.map(|flows| flows(self, op)).unwrap_or_default()
    }
}
