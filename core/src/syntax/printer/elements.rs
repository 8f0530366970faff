//! Floats, and the elements of dense attributes. Whatever is written reads back to the same bits.

use std::fmt::Write;

use super::writer::Writer;
use crate::attrs::DenseElements;
use crate::types::FloatKind;
use crate::{Type, TypeData};

/// More elements than this are written as one hexadecimal string.
const MOST_LISTED: usize = 100;
const WIDEST_LISTED: usize = size_of::<u128>();

impl Writer<'_> {
    /// What stands between the angle brackets of `dense<...>`.
    pub fn dense_literal(&mut self, dense: &DenseElements) -> &mut Self {
        let (element, bytes) = (self.cx.element_or_self(dense.ty()), dense.bytes());
        let size = self.cx.dense_element_size(element).unwrap_or(1);
        let (part, part_size) = match *self.cx.type_data(element) {
            TypeData::Complex(part) => (part, size / 2),
            _ => (element, size),
        };
        let count = bytes.len() / size;
        if count > MOST_LISTED && self.cx.bit_width(element) == Some(1) {
            let pack = |bits: &[u8]| bits.iter().rfold(0, |byte, bit| byte << 1 | bit & 1);
            return self.hex(&bytes.chunks(8).map(pack).collect::<Vec<_>>());
        }
        if count > MOST_LISTED && self.cx.bit_width(part) != Some(1) || count > 0 && part_size > WIDEST_LISTED
        {
            return self.hex(bytes);
        }
        let shape = if dense.is_splat() { &[] } else { self.cx.shape(dense.ty()).unwrap_or_default() };
        self.nested_lists(("[", "]"), shape, count, |w, at| {
            let (first, second) = bytes[at * size..][..size].split_at(part_size);
            match second {
                [] => w.scalar(little_endian(first), part),
                _ => w
                    .text("(")
                    .scalar(little_endian(first), part)
                    .text(",")
                    .scalar(little_endian(second), part)
                    .text(")"),
            };
        })
    }

    pub fn array_elements(&mut self, element: Type, values: &[i64]) -> &mut Self {
        let is_boolean = self.cx.bit_width(element) == Some(1);
        self.separated(values, |w, &value| {
            w.scalar(value.cast_unsigned().into(), if is_boolean { Type::I1 } else { element })
        })
    }

    /// Writes `count` items, which `item` spells by their position, in lists nested to `shape`.
    pub fn nested_lists(
        &mut self,
        (open, close): (&str, &str),
        shape: &[i64],
        count: usize,
        mut item: impl FnMut(&mut Self, usize),
    ) -> &mut Self {
        // How many lists have a boundary before the item `at`.
        let boundaries = |at: usize| {
            let spans = shape.iter().rev().scan(1usize, |span, &size| {
                *span = span.saturating_mul(size as usize);
                Some(*span)
            });
            spans.take_while(|&span| at.is_multiple_of(span)).count()
        };
        for at in 0..count {
            self.text(if at > 0 { ", " } else { "" }).out.extend(std::iter::repeat_n(open, boundaries(at)));
            item(self, at);
            self.out.extend(std::iter::repeat_n(close, boundaries(at + 1)));
        }
        self
    }

    /// An integer or float from its bits.
    pub fn scalar(&mut self, bits: u128, ty: Type) -> &mut Self {
        match self.cx.as_float_kind(ty) {
            Some(kind) => self.float(bits, kind),
            None => self.integer(bits, ty),
        }
    }

    /// Seven digits if they are enough, else the fewest that are, else the bits.
    pub fn float(&mut self, bits: u128, kind: FloatKind) -> &mut Self {
        let bits = bits & u128::MAX >> (u128::BITS - kind.width());
        let (value, start) = (kind.decode(bits), self.out.len());
        let spellings: [fn(&mut String, f64) -> std::fmt::Result; 3] = [
            seven_digits,
            |out, value| write!(out, "{:?}", value as f32),
            |out, value| write!(out, "{value:?}"),
        ];
        for spell in spellings.iter().filter(|_| value.is_finite()) {
            let reads_back =
                |text: &str| text.contains('.') && text.parse().is_ok_and(|read| kind.encode(read) == bits);
            if spell(&mut self.out, value).is_ok() && reads_back(&self.out[start..]) {
                return self;
            }
            self.out.truncate(start);
        }
        self.text(&format!("0x{bits:X}"))
    }
}

/// As C's `%e` writes it.
fn seven_digits(out: &mut String, value: f64) -> std::fmt::Result {
    write!(out, "{value:.6e}")?;
    let exponent_start = out.rfind('e').ok_or(std::fmt::Error)? + 1;
    let exponent: i32 = out[exponent_start..].parse().map_err(|_| std::fmt::Error)?;
    out.truncate(exponent_start);
    write!(out, "{exponent:+03}")
}

fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte))
}
