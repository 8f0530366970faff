//! Arguments that a function frees by hand. Its callers must not pass it a buffer that is freed for them.

use shakedown_core::tables::IdSet;
use shakedown_core::{Code, Ir, Op, OpKind, Result, Value};

use super::buffers::{Buffers, MANUAL};
use super::calls::Calls;

pub enum FreedArguments {
    At(IdSet<usize>),
    Any,
}

impl Default for FreedArguments {
    fn default() -> Self {
        Self::At(IdSet::default())
    }
}

impl FreedArguments {
    /// Those of the function of `buffers`. Fails if a callee may free a buffer that this function owns.
    pub fn of(ir: &Ir, buffers: &Buffers, calls: &Calls) -> Result<Self> {
        let mut freed = Vec::new();
        for &op in &buffers.flow.ops {
            freed.extend(freed_by_hand(ir, op));
            let Some(habits) = calls.habits(ir, op) else { continue };
            let operands = ir.operands(op).iter().enumerate();
            for (_, &operand) in operands.filter(|&(position, _)| habits.frees.includes(position)) {
                if buffers.may_be_owned(operand) {
                    let message = format_args!(
                        "passes a buffer that is freed here to a function that may free it too; mark its allocation '{MANUAL}'"
                    );
                    return Err(ir.refuse(op, Code::CalleeMayFree, message));
                }
                freed.push(operand);
            }
        }
        let freed = buffers.flow.upstream(freed);
        let arguments = ir.body(buffers.function).map_or(&[][..], |entry| ir.arguments(entry));
        Ok(Self::At((0..arguments.len()).filter(|&at| freed.contains(&arguments[at])).collect()))
    }

    /// What to expect of a function that is not known, and whose ops are among `ops`.
    pub fn assumed(ir: &Ir, ops: &[Op]) -> Self {
        let is_allocation = |value| {
            ir.defined_by(value, OpKind::MemRefAlloc).or(ir.defined_by(value, OpKind::GpuAlloc)).is_some()
        };
        if ops.iter().filter_map(|&op| freed_by_hand(ir, op)).all(is_allocation) {
            Self::default()
        } else {
            Self::Any
        }
    }

    fn includes(&self, position: usize) -> bool {
        match self {
            Self::At(positions) => positions.contains(&position),
            Self::Any => true,
        }
    }
}

fn freed_by_hand(ir: &Ir, op: Op) -> Option<Value> {
    let frees = matches!(ir.kind(op), OpKind::MemRefDealloc | OpKind::GpuDealloc);
    ir.operands(op).last().copied().filter(|_| frees)
}
