//! The judge of a program like `mlir-opt`, which goes by what it prints and how it ends.
//!
//! The tool is the judge of what is valid; our interpreter is the judge of meaning. Every run of a tool goes through
//! [`Judge`], alone or in a batch. Its callers differ only in their [`Oracles`].

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};

use shakedown_core::syntax::{ParseOptions, is_upstream_dialect, parse};
use shakedown_core::{Context, Diagnostic, Ir, Result, verify};

use super::lower_with::compare_lowered;
use super::meaning::Effort;
use super::pair::generic_name;
use super::tool::{Run, Tool, first_error, reread, rereading};
use super::{
    Case, Change, Ending, Finding, Flags, Kind, Options, PassFlag, Skipped, Text, Verdict, catch_panic,
    check_meaning, normalize,
};
use crate::contract::Exemption;

const SKIP_VERIFIER: &str = "--verify-each=false";
const READ_ONE_IN: u64 = 4;

/// What a judge looks for, beside crashes and hangs.
#[derive(Clone, Copy)]
pub struct Oracles {
    /// Whether to run the tool again to learn where an error came from. If not, it counts as the verifier's.
    explains_errors: bool,
    /// Whether the tool reads all its output back, and not only what we cannot read.
    always_reads_back: bool,
    meaning: Option<Effort>,
}

/// A program that a tool has run on.
pub struct Input<'a> {
    pub text: &'a str,
    pub validity: Validity,
    /// What the output must mean, or why we cannot read that.
    pub ir: Result<&'a Ir, &'a String>,
    /// Those that lie between `ir` and the output.
    pub passes: &'a [PassFlag],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Validity {
    Unknown,
    /// Its maker says so.
    Promised,
    /// The tool has read it.
    Checked,
}

/// It remembers what the tool has answered, so one that is kept asks less and less.
pub struct Judge {
    oracles: Oracles,
    /// For each message that valid input has got: whether it came from a pass, and not from the verifier after it.
    is_refusal: Mutex<HashMap<String, bool>>,
    /// By what we found wrong with it.
    unreadable_output: Mutex<HashMap<String, Unreadable>>,
}

/// What a tool has made of its own output, where we could not read it.
struct Unreadable {
    /// `None` once the tool has read such output: the fault may then be only a spelling that we do not know.
    finding: Option<Finding>,
    recalls: u64,
}

/// The runs that a judge is working through.
struct Batch<'a> {
    tool: &'a dyn Tool,
    inputs: &'a [Input<'a>],
    flags: &'a Flags,
    verdicts: Vec<Option<Verdict>>,
}

impl Oracles {
    pub const THOROUGH: Self =
        Self { explains_errors: true, always_reads_back: true, meaning: Some(Effort::Thorough) };
    /// For a fuzzer, which confirms each finding afterwards.
    pub const QUICK: Self =
        Self { explains_errors: true, always_reads_back: false, meaning: Some(Effort::Quick) };

    /// Only those that it takes to see `wanted`.
    fn showing(wanted: &Finding, effort: Effort) -> Self {
        let meaning = (wanted.kind == Kind::WrongCode).then_some(effort);
        Self { explains_errors: false, always_reads_back: wanted.is_on_reading_back(), meaning }
    }
}

