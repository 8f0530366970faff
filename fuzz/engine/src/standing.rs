//! How reasonable a program is as the input of a bug report: ordinary, odd and why, or outside a pass's contract.
//!
//! The reducer never lets it get worse, and a campaign ranks findings by it. It takes a few walks over the program
//! and a few short runs.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashSet;
use shakedown_core::analysis::{Cfg, SymbolTables};
use shakedown_core::interpret::{Trap, byte_size};
use shakedown_core::syntax::is_upstream_dialect;
use shakedown_core::types::{MemRefType, element_count, sizes_agree};
use shakedown_core::{DYNAMIC, Ir, Mixed, Op, OpKind, Region, Type, Value};
use shakedown_passes::pipeline::PassFlag;

use crate::contract::Exemption;
use crate::oracle::catch_panic;
use crate::oracle::meaning::certain_traps;

/// Ordered from the best to the worst: ordinary, odd, outside the contract.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standing {
    pub broken_rules: BTreeSet<Exemption>,
    pub corner_cases: BTreeSet<CornerCase>,
}

/// What verifies, and real programs seldom have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum CornerCase {
    ValueCycle,
    DeadBlock,
    /// Blocks that have no way out.
    EndlessLoop,
    NestedModule,
    UnregisteredOp,
    OddElement,
    UnstridedLayout,
    Unranked,
    ZeroSize,
    ZeroStride,
    /// An op states other sizes than its type has.
    FalseSizes,
    ViewBeyondBuffer,
    /// A buffer's address as a number, which MLIR intends "solely as step during lowering".
    RawAddress,
    /// A launch in code that is on the device already.
    NestedLaunch,
    /// A global's initial value has another type than the global.
    FalseInitializer,
    /// An argument's `buffer_layout` has another rank than the argument.
    FalseLayout,
    /// An `unrealized_conversion_cast` of a memref, which MLIR gives no "representational or execution semantics".
    DescriptorCast,
    /// A `vector.mask` around no op.
    EmptyMask,
    /// An asynchronous op whose token nothing uses.
    UnawaitedTask,
    /// A function traps in this way, and no arguments were found that avoid a trap.
    UndefinedBehaviour(Trap),
}

impl Standing {
    /// `ir` verifies, and is the input of `passes`.
    pub fn of(ir: &Ir, passes: &[PassFlag]) -> Self {
        let mut corner_cases = corner_cases(ir);
        // A panic in the interpreter may be the very failure that is being reduced.
        corner_cases.extend(
            catch_panic(|| certain_traps(ir)).into_iter().flatten().map(CornerCase::UndefinedBehaviour),
        );
        let prefixes = (passes.len().min(1)..=passes.len()).map(|count| &passes[..count]);
        Self {
            broken_rules: prefixes.flat_map(|passes| Exemption::broken_by(ir, passes)).collect(),
            corner_cases,
        }
    }

    pub fn is_ordinary(&self) -> bool {
        self.broken_rules.is_empty() && self.corner_cases.is_empty()
    }

    /// Whether it has no corner case, and breaks no rule, that `other` does not.
    pub fn is_no_worse_than(&self, other: &Self) -> bool {
        self.corner_cases.is_subset(&other.corner_cases) && self.broken_rules.is_subset(&other.broken_rules)
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self.corner_cases.iter().map(|corner_case| corner_case.name()).collect();
        match self.broken_rules.first() {
            Some(rule) => write!(f, "outside the pass's contract: {rule}"),
            None if names.is_empty() => f.write_str("ordinary"),
            None => write!(f, "odd: {}", names.join(", ")),
        }
    }
}

impl CornerCase {
    /// Those that [`corner_cases`] finds.
    pub const STATIC: [Self; 19] = [
        Self::ValueCycle,
        Self::DeadBlock,
        Self::EndlessLoop,
        Self::NestedModule,
        Self::OddElement,
        Self::UnstridedLayout,
        Self::UnregisteredOp,
        Self::Unranked,
        Self::ZeroSize,
        Self::ZeroStride,
        Self::FalseSizes,
        Self::ViewBeyondBuffer,
        Self::RawAddress,
        Self::NestedLaunch,
        Self::FalseInitializer,
        Self::FalseLayout,
        Self::DescriptorCast,
        Self::EmptyMask,
        Self::UnawaitedTask,
    ];

