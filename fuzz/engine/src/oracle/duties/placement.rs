//! The duties of the passes that move allocations and frees: what is plainly safe is done, and nothing captured moves.

use shakedown_core::OpKind::*;
use shakedown_core::ops::Target;
use shakedown_core::types::element_count;
use shakedown_core::{Ir, Op, Use, Value};

use super::uses::{
    Lead, Uses, access_lead, follow, has_layout, holds_scalars, is_captured, may_run_later, precedes,
    stands_in,
};
use super::{Duty, Subject};

pub(super) const HOISTING: &[Duty] = &[
    Duty {
        kinds: &[MemRefAlloc],
        breach: "stays in the arm that yields it",
        is_breached: |subject, output, op| {
            let ir = subject.ir;
            let leaves = |uses: Uses| {
                uses.iter()
                    .any(|at| ir.kind(at.op) == ScfYield && ir.parent_block(at.op) == ir.parent_block(op))
            };
            stands_in(ir, op, ScfIf)
                && ir.operands(op).is_empty()
                && !has_moved(ir, output, op)
                && subject.uses_in_sight(op, true).is_some_and(leaves)
        },
    },
    Duty {
        kinds: &[MemRefAlloc],
        breach: "leaves the block that has all its uses",
        is_breached: |subject, output, op| {
            has_moved(subject.ir, output, op) && subject.uses_in_sight(op, false).is_some()
        },
    },
];

pub(super) const LOOP_HOISTING: &[Duty] = &[Duty {
    kinds: &[MemRefAlloc, MemRefAlloca],
    breach: "that lasts one iteration stays in its loop",
    is_breached: |subject, output, op| {
        let ir = subject.ir;
        [ScfFor, AffineFor, ScfWhile].into_iter().any(|kind| stands_in(ir, op, kind))
            && ir.operands(op).is_empty()
            && !has_moved(ir, output, op)
            && subject.uses_in_sight(op, false).is_some()
    },
}];

pub(super) const CAPTURES: &[Duty] = &[Duty {
    kinds: &[MemRefAlloc],
    breach: "is changed, though it may be used where no value shows it",
    is_breached: |subject, output, op| {
        let ir = subject.ir;
        (has_moved(ir, output, op) || output.kind(op) != MemRefAlloc) && is_captured(ir, ir.results(op)[0])
    },
}];

pub(super) const PROMOTION: &[Duty] = &[
    Duty {
        kinds: &[MemRefAlloc],
        breach: "that is small and local stays on the heap",
        is_breached: |subject, output, op| {
            let ir = subject.ir;
            let mut around = ir.ancestors(op).skip_while(|&outer| ir.kind(outer) == ScfIf);
            output.kind(op) == MemRefAlloc
                && subject.is_small(op) == Some(true)
                && around.next().is_some_and(|scope| ir.kind(scope) == FuncFunc)
                && subject.uses_in_sight(op, true).is_some()
        },
    },
    Duty {
        kinds: &[MemRefAlloc],
        breach: "that may be large goes on the stack",
        is_breached: |subject, output, op| {
            output.kind(op) != MemRefAlloc && subject.is_small(op) == Some(false)
        },
    },
];

pub(super) const LIVENESS: &[Duty] = &[
    Duty {
        kinds: &[MemRefDealloc],
        breach: "does not follow the last use of its buffer",
        is_breached: comes_late,
    },
    Duty {
        kinds: &[MemRefDealloc],
        breach: "moves, though its buffer may be used where no value shows it",
        is_breached: |subject, output, op| {
            let work_before = |ir: &Ir| {
                std::iter::successors(Some(op), |&op| ir.previous_op(op))
                    .take(MOST_FREES)
                    .find(|&op| ir.dialect(op) != "gpu" && ir.kind(op) != MemRefDealloc)
            };
            let (old, new) = (work_before(subject.ir), work_before(output));
            old.zip(new).is_some_and(|(old, new)| old != new)
                && is_captured(subject.ir, subject.ir.operands(op)[0])
        },
    },
];

/// How many frees in a row are looked past.
const MOST_FREES: usize = 16;

