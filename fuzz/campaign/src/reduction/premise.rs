//! What was true of the input and must stay true, beside the failure itself, for the result to prove anything.

use shakedown_core::Result;
use shakedown_engine::oracle::{self, Case, Promise, Run, Tool};

use crate::target::{OutsideTool, Target};

/// The judge of promises. Without one, a wrongly refused program could shrink to a rightly refused one.
pub const REFERENCE: &str = "mlir-opt-22";

pub enum Premise {
    /// Nothing that the goal and our verifier do not see to.
    None,
    /// The compiler takes the program for valid.
    Valid,
    /// This tool does with the case what its promise says.
    BorneOutBy(Box<OutsideTool>),
    /// A promise that nobody can check is known to hold only for this case.
    Unchanged(Case),
}

impl Premise {
    /// For a finding that is one only because of what was promised of `input`.
    pub fn of_promise(input: &Case, target: &dyn Target) -> Result<Self> {
        let unchanged = Self::Unchanged(input.clone());
        match OutsideTool::start(REFERENCE, target.tool().limits()) {
            Ok(reference) => Self::BorneOutBy(reference.into()).or(unchanged, input, target),
            Err(_) => Ok(unchanged),
        }
    }

    /// This premise if it is true of `input`, or else `other`.
    pub fn or(self, other: Self, input: &Case, target: &dyn Target) -> Result<Self> {
        Ok(if self.holds(input, target)? { self } else { other })
    }

    pub fn holds(&self, case: &Case, target: &dyn Target) -> Result<bool> {
        let is_valid = |tool| Ok(matches!(oracle::reread(&case.program, &case.flags, tool)?, Run::Output(_)));
        match (self, case.promise) {
            (Self::None, _) => Ok(true),
            (Self::Valid, _) => is_valid(target.tool()),
            (Self::Unchanged(input), _) => Ok(case == input),
            (Self::BorneOutBy(tool), Promise::NearValid) => is_valid(tool.as_ref()).map(|is_valid| !is_valid),
            (Self::BorneOutBy(tool), Promise::MustSucceed) => {
                Ok(matches!(tool.run(&case.program, &case.flags), Ok(Run::Output(_))))
            }
            (Self::BorneOutBy(tool), _) => is_valid(tool.as_ref()),
        }
    }
}
