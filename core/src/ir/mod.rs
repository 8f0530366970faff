//! The storage of a program: ops, values, blocks and regions as dense ids into arenas.
//!
//! Ids are never reused, so side tables stay valid while a pass edits. Every value knows its uses, and
//! asking which of two ops in a block comes first takes constant time.

mod arena;
mod build;
mod clone;
mod compare;
mod edit;
mod function;
mod groups;
mod mixed;
mod opaque;
mod order;
mod uses;
mod walk;

use std::cell::Cell;
use std::fmt::Display;
use std::rc::Rc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, ListPool, PrimaryMap, entity_impl};
use indexmap::IndexMap;
use smallvec::SmallVec;

pub use build::{Builder, NewOp};
pub use clone::Mapping;
pub use groups::SEGMENT_SIZES;
pub use mixed::{Mixed, MixedList, Slice};
pub use order::Point;
pub use uses::Use;

use self::arena::Arena;
use crate::ops::KindSet;
use crate::ops::OpDef;
use crate::tables::IdMap;
use crate::{Attr, Context, Diagnostic, Loc, Name, OpKind, Traits, Type};
use uses::{Link, LinkData};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Op(u32);
entity_impl!(Op, "op");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "value");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Region(u32);
entity_impl!(Region, "region");

/// Room for this many is made at once, which saves a small program most of its reallocations.
const USUAL_OPS: usize = 64;

pub type Values = SmallVec<[Value; 4]>;
pub type Attrs = SmallVec<[(Name, Attr); 2]>;

/// What defines a value: it is a result of this op, or an argument of this block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Op(Op),
    Block(Block),
}

/// One program. It derefs to its [`Context`], so `ir.shape(ty)` works; a clone shares that context.
#[derive(Clone)]
pub struct Ir {
    /// The blobs of `dense_resource` attributes by key, each starting with its four-byte alignment.
    pub resources: IndexMap<Box<str>, Rc<[u8]>>,
    /// What passes have to tell the user, short of an error.
    pub remarks: Vec<Diagnostic>,
    /// The `external_resources` of the file, such as a crash reproducer's pipeline: each group's key and entries, as text.
    pub external_resources: Vec<(String, Vec<String>)>,
    context: Rc<Context>,
    root: Op,
    ops: Arena<Op, OpData>,
    values: Arena<Value, ValueData>,
    blocks: Arena<Block, BlockData>,
    regions: Arena<Region, RegionData>,
    links: PrimaryMap<Link, LinkData>,
    value_lists: ListPool<Value>,
    block_lists: ListPool<Block>,
    region_lists: ListPool<Region>,
    opaque: IdMap<Op, Opaque>,
    argument_locs: IdMap<Value, Loc>,
    /// The kinds of all ops that the program has ever had.
    kinds: KindSet,
    steps: Cell<u64>,
}

/// What an op of kind [`OpKind::Opaque`] has in place of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opaque {
    pub name: Name,
    /// What stands in `<...>` in its generic form.
    pub properties: Option<Attr>,
}

#[derive(Clone)]
struct OpData {
    kind: OpKind,
    is_erased: bool,
    loc: Loc,
    parent: PackedOption<Block>,
    previous: PackedOption<Op>,
    next: PackedOption<Op>,
    order: Cell<u64>,
    operands: EntityList<Value>,
    /// The use-list links of the operands are consecutive, from this one on.
    first_link: u32,
    results: EntityList<Value>,
    regions: EntityList<Region>,
    successors: EntityList<Block>,
    attrs: Attrs,
}

#[derive(Clone)]
struct ValueData {
    ty: Type,
    owner: Owner,
    position: u32,
    first_use: PackedOption<Link>,
}

#[derive(Clone, Default)]
struct BlockData {
    parent: PackedOption<Region>,
    arguments: EntityList<Value>,
    first: PackedOption<Op>,
    last: PackedOption<Op>,
    order_is_stale: Cell<bool>,
}

#[derive(Clone, Default)]
struct RegionData {
    parent: PackedOption<Op>,
    blocks: EntityList<Block>,
}

