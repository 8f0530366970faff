//! Which buffers each memref or tensor may be a view of.
//!
//! The graph has an edge from a value to each value that may show its memory: views, selects, block arguments and
//! results of control flow, results of calls and unknown ops, `to_tensor` and what is made of it, and memrefs that
//! it is stored in. It is built in linear time and never closed transitively, so it stays linear in size.

use indexmap::IndexMap;
use shakedown_core::tables::{IdSet, InRuns};
use smallvec::SmallVec;

use shakedown_core::ops::Effects;
use shakedown_core::{Ir, Op, OpKind, Owner, Traits, Value};

use super::Junction;

/// Each sweep sees through one more alternation of loops and branches. More would rarely find anything.
const BASE_SWEEPS: usize = 3;

/// How a value comes by its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// New memory on the heap.
    Heap,
    /// New memory on the stack.
    Stack,
    /// The memory of its first source.
    View,
    /// The memory of one of the operands of a select.
    Choice,
    /// The memory of one of the values sent to its [`Junction`].
    Received,
    /// The result of a call: new memory, memory from outside, or that of an argument.
    Call,
    /// Memory from outside (a function's argument, a global), or that of any of its sources.
    Unknown,
}

/// The graph for everything inside one op, leaving out what is isolated from it. It does not follow edits.
pub struct ViewFlow {
    /// The ops that were looked at, in the order of the text, the outer one first.
    pub ops: Vec<Op>,
    pub junctions: Vec<Junction>,
    nodes: IndexMap<Value, Node, InRuns>,
}

struct Node {
    origin: Origin,
    base: Value,
    sources: SmallVec<[Value; 2]>,
    derived: SmallVec<[Value; 2]>,
}

impl ViewFlow {
    pub fn new(ir: &Ir, scope: Op) -> Self {
        let ops = ir.walk_where(scope, |op| !ir.has_trait(op, Traits::ISOLATED));
        let junctions = Junction::collect(ir, &ops);
        let mut flow = Self { ops: Vec::new(), junctions: Vec::new(), nodes: IndexMap::default() };
        for &op in ops.iter().filter(|&&op| op == scope || !ir.has_trait(op, Traits::ISOLATED)) {
            flow.add_values(ir, op);
        }
        for junction in &junctions {
            flow.add_junction(ir, junction);
        }
        for &op in &ops {
            flow.add_sources(ir, op);
        }
        flow.find_bases(ir, &junctions);
        for &op in &ops {
            flow.add_stored(ir, op);
        }
        Self { ops, junctions, ..flow }
    }

