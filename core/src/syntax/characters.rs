//! Which bytes make up a name. The parser and the printer must agree on that.

const STARTS_WORD: u8 = 1;
const CONTINUES_WORD: u8 = 1 << 1;
const IN_SUFFIX: u8 = 1 << 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => STARTS_WORD | CONTINUES_WORD | IN_SUFFIX,
            b'0'..=b'9' | b'$' | b'.' => CONTINUES_WORD | IN_SUFFIX,
            b'-' => IN_SUFFIX,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
pub fn starts_word(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & STARTS_WORD != 0
}

#[inline]
pub fn continues_word(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & CONTINUES_WORD != 0
}

/// Whether `byte` may stand in a name after `%`, `^`, `#` or `!`.
#[inline]
pub fn in_suffix(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & IN_SUFFIX != 0
}

/// Whether `text` needs no quotes as a key or a symbol.
pub fn is_word(text: &[u8]) -> bool {
    text.first().is_some_and(|&first| starts_word(first)) && text.iter().all(|&byte| continues_word(byte))
}

/// How many bytes at the start of `text` pass `test`.
#[inline]
pub fn run_length(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !test(byte)).unwrap_or(text.len())
}

/// The length of the string literal that `text` starts with, quotes included; `None` if it never ends.
pub fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr3(b'"', b'\\', b'\n', text.get(at..)?)?;
        match text[at] {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => return None,
        }
    }
}

/// The length of the rest of the line.
pub fn line_length(text: &[u8]) -> usize {
    memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())
}
