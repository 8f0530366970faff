//! Finds the literals of a program's generic form, and the types and attributes that they stand in.
//!
//! It knows no dialect: a type or attribute is a name followed by angle brackets. The cost is linear in the text.

use std::ops::Range;

use crate::oracle::is_scalar_type;

pub(super) struct Lexemes<'a> {
    pub text: &'a str,
    pub all: Vec<Lexeme>,
    /// Each `name<...>`.
    groups: Vec<Range<usize>>,
}

#[derive(Clone)]
pub(super) struct Lexeme {
    pub class: Class,
    pub span: Range<usize>,
    /// The innermost `name<...>` around it.
    group: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// An integer outside a type.
    Integer,
    Float,
    /// An integer or `?` in a type.
    Size,
    /// `f32`, `index` and their kin.
    ScalarType,
    /// What stands between square brackets, or after the colon of `array<i64: ...>`.
    List,
}

const SHAPED: [&str; 3] = ["tensor", "memref", "vector"];

/// A bracket that is not closed yet.
struct Open {
    closer: u8,
    /// Of the innermost group, which may be this one.
    group: Option<usize>,
    list_start: Option<usize>,
}

impl<'a> Lexemes<'a> {
    pub fn scan(text: &'a str) -> Self {
        let mut found = Self { text, all: Vec::new(), groups: Vec::new() };
        let (mut open, mut at) = (Vec::new(), 0);
        while at < text.len() {
            at = found.scan_one(at, &mut open);
        }
        found
    }

    /// The text of the type or attribute that `lexeme` stands directly in.
    pub fn group_of(&self, lexeme: &Lexeme) -> Option<Range<usize>> {
        Some(self.groups[lexeme.group?].clone())
    }

    pub fn is_in_shaped_type(&self, lexeme: &Lexeme) -> bool {
        SHAPED.contains(&self.name_of(lexeme.group))
    }

    fn name_of(&self, group: Option<usize>) -> &'a str {
        group.and_then(|group| self.text[self.groups[group].start..].split('<').next()).unwrap_or_default()
    }

    /// Reads what starts at `at`, and returns where it ends.
    fn scan_one(&mut self, at: usize, open: &mut Vec<Open>) -> usize {
        let group = open.last().and_then(|open| open.group);
        let name = self.name_of(group);
        let (is_shaped, rest) = (SHAPED.contains(&name), &self.text.as_bytes()[at..]);
        let number_class = if is_shaped || name.starts_with('!') { Class::Size } else { Class::Integer };
        let mut add = |class, span: Range<usize>| {
            self.all.push(Lexeme { class, span: span.clone(), group });
            span.end
        };
        match rest {
            [b'-', b'>', ..] | [b'<' | b'>', b'=', ..] => at + 2,
            // A dialect's string may be a language of its own, with numbers in it.
            [b'"', ..] if name.starts_with(['#', '!']) => at + 1,
            [b'"', ..] => at + string_length(rest),
            [b'x', b'0'..=b'9' | b'?' | b'a'..=b'z' | b'!' | b'[', ..] if is_shaped => at + 1,
            [b'?', ..] => add(number_class, at..at + 1),
            [b'0', b'x', ..] if !is_shaped => at + run(rest, is_word),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
                let digits = 1 + run(&rest[1..], |byte| byte.is_ascii_digit());
                if rest.get(digits) == Some(&b'.') {
                    add(Class::Float, at..at + 1 + run(&rest[1..], |byte| b"0123456789.eE+-".contains(&byte)))
                } else {
                    add(number_class, at..at + digits)
                }
            }
            [first, tail @ ..] if is_word(*first) || b"#!%^@".contains(first) => {
                let end = at + 1 + run(tail, |byte| is_word(byte) || byte == b'#');
                if self.text[end..].starts_with('<') {
                    open.push(Open { closer: b'>', group: Some(self.groups.len()), list_start: None });
                    self.groups.push(at..end);
                    return end + 1;
                }
                if is_scalar_type(&self.text[at..end]) { add(Class::ScalarType, at..end) } else { end }
            }
            [opener @ (b'<' | b'['), ..] => {
                let (closer, list_start) = if *opener == b'<' { (b'>', None) } else { (b']', Some(at + 1)) };
                open.push(Open { closer, group, list_start });
                at + 1
            }
            [b':', b' ', ..] if name == "array" => {
                open.last_mut().into_iter().for_each(|array| array.list_start = Some(at + 2));
                at + 2
            }
            [closer, ..] if open.last().is_some_and(|open| open.closer == *closer) => {
                if let Some(start) = open.pop().and_then(|open| open.list_start) {
                    add(Class::List, start..at);
                }
                if let Some(closed) =
                    group.filter(|&group| open.last().is_none_or(|outer| outer.group != Some(group)))
                {
                    self.groups[closed].end = at + 1;
                }
                at + 1
            }
            _ => at + 1,
        }
    }
}

fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| belongs(byte)).count()
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.$".contains(&byte)
}

/// Our printer writes a quote inside a string as `\22`.
fn string_length(bytes: &[u8]) -> usize {
    2 + run(&bytes[1..], |byte| byte != b'"')
}
