//! Tests for LLVM's own suite. Each fails while the fault is there, passes if the fix is a diagnostic, and needs only
//! the tools that suite has.

use super::{LIT_VERSION, comment_text, preamble};
use crate::oracle::{ALLOW_UNREGISTERED, Case};

/// What a lit test asks of the tool.
pub enum LitCheck<'a> {
    /// It ends well, and can read its own output.
    Survives,
    /// It no longer prints this output, which was shown to be wrong for this reason.
    OutputChanges { output: &'a str, reason: &'a str },
    /// It ends well, without this message.
    LacksMessage(&'a str),
}

/// What lit looks for anywhere in a line.
const KEYWORDS: [&str; 7] =
    ["RUN:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "DEFINE:", "ALLOW_RETRIES:", "END."];

/// A test of `case` for the tool that lit knows by the command `tool`.
pub fn lit_test(case: &Case, fault: &str, tool: &str, check: &LitCheck) -> String {
    // To lit, `%` starts a substitution.
    let (tool, flags) = (tool.replace('%', "%%"), case.flags.to_string().replace('%', "%%"));
    let (pipe, checks) = match check {
        LitCheck::Survives if case.flags.has_driver_flag(ALLOW_UNREGISTERED) => {
            (format!("| {tool} {ALLOW_UNREGISTERED}"), String::new())
        }
        LitCheck::Survives => (format!("| {tool}"), String::new()),
        LitCheck::OutputChanges { output, reason } => {
            let reason: String = reason.lines().map(|line| format!("// {}\n", comment_text(line))).collect();
            let wrong = literal_checks("WRONG", output);
            (
                "| not FileCheck %s --check-prefix=WRONG".into(),
                format!("\n// This output is wrong:\n{reason}{wrong}"),
            )
        }
        LitCheck::LacksMessage(message) => {
            ("2>&1 | FileCheck %s".into(), format!("\n{}", literal_checks("CHECK-NOT", message)))
        }
    };
    let program: String = case.body().flat_map(|line| [line, "\n"]).collect();
    // `not` fails on a crash, and with no verifier an error is the pass's own.
    let quiet = if matches!(check, LitCheck::LacksMessage(_)) { " 2>&1 | FileCheck %s" } else { "" };
    let refusal = format!("not {tool} %s {flags} --verify-each=false{quiet}");
    format!(
        "// RUN: {tool} %s {flags} {pipe} || {refusal}\n{}\n{program}{checks}",
        preamble(LIT_VERSION, fault)
    )
}

/// A check matches part of a line, so each can stop short of a word that lit would act on.
fn literal_checks(directive: &str, text: &str) -> String {
    let harmless =
        |line: &'_ str| KEYWORDS.iter().filter_map(|word| Some(line.find(word)? + word.len() - 1)).min();
    let lines = text.lines().map(|line| &line[..harmless(line).unwrap_or(line.len())]);
    lines
        .filter(|line| !line.trim().is_empty())
        .map(|line| format!("// {directive}{{LITERAL}}: {line}\n"))
        .collect()
}
