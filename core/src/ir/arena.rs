//! A table of entities that counts how often it is opened for writing, so that no edit can go unnoticed.

use std::ops::{Deref, DerefMut};

use cranelift_entity::{EntityRef, PrimaryMap};

#[derive(Clone)]
pub(super) struct Arena<K: EntityRef, V> {
    entries: PrimaryMap<K, V>,
    pub writes: u64,
}

impl<K: EntityRef, V> Arena<K, V> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { entries: PrimaryMap::with_capacity(capacity), writes: 0 }
    }
}

impl<K: EntityRef, V> Deref for Arena<K, V> {
    type Target = PrimaryMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

impl<K: EntityRef, V> DerefMut for Arena<K, V> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.writes += 1;
        &mut self.entries
    }
}
