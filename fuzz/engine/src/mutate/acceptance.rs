//! Learns from a tool's rejections which edits its verifier forbids, so that they are seldom made again.

use rustc_hash::FxHashMap;

use super::{Edit, Mutator};
use crate::generate::Draw;

/// An edit that is always rejected is still made once in this many draws, since it may be valid elsewhere.
const RETRY_ODDS: usize = 32;

#[derive(Default)]
pub struct Acceptance {
    edits: FxHashMap<Edit, Tally>,
    mutators: FxHashMap<Mutator, Tally>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    accepted: f64,
    rejected: f64,
}

impl Acceptance {
    /// Takes note of the tool's verdict on a mutant.
    pub fn record(&mut self, edits: &[Edit], is_valid: bool) {
        // One edit is enough to spoil a mutant, so they share the blame by how suspect each is.
        let suspicions: Vec<f64> = edits.iter().map(|edit| 1.0 - self.chance(edit)).collect();
        let total: f64 = suspicions.iter().sum();
        for (edit, suspicion) in edits.iter().zip(&suspicions) {
            let by_mutator = self.mutators.entry(edit.mutator).or_default();
            for tally in [by_mutator, self.edits.entry(edit.clone()).or_default()] {
                if is_valid {
                    tally.accepted += 1.0;
                } else {
                    tally.rejected += suspicion / total;
                }
            }
        }
    }

    /// Draws whether to keep an edit, which is the likelier the more often the tool has accepted its like.
    pub(super) fn admits(&self, edit: &Edit, draw: &mut Draw) -> bool {
        self.edits.is_empty() || draw.below(RETRY_ODDS) as f64 <= self.chance(edit) * RETRY_ODDS as f64
    }

    /// How likely the tool is to accept `edit`. Until it has been tried on this op, other ops stand in.
    fn chance(&self, edit: &Edit) -> f64 {
        let estimate = |tally: Option<&Tally>, prior: f64| {
            let Tally { accepted, rejected } = tally.copied().unwrap_or_default();
            (accepted + prior) / (accepted + rejected + 1.0)
        };
        estimate(self.edits.get(edit), estimate(self.mutators.get(&edit.mutator), 0.75))
    }
}
