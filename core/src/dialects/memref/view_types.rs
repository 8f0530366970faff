//! The type that a view of a memref has. Errors have no place; the caller blames an op.

use smallvec::smallvec;

use crate::dialects::shaped::show_sizes;
use crate::dialects::shaped::slices::dropped_where;
use crate::dialects::tensor::{collapsed_shape, dropped_dims};
use crate::ir::Slice;
use crate::types::{MemRefType, Strided, TensorType, add_sizes, multiply_sizes};
use crate::{AttrData, Context, DYNAMIC, Diagnostic, Mixed, Result, Shape, Type};

/// The result of `memref.subview`. `result_shape` is the sizes of `slice`, perhaps with ones left out.
/// The op takes [`Slice::for_subview`].
pub fn subview_type(cx: &Context, source: Type, slice: &Slice, result_shape: &[i64]) -> Result<Type> {
    let [offsets, sizes, steps] =
        [&slice.offsets, &slice.sizes, &slice.strides].map(|list| Mixed::statics(list));
    let (shape, layout) = strided(cx, source)?;
    let has_rank = [&offsets, &sizes, &steps].iter().all(|list| list.len() == shape.len());
    let Some(dropped) = dropped_dims(&sizes, result_shape).filter(|_| has_rank) else {
        let (sizes, wanted) = (show_sizes(&sizes), show_sizes(result_shape));
        return Err(misfit(
            cx,
            source,
            &format!("take a slice of sizes {sizes} with the shape {wanted} from"),
        ));
    };
    let Strided { offset, strides } = sliced_layout(&layout, &offsets, &steps);
    let strides = strides.into_iter().zip(dropped).filter_map(|(stride, gone)| (!gone).then_some(stride));
    view_of(cx, source, result_shape, Some(Strided { offset, strides: strides.collect() }))
}

/// The result of `memref.expand_shape`.
pub fn expanded_type(
    cx: &Context,
    source: Type,
    result_shape: &[i64],
    groups: &[Vec<usize>],
) -> Result<Type> {
    let (shape, layout) = strided(cx, source)?;
    if *collapsed_shape(result_shape, groups)? != *shape {
        return Err(misfit(cx, source, &format!("get the shape {} by expanding", show_sizes(result_shape))));
    }
    let layout = (!has_identity_layout(cx, source)).then(|| expanded_layout(&layout, result_shape, groups));
    view_of(cx, source, result_shape, layout)
}

/// The result of `memref.collapse_shape`. Dynamic strides get the benefit of the doubt, as in the verifier;
/// see [`is_surely_collapsible`].
pub fn collapsed_type(cx: &Context, source: Type, groups: &[Vec<usize>]) -> Result<Type> {
    let (shape, Strided { offset, strides }) = strided(cx, source)?;
    let result_shape = collapsed_shape(shape, groups)?;
    if has_identity_layout(cx, source) {
        return view_of(cx, source, &result_shape, None);
    }
    let may_be_equal = |a, b| a == b || a == DYNAMIC || b == DYNAMIC;
    if !groups.iter().all(|group| is_run(shape, &strides, group, may_be_equal)) {
        return Err(misfit(cx, source, "collapse dimensions that are not contiguous in"));
    }
    let strides = groups.iter().map(|group| group_stride(shape, &strides, group)).collect();
    view_of(cx, source, &result_shape, Some(Strided { offset, strides }))
}

/// Whether `memref.collapse_shape` is right for every buffer of type `source`, whatever its dynamic strides are.
pub fn is_surely_collapsible(cx: &Context, source: Type, groups: &[Vec<usize>]) -> bool {
    let Ok((shape, layout)) = strided(cx, source) else { return false };
    let are_equal = |a, b| a == b && a != DYNAMIC;
    collapsed_shape(shape, groups).is_ok()
        && (has_identity_layout(cx, source)
            || groups.iter().all(|group| is_run(shape, &layout.strides, group, are_equal)))
}

/// The tensor type with the shape and elements of `memref`.
pub fn contents_type(cx: &Context, memref: Type) -> Result<Type> {
    let (shape, element) = (cx.shape(memref).map(Shape::from), cx.element_or_self(memref));
    cx.tensor_from(TensorType { shape, element, encoding: None })
}

/// As in MLIR, `strided<[1]>` counts: it is the one strided layout whose affine map is the identity.
pub fn has_identity_layout(cx: &Context, ty: Type) -> bool {
    let is_identity = |layout| matches!(cx.attr_data(layout), AttrData::Strided(Strided { offset: 0, strides }) if strides[..] == [1]);
    cx.as_memref(ty).is_some_and(|memref| memref.layout.is_none_or(is_identity))
}

