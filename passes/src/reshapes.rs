//! Undoing an expansion or a collapse, so that its source can be computed where its result is wanted.

use shakedown_core::{Ir, NewOp, Op, OpKind, Type, Value};

/// An op, with no result yet, that takes `reshaped` back to the static shape of the source of `reshape`.
pub fn inverse_reshape(ir: &Ir, reshape: Op, reshaped: Value) -> NewOp {
    use OpKind::*;
    let expansion = |kind| {
        let sizes = ir.shape(ir.type_of(ir.operands(reshape)[0])).unwrap_or_default();
        NewOp::new(kind).attr("static_output_shape", ir.dense_array_attr(Type::I64, sizes.iter().copied()))
    };
    let new = match ir.kind(reshape) {
        TensorCollapseShape => expansion(TensorExpandShape),
        MemRefCollapseShape => expansion(MemRefExpandShape),
        TensorExpandShape => NewOp::new(TensorCollapseShape),
        _ => NewOp::new(MemRefCollapseShape),
    };
    new.operand(reshaped).attr("reassociation", ir.attr(reshape, "reassociation"))
}
