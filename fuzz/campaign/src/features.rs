//! What is particular about a program and its flags, as words that tell one cause from another.

use std::collections::{BTreeSet, HashSet};

use shakedown_core::analysis::Cfg;
use shakedown_core::dialects::linalg::is_structured;
use shakedown_core::{Ir, Op, OpKind, Traits, Type};
use shakedown_engine::oracle::{Finding, Flags};

const BRANCH: &str = "branch";
const CHOICE: &str = "choice";
const LINALG: &str = "linalg";
const CYCLE: &str = "value cycle";
const DEAD_BLOCK: &str = "dead block";
const NESTED_MODULE: &str = "nested module";
const ODD_ELEMENT: &str = "odd element type";
const ODD_LAYOUT: &str = "layout without strides";
const REASSOCIATION: &str = "reassociation";
const UNKNOWN_OP: &str = "unregistered op";
const UNRANKED: &str = "unranked type";
const ZERO_SIZE: &str = "zero size";
/// What real programs seldom have.
pub const UNUSUAL: [&str; 8] =
    [CYCLE, DEAD_BLOCK, NESTED_MODULE, ODD_ELEMENT, ODD_LAYOUT, UNKNOWN_OP, UNRANKED, ZERO_SIZE];

/// Options that most runs need to get anywhere, and so say nothing of the cause.
const USUAL_OPTIONS: [&str; 4] = [
    "allow-return-allocs",
    "allow-return-allocs-from-loops",
    "allow-unknown-ops",
    "bufferize-function-boundaries",
];

/// What is known of a program before it runs.
pub struct Fingerprint {
    pub features: BTreeSet<String>,
    /// With the passes that its pipelines stand for.
    pub flags: Flags,
}

impl Fingerprint {
    pub fn new(ir: &Ir, flags: Flags) -> Self {
        Self { features: of_program(ir).into_iter().map(String::from).collect(), flags }
    }

    pub fn runs(&self, pass: &str) -> bool {
        pass == Finding::NO_PASS || self.flags.passes.iter().any(|flag| flag.name == pass)
    }

    /// Whether `feature` is in the program, or is an option of `pass`.
    pub fn has(&self, feature: &str, pass: &str) -> bool {
        self.features.contains(feature) || of_flags(&self.flags, pass).any(|option| option == feature)
    }

    pub fn has_all(&self, features: &BTreeSet<String>, pass: &str) -> bool {
        self.runs(pass) && features.iter().all(|feature| self.has(feature, pass))
    }
}

pub fn of_program(ir: &Ir) -> BTreeSet<&str> {
    let mut features = BTreeSet::new();
    let mut earlier = HashSet::new();
    for op in ir.walk(ir.root()).into_iter().skip(1) {
        features.extend(of_op(ir, op));
        let comes_later =
            |source: Op| ir.parent_block(source) == ir.parent_block(op) && !earlier.contains(&source);
        let has_cycle = ir.operands(op).iter().filter_map(|&value| ir.defining_op(value)).any(comes_later);
        features.extend(has_cycle.then_some(CYCLE));
        earlier.insert(op);
        let arguments = ir.child_blocks(op).flat_map(|block| ir.arguments(block));
        features.extend(
            ir.results(op).iter().chain(arguments).filter_map(|&value| of_type(ir, ir.type_of(value))),
        );
        let has_dead_block = |&region| {
            ir.blocks(region).len() > 1 && Cfg::new(ir, region).order.len() < ir.blocks(region).len()
        };
        features.extend(ir.regions(op).iter().any(has_dead_block).then_some(DEAD_BLOCK));
    }
    features
}

/// The names of the unusual options of `pass`.
pub fn of_flags<'a>(flags: &'a Flags, pass: &'a str) -> impl Iterator<Item = &'a str> {
    let options = flags.passes.iter().filter(move |flag| flag.name == pass).flat_map(|flag| &flag.options);
    options.filter_map(|option| option.split('=').next()).filter(|name| !USUAL_OPTIONS.contains(name))
}

pub fn is_odd(features: &BTreeSet<String>) -> bool {
    UNUSUAL.iter().any(|&unusual| features.contains(unusual))
}

/// Whether `feature` is unusual or an option.
pub fn is_rare(feature: &str) -> bool {
    UNUSUAL.contains(&feature)
        || !feature.contains('.') && ![BRANCH, CHOICE, LINALG, REASSOCIATION].contains(&feature)
}

/// Whether `feature` is rare or steers control, unlike the many ops that read, write or give a view.
pub fn is_telling(feature: &str) -> bool {
    let steers = |kind: OpKind| !kind.def().regions.is_empty() || kind.name().starts_with("func.");
    is_rare(feature) || [BRANCH, CHOICE].contains(&feature) || OpKind::from_name(feature).is_some_and(steers)
}

/// `None` for an op that only makes, changes or shows a value, which any other such op could do as well.
fn of_op(ir: &Ir, op: Op) -> Option<&str> {
    use OpKind::*;
    match ir.kind(op) {
        Module => Some(NESTED_MODULE),
        Opaque if !shakedown_core::syntax::is_upstream_dialect(ir.dialect(op)) => Some(UNKNOWN_OP),
        CfBr | CfCondBr | CfSwitch => Some(BRANCH),
        ScfIf | ScfIndexSwitch | ScfExecuteRegion | ArithSelect => Some(CHOICE),
        TensorCollapseShape | TensorExpandShape => Some(REASSOCIATION),
        FuncFunc | ArithConstant | IndexConstant | UbPoison | VectorPrint | VectorBroadcast | LinalgFill
        | LinalgIndex => None,
        TensorEmpty
        | TensorFromElements
        | TensorSplat
        | TensorExtract
        | TensorInsert
        | TensorDim
        | BufferizationAllocTensor => None,
        MemRefAlloc | MemRefLoad | MemRefStore | MemRefDim | MemRefCopy | MemRefGlobal | MlProgramGlobal => {
            None
        }
        UnrealizedConversionCast if ir.operands(op).is_empty() => None,
        TensorParallelInsertSlice => None,
        _ if ir.has_trait(op, Traits::TERMINATOR) || ir.has_trait(op, Traits::ELEMENTWISE) => None,
        kind if is_structured(kind) => Some(LINALG),
        _ => Some(ir.op_name(op)),
    }
}

fn of_type(ir: &Ir, ty: Type) -> Option<&'static str> {
    let element = ir.element_type(ty)?;
    match ir.shape(ty) {
        None => Some(UNRANKED),
        Some(_) if !ir.is_scalar(element) => Some(ODD_ELEMENT),
        Some(shape) if shape.contains(&0) => Some(ZERO_SIZE),
        Some(_) => (ir.is_memref(ty) && ir.strided_layout(ty).is_none()).then_some(ODD_LAYOUT),
    }
}
