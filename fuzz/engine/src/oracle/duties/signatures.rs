//! The duties of the passes that change what functions return.

use shakedown_core::OpKind::*;
use shakedown_core::ops::Effects;
use shakedown_core::{Ir, Op, Traits, Type, Use, Value};

use super::uses::{Lead, access_lead, follow, has_layout, holds_scalars, is_fully_dynamic, sole_return};
use super::{Duty, Subject};

const PUBLIC_TOO: &str = "modify-public-functions";

pub(super) const DROPPING: &[Duty] = &[
    KEEPS_PUBLIC_TYPES,
    Duty {
        kinds: &[FuncFunc],
        breach: "still returns its argument",
        is_breached: |subject, output, function| {
            let ir = subject.ir;
            let is_argument = |&&result: &&Value| {
                let source = ir.defined_by(result, MemRefCast).map_or(result, |cast| ir.operands(cast)[0]);
                ir.defining_op(source).is_none()
            };
            let kept = |exit| ir.operands(exit).iter().filter(|result| !is_argument(result)).count();
            subject
                .changeable_return(function)
                .is_some_and(|exit| output.signature(function).results.len() > kept(exit))
        },
    },
];

pub(super) const OUT_PARAMS: &[Duty] = &[
    KEEPS_PUBLIC_TYPES,
    Duty {
        kinds: &[FuncFunc],
        breach: "still returns a buffer that its callers could not tell from a copy",
        is_breached: |subject, output, function| {
            let ir = subject.ir;
            let is_unwatched =
                || subject.users_of(function).iter().all(|&call| subject.is_followed_by_no_write(call));
            let goes = |&&result: &&Value| {
                is_ranked_memref(ir, ir.type_of(result))
                    && (is_unwatched() || own_allocation(ir, result).is_some())
            };
            let kept = |exit| ir.operands(exit).iter().filter(|result| !goes(result)).count();
            subject
                .changeable_return(function)
                .is_some_and(|exit| output.signature(function).results.len() > kept(exit))
        },
    },
    Duty {
        kinds: &[FuncFunc],
        breach: "has its returned allocation hoisted or kept against the options",
        is_breached: |subject, output, function| {
            let ir = subject.ir;
            let is_wrong = |&result: &Value| {
                let option = if ir.has_static_shape(ir.type_of(result)) {
                    "hoist-static-allocs"
                } else {
                    "hoist-dynamic-allocs"
                };
                own_allocation(ir, result)
                    .is_some_and(|allocation| output.is_erased(allocation) != subject.flag(option))
            };
            subject.changeable_return(function).is_some_and(|exit| ir.operands(exit).iter().any(is_wrong))
        },
    },
    Duty {
        kinds: &[FuncFunc],
        breach: "is accepted, though no out-param has the layout of its result",
        is_breached: |subject, _, function| {
            has_unfit_result(subject.ir, function) && subject.changeable_return(function).is_some()
        },
    },
];

const KEEPS_PUBLIC_TYPES: Duty = Duty {
    kinds: &[FuncFunc],
    breach: "that is public changes its type",
    is_breached: |subject, output, function| {
        !subject.may_change(function) && subject.ir.signature(function) != output.signature(function)
    },
};

impl Subject<'_> {
    pub(super) fn may_change(&self, function: Op) -> bool {
        !self.ir.is_public(function) || self.flag(PUBLIC_TOO)
    }

    /// Whether `call` runs once, in a function that is not called itself, and only a few reads come after it.
    fn is_followed_by_no_write(&self, call: Op) -> bool {
        const MOST_SEEN: usize = 64;
        let ir = self.ir;
        let may_write = |op: Op| match ir.kind(op) {
            FuncCall => {
                self.symbols.resolve_attr(ir, op, "callee").is_none_or(|callee| ir.body(callee).is_some())
            }
            _ => {
                ir.has_trait(op, Traits::UNKNOWN_EFFECTS)
                    || ir
                        .def(op)
                        .operands
                        .iter()
                        .any(|group| group.effects.intersects(Effects::WRITE | Effects::FREE))
            }
        };
        let later: Vec<Op> =
            std::iter::successors(ir.next_op(call), |&op| ir.next_op(op)).take(MOST_SEEN).collect();
        let is_outermost = |caller: Op| sole_return(ir, caller).is_some() && self.users_of(caller).is_empty();
        later.len() < MOST_SEEN
            && ir.parent_op(call).is_some_and(is_outermost)
            && !later.into_iter().flat_map(|op| ir.walk(op)).any(may_write)
    }

    fn changeable_return(&self, function: Op) -> Option<Op> {
        let has_results = |&exit: &Op| !self.ir.operands(exit).is_empty();
        sole_return(self.ir, function)
            .filter(has_results)
            .filter(|_| self.may_change(function) && self.is_only_called(function))
    }
}

pub(super) fn has_unfit_result(ir: &Ir, function: Op) -> bool {
    ir.signature(function).results.iter().any(|&ty| has_layout(ir, ty) && !is_fully_dynamic(ir, ty))
}

/// The allocation that makes `result`, if that is returned once and otherwise only accessed.
pub(super) fn own_allocation(ir: &Ir, result: Value) -> Option<Op> {
    let is_return = |at: &Use| ir.kind(at.op) == FuncReturn;
    let lead = |at: Use| match ir.kind(at.op) {
        FuncReturn => Lead::Ends,
        _ => access_lead(ir, at),
    };
    let is_returned_once =
        || follow(ir, result, lead).is_some_and(|uses| uses.iter().filter(|at| is_return(at)).count() == 1);
    ir.defined_by(result, MemRefAlloc).filter(|_| holds_scalars(ir, ir.type_of(result)) && is_returned_once())
}

fn is_ranked_memref(ir: &Ir, ty: Type) -> bool {
    ir.is_memref(ty) && ir.rank(ty).is_some()
}
