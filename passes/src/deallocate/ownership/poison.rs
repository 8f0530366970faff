//! A poison memref may be returned, but neither copied nor freed. So where one can reach a return, a real buffer
//! takes its place, which poison allows.

use shakedown_core::types::MemRefType;
use shakedown_core::{Builder, Ir, NewOp, Op, OpKind, Result, Traits, Type, Value};

use crate::analysis::ViewFlow;
use crate::deallocate::clone::allocate_ranked;

pub fn replace_returned(ir: &mut Ir, function: Op) -> Result<()> {
    let ops = ir.walk_where(function, |op| !ir.has_trait(op, Traits::ISOLATED));
    let results = ops.iter().filter(|&&op| ir.kind(op) == OpKind::UbPoison).flat_map(|&op| ir.results(op));
    let poisons: Vec<Value> = results.copied().filter(|&value| ir.is_memref(ir.type_of(value))).collect();
    if poisons.is_empty() {
        return Ok(());
    }
    let returns = ir.regions(function).iter().flat_map(|&body| ir.exits(body));
    let returned = ViewFlow::new(ir, function).upstream(returns.flat_map(|exit| ir.operands(exit)).copied());
    for poison in poisons.into_iter().filter(|poison| returned.contains(poison)) {
        if let Some(op) = ir.defining_op(poison) {
            let ty = ir.type_of(poison);
            let buffer =
                smallest_buffer(&mut Builder::before(ir, op), ty).map_err(|error| ir.blame(op, error))?;
            ir.replace_op(op, &[buffer]);
        }
    }
    Ok(())
}

fn smallest_buffer(builder: &mut Builder, ty: Type) -> Result<Value> {
    let context = builder.ir.context();
    if let Some(unranked @ MemRefType { shape: None, .. }) = context.as_memref(ty) {
        let scalar =
            context.memref_from(MemRefType { shape: Some(Default::default()), ..unranked.clone() })?;
        let buffer = allocate_ranked(builder, &[], scalar)?;
        return Ok(builder.value(NewOp::new(OpKind::MemRefCast).operand(buffer), ty));
    }
    let sizes: Vec<Value> = context.dynamic_dims(ty).map(|_| builder.index(0)).collect();
    allocate_ranked(builder, &sizes, ty)
}