    /// Stored campaigns hold these names.
    pub fn name(self) -> &'static str {
        match self {
            Self::ValueCycle => "value cycle",
            Self::DeadBlock => "dead block",
            Self::EndlessLoop => "endless loop",
            Self::NestedModule => "nested module",
            Self::UnregisteredOp => "unregistered op",
            Self::OddElement => "odd element type",
            Self::UnstridedLayout => "layout without strides",
            Self::Unranked => "unranked type",
            Self::ZeroSize => "zero size",
            Self::ZeroStride => "zero stride",
            Self::FalseSizes => "false sizes",
            Self::ViewBeyondBuffer => "view beyond its buffer",
            Self::RawAddress => "raw address",
            Self::NestedLaunch => "nested launch",
            Self::FalseInitializer => "false initializer",
            Self::FalseLayout => "false layout",
            Self::DescriptorCast => "cast to a descriptor",
            Self::EmptyMask => "empty mask",
            Self::UnawaitedTask => "unawaited task",
            Self::UndefinedBehaviour(_) => "undefined behaviour",
        }
    }
}

/// The corner cases of `ir` that show without running it.
pub fn corner_cases(ir: &Ir) -> BTreeSet<CornerCase> {
    let (mut found, mut earlier) = (BTreeSet::new(), FxHashSet::default());
    for op in ir.walk(ir.root()).into_iter().skip(1) {
        let comes_later =
            |source: Op| ir.parent_block(source) == ir.parent_block(op) && !earlier.contains(&source);
        if ir.operands(op).iter().filter_map(|&value| ir.defining_op(value)).any(comes_later) {
            found.insert(CornerCase::ValueCycle);
        }
        earlier.insert(op);
        found.extend(of_op(ir, op));
        let arguments = ir.child_blocks(op).flat_map(|block| ir.arguments(block));
        for &value in ir.results(op).iter().chain(arguments) {
            add_of_type(ir, ir.type_of(value), &mut found);
        }
        if ir.kind(op) == OpKind::FuncFunc && ir.body(op).is_none() {
            let signature = ir.signature(op);
            signature.inputs.iter().chain(&signature.results).for_each(|&ty| add_of_type(ir, ty, &mut found));
        }
        for &region in ir.regions(op).iter().filter(|&&region| ir.blocks(region).len() > 1) {
            add_of_blocks(ir, region, &mut found);
        }
    }
    found
}

fn of_op(ir: &Ir, op: Op) -> Option<CornerCase> {
    use OpKind::*;
    let has_zero_stride =
        || ir.slice(op).strides.iter().any(|&stride| ir.fold_mixed(stride) == Mixed::Static(0));
    match ir.kind(op) {
        Module => Some(CornerCase::NestedModule),
        Opaque => (!is_upstream_dialect(ir.dialect(op))).then_some(CornerCase::UnregisteredOp),
        MemRefExtractAlignedPointerAsIndex => Some(CornerCase::RawAddress),
        UnrealizedConversionCast => {
            let is_memref = |&value: &Value| ir.is_memref(ir.type_of(value));
            ir.operands(op).iter().any(is_memref).then_some(CornerCase::DescriptorCast)
        }
        FuncFunc => of_buffer_layouts(ir, op),
        VectorMask => (ir.walk(op).len() <= 2).then_some(CornerCase::EmptyMask),
        AsyncExecute | GpuMemcpy => {
            let is_unawaited = !ir.results(op).is_empty() && !ir.results(op).iter().any(|&it| ir.is_used(it));
            is_unawaited.then_some(CornerCase::UnawaitedTask)
        }
        GpuLaunch => {
            let is_device = |outer| outer != op && matches!(ir.kind(outer), GpuLaunch | GpuModule);
            (ir.ancestors(op).any(is_device) || calls_a_launch(ir, op)).then_some(CornerCase::NestedLaunch)
        }
        MlProgramGlobal => {
            let (given, ty) = (ir.attr_type(ir.attr(op, "value")?)?, ir.as_type(ir.attr(op, "type")?)?);
            let fits = ir.element_or_self(given) == ir.element_or_self(ty) && ir.shapes_agree(given, ty);
            (given != ty && !fits).then_some(CornerCase::FalseInitializer)
        }
        TensorExpandShape | MemRefExpandShape => {
            let stated = ir.mixed(op, "output_shape", "static_output_shape");
            let stated: Vec<i64> = stated.iter().map(|&size| ir.fold_mixed(size).or_dynamic()).collect();
            let shape = ir.shape(ir.type_of(*ir.results(op).first()?))?;
            (!sizes_agree(&stated, shape)).then_some(CornerCase::FalseSizes)
        }
        _ if ir.has_attr(op, "static_strides") && has_zero_stride() => Some(CornerCase::ZeroStride),
        MemRefView | MemRefReinterpretCast => reaches_beyond(ir, op)?.then_some(CornerCase::ViewBeyondBuffer),
        _ => None,
    }
}

