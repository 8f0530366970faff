//! The duties of the passes on empty tensors.

use shakedown_core::OpKind::*;
use shakedown_core::{Ir, Op, Value};

use super::uses::{before_update, has_one_use, precedes};
use super::{Duty, Subject};

pub(super) const ELIMINATION: &[Duty] = &[Duty {
    kinds: &[TensorInsertSlice, BufferizationMaterializeInDestination],
    breach: "keeps the empty tensor that its source is computed in",
    is_breached: keeps_empty_source,
}];

pub(super) const ALLOCATION: &[Duty] = &[Duty {
    kinds: &[TensorDim],
    breach: "of a static tensor is left",
    is_breached: |subject, output, op| {
        let (ir, &[tensor, dim]) = (subject.ir, subject.ir.operands(op)) else { return false };
        let is_in_range =
            |dim: i64| ir.rank(ir.type_of(tensor)).is_some_and(|rank| (0..rank as i64).contains(&dim));
        !output.is_erased(op)
            && ir.has_static_shape(ir.type_of(tensor))
            && ir.constant_integer(dim).is_some_and(is_in_range)
    },
}];

/// The source is one write to an empty tensor, and its place exists before that write.
fn keeps_empty_source(subject: &Subject, output: &Ir, insertion: Op) -> bool {
    let ir = subject.ir;
    let [source, place @ ..] = ir.operands(insertion) else { return false };
    let Some(write) = before_update(ir, *source).filter(|_| has_one_use(ir, *source)) else { return false };
    let is_there = |&value: &Value| ir.defining_op(value).is_none_or(|maker| precedes(ir, maker, write.op));
    let empty = ir.used_value(write);
    ir.defined_by(empty, TensorEmpty).is_some()
        && output.used_value(write) == empty
        && !place.contains(&empty)
        && !ir.results(insertion).is_empty()
        && precedes(ir, write.op, insertion)
        && ir.parent_op(insertion) != Some(ir.root())
        && place.iter().all(is_there)
}
