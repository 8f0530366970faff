//! Affine expressions over indices whose ranges are known: subscripts that stay in bounds, and free ones.
//!
//! While an expression is built, `Dim(k)` stands for the k-th of a list of [`Span`]s. [`bind`] then gives each
//! index that is used its place among a map's dimensions and symbols.

use shakedown_core::affine::AffineExpr::{self, Binary, Constant, Dim, Symbol};
use shakedown_core::affine::AffineOp::{self, Add, CeilDiv, FloorDiv, Mod, Mul};
use shakedown_core::affine::{AffineMap, IntegerSet};
use shakedown_core::ir::Values;
use shakedown_core::{Attr, AttrData, Mixed, NewOp, OpKind, Type, Value};

use crate::generate::feature::Feature;
use crate::generate::generator::{Emit, Generator, Step, op};

/// They have common factors, on which simplifications turn.
const FACTORS: [i64; 8] = [2, 2, 3, 4, 4, 6, 8, 16];

/// An index, and the least and the most that it is at run time.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub value: Value,
    pub least: i64,
    pub most: i64,
    pub is_symbol: bool,
}

/// The map that gives `results`, and its operands.
pub(super) fn bind(results: &[AffineExpr], spans: &[Span]) -> (AffineMap, Values) {
    fn renumber(expr: &AffineExpr, spans: &[Span], used: &mut [Values; 2]) -> AffineExpr {
        match expr {
            &Dim(at) => {
                let Span { value, is_symbol, .. } = spans[at];
                let list = &mut used[usize::from(is_symbol)];
                let position = list.iter().position(|&other| other == value).unwrap_or(list.len());
                list.extend((position == list.len()).then_some(value));
                if is_symbol { Symbol(position) } else { Dim(position) }
            }
            Binary(kind, sides) => {
                let left = renumber(&sides.0, spans, used);
                match renumber(&sides.1, spans, used) {
                    Constant(number) => by(*kind, left, number),
                    right => AffineExpr::binary(*kind, left, right),
                }
            }
            other => other.clone(),
        }
    }
    let mut used = [Values::new(), Values::new()];
    let results = results.iter().map(|result| renumber(result, spans, &mut used)).collect();
    (AffineMap { dims: used[0].len(), symbols: used[1].len(), results }, used.into_iter().flatten().collect())
}

/// Bounds on the value of `expr`, whose factors and divisors are constants.
pub(super) fn range_of(expr: &AffineExpr, spans: &[Span]) -> (i64, i64) {
    match expr {
        &Constant(number) => (number, number),
        &Dim(at) | &Symbol(at) => (spans[at].least, spans[at].most),
        Binary(kind, sides) => {
            let (left, right) = (range_of(&sides.0, spans), range_of(&sides.1, spans));
            if *kind == Mod {
                return (0, right.1 - 1);
            }
            let ends = [(left.0, right.0), (left.1, right.1)].map(|(a, b)| kind.apply(a, b).unwrap_or(0));
            (ends[0].min(ends[1]), ends[0].max(ends[1]))
        }
    }
}

pub(super) fn by(kind: AffineOp, expr: AffineExpr, number: i64) -> AffineExpr {
    match (kind, expr) {
        // Two constant factors or terms in a row are read back as one.
        (Mul, Binary(Mul, sides)) if let Constant(inner) = sides.1 => {
            by(Mul, sides.0.clone(), inner * number)
        }
        (Add, Binary(Add, sides)) if let Constant(inner) = sides.1 => {
            by(Add, sides.0.clone(), inner + number)
        }
        (_, expr) => AffineExpr::binary(kind, expr, Constant(number)),
    }
}

