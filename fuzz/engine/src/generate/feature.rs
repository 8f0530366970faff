//! The families of programs, and the named features that they are composed of.

use super::generator::{Generator, Step};

/// A kind of program. All but the hostile ones have defined behaviour, end, and print their results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Family {
    /// For bufferization.
    Tensor,
    /// For deallocation and buffer placement.
    MemRef,
    /// For kernel outlining.
    Gpu,
    /// Valid, with odd types, blocks and symbols, and any op of the table.
    Hostile,
    /// For any other pass: small, and about one [`super::Theme`].
    Optimizer,
}

/// A set of features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features([u64; Feature::ALL.len().div_ceil(64)]);

/// The part that a feature has in the programs of one family.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Role {
    /// A statement that every program may have.
    Staple = b'!',
    /// A statement; a few of these are drawn for each program.
    Statement = b'+',
    /// Likewise, from the short list of what the family is about.
    Speciality = b'*',
    /// A way in which other statements may vary; half of these are drawn.
    Variation = b'~',
}

/// Each line has a feature's roles in the first four families: `!` staple, `+` statement, `*` speciality,
/// `~` variation, `.` none. The themes give those in the fifth. Then come the class of faults that it aims at and, for a statement, its step.
macro_rules! features {
    ($($feature:ident $name:literal $roles:literal $class:literal $($step:ident)?,)*) => {
        /// One thing that a generated program may contain.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Feature { $($feature,)* }

        impl Feature {
            pub const ALL: &[Self] = &[$(Self::$feature,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$feature => $name,)* }
            }

            /// The class of faults that the feature helps to reach.
            pub fn class(self) -> &'static str {
                match self { $(Self::$feature => $class,)* }
            }

            pub(super) fn step(self, generator: &mut Generator) -> Step {
                match self {
                    $($(Self::$feature => generator.$step(),)?)*
                    _ => None,
                }
            }

            const ROLES: &[[u8; 4]] = &[$(*$roles,)*];
        }
    };
}

