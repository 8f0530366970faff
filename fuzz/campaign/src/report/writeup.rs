//! `report.md`: one finding as a bug report that is ready to paste. Nothing is ever sent anywhere.

use shakedown_engine::oracle::{Case, Kind};

use super::words::{caveats, headline, native_verdict, reference_verdict};
use crate::store::{Native, REPRODUCER, Record};

/// Paragraphs that do not apply are left out.
pub fn bug_report(record: &Record, case: &Case, tool: &str, version: &str) -> String {
    let expected = match record.cause.kind {
        _ if !record.input_valid => "A diagnostic.",
        Kind::WrongCode => "Output that does what the input does, or a diagnostic.",
        _ => "Output that verifies, or a diagnostic.",
    };
    let mut parts = vec![format!("# {}\n", escape(&headline(record)))];
    if !version.is_empty() {
        parts.push(format!("Version: {}\n", code_span(version)));
    }
    parts.push(format!("`{REPRODUCER}`:\n\n{}", code_block("mlir", &case.to_string())));
    parts.push(code_block("sh", &commands(record, case, tool)));
    parts.push(format!(
        "**Expected:** {expected}\n\n**Actual:**\n\n{}",
        code_block("text", &what_happens(record))
    ));
    if !record.evidence.diff.is_empty() {
        parts.push(code_block("diff", &record.evidence.diff));
    }
    parts.extend(native_verdict(record).map(|verdict| escape(&verdict) + "\n"));
    if let Some(native) = record.evidence.native.as_ref().filter(|native| !native.commands.is_empty()) {
        parts.extend([code_block("sh", &native.commands), code_block("text", &native_results(native))]);
    }
    let notes = caveats(record).into_iter().chain(record.reference.iter().map(reference_verdict));
    parts.extend(notes.map(|note| escape(&note) + "\n"));
    parts.push(format!(
        "Found and reduced by a fuzzer, Shakedown {}; it does not come from a real program.\n",
        env!("CARGO_PKG_VERSION")
    ));
    parts.join("\n")
}

pub fn commands(record: &Record, case: &Case, tool: &str) -> String {
    match record.evidence.commands.as_str() {
        "" => format!("{tool} {} {REPRODUCER}", case.flags),
        commands => commands.into(),
    }
}

pub fn what_happens(record: &Record) -> String {
    if record.detail.trim().is_empty() { record.cause.signature.to_string() } else { record.detail.clone() }
}

pub fn native_results(Native { expected, control, actual, .. }: &Native) -> String {
    let rows = [
        ("expected:   ", Some(expected)),
        ("repro.mlir: ", control.as_ref()),
        ("output.mlir:", Some(actual)),
    ];
    rows.iter().filter_map(|&(name, printed)| Some(format!("{name} {}\n", printed?.trim_end()))).collect()
}

/// `text` as one line of Markdown prose that shows it literally, and mentions nobody.
pub fn escape(text: &str) -> String {
    let word = |word: &str| {
        // An underscore inside a word is no markup.
        let has_emphasis =
            word.split(|c: char| !c.is_alphanumeric() && c != '_').any(|part| part.starts_with('_'));
        let is_markup =
            has_emphasis || word.contains(|c| r"\`*[]<>&#@|~$!".contains(c)) || word.contains("://");
        if is_markup { code_span(word) } else { word.into() }
    };
    Vec::from_iter(text.split(|c: char| c == ' ' || c.is_control()).map(word)).join(" ")
}

/// `text` as Markdown that shows it literally, on one line.
pub fn code_span(text: &str) -> String {
    let (fence, text) = (fence(text, 1), text.replace(char::is_control, " "));
    let padding = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

pub fn code_block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

/// More backticks in a row than `text` has.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_cannot_leave_its_fence() {
        assert_eq!(super::code_span("Assertion `a' <b>\n# c"), "`` Assertion `a' <b> # c ``");
        assert_eq!(super::escape("a_z (_y_) <b>\n@c [d](e)"), "a_z `(_y_)` `<b>` `@c` `[d](e)`");
        assert_eq!(super::code_block("text", "```\n<img>"), "````text\n```\n<img>\n````\n");
    }
}
