//! What a caller can fix about the programs that are generated. All else is drawn from the input.

use rustc_hash::FxHashSet;
use shakedown_core::OpKind;
use shakedown_passes::Pipeline;

use super::feature::{Family, Feature, Features};
use super::theme::Theme;
use crate::contract::pass::FINALIZING_BUFFERIZE;

#[derive(Clone)]
pub struct Settings {
    /// One of these is drawn; one that is listed twice is drawn twice as often.
    pub families: Vec<Family>,
    /// Likewise, for a program of [`Family::Optimizer`].
    pub themes: Vec<&'static Theme>,
    /// About how many ops a program has before it prints its results. Drawn, if not given.
    pub size: Option<usize>,
    /// If no size is given, one program in this many is large enough to show slow growth.
    pub large_odds: Option<usize>,
    /// One program in this many has exactly one rule broken.
    pub near_valid_odds: Option<usize>,
    pub passes: Passes,
    pub features_off: Features,
    /// A feature that makes one of these ops is left out of that program. Only the
    /// [`Settings::ESSENTIAL_OPS`] stay whatever this says.
    pub ops_off: FxHashSet<OpKind>,
    /// The same for those of [`super::FOREIGN_OPS`].
    pub foreign_ops_off: FxHashSet<&'static str>,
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
        use Family::{Gpu, Hostile, MemRef, Optimizer, Tensor};
        Self {
            families: vec![Tensor, Tensor, Tensor, MemRef, MemRef, Gpu, Hostile, Hostile, Optimizer],
            themes: Theme::ALL.iter().collect(),
            size: None,
            large_odds: None,
            near_valid_odds: None,
            passes: Passes::Usual,
            features_off: Features::default(),
            ops_off: FxHashSet::default(),
            foreign_ops_off: FxHashSet::default(),
            flags_off: [FINALIZING_BUFFERIZE.into()].into_iter().collect(),
        }
    }
}

impl Settings {
    /// No program can do without these.
    pub const ESSENTIAL_OPS: [OpKind; 3] = [OpKind::Module, OpKind::FuncFunc, OpKind::FuncReturn];

    /// Leaves out the feature, the op or all ops of the dialect with this name. False if nothing has the name.
    pub fn leave_out(&mut self, name: &str) -> bool {
        if let Some(feature) = Feature::named(name) {
            self.features_off.extend([feature]);
            return true;
        }
        let is_meant = |op: &str| {
            op.strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.') && !name.contains('.'))
        };
        let kinds = OpKind::ALL.iter().copied().filter(|kind| is_meant(kind.name()));
        let foreign = super::FOREIGN_OPS.into_iter().filter(|op| is_meant(op));
        let is_known = kinds.clone().next().is_some() || foreign.clone().next().is_some();
        self.ops_off.extend(kinds);
        self.foreign_ops_off.extend(foreign);
        is_known
    }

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