impl std::ops::Deref for Ir {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl Default for Ir {
    fn default() -> Self {
        Self::new(Rc::default())
    }
}

impl Ir {
    /// An empty `builtin.module`.
    pub fn new(context: Rc<Context>) -> Self {
        let mut ir = Self {
            resources: IndexMap::new(),
            remarks: Vec::new(),
            external_resources: Vec::new(),
            context,
            root: Op(0),
            ops: Arena::with_capacity(USUAL_OPS),
            values: Arena::with_capacity(USUAL_OPS),
            blocks: Arena::with_capacity(USUAL_OPS / 4),
            regions: Arena::with_capacity(USUAL_OPS / 4),
            links: PrimaryMap::with_capacity(2 * USUAL_OPS),
            value_lists: ListPool::new(),
            block_lists: ListPool::new(),
            region_lists: ListPool::new(),
            opaque: IdMap::default(),
            argument_locs: IdMap::default(),
            kinds: KindSet::default(),
            steps: Cell::new(0),
        };
        let (body, _) = ir.new_region_with_block([]);
        ir.root = ir.create(NewOp::new(OpKind::Module).region(body), Loc::default());
        ir
    }

    /// A handle on the context that does not borrow the program, to hold type data across an edit.
    pub fn context(&self) -> Rc<Context> {
        Rc::clone(&self.context)
    }

    /// The outermost module.
    pub fn root(&self) -> Op {
        self.root
    }

    /// A measure of the work done on this program that, unlike time, is the same on every run: how often an op's
    /// operands, block or neighbour were looked up, and what [`Ir::count_step`] added.
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    /// For a loop that works on tables of its own.
    #[inline]
    pub fn count_step(&self) {
        self.steps.set(self.steps.get().wrapping_add(1));
    }

    /// A number that grows with every edit of an op, value, block or region.
    pub fn revision(&self) -> u64 {
        self.ops.writes + self.values.writes + self.blocks.writes + self.regions.writes
    }

    /// False only if the program has no op of this kind. It takes no walk.
    pub fn may_have(&self, kind: OpKind) -> bool {
        self.kinds.contains(kind)
    }

    /// How many ops, values and uses the program has ever had.
    pub fn size(&self) -> usize {
        self.ops.len() + self.values.len() + self.links.len()
    }

    /// Above the index of every value.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn kind(&self, op: Op) -> OpKind {
        self.ops[op].kind
    }

