//! Families of values. A value can only borrow from a handle of its own family.
//!
//! Views, selects and unknown ops join their results with their operands. Control flow does not, since ownership
//! usually travels with the value; it joins by two rules:
//!
//! 1. If two values sent together are of one family, so are their receivers.
//! 2. If the family of a sent value has a member that outlives the edge, the receiver joins that family.
//!
//! So buffers that a loop swaps or replaces stay apart. The rules are closed by union-find, with the smaller table
//! of edges merged into the larger, in O(n log² n).

use std::collections::BTreeMap;

use shakedown_core::tables::IdMap;

use shakedown_core::{Ir, Op, Owner, Value};

use super::buffers::Buffers;
use super::calls::{Calls, Sharing};
use super::moves::Moves;
use crate::analysis::{DisjointSets, Junction, Origin, ViewFlow};

pub struct Families<'a> {
    buffers: &'a Buffers,
    sets: DisjointSets<Value>,
    /// Each with its op, unless that is out of sight.
    last_uses: IdMap<Value, (usize, Option<Op>)>,
}

/// One sender of one junction. Members born before `horizon` outlive it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    horizon: usize,
    junction: usize,
    sender: usize,
}

/// What the rules need to know of a family.
struct Family {
    earliest_birth: usize,
    /// For each edge that sends a member and that no member outlives, one position at which it does.
    sent: BTreeMap<Edge, usize>,
}

impl<'a> Families<'a> {
    pub fn new(ir: &Ir, buffers: &'a Buffers, calls: &Calls, moves: &Moves) -> Self {
        let (sets, families, pending) = Default::default();
        let mut closure = Closure { ir, buffers, sets, families, pending };
        closure.add_borrowers();
        buffers.flow.ops.iter().for_each(|&op| closure.add_call(op, calls));
        closure.add_edges(moves);
        closure.close();
        let mut families = Self { buffers, sets: closure.sets, last_uses: IdMap::default() };
        families.find_last_uses(ir);
        families
    }

    /// The value that stands for the family of `value`.
    pub fn of(&self, value: Value) -> Value {
        self.sets.leader(self.buffers.flow.base(value))
    }

    /// Whether `handle` and its views are the whole family.
    pub fn is_alone(&self, handle: Value) -> bool {
        self.sets.size(handle) == 1
    }

    /// The highest number of an op that needs a member of the family of `value`.
    pub fn last_use(&self, value: Value) -> usize {
        self.last_uses.get(&self.of(value)).map_or(0, |&(number, _)| number)
    }

    /// The op with the number [`Families::last_use`].
    pub fn last_user(&self, value: Value) -> Option<Op> {
        self.last_uses.get(&self.of(value))?.1
    }

    fn find_last_uses(&mut self, ir: &Ir) {
        let Buffers { flow, numbering, .. } = self.buffers;
        for &op in &flow.ops {
            let mut owned =
                ir.operands(op).iter().filter(|&&value| self.buffers.may_be_owned(value)).peekable();
            if owned.peek().is_some() {
                let number = numbering.op(op).start;
                for &value in owned {
                    let last = self.last_uses.entry(self.of(value)).or_default();
                    *last = (number, Some(op)).max(*last);
                }
            }
        }
        for &handle in &self.buffers.hidden {
            self.last_uses.insert(self.of(handle), (usize::MAX, None));
        }
    }
}

struct Closure<'a> {
    ir: &'a Ir,
    buffers: &'a Buffers,
    sets: DisjointSets<Value>,
    families: IdMap<Value, Family>,
    /// Pairs of bases still to be joined.
    pending: Vec<(Value, Value)>,
}

