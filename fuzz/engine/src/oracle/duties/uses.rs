//! What one use does with a tensor or a memref, and a short search through the uses of a value and of its views.

use shakedown_core::dialects::linalg::is_structured;
use shakedown_core::ops::Effects;
use shakedown_core::{Ir, Op, OpKind, Traits, Type, TypeData, Use, Value};
use smallvec::SmallVec;

/// A value with more uses than this, those of its views included, is no plain case.
const MOST_FOLLOWED: usize = 32;

pub(super) type Uses = SmallVec<[Use; 8]>;

/// What a search does at one use.
pub(super) enum Lead {
    Ends,
    GoesOn(Value),
    IsLost,
}

/// The uses of `start` and of all that they lead to; `None` if a lead is lost, or there are many.
pub(super) fn follow(ir: &Ir, start: Value, lead: impl Fn(Use) -> Lead) -> Option<Uses> {
    let (mut found, mut pending) = (Uses::new(), SmallVec::<[Value; 4]>::from_elem(start, 1));
    while let Some(value) = pending.pop() {
        for at in ir.uses(value) {
            found.push(at);
            match lead(at) {
                _ if found.len() > MOST_FOLLOWED => return None,
                Lead::Ends => {}
                Lead::GoesOn(next) => pending.push(next),
                Lead::IsLost => return None,
            }
        }
    }
    Some(found)
}

pub(super) fn effects(ir: &Ir, at: Use) -> Effects {
    let group = ir.operand_groups(at.op).find(|(_, range)| range.contains(&at.index));
    group.map_or(Effects::empty(), |(group, _)| group.effects)
}

/// Whether `op` is inside an unknown op, or one that gives a token.
pub(super) fn may_run_later(ir: &Ir, op: Op) -> bool {
    let is_token = |&result: &Value| matches!(ir.type_data(ir.type_of(result)), TypeData::Dialect { .. });
    ir.ancestors(op).any(|outer| ir.opaque(outer).is_some() || ir.results(outer).iter().any(is_token))
}

/// Follows a memref through views, to accesses that are over when their op is.
pub(super) fn access_lead(ir: &Ir, at: Use) -> Lead {
    use OpKind::*;
    match ir.kind(at.op) {
        _ if may_run_later(ir, at.op) => Lead::IsLost,
        MemRefSubview | MemRefCast | MemRefCollapseShape | MemRefExpandShape => {
            Lead::GoesOn(ir.results(at.op)[0])
        }
        MemRefStore if at.index == 0 => Lead::IsLost,
        MemRefLoad | MemRefStore | MemRefCopy | MemRefDim | VectorTransferRead | VectorTransferWrite => {
            Lead::Ends
        }
        kind if is_structured(kind)
            && ir.results(at.op).is_empty()
            && ir.operands(at.op).iter().all(|&operand| holds_scalars(ir, ir.type_of(operand))) =>
        {
            Lead::Ends
        }
        _ => Lead::IsLost,
    }
}

/// Whether `buffer`, or a view of it made in its block, is put there where no value shows it.
pub(super) fn is_captured(ir: &Ir, buffer: Value) -> bool {
    use OpKind::*;
    let captures = |at: &Use| match ir.kind(at.op) {
        MemRefExtractAlignedPointerAsIndex | UnrealizedConversionCast | FuncCallIndirect => true,
        MemRefStore => at.index == 0,
        GpuLaunchFunc | GpuMemcpy => !ir.results(at.op).is_empty(),
        _ => ir
            .parent_op(at.op)
            .is_some_and(|outer| ir.kind(outer) == GpuLaunch && !ir.results(outer).is_empty()),
    };
    let is_beside = |op: Op| {
        let launch = ir
            .parent_op(op)
            .filter(|&outer| ir.kind(outer) == GpuLaunch && ir.body(outer) == ir.parent_block(op));
        [Some(op), launch].into_iter().flatten().any(|op| ir.parent_block(op) == ir.defining_block(buffer))
    };
    let lead = |at: Use| match ir.kind(at.op) {
        MemRefSubview | MemRefCast if is_beside(at.op) => Lead::GoesOn(ir.results(at.op)[0]),
        _ => Lead::Ends,
    };
    let is_made_inside = |at: &Use| {
        ir.kind(at.op) != GpuLaunch
            && ir
                .defining_op(buffer)
                .and_then(|op| ir.parent_op(op))
                .is_some_and(|outer| ir.kind(outer) == GpuLaunch)
    };
    follow(ir, buffer, lead)
        .is_some_and(|uses| uses.iter().any(|at| captures(at) && is_beside(at.op) && !is_made_inside(at)))
}

