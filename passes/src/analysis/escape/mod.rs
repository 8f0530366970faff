//! What becomes of each buffer: who may write or free it, and for how long it may be reached in ways that no view
//! of it shows. Every pass on buffers asks this one analysis.
//!
//! **Invariant:** a use is harmless only if its op's record says so; any other may write the buffer and keep it.
//!
//! A graph leads from a buffer to its views, to addresses and descriptors, and to the memory that holds any of these.
//! [`rules`] gives the edges and the [`Fate`] of each use, [`waits`] the end of asynchronous work, and [`callees`] a
//! summary of each function. Fates are joined over the components of the graph, so the cost is linear in its size.

mod callees;
mod foreign;
mod library;
mod rules;
mod tags;
mod tokens;
mod waits;

use indexmap::IndexMap;
use shakedown_core::analysis::components;
use shakedown_core::tables::InRuns;
use shakedown_core::{Ir, Op, Value};

pub use callees::Callees;
pub use rules::{MANUAL, effects_on, gives_handle, is_plain_deallocation, may_touch_unseen_memory};
pub use waits::{End, Waits};

use super::{Numbering, ViewFlow};

bitflags::bitflags! {
    /// What may happen to a buffer.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Fate: u16 {
        const WRITTEN = 1;
        const FREED = 1 << 1;
        /// Freed in a way that the deallocation passes leave to the program.
        const FREED_BY_HAND = 1 << 2;
        /// A branch or an op with regions hands it on.
        const HANDED_ON = 1 << 3;
        /// A view of it goes to a terminator whose receiver is out of sight, such as a return.
        const RETURNED = 1 << 4;
        /// Something that is no view leads to it: an address, a descriptor, or memory that it is stored in.
        const EXPOSED = 1 << 5;
        /// An unknown op or function has it, so any later op with unknown effects may use it.
        const KEPT = 1 << 6;
        /// Work on it goes on until a wait that is not in the block where it starts.
        const DEFERRED = 1 << 7;
        /// That work may still be under way when the function returns.
        const PENDING = 1 << 8;
        const ADDRESS_RETURNED = 1 << 9;
        /// Its address is stored in an argument of the function.
        const ADDRESS_IN_ARGUMENT = 1 << 10;
        /// Its address is stored in memory that may be anyone's.
        const ADDRESS_OUTSIDE = 1 << 11;
        /// A memref of memrefs that holds it is returned.
        const HOLDER_RETURNED = 1 << 12;
        const STORED_IN_ARGUMENT = 1 << 13;
        const STORED_OUTSIDE = 1 << 14;
        /// Some pending work is not done when the tokens that the function returns are.
        const UNSIGNALLED = 1 << 15;

        const ADDRESS_LEAVES =
            Self::ADDRESS_RETURNED.bits() | Self::ADDRESS_IN_ARGUMENT.bits() | Self::ADDRESS_OUTSIDE.bits();
        const HOLDER_LEAVES =
            Self::HOLDER_RETURNED.bits() | Self::STORED_IN_ARGUMENT.bits() | Self::STORED_OUTSIDE.bits();
        /// It may be used after the function returns, other than through a returned view.
        const OUTLIVES = Self::PENDING.bits() | Self::UNSIGNALLED.bits() | Self::ADDRESS_LEAVES.bits() | Self::HOLDER_LEAVES.bits();
        /// Its last use is not in sight.
        const ESCAPES = Self::EXPOSED.bits() | Self::KEPT.bits() | Self::DEFERRED.bits() | Self::OUTLIVES.bits();
    }
}

/// The lowest and highest of some numbers of a [`Numbering`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stretch {
    pub first: usize,
    pub last: usize,
}

/// How far a buffer gets.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub fate: Fate,
    /// The definitions and uses of its views, not counting the plain deallocation of an allocation.
    pub views: Stretch,
    /// Those of all else that leads to it, and the waits for work on it.
    pub hidden: Stretch,
    /// An op by which it outlives its function or, failing that, escapes.
    pub culprit: Option<Op>,
}

/// How a value leads to a buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Link {
    View,
    /// It points into the buffer, though it did not come from it by views alone.
    Address,
    /// What is read from it may lead to the buffer.
    Holder,
}

