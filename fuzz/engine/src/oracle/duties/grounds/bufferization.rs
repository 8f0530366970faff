//! When one-shot and finalizing bufferization may refuse.

use rustc_hash::FxHashSet;
use shakedown_core::OpKind::*;
use shakedown_core::dialects::linalg::is_structured;
use shakedown_core::interpret::MemRef;
use shakedown_core::types::{MemRefType, element_count};
use shakedown_core::{DYNAMIC, Ir, Op, Traits, Type, Use};

use super::{Ground, Subject};
use crate::oracle::duties::bufferization::{ALLOW_UNKNOWN, BOUNDARIES, uses_later_tensor};
use crate::oracle::duties::uses::{
    has_layout, has_one_use, has_tensor, is_fully_dynamic, is_new_tensor, is_unused,
};

pub(super) const GROUNDS: &[Ground] = &[
    ("has no known form on buffers", |subject, op| subject.must_go(op) && !subject.has_form_on_buffers(op)),
    ("something other than a plain call", |subject, op| subject.must_go(op) && subject.is_named_oddly(op)),
    ("whose memory space nothing states", |subject, _| subject.flag("must-infer-memory-space")),
    ("needs a buffer for", |subject, op| subject.has_unfit_tensor(op)),
    ("needs `restrict`", |subject, op| {
        subject.ir.kind(op) == BufferizationToTensor && subject.needs_restrict(op)
    }),
    ("cannot write to its destination's buffer", |subject, op| subject.may_break_promise(op)),
    ("so the loop would have to return an allocation", |subject, op| {
        !subject.flag("allow-return-allocs-from-loops")
            && !subject.copies_before_write(op)
            && has_tensor(subject.ir, op)
    }),
    ("uses a tensor before it is defined", |subject, op| {
        let ir = subject.ir;
        uses_later_tensor(ir, op)
            || ir.ancestors(op).any(|outer| {
                ir.parent_region(outer).is_some_and(|region| ir.is_graph_region(region))
                    && !ir.has_trait(outer, Traits::ISOLATED)
            })
    }),
    ("a buffer with that layout cannot be allocated", |subject, _| subject.any_memref(is_awkward)),
    ("has no form as a view of", |subject, op| {
        let ir = subject.ir;
        ir.operands(op)
            .iter()
            .chain(ir.results(op))
            .any(|&value| ir.is_tensor(ir.type_of(value)) && !is_small_and_ranked(ir, ir.type_of(value)))
    }),
    ("joins buffers in different memory spaces", |subject, _| {
        subject.flag("use-encoding-for-memory-space")
            || subject.ops().iter().any(|&op| subject.ir.has_attr(op, "memory_space"))
            || subject.any_memref(|ir, ty| ir.as_memref(ty).is_some_and(|memref| memref.space.is_some()))
    }),
    ("needs a static shape to become a buffer", |subject, op| subject.ir.kind(op) == MlProgramGlobal),
    ("has a value that is not the elements of", |subject, op| {
        subject.ir.attr(op, "value").is_some_and(|value| {
            subject.ir.kind(op) == MlProgramGlobal || subject.ir.as_dense(value).is_none()
        })
    }),
    ("has negative padding", |subject, op| {
        let amounts =
            ["static_low", "static_high"].into_iter().flat_map(|side| subject.ir.integers(op, side));
        amounts.into_iter().any(|&amount| amount < 0 && amount != DYNAMIC)
    }),
    ("whose result is no affine symbol", |subject, op| {
        subject.ir.dialect(op) == "affine" && depends_on_region_with_tensors(subject.ir, op)
    }),
    ("still works on tensors", |subject, op| {
        let ir = subject.ir;
        let is_folded = |at: Use| ir.kind(at.op) == BufferizationToBuffer;
        let is_removable = match ir.kind(op) {
            BufferizationToTensor => ir.uses(ir.results(op)[0]).all(is_folded),
            BufferizationToBuffer => ir.defined_by(ir.operands(op)[0], BufferizationToTensor).is_some(),
            _ => false,
        };
        has_tensor(ir, op) && !is_removable && ir.ancestors(op).any(|outer| ir.kind(outer) == FuncFunc)
    }),
];

