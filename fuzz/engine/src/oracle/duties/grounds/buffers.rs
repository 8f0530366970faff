//! When the passes that free buffers or pass them as out-params may refuse.

use shakedown_core::OpKind::*;
use shakedown_core::ops::Effects;
use shakedown_core::{DYNAMIC, Ir, Op, Traits, Type, Use, Value};

use super::{Ground, Subject};
use crate::oracle::duties::signatures::{has_unfit_result, own_allocation};
use crate::oracle::duties::uses::{effects, has_layout, holds_scalars, sole_return, source_of, stands_in};
use crate::oracle::meaning::MANUAL;

pub(super) const GROUNDS: &[Ground] = &[
    ("run --expand-realloc", |subject, op| {
        subject.ir.kind(op) == MemRefRealloc && subject.pass.info.name != "buffer-deallocation-pipeline"
    }),
    ("frees a buffer, which is this pass's job", |subject, op| frees_for_the_pass(subject.ir, op)),
    ("to a function that may free it too", |subject, op| {
        matches!(subject.ir.kind(op), FuncCall | FuncCallIndirect)
            && subject.ops().iter().any(|&free| frees_from_elsewhere(subject.ir, free))
    }),
    ("puts a buffer in memory that may outlast it", may_outlast),
    ("uses a buffer beyond the end of its scope", |subject, op| subject.cannot_hand_on(op)),
    ("is an unknown kind of branch", |subject, op| {
        subject.ir.opaque(op).is_some() && !subject.ir.successors(op).is_empty()
    }),
    ("their addresses cannot tell which", |subject, _| subject.may_hide_view()),
    ("whose address may not be that of its allocation", |subject, _| subject.may_hide_view()),
    ("no allocation has the layout of", |subject, op| {
        let ir = subject.ir;
        let runs_forward = |ty| {
            ir.strided_layout(ty)
                .is_some_and(|layout| layout.numbers().all(|number| number >= 0 || number == DYNAMIC))
        };
        let values = ir.operands(op).iter().chain(ir.results(op));
        values.map(|&value| ir.type_of(value)).any(|ty| has_layout(ir, ty) && !runs_forward(ty))
    }),
    ("changes the sizes or the element type", |subject, op| {
        let ir = subject.ir;
        let (&[from], &[to]) = (ir.operands(op), ir.results(op)) else { return false };
        let (from, to) = (ir.type_of(from), ir.type_of(to));
        !ir.shapes_agree(from, to) || ir.element_type(from) != ir.element_type(to)
    }),
    ("cannot be expanded inside", |subject, op| {
        stands_in(subject.ir, op, VectorMask) || stands_in(subject.ir, op, ScfForallInParallel)
    }),
    ("an out-param needs the identity layout", |subject, op| {
        subject.may_change(op) && has_unfit_result(subject.ir, op)
    }),
    ("whose sizes only the callee knows", |subject, op| subject.lacks_sizes(op)),
];

