//! Tokens, what lies between them, and lists of things.
//!
//! Besides spaces and comments, the parser passes over what pasting adds: byte-order marks, Unicode spaces and
//! Markdown fences.

use std::borrow::Cow;
use std::fmt::Display;

use super::Parser;
use crate::syntax::characters::{
    continues_word, in_suffix, line_length, run_length, starts_word, string_length,
};
use crate::{Attr, AttrData, Diagnostic, Loc, Result};

/// How much of an unexpected word a message quotes.
const QUOTED_LENGTH: usize = 40;

impl<'a> Parser<'a> {
    /// The place of the next token.
    pub fn loc(&self) -> Loc {
        Loc::at(self.position)
    }

    /// An error at the next token.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.loc(), message)
    }

    /// An error saying that `what` should have come next. If the line ended instead, it is placed there.
    #[cold]
    pub fn expected(&self, what: impl Display) -> Diagnostic {
        let word = &self.rest()[..run_length(self.rest(), continues_word).min(QUOTED_LENGTH)];
        let found = match self.slice(self.position, self.text.len()).chars().next() {
            None => "the end of the input".into(),
            Some(_) if !word.is_empty() => format!("'{}'", word.escape_ascii()),
            Some(c) if c.is_ascii_graphic() => format!("'{c}'"),
            Some('\u{201c}' | '\u{201d}') => "a typographic quote, where MLIR has '\"'".into(),
            Some(c) => format!("the character U+{:04X}", u32::from(c)),
        };
        let line_ended = self.slice(self.token_end, self.position).contains('\n');
        let place = if line_ended { self.token_end } else { self.position };
        Diagnostic::new(Loc::at(place), format!("expected {what}, found {found}"))
    }

    #[inline]
    pub fn at(&self, token: &str) -> bool {
        // Tokens are short and most attempts fail at once, so a plain loop beats a call of `memcmp`.
        let Some((start, after)) = self.rest().split_at_checked(token.len()) else { return false };
        if !start.iter().zip(token.bytes()).all(|(&byte, wanted)| byte == wanted) {
            return false;
        }
        match (token.as_bytes(), after) {
            (b"-", [b'>', ..]) | (b"{", [b'-', b'#', ..]) => false,
            ([.., last], [next, ..]) => !(continues_word(*last) && continues_word(*next)),
            _ => true,
        }
    }

    /// Passes over `token` if it comes next.
    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(format_args!("'{token}'"))) }
    }

    pub fn keyword(&mut self) -> Result<&'a str> {
        match self.peek_keyword() {
            "" => Err(self.expected("a keyword")),
            word => Ok(self.take(word.len())),
        }
    }

    /// The keyword that comes next; empty if none does.
    pub fn peek_keyword(&self) -> &'a str {
        let length = if starts_word(self.peek()) { run_length(self.rest(), continues_word) } else { 0 };
        self.slice(self.position, self.position + length)
    }

    /// A string literal, with no type after it.
    pub fn string(&mut self) -> Result<Attr> {
        let bytes = self.string_bytes()?;
        Ok(self.intern_attr(AttrData::String(bytes.into())))
    }

    /// `@name`, as a string attribute.
    pub fn symbol_name(&mut self) -> Result<Attr> {
        match self.rest() {
            [b'@', next, ..] if *next == b'"' || starts_word(*next) => self.position += 1,
            _ => return Err(self.expected("a symbol such as '@name'")),
        }
        if self.peek() == b'"' { self.string() } else { self.keyword().map(|name| self.string_attr(name)) }
    }

    /// One or more items with commas between.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            items.push(item(self)?);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }

    /// Any number of items with commas between, in brackets.
    pub fn delimited<T>(
        &mut self,
        open: &str,
        close: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.enclosed(open, close, |p| if p.at(close) { Ok(Vec::new()) } else { p.separated(item) })
    }

    /// One thing in brackets.
    #[inline]
    pub fn enclosed<T>(
        &mut self,
        open: &str,
        close: &str,
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect(open)?;
        let inside = inside(self)?;
        self.expect(close)?;
        Ok(inside)
    }

    /// The next byte; 0 at the end.
    #[inline]
    pub(in crate::syntax) fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.position).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.position..).unwrap_or_default()
    }

    #[inline]
    pub(super) fn slice(&self, start: usize, end: usize) -> &'a str {
        self.text.get(start..end).unwrap_or_default()
    }

    /// Takes the next `length` bytes as a token.
    #[inline]
    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let token = self.slice(self.position, self.position + length);
        self.advance(length);
        token
    }

    /// Passes over `length` bytes, and on to the next token.
    #[inline]
    pub(super) fn advance(&mut self, length: usize) {
        self.position += length;
        self.token_end = self.position;
        loop {
            match self.peek() {
                b' ' | b'\n' | b'\t' | b'\r' => self.position += 1,
                b'/' | b'`' | 0x80.. if self.skip_rare_trivia() => {}
                _ => return,
            }
        }
    }

    /// A name with its `sigil`, such as `%0` or `#map`; `what` describes it.
    #[inline]
    pub(super) fn prefixed_name(&mut self, sigil: u8, what: &str) -> Result<&'a str> {
        let length = self.prefixed_name_length(sigil, what)?;
        Ok(self.take(length))
    }

    #[inline]
    pub(super) fn prefixed_name_length(&self, sigil: u8, what: &str) -> Result<usize> {
        match self.rest().strip_prefix(&[sigil]) {
            Some(name @ [b'0'..=b'9', ..]) => Ok(1 + run_length(name, |byte| byte.is_ascii_digit())),
            Some(name @ [first, ..]) if in_suffix(*first) => Ok(1 + run_length(name, in_suffix)),
            _ => Err(self.expected(what)),
        }
    }

    pub(super) fn string_bytes(&mut self) -> Result<Cow<'a, [u8]>> {
        let start = self.position;
        let raw = self.raw_string()?;
        if memchr::memchr(b'\\', raw).is_none() {
            return Ok(raw.into());
        }
        unescape(raw)
            .map(Cow::from)
            .ok_or_else(|| Diagnostic::new(Loc::at(start), "this string has an unknown escape"))
    }

    /// What stands between the quotes of a string literal.
    pub(super) fn raw_string(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let length =
            string_length(self.rest()).ok_or_else(|| self.error("this string does not end on its line"))?;
        Ok(&self.take(length).as_bytes()[1..length - 1])
    }

    /// A key or name that is a keyword or a string.
    pub(super) fn keyword_or_string(&mut self, what: &str) -> Result<Cow<'a, str>> {
        if self.peek() != b'"' {
            return self.keyword().map(Cow::from).map_err(|_| self.expected(what));
        }
        let start = self.position;
        let text = match self.string_bytes()? {
            Cow::Borrowed(_) => Some(self.slice(start + 1, self.token_end - 1).into()),
            Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::from),
        };
        text.filter(|text| !text.is_empty())
            .ok_or_else(|| Diagnostic::new(Loc::at(start), format!("{what} must be UTF-8 and not empty")))
    }

    #[cold]
    fn skip_rare_trivia(&mut self) -> bool {
        let rest = self.slice(self.position, self.text.len());
        let length = match rest.chars().next() {
            _ if rest.starts_with("//") || rest.starts_with("```") => line_length(self.rest()),
            Some(c) if c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}') => c.len_utf8(),
            _ => 0,
        };
        self.position += length;
        length > 0
    }
}

fn unescape(mut raw: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(raw.len());
    while let Some(&first) = raw.first() {
        let (byte, length) = match raw {
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', escaped @ (b'\\' | b'"'), ..] => (*escaped, 2),
            [b'\\', digits @ ..] => (const_hex::decode_to_array::<_, 1>(digits.get(..2)?).ok()?[0], 3),
            _ => (first, 1),
        };
        bytes.push(byte);
        raw = &raw[length..];
    }
    Some(bytes)
}
