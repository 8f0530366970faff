//! Whether some allocations can be given another layout with no copy, and what then becomes of their views. The cost
//! is linear in the uses of those views.

use indexmap::IndexMap;
use shakedown_core::dialects::linalg::is_structured;
use shakedown_core::dialects::memref::{collapsed_type, expanded_type, is_surely_collapsible, subview_type};
use shakedown_core::dialects::tensor::reassociation;
use shakedown_core::tables::InRuns;
use shakedown_core::{Ir, Op, OpKind, Traits, Type, Use, Value};

use crate::analysis::Junction;

/// Each use by a loop or a conditional costs as much as that hands on, so wider ones are not followed.
pub const MOST_HANDED_ON: usize = 16;

/// The new type of each of `allocations`, which is `ty`, and of all that shows them. `None` if some op cannot take it.
pub fn new_types(ir: &Ir, allocations: &[Value], ty: Type) -> Option<IndexMap<Value, Type, InRuns>> {
    let mut types: IndexMap<_, _, InRuns> = allocations.iter().map(|&value| (value, ty)).collect();
    let (mut next, mut junctions) = (0, Vec::new());
    while let Some((&value, &ty)) = types.get_index(next) {
        next += 1;
        for at in ir.uses(value) {
            let shown = match junction_of(ir, at.op) {
                Some(junction) => {
                    junctions.push(junction);
                    receivers(ir, junction, at)?.into_iter().map(|receiver| (receiver, ty)).collect()
                }
                None if takes_any_strides(ir, at.op, ty) => Vec::new(),
                None => vec![(*ir.results(at.op).first()?, view_type(ir, at.op, ty)?)],
            };
            for (value, ty) in shown {
                (*types.entry(value).or_insert(ty) == ty).then_some(())?;
            }
        }
    }
    // No other buffer may reach a value whose type changes.
    let mut flows = junctions.into_iter().flat_map(|junction| ir.flows(junction));
    let agree = |(sent, receiver): (&Value, &Value)| types.get(sent) == types.get(receiver);
    flows.all(|flow| flow.sent(ir).iter().zip(&flow.receivers[..]).all(agree)).then_some(types)
}

/// What expanding or collapsing a `source` to `shape` gives, if that needs no copy.
pub fn reshaped_type(ir: &Ir, source: Type, shape: &[i64], groups: &[Vec<usize>]) -> Option<Type> {
    if Some(shape.len()) > ir.rank(source) {
        return expanded_type(ir, source, shape, groups).ok();
    }
    collapsed_type(ir, source, groups).ok().filter(|_| is_surely_collapsible(ir, source, groups))
}

/// The loop or conditional that `op` is, or ends a region of.
fn junction_of(ir: &Ir, op: Op) -> Option<Op> {
    let owner = if ir.has_trait(op, Traits::TERMINATOR) { ir.parent_op(op)? } else { op };
    (ir.successors(op).is_empty() && Junction::describes(ir, owner)).then_some(owner)
}

fn receivers(ir: &Ir, junction: Op, at: Use) -> Option<Vec<Value>> {
    if ir.operands(at.op).len().max(ir.child_blocks(junction).take(MOST_HANDED_ON + 1).count())
        > MOST_HANDED_ON
    {
        return None;
    }
    let flows = ir
        .flows(junction)
        .into_iter()
        .filter(|flow| flow.sender == at.op && flow.operands.contains(&at.index));
    flows.map(|flow| flow.receivers.get(at.index - flow.operands.start).copied()).collect()
}

fn takes_any_strides(ir: &Ir, op: Op, ty: Type) -> bool {
    use OpKind::*;
    match ir.kind(op) {
        MemRefCopy | MemRefDim | MemRefLoad | MemRefStore | LinalgSoftmax => true,
        VectorTransferRead | VectorTransferWrite => ir
            .strided_layout(ty)
            .is_some_and(|layout| layout.strides.last().is_none_or(|&stride| stride == 1)),
        // A library function has the layouts of its arguments in its type.
        kind => is_structured(kind) && !ir.has_attr(op, "library_call"),
    }
}

fn view_type(ir: &Ir, op: Op, source: Type) -> Option<Type> {
    let shape = ir.shape(ir.type_of(*ir.results(op).first()?))?;
    match ir.kind(op) {
        OpKind::MemRefSubview => {
            let slice = ir.slice(op);
            subview_type(ir, source, &slice, shape)
                .ok()
                .filter(|&ty| slice.for_subview(ir, source, ty) == slice)
        }
        OpKind::MemRefCollapseShape | OpKind::MemRefExpandShape => {
            reshaped_type(ir, source, shape, &reassociation(ir, op))
        }
        _ => None,
    }
}