/// Runs each prefix of the passes on the input, so that the first at fault is named: two runs a pass, and one.
pub(super) fn judge(case: &Case, tool: &dyn Tool, options: Options) -> Result<Verdict> {
    let mut before = match reread(&case.program, &case.flags, tool)? {
        Run::Output(generic) => read(&case.program, Rc::default()).or_else(|_| read(&generic, Rc::default())),
        Run::Error(errors) => return Ok(Ending::Rejected(diagnostic(&errors)).into()),
        Run::Failed(finding) => return Ok(Ending::Failed(Finding { input_valid: false, ..finding }).into()),
    };
    let judge = Judge::new(Oracles { meaning: Some(options.effort), ..Oracles::THOROUGH });
    let (all, mut whole, mut earlier_output) =
        (&case.flags.passes, Verdict::from(Ending::Compiled), None::<String>);
    for count in all.len().min(1)..=all.len() {
        let (flags, passes) = (case.flags.with_passes(&all[..count]), &all[count.saturating_sub(1)..count]);
        let run = tool.run(&case.program, &flags)?;
        let input = Input { text: &case.program, validity: Validity::Checked, ir: before.as_ref(), passes };
        for verdict in judge.judge(tool, &[input], vec![Some(run.clone())], &flags)?.into_iter().flatten() {
            whole.absorb(verdict.skipped, verdict.evidence);
            whole.ending = match (verdict.ending, passes) {
                (Ending::Compiled, _) => continue,
                (Ending::Failed(finding), [pass]) => {
                    let after = match &run {
                        Run::Output(text) if finding.kind == Kind::WrongCode => {
                            read_with_help(text, &flags, tool)?.ok()
                        }
                        _ => None,
                    };
                    let exempt =
                        |before| Exemption::for_finding(&finding, &flags.passes, before, after.as_ref());
                    let exemption = before.as_ref().ok().and_then(exempt);
                    Finding { exemption, ..finding }.in_pass(&pass.name).into()
                }
                (ending, _) => ending,
            };
            if let (Some(finding), Run::Output(output)) = (whole.finding(), &run)
                && finding.remarks.is_some()
            {
                let input = earlier_output
                    .as_ref()
                    .map_or(options.text_of(case), |text| Text::new("<before the pass>", text));
                locate(&mut whole, [input, Text::new("<output>", output)], &flags, tool)?;
            }
            return Ok(whole);
        }
        if count < all.len() {
            before = read_with_help(earlier_output.insert(run.output().unwrap_or_default()), &flags, tool)?;
        }
    }
    Ok(whole)
}

/// The places in a program that we could read only in generic form are those of that form.
fn locate(verdict: &mut Verdict, texts: [Text; 2], flags: &Flags, tool: &dyn Tool) -> Result<()> {
    let mut generic = [None, None];
    for (text, generic) in
        texts.iter().zip(&mut generic).filter(|(it, _)| read(it.text, Rc::default()).is_err())
    {
        *generic = reread(text.text, flags, tool)?.output().map(|form| (generic_name(text.name), form));
    }
    let [input, output] =
        [0, 1].map(|side| generic[side].as_ref().map_or(texts[side], |(name, form)| Text::new(name, form)));
    verdict.locate(input, output);
    Ok(())
}

/// Which of `programs` show `wanted` under `flags`, mostly in one run for all; `None` for those that the run
/// leaves open. It takes the input for valid and does not name the pass, so [`super::judge`] has the last word.
pub fn screen(
    programs: &[&str],
    flags: &Flags,
    tool: &dyn Tool,
    wanted: &Finding,
    effort: Effort,
) -> Result<Vec<Option<bool>>> {
    let (oracles, runs) = (Oracles::showing(wanted, effort), tool.run_many(programs, flags)?);
    let (mut before, mut inputs) = (Vec::new(), Vec::new());
    for (text, run) in programs.iter().zip(&runs) {
        let is_compared = oracles.meaning.is_some() && matches!(run, Some(Run::Output(_)));
        before.push(if is_compared { read_with_help(text, flags, tool)? } else { Err(String::new()) });
    }
    for (text, ir) in programs.iter().zip(&before) {
        inputs.push(Input { text, validity: Validity::Promised, ir: ir.as_ref(), passes: &flags.passes });
    }
    // The programs before a fatal one may have lost their output, but they were not fatal.
    let fatal = runs.iter().position(|run| matches!(run, Some(Run::Failed(_))));
    let survivors = if matches!(wanted.kind, Kind::Crash | Kind::Hang) { fatal.unwrap_or(0) } else { 0 };
    let is_wanted = |found: &Finding| (found.kind, &found.signature) == (wanted.kind, &wanted.signature);
    let answer = |(at, verdict): (usize, Option<Verdict>)| match verdict {
        Some(verdict) => Some(verdict.finding().is_some_and(is_wanted)),
        None => (at < survivors).then_some(false),
    };
    Ok(Judge::new(oracles).judge(tool, &inputs, runs, flags)?.into_iter().enumerate().map(answer).collect())
}

