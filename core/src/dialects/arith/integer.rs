//! Integer arithmetic that takes more than a line. Overflow and exactness flags are ignored: wrapping is one
//! of the behaviours that they allow.

use crate::interpret::{Fault, ScalarResult, Scalars};

pub(super) fn shift(x: &Scalars) -> Result<u32, Fault> {
    u32::try_from(x.bits[1]).ok().filter(|&distance| distance < x.first.width).ok_or(Fault::Poison)
}

pub(super) fn divisor(x: &Scalars) -> ScalarResult {
    if x.signed(1) == 0 { Err(Fault::Trap("division by zero")) } else { Ok(x.bits[1]) }
}

/// Rounds towards the infinity with the sign `direction`, or else towards zero.
pub(super) fn divide_signed(x: &Scalars, direction: Option<i128>) -> ScalarResult {
    divisor(x)?;
    let (left, right) = (x.signed(0), x.signed(1));
    if x.bits[0] == x.first.sign_bit() && right == -1 {
        return Err(Fault::Trap("a signed division overflows"));
    }
    let sign_of_fraction = (left % right).signum() * right.signum();
    let step = direction.filter(|&direction| direction == sign_of_fraction).unwrap_or(0);
    Ok((left / right + step).cast_unsigned())
}

pub(super) fn remainder_signed(x: &Scalars) -> ScalarResult {
    divisor(x)?;
    Ok(x.signed(0).wrapping_rem(x.signed(1)).cast_unsigned())
}

pub(super) fn add_extended(x: &Scalars) -> ScalarResult {
    let sum = x.first.wrap(x.bits[0].wrapping_add(x.bits[1]));
    Ok(if x.result_number == 0 { sum } else { (sum < x.bits[0]).into() })
}

pub(super) fn multiply_extended(x: &Scalars, is_signed: bool) -> u128 {
    let [left, right, _] = x.bits;
    let (low, carry) = left.carrying_mul(right, 0);
    if x.result_number == 0 {
        return low;
    }
    let high = low.unbounded_shr(x.first.width) | carry << (u128::BITS - x.first.width);
    // A negative factor, read as unsigned, is too large by 2^width.
    let excess = |factor: usize, other: u128| if is_signed && x.signed(factor) < 0 { other } else { 0 };
    high.wrapping_sub(excess(0, right)).wrapping_sub(excess(1, left))
}

pub(super) fn compare(x: &Scalars) -> ScalarResult {
    let predicate = super::INTEGER_PREDICATES.get(x.mode as usize).ok_or(Fault::Poison)?;
    let order =
        if predicate.starts_with('s') { x.signed(0).cmp(&x.signed(1)) } else { x.bits[0].cmp(&x.bits[1]) };
    Ok(holds(predicate, order).into())
}

/// Whether the relation that a predicate of either comparison ends in holds for operands in this order.
pub(super) fn holds(predicate: &str, order: std::cmp::Ordering) -> bool {
    match predicate.as_bytes() {
        [.., b'e', b'q'] => order.is_eq(),
        [.., b'n', b'e'] => order.is_ne(),
        [.., b'l', b't'] => order.is_lt(),
        [.., b'l', b'e'] => order.is_le(),
        [.., b'g', b't'] => order.is_gt(),
        _ => order.is_ge(),
    }
}
