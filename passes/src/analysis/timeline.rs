//! The ops of a function in the order of its [`Numbering`], and how often each block may run.
//!
//! Dead blocks and isolated ops are left out. It does not follow edits.

use std::ops::Range;

use shakedown_core::tables::IdMap;

use shakedown_core::analysis::Cfg;
use shakedown_core::{Block, Ir, Op, Traits};

use super::Numbering;

pub struct Timeline {
    pub numbering: Numbering,
    /// The ops inside the function, in rising order of their numbers.
    pub ops: Vec<Op>,
    blocks: IdMap<Block, BlockFacts>,
}

#[derive(Clone, Default)]
pub struct BlockFacts {
    /// The numbers of this block and of all that it dominates.
    pub dominated: Range<usize>,
    /// The immediate dominator, if that runs anew before each run of this block; so not for the head of a loop.
    pub forerunner: Option<Block>,
    /// Whether the block is sure to run at most once in a call of the function.
    pub runs_once: bool,
    /// Whether it may run again before control leaves its region.
    pub may_repeat_in_region: bool,
    /// A block further along the chain of forerunners, and how many steps away. The lengths are skew-binary, so
    /// any block of the chain is reached in logarithmically many steps.
    pub shortcut: Option<(Block, usize)>,
}

impl Timeline {
    pub fn new(ir: &Ir, function: Op) -> Self {
        let numbering = Numbering::new(ir, function);
        let mut ops: Vec<Op> = numbering.blocks.iter().flat_map(|&block| ir.ops(block)).collect();
        ops.sort_by_cached_key(|&op| numbering.op(op).start);
        let mut blocks = IdMap::<Block, BlockFacts>::default();
        for &op in std::iter::once(&function).chain(&ops).filter(|&&op| !ir.regions(op).is_empty()) {
            let may_repeat = ir.def(op).traits.intersects(Traits::REPEATS | Traits::UNKNOWN_EFFECTS);
            let outer = ir.parent_block(op).and_then(|block| blocks.get(&block));
            let runs_once = op == function || !may_repeat && outer.is_some_and(|outer| outer.runs_once);
            for &region in ir.regions(op) {
                let Some(&entry) = ir.blocks(region).first() else { continue };
                blocks.insert(
                    entry,
                    BlockFacts { dominated: numbering.block(entry), runs_once, ..BlockFacts::default() },
                );
                if let Some(graph) = numbering.graph(region) {
                    add_graph(&mut blocks, &numbering, graph);
                }
            }
        }
        Self { numbering, ops, blocks }
    }

    pub fn number(&self, op: Op) -> usize {
        self.numbering.op(op).start
    }

    pub fn op_at(&self, number: usize) -> Option<Op> {
        self.ops.binary_search_by_key(&number, |&op| self.number(op)).ok().map(|index| self.ops[index])
    }

    /// The numbers of what is inside `op`.
    pub fn inside(&self, op: Op) -> Range<usize> {
        let span = self.numbering.op(op);
        span.start + 1..span.end
    }

    pub fn block(&self, block: Block) -> BlockFacts {
        self.blocks.get(&block).cloned().unwrap_or_default()
    }
}

/// Adds the blocks of `graph` after its entry, which is already there.
fn add_graph(blocks: &mut IdMap<Block, BlockFacts>, numbering: &Numbering, graph: &Cfg) {
    let back_edges = |to: usize| graph.predecessors[to].iter().filter(move |&&from| from >= to);
    let is_reducible = (0..graph.order.len())
        .all(|to| back_edges(to).all(|&from| graph.dominates(graph.order[to], graph.order[from])));
    let dominator = |number: usize| graph.order[graph.immediate_dominator[number]];
    for (number, &block) in graph.order.iter().enumerate().skip(1) {
        let forerunner = (is_reducible && back_edges(number).next().is_none()).then(|| dominator(number));
        let runs_once = forerunner.and_then(|block| blocks.get(&block)).is_some_and(|facts| facts.runs_once);
        let may_repeat_in_region =
            forerunner.and_then(|block| blocks.get(&block)).is_none_or(|facts| facts.may_repeat_in_region);
        let shortcut_of = |block| blocks.get(&block)?.shortcut;
        let shortcut = forerunner.map(|forerunner| {
            let doubled = shortcut_of(forerunner).and_then(|(middle, length)| {
                shortcut_of(middle)
                    .filter(|&(_, other)| other == length)
                    .map(|(end, _)| (end, 2 * length + 1))
            });
            doubled.unwrap_or((forerunner, 1))
        });
        blocks.insert(
            block,
            BlockFacts {
                dominated: numbering.block(block),
                forerunner,
                runs_once,
                may_repeat_in_region,
                shortcut,
            },
        );
    }
    for (number, &block) in graph.order.iter().enumerate().rev() {
        let end = blocks.get(&block).map_or(0, |facts| facts.dominated.end);
        let dominated = &mut blocks.entry(dominator(number)).or_default().dominated;
        dominated.end = dominated.end.max(end);
    }
}
