//! Operands and results by the names that the op's record gives their groups.
//!
//! These never panic: on an op that does not verify, a group that cannot be found is empty.

use std::ops::Range;

use super::{Ir, Op, Value};
use crate::ops::{Arity, ValueGroup};
use crate::{Traits, Type};

/// The attribute that holds the size of each operand group of a [`Traits::SEGMENTED`] op.
pub const SEGMENT_SIZES: &str = "operandSegmentSizes";

impl Ir {
    /// The operands in the group `name`.
    pub fn group(&self, op: Op, name: &str) -> &[Value] {
        self.operands(op).get(self.group_range(op, name)).unwrap_or_default()
    }

    /// The first operand in the group `name`.
    pub fn operand(&self, op: Op, name: &str) -> Option<Value> {
        self.group(op, name).first().copied()
    }

    pub fn group_range(&self, op: Op, name: &str) -> Range<usize> {
        let found =
            self.operand_groups(op).find(|(group, _)| std::ptr::eq(group.name, name) || group.name == name);
        debug_assert!(found.is_some(), "{} has no operand group {name}", self.op_name(op));
        found.map(|(_, range)| range).unwrap_or_default()
    }

    /// Each operand group of the record, with the operand numbers that it covers.
    #[inline]
    pub fn operand_groups(&self, op: Op) -> impl Iterator<Item = (&'static ValueGroup, Range<usize>)> {
        let sizes = self.has_trait(op, Traits::SEGMENTED).then(|| self.integers(op, SEGMENT_SIZES));
        split(&self.def(op).operands, self.operands(op).len(), sizes)
    }

    pub fn result_groups(&self, op: Op) -> impl Iterator<Item = (&'static ValueGroup, Range<usize>)> {
        split(&self.def(op).results, self.results(op).len(), None)
    }

    /// Replaces the operands in the group `name`, and keeps the segment sizes right.
    pub fn set_group(&mut self, op: Op, name: &str, values: &[Value]) {
        if self.has_trait(op, Traits::SEGMENTED) {
            let size = |(group, range): (&ValueGroup, Range<usize>)| {
                if group.name == name { values.len() } else { range.len() }
            };
            let sizes =
                self.dense_array_attr(Type::I32, self.operand_groups(op).map(|group| size(group) as i64));
            self.splice_operands(op, self.group_range(op, name), values);
            self.set_attr(op, SEGMENT_SIZES, sizes);
        } else {
            self.splice_operands(op, self.group_range(op, name), values);
        }
    }

    /// Puts `values` in place of the operands in `range`. Segment sizes are the caller's to mend.
    pub fn splice_operands(&mut self, op: Op, range: Range<usize>, values: &[Value]) {
        let mut operands = self.operands(op).to_vec();
        operands.splice(range, values.iter().copied());
        self.set_operands(op, &operands);
    }
}

/// Without explicit `sizes`, the groups that may vary share equally what the others leave.
fn split<'a>(
    groups: &'static [ValueGroup],
    total: usize,
    sizes: Option<&'a [i64]>,
) -> impl Iterator<Item = (&'static ValueGroup, Range<usize>)> + 'a {
    let share = move || {
        let fixed = groups.iter().filter(|group| group.arity == Arity::One).count();
        let (left, varying) = (total.saturating_sub(fixed), groups.len() - fixed);
        if varying > 1 { left / varying } else { left }
    };
    let mut end = 0usize;
    groups.iter().enumerate().map(move |(number, group)| {
        let size = match sizes {
            Some(sizes) => sizes.get(number).and_then(|&size| usize::try_from(size).ok()).unwrap_or(0),
            None if group.arity == Arity::One => 1,
            None => share(),
        };
        let start = end;
        end = end.saturating_add(size).min(total);
        (group, start..end)
    })
}
