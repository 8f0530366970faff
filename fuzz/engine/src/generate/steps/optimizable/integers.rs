//! Small trees of integer arithmetic, on scalars and vectors.
//!
//! Folds match an op whose operand is made by the same op or its inverse, with constants or one value twice.
//! So an op is often of its user's group, and leaves repeat. Divisors are never zero; poison may come about.

use shakedown_core::OpKind::{self, *};
use shakedown_core::dialects::arith::INTEGER_PREDICATES;
use shakedown_core::dialects::index;
use shakedown_core::types::Signedness;
use shakedown_core::{Attr, NewOp, Type, Value};

use crate::generate::feature::Feature;
use crate::generate::generator::{Emit, Generator, Step, op};

/// Ops that rewrites combine with each other.
const GROUPS: [&[OpKind]; 9] = [
    &[ArithAddi, ArithSubi],
    &[ArithAddi, ArithSubi, ArithMuli],
    &[ArithMuli, ArithDivsi, ArithDivui, ArithRemsi, ArithRemui],
    &[ArithCeildivsi, ArithCeildivui, ArithFloordivsi, ArithMuli],
    &[ArithShli, ArithShrsi, ArithShrui],
    &[ArithAndi, ArithOri, ArithXori],
    &[ArithMaxsi, ArithMinsi, ArithMaxui, ArithMinui],
    &[ArithAddi, ArithSubi, ArithAndi, ArithRemui, ArithMinsi, ArithMaxsi],
    &[ArithAdduiExtended, ArithMulsiExtended, ArithMuluiExtended],
];
/// The ops of the `index` dialect that do what those of `arith` do.
const ON_INDICES: [(OpKind, OpKind); 22] = [
    (ArithAddi, IndexAdd),
    (ArithSubi, IndexSub),
    (ArithMuli, IndexMul),
    (ArithDivsi, IndexDivs),
    (ArithDivui, IndexDivu),
    (ArithRemsi, IndexRems),
    (ArithRemui, IndexRemu),
    (ArithCeildivsi, IndexCeildivs),
    (ArithCeildivui, IndexCeildivu),
    (ArithFloordivsi, IndexFloordivs),
    (ArithShli, IndexShl),
    (ArithShrsi, IndexShrs),
    (ArithShrui, IndexShru),
    (ArithAndi, IndexAnd),
    (ArithOri, IndexOr),
    (ArithXori, IndexXor),
    (ArithMaxsi, IndexMaxs),
    (ArithMinsi, IndexMins),
    (ArithMaxui, IndexMaxu),
    (ArithMinui, IndexMinu),
    (ArithIndexCast, IndexCasts),
    (ArithIndexCastui, IndexCastu),
];
const BIT_COUNTS: [OpKind; 4] = [MathAbsi, MathCtlz, MathCttz, MathCtpop];

/// What the ops of one tree share.
pub(super) struct Tree {
    pub group: &'static [OpKind],
    /// The flags that most of its ops carry.
    pub flags: Option<&'static str>,
    pub values: Vec<Value>,
}

