//! `convert-bufferization-to-memref`: a clone becomes an allocation of its exact type and alignment, and a copy.

use smallvec::smallvec;

use shakedown_core::ir::{MixedList, Slice, Values};
use shakedown_core::types::{MemRefType, Strided};
use shakedown_core::{
    Builder, Code, DYNAMIC, Diagnostic, Ir, Mixed, NewOp, Op, OpKind, Result, Traits, Type, Value,
};

use super::build;
use super::lower::{lower_deallocations, require_room};
use crate::analysis::{Callees, Provenance};

/// Replaces each `bufferization.clone` and `bufferization.dealloc` in `root` with ops of the memref dialect.
pub fn convert_bufferization_to_memref(ir: &mut Ir, root: Op) -> Result<()> {
    convert(ir, root, &Callees::new(ir))
}

pub(super) fn convert(ir: &mut Ir, root: Op, callees: &Callees) -> Result<()> {
    let clones = ir.find_all(root, OpKind::BufferizationClone);
    if !clones.is_empty() {
        let provenance = Provenance::new(ir, root, callees);
        for (clone, alignment) in with_alignments(ir, &provenance, &clones) {
            expand(ir, clone, alignment)?;
        }
    }
    lower_deallocations(ir, root)
}

/// Sees that the `clones` which stand in for returned buffers are as good as those. A clone cannot state an alignment,
/// so one that needs it is expanded now.
pub(super) fn keep_kind_of_memory(ir: &mut Ir, root: Op, callees: &Callees, clones: &[Op]) -> Result<()> {
    if clones.is_empty() {
        return Ok(());
    }
    let provenance = Provenance::new(ir, root, callees);
    for &clone in clones {
        if let Some(allocation) = provenance.device_allocation(ir.operands(clone)[0]) {
            let message =
                "this may return device memory, but its caller gets a copy on the host, which it must free";
            let error = Diagnostic::refusal(Code::DeviceMemoryReturned, message).or_at(ir.loc(clone));
            return Err(error.with_note(ir.loc(allocation), "the memory is allocated here"));
        }
    }
    let aligned =
        with_alignments(ir, &provenance, clones).into_iter().filter(|(_, alignment)| alignment.is_some());
    aligned.into_iter().try_for_each(|(clone, alignment)| expand(ir, clone, alignment))
}

fn with_alignments(ir: &Ir, provenance: &Provenance, clones: &[Op]) -> Vec<(Op, Option<i64>)> {
    clones.iter().map(|&clone| (clone, provenance.alignment(ir, ir.operands(clone)[0]))).collect()
}

fn expand(ir: &mut Ir, clone: Op, alignment: Option<i64>) -> Result<()> {
    require_room(ir, clone)?;
    let (&[source], &[result]) = (ir.operands(clone), ir.results(clone)) else { return Ok(()) };
    let ty = ir.type_of(result);
    let builder = &mut Builder::before(ir, clone);
    let target = allocate_like(builder, source, ty).map_err(|error| builder.ir.blame(clone, error))?;
    build::copy(builder, source, target);
    let viewed = |&view: &Op| ir.defining_op(*ir.operands(view).first()?);
    let allocation =
        std::iter::successors(ir.defining_op(target), viewed).find(|&op| ir.kind(op) == OpKind::MemRefAlloc);
    if let Some((allocation, bytes)) = allocation.zip(alignment) {
        ir.set_attr(allocation, "alignment", ir.integer_attr(bytes, Type::I64));
    }
    ir.replace_op(clone, &[target]);
    Ok(())
}

/// New memory of type `ty`, with the sizes of `source`.
fn allocate_like(builder: &mut Builder, source: Value, ty: Type) -> Result<Value> {
    let context = builder.ir.context();
    let source_type = builder.ir.type_of(source);
    if !context.shapes_agree(source_type, ty) || context.element_type(source_type) != context.element_type(ty)
    {
        return Err(Diagnostic::refusal(
            Code::CloneChangesType,
            "changes the sizes or the element type, which no copy can do",
        ));
    }
    if context.rank(ty).is_none() {
        let (Some(shape), Some(unranked)) = (context.shape(source_type), context.as_memref(ty)) else {
            return allocate_unranked(builder, source, ty);
        };
        let ranked = context.memref_from(MemRefType { shape: Some(shape.into()), ..*unranked })?;
        let buffer = allocate_like(builder, source, ranked)?;
        return Ok(builder.value(NewOp::new(OpKind::MemRefCast).operand(buffer), ty));
    }
    let size = |dimension: usize| {
        let dimension = builder.index(dimension as i64);
        build::dimension(builder, source, dimension)
    };
    let sizes: Values = context.dynamic_dims(ty).map(size).collect();
    allocate_ranked(builder, &sizes, ty)
}

