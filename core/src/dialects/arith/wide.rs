//! Arithmetic on `f80` and `f128`, in software. An `f128` holds every other float exactly.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::float::Operator;
use crate::interpret::{Number, Scalars};
use crate::types::FloatKind;

/// In the order of [`super::syntax::ROUNDING_MODES`].
const ROUNDINGS: [Round; 5] = [
    Round::NearestTiesToEven,
    Round::TowardNegative,
    Round::TowardPositive,
    Round::TowardZero,
    Round::NearestTiesToAway,
];

pub(super) fn arithmetic(x: &Scalars, operator: Operator) -> u128 {
    fn apply<F: Float>(x: &Scalars, operator: Operator) -> u128 {
        let (left, right) = (F::from_bits(x.bits[0]), F::from_bits(x.bits[1]));
        let result = match operator {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => left / right,
            Operator::Remainder => left % right,
        };
        result.value.to_bits()
    }
    match x.first.float {
        Some(FloatKind::F80) => apply::<X87DoubleExtended>(x, operator),
        _ => apply::<Quad>(x, operator),
    }
}

pub(super) fn order(x: &Scalars) -> Option<Ordering> {
    widen(x.first, x.bits[0]).partial_cmp(&widen(x.first, x.bits[1]))
}

pub(super) fn convert(x: &Scalars) -> u128 {
    let rounding = ROUNDINGS.get(x.mode as usize).copied().unwrap_or(Round::NearestTiesToEven);
    narrow(x.result, widen(x.first, x.bits[0]), rounding)
}

pub(super) fn from_integer(result: Number, magnitude: u128, is_negative: bool) -> u128 {
    let value = Quad::from_u128(magnitude).value;
    narrow(result, if is_negative { -value } else { value }, Round::NearestTiesToEven)
}

/// `None` if the result does not fit.
pub(super) fn to_integer(x: &Scalars, is_signed: bool) -> Option<u128> {
    let (value, width) = (widen(x.first, x.bits[0]), x.result.width as usize);
    let result = if is_signed { value.to_i128(width).map(i128::cast_unsigned) } else { value.to_u128(width) };
    (!result.status.contains(Status::INVALID_OP)).then_some(result.value)
}

fn widen(number: Number, bits: u128) -> Quad {
    match number.float {
        Some(FloatKind::F128) => Quad::from_bits(bits),
        Some(FloatKind::F80) => X87DoubleExtended::from_bits(bits).convert(&mut false).value,
        _ => Double::from_bits(number.to_f64(bits).to_bits().into()).convert(&mut false).value,
    }
}

fn narrow(number: Number, value: Quad, rounding: Round) -> u128 {
    fn bits_as<F: Float>(value: Quad, rounding: Round) -> u128
    where
        Quad: FloatConvert<F>,
    {
        value.convert_r(rounding, &mut false).value.to_bits()
    }
    match number.float {
        Some(FloatKind::F128) => value.to_bits(),
        Some(FloatKind::F80) => bits_as::<X87DoubleExtended>(value, rounding),
        Some(FloatKind::F32) => bits_as::<Single>(value, rounding),
        _ => number.round(f64::from_bits(bits_as::<Double>(value, rounding) as u64)),
    }
}
