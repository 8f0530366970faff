//! Makes one native binary of many programs and runs it, under valgrind or not. Starting the tools is most of the cost.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use shakedown_engine::oracle::native::LOWERING;

use super::upstream::{LIBRARIES, RUNNER, in_halves, opt};

const END_MARK: &str = "<end of program>";
const FAILURE_MARK: &str = "<failed>";

/// A bufferized program whose `@main` takes and returns nothing.
#[derive(Clone)]
pub struct Job {
    pub text: String,
    /// Whether it is deallocated, so that a leak is an error.
    pub must_free_all: bool,
}

#[derive(Clone, Copy)]
pub struct Mode {
    pub has_valgrind: bool,
    /// Optimizing may hide a fault of memory, but a real model needs it.
    pub is_large: bool,
}

/// What came of running one program natively.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Native {
    Printed(String),
    /// It crashed, or valgrind found an error. The text has valgrind's report.
    Failed(String),
    /// Upstream cannot turn it into machine code.
    NotLowered,
}

pub fn execute(jobs: &[Job], mode: Mode) -> Vec<Native> {
    let at = LOWERING.iter().position(|&flag| flag == "--convert-vector-to-llvm").unwrap();
    let (early, late) = LOWERING.split_at(at);
    let flags = [&["--async-to-async-runtime"], early, &["--convert-async-to-llvm"], late].concat();
    let texts: Vec<String> = jobs.iter().map(|job| job.text.clone()).collect();
    let lower =
        |(text, job): (Option<String>, &Job)| Some(Job { text: text.filter(|text| is_llvm(text))?, ..*job });
    let lowered: Vec<Option<Job>> = opt(&flags, &texts).into_iter().zip(jobs).map(lower).collect();
    let runnable: Vec<Job> = lowered.iter().flatten().cloned().collect();
    let mut runs = in_halves(&runnable, &Native::NotLowered, &|batch| {
        let folder = tempfile::tempdir().unwrap();
        build(folder.path(), batch, mode).then(|| run(folder.path(), batch.len(), mode))
    })
    .into_iter();
    lowered.iter().map(|job| job.as_ref().and_then(|_| runs.next()).unwrap_or(Native::NotLowered)).collect()
}

/// The runner makes the object file, because LLVM's text form spells out every element of a large constant.
fn build(folder: &Path, batch: &[Job], mode: Mode) -> bool {
    let libraries = LIBRARIES.as_deref().unwrap();
    let entry =
        |(number, job): (usize, &Job)| format!("PROGRAM(p{number}_main, {})\n", u8::from(job.must_free_all));
    fs::write(folder.join("programs.mlir"), link(batch)).unwrap();
    fs::write(folder.join("programs.h"), batch.iter().enumerate().map(entry).collect::<String>()).unwrap();
    fs::write(folder.join("start.c"), include_str!("start.c")).unwrap();
    let mut compile = Command::new(RUNNER);
    compile.args([
        "programs.mlir",
        "-e",
        "nothing",
        "--entry-point-result=void",
        if mode.is_large { "-O2" } else { "-O0" },
    ]);
    compile.args(libraries.iter().map(|library| format!("--shared-libs={}", library.display())));
    // Valgrind cannot run AVX-512, nor all of SSE4a.
    compile.args(["--mattr=-avx512f,-sse4a", "--dump-object-file", "--object-filename=programs.o"]);
    if !compile.env("JITDUMPDIR", folder).current_dir(folder).output().unwrap().status.success() {
        return false;
    }
    let mut cc = Command::new("cc");
    cc.args(["-no-pie", "start.c", "programs.o", "-o", "programs"]).args(libraries).arg("-lm");
    cc.arg(format!("-Wl,-rpath,{}", libraries[0].parent().unwrap().display()));
    cc.args([format!("-DEND_MARK={END_MARK:?}"), format!("-DFAILURE_MARK={FAILURE_MARK:?}")]);
    cc.arg(if mode.is_large { "-DCPU_SECONDS=RLIM_INFINITY" } else { "-DCPU_SECONDS=20" });
    let linked = cc.current_dir(folder).output().unwrap();
    assert!(linked.status.success(), "{}", String::from_utf8_lossy(&linked.stderr));
    true
}

fn run(folder: &Path, count: usize, mode: Mode) -> Vec<Native> {
    let mut command = Command::new(folder.join("programs"));
    if mode.has_valgrind {
        fs::write(folder.join("runtime.supp"), include_str!("runtime.supp")).unwrap();
        command = Command::new("valgrind");
        command.args(["--quiet", "--log-fd=1", "--error-exitcode=1", "--vgdb=no", "--read-inline-info=no"]);
        command.args(["--leak-check=no", "--show-leak-kinds=definite", "--errors-for-leak-kinds=definite"]);
        // A real model may well compute with the parts of a buffer that it never fills.
        command.args(mode.is_large.then_some("--undef-value-errors=no"));
        command.args(["--suppressions=runtime.supp", "./programs"]);
    }
    let output = command.current_dir(folder).output().expect("valgrind is installed");
    let printed = String::from_utf8_lossy(&output.stdout);
    let ending = |text: &str| match text.strip_suffix(FAILURE_MARK) {
        Some(report) => Native::Failed(report.into()),
        None => Native::Printed(text.into()),
    };
    let runs: Vec<Native> = printed.split_terminator(END_MARK).map(ending).collect();
    assert!(
        output.status.success() && runs.len() == count,
        "{printed}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    runs
}

fn is_llvm(module: &str) -> bool {
    module.lines().take_while(|line| !line.starts_with("{-#")).all(|line| {
        let statement = if line.trim_start().starts_with('%') {
            line.split_once(" = ").map_or("", |parts| parts.1)
        } else {
            line
        };
        let name = statement.trim_start_matches([' ', '"']).split([' ', '(']).next().unwrap_or_default();
        !name.contains('.') || name.starts_with("llvm.")
    })
}

/// One module with all of these, whose own symbols get a prefix, and an empty function for the runner to call.
fn link(jobs: &[Job]) -> String {
    let mut declarations = BTreeMap::new();
    let (mut definitions, mut resources) = (String::new(), String::new());
    for (number, job) in jobs.iter().enumerate() {
        let (module, rest) = job.text.split_at(job.text.find("\n{-#").unwrap_or(job.text.len()));
        resources += rest;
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
    }
    let declarations = Vec::from_iter(declarations.into_values()).join("\n");
    format!("{declarations}\n{definitions}llvm.func @nothing() {{ llvm.return }}\n{resources}")
}

fn symbol(text: &str) -> &str {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').next().unwrap_or_default()
}
