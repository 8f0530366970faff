//! Small trees of float arithmetic, and single `math` functions.
//!
//! A function that libraries round in their own ways is printed and never used again, so that no later op
//! makes much of a last digit. The sign of a computed NaN is not defined, so nothing here reads it.

use shakedown_core::OpKind::{self, *};
use shakedown_core::dialects::arith::FLOAT_PREDICATES;
use shakedown_core::{NewOp, Type, Value};

use super::integers::Tree;
use crate::generate::feature::Feature;
use crate::generate::generator::{Emit, Generator, Step, op};

/// Ops with one right result that rewrites combine with each other.
const GROUPS: [&[OpKind]; 5] = [
    &[ArithAddf, ArithSubf, ArithNegf],
    &[ArithMulf, ArithAddf, ArithSubf],
    &[ArithMulf, ArithDivf, ArithNegf, ArithRemf],
    &[ArithMaximumf, ArithMinimumf, ArithMaxnumf, ArithMinnumf, ArithNegf],
    &[MathAbsf, ArithNegf, MathCopysign, MathSqrt, MathFma],
];
const ROUNDINGS: &[OpKind] = &[MathCeil, MathFloor, MathRound, MathRoundeven, MathTrunc];
const POWERS: &[OpKind] = &[MathPowf, MathFpowi, MathIpowi, MathRsqrt];
const CLASSES: &[OpKind] = &[MathIsnan, MathIsinf, MathIsfinite, MathIsnormal];
const TRANSCENDENTAL: &[OpKind] = &[
    MathAcos, MathAcosh, MathAsin, MathAsinh, MathAtan, MathAtan2, MathAtanh, MathCbrt, MathCos, MathCosh,
    MathErf, MathErfc, MathExp, MathExp2, MathExpm1, MathLog, MathLog10, MathLog1p, MathLog2, MathSin,
    MathSinh, MathTan, MathTanh,
];
/// The exponents for which powers are rewritten, and some beside them.
const EXPONENTS: [f64; 12] = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 4.0, 5.0, 0.5, -0.5, 0.75];

