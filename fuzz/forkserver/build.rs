//! Compiles the preloaded library, which the crate carries inside it, so that an installed program is one file.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=preload");
    let variable = |name| env::var(name).expect("Cargo sets this for a build script");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["preload/lib.rs", "--edition=2024", "--crate-type=cdylib", "--crate-name=preload"]);
    rustc.args(["-O", "-Cpanic=abort", "-Cstrip=symbols", "--target", &variable("TARGET")]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg("-o").arg(Path::new(&variable("OUT_DIR")).join("preload.so"));
    if variable("CARGO_CFG_TARGET_OS") == "linux" && variable("CARGO_CFG_TARGET_ENV") == "gnu" {
        assert!(rustc.status().is_ok_and(|status| status.success()), "{rustc:?} failed");
    }
}
