//! What a finding's record holds so that a reader can repeat it. Folders of version 0.1.0 have none of it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Evidence {
    /// For a shell in the finding's folder. They fail, or for wrong code write the output.
    pub commands: String,
    /// Between the input and the output.
    pub diff: String,
    pub native: Option<Native>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Native {
    pub verdict: NativeVerdict,
    /// They run the input, if that is the control, and then the output.
    pub commands: String,
    /// What the interpreter prints for the input.
    pub expected: String,
    /// What the input prints natively.
    pub control: Option<String>,
    /// What the output prints natively.
    pub actual: String,
}

/// From the one that tells the most to the one that tells the least.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub enum NativeVerdict {
    Confirmed,
    /// The output prints the right values. It comes before the next two, which may be faults of the lowering.
    Silent,
    /// The input does not print what the interpreter expects either, though the faulty pass did not lower it.
    ControlFails,
    /// The output differs from the interpreter, and the input cannot be run without the faulty pass.
    AgainstInterpreter,
    NotLowered,
    NoRunner,
    #[default]
    NoMain,
}

/// What a second tool does with the reproducer.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(default)]
pub struct Reference {
    pub tool: String,
    pub version: String,
    /// Absent if that could not be told.
    pub fails: Option<bool>,
    /// Why not.
    pub obstacle: String,
}

impl NativeVerdict {
    /// `None` if nothing was run.
    pub fn confirms(self) -> Option<bool> {
        (self < Self::NotLowered).then_some(matches!(self, Self::Confirmed | Self::AgainstInterpreter))
    }
}
