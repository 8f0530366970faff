//! Keeps the frees of a function linear when many edges would each free many buffers.
//!
//! The edges that leave a block's part of the dominator tree for one target are led through one new block, a
//! *funnel*, and so are all returns. A buffer of that block then ends on one edge for each target, as in the cleanup
//! ladder of a C function. Finding the funnels takes O(n log² n).

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use shakedown_core::analysis::Cfg;
use shakedown_core::ir::Mapping;
use shakedown_core::limits::EDGE_FREES;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Block, Builder, Ir, NewOp, Op, OpKind, Point, Region, Result};

use super::buffers::Buffers;
use super::moves::{Holder, Moves};

const FREES_PER_OP: usize = 4;
const SPARE_FREES: usize = 1024;

/// When a handle that is needed in later blocks ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// On each edge after which it is not needed.
    AfterLastUse,
    /// On the edges that leave the blocks which its own dominates. The function has its funnels.
    WithScope,
}

impl Ending {
    /// How many frees the edges of the function may have in all.
    pub fn allowance(self, buffers: &Buffers) -> usize {
        match self {
            Self::AfterLastUse => SPARE_FREES + FREES_PER_OP * buffers.flow.ops.len(),
            Self::WithScope => EDGE_FREES.most,
        }
    }

    /// Drops the moves into a branch with several edges, if the other edges are not to free what moves.
    pub fn admit(self, ir: &Ir, mut moves: Moves) -> Moves {
        let is_kept = |holder: &Holder| !matches!(*holder, Holder::Block(block) if forks(ir, block));
        moves.retain(|_, holders| self == Self::AfterLastUse || holders.iter().all(is_kept));
        moves
    }

    /// What to try once the allowance is spent. The function must then be planned again.
    pub fn postpone(self, ir: &mut Ir, buffers: &Buffers) -> Result<Self> {
        if self == Self::WithScope {
            EDGE_FREES.check(usize::MAX).map_err(|error| ir.blame(buffers.function, error))?;
        }
        let holders: IdSet<Block> =
            buffers.handles.iter().filter_map(|&handle| ir.defining_block(handle)).collect();
        for &block in &buffers.numbering.blocks {
            let starts_graph =
                |&region: &Region| buffers.numbering.graph(region).is_some_and(|it| it.order[0] == block);
            if let Some(region) = ir.block_region(block).filter(starts_graph) {
                merge_exits(ir, region);
                merge_edges(ir, region, &holders);
            }
        }
        Ok(Self::WithScope)
    }
}

pub fn forks(ir: &Ir, block: Block) -> bool {
    ir.last_op(block).is_some_and(|branch| ir.successors(branch).len() > 1)
}

/// Leaves one of each set of terminators that leave `region` and differ only in their operands.
fn merge_exits(ir: &mut Ir, region: Region) {
    let mut alike = IndexMap::<_, Vec<Op>>::new();
    for exit in ir.exits(region).filter(|&op| ir.regions(op).is_empty() && ir.results(op).is_empty()) {
        let properties = ir.opaque(exit).and_then(|opaque| opaque.properties);
        let (name, types) = (ir.op_name(exit).to_owned(), ir.types_of(ir.operands(exit)));
        alike.entry((name, types, ir.attrs(exit).to_vec(), properties)).or_default().push(exit);
    }
    for ((_, types, ..), exits) in alike.into_iter().filter(|(_, exits)| exits.len() > 1) {
        let (block, merged) = (ir.new_block(types), ir.clone_op(exits[0], &mut Mapping::default()));
        let arguments = ir.arguments(block).to_vec();
        ir.append_block(region, block);
        ir.set_operands(merged, &arguments);
        ir.place(merged, Point::End(block));
        for exit in exits {
            let branch = NewOp::new(OpKind::CfBr).operands(ir.operands(exit)).successor(block);
            Builder::before(ir, exit).add(branch);
            ir.erase(exit);
        }
    }
}

/// The edges that leave a subtree of the dominator tree.
#[derive(Default)]
struct Leaving {
    /// For the number of each target, the branches with the positions of their successors.
    edges: BTreeMap<usize, Vec<(Op, usize)>>,
    /// The targets that may have several edges.
    shared: BTreeSet<usize>,
}

impl Leaving {
    fn add(&mut self, target: usize, mut edges: Vec<(Op, usize)>) {
        let known = self.edges.entry(target).or_default();
        if known.len() < edges.len() {
            std::mem::swap(known, &mut edges);
        }
        known.extend(edges);
        self.shared.extend((known.len() > 1).then_some(target));
    }

    fn absorb(&mut self, mut other: Self) {
        if self.edges.len() < other.edges.len() {
            std::mem::swap(self, &mut other);
        }
        other.edges.into_iter().for_each(|(target, edges)| self.add(target, edges));
    }
}

/// Adds a funnel wherever several edges to one target leave the subtree of one of `holders`.
fn merge_edges(ir: &mut Ir, region: Region, holders: &IdSet<Block>) {
    let graph = Cfg::new(ir, region);
    let mut subtrees: Vec<(Leaving, Vec<usize>)> = graph.order.iter().map(|_| Default::default()).collect();
    let mut new_successors: IdMap<Op, Vec<Block>> = IdMap::default();
    for (number, &block) in graph.order.iter().enumerate().rev() {
        let (mut leaving, children) = std::mem::take(&mut subtrees[number]);
        let Some(last) = ir.last_op(block) else { continue };
        for (position, &target) in graph.successors[number].iter().enumerate() {
            leaving.add(target, vec![(last, position)]);
        }
        children.iter().for_each(|child| drop(leaving.edges.remove(child)));
        while let Some(target) = holders.contains(&block).then(|| leaving.shared.pop_first()).flatten() {
            let Some(edges) = leaving.edges.remove(&target) else { continue };
            let funnel = ir.new_block(ir.types_of(ir.arguments(graph.order[target])));
            ir.append_block(region, funnel);
            for (branch, position) in edges {
                new_successors.entry(branch).or_insert_with(|| ir.successors(branch).to_vec())[position] =
                    funnel;
            }
            let onward =
                NewOp::new(OpKind::CfBr).operands(ir.arguments(funnel)).successor(graph.order[target]);
            let loc = ir.loc(last);
            leaving.add(target, vec![(Builder::new(ir, Point::End(funnel), loc).add(onward), 0)]);
        }
        let (parent, siblings) = &mut subtrees[graph.immediate_dominator[number]];
        parent.absorb(leaving);
        siblings.push(number);
    }
    new_successors.into_iter().for_each(|(branch, successors)| ir.set_successors(branch, &successors));
}
