//! Terms, interned so that equal terms are one id. Both programs share one store.
//!
//! A term is a scalar, as which a vector counts too, or an array with a shape of scalar terms. Making one takes
//! time in proportion to its arguments.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use elsa::FrozenVec;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use shakedown_core::Shape;
use shakedown_core::affine::AffineOp;
use smallvec::SmallVec;

use super::index::Bounds;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

pub type List = SmallVec<[Term; 4]>;

/// Stands for a text that means the same in both programs: an op with its attributes, or a constant's bytes.
pub type Key = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Undefined,
    /// What an op reads from memory that it is overwriting in another order.
    Clobbered,
    /// Zero-extended bits; the op that uses them knows their type.
    Number(u128),
    /// An argument, by its position.
    Argument(u32),
    /// A dynamic size of an argument.
    Size(u32),
    /// Where the buffer with this number lies. It is known only to differ from the others.
    Address(usize),
    /// One result of an op that is not looked into, or a constant that is not.
    Apply(Key, u32),

    /// A constant, then pairs of a coefficient and a monomial in the order of their ids.
    Sum,
    Product,
    Divide(AffineOp),
    Min,
    Max,
    Equal,
    Logic(Logic),
    /// A condition, then what it gives if true and if false.
    Select,

    /// An iteration space: a start, an end and a step for each dimension. It binds the slot with this number.
    Range(u32),
    /// The position in one dimension of a range.
    Counter(u32),
    /// A value that a loop over a range carries, as an iteration finds it; see [`Terms::recurrence`].
    Carried(u32),
    /// A carried value after its loop.
    Final,
    /// The element of an output that a reduction over a range has so far.
    Accumulator(u32),
    /// A range, and the element at each of its points.
    Generate,
    /// One output of a range followed by, for each output, its start, its next element and that one's indices.
    Reduce(u32),

    /// An array, then indices.
    Load,
    Splat,
    Elements,
    /// An array, then a window.
    Slice,
    /// An array, what goes into it, then a window.
    Insert,
    Reshape,
    /// An array with no dimension of size one, then for each dimension of the result its own.
    Transpose,
    /// The bytes of an array, whose element type the key stands for.
    Encode(Key),
    /// The elements that an array of bytes holds.
    Decode(Key),

    /// What must hold of its arguments for a program to have a meaning.
    Claim(Claim),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Logic {
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Claim {
    /// The op that gives this term does not trap, and the term can decide a branch.
    Runs,
    True,
    NotNegative,
    /// A span lies within an extent.
    Within,
    /// Two strides or offsets are equal, unless the sizes that follow make them irrelevant.
    Layout,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub head: Head,
    pub args: List,
    pub shape: Option<List>,
}

struct Entry {
    node: Node,
    hash: u64,
    free_slots: u64,
    outline: u64,
    bounds: Bounds,
}

pub struct Terms {
    entries: FrozenVec<Box<Entry>>,
    index: RefCell<HashTable<Term>>,
    recurrences: RefCell<Vec<[Term; 2]>>,
    fuel: Cell<u64>,
}

impl Logic {
    pub fn apply(self, left: bool, right: bool) -> bool {
        match self {
            Self::And => left && right,
            Self::Or => left || right,
            Self::Xor => left != right,
        }
    }
}

impl Term {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);
    pub const FALSE: Self = Self::ZERO;
    pub const TRUE: Self = Self::ONE;
    pub const UNDEFINED: Self = Self(2);
}

impl Terms {
    pub fn new(fuel: u64) -> Self {
        let (entries, index, recurrences) = Default::default();
        let terms = Self { entries, index, recurrences, fuel: fuel.into() };
        for head in [Head::Number(0), Head::Number(1), Head::Undefined] {
            terms.scalar(head, []);
        }
        terms
    }

    /// Charges for one step of work; false once the fuel is spent.
    pub fn burn(&self) -> bool {
        self.fuel.set(self.fuel.get().saturating_sub(1));
        self.fuel.get() > 0
    }

    pub fn fuel(&self) -> u64 {
        self.fuel.get()
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.entry(term).node
    }

    pub fn head(&self, term: Term) -> Head {
        self.node(term).head
    }

    pub fn args(&self, term: Term) -> &[Term] {
        &self.node(term).args
    }

    pub fn is_array(&self, term: Term) -> bool {
        self.node(term).shape.is_some()
    }

    /// Empty for a scalar.
    pub fn shape(&self, term: Term) -> &[Term] {
        self.node(term).shape.as_deref().unwrap_or_default()
    }

    /// A bit for each slot whose range the term may depend on.
    pub fn free_slots(&self, term: Term) -> u64 {
        self.entry(term).free_slots
    }

    /// A hash that leaves out the arrays which a term reads. Terms that refine each other mostly share it.
    pub fn outline(&self, term: Term) -> u64 {
        self.entry(term).outline
    }

