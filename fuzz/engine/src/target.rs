//! The fuzz targets: what each makes of its bytes. `cargo fuzz`, the tests and the reducer all come here,
//! so an artifact means the same program to each of them.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};

use crate::generate::{Family, Passes, Program, Settings, generate};
use crate::mutate::mutant_of_bytes;
use crate::oracle::{Case, Compiler, Ending, Flags, Verdict, check_spelling, judge};

/// One program in this many is near-valid, in the targets that generate programs.
const NEAR_VALID_ODDS: usize = 24;
const LARGE_ODDS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Bufferize,
    Outline,
    Deallocate,
    /// Passes in any order.
    Pipeline,
    /// Programs changed with no knowledge of their ops.
    Mutate,
    /// Raw text.
    Parse,
}

/// What a target judges.
pub enum Subject {
    Program(Box<Program>),
    Text(Case),
}

/// The argument of a `fuzz_target!`, for the target whose number is `TARGET`. `Debug`, and with it
/// `cargo fuzz fmt`, shows a runnable file.
pub struct Input<const TARGET: usize>(Subject);

impl Target {
    pub const ALL: [Self; 6] =
        [Self::Bufferize, Self::Outline, Self::Deallocate, Self::Pipeline, Self::Mutate, Self::Parse];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bufferize => "bufferize",
            Self::Outline => "outline",
            Self::Deallocate => "deallocate",
            Self::Pipeline => "pipeline",
            Self::Mutate => "mutate",
            Self::Parse => "parse",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|target| target.name() == name)
    }

    /// The settings of the programs that the target generates, or starts from.
    pub fn settings(self) -> Settings {
        use Family::{Gpu, Hostile, MemRef, Tensor};
        let (families, passes) = match self {
            Self::Bufferize => (vec![Tensor, Tensor, Hostile], Passes::Bufferizing),
            Self::Outline => (vec![Gpu, Gpu, Hostile], Passes::Outlining),
            Self::Deallocate => (vec![MemRef, MemRef, MemRef, Tensor, Hostile], Passes::Deallocating),
            Self::Pipeline => (Settings::default().families, Passes::Shuffled),
            Self::Mutate | Self::Parse => return Settings::default(),
        };
        Settings {
            families,
            passes,
            large_odds: (self == Self::Pipeline).then_some(LARGE_ODDS),
            near_valid_odds: Some(NEAR_VALID_ODDS),
            flags_off: Default::default(),
            ..Settings::default()
        }
    }

    pub fn subject(self, bytes: &[u8]) -> Subject {
        match self {
            Self::Parse => Subject::Text(Case::new(
                String::from_utf8_lossy(bytes),
                Flags::default().allowing_unregistered(),
            )),
            Self::Mutate => Subject::Program(mutant_of_bytes(&self.settings(), bytes).into()),
            _ => Subject::Program(generate(&self.settings(), bytes).into()),
        }
    }
}

impl Subject {
    pub fn judge(&self) -> Verdict {
        match self {
            Self::Program(program) => check_spelling(&program.pipeline)
                .map_or_else(|finding| Ending::from(finding).into(), |()| program.judge()),
            Self::Text(case) => {
                judge(case, Compiler::Own).unwrap_or_else(|error| Ending::Rejected(error).into())
            }
        }
    }

    pub fn to_case(&self) -> Case {
        match self {
            Self::Program(program) => program.to_case(),
            Self::Text(case) => case.clone(),
        }
    }

    /// Panics on a finding, with the program as a runnable file.
    pub fn check(&self) {
        if let Some(finding) = self.judge().finding() {
            panic!("{finding}\n\n{}", self.to_case());
        }
    }
}

impl<const TARGET: usize> Input<TARGET> {
    /// See [`Subject::check`].
    pub fn check(&self) {
        self.0.check();
    }
}

impl<'a, const TARGET: usize> Arbitrary<'a> for Input<TARGET> {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self(Target::ALL[TARGET].subject(input.bytes(input.len())?)))
    }
}

impl<const TARGET: usize> fmt::Debug for Input<TARGET> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.to_case())
    }
}
