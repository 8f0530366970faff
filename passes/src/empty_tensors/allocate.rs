//! `empty-tensor-to-alloc-tensor`. An unused `bufferization.alloc_tensor` would still be allocated, so dead code
//! goes first.

use shakedown_core::tables::IdSet;

use shakedown_core::{Builder, DYNAMIC, Ir, NewOp, Op, OpKind, Traits};

use super::is_pure;
use crate::pipeline::{Anchor, PassInfo};

pub static EMPTY_TENSOR_TO_ALLOC_TENSOR: PassInfo = PassInfo {
    name: "empty-tensor-to-alloc-tensor",
    summary: "Replace each tensor.empty by bufferization.alloc_tensor",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, root, _| {
        empty_tensor_to_alloc_tensor(ir, root);
        Ok(())
    },
};

/// Replaces each `tensor.empty` inside `root` that is needed, and erases unused ops that have no effect.
pub fn empty_tensor_to_alloc_tensor(ir: &mut Ir, root: Op) {
    let mut has_effects = IdSet::default();
    // Backwards, so that users and nested ops come before the ops that they keep alive.
    for op in ir.walk(root).into_iter().skip(1).rev() {
        fold_static_size(ir, op);
        if has_effects.contains(&op) || !is_pure(ir, op) {
            has_effects.extend(ir.parent_op(op));
        } else if !ir.has_trait(op, Traits::TERMINATOR)
            && !ir.results(op).iter().any(|&result| ir.is_used(result))
        {
            ir.erase(op);
        } else if ir.kind(op) == OpKind::TensorEmpty {
            let allocation = NewOp::new(OpKind::BufferizationAllocTensor).operands(ir.operands(op));
            let ty = ir.type_of(ir.results(op)[0]);
            let tensor = Builder::before(ir, op).value(allocation, ty);
            ir.replace_op(op, &[tensor]);
        }
    }
}

/// A `tensor.dim` whose answer is in the type does not need its tensor.
fn fold_static_size(ir: &mut Ir, op: Op) {
    let (OpKind::TensorDim, &[tensor, dim], &[result]) = (ir.kind(op), ir.operands(op), ir.results(op))
    else {
        return;
    };
    let dim = ir.constant_integer(dim).and_then(|dim| usize::try_from(dim).ok());
    let size = dim.and_then(|dim| ir.shape(ir.type_of(tensor))?.get(dim).copied());
    if let Some(size) = size.filter(|&size| size != DYNAMIC && ir.is_used(result)) {
        let constant = Builder::before(ir, op).index(size);
        ir.replace_all_uses(result, constant);
    }
}