impl Generator<'_> {
    pub fn float_tree(&mut self) -> Step {
        let (element, depth) = (self.float_element(), self.draw.one_of([1, 2, 2, 3]));
        let (ty, mut tree) = (self.perhaps_vector(element), self.new_float_tree());
        let value = match self.draw.below(6) {
            0 => self.float_comparison(ty, depth - 1, &mut tree),
            1 => {
                let (value, to) = (self.floats(ty, depth - 1, &mut tree), self.integer_element());
                self.convert(value, to, None)
            }
            _ => self.floats(ty, depth, &mut tree),
        };
        self.keep_result(value)
    }

    pub fn math_function(&mut self) -> Step {
        let kinds =
            self.draw.one_of([ROUNDINGS, ROUNDINGS, POWERS, POWERS, TRANSCENDENTAL, CLASSES, &[MathClampf]]);
        let kind = self.choose_kind(kinds)?;
        let element = if kind == MathIpowi {
            self.draw.one_of([Type::I8, Type::I32, Type::I64])
        } else {
            self.float_element()
        };
        let ty = self.perhaps_vector(element);
        let mut new = op(kind).operand(self.leaf(ty));
        let exponent = self.draw.one_of(EXPONENTS);
        let second = if kind == MathFpowi { self.with_element(ty, Type::I32) } else { ty };
        match kind {
            MathPowf | MathFpowi if self.draw.flip() => new = new.operand(self.splat(exponent, second)),
            MathIpowi => new = new.operand(self.splat(exponent.abs(), ty)),
            MathFpowi if !self.cx.is_shaped(ty) => new = new.operand(self.unknown_within(-5..=5, second)),
            MathFpowi => new = new.operand(self.splat(exponent, second)),
            MathPowf | MathAtan2 => new = new.operand(self.leaf(ty)),
            MathClampf => new = new.operand(self.splat(-exponent.abs(), ty)).operand(self.splat(2.5, ty)),
            _ => {}
        }
        let result = if kinds == CLASSES { self.with_element(ty, Type::I1) } else { ty };
        let value = new.value(self, result);
        if kinds == ROUNDINGS {
            return self.keep_result(value);
        }
        self.show(value);
        Some(())
    }

    pub(super) fn float_element(&mut self) -> Type {
        if self.cx.is_float(self.swarm.element) && !self.draw.one_in(4) {
            return self.swarm.element;
        }
        self.draw.one_of([Type::F32, Type::F32, Type::F32, Type::F64, Type::F64, Type::F16, Type::BF16])
    }

    fn new_float_tree(&mut self) -> Tree {
        let flags = ["nnan", "ninf", "nsz", "contract", "reassoc", "fast"];
        let flags = self.maybe(Feature::ArithmeticFlags, |this| this.draw.choose(&flags));
        Tree { group: self.draw.one_of(GROUPS), flags, values: Vec::new() }
    }

    fn floats(&mut self, ty: Type, depth: usize, tree: &mut Tree) -> Value {
        let Some(below) = depth.checked_sub(1) else { return self.tree_leaf(ty, tree) };
        let value = match self.draw.below(10) {
            0 | 1 => {
                let element = if self.draw.flip() { self.float_element() } else { self.integer_element() };
                let source_type = self.with_element(ty, element);
                let source = if self.cx.is_float(element) {
                    self.floats(source_type, below, tree)
                } else {
                    self.leaf(source_type)
                };
                self.convert(source, self.cx.element_or_self(ty), None)
            }
            2 => {
                let condition = self.float_comparison(ty, 0, tree);
                let choices = [(); 2].map(|()| self.tree_leaf(ty, tree));
                op(ArithSelect).operand(condition).operand(choices[0]).operand(choices[1]).value(self, ty)
            }
            _ => {
                let group = if self.draw.one_in(4) { self.draw.one_of(GROUPS) } else { tree.group };
                let kind = self.choose_kind(group).unwrap_or(ArithAddf);
                let mut operands = vec![self.floats(ty, below, tree)];
                for _ in 1..kind.def().operands.len() {
                    operands.push(self.other_float(
                        ty,
                        if kind == MathCopysign { None } else { Some(below) },
                        tree,
                    ));
                }
                if kind != MathCopysign && self.draw.one_in(4) {
                    operands.reverse();
                }
                operands.into_iter().fold(self.with_float_flags(kind, tree), NewOp::operand).value(self, ty)
            }
        };
        tree.values.push(value);
        value
    }

    /// An operand after the first. With no `depth`, it is not computed.
    fn other_float(&mut self, ty: Type, depth: Option<usize>, tree: &mut Tree) -> Value {
        match (self.draw.below(6), depth) {
            (0, _) => {
                let identity = self.draw.one_of([0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY]);
                self.splat(identity, ty)
            }
            (1, _) => self.some_constant(ty),
            (_, None) => self.new_leaf(ty),
            (2 | 3, _) => self.tree_leaf(ty, tree),
            (_, Some(depth)) => self.floats(ty, depth, tree),
        }
    }

    fn float_comparison(&mut self, ty: Type, depth: usize, tree: &mut Tree) -> Value {
        let (left, right) = (self.floats(ty, depth.max(1), tree), self.other_float(ty, Some(0), tree));
        let predicate = self.cx.integer_attr(self.draw.below(FLOAT_PREDICATES.len()) as i64, Type::I64);
        let comparison = self.with_float_flags(ArithCmpf, tree).attr("predicate", predicate);
        comparison.operand(left).operand(right).value(self, self.with_element(ty, Type::I1))
    }

    fn with_float_flags(&mut self, kind: OpKind, tree: &Tree) -> NewOp {
        let flags = tree.flags.filter(|_| !self.draw.one_in(5));
        op(kind).attr("fastmath", flags.map(|flags| self.cx.dialect_attr("arith.fastmath", flags)))
    }
}
