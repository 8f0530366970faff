//! The duties of the deallocation passes, beyond freeing each buffer once.

use shakedown_core::OpKind::*;
use shakedown_core::ops::Effects;
use shakedown_core::{Ir, Op, Traits, Type, Use, Value};

use super::Duty;
use super::uses::{effects, precedes, stands_in};
use crate::oracle::meaning::MANUAL;

pub(super) const OWNERSHIP: &[Duty] = &[
    Duty {
        kinds: &[FuncFunc],
        breach: "gains or lacks ownership flags against the options",
        is_breached: |subject, output, function| {
            let ir = subject.ir;
            let results = &ir.signature(function).results;
            let has_flags = output.signature(function).results.len() > results.len();
            let is_private =
                ir.attr(function, "sym_visibility").and_then(|word| ir.as_str(word)) == Some("private");
            if !(subject.flag("private-function-dynamic-ownership")
                && is_private
                && ir.body(function).is_some())
            {
                return has_flags;
            }
            !has_flags
                && results.iter().any(|&ty| ir.is_memref(ty))
                && !ir.may_have(MemRefView)
                && subject.is_only_called(function)
        },
    },
    Duty {
        kinds: &[MemRefDealloc],
        breach: "that is not marked manual is accepted",
        is_breached: |subject, output, op| {
            !subject.ir.has_attr(op, MANUAL) && !output.is_erased(op) && is_in_function(subject.ir, op)
        },
    },
    Duty {
        kinds: &[Opaque],
        breach: "is accepted, though a buffer leaves its region",
        is_breached: |subject, output, op| {
            let ir = subject.ir;
            let hands_out_own = |exit: Op| {
                let is_own = |&value: &Value| {
                    ir.defined_by(value, MemRefAlloc)
                        .is_some_and(|maker| !ir.has_attr(maker, MANUAL) && precedes(ir, maker, exit))
                };
                ir.successors(exit).is_empty() && ir.operands(exit).iter().any(is_own)
            };
            !output.is_erased(op)
                && is_in_function(ir, op)
                && ir
                    .body(op)
                    .and_then(|body| ir.last_op(body))
                    .is_some_and(|exit| ir.opaque(exit).is_some() && hands_out_own(exit))
        },
    },
    Duty {
        kinds: &[UbPoison],
        breach: "that is returned as a memref is left",
        is_breached: |subject, output, op| {
            let (ir, poison) = (subject.ir, subject.ir.results(op)[0]);
            let is_returned = |at: Use| ir.kind(at.op) == FuncReturn && !output.is_erased(at.op);
            !output.is_erased(op) && ir.is_memref(ir.type_of(poison)) && ir.uses(poison).any(is_returned)
        },
    },
    Duty {
        kinds: &[BufferizationToTensor],
        breach: "is handed on after its buffer is freed",
        is_breached: |_, output, op| {
            let ([buffer], [tensor]) = (output.operands(op), output.results(op)) else { return false };
            let is_freed_before =
                |user: Op| frees_of(output, *buffer).any(|free| precedes(output, free, user));
            let mut users = output.uses(*tensor).map(|at| at.op);
            users.any(|user| {
                output.has_trait(user, Traits::TERMINATOR)
                    && output.successors(user).is_empty()
                    && is_freed_before(user)
            })
        },
    },
    Duty {
        kinds: &[MemRefExtractAlignedPointerAsIndex, UnrealizedConversionCast, Opaque],
        breach: "may keep a buffer that is freed before the function ends",
        is_breached: |_, output, op| {
            let entry = output
                .parent_op(op)
                .filter(|&outer| output.kind(outer) == FuncFunc)
                .and_then(|outer| output.body(outer));
            let goes_on = |free: Op| {
                output
                    .parent_block(free)
                    .and_then(|block| output.last_op(block))
                    .is_some_and(|last| !output.successors(last).is_empty())
            };
            let is_freed_early = |&buffer: &Value| {
                output.defining_block(buffer) == entry && frees_of(output, buffer).any(goes_on)
            };
            entry.is_some() && output.operands(op).iter().any(is_freed_early)
        },
    },
];

