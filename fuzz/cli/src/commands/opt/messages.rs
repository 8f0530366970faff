//! The diagnostics of one part of the input, ours and the tool's: printed as they come, or kept for
//! `--verify-diagnostics`.

use std::ops::Range;
use std::rc::Rc;

use shakedown_core::syntax::{Source, expectations};
use shakedown_core::{Context, Diagnostic, Loc};

use crate::files;

const SEVERITIES: [&str; 4] = ["error", "warning", "remark", "note"];

pub struct Messages<'a> {
    source: &'a Source<'a>,
    /// Has the locations of the ops that they are about.
    cx: Rc<Context>,
    /// Each with its severity and place; `None` if they are printed.
    kept: Option<Vec<(String, Loc, String)>>,
}

impl<'a> Messages<'a> {
    pub fn new(source: &'a Source, cx: Rc<Context>, are_kept: bool) -> Self {
        Self { source, cx, kept: are_kept.then(Vec::new) }
    }

    pub fn add(&mut self, severity: &str, diagnostic: &Diagnostic) {
        for (severity, loc, text) in diagnostic.messages(severity) {
            match &mut self.kept {
                Some(kept) => kept.push((severity.into(), loc, text.into())),
                None => files::report(&self.source.render_located(&self.cx, loc, severity, text)),
            }
        }
    }

    /// Takes what the tool wrote to its standard error.
    pub fn add_from_tool(&mut self, text: &str) {
        let Some(kept) = &mut self.kept else { return files::report(text) };
        let lines: Vec<&str> = text.lines().collect();
        let mut rest = lines.as_slice();
        while let [line, after @ ..] = rest {
            rest = after;
            let Some(message) = read_message(self.source, line) else {
                files::report(&format!("{line}\n"));
                continue;
            };
            // MLIR 22 reads the comments even when it is not asked to, and misses what our passes are still to say.
            if !(message.2.starts_with("expected ") && message.2.ends_with("\" was not produced")) {
                kept.push(message);
            }
            if let [_excerpt, caret, after @ ..] = rest
                && caret.trim_matches([' ', '\t', '~']) == "^"
            {
                rest = after;
            }
        }
    }

    /// Whether all is well with the `part`, which may have given no output.
    pub fn conclude(self, part: Range<usize>, has_output: bool) -> bool {
        let Some(kept) = &self.kept else { return has_output };
        let messages = kept.iter().map(|(severity, loc, text)| (severity.as_str(), *loc, text.as_str()));
        let differences = expectations::check(self.source, part, messages);
        for difference in &differences {
            files::report(&self.source.render_located(
                &self.cx,
                difference.loc,
                "error",
                &difference.message,
            ));
        }
        differences.is_empty() && (has_output || kept.iter().any(|(severity, ..)| severity == "error"))
    }
}

/// Reads `file:line:column: severity: text`.
fn read_message(source: &Source, line: &str) -> Option<(String, Loc, String)> {
    let splits = SEVERITIES
        .iter()
        .filter_map(|&severity| Some((severity, line.split_once(&format!(": {severity}: "))?)));
    let (severity, (place, text)) = splits.min_by_key(|(_, (place, _))| place.len())?;
    let position = || {
        let (line, column) = place.strip_prefix(source.name)?.strip_prefix(':')?.split_once(':')?;
        Some(source.place(line.parse().ok()?, column.parse().ok()?))
    };
    Some((severity.into(), position().unwrap_or_default(), text.into()))
}
