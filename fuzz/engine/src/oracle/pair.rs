//! Judges a given output against its input, with no compiler at hand.

use std::rc::Rc;

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Diagnostic, Ir, Result, verify};

use super::meaning::Effort;
use super::{Ending, Finding, Flags, Kind, Run, Text, Tool, Verdict, check_meaning, normalize, reread};
use crate::contract::Exemption;
use crate::contract::pass::{CANONICALIZE, ONE_SHOT_BUFFERIZE};

/// A program as we read it, with the text that its places refer to.
struct Program<'a> {
    ir: Ir,
    given: Text<'a>,
    /// Its name and text, if only the generic form could be read.
    generic: Option<(String, String)>,
}

/// `flags` name the passes that made `output`; with none, it is taken to be bufferized and folded.
/// `tool` is asked for the generic form of what we cannot parse.
///
/// An error means that a text cannot be read, or that the input does not verify.
pub fn judge_pair(
    input: Text,
    output: Text,
    flags: &Flags,
    tool: Option<&dyn Tool>,
    effort: Effort,
) -> Result<Verdict> {
    let (before, after) = (Program::parse(input, flags, tool)?, Program::parse(output, flags, tool)?);
    verify(&before.ir).map_err(|error| Diagnostic::unplaced(before.text().render(&error)))?;
    let mut verdict = Verdict::from(Ending::Compiled);
    let assumed = Flags::parse(&[ONE_SHOT_BUFFERIZE, CANONICALIZE].map(|name| format!("--{name}")));
    let passes = if flags.passes.is_empty() { &assumed.passes } else { &flags.passes };
    let outcome = match verify(&after.ir) {
        Ok(()) => check_meaning(&before.ir, &after.ir, passes, effort, &mut verdict),
        Err(error) => {
            Err(Finding::new(Kind::InvalidOutput, normalize(&error.message), after.text().render(&error)))
        }
    };
    if let Err(finding) = outcome {
        let names = flags.pass_names();
        // With no program from between the passes, any of them may be the one at fault.
        let exemption = (0..=flags.passes.len()).find_map(|count| {
            Exemption::for_finding(&finding, &flags.passes[..count], &before.ir, Some(&after.ir))
        });
        let finding = Finding { exemption, ..finding };
        verdict.ending =
            finding.in_pass(&if names.is_empty() { "the output".into() } else { names.join(", ") }).into();
    }
    verdict.locate(before.text(), after.text());
    Ok(verdict)
}

impl<'a> Program<'a> {
    fn parse(given: Text<'a>, flags: &Flags, tool: Option<&dyn Tool>) -> Result<Self> {
        let read = |text| parse(text, Rc::default(), &ParseOptions { allow_unregistered: true });
        let error = match read(given.text) {
            Ok(ir) => return Ok(Self { ir, given, generic: None }),
            Err(error) => error,
        };
        if let Some(Run::Output(text)) = tool.map(|tool| reread(given.text, flags, tool)).transpose()?
            && let Ok(ir) = parse(&text, Rc::default(), &ParseOptions { allow_unregistered: true })
        {
            return Ok(Self { ir, given, generic: Some((generic_name(given.name), text)) });
        }
        Err(Diagnostic::unplaced(given.render(&error)))
    }

    fn text(&self) -> Text<'_> {
        self.generic.as_ref().map_or(self.given, |(name, text)| Text::new(name, text))
    }
}

/// For a text whose lines are not those of the file.
pub(super) fn generic_name(name: &str) -> String {
    format!("<{} in generic form>", name.trim_matches(['<', '>']))
}
