//! Decides which operands work in place and which get a buffer of their own.
//!
//! This is register coalescing for tensors. Each tensor has a *live range*: the points at which its contents are
//! still needed. Tensors that may share a buffer form a *class*, which holds their ranges and the points of the
//! writes to that buffer. An operand goes in place if joining its class with its result's puts no write inside
//! a range. Operands are tried from the last op to the first, so a value that is handed on keeps its buffer and
//! a temporary gives way.
//!
//! The smaller class is always checked against and moved into the larger, so a unit of `n` ops costs
//! `O(n log² n)` at worst. A call is seen through the [`Summary`] of its callee.

mod access;
mod calls;
mod classes;
mod coalesce;
mod conflicts;
mod control;
mod destinations;
mod exposed;
mod fills;
mod frees;
mod globals;
mod graph;
mod hulls;
mod liveness;
mod loops;
mod model;
mod segments;
mod slices;
mod summary;

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Ir, Op, Result, Use, Value};

pub use fills::Fill;
pub use summary::Summary;

use super::scope::Scope;
use super::timeline::{Step, Timeline};
use super::units::Units;
use crate::analysis::Callees;

/// The decisions for one unit. Whatever is not listed works in place.
#[derive(Default)]
pub struct Plan {
    pub copies: IdMap<Use, Decision>,
    /// Those of the copies that a fill can stand in for.
    pub fills: IdMap<Use, Fill>,
    /// Operands whose contents are undefined or not needed, so that a change of layout need not keep them.
    pub unread: IdSet<Use>,
    /// What a loop copies back, and must first set aside because it may lie in a buffer that is copied back to.
    pub set_aside: IdSet<Use>,
    /// Collapses of what an expansion made, which need no copy whatever the strides are.
    pub undone_expansions: IdSet<Op>,
    /// Loads of globals that must take a copy.
    pub copied_loads: IdMap<Op, Cause>,
    /// Slice insertions whose source already lies where they would put it, each with the extraction that it comes from.
    pub idle_insertions: IdMap<Op, Op>,
    /// Reshapes and casts of a slice, each with its extraction. If one copies for a layout, the slice has moved.
    pub views_of_slices: IdMap<Op, Op>,
    /// `dealloc_tensor`s whose buffer lives on, or is not theirs to free.
    pub dropped_frees: IdSet<Op>,
    /// With `dump-alias-sets`, each tensor and the number of its class.
    pub alias_sets: Vec<(Value, usize)>,
    pub summary: Summary,
}

#[derive(Clone, Copy, Debug)]
pub struct Decision {
    pub action: Action,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// A new buffer; the old contents are undefined or not needed.
    Allocate,
    Copy,
    /// A loop copies what it would hand on into the buffer that it received as this argument.
    CopyBack(Value),
    /// A loop hands on this argument, since what it would hand on is an unchanged copy of it.
    HandBack(Value),
}

/// Why an operand cannot work in place.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    /// `write` would destroy `value`, which `read` still needs.
    Overwrites {
        write: Op,
        value: Value,
        read: Op,
    },
    /// One op would write to one buffer through two operands.
    WritesTwice(Op),
    /// A write would reach the buffer of this value.
    ReadOnly(Value),
    /// Parallel iterations would write to one buffer.
    Race,
    /// A loop would hand on a buffer that is not its own to overwrite.
    NotOwned,
    /// The buffer goes where its uses cannot be followed.
    Escapes,
    CopyBeforeWrite,
    /// Several ops start from one `tensor.empty`, which would tie their results to one buffer for no gain.
    SharedEmpty,
}

/// What the analysis of every unit needs.
pub struct Program<'a> {
    pub scope: &'a Scope<'a>,
    pub units: &'a Units,
    pub timeline: Timeline,
    pub summaries: IdMap<Op, Summary>,
    /// Shared between units, so that a small one costs nothing in the size of the module.
    nodes: SecondaryMap<Value, graph::Node>,
    callees: OnceCell<Callees>,
}

impl<'a> Program<'a> {
    pub fn new(scope: &'a Scope<'a>, units: &'a Units) -> Self {
        Self {
            scope,
            units,
            timeline: Timeline::default(),
            summaries: IdMap::default(),
            nodes: SecondaryMap::new(),
            callees: OnceCell::new(),
        }
    }

    /// What functions do with memrefs, which only a program that mixes them with tensors needs.
    fn callees(&self, ir: &Ir) -> &Callees {
        self.callees.get_or_init(|| Callees::new(ir))
    }

    /// Plans a group of units, whose callees outside the group are planned already.
    pub fn plan_group(&mut self, ir: &Ir, group: &[(Op, Vec<Step>)]) -> Result<Vec<Plan>> {
        let is_recursive = group.iter().any(|&(unit, _)| self.units.is_recursive(unit));
        // Recursive calls are first assumed to return buffers that may be overwritten, and again if that was wrong.
        let mut plans = self.plan_assuming(ir, group, is_recursive.then_some(false))?;
        if is_recursive && plans.iter().any(|plan| plan.summary.returns_foreign_memory()) {
            plans = self.plan_assuming(ir, group, Some(true))?;
        }
        self.summaries
            .extend(group.iter().zip(&plans).map(|(&(unit, _), plan)| (unit, plan.summary.clone())));
        Ok(plans)
    }

    fn plan_assuming(
        &mut self,
        ir: &Ir,
        group: &[(Op, Vec<Step>)],
        foreign_results: Option<bool>,
    ) -> Result<Vec<Plan>> {
        if let Some(is_foreign) = foreign_results {
            self.summaries
                .extend(group.iter().map(|&(unit, _)| (unit, Summary::assumed(ir, unit, is_foreign))));
        }
        group.iter().map(|(unit, steps)| self.plan(ir, *unit, steps)).collect()
    }

    fn plan(&mut self, ir: &Ir, unit: Op, steps: &[Step]) -> Result<Plan> {
        if ir.body(unit).is_none() {
            return Ok(Plan { summary: Summary::assumed(ir, unit, false), ..Plan::default() });
        }
        let mut nodes = std::mem::take(&mut self.nodes);
        let graph = model::build(ir, self, unit, steps, &mut nodes)?;
        let plan = coalesce::decide(ir, self, unit, &graph);
        self.nodes = nodes;
        plan
    }

    fn loops_may_return_allocations(&self, ir: &Ir, unit: Op) -> bool {
        self.scope.options.allow_return_allocs_from_loops || self.copies_before_write(ir, unit)
    }

    pub fn copies_before_write(&self, ir: &Ir, unit: Op) -> bool {
        let options = self.scope.options;
        let name = || ir.as_str(ir.symbol_name(unit)?);
        options.copy_before_write
            || options.no_analysis_func_filter.iter().any(|listed| Some(&**listed) == name())
    }
}
