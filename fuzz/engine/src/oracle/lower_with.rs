//! Meaning in a tool's own dialects: the tool lowers the input and the output of a pass to ops that we can run, and
//! those two are compared.

use std::rc::Rc;

use shakedown_core::{Context, Ir, Result};

use super::meaning::{Effort, Standard};
use super::outside::read;
use super::{Ending, Flags, PRINT_GENERIC, Run, Skipped, Tool, Verdict, check_meaning_by, first_error};

/// A verdict on each input with the output that the passes of `flags` made of it. It costs two runs for all, and one
/// more for each that differs.
pub(super) fn compare_lowered(
    tool: &dyn Tool,
    pairs: &[(&str, &str)],
    flags: &Flags,
    effort: Effort,
) -> Result<Vec<Verdict>> {
    let lowering = flags.with_passes(tool.lowering()).with_driver_flag(PRINT_GENERIC);
    let context = Rc::default();
    let lower = |texts: Vec<&str>, side: &str| -> Result<Vec<Result<Ir, String>>> {
        let lowered =
            |run| read_lowered(run, &context).map_err(|why| format!("the {side} cannot be lowered: {why}"));
        Ok(tool.run_all(&texts, &lowering)?.into_iter().map(lowered).collect())
    };
    let inputs = lower(pairs.iter().map(|pair| pair.0).collect(), "input")?;
    let wanted = pairs.iter().zip(&inputs).filter(|(_, input)| input.is_ok());
    let mut outputs = lower(wanted.map(|(pair, _)| pair.1).collect(), "output")?.into_iter();
    let compare = |before: &Ir, after: &Ir| {
        let mut verdict = Verdict::from(Ending::Compiled);
        let outcome =
            check_meaning_by(Standard::Lowered, [before, after], &flags.passes, effort, &mut verdict);
        if let Err(mut finding) = outcome {
            // Its places are in texts that the user does not have.
            finding.remarks = None;
            finding.detail += &caveat(&Flags::default().with_passes(tool.lowering()));
            verdict.ending = finding.into();
        }
        verdict
    };
    let mut verdicts = Vec::new();
    for (&(input, output), before) in pairs.iter().zip(inputs) {
        let both = before.and_then(|before| Ok((before, outputs.next().unwrap_or(Err(String::new()))?)));
        let mut verdict = both.as_ref().map_or_else(not_judged, |(before, after)| compare(before, after));
        // A lowering that reads stray memory gives other numbers when another program has gone before.
        if let Ok((before, _)) = both
            && verdict.finding().is_some()
            && let Some(Ok(again)) = lower(vec![output, input], "input")?.pop()
            && compare(&before, &again).finding().is_some()
        {
            verdict = not_judged("two lowerings of the input differ in what they compute");
        }
        verdicts.push(verdict);
    }
    Ok(verdicts)
}

fn not_judged(reason: impl ToString) -> Verdict {
    let mut verdict = Verdict::from(Ending::Compiled);
    Skipped::note(&mut verdict.skipped, Skipped::MEANING, reason.to_string());
    verdict
}

fn read_lowered(run: Run, context: &Rc<Context>) -> Result<Ir, String> {
    match run {
        Run::Output(text) => read(&text, Rc::clone(context)),
        Run::Error(errors) => Err(first_error(&errors).into()),
        Run::Failed(finding) => Err(finding.signature.to_string()),
    }
}

fn caveat(lowering: &Flags) -> String {
    format!(
        "\nThe input and the output were compared after lowering both with {lowering}.\n\
         The fault may be the lowering's, or the input may break a precondition that shakedown does not know."
    )
}
