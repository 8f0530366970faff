//! A named text: places in it as lines and columns, and diagnostics as a person reads them.

use std::cell::OnceCell;
use std::ops::Range;

use smallvec::smallvec;

use crate::attrs::Location;
use crate::{Diagnostic, Ir, Loc};

const CASE_SEPARATOR: &str = "// -----";
/// How many bytes of a long line are shown on each side of the caret.
const EXCERPT_REACH: usize = 160;

pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
    line_starts: OnceCell<Vec<usize>>,
}

/// The parts of `text` between `// -----` lines.
pub fn split_cases(text: &str) -> Vec<Range<usize>> {
    let is_separator = |&at: &usize| !text[at + CASE_SEPARATOR.len()..].starts_with('-');
    let mut bounds = vec![0];
    bounds.extend(memchr::memmem::find_iter(text.as_bytes(), CASE_SEPARATOR).filter(is_separator));
    bounds.push(text.len());
    bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

impl Diagnostic {
    /// See [`Source::render`].
    pub fn render(&self, file_name: &str, text: &str) -> String {
        Source::new(file_name, text).render(self)
    }

    /// The message itself and then its notes, each with its severity and place.
    pub(super) fn messages<'d>(&'d self, severity: &'d str) -> impl Iterator<Item = (&'d str, Loc, &'d str)> {
        let notes = self.notes.iter().map(|(loc, note)| ("note", *loc, note.as_str()));
        std::iter::once((severity, self.loc, self.message.as_str())).chain(notes)
    }
}

impl<'a> Source<'a> {
    pub fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, text, line_starts: OnceCell::new() }
    }

    /// The line and the column in bytes, counted from 1; zeros for no place.
    pub fn line_and_column(&self, loc: Loc) -> (usize, usize) {
        let Some(offset) = self.offset(loc) else { return (0, 0) };
        let starts = self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line, offset - starts[line - 1] + 1)
    }

    /// `file:line:column: error: message` with the source line and a caret, and then each note likewise.
    pub fn render(&self, error: &Diagnostic) -> String {
        self.render_as("error", error)
    }

    /// Like [`Source::render`], with another `severity`, such as `remark`.
    pub fn render_as(&self, severity: &str, diagnostic: &Diagnostic) -> String {
        diagnostic
            .messages(severity)
            .map(|(severity, loc, message)| self.render_message(loc, severity, message))
            .collect()
    }

    /// One message of any `severity`, ending in a line break.
    pub fn render_message(&self, loc: Loc, severity: &str, message: &str) -> String {
        let (line, column) = self.line_and_column(loc);
        let excerpt = self.offset(loc).map(|offset| self.excerpt(offset)).unwrap_or_default();
        let message: String = message.chars().map(|c| if c == '\n' { c } else { printable(c) }).collect();
        format!("{}:{line}:{column}: {severity}: {message}\n{excerpt}", self.name)
    }

    /// Gives each op and argument that has no written location its place in this text, for printing debug info.
    pub fn attach_locations(&self, ir: &mut Ir) {
        let (cx, file) = (ir.context(), ir.string_attr(self.name));
        let complete = |loc: Loc| {
            let (line, column) = self.line_and_column(loc);
            let position = smallvec![line as u32, column as u32];
            loc.with_written(
                loc.written().unwrap_or_else(|| cx.location_attr(Location::File { file, position })),
            )
        };
        for op in ir.walk(ir.root()) {
            let arguments: Vec<_> =
                ir.child_blocks(op).flat_map(|block| ir.arguments(block)).copied().collect();
            for argument in arguments {
                ir.set_argument_loc(argument, complete(ir.value_loc(argument)));
            }
            ir.set_loc(op, complete(ir.loc(op)));
        }
    }

    fn offset(&self, loc: Loc) -> Option<usize> {
        loc.offset().filter(|&offset| self.text.is_char_boundary(offset))
    }

    fn excerpt(&self, offset: usize) -> String {
        let before = &self.text[self.text.floor_char_boundary(offset.saturating_sub(EXCERPT_REACH))..offset];
        let after = &self.text[offset..self.text.floor_char_boundary(offset + EXCERPT_REACH)];
        let before = before.rsplit(['\n', '\r', '\u{feff}']).next().unwrap_or_default();
        let after = after.split(['\n', '\r']).next().unwrap_or_default();
        let line: String = before.chars().chain(after.chars()).map(printable).collect();
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        format!("{line}\n{indent}^\n")
    }
}

/// Keeps the input's control characters from reaching a terminal.
fn printable(c: char) -> char {
    if c.is_control() && c != '\t' { char::REPLACEMENT_CHARACTER } else { c }
}