impl Judge {
    pub fn new(oracles: Oracles) -> Self {
        Self { oracles, is_refusal: Mutex::default(), unreadable_output: Mutex::default() }
    }

    /// A verdict for each of `runs`, which `tool` made of `inputs` with `flags`. It names no pass.
    pub fn judge(
        &self,
        tool: &dyn Tool,
        inputs: &[Input],
        runs: Vec<Option<Run>>,
        flags: &Flags,
    ) -> Result<Vec<Option<Verdict>>> {
        let mut batch = Batch { tool, inputs, flags, verdicts: vec![None; inputs.len()] };
        let (mut errors, mut unread) = (Vec::new(), Vec::new());
        let to_lower = if tool.lowering().is_empty() { Vec::new() } else { runs.clone() };
        for (at, run) in runs.into_iter().enumerate() {
            match run {
                None => {}
                Some(Run::Failed(finding)) => batch.end(at, finding),
                Some(Run::Error(text)) if self.oracles.explains_errors => errors.push((at, text)),
                Some(Run::Error(text)) => batch.end(at, invalid_output(&text)),
                Some(Run::Output(text)) if self.oracles.always_reads_back => unread.push((at, text, None)),
                Some(Run::Output(_)) if self.oracles.meaning.is_none() => batch.end(at, Ending::Compiled),
                Some(Run::Output(text)) => {
                    match inputs[at].read_output(&text).map_err(|fault| normalize(&fault)) {
                        Ok(output) => batch.verdicts[at] = Some(self.compare(&inputs[at], Ok(&output))),
                        Err(fault) => match self.recall_unreadable(&fault) {
                            Some(finding) => batch.end(at, finding),
                            None if self.may_leave_unread(&fault, &inputs[at], tool) => {
                                batch.verdicts[at] = Some(self.compare(&inputs[at], Err(&fault)));
                            }
                            None => unread.push((at, text, Some(fault))),
                        },
                    }
                }
            }
        }
        self.explain_errors(&mut batch, errors)?;
        self.read_back(&mut batch, unread)?;
        self.lower(&mut batch, &to_lower)?;
        Ok(batch.verdicts)
    }

    /// The verdict on valid output, given as we read it or with the reason that we cannot.
    pub fn compare(&self, input: &Input, output: Result<&Ir, &String>) -> Verdict {
        let mut verdict = Verdict::from(Ending::Compiled);
        let (side, reason) = match (self.oracles.meaning, input.ir, output) {
            (None, ..) => return verdict,
            (_, Err(reason), _) => ("input", reason),
            (_, _, Err(reason)) => ("output", reason),
            (Some(effort), Ok(before), Ok(after)) => {
                verdict.change = (effort == Effort::Quick).then(|| Change::between(before, after));
                let outcome = check_meaning(before, after, input.passes, effort, &mut verdict);
                return Verdict {
                    ending: outcome.map_or_else(Ending::from, |()| Ending::Compiled),
                    ..verdict
                };
            }
        };
        Skipped::note(
            &mut verdict.skipped,
            Skipped::MEANING,
            format!("shakedown cannot read the {side}: {reason}"),
        );
        verdict
    }

    /// Compares again, after the tool's lowering, the outputs among `runs` whose meaning could not be judged.
    fn lower(&self, batch: &mut Batch, runs: &[Option<Run>]) -> Result<()> {
        let Some(effort) = self.oracles.meaning else { return Ok(()) };
        let (mut open, mut pairs) = (Vec::new(), Vec::new());
        for ((run, input), verdict) in runs.iter().zip(batch.inputs).zip(&mut batch.verdicts) {
            if let (Some(Run::Output(output)), Some(verdict)) = (run, verdict)
                && verdict.ending == Ending::Compiled
                && verdict.skipped.iter().any(|skipped| skipped.oracle == Skipped::MEANING)
            {
                open.push(verdict);
                pairs.push((input.text, output.as_str()));
            }
        }
        for (verdict, lowered) in
            open.into_iter().zip(compare_lowered(batch.tool, &pairs, batch.flags, effort)?)
        {
            *verdict = Verdict { change: verdict.change.take(), ..lowered };
        }
        Ok(())
    }

