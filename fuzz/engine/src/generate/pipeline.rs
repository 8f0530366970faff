//! Draws the passes and options for a program, and works out whether they are bound to get through it.
//!
//! Options come from the pass registry, so a new one is fuzzed with no edit here.

use shakedown_passes::pipeline::{OptionKind, OptionSpec, PASSES};
use shakedown_passes::{Pass, PassInfo, Pipeline};

use super::draw::Draw;
use super::feature::{Family, Feature, Features};
use super::form::Carrier;
use super::settings::{Passes, Settings};
use crate::contract::pass::*;

bitflags::bitflags! {
    /// Things in a valid program for which some pass may rightly refuse it.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Risks: u16 {
        /// A loop passes on a tensor that is no update of its own argument.
        const LOOP_YIELDS_TENSOR = 1;
        /// A write must be in place, though the old contents may still be needed.
        const FORCED_IN_PLACE = 1 << 1;
        const SEVERAL_BLOCKS = 1 << 2;
        const FREES = 1 << 3;
        const FUNCTION_VALUE = 1 << 4;
        /// A kernel reaches a launch, or a global that the host may write to.
        const UNFIT_FOR_DEVICE = 1 << 5;
        const UNREGISTERED = 1 << 6;
        /// An affine op carries a tensor, and so stays if unknown ops are allowed.
        const AFFINE_TENSORS = 1 << 7;
        /// A `ub.poison` does not say how large its buffer would be.
        const UNSIZED_POISON = 1 << 8;
        /// A buffer is used where no SSA value shows it, so it is not known when it may be freed.
        const HIDDEN_USE = 1 << 9;
        /// Some code runs later, or more often, than where it stands shows.
        const UNKNOWN_TIMING = 1 << 10;
    }
}

/// What the choice of passes depends on.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    pub family: Family,
    pub carrier: Carrier,
    pub features: Features,
    pub risks: Risks,
}

const BOUNDARIES: &str = "bufferize-function-boundaries";
const ALLOCS_FROM_LOOPS: &str = "allow-return-allocs-from-loops";
const ANALYSIS_ONLY: &str = "test-analysis-only";

/// Passes in their usual order, each with the odds against it.
type Stage = &'static [(&'static str, usize)];

const BUFFERIZE: Stage = &[
    (ELIMINATE_EMPTY_TENSORS, 4),
    (EMPTY_TENSOR_TO_ALLOC_TENSOR, 8),
    (ONE_SHOT_BUFFERIZE, 1),
    (FINALIZING_BUFFERIZE, 24),
];
const PLACE: Stage = &[
    (DROP_EQUIVALENT_BUFFER_RESULTS, 4),
    (BUFFER_RESULTS_TO_OUT_PARAMS, 8),
    (BUFFER_HOISTING, 4),
    (BUFFER_LOOP_HOISTING, 4),
    (PROMOTE_BUFFERS_TO_STACK, 5),
];
const DEALLOCATE_AT_ONCE: Stage = &[(DEALLOCATION_PIPELINE, 1)];
const DEALLOCATE_BY_STEPS: Stage = &[(EXPAND_REALLOC, 8), (OWNERSHIP_BASED_DEALLOCATION, 1)];
const LOWER: Stage = &[
    (DEALLOCATION_SIMPLIFICATION, 2),
    (LOWER_DEALLOCATIONS, 2),
    (BUFFERIZATION_TO_MEMREF, 3),
    (OPTIMIZE_ALLOCATION_LIVENESS, 3),
];
const OUTLINE: Stage = &[(SINK_INDEX_COMPUTATIONS, 3), (KERNEL_OUTLINING, 1)];

/// Options of one-shot bufferization that never make it refuse a program.
const HARMLESS_OPTIONS: [&str; 9] = [
    BOUNDARIES,
    ALLOCS_FROM_LOOPS,
    "allow-unknown-ops",
    "analysis-fuzzer-seed",
    "analysis-heuristic",
    "copy-before-write",
    "function-boundary-type-conversion",
    ANALYSIS_ONLY,
    "unknown-type-conversion",
];

