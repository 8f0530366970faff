//! Input for which upstream says, in its documentation or tests, that a pass need not keep the meaning.
//!
//! A rule excuses wrong code and invalid output of another tool. It never excuses a crash or a hang, and our own
//! passes claim none. Each costs one walk over the program.

use std::collections::BTreeSet;
use std::fmt;

use shakedown_core::affine::AffineExpr;
use shakedown_core::dialects::linalg::{Structured, has_implied_body, is_structured};
use shakedown_core::ir::SEGMENT_SIZES;
use shakedown_core::ops::Effects;
use shakedown_core::syntax::is_upstream_dialect;
use shakedown_core::{DYNAMIC, Ir, Op, OpKind, Traits, Type, Value};
use shakedown_passes::PassInfo;
use shakedown_passes::pipeline::PassFlag;

use super::{Freedom, of};
use crate::oracle::{Finding, Kind, Signature, Symptom};

/// A rule that an input may break.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Exemption {
    QuantizedRoundTrip,
    EffectsInPad,
    ForeignBody,
    WriteInPayload,
    PartlyWrittenOutput,
    FreeOfView,
    OverlappingLayout,
    SeveralBlocks,
    NotDeallocated,
    UnknownAttribute,
}

/// Those that hold for every pass, since any may fold ops or trust their traits.
const OF_ANY_PASS: [Exemption; 8] = [
    Exemption::QuantizedRoundTrip,
    Exemption::EffectsInPad,
    Exemption::ForeignBody,
    Exemption::WriteInPayload,
    Exemption::PartlyWrittenOutput,
    Exemption::FreeOfView,
    Exemption::OverlappingLayout,
    Exemption::UnknownAttribute,
];
/// Casts in a dead block may form a cycle.
const MOST_CASTS: usize = 8;

