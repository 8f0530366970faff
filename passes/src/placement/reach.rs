//! How far each buffer gets: the stretch of its function in which it or a view of it appears, and whether it is
//! freed or escapes. One pass over the components of the view-flow graph finds this for all buffers at once.

use std::ops::Range;

use indexmap::IndexMap;
use shakedown_core::tables::{IdMap, IdSet, InRuns};

use shakedown_core::analysis::components;
use shakedown_core::ops::Effects;
use shakedown_core::{Ir, Op, OpKind, Traits, Type, TypeData, Value};

use crate::analysis::{CallSites, Junction, Timeline, ViewFlow};

/// Covers a value and all that may be a view of it. Numbers are those of the function's [`Timeline`].
#[derive(Clone, Copy)]
pub struct Reach {
    /// The first and last definition or use, not counting the plain deallocation of an allocation.
    pub first: usize,
    pub last: usize,
    pub is_freed: bool,
    /// Stored, turned into a pointer, used asynchronously, or otherwise in use where `last` does not tell.
    pub is_captured: bool,
    /// Handed to a terminator whose receiver is not in the function, such as a return.
    pub is_returned: bool,
}

/// The facts about one function.
pub struct Lifetimes {
    pub timeline: Timeline,
    reaches: IndexMap<Value, Reach, InRuns>,
}

/// Analyses `root`, if it is a function, or else each function directly in it, and lets `change` edit each.
pub fn for_each_function(ir: &mut Ir, root: Op, mut change: impl FnMut(&mut Ir, &Lifetimes)) {
    let sites = (ir.kind(root) != OpKind::FuncFunc).then(|| CallSites::new(ir, root));
    let mut borrowed = IdMap::<Op, Vec<bool>>::default();
    for function in sites.as_ref().map_or(vec![root], CallSites::callees_first) {
        let Some(entry) = ir.body(function) else { continue };
        // A callee that is out of sight is taken to follow the convention that callers own the arguments.
        let only_borrows = |call: Op, position: usize| {
            let callee = sites.as_ref().and_then(|sites| sites.callee(call));
            callee.filter(|&callee| ir.body(callee).is_some()).is_none_or(|callee| {
                borrowed.get(&callee).is_some_and(|arguments| arguments.get(position) == Some(&true))
            })
        };
        let lifetimes = Lifetimes::new(ir, function, only_borrows);
        let is_borrowed =
            |&argument| lifetimes.reach(argument).is_none_or(|reach| !reach.is_freed && !reach.is_captured);
        borrowed.insert(function, ir.arguments(entry).iter().map(is_borrowed).collect());
        change(ir, &lifetimes);
    }
}

/// Whether `op` does nothing but free an allocation that is its one operand.
pub fn is_plain_deallocation(ir: &Ir, op: Op) -> bool {
    let allocates =
        |source| ir.def(source).results.iter().any(|group| group.effects.contains(Effects::ALLOCATE));
    matches!(ir.kind(op), OpKind::MemRefDealloc | OpKind::GpuDealloc)
        && ir.results(op).is_empty()
        && matches!(*ir.operands(op), [freed] if ir.defining_op(freed).is_some_and(allocates))
}

impl Reach {
    pub fn lies_in(&self, range: &Range<usize>) -> bool {
        range.contains(&self.first) && range.contains(&self.last)
    }

    fn at(number: usize) -> Self {
        Self { first: number, last: number, is_freed: false, is_captured: false, is_returned: false }
    }

    fn join(self, other: Self) -> Self {
        Self {
            first: self.first.min(other.first),
            last: self.last.max(other.last),
            is_freed: self.is_freed || other.is_freed,
            is_captured: self.is_captured || other.is_captured,
            is_returned: self.is_returned || other.is_returned,
        }
    }
}

impl Lifetimes {
    /// `None` for a value that is neither a memref nor a tensor.
    pub fn reach(&self, value: Value) -> Option<Reach> {
        self.reaches.get(&value).copied()
    }

    /// The ops of this kind in the order of the timeline, each with the reach of its first result.
    pub fn allocations(&self, ir: &Ir, kind: OpKind) -> Vec<(Op, Reach)> {
        let ops = self.timeline.ops.iter().copied().filter(|&op| ir.kind(op) == kind);
        ops.filter_map(|op| Some((op, self.reach(*ir.results(op).first()?)?))).collect()
    }

