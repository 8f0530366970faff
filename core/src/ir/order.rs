//! The order of the ops in a block: a linked list with gapped numbers.
//!
//! An insertion takes a number from the gap. When none is left, the next comparison renumbers the block.

use super::{Block, Ir, Op};

const GAP: u64 = 1 << 32;
/// Insertions mostly come in runs at one place, so each takes only this much of a gap.
const STEP: u64 = 1 << 12;

/// A place for an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    Before(Op),
    After(Op),
    Start(Block),
    End(Block),
}

impl Ir {
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first.expand()
    }

    /// The terminator, in a verified block that needs one.
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last.expand()
    }

    pub fn next_op(&self, op: Op) -> Option<Op> {
        self.count_step();
        self.ops[op].next.expand()
    }

    pub fn previous_op(&self, op: Op) -> Option<Op> {
        self.count_step();
        self.ops[op].previous.expand()
    }

    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> {
        std::iter::successors(self.first_op(block), |&op| self.next_op(op))
    }

    /// Whether `a` comes before `b`, which is in the same block.
    pub fn is_before(&self, a: Op, b: Op) -> bool {
        if let Some(block) = self.parent_block(a)
            && self.blocks[block].order_is_stale.replace(false)
        {
            for (op, number) in self.ops(block).zip(1..) {
                self.ops[op].order.set(number * GAP);
            }
        }
        self.ops[a].order.get() < self.ops[b].order.get()
    }

    pub fn point_block(&self, point: Point) -> Option<Block> {
        match point {
            Point::Before(op) | Point::After(op) => self.parent_block(op),
            Point::Start(block) | Point::End(block) => Some(block),
        }
    }

    /// Puts `op` at `point`, taking it from where it was.
    pub fn place(&mut self, op: Op, point: Point) {
        if point == Point::Before(op) || point == Point::After(op) {
            return;
        }
        self.detach(op);
        let Some(block) = self.point_block(point) else { return };
        let (previous, next) = match point {
            Point::Before(other) => (self.previous_op(other), Some(other)),
            Point::After(other) => (Some(other), self.next_op(other)),
            Point::Start(_) => (None, self.first_op(block)),
            Point::End(_) => (self.last_op(block), None),
        };
        self.ops[op].parent = block.into();
        self.join(block, previous, Some(op));
        self.join(block, Some(op), next);

        let low = previous.map_or(0, |previous| self.ops[previous].order.get());
        let high = next.map_or(low.saturating_add(2 * GAP), |next| self.ops[next].order.get());
        let room = high.saturating_sub(low) / 2;
        self.ops[op].order.set(match (previous, next) {
            (_, None) => low + room,
            (None, _) => high - room.min(STEP),
            _ => low + room.min(STEP),
        });
        if room == 0 {
            self.blocks[block].order_is_stale.set(true);
        }
    }

    /// Takes `op` out of its block and leaves it whole, to be placed elsewhere.
    pub fn detach(&mut self, op: Op) {
        let data = &mut self.ops[op];
        if let Some(block) = data.parent.take() {
            let (previous, next) = (data.previous.take(), data.next.take());
            self.join(block, previous, next);
        }
    }

    fn join(&mut self, block: Block, previous: Option<Op>, next: Option<Op>) {
        match previous {
            Some(previous) => self.ops[previous].next = next.into(),
            None => self.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.ops[next].previous = previous.into(),
            None => self.blocks[block].last = previous.into(),
        }
    }
}
