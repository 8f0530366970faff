//! A unit as the analysis sees it: tensors, and the operands that read them, write them and hand them on.
//!
//! Nothing in here depends on a decision.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use shakedown_core::tables::IdSet;
use shakedown_core::{Op, Use, Value};

use super::slices::Slices;
use crate::bufferize::timeline::Time;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Node(u32);
entity_impl!(Node);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Edge(u32);
entity_impl!(Edge);

/// One slice of one tensor; equal slices of the same tensor have equal ids.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part(u32);
entity_impl!(Part);

/// A tensor, or the buffer that `to_buffer` makes of one.
pub struct NodeData {
    pub value: Value,
    pub defined_at: Time,
    pub is_undefined: bool,
    pub is_read_only: bool,
    /// Its memory is neither new nor an argument's: a constant, a global, or a buffer from elsewhere.
    pub is_foreign: bool,
    /// The node whose buffer it would have if everything worked in place.
    pub lineage: Node,
    /// The node that it is an update of, through ops that write to a destination; see [`super::slices`].
    pub frame: Node,
    /// The operand that it is a slice of.
    pub extraction: PackedOption<Edge>,
}

/// One tensor operand.
pub struct EdgeData {
    pub at: Use,
    pub source: Node,
    pub read: Read,
    pub writes: bool,
    /// What shares the operand's buffer if it works in place.
    pub target: PackedOption<Node>,
    /// What then is that very buffer, and not just some view of it.
    pub twin: PackedOption<Node>,
    pub placement: Placement,
    pub detail: Detail,
    /// When the innermost parallel region around the op begins; 0 if there is none.
    pub parallel_from: Time,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Read {
    Never,
    Always,
    /// Only if the contents of a value that it is handed to are needed.
    IfNeeded,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// In place if that is safe.
    Free,
    /// Tried before all others; the pass fails if a user could tell that it is not in place.
    Required,
    /// A write that is part of the op's meaning, and that everything else makes way for.
    Fixed,
    Never,
    /// Decided in a [`Task::Join`].
    Joint,
}

/// What narrows an access down from "the whole tensor, all through the op".
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    None,
    /// The target is this part of the operand.
    Extracts(Part),
    /// The op replaces this part with `source`, and keeps the rest.
    Inserts {
        part: Part,
        source: Node,
    },
    /// Each element is touched once, in the order of this number. Two operands of an op in the same order can be
    /// one buffer, as each element is read before it is written.
    InOrder(u32),
}

/// What a loop carries at one position: from its operand, through its regions, to its result.
pub struct Channel {
    /// The operand that starts it.
    pub start: Option<Edge>,
    pub result: Option<Node>,
    /// For each region: the argument at this position, and the operand that its terminator hands on there.
    pub legs: smallvec::SmallVec<[(Option<Node>, Option<Edge>); 2]>,
}

/// A piece of work; they are listed in program order and done in reverse.
pub enum Task {
    Decide(Edge),
    /// Each of `results` is one of the values that are carried to it. Each list in `slices` holds extractions of
    /// one part in different branches, which are tried as one.
    Join {
        results: Vec<Node>,
        slices: Vec<Vec<Edge>>,
    },
    CloseLoop(Op, Vec<Channel>),
}

/// A point at which a global may change.
pub struct GlobalStore {
    pub op: Op,
    /// `None` for a call, which may change any.
    pub global: Option<Op>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: PrimaryMap<Node, NodeData>,
    pub edges: PrimaryMap<Edge, EdgeData>,
    pub tasks: Vec<Task>,
    pub slices: Slices,
    /// The second may be the first's buffer, whatever is decided.
    pub links: Vec<(Node, Node)>,
    /// The node may get its contents from the edge.
    pub carried: Vec<(Node, Edge)>,
    /// The node stands for the operand inside a loop, so a write to it is a write by the loop.
    pub stand_ins: Vec<(Node, Edge)>,
    /// Arguments of loops whose next state is no update of them, and is copied into their buffers.
    pub replaced_arguments: IdSet<Node>,
    /// Reads by an op that does not have the tensor as an operand.
    pub indirect_reads: Vec<(Node, Op)>,
    /// Collapses of what an expansion made.
    pub undone_expansions: Vec<Op>,
    /// The operands of `dealloc_tensor`.
    pub frees: Vec<Edge>,
    pub global_loads: Vec<(Node, Op)>,
    pub global_stores: Vec<GlobalStore>,
    pub arguments: Vec<Option<Node>>,
    /// What each return gives at each position.
    pub returns: Vec<Vec<Option<Node>>>,
    /// Whether a twin may have other sizes than its source.
    pub has_reshaping_twins: bool,
    /// Whether the contents of each node are ever needed. Set by [`Graph::settle`].
    pub is_needed: SecondaryMap<Node, bool>,
}

