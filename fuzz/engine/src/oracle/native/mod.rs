//! What it takes to hold the interpreter's word against native execution.

mod driver;

pub use driver::{MainRun, Style, interpret_main, with_main};

/// The passes of `mlir-opt` 22 that take a bufferized program to what `mlir-runner` executes.
pub const LOWERING: [&str; 17] = [
    "--bufferization-lower-deallocations",
    "--convert-bufferization-to-memref",
    "--expand-realloc",
    "--memref-expand",
    "--scf-forall-to-for",
    "--convert-linalg-to-loops",
    "--lower-vector-mask",
    "--convert-vector-to-scf",
    "--expand-strided-metadata",
    "--affine-expand-index-ops",
    "--lower-affine",
    "--arith-expand",
    "--convert-math-to-funcs",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
];

/// Ways to lower `program`, the shortest first: each pass is one more that a reader must rule out, and may bring the
/// fault about in the input too. Tensors are bufferized with no analysis, which is where that pass goes wrong.
pub fn lowerings(program: &str) -> [Vec<&'static str>; 3] {
    const LAST: [&str; 3] = ["--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"];
    /// Each with a word that the program has if it may need the pass.
    const FIRST: [(&str, &str); 5] = [
        ("quant.", "--lower-quant-ops"),
        ("complex.", "--convert-complex-to-standard"),
        ("vector.multi_reduction", "--lower-vector-multi-reduction"),
        ("tensor<", "--convert-elementwise-to-linalg"),
        ("tensor<", "--one-shot-bufferize=bufferize-function-boundaries copy-before-write"),
    ];
    const USUAL: [&str; 5] = [
        "--convert-bufferization-to-memref",
        "--convert-linalg-to-loops",
        "--convert-vector-to-scf",
        "--expand-strided-metadata",
        "--lower-affine",
    ];
    let first: Vec<&str> =
        FIRST.iter().filter(|(word, _)| program.contains(word)).map(|&(_, pass)| pass).collect();
    let mut all = [&first[..], &["--canonicalize"], &LOWERING].concat();
    if program.contains("math.") {
        all.insert(all.len() - LAST.len(), "--convert-math-to-libm");
    }
    [[&first[..], &LAST].concat(), [&first[..], &USUAL, &LAST].concat(), all]
}

/// The flag with which `mlir-runner` loads its print helpers, given the files in the `lib` folder beside it.
pub fn libraries_flag(files: &[std::path::PathBuf]) -> Option<String> {
    let find = |name: &str| {
        let has_name = |file: &&std::path::PathBuf| {
            file.file_name().is_some_and(|found| found.to_string_lossy().starts_with(name))
        };
        files.iter().filter(has_name).min()
    };
    let (plain, formatted) = (find("libmlir_c_runner_utils.")?, find("libmlir_runner_utils.")?);
    Some(format!("--shared-libs={},{}", plain.display(), formatted.display()))
}

/// Native `math` functions may be off in the last place, and floats are printed with six digits.
const TOLERANCE: f64 = 1e-4;

/// Addresses, layouts and the signs of NaNs are free, and so is whatever was undefined.
pub fn prints_agree(expected: &str, actual: &str) -> bool {
    let is_close = |(expected, actual): (&&str, &&str)| match (expected.parse::<f64>(), actual.parse::<f64>())
    {
        _ if expected == actual || *expected == "?" => true,
        _ if expected.parse::<i128>().is_ok() && actual.parse::<i128>().is_ok() => false,
        (Ok(a), Ok(b)) => a.is_nan() && b.is_nan() || (a - b).abs() <= TOLERANCE * a.abs().max(1.0),
        _ => false,
    };
    let (expected, actual) = (words(expected), words(actual));
    expected.len() == actual.len() && expected.iter().zip(&actual).all(is_close)
}

fn words(printed: &str) -> Vec<&str> {
    let lines =
        printed.lines().map(|line| line.split_once("Unranked Memref").map_or(line, |(before, _)| before));
    lines.flat_map(|line| line.split([' ', ',', '[', ']'])).filter(|word| !word.is_empty()).collect()
}
