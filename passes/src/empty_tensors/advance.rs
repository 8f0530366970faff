//! Moves pure ops up within their blocks, so that the values they define exist before a given op.

use shakedown_core::tables::IdSet;

use shakedown_core::analysis::Dominance;
use shakedown_core::{Ir, Op, Point, Value};

use super::is_pure;

/// The most ops to move for one request. The bound keeps the pass linear, and the search shallow.
const MAX_MOVES: usize = 128;

/// Each op with the op that it goes before. Definitions come before their uses.
pub struct Advance(Vec<(Op, Op)>);

impl Advance {
    /// What it takes for `user` to be able to use `needed`; `None` if that cannot be done.
    pub fn plan(ir: &Ir, dominance: &Dominance, needed: &[Value], user: Op) -> Option<Self> {
        let mut search = Search { ir, dominance, user, seen: IdSet::default(), moves: Vec::new() };
        needed.iter().try_for_each(|&value| search.provide(value))?;
        Some(Self(search.moves))
    }

    /// Makes the moves, and tells `moved` of each op.
    pub fn apply(self, ir: &mut Ir, mut moved: impl FnMut(Op)) {
        for (op, anchor) in self.0 {
            ir.place(op, Point::Before(anchor));
            moved(op);
        }
    }
}

struct Search<'a> {
    ir: &'a Ir,
    dominance: &'a Dominance,
    user: Op,
    seen: IdSet<Op>,
    moves: Vec<(Op, Op)>,
}

impl Search<'_> {
    fn provide(&mut self, value: Value) -> Option<()> {
        let ir = self.ir;
        if self.dominance.is_available(ir, value, self.user) {
            return Some(());
        }
        let op = ir.defining_op(value)?;
        if !self.seen.insert(op) {
            return Some(());
        }
        let anchor = ir.ancestor_in(self.user, ir.parent_region(op)?)?;
        // Loops and branches stay, since looking inside them has no bound.
        let is_movable = self.seen.len() <= MAX_MOVES
            && op != anchor
            && ir.parent_block(op) == ir.parent_block(anchor)
            && ir.def(op).flows.is_none();
        for inner in is_movable.then(|| ir.walk(op))? {
            is_pure(ir, inner).then_some(())?;
            for &operand in ir.operands(inner) {
                let holder = ir.defining_block(operand).and_then(|block| ir.block_owner(block));
                if !holder.is_some_and(|holder| ir.is_within(holder, op)) {
                    self.provide(operand)?;
                }
            }
        }
        self.moves.push((op, anchor));
        Some(())
    }
}
