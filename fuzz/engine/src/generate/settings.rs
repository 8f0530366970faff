//! What a caller can fix about the programs that are generated. All else is drawn from the input.

use rustc_hash::FxHashSet;
use shakedown_core::OpKind;
use shakedown_passes::Pipeline;

use super::feature::{Family, Features};
use crate::contract::pass::FINALIZING_BUFFERIZE;

#[derive(Clone)]
pub struct Settings {
    /// One of these is drawn; one that is listed twice is drawn twice as often.
    pub families: Vec<Family>,
    /// About how many ops a program has before it prints its results. Drawn, if not given.
    pub size: Option<usize>,
    /// If no size is given, one program in this many is large enough to show slow growth.
    pub large_odds: Option<usize>,
    /// One program in this many has exactly one rule broken.
    pub near_valid_odds: Option<usize>,
    pub passes: Passes,
    pub features_off: Features,
    /// A feature that makes one of these ops is left out of that program. A few ops, such as
    /// `func.func` and `arith.constant`, are needed with no feature at all, and stay.
    pub ops_off: FxHashSet<OpKind>,
    /// Names of passes and of their options that are never drawn. By default that is the one pass
    /// which MLIR 22 does not have.
    pub flags_off: FxHashSet<String>,
}

/// How a program gets its pipeline.
#[derive(Clone)]
pub enum Passes {
    /// Passes that suit the program, in their usual order.
    Usual,
    /// Like `Usual`, and always with one-shot bufferization.
    Bufferizing,
    /// Like `Usual`, and mostly with deallocation.
    Deallocating,
    /// Like `Usual`, and always with kernel outlining.
    Outlining,
    /// Any passes in any order, some of them twice.
    Shuffled,
    /// These, as for a batch of programs that share one command.
    Fixed(Pipeline),
}

impl Default for Settings {
    fn default() -> Self {
        use Family::{Gpu, Hostile, MemRef, Tensor};
        Self {
            families: vec![Tensor, Tensor, Tensor, MemRef, MemRef, Gpu, Hostile, Hostile],
            size: None,
            large_odds: None,
            near_valid_odds: None,
            passes: Passes::Usual,
            features_off: Features::default(),
            ops_off: FxHashSet::default(),
            flags_off: [FINALIZING_BUFFERIZE.into()].into_iter().collect(),
        }
    }
}

impl Settings {
    pub fn allows(&self, kind: OpKind) -> bool {
        self.ops_off.is_empty() || !self.ops_off.contains(&kind)
    }

    /// How many bytes of input a program with these settings can make use of.
    pub fn input_length(&self) -> usize {
        const BYTES_PER_OP: usize = 16;
        const USUAL_LENGTH: usize = 2048;
        USUAL_LENGTH + BYTES_PER_OP * self.size.unwrap_or(0)
    }
}
