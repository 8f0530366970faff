//! Finds the results that cannot become copies: they may share memory with an argument, a global or another
//! result, and some caller writes that memory afterwards.
//!
//! Values that may share memory are joined into classes, one function at a time and callees first.

use shakedown_core::tables::{IdMap, IdSet};

use shakedown_core::ops::Effects;
use shakedown_core::{Ir, Op, OpKind, Use, Value};

use crate::analysis::{
    CallSites, DisjointSets, Origin, Timeline, ViewFlow, effects_on, may_touch_unseen_memory,
};

#[derive(Default)]
pub struct SharedResults {
    /// For each function seen so far, whether each result may share memory.
    is_shared: IdMap<Op, Vec<bool>>,
    /// The functions that write no memory from outside.
    read_only: IdSet<Op>,
    /// The functions whose callers can tell a shared result from a copy.
    observed: IdSet<Op>,
}

/// `None` stands for the memory from outside the function.
type Classes = DisjointSets<Option<Value>>;

impl SharedResults {
    pub fn new(ir: &Ir, sites: &CallSites) -> Self {
        let mut results = Self::default();
        let mut passed_on = IdMap::default();
        for function in sites.callees_first().into_iter().filter(|&function| ir.body(function).is_some()) {
            passed_on.insert(function, results.add_function(ir, sites, function));
        }
        let mut pending: Vec<Op> = results.observed.iter().copied().collect();
        while let Some(function) = pending.pop() {
            let callees = passed_on.remove(&function).unwrap_or_default();
            pending.extend(callees.into_iter().filter(|&callee| results.observed.insert(callee)));
        }
        results
    }

    pub fn can_be_copied(&self, function: Op, slot: usize) -> bool {
        !(self.observed.contains(&function) && self.may_share(function, slot))
    }

    /// A function in a cycle of calls may not have been seen yet.
    fn may_share(&self, function: Op, slot: usize) -> bool {
        self.is_shared.get(&function).is_none_or(|results| results[slot])
    }

    /// Returns the callees whose shared results `function` may return.
    fn add_function(&mut self, ir: &Ir, sites: &CallSites, function: Op) -> Vec<Op> {
        let timeline = Timeline::new(ir, function);
        let defined_callee = |call| sites.callee(call).filter(|&callee| ir.body(callee).is_some());
        let mut shared = Vec::new();
        for (call, callee) in timeline.ops.iter().filter_map(|&call| Some((call, defined_callee(call)?))) {
            let is_shared = |&&result: &&Value| {
                ir.is_memref(ir.type_of(result))
                    && ir.is_used(result)
                    && self.may_share(callee, ir.position(result))
            };
            shared.extend(ir.results(call).iter().filter(is_shared).map(|&result| (call, callee, result)));
        }
        let classes = classes(
            ir,
            function,
            |op| defined_callee(op).is_some(),
            shared.iter().map(|&(call, _, result)| (call, result)),
        );
        let is_outside = |value| classes.leader(Some(value)) == classes.leader(None);
        let writes = |&op: &Op| match defined_callee(op) {
            Some(callee) => !self.read_only.contains(&callee),
            None => may_write(ir, op, is_outside),
        };
        let last_write = timeline.ops.iter().copied().rfind(writes).map(|op| timeline.number(op));
        for &(call, callee, _) in &shared {
            let runs_once = ir.parent_block(call).is_some_and(|block| timeline.block(block).runs_once);
            if last_write.is_some_and(|write| !runs_once || write > timeline.number(call)) {
                self.observed.insert(callee);
            }
        }
        self.read_only.extend(last_write.is_none().then_some(function));
        let is_shared = shared_slots(ir, function, &classes);
        let passes_on = is_shared.contains(&true);
        self.is_shared.insert(function, is_shared);
        shared.into_iter().filter(|_| passes_on).map(|(_, callee, _)| callee).collect()
    }
}

/// A shared result of a call, and all that the call is given, count as memory from outside.
fn classes(
    ir: &Ir,
    function: Op,
    has_body: impl Fn(Op) -> bool,
    shared: impl Iterator<Item = (Op, Value)>,
) -> Classes {
    let flow = ViewFlow::new(ir, function);
    let mut classes = Classes::default();
    for value in flow.values() {
        let is_defined_call = ir.defining_op(value).is_some_and(&has_body);
        let is_memref = ir.is_memref(ir.type_of(value));
        if (is_memref || ir.defining_op(value).is_none())
            && matches!(flow.origin(value), Origin::Unknown | Origin::Call)
            && !is_defined_call
            && !is_made_here(ir, value)
        {
            classes.join(None, Some(value));
        }
        for &source in flow.sources(value).iter().filter(|_| !is_defined_call) {
            classes.join(Some(source), Some(value));
        }
    }
    let mut calls = IdSet::default();
    for (call, result) in shared {
        let operands = if calls.insert(call) { ir.operands(call) } else { &[] };
        for &value in operands.iter().chain([&result]) {
            classes.join(None, Some(value));
        }
    }
    classes
}

fn shared_slots(ir: &Ir, function: Op, classes: &Classes) -> Vec<bool> {
    let mut is_shared = vec![false; ir.signature(function).results.len()];
    for exit in ir.regions(function).iter().flat_map(|&region| ir.exits(region)) {
        let mut counts = IdMap::from_iter([(classes.leader(None), 1)]);
        for &value in ir.operands(exit) {
            *counts.entry(classes.leader(Some(value))).or_default() += 1;
        }
        for (is_shared, &value) in is_shared.iter_mut().zip(ir.operands(exit)) {
            *is_shared |= counts.get(&classes.leader(Some(value))) > Some(&1);
        }
    }
    is_shared
}

/// Whether `value` shows nothing but its sources or new memory, though no one source is known.
fn is_made_here(ir: &Ir, value: Value) -> bool {
    let kind = ir.defining_op(value).map(|op| ir.kind(op));
    matches!(kind, Some(OpKind::MemRefRealloc | OpKind::BufferizationToBuffer | OpKind::UbPoison))
}

/// Whether `op` may write or free a memref that `matters`.
fn may_write(ir: &Ir, op: Op, matters: impl Fn(Value) -> bool) -> bool {
    let writes = |(index, &value): (usize, &Value)| {
        ir.is_memref(ir.type_of(value))
            && effects_on(ir, Use { op, index }).intersects(Effects::WRITE | Effects::FREE)
            && matters(value)
    };
    may_touch_unseen_memory(ir, op) || ir.operands(op).iter().enumerate().any(writes)
}