    /// Every memref and tensor, in a fixed order.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.nodes.keys().copied()
    }

    pub fn origin(&self, value: Value) -> Origin {
        self.nodes.get(&value).map_or(Origin::Unknown, |node| node.origin)
    }

    /// The earliest value that surely has the same allocation as `value`, and is defined wherever `value` is.
    pub fn base(&self, value: Value) -> Value {
        self.nodes.get(&value).map_or(value, |node| node.base)
    }

    /// The values whose memory `value` may show, one step back.
    pub fn sources(&self, value: Value) -> &[Value] {
        self.nodes.get(&value).map_or(&[], |node| &node.sources)
    }

    /// The values that may show the memory of `value`, one step on.
    pub fn derived(&self, value: Value) -> &[Value] {
        self.nodes.get(&value).map_or(&[], |node| &node.derived)
    }

    /// `seeds` and all that is derived from them through values that `enter` accepts. Linear in what it finds, so
    /// ask once with all seeds rather than once for each.
    pub fn downstream(
        &self,
        seeds: impl IntoIterator<Item = Value>,
        enter: impl Fn(Value) -> bool,
    ) -> IdSet<Value> {
        self.closure(seeds, Self::derived, enter)
    }

    /// `seeds` and all that they are derived from.
    pub fn upstream(&self, seeds: impl IntoIterator<Item = Value>) -> IdSet<Value> {
        self.closure(seeds, Self::sources, |_| true)
    }

    pub fn holds_memrefs(ir: &Ir, value: Value) -> bool {
        ir.element_type(ir.type_of(value)).is_some_and(|element| ir.is_memref(element))
    }

    fn closure(
        &self,
        seeds: impl IntoIterator<Item = Value>,
        step: fn(&Self, Value) -> &[Value],
        enter: impl Fn(Value) -> bool,
    ) -> IdSet<Value> {
        let mut pending: Vec<Value> = seeds.into_iter().collect();
        let mut found: IdSet<Value> = pending.iter().copied().collect();
        while let Some(value) = pending.pop() {
            pending.extend(step(self, value).iter().filter(|&&next| enter(next) && found.insert(next)));
        }
        found
    }

    fn add_values(&mut self, ir: &Ir, op: Op) {
        let arguments = ir.child_blocks(op).flat_map(|block| ir.arguments(block));
        // Operands are listed for those that are defined outside the scope.
        for &value in ir.operands(op).iter().chain(ir.results(op)).chain(arguments) {
            if ir.is_memref(ir.type_of(value)) || ir.is_tensor(ir.type_of(value)) {
                self.nodes.entry(value).or_insert_with(|| {
                    let (sources, derived) = Default::default();
                    Node { origin: origin_of(ir, value), base: value, sources, derived }
                });
            }
        }
    }

    fn add_junction(&mut self, ir: &Ir, junction: &Junction) {
        for position in 0..junction.width() {
            for receiver in junction.receivers(position) {
                let Some(node) = self.nodes.get_mut(&receiver) else { break };
                node.origin = Origin::Received;
                junction.sent(ir, position).for_each(|sent| self.link(sent, receiver));
            }
        }
    }

    fn add_sources(&mut self, ir: &Ir, op: Op) {
        let arguments = ir.child_blocks(op).flat_map(|block| ir.arguments(block));
        // Many results of many operands are linked through the first, to keep the graph linear.
        let mut first = None;
        for &value in ir.results(op).iter().chain(arguments) {
            match (self.nodes.get(&value).map(|node| node.origin), first) {
                (Some(Origin::View), _) => {
                    viewed(ir, op, value).into_iter().for_each(|source| self.link(source, value))
                }
                (Some(Origin::Choice | Origin::Call | Origin::Unknown), Some(first)) => {
                    self.link(first, value)
                }
                (Some(Origin::Choice | Origin::Call | Origin::Unknown), None) => {
                    first = Some(value).filter(|_| !ir.has_trait(op, Traits::ISOLATED));
                    shown_operands(ir, op).for_each(|source| self.link(source, value));
                }
                _ => {}
            }
        }
    }

    /// What is loaded from a memref of memrefs may be anything that was stored in it.
    fn add_stored(&mut self, ir: &Ir, op: Op) {
        if let Some((stored, container)) = stored_memref(ir, op) {
            self.link(stored, self.base(container));
        } else if matches!(ir.kind(op), OpKind::FuncCall | OpKind::FuncCallIndirect) {
            // A callee may store any of its arguments in any other. They are linked through the first container.
            let bases = ir
                .operands(op)
                .iter()
                .filter(|&&operand| Self::holds_memrefs(ir, operand))
                .map(|&operand| self.base(operand));
            let containers: Vec<Value> =
                bases.filter(|&base| matches!(self.origin(base), Origin::Heap | Origin::Stack)).collect();
            let Some(&first) = containers.first() else { return };
            ir.operands(op).iter().for_each(|&operand| self.link(operand, first));
            containers.into_iter().for_each(|container| self.link(first, container));
        }
    }

    fn link(&mut self, source: Value, value: Value) {
        if let Some(node) = self.nodes.get_mut(&source).filter(|_| source != value) {
            node.derived.push(value);
            self.nodes.entry(value).and_modify(|node| node.sources.push(source));
        }
    }

    fn find_bases(&mut self, ir: &Ir, junctions: &[Junction]) {
        for index in 0..self.nodes.len() {
            if let Some((&value, Node { origin: Origin::View, sources, .. })) = self.nodes.get_index(index)
                && let Some(&source) = sources.first()
            {
                self.set_base(value, source);
            }
        }
        for _ in 0..BASE_SWEEPS {
            let mut changed = false;
            for junction in junctions.iter().rev().chain(junctions) {
                for position in 0..junction.width() {
                    changed |= self.see_through(ir, junction, position);
                }
            }
            if !changed {
                break;
            }
        }
        for index in 0..self.nodes.len() {
            self.resolve(self.nodes[index].base);
            self.nodes[index].base = self.base(self.nodes[index].base);
        }
    }

    /// Gives the receivers at `position` a base, if they only ever get one allocation from outside the junction.
    fn see_through(&mut self, ir: &Ir, junction: &Junction, position: usize) -> bool {
        let is_open = |receiver| self.nodes.get(&receiver).is_some_and(|node| node.base == receiver);
        if !junction.receivers(position).all(is_open) {
            return false;
        }
        let is_inside = |value| {
            junction.op.is_some()
                && ir.defining_block(value).and_then(|block| ir.block_owner(block)) == junction.op
        };
        let mut only = None;
        for sent in junction.sent(ir, position) {
            let mut base = self.resolve(sent);
            // The second region of `scf.while` gets just what the first one passes on.
            if let (Origin::Received, &[passed_on], true) =
                (self.origin(base), self.sources(base), is_inside(base))
                && ir.defining_op(base).is_none()
                && junction.receivers(position).all(|receiver| receiver != base)
            {
                base = self.resolve(passed_on);
            }
            let is_itself = junction.receivers(position).any(|receiver| receiver == base);
            if !is_itself && (is_inside(base) || *only.get_or_insert(base) != base) {
                return false;
            }
        }
        let Some(base) = only else { return false };
        junction.receivers(position).for_each(|receiver| self.set_base(receiver, base));
        true
    }

    /// Views may form a cycle where the IR allows use-def cycles; its last edge is left out.
    fn set_base(&mut self, value: Value, source: Value) {
        let base = self.resolve(source);
        self.nodes.entry(value).and_modify(|node| node.base = base);
    }

    /// The end of the chain of bases from `start`, which is shortened on the way.
    fn resolve(&mut self, start: Value) -> Value {
        let mut end = start;
        while self.base(end) != end {
            end = self.base(end);
        }
        let mut value = start;
        while let Some(node) = self.nodes.get_mut(&value).filter(|_| value != end) {
            value = std::mem::replace(&mut node.base, end);
        }
        end
    }
}

