//! Operands, and the doubly linked list of its uses that each value keeps. Changing a use is constant time.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, EntityRef, entity_impl};

use super::{Ir, Op, Value};

/// Operand number `index` of `op`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Use {
    pub op: Op,
    pub index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Link(u32);
entity_impl!(Link);

#[derive(Clone)]
pub(super) struct LinkData {
    op: Op,
    previous: PackedOption<Link>,
    next: PackedOption<Link>,
}

impl Ir {
    /// The uses of `value`, the most recently made first.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> {
        let first = self.values[value].first_use.expand();
        std::iter::successors(first, |&link| self.links[link].next.expand()).map(|link| {
            self.count_step();
            let op = self.links[link].op;
            Use { op, index: (link.0 - self.ops[op].first_link) as usize }
        })
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.values[value].first_use.is_some()
    }

    pub fn used_value(&self, operand: Use) -> Value {
        self.operands(operand.op)[operand.index]
    }

    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        self.unlink(op, index);
        self.ops[op].operands.as_mut_slice(&mut self.value_lists)[index] = value;
        self.link(op, index);
    }

    /// Replaces all operands. For an op with segment sizes, [`Ir::set_group`] also keeps those right.
    pub fn set_operands(&mut self, op: Op, values: &[Value]) {
        let old_count = self.operands(op).len();
        for index in 0..old_count {
            self.unlink(op, index);
        }
        if values.len() > old_count {
            self.ops[op].first_link = self.links.next_key().0;
            for _ in values {
                self.links.push(LinkData { op, previous: None.into(), next: None.into() });
            }
        }
        self.ops[op].operands.clear(&mut self.value_lists);
        self.ops[op].operands = EntityList::from_slice(values, &mut self.value_lists);
        for index in 0..values.len() {
            self.link(op, index);
        }
    }

    pub fn replace_all_uses(&mut self, old: Value, new: Value) {
        while old != new
            && let Some(Use { op, index }) = { self.uses(old).next() }
        {
            self.set_operand(op, index, new);
        }
    }

    pub fn replace_uses_where(&mut self, old: Value, new: Value, wanted: impl Fn(&Self, Use) -> bool) {
        let chosen: Vec<Use> = self.uses(old).filter(|&operand| wanted(self, operand)).collect();
        for Use { op, index } in chosen {
            self.set_operand(op, index, new);
        }
    }

    fn link_of(&self, op: Op, index: usize) -> (Link, Value) {
        (Link::new(self.ops[op].first_link as usize + index), self.operands(op)[index])
    }

    fn link(&mut self, op: Op, index: usize) {
        let (link, value) = self.link_of(op, index);
        let next = std::mem::replace(&mut self.values[value].first_use, link.into());
        self.links[link] = LinkData { op, previous: None.into(), next };
        if let Some(next) = next.expand() {
            self.links[next].previous = link.into();
        }
    }

    fn unlink(&mut self, op: Op, index: usize) {
        let (link, value) = self.link_of(op, index);
        let LinkData { previous, next, .. } = self.links[link];
        match previous.expand() {
            Some(previous) => self.links[previous].next = next,
            None => self.values[value].first_use = next,
        }
        if let Some(next) = next.expand() {
            self.links[next].previous = previous;
        }
    }
}
