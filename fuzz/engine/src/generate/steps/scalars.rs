//! Scalars: constants, indices that stay in bounds, conditions, and arithmetic that is always defined.

use shakedown_core::dialects::arith::IntegerPredicate;
use shakedown_core::ir::{MixedList, Values};
use shakedown_core::{Attr, AttrData, DYNAMIC, Mixed, OpKind, Point, Type, Value};

use crate::generate::feature::Feature;
use crate::generate::form::Form;
use crate::generate::generator::{Emit, Generator, Step, op};

pub(super) const NOT_EQUAL: i64 = IntegerPredicate::Unequal as i64;
pub(super) const LESS_THAN: i64 = IntegerPredicate::SignedLess as i64;

impl Generator<'_> {
    /// The constant `attr`, defined once at the start of the function.
    pub fn constant(&mut self, attr: Attr, ty: Type) -> Value {
        if let Some(&value) = self.frame.constants.get(&attr) {
            return value;
        }
        let constant =
            self.emit_at(op(OpKind::ArithConstant).attr("value", attr), Point::Start(self.frame.entry));
        let value = self.ir.add_result(constant, ty);
        self.frame.constants.insert(attr, value);
        value
    }

    pub fn index(&mut self, number: i64) -> Value {
        self.number(number, Type::INDEX)
    }

    /// `number` as a constant of an integer type, `f32` or `f64`.
    pub fn number(&mut self, number: i64, ty: Type) -> Value {
        let attr = if self.cx.is_float(ty) {
            self.cx.intern_attr(AttrData::Float { bits: number_bits(number, ty), ty })
        } else {
            self.cx.integer_attr(number, ty)
        };
        self.constant(attr, ty)
    }

    /// Some value of a type that is no tensor or buffer.
    pub fn scalar(&mut self, ty: Type) -> Value {
        let found = match self.draw.below(3) {
            0 if self.is_number(ty) => None,
            1 => self.read_some(ty),
            _ => self.pick(|_, item| item.form.ty == ty).map(|item| item.value),
        };
        found.unwrap_or_else(|| {
            if self.is_for_optimizers() && self.cx.is_scalar(ty) {
                self.new_leaf(ty)
            } else if self.is_number(ty) || ty == Type::I1 {
                let number = self.next_number();
                self.number(number, ty)
            } else {
                self.conjure(self.form_of_type(ty)).value
            }
        })
    }

    /// A scalar that depends on recent values, to carry their effect out of a region that cannot print.
    pub fn summary(&mut self, ty: Type) -> Value {
        let mut total = self.scalar(ty);
        for _ in 0..if self.is_number(ty) { self.draw.within(1..=2) } else { 0 } {
            if let Some(part) = self.read_some(ty) {
                total = self.sum(total, part);
            }
        }
        total
    }

    /// An index from 0 up to, but not including, `limit`.
    pub fn index_below(&mut self, limit: i64) -> Value {
        let varying = self.pick(|_, item| item.limit.is_some()).filter(|_| !self.draw.one_in(3));
        match varying {
            Some(item) if item.limit <= Some(limit) => item.value,
            Some(item) if limit > 1 => {
                op(OpKind::ArithRemui).operand(item.value).operand(self.index(limit)).value(self, Type::INDEX)
            }
            _ => {
                let number = self.draw.within(0..=limit - 1);
                self.index(number)
            }
        }
    }

    pub fn indices_into(&mut self, form: Form) -> Values {
        self.sizes(form).iter().map(|&size| self.index_below(size)).collect()
    }

    /// `number`, as an operand if the program has dynamic shapes.
    pub fn mixed(&mut self, number: i64) -> Mixed {
        if self.wants(Feature::DynamicShapes) {
            Mixed::Dynamic(self.size(number))
        } else {
            Mixed::Static(number)
        }
    }

    /// The sizes of `form`, as operands where its type hides them.
    pub fn mixed_sizes(&mut self, form: Form) -> MixedList {
        Mixed::merge(self.shape(form), &self.dynamic_sizes(form))
    }

    pub fn dynamic_sizes(&mut self, form: Form) -> Values {
        let sizes = self.shape(form).iter().zip(self.sizes(form));
        sizes.filter(|&(&spelled, _)| spelled == DYNAMIC).map(|(_, &size)| self.size(size)).collect()
    }

    /// An index that is `number` at run time: a constant, or a size of some value.
    pub fn size(&mut self, number: i64) -> Value {
        let measured = self.maybe(Feature::Dimensions, |this| {
            let item = this.pick_any(|this, item| {
                this.carrier_of(item.form).is_some() && this.sizes(item.form).contains(&number)
            })?;
            let dimension = this.sizes(item.form).iter().position(|&size| size == number)?;
            let kind = this.carrier_of(item.form)?.select(OpKind::TensorDim, OpKind::MemRefDim);
            Some(op(kind).operand(item.value).operand(this.index(dimension as i64)).value(this, Type::INDEX))
        });
        let unknown = |this: &mut Self| Some(this.unknown_within(number..=number, Type::INDEX));
        let hidden = measured
            .or_else(|| self.is_for_optimizers().then(|| self.maybe(Feature::OpaqueSizes, unknown))?);
        hidden.unwrap_or_else(|| self.index(number))
    }

    /// An `i1`, which depends on a loop counter or on data when it can.
    pub fn condition(&mut self) -> Value {
        if let Some(familiar) = self.is_for_optimizers().then(|| self.familiar_condition()).flatten() {
            return familiar;
        }
        let counter = self.pick(|_, item| item.limit.is_some()).map(|item| item.value);
        let (left, right) = match (self.draw.below(3), counter) {
            (0, _) => return self.scalar(Type::I1),
            (_, Some(counter)) => (counter, self.index(1)),
            _ => (self.scalar(self.swarm.element), self.scalar(self.swarm.element)),
        };
        let predicate = self.draw.within(0..=5);
        self.compare(predicate, left, right)
    }

    pub fn compare(&mut self, predicate: i64, left: Value, right: Value) -> Value {
        let kind =
            if self.cx.is_float(self.ir.type_of(left)) { OpKind::ArithCmpf } else { OpKind::ArithCmpi };
        let predicate = self.cx.integer_attr(predicate, Type::I64);
        op(kind).operand(left).operand(right).attr("predicate", predicate).value(self, Type::I1)
    }

    pub fn binary(&mut self, kind: OpKind, left: Value, right: Value) -> Value {
        op(kind).operand(left).operand(right).value(self, self.ir.type_of(left))
    }

    pub fn sum(&mut self, left: Value, right: Value) -> Value {
        let is_float = self.cx.is_float(self.cx.element_or_self(self.ir.type_of(left)));
        self.binary(if is_float { OpKind::ArithAddf } else { OpKind::ArithAddi }, left, right)
    }

    /// Joins two numbers by an op that is defined and exact for all operands.
    pub fn combine(&mut self, left: Value, right: Value) -> Value {
        use OpKind::{ArithAddf, ArithAddi, ArithMuli, ArithSubf, ArithSubi, ArithXori};
        let is_float = self.cx.is_float(self.cx.element_or_self(self.ir.type_of(left)));
        let kinds: &[OpKind] =
            if is_float { &[ArithAddf, ArithSubf] } else { &[ArithAddi, ArithSubi, ArithMuli, ArithXori] };
        match self.choose_kind(kinds) {
            Some(kind) => self.binary(kind, left, right),
            None => left,
        }
    }

    pub fn arithmetic(&mut self) -> Step {
        let ty = self.new_element();
        let (left, right) = (self.scalar(ty), self.scalar(ty));
        let value = self.combine(left, right);
        self.keep_scalar(value);
        Some(())
    }

    pub fn select(&mut self) -> Step {
        let chosen = self.source(|_, _| true)?;
        let form = self.portable(chosen.form);
        let choices = self.obtain_all(&[form, form]);
        op(OpKind::ArithSelect)
            .operand(self.condition())
            .operand(choices[0])
            .operand(choices[1])
            .keep_all(self, &[form]);
        Some(())
    }
}

/// The bits of `number` as an integer, `f32` or `f64`.
pub(super) fn number_bits(number: i64, ty: Type) -> u128 {
    match ty {
        Type::F32 => (number as f32).to_bits().into(),
        Type::F64 => (number as f64).to_bits().into(),
        _ => number.cast_unsigned().into(),
    }
}