impl Subject<'_> {
    /// The uses of what `allocation` makes, if all are accesses, here or in a callee, or yields of an `scf.if`.
    fn uses_in_sight(&self, allocation: Op, follows_yields: bool) -> Option<Uses> {
        let (ir, buffer) = (self.ir, self.ir.results(allocation)[0]);
        let lead = |at: Use| match ir.kind(at.op) {
            ScfYield if follows_yields && stands_in(ir, at.op, ScfIf) && !may_run_later(ir, at.op) => {
                let flows = ir.flows(ir.parent_op(at.op).unwrap_or(at.op));
                let flow = flows.iter().find(|flow| flow.sender == at.op && flow.target == Target::Results);
                flow.map_or(Lead::IsLost, |flow| Lead::GoesOn(flow.receivers[at.index]))
            }
            FuncCall if self.only_borrows(at) => Lead::Ends,
            _ => access_lead(ir, at),
        };
        follow(ir, buffer, lead).filter(|_| holds_scalars(ir, ir.type_of(buffer)))
    }

    /// Whether the call returns only scalars, and its callee just accesses this argument.
    fn only_borrows(&self, at: Use) -> bool {
        let ir = self.ir;
        let Some(callee) = self.symbols.resolve_attr(ir, at.op, "callee") else { return false };
        let is_plain = |&value: &Value| holds_scalars(ir, ir.type_of(value));
        let only_accesses = |entry| {
            ir.find_all(callee, FuncCall).is_empty()
                && follow(ir, ir.arguments(entry)[at.index], |at| access_lead(ir, at)).is_some()
        };
        ir.results(at.op).iter().all(|&result| ir.is_scalar(ir.type_of(result)))
            && ir.operands(at.op).iter().all(is_plain)
            && stands_in(ir, at.op, FuncFunc)
            && ir.body(callee).is_none_or(only_accesses)
    }

    /// `None` where the size depends on a layout, on a rank or on how elements are laid out.
    fn is_small(&self, allocation: Op) -> Option<bool> {
        let ir = self.ir;
        let ty = ir.type_of(ir.results(allocation)[0]);
        let bits =
            ir.bit_width(ir.element_or_self(ty)).filter(|_| !ir.has_attr(ir.root(), "dlti.dl_spec"))?;
        if ir.operands(allocation).iter().any(|&size| ir.defined_by(size, MemRefRank).is_some())
            || has_layout(ir, ty)
        {
            return None;
        }
        let count = element_count(ir.shape(ty)?).map(|count| count as u128);
        let most_bits = 8 * u128::from(self.number("max-alloc-size-in-bytes", 1024));
        Some(count.is_some_and(|count| count * u128::from(bits) <= most_bits))
    }
}

fn has_moved(input: &Ir, output: &Ir, op: Op) -> bool {
    input.parent_block(op) != output.parent_block(op)
}

/// Whether some op that has nothing to do with the buffer stands between its last access and `free`.
fn comes_late(subject: &Subject, output: &Ir, free: Op) -> bool {
    let ir = subject.ir;
    let buffer = ir.operands(free)[0];
    let lead = |at: Use| if at.op == free { Lead::Ends } else { access_lead(ir, at) };
    let is_local =
        ir.defined_by(buffer, MemRefAlloc).is_some_and(|allocation| precedes(ir, allocation, free));
    let Some(uses) = follow(ir, buffer, lead).filter(|uses| is_local && uses.len() > 1) else { return false };
    let is_before = |at: &Use| {
        at.op == free
            || ir
                .parent_region(free)
                .and_then(|region| ir.ancestor_in(at.op, region))
                .is_some_and(|user| precedes(ir, user, free))
    };
    let mut earlier = std::iter::successors(Some(free), |&op| output.previous_op(op)).take(MOST_FREES);
    let previous = earlier.find(|&op| !matches!(output.kind(op), MemRefDealloc | GpuDealloc));
    holds_scalars(ir, ir.type_of(buffer))
        && ir.parent_op(free) != Some(ir.root())
        && uses.iter().all(|at| is_before(at) && subject.is_in_plain_sight(at.op))
        && previous.is_some_and(|previous| !uses.iter().any(|at| ir.is_within(at.op, previous)))
}
