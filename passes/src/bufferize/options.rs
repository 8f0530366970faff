//! The options of One-Shot Bufferize, with upstream's names and defaults.

use shakedown_core::{Code, Diagnostic, Result};

use crate::pipeline::{OptionKind, OptionSpec, Options};

const DEFAULT_ALIGNMENT: u64 = 64;
/// The largest alignment that an allocation can state.
const MAX_ALIGNMENT: u64 = 1 << 62;

#[derive(Clone, Debug)]
pub struct BufferizeOptions {
    /// Lets a loop hand on a buffer other than the one that it received.
    pub allow_return_allocs_from_loops: bool,
    /// Leaves ops with no known bufferization as they are, between conversions.
    pub allow_unknown_ops: bool,
    /// In bytes; 0 states none.
    pub buffer_alignment: u64,
    pub bufferize_function_boundaries: bool,
    /// Keeps the iterations of a parallel region from writing to one outer buffer.
    pub check_parallel_regions: bool,
    /// Gives every write a buffer of its own.
    pub copy_before_write: bool,
    /// Bufferizes only these dialects; all, if empty.
    pub dialect_filter: Vec<String>,
    /// Functions to treat as with `copy_before_write`.
    pub no_analysis_func_filter: Vec<String>,
    pub function_boundary_layout: LayoutChoice,
    /// For tensors that come from an op which stays. It cannot be [`LayoutChoice::Infer`].
    pub unknown_layout: LayoutChoice,
    pub memory_space: SpaceChoice,
    /// Writes the decisions into attributes, and changes nothing else.
    pub test_analysis_only: bool,
    /// With `test_analysis_only`, also numbers the sets of tensors that share a buffer.
    pub dump_alias_sets: bool,
    /// Explains each copy in [`shakedown_core::Ir::remarks`].
    pub print_conflicts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayoutChoice {
    /// Fully dynamic for arguments, and that of the returned buffer for results.
    Infer,
    Identity,
    FullyDynamic,
}

/// The memory space of a buffer that does not get one from an attribute or from another buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpaceChoice {
    Default,
    /// There is none: such a buffer is an error.
    MustInfer,
    /// The tensor's encoding.
    FromEncoding,
}

const INFER: &str = "infer-layout-map";
const IDENTITY: &str = "identity-layout-map";
const FULLY_DYNAMIC: &str = "fully-dynamic-layout-map";
const HEURISTICS: &[&str] = &["bottom-up", "top-down", "bottom-up-from-terminators", "fuzzer"];

pub(super) const SPECS: &[OptionSpec] = &[
    OptionSpec::flag("allow-return-allocs-from-loops", "let a loop hand on another buffer than it received"),
    OptionSpec::flag("allow-unknown-ops", "leave ops with no known bufferization between conversions"),
    OptionSpec::new(
        "analysis-fuzzer-seed",
        OptionKind::Number { default: 0 },
        "accepted; changes no decision",
    ),
    OptionSpec::new("analysis-heuristic", OptionKind::Choice(HEURISTICS), "accepted; changes no decision"),
    OptionSpec::new(
        "buffer-alignment",
        OptionKind::Number { default: DEFAULT_ALIGNMENT },
        "the alignment of new buffers",
    ),
    OptionSpec::flag("bufferize-function-boundaries", "bufferize signatures, calls and returns too"),
    OptionSpec::new(
        "check-parallel-regions",
        OptionKind::Flag { default: true },
        "give parallel iterations buffers of their own",
    ),
    OptionSpec::flag("copy-before-write", "give every write a buffer of its own"),
    OptionSpec::new("dialect-filter", OptionKind::List, "bufferize only these dialects"),
    OptionSpec::flag("dump-alias-sets", "with test-analysis-only, number the tensors that share a buffer"),
    OptionSpec::new(
        "function-boundary-type-conversion",
        OptionKind::Choice(&[INFER, IDENTITY, FULLY_DYNAMIC]),
        "the layouts in signatures",
    ),
    OptionSpec::flag("must-infer-memory-space", "refuse a buffer whose memory space nothing states"),
    OptionSpec::new("no-analysis-func-filter", OptionKind::List, "use copy-before-write in these functions"),
    OptionSpec::flag("print-conflicts", "say why each copy is made"),
    OptionSpec::flag("test-analysis-only", "only write the decisions into attributes"),
    OptionSpec::new(
        "unknown-type-conversion",
        OptionKind::Choice(&[FULLY_DYNAMIC, IDENTITY]),
        "the layout of a tensor from an op that stays",
    ),
    OptionSpec::flag("use-encoding-for-memory-space", "take a tensor's encoding for its memory space"),
];

impl Default for BufferizeOptions {
    fn default() -> Self {
        Self::with_space(&Options::new(SPECS), SpaceChoice::Default)
    }
}

impl BufferizeOptions {
    pub(super) fn read(options: &Options) -> Result<Self> {
        let space =
            match (options.flag("must-infer-memory-space"), options.flag("use-encoding-for-memory-space")) {
                (true, true) => {
                    return Err(Diagnostic::refusal(
                        Code::InvalidOption,
                        "must-infer-memory-space and use-encoding-for-memory-space exclude each other",
                    ));
                }
                (true, false) => SpaceChoice::MustInfer,
                (false, true) => SpaceChoice::FromEncoding,
                (false, false) => SpaceChoice::Default,
            };
        Ok(Self::with_space(options, space))
    }

    pub(super) fn validate(&self) -> Result<()> {
        let alignment = self.buffer_alignment;
        if alignment != 0 && !alignment.is_power_of_two() || alignment > MAX_ALIGNMENT {
            return Err(Diagnostic::refusal(
                Code::InvalidOption,
                format!("buffer-alignment must be 0 or a power of two up to 2^62, not {alignment}"),
            ));
        }
        if self.unknown_layout == LayoutChoice::Infer {
            return Err(Diagnostic::refusal(
                Code::InvalidOption,
                "the layout of a tensor from an unknown op cannot be inferred",
            ));
        }
        Ok(())
    }

    fn with_space(options: &Options, memory_space: SpaceChoice) -> Self {
        let layout = |name| match options.text(name) {
            INFER => LayoutChoice::Infer,
            IDENTITY => LayoutChoice::Identity,
            _ => LayoutChoice::FullyDynamic,
        };
        Self {
            allow_return_allocs_from_loops: options.flag("allow-return-allocs-from-loops"),
            allow_unknown_ops: options.flag("allow-unknown-ops"),
            buffer_alignment: options.number("buffer-alignment"),
            bufferize_function_boundaries: options.flag("bufferize-function-boundaries"),
            check_parallel_regions: options.flag("check-parallel-regions"),
            copy_before_write: options.flag("copy-before-write"),
            dialect_filter: options.list("dialect-filter"),
            no_analysis_func_filter: options.list("no-analysis-func-filter"),
            function_boundary_layout: layout("function-boundary-type-conversion"),
            unknown_layout: layout("unknown-type-conversion"),
            memory_space,
            test_analysis_only: options.flag("test-analysis-only"),
            dump_alias_sets: options.flag("dump-alias-sets"),
            print_conflicts: options.flag("print-conflicts"),
        }
    }
}
