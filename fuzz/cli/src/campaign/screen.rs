//! Judges a batch of programs on an outside tool in a few processes. Its findings are only suspicions: they name
//! no pass, and each is confirmed alone before it counts.
//!
//! A tool pays for every `--split-input-file` chunk, so programs that should get through go several to a chunk, as
//! nested modules. One diagnostic loses such a chunk, and its programs then run apart.

use std::collections::HashSet;

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Diagnostic, Ir, Op, OpKind, Result, verify};
use shakedown_engine::generate::Program;
use shakedown_engine::oracle::meaning::Effort;
use shakedown_engine::oracle::{
    Ending, Flags, PRINT_GENERIC, Promise, Run, SKIP_VERIFIER, Skipped, Tool, Verdict, catch_panic,
    check_meaning, first_error, invalid_output, normalize,
};
use shakedown_passes::PassInfo;
use shakedown_passes::pipeline::Anchor;

use crate::tool::OutsideTool;

const PROGRAMS_PER_CHUNK: usize = 6;
const ONE_THREAD: &str = "--mlir-disable-threading";

pub struct Screen<'a> {
    tool: &'a OutsideTool,
    /// Messages that are known to come from a pass, and not from the verifier before or after it.
    refusals: HashSet<String>,
}

/// One batch while it is being judged.
struct Sitting<'a> {
    programs: &'a [&'a Program],
    texts: Vec<String>,
    flags: Flags,
    verdicts: Vec<Option<Verdict>>,
}

impl<'a> Screen<'a> {
    pub fn new(tool: &'a OutsideTool) -> Self {
        Self { tool, refusals: HashSet::new() }
    }

    pub fn judge(&mut self, programs: &[&Program], flags: &Flags) -> Result<Vec<Verdict>> {
        let texts = programs.iter().map(|program| program.ir.to_string()).collect();
        let flags = flags.clone().with_driver_flag(ONE_THREAD);
        let mut sitting = Sitting { programs, texts, flags, verdicts: vec![None; programs.len()] };
        self.run_nested(&mut sitting)?;
        let open = sitting.open();
        let (mut errors, mut unread) = (Vec::new(), Vec::new());
        for (&at, run) in open.iter().zip(self.run(&sitting, &open, &sitting.flags)?) {
            match run {
                Run::Failed(finding) => sitting.verdicts[at] = Some(Ending::Failed(finding).into()),
                Run::Error(text) => errors.push((at, text)),
                Run::Output(text) => match sitting.read(at, &text).filter(is_valid) {
                    Some(output) => sitting.compare(at, &output),
                    None => unread.push((at, text)),
                },
            }
        }
        self.explain_errors(&mut sitting, errors)?;
        self.read_back(&mut sitting, unread)?;
        Ok(sitting
            .verdicts
            .into_iter()
            .map(|verdict| verdict.unwrap_or_else(|| Ending::Compiled.into()))
            .collect())
    }

    fn run(&self, sitting: &Sitting, chosen: &[usize], flags: &Flags) -> Result<Vec<Run>> {
        run_all(self.tool, &chosen.iter().map(|&at| &sitting.texts[at]).collect::<Vec<_>>(), flags)
    }

    fn run_nested(&self, sitting: &mut Sitting) -> Result<()> {
        let is_safe = |&at: &usize| {
            sitting.programs[at].promise == Promise::MustSucceed
                && sitting.programs[at].ir.resources.is_empty()
        };
        let safe: Vec<usize> = sitting.open().into_iter().filter(is_safe).collect();
        let Some(flags) = nested(&sitting.flags).filter(|_| safe.len() >= 2 * PROGRAMS_PER_CHUNK) else {
            return Ok(());
        };
        let chunks: Vec<&[usize]> = safe.chunks(PROGRAMS_PER_CHUNK).collect();
        let texts: Vec<String> =
            chunks.iter().map(|chunk| join_modules(chunk.iter().map(|&at| &*sitting.texts[at]))).collect();
        // One process only: if it dies or dislikes the nesting, running apart settles the rest.
        let runs = self
            .tool
            .run_many(&texts.iter().map(String::as_str).collect::<Vec<_>>(), &flags)
            .unwrap_or_default();
        for (chunk, run) in chunks.into_iter().zip(runs) {
            let Some(Run::Output(text)) = run else { continue };
            let Some(mut output) = sitting.read(chunk[0], &text) else { continue };
            let modules: Vec<Op> =
                output.children(output.root()).filter(|&op| output.kind(op) == OpKind::Module).collect();
            for (&at, &module) in chunk.iter().zip(&modules).filter(|_| modules.len() == chunk.len()) {
                output.set_root(module);
                if is_valid(&output) {
                    sitting.compare(at, &output);
                }
            }
        }
        Ok(())
    }

