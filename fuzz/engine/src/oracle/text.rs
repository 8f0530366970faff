//! Programs as text: reading them, and the oracle for printing and parsing.

use std::rc::Rc;

use shakedown_core::syntax::{ParseOptions, PrintOptions, parse, print};
use shakedown_core::{Diagnostic, Ir, Result, verify};
use similar::TextDiff;

use super::{Finding, Kind, catch_panic, normalize};

/// Parses and verifies `text`.
pub fn read_program(text: &str, allow_unregistered: bool) -> Result<Ir> {
    let ir = parse(text, Rc::default(), &ParseOptions { allow_unregistered })?;
    verify(&ir).map(|()| ir)
}

/// A unified diff, for a person.
pub fn diff(expected: &str, actual: &str) -> String {
    TextDiff::from_lines(expected, actual).unified_diff().header("expected", "actual").to_string()
}

/// Checks that `ir`, which verifies, prints as text that parses, verifies and prints the same again.
pub(super) fn check_round_trip(ir: &Ir) -> Result<(), Finding> {
    catch_panic(|| {
        let text = print(ir, &PrintOptions::default());
        let unreadable = |error: Diagnostic| {
            Finding::new(Kind::InvalidOutput, normalize(&error.message), error.render("<output>", &text))
                .when_read_back()
        };
        let reread =
            parse(&text, ir.context(), &ParseOptions { allow_unregistered: true }).map_err(unreadable)?;
        if reread.is_same_program(ir) {
            return Ok(());
        }
        // It may differ only in what the text leaves out, such as an attribute with its default value.
        verify(&reread).map_err(unreadable)?;
        let again = print(&reread, &PrintOptions::default());
        if again == text {
            return Ok(());
        }
        Err(Finding::new(Kind::InvalidOutput, "changes when it is read back", diff(&text, &again)))
    })?
}
