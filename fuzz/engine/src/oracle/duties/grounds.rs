//! The grounds on which our passes may refuse valid input. A diagnostic that is not listed here, or whose grounds
//! the op that it points at does not give, is a finding.

use rustc_hash::FxHashSet;
use shakedown_core::OpKind::*;
use shakedown_core::dialects::linalg::is_structured;
use shakedown_core::interpret::MemRef;
use shakedown_core::ops::Effects;
use shakedown_core::types::{MemRefType, element_count};
use shakedown_core::{DYNAMIC, Diagnostic, Ir, Op, Traits, Type, Use, Value};

use super::Subject;
use super::bufferization::{ALLOW_UNKNOWN, BOUNDARIES, uses_later_tensor};
use super::signatures::{has_unfit_result, own_allocation};
use super::uses::{
    Lead, effects, follow, has_layout, has_one_use, has_tensor, holds_scalars, is_fully_dynamic,
    is_new_tensor, is_unused, sole_return, source_of, stands_in,
};
use crate::oracle::meaning::MANUAL;

/// Words of a message, and what must hold of an op at its place.
type Ground = (&'static str, fn(&Subject, Op) -> bool);

const OF_OPTIONS: &[Ground] = &[
    ("exclude each other", |subject, _| {
        subject.flag("must-infer-memory-space") && subject.flag("use-encoding-for-memory-space")
    }),
    ("buffer-alignment must be", |subject, _| {
        let bytes = subject.number("buffer-alignment", 0);
        bytes.count_ones() > 1 || bytes >> 63 == 1
    }),
    ("option 'data-layout-str'", |subject, _| subject.option("data-layout-str").is_some()),
    ("is no module, which", |subject, op| !subject.pass.nesting.is_empty() && subject.ir.kind(op) != Module),
];

const OF_BUFFERIZATION: &[Ground] = &[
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

const OF_BUFFERS: &[Ground] = &[
    ("run --expand-realloc", |subject, op| {
        subject.ir.kind(op) == MemRefRealloc && subject.pass.info.name != "buffer-deallocation-pipeline"
    }),
    ("frees a buffer, which is this pass's job", |subject, op| frees_for_the_pass(subject.ir, op)),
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

const OF_OUTLINING: &[Ground] = &[
    ("its body holds another launch", |subject, op| holds_launch(subject.ir, op)),
    ("it reaches another launch", |subject, op| {
        subject.symbols_reached_by(op).into_iter().any(|symbol| holds_launch(subject.ir, symbol))
    }),
    ("a symbol that uses values from outside", |subject, op| {
        subject.symbols_reached_by(op).into_iter().any(|symbol| subject.ir.opaque(symbol).is_some())
    }),
    ("a global that is written and also used outside", |subject, op| subject.reaches_written_global(op)),
    ("which is device code", |subject, op| {
        subject.ir.ancestors(op).any(|outer| subject.ir.kind(outer) == GpuModule)
    }),
    ("is needed by a kernel whose module has another", |subject, op| subject.has_unlike_namesake(op)),
    ("the limit on", |subject, _| subject.ir.find_all(subject.ir.root(), GpuLaunch).len() > 1),
];

pub(in crate::oracle) fn has_grounds(subject: &Subject, error: &Diagnostic) -> bool {
    let mut grounds = [OF_OPTIONS, OF_BUFFERIZATION, OF_BUFFERS, OF_OUTLINING].into_iter().flatten();
    grounds.find(|(words, _)| error.message.contains(words)).is_some_and(|(_, holds)| {
        subject.ops().iter().any(|&op| subject.ir.loc(op) == error.loc && holds(subject, op))
    })
}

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
        !may_stay
            && !ends_what_stays
            && self.takes_dialect(op)
            && !(is_unused(ir, op) && ir.regions(op).is_empty())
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

    /// Only a ranked tensor can be copied out of a buffer, and only a function that is not called can give one away.
    fn cannot_hand_on(&self, op: Op) -> bool {
        let ir = self.ir;
        let is_given_away = |tensor: Value| {
            let source = ir.defined_by(tensor, TensorCast).map_or(tensor, |cast| ir.operands(cast)[0]);
            ir.kind(op) == FuncReturn
                && ir.parent_op(op).is_some_and(|function| self.users_of(function).is_empty())
                && ir.defined_by(source, BufferizationToTensor).is_some()
        };
        ir.operands(op).iter().any(|&value| match ir.type_of(value) {
            ty if ir.is_tensor(ty) => ir.rank(ty).is_none() && !is_given_away(value),
            ty => ir.is_memref(ty) && !matches!(ir.kind(op), FuncReturn | ScfYield | CfBr | CfCondBr),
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

    /// Whether `launch` reaches a global that may be written, other than by a `memref.get_global` of its own.
    fn reaches_written_global(&self, launch: Op) -> bool {
        let ir = self.ir;
        let reached = self.symbols_reached_by(launch);
        let read = |at: Use| match ir.kind(at.op) {
            MemRefSubview | MemRefCast => Lead::GoesOn(ir.results(at.op)[0]),
            MemRefLoad | MemRefDim | VectorTransferRead => Lead::Ends,
            _ => Lead::IsLost,
        };
        let may_write =
            |&user: &Op| ir.kind(user) != MemRefGetGlobal || follow(ir, ir.results(user)[0], read).is_none();
        let is_indirect = |&user: &Op| match ir.is_within(user, launch) {
            true => ir.kind(user) != MemRefGetGlobal,
            false => reached.iter().any(|&symbol| ir.is_within(user, symbol)),
        };
        reached.iter().any(|&global| {
            let users = self.users_of(global);
            matches!(ir.kind(global), MemRefGlobal | MlProgramGlobal)
                && users.iter().any(may_write)
                && users.iter().any(is_indirect)
        })
    }

    fn has_unlike_namesake(&self, declaration: Op) -> bool {
        let ir = self.ir;
        let differs = |other: Op| {
            ir.kind(other) != ir.kind(declaration)
                || ["function_type", "type"]
                    .iter()
                    .any(|name| ir.attr(other, name) != ir.attr(declaration, name))
        };
        let is_unlike = |&other: &Op| {
            stands_in(ir, other, GpuModule)
                && ir.symbol_name(other) == ir.symbol_name(declaration)
                && differs(other)
        };
        let is_declaration = ir.body(declaration).is_none() && !ir.has_attr(declaration, "initial_value");
        // An earlier launch may have put its kernel there.
        is_declaration && self.ops().iter().any(|op| is_unlike(op) || ir.has_attr(*op, "function"))
    }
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
    !holds_scalars(ir, ir.type_of(container))
        && !(is_local && is_made(stored) && ir.defining_block(stored) == ir.defining_block(container))
}

fn holds_launch(ir: &Ir, outer: Op) -> bool {
    ir.walk(outer).into_iter().skip(1).any(|op| matches!(ir.kind(op), GpuLaunch | GpuLaunchFunc))
}
