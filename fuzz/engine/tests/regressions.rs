//! Runs each file under `regressions/` as a test of its own. See `docs/regressions.md`.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, io, thread};

use libtest_mimic::{Arguments, Failed, Trial};
use shakedown_engine::regression::{self, BLESS_SWITCH};

/// A file takes milliseconds. This only keeps one that hangs from stopping the rest.
const HANG_LIMIT: Duration = Duration::from_secs(60);
const STACK_BYTES: usize = 64 << 20;

fn main() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../regressions");
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    paths.sort();
    let trials = paths.into_iter().map(trial).collect::<io::Result<_>>()?;
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn trial(path: PathBuf) -> io::Result<Trial> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let text = fs::read_to_string(&path)?;
    let is_foreign = regression::is_foreign(&text);
    let test = move || {
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(run(&path, &text)))?;
        receiver.recv_timeout(HANG_LIMIT).map_err(|error| format!("no result: {error}"))?
    };
    Ok(Trial::test(name, test).with_ignored_flag(is_foreign))
}

fn run(path: &Path, text: &str) -> Result<(), Failed> {
    if env::var(BLESS_SWITCH).as_deref() != Ok("1") {
        return Ok(regression::check(text)?);
    }
    let blessed = regression::bless(text)?;
    if blessed != text {
        fs::write(path, blessed)?;
    }
    Ok(())
}
