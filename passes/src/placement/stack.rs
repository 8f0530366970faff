//! `promote-buffers-to-stack`: a small `memref.alloc` that is never freed, and stays in its scope, becomes a
//! `memref.alloca`. A size that overflows or is not known counts as large.
//!
//! **Invariant:** each new `memref.alloca` runs at most once in its frame. A loop is an allocation scope, but lowered
//! code gives stack back only at the end of a function, a kernel or a `memref.alloca_scope`.

use shakedown_core::dialects::memref::has_identity_layout;
use shakedown_core::types::element_count;
use shakedown_core::{Builder, DYNAMIC, Ir, Op, OpKind, Point, Shape, Traits, Type, TypeData};

use super::lifetimes::for_each_function;
use crate::analysis::{Callees, Fate, Junction, Reach, Timeline};
use crate::pipeline::{Anchor, OptionKind, OptionSpec, PassInfo};

const DEFAULTS: StackOptions = StackOptions { max_bytes: 1024, max_dynamic_rank: 1 };
const DEFAULT_INDEX_BITS: u64 = 64;
/// A function's promoted buffers together take at most this many times the largest size: by default 1 MiB.
const LARGEST_PER_FUNCTION: u64 = 1024;

pub static PROMOTE_BUFFERS_TO_STACK: PassInfo = PassInfo {
    name: "promote-buffers-to-stack",
    summary: "Turn small heap allocations that stay in their scope into stack allocations",
    anchor: Anchor::Any,
    options: &[
        OptionSpec::new(
            "max-alloc-size-in-bytes",
            OptionKind::Number { default: DEFAULTS.max_bytes },
            "The largest buffer to promote",
        ),
        OptionSpec::new(
            "max-rank-of-allocated-memref",
            OptionKind::Number { default: DEFAULTS.max_dynamic_rank },
            "The highest rank of a promoted buffer whose dynamic sizes come from memref.rank",
        ),
    ],
    run: |ir, root, given| {
        let max_bytes = given.number("max-alloc-size-in-bytes");
        let max_dynamic_rank = given.number("max-rank-of-allocated-memref");
        promote(ir, root, given.callees(ir), &StackOptions { max_bytes, max_dynamic_rank });
        Ok(())
    },
};

#[derive(Clone, Debug)]
pub struct StackOptions {
    /// The largest buffer to promote. Dynamic sizes count as 1.
    pub max_bytes: u64,
    /// The highest rank of a promoted buffer with dynamic sizes, which must all be results of `memref.rank`.
    pub max_dynamic_rank: u64,
}

impl Default for StackOptions {
    fn default() -> Self {
        DEFAULTS
    }
}

/// Promotes the buffers of the function `root`, or of each function directly in it.
pub fn promote_buffers_to_stack(ir: &mut Ir, root: Op, options: &StackOptions) {
    promote(ir, root, &Callees::new(ir), options);
}

fn promote(ir: &mut Ir, root: Op, callees: &Callees, options: &StackOptions) {
    let index_bits = index_bits(ir, root);
    for_each_function(ir, root, callees, |ir, lifetimes| {
        // Recursion repeats a frame as a loop repeats an allocation.
        if callees.is_recursive(lifetimes.function) {
            return;
        }
        let (mut nested, mut room) = (Vec::new(), options.max_bytes.saturating_mul(LARGEST_PER_FUNCTION));
        for (allocation, reach) in lifetimes.allocations(ir, |kind| kind == OpKind::MemRefAlloc) {
            let padding = ir.integer(allocation, "alignment").unwrap_or_default().unsigned_abs();
            let bytes = size_in_bits(ir, allocation, index_bits, options).map(|bits| bits.div_ceil(8));
            if let Some(bytes) = bytes.filter(|&bytes| bytes <= options.max_bytes)
                && let Some(left) = room.checked_sub(bytes.saturating_add(padding))
                && let Some(anchor) = place_in_frame(ir, &lifetimes.timeline, allocation, &reach)
            {
                let is_outermost =
                    ir.parent_op(allocation).is_some_and(|op| ir.has_trait(op, Traits::AFFINE_SCOPE));
                nested.extend((!is_outermost).then_some(allocation));
                if anchor != allocation {
                    ir.place(allocation, Point::Before(anchor));
                }
                ir.set_kind(allocation, OpKind::MemRefAlloca);
                room = left;
            }
        }
        if !nested.is_empty() && lifetimes.timeline.ops.iter().any(|&op| ir.dialect(op) == "affine") {
            nested.into_iter().for_each(|allocation| fold_sizes(ir, allocation));
        }
    });
}

/// Inside a loop or branch, the `memref.dim` of a heap buffer is an affine symbol, and that of a stack buffer is not.
fn fold_sizes(ir: &mut Ir, allocation: Op) {
    let mut views = ir.results(allocation).to_vec();
    let Some(ty) = views.first().map(|&buffer| ir.type_of(buffer)) else { return };
    while let Some(view) = views.pop() {
        for user in ir.uses(view).map(|at| at.op).collect::<Vec<_>>() {
            if ir.kind(user) == OpKind::MemRefCast {
                views.extend(ir.results(user));
            } else if let (OpKind::MemRefDim, &[_, index]) = (ir.kind(user), ir.operands(user))
                && let Some(dim) = ir.constant_integer(index).and_then(|dim| usize::try_from(dim).ok())
                && let Some(&size) = ir.shape(ty).and_then(|shape| shape.get(dim))
            {
                let position = ir.dynamic_dims(ty).position(|dynamic| dynamic == dim);
                let size = match position {
                    Some(position) => ir.operands(allocation)[position],
                    None => Builder::before(ir, user).index(size),
                };
                ir.replace_op(user, &[size]);
            }
        }
    }
}

