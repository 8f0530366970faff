//! The branches that one trial takes on conditions which are not known. Trials go through the paths depth first.

use super::super::Side;
use super::super::domain::{Head, Refiner, Term, Terms};
use super::{Machine, Run, unknown};
use shakedown_core::interpret::Trap;

/// A path with more choices is given up, as that of a loop which may never end.
const MOST_CHOICES: usize = 48;

#[derive(Clone, Default)]
pub struct Path {
    /// What the first choices are to be; the rest are false, which leaves a `while` loop.
    script: Vec<bool>,
    choices: Vec<(Term, bool)>,
    /// Whether the running program has met a choice, and one that arguments may not be able to make.
    has_branched: bool,
    is_doubtful: bool,
}

impl Path {
    /// The next path that has not been tried.
    pub fn next(&self) -> Option<Self> {
        let mut script: Vec<bool> = self.choices.iter().map(|choice| choice.1).collect();
        script.truncate(script.iter().rposition(|&choice| !choice)?);
        script.push(true);
        Some(Self { script, ..Self::default() })
    }

    pub fn choices(&self) -> &[(Term, bool)] {
        &self.choices
    }

    pub(super) fn rewind(&mut self) {
        (self.has_branched, self.is_doubtful) = (false, false);
    }

    pub(super) fn is_straight(&self) -> bool {
        !self.has_branched
    }

    pub(super) fn is_surely_taken(&self) -> bool {
        !self.is_doubtful
    }
}

impl Machine<'_> {
    /// Whether `condition` holds on this path.
    pub(super) fn decide(&mut self, condition: Term) -> Run<bool> {
        let terms = self.terms;
        match (terms.head(condition), terms.args(condition)) {
            (Head::Number(bits), _) => Ok(bits != 0),
            (Head::Undefined, _) => self.trap(Trap::UndefinedUse, "branches on an undefined value"),
            _ if terms.free_slots(condition) != 0 => {
                unknown("a choice of buffers or blocks that differs between iterations")
            }
            _ if !terms.burn() => unknown("a run this long"),
            (Head::Logic(logic), &[left, right]) => Ok(logic.apply(self.decide(left)?, self.decide(right)?)),
            (Head::Select, &[test, then, otherwise]) => {
                let chosen = if self.decide(test)? { then } else { otherwise };
                self.decide(chosen)
            }
            _ => self.choose(condition),
        }
    }

    fn choose(&mut self, condition: Term) -> Run<bool> {
        let (terms, path) = (self.terms, &mut self.path);
        let is_free = is_argument(terms, condition);
        path.has_branched = true;
        path.is_doubtful |= !is_free;
        let mut known = path.choices.iter().find(|choice| choice.0 == condition);
        if known.is_none() && self.side == Side::Output && !is_free {
            let mut refiner = Refiner::new(terms, &path.choices);
            known = path.choices.iter().find(|choice| refiner.refines(choice.0, condition));
            if known.is_none() {
                return unknown("a branch that only the output takes");
            }
        }
        if let Some(&(_, choice)) = known {
            return Ok(choice);
        } else if path.choices.len() == MOST_CHOICES {
            return unknown("this many branches on data");
        }
        let choice = path.script.get(path.choices.len()).copied().unwrap_or(false);
        path.choices.push((condition, choice));
        Ok(choice)
    }
}

/// Whether the caller picks this value, apart from all others.
fn is_argument(terms: &Terms, term: Term) -> bool {
    match (terms.head(term), terms.args(term)) {
        (Head::Load, [array, indices @ ..]) => terms.as_ints(indices).is_some() && is_argument(terms, *array),
        (head, _) => matches!(head, Head::Argument(_)),
    }
}
