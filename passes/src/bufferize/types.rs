//! Rules for buffer types: which one a tensor gets, and when one buffer can stand in for another.

use shakedown_core::dialects::memref::{
    collapsed_type, expanded_type, has_identity_layout, is_surely_collapsible, subview_type,
};
use shakedown_core::dialects::tensor::reassociation;
use shakedown_core::tables::IdSet;
use shakedown_core::types::{MemRefType, Strided, element_count};
use shakedown_core::{Attr, Code, Context, DYNAMIC, Diagnostic, Ir, Op, OpKind, Result, Shape, Type};

use super::analysis::Plan;
use super::{BufferizeOptions, LayoutChoice, SpaceChoice};

/// The buffer with the shape and elements of `shaped`, a tensor or a memref.
pub fn buffer_type(cx: &Context, shaped: Type, layout: Option<Attr>, space: Option<Attr>) -> Result<Type> {
    let memref = MemRefType {
        shape: cx.shape(shaped).map(Into::into),
        element: cx.element_or_self(shaped),
        layout,
        space,
    };
    cx.memref_from(memref).map_err(|error| {
        Diagnostic::refusal(
            Code::NoBufferType,
            format!("needs a buffer for '{}': {error}", cx.show_type(shaped)),
        )
    })
}

pub fn space_of(cx: &Context, buffer: Type) -> Option<Attr> {
    cx.as_memref(buffer)?.space
}

/// What a new allocation like `buffer` would be.
pub fn contiguous(cx: &Context, buffer: Type) -> Result<Type> {
    buffer_type(cx, buffer, None, space_of(cx, buffer))
}

/// `buffer` with a layout that says nothing.
pub fn fully_dynamic(cx: &Context, buffer: Type) -> Result<Type> {
    cx.with_layout(buffer, cx.rank(buffer).map(Strided::fully_dynamic))
}

/// `buffer` if views of it can be taken, and otherwise the copy of it that allows them.
pub fn strided(cx: &Context, buffer: Type) -> Result<Type> {
    if cx.strided_layout(buffer).is_some() { Ok(buffer) } else { contiguous(cx, buffer) }
}

/// A type that both buffers can be brought to.
pub fn join(cx: &Context, a: Type, b: Type) -> Result<Type> {
    if a == b {
        return Ok(a);
    }
    if space_of(cx, a) != space_of(cx, b) {
        let (a, b) = (cx.show_type(a), cx.show_type(b));
        return Err(Diagnostic::refusal(
            Code::MixedMemorySpaces,
            format!("joins buffers in different memory spaces: '{a}' and '{b}'"),
        ));
    }
    fully_dynamic(cx, a)
}

/// Whether a cast from `from` to `to` is legal, and its claim about the layout is true of every such buffer.
/// Their sizes are those of one tensor.
pub fn is_safe_cast(cx: &Context, from: Type, to: Type) -> bool {
    if !cx.is_legal_memref_cast(from, to) {
        return false;
    }
    let layout = |ty| cx.as_memref(ty).and_then(|memref| memref.layout);
    if cx.rank(to).is_none() || cx.rank(from).is_some() && layout(from) == layout(to) {
        return true;
    }
    let known = if cx.rank(from).is_some() {
        cx.strided_layout(from)
    } else {
        cx.rank(to).map(Strided::fully_dynamic)
    };
    let (Some(known), Some(claimed)) = (known, cx.strided_layout(to)) else { return false };
    // A dynamic stride of the identity layout is a claim too: that it is the product of the sizes after it.
    let is_free = |number: i64| number == DYNAMIC && layout(to).is_some();
    claimed
        .numbers()
        .zip(known.numbers())
        .all(|(claimed, known)| is_free(claimed) || claimed == known && known != DYNAMIC)
}

