//! The compiler under test: our passes in this process, or an outside tool in processes of its own.
//!
//! A target runs programs and hands each run to the engine's oracles. It judges nothing itself.

mod fit;
mod nesting;
mod outside;
mod own;
pub mod process;
mod tool;

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::generate::{Program, Settings};
use shakedown_engine::oracle::meaning::Effort;
use shakedown_engine::oracle::{
    Case, Finding, Flags, Kind, Options, PassFlag, Run, Tool, Verdict, first_error, read_program, reread,
};

pub use fit::Fit;
pub use outside::Outside;
pub use own::OwnPasses;
pub use process::{Limits, interrupt};
pub use tool::{
    BARE_TRACES, Frames, NO_SYMBOLIZER, NativeRun, OPTION_BYTES, OutsideTool, PERTURB, PassHelp, Runner,
    split_command, tool_identity,
};

/// The methods with a body suit a compiler that has nothing particular to offer.
pub trait Target: Send + Sync {
    /// The command, as reports give it.
    fn name(&self) -> String;

    fn version(&self) -> Result<String>;

    /// The compiler as a process.
    fn tool(&self) -> &OutsideTool;

    /// The same compiler with a time limit that suits small programs.
    fn with_short_timeout(&self) -> Result<Box<dyn Target>>;

    /// If so, each program can have a pipeline of its own, every run ends the same, a crash costs nothing, and a hang in
    /// [`Self::judge_batch`] takes the thread with it.
    fn is_in_process(&self) -> bool;

    /// Flags from the user, as the compiler must get them; an error if it lacks one of the passes.
    fn accept(&self, flags: Flags) -> Result<Flags>;

    /// Like [`Self::accept`], for flags from a file that anyone may have written.
    fn vet(&self, flags: &Flags) -> Result<Flags> {
        self.accept(flags.clone())
    }

    /// What the generator must leave out or spell otherwise.
    fn fit(&self, settings: Settings) -> Result<Fit> {
        Ok(Fit::exact(settings))
    }

    /// The passes that `pass` stands for, if it is a pipeline; else none.
    fn parts_of(&self, _pass: &PassFlag) -> Result<Vec<PassFlag>> {
        Ok(Vec::new())
    }

    /// Applies every oracle in full, and names the pass at fault.
    fn judge_with(&self, case: &Case, options: Options) -> Result<Verdict>;

    fn judge(&self, case: &Case) -> Result<Verdict> {
        self.judge_with(case, Options::default())
    }

    /// Like [`Self::judge`], with long runs of the program only if a failure of this kind may need them.
    fn judge_for(&self, case: &Case, kind: Kind) -> Result<Verdict> {
        let effort = if kind == Kind::WrongCode { Effort::Thorough } else { Effort::Brief };
        self.judge_with(case, Options { effort, ..Options::default() })
    }

    /// How many programs [`Self::judge_batch`] likes to get at once.
    fn batch_size(&self) -> usize;

    /// Quick verdicts, whose findings [`Self::judge`] must confirm; `None` for the programs that are put off. With no
    /// `flags`, each program runs its own pipeline.
    fn judge_batch(&self, programs: &[&Program], flags: Option<&Flags>) -> Result<Vec<Option<Verdict>>>;

    /// Which of `cases`, which share their flags, seem to show `wanted`; `None` for some that must be asked again.
    fn screen(&self, cases: &[Case], wanted: &Finding, _effort: Effort) -> Result<Vec<Option<bool>>> {
        cases.iter().map(|case| self.shows(case, wanted).map(Some)).collect()
    }

    /// A file for the compiler's own test suite, which fails as long as `case` does, or says `message`.
    fn test_file(&self, case: &Case, fault: &str, message: Option<&str>) -> Result<String>;

    fn shows(&self, case: &Case, wanted: &Finding) -> Result<bool> {
        Ok(self.judge_for(case, wanted.kind)?.finding().is_some_and(|found| found.is_same_as(wanted)))
    }
}

impl dyn Target + '_ {
    /// `case`, which was read from a file, with the user's `flags` if there are any, or else its own, vetted.
    pub fn prepare(&self, case: Case, flags: &[String]) -> Result<Case> {
        let flags = if flags.is_empty() { self.vet(&case.flags) } else { self.accept(Flags::parse(flags)) }?;
        Ok(Case { flags, ..case })
    }

    /// The passes in a list like `a,b{x=1}`, each of which the compiler must take.
    pub fn parse_passes(&self, list: &str) -> Result<Vec<PassFlag>> {
        let named = Flags::parse(&[format!("--pass-pipeline=builtin.module({list})")]);
        let flags = self.vet(&named)?;
        if flags.passes.is_empty() || flags.passes.len() < named.passes.len() {
            return Err(Diagnostic::unplaced(format!("'{list}' is no list of passes")));
        }
        self.tool().run("", &flags).map(|_| flags.passes)
    }

    /// `flags`, and the passes that its pipelines stand for.
    pub fn expand(&self, flags: &Flags) -> Result<Flags> {
        let mut all = flags.clone();
        for pass in &flags.passes {
            all.passes.extend(self.parts_of(pass)?);
        }
        Ok(all)
    }

    /// The passes of `flags`, with each pipeline replaced by its parts.
    pub fn stages(&self, flags: &Flags) -> Result<Vec<PassFlag>> {
        let mut stages = Vec::new();
        for pass in &flags.passes {
            let parts = self.parts_of(pass)?;
            stages.extend(if parts.is_empty() { vec![pass.clone()] } else { parts });
        }
        Ok(stages)
    }

    /// Judges `case` up to `runs` times, for a failure that comes only on some.
    pub fn judge_until_failure(&self, case: &Case, runs: usize, suspected: Kind) -> Result<Verdict> {
        let mut verdict = self.judge_for(case, suspected)?;
        for _ in 1..runs {
            if verdict.finding().is_some() {
                break;
            }
            verdict = self.judge_for(case, suspected)?;
        }
        Ok(verdict)
    }

    /// What the compiler prints for `case`, if its passes get through.
    pub fn compile(&self, case: &Case) -> Result<Option<String>> {
        Ok(self.tool().run(&case.program, &case.flags)?.output())
    }

    /// `case` as it is if we can read it, and else with the ops whose syntax only the tool knows in generic form.
    pub fn legible(&self, case: &Case) -> Result<Case> {
        if read_program(&case.program, true).is_ok() {
            return Ok(case.clone());
        }
        let generic = reread(&case.program, &case.flags, self.tool())?.output();
        let program = generic.and_then(|text| read_program(&text, true).ok());
        Ok(program.map_or_else(|| case.clone(), |ir| case.with_program(ir.to_string())))
    }

    /// An error if `flags` fail even on a program with nothing in it, so that their failure says nothing of any other.
    pub fn try_control(&self, flags: &Flags) -> Result<()> {
        const FUNCTION: &str = "func.func @f() {\n  return\n}\n";
        let has_functions = self.tool().run(FUNCTION, &flags.with_passes(&[]))?.output().is_some();
        let cause = match self.tool().run(if has_functions { FUNCTION } else { "module {\n}\n" }, flags)? {
            Run::Output(_) => return Ok(()),
            Run::Error(errors) => first_error(&errors).into(),
            Run::Failed(finding) => finding.signature.to_string(),
        };
        Err(Diagnostic::unplaced(format!(
            "`{} {flags}` fails even on an empty program: {cause}",
            self.name()
        )))
    }
}
