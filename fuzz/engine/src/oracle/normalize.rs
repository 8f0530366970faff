//! Strips a message of all that depends on the program at hand, so that it can stand in a signature.

const MAX_SIGNATURE_CHARS: usize = 200;
const SHAPED_TYPES: [&str; 5] = ["tensor", "memref", "vector", "complex", "tuple"];

/// The first line of `message`, with `N` for each number, and `_` for each type, list and name of a value,
/// block or symbol. Names of ops and attributes stay.
pub fn normalize(message: &str) -> String {
    let mut rest = message.lines().next().unwrap_or_default().trim();
    let mut signature = String::new();
    while let Some(first) = rest.chars().next() {
        let word = &rest[..word_length(rest)];
        let after = &rest[word.len()..];
        let (length, replacement) = match first {
            '%' | '@' | '^' if word.len() > 1 => (word.len(), "_"),
            '[' => (bracketed_length(rest), "_"),
            '!' | '#' if word[1..].starts_with(char::is_alphabetic) => {
                (word.len() + parameters_length(after), "_")
            }
            _ if word.trim_start_matches(['-', '#']).starts_with(|c: char| c.is_ascii_digit()) => {
                (word.len(), "N")
            }
            _ if SHAPED_TYPES.contains(&word) && after.starts_with('<') => {
                (word.len() + parameters_length(after), "_")
            }
            _ if is_scalar_type(word) && (word != "index" || signature.ends_with('\'')) => (word.len(), "_"),
            _ if signature.ends_with('\'') && is_numbered_symbol(word) => (word.len(), "_"),
            _ => (word.len(), word),
        };
        signature.push_str(replacement);
        rest = &rest[length..];
    }
    // Lists of any length read the same.
    for (list, item) in [("'_', '_'", "'_'"), ("_, _", "_"), ("N, N", "N")] {
        while signature.contains(list) {
            signature = signature.replace(list, item);
        }
    }
    signature.chars().take(MAX_SIGNATURE_CHARS).collect()
}

/// The length of the word that starts `text`, with its sigil; or else of the first character.
fn word_length(text: &str) -> usize {
    let is_inner = |c: char| c.is_alphanumeric() || "_.$".contains(c);
    let Some(first) = text.chars().next() else { return 0 };
    if !is_inner(first) && !"%@^!#-".contains(first) {
        return first.len_utf8();
    }
    text.len() - text[first.len_utf8()..].trim_start_matches(is_inner).len()
}

fn parameters_length(text: &str) -> usize {
    if text.starts_with('<') { bracketed_length(text) } else { 0 }
}

/// The length of `text` up to the bracket that closes its first one.
fn bracketed_length(text: &str) -> usize {
    let (mut depth, mut previous) = (0, ' ');
    for (at, c) in text.char_indices() {
        match c {
            '<' | '[' => depth += 1,
            '>' | ']' if previous != '-' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return at + c.len_utf8();
        }
        previous = c;
    }
    text.len()
}

pub(crate) fn is_scalar_type(word: &str) -> bool {
    let has_width = |prefix| word.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_numeric));
    word == "index" || ["i", "si", "ui", "f", "bf", "tf"].into_iter().any(has_width)
}

/// Some messages quote a symbol with no `@`. The name of an op has a dot, and that of an attribute no digit.
fn is_numbered_symbol(word: &str) -> bool {
    !word.contains('.') && (word.starts_with("__") || word.contains(|c: char| c.is_ascii_digit()))
}

#[test]
fn a_quoted_symbol_is_left_out_like_any_other() {
    for symbol in ["__constant_2x3xi32_0", "__constant_xindex", "keep12"] {
        let message = format!("'memref.get_global' op '{symbol}' has no 'sym_name'");
        assert_eq!(normalize(&message), "'memref.get_global' op '_' has no 'sym_name'");
    }
}
