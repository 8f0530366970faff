//! Runs `mlir-opt-22` on many programs at once, since starting it is most of the cost.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

const OPT: &str = "mlir-opt-22";
pub const RUNNER: &str = "mlir-runner-22";
const SEPARATOR: &str = "\n// -----\n";
/// Upstream's passes may never end.
const SECONDS_PER_BATCH: &str = "300";

/// The runner's print helpers and its runtime for tasks; `None` if the tools are not installed.
pub static LIBRARIES: LazyLock<Option<Vec<PathBuf>>> = LazyLock::new(|| {
    let runner = std::env::split_paths(&std::env::var_os("PATH")?)
        .find_map(|folder| folder.join(RUNNER).canonicalize().ok())?;
    let folder = runner.parent()?.with_file_name("lib");
    let files: Vec<PathBuf> = folder.read_dir().ok()?.flatten().map(|file| file.path()).collect();
    let find =
        |name: &str| files.iter().find(|file| file.to_string_lossy().contains(&format!("libmlir_{name}.so")));
    ["c_runner_utils", "runner_utils", "async_runtime"].into_iter().map(|name| find(name).cloned()).collect()
});

pub fn is_installed() -> bool {
    let is_installed = LIBRARIES.is_some() && Command::new("valgrind").arg("--version").output().is_ok();
    if !is_installed {
        let complaint = format!("{RUNNER} or valgrind is not installed");
        assert!(std::env::var("SHAKEDOWN_REQUIRE_MLIR").as_deref() != Ok("1"), "{complaint}");
        // Written directly, since the test harness would hide `eprintln!`.
        _ = writeln!(std::io::stderr(), "skipped: {complaint}");
    }
    is_installed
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

/// Gives `run` the whole batch, and on failure each half, until the programs at fault stand alone.
pub fn in_halves<P, T: Clone>(batch: &[P], failure: &T, run: &impl Fn(&[P]) -> Option<Vec<T>>) -> Vec<T> {
    if batch.is_empty() {
        return Vec::new();
    }
    run(batch).unwrap_or_else(|| match batch.split_at(batch.len() / 2) {
        ([], _) => vec![failure.clone()],
        (first, second) => [in_halves(first, failure, run), in_halves(second, failure, run)].concat(),
    })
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
    // The tool reads all of its input before it writes.
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stdout).into_owned())
}
