//! The comparison of meaning by both oracles: the symbolic checker, whose cost goes with ops, and the interpreter.
//!
//! A difference in a run is always a finding, which the checker locates. The checker alone reports one only where
//! no run has ruled it out. A function is left unjudged only if both give up.

use std::fmt;

use rustc_hash::FxHashMap;
use shakedown_core::interpret::{Cause, Trap};
use shakedown_core::syntax::Source;
use shakedown_core::{Diagnostic, Ir, Loc, Op};

use super::meaning::{self, Comparison, Effort, Standard};
use super::symbolic::{self, Fault, Outcome, Side};
use super::{Ending, Finding, Kind, Skipped, Symptom, Verdict, catch_panic};
use crate::contract::{Freedom, any_may};

/// The checker's steps for one trial, besides those that go with the size of the programs.
const THOROUGH_FUEL: u64 = 1 << 21;
const QUICK_FUEL: u64 = 1 << 12;

/// What an agreement rests on, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Run,
    Tried,
    Proved,
}

/// An error and its notes, at places in the input and the output, whose texts are not at hand yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remarks(Vec<Remark>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Remark {
    side: Side,
    loc: Loc,
    message: String,
}

/// A program, and where in which file it stands.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub lines_before: usize,
}

pub(super) struct Programs<'a> {
    pub standard: Standard,
    pub before: &'a Ir,
    pub after: &'a Ir,
    pub passes: &'a [&'a str],
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Run => "the same on the arguments that were run",
            Self::Tried => "the same for all contents, on the sizes and paths that were tried",
            Self::Proved => "proved for all inputs",
        })
    }
}

impl<'a> Text<'a> {
    pub fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, text, lines_before: 0 }
    }

    pub(super) fn render(&self, error: &Diagnostic) -> String {
        self.render_message(error.loc, "error", &error.message).trim_end().into()
    }

    fn render_message(&self, loc: Loc, severity: &str, message: &str) -> String {
        let text = "\n".repeat(self.lines_before) + self.text;
        let loc = loc.offset().map_or(loc, |offset| Loc::at(offset + self.lines_before));
        Source::new(self.name, &text).render_message(loc, severity, message)
    }
}

impl Verdict {
    /// Puts the remarks of its finding, with their lines in these texts, at the head of the detail.
    pub fn locate(&mut self, input: Text, output: Text) {
        let Ending::Failed(finding) = &mut self.ending else { return };
        let render = |(number, remark): (usize, Remark)| {
            let text = if remark.side == Side::Input { input } else { output };
            text.render_message(remark.loc, if number == 0 { "error" } else { "note" }, &remark.message)
        };
        let remarks: String =
            finding.remarks.take().into_iter().flat_map(|all| all.0).enumerate().map(render).collect();
        finding.detail.insert_str(0, &remarks);
    }

    /// Takes in what the comparison of one more pair of programs has shown, and has not.
    pub(super) fn absorb(&mut self, skipped: Vec<Skipped>, evidence: Option<Evidence>) {
        skipped.into_iter().for_each(|entry| Skipped::note(&mut self.skipped, entry.oracle, entry.reason));
        self.evidence = self.evidence.into_iter().chain(evidence).min();
    }
}

