//! What to make and run next, from what was seen. This is the only way back from findings to programs.
//!
//! A crash costs a new process, and a hang the whole time limit, so most programs that look like a frequent one are
//! left out. The cost for a program is linear in the number of known crashes and hangs.

mod aims;
mod schedule;
mod yields;

use std::collections::{BTreeMap, BTreeSet};

use shakedown_engine::oracle::Kind;

use crate::features::{Fingerprint, is_rare};
use crate::source::Plan;
use crate::store::Record;
pub use aims::Aims;
pub use schedule::{Novelty, Schedule};
pub use yields::Yields;

/// A crash is avoided once it has come this often, and from more than this share of the programs that look like it.
const HITS_BEFORE_AVOIDING: u64 = 2;
const AVOIDED_SHARE: f64 = 0.01;
/// One in this many of the programs that look like a known crash runs all the same, so that it hides no other.
const RUN_ONE_IN: u64 = 64;
/// A crash that nothing but its pass foretells is avoided less, or that pass would hardly be tested again.
const UNMARKED_AVOIDED_SHARE: f64 = 0.05;
const UNMARKED_RUN_ONE_IN: u64 = 4;
/// A hang costs about as much time as this many crashes.
const HANG_COST: u64 = 4;

pub struct Steering {
    next: Plan,
    end: u64,
    /// By the id of the finding.
    hazards: BTreeMap<String, Hazard>,
    pub yields: Yields,
    pub aims: Aims,
}

/// A known crash or hang.
#[derive(Default)]
struct Hazard {
    is_hang: bool,
    pass: String,
    /// Those of the reproducer's features that all programs with this crash or hang have had.
    marks: BTreeSet<String>,
    /// Of the programs that had all its marks in this run: how many, how many ran, how many hit.
    alike: u64,
    ran: u64,
    hit: u64,
}

impl Steering {
    pub fn new(first: Plan, batches: Option<u64>, known: &[Record], aims: Aims) -> Self {
        let end = first.number.saturating_add(batches.unwrap_or(u64::MAX));
        let mut steering =
            Self { next: first, end, hazards: BTreeMap::new(), yields: Yields::default(), aims };
        known.iter().for_each(|record| steering.note_finding(record));
        steering
    }

    pub fn next_plan(&mut self) -> Option<Plan> {
        let plan = self.next;
        self.next.number = self.end.min(plan.number.saturating_add(1));
        (plan.number < self.end).then(|| Plan { aim: self.aims.choose(plan), ..plan })
    }

    pub fn next_batch(&self) -> u64 {
        self.next.number
    }

    /// Whether to run a program. `suspect` is a feature that seems to make programs hang.
    pub fn admit(&mut self, program: &Fingerprint, suspect: Option<&str>) -> bool {
        if suspect.is_some_and(|feature| program.features.contains(feature)) {
            return false;
        }
        let mut is_admitted = true;
        for hazard in self.hazards_like(program) {
            hazard.alike += 1;
            is_admitted &= hazard.admits();
        }
        is_admitted
    }

    pub fn note_run(&mut self, program: &Fingerprint) {
        self.hazards_like(program).for_each(|hazard| hazard.ran += 1);
    }

    pub fn note_hit(&mut self, record: &Record, program: Option<&Fingerprint>) {
        let Some(hazard) = self.hazards.get_mut(&record.id) else { return };
        if let Some(program) = program
            && !program.has_all(&hazard.marks, &hazard.pass)
        {
            hazard.marks.retain(|mark| program.has(mark, &hazard.pass));
            (hazard.ran, hazard.hit) = (0, 0);
        }
        hazard.hit += 1;
    }

    pub fn note_finding(&mut self, Record { id, cause, .. }: &Record) {
        self.aims.note_finding(&cause.pass);
        if matches!(cause.kind, Kind::Crash | Kind::Hang) {
            let (is_hang, pass, marks) =
                (cause.kind == Kind::Hang, cause.pass.clone(), cause.features.clone());
            self.hazards.insert(id.clone(), Hazard { is_hang, pass, marks, ..Hazard::default() });
        }
    }

    fn hazards_like(&mut self, program: &Fingerprint) -> impl Iterator<Item = &mut Hazard> {
        self.hazards.values_mut().filter(|hazard| hazard.threatens(program))
    }
}

impl Hazard {
    /// Passes share the code that hangs on odd input, and to learn that of each would cost the time limit again.
    fn threatens(&self, program: &Fingerprint) -> bool {
        let is_shared = self.is_hang && self.marks.iter().any(|mark| is_rare(mark));
        is_shared && self.marks.is_subset(&program.features) || program.has_all(&self.marks, &self.pass)
    }

    fn admits(&self) -> bool {
        let (hits_before_avoiding, share, one_in) = if self.is_hang {
            (1, AVOIDED_SHARE / HANG_COST as f64, RUN_ONE_IN * HANG_COST)
        } else if self.marks.is_empty() {
            (HITS_BEFORE_AVOIDING, UNMARKED_AVOIDED_SHARE, UNMARKED_RUN_ONE_IN)
        } else {
            (HITS_BEFORE_AVOIDING, AVOIDED_SHARE, RUN_ONE_IN)
        };
        self.hit < hits_before_avoiding
            || (self.hit as f64) < share * self.ran as f64
            || self.alike.is_multiple_of(one_in)
    }
}

#[test]
fn a_hang_on_odd_input_is_avoided_in_every_pass() {
    let flags = shakedown_engine::oracle::Flags::parse(&["--other-pass"]);
    let program = Fingerprint { features: ["dead block", "scf.for"].map(String::from).into(), flags };
    let threatens = |is_hang, mark: &str| {
        Hazard { is_hang, pass: "cse".into(), marks: [mark.into()].into(), ..Hazard::default() }
            .threatens(&program)
    };
    assert_eq!(
        [threatens(true, "dead block"), threatens(true, "scf.for"), threatens(false, "dead block")],
        [true, false, false]
    );
}
