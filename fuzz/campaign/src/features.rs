//! What is particular about a program and its flags, as words that tell one cause from another.

use std::collections::BTreeSet;

use shakedown_core::dialects::linalg::is_structured;
use shakedown_core::syntax::is_upstream_dialect;
use shakedown_core::{Ir, Op, OpKind, Traits};
use shakedown_engine::oracle::{ALLOW_UNREGISTERED, Finding, Flags, Kind};
use shakedown_engine::standing::{CornerCase, corner_cases};
use shakedown_passes::PassInfo;

const BRANCH: &str = "branch";
const CHOICE: &str = "choice";
const LINALG: &str = "linalg";
const REASSOCIATION: &str = "reassociation";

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
        Self { features: of_program(ir, &flags).into_iter().map(String::from).collect(), flags }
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

pub fn of_program<'a>(ir: &'a Ir, flags: &Flags) -> BTreeSet<&'a str> {
    let mut ops = ir.walk(ir.root()).split_off(1);
    if flags.has_driver_flag(ALLOW_UNREGISTERED) {
        ops.retain(|&op| is_upstream_dialect(ir.dialect(op)));
    }
    let corner_cases = to_tool(corner_cases(ir), flags).into_iter().map(|corner_case| corner_case.name());
    ops.into_iter().filter_map(|op| of_op(ir, op)).chain(corner_cases).collect()
}

/// Those of a program's `corner_cases` that are odd to the tool too, which knows its own dialects where we do not.
pub fn to_tool(mut corner_cases: BTreeSet<CornerCase>, flags: &Flags) -> BTreeSet<CornerCase> {
    if !flags.has_driver_flag(ALLOW_UNREGISTERED) && corner_cases.remove(&CornerCase::UnregisteredOp) {
        corner_cases.remove(&CornerCase::OddElement);
    }
    corner_cases
}

/// Whether `feature` can bear on `finding`. One elementwise op is like another, except to wrong code in a pass that
/// computes with values.
pub fn bears_on(feature: &str, finding: &Finding) -> bool {
    finding.kind == Kind::WrongCode && PassInfo::named(&finding.pass).is_none()
        || !OpKind::from_name(feature).is_some_and(|kind| kind.def().traits.contains(Traits::ELEMENTWISE))
}

/// The names of the unusual options of `pass`.
pub fn of_flags<'a>(flags: &'a Flags, pass: &'a str) -> impl Iterator<Item = &'a str> {
    let options = flags.passes.iter().filter(move |flag| flag.name == pass).flat_map(|flag| &flag.options);
    options.filter_map(|option| option.split('=').next()).filter(|name| !USUAL_OPTIONS.contains(name))
}

/// `feature` for a reader who does not know our names for groups of ops.
pub fn in_words(feature: &str) -> &str {
    match feature {
        BRANCH => "several blocks",
        CHOICE => "a conditional",
        LINALG => "a linalg op",
        REASSOCIATION => "a reshape",
        other => other,
    }
}

/// Whether `feature` is a corner case or an option, which unlike the name of an op have no dot.
pub fn is_rare(feature: &str) -> bool {
    !feature.contains('.') && ![BRANCH, CHOICE, LINALG, REASSOCIATION].contains(&feature)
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
        // These are corner cases.
        Module => None,
        CfBr | CfCondBr | CfSwitch => Some(BRANCH),
        ScfIf | ScfIndexSwitch | ScfExecuteRegion | ShapeAssuming | ArithSelect => Some(CHOICE),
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
        _ if ir.has_trait(op, Traits::TERMINATOR) => None,
        kind if is_structured(kind) => Some(LINALG),
        _ => Some(ir.op_name(op)),
    }
}

#[test]
fn an_elementwise_op_tells_only_wrong_code_apart() {
    let bears = |kind, pass| bears_on("arith.addf", &Finding::new(kind, "", "").in_pass(pass));
    assert!(bears(Kind::WrongCode, "canonicalize"));
    assert!(!bears(Kind::InvalidOutput, "canonicalize") && !bears(Kind::WrongCode, "buffer-hoisting"));
}
