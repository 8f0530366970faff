//! Interning: equal types, attributes and names get equal 32-bit ids.
//!
//! The tables only grow, so interning needs no `&mut` and what they lend stays valid.

use std::borrow::Borrow;
use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hash};

use cranelift_entity::{EntityRef, entity_impl};
use elsa::FrozenVec;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::syntax::is_upstream_dialect;
use crate::{Attr, AttrData, Type, TypeData};

/// An interned identifier: the name of an attribute, or of an op that has no record.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u32);
entity_impl!(Name, "name");

/// Owns the types, attributes and names of any number of programs.
pub struct Context {
    types: Interner<TypeData>,
    attrs: Interner<AttrData>,
    names: Interner<str>,
    /// See [`Context::assume_all_dialects_registered`].
    are_all_dialects_registered: Cell<bool>,
}

impl Default for Context {
    fn default() -> Self {
        let context = Self {
            types: Interner::new(),
            attrs: Interner::new(),
            names: Interner::new(),
            are_all_dialects_registered: false.into(),
        };
        for data in Type::PREDEFINED {
            context.intern_type(data);
        }
        context.intern_attr(AttrData::Unit);
        context
    }
}

impl Context {
    /// For programs from a compiler that has more dialects than upstream, and that will verify what is made of them.
    /// Their ops then get the benefit of the doubt as upstream's do, and their types may be the elements of a memref.
    pub fn assume_all_dialects_registered(&self) {
        self.are_all_dialects_registered.set(true);
    }

    pub(crate) fn is_registered(&self, dialect: &str) -> bool {
        self.are_all_dialects_registered.get() || is_upstream_dialect(dialect)
    }

    pub fn type_data(&self, ty: Type) -> &TypeData {
        &self.types.items[ty.index()]
    }

    pub fn attr_data(&self, attr: Attr) -> &AttrData {
        &self.attrs.items[attr.index()]
    }

    pub fn name_text(&self, name: Name) -> &str {
        &self.names.items[name.index()]
    }

    pub fn intern_attr(&self, data: AttrData) -> Attr {
        Attr::new(self.attrs.intern(data))
    }

    pub fn intern_name(&self, text: &str) -> Name {
        Name::new(self.names.intern(text))
    }

    /// Not public, so that every type goes through a constructor that checks it.
    pub(crate) fn intern_type(&self, data: TypeData) -> Type {
        Type::new(self.types.intern(data))
    }
}

struct Interner<T: ?Sized> {
    items: FrozenVec<Box<T>>,
    /// Hashes are kept, so that growing the table never reads a large constant again.
    index: RefCell<HashTable<(u64, usize)>>,
}

impl<T: ?Sized + Hash + Eq> Interner<T> {
    fn new() -> Self {
        Self { items: FrozenVec::new(), index: RefCell::default() }
    }

    fn intern(&self, item: impl Borrow<T> + Into<Box<T>>) -> usize {
        let hash = FxBuildHasher.hash_one(item.borrow());
        let mut index = self.index.borrow_mut();
        if let Some(&(_, id)) =
            index.find(hash, |&(seen, id)| seen == hash && self.items[id] == *item.borrow())
        {
            return id;
        }
        let id = self.items.len();
        self.items.push(item.into());
        index.insert_unique(hash, (hash, id), |&(hash, _)| hash);
        id
    }
}
