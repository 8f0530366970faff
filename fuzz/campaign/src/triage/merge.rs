//! Which findings are one fault.
//!
//! Having the same cause is not transitive: a reproducer that needs two ops is related to one with either, which are
//! not related to each other. So findings are ordered, the plainest first, and each joins the first earlier one that it
//! is related to and that stands for itself. Merging costs the number of findings times the number of causes.

use std::collections::BTreeSet;

use shakedown_engine::contract::upstream::lower_alike;
use shakedown_engine::oracle::{Finding, Kind, Signature};
use shakedown_engine::standing::CornerCase;

use crate::features::{self, Fingerprint};
use crate::store::{Cause, Record};

/// Wrong code that no native run has shown is reduced again when it has come this often.
const HITS_FOR_ANOTHER_NATIVE_RUN: [u64; 3] = [2, 8, 32];

/// One record for each cause, with what came with it. The result does not depend on the order of `findings`.
pub fn merge<T: Ord>(mut findings: Vec<(Record, T)>) -> Vec<(Record, T)> {
    // Records that are otherwise alike are ordered by all that they hold.
    let order = |record: &Record| (plainness(record), record.ops, format!("{record:?}"));
    findings.sort_by(|a, b| a.1.cmp(&b.1));
    findings.sort_by_cached_key(|(record, _)| order(record));
    let mut groups: Vec<((Record, T), Vec<Record>)> = Vec::new();
    for finding in findings {
        match groups.iter_mut().find(|((first, _), _)| is_same_cause(first, &finding.0)) {
            Some((_, others)) => others.push(finding.0),
            None => groups.push((finding, Vec::new())),
        }
    }
    for ((first, _), others) in &mut groups {
        for other in others {
            absorb(first, other);
            first.found_at = first.found_at.min(other.found_at);
        }
    }
    groups.into_iter().map(|(first, _)| first).collect()
}

/// Whether `known` accounts for `finding` on a program that is not reduced yet. What is no bug must hide none.
pub(super) fn explains(known: &Record, finding: &Finding, program: &Fingerprint) -> bool {
    let cause = &known.cause;
    known.outside_contract.is_none()
        && !may_be_plainer(known, program)
        && !(known.may_yet_be_confirmed() && HITS_FOR_ANOTHER_NATIVE_RUN.contains(&known.hits))
        && cause.kind == finding.kind
        && cause.has_signature(&finding.signature)
        && (program.runs(&cause.pass) || cause.kind == Kind::Crash && cause.signature.frames().len() > 1)
        && (!cause.is_told_by_features() || program.has_all(&cause.features, &cause.pass))
}

/// Whether `program` may give an odd finding an ordinary reproducer.
fn may_be_plainer(known: &Record, program: &Fingerprint) -> bool {
    let has_corner_case =
        |features: &BTreeSet<String>| CornerCase::STATIC.iter().any(|it| features.contains(it.name()));
    // What only a run can show, `program` may have as well, so it gets its chance less and less often.
    let is_due = has_corner_case(&known.cause.features) || known.hits.is_power_of_two();
    known.is_odd && known.input_valid && is_due && !has_corner_case(&program.features)
}

/// Whether `new` adds nothing to `known` in a running campaign.
pub(super) fn covers(known: &Record, new: &Record) -> bool {
    let is_unconfirmed = new.evidence.native.is_some() && new.confirmed_natively != Some(true);
    let is_better = if new.standing() != known.standing() || new.cause.pass != known.cause.pass {
        new.standing() < known.standing()
    } else if is_unconfirmed && known.confirmed_natively == Some(true) {
        false
    } else {
        known.may_yet_be_confirmed() && !is_unconfirmed || plainness(new) < plainness(known)
    };
    (known.id == new.id || is_same_cause(known, new)) && !is_better
}

/// Adds `new`, in the place and with the id of a record that it is a plainer form of.
pub(super) fn insert(records: &mut Vec<Record>, mut new: Record) -> &Record {
    if let Some(at) = records.iter().position(|old| old.id == new.id || is_same_cause(old, &new)) {
        let old = records.remove(at);
        absorb(&mut new, &old);
        (new.id, new.found_at) = (old.id, old.found_at);
    }
    records.push_mut(new)
}

pub(super) fn absorb(record: &mut Record, Record { hits, cause, .. }: &Record) {
    record.hits += hits;
    for signature in cause.other_signatures.iter().chain([&cause.signature]) {
        record.cause.add_signature(signature);
    }
}

/// Less for a reproducer that shows its cause with less beside it.
fn plainness(record: &Record) -> impl Ord + use<> {
    (record.standing(), record.is_flaky(), gist(&record.cause).len(), record.cause.features.len())
}