features! {
    NewValues          "new-values"           b"++++" "conflicts"   new_value,
    Reads              "reads"                b"!!!+" "conflicts"   read,
    Writes             "writes"               b"!!+!" "conflicts"   write,
    Prints             "prints"               b"++++" "conflicts"   observe_some,
    Arithmetic         "arithmetic"           b"++*+" "conflicts"   arithmetic,
    Slices             "slices"               b"**++" "shapes"      slice,
    SliceWrites        "slice-writes"         b"*+++" "conflicts"   overwrite_slice,
    SlicePairs         "slice-pairs"          b"*+++" "conflicts"   slice_pair,
    RepeatingSlices    "repeating-slices"     b"+..+" "conflicts"   repeating_slice,
    Tiles              "tiles"                b"+..+" "conflicts"   tile,
    Decoys             "decoys"               b"+..+" "shapes"      decoyed_insertion,
    SlicesInArms       "slices-in-arms"       b"+..+" "conflicts"   slices_in_arms,
    PartialWrites      "partial-writes"       b"+..+" "conflicts"   partial_write,
    Relays             "relays"               b"++++" "lifetimes"   relayed_value,
    SharedEmpties      "shared-empties"       b"+..+" "repeats"     shared_empty,
    Copies             "copies"               b"++++" "lifetimes"   explicit_copy,
    RankedCasts        "casts"                b"++++" "shapes"      ranked_cast,
    UnrankedCasts      "unranked-casts"       b"+++*" "unranked"    unranked_cast,
    Collapses          "collapses"            b"++++" "shapes"      collapse,
    Expansions         "expansions"           b"++++" "shapes"      expand,
    Reshapes           "reshapes"             b"++++" "shapes"      reshape,
    Concats            "concats"              b"+..+" "repeats"     concat,
    Pads               "pads"                 b"+..+" "conflicts"   pad,
    Generates          "generates"            b"+..+" "conflicts"   generate,
    Selects            "selects"              b"+*++" "conflicts"   select,
    Fills              "fills"                b"++++" "conflicts"   fill,
    LinalgGeneric      "linalg-generic"       b"*+++" "conflicts"   generic,
    LinalgTwoOutputs   "linalg-two-outputs"   b"+..+" "repeats"     generic_with_two_outputs,
    LinalgRearranging  "linalg-rearranging"   b"++.+" "conflicts"   rearrange,
    LinalgCommon       "linalg-common"        b"++++" "repeats"     common_named,
    LinalgNamed        "linalg-named"         b"++.*" "repeats"     any_named,
    LinalgContract     "linalg-contract"      b"+..+" "repeats"     contract,
    LinalgPack         "linalg-pack"          b"...+" "shapes"      pack,
    LinalgSoftmax      "linalg-softmax"       b"...+" "conflicts"   softmax,
    Transfers          "transfers"            b"++++" "conflicts"   transfer,
    VectorRows         "vector-rows"          b".+++" "shapes"      load_and_store,
    MaskedRows         "masked-rows"          b"++.+" "conflicts"   masked_row,
    WholeRows          "whole-rows"           b"...+" "lifetimes"   whole_or_hint,
    RearrangedLanes    "rearranged-lanes"     b"...*" "shapes"      rearranged_lanes,
    AtomicRegions      "atomic-regions"       b".+.+" "regions"     atomic_region,
    ComplexConstants   "complex-constants"    b"...+" "elements"    complex_constant,
    DeadEnds           "dead-ends"            b"...+" "blocks"      dead_end,
    VectorGathers      "vector-gathers"       b"...+" "conflicts"   gather_lanes,
    ForLoops           "for"                  b"**++" "conflicts"   for_loop,
    WhileLoops         "while"                b"**++" "regions"     while_loop,
    Conditionals       "if"                   b"**++" "conflicts"   conditional,
    IndexSwitches      "index-switch"         b"++++" "conflicts"   index_switch,
    ExecuteRegions     "execute-region"       b"++++" "regions"     execute_region,
    Foralls            "forall"               b"*+++" "lifetimes"   forall,
    ParallelLoops      "parallel"             b"++++" "lifetimes"   parallel_loop,
    AffineLoops        "affine-for"           b"++++" "conflicts"   affine_for,
    AffineConditionals "affine-if"            b"++++" "conflicts"   affine_if,
    AffineParallel     "affine-parallel"      b".+.+" "lifetimes"   affine_parallel,
    AffineAccesses     "affine-accesses"      b".+++" "lifetimes"   affine_access,
    AffineIndices      "affine-indices"       b"++++" "shapes"      affine_arithmetic,
    Forks              "forks"                b"+*++" "blocks"      fork,
    Switches           "switches"             b"++++" "blocks"      switch,
    BlockLoops         "block-loops"          b"++++" "blocks"      block_loop,
    EarlyExits         "early-exits"          b"++++" "blocks"      early_exit,
    Assertions         "assertions"           b".+.+" "blocks"      assertion,
    Calls              "calls"                b"***+" "symbols"     call,
    Recursion          "recursion"            b"++++" "symbols"     recursive_call,
    UncalledFunctions  "uncalled-functions"   b"++++" "repeats"     uncalled_function,
    Allocators         "allocators"           b".+.+" "symbols"     allocating_call,
    Globals            "globals"              b"++*+" "conflicts"   global,
    ToTensor           "to-tensor"            b"+..+" "lifetimes"   read_as_tensor,
    ToBuffer           "to-buffer"            b"+..+" "lifetimes"   read_as_buffer,
    Exposures          "exposures"            b"...*" "lifetimes"   exposed_buffer,
    Materializations   "materializations"     b"+..+" "conflicts"   materialize,
    StackBuffers       "stack-buffers"        b".+++" "lifetimes"   stack_buffer,
    AllocaScopes       "alloca-scopes"        b".+.+" "lifetimes"   alloca_scope,
    Frees              "frees"                b".+.+" "lifetimes"   freed_buffer,
    ConditionalFrees   "conditional-frees"    b".+.+" "lifetimes"   conditional_free,
    Shelves            "shelves"              b".+.+" "lifetimes"   shelved_buffers,
    KeptBuffers        "kept-buffers"         b"++.+" "escapes"     kept_buffer,
    Addresses          "addresses"            b"++.+" "escapes"     addressed_buffer,
    Descriptors        "descriptors"          b"++.+" "escapes"     descriptor_round_trip,
    Callbacks          "callbacks"            b"+..+" "escapes"     callback,
    Alignments         "alignments"           b".+.+" "escapes"     aligned_buffer,
    Tasks              "tasks"                b"++.+" "asynchrony"  task,
    TaskCopies         "task-copies"          b"++.+" "asynchrony"  copy_in_task,
    AsyncCopies        "async-copies"         b"++++" "asynchrony"  copy_on_device,
    Dmas               "dmas"                 b"++.+" "asynchrony"  dma,
    ForeignLoops       "foreign-loops"        b"++.+" "regions"     foreign_loop,
    ForeignTeams       "foreign-teams"        b"++.+" "regions"     foreign_team,
    KernelGlobals      "kernel-globals"       b"..*+" "symbols"     launch_on_global,
    Reallocations      "reallocations"        b".+.+" "lifetimes"   reallocate,
    BufferCopies       "buffer-copies"        b".+++" "lifetimes"   copy_buffer,
    Reinterpretations  "reinterpretations"    b".+++" "shapes"      reinterpret,
    ByteViews          "byte-views"           b".+.+" "shapes"      byte_view,
    Atomics            "atomics"              b".+++" "lifetimes"   atomic_update,
    Launches           "launches"             b"..!*" "symbols"     launch,
    Kernels            "kernels"              b"..++" "symbols"     launch_kernel,
    DeviceCopies       "device-copies"        b".+++" "lifetimes"   device_copy,
    DeviceOps          "device-ops"           b"..*+" "regions"     device_op,
    TableOps           "table-ops"            b"...!" "elements"    table_op,
    Inputs             "inputs"               b"...+" "repeats"     input_value,
    OddElements        "odd-elements"         b"...*" "elements"    odd_element_value,
    Quantized          "quantized"            b"...*" "elements"    quantized_value,
    UnrankedValues     "unranked-values"      b"...*" "unranked"    unranked_value,
    Encodings          "encodings"            b"...*" "attributes"  placed_value,
    MemorySpaces       "memory-spaces"        b"...*" "attributes"  change_space,
    OddLayouts         "odd-layouts"          b"...*" "shapes"      odd_layout_value,
    ExtremeSizes       "extreme-sizes"        b"...*" "shapes"      extreme_value,
    DeadBlocks         "dead-blocks"          b"...*" "blocks"      dead_block,
    EndlessLoops       "endless-loops"        b"...*" "blocks"      endless_loop,
    ModuleCycles       "module-cycles"        b"...+" "blocks"      module_cycle,
    NoReturns          "no-returns"           b"...*" "regions"     function_without_return,
    EmptyMasks         "empty-masks"          b"...+" "regions"     empty_mask,
    NestedModules      "nested-modules"       b"...*" "symbols"     nested_module,
    Declarations       "declarations"         b"...*" "symbols"     declared_call,
    StrayReferences    "stray-references"     b"...*" "symbols"     stray_reference,
    UnknownOps         "unknown-ops"          b"...*" "regions"     unknown_op,
    StaleAnalyses      "stale-analyses"       b"...+" "attributes"  stale_analysis,
    FreedTensors       "freed-tensors"        b"...*" "lifetimes"   freed_tensor,
    Scatters           "scatters"             b"...+" "conflicts"   gather_and_scatter,
    DynamicShapes      "dynamic-shapes"       b"~~~~" "shapes",
    Dimensions         "dimensions"           b"~~~~" "shapes",
    Strides            "strides"              b"~~~~" "shapes",
    RankReduction      "rank-reduction"       b"~~~~" "shapes",
    MixedElements      "mixed-elements"       b"...~" "elements",
    MixedCarriers      "mixed-carriers"       b"...~" "attributes",
    Constants          "constants"            b"~..~" "conflicts",
    Splats             "splats"               b"~..~" "conflicts",
    Masks              "masks"                b"~~~~" "regions",
    SwappedYields      "swapped-yields"       b"~~~~" "lifetimes",
    AffineTensors      "affine-tensors"       b"~..." "regions",
    UnevenWhile        "uneven-while"         b"~~~~" "regions",
    OptionalAttributes "optional-attributes"  b"...~" "attributes",
    ManualFrees        "manual-frees"         b".~.~" "lifetimes",
    IndirectCalls      "indirect-calls"       b".~.~" "symbols",
    AliasedResults     "aliased-results"      b".~.~" "lifetimes",
    ArgumentAttributes "argument-attributes"  b"~..~" "attributes",
    FinalPrints        "final-prints"         b"...." "conflicts",
    PrintVectors       "print-vectors"        b"~~~~" "conflicts",
    PrintCalls         "print-calls"          b"~~.." "unranked",
    LaunchOnDevice     "launch-on-device"     b"..~~" "symbols",
    ThreadQueries      "thread-queries"       b"..~~" "regions",
    Attributions       "attributions"         b"..~~" "attributes",
    Clusters           "clusters"             b"..~~" "attributes",
    AsyncTokens        "async-tokens"         b"..~~" "attributes",
    ForeignGlobals     "foreign-globals"      b"..~~" "symbols",
    KernelNames        "kernel-names"         b"..~~" "symbols",
    Subjects           "subjects"             b"...." "symbols",
    IntegerTrees       "integer-trees"        b"...." "arithmetic"  integer_tree,
    IndexTrees         "index-trees"          b"...." "arithmetic"  index_tree,
    CastChains         "cast-chains"          b"...." "arithmetic"  cast_chain,
    FloatTrees         "float-trees"          b"...." "arithmetic"  float_tree,
    MathFunctions      "math-functions"       b"...." "arithmetic"  math_function,
    TensorArithmetic   "tensor-arithmetic"    b"...." "arithmetic"  tensor_arithmetic,
    AffineExpressions  "affine-expressions"   b"...." "arithmetic"  affine_expression,
    Linearizations     "linearizations"       b"...." "arithmetic"  linearization,
    Ranges             "ranges"               b"...." "loops"       range_loop,
    GuardedWhiles      "guarded-whiles"       b"...." "loops"       guarded_while,
    WideSwitches       "wide-switches"        b"...." "regions"     wide_switch,
    AffineNests        "affine-nests"         b"...." "loops"       affine_nests,
    ScfNests           "scf-nests"            b"...." "loops"       scf_nests,
    ParallelNests      "parallel-nests"       b"...." "loops"       parallel_nests,
    SubsetLoops        "subset-loops"         b"...." "loops"       subset_loop,
    AffineStatements   "affine-statements"    b"...." "conflicts"   affine_statements,
    Slots              "slots"                b"...." "conflicts"   slot,
    SlotAccesses       "slot-accesses"        b"...." "conflicts"   slot_access,
    Positions          "positions"            b"...." "shapes"      position,
    Measurements       "measurements"         b"...." "shapes"      measurement,
    Lookalikes         "lookalikes"           b"...." "repeats"     lookalike,
    TransferPairs      "transfer-pairs"       b"...." "conflicts"   transfer_pair,
    LaneChains         "lane-chains"          b"...." "shapes"      lane_chain,
    MaskedAccesses     "masked-accesses"      b"...." "conflicts"   masked_access,
    ComplexTrees       "complex-trees"        b"...." "arithmetic"  complex_tree,
    EdgeValues         "edge-values"          b"...." "arithmetic",
    ArithmeticFlags    "arithmetic-flags"     b"...." "arithmetic",
    OpaqueSizes        "opaque-sizes"         b"...." "shapes",
    SymbolicBounds     "symbolic-bounds"      b"...." "loops",
    MixedAccesses      "mixed-accesses"       b"...." "conflicts",
    AliasedBuffers     "aliased-buffers"      b"...." "conflicts",
    CarriedScalars     "carried-scalars"      b"...." "loops",
    GuardedStatements  "guarded-statements"   b"...." "loops",
    VectorAccesses     "vector-accesses"      b"...." "conflicts",
    IndexDialect       "index-dialect"        b"...." "arithmetic",
    DividedSubscripts  "divided-subscripts"   b"...." "loops",
}

