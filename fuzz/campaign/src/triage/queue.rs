//! Failures that no known cause explains, waiting to be confirmed and reduced. One of those takes as long as
//! screening a thousand programs, so the order matters: kinds of failure that have led to new causes go first, and
//! among those the smallest program.

use std::collections::BTreeMap;

use shakedown_engine::oracle::{Kind, Signature};
use shakedown_engine::standing::CornerCase;
use shakedown_passes::PassInfo;

use super::Failure;

/// How many failures with one signature wait; the largest programs make room.
const MOST_WAITING: usize = 64;
/// A signature is stale once it has led back to known causes this many times for each new one.
const STALE_AT: u64 = 3;
/// Reducing a hang costs about as much as waiting out this many.
const HANGS_WORTH_REDUCING: usize = 24;
const HANGS_TO_GUESS_FROM: usize = 3;
/// The share of the campaign's time up to which fresh and stale signatures are followed up.
const SHARE_FOR_FRESH: f64 = 0.75;
const SHARE_FOR_STALE: f64 = 0.35;
/// The share up to which each of these kinds is. A hang is dear to reduce, and one pass that leaves its work half done
/// gives invalid output with dozens of messages.
const SHARES_OF_KINDS: [(Kind, f64); 2] = [(Kind::Hang, 0.04), (Kind::InvalidOutput, 0.1)];

#[derive(Default)]
pub struct Queue {
    /// How many of the campaign's seconds have gone into each kind.
    seconds: BTreeMap<Kind, f64>,
    lines: BTreeMap<(Kind, Signature, Option<String>), Line>,
}

/// The failures of one kind and signature, and how following up earlier ones went.
#[derive(Default)]
struct Line {
    /// The largest first.
    waiting: Vec<Failure>,
    fruitful: u64,
    fruitless: u64,
}

impl Queue {
    pub fn add(&mut self, failure: Failure) {
        let waiting = &mut self.line(&failure).waiting;
        let size = failure.case.program.len();
        waiting.insert(waiting.partition_point(|other| other.case.program.len() >= size), failure);
        if waiting.len() > MOST_WAITING {
            waiting.remove(0);
        }
    }

    /// The most promising failure that is worth it when `share` of `seconds` has gone into following up.
    pub fn take(&mut self, share: f64, seconds: f64) -> Option<Failure> {
        let is_spent = |&(kind, most): &(Kind, f64)| {
            self.seconds.get(&kind).is_some_and(|&spent| spent > most * seconds)
        };
        let spent: Vec<(Kind, f64)> = SHARES_OF_KINDS.into_iter().filter(is_spent).collect();
        self.take_best(|line| share < line.allowed_share() && !spent.iter().any(|&(kind, _)| line.is(kind)))
    }

    /// Like [`Self::take`], at the end of a campaign that has time left.
    pub fn take_fresh(&mut self) -> Option<Failure> {
        self.take_best(|line| line.staleness() < STALE_AT)
    }

    fn take_best(&mut self, is_due: impl Fn(&Line) -> bool) -> Option<Failure> {
        let due = self.lines.values_mut().filter(|line| !line.waiting.is_empty() && is_due(line));
        due.min_by_key(|line| line.rank())?.waiting.pop()
    }

    /// What is unusual about each of the programs that hang, while enough of them wait. Until they are reduced, this is
    /// the best guess at which others would hang.
    pub fn shared_by_hangs(&self) -> Option<&'static str> {
        let hangs = || self.lines.values().filter(|line| line.is(Kind::Hang)).flat_map(|line| &line.waiting);
        if hangs().count() < HANGS_TO_GUESS_FROM {
            return None;
        }
        CornerCase::STATIC
            .map(CornerCase::name)
            .into_iter()
            .find(|feature| hangs().all(|hang| hang.fingerprint.features.contains(*feature)))
    }

    pub fn note_outcome(&mut self, failure: &Failure, is_new: bool, seconds: f64) {
        *self.seconds.entry(failure.finding.kind).or_default() += seconds;
        let line = self.line(failure);
        *if is_new { &mut line.fruitful } else { &mut line.fruitless } += 1;
    }

    /// Wrong code looks the same in every pass, so each pass that we do not know has lines of its own for it.
    fn line(&mut self, Failure { finding, case, .. }: &Failure) -> &mut Line {
        let last = case
            .flags
            .passes
            .last()
            .filter(|pass| finding.kind == Kind::WrongCode && PassInfo::named(&pass.name).is_none());
        self.lines
            .entry((finding.kind, finding.signature.clone(), last.map(|pass| pass.name.clone())))
            .or_default()
    }
}

