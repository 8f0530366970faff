//! Walks up and down the tree of ops. None of them recurses.

use smallvec::SmallVec;

use super::{Block, Ir, Op, Region, USUAL_OPS};
use crate::tables::IdSet;
use crate::{OpKind, Traits};

/// The arena also holds erased ops, so it may be far larger than the program.
const MOST_RESERVED: usize = 1 << 10;

impl Ir {
    /// `root` and all ops inside it, in the order of the text. A snapshot, so the caller may edit.
    pub fn walk(&self, root: Op) -> Vec<Op> {
        self.walk_where(root, |_| true)
    }

    /// Like [`Ir::walk`], but goes inside only `root` and the ops that `enter` accepts.
    pub fn walk_where(&self, root: Op, mut enter: impl FnMut(Op) -> bool) -> Vec<Op> {
        let mut found =
            Vec::with_capacity(if root == self.root { self.ops.len().min(MOST_RESERVED) } else { USUAL_OPS });
        found.push(root);
        let first_ops = |op| self.child_blocks(op).rev().filter_map(|block| self.first_op(block));
        let mut pending = SmallVec::<[Op; 16]>::new();
        first_ops(root).for_each(|first| pending.push(first));
        let mut next = pending.pop();
        while let Some(op) = next {
            found.push(op);
            next = self.next_op(op);
            if !self.ops[op].regions.is_empty() && enter(op) {
                next.take().into_iter().chain(first_ops(op)).for_each(|later| pending.push(later));
            }
            next = next.or_else(|| pending.pop());
        }
        found
    }

    /// The ops of this kind in [`Ir::walk`].
    pub fn find_all(&self, root: Op, kind: OpKind) -> Vec<Op> {
        let mut ops = if self.may_have(kind) { self.walk(root) } else { Vec::new() };
        ops.retain(|&op| self.kind(op) == kind);
        ops
    }

    /// The blocks of all regions of `op`.
    pub fn child_blocks(&self, op: Op) -> impl DoubleEndedIterator<Item = Block> {
        self.regions(op).iter().flat_map(|&region| self.blocks(region)).copied()
    }

    /// The ops directly inside `op`.
    pub fn children(&self, op: Op) -> impl Iterator<Item = Op> {
        self.child_blocks(op).flat_map(|block| self.ops(block))
    }

    /// The last ops of those blocks of `region` that go to no other block.
    pub fn exits(&self, region: Region) -> impl Iterator<Item = Op> {
        let last_ops = self.blocks(region).iter().filter_map(|&block| self.last_op(block));
        last_ops.filter(|&op| self.successors(op).is_empty())
    }

    /// Whether a run that has come to `block` can reach no exit of its region.
    ///
    /// It searches only when the `branches` taken so far have paid for that, and says no in between.
    pub fn is_endless_from(&self, block: Block, branches: usize) -> bool {
        let has_looped =
            || self.block_region(block).is_some_and(|region| branches > self.blocks(region).len());
        if !(branches.is_power_of_two() && has_looped()) {
            return false;
        }
        let (mut pending, mut seen) = (vec![block], IdSet::default());
        while let Some(block) = pending.pop() {
            match self.last_op(block).map_or(&[][..], |last| self.successors(last)) {
                [] => return false,
                targets => pending.extend(targets.iter().filter(|&&target| seen.insert(target))),
            }
        }
        true
    }

    /// The ops around `op`, innermost first.
    pub fn ancestors(&self, op: Op) -> impl Iterator<Item = Op> {
        std::iter::successors(self.parent_op(op), |&op| self.parent_op(op))
    }

    /// The innermost op around `op` that has these traits.
    pub fn enclosing(&self, op: Op, traits: Traits) -> Option<Op> {
        self.ancestors(op).find(|&ancestor| self.has_trait(ancestor, traits))
    }

    /// Whether `op` is `outer` or lies inside it.
    pub fn is_within(&self, op: Op, outer: Op) -> bool {
        op == outer || self.ancestors(op).any(|ancestor| ancestor == outer)
    }

    /// `op` or the op around it that stands directly in `region`.
    pub fn ancestor_in(&self, op: Op, region: Region) -> Option<Op> {
        std::iter::once(op).chain(self.ancestors(op)).find(|&op| self.parent_region(op) == Some(region))
    }
}
