//! Reading programs and writing results. A file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use shakedown_core::limits::FILE_SIZE;
use shakedown_core::syntax::Source;
use shakedown_core::{Diagnostic, Loc, Result};

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

/// The text at `path`, where `-` is standard input. An error has no place.
pub fn read_program(path: &Path) -> Result<String> {
    String::from_utf8(read_bytes(path)?)
        .map_err(|error| not_text(error.as_bytes(), error.utf8_error().valid_up_to()))
}

/// Like [`read_program`], for one that may be bytecode.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    if is_standard_stream(path) {
        return read_limited(io::stdin().lock(), 0);
    }
    let file = File::open(path).map_err(cannot_read)?;
    let size = file.metadata().map_err(cannot_read)?.len().try_into().unwrap_or(usize::MAX);
    FILE_SIZE.check(size)?;
    read_limited(file, size)
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|error| error_in(path, &error))?;
    serde_json::from_slice(&bytes).map_err(|error| error_in(path, &error))
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let text =
        serde_json::to_string_pretty(value).map_err(|error| Diagnostic::unplaced(error.to_string()))?;
    write_atomically(path, (text + "\n").as_bytes()).map_err(|error| error_in(path, &error))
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

/// Why `bytes`, which are UTF-8 up to `valid_length`, cannot be read.
pub fn not_text(bytes: &[u8], valid_length: usize) -> Diagnostic {
    Diagnostic::unplaced(match bytes {
        _ if bytes.starts_with(BYTECODE_MAGIC) => {
            "this is MLIR bytecode; add `--tool mlir-opt` to `shakedown opt`, or convert it to text with `mlir-opt --mlir-print-op-generic`".into()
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
