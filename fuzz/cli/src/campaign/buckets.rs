//! The causes found so far, and what they say about further programs: which failure is old news, and which
//! program would most likely only show it again.

use std::collections::BTreeSet;

use shakedown_engine::generate::Program;
use shakedown_engine::oracle::{Finding, Flags, Kind};

use super::folder::Record;
use super::traits;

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

pub struct Buckets {
    buckets: Vec<Bucket>,
}

struct Bucket {
    record: Record,
    is_saved: bool,
    /// Those of the record's features that all programs with this crash or hang have had.
    marks: BTreeSet<String>,
    /// Of the programs that had all its features since this sitting began: how many, how many ran, how many hit.
    alike: u64,
    ran: u64,
    hit: u64,
}

/// What is known of a program before it runs.
pub struct Looks<'a> {
    pub traits: BTreeSet<&'a str>,
    pub flags: &'a Flags,
}

impl Buckets {
    pub fn new(records: Vec<Record>) -> Self {
        Self { buckets: records.into_iter().map(Bucket::new).collect() }
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.buckets.iter().map(|bucket| &bucket.record)
    }

    /// The records that changed since the last call.
    pub fn take_unsaved(&mut self) -> impl Iterator<Item = &Record> {
        self.buckets
            .iter_mut()
            .filter_map(|bucket| (!std::mem::replace(&mut bucket.is_saved, true)).then_some(&bucket.record))
    }

    /// Whether to run a program. A crash costs a new process, and a hang the whole time limit.
    pub fn admit(&mut self, looks: &Looks) -> bool {
        let mut is_admitted = true;
        for bucket in self.costly_like(looks) {
            bucket.alike += 1;
            is_admitted &= bucket.admits();
        }
        is_admitted
    }

    pub fn note_run(&mut self, looks: &Looks) {
        self.costly_like(looks).for_each(|bucket| bucket.ran += 1);
    }

    fn costly_like(&mut self, looks: &Looks) -> impl Iterator<Item = &mut Bucket> {
        self.buckets
            .iter_mut()
            .filter(|bucket| bucket.is_costly() && looks.has_all(&bucket.marks, &bucket.record))
    }

    /// Counts `finding` as a hit if a known cause explains it.
    pub fn explain(&mut self, finding: &Finding, looks: &Looks) -> bool {
        let explains = |bucket: &&mut Bucket| {
            let record = &bucket.record;
            record.kind == finding.kind.name()
                && record.has_signature(&finding.signature.to_string())
                && looks.runs_pass_of(record)
                && (!record.is_told_by_features() || looks.has_all(&record.features, record))
        };
        let Some(bucket) = self.buckets.iter_mut().find(explains) else { return false };
        if !looks.has_all(&bucket.marks, &bucket.record) {
            bucket.marks.retain(|mark| looks.has(mark, &bucket.record));
            (bucket.ran, bucket.hit) = (0, 0);
        }
        bucket.count_hit();
        true
    }

    /// Counts `new` as a hit if its cause is known, and has as plain a reproducer already.
    pub fn merge(&mut self, new: &Record) -> bool {
        let is_as_good =
            |bucket: &&mut Bucket| bucket.has_cause_of(new) && !new.is_plainer_than(&bucket.record);
        let Some(bucket) = self.buckets.iter_mut().find(is_as_good) else { return false };
        bucket.count_hit();
        if !bucket.record.has_signature(&new.signature) {
            bucket.record.other_signatures.insert(new.signature.clone());
        }
        true
    }

    /// The record that `new` is a plainer form of.
    pub fn outdone_by(&self, new: &Record) -> Option<&Record> {
        self.buckets.iter().find(|bucket| bucket.has_cause_of(new)).map(|bucket| &bucket.record)
    }

    /// Adds a record, or replaces the one with its id.
    pub fn add(&mut self, record: Record) {
        self.buckets.retain(|bucket| bucket.record.id != record.id);
        self.buckets.push(Bucket::new(record));
    }
}

impl Bucket {
    fn new(record: Record) -> Self {
        Self { marks: record.features.clone(), record, is_saved: true, alike: 0, ran: 0, hit: 0 }
    }

    fn has_cause_of(&self, new: &Record) -> bool {
        self.record.id == new.id || self.record.has_cause_of(new)
    }

    fn count_hit(&mut self) {
        self.record.hits += 1;
        self.hit += 1;
        self.is_saved = false;
    }

    fn is_hang(&self) -> bool {
        self.record.kind == Kind::Hang.name()
    }

    fn is_costly(&self) -> bool {
        self.is_hang() || self.record.kind == Kind::Crash.name()
    }

    fn admits(&self) -> bool {
        let (hits_before_avoiding, share, one_in) = match self.is_hang() {
            true => (1, AVOIDED_SHARE / HANG_COST as f64, RUN_ONE_IN * HANG_COST),
            false if self.marks.is_empty() => {
                (HITS_BEFORE_AVOIDING, UNMARKED_AVOIDED_SHARE, UNMARKED_RUN_ONE_IN)
            }
            false => (HITS_BEFORE_AVOIDING, AVOIDED_SHARE, RUN_ONE_IN),
        };
        self.hit < hits_before_avoiding
            || (self.hit as f64) < share * self.ran as f64
            || self.alike.is_multiple_of(one_in)
    }
}

impl<'a> Looks<'a> {
    pub fn new(program: &'a Program, flags: &'a Flags) -> Self {
        Self { traits: traits::of_program(&program.ir), flags }
    }

    fn runs_pass_of(&self, record: &Record) -> bool {
        record.pass == Finding::NO_PASS || self.flags.passes.iter().any(|pass| pass.name == record.pass)
    }

    fn has(&self, feature: &str, record: &Record) -> bool {
        self.traits.contains(feature)
            || traits::of_flags(self.flags, &record.pass).any(|option| option == feature)
    }

    fn has_all(&self, features: &BTreeSet<String>, record: &Record) -> bool {
        self.runs_pass_of(record) && features.iter().all(|feature| self.has(feature, record))
    }
}
