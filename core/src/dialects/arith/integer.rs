//! Integer arithmetic that takes more than a line. A result that breaks the promise of a flag is poison.

use crate::interpret::{ArithFlags, Fault, ScalarResult, Scalars};

pub(super) fn add(x: &Scalars) -> ScalarResult {
    let [left, right, _] = x.bits;
    unless_wrapped(x, left.wrapping_add(right), || {
        (x.signed(0).checked_add(x.signed(1)), left.checked_add(right))
    })
}

pub(super) fn subtract(x: &Scalars) -> ScalarResult {
    let [left, right, _] = x.bits;
    unless_wrapped(x, left.wrapping_sub(right), || {
        (x.signed(0).checked_sub(x.signed(1)), left.checked_sub(right))
    })
}

pub(super) fn multiply(x: &Scalars) -> ScalarResult {
    let [left, right, _] = x.bits;
    unless_wrapped(x, left.wrapping_mul(right), || {
        (x.signed(0).checked_mul(x.signed(1)), left.checked_mul(right))
    })
}

pub(super) fn shift_left(x: &Scalars) -> ScalarResult {
    let (signed, unsigned, distance) = (x.signed(0), x.bits[0], shift(x)?);
    let exact = || {
        let signed = Some(signed << distance).filter(|shifted| shifted >> distance == signed);
        (signed, Some(unsigned << distance).filter(|shifted| shifted >> distance == unsigned))
    };
    unless_wrapped(x, unsigned << distance, exact)
}

pub(super) fn truncate(x: &Scalars) -> ScalarResult {
    unless_wrapped(x, x.bits[0], || (Some(x.signed(0)), Some(x.bits[0])))
}

/// `exact` gives the true result of the operands read as signed and as unsigned, where 128 bits hold it.
fn unless_wrapped(
    x: &Scalars,
    bits: u128,
    exact: impl FnOnce() -> (Option<i128>, Option<u128>),
) -> ScalarResult {
    if x.flags.is_empty() {
        return Ok(bits);
    }
    let (signed, unsigned) = exact();
    let has_wrapped = x.flags.contains(ArithFlags::NO_SIGNED_WRAP) && signed != Some(x.result.signed(bits))
        || x.flags.contains(ArithFlags::NO_UNSIGNED_WRAP) && unsigned != Some(x.result.wrap(bits));
    if has_wrapped { Err(Fault::Poison) } else { Ok(bits) }
}

/// `lost` is what the op drops of its true result.
fn require_exact(x: &Scalars, lost: u128) -> Result<(), Fault> {
    if x.flags.contains(ArithFlags::EXACT) && lost != 0 { Err(Fault::Poison) } else { Ok(()) }
}

fn shift(x: &Scalars) -> Result<u32, Fault> {
    u32::try_from(x.bits[1]).ok().filter(|&distance| distance < x.first.width).ok_or(Fault::Poison)
}

/// The distance of a shift to the right.
pub(super) fn right_shift(x: &Scalars) -> Result<u32, Fault> {
    let distance = shift(x)?;
    require_exact(x, x.bits[0] & !(u128::MAX << distance))?;
    Ok(distance)
}

pub(super) fn divide_unsigned(x: &Scalars) -> ScalarResult {
    require_exact(x, x.bits[0] % divisor(x)?)?;
    Ok(x.bits[0] / x.bits[1])
}

pub(super) fn divisor(x: &Scalars) -> ScalarResult {
    if x.signed(1) == 0 { Err(Fault::Trap("division by zero")) } else { Ok(x.bits[1]) }
}

/// Rounds towards the infinity with the sign `direction`, or else towards zero.
pub(super) fn divide_signed(x: &Scalars, direction: Option<i128>) -> ScalarResult {
    let (left, right) = signed_division(x)?;
    require_exact(x, (left % right).cast_unsigned())?;
    let sign_of_fraction = (left % right).signum() * right.signum();
    let step = direction.filter(|&direction| direction == sign_of_fraction).unwrap_or(0);
    Ok((left / right + step).cast_unsigned())
}

/// It traps where the division does, as the `srem` of LLVM that it is lowered to.
pub(super) fn remainder_signed(x: &Scalars) -> ScalarResult {
    let (left, right) = signed_division(x)?;
    Ok((left % right).cast_unsigned())
}

/// The operands of a signed division, if it is defined.
fn signed_division(x: &Scalars) -> Result<(i128, i128), Fault> {
    divisor(x)?;
    if x.bits[0] == x.first.sign_bit() && x.signed(1) == -1 {
        return Err(Fault::Trap("a signed division overflows"));
    }
    Ok((x.signed(0), x.signed(1)))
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
