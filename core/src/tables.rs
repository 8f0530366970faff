//! Hash tables for keys that come in runs, such as the ids of ops or the names `%1`, `%2` and so on.
//!
//! Passes go through a program in order. With a hash that scatters, each step misses the cache once the tables
//! outgrow it, and the time for an op doubles. So this one keeps each run of 16 keys side by side.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};

use rustc_hash::FxHasher;

pub type IdMap<K, V> = HashMap<K, V, InRuns>;
pub type IdSet<K> = HashSet<K, InRuns>;
pub type InRuns = BuildHasherDefault<RunHasher>;

const PLACE_IN_RUN: u8 = 15;
/// A table finds a bucket by the low bits of a hash, and tells near keys apart by the top seven.
const NEXT_IN_RUN: u64 = 1 << 57 | 1;

/// Sets aside the low bits of the first id or text of a key, and hashes the rest.
#[derive(Default)]
pub struct RunHasher {
    run: FxHasher,
    place: Option<u8>,
}

impl Hasher for RunHasher {
    #[inline]
    fn finish(&self) -> u64 {
        self.run.finish().wrapping_add(u64::from(self.place.unwrap_or(0)) * NEXT_IN_RUN)
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        match (self.place, bytes) {
            (None, [start @ .., last]) => {
                self.run.write(start);
                self.write_u32(u32::from(*last));
            }
            _ => self.run.write(bytes),
        }
    }

    #[inline]
    fn write_u8(&mut self, number: u8) {
        self.run.write_u8(number);
    }

    #[inline]
    fn write_u32(&mut self, number: u32) {
        let place = if self.place.is_none() { number as u8 & PLACE_IN_RUN } else { 0 };
        self.place.get_or_insert(place);
        self.run.write_u32(number - u32::from(place));
    }

    #[inline]
    fn write_u64(&mut self, number: u64) {
        self.run.write_u64(number);
    }

    #[inline]
    fn write_usize(&mut self, number: usize) {
        self.run.write_usize(number);
    }
}

#[cfg(test)]
mod tests {
    use std::hash::BuildHasher;

    use super::{InRuns, NEXT_IN_RUN};

    #[test]
    fn neighbours_get_neighbouring_buckets() {
        let hasher = InRuns::default();
        assert_eq!(hasher.hash_one(33u32).wrapping_sub(hasher.hash_one(32u32)), NEXT_IN_RUN);
        assert_eq!(hasher.hash_one("%t41").wrapping_sub(hasher.hash_one("%t40")), NEXT_IN_RUN);
        assert_ne!(hasher.hash_one((0u32, 1u32)), hasher.hash_one((1u32, 0u32)));
    }
}
