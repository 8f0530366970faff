//! What the tests of this crate share.

use std::io::Write;
use std::process::{Command, Stdio};

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Ir, Result, verify};

pub const ANY_DIALECT: ParseOptions = ParseOptions { allow_unregistered: true };

/// Parses and verifies.
pub fn read(text: &str) -> Result<Ir> {
    let ir = parse(text, Default::default(), &ANY_DIALECT)?;
    verify(&ir).map(|()| ir)
}

#[track_caller]
pub fn accept(text: &str) -> Ir {
    read(text).unwrap_or_else(|error| panic!("{}", error.render("input", text)))
}

/// Asserts that `text` is refused, with a place and a message that holds `cause`.
#[track_caller]
pub fn refuse(text: &str, cause: &str) {
    let Err(error) = read(text) else { panic!("accepted: {text:.200}") };
    assert!(error.message.contains(cause) && error.loc.offset().is_some(), "{}", error.render("input", text));
}

/// What `mlir-opt-22` makes of `text` in generic form, or its errors; `None` if it is not installed.
pub fn upstream_generic(text: &str) -> Option<Result<String, String>> {
    upstream_generic_after(&[], text)
}

/// Like [`upstream_generic`], after these passes.
pub fn upstream_generic_after(passes: &[&str], text: &str) -> Option<Result<String, String>> {
    let mut command = Command::new("mlir-opt-22");
    command.args(["--allow-unregistered-dialect", "--mlir-print-op-generic"]).args(passes);
    let Ok(mut child) = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    else {
        assert!(
            std::env::var("SHAKEDOWN_REQUIRE_MLIR").as_deref() != Ok("1"),
            "mlir-opt-22 is not installed"
        );
        // Written directly, since the test harness would hide `eprintln!`.
        std::io::stderr().write_all(b"skipped: mlir-opt-22 is not installed\n").unwrap();
        return None;
    };
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Some(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
}
