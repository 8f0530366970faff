//! Ops that name a part of a tensor or memref by offsets, sizes and strides.

use smallvec::SmallVec;

use super::{require_mixed, sizes};
use crate::ops::OpDef;
use crate::ops::attr_rules::I64_ARRAY;
use crate::ops::type_rules::INDEX;
use crate::{DYNAMIC, Ir, Op, Result, Traits, Type, ensure};

/// For each of a slice's `sizes`, whether a rank-reducing slice of shape `reduced` leaves it out; `None` if
/// leaving out ones cannot give `reduced`. Where there is a choice, the later ones go.
pub fn dropped_dims(sizes: &[i64], reduced: &[i64]) -> Option<SmallVec<[bool; 8]>> {
    dropped_where(sizes, reduced.len(), |dim, kept| sizes[dim] == reduced[kept])
}

/// Like [`dropped_dims`], with `matches(dim, kept)` saying whether a dimension can be number `kept` of `rank`.
pub(in crate::dialects) fn dropped_where(
    sizes: &[i64],
    rank: usize,
    matches: impl Fn(usize, usize) -> bool,
) -> Option<SmallVec<[bool; 8]>> {
    let mut dropped = SmallVec::new();
    let mut kept = 0;
    for (dim, &size) in sizes.iter().enumerate() {
        let is_kept = kept < rank && matches(dim, kept);
        if !is_kept && size != 1 {
            return None;
        }
        kept += usize::from(is_kept);
        dropped.push(!is_kept);
    }
    (kept == rank).then_some(dropped)
}

/// Adds the offsets, sizes and strides to a record that has its other operands.
pub(in crate::dialects) fn with_slice(record: OpDef) -> OpDef {
    (record.traits(Traits::SEGMENTED))
        .operands("offsets", INDEX)
        .operands("sizes", INDEX)
        .operands("strides", INDEX)
        .attr("static_offsets", I64_ARRAY)
        .attr("static_sizes", I64_ARRAY)
        .attr("static_strides", I64_ARRAY)
}

/// The three lists have the right lengths, and no offset or size is negative.
pub(in crate::dialects) fn require_lists(ir: &Ir, op: Op, offset_count: usize, rank: usize) -> Result<()> {
    require_mixed(ir, op, "offsets", "static_offsets", offset_count)?;
    require_mixed(ir, op, "sizes", "static_sizes", rank)?;
    require_mixed(ir, op, "strides", "static_strides", rank)?;
    for &number in ir.integers(op, "static_offsets").iter().chain(ir.integers(op, "static_sizes")) {
        ensure!(ir, op, number >= 0 || number == DYNAMIC, "cannot have the negative offset or size {number}");
    }
    Ok(())
}

/// The op's slice lies in `whole`, as far as static numbers tell, and has the shape and elements of `part`.
pub(in crate::dialects) fn require_slice(ir: &Ir, op: Op, whole: Type, part: Type) -> Result<()> {
    let extents = sizes(ir, whole);
    require_lists(ir, op, extents.len(), extents.len())?;
    let [offsets, lengths, strides] =
        ["static_offsets", "static_sizes", "static_strides"].map(|name| ir.integers(op, name));
    ensure!(
        ir,
        op,
        dropped_dims(lengths, sizes(ir, part)).is_some(),
        "has a slice of sizes {}, which is not the shape of '{}' even with ones left out",
        super::show_sizes(lengths),
        ir.show_type(part)
    );
    super::require_same_element(ir, op, (whole, part))?;
    for (dim, &extent) in extents.iter().enumerate() {
        let (offset, length, stride) = (offsets[dim], lengths[dim], strides[dim]);
        if extent == DYNAMIC || offset == DYNAMIC {
            continue;
        }
        let is_static = length != DYNAMIC && stride != DYNAMIC;
        let span = if is_static { i128::from(length - 1) * i128::from(stride) } else { 0 };
        let last = i128::from(offset) + span.max(0);
        ensure!(
            ir,
            op,
            last < extent.into(),
            "reaches index {last} of dimension {dim}, whose size is {extent}"
        );
    }
    Ok(())
}

pub(in crate::dialects) const EXTRACTION_FORMAT: &str = "$source `` mixed($offsets, $static_offsets) \
    mixed($sizes, $static_sizes) mixed($strides, $static_strides) attr-dict `:` type($source) `to` type($result)";