impl Exemption {
    pub fn rule(self) -> &'static str {
        match self {
            Self::QuantizedRoundTrip => {
                "'quant.dcast' of 'quant.qcast' may be folded to the number that was quantized"
            }
            Self::EffectsInPad => {
                "'tensor.pad' is pure, so effects in its body may be dropped, moved or repeated"
            }
            Self::ForeignBody => "a named linalg op has the body that its name implies",
            Self::WriteInPayload => "what the body of a linalg op writes must suit its parallel iterators",
            Self::PartlyWrittenOutput => "a linalg op writes the whole of each output",
            Self::FreeOfView => {
                "a buffer is freed through the memref that was allocated, and not through a view"
            }
            Self::OverlappingLayout => "a layout gives each element of a memref a place of its own",
            Self::SeveralBlocks => {
                "bufferize-function-boundaries does not support functions of several blocks"
            }
            Self::NotDeallocated => "the pass expects to run after the deallocation pipeline",
            Self::UnknownAttribute => {
                "a discardable attribute may promise a pass something, such as the bound of a loop"
            }
        }
    }

    /// Where upstream says so, as a path below `mlir/` in LLVM 22.
    pub fn source(self) -> &'static str {
        match self {
            Self::QuantizedRoundTrip => "@dcast_fold in test/Dialect/Quant/canonicalize.mlir",
            Self::EffectsInPad => "Tensor_PadOp in include/mlir/Dialect/Tensor/IR/TensorOps.td",
            Self::ForeignBody => "\"Named Payload Ops Specification\" in docs/Dialects/Linalg/_index.md",
            Self::WriteInPayload => "\"Property 4\" in docs/Dialects/Linalg/_index.md",
            Self::PartlyWrittenOutput => "\"Property 6\" in docs/Dialects/Linalg/_index.md",
            Self::FreeOfView => "MemRef_DeallocOp in include/mlir/Dialect/MemRef/IR/MemRefOps.td",
            Self::OverlappingLayout => "Builtin_MemRef in include/mlir/IR/BuiltinTypes.td",
            Self::UnknownAttribute => "\"Attributes\" in docs/LangRef.md",
            Self::SeveralBlocks => {
                "OneShotBufferizePass in include/mlir/Dialect/Bufferization/Transforms/Passes.td"
            }
            Self::NotDeallocated => {
                "OptimizeAllocationLivenessPass in include/mlir/Dialect/Bufferization/Transforms/Passes.td"
            }
        }
    }

    /// The rules of the last of `passes` that `ir` breaks. With no pass, those of any.
    pub fn broken_by(ir: &Ir, passes: &[PassFlag]) -> impl Iterator<Item = Self> {
        let own = passes.last().map_or(&[][..], |pass| of(&pass.name).exemptions);
        OF_ANY_PASS
            .into_iter()
            .chain(own.iter().copied())
            .filter(move |rule| rule.count_breaches(ir, passes) > 0)
    }

    /// The rule that may explain `finding`, which the last of `passes` gave on `input`.
    pub fn for_finding(
        finding: &Finding,
        passes: &[PassFlag],
        input: &Ir,
        output: Option<&Ir>,
    ) -> Option<Self> {
        let symptom =
            if let Signature::WrongCode(symptom) = finding.signature { Some(symptom) } else { None };
        let explains = |&rule: &Self| match rule {
            Self::QuantizedRoundTrip => {
                let is_folded =
                    |output| rule.count_breaches(output, passes) < rule.count_breaches(input, passes);
                symptom.is_some() && output.is_some_and(is_folded)
            }
            Self::EffectsInPad | Self::ForeignBody | Self::UnknownAttribute => symptom.is_some(),
            Self::FreeOfView => {
                symptom.is_some_and(|symptom| symptom == Symptom::Leak || symptom.is_misuse_of_free())
            }
            Self::OverlappingLayout | Self::WriteInPayload => symptom == Some(Symptom::Race),
            Self::PartlyWrittenOutput => symptom == Some(Symptom::UndefinedValue),
            Self::SeveralBlocks | Self::NotDeallocated => {
                matches!(finding.kind, Kind::WrongCode | Kind::InvalidOutput)
            }
        };
        Self::broken_by(input, passes).find(explains)
    }

    pub(crate) fn count_breaches(self, ir: &Ir, passes: &[PassFlag]) -> usize {
        let count = |kind, breaks: fn(&Ir, Op) -> bool| {
            ir.find_all(ir.root(), kind).into_iter().filter(|&op| breaks(ir, op)).count()
        };
        let count_all =
            |breaks: fn(&Ir, Op) -> bool| ir.walk(ir.root()).into_iter().filter(|&op| breaks(ir, op)).count();
        match self {
            // A loop or a call may lie between the two until the pass folds it.
            Self::QuantizedRoundTrip => {
                count(OpKind::QuantQcast, |_, _| true).min(1) * count(OpKind::QuantDcast, |_, _| true)
            }
            Self::EffectsInPad => {
                count(OpKind::TensorPad, |ir, pad| ir.walk(pad).into_iter().any(|op| has_effect(ir, op)))
            }
            Self::ForeignBody => count_all(has_foreign_body),
            Self::WriteInPayload => count_all(writes_in_payload),
            Self::PartlyWrittenOutput => count(OpKind::LinalgGeneric, skips_part_of_output),
            Self::FreeOfView => {
                count(OpKind::MemRefDealloc, |ir, free| {
                    ir.operands(free).iter().any(|&freed| is_view(ir, freed))
                }) + count(OpKind::BufferizationDealloc, |ir, free| {
                    ir.group(free, "memrefs").iter().any(|&freed| is_view(ir, freed))
                })
            }
            Self::OverlappingLayout => {
                let results = ir.walk(ir.root()).into_iter().flat_map(|op| ir.results(op));
                results.filter(|&&result| has_two_elements_in_one_place(ir, ir.type_of(result))).count()
            }
            Self::SeveralBlocks
                if passes.last().is_some_and(|pass| pass.is_on("bufferize-function-boundaries")) =>
            {
                count(OpKind::FuncFunc, |ir, function| ir.child_blocks(function).nth(1).is_some())
            }
            Self::SeveralBlocks => 0,
            // Our own passes and their namesakes read no such attribute.
            Self::UnknownAttribute if passes.iter().all(|pass| PassInfo::named(&pass.name).is_some()) => 0,
            Self::UnknownAttribute => count_all(has_unknown_attribute),
            Self::NotDeallocated => {
                usize::from(!passes.iter().any(|pass| of(&pass.name).may(Freedom::DEALLOCATE)))
            }
        }
    }
}

impl fmt::Display for Exemption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.rule(), self.source())
    }
}

