//! `dense`, `sparse`, `dense_resource` and `array` attributes.
//!
//! The type of a literal follows it, so the parser skips ahead to the type and then reads the elements straight into
//! their bytes. A splat stays one element.

use std::ops::Range;

use super::Parser;
use super::numbers::Integer;
use crate::limits::{CONSTANT_SIZE, with_stack};
use crate::syntax::characters::{line_length, string_length};
use crate::types::element_count;
use crate::{Attr, AttrData, Diagnostic, Loc, Result, Shape, Type, TypeData};

impl Parser<'_> {
    pub(super) fn dense_elements(&mut self, ty: Option<Type>) -> Result<Attr> {
        self.literal_at_type(ty, |p, ty, shape, literal| match p.elements(p.element_or_self(ty), shape)? {
            Some(bytes) => p.dense_attr(ty, bytes),
            None => p.verbatim_elements("dense", literal, ty),
        })
    }

    pub(super) fn sparse_elements(&mut self, ty: Option<Type>) -> Result<Attr> {
        self.literal_at_type(ty, |p, ty, shape, literal| {
            if !p.at(">") {
                let count = p.sparse_indices(shape)?;
                p.expect(",")?;
                p.elements(p.element_or_self(ty), &[count])?;
            }
            p.verbatim_elements("sparse", literal, ty)
        })
    }

    pub(super) fn resource_elements(&mut self, ty: Option<Type>) -> Result<Attr> {
        let key = self.enclosed("<", ">", |p| p.keyword_or_string("the key of a resource"))?;
        let ty = ty.map_or_else(|| self.colon_type(), Ok)?;
        if !self.is_shaped(ty) {
            return Err(Diagnostic::unplaced("a resource must have a tensor, memref or vector type"));
        }
        Ok(self.intern_attr(AttrData::Resource { key: key.into(), ty }))
    }

    /// What stands between the angle brackets of `array<i32: 1, 2>`.
    pub(super) fn dense_array_body(&mut self) -> Result<Attr> {
        let (start, element) = (self.position, self.ty()?);
        let width =
            self.bit_width(element).filter(|&width| element != Type::INDEX && (width == 1 || width % 8 == 0));
        let Some(width) = width else {
            return Err(Diagnostic::new(
                Loc::at(start),
                "an array holds i1, or integers or floats of whole bytes",
            ));
        };
        let values = if self.eat(":") { self.separated(|p| p.array_element(element))? } else { Vec::new() };
        if width <= i64::BITS {
            return Ok(self.dense_array_attr(element, values));
        }
        let text = format!("array<{}>", self.normalized(start..self.token_end)?);
        Ok(self.intern_attr(AttrData::Verbatim { text: text.into(), ty: None }))
    }

    /// The low 64 bits of an element of a dense array, sign-extended if it is an integer.
    pub(super) fn array_element(&mut self, element: Type) -> Result<i64> {
        if self.bit_width(element) == Some(1) {
            return self.boolean().map(i64::from);
        }
        let number = self.number("a number")?;
        if let Some(kind) = self.as_float_kind(element) {
            return Ok(number.float_bits(kind)? as i64);
        }
        let unused = i64::BITS.saturating_sub(self.bit_width(element).unwrap_or(0));
        Ok(match number.integer(self, element)? {
            Integer::Narrow(value) => (value as i64).wrapping_shl(unused).wrapping_shr(unused),
            Integer::Wide(value) => value.try_into().unwrap_or_default(),
        })
    }

    /// The bytes of a string such as `"0x01FF"`.
    pub(super) fn hex_bytes(&mut self) -> Result<Vec<u8>> {
        let (loc, text) = (self.loc(), self.raw_string()?);
        let bytes = text.starts_with(b"0x").then(|| const_hex::decode(text).ok()).flatten();
        bytes.ok_or_else(|| Diagnostic::new(loc, "expected a string of '0x' and pairs of hexadecimal digits"))
    }

    /// Reads `<literal> : type`. `read` gets the type, its shape and the extent of the literal, and must consume that.
    fn literal_at_type(
        &mut self,
        ty: Option<Type>,
        read: impl FnOnce(&mut Self, Type, &[i64], Range<usize>) -> Result<Attr>,
    ) -> Result<Attr> {
        self.expect("<")?;
        let length = literal_length(self.rest())
            .ok_or_else(|| Diagnostic::unplaced("this literal has no closing '>'"))?;
        let literal = self.position..self.position + length;
        self.advance(length + 1);
        let ty = ty.map_or_else(|| self.colon_type(), Ok)?;
        let Some(shape) = self.shape(ty).filter(|_| self.has_static_shape(ty)).map(Shape::from) else {
            let ty = self.show_type(ty);
            return Err(Diagnostic::unplaced(format!(
                "elements need a type with a static shape, not '{ty}'"
            )));
        };
        let after = (self.position, self.token_end);
        (self.position, self.token_end) = (literal.start, literal.start);
        let attr = read(self, ty, &shape, literal)?;
        self.expect(">")?;
        (self.position, self.token_end) = after;
        Ok(attr)
    }

    fn verbatim_elements(&mut self, keyword: &str, literal: Range<usize>, ty: Type) -> Result<Attr> {
        let text = format!("{keyword}<{}>", self.normalized(literal)?);
        Ok(self.intern_attr(AttrData::Verbatim { text: text.into(), ty: Some(ty) }))
    }

    /// The bytes of all elements, or of one for a splat; `None` if the elements are strings.
    fn elements(&mut self, element: Type, shape: &[i64]) -> Result<Option<Vec<u8>>> {
        let size = self.dense_element_size(element);
        if self.at(">") && shape.contains(&0) {
            return Ok(size.map(|_| Vec::new()));
        }
        let Some(size) = size else {
            return self.splat_or_lists(shape, &mut |p| p.string_bytes().map(drop)).map(|()| None);
        };
        if self.peek() == b'"' {
            return self.hex_elements(element, size, shape).map(Some);
        }
        let mut bytes = Vec::new();
        if let TypeData::Complex(part) = *self.type_data(element) {
            self.splat_or_lists(shape, &mut |p| {
                p.enclosed("(", ",", |p| p.scalar_element(part, size / 2, &mut bytes))?;
                p.scalar_element(part, size / 2, &mut bytes)?;
                p.expect(")")
            })?;
        } else {
            self.splat_or_lists(shape, &mut |p| p.scalar_element(element, size, &mut bytes))?;
        }
        Ok(Some(bytes))
    }

    fn splat_or_lists(
        &mut self,
        shape: &[i64],
        element: &mut impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.at("[") { self.lists(shape, element) } else { element(self) }
    }

    fn lists(&mut self, shape: &[i64], element: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let Some((&size, inner)) = shape.split_first() else { return element(self) };
        let loc = self.loc();
        let count = with_stack(|| self.delimited("[", "]", |p| p.lists(inner, element)))?.len();
        match count as i64 {
            0 if !inner.is_empty() => {
                Err(Diagnostic::new(loc, "this list is empty, but its type has more dimensions"))
            }
            count if count != size => {
                Err(Diagnostic::new(loc, format!("this list has {count} items, but its type has {size}")))
            }
            _ => Ok(()),
        }
    }

    fn scalar_element(&mut self, ty: Type, size: usize, bytes: &mut Vec<u8>) -> Result<()> {
        self.constant_size += size;
        self.within(CONSTANT_SIZE, self.constant_size)?;
        let width = self.bit_width(ty).unwrap_or(0);
        if width == 1 && !self.at_integer() {
            bytes.push(self.boolean()?.into());
            return Ok(());
        }
        let (number, end) = (self.number("a number")?, bytes.len() + size);
        match self.as_float_kind(ty) {
            Some(kind) => bytes.extend_from_slice(&number.float_bits(kind)?.to_le_bytes()[..size]),
            None => match number.integer(self, ty)? {
                Integer::Narrow(value) => bytes.extend_from_slice(&value.to_le_bytes()[..size]),
                Integer::Wide(value) => {
                    bytes.extend(value.to_signed_bytes_le());
                    bytes.resize(end, if value.sign() == num_bigint::Sign::Minus { u8::MAX } else { 0 });
                }
            },
        }
        clear_padding(&mut bytes[end - size..], width);
        Ok(())
    }

    fn hex_elements(&mut self, element: Type, size: usize, shape: &[i64]) -> Result<Vec<u8>> {
        let (loc, mut bytes) = (self.loc(), self.hex_bytes()?);
        let count = element_count(shape).and_then(|count| usize::try_from(count).ok()).unwrap_or(usize::MAX);
        let misfit =
            Diagnostic::new(loc, format!("{} bytes are neither one element nor all of them", bytes.len()));
        match self.bit_width(element) {
            // Booleans are packed eight to a byte.
            Some(1) if matches!(bytes[..], [0 | u8::MAX]) => Ok(vec![bytes[0] & 1]),
            Some(1) if bytes.len() == count.div_ceil(8) => {
                self.constant_size += count;
                self.within(CONSTANT_SIZE, self.constant_size)?;
                Ok((0..count).map(|at| bytes[at / 8] >> (at % 8) & 1).collect())
            }
            Some(1) => Err(misfit),
            _ if bytes.len() != size && Some(bytes.len()) != count.checked_mul(size) => Err(misfit),
            Some(width) if width % 8 != 0 => {
                bytes.chunks_mut(size).for_each(|element| clear_padding(element, width));
                Ok(bytes)
            }
            _ => Ok(bytes),
        }
    }

    /// Checks the indices of a sparse literal against `shape`, and counts them.
    fn sparse_indices(&mut self, shape: &[i64]) -> Result<i64> {
        let loc = self.loc();
        let indices = if self.at("[") {
            self.delimited("[", "]", |p| {
                if p.at("[") { p.delimited("[", "]", Self::integer) } else { Ok(vec![p.integer()?]) }
            })?
        } else {
            vec![vec![self.integer()?; shape.len()]]
        };
        let is_inside = |index: &[i64]| {
            index.len() == shape.len() && index.iter().zip(shape).all(|(at, &size)| (0..size).contains(at))
        };
        match indices.iter().find(|index| !is_inside(index)) {
            Some(index) => {
                Err(Diagnostic::new(loc, format!("the index {index:?} is not within the shape {shape:?}")))
            }
            None => Ok(indices.len() as i64),
        }
    }
}

/// Zeroes the bits of `element` past its `width`, so that equal values have equal bytes.
fn clear_padding(element: &mut [u8], width: u32) {
    if let Some(last) = element.last_mut().filter(|_| !width.is_multiple_of(8)) {
        *last &= (1 << (width % 8)) - 1;
    }
}

/// The distance to the first `>` outside strings and comments.
fn literal_length(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr::memchr3(b'>', b'"', b'/', &text[at..])?;
        at += match text[at] {
            b'>' => return Some(at),
            b'"' => string_length(&text[at..])?,
            _ => line_length(&text[at..]),
        };
    }
}
