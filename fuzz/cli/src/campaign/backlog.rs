//! Failures that no known cause explains, waiting to be confirmed and reduced. One of those takes as long as
//! screening a thousand programs, so the order matters: kinds of failure that have led to new causes go first, and
//! among those the smallest program.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_engine::oracle::{Case, Finding, Flags, Kind};

use super::traits::ODDITIES;

/// How many suspicions with one signature wait; the largest programs make room.
const MOST_WAITING: usize = 64;
/// A signature is stale once it has led back to known causes this many times for each new one.
const STALE_AT: u64 = 3;
/// Reducing a hang costs about as much as waiting out this many.
const HANGS_WORTH_REDUCING: usize = 24;
const HANGS_TO_GUESS_FROM: usize = 3;
/// The share of the campaign's time up to which fresh and stale signatures are followed up.
const SHARE_FOR_FRESH: f64 = 0.75;
const SHARE_FOR_STALE: f64 = 0.35;

pub struct Suspicion {
    pub case: Case,
    pub finding: Finding,
    pub traits: BTreeSet<String>,
    /// The flags of the case, and the passes that its pipelines stand for.
    pub all_flags: Flags,
}

#[derive(Default)]
pub struct Backlog {
    lines: BTreeMap<(&'static str, String), Line>,
}

/// The suspicions of one kind and signature, and how following up earlier ones went.
#[derive(Default)]
struct Line {
    /// The largest first.
    waiting: Vec<Suspicion>,
    fruitful: u64,
    fruitless: u64,
}

impl Backlog {
    pub fn add(&mut self, suspicion: Suspicion) {
        let waiting = &mut self.line(&suspicion.finding).waiting;
        let size = suspicion.case.program.len();
        waiting.insert(waiting.partition_point(|other| other.case.program.len() >= size), suspicion);
        if waiting.len() > MOST_WAITING {
            waiting.remove(0);
        }
    }

    /// The most promising suspicion that is worth it when `share` of the time has gone into following up.
    pub fn take(&mut self, share: f64) -> Option<Suspicion> {
        self.take_best(|line| share < line.allowed_share())
    }

    /// Like [`Self::take`], at the end of a campaign that has time left.
    pub fn take_fresh(&mut self) -> Option<Suspicion> {
        self.take_best(|line| line.staleness() < STALE_AT)
    }

    fn take_best(&mut self, is_due: impl Fn(&Line) -> bool) -> Option<Suspicion> {
        let due = self.lines.values_mut().filter(|line| !line.waiting.is_empty() && is_due(line));
        due.min_by_key(|line| line.rank())?.waiting.pop()
    }

    /// What is odd about each of the programs that hang, while enough of them wait. Until they are reduced, this is
    /// the best guess at which others would hang.
    pub fn oddity_of_hangs(&self) -> Option<&'static str> {
        let hangs = || self.lines.values().filter(|line| line.is(Kind::Hang)).flat_map(|line| &line.waiting);
        let is_shared = |oddity: &&str| hangs().all(|hang| hang.traits.contains(*oddity));
        ODDITIES.into_iter().find(is_shared).filter(|_| hangs().count() >= HANGS_TO_GUESS_FROM)
    }

    pub fn note_outcome(&mut self, finding: &Finding, is_new: bool) {
        let line = self.line(finding);
        *if is_new { &mut line.fruitful } else { &mut line.fruitless } += 1;
    }

    fn line(&mut self, finding: &Finding) -> &mut Line {
        self.lines.entry((finding.kind.name(), finding.signature.to_string())).or_default()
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
        match () {
            () if self.is_urgent() => f64::INFINITY,
            () if self.staleness() < STALE_AT => SHARE_FOR_FRESH,
            () => SHARE_FOR_STALE,
        }
    }

    fn rank(&self) -> impl Ord + use<> {
        let size = self.waiting.last().map(|next| next.case.program.len());
        (!self.is_urgent(), self.staleness(), self.is(Kind::Hang), self.fruitful + self.fruitless > 0, size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suspicion(kind: Kind, signature: &str, program: &str) -> Suspicion {
        Suspicion {
            case: Case::new(program, Flags::default()),
            finding: Finding::new(kind, signature, ""),
            traits: BTreeSet::new(),
            all_flags: Flags::default(),
        }
    }

    fn take_all(backlog: &mut Backlog, share: f64) -> Vec<String> {
        std::iter::from_fn(|| backlog.take(share)).map(|taken| taken.case.program).collect()
    }

    #[test]
    fn crashes_go_first_and_then_small_programs() {
        let mut backlog = Backlog::default();
        backlog.add(suspicion(Kind::WrongCode, "race", "larger"));
        backlog.add(suspicion(Kind::WrongCode, "race", "small"));
        backlog.add(suspicion(Kind::Crash, "SIGSEGV", "the largest"));
        assert_eq!(take_all(&mut backlog, 0.0), ["the largest", "small", "larger"]);
    }

    #[test]
    fn hangs_that_share_an_oddity_give_a_guess() {
        let mut backlog = Backlog::default();
        for other in ["branch", "zero size", "choice"] {
            assert_eq!(backlog.oddity_of_hangs(), None);
            let traits = ["dead block", other].map(String::from).into();
            backlog.add(Suspicion { traits, ..suspicion(Kind::Hang, "does not end", "") });
        }
        assert_eq!(backlog.oddity_of_hangs(), Some("dead block"));
    }

    #[test]
    fn a_signature_that_led_nowhere_waits_for_spare_time() {
        let mut backlog = Backlog::default();
        let stale = suspicion(Kind::WrongCode, "race", "stale");
        (0..STALE_AT).for_each(|_| backlog.note_outcome(&stale.finding, false));
        backlog.add(stale);
        backlog.add(suspicion(Kind::WrongCode, "leak", "fresh"));
        backlog.add(suspicion(Kind::Crash, "SIGSEGV", "crash"));
        assert_eq!(take_all(&mut backlog, 0.9), ["crash"]);
        assert_eq!(take_all(&mut backlog, 0.5), ["fresh"]);
        assert_eq!(take_all(&mut backlog, 0.1), ["stale"]);
    }
}
