//! Memrefs that a compiler may or may not have copied. After a write to one of them, that element of the others
//! holds either value, so it becomes undefined.

use smallvec::{SmallVec, smallvec};

use super::{Buffer, Datum, Machine, MemRef, Run};
use crate::tables::IdMap;

/// A buffer, and a position in it.
type Cell = (Buffer, usize);

#[derive(Default)]
pub(super) struct PossibleCopies {
    /// For each cell that has been copied: those that may be the same cell, and may still be defined.
    groups: Vec<Vec<Cell>>,
    /// A copy of an element that is made of bytes is in the group of each.
    groups_of: IdMap<Cell, SmallVec<[usize; 1]>>,
}

impl PossibleCopies {
    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    fn join(&mut self, original: Cell, copy: Cell) {
        let groups = self.groups_of.entry(original).or_insert_with(|| {
            self.groups.push(vec![original]);
            smallvec![self.groups.len() - 1]
        });
        for group in groups.clone() {
            self.groups[group].push(copy);
            self.groups_of.entry(copy).or_default().push(group);
        }
    }
}

impl Machine<'_> {
    /// Says that `copy`, which is new memory, may in truth be `original` itself.
    pub fn note_possible_copy(&mut self, original: &MemRef, copy: &MemRef) -> Run<()> {
        self.for_each_index(&original.sizes, |machine, index| {
            let twin = (copy.buffer, machine.locate(copy.buffer, copy.address(index))?);
            let address = original.address(index);
            for address in machine.byte_range(original, index)?.unwrap_or(address..address.saturating_add(1))
            {
                let cell = (original.buffer, machine.locate(original.buffer, address)?);
                machine.memory.possible_copies.join(cell, twin);
            }
            Ok(())
        })
    }

    #[cold]
    pub(super) fn spoil_possible_copies(&mut self, written: Cell) {
        let PossibleCopies { groups, groups_of } = &mut self.memory.possible_copies;
        for &group in groups_of.get(&written).into_iter().flatten() {
            let others = std::mem::replace(&mut groups[group], vec![written]);
            for (buffer, position) in others.into_iter().filter(|&other| other != written) {
                let info = &mut self.memory.buffers[buffer];
                // A freed buffer has no cells.
                if let Some(cell) = info.cells.get_mut(position) {
                    *cell = Datum::Undefined;
                    info.stores += 1;
                }
            }
        }
    }
}
