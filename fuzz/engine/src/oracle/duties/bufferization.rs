//! The duties of one-shot bufferization: no copy where none can be needed, what its options ask for, and refusals.

use shakedown_core::OpKind::*;
use shakedown_core::{Ir, Op, OpKind, Traits, Type, Use, Value};

use super::uses::{
    Lead, before_update, follow, has_layout, has_one_use, has_tensor, is_fully_dynamic, is_new_tensor,
    only_reads, precedes, sole_return, stands_in, updated_by,
};
use super::{Duty, Subject};

pub(super) const BOUNDARIES: &str = "bufferize-function-boundaries";
pub(super) const ALLOW_UNKNOWN: &str = "allow-unknown-ops";
const LAYOUTS: &str = "function-boundary-type-conversion";
const WRITES: &[OpKind] = &[TensorInsert, LinalgFill, LinalgGeneric, VectorTransferWrite];

pub(super) const COPIES: &[Duty] = &[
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

pub(super) const OPTIONS: &[Duty] = &[
    Duty {
        kinds: WRITES,
        breach: "works in place, though it was to copy before it writes",
        is_breached: |subject, output, op| {
            subject.copies_before_write(op)
                && subject.ir.results(op).len() > output.results(op).len()
                && !output.is_erased(op)
                && subject.made_for(output, op, MemRefAlloc).is_none()
        },
    },
    Duty {
        kinds: &[
            LinalgFill,
            LinalgGeneric,
            ScfFor,
            ScfIf,
            ArithConstant,
            VectorTransferRead,
            TensorInsert,
            AffineFor,
        ],
        breach: "is converted or left against the options",
        is_breached: |subject, output, op| {
            let ir = subject.ir;
            let is_left = !output.is_erased(op) && has_tensor(output, op);
            has_tensor(ir, op) && is_left == subject.converts(op) && !stands_in(ir, op, VectorMask)
        },
    },
    Duty {
        kinds: &[TensorInsert],
        breach: "lacks the verdict of the analysis",
        is_breached: |subject, output, op| {
            let words = output.attr(op, "__inplace_operands_attr__").and_then(|list| output.as_array(list));
            let verdict = words.and_then(|words| output.as_str(*words.get(1)?));
            let is_wrong = || match verdict {
                Some("true") => subject.copies_before_write(op),
                Some("false") => subject.is_last_use_of_new_tensor(op),
                _ => true,
            };
            subject.is_analysis()
                && subject.takes_dialect(op)
                && !stands_in(subject.ir, op, VectorMask)
                && is_wrong()
        },
    },
    Duty {
        kinds: &[FuncFunc],
        breach: "gets other layouts than the options ask for",
        is_breached: has_wrong_layout,
    },
    Duty {
        kinds: &[TensorEmpty, BufferizationAllocTensor],
        breach: "gets another alignment or memory space than it should",
        is_breached: |subject, output, op| {
            let is_wrong = |allocation: Op| {
                let space =
                    output.as_memref(output.type_of(output.results(allocation)[0])).and_then(|ty| ty.space);
                let wanted =
                    subject.ir.attr(op, "memory_space").filter(|&space| output.as_integer(space) != Some(0));
                output.integer(allocation, "alignment").unwrap_or(0) as u64
                    != subject.number("buffer-alignment", 64)
                    || wanted.is_some() && space != wanted
            };
            subject.made_for(output, op, MemRefAlloc).is_some_and(is_wrong) && subject.has_own_place(op)
        },
    },
];

pub(super) const REFUSALS: &[Duty] = &[
    Duty {
        kinds: &[BufferizationToTensor],
        breach: "with no `restrict` is accepted",
        is_breached: |subject, _, op| {
            let mut uses = subject.ir.uses(subject.ir.results(op)[0]);
            subject.needs_restrict(op) && uses.any(|at| subject.is_in_plain_sight(at.op))
        },
    },
    Duty {
        kinds: &[BufferizationMaterializeInDestination],
        breach: "is accepted, though it cannot have its destination's buffer",
        is_breached: |subject, _, op| subject.is_bound_to_conflict(op),
    },
    Duty {
        kinds: &[TensorCast],
        breach: "that uses a later tensor is accepted",
        is_breached: |subject, _, op| subject.takes_dialect(op) && uses_later_tensor(subject.ir, op),
    },
];

impl Subject<'_> {
    pub(super) fn is_analysis(&self) -> bool {
        self.flag("test-analysis-only")
    }

    pub(super) fn takes_dialect(&self, op: Op) -> bool {
        self.option("dialect-filter").is_none_or(|list| list.split(',').all(|name| name.trim().is_empty()))
            || self.lists("dialect-filter", self.ir.dialect(op))
    }

    pub(super) fn copies_before_write(&self, op: Op) -> bool {
        let ir = self.ir;
        let name = || ir.as_str(ir.symbol_name(ir.enclosing(op, Traits::ISOLATED)?)?);
        self.flag("copy-before-write")
            || self.option("no-analysis-func-filter").is_some()
                && name().is_some_and(|name| self.lists("no-analysis-func-filter", name))
    }

    pub(super) fn needs_restrict(&self, op: Op) -> bool {
        !self.ir.has_attr(op, "restrict")
            && self.ir.is_used(self.ir.results(op)[0])
            && self.takes_dialect(op)
            && !self.copies_before_write(op)
    }

    fn converts(&self, op: Op) -> bool {
        !self.is_analysis()
            && self.takes_dialect(op)
            && !(self.ir.kind(op) == AffineFor && self.flag(ALLOW_UNKNOWN))
    }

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

    fn is_last_use_of_new_tensor(&self, write: Op) -> bool {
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
            && ir.uses(whole).take(3).count() == 2
            && ir.defining_block(whole) == ir.parent_block(slice)
            && is_new_tensor(ir, whole)
            && self.works_alone(slice)
            && self.stays_apart(ir.results(insertion)[0])
    }

    /// Whether no option has a say in where `op` works.
    fn works_alone(&self, op: Op) -> bool {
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

    /// Whether `op` materializes one new tensor in another, which is only read, and is so again afterwards.
    fn is_bound_to_conflict(&self, op: Op) -> bool {
        let ir = self.ir;
        let &[source, destination] = ir.operands(op) else { return false };
        let is_read_later =
            |at: Use| matches!(ir.kind(at.op), TensorExtract | VectorTransferRead) && precedes(ir, op, at.op);
        let lead = |at: Use| if at.op == op || only_reads(ir, at) { Lead::Ends } else { Lead::IsLost };
        source != destination
            && !ir.results(op).is_empty()
            && self.works_alone(op)
            && stands_in(ir, op, FuncFunc)
            && ir.defining_block(destination) == ir.parent_block(op)
            && ir.defining_op(destination).is_some_and(|maker| {
                matches!(ir.kind(maker), LinalgFill | TensorFromElements | TensorSplat | TensorInsert)
            })
            && follow(ir, destination, lead).is_some_and(|uses| uses.into_iter().any(is_read_later))
    }
}

pub(super) fn uses_later_tensor(ir: &Ir, op: Op) -> bool {
    let is_later =
        |&tensor: &Value| ir.defining_op(tensor).is_some_and(|maker| maker == op || precedes(ir, op, maker));
    ir.operands(op).iter().filter(|&&value| ir.is_tensor(ir.type_of(value))).any(is_later)
}

fn has_wrong_layout(subject: &Subject, output: &Ir, function: Op) -> bool {
    let ir = subject.ir;
    let (old, new) = (ir.signature(function), output.signature(function));
    let is_converted =
        |&(&old, &new): &(&Type, &Type)| ir.is_tensor(old) && ir.rank(old).is_some() && output.is_memref(new);
    let choice = subject.option(LAYOUTS).unwrap_or("infer-layout-map");
    let is_as_stated = |ty| {
        if choice == "identity-layout-map" { !has_layout(output, ty) } else { is_fully_dynamic(output, ty) }
    };
    let mut inputs = old.inputs.iter().zip(&new.inputs).enumerate().filter(|(_, pair)| is_converted(pair));
    let mut results = old.results.iter().zip(&new.results).enumerate().filter(|(_, pair)| is_converted(pair));
    let states_layout =
        |position| ir.argument_attr(function, position, "bufferization.buffer_layout").is_some();
    // A function that calls none is not recursive, so its results are inferred.
    let returns_new_buffer = |position: usize| {
        sole_return(ir, function).is_some_and(|exit| is_new_tensor(ir, ir.operands(exit)[position]))
            && subject.option("dialect-filter").is_none()
            && ir.find_all(function, FuncCall).is_empty()
    };
    inputs.any(|(position, (_, &ty))| !is_as_stated(ty) && !states_layout(position))
        || results.any(|(position, (_, &ty))| match choice {
            "infer-layout-map" => has_layout(output, ty) && returns_new_buffer(position),
            _ => !is_as_stated(ty),
        })
}
