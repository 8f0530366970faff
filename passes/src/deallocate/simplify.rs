//! `buffer-deallocation-simplification`: splits each `bufferization.dealloc` into the parts that may alias, and
//! settles those whose aliasing is certain. Nearly linear in the size of the program.

use indexmap::IndexMap;
use shakedown_core::tables::{IdMap, InRuns};

use shakedown_core::{Builder, Ir, Op, OpKind, Traits, Value};

use super::build::{self, Condition};
use crate::analysis::{Callees, DisjointSets, Escapes, Fate, Function, Numbering, Origin, ViewFlow};

/// Up to this many distinct memrefs of one class in one op are also told apart pair by pair.
const MOST_COMPARED_IN_PAIRS: usize = 32;

/// Rewrites each `bufferization.dealloc` in `root` so that it needs as few run-time alias checks as can be shown.
pub fn simplify_deallocations(ir: &mut Ir, root: Op) {
    simplify_all(ir, root, &Callees::new(ir));
}

pub(super) fn simplify_all(ir: &mut Ir, root: Op, callees: &Callees) {
    for scope in ir.walk(root) {
        if ir.is_erased(scope) || scope != root && !ir.has_trait(scope, Traits::ISOLATED) {
            continue;
        }
        let mut deallocs = ir.walk_where(scope, |op| !ir.has_trait(op, Traits::ISOLATED));
        deallocs.retain(|&op| ir.kind(op) == OpKind::BufferizationDealloc);
        if !deallocs.is_empty() {
            let aliasing = Aliasing::new(ir, scope, callees);
            deallocs.into_iter().for_each(|dealloc| simplify(ir, &aliasing, dealloc));
        }
    }
}

struct Aliasing {
    flow: ViewFlow,
    numbering: Numbering,
    /// Values in different classes never share memory. `None` stands for all memory that is not allocated here.
    classes: DisjointSets<Option<Value>>,
}

/// Memrefs of one op, by their bases, that may alias each other and no others.
#[derive(Default)]
struct Part {
    owners: IndexMap<Value, (Value, Condition), InRuns>,
    retained: IndexMap<Value, Value, InRuns>,
}

impl Aliasing {
    fn new(ir: &Ir, scope: Op, callees: &Callees) -> Self {
        let (flow, mut classes) = (ViewFlow::new(ir, scope), DisjointSets::default());
        let numbering = Numbering::new(ir, scope);
        let function = Function { ir, op: scope, flow: &flow, numbering: &numbering, callees };
        let escapes = Escapes::new(function, flow.values(), |_| false);
        for value in flow.values() {
            // What has escaped may come back as any value from outside.
            if matches!(flow.origin(value), Origin::Call | Origin::Unknown)
                || escapes.reach(value).fate.intersects(Fate::ESCAPES)
            {
                classes.join(Some(value), None);
            }
            for &source in flow.sources(value) {
                classes.join(Some(value), Some(source));
            }
        }
        Self { flow, numbering, classes }
    }

    /// New memory differs from other new memory, and from every value that was there before it.
    fn are_apart(&self, ir: &Ir, a: Value, b: Value) -> bool {
        let is_new = |value| matches!(self.flow.origin(value), Origin::Heap | Origin::Stack);
        let is_newer = |a, b| is_new(a) && self.numbering.birth(ir, b) < self.numbering.birth(ir, a);
        is_new(a) && is_new(b) || is_newer(a, b) || is_newer(b, a)
    }

    /// Groups the distinct `bases` that may alias.
    fn partition(&self, ir: &Ir, bases: impl Iterator<Item = Value>) -> DisjointSets<Value> {
        let mut classes: IndexMap<_, Vec<Value>, InRuns> = IndexMap::default();
        bases.for_each(|base| classes.entry(self.classes.leader(Some(base))).or_default().push(base));
        let mut parts = DisjointSets::default();
        for mut members in classes.into_values() {
            members.sort();
            members.dedup();
            let is_large = members.len() > MOST_COMPARED_IN_PAIRS;
            for (index, &a) in members.iter().enumerate().skip(1) {
                for &b in &members[..if is_large { 1 } else { index }] {
                    if is_large || !self.are_apart(ir, a, b) {
                        parts.join(a, b);
                    }
                }
            }
        }
        parts
    }
}

fn simplify(ir: &mut Ir, aliasing: &Aliasing, dealloc: Op) {
    let (owners, retained) = (build::released(ir, dealloc), ir.group(dealloc, "retained").to_vec());
    let base = |memref| aliasing.flow.base(memref);
    let memrefs = owners.iter().map(|&(memref, _)| memref).chain(retained.iter().copied());
    let partition = aliasing.partition(ir, memrefs.map(base));

    let builder = &mut Builder::before(ir, dealloc);
    let mut parts: IndexMap<Value, Part, InRuns> = IndexMap::default();
    for (memref, condition) in owners {
        let part = parts.entry(partition.leader(base(memref))).or_default();
        let (_, any) = part.owners.entry(base(memref)).or_insert((memref, Condition::FALSE));
        *any = any.or(builder, condition);
    }
    for &memref in &retained {
        parts
            .entry(partition.leader(base(memref)))
            .or_default()
            .retained
            .entry(base(memref))
            .or_insert(memref);
    }
    let mut inherits = IdMap::default();
    for part in parts.into_values() {
        inherits.extend(part.emit(builder));
    }
    let result = |&memref| inherits.get(&base(memref)).copied().unwrap_or(Condition::FALSE);
    build::replace_with_conditions(builder, dealloc, &retained.iter().map(result).collect::<Vec<_>>());
}

impl Part {
    /// Emits what is left to do at run time. Returns whether each retained base comes to own its buffer.
    fn emit(mut self, builder: &mut Builder) -> Vec<(Value, Condition)> {
        let own_condition =
            |base| self.owners.get(base).map_or(Condition::FALSE, |&(_, condition)| condition);
        let mut inherits: Vec<Condition> = self.retained.keys().map(own_condition).collect();
        // An owner that is retained is never freed. It matters only if it can tell another result something.
        if inherits.len() == 1 || inherits.iter().all(|&condition| condition == Condition::TRUE) {
            self.owners.retain(|base, _| !self.retained.contains_key(base));
        }
        if !self.owners.is_empty() {
            let (owners, retained): (Vec<_>, Vec<_>) =
                (self.owners.into_values().collect(), self.retained.values().copied().collect());
            for (known, found) in inherits.iter_mut().zip(build::release(builder, &owners, &retained)) {
                *known = known.or(builder, found);
            }
        }
        self.retained.into_keys().zip(inherits).collect()
    }
}
