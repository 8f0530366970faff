//! Runs `mlir-opt-22` and `mlir-runner-22` on many programs at once, since starting them is most of the cost.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use shakedown_engine::oracle::native::{LOWERING, libraries_flag};

const OPT: &str = "mlir-opt-22";
const RUNNER: &str = "mlir-runner-22";
const SEPARATOR: &str = "\n// -----\n";
/// Printed after each program of a batch.
const END_MARK: &str = "-7777777777777777";
/// Wrong code may never end, and the runner may deadlock as it reports a crash.
const SECONDS_PER_BATCH: &str = "60";

/// The flag that loads the runner's print helpers; `None` if the tools are not installed.
static LIBRARIES: LazyLock<Option<String>> = LazyLock::new(|| {
    let runner = std::env::split_paths(&std::env::var_os("PATH")?)
        .find_map(|folder| folder.join(RUNNER).canonicalize().ok())?;
    let files = runner.parent()?.with_file_name("lib").read_dir().ok()?.flatten().map(|file| file.path());
    libraries_flag(&files.collect::<Vec<_>>())
});

/// What came of running one program natively.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Native {
    Printed(String),
    Crashed,
    /// Upstream cannot turn it into machine code.
    NotLowered,
}

pub fn is_installed() -> bool {
    if LIBRARIES.is_none() {
        assert!(std::env::var("SHAKEDOWN_REQUIRE_MLIR").as_deref() != Ok("1"), "{RUNNER} is not installed");
        // Written directly, since the test harness would hide `eprintln!`.
        _ = writeln!(std::io::stderr(), "skipped: {RUNNER} is not installed");
    }
    LIBRARIES.is_some()
}

/// The output for each program; `None` where the tool refuses it or crashes.
pub fn opt(flags: &[&str], programs: &[String]) -> Vec<Option<String>> {
    in_halves(programs, &None, &|batch| {
        let (code, output) = pipe(
            &[&[OPT, "--split-input-file", "--mlir-disable-threading"], flags].concat(),
            &batch.join(SEPARATOR),
        );
        let parts: Vec<_> = output
            .split(SEPARATOR.trim())
            .map(|part| part.contains("module").then(|| part.to_owned()))
            .collect();
        (matches!(code, Some(0 | 1)) && parts.len() == batch.len()).then_some(parts)
    })
}

/// Lowers bufferized programs and runs the `@main` of each.
pub fn execute(programs: &[String]) -> Vec<Native> {
    let lowered: Vec<_> =
        opt(&LOWERING, programs).into_iter().map(|module| module.filter(|module| is_llvm(module))).collect();
    let modules: Vec<String> = lowered.iter().flatten().cloned().collect();
    let mut runs = in_halves(&modules, &Native::Crashed, &|batch| {
        let command = [RUNNER, "-e", "main", "--entry-point-result=void", LIBRARIES.as_deref()?];
        match pipe(&command, &link(batch)) {
            (Some(0), output) => {
                let outputs = output.split(END_MARK).take(batch.len());
                Some(outputs.map(|text| Native::Printed(text.into())).collect())
            }
            (Some(1), _) if batch.len() == 1 => Some(vec![Native::NotLowered]),
            _ => None,
        }
    })
    .into_iter();
    lowered
        .iter()
        .map(|module| module.as_ref().and_then(|_| runs.next()).unwrap_or(Native::NotLowered))
        .collect()
}

/// Gives `run` the whole batch, and on failure each half, until the programs at fault stand alone.
fn in_halves<T: Clone>(batch: &[String], failure: &T, run: &impl Fn(&[String]) -> Option<Vec<T>>) -> Vec<T> {
    if batch.is_empty() {
        return Vec::new();
    }
    run(batch).unwrap_or_else(|| match batch.split_at(batch.len() / 2) {
        ([], _) => vec![failure.clone()],
        (first, second) => [in_halves(first, failure, run), in_halves(second, failure, run)].concat(),
    })
}

fn is_llvm(module: &str) -> bool {
    module.lines().all(|line| {
        let statement = if line.trim_start().starts_with('%') {
            line.split_once(" = ").map_or("", |parts| parts.1)
        } else {
            line
        };
        let name = statement.trim_start_matches([' ', '"']).split([' ', '(']).next().unwrap_or_default();
        !name.contains('.') || name.starts_with("llvm.")
    })
}

/// One module whose `@main` runs each of these in turn. Their own symbols get a prefix.
fn link(modules: &[String]) -> String {
    let mut declarations = std::collections::BTreeMap::from([("printI64", "llvm.func @printI64(i64)")]);
    let (mut definitions, mut calls) = (String::new(), String::new());
    for (number, module) in modules.iter().enumerate() {
        let is_declaration = |line: &&str| line.starts_with("  llvm.func") && !line.ends_with('{');
        let inside = module.lines().filter(|line| line.starts_with("  "));
        declarations.extend(
            inside.clone().filter(is_declaration).map(|line| (symbol(line.split_once('@').unwrap().1), line)),
        );
        for line in inside.filter(|line| !is_declaration(line)) {
            for (position, piece) in line.split('@').enumerate() {
                if position > 0 {
                    definitions += &if declarations.contains_key(symbol(piece)) {
                        "@".into()
                    } else {
                        format!("@p{number}_")
                    };
                }
                definitions += piece;
            }
            definitions.push('\n');
        }
        calls +=
            &format!("llvm.call @p{number}_main() : () -> ()\nllvm.call @printI64(%end) : (i64) -> ()\n");
    }
    let declarations = Vec::from_iter(declarations.into_values()).join("\n");
    let end = format!("%end = llvm.mlir.constant({END_MARK} : i64) : i64");
    format!("{declarations}\n{definitions}llvm.func @main() {{\n{end}\n{calls}llvm.return\n}}")
}

fn symbol(text: &str) -> &str {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').next().unwrap_or_default()
}

/// The exit code and standard output of a command.
fn pipe(command: &[&str], input: &str) -> (Option<i32>, String) {
    let mut child = Command::new("timeout")
        .arg(SECONDS_PER_BATCH)
        .args(command)
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // Both tools read all of their input before they write.
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stdout).into_owned())
}
