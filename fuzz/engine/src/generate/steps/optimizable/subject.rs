//! The function that an optimizer works on, and the values that it cannot see: the function's arguments.
//!
//! Steps add arguments as they need them. `@main` then calls the function a few times, with values in each
//! argument's domain, so the program runs natively as it stands.

use std::ops::RangeInclusive;

use shakedown_core::interpret::Number;
use shakedown_core::ir::Values;
use shakedown_core::{Attr, AttrData, OpKind, Type, Value};

use crate::edges;
use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op};
use crate::generate::pool::Item;

/// With more, a value seldom meets itself again.
const MAX_INPUTS: usize = 8;
/// How often the function is called, if it takes numbers.
const CALLS: usize = 3;

#[derive(Clone)]
pub(in crate::generate) struct Input {
    value: Value,
    domain: Domain,
}

#[derive(Clone, PartialEq)]
enum Domain {
    /// Every value of a scalar or vector type.
    Any,
    Within(RangeInclusive<i64>),
    /// Vectors of small whole numbers that all differ.
    Distinct,
    Shaped(Form),
}

impl Generator<'_> {
    pub fn subject(&mut self) -> Step {
        let mut inputs = Vec::new();
        let body =
            self.function_body(self.scope_of(self.scope.block), OpKind::FuncReturn, &[], &[], |this| {
                this.frame.inputs = Some(Vec::new());
                this.add_statements();
                this.observe_from(0);
                inputs = this.frame.inputs.take().unwrap_or_default();
                op(OpKind::FuncReturn)
            });
        // Analyses look at the callers of a private function.
        let (name, is_public) = (self.new_name("subject"), !self.draw.one_in(6));
        self.define(name, body, &[], is_public);
        let shaped: Vec<Option<Item>> = (inputs.iter())
            .map(
                |input| {
                    if let Domain::Shaped(form) = input.domain { Some(self.argument(form)) } else { None }
                },
            )
            .collect();
        for _ in 0..if shaped.iter().all(Option::is_some) { 1 } else { CALLS } {
            let argument = |(input, shaped): (&Input, &Option<Item>)| {
                let ty = self.ir.type_of(input.value);
                match (&input.domain, shaped) {
                    (_, Some(item)) => item.value,
                    (Domain::Within(range), _) => {
                        let inside = self.draw.within(range.clone());
                        let number = self.draw.one_of([inside, inside, *range.start(), *range.end()]);
                        self.number(number, ty)
                    }
                    (Domain::Distinct, _) => self.distinct_constant(ty),
                    _ => self.some_constant(ty),
                }
            };
            let arguments: Values = inputs.iter().zip(&shaped).map(argument).collect();
            self.call_of(name, &arguments).emit(self);
        }
        for buffer in shaped.into_iter().flatten().filter(|item| self.cx.is_memref(item.form.ty)) {
            self.observe(buffer);
        }
        Some(())
    }

    /// A scalar or vector that is an argument, a constant or an earlier result.
    pub fn leaf(&mut self, ty: Type) -> Value {
        let earlier = self.pick(|_, item| item.form.ty == ty).filter(|_| self.draw.one_in(3));
        earlier.map_or_else(|| self.new_leaf(ty), |item| item.value)
    }

    pub fn new_leaf(&mut self, ty: Type) -> Value {
        let unknown = if self.draw.one_in(4) { None } else { self.unknown(ty, Domain::Any) };
        unknown.unwrap_or_else(|| self.some_constant(ty))
    }

    /// An integer in `range`, which is hidden from the optimizer if that can be.
    pub fn unknown_within(&mut self, range: RangeInclusive<i64>, ty: Type) -> Value {
        self.unknown(ty, Domain::Within(range.clone())).unwrap_or_else(|| {
            let number = self.draw.within(range);
            self.number(number, ty)
        })
    }

    pub(super) fn unknown_lanes(&mut self, ty: Type) -> Value {
        self.unknown(ty, Domain::Distinct).unwrap_or_else(|| self.distinct_constant(ty))
    }

    pub(super) fn distinct_constant(&mut self, ty: Type) -> Value {
        op(OpKind::ArithConstant).attr("value", self.dense_elements(ty)).value(self, ty)
    }

    /// A tensor or buffer from the caller. It may be the same buffer as another such.
    pub fn unknown_shaped(&mut self, form: Form) -> Option<Item> {
        let value = self.new_input(form.ty, Domain::Shaped(form))?;
        let origin = self.cx.is_tensor(form.ty).then_some(value);
        Some(self.keep(Item { origin, ..Item::new(value, form) }))
    }

    /// A constant scalar, vector or tensor: small, at an edge of its type, or next to an earlier constant.
    pub fn some_constant(&mut self, ty: Type) -> Value {
        let element = self.cx.element_or_self(ty);
        let count = if self.draw.flip() { 1 } else { self.count(self.form_of_type(ty)) };
        let bits: Vec<u128> = (0..count).map(|_| self.some_bits(element)).collect();
        self.constant_of_bits(&bits, ty)
    }

    /// `number` in each element of a scalar, vector or tensor.
    pub fn splat(&mut self, number: f64, ty: Type) -> Value {
        let bits = self.arithmetic_of(ty).round(number);
        self.constant_of_bits(&[bits], ty)
    }

    pub(super) fn constant_of_bits(&mut self, bits: &[u128], ty: Type) -> Value {
        let attr: Attr = if self.cx.is_shaped(ty) {
            self.cx.dense_attr_from_bits(ty, bits.iter().copied()).expect("the type has a static shape")
        } else if self.cx.is_float(ty) {
            self.cx.intern_attr(AttrData::Float { bits: bits[0], ty })
        } else {
            self.cx.integer_attr(self.arithmetic_of(ty).signed(bits[0]), ty)
        };
        self.constant(attr, ty)
    }

    pub(super) fn some_bits(&mut self, element: Type) -> u128 {
        let (number, choice) = (self.arithmetic_of(element), self.draw.below(edges::CHOICES));
        let earlier = self.draw.choose(&self.module.numbers).filter(|&(ty, _)| ty == element);
        let bits = match (self.draw.below(6), earlier) {
            (0, Some((_, bits))) => edges::neighbour(number, bits, choice),
            (0..=3, _) if self.swarm.features.contains(Feature::EdgeValues) => {
                self.used.extend([Feature::EdgeValues]);
                edges::edge(number, choice)
            }
            _ => number.round(self.draw.within(-6..=12) as f64),
        };
        self.module.numbers.push((element, bits));
        bits
    }

    pub(super) fn arithmetic_of(&self, ty: Type) -> Number {
        Number::of(self.cx, self.cx.element_or_self(ty)).expect("steps compute only with numbers")
    }

    /// Keeps a scalar or vector for later steps. One of a type that they do not print is printed here.
    pub(super) fn keep_result(&mut self, value: Value) -> Step {
        let item = self.keep_scalar(value);
        if !self.is_number(self.element(item.form)) || self.draw.one_in(3) {
            self.show(value);
        }
        Some(())
    }

    /// Prints a scalar or vector of any element type, where printing is defined.
    pub(super) fn show(&mut self, value: Value) {
        if !self.scope.is_unordered {
            op(OpKind::VectorPrint).operand(value).emit(self);
        }
    }

    fn unknown(&mut self, ty: Type, domain: Domain) -> Option<Value> {
        let is_alike = |input: &&Input| input.domain == domain && self.ir.type_of(input.value) == ty;
        let alike: Values = self.frame.inputs.iter().flatten().filter(is_alike).map(|it| it.value).collect();
        let old = self.draw.choose(&alike);
        old.filter(|_| self.draw.below(alike.len() + 1) > 0).or_else(|| self.new_input(ty, domain)).or(old)
    }

    fn new_input(&mut self, ty: Type, domain: Domain) -> Option<Value> {
        let inputs = self.frame.inputs.as_mut().filter(|inputs| inputs.len() < MAX_INPUTS)?;
        let value = self.ir.add_argument(self.frame.entry, ty);
        inputs.push(Input { value, domain });
        Some(value)
    }

    fn argument(&mut self, form: Form) -> Item {
        let exact = self.exact(form);
        let value = match self.carrier_of(form) {
            Some(Carrier::Buffer) => self.distinct_global(exact, true),
            _ => self.distinct_constant(exact.ty),
        };
        let visible = self.frame.pool.len();
        let argument = self.cast(Item::new(value, exact), form.ty);
        self.frame.pool.truncate(visible);
        argument
    }
}
