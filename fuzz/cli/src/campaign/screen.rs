//! Judges a batch of programs on an outside tool in a few processes. Its findings are only suspicions: they name
//! no pass, and each is confirmed alone before it counts.

use std::collections::{HashMap, HashSet};

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Diagnostic, Ir, Op, OpKind, Result, verify};
use shakedown_engine::generate::Program;
use shakedown_engine::oracle::meaning::Effort;
use shakedown_engine::oracle::{
    Ending, Flags, Kind, PRINT_GENERIC, Promise, Run, SKIP_VERIFIER, Skipped, Tool, Verdict, catch_panic,
    check_meaning, first_error, invalid_output, normalize,
};
use shakedown_passes::PassInfo;

use super::misprints::Misprints;
use super::nesting;
use crate::tool::{Frames, OutsideTool};

const PROGRAMS_PER_CHUNK: usize = 12;
/// The first round finds the programs that are refused, and the second gets the output of the others.
const NESTED_ROUNDS: usize = 4;
/// Fewer are not worth a process of their own.
const FEWEST_TO_NEST: usize = 32;
/// After so many crashes and hangs, the campaign should learn from them before the rest of the batch runs.
const MOST_DEATHS: usize = 3;
const ONE_THREAD: &str = "--mlir-disable-threading";

pub struct Screen<'a> {
    tool: &'a OutsideTool,
    /// For each message that valid input has got: whether it came from a pass, and not from the verifier after it.
    is_refusal: HashMap<String, bool>,
    misprints: Misprints,
}

/// One batch while it is being judged.
struct Sitting<'a> {
    programs: &'a [&'a Program],
    texts: Vec<String>,
    flags: Flags,
    verdicts: Vec<Option<Verdict>>,
    /// What the tool has said of programs that ran nested.
    errors: Vec<(usize, String)>,
}

/// Output that we cannot read, and why.
struct Unread {
    at: usize,
    text: String,
    fault: String,
}

impl<'a> Screen<'a> {
    pub fn new(tool: &'a OutsideTool) -> Self {
        Self { tool, is_refusal: HashMap::new(), misprints: Misprints::default() }
    }

    /// `None` for the programs that are put off.
    pub fn judge(&mut self, programs: &[&Program], flags: &Flags) -> Result<Vec<Option<Verdict>>> {
        let texts = programs.iter().map(|program| program.ir.to_string()).collect();
        let flags = flags.clone().with_driver_flag(ONE_THREAD);
        let mut sitting =
            Sitting { programs, texts, flags, verdicts: vec![None; programs.len()], errors: Vec::new() };
        let put_off = self.run_nested(&mut sitting)?;
        let mut open = sitting.open();
        let (mut errors, mut unread) = (std::mem::take(&mut sitting.errors), Vec::new());
        open.retain(|at| !put_off.contains(at) && errors.iter().all(|(refused, _)| refused != at));
        let runs = run_some(self.tool, &sitting.texts_of(&open), &sitting.flags, MOST_DEATHS)?;
        for (&at, run) in open.iter().zip(runs).filter_map(|(at, run)| Some((at, run?))) {
            match run {
                Run::Failed(finding) => sitting.verdicts[at] = Some(Ending::Failed(finding).into()),
                Run::Error(text) => errors.push((at, text)),
                Run::Output(text) => match sitting.read_valid(at, &text) {
                    Ok(output) => sitting.compare(at, &output),
                    Err(fault) => match self.misprints.recall(&fault) {
                        Some(finding) => sitting.verdicts[at] = Some(Ending::Failed(finding).into()),
                        None => unread.push(Unread { at, text, fault }),
                    },
                },
            }
        }
        self.explain_errors(&mut sitting, errors)?;
        self.read_back(&mut sitting, unread)?;
        Ok(sitting.verdicts)
    }

    fn run(&self, sitting: &Sitting, chosen: &[usize], flags: &Flags) -> Result<Vec<Run>> {
        run_all(self.tool, &sitting.texts_of(chosen), flags)
    }

