//! The table of passes: the one place outside `shakedown_passes` that spells their names.

use shakedown_core::Code::{self, *};
use shakedown_core::OpKind;

use super::{Contract, Exemption, Freedom};

/// For a pass of which nothing is known.
const UNKNOWN: Contract =
    Contract { freedoms: LOCAL.freedoms.union(Freedom::USE_CALLERS).union(Freedom::CALL_LIBRARY), ..STRICT };
/// For upstream's passes with these prefixes, which look at one function at a time.
const LOCAL: Contract =
    Contract { freedoms: Freedom::LEAK.union(Freedom::FOLD).union(Freedom::RESTRUCTURE), ..STRICT };
const LOCAL_PREFIXES: [&str; 4] = ["affine-", "linalg-", "loop-invariant-", "scf-"];
const STRICT: Contract =
    Contract { refusals: &[], freedoms: Freedom::empty(), replaces: &[], exemptions: &[] };

/// See `ConvertVectorPrint` and `ConvertIndexCastIntToIndex` in lib/Dialect/Arith/Transforms/EmulateWideInt.cpp.
const WIDE_INTEGER_EMULATION: Contract =
    unknown_and(Freedom::SPLIT_PRINTED_INTEGERS.union(Freedom::NARROW_INDICES));

const HOISTING: Contract =
    Contract { freedoms: Freedom::LEAK.union(Freedom::SPECULATE_ALLOCATIONS), ..STRICT };

const fn unknown_and(freedom: Freedom) -> Contract {
    Contract { freedoms: UNKNOWN.freedoms.union(freedom), ..STRICT }
}

macro_rules! table {
    ($($constant:ident $name:literal => $contract:expr,)*) => {
        /// The names of passes.
        pub mod pass {
            $(pub const $constant: &str = $name;)*
        }

        pub fn of(pass: &str) -> &'static Contract {
            match pass {
                $($name => const { &$contract },)*
                _ if LOCAL_PREFIXES.iter().any(|prefix| pass.starts_with(prefix)) => &LOCAL,
                _ => &UNKNOWN,
            }
        }

        #[test]
        fn each_of_our_passes_has_a_row() {
            for info in shakedown_passes::pipeline::PASSES {
                assert!([$($name),*].contains(&info.name), "{}", info.name);
            }
        }
    };
}

const OF_BUFFERIZATION: &[Code] = &[
    NoBufferForm,
    UnrankedAllocation,
    TensorInAtomicUpdate,
    SymbolTypeIsFixed,
    NoBufferType,
    UnknownMemorySpace,
    MixedMemorySpaces,
    MissingRestrict,
    DestinationInUse,
    LoopReturnsAllocation,
    UseBeforeDefinition,
    NoViewType,
    UnsupportedGlobal,
    NegativePadding,
    AffineSymbolLost,
    UnallocatableLayout,
];
const OF_DEALLOCATION: &[Code] = &[
    UnexpandedRealloc,
    ExistingFree,
    CalleeMayFree,
    BufferEscapes,
    BufferOutlivesScope,
    DeviceMemoryReturned,
    UnknownBranch,
    AmbiguousAddress,
    UnallocatableLayout,
    NoRoomToExpand,
];