impl Subject<'_> {
    /// Whether the options leave no room for `op` to keep its tensors.
    fn must_go(&self, op: Op) -> bool {
        let ir = self.ir;
        let may_stay = self.flag(ALLOW_UNKNOWN) || ir.dialect(op) == "func" && !self.flag(BOUNDARIES);
        let ends_what_stays = ir.has_trait(op, Traits::TERMINATOR)
            && ir.parent_op(op).is_some_and(|outer| {
                !self.takes_dialect(outer)
                    && ir.successors(op).is_empty()
                    && ir.dialect(outer) == ir.dialect(op)
            });
        let is_dead = is_unused(ir, op) && ir.regions(op).is_empty();
        self.takes_dialect(op) && !(may_stay || ends_what_stays || is_dead)
    }

    /// Only the ops that surely have one.
    fn has_form_on_buffers(&self, op: Op) -> bool {
        let ir = self.ir;
        match ir.kind(op) {
            TensorGather | TensorScatter | TensorBitcast | TensorYield | ScfParallel | ScfReduce
            | ScfReduceReturn => false,
            ArithConstant | VectorTransferRead | VectorTransferWrite | VectorGather | VectorYield
            | FuncReturn => true,
            ArithSelect => ir.type_of(ir.operands(op)[0]) == Type::I1,
            VectorMask => ir.children(op).all(|inner| self.has_form_on_buffers(inner)),
            Opaque => false,
            kind => is_structured(kind) || matches!(ir.dialect(op), "tensor" | "scf" | "bufferization"),
        }
    }

    fn is_named_oddly(&self, symbol: Op) -> bool {
        let ir = self.ir;
        let is_plain = |&user: &Op| {
            matches!(ir.kind(user), FuncCall | MlProgramGlobalLoad | MlProgramGlobalStore)
                && ir
                    .symbol_refs(user)
                    .into_iter()
                    .all(|name| ir.as_symbol_ref(name).is_some_and(|path| path.len() == 1))
        };
        !self.users_of(symbol).iter().all(is_plain)
    }

    /// Whether `op` has a tensor that no buffer can hold, and a buffer is called for.
    fn has_unfit_tensor(&self, op: Op) -> bool {
        let ir = self.ir;
        let is_unfit = |ty: Type| {
            ir.as_tensor(ty).is_some_and(|tensor| {
                !ir.is_memref_element(tensor.element)
                    || tensor.encoding.is_some() && self.flag("use-encoding-for-memory-space")
                    || ir.has_attr(op, "memory_space")
                    || ir.has_attr(op, "arg_attrs")
            })
        };
        let arguments = || ir.child_blocks(op).flat_map(|block| ir.arguments(block));
        let values = ir.operands(op).iter().chain(ir.results(op)).chain(arguments());
        let declared = ir.signature(op).inputs.iter().chain(&ir.signature(op).results).copied();
        let held = ir.attr(op, "type").and_then(|ty| ir.as_type(ty));
        let is_unknown = |op: Op| {
            self.flag(ALLOW_UNKNOWN)
                && (ir.opaque(op).is_some() || matches!(ir.dialect(op), "builtin" | "quant" | "tosa"))
        };
        let mut users = ir.results(op).iter().chain(arguments()).flat_map(|&value| ir.uses(value));
        let is_left_alone = is_unknown(op) && users.all(|at| is_unknown(at.op));
        !is_left_alone && values.map(|&value| ir.type_of(value)).chain(declared).chain(held).any(is_unfit)
    }

    /// Not if the destination is the program's own, and nothing else looks at it.
    fn may_break_promise(&self, op: Op) -> bool {
        let ir = self.ir;
        let (BufferizationMaterializeInDestination, &[source, destination]) = (ir.kind(op), ir.operands(op))
        else {
            return false;
        };
        let is_own = is_new_tensor(ir, destination) || ir.defined_by(destination, ArithConstant).is_some();
        let is_unseen = has_one_use(ir, destination) && ir.defining_block(destination) == ir.parent_block(op);
        source != destination && !self.copies_before_write(op) && !(is_own && is_unseen)
    }

    fn any_memref(&self, is_wanted: fn(&Ir, Type) -> bool) -> bool {
        let ir = self.ir;
        self.ops().iter().any(|&op| {
            let values =
                ir.results(op).iter().chain(ir.child_blocks(op).flat_map(|block| ir.arguments(block)));
            let laid_out = |(position, &ty): (usize, &Type)| {
                let layout = Some(ir.argument_attr(op, position, "bufferization.buffer_layout")?);
                ir.memref_from(MemRefType {
                    shape: ir.shape(ty).map(Into::into),
                    element: Type::I8,
                    layout,
                    space: None,
                })
                .ok()
            };
            let arguments = ir.signature(op).inputs.iter().enumerate().filter_map(laid_out);
            values.map(|&value| ir.type_of(value)).chain(arguments).any(|ty| is_wanted(ir, ty))
        })
    }
}

