//! Each way to install gives a binary that runs a campaign with no checkout at hand.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::Sandbox;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const LIBRARIES: [&str; 5] =
    ["shakedown-core", "shakedown-forkserver", "shakedown-passes", "shakedown-engine", "shakedown-campaign"];

#[track_caller]
fn run(folder: &Path, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> String {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder).env("CARGO_TARGET_DIR", builds());
    // Under a hook, these would lead git to the real repository.
    for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
        command.env_remove(name);
    }
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}: {text}");
    text
}

/// Kept between runs, so that other people's crates are built once.
fn builds() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("install")
}

/// Installs from `source`, removes all sources, and runs the binary.
fn check_install(sandbox: &Sandbox, source: &[&str]) {
    let home = sandbox.path();
    run(home, env!("CARGO"), &[&["install", "--debug", "--root", "installed"], source].concat());
    std::fs::remove_dir_all(home.join("sources")).unwrap();
    let binary = home.join("installed/bin/shakedown");
    assert!(run(home, &binary, &["--version"]).contains(env!("CARGO_PKG_VERSION")));
    assert!(run(home, &binary, &["fuzz", "--seed", "1", "--batches", "1"]).contains("100% valid"));
    run(home, &binary, &["report", "campaign"]);
    assert!(sandbox.read("report/report.html").unwrap().contains("<title>Shakedown"));
}

/// A copy of the workspace as it is now, committed or not.
fn with_sources() -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::with(&[("sources/.gitignore", "")]);
    let sources = sandbox.path().join("sources");
    let parts = ["Cargo.toml", "Cargo.lock", "core", "passes", "fuzz", "corpus"];
    run(Path::new(ROOT), "cp", &[&["-R"], &parts[..], &[sources.to_str().unwrap()]].concat());
    (sandbox, sources)
}

#[test]
#[ignore = "builds the whole program; .ci/run includes it"]
fn from_a_repository() {
    let (sandbox, sources) = with_sources();
    run(&sources, "git", &["init", "--quiet"]);
    run(&sources, "git", &["add", "."]);
    run(
        &sources,
        "git",
        &["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=test"],
    );
    check_install(&sandbox, &["--locked", "--git", &format!("file://{}", sources.display()), "shakedown"]);
}

#[test]
#[ignore = "builds the whole program; .ci/run includes it"]
fn from_packages() {
    let (sandbox, sources) = with_sources();
    run(&sources, env!("CARGO"), &["package", "--workspace", "--exclude", "shakedown-fuzz", "--no-verify"]);
    let unpack = |name: &str| {
        let package = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        run(&sources, "tar", &["xf", builds().join(format!("package/{package}.crate")).to_str().unwrap()]);
        sources.join(package).display().to_string()
    };
    // The libraries are in no registry, so their packages stand in.
    let patches = LIBRARIES.map(|name| format!("--config=patch.crates-io.{name}.path={:?}", unpack(name)));
    let program = unpack("shakedown");
    std::fs::remove_file(sources.join("Cargo.toml")).unwrap();
    check_install(&sandbox, &[&["--path", &program][..], &patches.each_ref().map(String::as_str)].concat());
}
