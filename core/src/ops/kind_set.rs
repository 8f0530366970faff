//! Sets of op kinds, one bit each.

use super::OpKind;

const WORD_BITS: usize = u64::BITS as usize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KindSet([u64; OpKind::ALL.len() / WORD_BITS + 1]);

impl KindSet {
    pub fn insert(&mut self, kind: OpKind) {
        self.0[kind as usize / WORD_BITS] |= 1 << (kind as usize % WORD_BITS);
    }

    pub fn contains(&self, kind: OpKind) -> bool {
        self.0[kind as usize / WORD_BITS] >> (kind as usize % WORD_BITS) & 1 == 1
    }

    /// The members that have a record.
    pub fn iter(&self) -> impl Iterator<Item = OpKind> {
        OpKind::ALL.iter().copied().filter(|&kind| self.contains(kind))
    }
}