    /// Tells rejected input, a pass's own diagnostic and invalid output apart, asking first about each message once.
    fn explain_errors(&self, batch: &mut Batch, mut errors: Vec<(usize, String)>) -> Result<()> {
        for is_first_round in [true, false] {
            let (mut messages, mut questions) = (HashSet::new(), Vec::new());
            for (at, text) in std::mem::take(&mut errors) {
                let message = normalize(first_error(&text));
                // The verifier says the same of invalid input as of invalid output.
                let is_valid = batch.inputs[at].validity != Validity::Unknown;
                match lock(&self.is_refusal).get(&message) {
                    Some(&is_refusal) if is_refusal || is_valid => {
                        batch.end(at, error_ending(&text, is_refusal))
                    }
                    _ if is_first_round && is_valid && !messages.insert(message) => errors.push((at, text)),
                    _ => questions.push((at, text)),
                }
            }
            self.ask_about(batch, questions)?;
        }
        Ok(())
    }

    /// Runs the programs with no pass, and then with no verifier: an error that goes away with that came from it.
    fn ask_about(&self, batch: &mut Batch, errors: Vec<(usize, String)>) -> Result<()> {
        let (mut valid, doubtful): (Vec<_>, Vec<_>) =
            errors.into_iter().partition(|&(at, _)| batch.inputs[at].validity == Validity::Checked);
        let plain_runs = batch.rerun(&doubtful, &batch.flags.with_passes(&[]))?;
        for ((at, text), run) in doubtful.into_iter().zip(plain_runs) {
            match run {
                Run::Error(_) => batch.end(at, Ending::Rejected(diagnostic(&text))),
                _ => valid.push((at, text)),
            }
        }
        let unverified_runs = batch.rerun(&valid, &batch.flags.clone().with_driver_flag(SKIP_VERIFIER))?;
        for ((at, text), run) in valid.into_iter().zip(unverified_runs) {
            let message = normalize(first_error(&text));
            let is_refusal = matches!(run, Run::Error(still) if normalize(first_error(&still)) == message);
            batch.end(at, error_ending(&text, is_refusal));
            lock(&self.is_refusal).insert(message, is_refusal);
        }
        Ok(())
    }

    /// Has the tool read its own outputs, each given with what we found wrong with it, if we have tried.
    fn read_back(&self, batch: &mut Batch, outputs: Vec<(usize, String, Option<String>)>) -> Result<()> {
        let texts: Vec<&str> = outputs.iter().map(|(_, text, _)| text.as_str()).collect();
        let runs = batch.tool.run_all(&texts, &rereading(batch.flags))?;
        for ((at, text, fault), run) in outputs.into_iter().zip(runs) {
            let input = &batch.inputs[at];
            let verdict = match run {
                Run::Output(_) if self.oracles.meaning.is_none() => Ending::Compiled.into(),
                // Custom syntax changes less between versions; the generic form covers dialects that we do not know.
                Run::Output(generic) => self.compare(
                    input,
                    input.read_output(&text).or_else(|_| input.read_output(&generic)).as_ref(),
                ),
                Run::Error(errors) => Ending::from(invalid_output(&errors).when_read_back()).into(),
                Run::Failed(crash) => Ending::from(crash.when_read_back()).into(),
            };
            if let Some(fault) = fault {
                self.note_unreadable(fault, verdict.finding().filter(|finding| finding.is_on_reading_back()));
            }
            batch.verdicts[at] = Some(verdict);
        }
        Ok(())
    }

    /// The finding that output with `fault` has always led to. Now and then `None`, to have that checked.
    fn recall_unreadable(&self, fault: &str) -> Option<Finding> {
        let mut all = lock(&self.unreadable_output);
        let known = all.get_mut(fault)?;
        known.recalls += 1;
        if known.recalls.is_power_of_two() { None } else { known.finding.clone() }
    }

