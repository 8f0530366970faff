//! `#dialect.name<body>` and `!dialect.name<body>`, which are kept as text.
//!
//! Aliases in a body are expanded, so that the output stands alone. For a dialect that upstream has, spacing is made
//! regular too, so that equal things compare equal. Any other dialect may give spacing a meaning.

use std::borrow::Cow;
use std::ops::Range;

use super::Parser;
use crate::syntax::characters::{continues_word, in_suffix, is_word, line_length, run_length, string_length};
use crate::syntax::{is_upstream_dialect, upstream};
use crate::{Attr, AttrData, Diagnostic, Loc, Result, Type};

/// A name without its sigil, and a body.
type Symbol<'a> = (Cow<'a, str>, Cow<'a, str>);

#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    Regular,
    Kept,
}

pub(super) fn dialect_of(name: &str) -> &str {
    name.split_once('.').map_or(name, |(dialect, _)| dialect)
}

impl<'a> Parser<'a> {
    pub(super) fn dialect_type_or_alias(&mut self) -> Result<Type> {
        let loc = self.loc();
        if let Some(alias) = self.alias_name(b'!')? {
            let attr = self.expand_alias(alias, loc)?;
            return self
                .as_type(attr)
                .ok_or_else(|| Diagnostic::new(loc, format!("'{alias}' is not a type")));
        }
        let is_bracketed = self.eat("!quant<uniform");
        if is_bracketed || self.eat("!quant.uniform") {
            let ty = self.nested(|p| p.enclosed("<", ">", Self::uniform_quantized_body))?;
            return if is_bracketed { self.expect(">").map(|()| ty) } else { Ok(ty) };
        }
        let (name, body) = self.dialect_symbol(b'!', "types", upstream::lacks_types)?;
        Ok(self.dialect_type(&name, &body))
    }

    pub(super) fn dialect_attr_or_alias(&mut self, ty: Option<Type>) -> Result<Attr> {
        let loc = self.loc();
        if let Some(alias) = self.alias_name(b'#')? {
            return self.expand_alias(alias, loc);
        }
        let (name, body) = self.dialect_symbol(b'#', "attributes", upstream::lacks_attributes)?;
        let ty = if ty.is_some() { None } else { self.nested(|p| p.given_or_trailing_type(None))? };
        let attr = self.intern_attr(AttrData::Dialect { name: name.into(), body: body.into(), ty });
        self.require_known_case(attr, loc)?;
        Ok(attr)
    }

