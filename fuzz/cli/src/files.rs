//! Reading programs and writing results. A file is replaced whole or not at all, and a closed pipe is no error.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use shakedown_core::limits::FILE_SIZE;
use shakedown_core::syntax::Source;
use shakedown_core::{Diagnostic, Loc, Result};

use crate::campaign::folder::{RECORD, REPRODUCER};

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

/// What diagnostics call the input at `path`, where `-` is standard input.
pub fn input_name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

/// The text at `path`, where `-` is standard input. An error has no place.
pub fn read_program(path: &Path) -> Result<String> {
    let bytes = if is_standard_stream(path) {
        read_limited(io::stdin().lock(), 0)?
    } else {
        let file = File::open(path).map_err(cannot_read)?;
        let size = file.metadata().map_err(cannot_read)?.len().try_into().unwrap_or(usize::MAX);
        FILE_SIZE.check(size)?;
        read_limited(file, size)?
    };
    String::from_utf8(bytes).map_err(|error| not_text(error.as_bytes(), error.utf8_error().valid_up_to()))
}

/// `path` itself, or the `.mlir` files under it; of a finding's folder, only the reproducer.
pub fn find_programs(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    if path.join(RECORD).exists() {
        return Ok(vec![path.join(REPRODUCER)]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        // Links to folders are not followed, since they may form a cycle.
        if !is_hidden
            && (entry.file_type()?.is_dir()
                || entry.path().is_file() && entry.path().extension() == Some("mlir".as_ref()))
        {
            files.extend(find_programs(&entry.path())?);
        }
    }
    files.sort();
    Ok(files)
}

/// Writes `text` to `path`, where `-` is standard output.
pub fn write_output(path: &Path, text: &str) -> io::Result<()> {
    if is_standard_stream(path) { print(text) } else { write_atomically(path, text.as_bytes()) }
}

/// Writes to standard output.
pub fn print(text: &str) -> io::Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Writes to standard error, which has nowhere to report a failure of its own.
pub fn report(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

/// Replaces the file at `path`, or the one that it links to, keeping its permissions. A device is simply written.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.persist(&target).map(drop).map_err(|error| error.error)
}

/// An error that names the file.
pub fn error_in(path: &Path, error: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::unplaced(format!("{}: {error}", path.display()))
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// A pipe's size is unknown. It is read in pieces, since one growing buffer takes twice the time and memory.
fn read_limited(mut input: impl Read, expected_size: usize) -> Result<Vec<u8>> {
    const PIECE_OF_A_PIPE: usize = 1 << 20;
    let piece_size = if expected_size > 0 { expected_size + 1 } else { PIECE_OF_A_PIPE };
    let (mut pieces, mut size) = (Vec::new(), 0);
    while size == pieces.len() * piece_size {
        let mut piece = Vec::with_capacity(piece_size);
        size += input.by_ref().take(piece_size as u64).read_to_end(&mut piece).map_err(cannot_read)?;
        FILE_SIZE.check(size)?;
        pieces.push(piece);
    }
    Ok(<[_; 1]>::try_from(pieces).map_or_else(|pieces| pieces.concat(), |[only]| only))
}

fn cannot_read(error: io::Error) -> Diagnostic {
    Diagnostic::unplaced(format!("cannot read the input: {error}"))
}

fn not_text(bytes: &[u8], valid_length: usize) -> Diagnostic {
    Diagnostic::unplaced(match bytes {
        _ if bytes.starts_with(BYTECODE_MAGIC) => {
            "this is MLIR bytecode; convert it to text with `mlir-opt --mlir-print-op-generic`".into()
        }
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => "this file is UTF-16; save it as UTF-8".into(),
        _ => {
            let valid = String::from_utf8_lossy(&bytes[..valid_length]);
            let (line, column) = Source::new("", &valid).line_and_column(Loc::at(valid_length));
            format!("the byte at line {line}, column {column} is not UTF-8; save the file as UTF-8")
        }
    })
}

#[test]
fn a_small_file_takes_no_more_memory_than_its_size() {
    let bytes = read_limited(&b"module {}"[..], 9).unwrap();
    assert_eq!((bytes.as_slice(), bytes.capacity()), (&b"module {}"[..], 10));
    assert_eq!(read_limited(&b"it has grown"[..], 2).unwrap(), b"it has grown");
}