    pub fn def(&self, op: Op) -> &'static OpDef {
        self.kind(op).def()
    }

    pub fn has_trait(&self, op: Op, traits: Traits) -> bool {
        self.def(op).traits.contains(traits)
    }

    pub fn op_name(&self, op: Op) -> &str {
        self.opaque(op).map_or(self.kind(op).name(), |opaque| self.name_text(opaque.name))
    }

    pub fn dialect(&self, op: Op) -> &str {
        self.op_name(op).split('.').next().unwrap_or_default()
    }

    pub fn opaque(&self, op: Op) -> Option<Opaque> {
        if self.kind(op) == OpKind::Opaque { self.opaque.get(&op).copied() } else { None }
    }

    pub fn loc(&self, op: Op) -> Loc {
        self.ops[op].loc
    }

    pub fn is_erased(&self, op: Op) -> bool {
        self.ops[op].is_erased
    }

    pub fn operands(&self, op: Op) -> &[Value] {
        self.count_step();
        self.ops[op].operands.as_slice(&self.value_lists)
    }

    pub fn results(&self, op: Op) -> &[Value] {
        self.ops[op].results.as_slice(&self.value_lists)
    }

    pub fn regions(&self, op: Op) -> &[Region] {
        self.ops[op].regions.as_slice(&self.region_lists)
    }

    pub fn successors(&self, op: Op) -> &[Block] {
        self.ops[op].successors.as_slice(&self.block_lists)
    }

    /// Properties and discardable attributes together, in no set order; the op's record tells them apart.
    pub fn attrs(&self, op: Op) -> &[(Name, Attr)] {
        &self.ops[op].attrs
    }

    #[inline(always)]
    pub fn attr(&self, op: Op, name: &str) -> Option<Attr> {
        self.find_entry(self.attrs(op), name)
    }

    #[inline]
    pub fn has_attr(&self, op: Op, name: &str) -> bool {
        self.attr(op, name).is_some()
    }

    #[inline]
    pub fn integer(&self, op: Op, name: &str) -> Option<i64> {
        self.as_integer(self.attr(op, name)?)
    }

    /// The numbers of the dense array attribute `name`; none if it is absent.
    #[inline]
    pub fn integers(&self, op: Op, name: &str) -> &[i64] {
        self.attr(op, name).and_then(|attr| self.as_dense_array(attr)).unwrap_or_default()
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.type_of(value)).collect()
    }

    pub fn owner(&self, value: Value) -> Owner {
        self.values[value].owner
    }

    /// Which result or argument of its owner `value` is.
    pub fn position(&self, value: Value) -> usize {
        self.values[value].position as usize
    }

    pub fn defining_op(&self, value: Value) -> Option<Op> {
        if let Owner::Op(op) = self.owner(value) { Some(op) } else { None }
    }

    /// The op that defines `value`, if it is of this kind.
    pub fn defined_by(&self, value: Value, kind: OpKind) -> Option<Op> {
        self.defining_op(value).filter(|&op| self.kind(op) == kind)
    }

    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.owner(value) {
            Owner::Op(op) => self.parent_block(op),
            Owner::Block(block) => Some(block),
        }
    }

    pub fn value_loc(&self, value: Value) -> Loc {
        match self.owner(value) {
            Owner::Op(op) => self.loc(op),
            Owner::Block(block) => (self.argument_locs.get(&value).copied())
                .or_else(|| Some(self.loc(self.block_owner(block)?)))
                .unwrap_or_default(),
        }
    }

    pub fn arguments(&self, block: Block) -> &[Value] {
        self.blocks[block].arguments.as_slice(&self.value_lists)
    }

    pub fn blocks(&self, region: Region) -> &[Block] {
        self.regions[region].blocks.as_slice(&self.block_lists)
    }

    /// The entry block of region number `region` of `op`.
    pub fn entry_block(&self, op: Op, region: usize) -> Option<Block> {
        self.blocks(*self.regions(op).get(region)?).first().copied()
    }

    /// The entry block of the first region.
    pub fn body(&self, op: Op) -> Option<Block> {
        self.entry_block(op, 0)
    }

    pub fn parent_block(&self, op: Op) -> Option<Block> {
        self.count_step();
        self.ops[op].parent.expand()
    }

    pub fn parent_region(&self, op: Op) -> Option<Region> {
        self.block_region(self.parent_block(op)?)
    }

    pub fn parent_op(&self, op: Op) -> Option<Op> {
        self.block_owner(self.parent_block(op)?)
    }

    pub fn block_region(&self, block: Block) -> Option<Region> {
        self.blocks[block].parent.expand()
    }

    pub fn block_owner(&self, block: Block) -> Option<Op> {
        self.region_owner(self.block_region(block)?)
    }

    pub fn region_owner(&self, region: Region) -> Option<Op> {
        self.regions[region].parent.expand()
    }

    /// An error at `op`, worded `'dialect.name' op MESSAGE`.
    pub fn error(&self, op: Op, message: impl Display) -> Diagnostic {
        Diagnostic::new(self.loc(op), format!("'{}' op {message}", self.op_name(op)))
    }

    /// Like [`Ir::error`], for an op that is valid and that a pass turns down.
    pub fn refuse(&self, op: Op, code: crate::Code, message: impl std::fmt::Display) -> Diagnostic {
        self.error(op, message).with_code(code)
    }

    /// Places an error that has no place yet at `op`.
    pub fn blame(&self, op: Op, error: Diagnostic) -> Diagnostic {
        if error.loc == Loc::default() && !error.message.starts_with('\'') {
            self.error(op, &error).with_code(error.code)
        } else {
            error
        }
    }
}
