//! The search that all kinds of shrinking share: it tries groups of edits, large groups first.
//!
//! A group that fails is split. Groups that succeed side by side are next tried together. Candidates are asked
//! about in batches on several threads, and one that has had its answer is never asked about again.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::thread;

use rustc_hash::FxHashMap;
use shakedown_core::Result;

use super::Predicate;
use crate::oracle::{Case, catch_panic, read_program};
use crate::standing::Standing;

/// A form of the case that can be edited.
pub trait Draft: Sized {
    type Edit: Clone;
    type Size: Ord;

    /// A copy with the edits made, unless it is no good. Edits that no longer apply are left out.
    fn edited(&self, edits: &[Self::Edit]) -> Option<Self>;
    fn size(&self) -> Self::Size;
    fn case(&self) -> &Case;
}

pub struct Search<'a> {
    pub best: Case,
    pub answered: usize,
    pub predicate: &'a dyn Predicate,
    jobs: usize,
    /// How many tries a candidate gets.
    attempts: usize,
    /// Whether the predicate's quick answers are not to be used.
    is_strict: bool,
    answers: FxHashMap<u64, bool>,
    /// Of the last best case that we could read.
    standing: Option<Standing>,
}

/// Into how many parts a group that fails is split.
const FAN_OUT: usize = 4;
/// Beyond this many bytes of programs, starting the tool is no longer what takes the time.
const MAX_BATCH_BYTES: usize = 64 << 10;

impl<'a> Search<'a> {
    pub fn new(case: Case, predicate: &'a dyn Predicate, jobs: usize, attempts: usize) -> Self {
        let answers = FxHashMap::from_iter([(fingerprint(&case), true)]);
        let standing = standing_of(&case);
        Self {
            standing,
            best: case,
            answered: 0,
            predicate,
            jobs: jobs.max(1),
            attempts,
            is_strict: false,
            answers,
        }
    }

    /// Whether the best case holds by the predicate's last word.
    pub fn is_confirmed(&self) -> Result<bool> {
        Ok(self.is_strict || self.holds_on_some_try(&self.best)?)
    }

    /// Forgets every quick yes.
    pub fn start_over_strictly(&mut self, case: Case) {
        self.answers.retain(|_, holds| !*holds);
        self.answers.insert(fingerprint(&case), true);
        self.is_strict = true;
        self.accept(case);
    }

    /// Makes `case` the best, whatever its size, if the predicate holds for it and its standing is no worse.
    pub fn adopt(&mut self, case: Case) -> Result<bool> {
        if !self.keeps_standing(&case) {
            return Ok(false);
        }
        self.ask(std::slice::from_ref(&case))?;
        let holds = self.answer(&case) == Some(true);
        if holds {
            self.accept(case);
        }
        Ok(holds)
    }

    /// Tries `edits` in a few large groups, then in ever smaller ones. Returns whether any helped.
    pub fn bisect<D: Draft>(&mut self, draft: &mut D, edits: &[D::Edit]) -> Result<bool> {
        self.sweep(draft, split(edits, 2 * FAN_OUT).collect())
    }

    /// Tries `edits` one by one. Returns whether any helped.
    pub fn try_each<D: Draft>(&mut self, draft: &mut D, edits: &[D::Edit]) -> Result<bool> {
        self.sweep(draft, split(edits, edits.len()).collect())
    }

    fn sweep<D: Draft>(&mut self, draft: &mut D, mut groups: VecDeque<Vec<D::Edit>>) -> Result<bool> {
        let mut has_shrunk = false;
        while !groups.is_empty() {
            let round = self.next_round(draft, &mut groups);
            self.ask(&round.iter().map(|(_, candidate)| candidate.case().clone()).collect::<Vec<_>>())?;
            let (mut winners, mut unanswered) = (Vec::new(), Vec::new());
            for (group, candidate) in round {
                match self.answer(candidate.case()) {
                    Some(true) if self.keeps_standing(candidate.case()) => winners.push((group, candidate)),
                    Some(_) => groups.extend(parts_of(&group)),
                    None => unanswered.push(group),
                }
            }
            unanswered.into_iter().rev().for_each(|group| groups.push_front(group));
            winners.sort_by_cached_key(|(_, candidate)| candidate.size());
            let mut winners = winners.into_iter();
            let Some((_, smallest)) = winners.next() else { continue };
            (*draft, has_shrunk) = (smallest, true);
            self.accept(draft.case().clone());
            let others: Vec<_> = winners.flat_map(|(group, _)| group).collect();
            if !others.is_empty() {
                groups.push_front(others);
            }
        }
        Ok(has_shrunk)
    }

