//! What the oracles conclude about one case.

use std::fmt;

use shakedown_core::Diagnostic;

use super::{Change, Evidence, Remarks, Signature, normalize};
use crate::contract::Exemption;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub ending: Ending,
    /// The oracles that could not be applied, though the run got as far as them.
    pub skipped: Vec<Skipped>,
    /// What the comparisons of meaning rest on, at the least; `None` if none was made.
    pub evidence: Option<Evidence>,
    /// Known only for a quick verdict on another tool's output.
    pub change: Option<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The input does not parse or verify.
    Rejected(Diagnostic),
    /// A pass ended with a diagnostic.
    Refused(Diagnostic),
    /// There is output, and no oracle faults it.
    Compiled,
    Failed(Finding),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub oracle: &'static str,
    pub reason: String,
}

/// A breach of the contract.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: Kind,
    /// The pass at fault, or [`Finding::NO_PASS`].
    pub pass: String,
    pub signature: Signature,
    /// The evidence, for a person: a stack, the verifier's message, or expected and actual values.
    pub detail: String,
    /// Where it shows, until [`Verdict::locate`] puts that into the detail.
    pub remarks: Option<Box<Remarks>>,
    pub input_valid: bool,
    /// Set if the input is outside the pass's contract, so that this is no bug. A large input may break the rule
    /// and show a bug besides, which reducing it brings out.
    pub exemption: Option<Exemption>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    WrongCode,
    InvalidOutput,
    Crash,
    /// Over the limit on time, memory or output.
    Hang,
    /// The parser or verifier turned down a program that is known to be valid.
    WronglyRejected,
    /// A pass turned down a program that it must get through, or gave no location.
    WronglyRefused,
    /// The verifier let through a program with a broken rule.
    WronglyAccepted,
}

impl Verdict {
    pub fn finding(&self) -> Option<&Finding> {
        if let Ending::Failed(finding) = &self.ending { Some(finding) } else { None }
    }

    /// Whether the passes gave output, and its meaning was found to be the input's.
    pub fn is_compared(&self) -> bool {
        self.ending == Ending::Compiled
            && self.skipped.iter().all(|skipped| skipped.oracle != Skipped::MEANING)
    }
}

impl Skipped {
    pub const MEANING: &str = "meaning and memory";

    /// Adds to `list`, unless it says so already.
    pub(super) fn note(list: &mut Vec<Self>, oracle: &'static str, reason: String) {
        let entry = Self { oracle, reason };
        if !list.contains(&entry) {
            list.push(entry);
        }
    }
}

impl From<Ending> for Verdict {
    fn from(ending: Ending) -> Self {
        Self { ending, skipped: Vec::new(), evidence: None, change: None }
    }
}

impl From<Finding> for Ending {
    fn from(finding: Finding) -> Self {
        Self::Failed(finding)
    }
}

impl Finding {
    /// Stands for the pass when parsing, verifying or printing the input is at fault.
    pub const NO_PASS: &str = "parser";

    /// A finding on valid input, with no pass named yet.
    pub fn new(kind: Kind, signature: impl Into<Signature>, detail: impl Into<String>) -> Self {
        let (signature, detail) = (signature.into(), detail.into());
        Self {
            kind,
            pass: Self::NO_PASS.into(),
            signature,
            detail,
            remarks: None,
            input_valid: true,
            exemption: None,
        }
    }

    /// A finding whose cause is named by `message`.
    pub fn from_message(kind: Kind, message: &str) -> Self {
        Self::new(kind, normalize(message), message)
    }

    /// This fault, met while reading a pass's output, as a fault of that output.
    pub fn when_read_back(self) -> Self {
        Self::new(Kind::InvalidOutput, Signature::OnReadingBack(self.signature.into()), self.detail)
    }

    pub fn is_on_reading_back(&self) -> bool {
        matches!(self.signature, Signature::OnReadingBack(_))
    }

    pub fn in_pass(self, pass: &str) -> Self {
        Self { pass: pass.into(), ..self }
    }

    /// Whether both have the same kind, pass and signature.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.kind, &self.pass, &self.signature) == (other.kind, &other.pass, &other.signature)
    }

    /// The kind, the pass and the signature, on one line.
    pub fn title(&self) -> String {
        format!("{} in {}: {}", self.kind, self.pass, self.signature)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title())?;
        self.detail.lines().try_for_each(|line| write!(f, "\n  {line}"))?;
        self.exemption.map_or(Ok(()), |rule| write!(f, "\n  outside the pass's contract: {rule}"))
    }
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::WrongCode,
        Self::InvalidOutput,
        Self::Crash,
        Self::Hang,
        Self::WronglyRejected,
        Self::WronglyRefused,
        Self::WronglyAccepted,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// Whether it is a fault only because of what was promised about the input.
    pub fn rests_on_promise(self) -> bool {
        matches!(self, Self::WronglyRejected | Self::WronglyRefused | Self::WronglyAccepted)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::WrongCode => "wrong-code",
            Self::InvalidOutput => "invalid-output",
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::WronglyRejected => "wrongly-rejected",
            Self::WronglyRefused => "wrongly-refused",
            Self::WronglyAccepted => "wrongly-accepted",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
