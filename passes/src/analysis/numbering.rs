//! Numbers for the ops and blocks of a function, such that questions of order and scope are comparisons.
//!
//! Blocks come in a preorder of the dominator tree, with siblings in reverse postorder. So a definition has a lower
//! number than its uses, and only the edge that closes a loop leads to a lower number. Dead blocks get no number.

use std::ops::Range;

use shakedown_core::tables::IdMap;

use shakedown_core::analysis::Cfg;
use shakedown_core::{Block, Ir, Op, Owner, Region, Traits, Value};

#[derive(Default)]
pub struct Numbering {
    /// Every numbered block, in order.
    pub blocks: Vec<Block>,
    spans: IdMap<Owner, Range<usize>>,
    graphs: IdMap<Region, Cfg>,
}

enum Step {
    Enter(Owner),
    Leave(Owner, usize),
}

impl Numbering {
    /// Numbers all inside `scope` that is not isolated from it.
    pub fn new(ir: &Ir, scope: Op) -> Self {
        let (mut numbering, mut next) = (Self::default(), 0);
        let mut steps = vec![Step::Enter(Owner::Op(scope))];
        while let Some(step) = steps.pop() {
            let item = match step {
                Step::Enter(item) => item,
                Step::Leave(item, start) => {
                    numbering.spans.insert(item, start..next);
                    continue;
                }
            };
            steps.push(Step::Leave(item, next));
            next += 1;
            let first_child = steps.len();
            match item {
                Owner::Block(block) => {
                    numbering.blocks.push(block);
                    steps.extend(ir.ops(block).map(|op| Step::Enter(Owner::Op(op))));
                }
                Owner::Op(op) if op == scope || !ir.has_trait(op, Traits::ISOLATED) => {
                    for &region in ir.regions(op) {
                        numbering
                            .order_blocks(ir, region, |block| steps.push(Step::Enter(Owner::Block(block))));
                    }
                }
                Owner::Op(_) => {}
            }
            steps[first_child..].reverse();
        }
        numbering
    }

    /// The number of `op`, up to the end of what is inside it.
    pub fn op(&self, op: Op) -> Range<usize> {
        self.span(Owner::Op(op))
    }

    /// The number of `block`, up to the end of its ops.
    pub fn block(&self, block: Block) -> Range<usize> {
        self.span(Owner::Block(block))
    }

    /// The number of the op or block that defines `value`.
    pub fn birth(&self, ir: &Ir, value: Value) -> usize {
        self.span(ir.owner(value)).start
    }

    /// The graph of a region that has several blocks.
    pub fn graph(&self, region: Region) -> Option<&Cfg> {
        self.graphs.get(&region)
    }

    /// Of the values that a branch to `block` can see, `block` can see those whose birth is below this.
    pub fn horizon(&self, ir: &Ir, block: Block) -> usize {
        let dominator = || {
            let graph = self.graph(ir.block_region(block)?)?;
            Some(graph.order[graph.immediate_dominator[graph.number(block)?]])
        };
        dominator().map_or(0, |dominator| self.block(dominator).end)
    }

    fn span(&self, item: Owner) -> Range<usize> {
        self.spans.get(&item).cloned().unwrap_or_default()
    }

    fn order_blocks(&mut self, ir: &Ir, region: Region, mut visit: impl FnMut(Block)) {
        if let blocks @ ([] | [_]) = ir.blocks(region) {
            return blocks.iter().copied().for_each(visit);
        }
        let graph = Cfg::new(ir, region);
        let mut children = vec![Vec::new(); graph.order.len()];
        for (number, &parent) in graph.immediate_dominator.iter().enumerate().skip(1) {
            children[parent].push(number);
        }
        let mut pending = vec![0];
        while let Some(number) = pending.pop() {
            visit(graph.order[number]);
            pending.extend(children[number].iter().rev());
        }
        self.graphs.insert(region, graph);
    }
}