impl Line {
    fn staleness(&self) -> u64 {
        self.fruitless / (self.fruitful + 1)
    }

    fn is(&self, kind: Kind) -> bool {
        self.waiting.last().is_some_and(|next| next.finding.kind == kind)
    }

    /// Until a crash or hang is reduced, nothing steers away from it.
    fn is_urgent(&self) -> bool {
        self.staleness() == 0 && self.is(Kind::Crash)
            || self.is(Kind::Hang) && self.waiting.len() >= HANGS_WORTH_REDUCING
    }

    fn allowed_share(&self) -> f64 {
        if self.is_urgent() {
            f64::INFINITY
        } else if self.staleness() < STALE_AT {
            SHARE_FOR_FRESH
        } else {
            SHARE_FOR_STALE
        }
    }

    fn rank(&self) -> impl Ord + use<> {
        let size = self.waiting.last().map(|next| next.case.program.len());
        (!self.is_urgent(), self.staleness(), self.is(Kind::Hang), self.fruitful + self.fruitless > 0, size)
    }
}

#[cfg(test)]
mod tests {
    use shakedown_engine::oracle::{Case, Finding, Flags};

    use super::*;
    use crate::features::Fingerprint;

    fn failure(kind: Kind, signature: &str, program: &str) -> Failure {
        Failure {
            case: Case::new(program, Flags::default()),
            finding: Finding::new(kind, signature, ""),
            fingerprint: Fingerprint { features: Default::default(), flags: Flags::default() },
        }
    }

    fn take_all(queue: &mut Queue, share: f64) -> Vec<String> {
        std::iter::from_fn(|| queue.take(share, 1.0)).map(|taken| taken.case.program).collect()
    }

    #[test]
    fn crashes_go_first_and_then_small_programs() {
        let mut queue = Queue::default();
        queue.add(failure(Kind::WrongCode, "race", "larger"));
        queue.add(failure(Kind::WrongCode, "race", "small"));
        queue.add(failure(Kind::Crash, "SIGSEGV", "the largest"));
        assert_eq!(take_all(&mut queue, 0.0), ["the largest", "small", "larger"]);
    }

    #[test]
    fn invalid_output_leaves_time_for_other_kinds() {
        let mut queue = Queue::default();
        queue.note_outcome(&failure(Kind::InvalidOutput, "one message", ""), true, 0.5);
        queue.add(failure(Kind::InvalidOutput, "another", "waits"));
        queue.add(failure(Kind::WrongCode, "race", "goes on"));
        assert_eq!(take_all(&mut queue, 0.5), ["goes on"]);
        assert!(queue.take(0.05, 10.0).is_some());
    }

    #[test]
    fn hangs_that_share_a_rare_feature_give_a_guess() {
        let mut queue = Queue::default();
        for other in ["branch", "zero size", "choice"] {
            assert_eq!(queue.shared_by_hangs(), None);
            let mut hang = failure(Kind::Hang, "does not end", "");
            hang.fingerprint.features = ["dead block", other].map(String::from).into();
            queue.add(hang);
        }
        assert_eq!(queue.shared_by_hangs(), Some("dead block"));
    }

    #[test]
    fn a_signature_that_led_nowhere_waits_for_spare_time() {
        let mut queue = Queue::default();
        let stale = failure(Kind::WrongCode, "race", "stale");
        (0..STALE_AT).for_each(|_| queue.note_outcome(&stale, false, 0.0));
        queue.add(stale);
        queue.add(failure(Kind::WrongCode, "leak", "fresh"));
        queue.add(failure(Kind::Crash, "SIGSEGV", "crash"));
        assert_eq!(take_all(&mut queue, 0.9), ["crash"]);
        assert_eq!(take_all(&mut queue, 0.5), ["fresh"]);
        assert_eq!(take_all(&mut queue, 0.1), ["stale"]);
    }
}