impl Generator<'_> {
    pub fn integer_tree(&mut self) -> Step {
        let element = if self.draw.one_in(4) { Type::I1 } else { self.integer_element() };
        let ty = self.perhaps_vector(element);
        self.tree_of(ty)
    }

    pub fn index_tree(&mut self) -> Step {
        let ty = self.draw.one_of([Type::INDEX, Type::INDEX, Type::I1]);
        self.tree_of(ty)
    }

    /// Casts in a row, which narrow and widen again, and may pass through `index` and floats.
    pub fn cast_chain(&mut self) -> Step {
        let (first, mut tree) = (self.integer_element(), self.new_integer_tree());
        let first = self.perhaps_vector(first);
        let depth = self.draw.below(2);
        let start = self.integers(first, depth, &mut tree);
        let mut value = start;
        for _ in 0..self.draw.within(1..=3) {
            let element = if self.draw.one_in(8) { self.float_element() } else { self.any_integer_element() };
            value = self.convert(value, element, tree.flags);
        }
        if self.draw.flip() {
            value = self.convert(value, self.cx.element_or_self(first), tree.flags);
        }
        self.keep_result(value)
    }

    /// An expression of this type, up to `depth` ops deep.
    pub(super) fn integers(&mut self, ty: Type, depth: usize, tree: &mut Tree) -> Value {
        let Some(below) = depth.checked_sub(1) else { return self.tree_leaf(ty, tree) };
        let is_bool = self.cx.element_or_self(ty) == Type::I1;
        let value = match self.draw.below(12) {
            0..=7 if is_bool => self.comparison(ty, below, tree),
            0 | 1 => {
                let element = self.any_integer_element();
                let source = self.integers(self.with_element(ty, element), below, tree);
                self.convert(source, self.cx.element_or_self(ty), tree.flags)
            }
            2 => {
                let condition = self.comparison(self.with_element(ty, Type::I1), below.min(1), tree);
                let (first, second) = self.operand_pair(ty, 0, tree);
                op(ArithSelect).operand(condition).operand(first).operand(second).value(self, ty)
            }
            3 if self.cx.element_or_self(ty) != Type::INDEX && self.draw.flip() => {
                op(self.draw.one_of(BIT_COUNTS)).operand(self.integers(ty, below, tree)).value(self, ty)
            }
            _ => {
                let group = if self.draw.one_in(4) { self.draw.one_of(GROUPS) } else { tree.group };
                let kind = self.choose_kind(group).unwrap_or(ArithAddi);
                let (left, right) = self.operand_pair(ty, below, tree);
                self.defined_binary(kind, left, right, tree.flags)
            }
        };
        tree.values.push(value);
        value
    }

    /// `kind` on two integers, the second of which is replaced if it could be a divisor of zero.
    pub(super) fn defined_binary(
        &mut self,
        kind: OpKind,
        left: Value,
        right: Value,
        flags: Option<&str>,
    ) -> Value {
        let ty = self.ir.type_of(left);
        let width = self.arithmetic_of(ty).width;
        let right = match kind {
            // The one divisor that an `i1` has overflows.
            ArithDivsi | ArithCeildivsi | ArithFloordivsi | ArithRemsi if width == 1 => {
                return self.binary(ArithXori, left, right);
            }
            ArithDivsi | ArithDivui | ArithRemsi | ArithRemui | ArithCeildivsi | ArithCeildivui
            | ArithFloordivsi => self.nonzero(right),
            ArithShli | ArithShrsi | ArithShrui if !self.draw.one_in(8) => {
                let most = i64::from(width) - 1;
                let amount = self.draw.within(0..=most);
                match self.draw.below(4) {
                    0 if !self.cx.is_shaped(ty) => self.unknown_within(0..=most, ty),
                    1 => self.splat(most as f64, ty),
                    _ => self.splat(amount as f64, ty),
                }
            }
            _ => right,
        };
        let kind = self.perhaps_on_indices(kind, ty == Type::INDEX);
        let new = self.with_integer_flags(op(kind), flags).operand(left).operand(right);
        if kind.def().results.len() == 1 {
            return new.value(self, ty);
        }
        let second = if kind == ArithAdduiExtended { self.with_element(ty, Type::I1) } else { ty };
        let both = new.results([ty, second]).emit(self);
        let [low, high] = [0, 1].map(|position| self.ir.results(both)[position]);
        if second == ty && self.draw.flip() {
            return high;
        }
        if self.draw.flip() {
            self.show(high);
        }
        low
    }

    /// `value` with elements of another type, by one of the casts that lead there.
    pub(super) fn convert(&mut self, value: Value, to: Type, flags: Option<&str>) -> Value {
        let ty = self.ir.type_of(value);
        let from = self.cx.element_or_self(ty);
        let is_wider = self.arithmetic_of(to).width > self.arithmetic_of(from).width;
        let is_as_wide = self.arithmetic_of(to).width == self.arithmetic_of(from).width;
        let kinds = match (self.cx.is_float(from), self.cx.is_float(to)) {
            _ if from == to => return value,
            (false, false) if from == Type::INDEX || to == Type::INDEX => [ArithIndexCast, ArithIndexCastui],
            (false, false) if is_wider => [ArithExtsi, ArithExtui],
            (false, false) => [ArithTrunci; 2],
            (true, true) if !is_as_wide => [if is_wider { ArithExtf } else { ArithTruncf }; 2],
            (true, false) if to != Type::INDEX => [ArithFptosi, ArithFptoui],
            (false, true) if from != Type::INDEX => [ArithSitofp, ArithUitofp],
            (true, true) => return self.convert_through(value, Type::F32, to),
            _ => return self.convert_through(value, Type::I64, to),
        };
        let kind = self.draw.one_of(kinds);
        let cast = op(self.perhaps_on_indices(kind, !self.cx.is_shaped(ty)));
        self.with_integer_flags(cast, flags).operand(value).value(self, self.with_element(ty, to))
    }

    pub(super) fn new_integer_tree(&mut self) -> Tree {
        let flags =
            self.maybe(Feature::ArithmeticFlags, |this| this.draw.choose(&["nsw", "nuw", "nsw, nuw"]));
        Tree { group: self.draw.one_of(GROUPS), flags, values: Vec::new() }
    }

    /// A leaf, which is often a value that the tree has already.
    pub(super) fn tree_leaf(&mut self, ty: Type, tree: &mut Tree) -> Value {
        let alike: Vec<Value> = tree.values.iter().copied().filter(|&it| self.ir.type_of(it) == ty).collect();
        self.draw.choose(&alike).filter(|_| self.draw.flip()).unwrap_or_else(|| {
            let leaf = self.leaf(ty);
            tree.values.push(leaf);
            leaf
        })
    }

    /// The program's own element type if it is an integer, and now and then another.
    pub(super) fn integer_element(&mut self) -> Type {
        if self.cx.is_float(self.swarm.element) || self.draw.one_in(4) {
            self.any_integer_element()
        } else {
            self.swarm.element
        }
    }

    pub(super) fn perhaps_vector(&mut self, element: Type) -> Type {
        if self.draw.one_in(8) { self.vector_type(&[2], element) } else { element }
    }

    pub(super) fn with_element(&self, ty: Type, element: Type) -> Type {
        self.cx.with_element(ty, element).expect("any container holds any number")
    }

    fn any_integer_element(&mut self) -> Type {
        match self.draw.below(16) {
            0 => self.cx.integer_type(self.draw.one_of([4, 24, 48]), Signedness::Signless),
            1 => Type::I1,
            _ => self.draw.one_of([Type::I8, Type::I16, Type::I32, Type::I64, Type::INDEX]),
        }
    }

    fn tree_of(&mut self, ty: Type) -> Step {
        let (mut tree, depth) = (self.new_integer_tree(), self.draw.one_of([1, 2, 2, 2, 3]));
        let value = self.integers(ty, depth, &mut tree);
        self.keep_result(value)
    }

    fn convert_through(&mut self, value: Value, middle: Type, to: Type) -> Value {
        let value = self.convert(value, middle, None);
        self.convert(value, to, None)
    }

    /// Gives a value of `ty`, whose elements are `i1`.
    fn comparison(&mut self, ty: Type, depth: usize, tree: &mut Tree) -> Value {
        let element = self.integer_element();
        let (left, right) = self.operand_pair(self.with_element(ty, element), depth, tree);
        let predicate = self.draw.below(INTEGER_PREDICATES.len());
        let comparison = if self.ir.type_of(left) == Type::INDEX && self.uses_index_dialect() {
            op(IndexCmp).attr("pred", self.cx.dialect_attr("index", index::PREDICATES[predicate]))
        } else {
            op(ArithCmpi).attr("predicate", self.cx.integer_attr(predicate as i64, Type::I64))
        };
        comparison.operand(left).operand(right).value(self, ty)
    }

    fn operand_pair(&mut self, ty: Type, depth: usize, tree: &mut Tree) -> (Value, Value) {
        let first = self.integers(ty, depth, tree);
        let second = match self.draw.below(8) {
            0..=2 => self.some_constant(ty),
            3 => self.splat(0.0, ty),
            4 | 5 => self.tree_leaf(ty, tree),
            _ => self.integers(ty, depth, tree),
        };
        if self.draw.one_in(4) { (second, first) } else { (first, second) }
    }

    fn perhaps_on_indices(&mut self, kind: OpKind, is_possible: bool) -> OpKind {
        let twin = ON_INDICES.iter().find(|&&(usual, _)| usual == kind && is_possible);
        twin.filter(|_| self.uses_index_dialect()).map_or(kind, |&(_, twin)| twin)
    }

    /// Its rewrites match its own ops only, so a program that has it mostly uses it.
    fn uses_index_dialect(&mut self) -> bool {
        (0..3).any(|_| self.wants(Feature::IndexDialect))
    }

    fn nonzero(&mut self, value: Value) -> Value {
        let ty = self.ir.type_of(value);
        match (self.ir.constant_integer(value), self.draw.below(4)) {
            (Some(number), _) if number != 0 => value,
            (_, 0) if !self.cx.is_shaped(ty) && self.arithmetic_of(ty).width > 4 => {
                let range = if self.draw.flip() { 1..=7 } else { -7..=-1 };
                self.unknown_within(range, ty)
            }
            (_, 1) => {
                let (one, kind) = (self.splat(1.0, ty), self.draw.one_of([ArithOri, ArithMaxui]));
                self.binary(kind, value, one)
            }
            _ => {
                let bits = self.some_bits(self.cx.element_or_self(ty));
                self.constant_of_bits(&[bits.max(1)], ty)
            }
        }
    }

    fn with_integer_flags(&mut self, new: NewOp, flags: Option<&str>) -> NewOp {
        let flags = flags.filter(|_| !self.draw.one_in(5));
        let takes = |name| new.kind.def().attributes.iter().any(|spec| spec.name == name);
        match flags {
            Some(flags) if takes("overflowFlags") => {
                new.attr("overflowFlags", self.cx.dialect_attr("arith.overflow", flags))
            }
            Some(_) if takes("isExact") && self.draw.flip() => new.attr("isExact", Attr::UNIT),
            _ => new,
        }
    }
}