    /// Output in a syntax that only the tool knows takes a second run to read. Where the input cannot be interpreted
    /// anyway, that shows only faults of printing, which a sample finds too.
    fn may_leave_unread(&self, fault: &str, input: &Input, tool: &dyn Tool) -> bool {
        let is_sampled =
            |known: &Unreadable| known.finding.is_some() || known.recalls.is_multiple_of(READ_ONE_IN);
        tool.lowering().is_empty()
            && input.ir.is_ok_and(has_unknown_dialect)
            && lock(&self.unreadable_output).get(fault).is_some_and(|known| !is_sampled(known))
    }

    /// `finding` is `None` if the tool could read the output.
    fn note_unreadable(&self, fault: String, finding: Option<&Finding>) {
        let mut all = lock(&self.unreadable_output);
        let known = all.entry(fault).or_insert_with(|| Unreadable { finding: finding.cloned(), recalls: 0 });
        if finding.is_none() {
            known.finding = None;
        }
    }
}

impl Input<'_> {
    /// Sharing the input's types and attributes saves making them again.
    fn read_output(&self, text: &str) -> Result<Ir, String> {
        read(text, self.ir.map_or_else(|_| Rc::default(), Ir::context))
    }
}

impl Batch<'_> {
    fn end(&mut self, at: usize, ending: impl Into<Ending>) {
        self.verdicts[at] = Some(ending.into().into());
    }

    fn rerun(&self, errors: &[(usize, String)], flags: &Flags) -> Result<Vec<Run>> {
        self.tool.run_all(&errors.iter().map(|&(at, _)| self.inputs[at].text).collect::<Vec<_>>(), flags)
    }
}

/// A program as we read it, or why we cannot.
pub(super) fn read(text: &str, context: Rc<Context>) -> Result<Ir, String> {
    let read = || {
        parse(text, context, &ParseOptions { allow_unregistered: true })
            .and_then(|ir| verify(&ir).map(|()| ir))
    };
    catch_panic(read).map_err(|crash| crash.signature.to_string())?.map_err(|error| error.to_string())
}

/// Asks the tool for the generic form only if it is needed.
fn read_with_help(program: &str, flags: &Flags, tool: &dyn Tool) -> Result<Result<Ir, String>> {
    let ir = read(program, Rc::default());
    if ir.is_err()
        && let Run::Output(generic) = reread(program, flags, tool)?
    {
        return Ok(read(&generic, Rc::default()));
    }
    Ok(ir)
}

fn has_unknown_dialect(ir: &Ir) -> bool {
    ir.walk(ir.root()).into_iter().any(|op| !is_upstream_dialect(ir.dialect(op)))
}

fn error_ending(errors: &str, is_refusal: bool) -> Ending {
    if is_refusal { Ending::Refused(diagnostic(errors)) } else { invalid_output(errors).into() }
}

/// The finding that a verifier's `errors` about a pass's output amount to.
fn invalid_output(errors: &str) -> Finding {
    let before_the_op = errors.lines().take_while(|line| !line.contains("note: see current operation"));
    Finding::new(
        Kind::InvalidOutput,
        normalize(first_error(errors)),
        before_the_op.collect::<Vec<_>>().join("\n"),
    )
}

fn diagnostic(errors: &str) -> Diagnostic {
    Diagnostic::unplaced(first_error(errors))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[test]
fn a_fault_that_the_tool_has_once_read_past_explains_nothing() {
    let (judge, finding) =
        (Judge::new(Oracles::QUICK), Finding::from_message(Kind::InvalidOutput, "invalid element"));
    let recalled = || (0..4).filter_map(|_| judge.recall_unreadable("expected a type")).count();
    judge.note_unreadable("expected a type".into(), Some(&finding));
    assert_eq!(recalled(), 1);
    judge.note_unreadable("expected a type".into(), None);
    judge.note_unreadable("expected a type".into(), Some(&finding));
    assert_eq!(recalled(), 0);
}
