//! What kind of memory each memref may show, for the passes that put one buffer in place of another.
//!
//! Facts flow from allocations and globals through views, copies, calls and returns. An alignment that a use relies on
//! flows the other way. The strictest start first, so each value is visited once for each fact.

use shakedown_core::tables::IdMap;
use shakedown_core::{Ir, Op, OpKind, Traits, Value};

use super::{Callees, MANUAL, Origin, ViewFlow};

/// Each table gives the op that a fact comes from.
#[derive(Clone)]
pub struct Provenance {
    alignments: IdMap<Node, Op>,
    devices: IdMap<Node, Op>,
    manual: IdMap<Node, Op>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(Value),
    /// One result of a function.
    Result(Op, usize),
    /// All that indirect calls pass, and all that they get back.
    IndirectArguments,
    IndirectResults,
}

impl Provenance {
    /// Covers the functions in `root`. What enters them is looked up in one analysis of the whole program.
    pub fn new(ir: &Ir, root: Op, callees: &Callees) -> Self {
        let ops = ir.walk(root);
        let source = |op| if ir.kind(op) == OpKind::MemRefGetGlobal { callees.symbol(op) } else { Some(op) };
        let whole = (root != ir.root()).then(|| callees.provenance(ir));
        let starts = |table: fn(&Self) -> &IdMap<Node, Op>,
                      is_wanted: &dyn Fn(Op) -> bool|
         -> Vec<(Node, Op)> {
            let start = |&op: &Op| {
                let buffer = *ir.results(op).first().filter(|&&result| ir.is_memref(ir.type_of(result)))?;
                Some((Node::Value(buffer), source(op).filter(|&source| is_wanted(source))?))
            };
            let given = |&op: &Op| ir.body(op).map_or(ir.results(op), |entry| ir.arguments(entry));
            let values =
                ops.iter().filter(|_| whole.is_some()).flat_map(given).map(|&value| Node::Value(value));
            let entering = values.filter_map(|node| Some((node, *table(whole?).get(&node)?)));
            ops.iter().filter_map(start).chain(entering).collect()
        };
        let is_aligned = |op| ir.kind(op) != OpKind::MemRefLoad && alignment(ir, op).is_some();
        let mut aligned = starts(|it| &it.alignments, &is_aligned);
        aligned.sort_by_key(|&(_, op)| std::cmp::Reverse(alignment(ir, op)));
        let devices = starts(|it| &it.devices, &|op| ir.kind(op) == OpKind::GpuAlloc);
        let manual = starts(|it| &it.manual, &|op| ir.has_attr(op, MANUAL));
        let claims = claims_of_alignment(ir, &ops);
        let has_starts = [&aligned, &claims, &devices, &manual].iter().any(|starts| !starts.is_empty());
        let edges = if has_starts { edges(ir, &ops, callees) } else { IdMap::default() };
        let is_copy = |node| matches!(node, Node::Value(value) if ir.defined_by(value, OpKind::BufferizationClone).is_some());
        let mut alignments = spread(&edges, aligned, |_| true);
        if !claims.is_empty() {
            for (node, claim) in spread(&reversed(&edges), claims, |_| true) {
                let strictest = alignments.entry(node).or_insert(claim);
                *strictest = std::cmp::max_by_key(claim, *strictest, |&op| alignment(ir, op));
            }
        }
        Self {
            alignments,
            devices: spread(&edges, devices, |node| !is_copy(node)),
            manual: spread(&edges, manual, |node| !is_copy(node)),
        }
    }

    /// The strictest alignment that a buffer which `value` may show was given, or that a later use relies on.
    pub fn alignment(&self, ir: &Ir, value: Value) -> Option<i64> {
        alignment(ir, *self.alignments.get(&Node::Value(value))?)
    }

    /// A `gpu.alloc` whose memory `value` may show.
    pub fn device_allocation(&self, value: Value) -> Option<Op> {
        self.devices.get(&Node::Value(value)).copied()
    }

    /// Whether a plain `memref.alloc` is the kind of memory that `value` shows, and is freed in the same way.
    pub fn is_ordinary(&self, value: Value) -> bool {
        self.device_allocation(value).is_none() && !self.manual.contains_key(&Node::Value(value))
    }
}

fn alignment(ir: &Ir, op: Op) -> Option<i64> {
    ir.integer(op, "alignment").filter(|&bytes| u64::try_from(bytes).is_ok_and(u64::is_power_of_two))
}