fn of_buffer_layouts(ir: &Ir, function: Op) -> Option<CornerCase> {
    ir.signature(function).inputs.iter().enumerate().find_map(|(position, &ty)| {
        let layout = Some(ir.argument_attr(function, position, "bufferization.buffer_layout")?);
        let shape = ir.shape(ty).map(Into::into);
        match ir.memref_from(MemRefType { shape, element: Type::I8, layout, space: None }) {
            Ok(memref) => ir.strided_layout(memref).is_none().then_some(CornerCase::UnstridedLayout),
            Err(_) => Some(CornerCase::FalseLayout),
        }
    })
}

/// Whether calls lead from `launch` to a function that has a launch of its own.
fn calls_a_launch(ir: &Ir, launch: Op) -> bool {
    let symbols = SymbolTables::default();
    let (mut callers, mut reached) = (vec![launch], FxHashSet::default());
    while let Some(caller) = callers.pop() {
        for call in ir.find_all(caller, OpKind::FuncCall) {
            let callee = symbols.resolve_attr(ir, call, "callee");
            callers.extend(callee.filter(|&callee| reached.insert(callee)));
        }
    }
    reached.into_iter().any(|callee| !ir.find_all(callee, OpKind::GpuLaunch).is_empty())
}

/// `None` unless the sizes of the view and of all its buffer are static.
fn reaches_beyond(ir: &Ir, view: Op) -> Option<bool> {
    let (source, ty) = (*ir.operands(view).first()?, ir.type_of(*ir.results(view).first()?));
    let (length, count) = (element_count(ir.shape(ir.type_of(source))?)?, element_count(ir.shape(ty)?)?);
    if ir.kind(view) == OpKind::MemRefView {
        let start = ir.constant_integer(*ir.operands(view).get(1)?).unwrap_or(0);
        let bytes = count.saturating_mul(byte_size(ir, ir.element_type(ty)?)?);
        return Some(start < 0 || start.saturating_add(bytes) > length);
    }
    // Any other source may itself be a part of a larger buffer.
    let is_whole = ir.as_memref(ir.type_of(source))?.layout.is_none()
        && ir
            .defining_op(source)
            .is_none_or(|op| matches!(ir.kind(op), OpKind::MemRefAlloc | OpKind::MemRefAlloca));
    let layout = ir.strided_layout(ty).filter(|layout| layout.numbers().all(|number| number != DYNAMIC))?;
    let reaches =
        layout.strides.iter().zip(ir.shape(ty)?).map(|(stride, size)| stride.saturating_mul(size - 1).max(0));
    Some(is_whole && count > 0 && reaches.fold(layout.offset, i64::saturating_add) >= length)
}

fn add_of_type(ir: &Ir, ty: Type, found: &mut BTreeSet<CornerCase>) {
    let Some(element) = ir.element_type(ty) else { return };
    let layout = ir.as_memref(ty).and_then(|memref| memref.layout).map(|_| ir.strided_layout(ty));
    let cases = [
        (CornerCase::Unranked, ir.shape(ty).is_none()),
        (CornerCase::OddElement, !ir.is_scalar(element)),
        (CornerCase::ZeroSize, ir.shape(ty).is_some_and(|shape| shape.contains(&0))),
        (CornerCase::UnstridedLayout, layout == Some(None)),
        (CornerCase::ZeroStride, layout.flatten().is_some_and(|layout| layout.strides.contains(&0))),
    ];
    found.extend(cases.into_iter().filter_map(|(corner_case, holds)| holds.then_some(corner_case)));
}

fn add_of_blocks(ir: &Ir, region: Region, found: &mut BTreeSet<CornerCase>) {
    let cfg = Cfg::new(ir, region);
    if cfg.order.len() < ir.blocks(region).len() {
        found.insert(CornerCase::DeadBlock);
    }
    let mut pending: Vec<usize> =
        (0..cfg.order.len()).filter(|&block| cfg.successors[block].is_empty()).collect();
    let mut can_leave: FxHashSet<usize> = pending.iter().copied().collect();
    while let Some(block) = pending.pop() {
        pending.extend(cfg.predecessors[block].iter().filter(|&&earlier| can_leave.insert(earlier)));
    }
    if can_leave.len() < cfg.order.len() {
        found.insert(CornerCase::EndlessLoop);
    }
}
