//! The numbers at which arithmetic changes its behaviour, for the generator's constants and the oracle's arguments.
//!
//! Any `choice` gives a value of the type, as bits. No signalling NaN is ever given.

use shakedown_core::interpret::Number;

/// There are no more values than those of the choices under this.
pub const CHOICES: usize = 1 << 12;

const SMALL: [i128; 8] = [0, 1, -1, 2, -2, 3, 0, -1];
/// The widths at which a narrower type ends, signed or not.
const BORDERS: [u32; 6] = [7, 8, 15, 16, 31, 32];
/// Ties of rounding, the float before a half in `f32` and in `f64`, and where fractions and integer types end.
const MAGNITUDES: [f64; 20] = [
    0.0,
    0.0,
    1.0,
    1.0,
    2.0,
    3.0,
    0.5,
    1.5,
    2.5,
    0.25,
    0.75,
    0.1,
    0.499_999_97,
    0.499_999_999_999_999_94,
    8_388_609.0,
    4_503_599_627_370_497.0,
    2_147_483_648.0,
    1e20,
    f64::INFINITY,
    f64::INFINITY,
];

pub fn edge(number: Number, choice: usize) -> u128 {
    let (kind, choice) = (choice % 8, choice / 8);
    if let Some(float) = number.float {
        let (least, most) = float.positive_range();
        let magnitude = match kind {
            0 => [least, most, f64::NAN, f64::NAN][choice / 2 % 4],
            _ => MAGNITUDES[choice / 2 % MAGNITUDES.len()],
        };
        return number.round(if choice % 2 == 1 && !magnitude.is_nan() { -magnitude } else { magnitude });
    }
    let (width, nudge, choice) = (i128::from(number.width), [0, -1, 0, -1, 1, -2][choice % 6], choice / 6);
    let value = match kind {
        0..=2 => SMALL[choice % SMALL.len()],
        3 | 4 => number.signed(number.sign_bit()).wrapping_add(nudge),
        5 | 6 => [1, 1, -1][choice / BORDERS.len() % 3] * (1 << BORDERS[choice % BORDERS.len()]) + nudge,
        _ => [width, width / 2, (number.sign_bit() / 2).cast_signed()][choice % 3] + nudge,
    };
    number.wrap(value.cast_unsigned())
}

/// A value next to `bits` or to its negation, or one whose sum with `bits` is next to an overflow.
pub fn neighbour(number: Number, bits: u128, choice: usize) -> u128 {
    let (kind, nudge) = (choice % 4, [0, 1, u128::MAX][choice / 4 % 3]);
    if number.float.is_some() {
        let near = number.wrap(if kind == 0 { bits ^ number.sign_bit() } else { bits.wrapping_add(nudge) });
        return if number.to_f64(near).is_nan() { number.round(f64::NAN) } else { near };
    }
    let centre = [bits, bits, bits.wrapping_neg(), number.sign_bit().wrapping_sub(bits)][kind];
    number.wrap(centre.wrapping_add(nudge))
}

#[cfg(test)]
mod tests {
    use shakedown_core::{Context, Type};

    use super::*;

    #[test]
    fn the_ends_of_each_type_are_among_its_edges() {
        let has = |ty, bits: u128| {
            let number = Number::of(&Context::default(), ty).unwrap();
            (0..CHOICES).any(|choice| edge(number, choice) == bits)
        };
        assert!([0, 0x7f, 0x80, 0xff, 7, 8].into_iter().all(|bits| has(Type::I8, bits)));
        assert!([1 << 16, 1 << 32, (1 << 32) + 1, 1 << 63].into_iter().all(|bits| has(Type::INDEX, bits)));
        let floats = [-0.0, -0.5, f32::MAX, f32::NEG_INFINITY, f32::NAN];
        assert!(floats.into_iter().all(|float| has(Type::F32, float.to_bits().into())));
    }
}
