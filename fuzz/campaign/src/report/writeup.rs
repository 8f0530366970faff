//! `report.md`: one finding as a bug report that is ready to paste. Nothing is ever sent anywhere.

use shakedown_engine::oracle::{Case, Kind};

use crate::store::{REPRODUCER, Record, Summary};

pub fn bug_report(record: &Record, case: &Case, summary: &Summary) -> String {
    let expected = match record.cause.kind {
        _ if !record.input_valid => "A diagnostic: the input does not verify.",
        Kind::WrongCode => "Output that does what the input does, or a diagnostic.",
        _ => "Output that verifies, or a diagnostic.",
    };
    let native = match record.confirmed_natively {
        Some(true) => " Running the output natively shows the difference too.",
        Some(false) => {
            " Running the output natively printed the same as the input; only the interpreter sees the fault."
        }
        None if record.cause.kind == Kind::WrongCode => " It was not run natively.",
        None => "",
    };
    let ((failed, runs), signature) = (record.reproduced, record.cause.signature.to_string());
    let program: String = case.body().flat_map(|line| [line, "\n"]).collect();
    format!(
        "# {title}\n\nVersion: {version}\n\n{command}\n{program}\n**Expected:** {expected}\n\n**Actual:**\n\n{detail}\n\
         The input {verifies}. It failed in {failed} of {runs} runs.{native}\n\n\
         Found and reduced by a fuzzer, Shakedown {own_version}; it does not come from a real program.\n",
        title = code_span(&record.cause.to_string()),
        version = code_span(&summary.tool_version),
        command = code_block("sh", &format!("{} {} {REPRODUCER}", summary.tool, case.flags)),
        program = code_block("mlir", &program),
        detail =
            code_block("text", if record.detail.trim().is_empty() { &signature } else { &record.detail }),
        verifies = if record.input_valid { "verifies" } else { "does not verify" },
        own_version = env!("CARGO_PKG_VERSION"),
    )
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
        assert_eq!(super::code_block("text", "```\n<img>"), "````text\n```\n<img>\n````\n");
    }
}
