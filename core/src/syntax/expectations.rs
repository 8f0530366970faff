//! `// expected-error {{text}}` comments, as `--verify-diagnostics` reads them.
//!
//! An expectation is for its own line, or for the one that `@+N`, `@-N`, `@above`, `@below` or `@unknown` names.
//! Its text must occur in the message; after `expected-error-re`, inner `{{...}}` are regular expressions.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::Source;
use crate::{Diagnostic, Loc, Result};

static COMMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"expected-(error|note|remark|warning)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}",
    )
    .ok()
});

/// Compares what the `part` of `source` expects with the `messages` that it gave, each with its severity and place.
/// Returns each difference.
pub fn check<'m>(
    source: &Source,
    part: Range<usize>,
    messages: impl IntoIterator<Item = (&'m str, Loc, &'m str)>,
) -> Vec<Diagnostic> {
    let mut expectations = match read_expectations(source, part) {
        Ok(expectations) => expectations,
        Err(malformed) => return vec![malformed],
    };
    let mut differences = Vec::new();
    for (severity, loc, message) in messages {
        let (line, _) = source.line_and_column(loc);
        let count = expectations.len();
        expectations.retain(|e| !(e.severity == severity && e.line == line && e.pattern.is_match(message)));
        if expectations.len() == count {
            differences.push(Diagnostic::new(loc, format!("unexpected {severity}: {message}")));
        }
    }
    let missing = |e: &Expectation| format!("expected {} \"{}\" was not produced", e.severity, e.text);
    differences.extend(expectations.iter().map(|e| Diagnostic::new(e.loc, missing(e))));
    differences
}

struct Expectation<'a> {
    loc: Loc,
    severity: &'a str,
    /// 0 for a diagnostic with no place.
    line: usize,
    text: &'a str,
    pattern: Regex,
}

fn read_expectations<'a>(source: &Source<'a>, part: Range<usize>) -> Result<Vec<Expectation<'a>>> {
    let mut comments = Vec::new();
    let mut offset = part.start;
    for line in source.text.get(part).unwrap_or_default().split_inclusive('\n') {
        let found =
            line.find("expected-").and_then(|at| Some((at, COMMENT.as_ref()?.captures_at(line, at)?)));
        comments.extend(found.map(|(at, captures)| (Loc::at(offset + at), captures)));
        offset += line.len();
    }
    // `@above` and `@below` pass over the other expectations in a run of them.
    let line_of = |comment: &(Loc, Captures)| source.line_and_column(comment.0).0;
    let mut expectations = Vec::new();
    for run in comments.chunk_by(|a, b| line_of(a) + 1 == line_of(b)) {
        let above = line_of(&run[0]) - 1;
        for comment @ (loc, captures) in run {
            let group = |number| captures.get(number).map_or("", |found| found.as_str());
            let line = match group(3) {
                "above" => above,
                "below" => above + run.len() + 1,
                "unknown" => 0,
                distance => line_of(comment).saturating_add_signed(distance.parse().unwrap_or(0)),
            };
            let pattern = compile(group(4), !group(2).is_empty()).map_err(|error| error.or_at(*loc))?;
            expectations.push(Expectation { loc: *loc, severity: group(1), line, text: group(4), pattern });
        }
    }
    Ok(expectations)
}

fn compile(mut text: &str, has_patterns: bool) -> Result<Regex> {
    let mut pattern = String::new();
    while has_patterns && let Some((plain, rest)) = text.split_once("{{") {
        let (inner, rest) =
            rest.split_once("}}").ok_or_else(|| Diagnostic::unplaced("this '{{' is never closed"))?;
        pattern += &format!("{}(?:{inner})", regex_lite::escape(plain));
        text = rest;
    }
    Regex::new(&(pattern + &regex_lite::escape(text)))
        .map_err(|error| Diagnostic::unplaced(format!("invalid regular expression: {error}")))
}
