//! How reasonable a program is as the input of a bug report: ordinary, odd and why, or outside a pass's contract.
//!
//! The reducer never lets it get worse, and a campaign ranks findings by it. It takes a few walks over the program
//! and a few short runs.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashSet;
use shakedown_core::analysis::Cfg;
use shakedown_core::interpret::{Trap, byte_size};
use shakedown_core::syntax::is_upstream_dialect;
use shakedown_core::types::{element_count, sizes_agree};
use shakedown_core::{DYNAMIC, Ir, Mixed, Op, OpKind, Region, Type};
use shakedown_passes::pipeline::PassFlag;

use crate::contract::Exemption;
use crate::oracle::catch_panic;
use crate::oracle::meaning::certain_traps;

/// Ordered from the best to the worst: ordinary, odd, outside the contract.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standing {
    pub broken_rules: BTreeSet<Exemption>,
    pub oddities: BTreeSet<Oddity>,
}

/// What verifies, and real programs seldom have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Oddity {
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
    /// A function traps in this way, and no arguments were found that avoid a trap.
    UndefinedBehaviour(Trap),
}

impl Standing {
    /// `ir` verifies, and is the input of `passes`.
    pub fn of(ir: &Ir, passes: &[PassFlag]) -> Self {
        let mut oddities = oddities(ir);
        // A panic in the interpreter may be the very failure that is being reduced.
        oddities
            .extend(catch_panic(|| certain_traps(ir)).into_iter().flatten().map(Oddity::UndefinedBehaviour));
        let prefixes = (passes.len().min(1)..=passes.len()).map(|count| &passes[..count]);
        Self {
            broken_rules: prefixes.flat_map(|passes| Exemption::broken_by(ir, passes)).collect(),
            oddities,
        }
    }

    pub fn is_ordinary(&self) -> bool {
        self.broken_rules.is_empty() && self.oddities.is_empty()
    }

    /// Whether it has no oddity, and breaks no rule, that `other` does not.
    pub fn is_no_worse_than(&self, other: &Self) -> bool {
        self.oddities.is_subset(&other.oddities) && self.broken_rules.is_subset(&other.broken_rules)
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self.oddities.iter().map(|oddity| oddity.name()).collect();
        match self.broken_rules.first() {
            Some(rule) => write!(f, "outside the pass's contract: {rule}"),
            None if names.is_empty() => f.write_str("ordinary"),
            None => write!(f, "odd: {}", names.join(", ")),
        }
    }
}

impl Oddity {
    /// Those that [`oddities`] finds.
    pub const STATIC: [Self; 15] = [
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
            Self::UndefinedBehaviour(_) => "undefined behaviour",
        }
    }
}

/// The oddities of `ir` that show without running it.
pub fn oddities(ir: &Ir) -> BTreeSet<Oddity> {
    let (mut found, mut earlier) = (BTreeSet::new(), FxHashSet::default());
    for op in ir.walk(ir.root()).into_iter().skip(1) {
        let comes_later =
            |source: Op| ir.parent_block(source) == ir.parent_block(op) && !earlier.contains(&source);
        if ir.operands(op).iter().filter_map(|&value| ir.defining_op(value)).any(comes_later) {
            found.insert(Oddity::ValueCycle);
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

fn of_op(ir: &Ir, op: Op) -> Option<Oddity> {
    use OpKind::*;
    let has_zero_stride =
        || ir.slice(op).strides.iter().any(|&stride| ir.fold_mixed(stride) == Mixed::Static(0));
    match ir.kind(op) {
        Module => Some(Oddity::NestedModule),
        Opaque => (!is_upstream_dialect(ir.dialect(op))).then_some(Oddity::UnregisteredOp),
        MemRefExtractAlignedPointerAsIndex => Some(Oddity::RawAddress),
        GpuLaunch => {
            let is_device = |outer| outer != op && matches!(ir.kind(outer), GpuLaunch | GpuModule);
            ir.ancestors(op).any(is_device).then_some(Oddity::NestedLaunch)
        }
        MlProgramGlobal => {
            let (given, ty) = (ir.attr_type(ir.attr(op, "value")?)?, ir.as_type(ir.attr(op, "type")?)?);
            let fits = ir.element_or_self(given) == ir.element_or_self(ty) && ir.shapes_agree(given, ty);
            (given != ty && !fits).then_some(Oddity::FalseInitializer)
        }
        TensorExpandShape | MemRefExpandShape => {
            let stated = ir.mixed(op, "output_shape", "static_output_shape");
            let stated: Vec<i64> = stated.iter().map(|&size| ir.fold_mixed(size).or_dynamic()).collect();
            let shape = ir.shape(ir.type_of(*ir.results(op).first()?))?;
            (!sizes_agree(&stated, shape)).then_some(Oddity::FalseSizes)
        }
        _ if ir.has_attr(op, "static_strides") && has_zero_stride() => Some(Oddity::ZeroStride),
        MemRefView | MemRefReinterpretCast => reaches_beyond(ir, op)?.then_some(Oddity::ViewBeyondBuffer),
        _ => None,
    }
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

fn add_of_type(ir: &Ir, ty: Type, found: &mut BTreeSet<Oddity>) {
    let Some(element) = ir.element_type(ty) else { return };
    let layout = ir.as_memref(ty).and_then(|memref| memref.layout).map(|_| ir.strided_layout(ty));
    let cases = [
        (Oddity::Unranked, ir.shape(ty).is_none()),
        (Oddity::OddElement, !ir.is_scalar(element)),
        (Oddity::ZeroSize, ir.shape(ty).is_some_and(|shape| shape.contains(&0))),
        (Oddity::UnstridedLayout, layout == Some(None)),
        (Oddity::ZeroStride, layout.flatten().is_some_and(|layout| layout.strides.contains(&0))),
    ];
    found.extend(cases.into_iter().filter_map(|(oddity, holds)| holds.then_some(oddity)));
}

fn add_of_blocks(ir: &Ir, region: Region, found: &mut BTreeSet<Oddity>) {
    let cfg = Cfg::new(ir, region);
    if cfg.order.len() < ir.blocks(region).len() {
        found.insert(Oddity::DeadBlock);
    }
    let mut pending: Vec<usize> =
        (0..cfg.order.len()).filter(|&block| cfg.successors[block].is_empty()).collect();
    let mut can_leave: FxHashSet<usize> = pending.iter().copied().collect();
    while let Some(block) = pending.pop() {
        pending.extend(cfg.predecessors[block].iter().filter(|&&earlier| can_leave.insert(earlier)));
    }
    if can_leave.len() < cfg.order.len() {
        found.insert(Oddity::EndlessLoop);
    }
}