    fn new(ir: &Ir, function: Op, only_borrows: impl Fn(Op, usize) -> bool) -> Self {
        let (timeline, flow) = (Timeline::new(ir, function), ViewFlow::new(ir, function));
        let births = flow.values().map(|value| (value, timeline.numbering.birth(ir, value)));
        // What is born in a dead block has no number.
        let reaches =
            births.filter(|&(_, birth)| birth > 0).map(|(value, birth)| (value, Reach::at(birth))).collect();
        let mut lifetimes = Self { timeline, reaches };
        lifetimes.add_uses(ir, only_borrows);
        lifetimes.add_views(&flow);
        lifetimes
    }

    fn add_uses(&mut self, ir: &Ir, only_borrows: impl Fn(Op, usize) -> bool) {
        // The end of the last op that gives a token or pointer: its body may run, or its operands be used, later.
        let mut deferred_until = 0;
        for &op in &self.timeline.ops {
            let number = self.timeline.number(op);
            if gives_handle(ir, op) {
                deferred_until = deferred_until.max(self.timeline.inside(op).end);
            }
            let captures = number < deferred_until || captures_operands(ir, op);
            let only_forwards = hands_on(ir, op);
            let is_returned = ir.has_trait(op, Traits::TERMINATOR) && !only_forwards
                || ir.opaque(op).is_some() && ir.next_op(op).is_none();
            let elements =
                ir.operands(op).iter().filter_map(|&container| ir.element_type(ir.type_of(container)));
            let stored: IdSet<Type> = elements.filter(|&element| ir.is_memref(element)).collect();
            let frees = freed_operands(ir, op);
            for (position, operand) in ir.operands(op).iter().enumerate() {
                let Some(reach) = self.reaches.get_mut(operand) else { continue };
                let is_taken = ir.kind(op) == OpKind::FuncCall && !only_borrows(op, position);
                let is_stored = !only_forwards && stored.contains(&ir.type_of(*operand));
                let at = if is_plain_deallocation(ir, op) { reach.first } else { number };
                let (is_freed, is_captured) = (frees.contains(&position), captures || is_taken || is_stored);
                *reach = reach.join(Reach { is_freed, is_captured, is_returned, ..Reach::at(at) });
            }
        }
    }

    fn add_views(&mut self, flow: &ViewFlow) {
        let index = |view| self.reaches.get_index_of(view);
        let edges: Vec<Vec<usize>> = self
            .reaches
            .keys()
            .map(|&value| flow.derived(value).iter().filter_map(index).collect())
            .collect();
        for component in components(&edges) {
            let covered = component.iter().flat_map(|member| edges[*member].iter().chain([member]));
            if let Some(joined) = covered.map(|&index| self.reaches[index]).reduce(Reach::join) {
                component.iter().for_each(|&member| self.reaches[member] = joined);
            }
        }
    }
}

/// Whether `op` just hands its operands on, to receivers that the view-flow graph knows.
fn hands_on(ir: &Ir, op: Op) -> bool {
    Junction::describes(ir, op)
        || ir.has_trait(op, Traits::TERMINATOR)
            && ir.parent_op(op).is_some_and(|outer| Junction::describes(ir, outer))
}

fn gives_handle(ir: &Ir, op: Op) -> bool {
    ir.results(op).iter().any(|&result| matches!(ir.type_data(ir.type_of(result)), TypeData::Dialect { .. }))
}

fn captures_operands(ir: &Ir, op: Op) -> bool {
    use OpKind::*;
    matches!(
        ir.kind(op),
        MemRefExtractAlignedPointerAsIndex
            | FuncCallIndirect
            | UnrealizedConversionCast
            | MlProgramGlobalStore
    )
}

fn freed_operands(ir: &Ir, op: Op) -> Range<usize> {
    if ir.kind(op) == OpKind::BufferizationDeallocTensor {
        return 0..1;
    }
    ir.operand_groups(op)
        .find(|(group, _)| group.effects.contains(Effects::FREE))
        .map_or(0..0, |(_, range)| range)
}
