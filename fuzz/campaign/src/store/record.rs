//! One finding as `finding.json` has it.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use shakedown_engine::oracle::{Case, Finding, Kind, Signature, read_program};
use shakedown_engine::reduce::{MAX_TRIALS, count_ops};
use shakedown_engine::standing::Standing;

use super::{Evidence, FORMAT, NativeVerdict, Reference};
use crate::features;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Record {
    pub format: u32,
    pub id: String,
    #[serde(flatten)]
    pub cause: Cause,
    pub input_valid: bool,
    pub hits: u64,
    pub detail: String,
    pub ops: usize,
    /// Whether the input has what real programs seldom do, such as dead blocks or unranked types.
    pub is_odd: bool,
    /// Their names, which folders of version 0.1.0 lack.
    pub corner_cases: BTreeSet<String>,
    /// The rule of upstream's that the input breaks, if any, so that this is no bug.
    pub outside_contract: Option<String>,
    /// In how many of how many runs the reproducer failed.
    pub reproduced: (usize, usize),
    /// Whether native execution showed the wrong code too; absent if that could not be tried.
    pub confirmed_natively: Option<bool>,
    /// Seconds into the campaign.
    pub found_at: f64,
    /// How long it took to confirm and reduce the failure, and to gather the evidence.
    pub triage_seconds: f64,
    pub evidence: Evidence,
    pub reference: Option<Reference>,
}

/// What tells one finding from another. It displays as the title that a file of known findings lists.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "StoredCause", into = "StoredCause")]
pub struct Cause {
    pub kind: Kind,
    pub pass: String,
    pub signature: Signature,
    /// Those that turned out to have this cause too.
    pub other_signatures: BTreeSet<Signature>,
    /// The ops and options that the reproducer needs.
    pub features: BTreeSet<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct StoredCause {
    kind: String,
    pass: String,
    signature: String,
    other_signatures: BTreeSet<String>,
    features: BTreeSet<String>,
}

impl Record {
    /// Describes `finding` by its reduced `case`.
    pub fn new(case: &Case, finding: &Finding) -> Self {
        let program = read_program(&case.program, true).ok();
        let of_program = program
            .iter()
            .flat_map(|ir| features::of_program(ir, &case.flags))
            .filter(|feature| features::bears_on(feature, finding));
        let features =
            of_program.chain(features::of_flags(&case.flags, &finding.pass)).map(String::from).collect();
        let Finding { kind, pass, signature, detail, input_valid, exemption, .. } = finding.clone();
        let cause = Cause { kind, pass, signature, other_signatures: BTreeSet::new(), features };
        let corner_cases = program
            .map(|ir| features::to_tool(Standing::of(&ir, &[]).corner_cases, &case.flags))
            .unwrap_or_default();
        // FNV-1a, which unlike the standard hasher is the same in every build.
        let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Self {
            format: FORMAT,
            id: format!("{kind}-{:08x}", cause.to_string().bytes().fold(0x811c_9dc5, mix)),
            is_odd: !corner_cases.is_empty(),
            corner_cases: corner_cases.iter().map(|corner_case| corner_case.name().into()).collect(),
            cause,
            input_valid,
            hits: 1,
            outside_contract: exemption.map(|rule| rule.to_string()),
            detail,
            ops: count_ops(&case.program).unwrap_or_default(),
            ..Self::default()
        }
    }

    pub fn is_flaky(&self) -> bool {
        self.reproduced.0 < self.reproduced.1
    }

    /// Some crashes come only on some runs, so it takes several clean ones, and more for a finding that was flaky.
    pub fn runs_to_call_fixed(&self) -> usize {
        const RUNS: usize = 5;
        let (failed, tried) = self.reproduced;
        RUNS * tried.div_ceil(failed.max(1)).clamp(1, MAX_TRIALS)
    }

    /// Whether a native run has not shown this wrong code, but might on another reproducer.
    pub fn may_yet_be_confirmed(&self) -> bool {
        let verdict = self.evidence.native.as_ref().map(|native| native.verdict);
        matches!(verdict, Some(NativeVerdict::Silent | NativeVerdict::NotLowered))
            && matches!(self.cause.signature, Signature::WrongCode(symptom) if symptom.can_show_natively())
            && self.outside_contract.is_none()
    }

    pub fn is_in_reference(&self) -> bool {
        self.reference.as_ref().is_some_and(|reference| reference.fails == Some(true))
    }

    /// The order of [`Standing`], with invalid input after odd input. Less is better.
    pub fn standing(&self) -> impl Ord + use<> {
        (self.outside_contract.is_some(), !self.input_valid, self.is_odd)
    }

    pub fn is_ordinary(&self) -> bool {
        self.outside_contract.is_none() && self.input_valid && !self.is_odd
    }

    /// Sorts by standing, and within that wrong code first, above all if a native run has shown it.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.standing(), self.cause.kind, self.confirmed_natively != Some(true), self.ops, self.id.clone())
    }
}

impl Cause {
    /// The cause that displays as `title`.
    pub fn from_title(title: &str) -> Option<Self> {
        let ((kind, pass), rest) =
            title.split_once(": ").and_then(|(head, rest)| Some((head.split_once(" in ")?, rest)))?;
        let listed = rest.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["));
        let (signature, features) = listed.filter(|_| kind != Kind::Crash.name()).unwrap_or((rest, ""));
        let (kind, pass, signature) = (kind.into(), pass.into(), signature.into());
        let features = features.split_terminator(", ").map(String::from).collect();
        StoredCause { kind, pass, signature, features, other_signatures: BTreeSet::new() }.try_into().ok()
    }

    /// A crash names its place in the code. The other kinds only say what went wrong, which many causes share.
    pub fn is_told_by_features(&self) -> bool {
        self.kind != Kind::Crash
    }

    pub fn has_signature(&self, signature: &Signature) -> bool {
        self.signature.is_alike(signature)
            || self.other_signatures.iter().any(|other| other.is_alike(signature))
    }

    pub fn add_signature(&mut self, signature: &Signature) {
        if !self.has_signature(signature) {
            self.other_signatures.insert(signature.clone());
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}: {}", self.kind, self.pass, self.signature)?;
        if self.is_told_by_features() && !self.features.is_empty() {
            write!(f, " [{}]", Vec::from_iter(self.features.iter().map(String::as_str)).join(", "))?;
        }
        Ok(())
    }
}

impl Default for Cause {
    fn default() -> Self {
        let (other_signatures, features) = Default::default();
        Self {
            kind: Kind::Crash,
            pass: Finding::NO_PASS.into(),
            signature: "".into(),
            other_signatures,
            features,
        }
    }
}

impl TryFrom<StoredCause> for Cause {
    type Error = String;

    fn try_from(
        StoredCause { kind, pass, signature, other_signatures, features }: StoredCause,
    ) -> Result<Self, String> {
        let kind = Kind::named(&kind).ok_or_else(|| format!("no finding is of the kind '{kind}'"))?;
        let read = |text: &String| Signature::from_stored(kind, text);
        let other_signatures = other_signatures.iter().map(read).collect();
        Ok(Self { kind, pass, signature: read(&signature), other_signatures, features })
    }
}

impl From<Cause> for StoredCause {
    fn from(Cause { kind, pass, signature, other_signatures, features }: Cause) -> Self {
        let other_signatures = other_signatures.iter().map(Signature::to_string).collect();
        Self { kind: kind.to_string(), pass, signature: signature.to_string(), other_signatures, features }
    }
}
