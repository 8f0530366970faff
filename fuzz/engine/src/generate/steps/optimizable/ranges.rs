//! `scf.for` over ranges that are negative, empty, unknown, indivisible by the step, or at the ends of a narrow type.
//!
//! The counter never overflows, and each iteration leaves its mark on a carried value or in the output.

use shakedown_core::affine::AffineExpr::{Constant, Dim};
use shakedown_core::affine::AffineOp::Mul;
use shakedown_core::ir::Values;
use shakedown_core::{Attr, OpKind, Type, Value};

use super::expressions::{Span, by};
use crate::generate::feature::Feature;
use crate::generate::generator::{Emit, Generator, Step, op};

const MAX_TRIPS: i64 = 6;

/// The operands of one loop.
#[derive(Clone, Copy)]
struct Bounds {
    lower: Value,
    upper: Value,
    step: Value,
    is_unsigned: bool,
    /// It is sure to run no iteration.
    is_empty: bool,
}

impl Generator<'_> {
    pub fn range_loop(&mut self) -> Step {
        self.require_room(2)?;
        let ty = if self.draw.one_in(3) {
            self.draw.one_of([Type::I8, Type::I16, Type::I32, Type::I64])
        } else {
            Type::INDEX
        };
        let depth = self.draw.one_of([1, 1, 1, 2, 2, 3]);
        let nest: Vec<Bounds> = (0..depth).map(|_| self.loop_range(ty)).collect();
        let initial: Values = (0..self.draw.one_of([0, 1, 1, 1, 2])).map(|_| self.leaf(ty)).collect();
        let results = self.range_nest(&nest, &initial, &[]);
        results.into_iter().try_for_each(|result| self.keep_result(result))
    }

    fn loop_range(&mut self, ty: Type) -> Bounds {
        let trips = self.draw.one_of([0, 1, 1, 2, 3, 4, 5]);
        let most = i64::MAX >> (i64::BITS - self.arithmetic_of(ty).width);
        let is_extreme = self.draw.one_in(3) && self.wants(Feature::EdgeValues);
        let step = if is_extreme && self.draw.flip() { most / 4 } else { self.draw.one_of([1, 1, 2, 3, 4]) };
        let short = if trips == 0 { self.draw.within(0..=2) } else { self.draw.within(0..=step.min(4) - 1) };
        let is_unsigned = ty != Type::INDEX && self.draw.one_in(5);
        // Room is left on both sides for the bounds and the step to vary.
        let lower = match is_extreme {
            // Unsigned, the range then crosses the largest signed number.
            true if is_unsigned => most - step,
            true if step > 4 || self.draw.flip() => -most + 4,
            true => most - (MAX_TRIPS + 2) * (step + 1),
            false if is_unsigned => 2 + self.draw.within(0..=3),
            false => self.draw.one_of([0, 0, 0, 1, 2, -1, -3, -7]),
        };
        let trips = if is_unsigned && is_extreme { trips.min(3) } else { trips };
        let upper = (0..trips).fold(lower, |bound, _| bound.wrapping_add(step)).wrapping_sub(short);
        let mut is_fixed = true;
        let mut operand = |this: &mut Self, number: i64, slack: i64| {
            if this.draw.one_in(3) && this.swarm.features.contains(Feature::SymbolicBounds) {
                is_fixed = false;
                this.unknown_within(number..=number.saturating_add(slack), ty)
            } else {
                this.number(number, ty)
            }
        };
        let [lower, upper, step] =
            [(lower, 2), (upper, 2), (step, 1)].map(|(number, slack)| operand(self, number, slack));
        Bounds { lower, upper, step, is_unsigned, is_empty: trips == 0 && is_fixed }
    }

    fn range_nest(&mut self, nest: &[Bounds], initial: &[Value], outer: &[Value]) -> Values {
        let Some((&bounds, inner)) = nest.split_first() else { return Values::new() };
        let ty = self.ir.type_of(bounds.lower);
        // The bound that tiling leaves.
        let upper = if ty == Type::INDEX && self.draw.one_in(8) {
            let span = Span { value: bounds.upper, least: 0, most: 0, is_symbol: false };
            let constant = Constant(self.draw.within(0..=4));
            self.mapping(OpKind::AffineMin, &[Dim(0), constant], &[span])
        } else {
            bounds.upper
        };
        let body = self.region(MAX_TRIPS, &vec![ty; 1 + initial.len()], |this, arguments| {
            let (counter, carried) = (arguments[0], &arguments[1..]);
            let counters = [outer, &[counter]].concat();
            if inner.is_empty() {
                return op(OpKind::ScfYield).operands(this.range_body(
                    Bounds { upper, ..bounds },
                    &counters,
                    carried,
                ));
            }
            if this.draw.one_in(6) {
                this.show(counter);
            }
            let mut passed = Values::from_slice(carried);
            this.disturb(&mut passed, initial);
            let mut results = this.range_nest(inner, &passed, &[carried, &counters].concat());
            this.disturb(&mut results, carried);
            op(OpKind::ScfYield).operands(results)
        });
        let head =
            op(OpKind::ScfFor).operand(bounds.lower).operand(upper).operand(bounds.step).operands(initial);
        let head = head.attr("unsignedCmp", bounds.is_unsigned.then_some(Attr::UNIT));
        let emitted = head.region(body).results(vec![ty; initial.len()]).emit(self);
        Values::from_slice(self.ir.results(emitted))
    }

    /// `reach` ends with the loop's own counter; before it come the arguments of the loops around.
    fn range_body(&mut self, bounds: Bounds, reach: &[Value], carried: &[Value]) -> Values {
        let (counter, ty) = (reach[reach.len() - 1], self.ir.type_of(bounds.lower));
        let mut mark = match self.draw.below(8) {
            0 | 1 if ty == Type::INDEX => {
                let spans = [counter, bounds.upper, bounds.step].map(|value| Span {
                    value,
                    least: 0,
                    most: 0,
                    is_symbol: false,
                });
                let step = self
                    .ir
                    .constant_integer(bounds.step)
                    .map_or(Dim(2), |step| Constant(step + self.draw.one_of([0, 0, 0, 1, -1])));
                let kind = self.draw.one_of([OpKind::AffineMin, OpKind::AffineMin, OpKind::AffineMax]);
                self.mapping(kind, &[step, Dim(1) + by(Mul, Dim(0), -1)], &spans)
            }
            2..=4 => (0..self.draw.within(1..=2)).fold(counter, |value, _| {
                let (kind, other) = (self.draw.one_of([OpKind::ArithAddi, OpKind::ArithMuli]), self.leaf(ty));
                self.binary(kind, value, other)
            }),
            5 => {
                let mut tree = self.new_integer_tree();
                tree.values.extend([counter, counter]);
                self.integers(ty, 2, &mut tree)
            }
            _ => counter,
        };
        if self.draw.one_in(if bounds.is_empty { 2 } else { 8 }) {
            // It does not depend on the loop, and may trap where the loop does not run.
            let divisor = if bounds.is_empty {
                self.unknown_within(-1..=0, ty)
            } else {
                self.unknown_within(1..=3, ty)
            };
            let kinds = [
                OpKind::ArithDivsi,
                OpKind::ArithDivui,
                OpKind::ArithRemsi,
                OpKind::ArithRemui,
                OpKind::ArithFloordivsi,
                OpKind::ArithCeildivsi,
            ];
            let (kind, dividend) = (self.draw.one_of(kinds), self.leaf(ty));
            let invariant = self.binary(kind, dividend, divisor);
            mark = self.sum(mark, invariant);
        }
        if reach.len() > 1 && !self.draw.one_in(4) {
            let other = reach[self.draw.below(reach.len() - 1)];
            mark = self.combine(mark, other);
        }
        if self.draw.one_in(6) {
            self.keep_scalar(mark);
            self.fill_region();
        }
        if carried.is_empty() || self.draw.one_in(4) {
            self.show(mark);
        }
        let mut next: Values = carried.iter().map(|&old| self.combine(old, mark)).collect();
        self.disturb(&mut next, &[carried, &[counter, bounds.upper]].concat());
        next
    }

    /// Now and then swaps `values`, or puts one of `others` in the place of one.
    pub(super) fn disturb(&mut self, values: &mut [Value], others: &[Value]) {
        let at = self.draw.below(values.len());
        match (self.draw.below(8), self.draw.choose(others)) {
            (0, _) => values.reverse(),
            (1, Some(other)) if at < values.len() => values[at] = other,
            _ => {}
        }
    }
}
