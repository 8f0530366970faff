//! The three things that decisions build up: classes of tensors that may share a buffer, which of them surely are
//! the very same buffer, and which buffers must not be, or are, written.

use std::collections::BTreeMap;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, ListPool, SecondaryMap};

use super::graph::{Edge, Graph, Node};
use super::liveness::Liveness;
use super::segments::Segments;
use crate::bufferize::timeline::Time;

/// No write of a class lies in a live segment of it, but for those that are known to do no harm.
pub struct Class {
    pub live: Segments,
    pub writes: BTreeMap<Time, Edge>,
    /// How many members do not get their buffer from another.
    pub roots: usize,
    pub first_definition: Time,
    /// The latest start of a parallel region with a write in it. No member may be defined before that.
    pub parallel_from: Time,
    pub is_foreign: bool,
}

pub struct Classes<'a> {
    graph: &'a Graph,
    pub liveness: Liveness<'a>,
    leaders: Forest,
    /// By leader. A class of one is made when it is first needed, and most are merged away right then.
    classes: Vec<Option<Box<Class>>>,
    has_source: SecondaryMap<Node, bool>,
}

impl Class {
    pub fn size(&self) -> usize {
        self.live.len() + self.writes.len()
    }
}

impl<'a> Classes<'a> {
    pub fn new(graph: &'a Graph, liveness: Liveness<'a>) -> Self {
        let classes = graph.nodes.keys().map(|_| None).collect();
        Self { graph, liveness, leaders: Forest::default(), classes, has_source: SecondaryMap::new() }
    }

    pub fn leader(&self, node: Node) -> Node {
        self.leaders.root(node)
    }

    pub fn get(&mut self, node: Node) -> &mut Class {
        let leader = self.leader(node);
        self.classes[leader.as_u32() as usize]
            .get_or_insert_with(|| Box::new(single(self.graph, &self.liveness, leader)))
    }

    /// Takes a class out, to look at it beside another. [`Classes::put_back`] returns it.
    pub fn take(&mut self, node: Node) -> Box<Class> {
        let leader = self.leader(node);
        self.classes[leader.as_u32() as usize]
            .take()
            .unwrap_or_else(|| Box::new(single(self.graph, &self.liveness, leader)))
    }

    pub fn put_back(&mut self, node: Node, class: Box<Class>) {
        let leader = self.leader(node);
        self.classes[leader.as_u32() as usize] = Some(class);
    }

    /// Records that `target` may get its buffer from `source`.
    pub fn derive(&mut self, source: Node, target: Node) {
        self.merge(source, target);
        if !std::mem::replace(&mut self.has_source[target], true) {
            self.get(target).roots -= 1;
        }
    }

    pub fn merge(&mut self, a: Node, b: Node) {
        let (a, b) = (self.leader(a), self.leader(b));
        if a == b {
            return;
        }
        let (small, large) = if self.get(a).size() < self.get(b).size() { (a, b) } else { (b, a) };
        let absorbed = self.take(small);
        self.leaders.attach(small, large);
        let class = self.get(large);
        absorbed.live.iter().for_each(|&segment| class.live.insert(segment));
        class.writes.extend(absorbed.writes);
        class.roots += absorbed.roots;
        class.first_definition = class.first_definition.min(absorbed.first_definition);
        class.parallel_from = class.parallel_from.max(absorbed.parallel_from);
        class.is_foreign |= absorbed.is_foreign;
    }
}

fn single(graph: &Graph, liveness: &Liveness, node: Node) -> Class {
    let data = &graph.nodes[node];
    Class {
        live: liveness.range(node),
        writes: BTreeMap::new(),
        roots: 1,
        first_definition: data.defined_at,
        parallel_from: 0,
        is_foreign: data.is_foreign,
    }
}

/// Disjoint sets as trees, whose paths shorten as they are followed.
#[derive(Default)]
pub struct Forest(std::cell::RefCell<SecondaryMap<Node, PackedOption<Node>>>);

impl Forest {
    pub fn root(&self, mut node: Node) -> Node {
        let mut parents = self.0.borrow_mut();
        while let Some(parent) = parents[node].expand() {
            let next = parents[parent].expand().unwrap_or(parent);
            parents[node] = next.into();
            node = next;
        }
        node
    }

    /// Hangs the tree of `child` under that of `parent`.
    pub fn attach(&mut self, child: Node, parent: Node) {
        let (child, parent) = (self.root(child), self.root(parent));
        if child != parent {
            self.0.get_mut()[child] = parent.into();
        }
    }
}

/// Follows "gets its buffer from" both ways: being read-only flows down, and being written flows up.
/// Unlike a class this has a direction, so a constant in one branch does not freeze the value in the other.
#[derive(Default)]
pub struct Permissions {
    read_only_root: SecondaryMap<Node, PackedOption<Node>>,
    is_written: SecondaryMap<Node, bool>,
    sources: SecondaryMap<Node, EntityList<Node>>,
    targets: SecondaryMap<Node, EntityList<Node>>,
    lists: ListPool<Node>,
    pending: Vec<Node>,
}

impl Permissions {
    pub fn new(graph: &Graph) -> Self {
        let mut permissions = Self::default();
        for (node, _) in graph.nodes.iter().filter(|(_, data)| data.is_read_only) {
            permissions.read_only_root[node] = node.into();
        }
        permissions
    }

    /// A read-only node whose buffer `node` may have.
    pub fn read_only_root(&self, node: Node) -> Option<Node> {
        self.read_only_root[node].expand()
    }

    pub fn is_written(&self, node: Node) -> bool {
        self.is_written[node]
    }

    pub fn write(&mut self, node: Node) {
        self.pending.push(node);
        while let Some(node) = self.pending.pop() {
            if !std::mem::replace(&mut self.is_written[node], true) {
                self.pending.extend(self.sources[node].as_slice(&self.lists));
            }
        }
    }

    pub fn derive(&mut self, source: Node, target: Node) {
        self.sources[target].push(source, &mut self.lists);
        self.targets[source].push(target, &mut self.lists);
        if self.is_written[target] {
            self.write(source);
        }
        let Some(root) = self.read_only_root(source) else { return };
        self.pending.push(target);
        while let Some(node) = self.pending.pop() {
            if self.read_only_root[node].is_none() {
                self.read_only_root[node] = root.into();
                self.pending.extend(self.targets[node].as_slice(&self.lists));
            }
        }
    }
}