    /// Takes the name that starts with `sigil`, if it is an alias: it has no dot, and no body follows.
    pub(super) fn alias_name(&mut self, sigil: u8) -> Result<Option<&'a str>> {
        let length = self.prefixed_name_length(sigil, "a name")?;
        let (name, after) = self.rest().split_at(length);
        Ok((!name.contains(&b'.') && !after.starts_with(b"<")).then(|| self.take(length)))
    }

    pub(super) fn require_registered(&self, dialect: &str, loc: Loc) -> Result<()> {
        if self.allow_unregistered || is_upstream_dialect(dialect) {
            return Ok(());
        }
        let message = format!(
            "the dialect '{dialect}' is not registered; --allow-unregistered-dialect accepts it, and so does `shakedown opt` with a `--tool` that has it"
        );
        Err(Diagnostic::new(loc, message))
    }

    /// The text in `range` without comments, with regular spacing and with aliases expanded.
    pub(super) fn normalized(&mut self, range: Range<usize>) -> Result<String> {
        self.expanded(range, Spacing::Regular)
    }

    fn expanded(&mut self, range: Range<usize>, spacing: Spacing) -> Result<String> {
        let mut rest = self.slice(range.start, range.end);
        let mut text = String::with_capacity(rest.len());
        let mut is_spaced = false;
        while let Some(first) = rest.chars().next() {
            let bytes = rest.as_bytes();
            let length = match bytes {
                [b'"', ..] => string_length(bytes).unwrap_or(bytes.len()),
                [b'/', b'/', ..] => line_length(bytes),
                [b'#' | b'!', name @ ..] => 1 + run_length(name, in_suffix),
                _ => run_length(bytes, continues_word).max(first.len_utf8()),
            };
            let (token, after) = rest.split_at(length);
            rest = after;
            if spacing == Spacing::Regular {
                if first.is_whitespace() || token.starts_with("//") {
                    is_spaced = true;
                    continue;
                }
                let follows_opening = text.is_empty() || text.ends_with(['<', '(', '[']);
                let joins = follows_opening || matches!(first, ',' | '>' | ')' | ']');
                if (std::mem::take(&mut is_spaced) || text.ends_with(',')) && !joins {
                    text.push(' ');
                }
            }
            if matches!(first, '#' | '!') && !after.starts_with('<') && self.is_alias(token) {
                let attr = self.expand_alias(token, Loc::at(range.start))?;
                let expansion = self.show_attr(attr);
                self.count_expansion(expansion.len()).map_err(|error| error.or_at(Loc::at(range.start)))?;
                text += &expansion;
            } else {
                text += token;
            }
        }
        Ok(text)
    }

    fn dialect_symbol(&mut self, sigil: u8, plural: &str, has_none: fn(&str) -> bool) -> Result<Symbol<'a>> {
        let (loc, length) = (self.loc(), self.prefixed_name_length(sigil, "a name")?);
        let name = self.slice(self.position + 1, self.position + length);
        let dialect = dialect_of(name);
        if !is_word(dialect.as_bytes()) {
            return Err(self.error(format!("'{dialect}' cannot be the name of a dialect")));
        }
        self.require_registered(dialect, loc)?;
        if has_none(dialect) {
            return Err(self.error(format!("the dialect '{dialect}' has no {plural}")));
        }
        self.position += length;
        if self.peek() != b'<' {
            self.advance(0);
            return Ok((name.into(), "".into()));
        }
        let length = self.body_length()?;
        let inside = self.position + 1..self.position + length - 1;
        self.advance(length);
        if is_upstream_dialect(dialect) {
            return Ok(dotted_form(name, self.normalized(inside)?.into()));
        }
        Ok(match (name.split_once('.'), self.slice(inside.start, inside.end)) {
            // `!a.b<>` and `!a.b` differ, and an empty body stands for the second.
            (Some((dialect, mnemonic)), "") => (dialect.into(), format!("{mnemonic}<>").into()),
            _ => dotted_form(name, self.expanded(inside, Spacing::Kept)?.into()),
        })
    }

    /// The length of the balanced brackets that come next.
    fn body_length(&self) -> Result<usize> {
        let (rest, mut closers, mut at) = (self.rest(), Vec::new(), 0);
        loop {
            let error = |message: &str| Diagnostic::new(Loc::at(self.position + at), message);
            at += match &rest[at..] {
                [] => return Err(self.error("this '<' is never closed")),
                [b'-', b'>', ..] => 2,
                string @ [b'"', ..] => {
                    string_length(string).ok_or_else(|| error("this string does not end on its line"))?
                }
                [byte, ..] => {
                    match byte {
                        b'<' => closers.push(b'>'),
                        b'(' => closers.push(b')'),
                        b'[' => closers.push(b']'),
                        b'{' => closers.push(b'}'),
                        b'>' | b')' | b']' | b'}' if closers.pop() != Some(*byte) => {
                            return Err(error("this bracket does not match the last one opened"));
                        }
                        _ => {}
                    }
                    1
                }
            };
            if closers.is_empty() {
                return Ok(at);
            }
        }
    }
}

/// Turns `dialect<name<body>>` into `dialect.name<body>`, which means the same.
fn dotted_form<'a>(name: &'a str, body: Cow<'a, str>) -> Symbol<'a> {
    let (mnemonic, rest) = body.split_at(run_length(body.as_bytes(), continues_word));
    let is_one_body = |inner: &&str| !inner.is_empty() && !inner.contains(['<', '>']);
    let inner = rest.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).filter(is_one_body);
    match inner.or(rest.is_empty().then_some("")) {
        Some(inner) if !name.contains('.') && is_word(mnemonic.as_bytes()) => {
            (format!("{name}.{mnemonic}").into(), inner.to_owned().into())
        }
        _ => (name.into(), body),
    }
}