impl Programs<'_> {
    /// Notes in `verdict` what an agreement rests on, and which functions it leaves out.
    pub fn compare(
        &self,
        effort: Effort,
        allows_races: impl FnOnce() -> bool,
        verdict: &mut Verdict,
    ) -> Result<(), Finding> {
        let (runs, outcomes) = catch_panic(|| self.ask_both(effort))?;
        let mut skipped: Vec<Option<String>> = runs.skipped.iter().cloned().map(Some).collect();
        let (mut evidence, by_function) =
            (Evidence::Proved, FxHashMap::from_iter(outcomes.iter().map(|it| (it.0, &it.1))));
        for obstacle in &runs.obstacles {
            let line = &mut skipped[obstacle.line];
            match by_function.get(&obstacle.function) {
                // Of a function that always traps, anything can be proved.
                _ if matches!(obstacle.cause, Cause::Trap(_)) && !self.has_arguments(obstacle.function) => {}
                Some(Outcome::Proved | Outcome::Tried(_)) => *line = None,
                Some(Outcome::Undecided(why, _)) => {
                    line.iter_mut().for_each(|line| *line += &format!("; symbolically, {why}"))
                }
                _ => {}
            }
        }
        for (_, outcome) in &outcomes {
            evidence = evidence.min(match outcome {
                Outcome::Proved => Evidence::Proved,
                Outcome::Tried(_) => Evidence::Tried,
                _ => Evidence::Run,
            });
        }
        let mut finding = self.finding(&runs, &outcomes);
        if finding.take_if(|it| it.signature == Symptom::Race.into() && allows_races()).is_some() {
            skipped.push(Some("a race that check-parallel-regions=false allows".into()));
        }
        let skipped =
            skipped.into_iter().flatten().map(|reason| Skipped { oracle: Skipped::MEANING, reason });
        verdict.absorb(skipped.collect(), Some(if outcomes.is_empty() { Evidence::Run } else { evidence }));
        finding.map_or(Ok(()), Err)
    }

    /// A fuzzer asks the checker only about what is too much for the interpreter.
    fn ask_both(&self, effort: Effort) -> (Comparison, Vec<(Op, Outcome)>) {
        let Self { standard, before, after, passes } = *self;
        let run = |effort| meaning::compare_by(standard, before, after, passes, effort);
        if matches!(effort, Effort::Quick | Effort::Brief) {
            let runs = run(effort);
            let is_open = runs.difference.is_none()
                && runs.obstacles.iter().any(|it| !matches!(it.cause, Cause::Trap(_)));
            return (
                runs,
                if is_open { symbolic::check(before, after, passes, QUICK_FUEL) } else { Vec::new() },
            );
        }
        let outcomes = symbolic::check(before, after, passes, THOROUGH_FUEL);
        // Short runs still try what a proof leaves out, such as arguments that overlap.
        let is_proved = outcomes.iter().all(|(_, outcome)| *outcome == Outcome::Proved);
        (run(if is_proved && effort == Effort::Thorough { Effort::Brief } else { effort }), outcomes)
    }

    fn finding(&self, runs: &Comparison, outcomes: &[(Op, Outcome)]) -> Option<Finding> {
        if let Some(difference) = &runs.difference {
            let refuted = runs.witness.as_ref().map(|witness| witness.function);
            let fault = outcomes.iter().filter(|(function, _)| Some(*function) == refuted).find_map(
                |(_, outcome)| match outcome {
                    Outcome::Differs(fault) | Outcome::Undecided(_, Some(fault)) => Some(fault),
                    _ => None,
                },
            );
            let remarks = fault.map(|fault| self.remarks(fault));
            return Some(Finding {
                remarks,
                ..Finding::new(Kind::WrongCode, difference.symptom, &difference.detail)
            });
        }
        outcomes.iter().find_map(|(function, outcome)| {
            let Outcome::Differs(fault) = outcome else { return None };
            let obstacle = runs.obstacles.iter().find(|obstacle| obstacle.function == *function);
            // Such a pass may fit a private function to its calls.
            if !self.before.is_public(*function) && any_may(self.passes, Freedom::USE_CALLERS) {
                return None;
            }
            let how = match obstacle.map(|obstacle| obstacle.cause) {
                Some(Cause::Trap(_)) | None if !self.has_arguments(*function) => return None,
                Some(Cause::Trap(Trap::UndefinedUse)) => return None,
                Some(_) => "the interpreter cannot run it",
                None => "the arguments that the interpreter tried do not show it",
            };
            let name = self.before.symbol_name(*function).and_then(|name| self.before.as_str(name));
            let detail = format!("@{}: found symbolically; {how}", name.unwrap_or_default());
            Some(Finding {
                remarks: Some(self.remarks(fault)),
                ..Finding::new(Kind::WrongCode, fault.symptom, detail)
            })
        })
    }

    fn remarks(&self, fault: &Fault) -> Box<Remarks> {
        let remark = |(number, &symbolic::Remark { side, op, ref message }): (usize, &symbolic::Remark)| {
            let ir = if side == Side::Input { self.before } else { self.after };
            let message = if number == 0 { ir.error(op, message).message.clone() } else { message.clone() };
            Remark { side, loc: ir.loc(op), message }
        };
        Box::new(Remarks(fault.remarks.iter().enumerate().map(remark).collect()))
    }

    fn has_arguments(&self, function: Op) -> bool {
        !self.before.signature(function).inputs.is_empty()
    }
}
