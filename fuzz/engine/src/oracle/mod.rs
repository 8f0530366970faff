//! The oracles: given a program, flags and a compiler, was the contract kept?
//!
//! Input that verifies must give either a located diagnostic, or output that verifies, survives printing and
//! parsing, and means the same. Other input must be rejected. Anything else is a [`Finding`].

mod case;
mod change;
mod comparison;
mod finding;
mod flags;
mod lower_with;
pub mod meaning;
pub mod native;
mod normalize;
mod outside;
mod own;
mod pair;
mod panics;
mod postconditions;
mod signature;
mod spelling;
mod steps;
pub mod symbolic;
mod text;
mod tool;

use shakedown_core::{Ir, Result};
use shakedown_passes::Pass;

use crate::contract::{self, Freedom};
pub use case::{CASE_SEPARATOR, Case, Promise, directive};
pub use change::Change;
pub use comparison::{Evidence, Remarks, Text};
pub use finding::{Ending, Finding, Kind, Skipped, Verdict};
pub use flags::{ALLOW_UNREGISTERED, Flags, PRINT_GENERIC, quote};
use meaning::Effort;
pub(crate) use normalize::is_scalar_type;
pub use normalize::normalize;
pub use outside::{Input, Judge, Oracles, Validity, screen};
pub use own::{judge_each, judge_ir, judge_quickly};
pub use pair::judge_pair;
pub use panics::catch_panic;
pub use shakedown_passes::pipeline::PassFlag;
pub use signature::{Signature, Symptom};
pub use spelling::check_spelling;
pub use text::{diff, read_program};
pub use tool::{NO_MESSAGE, Run, Tool, first_error, reread};

/// Whose passes are judged.
#[derive(Clone, Copy)]
pub enum Compiler<'a> {
    /// Ours, in this process. A hang or a stack overflow in them is not caught.
    Own,
    Outside(&'a dyn Tool),
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub effort: Effort,
    /// The file of the case, and how many of its lines come before that, for the places in a finding.
    pub file: &'a str,
    pub lines_before: usize,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { effort: Effort::Thorough, file: "<input>", lines_before: 0 }
    }
}

impl<'a> Options<'a> {
    fn text_of(self, case: &'a Case) -> Text<'a> {
        Text { name: self.file, text: &case.program, lines_before: self.lines_before }
    }
}

/// Applies every oracle to `case`. An error means that it could not be judged, as with an unknown pass.
pub fn judge(case: &Case, compiler: Compiler) -> Result<Verdict> {
    judge_with(case, compiler, Options::default())
}

pub fn judge_with(case: &Case, compiler: Compiler, options: Options) -> Result<Verdict> {
    match compiler {
        Compiler::Own => own::judge(case, options),
        Compiler::Outside(tool) => outside::judge(case, tool, options),
    }
}

/// The output of the passes of `case`, if they get through.
pub fn compile(case: &Case, compiler: Compiler) -> Result<Option<String>> {
    match compiler {
        Compiler::Own => own::compile(case),
        Compiler::Outside(tool) => Ok(tool.run(&case.program, &case.flags)?.output()),
    }
}

/// Compares a program before and after `passes`, and notes in `verdict` how much that showed.
pub fn check_meaning(
    before: &Ir,
    after: &Ir,
    passes: &[PassFlag],
    effort: Effort,
    verdict: &mut Verdict,
) -> Result<(), Finding> {
    check_meaning_by(meaning::Standard::Mlir, [before, after], passes, effort, verdict)
}

fn check_meaning_by(
    standard: meaning::Standard,
    [before, after]: [&Ir; 2],
    passes: &[PassFlag],
    effort: Effort,
    verdict: &mut Verdict,
) -> Result<(), Finding> {
    let names: Vec<&str> = passes.iter().map(|pass| pass.name.as_str()).collect();
    let allows_races = || passes.iter().any(|pass| pass.to_pass().is_ok_and(|pass| allows_races(&pass)));
    comparison::Programs { standard, before, after, passes: &names }.compare(effort, allows_races, verdict)
}

/// Whether the user has let parallel iterations share the buffers that they write to.
fn allows_races(pass: &Pass) -> bool {
    contract::of(pass.info.name).may(Freedom::BUFFERIZE) && !pass.options.flag("check-parallel-regions")
}
