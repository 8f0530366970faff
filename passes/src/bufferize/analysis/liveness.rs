//! The live range of one tensor: every point from which a read of it is reached without passing its definition.
//!
//! Each read climbs the blocks and regions up to the definition, and stops where another has been. Where that
//! would take quadratic time, [`super::hulls`] gives a wider range.

use std::cell::RefCell;

use cranelift_entity::SecondaryMap;
use shakedown_core::analysis::Cfg;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Block, Ir, Op, OpKind, Region};

use super::graph::{ByNode, Detail, Edge, EdgeData, Graph, Node};
use super::hulls::{EDGES_PER_READ, Hulls};
use super::segments::{Exception, Need, Segment, Segments};
use super::slices::SliceSet;
use crate::bufferize::timeline::{Time, Timeline};

pub struct Liveness<'a> {
    ir: &'a Ir,
    timeline: &'a Timeline,
    graph: &'a Graph,
    claims: ByNode<Claim>,
    /// The slices of each node that no read of it needs; `None` if there is no read.
    unneeded: SecondaryMap<Node, Option<SliceSet>>,
    hulls: RefCell<IdMap<Region, Hulls>>,
}

/// Why a node needs its buffer.
#[derive(Clone, Copy)]
enum Claim {
    Read(Edge),
    IndirectRead(Op),
    /// The op is making the node in its buffer for as long as its regions run.
    UnderConstruction(Op),
}

/// The range of one node while it is being found.
struct Range {
    node: Node,
    defined_at: Time,
    home: Option<Block>,
    /// The slices that are disjoint from the one that the node lies in.
    outside: SliceSet,
    segments: Segments,
    /// Blocks at whose start all of the node is known to be needed.
    live_in: IdSet<Block>,
}

impl<'a> Liveness<'a> {
    pub fn new(ir: &'a Ir, timeline: &'a Timeline, graph: &'a Graph) -> Self {
        let reads = graph
            .edges
            .iter()
            .filter(|&(edge, _)| graph.claims(edge))
            .map(|(edge, data)| (data.source, Claim::Read(edge)));
        let indirect = graph.indirect_reads.iter().map(|&(node, op)| (node, Claim::IndirectRead(op)));
        let long_writes =
            graph.edges.values().filter(|edge| edge.writes && !ir.regions(edge.at.op).is_empty());
        let under_construction = long_writes
            .filter_map(|edge| Some((edge.target.expand()?, Claim::UnderConstruction(edge.at.op))));
        let mut liveness = Self {
            ir,
            timeline,
            graph,
            claims: ByNode::new(graph.nodes.len(), reads.chain(indirect).chain(under_construction)),
            unneeded: SecondaryMap::new(),
            hulls: RefCell::default(),
        };
        liveness.find_unneeded_slices();
        liveness
    }

    /// A read in another block may come in another iteration, where a dynamic slice is other elements.
    fn find_unneeded_slices(&mut self) {
        let (ir, graph) = (self.ir, self.graph);
        graph.indirect_reads.iter().for_each(|&(node, _)| self.unneeded[node] = Some(SliceSet::default()));
        for (_, edge) in graph.edges.iter().rev().filter(|&(edge, _)| graph.claims(edge)) {
            let is_at_home = ir.parent_block(edge.at.op) == ir.defining_block(graph.nodes[edge.source].value);
            let spared = if is_at_home { self.spared_by(edge) } else { SliceSet::default() };
            self.unneeded[edge.source] =
                Some(self.unneeded[edge.source].map_or(spared, |old| old.common(spared)));
        }
    }

    /// The slices of its operand that `edge` does not need.
    fn spared_by(&self, edge: &EdgeData) -> SliceSet {
        match edge.detail {
            Detail::Extracts(part) => self.graph.slices.apart_from(part),
            Detail::Inserts { part, .. } => {
                let later = edge.twin.expand().and_then(|result| self.unneeded[result]);
                self.graph.slices.only(part).with(later.unwrap_or_default())
            }
            Detail::None | Detail::InOrder(_) => SliceSet::default(),
        }
    }

    /// The points between the definition of `node` and the writes of `users`, from which one of them is reached.
    pub fn reach(&self, node: Node, users: &[Op]) -> Segments {
        let mut range = self.empty_range(node);
        users
            .iter()
            .for_each(|&user| self.add_read(&mut range, user, self.timeline.op(user).write(), Need::all()));
        range.segments
    }

    pub fn range(&self, node: Node) -> Segments {
        let mut range = self.empty_range(node);
        // The last read covers the most, which makes the others cheap.
        for &claim in self.claims.get(node).iter().rev() {
            match claim {
                Claim::Read(edge) => self.add_operand(&mut range, edge),
                Claim::IndirectRead(op) => {
                    self.add_read(&mut range, op, self.timeline.op(op).end, Need::all())
                }
                Claim::UnderConstruction(op) => {
                    range.add(self.timeline.op(op).inside(), self.timeline.op(op).end, Need::all(), op)
                }
            }
        }
        range.segments
    }

