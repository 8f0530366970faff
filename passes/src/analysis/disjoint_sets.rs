//! Union-find over any small key. Joining by size keeps each lookup logarithmic, so lookups need no `&mut`.

use std::hash::Hash;

use shakedown_core::tables::IdMap;

/// Every key starts in a set of its own.
pub struct DisjointSets<K> {
    parents: IdMap<K, K>,
    sizes: IdMap<K, usize>,
}

impl<K> Default for DisjointSets<K> {
    fn default() -> Self {
        Self { parents: IdMap::default(), sizes: IdMap::default() }
    }
}

impl<K: Copy + Eq + Hash> DisjointSets<K> {
    /// The key that stands for the set of `key`.
    pub fn leader(&self, mut key: K) -> K {
        while let Some(&parent) = self.parents.get(&key) {
            key = parent;
        }
        key
    }

    pub fn size(&self, key: K) -> usize {
        self.sizes.get(&self.leader(key)).copied().unwrap_or(1)
    }

    /// Joins two sets. Returns the leader that stays and the one that no longer is, unless they were one set.
    pub fn join(&mut self, a: K, b: K) -> Option<(K, K)> {
        let (a, b) = (self.leader(a), self.leader(b));
        if a == b {
            return None;
        }
        let (size_a, size_b) = (self.size(a), self.size(b));
        let (kept, absorbed) = if size_a < size_b { (b, a) } else { (a, b) };
        self.parents.insert(absorbed, kept);
        self.sizes.insert(kept, size_a + size_b);
        Some((kept, absorbed))
    }
}