/// The nodes for ops save an edge from each operand to each result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(Value, Link),
    /// All that the op gives.
    Results(Op, Link),
    /// All that the op reads out of a holder.
    Loaded(Op),
    /// The memory that the op may write and that can hold memrefs, or else addresses.
    Targets {
        op: Op,
        of_memrefs: bool,
    },
}

/// One function, with what is known of it and of its callees.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub ir: &'a Ir,
    pub op: Op,
    pub flow: &'a ViewFlow,
    pub numbering: &'a Numbering,
    pub callees: &'a Callees,
}

/// The reach of some buffers of one function. It does not follow edits.
pub struct Escapes {
    reaches: IndexMap<Node, Reach, InRuns>,
}

impl Escapes {
    /// Follows `buffers`, but not into the views that `stops` accepts.
    pub fn new(
        function: Function,
        buffers: impl IntoIterator<Item = Value>,
        stops: impl Fn(Value) -> bool,
    ) -> Self {
        Self::of_nodes(function, buffers.into_iter().map(|buffer| Node::Value(buffer, Link::View)), stops)
    }

    /// Empty for a value that was not followed.
    pub fn reach(&self, buffer: Value) -> Reach {
        self.of_node(Node::Value(buffer, Link::View))
    }

    /// Whether `value` may point into one of the buffers without being a view of it, as a rebuilt descriptor does.
    pub fn is_address(&self, value: Value) -> bool {
        self.reaches.contains_key(&Node::Value(value, Link::Address))
    }

    fn of_node(&self, node: Node) -> Reach {
        self.reaches.get(&node).copied().unwrap_or_default()
    }

    fn of_nodes(
        function: Function,
        seeds: impl Iterator<Item = Node>,
        stops: impl Fn(Value) -> bool,
    ) -> Self {
        let mut reaches: IndexMap<_, _, InRuns> = seeds.map(|node| (node, Reach::default())).collect();
        let (mut rules, mut edges) = (rules::Rules::new(function), Vec::<Vec<usize>>::new());
        while let Some((&node, _)) = reaches.get_index(edges.len()) {
            let (reach, next) = rules.expand(node);
            reaches[edges.len()] = reach;
            let next = next.filter(|&next| !matches!(next, Node::Value(view, Link::View) if stops(view)));
            let number = |next| {
                let entry = reaches.entry(next);
                let number = entry.index();
                entry.or_default();
                number
            };
            edges.push(next.map(number).collect());
        }
        if edges.iter().any(|targets| !targets.is_empty()) {
            for component in components(&edges) {
                let covered = component.iter().flat_map(|member| edges[*member].iter().chain([member]));
                let joined = covered.map(|&number| reaches[number]).fold(Reach::default(), Reach::join);
                component.iter().for_each(|&member| reaches[member] = joined);
            }
        }
        Self { reaches }
    }
}

impl Default for Stretch {
    fn default() -> Self {
        Self { first: usize::MAX, last: 0 }
    }
}

impl Stretch {
    pub fn is_empty(self) -> bool {
        self.first > self.last
    }

    pub fn lies_in(self, range: &std::ops::Range<usize>) -> bool {
        range.start <= self.first && self.last < range.end
    }

    pub fn join(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    fn add(&mut self, number: usize) {
        *self = self.join(Self { first: number, last: number });
    }
}

impl Reach {
    /// Whether the uses of its views are not all there is to it.
    pub fn is_hidden(&self) -> bool {
        self.fate.intersects(Fate::ESCAPES) || !self.hidden.is_empty()
    }

    pub fn all(&self) -> Stretch {
        self.views.join(self.hidden)
    }

    fn join(self, other: Self) -> Self {
        let is_worse = other.fate.intersects(Fate::OUTLIVES) && !self.fate.intersects(Fate::OUTLIVES);
        Self {
            fate: self.fate | other.fate,
            views: self.views.join(other.views),
            hidden: self.hidden.join(other.hidden),
            culprit: if is_worse { other.culprit } else { self.culprit.or(other.culprit) },
        }
    }
}