/// The memrefs of which an assumption or an access states an alignment, the strictest first.
fn claims_of_alignment(ir: &Ir, ops: &[Op]) -> Vec<(Node, Op)> {
    let mut claims = Vec::new();
    for &op in ops.iter().filter(|&&op| ir.kind(op) != OpKind::MemRefRealloc && alignment(ir, op).is_some()) {
        let memrefs = ir.operands(op).iter().filter(|&&operand| ir.is_memref(ir.type_of(operand)));
        claims.extend(memrefs.map(|&memref| (Node::Value(memref), op)));
    }
    claims.sort_by_key(|&(_, op)| std::cmp::Reverse(alignment(ir, op)));
    claims
}

fn reversed(edges: &IdMap<Node, Vec<Node>>) -> IdMap<Node, Vec<Node>> {
    let mut reversed = IdMap::<Node, Vec<Node>>::default();
    for (&from, targets) in edges {
        targets.iter().for_each(|&to| reversed.entry(to).or_default().push(from));
    }
    reversed
}

fn edges(ir: &Ir, ops: &[Op], callees: &Callees) -> IdMap<Node, Vec<Node>> {
    let mut edges = IdMap::<Node, Vec<Node>>::default();
    let mut add = |from, to| edges.entry(from).or_default().push(to);
    let is_memref = |value| ir.is_memref(ir.type_of(value));
    for &op in ops {
        let memrefs = |values: &[Value]| -> Vec<(usize, Node)> {
            let numbered = values.iter().enumerate().filter(|&(_, &value)| is_memref(value));
            numbered.map(|(position, &value)| (position, Node::Value(value))).collect()
        };
        match (ir.kind(op), callees.symbol(op), ir.parent_op(op)) {
            (OpKind::FuncCall, Some(callee), _) => {
                let arguments = ir.body(callee).map_or(&[][..], |entry| ir.arguments(entry));
                for ((_, operand), (_, argument)) in
                    memrefs(ir.operands(op)).into_iter().zip(memrefs(arguments))
                {
                    add(operand, argument);
                }
                memrefs(ir.results(op))
                    .into_iter()
                    .for_each(|(slot, result)| add(Node::Result(callee, slot), result));
            }
            (OpKind::FuncCallIndirect, ..) => {
                memrefs(ir.operands(op)).into_iter().for_each(|(_, it)| add(it, Node::IndirectArguments));
                memrefs(ir.results(op)).into_iter().for_each(|(_, it)| add(Node::IndirectResults, it));
            }
            (OpKind::FuncConstant, Some(callee), _) if let Some(entry) = ir.body(callee) => {
                memrefs(ir.arguments(entry)).into_iter().for_each(|(_, it)| add(Node::IndirectArguments, it));
                let slots = 0..ir.signature(callee).results.len();
                slots.for_each(|slot| add(Node::Result(callee, slot), Node::IndirectResults));
            }
            (OpKind::FuncReturn, _, Some(function)) => {
                memrefs(ir.operands(op))
                    .into_iter()
                    .for_each(|(slot, it)| add(it, Node::Result(function, slot)));
            }
            (OpKind::BufferizationClone, ..) => {
                add(Node::Value(ir.operands(op)[0]), Node::Value(ir.results(op)[0]))
            }
            (OpKind::UnrealizedConversionCast, ..) => {
                if let (&[source], &[result]) = (ir.operands(op), ir.results(op)) {
                    add(Node::Value(source), Node::Value(result));
                }
            }
            _ if ir.has_trait(op, Traits::FUNCTION) => {
                let flow = ViewFlow::new(ir, op);
                for view in flow.values().filter(|&view| flow.origin(view) != Origin::Call) {
                    flow.sources(view).iter().for_each(|&source| add(Node::Value(source), Node::Value(view)));
                }
            }
            _ => {}
        }
    }
    edges
}

/// Each node that a start reaches through nodes that `enters` accepts, with the op of the first such start.
fn spread(
    edges: &IdMap<Node, Vec<Node>>,
    starts: Vec<(Node, Op)>,
    enters: impl Fn(Node) -> bool,
) -> IdMap<Node, Op> {
    let mut found = IdMap::default();
    for (start, op) in starts {
        let mut pending = vec![start];
        while let Some(node) = pending.pop() {
            if let std::collections::hash_map::Entry::Vacant(entry) = found.entry(node) {
                entry.insert(op);
                pending.extend(edges.get(&node).into_iter().flatten().filter(|&&next| enters(next)));
            }
        }
    }
    found
}