pub(super) fn draw_pipeline(draw: Draw, settings: &Settings, outline: Outline) -> Pipeline {
    let mut chooser = Chooser { draw, settings, outline, pipeline: Pipeline::default() };
    match &settings.passes {
        Passes::Fixed(pipeline) => return pipeline.clone(),
        Passes::Shuffled => chooser.add_shuffled(),
        Passes::Usual if outline.family == Family::Hostile && chooser.draw.one_in(4) => {
            chooser.add_shuffled()
        }
        _ => chooser.add_usual(),
    }
    chooser.pipeline
}

/// Whether no pass of `pipeline` has a right to refuse the program.
pub(super) fn must_succeed(pipeline: &Pipeline, outline: Outline) -> bool {
    let mut has_tensors = outline.carrier == Carrier::Tensor;
    let mut risks = outline.risks;
    let mut is_sure = |pass: &Pass| match pass.info.name {
        ONE_SHOT_BUFFERIZE => {
            let options = &pass.options;
            let mut accepted = Risks::all()
                - Risks::FORCED_IN_PLACE
                - Risks::FUNCTION_VALUE
                - Risks::UNSIZED_POISON
                - Risks::UNKNOWN_TIMING;
            accepted.set(Risks::LOOP_YIELDS_TENSOR, options.flag(ALLOCS_FROM_LOOPS));
            accepted.set(Risks::SEVERAL_BLOCKS, options.flag(BOUNDARIES));
            accepted.set(Risks::AFFINE_TENSORS, !options.flag("allow-unknown-ops"));
            let is_harmless = |(name, value): &(&str, String)| {
                HARMLESS_OPTIONS.contains(name)
                    && (*name, value.as_str()) != ("unknown-type-conversion", "infer-layout-map")
            };
            let is_sure = accepted.contains(risks) && options.given().iter().all(is_harmless);
            has_tensors &= !options.flag(BOUNDARIES) || options.flag(ANALYSIS_ONLY);
            // What is left after a partial bufferization is not what the risks describe.
            risks.set(Risks::FORCED_IN_PLACE, has_tensors);
            is_sure
        }
        OWNERSHIP_BASED_DEALLOCATION | DEALLOCATION_PIPELINE => {
            let has_realloc = pass.info.name == OWNERSHIP_BASED_DEALLOCATION
                && outline.features.contains(Feature::Reallocations);
            let is_sure = !has_tensors
                && !has_realloc
                && outline.family != Family::Gpu
                && !risks.intersects(Risks::FREES | Risks::HIDDEN_USE);
            risks |= Risks::FREES;
            is_sure
        }
        EXPAND_REALLOC => {
            risks.set(
                Risks::FREES,
                risks.contains(Risks::FREES) || outline.features.contains(Feature::Reallocations),
            );
            true
        }
        KERNEL_OUTLINING => !risks.contains(Risks::UNFIT_FOR_DEVICE),
        BUFFER_RESULTS_TO_OUT_PARAMS | FINALIZING_BUFFERIZE | BUFFERIZATION_TO_MEMREF => false,
        _ => true,
    };
    !matches!(outline.family, Family::Hostile | Family::Optimizer) && pipeline.passes.iter().all(&mut is_sure)
}

struct Chooser<'a> {
    draw: Draw<'a>,
    settings: &'a Settings,
    outline: Outline,
    pipeline: Pipeline,
}