impl Slice {
    /// The same elements, named so that a `memref.subview` from `source` to `result` verifies.
    ///
    /// MLIR tells which dimensions are dropped by their strides, and can mistake a kept one for one of them. The
    /// step along a dropped dimension means nothing, so it is chosen to tell them apart.
    pub fn for_subview(&self, cx: &Context, source: Type, result: Type) -> Self {
        let (Ok((_, layout)), Ok((shape, claimed))) = (strided(cx, source), strided(cx, result)) else {
            return self.clone();
        };
        let sizes = Mixed::statics(&self.sizes);
        let strides_of = |slice: &Self| sliced_layout(&layout, &[], &Mixed::statics(&slice.strides)).strides;
        let is_clear = |slice: &Self| keeps_strides(&sizes, &strides_of(slice), &claimed.strides);
        let strides = strides_of(self);
        let matches =
            |dim: usize, kept: usize| sizes[dim] == shape[kept] && strides[dim] == claimed.strides[kept];
        let Some(dropped) = dropped_where(&sizes, shape.len(), matches).filter(|_| !is_clear(self)) else {
            return self.clone();
        };
        let with_step = |step| {
            let steps = self.strides.iter().zip(&dropped).map(|(&old, &gone)| if gone { step } else { old });
            Self { strides: steps.collect(), ..self.clone() }
        };
        // Only zero changes a dynamic stride.
        let steps = (1..=sizes.len() as i64 * sizes.len() as i64).chain([0]);
        steps.map(Mixed::Static).map(with_step).find(is_clear).unwrap_or_else(|| self.clone())
    }
}

/// Whether a slice with these `sizes` and `strides` leaves the strides `claimed`. Of the unit dimensions that share
/// a stride, MLIR drops the first ones.
pub(super) fn keeps_strides(sizes: &[i64], strides: &[i64], claimed: &[i64]) -> bool {
    let count = |list: &[i64], stride| list.iter().filter(|&&other| other == stride).count();
    let mut kept = Shape::new();
    for (dim, (&size, &stride)) in sizes.iter().zip(strides).enumerate() {
        let is_spare = || count(&kept, stride) + count(&strides[dim..], stride) > count(claimed, stride);
        if size != 1 || !is_spare() {
            kept.push(stride);
        }
    }
    *kept == *claimed
}

/// The layout of a slice, before any dimension is dropped.
pub(super) fn sliced_layout(source: &Strided, offsets: &[i64], steps: &[i64]) -> Strided {
    let scaled = |numbers: &[i64]| -> Shape {
        numbers.iter().zip(&source.strides).map(|(&number, &stride)| multiply_sizes(number, stride)).collect()
    };
    Strided { offset: scaled(offsets).into_iter().fold(source.offset, add_sizes), strides: scaled(steps) }
}

/// `groups` must be valid for `shape`.
pub(super) fn expanded_layout(source: &Strided, shape: &[i64], groups: &[Vec<usize>]) -> Strided {
    let mut strides: Shape = smallvec![1; shape.len()];
    for (group, mut stride) in groups.iter().zip(source.strides.iter().copied()) {
        for &dim in group.iter().rev() {
            strides[dim] = stride;
            stride = multiply_sizes(stride, shape[dim]);
        }
    }
    Strided { offset: source.offset, strides }
}

/// The stride of the innermost dimension of `group` whose size is not 1. A dynamic size may turn out to be 1,
/// and then an outer stride counts.
pub(super) fn group_stride(shape: &[i64], strides: &[i64], group: &[usize]) -> i64 {
    let innermost = group.iter().rposition(|&dim| shape[dim] != 1).unwrap_or(0);
    match group.get(innermost) {
        Some(&dim) if innermost == 0 || shape[dim] != DYNAMIC => strides[dim],
        _ => DYNAMIC,
    }
}

/// Whether each dimension of `group` steps over exactly those inside it, going by `equal`.
pub(super) fn is_run(shape: &[i64], strides: &[i64], group: &[usize], equal: fn(i64, i64) -> bool) -> bool {
    let mut dims = group.iter().rev().filter(|&&dim| shape[dim] != 1);
    let Some(&innermost) = dims.next() else { return true };
    let mut extent = multiply_sizes(group_stride(shape, strides, group), shape[innermost]);
    dims.all(|&dim| {
        let follows = equal(strides[dim], extent);
        extent = multiply_sizes(extent, shape[dim]);
        follows
    })
}

fn strided(cx: &Context, source: Type) -> Result<(&[i64], Strided)> {
    let found = cx.shape(source).zip(cx.strided_layout(source));
    found.ok_or_else(|| {
        Diagnostic::unplaced(format!("needs a strided memref, not '{}'", cx.show_type(source)))
    })
}

/// A memref with the elements and memory space of `source`.
fn view_of(cx: &Context, source: Type, shape: &[i64], layout: Option<Strided>) -> Result<Type> {
    let space = cx.as_memref(source).and_then(|memref| memref.space);
    let element = cx.element_or_self(source);
    let plain = cx.memref_from(MemRefType { shape: Some(shape.into()), element, layout: None, space })?;
    if layout.is_none() { Ok(plain) } else { cx.with_layout(plain, layout) }
}

fn misfit(cx: &Context, source: Type, action: &str) -> Diagnostic {
    Diagnostic::unplaced(format!("cannot {action} '{}'", cx.show_type(source)))
}