/// Whether both are most likely one fault.
pub fn is_same_cause(first: &Record, second: &Record) -> bool {
    let (a, b) = (&first.cause, &second.cause);
    let shares_signature = a.has_signature(&b.signature) || b.has_signature(&a.signature);
    let overlaps = !a.features.is_disjoint(&b.features);
    let both_overflow = a.signature.is_stack_overflow() && b.signature.is_stack_overflow();
    // A lowering that leaves a type or a scope behind gets one complaint from each op that meets it.
    if (a.kind, b.kind) == (Kind::InvalidOutput, Kind::InvalidOutput)
        && lower_alike(&a.pass, &b.pass)
        && a.signature.complaint() == b.signature.complaint()
    {
        return true;
    }
    if a.kind != b.kind || !(shares_signature || overlaps || both_overflow) {
        return false;
    }
    let (gist_a, gist_b) = (gist(a), gist(b));
    let is_related = is_nested(&gist_a, &gist_b) || is_nested(&a.features, &b.features);
    if a.pass != b.pass {
        // Passes share code, and many fold ops, so they die of the same things.
        let names_a_place = a.signature.frames().len() > 1 && b.signature.frames().len() > 1;
        let is_fatal = matches!(a.kind, Kind::Crash | Kind::Hang);
        let is_shared_pattern = a.kind == Kind::WrongCode && lower_alike(&a.pass, &b.pass) && is_related;
        return shares_signature
            && (is_shared_pattern || is_fatal && (names_a_place || is_related && overlaps));
    }
    let needs_same_rarity = gist_a == gist_b && gist_a.iter().any(|feature| features::is_rare(feature));
    match a.kind {
        Kind::WrongCode if gist_a.is_empty() || gist_b.is_empty() => gist_a == gist_b && shares_signature,
        // One wrong decision shows as a changed value, an undefined one, a race or a trap.
        Kind::WrongCode => is_related || shares_signature && overlaps && (is_bad_free(a) || is_bad_free(b)),
        Kind::Crash => {
            // Runaway recursion names whichever function the program sends it through.
            let is_same_overflow = is_related && both_overflow;
            // A use after free dies somewhere else on each run, or not at all.
            let is_same_chance = overlaps && first.is_flaky() && second.is_flaky();
            let callers = a.signature.callers_of_unnamed_frame();
            let is_same_caller =
                overlaps && callers.is_some() && callers == b.signature.callers_of_unnamed_frame();
            let is_same_damage =
                is_related && a.signature.is_in_later_walk() && b.signature.is_in_later_walk();
            shares_signature
                || needs_same_rarity
                || is_same_overflow
                || is_same_chance
                || is_same_caller
                || is_same_damage
        }
        _ => shares_signature && is_related || needs_same_rarity,
    }
}

fn is_bad_free(cause: &Cause) -> bool {
    matches!(cause.signature, Signature::WrongCode(symptom) if symptom.is_misuse_of_free())
}

/// The features that most likely bring the fault about, where the others only make it visible.
fn gist(cause: &Cause) -> BTreeSet<String> {
    let mut telling = cause.features.clone();
    telling.retain(|feature| features::is_telling(feature));
    if telling.is_empty() { cause.features.clone() } else { telling }
}

