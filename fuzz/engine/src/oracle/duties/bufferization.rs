//! The duties of one-shot bufferization: what its options ask for, and what it must refuse.

use shakedown_core::OpKind::*;
use shakedown_core::{Ir, Op, OpKind, Traits, Type, Use, Value};

use super::uses::{
    Lead, follow, has_layout, has_tensor, is_fully_dynamic, is_new_tensor, only_reads, precedes, sole_return,
    stands_in,
};
use super::{Duty, Subject};

pub(super) const BOUNDARIES: &str = "bufferize-function-boundaries";
pub(super) const ALLOW_UNKNOWN: &str = "allow-unknown-ops";
pub(super) const LAYOUTS: &str = "function-boundary-type-conversion";
pub(super) const WRITES: &[OpKind] = &[TensorInsert, LinalgFill, LinalgGeneric, VectorTransferWrite];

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