impl Graph {
    /// Finds which contents are needed, and which loops may write to their operands.
    pub fn settle(&mut self) {
        self.find_needed_contents();
        if !self.stand_ins.is_empty() {
            self.find_writing_loops();
        }
    }

    pub fn reads(&self, edge: Edge) -> bool {
        self.edges[edge].read == Read::Always && !self.nodes[self.edges[edge].source].is_undefined
    }

    /// Like [`Graph::reads`], but also true for a read of undefined contents from outside a parallel region. Any
    /// values would do for that, but not a write by another iteration at the same time.
    pub fn claims(&self, edge: Edge) -> bool {
        let data = &self.edges[edge];
        self.reads(edge)
            || data.read == Read::Always
                && !data.writes
                && self.nodes[data.source].defined_at < data.parallel_from
    }

    /// The slice that `node` lies in, unless it has a buffer of its own.
    pub fn part_around(&self, node: Node) -> Option<Part> {
        match self.edges[self.nodes[self.nodes[node].lineage].extraction.expand()?].detail {
            Detail::Extracts(part) => Some(part),
            _ => None,
        }
    }

    /// Whether two parts are the same elements of their tensors, which are one tensor or updates of one.
    pub fn are_alike(&self, a: Part, b: Part) -> bool {
        a == b || self.slices.only(a).meets(self.slices.only(b))
    }

    fn find_needed_contents(&mut self) {
        let carried = ByNode::new(self.nodes.len(), self.carried.iter().copied());
        let direct = self.edges.values().filter(|edge| edge.read == Read::Always).map(|edge| edge.source);
        let mut pending: Vec<Node> =
            direct.chain(self.indirect_reads.iter().map(|&(node, _)| node)).collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut self.is_needed[node], true) {
                for &edge in carried.get(node) {
                    self.edges[edge].read = Read::Always;
                    pending.push(self.edges[edge].source);
                }
            }
        }
    }

    fn find_writing_loops(&mut self) {
        let aliases = self.edges.values().filter_map(|edge| Some((edge.target.expand()?, edge.source)));
        let sources =
            ByNode::new(self.nodes.len(), aliases.chain(self.links.iter().map(|&(from, to)| (to, from))));
        let stand_ins = ByNode::new(self.nodes.len(), self.stand_ins.iter().copied());
        let mut is_written = SecondaryMap::<Node, bool>::new();
        let mut pending: Vec<Node> =
            self.edges.values().filter(|edge| edge.writes).map(|edge| edge.source).collect();
        pending.extend(&self.replaced_arguments);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_written[node], true) {
                pending.extend(sources.get(node));
                for &edge in stand_ins.get(node) {
                    self.edges[edge].writes = true;
                    pending.push(self.edges[edge].source);
                }
            }
        }
    }
}

/// A list for each node, in two allocations.
pub struct ByNode<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> ByNode<T> {
    pub fn new(node_count: usize, pairs: impl Iterator<Item = (Node, T)>) -> Self {
        let mut pairs: Vec<(Node, T)> = pairs.collect();
        pairs.sort_by_key(|(node, _)| node.0);
        let mut starts = vec![0; node_count + 1];
        pairs.iter().for_each(|(node, _)| starts[node.index() + 1] += 1);
        (0..node_count).for_each(|node| starts[node + 1] += starts[node]);
        Self { starts, items: pairs.into_iter().map(|(_, item)| item).collect() }
    }

    pub fn get(&self, node: Node) -> &[T] {
        &self.items[self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize]
    }
}
