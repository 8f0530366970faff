//! Where one-shot bufferization must work in place, since no copy can be needed.

use shakedown_core::OpKind::*;
use shakedown_core::{Ir, Mixed, Op, Use, Value};

use super::bufferization::{LAYOUTS, WRITES};
use super::uses::{
    Lead, before_update, follow, has_one_use, is_new_tensor, only_reads, precedes, sole_return, stands_in,
    updated_by,
};
use super::{Duty, Subject};

pub(super) const IN_PLACE: &[Duty] = &[
    Duty {
        kinds: WRITES,
        breach: "gets a new buffer, though nothing needs the old contents",
        is_breached: |subject, output, op| {
            subject.allocates_for(output, op) && subject.can_work_in_place(output, op)
        },
    },
    Duty {
        kinds: &[TensorExtractSlice],
        breach: "that is updated and put back gets a new buffer",
        is_breached: |subject, output, op| subject.allocates_for(output, op) && subject.is_put_back(op),
    },
    Duty {
        kinds: &[TensorExtractSlice],
        breach: "of a constant that is only read gets a new buffer",
        is_breached: |subject, output, op| {
            let (ir, whole) = (subject.ir, subject.ir.operands(op)[0]);
            let lead = |at: Use| match ir.kind(at.op) {
                TensorExtractSlice => Lead::GoesOn(ir.results(at.op)[0]),
                _ if only_reads(ir, at) => Lead::Ends,
                _ => Lead::IsLost,
            };
            ir.defined_by(whole, ArithConstant).is_some()
                && subject.allocates_for(output, op)
                && follow(ir, whole, lead).is_some()
        },
    },
    Duty {
        kinds: &[FuncFunc],
        breach: "copies a result whose layout it was to infer",
        is_breached: |subject, output, function| {
            let ir = subject.ir;
            let has_copy =
                |exit| subject.made_for(output, exit, MemRefAlloc).is_some() && subject.has_own_place(exit);
            subject.option(LAYOUTS).is_none()
                && sole_return(ir, function).is_some_and(has_copy)
                && ir.find_all(function, FuncCall).is_empty()
        },
    },
    Duty {
        kinds: &[LinalgFill],
        breach: "gets a copy of what it overwrites",
        is_breached: |subject, output, op| {
            let ir = subject.ir;
            subject.made_for(output, op, MemRefCopy).is_some()
                && subject.has_own_place(op)
                && !stands_in(ir, op, VectorMask)
        },
    },
    Duty {
        kinds: &[BufferizationDeallocTensor],
        breach: "of a new tensor that nothing else uses frees nothing",
        is_breached: |subject, output, op| {
            let (ir, freed) = (subject.ir, subject.ir.operands(op)[0]);
            let is_over = |at: Use| at.op == op || only_reads(ir, at) && precedes(ir, at.op, op);
            let blank = before_update(ir, freed).map(|at| ir.used_value(at));
            output.is_erased(op)
                && ir.defining_block(freed) == ir.parent_block(op)
                && blank.is_some_and(|blank| {
                    has_one_use(ir, blank)
                        && ir.defined_by(blank, BufferizationAllocTensor).is_some()
                        && ir.defining_block(blank) == ir.parent_block(op)
                })
                && ir.uses(freed).all(is_over)
        },
    },
];

impl Subject<'_> {
    fn allocates_for(&self, output: &Ir, op: Op) -> bool {
        !self.ir.results(op).is_empty()
            && self.made_for(output, op, MemRefAlloc).is_some()
            && self.has_own_place(op)
    }

    /// Whether `write` is the last use of a tensor that is ours to overwrite, and its result meets no other buffer.
    fn can_work_in_place(&self, output: &Ir, write: Op) -> bool {
        let ir = self.ir;
        let Some(tensor) = self.overwritten_last(write) else { return false };
        let is_own_argument =
            ir.parent_op(write).filter(|_| ir.defining_op(tensor).is_none()).is_some_and(|owner| {
                match ir.kind(owner) {
                    FuncFunc => {
                        !ir.has_attr(owner, "arg_attrs")
                            && output.is_memref(output.type_of(tensor))
                            && ir.body(owner) == ir.parent_block(write)
                    }
                    kind => kind == ScfFor,
                }
            });
        is_own_argument || is_new_tensor(ir, tensor)
    }

    pub(super) fn is_last_use_of_new_tensor(&self, write: Op) -> bool {
        self.overwritten_last(write).is_some_and(|tensor| is_new_tensor(self.ir, tensor))
    }

    /// The one tensor that `write` overwrites, if that is from its block and has only been read before.
    fn overwritten_last(&self, write: Op) -> Option<Value> {
        let ir = self.ir;
        let &[result] = ir.results(write) else { return None };
        let at = before_update(ir, result)?;
        let tensor = ir.used_value(at);
        let is_over = |other: Use| {
            other == at
                || ir.kind(other.op) == TensorDim
                || only_reads(ir, other) && precedes(ir, other.op, write)
        };
        let arm = ir.parent_op(write).filter(|&outer| {
            ir.kind(outer) == ScfIf && has_one_use(ir, tensor) && ir.defining_op(tensor).is_some()
        });
        let is_near = [Some(write), arm]
            .into_iter()
            .flatten()
            .any(|op| ir.defining_block(tensor) == ir.parent_block(op));
        let is_plain = self.works_alone(write) && is_near;
        (is_plain
            && self.stays_apart(result)
            && follow(ir, tensor, |at| if is_over(at) { Lead::Ends } else { Lead::IsLost }).is_some())
        .then_some(tensor)
    }

    /// Whether `slice` is taken from a new tensor, written once and inserted where it was, with no other use.
    fn is_put_back(&self, slice: Op) -> bool {
        let ir = self.ir;
        let (whole, part) = (ir.operands(slice)[0], ir.results(slice)[0]);
        let next = |value: Value| {
            ir.uses(value).next().filter(|at| has_one_use(ir, value) && precedes(ir, slice, at.op))
        };
        let write = next(part).filter(|at| ir.kind(at.op) == TensorInsert);
        let Some(insertion) = write.and_then(|at| next(updated_by(ir, at)?)).map(|at| at.op) else {
            return false;
        };
        ir.kind(insertion) == TensorInsertSlice
            && ir.operands(insertion)[1] == whole
            && ir.slice(insertion) == ir.slice(slice)
            && ir
                .slice(slice)
                .strides
                .iter()
                .all(|&stride| matches!(ir.fold_mixed(stride), Mixed::Static(1..)))
            && ir.uses(whole).take(3).count() == 2
            && ir.defining_block(whole) == ir.parent_block(slice)
            && is_new_tensor(ir, whole)
            && self.works_alone(slice)
            && self.stays_apart(ir.results(insertion)[0])
    }

    /// Whether no option has a say in where `op` works.
    pub(super) fn works_alone(&self, op: Op) -> bool {
        self.option("dialect-filter").is_none() && !self.copies_before_write(op)
    }

    /// Whether `tensor` and its updates are only read, returned, or handed to the next iteration.
    fn stays_apart(&self, tensor: Value) -> bool {
        let ir = self.ir;
        let lead = |at: Use| match updated_by(ir, at) {
            _ if stands_in(ir, at.op, VectorMask) => Lead::IsLost,
            Some(updated) => Lead::GoesOn(updated),
            None if only_reads(ir, at) || ir.kind(at.op) == FuncReturn => Lead::Ends,
            None if ir.kind(at.op) == ScfYield && stands_in(ir, at.op, ScfFor) => Lead::Ends,
            None => Lead::IsLost,
        };
        follow(ir, tensor, lead).is_some()
    }
}