/// The op before which the buffer can be made once in a frame that outlasts it: `allocation` itself, or the outermost
/// of the sequential loops around it, if it lasts one iteration and its sizes are known before.
fn place_in_frame(ir: &Ir, timeline: &Timeline, allocation: Op, reach: &Reach) -> Option<Op> {
    if reach.fate.intersects(Fate::FREED | Fate::ESCAPES | Fate::RETURNED) {
        return None;
    }
    let (mut anchor, mut inner) = (allocation, allocation);
    loop {
        let (block, outer) = (ir.parent_block(inner)?, ir.parent_op(inner)?);
        let is_frame = is_frame(ir, outer);
        let is_loop = ir.has_trait(outer, Traits::REPEATS) && !is_frame;
        if timeline.block(block).may_repeat_in_region || !is_frame && !Junction::describes(ir, outer) {
            return None;
        }
        let entry = *ir.blocks(ir.block_region(block)?).first()?;
        if (is_frame || is_loop) && !reach.all().lies_in(&timeline.block(entry).dominated) {
            return None;
        }
        if is_frame {
            let is_known = |&size: &_| timeline.numbering.birth(ir, size) < timeline.number(anchor);
            return ir.operands(allocation).iter().all(is_known).then_some(anchor);
        }
        (anchor, inner) = (if is_loop { outer } else { anchor }, outer);
    }
}

fn size_in_bits(ir: &Ir, allocation: Op, index_bits: u64, options: &StackOptions) -> Option<u64> {
    let ty = ir.type_of(*ir.results(allocation).first()?);
    let shape = ir.shape(ty)?;
    let are_ranks =
        ir.operands(allocation).iter().all(|&size| ir.defined_by(size, OpKind::MemRefRank).is_some());
    if shape.contains(&DYNAMIC) && !(are_ranks && shape.len() as u64 <= options.max_dynamic_rank) {
        return None;
    }
    let sizes: Shape = shape.iter().map(|&size| if size == DYNAMIC { 1 } else { size }).collect();
    let count = if has_identity_layout(ir, ty) { element_count(&sizes)? } else { extent(ir, ty, &sizes)? };
    u64::try_from(count).ok()?.checked_mul(element_bits(ir, ir.element_type(ty)?, index_bits)?)
}

/// How many elements a buffer with a static strided layout spans, gaps included.
fn extent(ir: &Ir, ty: Type, sizes: &[i64]) -> Option<i64> {
    let layout = ir.strided_layout(ty)?;
    sizes
        .iter()
        .zip(&layout.strides)
        .try_fold(layout.offset.checked_abs()?.checked_add(1)?, |end, (size, stride)| {
            end.checked_add((size - 1).max(0).checked_mul(stride.checked_abs()?)?)
        })
}

/// The size of an element under MLIR's default data layout.
fn element_bits(ir: &Ir, element: Type, index_bits: u64) -> Option<u64> {
    let padded = |part| element_bits(ir, part, index_bits)?.max(8).checked_next_power_of_two();
    match ir.type_data(element) {
        TypeData::Index => Some(index_bits),
        TypeData::Complex(part) => padded(*part)?.checked_mul(2),
        TypeData::Vector(vector) if !vector.scalable.contains(&true) => {
            let (&row, rows) = vector.shape.split_last().unwrap_or((&1, &[]));
            let row = row.unsigned_abs().checked_next_power_of_two()?;
            element_count(rows)?.unsigned_abs().checked_mul(row)?.checked_mul(padded(vector.element)?)
        }
        _ => ir.bit_width(element).map(u64::from),
    }
}

/// The width of `index` in the nearest data layout that gives one: `index = 32`, or `#dlti.dl_entry<index, 32>`.
fn index_bits(ir: &Ir, root: Op) -> u64 {
    let stated = |op| {
        let entries = ir.as_dialect_attr(ir.attr(op, "dlti.dl_spec")?, "dlti.dl_spec")?;
        let words = entries.split(|letter: char| !letter.is_alphanumeric() && !"_.\"".contains(letter));
        words.filter(|word| !word.is_empty()).skip_while(|&word| word != "index").nth(1)?.parse().ok()
    };
    std::iter::once(root).chain(ir.ancestors(root)).find_map(stated).unwrap_or(DEFAULT_INDEX_BITS)
}

/// Whether lowered code gives back the stack memory that is taken inside `op`. A loop does not, though it is an allocation scope.
pub(super) fn is_frame(ir: &Ir, op: Op) -> bool {
    ir.has_trait(op, Traits::FUNCTION) || matches!(ir.kind(op), OpKind::MemRefAllocaScope | OpKind::GpuLaunch)
}