impl Family {
    pub const ALL: [Self; 5] = [Self::Tensor, Self::MemRef, Self::Gpu, Self::Hostile, Self::Optimizer];

    pub fn name(self) -> &'static str {
        match self {
            Self::Tensor => "tensor",
            Self::MemRef => "memref",
            Self::Gpu => "gpu",
            Self::Hostile => "hostile",
            Self::Optimizer => "optimizer",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|family| family.name() == name)
    }
}

impl Feature {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|feature| feature.name() == name)
    }
}

impl Features {
    /// Those that have `role` in `family`, and are not `off`.
    pub(super) fn with_role(role: Role, family: Family, off: Self) -> Self {
        let mut set = Self::default();
        for (at, roles) in Feature::ROLES.iter().enumerate() {
            let has_role = u64::from(roles.get(family as usize) == Some(&(role as u8)));
            set.0[at / 64] |= has_role << (at % 64) & !off.0[at / 64];
        }
        set
    }

    pub fn contains(self, feature: Feature) -> bool {
        self.0[feature as usize / 64] >> (feature as usize % 64) & 1 == 1
    }

    pub fn iter(mut self) -> impl Iterator<Item = Feature> {
        std::iter::from_fn(move || {
            let (at, word) = self.0.iter_mut().enumerate().find(|(_, word)| **word != 0)?;
            let lowest = word.trailing_zeros() as usize;
            *word &= *word - 1;
            Some(Feature::ALL[at * 64 + lowest])
        })
    }
}

impl Extend<Feature> for Features {
    fn extend<I: IntoIterator<Item = Feature>>(&mut self, features: I) {
        for feature in features {
            self.0[feature as usize / 64] |= 1 << (feature as usize % 64);
        }
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        let mut set = Self::default();
        set.extend(features);
        set
    }
}