/// The tensor that the op makes by writing to this operand, if it does.
pub(super) fn updated_by(ir: &Ir, at: Use) -> Option<Value> {
    let results = ir.results(at.op);
    let first = match ir.kind(at.op) {
        OpKind::TensorInsert | OpKind::TensorInsertSlice | OpKind::VectorTransferWrite => 1,
        kind if is_structured(kind) => ir.operands(at.op).len() - results.len(),
        _ => return None,
    };
    results.get(at.index.checked_sub(first)?).copied()
}

/// The operand that `tensor` is an update of.
pub(super) fn before_update(ir: &Ir, tensor: Value) -> Option<Use> {
    let op = ir.defining_op(tensor)?;
    (0..ir.operands(op).len()).map(|index| Use { op, index }).find(|&at| updated_by(ir, at) == Some(tensor))
}

/// Whether the op only looks at this tensor.
pub(super) fn only_reads(ir: &Ir, at: Use) -> bool {
    use OpKind::*;
    let kind = ir.kind(at.op);
    let reads = matches!(kind, TensorExtract | TensorDim | VectorTransferRead | TensorInsertSlice)
        || is_structured(kind);
    reads && updated_by(ir, at).is_none()
}

/// Whether `tensor` is new memory, perhaps updated a few times.
pub(super) fn is_new_tensor(ir: &Ir, tensor: Value) -> bool {
    use OpKind::*;
    let earlier = |&tensor: &Value| Some(ir.used_value(before_update(ir, tensor)?));
    let first = std::iter::successors(Some(tensor), earlier).take(MOST_FOLLOWED).last();
    first.and_then(|first| ir.defining_op(first)).is_some_and(|op| {
        matches!(
            ir.kind(op),
            TensorEmpty | TensorFromElements | TensorSplat | TensorGenerate | BufferizationAllocTensor
        )
    })
}

pub(super) fn has_one_use(ir: &Ir, value: Value) -> bool {
    ir.uses(value).take(2).count() == 1
}

/// Whether `first` stands before `second`, in the same block.
pub(super) fn precedes(ir: &Ir, first: Op, second: Op) -> bool {
    ir.parent_block(first) == ir.parent_block(second) && ir.is_before(first, second)
}

pub(super) fn holds_scalars(ir: &Ir, ty: Type) -> bool {
    ir.is_scalar(ir.element_or_self(ty))
}

pub(super) fn has_layout(ir: &Ir, ty: Type) -> bool {
    ir.as_memref(ty).is_some_and(|memref| memref.layout.is_some())
}

pub(super) fn is_fully_dynamic(ir: &Ir, ty: Type) -> bool {
    ir.strided_layout(ty)
        .is_some_and(|layout| layout.numbers().all(|number| number == shakedown_core::DYNAMIC))
}

pub(super) fn has_tensor(ir: &Ir, op: Op) -> bool {
    ir.operands(op).iter().chain(ir.results(op)).any(|&value| ir.is_tensor(ir.type_of(value)))
}

pub(super) fn is_unused(ir: &Ir, op: Op) -> bool {
    ir.has_trait(op, Traits::PURE)
        && !ir.has_trait(op, Traits::TERMINATOR)
        && !ir.results(op).iter().any(|&result| ir.is_used(result))
}

pub(super) fn stands_in(ir: &Ir, op: Op, kind: OpKind) -> bool {
    ir.parent_op(op).is_some_and(|parent| ir.kind(parent) == kind)
}

/// The one `func.return` of a function of one block.
pub(super) fn sole_return(ir: &Ir, function: Op) -> Option<Op> {
    let &[block] = ir.blocks(*ir.regions(function).first()?) else { return None };
    ir.last_op(block).filter(|&last| ir.kind(last) == OpKind::FuncReturn)
}

/// What `value` is, seen through casts and through regions that hand on one value from outside.
pub(super) fn source_of(ir: &Ir, value: Value) -> Value {
    let yielded = |op: Op, region| {
        ir.last_op(ir.entry_block(op, region)?).and_then(|exit| ir.operands(exit).first().copied())
    };
    let earlier = |&value: &Value| {
        let op = ir.defining_op(value).filter(|&op| ir.results(op).len() == 1)?;
        match ir.kind(op) {
            OpKind::MemRefCast => Some(ir.operands(op)[0]),
            OpKind::ScfIf => yielded(op, 0).filter(|&first| yielded(op, 1) == Some(first)),
            OpKind::ScfFor if yielded(op, 0) == ir.arguments(ir.body(op)?).last().copied() => {
                ir.operands(op).last().copied()
            }
            _ => None,
        }
    };
    std::iter::successors(Some(value), earlier).take(MOST_FOLLOWED).last().unwrap_or(value)
}