/// Whether an operand of `user` is computed from the result of an op that has a tensor in its regions.
fn depends_on_region_with_tensors(ir: &Ir, user: Op) -> bool {
    let (mut open, mut seen) = (vec![user], FxHashSet::default());
    while let Some(op) = open.pop() {
        if op != user
            && !ir.regions(op).is_empty()
            && ir.walk(op).into_iter().any(|inner| has_tensor(ir, inner))
        {
            return true;
        }
        let sources = ir.operands(op).iter().filter_map(|&value| ir.defining_op(value));
        open.extend(sources.filter(|&source| seen.insert(source)));
    }
    false
}

/// Whether a layout may not be that of a new allocation: it is not strided, runs backwards, overlaps or is half known.
fn is_awkward(ir: &Ir, ty: Type) -> bool {
    let (Some(layout), Some(shape)) = (ir.strided_layout(ty), ir.shape(ty)) else {
        return has_layout(ir, ty) && !is_one_to_one(ir, ty);
    };
    let mut steps: Vec<(i64, i64)> = layout.strides.iter().copied().zip(shape.iter().copied()).collect();
    steps.sort_unstable();
    let widen = |reach: i64, (stride, size): (i64, i64)| {
        (stride >= reach && size > 0).then(|| stride.saturating_mul(size))
    };
    let is_spread_out =
        steps.into_iter().try_fold(1, widen).is_some() && (layout.offset >= 0 || layout.offset == DYNAMIC);
    has_layout(ir, ty) && !is_fully_dynamic(ir, ty) && !is_spread_out
}

/// Whether the affine map of a small, static memref gives each element a place of its own.
fn is_one_to_one(ir: &Ir, ty: Type) -> bool {
    let map = ir.as_memref(ty).and_then(|memref| ir.as_map(memref.layout?));
    let (Some(map), Some(shape)) = (map, ir.shape(ty)) else { return false };
    let Some(count @ ..=64) = element_count(shape) else { return false };
    let strides = MemRef::row_major(shape);
    let place = |position: i64| {
        map.evaluate(
            &strides.iter().zip(shape).map(|(stride, size)| position / stride % size).collect::<Vec<_>>(),
        )
    };
    map.symbols == 0
        && (0..count)
            .map(place)
            .collect::<Option<FxHashSet<_>>>()
            .is_some_and(|places| places.len() as i64 == count)
}

fn is_small_and_ranked(ir: &Ir, ty: Type) -> bool {
    ir.shape(ty)
        .is_some_and(|shape| shape.iter().all(|&size| size == DYNAMIC || (1..1 << 16).contains(&size)))
}
