//! `!quant.uniform<...>` in its per-tensor, per-axis and sub-channel forms, with the rules that make one valid.

use super::Parser;
use crate::limits::RANK;
use crate::types::{FloatKind, QuantizedType, Signedness, SubChannels};
use crate::{Diagnostic, Result, Shape, Type, TypeData};

const STORAGE_WIDTHS: std::ops::RangeInclusive<u32> = 1..=32;

impl Parser<'_> {
    /// What stands between the angle brackets.
    pub(super) fn uniform_quantized_body(&mut self) -> Result<Type> {
        let (width, is_signed) = self.storage_type()?;
        let range = self.storage_range(width, is_signed)?;
        let (loc, expressed) = (self.loc(), self.colon_type()?);
        let kind = self.as_float_kind(expressed);
        let kind = kind.ok_or_else(|| Diagnostic::new(loc, "a quantized type must express a float type"))?;
        let storage = self.integer_type(width, Signedness::Signless);
        let mut ty = QuantizedType {
            storage,
            is_signed,
            range,
            expressed,
            axis: None,
            parameters: Vec::new(),
            sub_channels: None,
        };
        if !self.eat(":") {
            self.expect(",")?;
            ty.parameters.push(self.scale_and_zero_point(kind)?);
        } else if self.at("{") {
            let blocks = self.delimited("{", "}", Self::quantized_block)?;
            self.expect(",")?;
            let shape = self.nested_parameters(kind, 1, &mut ty.parameters)?;
            ty.sub_channels = Some(SubChannels { blocks, shape });
        } else {
            ty.axis = Some(self.digits("the quantized dimension")?);
            self.expect(",")?;
            ty.parameters = self.enclosed("{", "}", |p| p.separated(|p| p.scale_and_zero_point(kind)))?;
        }
        Ok(self.intern_type(TypeData::Quantized(ty)))
    }

    fn storage_type(&mut self) -> Result<(u32, bool)> {
        let (loc, word) = (self.loc(), self.peek_keyword());
        let storage = if let Some(width) = word.strip_prefix('u').and_then(|width| width.parse().ok()) {
            self.advance(word.len());
            Some((width, false))
        } else {
            match self.ty().map(|ty| self.type_data(ty))? {
                TypeData::Integer { width, signedness } => {
                    Some((*width, *signedness != Signedness::Unsigned))
                }
                _ => None,
            }
        };
        storage.filter(|(width, _)| STORAGE_WIDTHS.contains(width)).ok_or_else(|| {
            Diagnostic::new(loc, "a quantized type must be stored in an integer of 1 to 32 bits")
        })
    }

    fn storage_range(&mut self, width: u32, is_signed: bool) -> Result<(i64, i64)> {
        let (least, greatest) = QuantizedType::full_range(width, is_signed);
        let loc = self.loc();
        if !self.eat("<") {
            return Ok((least, greatest));
        }
        let (low, high) = (self.integer()?, self.enclosed(":", ">", Self::integer)?);
        if low < least || high > greatest || low >= high {
            let message = format!("the storage range must rise, and lie within {least}:{greatest}");
            return Err(Diagnostic::new(loc, message));
        }
        Ok((low, high))
    }

    fn quantized_block(&mut self) -> Result<(i64, i64)> {
        let axis = self.digits("a quantized dimension")?;
        self.expect(":")?;
        match (self.loc(), self.digits("a block size")?) {
            (loc, 0) => Err(Diagnostic::new(loc, "a block size must be positive")),
            (_, size) => Ok((axis, size)),
        }
    }

    /// Reads parameters in nested braces, and returns their shape.
    fn nested_parameters(
        &mut self,
        kind: FloatKind,
        rank: usize,
        all: &mut Vec<(u64, i64)>,
    ) -> Result<Shape> {
        self.within(RANK, rank)?;
        let item = |p: &mut Self| {
            if p.at("{") {
                return p.nested_parameters(kind, rank + 1, all);
            }
            all.push(p.scale_and_zero_point(kind)?);
            Ok(Shape::new())
        };
        let shapes = self.nested(|p| p.enclosed("{", "}", |p| p.separated(item)))?;
        match shapes.split_first() {
            Some((first, others)) if others.iter().all(|other| other == first) => {
                Ok(std::iter::once(shapes.len() as i64).chain(first.iter().copied()).collect())
            }
            _ => Err(self.error("the lists of scales differ in shape")),
        }
    }

    fn scale_and_zero_point(&mut self, expressed: FloatKind) -> Result<(u64, i64)> {
        let loc = self.loc();
        let bits = self.number("a scale")?.float_bits(FloatKind::F64)? as u64;
        let (least, greatest) = expressed.positive_range();
        if !(least..=greatest).contains(&f64::from_bits(bits)) {
            let name = expressed.keyword();
            return Err(Diagnostic::new(
                loc,
                format!("a scale must be a positive value within the range of {name}"),
            ));
        }
        Ok((bits, if self.eat(":") { self.integer()? } else { 0 }))
    }
}

impl QuantizedType {
    /// The range of a type that spells none, whose storage has `width` bits.
    pub fn full_range(width: u32, is_signed: bool) -> (i64, i64) {
        let count = 1i64 << width.min(*STORAGE_WIDTHS.end());
        if is_signed { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }
}
