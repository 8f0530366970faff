//! Decides which `dealloc_tensor`s free a buffer. Tensors have come to share buffers, so the end of one tensor
//! need not be the end of its buffer.

use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Op, Owner};

use super::coalesce::Coalescer;
use super::graph::{ByNode, Edge, Node};
use super::segments::Segments;

impl Coalescer<'_> {
    pub fn drop_unsafe_frees(&mut self) {
        let (ir, graph) = (self.ir, self.graph);
        let leader = |edge: Edge| self.classes.leader(graph.edges[edge].source);
        let mut in_use: IdMap<Node, Segments> =
            graph.frees.iter().map(|&edge| (leader(edge), Segments::default())).collect();
        if in_use.is_empty() {
            return;
        }
        let indirect_readers = ByNode::new(graph.nodes.len(), graph.indirect_reads.iter().copied());
        let mut not_ours = IdSet::default();
        for (node, data) in graph.nodes.iter() {
            let class = self.classes.leader(node);
            let Some(segments) = in_use.get_mut(&class) else { continue };
            let users = ir.uses(data.value).map(|at| at.op).chain(indirect_readers.get(node).iter().copied());
            let users: Vec<Op> = users.filter(|&op| self.program.timeline.is_reached(op)).collect();
            self.classes.liveness.reach(node, &users).iter().for_each(|&segment| segments.insert(segment));
            let is_view = data.extraction.expand().is_some_and(|edge| self.is_in_place(edge));
            if is_view || data.is_foreign || data.is_read_only || self.is_lent(node) {
                not_ours.insert(class);
            }
        }
        for &edge in &graph.frees {
            let (data, class) = (&graph.edges[edge], leader(edge));
            if not_ours.contains(&class)
                || in_use.get(&class).is_some_and(|segments| segments.at(self.write_time(data)).is_some())
            {
                self.plan.dropped_frees.insert(data.at.op);
            }
        }
    }

    /// Whether `node` is an argument whose buffer a loop or a caller goes on using.
    fn is_lent(&self, node: Node) -> bool {
        let Owner::Block(block) = self.ir.owner(self.graph.nodes[node].value) else { return false };
        match self.ir.block_owner(block).filter(|&owner| {
            self.ir.regions(owner).iter().any(|&region| self.ir.blocks(region).first() == Some(&block))
        }) {
            Some(owner) => owner != self.unit || self.program.units.is_called(owner),
            None => false,
        }
    }
}