    fn empty_range(&self, node: Node) -> Range {
        let data = &self.graph.nodes[node];
        let home = self.ir.defining_block(data.value);
        Range {
            node,
            defined_at: data.defined_at,
            home,
            outside: self
                .graph
                .part_around(node)
                .map(|part| self.graph.slices.apart_from(part))
                .unwrap_or_default(),
            segments: Segments::default(),
            live_in: IdSet::default(),
        }
    }

    fn add_operand(&self, range: &mut Range, edge: Edge) {
        let edge = &self.graph.edges[edge];
        let (op, span) = (edge.at.op, self.timeline.op(edge.at.op));
        match edge.detail {
            Detail::Inserts { part, .. } => {
                self.add_read(
                    range,
                    op,
                    span.write(),
                    Need::except(Exception::AllBut(part), self.spared_by(edge)),
                );
            }
            Detail::Extracts(_) => self.add_read(range, op, span.end, Need::sparing(self.spared_by(edge))),
            // An op has what it needs of an operand before it overwrites that same operand.
            _ if edge.writes => self.add_read(range, op, span.write(), Need::all()),
            Detail::InOrder(order) => {
                self.add_read(range, op, span.write(), Need::all());
                range.add(
                    span.write(),
                    span.inside(),
                    Need::except(Exception::InOrder(edge.source, order), range.outside),
                    op,
                );
                range.add(span.inside(), span.end, Need::all(), op);
            }
            _ => self.add_read(range, op, span.end, Need::all()),
        }
    }

    fn add_read(&self, range: &mut Range, reader: Op, mut end: Time, mut need: Need) {
        let (ir, mut op) = (self.ir, reader);
        while let Some(block) = ir.parent_block(op) {
            if Some(block) == range.home {
                return range.add(range.defined_at, end, need, reader);
            }
            range.add(self.timeline.block(block).start, end, need, reader);
            let region = ir.block_region(block);
            if region.is_some_and(|region| ir.blocks(region).len() > 1) {
                need = Need::all();
            }
            if need == Need::all() && !self.mark_live_in(range, block, reader) {
                return;
            }
            let Some(owner) =
                ir.block_owner(block).filter(|_| range.home.and_then(|home| ir.block_region(home)) != region)
            else {
                return;
            };
            // The other regions of an op that runs just one do not lead to this read.
            let span = self.timeline.op(owner);
            (op, end, need) = if runs_once(ir.kind(owner)) {
                (owner, span.inside(), need)
            } else {
                (owner, span.end, Need::all())
            };
        }
    }

    /// Extends the range over the blocks that lead to `block`; false if that was done before.
    fn mark_live_in(&self, range: &mut Range, block: Block, reader: Op) -> bool {
        if !range.live_in.insert(block) {
            return false;
        }
        let Some(region) = self.ir.block_region(block).filter(|&region| self.ir.blocks(region).len() > 1)
        else {
            return true;
        };
        let cfg = self.timeline.dominance.cfg(self.ir, region);
        let Some(target) = cfg.number(block) else { return true };
        let mut hulls = self.hulls.borrow_mut();
        let hulls = hulls.entry(region).or_insert_with(|| Hulls::new(&cfg));
        let (mut pending, mut own_edges) = (vec![target], EDGES_PER_READ);
        while let Some(number) = pending.pop() {
            for &earlier in &cfg.predecessors[number] {
                let Some(edges) =
                    [&mut own_edges, &mut hulls.spare_edges].into_iter().find(|edges| **edges > 0)
                else {
                    self.add_hull(range, &cfg, hulls, target, reader);
                    return true;
                };
                *edges -= 1;
                let (block, span) = (cfg.order[earlier], self.timeline.block(cfg.order[earlier]));
                self.ir.count_step();
                let is_home = Some(block) == range.home;
                range.add(if is_home { range.defined_at } else { span.start }, span.end, Need::all(), reader);
                if !is_home && range.live_in.insert(block) {
                    pending.push(earlier);
                }
            }
        }
        true
    }

    fn add_hull(&self, range: &mut Range, cfg: &Cfg, hulls: &mut Hulls, target: usize, reader: Op) {
        let span = |number: usize| self.timeline.block(cfg.order[number]);
        let home = range.home.and_then(|home| cfg.number(home));
        let last = hulls.last_leading_to(cfg, home.map_or(0, |home| home + 1), target);
        let start = if home.is_some() { range.defined_at } else { span(0).start };
        range.add(start, last.map_or(span(target).start, |last| span(last).end), Need::all(), reader);
    }
}

impl Range {
    fn add(&mut self, start: Time, end: Time, need: Need, reader: Op) {
        let need = if need == Need::all() { Need::sparing(self.outside) } else { need };
        self.segments.insert(Segment { start, end, need, node: self.node, reader });
    }
}

fn runs_once(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(
        kind,
        ScfIf
            | ScfIndexSwitch
            | ScfExecuteRegion
            | ScfForallInParallel
            | AffineIf
            | VectorMask
            | MemRefAllocaScope
            | ShapeAssuming
    )
}