fn is_nested(a: &BTreeSet<String>, b: &BTreeSet<String>) -> bool {
    a.is_subset(b) || b.is_subset(a)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::store::{Native, NativeVerdict};

    /// From `kind|pass|signature|feature,feature`.
    fn record(line: &str) -> Record {
        let parts: Vec<&str> = line.split('|').collect();
        let features: Vec<&str> = parts[3].split_terminator(',').collect();
        let fields = serde_json::json!({
            "id": line, "kind": parts[0], "pass": parts[1], "signature": parts[2], "features": features, "hits": 1
        });
        serde_json::from_value(fields).unwrap()
    }

    fn are_one(first: &str, second: &str) -> bool {
        is_same_cause(&record(first), &record(second))
    }

    fn any_record() -> impl Strategy<Value = Record> {
        let heads = [
            "wrong-code|p|race",
            "wrong-code|p|double-free",
            "crash|p|SIGSEGV in f",
            "crash|q|SIGSEGV in f < g",
        ];
        let features = subsequence(vec!["affine.for", "scf.parallel", "dead block", "linalg"], 0..4);
        (select(heads.to_vec()), features, 1..4usize, 1..3usize, 0..9u8).prop_map(
            |(head, features, ops, tried, at)| {
                let record = record(&format!("{head}|{}", features.join(",")));
                Record { ops, reproduced: (1, tried), found_at: at.into(), ..record }
            },
        )
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn merging_does_not_depend_on_order_and_loses_no_hit(
            (given, shuffled) in prop::collection::vec((any_record(), 0..3), 0..10)
                .prop_flat_map(|given| (Just(given.clone()), Just(given).prop_shuffle()))
        ) {
            for ((a, _), (b, _)) in given.iter().zip(&shuffled) {
                prop_assert_eq!(is_same_cause(a, b), is_same_cause(b, a));
            }
            let (count, merged) = (given.len() as u64, merge(given));
            prop_assert_eq!(merged.iter().map(|(record, _)| record.hits).sum::<u64>(), count);
            prop_assert_eq!(format!("{merged:?}"), format!("{:?}", merge(shuffled)));
        }
    }

    #[test]
    fn a_reproducer_that_needs_two_causes_does_not_join_them() {
        let mut all = ["affine.for", "scf.parallel", "affine.for,scf.parallel"]
            .map(|features| record(&format!("wrong-code|p|race|{features}")));
        for _ in 0..all.len() {
            all.rotate_left(1);
            assert_eq!(merge(all.iter().map(|record| (record.clone(), ())).collect()).len(), 2);
            let mut running = Vec::new();
            for new in &all {
                if !running.iter().any(|known| covers(known, new)) {
                    insert(&mut running, new.clone());
                }
            }
            assert_eq!(running.len(), 2);
        }
    }

    #[test]
    fn what_is_outside_the_contract_is_accepted_and_hides_no_bug() {
        let bug = record("wrong-code|p|race|affine.for,dead block");
        let excused =
            Record { outside_contract: Some("a rule".into()), ..record("wrong-code|p|race|affine.for") };
        assert!(covers(&bug, &excused) && !covers(&excused, &bug));
        let accepted = crate::triage::Known::default();
        assert!(accepted.covers(&excused) && !accepted.covers(&merge(vec![(excused, ()), (bug, ())])[0].0));
    }

    #[test]
    fn a_hit_on_ordinary_input_replaces_an_odd_finding() {
        let valid = |line| Record { input_valid: true, ..record(line) };
        let odd = Record { is_odd: true, ..valid("crash|p|SIGSEGV in f|dead block") };
        let program = |feature: &str| Fingerprint {
            features: [feature.into()].into(),
            flags: shakedown_engine::oracle::Flags::parse(&["--pp"]),
        };
        assert!(may_be_plainer(&odd, &program("branch")) && !may_be_plainer(&odd, &program("zero size")));
        let ordinary = valid("crash|p|SIGSEGV in f|branch,choice,scf.while");
        assert!(!covers(&odd, &ordinary) && covers(&ordinary, &odd));
        let mut records = vec![odd];
        insert(&mut records, ordinary);
        assert!(matches!(&records[..], [only] if only.is_ordinary() && only.hits == 2));
    }

    #[test]
    fn a_reproducer_that_fails_natively_replaces_one_that_does_not() {
        let ran = |features, verdict: NativeVerdict| {
            let mut record = record(&format!("wrong-code|p|changed-value|{features}"));
            record.evidence.native = Some(Native { verdict, ..Native::default() });
            Record { confirmed_natively: verdict.confirms(), ..record }
        };
        let silent = ran("scf.for", NativeVerdict::Silent);
        let confirmed = ran("scf.for,linalg", NativeVerdict::Confirmed);
        assert!(!covers(&silent, &confirmed) && covers(&confirmed, &silent));
        assert!(covers(&silent, &ran("scf.for,linalg", NativeVerdict::Silent)));
    }

    #[test]
    fn wrong_code_is_told_by_what_brings_it_about() {
        let in_loop = "wrong-code|p|changed-value|affine.for,linalg";
        assert!(are_one(in_loop, "wrong-code|p|race|affine.for,tensor.insert_slice"));
        assert!(!are_one(in_loop, "wrong-code|p|changed-value|scf.parallel,linalg"));
        assert!(!are_one(in_loop, "wrong-code|q|changed-value|affine.for,linalg"));
        assert!(!are_one(in_loop, "wrong-code|p|changed-value|"));
    }

    #[test]
    fn what_one_pass_leaves_broken_is_one_cause_wherever_it_shows() {
        let invalid = |pass, message| format!("invalid-output|{pass}|{message}|");
        let (add, cast) = ("'x.add' op operand N must be small", "'x.cast' op result N must be small");
        assert!(are_one(&invalid("a-to-x", add), &invalid("b-to-x", cast)));
        assert!(!are_one(&invalid("a-to-x", add), &invalid("a-to-y", cast)));
        assert!(!are_one(&invalid("canonicalize", add), &invalid("canonicalize", cast)));
        let verifying = "crash|p|SIGSEGV in A::verifyInvariantsImpl|scf.for";
        assert!(are_one(verifying, "crash|p|SIGSEGV in AsmPrinter::print|scf.for,func.call"));
        assert!(!are_one(verifying, "crash|p|SIGSEGV in AsmPrinter::print|scf.while,func.call"));
    }

    #[test]
    fn crashes_are_told_by_their_frames_unless_they_need_the_same_corner_case() {
        assert!(are_one("crash|p|SIGSEGV in f|branch", "crash|p|SIGSEGV in f < g|choice"));
        assert!(!are_one("crash|p|SIGSEGV in f|branch", "crash|p|SIGSEGV in g|branch"));
        assert!(are_one("crash|p|SIGSEGV in f|some-option", "crash|p|SIGSEGV in g|some-option"));
        assert!(are_one("crash|p|SIGSEGV in f < g|branch", "crash|q|SIGSEGV in f < g|choice"));
        assert!(!are_one("crash|p|SIGSEGV in f|branch", "crash|q|SIGSEGV in f|choice"));
        assert!(are_one("crash|p|SIGSEGV in ?054 < g|branch", "crash|p|SIGSEGV in ?057 < g|branch,choice"));
        assert!(are_one("hang|p|does not end|value cycle", "hang|q|does not end|value cycle"));
    }
}
