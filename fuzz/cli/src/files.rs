//! Files and the standard streams. A closed pipe is no error.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

pub use shakedown_campaign::files::{
    error_in, is_standard_stream, not_text, read_bytes, read_program, write_atomically,
};

/// What diagnostics call the input at `path`, where `-` is standard input.
pub fn input_name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

/// Writes `text` to `path`, where `-` is standard output.
pub fn write_output(path: &Path, text: &(impl AsRef<[u8]> + ?Sized)) -> io::Result<()> {
    if is_standard_stream(path) { print(text) } else { write_atomically(path, text.as_ref()) }
}

/// Writes to standard output.
pub fn print(text: &(impl AsRef<[u8]> + ?Sized)) -> io::Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Writes to standard error, which has nowhere to report a failure of its own.
pub fn report(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}
