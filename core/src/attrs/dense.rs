//! `dense<...>` attributes. A splat holds one element, however large its type.

use crate::types::element_count;
use crate::{Attr, AttrData, Context, Diagnostic, Result, Type, TypeData};

/// Elements in row-major order, each little-endian in a whole number of bytes (so an `i1` takes one).
/// A complex element is its real part and then its imaginary part.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DenseElements {
    ty: Type,
    element_size: usize,
    bytes: Box<[u8]>,
}

impl DenseElements {
    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn is_splat(&self) -> bool {
        self.bytes.len() == self.element_size
    }

    /// All that is stored: one element for a splat.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn element_bytes(&self, index: usize) -> Option<&[u8]> {
        self.bytes.chunks_exact(self.element_size).nth(if self.is_splat() { 0 } else { index })
    }

    /// The bits of an element, zero-extended; `None` past the end and for one wider than 128 bits.
    pub fn element_bits(&self, index: usize) -> Option<u128> {
        let mut bits = [0; 16];
        bits.get_mut(..self.element_size)?.copy_from_slice(self.element_bytes(index)?);
        Some(u128::from_le_bytes(bits))
    }
}

impl Context {
    /// The bytes that one element of type `element` takes in a dense attribute.
    pub fn dense_element_size(&self, element: Type) -> Option<usize> {
        match self.type_data(element) {
            TypeData::Complex(part) => Some(2 * self.dense_element_size(*part)?),
            _ => Some(self.bit_width(element)?.div_ceil(8).max(1) as usize),
        }
    }

    /// `bytes` holds every element of `ty`, or one for a splat.
    pub fn dense_attr(&self, ty: Type, mut bytes: Vec<u8>) -> Result<Attr> {
        let shape = self.shape(ty).filter(|_| self.has_static_shape(ty));
        let (Some(shape), Some(element_size)) = (shape, self.dense_element_size(self.element_or_self(ty)))
        else {
            let ty = self.show_type(ty);
            return Err(Diagnostic::unplaced(format!(
                "dense elements need a static shape of numbers, not '{ty}'"
            )));
        };
        let full_size =
            element_count(shape).and_then(|count| usize::try_from(count).ok()?.checked_mul(element_size));
        if bytes.len() != element_size && Some(bytes.len()) != full_size {
            let (size, ty) = (bytes.len(), self.show_type(ty));
            return Err(Diagnostic::unplaced(format!("{size} bytes of elements do not fit '{ty}'")));
        }
        if bytes.chunks(element_size).all(|element| element == &bytes[..element_size]) {
            bytes.truncate(element_size);
        }
        Ok(self.intern_attr(AttrData::Dense(DenseElements { ty, element_size, bytes: bytes.into() })))
    }

    /// Like [`Context::dense_attr`], from the bits of each element.
    pub fn dense_attr_from_bits(&self, ty: Type, elements: impl IntoIterator<Item = u128>) -> Result<Attr> {
        let element = self.element_or_self(ty);
        let size = self.dense_element_size(element).unwrap_or(1);
        let mask =
            self.bit_width(element).and_then(|width| 1u128.checked_shl(width)).unwrap_or(0).wrapping_sub(1);
        let encode =
            |bits: u128| (bits & mask).to_le_bytes().into_iter().chain(std::iter::repeat(0)).take(size);
        self.dense_attr(ty, elements.into_iter().flat_map(encode).collect())
    }
}