    /// Tells rejected input, a pass's own diagnostic and invalid output apart.
    fn explain_errors(&mut self, sitting: &mut Sitting, mut errors: Vec<(usize, String)>) -> Result<()> {
        let diagnostic = |text: &str| Diagnostic::unplaced(first_error(text));
        let numbers = |errors: &[(usize, String)]| errors.iter().map(|&(at, _)| at).collect::<Vec<_>>();
        for (at, text) in
            errors.extract_if(.., |(_, text)| self.refusals.contains(&normalize(first_error(text))))
        {
            sitting.verdicts[at] = Some(Ending::Refused(diagnostic(&text)).into());
        }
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
            sitting.verdicts[at] = Some(
                if is_refusal { Ending::Refused(diagnostic(&text)) } else { invalid_output(&text).into() }
                    .into(),
            );
            self.refusals.extend(is_refusal.then_some(message));
        }
        Ok(())
    }

    /// Output that we cannot read is invalid, unless the tool can.
    fn read_back(&self, sitting: &mut Sitting, unread: Vec<(usize, String)>) -> Result<()> {
        let flags = sitting.flags.with_passes(&[]).with_driver_flag(PRINT_GENERIC);
        let runs = run_all(self.tool, &unread.iter().map(|(_, text)| text).collect::<Vec<_>>(), &flags)?;
        for (&(at, _), run) in unread.iter().zip(runs) {
            let fault = match run {
                Run::Output(generic) => {
                    match sitting.read(at, &generic).filter(is_valid) {
                        Some(output) => sitting.compare(at, &output),
                        None => sitting.skip(at, "shakedown cannot read the output"),
                    }
                    continue;
                }
                Run::Error(errors) => invalid_output(&errors),
                Run::Failed(crash) => crash,
            };
            sitting.verdicts[at] = Some(Ending::Failed(fault.when_read_back()).into());
        }
        Ok(())
    }
}

impl Sitting<'_> {
    fn open(&self) -> Vec<usize> {
        (0..self.verdicts.len()).filter(|&at| self.verdicts[at].is_none()).collect()
    }

    fn read(&self, at: usize, text: &str) -> Option<Ir> {
        let context = self.programs[at].ir.context();
        catch_panic(|| parse(text, context, &ParseOptions { allow_unregistered: true })).ok()?.ok()
    }

    fn compare(&mut self, at: usize, output: &Ir) {
        let input = &self.programs[at].ir;
        if self.programs[at].promise == Promise::None && !is_valid(input) {
            return self.skip(at, "shakedown cannot read the input");
        }
        let mut skipped = Vec::new();
        let outcome = check_meaning(input, output, &self.flags.pass_names(), Effort::Quick, &mut skipped);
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
    let mut runs: Vec<Option<Run>> = vec![None; programs.len()];
    loop {
        let open: Vec<usize> = (0..runs.len()).filter(|&at| runs[at].is_none()).collect();
        if open.is_empty() {
            return Ok(runs.into_iter().flatten().collect());
        }
        let texts: Vec<&str> = open.iter().map(|&at| programs[at].as_ref()).collect();
        open.into_iter().zip(tool.run_many(&texts, flags)?).for_each(|(at, run)| runs[at] = run);
    }
}

fn is_valid(ir: &Ir) -> bool {
    catch_panic(|| verify(ir)).is_ok_and(|outcome| outcome.is_ok())
}

/// `flags` for modules one level down; `None` if we do not know what some pass runs on.
fn nested(flags: &Flags) -> Option<Flags> {
    let mut flags = flags.clone();
    for pass in &mut flags.passes {
        if PassInfo::named(&pass.name)?.anchor == Anchor::Function && pass.nesting.is_empty() {
            pass.nesting.push(OpKind::FuncFunc.name().into());
        }
        pass.nesting.insert(0, OpKind::Module.name().into());
    }
    Some(flags)
}

/// Printed modules as one, with the aliases of each renamed apart.
fn join_modules<'t>(texts: impl Iterator<Item = &'t str>) -> String {
    let (mut aliases, mut modules) = (String::new(), String::new());
    for (number, text) in texts.enumerate() {
        let text = text.replace("#map", &format!("#p{number}map")).replace("#set", &format!("#p{number}set"));
        let length = text.split_inclusive('\n').take_while(|line| line.starts_with('#')).map(str::len).sum();
        aliases += &text[..length];
        modules += &text[length..];
    }
    format!("{aliases}module {{\n{modules}}}\n")
}