    /// Settles what it can. Returns the programs that are to wait until the deaths on the way have been looked into;
    /// running apart settles the rest.
    fn run_nested(&self, sitting: &mut Sitting) -> Result<Vec<usize>> {
        // Another pass may look only at the outermost module, and a mutant may not even parse.
        if !sitting.flags.passes.iter().all(|pass| PassInfo::named(&pass.name).is_some()) {
            return Ok(Vec::new());
        }
        let flags = nesting::flags(&sitting.flags, self.tool)?;
        let mut pending = sitting.open();
        pending.retain(|&at| {
            sitting.programs[at].promise != Promise::None && sitting.programs[at].ir.resources.is_empty()
        });
        // One refusal loses the output of a whole chunk, so those that are likely go together.
        pending.sort_by_key(|&at| sitting.programs[at].promise != Promise::MustSucceed);
        let mut deaths = 0;
        for round in 0..NESTED_ROUNDS {
            if pending.len() < FEWEST_TO_NEST || deaths >= MOST_DEATHS {
                break;
            }
            let members = std::mem::take(&mut pending);
            // After a round with no death, all that are left have got through once.
            let chunks = members.chunks(PROGRAMS_PER_CHUNK * if round > 0 && deaths == 0 { 4 } else { 1 });
            let texts: Vec<String> =
                chunks.clone().map(|chunk| nesting::join(sitting.texts_of(chunk).into_iter())).collect();
            let runs = self.tool.classify_many(
                &texts.iter().map(String::as_str).collect::<Vec<_>>(),
                &flags,
                Frames::Bare,
            );
            for (chunk, run) in chunks.zip(runs.unwrap_or_default()) {
                match run {
                    Some(Run::Output(text)) => sitting.compare_modules(chunk, &text),
                    Some(Run::Error(errors)) => pending.extend(sitting.share_out(chunk, &errors)),
                    // Each death is repeated apart, and to wait out a hang twice costs more than nesting saves.
                    Some(Run::Failed(finding)) if finding.kind == Kind::Hang => return Ok(Vec::new()),
                    Some(Run::Failed(_)) => deaths += 1,
                    None => pending.extend(chunk),
                }
            }
        }
        Ok(if deaths > 0 && pending.len() >= FEWEST_TO_NEST { pending } else { Vec::new() })
    }

    /// What `errors` mean, if their message has been explained before.
    fn recall(&self, program: &Program, errors: &str) -> Option<Verdict> {
        let is_refusal = *self.is_refusal.get(&normalize(first_error(errors)))?;
        // The verifier says the same of invalid input, which a mutant may well be.
        (is_refusal || program.promise != Promise::None).then(|| ending(errors, is_refusal).into())
    }

    /// Tells rejected input, a pass's own diagnostic and invalid output apart.
    fn explain_errors(&mut self, sitting: &mut Sitting, mut errors: Vec<(usize, String)>) -> Result<()> {
        self.settle_known(sitting, &mut errors);
        let mut messages = HashSet::new();
        let is_repeat = |(at, text): &mut (usize, String)| {
            sitting.programs[*at].promise != Promise::None && !messages.insert(normalize(first_error(text)))
        };
        let mut repeats: Vec<(usize, String)> = errors.extract_if(.., is_repeat).collect();
        self.ask_about(sitting, errors)?;
        self.settle_known(sitting, &mut repeats);
        self.ask_about(sitting, repeats)
    }

    fn settle_known(&self, sitting: &mut Sitting, errors: &mut Vec<(usize, String)>) {
        errors.retain(|(at, text)| {
            sitting.verdicts[*at] = self.recall(sitting.programs[*at], text);
            sitting.verdicts[*at].is_none()
        });
    }

    /// Runs the programs with no pass, and then with no verifier.
    fn ask_about(&mut self, sitting: &mut Sitting, mut errors: Vec<(usize, String)>) -> Result<()> {
        let numbers = |errors: &[(usize, String)]| errors.iter().map(|&(at, _)| at).collect::<Vec<_>>();
        let mut plain_runs =
            self.run(sitting, &numbers(&errors), &sitting.flags.with_passes(&[]))?.into_iter();
        for (at, text) in errors.extract_if(.., |_| matches!(plain_runs.next(), Some(Run::Error(_)))) {
            sitting.verdicts[at] = Some(Ending::Rejected(diagnostic(&text)).into());
        }
        let unverified =
            self.run(sitting, &numbers(&errors), &sitting.flags.clone().with_driver_flag(SKIP_VERIFIER))?;
        for ((at, text), run) in errors.into_iter().zip(unverified) {
            let message = normalize(first_error(&text));
            let is_refusal = matches!(run, Run::Error(still) if normalize(first_error(&still)) == message);
            sitting.verdicts[at] = Some(ending(&text, is_refusal).into());
            self.is_refusal.insert(message, is_refusal);
        }
        Ok(())
    }

    /// Output that we cannot read is invalid, unless the tool can.
    fn read_back(&mut self, sitting: &mut Sitting, unread: Vec<Unread>) -> Result<()> {
        let flags = sitting.flags.with_passes(&[]).with_driver_flag(PRINT_GENERIC);
        let runs = run_all(self.tool, &unread.iter().map(|unread| &unread.text).collect::<Vec<_>>(), &flags)?;
        for (Unread { at, fault, .. }, run) in unread.into_iter().zip(runs) {
            let finding = match run {
                Run::Output(generic) => {
                    self.misprints.note(fault, None);
                    match sitting.read_valid(at, &generic) {
                        Ok(output) => sitting.compare(at, &output),
                        Err(_) => sitting.skip(at, "shakedown cannot read the output"),
                    }
                    continue;
                }
                Run::Error(errors) => invalid_output(&errors).when_read_back(),
                Run::Failed(crash) => crash.when_read_back(),
            };
            self.misprints.note(fault, Some(&finding));
            sitting.verdicts[at] = Some(Ending::Failed(finding).into());
        }
        Ok(())
    }
}

