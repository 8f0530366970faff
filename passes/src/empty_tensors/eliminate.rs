//! `eliminate-empty-tensors`: a tensor that is computed in a `tensor.empty` and then inserted somewhere is computed
//! in that place instead, which saves bufferization an allocation and a copy.
//!
//! The contents of a `tensor.empty` are undefined, so any tensor of the same sizes may stand in for it. The pass
//! makes sure of the sizes, and that taking the slice early cannot go out of bounds.

use shakedown_core::tables::IdMap;

use shakedown_core::analysis::Dominance;
use shakedown_core::dialects::memref::{contents_type, is_surely_collapsible, subview_type};
use shakedown_core::dialects::tensor::reassociation;
use shakedown_core::types::{add_sizes, multiply_sizes};
use shakedown_core::{Attr, Builder, Ir, Mixed, NewOp, Op, OpKind, Traits, Type, Value};

use super::advance::Advance;
use super::trace::{Start, Tracer};
use crate::analysis::may_touch_unseen_memory;
use crate::pipeline::{Anchor, PassInfo};
use crate::reshapes::inverse_reshape;

pub static ELIMINATE_EMPTY_TENSORS: PassInfo = PassInfo {
    name: "eliminate-empty-tensors",
    summary: "Replace a tensor.empty by the place that its result is inserted into",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, root, _| {
        eliminate_empty_tensors(ir, root);
        Ok(())
    },
};

/// Handles each `tensor.insert_slice`, `tensor.parallel_insert_slice` and
/// `bufferization.materialize_in_destination` inside `root`, in the order of the text.
pub fn eliminate_empty_tensors(ir: &mut Ir, root: Op) {
    use OpKind::*;
    let ops = ir.walk(root);
    let (dominance, mut epochs, mut tracer) =
        (Dominance::default(), memory_epochs(ir, &ops), Tracer::default());
    for &op in &ops {
        let (
            TensorInsertSlice | TensorParallelInsertSlice | BufferizationMaterializeInDestination,
            &[source, destination, ..],
        ) = (ir.kind(op), ir.operands(op))
        else {
            continue;
        };
        let insertion = Insertion { op, source, destination };
        for start in tracer.starts(ir, op) {
            let user = standing_op(ir, start.operand.op);
            if insertion.can_replace(ir, &start, user)
                && insertion.may_write_early(ir, &epochs, &start, user)
                && let Some(advance) = Advance::plan(ir, &dominance, &ir.operands(op)[1..], user)
            {
                advance.apply(ir, |moved| _ = epochs.remove(&moved));
                insertion.replace(ir, &start);
            }
        }
    }
}

/// Two ops of one block with the same number have nothing between them that could touch a memref.
type Epochs = IdMap<Op, usize>;

struct Insertion {
    op: Op,
    source: Value,
    destination: Value,
}

impl Insertion {
    /// Whether the place, taken just before `user`, exists and has the sizes of the `tensor.empty`.
    fn can_replace(&self, ir: &Ir, start: &Start, user: Op) -> bool {
        let tensor = ir.used_value(start.operand);
        let Some(source) = ir.defining_op(tensor) else { return false };
        let place = self.place_type(ir);
        let has_sizes = match start.reshape {
            Some(reshape) if !self.can_undo(ir, reshape) => return false,
            Some(_) => true,
            None if !ir.shapes_agree(place, ir.type_of(tensor)) => return false,
            None => ir.kind(source) == OpKind::TensorEmpty && self.has_sizes_of(ir, source),
        };
        let insertion = standing_op(ir, self.op);
        let has_order = ir.parent_region(user).is_some_and(|region| !ir.is_graph_region(region));
        // If the insertion runs whenever the user does, it vouches for the bounds and the sizes.
        let is_followed = (ir.parent_region(insertion).and_then(|region| ir.ancestor_in(user, region)))
            .is_some_and(|outer| ir.parent_block(outer) == ir.parent_block(insertion));
        has_order
            && (is_followed && start.keeps_sizes || has_sizes)
            && (is_followed || self.is_surely_in_bounds(ir))
    }

    /// Whether the place can take the shape of the source of `reshape` with no copy, if the destination has no gaps.
    fn can_undo(&self, ir: &Ir, reshape: Op) -> bool {
        let place = self.place_type(ir);
        let is_collapsible = || {
            let buffer = |ty| ir.memref_type(ir.shape(ty)?, Type::I8).ok();
            let view = match self.is_slice(ir) {
                true => subview_type(
                    ir,
                    buffer(ir.type_of(self.destination))?,
                    &ir.slice(self.op),
                    ir.shape(place)?,
                )
                .ok()?,
                false => buffer(place)?,
            };
            Some(is_surely_collapsible(ir, view, &reassociation(ir, reshape)))
        };
        ir.type_of(ir.results(reshape)[0]) == place
            && (ir.kind(reshape) == OpKind::TensorCollapseShape || is_collapsible() == Some(true))
    }

