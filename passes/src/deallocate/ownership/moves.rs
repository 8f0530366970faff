//! Finds the handles that a loop, a conditional or a branch can take over, because it is their last user.
//!
//! After a move the receiver owns the buffer, so flags stay constant and no address is compared. A move is only a
//! proposal: it holds if nothing turns out to borrow from the handle, which [`super::families`] decides.

use indexmap::IndexMap;
use shakedown_core::tables::{IdMap, IdSet, InRuns};
use smallvec::SmallVec;

use shakedown_core::{Block, Ir, Op, OpKind, Use, Value};

use super::buffers::Buffers;

/// Each arm of a conditional must free what moves in. Bounding the moves by the results keeps that code linear.
const MOVES_PER_RESULT: usize = 4;

/// Where a handle ends up, on each path from its definition.
pub type Moves = IndexMap<Value, SmallVec<[Holder; 2]>, InRuns>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    /// The handle lasts to the end of this block.
    Block(Block),
    /// The handle is an initial value of this loop.
    Loop(Op),
}

/// A use of a handle or of a view of it.
struct Usage {
    number: usize,
    op: Op,
    /// Whether the op hands it to another handle.
    is_sent: bool,
}

pub fn find(ir: &Ir, buffers: &Buffers) -> Moves {
    let mut finder = Finder { ir, buffers, taken: IdMap::default() };
    let mut moves = Moves::default();
    for (handle, mut usages) in usages_of_sent_handles(ir, buffers) {
        usages.sort_by_key(|usage| usage.number);
        moves.extend(finder.holders(handle, &usages).map(|holders| (handle, holders)));
    }
    moves
}

fn usages_of_sent_handles(ir: &Ir, buffers: &Buffers) -> IndexMap<Value, Vec<Usage>, InRuns> {
    let (mut sends, mut sent) = (IdSet::default(), IdSet::default());
    for junction in &buffers.flow.junctions {
        for position in (0..junction.width()).filter(|&position| buffers.is_tracked(junction, position)) {
            let senders = junction.senders.iter();
            sends
                .extend(senders.map(|sender| Use { op: sender.op, index: sender.operands.start + position }));
            sent.extend(junction.sent(ir, position).map(|value| buffers.flow.base(value)));
        }
    }
    let handles = buffers.handles.iter().filter(|handle| sent.contains(handle));
    let mut usages: IndexMap<_, Vec<Usage>, _> = handles.map(|&handle| (handle, Vec::new())).collect();
    for value in buffers.flow.values() {
        if let Some(list) = usages.get_mut(&buffers.flow.base(value)) {
            list.extend(ir.uses(value).map(|operand| Usage {
                number: buffers.numbering.op(operand.op).start,
                op: operand.op,
                is_sent: sends.contains(&operand),
            }));
        }
    }
    usages
}

struct Finder<'a> {
    ir: &'a Ir,
    buffers: &'a Buffers,
    /// How many handles have moved into each conditional.
    taken: IdMap<Op, usize>,
}

impl Finder<'_> {
    /// `None` unless `handle` is given up by every op that sends it.
    fn holders(&mut self, handle: Value, usages: &[Usage]) -> Option<SmallVec<[Holder; 2]>> {
        let (ir, numbering) = (self.ir, &self.buffers.numbering);
        let home = ir.defining_block(handle)?;
        let span = numbering.block(home);
        if self.buffers.hidden.contains(&handle) || usages.iter().any(|usage| !span.contains(&usage.number)) {
            return None;
        }
        let (mut holders, mut pending) = (SmallVec::new(), vec![(home, usages)]);
        while let Some((block, usages)) = pending.pop() {
            let Some(last) = usages.last().filter(|_| usages.iter().any(|usage| usage.is_sent)) else {
                holders.push(Holder::Block(block));
                continue;
            };
            let user = ir.ancestor_in(last.op, ir.block_region(block)?)?;
            let (earlier, inside) = split_at_number(usages, numbering.op(user).start);
            if earlier.iter().any(|usage| usage.is_sent) {
                return None;
            } else if last.op == user {
                holders.push(if ir.regions(user).is_empty() {
                    Holder::Block(block)
                } else {
                    Holder::Loop(user)
                });
            } else if self.take_into_conditional(user) {
                pending.extend(ir.child_blocks(user).map(|arm| {
                    let span = numbering.block(arm);
                    (arm, split_at_number(split_at_number(inside, span.start).1, span.end).0)
                }));
            } else {
                return None;
            }
        }
        Some(holders)
    }

    /// A conditional with results has an arm for every case, so exactly one arm gets the handle.
    fn take_into_conditional(&mut self, op: Op) -> bool {
        let taken = self.taken.entry(op).or_default();
        *taken += 1;
        matches!(self.ir.kind(op), OpKind::ScfIf | OpKind::ScfIndexSwitch | OpKind::AffineIf)
            && *taken <= MOVES_PER_RESULT * self.ir.results(op).len()
    }
}

fn split_at_number(usages: &[Usage], number: usize) -> (&[Usage], &[Usage]) {
    usages.split_at(usages.partition_point(|usage| usage.number < number))
}