table! {
    ONE_SHOT_BUFFERIZE "one-shot-bufferize" => Contract {
        refusals: OF_BUFFERIZATION,
        freedoms: Freedom::BUFFERIZE.union(Freedom::TRUST_RESTRICT).union(Freedom::LEAK),
        exemptions: &[Exemption::SeveralBlocks],
        ..STRICT
    },
    FINALIZING_BUFFERIZE "finalizing-bufferize" => Contract {
        refusals: &[TensorsLeft, NoBufferType, UnallocatableLayout],
        freedoms: Freedom::LEAK,
        ..STRICT
    },
    ELIMINATE_EMPTY_TENSORS "eliminate-empty-tensors" => Contract {
        freedoms: Freedom::TRUST_RESTRICT.union(Freedom::LEAK),
        ..STRICT
    },
    EMPTY_TENSOR_TO_ALLOC_TENSOR "empty-tensor-to-alloc-tensor" => Contract {
        freedoms: Freedom::LEAK.union(Freedom::FOLD),
        replaces: &[OpKind::TensorEmpty],
        ..STRICT
    },
    DROP_EQUIVALENT_BUFFER_RESULTS "drop-equivalent-buffer-results" => Contract {
        freedoms: Freedom::DROP_RESULTS,
        ..STRICT
    },
    BUFFER_RESULTS_TO_OUT_PARAMS "buffer-results-to-out-params" => Contract {
        refusals: &[OutParamLayout, OutParamSizes],
        freedoms: Freedom::ADD_OUT_PARAMS.union(Freedom::LEAK),
        ..STRICT
    },
    BUFFER_HOISTING "buffer-hoisting" => HOISTING,
    BUFFER_LOOP_HOISTING "buffer-loop-hoisting" => HOISTING,
    PROMOTE_BUFFERS_TO_STACK "promote-buffers-to-stack" => STRICT,
    OPTIMIZE_ALLOCATION_LIVENESS "optimize-allocation-liveness" => Contract {
        exemptions: &[Exemption::NotDeallocated],
        ..STRICT
    },
    EXPAND_REALLOC "expand-realloc" => Contract {
        refusals: &[NoRoomToExpand],
        // Upstream runs this and the two lowerings below as dialect conversions, which fold the ops that they meet.
        freedoms: Freedom::LEAK.union(Freedom::FOLD),
        replaces: &[OpKind::MemRefRealloc],
        ..STRICT
    },
    OWNERSHIP_BASED_DEALLOCATION "ownership-based-buffer-deallocation" => Contract {
        refusals: OF_DEALLOCATION,
        freedoms: Freedom::DEALLOCATE,
        ..STRICT
    },
    DEALLOCATION_PIPELINE "buffer-deallocation-pipeline" => Contract {
        refusals: OF_DEALLOCATION,
        freedoms: Freedom::DEALLOCATE.union(Freedom::FOLD),
        replaces: &[OpKind::MemRefRealloc, OpKind::BufferizationDealloc],
        ..STRICT
    },
    DEALLOCATION_SIMPLIFICATION "buffer-deallocation-simplification" => Contract { freedoms: Freedom::FOLD, ..STRICT },
    // Upstream's dialect conversion folds each op that these two do not list as legal.
    LOWER_DEALLOCATIONS "bufferization-lower-deallocations" => Contract {
        refusals: &[AmbiguousAddress, NoRoomToExpand],
        freedoms: Freedom::FOLD,
        replaces: &[OpKind::BufferizationDealloc],
        ..STRICT
    },
    BUFFERIZATION_TO_MEMREF "convert-bufferization-to-memref" => Contract {
        refusals: &[AmbiguousAddress, NoRoomToExpand, CloneChangesType, UnallocatableLayout],
        freedoms: Freedom::FOLD,
        replaces: &[OpKind::BufferizationDealloc, OpKind::BufferizationClone],
        ..STRICT
    },
    SINK_INDEX_COMPUTATIONS "gpu-launch-sink-index-computations" => STRICT,
    KERNEL_OUTLINING "gpu-kernel-outlining" => Contract {
        refusals: &[NestedLaunch, SymbolCapturesValues, SharedGlobal, SymbolClash],
        replaces: &[OpKind::GpuLaunch],
        ..STRICT
    },
    // Only upstream has these.
    CANONICALIZE "canonicalize" => Contract { freedoms: Freedom::FOLD, ..STRICT },
    CSE "cse" => STRICT,
    // Its option `force-32bit-vector-indices` is on by default.
    VECTOR_TO_LLVM "convert-vector-to-llvm" => unknown_and(Freedom::NARROW_INDICES),
    // Its option `use-64bit-index` is off by default.
    INDEX_TO_SPIRV "convert-index-to-spirv" => unknown_and(Freedom::NARROW_INDICES),
    ARITH_EMULATE_WIDE_INT "arith-emulate-wide-int" => WIDE_INTEGER_EMULATION,
    MEMREF_EMULATE_WIDE_INT "memref-emulate-wide-int" => WIDE_INTEGER_EMULATION,
}
