//! A tensor with dynamic sizes may be collapsed to rank zero, or expanded from it, and a memref may not. So such a
//! reshape first gets a cast that says what it implies: that all those sizes are one.

use shakedown_core::dialects::tensor::reassociation;
use shakedown_core::types::TensorType;
use shakedown_core::{Builder, Ir, NewOp, Op, OpKind, Type, Use};

use super::scope::Scope;

/// Returns whether anything changed.
pub fn make_static(ir: &mut Ir, scope: &Scope) -> bool {
    let mut has_changed = false;
    for &op in &scope.ops {
        let is_reshape = matches!(ir.kind(op), OpKind::TensorCollapseShape | OpKind::TensorExpandShape);
        if is_reshape && !ir.is_erased(op) && scope.converts(op) && reassociation(ir, op).is_empty() {
            has_changed |= add_cast(ir, op).is_some();
        }
    }
    has_changed
}

fn add_cast(ir: &mut Ir, op: Op) -> Option<()> {
    let (source, result) = (ir.used_value(Use { op, index: 0 }), *ir.results(op).first()?);
    let is_collapse = ir.kind(op) == OpKind::TensorCollapseShape;
    let dynamic =
        Some(ir.type_of(if is_collapse { source } else { result })).filter(|&ty| !ir.has_static_shape(ty))?;
    let ones = vec![1; ir.rank(dynamic)?];
    let unit =
        ir.tensor_from(TensorType { shape: Some(ones[..].into()), ..ir.as_tensor(dynamic)?.clone() }).ok()?;
    let cast = NewOp::new(OpKind::TensorCast);
    if is_collapse {
        let view = Builder::before(ir, op).value(cast.operand(source), unit);
        ir.set_operand(op, 0, view);
    } else {
        let view = Builder::after(ir, op).value(cast.operand(result), dynamic);
        ir.replace_uses_where(result, view, |ir, at| Some(at.op) != ir.defining_op(view));
        ir.set_type(result, unit);
        ir.set_operands(op, &[source]);
        ir.set_attr(op, "static_output_shape", ir.dense_array_attr(Type::I64, ones));
    }
    Some(())
}
