//! `expand-realloc`: a buffer that must grow is copied to a new one, and any other is viewed at its new size.

use smallvec::smallvec;

use shakedown_core::dialects::arith::IntegerPredicate;
use shakedown_core::dialects::memref::subview_type;
use shakedown_core::ir::Slice;
use shakedown_core::{Builder, DYNAMIC, Ir, Mixed, NewOp, Op, OpKind, Result, Type, Value};

use super::build::{self, Condition};
use super::lower::require_room;

#[derive(Clone, Copy, Debug)]
pub struct ReallocOptions {
    /// Whether the old buffer is freed after the copy. Without this, a later deallocation pass must free it.
    pub emit_deallocs: bool,
}

/// Replaces each `memref.realloc` in `root`.
pub fn expand_realloc(ir: &mut Ir, root: Op, options: ReallocOptions) -> Result<()> {
    for realloc in ir.find_all(root, OpKind::MemRefRealloc) {
        require_room(ir, realloc)?;
        if let (Some(source), &[result]) = (ir.operand(realloc, "source"), ir.results(realloc)) {
            let ty = ir.type_of(result);
            let resized = expand(&mut Builder::before(ir, realloc), realloc, source, ty, options)?;
            ir.replace_op(realloc, &[resized]);
        }
    }
    Ok(())
}

fn expand(
    builder: &mut Builder,
    realloc: Op,
    source: Value,
    ty: Type,
    options: ReallocOptions,
) -> Result<Value> {
    let old_length = match length(builder.ir, builder.ir.type_of(source)) {
        DYNAMIC => {
            let first = builder.index(0);
            Mixed::Dynamic(build::dimension(builder, source, first))
        }
        known => Mixed::Static(known),
    };
    let given_length = builder.ir.operand(realloc, "dynamicResultSize");
    let new_length = given_length.map_or(Mixed::Static(length(builder.ir, ty)), Mixed::Dynamic);
    let (old, new) = (builder.materialize(old_length), builder.materialize(new_length));
    let grows = match (old_length, new_length) {
        (Mixed::Static(old), Mixed::Static(new)) => Condition::Known(old < new),
        _ => build::compare(builder, IntegerPredicate::UnsignedLess, old, new),
    };
    let grow = |builder: &mut Builder| {
        let alignment = builder.ir.attr(realloc, "alignment");
        let allocation = NewOp::new(OpKind::MemRefAlloc).operands(given_length).attr("alignment", alignment);
        let (larger, slice) = (builder.value(allocation, ty), prefix(old_length));
        let start_type = subview_type(builder.ir, ty, &slice, &[old_length.or_dynamic()])?;
        let start = NewOp::new(OpKind::MemRefSubview).operand(larger).slice(builder.ir, &slice);
        let start = builder.value(start, start_type);
        build::copy(builder, source, start);
        build::free_if(builder, Condition::Known(options.emit_deallocs), source);
        Ok(larger)
    };
    build::choose(builder, grows, grow, |builder| {
        let view = NewOp::new(OpKind::MemRefReinterpretCast).operand(source);
        Ok(builder.value(view.slice(builder.ir, &prefix(new_length)), ty))
    })
}

fn length(ir: &Ir, ty: Type) -> i64 {
    ir.shape(ty).and_then(<[i64]>::first).copied().unwrap_or(DYNAMIC)
}

fn prefix(length: Mixed) -> Slice {
    Slice {
        offsets: smallvec![Mixed::Static(0)],
        sizes: smallvec![length],
        strides: smallvec![Mixed::Static(1)],
    }
}
