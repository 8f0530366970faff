//! What tells one finding from another, and which of them matters more.

use std::collections::BTreeSet;

use shakedown_engine::oracle::Kind;

use super::folder::Record;
use super::traits;

impl Record {
    /// One line that names the cause, as a file of known findings lists it.
    pub fn title(&self) -> String {
        let features: Vec<&str> = self.features.iter().map(String::as_str).collect();
        let features = if self.is_told_by_features() && !features.is_empty() {
            format!(" [{}]", features.join(", "))
        } else {
            String::new()
        };
        format!("{} in {}: {}{features}", self.kind, self.pass, self.signature)
    }

    /// A crash names its place in the code. The other kinds only say what went wrong, which many causes share.
    pub fn is_told_by_features(&self) -> bool {
        self.kind != Kind::Crash.name()
    }

    pub fn has_signature(&self, signature: &str) -> bool {
        // Whether a named frame follows the top ones depends on which thread crashed.
        let extends = |long: &str, short: &str| {
            long.strip_prefix(short).is_some_and(|rest| rest.is_empty() || rest.starts_with(" < "))
        };
        let is_alike = |known: &String| extends(known, signature) || extends(signature, known);
        is_alike(&self.signature) || self.other_signatures.iter().any(is_alike)
    }

    /// Whether both are most likely one fault.
    pub fn has_cause_of(&self, other: &Self) -> bool {
        let shares_signature = self.has_signature(&other.signature) || other.has_signature(&self.signature);
        let is = |kind: Kind| self.kind == kind.name();
        let overlaps = !self.features.is_disjoint(&other.features);
        if self.kind != other.kind || !(shares_signature || overlaps || self.is_overflow()) {
            return false;
        }
        let (own, others) = (self.gist(), other.gist());
        let is_related = is_nested(&own, &others) || is_nested(&self.features, &other.features);
        if self.pass != other.pass {
            // Passes share code, and many fold ops, so they die of the same things.
            let names_a_place = [self, other].iter().all(|record| record.signature.contains(" < "));
            return (is(Kind::Crash) || is(Kind::Hang))
                && shares_signature
                && (names_a_place || is_related && overlaps);
        }
        let is_same_oddity = own == others && own.iter().any(|feature| traits::is_rare(feature));
        let is_same_misuse = shares_signature && overlaps && self.signature.ends_with("-free");
        match () {
            // One wrong decision shows as a changed value, an undefined one, a race or a trap.
            () if is(Kind::WrongCode) && (own.is_empty() || others.is_empty()) => {
                own == others && shares_signature
            }
            () if is(Kind::WrongCode) => is_related || is_same_misuse,
            // Runaway recursion names whichever function the program sends it through.
            () if is(Kind::Crash) => {
                let is_same_overflow = is_related && self.is_overflow() && other.is_overflow();
                // A use after free dies somewhere else on each run, or not at all.
                let is_same_chance = overlaps && self.is_flaky() && other.is_flaky();
                let is_same_caller = overlaps && self.caller().is_some() && self.caller() == other.caller();
                shares_signature || is_same_oddity || is_same_overflow || is_same_chance || is_same_caller
            }
            () => shares_signature && is_related || is_same_oddity,
        }
    }

    /// Whether this shows its cause with less beside it than `other` does.
    pub fn is_plainer_than(&self, other: &Self) -> bool {
        self.features.len() < other.features.len()
            && self.features.is_subset(&other.features)
            && self.pass == other.pass
            && (other.is_flaky() || !self.is_flaky())
    }

    /// The features that most likely bring the fault about, where the others only make it visible.
    fn gist(&self) -> BTreeSet<String> {
        let telling: BTreeSet<String> =
            self.features.iter().filter(|feature| traits::is_telling(feature)).cloned().collect();
        if telling.is_empty() { self.features.clone() } else { telling }
    }

    fn is_flaky(&self) -> bool {
        self.reproduced.0 < self.reproduced.1
    }

    /// The frames below a top one that has no name, in which two offsets may well be one function.
    fn caller(&self) -> Option<&str> {
        Some(self.signature.split_once(" in ?")?.1.split_once(" < ")?.1)
    }

    fn is_overflow(&self) -> bool {
        self.signature.starts_with(crate::tool::STACK_OVERFLOW)
    }

    /// Sorts wrong code and ordinary valid input first, and odd or invalid input last.
    pub fn rank(&self) -> impl Ord + use<> {
        let kinds = [Kind::WrongCode, Kind::InvalidOutput, Kind::Crash, Kind::Hang];
        let kind = kinds.iter().position(|kind| kind.name() == self.kind).unwrap_or(kinds.len());
        (!self.input_valid, self.is_odd, kind, self.ops, self.id.clone())
    }
}

fn is_nested(a: &BTreeSet<String>, b: &BTreeSet<String>) -> bool {
    a.is_subset(b) || b.is_subset(a)
}

#[cfg(test)]
mod tests {
    use super::Record;

    /// Each is `kind|pass|signature|feature,feature`.
    fn are_one(first: &str, second: &str) -> bool {
        let [first, second] = [first, second].map(|line| {
            let [kind, pass, signature, features] = line.split('|').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let features = features.split_terminator(',').map(String::from).collect();
            Record {
                kind: kind.into(),
                pass: pass.into(),
                signature: signature.into(),
                features,
                ..Record::default()
            }
        });
        assert_eq!(first.has_cause_of(&second), second.has_cause_of(&first));
        first.has_cause_of(&second)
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
    fn crashes_are_told_by_their_frames_unless_they_need_the_same_oddity() {
        assert!(are_one("crash|p|SIGSEGV in f|branch", "crash|p|SIGSEGV in f < g|choice"));
        assert!(!are_one("crash|p|SIGSEGV in f|branch", "crash|p|SIGSEGV in g|branch"));
        assert!(are_one("crash|p|SIGSEGV in f|some-option", "crash|p|SIGSEGV in g|some-option"));
        assert!(are_one("crash|p|SIGSEGV in f < g|branch", "crash|q|SIGSEGV in f < g|choice"));
        assert!(!are_one("crash|p|SIGSEGV in f|branch", "crash|q|SIGSEGV in f|choice"));
        assert!(are_one("crash|p|SIGSEGV in ?054 < g|branch", "crash|p|SIGSEGV in ?057 < g|branch,choice"));
        assert!(are_one("hang|p|does not end|value cycle", "hang|q|does not end|value cycle"));
    }
}