    /// Takes groups until there are enough smaller candidates to keep every thread busy.
    fn next_round<D: Draft>(&self, draft: &D, groups: &mut VecDeque<Vec<D::Edit>>) -> Vec<(Vec<D::Edit>, D)> {
        let fitting = MAX_BATCH_BYTES / draft.case().program.len().max(1);
        let batch_size = if self.is_strict { 1 } else { self.predicate.batch_size().min(fitting).max(1) };
        let (mut round, size) = (Vec::<(_, D)>::new(), draft.size());
        while round.len() < self.jobs * batch_size
            && let Some(group) = groups.pop_front()
        {
            match draft.edited(&group) {
                Some(same) if same.case() == draft.case() => {}
                Some(candidate)
                    if candidate.size() < size
                        && self.answer(candidate.case()) != Some(false)
                        && round.iter().all(|(_, other)| other.case() != candidate.case()) =>
                {
                    round.push((group, candidate));
                }
                _ => groups.extend(parts_of(&group)),
            }
        }
        round
    }

    /// Gets answers for some of the `cases` that have none, sharing them out among the threads.
    fn ask(&mut self, cases: &[Case]) -> Result<()> {
        let open: Vec<Case> = cases.iter().filter(|case| self.answer(case).is_none()).cloned().collect();
        let batches: Vec<&[Case]> = open.chunks(open.len().div_ceil(self.jobs).max(1)).collect();
        let Some((first, others)) = batches.split_first() else { return Ok(()) };
        let this = &*self;
        let replies: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> =
                others.iter().map(|batch| scope.spawn(move || this.ask_batch(batch))).collect();
            let joined = threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            [this.ask_batch(first)].into_iter().chain(joined).collect()
        });
        for (batch, reply) in batches.iter().zip(replies) {
            for (case, holds) in batch.iter().zip(reply?).filter_map(|(case, answer)| Some((case, answer?))) {
                self.answers.insert(fingerprint(case), holds);
                self.answered += 1;
            }
        }
        Ok(())
    }

    fn ask_batch(&self, cases: &[Case]) -> Result<Vec<Option<bool>>> {
        if self.is_strict {
            return cases.iter().map(|case| self.holds_on_some_try(case).map(Some)).collect();
        }
        let mut answers = self.predicate.screen(cases)?;
        // A failure that comes only on some runs leaves each no in doubt.
        for _ in 1..self.attempts {
            let doubtful: Vec<usize> = (0..cases.len()).filter(|&at| answers[at] == Some(false)).collect();
            if doubtful.is_empty() || answers.contains(&Some(true)) {
                doubtful.into_iter().for_each(|at| answers[at] = None);
                break;
            }
            let again: Vec<Case> = doubtful.iter().map(|&at| cases[at].clone()).collect();
            for (at, answer) in doubtful.into_iter().zip(self.predicate.screen(&again)?) {
                answers[at] = answer.or(answers[at]);
            }
        }
        Ok(answers)
    }

    fn holds_on_some_try(&self, case: &Case) -> Result<bool> {
        let mut tries = (0..self.attempts).map(|_| self.predicate.holds(case));
        tries.find(|answer| *answer != Ok(false)).unwrap_or(Ok(false))
    }

    fn answer(&self, case: &Case) -> Option<bool> {
        self.answers.get(&fingerprint(case)).copied()
    }

    fn keeps_standing(&self, case: &Case) -> bool {
        let Some(best) = &self.standing else { return true };
        standing_of(case).is_none_or(|standing| standing.is_no_worse_than(best))
    }

    fn accept(&mut self, case: Case) {
        self.standing = standing_of(&case).or(self.standing.take());
        self.predicate.improved(&case);
        self.best = case;
    }
}

/// `None` for a program that we cannot read, or that does not verify.
fn standing_of(case: &Case) -> Option<Standing> {
    let ir = catch_panic(|| read_program(&case.program, true)).ok()?.ok()?;
    Some(Standing::of(&ir, &case.flags.passes))
}

fn fingerprint(case: &Case) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(case)
}

fn split<E: Clone>(edits: &[E], parts: usize) -> impl Iterator<Item = Vec<E>> {
    edits.chunks(edits.len().div_ceil(parts.max(1)).max(1)).map(<[E]>::to_vec)
}

/// What is left to try of a group that failed.
fn parts_of<E: Clone>(group: &[E]) -> impl Iterator<Item = Vec<E>> {
    split(if group.len() > 1 { group } else { &[] }, FAN_OUT)
}
