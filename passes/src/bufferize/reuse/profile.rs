//! The bytes in use at each op of a block, as a segment tree. A change or a question over any run of ops takes
//! logarithmic time.

use std::ops::Range;

pub struct Profile {
    width: usize,
    /// What was added to the whole run of each node. Node 1 has all ops, and `n` is split into `2n` and `2n + 1`.
    added: Vec<i64>,
    /// The most in the run of each node, not counting what was added above it.
    most: Vec<i64>,
}

impl Profile {
    pub fn new(length: usize, buffers: impl Iterator<Item = (Range<usize>, i64)>) -> Self {
        let width = length.next_power_of_two();
        let mut most = vec![0; 2 * width + 1];
        for (run, bytes) in buffers {
            most[width + run.start] += bytes;
            most[width + run.end] -= bytes;
        }
        (width + 1..2 * width).for_each(|leaf| most[leaf] += most[leaf - 1]);
        (1..width).rev().for_each(|node| most[node] = most[2 * node].max(most[2 * node + 1]));
        Self { width, added: vec![0; 2 * width], most }
    }

    pub fn peak(&self) -> i64 {
        self.most[1]
    }

    pub fn add(&mut self, run: &Range<usize>, bytes: i64) {
        self.add_under(1, 0..self.width, run, bytes);
    }

    /// `None` if `run` is empty.
    pub fn most_in(&self, run: &Range<usize>) -> Option<i64> {
        self.most_under(1, 0..self.width, run)
    }

    fn add_under(&mut self, node: usize, own: Range<usize>, run: &Range<usize>, bytes: i64) {
        if run.start <= own.start && own.end <= run.end {
            self.added[node] += bytes;
            self.most[node] += bytes;
        } else if run.start.max(own.start) < run.end.min(own.end) {
            let middle = own.start.midpoint(own.end);
            self.add_under(2 * node, own.start..middle, run, bytes);
            self.add_under(2 * node + 1, middle..own.end, run, bytes);
            self.most[node] = self.added[node] + self.most[2 * node].max(self.most[2 * node + 1]);
        }
    }

    fn most_under(&self, node: usize, own: Range<usize>, run: &Range<usize>) -> Option<i64> {
        if run.start <= own.start && own.end <= run.end {
            return Some(self.most[node]);
        } else if run.start.max(own.start) >= run.end.min(own.end) {
            return None;
        }
        let middle = own.start.midpoint(own.end);
        let left = self.most_under(2 * node, own.start..middle, run);
        Some(self.added[node] + left.max(self.most_under(2 * node + 1, middle..own.end, run))?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const LENGTH: usize = 16;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_a_table_of_ops(changes in prop::collection::vec((0..=LENGTH, 0..=LENGTH, -9..99i64), 2..12)) {
            let runs = || changes.iter().map(|&(a, b, bytes)| (a.min(b)..a.max(b), bytes));
            let (mut profile, mut table) = (Profile::new(LENGTH, runs().take(2)), [0; LENGTH]);
            runs().skip(2).for_each(|(run, bytes)| profile.add(&run, bytes));
            runs().for_each(|(run, bytes)| table[run].iter_mut().for_each(|sum| *sum += bytes));
            prop_assert_eq!(Some(profile.peak()), table.iter().copied().max());
            for (run, _) in runs() {
                prop_assert_eq!(profile.most_in(&run), table[run].iter().copied().max());
            }
        }
    }
}
