//! The project's Cargo configuration builds with the flags of `cargo fuzz` on stable Rust, beside a user's own wrapper.

use std::process::Command;

use crate::sandbox::{Ran, Sandbox};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const FUZZING_FLAGS: &str = "--cfg fuzzing -Zsanitizer=address -Cdebug-assertions";
const LIBRARY: &str = "const _: () = assert!(cfg!(fuzzing) && cfg!(debug_assertions));";
/// Like sccache, it goes around a compiler that takes `+stable`, and writes a flag and its value as two words.
const WRAPPER: &str = r#"#!/bin/sh
echo "$*" >>"$0.log"
compiler=$1
shift
if "$compiler" +stable -V >/dev/null 2>&1; then compiler=rustc; fi
for argument; do
  shift
  case $argument in
  -Z?*) set -- "$@" -Z "${argument#-Z}" ;;
  *) set -- "$@" "$argument" ;;
  esac
done
exec "$compiler" "$@"
"#;

/// A library in `project/`, with our `.cargo` folder.
fn with_project() -> Sandbox {
    let sandbox = Sandbox::with(&[
        ("wrapper", WRAPPER),
        ("project/Cargo.toml", "[package]\nname = 'tiny'\nedition = '2024'\n[workspace]\n"),
        ("project/src/lib.rs", LIBRARY),
    ]);
    for file in ["config.toml", "rustc"] {
        sandbox.write(
            &format!("project/.cargo/{file}"),
            std::fs::read(format!("{ROOT}/.cargo/{file}")).unwrap(),
        );
    }
    sandbox
}

#[track_caller]
fn check_build(sandbox: &Sandbox, wrapper_variable: Option<&str>) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["check", "--release", "--target-dir", "target"]).current_dir(sandbox.path().join("project"));
    cargo.env("RUSTFLAGS", FUZZING_FLAGS).env_remove("RUSTC").env_remove("RUSTC_WRAPPER");
    cargo.envs(wrapper_variable.map(|name| (name, sandbox.path().join("wrapper"))));
    let Ran(code, text) = cargo.output().unwrap().into();
    assert_eq!(code, Some(0), "{text}");
    assert!(sandbox.read("wrapper.log").is_some_and(|log| log.contains("--crate-name tiny")));
}

#[test]
fn a_wrapper_in_the_environment_runs_too() {
    check_build(&with_project(), Some("RUSTC_WRAPPER"));
}

#[test]
fn a_wrapper_in_the_users_configuration_runs_too() {
    let sandbox = with_project();
    sandbox.write(".cargo/config.toml", "build.rustc-wrapper = './wrapper'");
    check_build(&sandbox, None);
}
