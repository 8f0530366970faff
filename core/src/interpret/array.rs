//! Tensors and vectors as row-major lists of elements, slices of them, and loops over their indices.
//!
//! Whatever makes or visits many elements goes through the [`Machine`], which charges for them.

use smallvec::smallvec;

use super::{Datum, Machine, Run, Trap};
use crate::Shape;
use crate::types::element_count;

/// Has exactly as many elements as its shape says.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Shape,
    elements: Vec<Datum>,
}

/// The offsets, sizes and strides of a slice at run time, one of each for every dimension of its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub offsets: Shape,
    pub sizes: Shape,
    pub strides: Shape,
}

impl Array {
    pub fn new(shape: &[i64], elements: Vec<Datum>) -> Run<Self> {
        let count = elements.len();
        let fits = element_count(shape) == Some(count as i64);
        Trap::ShapeMismatch.unless(fits, format_args!("{count} elements do not make the shape {shape:?}"))?;
        Ok(Self { shape: shape.into(), elements })
    }

    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    pub fn elements(&self) -> &[Datum] {
        &self.elements
    }

    pub fn elements_mut(&mut self) -> &mut [Datum] {
        &mut self.elements
    }

    pub fn get(&self, index: &[i64]) -> Run<&Datum> {
        Ok(&self.elements[self.position(index)?])
    }

    pub fn set(&mut self, index: &[i64], element: Datum) -> Run<()> {
        let position = self.position(index)?;
        self.elements[position] = element;
        Ok(())
    }

    /// The same elements in the same order.
    pub fn reshaped(&self, shape: &[i64]) -> Run<Self> {
        Self::new(shape, self.elements.clone())
    }

    /// Where `index` is among the elements.
    pub fn position(&self, index: &[i64]) -> Run<usize> {
        check_index(index, &self.shape)?;
        Ok(index.iter().zip(&self.shape).fold(0, |position, (&at, &size)| position * size + at) as usize)
    }
}

impl Window {
    /// With unit strides.
    pub fn new(offsets: &[i64], sizes: &[i64]) -> Self {
        Self { offsets: offsets.into(), sizes: sizes.into(), strides: smallvec![1; sizes.len()] }
    }

    /// The index in the source of the window's element `index`.
    pub fn source_index(&self, index: &[i64]) -> Shape {
        let dims = index.iter().zip(&self.offsets).zip(&self.strides);
        dims.map(|((&at, &offset), &stride)| at.saturating_mul(stride).saturating_add(offset)).collect()
    }

    /// Traps unless the window's elements all lie in `shape`.
    pub fn check(&self, shape: &[i64]) -> Run<()> {
        check_sizes(&self.sizes)?;
        if self.sizes.contains(&0) {
            return Ok(());
        }
        let last: Shape = self.sizes.iter().map(|size| size - 1).collect();
        check_index(&self.offsets, shape)?;
        check_index(&self.source_index(&last), shape)
    }
}

impl Machine<'_> {
    pub fn filled(&mut self, shape: &[i64], element: Datum) -> Run<Array> {
        let count = self.reserve(shape)?;
        Array::new(shape, vec![element; count])
    }

    /// Asks for the elements in row-major order.
    pub fn generate(
        &mut self,
        shape: &[i64],
        mut element: impl FnMut(&mut Self, &[i64]) -> Run<Datum>,
    ) -> Run<Array> {
        let mut elements = Vec::with_capacity(self.reserve(shape)?);
        self.for_each_index(shape, |machine, index| {
            elements.push(element(machine, index)?);
            Ok(())
        })?;
        Array::new(shape, elements)
    }

    /// Visits the indices of `shape` in row-major order: one for rank 0, none if a size is 0.
    pub fn for_each_index(
        &mut self,
        shape: &[i64],
        mut visit: impl FnMut(&mut Self, &[i64]) -> Run<()>,
    ) -> Run<()> {
        check_sizes(shape)?;
        let mut index: Shape = smallvec![0; shape.len()];
        let mut has_more = !shape.contains(&0);
        while has_more {
            self.burn(1)?;
            visit(self, &index)?;
            has_more = advance(&mut index, shape);
        }
        Ok(())
    }

    /// The result has the window's sizes; reshape it to drop unit dimensions.
    pub fn extract_slice(&mut self, source: &Array, window: &Window) -> Run<Array> {
        window.check(source.shape())?;
        self.generate(&window.sizes, |_, index| source.get(&window.source_index(index)).cloned())
    }

    /// `source` has the window's sizes, but for unit dimensions.
    pub fn insert_slice(&mut self, source: &Array, dest: &mut Array, window: &Window) -> Run<()> {
        window.check(dest.shape())?;
        let mut elements = source.elements().iter().cloned();
        self.for_each_index(&window.sizes, |_, index| {
            dest.set(&window.source_index(index), elements.next().unwrap_or_default())
        })
    }

    /// An element of a tensor, vector or memref. A scalar is its own element at every index.
    pub fn read(&mut self, container: &Datum, index: &[i64]) -> Run<Datum> {
        match container {
            Datum::Array(array) => array.get(index).cloned(),
            Datum::MemRef(memref) => self.load(memref, index),
            scalar => Ok(scalar.clone()),
        }
    }

    /// Stores through a memref, or changes the caller's own copy of a tensor or vector.
    pub fn write(&mut self, container: &mut Datum, index: &[i64], element: Datum) -> Run<()> {
        match container {
            Datum::MemRef(memref) => self.store(memref, index, element),
            _ => container.array_mut()?.set(index, element),
        }
    }
}

pub(super) fn check_index(index: &[i64], shape: &[i64]) -> Run<()> {
    let fits =
        index.len() == shape.len() && index.iter().zip(shape).all(|(at, &size)| (0..size).contains(at));
    Trap::OutOfBounds.unless(fits, format_args!("the index {index:?} is outside the sizes {shape:?}"))
}

pub(super) fn check_sizes(shape: &[i64]) -> Run<()> {
    Trap::ShapeMismatch
        .unless(shape.iter().all(|&size| size >= 0), format_args!("negative size in {shape:?}"))
}

/// Steps to the next index in row-major order; false after the last.
fn advance(index: &mut [i64], shape: &[i64]) -> bool {
    for (at, &size) in index.iter_mut().zip(shape).rev() {
        *at += 1;
        if *at < size {
            return true;
        }
        *at = 0;
    }
    false
}