impl Sitting<'_> {
    fn open(&self) -> Vec<usize> {
        (0..self.verdicts.len()).filter(|&at| self.verdicts[at].is_none()).collect()
    }

    fn texts_of(&self, chosen: &[usize]) -> Vec<&str> {
        chosen.iter().map(|&at| self.texts[at].as_str()).collect()
    }

    /// Returns the programs of a chunk that lost their output through no fault of their own.
    fn share_out(&mut self, chunk: &[usize], errors: &str) -> Vec<usize> {
        let mut blameless = Vec::new();
        for (number, &at) in chunk.iter().enumerate() {
            match nesting::error_of(errors, number) {
                Some(error) => self.errors.push((at, error.into())),
                None => blameless.push(at),
            }
        }
        if blameless.len() < chunk.len() { blameless } else { Vec::new() }
    }

    fn compare_modules(&mut self, chunk: &[usize], text: &str) {
        let Ok(mut output) = self.read(chunk[0], text) else { return };
        let modules: Vec<Op> =
            output.children(output.root()).filter(|&op| output.kind(op) == OpKind::Module).collect();
        for (&at, &module) in chunk.iter().zip(&modules).filter(|_| modules.len() == chunk.len()) {
            output.set_root(module);
            if is_valid(&output) {
                self.compare(at, &output);
            }
        }
    }

    /// An error is a signature.
    fn read(&self, at: usize, text: &str) -> Result<Ir, String> {
        let context = self.programs[at].ir.context();
        outcome_of(|| parse(text, context, &ParseOptions { allow_unregistered: true }))
    }

    fn read_valid(&self, at: usize, text: &str) -> Result<Ir, String> {
        self.read(at, text).and_then(|ir| outcome_of(|| verify(&ir)).map(|()| ir))
    }

    fn compare(&mut self, at: usize, output: &Ir) {
        let input = &self.programs[at].ir;
        if self.programs[at].promise == Promise::None && !is_valid(input) {
            return self.skip(at, "shakedown cannot read the input");
        }
        let mut skipped = Vec::new();
        let outcome = check_meaning(input, output, &self.flags.passes, Effort::Quick, &mut skipped);
        self.verdicts[at] =
            Some(Verdict { ending: outcome.map_or_else(Ending::from, |()| Ending::Compiled), skipped });
    }

    fn skip(&mut self, at: usize, reason: &str) {
        let skipped = vec![Skipped { oracle: Skipped::MEANING, reason: reason.into() }];
        self.verdicts[at] = Some(Verdict { ending: Ending::Compiled, skipped });
    }
}

/// How each program ends, going on after each one that the tool dies of.
pub fn run_all(tool: &OutsideTool, programs: &[impl AsRef<str>], flags: &Flags) -> Result<Vec<Run>> {
    Ok(run_some(tool, programs, flags, usize::MAX)?.into_iter().flatten().collect())
}

fn run_some(
    tool: &OutsideTool,
    programs: &[impl AsRef<str>],
    flags: &Flags,
    most_deaths: usize,
) -> Result<Vec<Option<Run>>> {
    let mut runs: Vec<Option<Run>> = vec![None; programs.len()];
    loop {
        let open: Vec<usize> = (0..runs.len()).filter(|&at| runs[at].is_none()).collect();
        let deaths = runs.iter().filter(|run| matches!(run, Some(Run::Failed(_)))).count();
        if open.is_empty() || deaths >= most_deaths {
            return Ok(runs);
        }
        let texts: Vec<&str> = open.iter().map(|&at| programs[at].as_ref()).collect();
        open.into_iter().zip(tool.run_many(&texts, flags)?).for_each(|(at, run)| runs[at] = run);
    }
}

fn ending(errors: &str, is_refusal: bool) -> Ending {
    if is_refusal { Ending::Refused(diagnostic(errors)) } else { invalid_output(errors).into() }
}

fn diagnostic(errors: &str) -> Diagnostic {
    Diagnostic::unplaced(first_error(errors))
}

fn is_valid(ir: &Ir) -> bool {
    outcome_of(|| verify(ir)).is_ok()
}

fn outcome_of<T>(step: impl FnOnce() -> Result<T>) -> Result<T, String> {
    catch_panic(step).map_err(|crash| crash.signature.to_string())?.map_err(|error| normalize(&error.message))
}
