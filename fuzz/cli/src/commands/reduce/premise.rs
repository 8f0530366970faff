//! What was true of the input and must stay true, beside the failure itself, for the result to prove anything.

use shakedown_core::Result;
use shakedown_engine::oracle::{self, Case, Promise, Run, Tool};

use super::goal::Goal;
use crate::tool::{OutsideTool, Target};

/// The judge of promises. Without one, a wrongly refused program could shrink to a rightly refused one.
pub const REFERENCE: &str = "mlir-opt-22";

pub enum Premise {
    /// Nothing that the goal and our verifier do not see to.
    None,
    /// The outside tool takes the program for valid.
    Valid,
    /// This tool does with the case what its promise says.
    BorneOutBy(Box<OutsideTool>),
    /// A promise that nobody can check is known to hold only for this case.
    Unchanged(Case),
}

impl Premise {
    pub fn of(input: &Case, goal: &Goal, target: &Target) -> Result<Self> {
        let (premise, otherwise) = match goal {
            Goal::Finding(finding) if finding.kind.rests_on_promise() && input.promise != Promise::None => {
                let unchanged = Self::Unchanged(input.clone());
                let Ok(reference) = OutsideTool::start(REFERENCE, target.tool.limits()) else {
                    return Ok(unchanged);
                };
                (Self::BorneOutBy(reference.into()), unchanged)
            }
            Goal::Message(_) | Goal::Script(_) if !target.is_own => (Self::Valid, Self::None),
            // A finding in a pass implies valid input.
            _ => return Ok(Self::None),
        };
        Ok(if premise.holds(input, target)? { premise } else { otherwise })
    }

    pub fn holds(&self, case: &Case, target: &Target) -> Result<bool> {
        let is_valid = |tool| Ok(matches!(oracle::reread(&case.program, &case.flags, tool)?, Run::Output(_)));
        match (self, case.promise) {
            (Self::None, _) => Ok(true),
            (Self::Valid, _) => is_valid(&target.tool),
            (Self::Unchanged(input), _) => Ok(case == input),
            (Self::BorneOutBy(tool), Promise::NearValid) => is_valid(tool.as_ref()).map(|is_valid| !is_valid),
            (Self::BorneOutBy(tool), Promise::MustSucceed) => {
                Ok(matches!(tool.run(&case.program, &case.flags), Ok(Run::Output(_))))
            }
            (Self::BorneOutBy(tool), _) => is_valid(tool.as_ref()),
        }
    }
}
