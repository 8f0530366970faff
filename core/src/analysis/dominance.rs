//! The control-flow graph of a region, and dominance.
//!
//! Dominators are found by iterating over the blocks in reverse postorder; a query is then constant time.

use std::cell::RefCell;
use std::rc::Rc;

use crate::tables::{IdMap, IdSet};
use crate::{Block, Ir, Op, Owner, Region, Traits, Value};

/// The blocks of one region that its entry reaches. A block's number is its place in `order`.
pub struct Cfg {
    /// Reverse postorder: a block comes after all that dominate it.
    pub order: Vec<Block>,
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    /// The entry is its own.
    pub immediate_dominator: Vec<usize>,
    numbers: IdMap<Block, usize>,
    /// The span of each block's subtree, in a preorder of the dominator tree.
    spans: Vec<(usize, usize)>,
}

impl Cfg {
    pub fn new(ir: &Ir, region: Region) -> Self {
        let order = reverse_postorder(ir, region);
        let numbers: IdMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let numbered =
            |&block: &Block| targets(ir, block).iter().filter_map(|to| numbers.get(to).copied()).collect();
        let successors: Vec<Vec<usize>> = order.iter().map(numbered).collect();
        let mut predecessors = vec![Vec::new(); order.len()];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        let immediate_dominator = immediate_dominators(&predecessors);
        let spans = subtree_spans(&immediate_dominator);
        Self { order, successors, predecessors, immediate_dominator, numbers, spans }
    }

    /// `None` for a block that is never reached.
    pub fn number(&self, block: Block) -> Option<usize> {
        self.numbers.get(&block).copied()
    }

    /// As in MLIR, every block dominates itself and any block that is never reached.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        match (self.number(a), self.number(b)) {
            (Some(a), Some(b)) => (self.spans[a].0..self.spans[a].1).contains(&self.spans[b].0),
            (_, b) => b.is_none(),
        }
    }
}

/// Dominance across nested regions. It stays right while ops change, but not when edges between blocks do.
#[derive(Default)]
pub struct Dominance {
    graphs: RefCell<IdMap<Region, Rc<Cfg>>>,
}

impl Dominance {
    pub fn cfg(&self, ir: &Ir, region: Region) -> Rc<Cfg> {
        Rc::clone(self.graphs.borrow_mut().entry(region).or_insert_with(|| Rc::new(Cfg::new(ir, region))))
    }

    /// Whether `value` is defined whenever `op` starts, so that `op` may use it.
    pub fn is_available(&self, ir: &Ir, value: Value, op: Op) -> bool {
        let Some(block) = ir.defining_block(value) else { return false };
        let Some(region) = ir.block_region(block) else { return false };
        let Some(user) = ir.ancestor_in(op, region) else { return false };
        match (ir.parent_block(user), ir.owner(value)) {
            (Some(user_block), _) if user_block != block => self.cfg(ir, region).dominates(block, user_block),
            (_, Owner::Op(definition)) => ir.is_before(definition, user) || ir.is_graph_region(region),
            (_, Owner::Block(_)) => true,
        }
    }
}

impl Ir {
    /// Whether uses in `region` may precede definitions. An unknown op's single block might be such a region.
    pub fn is_graph_region(&self, region: Region) -> bool {
        self.region_owner(region).is_some_and(|owner| {
            self.has_trait(owner, Traits::GRAPH_REGIONS)
                || self.opaque(owner).is_some() && self.blocks(region).len() == 1
        })
    }
}

fn targets(ir: &Ir, block: Block) -> &[Block] {
    ir.last_op(block).map(|terminator| ir.successors(terminator)).unwrap_or_default()
}

fn reverse_postorder(ir: &Ir, region: Region) -> Vec<Block> {
    let Some(&entry) = ir.blocks(region).first() else { return Vec::new() };
    let mut seen = IdSet::from_iter([entry]);
    let (mut order, mut path) = (Vec::new(), vec![(entry, targets(ir, entry).iter())]);
    while let Some((block, rest)) = path.last_mut() {
        // Taking the last successor first leaves the first one earliest in the result.
        match rest.rfind(|&&next| ir.block_region(next) == Some(region) && seen.insert(next)) {
            Some(&next) => path.push((next, targets(ir, next).iter())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

fn immediate_dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    // The earliest predecessor comes before the block, so it is a safe first guess.
    let mut dominator: Vec<usize> =
        predecessors.iter().map(|from| from.first().copied().unwrap_or(0)).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in 1..predecessors.len() {
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    (a, b) = (dominator[a.max(b)], a.min(b));
                }
                a
            };
            let found = predecessors[block]
                .iter()
                .rev()
                .copied()
                .reduce(common)
                .map_or(0, |a| common(a, dominator[block]));
            changed |= std::mem::replace(&mut dominator[block], found) != found;
        }
    }
    if let Some(entry) = dominator.first_mut() {
        *entry = 0;
    }
    dominator
}

fn subtree_spans(parents: &[usize]) -> Vec<(usize, usize)> {
    let mut sizes = vec![1; parents.len()];
    for node in (1..parents.len()).rev() {
        sizes[parents[node]] += sizes[node];
    }
    let mut spans = vec![(0, parents.len()); parents.len()];
    let mut next_free = vec![1; parents.len()];
    for node in 1..parents.len() {
        let start = next_free[parents[node]];
        next_free[parents[node]] += sizes[node];
        next_free[node] = start + 1;
        spans[node] = (start, start + sizes[node]);
    }
    spans
}