pub(super) const HAND_FREES: &[Duty] = &[
    Duty {
        kinds: &[MemRefRealloc, BufferizationDealloc],
        breach: "is accepted",
        is_breached: |subject, _, op| !subject.ir.has_attr(op, MANUAL) && is_in_function(subject.ir, op),
    },
    Duty {
        kinds: &[MemRefDealloc],
        breach: "by hand of a buffer that is also freed for it has no assertion",
        is_breached: |subject, output, op| {
            let ir = subject.ir;
            let allocation = ir.defined_by(ir.operands(op)[0], MemRefAlloc);
            allocation.is_some_and(|allocation| !ir.has_attr(allocation, MANUAL))
                && is_in_function(ir, op)
                && output.previous_op(op).is_none_or(|previous| output.kind(previous) != CfAssert)
        },
    },
];

pub(super) const PRUNING: &[Duty] = &[
    Duty {
        kinds: &[ArithSelect, ScfIf, CfCondBr],
        breach: "on a constant is left",
        is_breached: |subject, output, op| {
            let ir = subject.ir;
            let matters = ir.kind(op) == CfCondBr
                || ir.results(op).iter().any(|&result| ir.is_memref(ir.type_of(result)));
            let condition = ir.operands(op)[0];
            !output.is_erased(op)
                && matters
                && ir.type_of(condition) == Type::I1
                && ir.constant_integer(condition).is_some()
                && is_in_function(ir, op)
        },
    },
    Duty {
        kinds: &[ArithConstant, ArithAddi, MemRefSubview, MemRefCast, MemRefAlloc, MemRefLoad],
        breach: "that nothing uses is left",
        is_breached: |subject, output, op| {
            let ir = subject.ir;
            let is_dead = !ir.is_used(ir.results(op)[0]);
            is_dead && !output.is_erased(op) && !stands_in(ir, op, VectorMask) && is_in_function(ir, op)
        },
    },
];

pub(super) const SIMPLIFICATION: &[Duty] = &[Duty {
    kinds: &[BufferizationDealloc],
    breach: "still compares distinct allocations",
    is_breached: |subject, output, op| {
        let ir = subject.ir;
        let buffers = || ir.group(op, "memrefs").iter().chain(ir.group(op, "retained"));
        !output.is_erased(op)
            && buffers().all(|&buffer| ir.defined_by(buffer, MemRefAlloc).is_some())
            && buffers().zip(buffers().skip(1)).any(|(first, second)| first != second)
    },
}];

pub(super) const REALLOCATION: &[Duty] = &[Duty {
    kinds: &[MemRefRealloc],
    breach: "that does not grow gets a new buffer",
    is_breached: |subject, output, op| {
        let ir = subject.ir;
        let length = |value| ir.shape(ir.type_of(value))?.first().copied().filter(|&length| length >= 0);
        length(ir.operands(op)[0]).zip(length(ir.results(op)[0])).is_some_and(|(old, new)| new <= old)
            && subject.made_for(output, op, MemRefAlloc).is_some()
            && subject.has_own_place(op)
    },
}];

fn is_in_function(ir: &Ir, op: Op) -> bool {
    ir.enclosing(op, Traits::ISOLATED).is_some_and(|outer| ir.kind(outer) == FuncFunc)
}

/// The ops that a pass has added to free the allocation `buffer` whatever happens.
fn frees_of(ir: &Ir, buffer: Value) -> impl Iterator<Item = Op> {
    let is_sure = move |at: &Use| match ir.kind(at.op) {
        MemRefDealloc => !ir.has_attr(at.op, MANUAL),
        BufferizationDealloc => effects(ir, *at).contains(Effects::FREE) && ir.results(at.op).is_empty(),
        _ => false,
    };
    let uses = ir.defined_by(buffer, MemRefAlloc).map(|_| ir.uses(buffer));
    uses.into_iter().flatten().filter(is_sure).map(|at| at.op)
}
