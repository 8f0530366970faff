//! What a program for optimizers is about. A pass acts only on a few kinds of op that stand close together,
//! so each theme names the steps that make those, and a campaign can spend its time on the themes that a pass acts on.

use super::feature::Feature::{self, *};
use super::form::Carrier::{self, Buffer, Tensor};

#[derive(Debug, PartialEq, Eq)]
pub struct Theme {
    pub name: &'static str,
    /// Words in the names of passes that are likely to act on it.
    pub keywords: &'static [&'static str],
    /// `None` if it has only scalars and vectors.
    pub(super) carrier: Option<Carrier>,
    /// Every program has these steps. One that is listed twice is used twice as often.
    pub(super) staples: &'static [Feature],
    /// A program has a few of these.
    pub(super) extras: &'static [Feature],
}

/// Half of these are drawn, in every theme.
pub(super) const VARIATIONS: [Feature; 18] = [
    DynamicShapes,
    Dimensions,
    Strides,
    RankReduction,
    Masks,
    SwappedYields,
    UnevenWhile,
    EdgeValues,
    ArithmeticFlags,
    OpaqueSizes,
    SymbolicBounds,
    MixedAccesses,
    AliasedBuffers,
    CarriedScalars,
    GuardedStatements,
    DividedSubscripts,
    VectorAccesses,
    IndexDialect,
];

const SCALAR_FLOW: &[Feature] = &[ForLoops, Conditionals, Ranges, Calls, GuardedWhiles, Forks];

impl Theme {
    pub const ALL: &[Self; 15] = &[
        Self {
            name: "integers",
            keywords: &["arith", "int", "math", "sccp", "canonicalize"],
            carrier: None,
            staples: &[IntegerTrees, IntegerTrees, IntegerTrees, CastChains],
            extras: SCALAR_FLOW,
        },
        Self {
            name: "floats",
            keywords: &["arith", "math", "floats", "complex", "canonicalize"],
            carrier: None,
            staples: &[FloatTrees, FloatTrees, MathFunctions, MathFunctions],
            extras: &[CastChains, IntegerTrees, Conditionals, ForLoops],
        },
        Self {
            name: "indices",
            keywords: &["index", "int", "simplify", "lower", "canonicalize"],
            carrier: None,
            staples: &[AffineExpressions, AffineExpressions, IndexTrees, Linearizations],
            extras: &[Ranges, CastChains, AffineLoops, WideSwitches],
        },
        Self {
            name: "ranges",
            keywords: &["scf", "for", "loop", "int", "coalescing"],
            carrier: None,
            staples: &[Ranges, Ranges, Ranges],
            extras: &[IntegerTrees, AffineExpressions, Conditionals, GuardedWhiles],
        },
        Self {
            name: "control",
            keywords: &["scf", "cf", "control", "sccp", "dead", "inline", "cse", "function", "canonicalize"],
            carrier: None,
            staples: &[Arithmetic, Conditionals, GuardedWhiles],
            extras: &[
                ForLoops,
                WhileLoops,
                IndexSwitches,
                WideSwitches,
                ExecuteRegions,
                Forks,
                Switches,
                BlockLoops,
                EarlyExits,
                Calls,
                Calls,
                Recursion,
                IntegerTrees,
            ],
        },
        Self {
            name: "slots",
            keywords: &["mem2reg", "sroa", "cse", "sink", "invariant", "dead", "scalrep"],
            carrier: Some(Buffer),
            staples: &[Slots, SlotAccesses, SlotAccesses, SlotAccesses],
            extras: &[
                Forks,
                Forks,
                Switches,
                BlockLoops,
                Conditionals,
                ForLoops,
                GuardedWhiles,
                Calls,
                Globals,
                Atomics,
                AllocaScopes,
            ],
        },
        Self {
            name: "affine-nests",
            keywords: &["affine"],
            carrier: Some(Buffer),
            staples: &[AffineNests, AffineNests, AffineNests, AffineStatements],
            extras: &[
                Writes,
                Reads,
                BufferCopies,
                Fills,
                Calls,
                Conditionals,
                ParallelNests,
                Transfers,
                Prints,
            ],
        },
        Self {
            name: "scf-nests",
            keywords: &["scf", "for", "loop", "raise"],
            carrier: Some(Buffer),
            staples: &[ScfNests, ScfNests],
            extras: &[Writes, Reads, Ranges, Conditionals, AffineNests],
        },
        Self {
            name: "parallel-nests",
            keywords: &["parallel", "forall", "openmp"],
            carrier: Some(Buffer),
            staples: &[ParallelNests, ParallelNests],
            extras: &[Writes, ParallelLoops, Foralls, ScfNests],
        },
        Self {
            name: "views",
            keywords: &["memref", "memrefs", "alias", "strided", "canonicalize"],
            carrier: Some(Buffer),
            staples: &[Reads, Writes, Slices, Positions],
            extras: &[
                Collapses,
                Expansions,
                Collapses,
                Expansions,
                Reshapes,
                RankedCasts,
                Reinterpretations,
                ByteViews,
                BufferCopies,
                AffineStatements,
                Transfers,
                VectorRows,
                Atomics,
                Reallocations,
                Selects,
                Measurements,
            ],
        },
        Self {
            name: "tensors",
            keywords: &["tensor", "subset", "result", "canonicalize"],
            carrier: Some(Tensor),
            staples: &[Reads, Slices, Positions],
            extras: &[
                Writes,
                SliceWrites,
                SlicePairs,
                Collapses,
                Expansions,
                Reshapes,
                RankedCasts,
                Pads,
                Concats,
                Generates,
                Fills,
                Tiles,
                Transfers,
                Foralls,
                ForLoops,
                SubsetLoops,
                Measurements,
            ],
        },
        Self {
            name: "linalg-tensors",
            keywords: &["linalg", "elementwise"],
            carrier: Some(Tensor),
            staples: &[Lookalikes, Lookalikes, Lookalikes],
            extras: &[
                LinalgGeneric,
                LinalgRearranging,
                LinalgCommon,
                LinalgNamed,
                LinalgContract,
                LinalgTwoOutputs,
                Fills,
                Collapses,
                Expansions,
                Pads,
                RankedCasts,
                Reads,
                Measurements,
                TensorArithmetic,
            ],
        },
        Self {
            name: "linalg-buffers",
            keywords: &["linalg"],
            carrier: Some(Buffer),
            staples: &[Lookalikes, Lookalikes],
            extras: &[LinalgGeneric, LinalgRearranging, LinalgCommon, LinalgNamed, Fills, Slices, Writes],
        },
        Self {
            name: "tensor-transfers",
            keywords: &["vector", "subset", "canonicalize"],
            carrier: Some(Tensor),
            staples: &[Transfers, TransferPairs, Positions],
            extras: &[Slices, SliceWrites, SubsetLoops, Writes, RankedCasts, Fills],
        },
        Self {
            name: "buffer-transfers",
            keywords: &["vector", "alias"],
            carrier: Some(Buffer),
            staples: &[Transfers, TransferPairs, Positions],
            extras: &[Slices, Collapses, Expansions, VectorRows, Writes, ForLoops],
        },
    ];

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|theme| theme.name == name)
    }
}
