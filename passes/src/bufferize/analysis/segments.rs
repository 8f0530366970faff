//! The live ranges of a class, as disjoint segments. An insertion costs `O(log n)`, amortized.

use std::collections::BTreeMap;

use shakedown_core::Op;

use super::graph::{Node, Part};
use super::slices::SliceSet;
use crate::bufferize::timeline::Time;

/// From `start` up to `end`, `reader` still needs the contents of `node`.
#[derive(Clone, Copy)]
pub struct Segment {
    pub start: Time,
    pub end: Time,
    pub need: Need,
    pub node: Node,
    pub reader: Op,
}

/// What one or more readers need of a buffer, as the writes that they can bear.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Need {
    /// The slices that may be written for all that the readers with no exception care; `None` if there is no such reader.
    pub spared: Option<SliceSet>,
    /// What the other readers have in common, and the slices that they do not need.
    pub exception: Option<(Exception, SliceSet)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exception {
    /// This part is not needed.
    AllBut(Part),
    /// Each element of this node is needed just before the op writes one, in this order.
    InOrder(Node, u32),
}

impl Need {
    pub fn all() -> Self {
        Self::sparing(SliceSet::default())
    }

    pub fn sparing(slices: SliceSet) -> Self {
        Self { spared: Some(slices), exception: None }
    }

    pub fn except(exception: Exception, slices: SliceSet) -> Self {
        Self { spared: None, exception: Some((exception, slices)) }
    }

    /// What the readers of both need. Two different exceptions leave none.
    fn and(self, other: Self) -> Self {
        let (exception, lost) = match (self.exception, other.exception) {
            (Some((a, ours)), Some((b, theirs))) if a == b => (Some((a, ours.common(theirs))), None),
            (Some((_, ours)), Some((_, theirs))) => (None, Some(ours.common(theirs))),
            (ours, theirs) => (ours.or(theirs), None),
        };
        let spared = [self.spared, other.spared, lost].into_iter().flatten().reduce(SliceSet::common);
        if spared.is_some_and(SliceSet::is_empty) { Self::all() } else { Self { spared, exception } }
    }
}

#[derive(Default)]
pub struct Segments(BTreeMap<Time, Segment>);

impl Segments {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Segment> {
        self.0.values()
    }

    pub fn at(&self, time: Time) -> Option<&Segment> {
        self.0.range(..=time).next_back().map(|(_, segment)| segment).filter(|segment| time < segment.end)
    }

    pub fn insert(&mut self, new: Segment) {
        let is_covered = |old: &Segment| new.end <= old.end && old.need.and(new.need) == old.need;
        if new.start >= new.end || self.at(new.start).is_some_and(is_covered) {
            return;
        }
        // Works from the end of `new` to its start; `piece` is the part not yet stored.
        let mut piece = Segment { start: new.end, ..new };
        while let Some((_, &old)) = self.0.range(..piece.start).next_back()
            && old.end > new.start
            && piece.start > new.start
        {
            self.0.remove(&old.start);
            self.store(Segment { start: new.end.max(old.start), ..old });
            self.store(Segment { end: new.start.min(old.end), ..old });
            self.extend(&mut piece, old.end, new.need);
            self.extend(&mut piece, old.start.max(new.start), old.need.and(new.need));
        }
        self.extend(&mut piece, new.start, new.need);
        self.store(piece);
    }

    /// Moves the start of `piece` back to `start`, first storing it if `need` differs.
    fn extend(&mut self, piece: &mut Segment, start: Time, need: Need) {
        if start < piece.start {
            if need != piece.need {
                self.store(*piece);
                piece.end = piece.start;
            }
            (piece.start, piece.need) = (start, need);
        }
    }

    fn store(&mut self, segment: Segment) {
        if segment.start < segment.end {
            self.0.insert(segment.start, segment);
        }
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const LENGTH: Time = 24;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_a_table_of_points(spans in prop::collection::vec((0..LENGTH, 0..LENGTH, 0..3usize, 0..4u32), 0..8)) {
            let (mut segments, mut table) = (Segments::default(), [None; LENGTH as usize]);
            for (start, end, kind, bits) in spans {
                let slices = SliceSet::of_bits(bits);
                let need = if kind == 0 { Need::sparing(slices) } else { Need::except(Exception::AllBut(Part::new(kind)), slices) };
                segments.insert(Segment { start, end, need, node: Node::new(0), reader: Op::new(0) });
                for slot in table.iter_mut().take(end as usize).skip(start as usize) {
                    *slot = Some(slot.map_or(need, |old: Need| old.and(need)));
                }
            }
            for time in 0..LENGTH {
                prop_assert!(segments.at(time).map(|segment| segment.need) == table[time as usize], "at {time}");
            }
        }
    }
}