impl Chooser<'_> {
    fn add_usual(&mut self) {
        let Outline { family, carrier, features, risks } = self.outline;
        let focus = &self.settings.passes;
        let outlines = matches!(focus, Passes::Outlining)
            || features.contains(Feature::Launches) && matches!(focus, Passes::Usual);
        let bufferizes = matches!(focus, Passes::Bufferizing)
            || carrier == Carrier::Tensor && (!outlines || self.draw.one_in(4));
        if bufferizes {
            self.add_stage(BUFFERIZE);
        }
        let is_about_buffers = matches!(focus, Passes::Deallocating) || !bufferizes && !outlines;
        if is_about_buffers || self.draw.one_in(3) && family != Family::Gpu {
            self.add_stage(PLACE);
            let may_refuse = risks.contains(Risks::FREES);
            if self.draw.one_in(8) == may_refuse {
                let stage = self.draw.one_of([DEALLOCATE_AT_ONCE, DEALLOCATE_BY_STEPS]);
                self.add_stage(stage);
            }
            self.add_stage(LOWER);
        }
        if outlines {
            self.add_stage(OUTLINE);
        }
        if self.pipeline.passes.is_empty() {
            self.add_shuffled();
        }
    }

    fn add_shuffled(&mut self) {
        for _ in 0..self.draw.within(1..=5) {
            let again = self.pipeline.passes.last().map(|pass| pass.info).filter(|_| self.draw.one_in(8));
            let bufferize = PassInfo::named(ONE_SHOT_BUFFERIZE)
                .filter(|_| self.outline.carrier == Carrier::Tensor && self.draw.one_in(3));
            if let Some(info) = again.or(bufferize).or_else(|| self.draw.choose(PASSES)) {
                self.add(info);
            }
        }
    }

    fn add_stage(&mut self, stage: Stage) {
        for &(name, odds) in stage {
            if let Some(info) = PassInfo::named(name).filter(|_| self.draw.one_in(odds)) {
                self.add(info);
            }
        }
    }

    fn add(&mut self, info: &'static PassInfo) {
        let mut pass = Pass::new(info);
        for spec in info.options {
            if self.wants(spec, info.options.len()) && !self.settings.flags_off.contains(spec.name) {
                let value = self.value(spec);
                pass.options.set(spec.name, &value).expect("the value is drawn from the option's kind");
            }
        }
        // Upstream refuses every program if these two come alone.
        let explains = pass
            .options
            .given()
            .iter()
            .any(|(name, _)| ["print-conflicts", "dump-alias-sets"].contains(name));
        if explains && !self.draw.one_in(8) {
            pass.options.set(ANALYSIS_ONLY, "true").expect("the same pass has this option");
        }
        if !self.settings.flags_off.contains(info.name) {
            self.pipeline.passes.push(pass);
        }
    }

    /// A pass gets about one of its `count` options, besides those that the program calls for.
    fn wants(&mut self, spec: &OptionSpec, count: usize) -> bool {
        let is_hostile = self.outline.family == Family::Hostile;
        match spec.name {
            BOUNDARIES => !self.draw.one_in(6),
            ALLOCS_FROM_LOOPS if self.outline.risks.contains(Risks::LOOP_YIELDS_TENSOR) => {
                !self.draw.one_in(8)
            }
            "allow-unknown-ops" if is_hostile => !self.draw.one_in(4),
            "function-boundary-type-conversion" => self.draw.one_in(3),
            // It lets iterations share a buffer, and the oracles judge nothing after such a race.
            "check-parallel-regions" => !self.outline.has_parallel_regions() && self.draw.one_in(count),
            _ => self.draw.one_in(if is_hostile { count + 1 } else { 2 * count }),
        }
    }

    fn value(&mut self, spec: &OptionSpec) -> String {
        match (spec.kind, spec.name) {
            (OptionKind::Flag { default }, _) => (!default).to_string(),
            (OptionKind::Number { .. }, _) => self.draw.one_of([1, 2, 16, 64, 4096, 0, 3]).to_string(),
            (OptionKind::Choice(words), _) => self.draw.choose(words).unwrap_or_default().into(),
            (OptionKind::List, "dialect-filter") => {
                let dialects = ["tensor", "bufferization", "arith", "linalg", "scf", "func", "vector", "cf"];
                let kept: Vec<&str> =
                    dialects.into_iter().filter(|&name| name == "tensor" || !self.draw.one_in(3)).collect();
                kept.join(",")
            }
            (OptionKind::List, _) => self.draw.one_of(["main", "entry", "f1", "f1,f2"]).into(),
            (OptionKind::Text, _) if self.outline.family == Family::Hostile && self.draw.flip() => {
                "none".into()
            }
            (OptionKind::Text, _) => "#dlti.dl_spec<#dlti.dl_entry<index,32:i32>>".into(),
        }
    }
}

impl Outline {
    fn has_parallel_regions(self) -> bool {
        use Feature::{AffineParallel, Foralls, ForeignTeams, Launches, ParallelLoops, ParallelNests};
        [Foralls, ForeignTeams, ParallelLoops, ParallelNests, AffineParallel, Launches]
            .into_iter()
            .any(|feature| self.features.contains(feature))
    }
}