impl Subject<'_> {
    /// Only a ranked tensor can be copied out of a buffer, and only a function that is not called can give one away.
    fn cannot_hand_on(&self, op: Op) -> bool {
        let ir = self.ir;
        let is_given_away = |tensor: Value| {
            let source = ir.defined_by(tensor, TensorCast).map_or(tensor, |cast| ir.operands(cast)[0]);
            ir.kind(op) == FuncReturn
                && ir.parent_op(op).is_some_and(|function| self.users_of(function).is_empty())
                && ir.defined_by(source, BufferizationToTensor).is_some()
        };
        // The frees of a block come before its terminator, and so before the regions of that.
        let hands_on = matches!(ir.kind(op), FuncReturn | ScfYield | CfBr | CfCondBr)
            && !ir.ancestors(op).any(|outer| {
                ir.has_trait(outer, Traits::TERMINATOR)
                    || ir.opaque(outer).is_some() && ir.next_op(outer).is_none()
            });
        ir.operands(op).iter().any(|&value| match ir.type_of(value) {
            ty if ir.is_tensor(ty) => ir.rank(ty).is_none() && !is_given_away(value),
            ty => ir.is_memref(ty) && !hands_on,
        })
    }

    fn may_hide_view(&self) -> bool {
        self.ir.may_have(MemRefView)
            && self.ops().iter().any(|&op| {
                let ir = self.ir;
                let is_unknown = matches!(
                    ir.kind(op),
                    Opaque
                        | UnrealizedConversionCast
                        | FuncCall
                        | FuncCallIndirect
                        | BufferizationToBuffer
                        | MemRefLoad
                        | MemRefRealloc
                        | VectorMask
                );
                is_unknown
                    && (ir.opaque(op).is_some()
                        || ir.results(op).iter().any(|&result| ir.is_memref(ir.type_of(result))))
            })
    }

    fn lacks_sizes(&self, call: Op) -> bool {
        let ir = self.ir;
        let Some(callee) = self.symbols.resolve_attr(ir, call, "callee") else { return false };
        let takes_arguments = |position: usize| {
            let allocation =
                sole_return(ir, callee).and_then(|exit| own_allocation(ir, ir.operands(exit)[position]));
            allocation.is_some_and(|op| ir.operands(op).iter().all(|&size| ir.defining_op(size).is_none()))
        };
        let is_unknown = |(position, &ty): (usize, &Type)| {
            ir.is_memref(ty)
                && ir.dynamic_dims(ty).next().is_some()
                && !(self.flag("hoist-dynamic-allocs") && takes_arguments(position))
        };
        self.may_change(callee) && ir.signature(callee).results.iter().enumerate().any(is_unknown)
    }
}

/// Whether `op` frees anything but an allocation that the program looks after itself.
fn frees_for_the_pass(ir: &Ir, op: Op) -> bool {
    let mut freed = (0..ir.operands(op).len())
        .map(|index| Use { op, index })
        .filter(|&at| effects(ir, at).contains(Effects::FREE));
    let is_own_business = |at: Use| match ir.kind(op) {
        MemRefDealloc => {
            ir.has_attr(op, MANUAL) && ir.defined_by(source_of(ir, ir.used_value(at)), MemRefAlloc).is_some()
        }
        kind => kind == GpuDealloc && ir.defined_by(ir.used_value(at), GpuAlloc).is_some(),
    };
    ir.kind(op) == BufferizationDealloc || freed.any(|at| !is_own_business(at))
}

fn frees_from_elsewhere(ir: &Ir, op: Op) -> bool {
    let is_made = |&value: &Value| {
        ir.defining_op(value).is_some_and(|op| matches!(ir.kind(op), MemRefAlloc | GpuAlloc))
    };
    matches!(ir.kind(op), MemRefDealloc | GpuDealloc) && !ir.operands(op).last().is_some_and(is_made)
}

/// Not if a buffer goes into memory of its own block that is only loaded from and stored to.
fn may_outlast(subject: &Subject, op: Op) -> bool {
    let ir = subject.ir;
    let stores_as_it_is = |op: Op| {
        let entry = subject.symbols.resolve_attr(ir, op, "callee").and_then(|callee| ir.body(callee));
        let is_store = |entry| {
            ir.first_op(entry).is_some_and(|first| {
                ir.kind(first) == MemRefStore
                    && ir.operands(first) == ir.arguments(entry)
                    && ir.ops(entry).nth(2).is_none()
            })
        };
        ir.kind(op) == MemRefStore || ir.kind(op) == FuncCall && entry.is_some_and(is_store)
    };
    let (true, &[stored, container, ..]) = (stores_as_it_is(op), ir.operands(op)) else {
        return matches!(ir.kind(op), FuncCall | FuncCallIndirect | MemRefCopy | AffineStore);
    };
    let is_made = |value| ir.defined_by(value, MemRefAlloc).or(ir.defined_by(value, MemRefAlloca)).is_some();
    let is_local = is_made(container)
        && ir.uses(container).all(|at| ir.kind(at.op) == MemRefLoad || stores_as_it_is(at.op));
    let ends_together =
        is_local && is_made(stored) && ir.defining_block(stored) == ir.defining_block(container);
    !holds_scalars(ir, ir.type_of(container)) && !ends_together
}
