//! Scalar types as arithmetic needs them: how to read bits as a number, and a number as bits.

use super::{Datum, Run, Stop};
use crate::types::FloatKind;
use crate::{Context, Type, TypeData};

/// An integer type of at most 128 bits, or a float type. A quantized type is its storage type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub width: u32,
    pub float: Option<FloatKind>,
}

impl Number {
    pub fn of(cx: &Context, ty: Type) -> Run<Self> {
        match *cx.type_data(ty) {
            TypeData::Index => Ok(Self { width: i64::BITS, float: None }),
            TypeData::Integer { width: width @ 1..=u128::BITS, .. } => Ok(Self { width, float: None }),
            TypeData::Float(kind) => Ok(Self { width: kind.width(), float: Some(kind) }),
            TypeData::Quantized(ref quantized) => Self::of(cx, quantized.storage),
            _ => Err(Stop::unsupported(format_args!("arithmetic on '{}'", cx.show_type(ty)))),
        }
    }

    /// Drops the bits beyond the width.
    pub fn wrap(self, bits: u128) -> u128 {
        bits & u128::MAX >> self.unused_bits()
    }

    pub fn signed(self, bits: u128) -> i128 {
        (bits << self.unused_bits()).cast_signed() >> self.unused_bits()
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.width - 1)
    }

    /// `value`, wrapped for an integer type and rounded for a float type.
    pub fn from_integer(self, value: i128) -> Datum {
        Datum::from_bits(if self.float.is_some() {
            self.round(value as f64)
        } else {
            self.wrap(value.cast_unsigned())
        })
    }

    /// Exact for floats of up to 64 bits. An integer is read as signed.
    pub fn to_f64(self, bits: u128) -> f64 {
        match self.float {
            Some(FloatKind::F32) => f32::from_bits(bits as u32).into(),
            Some(FloatKind::F64) => f64::from_bits(bits as u64),
            Some(kind) => kind.decode(bits),
            None => self.signed(bits) as f64,
        }
    }

    /// The bits of the nearest float to `value`, ties to even. An integer type drops the fraction.
    pub fn round(self, value: f64) -> u128 {
        match self.float {
            Some(FloatKind::F32) => (value as f32).to_bits().into(),
            Some(FloatKind::F64) => value.to_bits().into(),
            Some(kind) => kind.encode(value),
            None => self.wrap((value as i128).cast_unsigned()),
        }
    }

    fn unused_bits(self) -> u32 {
        u128::BITS - self.width
    }
}
