//! Float arithmetic. Narrow formats compute in `f64` and round again, which gives the correctly rounded
//! result since `f64` has more than twice their precision. Wider formats go to [`super::wide`].

use std::cmp::Ordering;

use super::wide;
use crate::interpret::{Fault, Number, ScalarResult, Scalars};

pub(super) const LARGER: Ordering = Ordering::Greater;
pub(super) const SMALLER: Ordering = Ordering::Less;

#[derive(Clone, Copy)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// What a maximum or minimum of a number and a NaN is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nan {
    Wins,
    Loses,
}

pub(super) fn arithmetic(x: &Scalars, operator: Operator) -> ScalarResult {
    if is_wide(x.first) {
        return Ok(wide::arithmetic(x, operator));
    }
    let (left, right) = (x.float(0), x.float(1));
    x.rounded(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
    })
}

/// Negative zero counts as less than zero.
pub(super) fn extreme(x: &Scalars, wanted: Ordering, nan: Nan) -> u128 {
    let picks_left = match order(x) {
        Some(order) => order.then(x.float(0).total_cmp(&x.float(1))) == wanted,
        None => x.float(0).is_nan() == (nan == Nan::Wins),
    };
    x.bits[usize::from(!picks_left)]
}

pub(super) fn compare(x: &Scalars) -> ScalarResult {
    let predicate = *super::FLOAT_PREDICATES.get(x.mode as usize).ok_or(Fault::Poison)?;
    let holds = match (predicate, order(x)) {
        ("true", _) | ("ord", Some(_)) => true,
        ("false", _) | ("uno", Some(_)) => false,
        (_, Some(order)) => super::integer::holds(predicate, order),
        (_, None) => predicate.starts_with('u'),
    };
    Ok(holds.into())
}

/// From one float type to another, in the op's rounding mode.
pub(super) fn convert(x: &Scalars) -> ScalarResult {
    if is_wide(x.first) || is_wide(x.result) {
        return Ok(wide::convert(x));
    }
    let value = x.float(0);
    let nearest = x.result.round(value);
    let rounded = x.result.to_f64(nearest);
    if rounded == value || rounded.is_nan() {
        return Ok(nearest);
    }
    // Floats of one sign are ordered as their bits are.
    let inner = if rounded.abs() > value.abs() { nearest.wrapping_sub(1) } else { nearest };
    let outer = inner.wrapping_add(1);
    let goes_outward = match super::syntax::ROUNDING_MODES.get(x.mode as usize).copied() {
        Some("downward") => value < 0.0,
        Some("upward") => value > 0.0,
        Some("toward_zero") => false,
        Some("to_nearest_away") if x.result.to_f64(inner).midpoint(x.result.to_f64(outer)) == value => true,
        _ => return Ok(nearest),
    };
    Ok(if goes_outward { outer } else { inner })
}

pub(super) fn from_integer(x: &Scalars, is_signed: bool) -> u128 {
    let is_negative = is_signed && x.signed(0) < 0;
    let magnitude = if is_negative { x.signed(0).unsigned_abs() } else { x.bits[0] };
    if is_wide(x.result) {
        return wide::from_integer(x.result, magnitude, is_negative);
    }
    let value = if x.result.width == u64::BITS { magnitude as f64 } else { round_to_odd(magnitude) };
    x.result.round(if is_negative { -value } else { value })
}

pub(super) fn to_integer(x: &Scalars, is_signed: bool) -> ScalarResult {
    if is_wide(x.first) {
        return wide::to_integer(x, is_signed).ok_or(Fault::Poison);
    }
    let (value, half) = (x.float(0).trunc(), x.result.sign_bit() as f64);
    match is_signed {
        true if (-half..half).contains(&value) => Ok((value as i128).cast_unsigned()),
        false if (0.0..2.0 * half).contains(&value) => Ok(value as u128),
        _ => Err(Fault::Poison),
    }
}

/// An `f64` whose last bit says that bits were lost, so that rounding it again rounds only once.
fn round_to_odd(magnitude: u128) -> f64 {
    let lost = (u128::BITS - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    ((magnitude >> lost | u128::from(magnitude.trailing_zeros() < lost)) << lost) as f64
}

fn order(x: &Scalars) -> Option<Ordering> {
    if is_wide(x.first) { wide::order(x) } else { x.float(0).partial_cmp(&x.float(1)) }
}

fn is_wide(number: Number) -> bool {
    number.width > u64::BITS
}
