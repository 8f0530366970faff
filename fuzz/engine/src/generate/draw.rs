//! Choices read from the fuzzer's bytes. No choice can fail, so a generator never has to back out.
//!
//! Each statement starts on a window boundary. A changed byte then changes one statement, and the
//! statements after it still read the bytes that they read before.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;

/// The bytes from one window boundary to the next.
pub(crate) const WINDOW: usize = 16;

/// Bytes that stand in for a fuzzer's input: the same for the same `seed` and `number`.
pub fn seeded_bytes(seed: u64, number: u64, length: usize) -> Vec<u8> {
    let start = scramble(scramble(seed) ^ number);
    let words = (0..length.div_ceil(size_of::<u64>()) as u64)
        .map(|word| scramble(start.wrapping_add(word)).to_le_bytes());
    let mut bytes = words.collect::<Vec<_>>().into_flattened();
    bytes.truncate(length);
    bytes
}

pub(crate) struct Draw<'a> {
    input: Unstructured<'a>,
    position: usize,
    /// The first bytes of the input, which choose the noise after its end.
    key: u32,
}

impl<'a> Draw<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let key = Unstructured::new(bytes).arbitrary().unwrap_or_default();
        Self { input: Unstructured::new(bytes), position: 0, key }
    }

    /// Splits off the next `windows` windows, for choices that are made later.
    pub fn reserve(&mut self, windows: usize) -> Self {
        let (position, length) = (self.position, windows * WINDOW);
        let bytes = self.input.bytes(length.min(self.input.len())).unwrap_or_default();
        self.position += length;
        Self { input: Unstructured::new(bytes), position, key: self.key }
    }

    /// Skips to the next window boundary.
    pub fn align(&mut self) {
        while !self.position.is_multiple_of(WINDOW) {
            self.byte();
        }
    }

    /// A number under `limit`; 0 if there is none.
    pub fn below(&mut self, limit: usize) -> usize {
        let (mut number, mut span) = (usize::from(self.byte()), 1usize << 8);
        // Well over `limit` possibilities keep the remainder close to even.
        while span / 4 < limit && span < 1 << 32 {
            (number, span) = (number << 8 | usize::from(self.byte()), span << 8);
        }
        number % limit.max(1)
    }

    pub fn within(&mut self, range: RangeInclusive<i64>) -> i64 {
        let count = usize::try_from(range.end() - range.start() + 1).unwrap_or(0);
        range.start() + self.below(count) as i64
    }

    /// True once in `odds` draws, and never for a zero byte.
    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn flip(&mut self) -> bool {
        self.one_in(2)
    }

    pub fn choose<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        options.get(self.below(options.len())).cloned()
    }

    pub fn one_of<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.below(N)]
    }

    /// The numbers under `count` in some order.
    pub fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        for last in (1..count).rev() {
            order.swap(last, self.below(last + 1));
        }
        order
    }

    /// Past the end of the input comes noise, so that the four-byte inputs which libFuzzer starts with
    /// already give whole and varied programs. It depends on no later byte, so a change there stays local.
    fn byte(&mut self) -> u8 {
        self.position += 1;
        if self.input.is_empty() {
            return scramble(u64::from(self.key) << u32::BITS | self.position as u64).to_le_bytes()[0];
        }
        self.input.arbitrary().unwrap_or_default()
    }
}

/// SplitMix64's output function. It is spelled out so that a seed means the same in every release.
fn scramble(state: u64) -> u64 {
    let state = state.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let state = (state ^ (state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    state ^ (state >> 31)
}
