//! Further runs of a function that is quick to run, on arguments at the edges of their types.
//!
//! Such an argument may be a size or a bound, so each run gets little more fuel than the tame ones took.

use shakedown_core::interpret::Budget;

use super::samples::FIRST_AT_EDGES;
use super::symbols::Pair;
use super::trial::{Outcome, Trial};
use super::{Comparison, LEAST_FUEL, Programs};

/// A function that takes more is not run again.
const MOST_FUEL: u64 = 1 << 13;
const MOST_ELEMENTS: usize = 1 << 13;

impl Programs<'_> {
    /// Gives the number of runs that were compared. `tame_fuel` is the most that an earlier run took.
    pub(super) fn compare_at_edges(
        &mut self,
        function: Pair,
        tame_fuel: u64,
        comparison: &mut Comparison,
    ) -> usize {
        if tame_fuel > MOST_FUEL || comparison.difference.is_some() {
            return 0;
        }
        let (usual, mut runs) = (self.plan.budget, 0);
        let fuel = usual.fuel.min(2 * tame_fuel + LEAST_FUEL / 4);
        self.plan.budget = Budget { fuel, elements: usual.elements.min(MOST_ELEMENTS), ..usual };
        for attempt in FIRST_AT_EDGES..FIRST_AT_EDGES + self.plan.attempts_at_edges {
            match (Trial { programs: self, function, attempt, owns_arguments: false }).run().0 {
                Outcome::Agrees => runs += 1,
                Outcome::Skipped(_) => {}
                Outcome::Differs(difference, witness) => {
                    (comparison.difference, comparison.witness) = (Some(difference), Some(witness));
                    runs += 1;
                    break;
                }
            }
        }
        self.plan.budget = usual;
        runs
    }
}