    /// Once bufferized, the whole chain writes a memref destination, which nothing else may notice.
    fn may_write_early(&self, ir: &Ir, epochs: &Epochs, start: &Start, user: Op) -> bool {
        let is_unseen =
            ir.parent_block(user) == ir.parent_block(self.op) && epochs.get(&user) == epochs.get(&self.op);
        ir.is_tensor(ir.type_of(self.destination))
            || ir.has_attr(self.op, "restrict") && start.is_private && is_unseen
    }

    fn replace(&self, ir: &mut Ir, &Start { operand, reshape, .. }: &Start) {
        let empty = ir.used_value(operand);
        let (place_type, wanted) = (self.place_type(ir), ir.type_of(empty));
        let extraction = if self.is_slice(ir) {
            Some(
                NewOp::new(OpKind::TensorExtractSlice)
                    .operand(self.destination)
                    .slice(ir, &ir.slice(self.op)),
            )
        } else if ir.is_memref(ir.type_of(self.destination)) {
            // Only one op may claim `restrict` on a memref.
            let conversion = NewOp::new(OpKind::BufferizationToTensor).operand(self.destination);
            Some(
                conversion.attr("restrict", ir.remove_attr(self.op, "restrict")).attr("writable", Attr::UNIT),
            )
        } else {
            None
        };
        let user = standing_op(ir, operand.op);
        let mut builder = Builder::before(ir, user);
        let mut place =
            extraction.map_or(self.destination, |extraction| builder.value(extraction, place_type));
        if let Some(reshape) = reshape {
            place = builder.value(inverse_reshape(builder.ir, reshape, place), wanted);
        } else if place_type != wanted {
            place = builder.value(NewOp::new(OpKind::TensorCast).operand(place), wanted);
        }
        ir.set_operand(operand.op, operand.index, place);
        if let Some(unused) = ir.defining_op(empty).filter(|_| !ir.is_used(empty)) {
            ir.erase(unused);
        }
    }

    fn is_slice(&self, ir: &Ir) -> bool {
        ir.kind(self.op) != OpKind::BufferizationMaterializeInDestination
    }

    /// The type of the part of the destination that is overwritten, as a tensor.
    fn place_type(&self, ir: &Ir) -> Type {
        let (source, destination) = (ir.type_of(self.source), ir.type_of(self.destination));
        match ir.is_memref(destination) {
            _ if self.is_slice(ir) => source,
            true => contents_type(ir, destination).unwrap_or(source),
            false => destination,
        }
    }

    /// Whether the place has the sizes of `empty`, going by their types and operands alone.
    fn has_sizes_of(&self, ir: &Ir, empty: Op) -> bool {
        let (Some(shape), Some(place)) =
            (ir.shape(ir.type_of(ir.results(empty)[0])), ir.shape(self.place_type(ir)))
        else {
            return false;
        };
        let dynamic = if self.is_slice(ir) { ir.group(self.op, "sizes") } else { &[] };
        let folded = |shape, values| Mixed::merge(shape, values).into_iter().map(|size| ir.fold_mixed(size));
        folded(shape, ir.operands(empty)).eq(folded(place, dynamic))
    }

    fn is_surely_in_bounds(&self, ir: &Ir) -> bool {
        if !self.is_slice(ir) {
            return true;
        }
        let slice = ir.slice(self.op);
        let extents = ir.shape(ir.type_of(self.destination)).unwrap_or_default();
        extents.iter().enumerate().all(|(dim, &extent)| {
            let [offset, size, stride] = [&slice.offsets, &slice.sizes, &slice.strides]
                .map(|list| ir.fold_mixed(list[dim]).or_dynamic());
            let last = add_sizes(offset, multiply_sizes(add_sizes(size, -1), stride));
            size >= 0 && [offset, last].iter().all(|index| (0..extent).contains(index))
        })
    }
}

/// `op`, or the op around it if its region can hold nothing else.
fn standing_op(ir: &Ir, op: Op) -> Op {
    let is_wrapper =
        |&parent: &Op| matches!(ir.kind(parent), OpKind::ScfForallInParallel | OpKind::VectorMask);
    ir.parent_op(op).filter(is_wrapper).unwrap_or(op)
}

/// For each op, how many ops before it may touch a memref that another op has a `restrict` claim on.
fn memory_epochs(ir: &Ir, ops: &[Op]) -> Epochs {
    let mut epoch = 0;
    let numbered = |&op: &Op| {
        let has_memref = ir.operands(op).iter().any(|&operand| ir.is_memref(ir.type_of(operand)));
        let accesses = has_memref && !ir.has_trait(op, Traits::PURE) && !ir.has_attr(op, "restrict");
        let before = epoch;
        epoch += usize::from(accesses || may_touch_unseen_memory(ir, op));
        (op, before)
    };
    ops.iter().map(numbered).collect()
}
