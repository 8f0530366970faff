//! Scalar arithmetic: what its evaluators see, and how they are mapped over vectors and tensors.
//!
//! An undefined operand makes the result undefined, so an evaluator sees only defined bits. An op that some value
//! in that place would make trap, such as a division, traps.

use super::{ArithFlags, Datum, Evaluator, Machine, Number, Run, Stop, Trap};
use crate::dialects::foreign::llvm::as_number;
use crate::{Op, OpKind, Type};

/// The most operands that a scalar op has.
const MAX_OPERANDS: usize = 3;

/// The operands of one scalar operation.
pub struct Scalars {
    /// Zero-extended; zero where the op has no such operand.
    pub bits: [u128; MAX_OPERANDS],
    /// The type of the first operand.
    pub first: Number,
    /// The type of the last operand.
    pub last: Number,
    pub result: Number,
    /// Which of the op's results is asked for.
    pub result_number: usize,
    /// The predicate of a comparison, or the rounding mode of a truncation.
    pub mode: i64,
    pub flags: ArithFlags,
}

/// The bits of the result; those beyond its width are dropped.
pub type ScalarResult = Result<u128, Fault>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The result is undefined.
    Poison,
    /// The behaviour of the program is undefined, for this reason.
    Trap(&'static str),
}

type Hook = fn(&Scalars) -> ScalarResult;

impl Scalars {
    pub fn signed(&self, operand: usize) -> i128 {
        self.first.signed(self.bits[operand])
    }

    pub fn float(&self, operand: usize) -> f64 {
        self.first.to_f64(self.bits[operand])
    }

    /// `value`, rounded to the type of the result.
    pub fn rounded(&self, value: f64) -> ScalarResult {
        Ok(self.result.round(value))
    }

    fn apply<'d>(&mut self, hook: Hook, operands: impl Iterator<Item = &'d Datum>) -> Run<Datum> {
        let mut is_undefined = [false; MAX_OPERANDS];
        for (position, operand) in operands.take(MAX_OPERANDS).enumerate() {
            match operand.as_bits() {
                Some(bits) => self.bits[position] = bits,
                None => is_undefined[position] = true,
            }
        }
        if is_undefined.contains(&true) {
            Trap::UndefinedUse
                .unless(!self.may_trap(hook, is_undefined), "an undefined operand may make it trap")?;
            return Ok(Datum::Undefined);
        }
        match hook(self) {
            Ok(bits) if self.breaks_fast_math(bits) => Ok(Datum::Undefined),
            Ok(bits) => Ok(Datum::from_bits(self.result.wrap(bits))),
            Err(Fault::Poison) => Ok(Datum::Undefined),
            Err(Fault::Trap(reason)) => Err(Trap::InvalidOperand.because(reason)),
        }
    }

    /// Whether an operand or the `result` is a NaN or an infinity that the flags rule out.
    fn breaks_fast_math(&self, result: u128) -> bool {
        if !self.flags.intersects(ArithFlags::NO_NANS | ArithFlags::NO_INFINITIES) {
            return false;
        }
        let is_ruled_out = |(number, bits): (Number, u128)| {
            let value = if number.float.is_some() { number.to_f64(bits) } else { 0.0 };
            // A finite number of a wider format may be infinite as an `f64`.
            let is_infinite = value.is_infinite() && number.width <= u64::BITS;
            value.is_nan() && self.flags.contains(ArithFlags::NO_NANS)
                || is_infinite && self.flags.contains(ArithFlags::NO_INFINITIES)
        };
        let [first, second, third] = self.bits;
        [(self.first, first), (self.last, second), (self.last, third), (self.result, result)]
            .into_iter()
            .any(is_ruled_out)
    }

    /// Only integer divisions and powers trap, and if any operands make them, zero or the least number does.
    fn may_trap(&mut self, hook: Hook, is_undefined: [bool; MAX_OPERANDS]) -> bool {
        let least = self.first.sign_bit();
        self.first.float.is_none()
            && [[0, 0], [0, least], [least, 0]].into_iter().any(|worst| {
                for position in (0..worst.len()).filter(|&position| is_undefined[position]) {
                    self.bits[position] = worst[position];
                }
                matches!(hook(self), Err(Fault::Trap(_)))
            })
    }
}

