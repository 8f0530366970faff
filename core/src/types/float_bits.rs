//! Conversion between `f64` and the bits of every float format, rounding to nearest with ties to even.

use rustc_apfloat::ieee::{Double, Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use super::FloatKind;

impl FloatKind {
    /// The bits of the value nearest to `value`. What overflows becomes infinity; failing that NaN; failing that
    /// the largest value.
    pub fn encode(self, value: f64) -> u128 {
        match (self, self.narrow_format()) {
            (_, Some(format)) => format.encode(value).into(),
            (Self::F32, _) => (value as f32).to_bits().into(),
            (Self::F80, _) => convert::<Double, X87DoubleExtended>(value.to_bits().into()),
            (Self::F128, _) => convert::<Double, Quad>(value.to_bits().into()),
            _ => value.to_bits().into(),
        }
    }

    /// The value of `bits`: exact, but for `f80` and `f128`.
    pub fn decode(self, bits: u128) -> f64 {
        match (self, self.narrow_format()) {
            (_, Some(format)) => format.decode(bits as u32),
            (Self::F32, _) => f32::from_bits(bits as u32).into(),
            (Self::F80, _) => f64::from_bits(convert::<X87DoubleExtended, Double>(bits) as u64),
            (Self::F128, _) => f64::from_bits(convert::<Quad, Double>(bits) as u64),
            _ => f64::from_bits(bits as u64),
        }
    }

    /// The least and the greatest finite positive value, as far as an `f64` reaches.
    pub fn positive_range(self) -> (f64, f64) {
        match (self, self.narrow_format()) {
            (Self::F8E8M0FNU, Some(format)) => (format.decode(0), format.decode(format.largest())),
            (_, Some(format)) => (format.decode(1), format.decode(format.largest())),
            (Self::F32, _) => (self.decode(1), f32::MAX.into()),
            _ => (f64::from_bits(1), f64::MAX),
        }
    }

    fn narrow_format(self) -> Option<NarrowFormat> {
        use Specials::{Ieee, NanIsAllOnes, NanIsNegativeZero, OnlyFinite, UnsignedWithoutZero};
        let (exponent_bits, fraction_bits, bias, specials) = match self {
            Self::F4E2M1FN => (2, 1, 1, OnlyFinite),
            Self::F6E2M3FN => (2, 3, 1, OnlyFinite),
            Self::F6E3M2FN => (3, 2, 3, OnlyFinite),
            Self::F8E3M4 => (3, 4, 3, Ieee),
            Self::F8E4M3 => (4, 3, 7, Ieee),
            Self::F8E4M3FN => (4, 3, 7, NanIsAllOnes),
            Self::F8E4M3FNUZ => (4, 3, 8, NanIsNegativeZero),
            Self::F8E4M3B11FNUZ => (4, 3, 11, NanIsNegativeZero),
            Self::F8E5M2 => (5, 2, 15, Ieee),
            Self::F8E5M2FNUZ => (5, 2, 16, NanIsNegativeZero),
            Self::F8E8M0FNU => (8, 0, 127, UnsignedWithoutZero),
            Self::BF16 => (8, 7, 127, Ieee),
            Self::F16 => (5, 10, 15, Ieee),
            Self::TF32 => (8, 10, 127, Ieee),
            Self::F32 | Self::F64 | Self::F80 | Self::F128 => return None,
        };
        Some(NarrowFormat { exponent_bits, fraction_bits, bias, specials })
    }
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u128) -> u128 {
    From::from_bits(bits).convert(&mut false).value.to_bits()
}

/// A format whose every value an `f64` holds. Without the sign, its bits count its magnitudes in order.
#[derive(Clone, Copy)]
struct NarrowFormat {
    exponent_bits: i32,
    fraction_bits: i32,
    bias: i32,
    specials: Specials,
}

#[derive(Clone, Copy, PartialEq)]
enum Specials {
    Ieee,
    NanIsAllOnes,
    NanIsNegativeZero,
    OnlyFinite,
    /// Powers of two alone; all ones is NaN.
    UnsignedWithoutZero,
}

impl NarrowFormat {
    fn sign_bit(self) -> u32 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn largest(self) -> u32 {
        let reserved = match self.specials {
            Specials::Ieee => 1 << self.fraction_bits,
            Specials::NanIsAllOnes | Specials::UnsignedWithoutZero => 1,
            Specials::NanIsNegativeZero | Specials::OnlyFinite => 0,
        };
        self.sign_bit() - 1 - reserved
    }

    fn encode(self, value: f64) -> u32 {
        let magnitude = if value.is_finite() { self.round(value.abs()) } else { u32::MAX };
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        let beyond = self.largest() + 1;
        match self.specials {
            Specials::Ieee if value.is_nan() => sign | beyond | 1 << (self.fraction_bits - 1),
            Specials::Ieee | Specials::NanIsAllOnes => sign | magnitude.min(beyond),
            Specials::NanIsNegativeZero if magnitude == 0 || magnitude >= beyond => magnitude.min(beyond),
            Specials::NanIsNegativeZero | Specials::OnlyFinite => sign | magnitude.min(self.largest()),
            Specials::UnsignedWithoutZero if value < 0.0 => beyond,
            Specials::UnsignedWithoutZero => magnitude.min(beyond),
        }
    }

    /// The bits of a finite `magnitude`, as if the exponent had no upper bound.
    fn round(self, magnitude: f64) -> u32 {
        let least_exponent = i32::from(self.specials != Specials::UnsignedWithoutZero) - self.bias;
        let exponent = libm::ilogb(magnitude).max(least_exponent);
        let steps = libm::scalbn(magnitude, self.fraction_bits - exponent).round_ties_even() as i32;
        (((exponent + self.bias - 1) << self.fraction_bits) + steps).max(0).cast_unsigned()
    }

    fn decode(self, bits: u32) -> f64 {
        let magnitude = bits & (self.sign_bit() - 1);
        let exponent = (magnitude >> self.fraction_bits).cast_signed();
        let fraction = magnitude & ((1 << self.fraction_bits) - 1);
        let value = match self.specials {
            Specials::Ieee if magnitude == self.largest() + 1 => f64::INFINITY,
            Specials::NanIsNegativeZero if bits == self.sign_bit() => f64::NAN,
            _ if magnitude > self.largest() => f64::NAN,
            Specials::UnsignedWithoutZero => libm::scalbn(1.0, exponent - self.bias),
            _ => {
                let steps = fraction | u32::from(exponent > 0) << self.fraction_bits;
                libm::scalbn(steps.into(), exponent.max(1) - self.bias - self.fraction_bits)
            }
        };
        if bits & self.sign_bit() == 0 { value } else { -value }
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::{BFloat, Float8E4M3FN, Float8E5M2, Half};

    use super::*;

    #[test]
    fn every_narrow_value_survives_a_round_trip() {
        for &kind in FloatKind::ALL.iter().filter(|kind| kind.width() <= 16) {
            for bits in (0..1 << kind.width()).filter(|&bits| !kind.decode(bits).is_nan()) {
                assert_eq!(kind.encode(kind.decode(bits)), bits, "{kind:?}");
            }
        }
    }

    #[test]
    fn rounding_agrees_with_apfloat() {
        for step in -3000..3000 {
            let value =
                libm::scalbn(1.0 + f64::from(step & 63) / 64.0 + f64::from(step & 1) / 2048.0, step / 64);
            let bits = value.to_bits().into();
            assert_eq!(FloatKind::F16.encode(value), convert::<Double, Half>(bits));
            assert_eq!(FloatKind::BF16.encode(value), convert::<Double, BFloat>(bits));
            assert_eq!(FloatKind::F8E5M2.encode(value), convert::<Double, Float8E5M2>(bits));
            assert_eq!(FloatKind::F8E4M3FN.encode(value), convert::<Double, Float8E4M3FN>(bits));
        }
    }
}
