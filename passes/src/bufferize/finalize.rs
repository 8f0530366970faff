//! `--finalizing-bufferize`: removes the conversions that partial bufferization left, and fails if a tensor remains.

use shakedown_core::{Builder, Code, Ir, Op, OpKind, Result};

use super::buffers::Buffers;
use super::scope::is_tensor;
use crate::pipeline::{Anchor, PassInfo};

pub static FINALIZING_BUFFERIZE: PassInfo = PassInfo {
    name: "finalizing-bufferize",
    summary: "fold leftover conversions between tensors and buffers, and refuse any tensor that remains",
    anchor: Anchor::Function,
    options: &[],
    run: |ir, function, _| finalize(ir, function),
};

/// Replaces each `to_buffer` of a `to_tensor` inside `function` by the buffer itself, a cast or a copy.
/// Any op that still takes or gives a tensor is then an error.
pub fn finalize(ir: &mut Ir, function: Op) -> Result<()> {
    let ops = ir.walk(function);
    for &op in &ops {
        if ir.kind(op) == OpKind::BufferizationToBuffer
            && let (&[tensor], &[result]) = (ir.operands(op), ir.results(op))
            && let Some(&[buffer]) =
                ir.defined_by(tensor, OpKind::BufferizationToTensor).map(|wrap| ir.operands(wrap))
            && buffer != result
        {
            let ty = ir.type_of(result);
            let buffer = Buffers { b: Builder::before(ir, op), alignment: None }.coerce(buffer, ty, true);
            ir.replace_op(op, &[buffer.map_err(|error| ir.blame(op, error))?]);
        }
    }
    for &op in &ops {
        if ir.kind(op) == OpKind::BufferizationToTensor
            && !ir.results(op).iter().any(|&result| ir.is_used(result))
        {
            ir.erase(op);
        }
    }
    let has_tensor =
        |&op: &Op| ir.operands(op).iter().chain(ir.results(op)).any(|&value| is_tensor(ir, value));
    let left: Vec<Op> = ops.into_iter().filter(|&op| !ir.is_erased(op)).filter(has_tensor).collect();
    if let Some(error) = left.iter().find_map(|&op| super::unbufferable_element(ir, op)) {
        return Err(error);
    }
    // A conversion is only a symptom of the op that needs it.
    let cause = left.iter().find(|&&op| ir.dialect(op) != "bufferization").or(left.first());
    cause.map_or(Ok(()), |&op| {
        Err(ir.refuse(op, Code::TensorsLeft, "still works on tensors; bufferize it before finalizing"))
    })
}