/// If `op` writes to a memref of memrefs: what it stores or copies from, and that memref.
fn stored_memref(ir: &Ir, op: Op) -> Option<(Value, Value)> {
    let is_write = matches!(ir.kind(op), OpKind::MemRefStore | OpKind::AffineStore | OpKind::MemRefCopy);
    let [stored, container, ..] = *ir.operands(op) else { return None };
    (is_write && ViewFlow::holds_memrefs(ir, container)).then_some((stored, container))
}

fn origin_of(ir: &Ir, value: Value) -> Origin {
    let Owner::Op(op) = ir.owner(value) else { return Origin::Unknown };
    let group = ir.result_groups(op).find(|(_, range)| range.contains(&ir.position(value)));
    let effects = group.map_or(Effects::empty(), |(group, _)| group.effects);
    match ir.kind(op) {
        OpKind::ArithSelect => Origin::Choice,
        OpKind::FuncCall | OpKind::FuncCallIndirect => Origin::Call,
        // A reallocation may hand back its source.
        OpKind::MemRefRealloc => Origin::Unknown,
        _ if effects.contains(Effects::ALLOCATE) => Origin::Heap,
        _ if effects.contains(Effects::ALLOCATE_STACK) => Origin::Stack,
        _ if viewed(ir, op, value).is_some() => Origin::View,
        _ => Origin::Unknown,
    }
}

fn viewed(ir: &Ir, op: Op, result: Value) -> Option<Value> {
    let (_, range) = ir.operand_groups(op).find(|(group, _)| group.effects.contains(Effects::VIEWED))?;
    ir.operands(op)[range].get(ir.position(result)).copied()
}

/// The values that the results and block arguments of `op` may be views of, now or once tensors are buffers.
fn shown_operands(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    let has_outputs = ir.def(op).operands.iter().any(|group| group.name == "outputs");
    let own = match ir.kind(op) {
        OpKind::BufferizationAllocTensor => &[],
        _ if has_outputs => ir.group(op, "outputs"),
        _ => ir.operands(op),
    };
    let regions = if ir.has_trait(op, Traits::ISOLATED) { &[] } else { ir.regions(op) };
    let exits = regions.iter().flat_map(|&region| ir.exits(region));
    own.iter().chain(exits.flat_map(|exit| ir.operands(exit))).copied()
}
