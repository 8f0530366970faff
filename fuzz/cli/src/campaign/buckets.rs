//! The causes found so far, and what they say about further programs: which failure is old news, and which
//! program would most likely only show it again.

use std::collections::BTreeSet;

use shakedown_engine::oracle::{Finding, Flags, Kind};

use super::folder::Record;
use super::traits;

/// A crash is avoided once it has come this often, and from more than this share of the programs that look like it.
const HITS_BEFORE_AVOIDING: u64 = 3;
const AVOIDED_SHARE: f64 = 0.04;
/// One in this many of the programs that look like a known crash runs all the same, so that it hides no other.
const RUN_ONE_IN: u64 = 16;
const RUN_ONE_HANG_IN: u64 = 512;
/// After so many reductions that led back to known causes, a signature gets another only at each doubling of its hits.
const FRUITLESS_REDUCTIONS: u64 = 3;

#[derive(Default)]
pub struct Buckets {
    buckets: Vec<Bucket>,
    /// For each kind and signature: how often it was unexplained, and how often reducing it gave nothing new.
    attempts: std::collections::HashMap<(Kind, String), (u64, u64)>,
}

struct Bucket {
    record: Record,
    is_saved: bool,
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
        let bucket = |record| Bucket { record, is_saved: true, alike: 0, ran: 0, hit: 0 };
        Self { buckets: records.into_iter().map(bucket).collect(), ..Self::default() }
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
        let mut alike: Vec<&mut Bucket> = self
            .buckets
            .iter_mut()
            .filter(|bucket| bucket.is_costly() && looks.resembles(&bucket.record))
            .collect();
        alike.iter_mut().for_each(|bucket| bucket.alike += 1);
        let is_admitted = alike.iter().all(|bucket| bucket.admits());
        alike.iter_mut().for_each(|bucket| bucket.ran += u64::from(is_admitted));
        is_admitted
    }

    /// Counts `finding` as a hit if a known cause explains it.
    pub fn explain(&mut self, finding: &Finding, looks: &Looks) -> bool {
        let explains = |bucket: &&mut Bucket| {
            let record = &bucket.record;
            record.kind == finding.kind.name()
                && record.has_signature(&finding.signature)
                && looks.runs_pass_of(record)
                && (!record.is_told_by_features() || looks.resembles(record))
        };
        self.buckets.iter_mut().find(explains).map(Bucket::count_hit).is_some()
    }

    /// Whether an unexplained `finding` is worth confirming and reducing.
    pub fn is_promising(&mut self, finding: &Finding) -> bool {
        let (seen, fruitless) = self.attempts.entry((finding.kind, finding.signature.clone())).or_default();
        *seen += 1;
        *fruitless < FRUITLESS_REDUCTIONS || seen.is_power_of_two()
    }

    pub fn note_fruitless(&mut self, finding: &Finding) {
        self.attempts.entry((finding.kind, finding.signature.clone())).or_default().1 += 1;
    }

    /// Counts `new` as a hit if its cause is known.
    pub fn merge(&mut self, new: &Record) -> bool {
        let Some(bucket) = self
            .buckets
            .iter_mut()
            .find(|bucket| bucket.record.id == new.id || bucket.record.has_cause_of(new))
        else {
            return false;
        };
        bucket.count_hit();
        if !bucket.record.has_signature(&new.signature) {
            bucket.record.other_signatures.insert(new.signature.clone());
        }
        true
    }

    pub fn add(&mut self, record: Record) {
        self.buckets.push(Bucket { record, is_saved: true, alike: 0, ran: 0, hit: 1 });
    }
}

impl Bucket {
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
        let rate = self.hit as f64 / self.ran.max(1) as f64;
        match self.is_hang() {
            true => rate * RUN_ONE_HANG_IN as f64 <= 1.0 || self.alike.is_multiple_of(RUN_ONE_HANG_IN),
            false => {
                self.hit < HITS_BEFORE_AVOIDING
                    || rate < AVOIDED_SHARE
                    || self.alike.is_multiple_of(RUN_ONE_IN)
            }
        }
    }
}

impl Looks<'_> {
    fn runs_pass_of(&self, record: &Record) -> bool {
        record.pass == Finding::NO_PASS || self.flags.passes.iter().any(|pass| pass.name == record.pass)
    }

    fn resembles(&self, record: &Record) -> bool {
        let has = |feature: &String| {
            self.traits.contains(feature.as_str())
                || traits::of_flags(self.flags, &record.pass).any(|option| option == feature)
        };
        self.runs_pass_of(record) && record.features.iter().all(has)
    }
}