    pub fn bounds(&self, term: Term) -> Bounds {
        self.entry(term).bounds
    }

    /// Above every term made so far.
    pub fn end(&self) -> Term {
        Term(self.entries.len() as u32)
    }

    pub fn scalar(&self, head: Head, args: impl IntoIterator<Item = Term>) -> Term {
        self.make(head, args, None)
    }

    pub fn array(&self, head: Head, args: impl IntoIterator<Item = Term>, shape: &[Term]) -> Term {
        self.make(head, args, Some(shape))
    }

    /// All arrays of one shape that have no elements are one term.
    pub fn make(&self, head: Head, args: impl IntoIterator<Item = Term>, shape: Option<&[Term]>) -> Term {
        let is_empty = shape.is_some_and(|shape| shape.contains(&Term::ZERO));
        let (head, args) =
            if is_empty { (Head::Undefined, List::new()) } else { (head, List::from_iter(args)) };
        self.intern(Node { head, args, shape: shape.map(List::from) }, 0)
    }

    pub fn int(&self, number: i64) -> Term {
        match number {
            0 => Term::ZERO,
            1 => Term::ONE,
            _ => self.scalar(Head::Number(number.cast_unsigned().into()), []),
        }
    }

    pub fn ints(&self, numbers: &[i64]) -> List {
        numbers.iter().map(|&number| self.int(number)).collect()
    }

    /// The value of an `index`, if it is known.
    pub fn as_int(&self, term: Term) -> Option<i64> {
        if let Head::Number(bits) = self.head(term) { Some(bits as i64) } else { None }
    }

    pub fn as_ints(&self, terms: &[Term]) -> Option<Shape> {
        terms.iter().map(|&term| self.as_int(term)).collect()
    }

    /// A new carried value of the loop over `range`, inside the ranges of `open_slots`.
    pub fn carry(&self, range: Term, start: Term, open_slots: u64) -> Term {
        let number = self.recurrences.borrow().len() as u32;
        self.recurrences.borrow_mut().push([start, start]);
        let shape = self.node(start).shape.clone();
        self.intern(
            Node { head: Head::Carried(number), args: [range].into_iter().collect(), shape },
            open_slots,
        )
    }

    /// Records what an iteration makes of `carried`, and gives its value after the loop.
    pub fn finish(&self, carried: Term, next: Term) -> Term {
        if let Head::Carried(number) = self.head(carried) {
            self.recurrences.borrow_mut()[number as usize][1] = next;
        }
        self.make(Head::Final, [carried], self.node(carried).shape.as_deref())
    }

    /// What a carried value starts as, and what an iteration makes of it.
    pub fn recurrence(&self, number: u32) -> [Term; 2] {
        self.recurrences.borrow()[number as usize]
    }

    /// The bit of the slot that `range` binds.
    pub fn slot(&self, range: Term) -> u64 {
        if let Head::Range(slot) = self.head(range) { 1 << slot } else { 0 }
    }

    fn entry(&self, term: Term) -> &Entry {
        &self.entries[term.0 as usize]
    }

    fn intern(&self, node: Node, more_slots: u64) -> Term {
        let hash = FxBuildHasher.hash_one(&node);
        if let Some(&known) = self.index.borrow().find(hash, |&known| *self.node(known) == node) {
            return known;
        }
        self.burn();
        let term = self.end();
        let free_slots = self.find_free_slots(&node) | more_slots;
        let (outline, bounds) = (self.find_outline(&node), self.find_bounds(&node));
        self.entries.push(Box::new(Entry { node, hash, free_slots, outline, bounds }));
        self.index.borrow_mut().insert_unique(hash, term, |&known| self.entry(known).hash);
        term
    }

    fn find_free_slots(&self, node: &Node) -> u64 {
        let union = |terms: &[Term]| terms.iter().fold(0, |slots, &term| slots | self.free_slots(term));
        let of_args = union(&node.args);
        let inner = match node.head {
            Head::Counter(_) | Head::Carried(_) | Head::Accumulator(_) => of_args | self.slot(node.args[0]),
            Head::Generate | Head::Reduce(_) => of_args & !self.slot(node.args[0]),
            Head::Final => of_args & !self.slot(self.args(node.args[0])[0]),
            _ => of_args,
        };
        inner | union(node.shape.as_deref().unwrap_or_default())
    }

    fn find_outline(&self, node: &Node) -> u64 {
        let head = if let Head::Carried(_) = node.head { Head::Carried(0) } else { node.head };
        let scalars = node.args.iter().chain(node.shape.iter().flatten()).filter(|&&arg| !self.is_array(arg));
        scalars.fold(FxBuildHasher.hash_one(head), |hash, &arg| {
            FxBuildHasher.hash_one((hash, self.outline(arg)))
        })
    }
}
