//! Numbers the ops of a function so that what an op holds, and what a block dominates, are each one range.
//!
//! Blocks come in a preorder of the dominator tree, so outside loops an op that runs later has a higher number.
//! Built in linear time; it does not follow edits.

use std::ops::Range;

use rustc_hash::FxHashMap;

use shakedown_core::analysis::Cfg;
use shakedown_core::{Block, Ir, Op, Owner, Region, Traits, Value};

#[derive(Default)]
pub struct Timeline {
    /// The ops inside the function by number. What is isolated from it is left out.
    pub ops: Vec<Op>,
    spans: FxHashMap<Op, Range<usize>>,
    blocks: FxHashMap<Block, BlockFacts>,
}

#[derive(Clone, Default)]
pub struct BlockFacts {
    /// The ops of this block and of those that it dominates.
    pub dominated: Range<usize>,
    /// The immediate dominator, if that runs anew before each run of this block; so not for the head of a loop.
    pub forerunner: Option<Block>,
    /// Whether the block is sure to run at most once in a call of the function.
    pub runs_once: bool,
}

impl Timeline {
    pub fn new(ir: &Ir, function: Op) -> Self {
        let mut timeline = Self::default();
        for &region in ir.regions(function) {
            timeline.add_region(ir, region, true);
        }
        timeline
    }

    pub fn number(&self, op: Op) -> usize {
        self.spans.get(&op).map_or(0, |span| span.start)
    }

    /// The numbers of the ops inside `op`; all, for the function itself.
    pub fn inside(&self, op: Op) -> Range<usize> {
        self.spans.get(&op).map_or(0..self.ops.len(), |span| span.start + 1..span.end)
    }

    pub fn block(&self, block: Block) -> BlockFacts {
        self.blocks.get(&block).cloned().unwrap_or_default()
    }

    /// The number of the op that defines `value`, or of the first op that can use it as an argument.
    pub fn definition(&self, ir: &Ir, value: Value) -> usize {
        match ir.owner(value) {
            Owner::Op(op) => self.number(op),
            Owner::Block(block) => self.block(block).dominated.start,
        }
    }

    fn add_region(&mut self, ir: &Ir, region: Region, runs_once: bool) {
        match *ir.blocks(region) {
            [] => {}
            [only] => self.add_block(ir, only, None, runs_once),
            _ => self.add_graph(ir, region, runs_once),
        }
    }

    fn add_graph(&mut self, ir: &Ir, region: Region, region_runs_once: bool) {
        let cfg = Cfg::new(ir, region);
        let back_edges = |to: usize| cfg.predecessors[to].iter().filter(move |&&from| from >= to);
        let is_reducible = (0..cfg.order.len())
            .all(|to| back_edges(to).all(|&from| cfg.dominates(cfg.order[to], cfg.order[from])));
        let mut children = vec![Vec::new(); cfg.order.len()];
        for number in (1..cfg.order.len()).rev() {
            children[cfg.immediate_dominator[number]].push(number);
        }
        let mut pending = vec![0];
        while let Some(number) = pending.pop() {
            let follows = number > 0 && is_reducible && back_edges(number).next().is_none();
            let forerunner = follows.then(|| cfg.order[cfg.immediate_dominator[number]]);
            let runs_once =
                forerunner.map_or(number == 0 && region_runs_once, |block| self.block(block).runs_once);
            self.add_block(ir, cfg.order[number], forerunner, runs_once);
            pending.append(&mut children[number]);
        }
        for (&block, &dominator) in cfg.order.iter().zip(&cfg.immediate_dominator).rev() {
            let end = self.block(block).dominated.end;
            let dominator = self.blocks.entry(cfg.order[dominator]).or_default();
            dominator.dominated.end = dominator.dominated.end.max(end);
        }
        for &block in ir.blocks(region).iter().filter(|&&block| cfg.number(block).is_none()) {
            self.add_block(ir, block, None, false);
        }
    }

    fn add_block(&mut self, ir: &Ir, block: Block, forerunner: Option<Block>, runs_once: bool) {
        let start = self.ops.len();
        for op in ir.ops(block) {
            let number = self.ops.len();
            self.ops.push(op);
            let may_repeat = ir.def(op).traits.intersects(Traits::REPEATS | Traits::UNKNOWN_EFFECTS);
            for &region in ir.regions(op).iter().filter(|_| !ir.has_trait(op, Traits::ISOLATED)) {
                self.add_region(ir, region, runs_once && !may_repeat);
            }
            self.spans.insert(op, number..self.ops.len());
        }
        self.blocks.insert(block, BlockFacts { dominated: start..self.ops.len(), forerunner, runs_once });
    }
}