impl Generator<'_> {
    /// An `affine.apply`, `min`, `max` or `if` on unknown indices, loop counters and earlier results.
    pub fn affine_expression(&mut self) -> Step {
        use OpKind::{AffineApply, AffineIf, AffineMax, AffineMin};
        let kind =
            self.choose_kind(&[AffineApply, AffineApply, AffineApply, AffineMin, AffineMax, AffineIf])?;
        let mut spans: Vec<Span> =
            (0..self.draw.within(1..=2)).map(|_| self.free_index(kind != AffineIf)).collect();
        let has_divisor = self.draw.one_in(4);
        spans.extend(has_divisor.then(|| self.symbol_within(1, 5)));
        let divisor = has_divisor.then(|| Dim(spans.len() - 1));
        let count = if kind == AffineApply { 1 } else { self.draw.within(1..=3) };
        let mut parts = Vec::new();
        let results: Vec<AffineExpr> = (0..count)
            .map(|_| {
                let depth = self.draw.one_of([1, 2, 3, 3]) / count.min(2) as usize;
                self.free_expression(depth, &spans, divisor.as_ref(), &mut parts)
            })
            .collect();
        let value = if kind == AffineIf {
            let arms = [1, 0].map(|number| {
                self.region(1, &[], |this, _| op(OpKind::AffineYield).operand(this.index(number)))
            });
            self.affine_test(&results, &spans).region(arms[0]).region(arms[1]).value(self, Type::INDEX)
        } else {
            self.mapping(kind, &results, &spans)
        };
        if self.draw.one_in(3) {
            let (predicate, bound) = (self.draw.within(0..=9), self.draw.within(-1..=8));
            let bound = self.index(bound);
            let test = self.compare(predicate, value, bound);
            return self.keep_result(test);
        }
        self.keep_result(value)
    }

    /// `affine.linearize_index` and `delinearize_index` in a row, on bases that agree wholly, in part or not at all.
    pub fn linearization(&mut self) -> Step {
        let mut basis: Vec<i64> =
            (0..self.draw.within(2..=3)).map(|_| self.draw.one_of([1, 2, 2, 3, 4])).collect();
        let total: i64 = basis.iter().product();
        let mut parts: Values = if self.draw.flip() {
            let linear = self.unknown_within(0..=total - 1, Type::INDEX);
            self.delinearize(linear, &basis)
        } else {
            basis.iter().map(|&size| self.unknown_within(0..=size - 1, Type::INDEX)).collect()
        };
        if self.draw.one_in(3) {
            parts.reverse();
            basis.reverse();
        }
        if self.draw.one_in(4) {
            let at = self.draw.below(parts.len());
            parts[at] = self.index(0);
        }
        let is_disjoint = self.draw.flip();
        if !is_disjoint && self.draw.flip() {
            let at = self.draw.below(parts.len());
            parts[at] = self.unknown_within(0..=7, Type::INDEX);
        }
        let mixed = self.basis(&basis, is_disjoint);
        let linearize =
            op(OpKind::AffineLinearizeIndex).operands(parts).mixed(self.cx, "static_basis", &mixed);
        let linear = linearize.attr("disjoint", is_disjoint.then_some(Attr::UNIT)).value(self, Type::INDEX);
        if self.draw.flip() {
            return self.keep_result(linear);
        }
        match self.draw.below(3) {
            0 => basis.rotate_left(1),
            1 => basis = vec![basis[0], total / basis[0]],
            _ => {}
        }
        // Past the product of the basis, only a first element that is left out is defined.
        let mixed = self.basis(&basis, is_disjoint);
        let mixed = &mixed[usize::from(mixed.len() == basis.len() && !is_disjoint)..];
        let split = op(OpKind::AffineDelinearizeIndex).operand(linear).mixed(self.cx, "static_basis", mixed);
        let split = split.results(vec![Type::INDEX; basis.len()]).emit(self);
        Values::from_slice(self.ir.results(split)).into_iter().try_for_each(|part| self.keep_result(part))
    }

    pub(super) fn symbol_within(&mut self, least: i64, most: i64) -> Span {
        Span { value: self.unknown_within(least..=most, Type::INDEX), least, most, is_symbol: true }
    }

    /// `affine.apply`, `min` or `max`.
    pub(super) fn mapping(&mut self, kind: OpKind, results: &[AffineExpr], spans: &[Span]) -> Value {
        let (map, operands) = bind(results, spans);
        op(kind).operands(operands).attr("map", self.cx.map_attr(map)).value(self, Type::INDEX)
    }

    /// An `affine.if` with no regions yet.
    pub(super) fn affine_test(&mut self, constraints: &[AffineExpr], spans: &[Span]) -> NewOp {
        let is_equality = constraints.iter().map(|_| self.draw.one_in(3)).collect();
        let (constraints, operands) = bind(constraints, spans);
        let set = self.cx.intern_attr(AttrData::Set(IntegerSet { constraints, is_equality }));
        op(OpKind::AffineIf).operands(operands).attr("condition", set)
    }

    /// A subscript from 0 to under `size`, mostly an offset from the span `usual`.
    pub(super) fn subscript(&mut self, size: i64, usual: usize, spans: &[Span]) -> AffineExpr {
        let other = Dim(self.draw.below(spans.len()));
        let factor = self.draw.within(2..=3);
        let is_divided = self.wants(Feature::DividedSubscripts);
        let expr = match self.draw.below(16) {
            _ if spans.is_empty() => Constant(0),
            0 | 1 => Constant(0),
            2 => other,
            3 => by(Mul, Dim(usual), -1),
            4 => by(Mul, Dim(usual), factor),
            5 => Dim(usual) + by(Mul, other, self.draw.one_of([1, 1, -1, factor])),
            6..=9 if is_divided => by(
                self.draw.one_of([Mod, FloorDiv, CeilDiv]),
                by(Add, Dim(usual), self.draw.within(-1..=1)),
                factor,
            ),
            _ => Dim(usual),
        };
        let (least, most) = range_of(&expr, spans);
        if most - least >= size {
            return by(Mod, expr, size);
        }
        let shifts = -least..=size - 1 - most;
        let shift = if shifts.contains(&0) && self.draw.flip() { 0 } else { self.draw.within(shifts) };
        by(Add, expr, shift)
    }

    /// An index whose range does not matter. Unless `is_lenient`, it is a valid dimension or symbol anywhere.
    fn free_index(&mut self, is_lenient: bool) -> Span {
        let earlier = self.pick(|_, item| item.form.ty == Type::INDEX && (is_lenient || item.is_affine));
        let (value, is_symbol) = match (self.draw.below(8), earlier) {
            (0..=2, Some(item)) => (item.value, false),
            (3, _) if is_lenient => {
                let mut tree = self.new_integer_tree();
                (self.integers(Type::INDEX, 1, &mut tree), false)
            }
            // Its range is known to an analysis, and may straddle any modulus.
            (4, _) if is_lenient => {
                let (unknown, count) = (self.unknown_within(0..=20, Type::INDEX), self.draw.within(2..=5));
                let count = self.index(count);
                (self.binary(OpKind::ArithRemui, unknown, count), false)
            }
            (5, _) if self.draw.one_in(3) => (self.new_leaf(Type::INDEX), self.draw.flip()),
            _ => (self.unknown_within(-20..=20, Type::INDEX), self.draw.flip()),
        };
        Span { value, least: 0, most: 0, is_symbol }
    }

    /// `parts` are the expressions made so far, which come again, as in `e - e floordiv 4 * 4`.
    fn free_expression(
        &mut self,
        depth: usize,
        spans: &[Span],
        divisor: Option<&AffineExpr>,
        parts: &mut Vec<AffineExpr>,
    ) -> AffineExpr {
        let Some(below) = depth.checked_sub(1) else {
            let again = self.draw.choose(parts).filter(|_| self.draw.one_in(3));
            return again.unwrap_or_else(|| Dim(self.draw.below(spans.len())));
        };
        let left = self.free_expression(below, spans, divisor, parts);
        let factor = Constant(self.draw.one_of(FACTORS));
        let factor = divisor.filter(|_| self.draw.flip()).cloned().unwrap_or(factor);
        let expr = match self.draw.below(10) {
            0 | 1 => by(Add, left, self.draw.within(-8..=8)),
            2 | 3 => {
                let right = self.free_expression(below.saturating_sub(1), spans, divisor, parts);
                left + by(Mul, right, self.draw.one_of([1, 1, -1, 2, -4]))
            }
            4 => by(
                Mul,
                factor.as_constant().map_or(left.clone() * factor, |factor| by(Mul, left, factor)),
                self.draw.one_of([1, 1, -1]),
            ),
            // A remainder spelled out, or with one of its parts changed.
            5 => {
                let quotient = AffineExpr::binary(
                    self.draw.one_of([FloorDiv, FloorDiv, CeilDiv]),
                    left.clone(),
                    factor.clone(),
                );
                let scale = match self.draw.below(4) {
                    0 => factor + Constant(self.draw.one_of([-1, 1, 2])),
                    1 => Constant(self.draw.one_of(FACTORS)),
                    _ => factor,
                };
                let (sign, is_inside) = (self.draw.one_of([-1, -1, 1]), self.draw.flip());
                left + if is_inside {
                    quotient * by(Mul, scale, sign)
                } else {
                    by(Mul, quotient * scale, sign)
                }
            }
            _ => AffineExpr::binary(self.draw.one_of([Mod, FloorDiv, CeilDiv]), left, factor),
        };
        parts.push(expr.clone());
        expr
    }

    fn delinearize(&mut self, linear: Value, basis: &[i64]) -> Values {
        let mixed = self.basis(basis, false);
        let split = op(OpKind::AffineDelinearizeIndex).operand(linear).mixed(self.cx, "static_basis", &mixed);
        let split = split.results(vec![Type::INDEX; basis.len()]).emit(self);
        Values::from_slice(self.ir.results(split))
    }

    /// `sizes`, perhaps without the first unless that `is_needed`.
    fn basis(&mut self, sizes: &[i64], is_needed: bool) -> Vec<Mixed> {
        let first = usize::from(!is_needed && self.draw.flip());
        sizes[first..].iter().map(|&size| self.mixed(size)).collect()
    }
}