impl Closure<'_> {
    fn relate(&mut self, a: Value, b: Value) {
        if self.buffers.may_be_owned(a) && self.buffers.may_be_owned(b) {
            self.pending.push((self.buffers.flow.base(a), self.buffers.flow.base(b)));
        }
    }

    fn add_borrowers(&mut self) {
        let (ir, flow) = (self.ir, &self.buffers.flow);
        for value in flow.values() {
            if ViewFlow::holds_memrefs(ir, value)
                || matches!(flow.origin(value), Origin::Choice | Origin::Unknown)
            {
                flow.sources(value).iter().for_each(|&source| self.relate(value, source));
            }
        }
    }

    fn add_call(&mut self, op: Op, calls: &Calls) {
        let (ir, buffers) = (self.ir, self.buffers);
        let results =
            || ir.results(op).iter().copied().filter(|&result| buffers.flow.origin(result) == Origin::Call);
        let Some(first) = results().find(|&result| buffers.may_be_owned(result)) else { return };
        if *calls.sharing(op) != Sharing::Repeats(Vec::new()) {
            results().for_each(|result| self.relate(first, result));
        }
        let Some(&lent) = ir.operands(op).iter().find(|&&operand| buffers.may_be_owned(operand)) else {
            return;
        };
        let mut borrowers = results().filter(|&result| !buffers.is_fresh(result)).peekable();
        if borrowers.peek().is_some() {
            borrowers.chain(ir.operands(op).iter().copied()).for_each(|value| self.relate(lent, value));
        }
    }

    fn add_edges(&mut self, moves: &Moves) {
        let (ir, buffers) = (self.ir, self.buffers);
        for (index, junction) in buffers.flow.junctions.iter().enumerate() {
            let horizon = self.horizon(junction);
            for position in (0..junction.width()).filter(|&position| buffers.is_tracked(junction, position)) {
                for (sender, value) in junction.sent(ir, position).enumerate() {
                    let base = buffers.flow.base(value);
                    if buffers.may_be_owned(base) {
                        let mut family = self.take(base);
                        self.note_sent(&mut family, Edge { horizon, junction: index, sender }, position);
                        // A handle that moves outlives none of its edges, until it has company.
                        if !moves.contains_key(&base) {
                            self.join_outlived(&mut family, base);
                        }
                        self.families.insert(base, family);
                    }
                }
            }
        }
    }

    fn horizon(&self, junction: &Junction) -> usize {
        match (junction.op, junction.targets.first()) {
            (Some(op), _) => self.buffers.numbering.op(op).start,
            (None, Some(&(Owner::Block(block), _))) => self.buffers.numbering.horizon(self.ir, block),
            (None, _) => usize::MAX,
        }
    }

    fn close(&mut self) {
        while let Some((a, b)) = self.pending.pop() {
            let Some((kept, absorbed)) = self.sets.join(a, b) else { continue };
            let (mut family, mut other) = (self.take(kept), self.take(absorbed));
            if family.sent.len() < other.sent.len() {
                std::mem::swap(&mut family, &mut other);
            }
            family.earliest_birth = family.earliest_birth.min(other.earliest_birth);
            for (edge, position) in other.sent {
                self.note_sent(&mut family, edge, position);
            }
            self.join_outlived(&mut family, kept);
            self.families.insert(kept, family);
        }
    }

    fn take(&mut self, leader: Value) -> Family {
        self.families.remove(&leader).unwrap_or_else(|| Family {
            earliest_birth: self.buffers.numbering.birth(self.ir, leader),
            sent: BTreeMap::new(),
        })
    }

    /// Rule 1.
    fn note_sent(&mut self, family: &mut Family, edge: Edge, position: usize) {
        let junction = &self.buffers.flow.junctions[edge.junction];
        if let Some(other) = family.sent.insert(edge, position) {
            junction.receivers(position).zip(junction.receivers(other)).for_each(|(a, b)| self.relate(a, b));
        }
    }

    /// Rule 2.
    fn join_outlived(&mut self, family: &mut Family, member: Value) {
        while let Some(entry) =
            family.sent.last_entry().filter(|entry| family.earliest_birth < entry.key().horizon)
        {
            let (edge, position) = entry.remove_entry();
            let junction = &self.buffers.flow.junctions[edge.junction];
            junction.receivers(position).for_each(|receiver| self.relate(member, receiver));
        }
    }
}
