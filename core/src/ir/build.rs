//! Making ops: [`NewOp`] describes one, and a [`Builder`] puts a run of them at one place.

use std::borrow::Borrow;
use std::cell::Cell;

use cranelift_entity::EntityList;
use smallvec::SmallVec;

use super::{Block, Ir, Op, OpData, Opaque, Point, Region, SEGMENT_SIZES, Value, Values};
use crate::dialects::arith::IntegerPredicate;
use crate::{Attr, Loc, OpKind, Traits, Type};

/// An op to be made. Each call of `operand` or `operands` fills the next group of the op's record, from
/// which segment sizes follow; groups left out at the end are empty.
#[derive(Clone, Debug)]
pub struct NewOp {
    pub kind: OpKind,
    pub opaque: Option<Opaque>,
    pub operands: Values,
    pub group_sizes: SmallVec<[u32; 4]>,
    pub result_types: SmallVec<[Type; 4]>,
    pub attrs: SmallVec<[(&'static str, Attr); 3]>,
    pub regions: SmallVec<[Region; 2]>,
    pub successors: SmallVec<[Block; 2]>,
}

impl NewOp {
    pub fn new(kind: OpKind) -> Self {
        Self {
            kind,
            opaque: None,
            operands: SmallVec::new(),
            group_sizes: SmallVec::new(),
            result_types: SmallVec::new(),
            attrs: SmallVec::new(),
            regions: SmallVec::new(),
            successors: SmallVec::new(),
        }
    }

    /// An op that has no record.
    pub fn opaque(opaque: Opaque) -> Self {
        Self { opaque: Some(opaque), ..Self::new(OpKind::Opaque) }
    }

    pub fn operand(self, value: Value) -> Self {
        self.operands([value])
    }

    pub fn operands(mut self, values: impl IntoIterator<Item: Borrow<Value>>) -> Self {
        let start = self.operands.len();
        self.operands.extend(values.into_iter().map(|value| *value.borrow()));
        self.group_sizes.push((self.operands.len() - start) as u32);
        self
    }

    pub fn result(self, ty: Type) -> Self {
        self.results([ty])
    }

    pub fn results(mut self, types: impl IntoIterator<Item: Borrow<Type>>) -> Self {
        self.result_types.extend(types.into_iter().map(|ty| *ty.borrow()));
        self
    }

    /// Sets an attribute; `None` sets nothing.
    pub fn attr(mut self, name: &'static str, attr: impl Into<Option<Attr>>) -> Self {
        self.attrs.extend(attr.into().map(|attr| (name, attr)));
        self
    }

    pub fn region(mut self, region: Region) -> Self {
        self.regions.push(region);
        self
    }

    pub fn successor(mut self, block: Block) -> Self {
        self.successors.push(block);
        self
    }
}

impl Ir {
    /// Makes an op that is in no block yet.
    pub fn create(&mut self, new: NewOp, loc: Loc) -> Op {
        let op = self.ops.push(OpData {
            kind: new.kind,
            is_erased: false,
            loc,
            parent: None.into(),
            previous: None.into(),
            next: None.into(),
            order: Cell::new(0),
            operands: EntityList::new(),
            first_link: 0,
            results: EntityList::new(),
            regions: EntityList::new(),
            successors: EntityList::from_slice(&new.successors, &mut self.block_lists),
            attrs: SmallVec::new(),
        });
        self.kinds.insert(new.kind);
        self.opaque.extend(new.opaque.map(|opaque| (op, opaque)));
        self.set_operands(op, &new.operands);
        for &ty in &new.result_types {
            self.add_result(op, ty);
        }
        for &region in &new.regions {
            self.add_region(op, region);
        }
        if self.has_trait(op, Traits::SEGMENTED) {
            let sizes = new.group_sizes.iter().map(|&size| i64::from(size)).chain(std::iter::repeat(0));
            let sizes = self.dense_array_attr(Type::I32, sizes.take(self.def(op).operands.len()));
            self.set_attr(op, SEGMENT_SIZES, sizes);
        }
        for &(name, attr) in &new.attrs {
            self.set_attr(op, name, attr);
        }
        op
    }
}

/// Adds ops one after another from a starting point, all with one location.
pub struct Builder<'ir> {
    pub ir: &'ir mut Ir,
    pub point: Point,
    pub loc: Loc,
}

impl<'ir> Builder<'ir> {
    pub fn new(ir: &'ir mut Ir, point: Point, loc: Loc) -> Self {
        Self { ir, point, loc }
    }

    pub fn before(ir: &'ir mut Ir, op: Op) -> Self {
        Self { point: Point::Before(op), loc: ir.loc(op), ir }
    }

    pub fn after(ir: &'ir mut Ir, op: Op) -> Self {
        Self { point: Point::After(op), loc: ir.loc(op), ir }
    }

    /// A builder with the same location for the end of `block`, such as the body of a new loop.
    pub fn at_end(&mut self, block: Block) -> Builder<'_> {
        Builder::new(self.ir, Point::End(block), self.loc)
    }

    pub fn add(&mut self, new: NewOp) -> Op {
        let op = self.ir.create(new, self.loc);
        self.insert(op);
        op
    }

    /// Moves an existing op here.
    pub fn insert(&mut self, op: Op) {
        self.ir.place(op, self.point);
        if let Point::After(_) | Point::Start(_) = self.point {
            self.point = Point::After(op);
        }
    }

    /// Adds `new` with one more result, of type `ty`, and returns that result.
    pub fn value(&mut self, new: NewOp, ty: Type) -> Value {
        let op = self.add(new);
        self.ir.add_result(op, ty)
    }

    pub fn integer(&mut self, number: i64, ty: Type) -> Value {
        self.value(NewOp::new(OpKind::ArithConstant).attr("value", self.ir.integer_attr(number, ty)), ty)
    }

    pub fn index(&mut self, number: i64) -> Value {
        self.integer(number, Type::INDEX)
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.integer(value.into(), Type::I1)
    }

    /// `entry` as an `index` value.
    pub fn materialize(&mut self, entry: super::Mixed) -> Value {
        entry.value().unwrap_or_else(|| self.index(entry.or_dynamic()))
    }

    /// An `arith.cmpi` of two scalars.
    pub fn compare(&mut self, predicate: IntegerPredicate, left: Value, right: Value) -> Value {
        let predicate = self.ir.integer_attr(predicate as i64, Type::I64);
        self.value(
            NewOp::new(OpKind::ArithCmpi).operand(left).operand(right).attr("predicate", predicate),
            Type::I1,
        )
    }

    /// An op whose result has the type of its two operands, such as `arith.addi`.
    pub fn binary(&mut self, kind: OpKind, left: Value, right: Value) -> Value {
        self.value(NewOp::new(kind).operand(left).operand(right), self.ir.type_of(left))
    }
}
