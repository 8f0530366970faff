//! What a regression file expects: `expected-error` comments as MLIR's tests have them, or the whole output.

use shakedown_core::Diagnostic;
use shakedown_core::syntax::{Source, expectations};

/// What our passes make of a case.
pub enum Outcome {
    Error(Diagnostic),
    Output(String),
}

const EXPECTED: &str = "// expected-";
const OUTPUT_HEADING: &str = "// OUTPUT:";
const OUTPUT_LINE: &str = "// |";

impl Outcome {
    /// Whether `text`, which gave this outcome, expects it and nothing else.
    pub fn is_expected_by(&self, text: &str) -> bool {
        match self {
            Self::Error(error) => {
                !text.lines().any(is_output_line)
                    && expectations::check(&Source::new("", text), 0..text.len(), error.messages("error"))
                        .is_empty()
            }
            Self::Output(_) => self.added_to(&strip(text)).trim_end() == text.trim_end(),
        }
    }

    /// `text`, which gave this outcome and has no expectation, with this one.
    pub fn added_to(&self, text: &str) -> String {
        match self {
            Self::Error(error) => with_diagnostic(text, error),
            Self::Output(output) => {
                let comment = |line| format!("{}\n", format!("{OUTPUT_LINE} {line}").trim_end());
                format!(
                    "{text}\n{OUTPUT_HEADING}\n{}",
                    output.trim_end().lines().map(comment).collect::<String>()
                )
            }
        }
    }
}

/// `text` without its expectations.
pub fn strip(text: &str) -> String {
    let code = text.lines().filter(|line| !is_output_line(line)).filter_map(|line| {
        match line.split_once(EXPECTED) {
            Some((code, _)) => Some(code.trim_end()).filter(|code| !code.is_empty()),
            None => Some(line),
        }
    });
    format!("{}\n", code.collect::<Vec<_>>().join("\n").trim_end())
}

fn is_output_line(line: &str) -> bool {
    line == OUTPUT_HEADING || line.starts_with(OUTPUT_LINE)
}

fn with_diagnostic(text: &str, error: &Diagnostic) -> String {
    let source = Source::new("", text);
    let notes = error.notes.iter().map(|(loc, note)| ("note", *loc, note));
    let mut lines: Vec<String> = text.lines().map(|line| format!("{line}\n")).collect();
    let code_lines = lines.len();
    for (severity, loc, message) in [("error", error.loc, &error.message)].into_iter().chain(notes).rev() {
        let message = message.lines().next().unwrap_or_default();
        let comment = |place: &str| format!("{EXPECTED}{severity}{place} {{{{{message}}}}}\n");
        match source.line_and_column(loc).0.checked_sub(1) {
            Some(number) if number < code_lines => {
                let indent: String = lines[number].chars().take_while(|&c| c == ' ').collect();
                lines[number].insert_str(0, &(indent + &comment("@below")));
            }
            Some(_) => lines.push(comment("@below")),
            None => lines.push(comment("@unknown")),
        }
    }
    lines.concat()
}