impl Machine<'_> {
    /// What the `arith` or `math` op `kind` gives for scalars of type `ty`, when its result has that type too.
    pub fn compute(&self, kind: OpKind, ty: Type, operands: &[&Datum]) -> Run<Datum> {
        self.compute_as(kind, ty, ty, 0, operands)
    }

    /// What the cast `kind`, such as `arith.sitofp`, gives for a scalar.
    pub fn convert(&self, kind: OpKind, from: Type, to: Type, operand: &Datum) -> Run<Datum> {
        self.compute_as(kind, from, to, 0, &[operand])
    }

    /// The general form of [`Machine::compute`]; `mode` is as in [`Scalars`].
    pub fn compute_as(
        &self,
        kind: OpKind,
        from: Type,
        to: Type,
        mode: i64,
        operands: &[&Datum],
    ) -> Run<Datum> {
        self.compute_result(kind, (from, to), mode, 0, operands)
    }

    /// Like [`Machine::compute_as`], for any one of several results.
    pub(crate) fn compute_result(
        &self,
        kind: OpKind,
        (from, to): (Type, Type),
        mode: i64,
        result_number: usize,
        operands: &[&Datum],
    ) -> Run<Datum> {
        let Some(Evaluator::Scalar(hook)) = kind.def().evaluator else {
            return Err(Stop::unsupported(format_args!("'{}' as a scalar operation", kind.name())));
        };
        let (first, result) = (Number::of(self.ir, from)?, Number::of(self.ir, to)?);
        let mut scalars = Scalars {
            bits: [0; MAX_OPERANDS],
            first,
            last: first,
            result,
            result_number,
            mode,
            flags: ArithFlags::empty(),
        };
        scalars.apply(hook, operands.iter().copied())
    }

    pub(super) fn map_scalar(&mut self, op: Op, hook: Hook) -> Run<()> {
        let ir = self.ir;
        let mode = ir.integer(op, "predicate").or_else(|| ir.integer(op, "roundingmode")).unwrap_or(0);
        self.map_scalar_with(op, hook, mode, ArithFlags::of(ir, op))
    }

    pub(crate) fn map_scalar_with(&mut self, op: Op, hook: Hook, mode: i64, flags: ArithFlags) -> Run<()> {
        let ir = self.ir;
        let operands = ir.operands(op);
        let number = |value| Number::of(ir, as_number(ir, ir.element_or_self(ir.type_of(value))));
        let (&first, &last) = operands.first().zip(operands.last()).ok_or_else(Stop::malformed)?;
        let (first, last) = (number(first)?, number(last)?);
        for (result_number, &value) in ir.results(op).iter().enumerate() {
            let mut scalars = Scalars {
                bits: [0; MAX_OPERANDS],
                first,
                last,
                result: number(value)?,
                result_number,
                mode,
                flags,
            };
            let datum = if ir.is_memref(ir.type_of(value)) {
                return Err(Stop::unsupported(
                    "a cast of the elements of a memref, which has no stated meaning",
                ));
            } else if ir.is_shaped(ir.type_of(value)) {
                self.map_elements(&self.get_all(operands), |elements| {
                    scalars.apply(hook, elements.iter().copied())
                })?
            } else {
                scalars.apply(hook, operands.iter().map(|&operand| self.get(operand)))?
            };
            self.set(value, datum);
        }
        Ok(())
    }

    /// Applies `operation` at each index of tensors or vectors of one shape. A scalar stands at every index.
    pub fn map_elements(
        &mut self,
        operands: &[Datum],
        mut operation: impl FnMut(&[&Datum]) -> Run<Datum>,
    ) -> Run<Datum> {
        let mut shapes =
            operands.iter().filter(|operand| matches!(operand, Datum::Array(_))).map(Datum::shape);
        let Some(shape) = shapes.next() else { return operation(&operands.iter().collect::<Vec<_>>()) };
        Trap::ShapeMismatch.unless(shapes.all(|other| other == shape), "the operands differ in size")?;
        let mut elements: Vec<&Datum> = Vec::with_capacity(operands.len());
        let mut element = |position: usize| {
            elements.clear();
            elements.extend(operands.iter().map(|operand| match operand {
                Datum::Array(array) => &array.elements()[position],
                scalar => scalar,
            }));
            operation(&elements)
        };
        let count = self.reserve(shape)?;
        Ok(super::Array::new(shape, (0..count).map(&mut element).collect::<Run<_>>()?)?.into())
    }
}