/// Whether the layout of `buffer` is known to put two elements in one place, so that it cannot hold every tensor.
pub fn has_overlap(cx: &Context, buffer: Type) -> bool {
    /// A layout that is not strided is tried on this many elements at most.
    const MOST_TRIED: i64 = 1 << 12;
    let (Some(shape), Some(layout)) =
        (cx.shape(buffer), cx.as_memref(buffer).and_then(|memref| memref.layout))
    else {
        return false;
    };
    // Any dynamic size may be two.
    let sizes: Shape = shape.iter().map(|&size| if size == DYNAMIC { 2 } else { size }).collect();
    if let Some(Strided { strides, .. }) = cx.strided_layout(buffer) {
        let steps = strides.iter().zip(&sizes).filter(|&(&stride, &size)| stride != DYNAMIC && size > 1);
        let mut steps: Vec<(i64, i64)> = steps.map(|(stride, &size)| (stride.abs(), size)).collect();
        steps.sort_unstable();
        let widen = |reach: i64, (stride, size): (i64, i64)| {
            (stride > reach).then(|| reach.saturating_add(stride.saturating_mul(size - 1)))
        };
        return steps.into_iter().try_fold(0, widen).is_none();
    }
    let mut places = IdSet::default();
    let is_taken = |mut number: i64| {
        let mut index = sizes.clone();
        index.iter_mut().rev().for_each(|size| (*size, number) = (number % *size, number / *size));
        cx.as_map(layout).and_then(|map| map.evaluate(&index)).is_some_and(|place| !places.insert(place))
    };
    (0..element_count(&sizes).unwrap_or(MOST_TRIED).min(MOST_TRIED))
        .filter(|_| !sizes.contains(&0))
        .any(is_taken)
}

/// The result of the view op `op` on the buffer `source`; `None` if that buffer must be copied first.
pub fn view_type(ir: &Ir, plan: &Plan, op: Op, source: Type, result: Type) -> Option<Type> {
    let (shape, space) = (ir.shape(result), space_of(ir, source));
    let layout = ir.as_memref(source)?.layout;
    match ir.kind(op) {
        OpKind::TensorExtractSlice => subview_type(ir, source, &ir.slice(op), shape?).ok(),
        OpKind::TensorExpandShape => expanded_type(ir, source, shape?, &reassociation(ir, op)).ok(),
        OpKind::TensorCollapseShape => {
            let groups = reassociation(ir, op);
            let is_contiguous =
                plan.undone_expansions.contains(&op) || is_surely_collapsible(ir, source, &groups);
            collapsed_type(ir, source, &groups).ok().filter(|_| is_contiguous)
        }
        OpKind::TensorReshape if has_identity_layout(ir, source) && ir.rank(source).is_some() => {
            buffer_type(ir, result, None, space).ok()
        }
        OpKind::TensorCast if ir.rank(source).is_none() => {
            fully_dynamic(ir, buffer_type(ir, result, None, space).ok()?).ok()
        }
        OpKind::TensorCast if shape.is_none() => {
            ir.strided_layout(source).and(buffer_type(ir, result, None, space).ok())
        }
        OpKind::TensorCast => buffer_type(ir, result, layout, space).ok(),
        _ => None,
    }
}

/// The result of the view op `op` on a copy of the buffer `source`.
pub fn view_of_copy_type(ir: &Ir, plan: &Plan, op: Op, source: Type, result: Type) -> Result<Type> {
    if ir.kind(op) == OpKind::TensorReshape {
        return buffer_type(ir, result, None, space_of(ir, source));
    }
    let error = || {
        Diagnostic::refusal(Code::NoViewType, format!("has no form as a view of '{}'", ir.show_type(source)))
    };
    view_type(ir, plan, op, contiguous(ir, source)?, result).ok_or_else(error)
}

/// Whether a view that cannot work in place copies what it selects, rather than all of its operand.
pub fn copies_its_result(ir: &Ir, op: Op, result: Type) -> bool {
    matches!(ir.kind(op), OpKind::TensorExtractSlice | OpKind::TensorCast) && ir.rank(result).is_some()
}

impl BufferizeOptions {
    /// A new buffer for `tensor`.
    pub(super) fn fresh_type(&self, cx: &Context, tensor: Type) -> Result<Type> {
        let space = match self.memory_space {
            SpaceChoice::Default => None,
            SpaceChoice::FromEncoding => cx.as_tensor(tensor).and_then(|tensor| tensor.encoding),
            SpaceChoice::MustInfer => {
                return Err(Diagnostic::refusal(
                    Code::UnknownMemorySpace,
                    format!(
                        "needs a buffer for '{}', whose memory space nothing states",
                        cx.show_type(tensor)
                    ),
                ));
            }
        };
        buffer_type(cx, tensor, None, space)
    }

    /// The buffer for a tensor that comes from elsewhere.
    pub(super) fn outside_type(&self, cx: &Context, tensor: Type, layout: LayoutChoice) -> Result<Type> {
        let fresh = self.fresh_type(cx, tensor)?;
        if layout == LayoutChoice::Identity { Ok(fresh) } else { fully_dynamic(cx, fresh) }
    }
}