/// New memory of the ranked type `ty`, whatever its strided layout, with these dynamic `sizes`.
pub(super) fn allocate_ranked(builder: &mut Builder, sizes: &[Value], ty: Type) -> Result<Value> {
    let context = builder.ir.context();
    let shape = context.shape(ty).unwrap_or_default();
    let plain = context.with_layout(ty, None)?;
    let layout = context.strided_layout(ty);
    if plain == ty || layout.as_ref().is_some_and(|layout| admits_row_major(layout, shape)) {
        let buffer = builder.value(NewOp::new(OpKind::MemRefAlloc).operands(sizes), plain);
        let cast = NewOp::new(OpKind::MemRefCast).operand(buffer);
        return Ok(if plain == ty { buffer } else { builder.value(cast, ty) });
    }
    match layout {
        Some(layout) if layout.numbers().all(|number| number >= 0 || number == DYNAMIC) => {
            allocate_strided(builder, &layout, Mixed::merge(shape, sizes), ty)
        }
        _ => Err(Diagnostic::refusal(
            Code::UnallocatableLayout,
            format!("needs new memory, but no allocation has the layout of '{}'", context.show_type(ty)),
        )),
    }
}

/// Whether a cast from a plain allocation to `layout` is true whatever the dynamic sizes are.
fn admits_row_major(layout: &Strided, shape: &[i64]) -> bool {
    layout
        .numbers()
        .zip(Strided::contiguous(shape).numbers())
        .all(|(wanted, given)| wanted == DYNAMIC || wanted == given)
}

/// Room for the static offset and strides of `layout`. Each dynamic stride steps over all that is laid out before it.
fn allocate_strided(builder: &mut Builder, layout: &Strided, sizes: MixedList, ty: Type) -> Result<Value> {
    let mut strides: MixedList = layout.strides.iter().copied().map(Mixed::Static).collect();
    let mut dimensions: Vec<usize> = (0..sizes.len()).rev().collect();
    dimensions.sort_by_key(|&dimension| layout.strides[dimension] == DYNAMIC);
    let (one, mut extent) = (builder.index(1), builder.index(1));
    for dimension in dimensions {
        if layout.strides[dimension] == DYNAMIC {
            strides[dimension] = Mixed::Dynamic(extent);
        }
        let (size, stride) = (builder.materialize(sizes[dimension]), builder.materialize(strides[dimension]));
        let at_least_one = builder.binary(OpKind::ArithMaxsi, size, one);
        let steps = builder.binary(OpKind::ArithSubi, at_least_one, one);
        let reach = builder.binary(OpKind::ArithMuli, steps, stride);
        extent = builder.binary(OpKind::ArithAddi, extent, reach);
    }
    let start = builder.index(layout.offset.max(0));
    let offset = if layout.offset == DYNAMIC { Mixed::Dynamic(start) } else { Mixed::Static(layout.offset) };
    let count = builder.binary(OpKind::ArithAddi, start, extent);
    let buffer = allocate_flat(builder, count, ty)?;
    let view = NewOp::new(OpKind::MemRefReinterpretCast).operand(buffer);
    Ok(builder.value(view.slice(builder.ir, &Slice { offsets: smallvec![offset], sizes, strides }), ty))
}

fn allocate_unranked(builder: &mut Builder, source: Value, ty: Type) -> Result<Value> {
    let (zero, one) = (builder.index(0), builder.index(1));
    let rank = builder.value(NewOp::new(OpKind::MemRefRank).operand(source), Type::INDEX);
    let shape_type = builder.ir.memref_type(&[DYNAMIC], Type::INDEX)?;
    // Only the first block of a function is sure to run once, so that the stack cannot grow.
    let block = builder.ir.defining_block(rank);
    let function = block
        .and_then(|it| builder.ir.block_owner(it))
        .filter(|&op| builder.ir.has_trait(op, Traits::FUNCTION));
    let runs_once = function.is_some_and(|function| builder.ir.body(function) == block);
    let kind = if runs_once { OpKind::MemRefAlloca } else { OpKind::MemRefAlloc };
    let shape = builder.value(NewOp::new(kind).operand(rank), shape_type);
    let count = build::fold_range(builder, [zero, rank], one, |builder, dimension, count| {
        let size = build::dimension(builder, source, dimension);
        build::store(builder, size, shape, dimension);
        builder.binary(OpKind::ArithMuli, count, size)
    });
    let buffer = allocate_flat(builder, count, ty)?;
    let unranked = builder.value(NewOp::new(OpKind::MemRefReshape).operand(buffer).operand(shape), ty);
    if !runs_once {
        builder.add(NewOp::new(OpKind::MemRefDealloc).operand(shape));
    }
    Ok(unranked)
}

/// `count` elements of the kind that `ty` holds, in its memory space.
fn allocate_flat(builder: &mut Builder, count: Value, ty: Type) -> Result<Value> {
    let flat = builder.ir.memref_from(MemRefType {
        shape: Some(smallvec![DYNAMIC]),
        element: builder.ir.element_or_self(ty),
        layout: None,
        space: builder.ir.as_memref(ty).and_then(|memref| memref.space),
    })?;
    Ok(builder.value(NewOp::new(OpKind::MemRefAlloc).operand(count), flat))
}