/// Whether `op` itself calls, prints or touches memory.
fn has_effect(ir: &Ir, op: Op) -> bool {
    let touches = Effects::READ | Effects::WRITE | Effects::FREE;
    let touches_memory = ir.operand_groups(op).any(|(group, range)| {
        group.effects.intersects(touches)
            && ir.operands(op)[range].iter().any(|&value| ir.is_memref(ir.type_of(value)))
    });
    let is_statement =
        ir.results(op).is_empty() && ir.regions(op).is_empty() && !ir.has_trait(op, Traits::TERMINATOR);
    touches_memory || is_statement || ir.has_trait(op, Traits::UNKNOWN_EFFECTS)
}

/// Those of functions and modules are not counted, since they mostly tell a pass where to act.
fn has_unknown_attribute(ir: &Ir, op: Op) -> bool {
    let is_known = |name: &str| {
        name == SEGMENT_SIZES
            || ir.def(op).attributes.iter().any(|spec| spec.name == name)
            || name.split_once('.').is_some_and(|(dialect, _)| is_upstream_dialect(dialect))
    };
    !matches!(ir.kind(op), OpKind::Opaque | OpKind::Module | OpKind::FuncFunc)
        && ir.attrs(op).iter().any(|&(name, _)| !is_known(ir.name_text(name)))
}

fn has_foreign_body(ir: &Ir, op: Op) -> bool {
    use OpKind::{LinalgGeneric, LinalgMap, LinalgReduce};
    let kind = ir.kind(op);
    is_structured(kind)
        && !matches!(kind, LinalgGeneric | LinalgMap | LinalgReduce)
        && !has_implied_body(ir, op)
}

fn writes_in_payload(ir: &Ir, op: Op) -> bool {
    let writes = |inner: Op| {
        ir.operand_groups(inner).any(|(group, range)| {
            let has_memref = ir.operands(inner)[range].iter().any(|&value| ir.is_memref(ir.type_of(value)));
            group.effects.contains(Effects::WRITE) && has_memref
        })
    };
    is_structured(ir.kind(op)) && ir.walk(op).into_iter().skip(1).any(writes)
}

/// Only the plain cases: a constant subscript in a longer dimension, or a diagonal.
fn skips_part_of_output(ir: &Ir, op: Op) -> bool {
    let Some(view) = Structured::of(ir, op) else { return false };
    view.outputs.clone().any(|number| {
        let (mut loops, shape) = (BTreeSet::new(), ir.shape(ir.type_of(ir.operands(op)[number])));
        let mut subscripts = view.indexing_maps[number].results.iter().zip(shape.unwrap_or_default());
        subscripts.any(|(subscript, &size)| {
            let is_repeated = subscript.as_dim().is_some_and(|dim| !loops.insert(dim));
            size > 1 && (is_repeated || matches!(subscript, AffineExpr::Constant(_)))
        })
    })
}

/// Only the plain cases: a stride of zero, or two dimensions with strides of one length.
fn has_two_elements_in_one_place(ir: &Ir, ty: Type) -> bool {
    let has_layout = ir.as_memref(ty).is_some_and(|memref| memref.layout.is_some());
    if has_layout && let (Some(layout), Some(shape)) = (ir.strided_layout(ty), ir.shape(ty)) {
        let mut lengths = BTreeSet::from([0]);
        let mut dimensions = layout.strides.iter().zip(shape);
        return dimensions
            .any(|(&stride, &size)| size > 1 && stride != DYNAMIC && !lengths.insert(stride.abs()));
    }
    false
}

/// Casts and base buffers do not count, since upstream's own passes free through those.
fn is_view(ir: &Ir, memref: Value) -> bool {
    use OpKind::*;
    let uncast = |&value: &Value| Some(ir.operands(ir.defined_by(value, MemRefCast)?)[0]);
    let source = std::iter::successors(Some(memref), uncast).take(MOST_CASTS).last();
    source.and_then(|source| ir.defining_op(source)).is_some_and(|op| {
        matches!(
            ir.kind(op),
            MemRefView
                | MemRefSubview
                | MemRefReinterpretCast
                | MemRefTranspose
                | MemRefReshape
                | MemRefCollapseShape
                | MemRefExpandShape
        )
    })
}
