//! Making quantized types without parsing them.

use std::num::NonZeroU8;

use super::QuantizedType;
use crate::{Context, Type, TypeData};

impl Context {
    /// `!quant.uniform<i8:f32, SCALE:ZERO_POINT>`, whose scale is one over `steps_per_unit`.
    pub fn quantized_byte_type(&self, steps_per_unit: NonZeroU8, zero_point: i8) -> Type {
        self.intern_type(TypeData::Quantized(QuantizedType {
            storage: Type::I8,
            is_signed: true,
            range: (i8::MIN.into(), i8::MAX.into()),
            expressed: Type::F32,
            axis: None,
            parameters: vec![(f64::from(steps_per_unit.get()).recip().to_bits(), zero_point.into())],
            sub_channels: None,
        }))
    }
}
