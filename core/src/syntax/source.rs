//! A named text: places in it as lines and columns, and diagnostics as a person reads them.

use std::cell::OnceCell;
use std::ops::Range;

use smallvec::smallvec;

use crate::attrs::Location;
use crate::{Context, Diagnostic, Ir, Loc};

pub const CASE_SEPARATOR: &str = "// -----";
/// How many bytes of a long line are shown on each side of the caret.
const EXCERPT_REACH: usize = 160;

pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
    line_starts: OnceCell<Vec<usize>>,
}

/// The parts of `text` between `// -----` lines.
pub fn split_cases(text: &str) -> Vec<Range<usize>> {
    split_at_marker(text, CASE_SEPARATOR)
}

/// The parts of `text`, each but the first starting with `marker`, which is not empty.
pub fn split_at_marker(text: &str, marker: &str) -> Vec<Range<usize>> {
    let is_separator = |&at: &usize| !text[at + marker.len()..].starts_with('-');
    let mut bounds = vec![0];
    bounds.extend(memchr::memmem::find_iter(text.as_bytes(), marker).filter(is_separator));
    bounds.push(text.len());
    bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

impl Diagnostic {
    /// See [`Source::render`].
    pub fn render(&self, file_name: &str, text: &str) -> String {
        Source::new(file_name, text).render(self)
    }

    /// The message itself and then its notes, each with its severity and place.
    pub fn messages<'d>(&'d self, severity: &'d str) -> impl Iterator<Item = (&'d str, Loc, &'d str)> {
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
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset);
        (line, offset - starts[line - 1] + 1)
    }

    /// The inverse of [`Source::line_and_column`]; no place if the text has no such line.
    pub fn place(&self, line: usize, column: usize) -> Loc {
        let starts = self.line_starts();
        let Some(&start) = line.checked_sub(1).and_then(|line| starts.get(line)) else {
            return Loc::default();
        };
        let end = starts.get(line).map_or(self.text.len(), |next| next - 1);
        Loc::at(start.saturating_add(column.saturating_sub(1)).min(end))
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
        format!("{}:{line}:{column}: {severity}: {}\n{excerpt}", self.name, printable_lines(message))
    }

    /// Like [`Source::render_message`], but an op that has no place in this text is shown where its `loc(...)` says.
    pub fn render_located(&self, cx: &Context, loc: Loc, severity: &str, message: &str) -> String {
        match loc.written().and_then(|written| cx.file_position(written)).filter(|_| loc.offset().is_none()) {
            Some((file, line, column)) => {
                printable_lines(&format!("{file}:{line}:{column}: {severity}: {message}\n"))
            }
            None => self.render_message(loc, severity, message),
        }
    }

    /// Gives each op and argument that has no written location its place in this text, for printing debug info.
    pub fn attach_locations(&self, ir: &mut Ir) {
        let (cx, file) = (ir.context(), ir.string_attr(self.name));
        change_locations(ir, |loc| {
            let (line, column) = self.line_and_column(loc);
            let position = smallvec![line as u32, column as u32];
            loc.with_written(
                loc.written().unwrap_or_else(|| cx.location_attr(Location::File { file, position })),
            )
        });
    }

    /// The reverse, for a program that was read from another text: each op gets the place in this one that its
    /// written location names, or none.
    pub fn adopt_locations(&self, ir: &mut Ir) {
        let cx = ir.context();
        change_locations(ir, |loc| {
            let Some(written) = loc.written() else { return Loc::default() };
            match cx.file_position(written) {
                Some((file, line, column)) if file == self.name => self.place(line, column),
                _ => Loc::default(),
            }
            .with_written(written)
        });
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        })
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

fn change_locations(ir: &mut Ir, change: impl Fn(Loc) -> Loc) {
    for op in ir.walk(ir.root()) {
        let arguments: Vec<_> = ir.child_blocks(op).flat_map(|block| ir.arguments(block)).copied().collect();
        for argument in arguments {
            ir.set_argument_loc(argument, change(ir.value_loc(argument)));
        }
        ir.set_loc(op, change(ir.loc(op)));
    }
}

fn printable_lines(text: &str) -> String {
    text.chars().map(|c| if c == '\n' { c } else { printable(c) }).collect()
}

/// Keeps the input's control characters from reaching a terminal.
fn printable(c: char) -> char {
    if c.is_control() && c != '\t' { char::REPLACEMENT_CHARACTER } else { c }
}
