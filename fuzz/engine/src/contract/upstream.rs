//! Which of another tool's passes and options a campaign may choose by itself, and what it gives them.
//!
//! Sources are paths below `include/mlir` in LLVM 22. A user who names a pass or an option always gets it.

/// Passes that change a program's meaning by design, each with the reason and its source.
const CHANGE_MEANING: [(&str, &str); 6] = [
    (
        "convert-affine-for-to-gpu",
        "its caller must know that the loops are parallel: Conversion/SCFToGPU/SCFToGPU.h",
    ),
    ("duplicate-function-elimination", "it erases public functions too: Dialect/Func/Transforms/Passes.td"),
    ("remove-shape-constraints", "it takes every constraint for true: Dialect/Shape/Transforms/Passes.td"),
    ("symbol-privatize", "it hides functions from their callers: Transforms/Passes.td"),
    ("tosa-narrow-f64-to-f32", "it drops digits: Dialect/Tosa/Transforms/Passes.td"),
    ("tosa-narrow-i64-to-i32", "it drops bits: Dialect/Tosa/Transforms/Passes.td"),
];
/// A pipeline that `--help` lists as a pass. Its findings would repeat those of its parts.
const HIDDEN_PIPELINE: &str = "sparsification-and-bufferization";
/// In the name or summary of a pass or option, these show that it may read or write files.
const SIGNS_OF_FILES: [&str; 4] = ["file", "files", "directory", "snapshot"];
/// These show that it is for tests, or prints or runs something.
const SIGNS_OF_NO_REWRITE: [&str; 18] = [
    "test",
    "tests",
    "testing",
    "debug",
    "print",
    "prints",
    "dump",
    "dumps",
    "graphviz",
    "path",
    "paths",
    "binary",
    "binaries",
    "serialize",
    "serializes",
    "interpreter",
    "preload",
    "composite",
];
/// Options that describe another machine or runtime than the one here, or that allow other results. All are in
/// `Conversion/Passes.td`, but for the last, which is in `Dialect/MemRef/Transforms/Passes.td`.
const CHANGE_ASSUMPTIONS: [&str; 11] = [
    "index-bitwidth",
    "use-bare-",
    "use-generic-functions",
    "enable-amx",
    "enable-arm-",
    "enable-x86",
    "use-vector-alignment",
    "reassociate-fp-reductions",
    "approximate-log1p",
    "complex-range",
    "emit-deallocs",
];

/// What `--help` does not say of an option.
pub struct Hint {
    pub values: &'static [&'static str],
    /// Without it, the pass does nothing or nothing that can be run, with most programs.
    pub is_needed: bool,
}

/// Whether a campaign on all passes runs the one with this name and summary.
pub fn keeps_meaning(pass: &str, summary: &str) -> bool {
    pass != HIDDEN_PIPELINE
        && !CHANGE_MEANING.iter().any(|&(name, _)| name == pass)
        && is_a_rewrite(pass)
        && is_a_rewrite(summary)
}

/// Whether the pass with this name and summary speaks of files.
pub fn uses_files(pass: &str, summary: &str) -> bool {
    has_word_of(pass, &SIGNS_OF_FILES) || has_word_of(summary, &SIGNS_OF_FILES)
}

/// Whether both are lowerings to one dialect, going by their names. Such passes share most of their patterns.
pub fn lower_alike(first: &str, second: &str) -> bool {
    let [first, second] = [first, second].map(|pass| pass.rsplit_once("-to-").map(|(_, target)| target));
    first.is_some() && first == second
}

pub fn may_draw(option: &str, summary: &str) -> bool {
    !CHANGE_ASSUMPTIONS.iter().any(|start| option.starts_with(start))
        && is_a_rewrite(option)
        && is_a_rewrite(summary)
}

/// The values are those that the option's description in its `Passes.td` allows.
pub fn hint(option: &str) -> Option<Hint> {
    let (values, is_needed): (&[&str], bool) = match option {
        "bufferize-function-boundaries" => (&["true"], true),
        "virtual-vector-size" => (&["2", "4", "4", "8", "2,2", "2,4"], true),
        "int-bitwidths-supported" => (&["8,16,32", "1,8,16,32", "16", "32"], true),
        "block-factors" => (&["2,2,2", "1,2,3", "2,3,2"], true),
        "source-types" => (&["f16", "bf16", "f16,bf16"], true),
        "parallel-loop-tile-sizes" => (&["2", "3", "2,2", "4,1", "3,2,2"], true),
        "mnk-order" => (&["0,1,2", "1,0,2", "2,1,0"], false),
        "mnk-padded-multiples" => (&["2,2,2", "4,4,4"], false),
        "buffer-alignment" => (&["0", "8", "256"], false),
        "widest-int-supported" => (&["8", "16", "32"], false),
        "unroll-factor" => (&["-1", "2", "3", "4"], false),
        // Upstream cannot lower a DMA, nor the release of a buffer in another space, so a native run needs these.
        "generate-dma" => (&["false", "false", "true"], false),
        "fast-mem-space" => (&["0", "0", "1"], true),
        "target-rank" | "slow-mem-space" | "tag-mem-space" => (&["0", "1"], false),
        _ => return None,
    };
    Some(Hint { values, is_needed })
}

fn is_a_rewrite(text: &str) -> bool {
    !has_word_of(text, &SIGNS_OF_FILES) && !has_word_of(text, &SIGNS_OF_NO_REWRITE)
}

fn has_word_of(text: &str, signs: &[&str]) -> bool {
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.any(|word| signs.iter().any(|sign| word.eq_ignore_ascii_case(sign)))
}
