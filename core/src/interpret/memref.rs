//! Memrefs as strided views of buffers: making them, and loading, storing and copying through them.
//!
//! A layout map that is not strided is stored row-major. No op can take a view of such a memref, so the
//! program cannot tell.

use super::array::{check_index, check_sizes};
use super::{Array, Buffer, Datum, Machine, Origin, Run, Stop, Trap, Window};
use crate::tables::IdSet;
use crate::types::Strided;
use crate::{Context, DYNAMIC, Op, Shape, Type};

/// Ranked or not, as its type says. A view op changes a clone of its source's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemRef {
    pub buffer: Buffer,
    /// Differs from the buffer's after `memref.view`; elements are then put together from bytes.
    pub element: Type,
    /// How many bytes into the buffer `memref.view` has moved the base.
    pub byte_shift: i64,
    pub offset: i64,
    pub sizes: Shape,
    pub strides: Shape,
}

impl MemRef {
    /// The strides of the identity layout.
    pub fn row_major(sizes: &[i64]) -> Shape {
        let mut strides: Shape = smallvec::smallvec![1; sizes.len()];
        for dim in (1..sizes.len()).rev() {
            strides[dim - 1] = strides[dim].saturating_mul(sizes[dim]);
        }
        strides
    }

    /// The window's part of this memref, with no dimension dropped.
    pub fn subview(&self, window: &Window) -> Run<Self> {
        window.check(&self.sizes)?;
        let strides = self.strides.iter().zip(&window.strides).map(|(a, &b)| a.saturating_mul(b)).collect();
        Ok(Self { offset: self.address(&window.offsets), sizes: window.sizes.clone(), strides, ..*self })
    }

    /// Whether the layout of `ty` finds every element where it is. A stride that no index uses is free.
    pub fn has_layout_of(&self, cx: &Context, ty: Type) -> bool {
        let claimed = match cx.as_memref(ty) {
            Some(memref) if memref.shape.is_some() && memref.layout.is_none() => {
                Some(Strided { offset: 0, strides: Self::row_major(&self.sizes) })
            }
            _ => cx.strided_layout(ty),
        };
        let Some(claimed) = claimed.filter(|_| !self.sizes.contains(&0)) else { return true };
        let holds = |claim: i64, truth: i64| claim == DYNAMIC || claim == truth;
        let mut dims = claimed.strides.iter().zip(&self.strides).zip(&self.sizes);
        holds(claimed.offset, self.offset)
            && dims.all(|((&claim, &truth), &size)| size == 1 || holds(claim, truth))
    }

    /// In elements from the base; not checked against the sizes.
    pub fn address(&self, index: &[i64]) -> i64 {
        let terms = index.iter().zip(&self.strides).map(|(at, &stride)| at.saturating_mul(stride));
        terms.fold(self.offset, i64::saturating_add)
    }
}

impl Machine<'_> {
    /// New, undefined memory with the layout of the memref type `ty`. Where that leaves a choice, it is dense.
    pub fn allocate(&mut self, source: Op, origin: Origin, ty: Type, sizes: &[i64]) -> Run<MemRef> {
        self.allocate_spread(source, origin, ty, sizes, 0)
    }

    /// Like [`Machine::allocate`], but a dynamic offset is `gap`, and dynamic strides leave gaps that wide.
    pub fn allocate_spread(
        &mut self,
        source: Op,
        origin: Origin,
        ty: Type,
        sizes: &[i64],
        gap: i64,
    ) -> Run<MemRef> {
        let claimed =
            self.ir.as_memref(ty).and_then(|memref| memref.layout).and_then(|_| self.ir.strided_layout(ty));
        let layout = match claimed {
            Some(claimed) => choose_layout(claimed, sizes, gap),
            None => Strided { offset: 0, strides: MemRef::row_major(sizes) },
        };
        self.allocate_strided(source, origin, self.ir.element_or_self(ty), sizes, layout)
    }

    /// New, undefined memory that is just large enough for this layout, which has no dynamic part.
    pub fn allocate_strided(
        &mut self,
        source: Op,
        origin: Origin,
        element: Type,
        sizes: &[i64],
        layout: Strided,
    ) -> Run<MemRef> {
        check_sizes(sizes)?;
        let Strided { offset, strides } = layout;
        let reaches = sizes.iter().zip(&strides).map(|(size, &stride)| (size - 1).saturating_mul(stride));
        let first = reaches.clone().map(|reach| reach.min(0)).fold(offset, i64::saturating_add).min(0);
        let last = reaches.map(|reach| reach.max(0)).fold(offset, i64::saturating_add);
        let length = if sizes.contains(&0) { 0 } else { last.saturating_sub(first).saturating_add(1) };
        let buffer = self.new_buffer(source, origin, element, length)?;
        self.memory.buffers[buffer].lead = first.saturating_neg();
        Ok(MemRef { buffer, element, byte_shift: 0, offset, sizes: sizes.into(), strides })
    }

    pub fn load(&mut self, memref: &MemRef, index: &[i64]) -> Run<Datum> {
        check_index(index, &memref.sizes)?;
        if self.is_regrouped(memref) {
            return self.load_regrouped(memref, memref.address(index));
        }
        let Some(bytes) = self.byte_range(memref, index)? else {
            return match self.load_cell(memref.buffer, memref.address(index))? {
                Datum::Undefined if self.ir.is_vector(memref.element) => self.undefined(memref.element),
                element => Ok(element),
            };
        };
        let mut bits = Some(0);
        for address in bytes.rev() {
            let byte = self.load_cell(memref.buffer, address)?.as_bits();
            bits = bits.zip(byte).map(|(high, byte): (u128, u128)| high << 8 | byte);
        }
        Ok(bits.map_or(Datum::Undefined, Datum::from_bits))
    }

    pub fn store(&mut self, memref: &MemRef, index: &[i64], element: Datum) -> Run<()> {
        check_index(index, &memref.sizes)?;
        if self.is_regrouped(memref) {
            return self.store_regrouped(memref, memref.address(index), &element);
        }
        let Some(bytes) = self.byte_range(memref, index)? else {
            return self.store_cell(memref.buffer, memref.address(index), element);
        };
        for (number, address) in bytes.enumerate() {
            let byte = element.as_bits().map(|bits| Datum::from_bits(bits >> (8 * number) & 0xff));
            self.store_cell(memref.buffer, address, byte.unwrap_or_default())?;
        }
        Ok(())
    }

    pub fn load_all(&mut self, memref: &MemRef) -> Run<Array> {
        self.generate(&memref.sizes, |machine, index| machine.load(memref, index))
    }

    pub fn store_all(&mut self, memref: &MemRef, contents: &Array) -> Run<()> {
        let (from, to) = (contents.shape(), &memref.sizes[..]);
        Trap::ShapeMismatch.unless(from == to, format_args!("copies sizes {from:?} to sizes {to:?}"))?;
        let mut elements = contents.elements().iter().cloned();
        self.for_each_index(to, |machine, index| {
            machine.store(memref, index, elements.next().unwrap_or_default())
        })
    }

    /// Traps if it would overwrite a part of its source, since a native copy may go in any order.
    pub fn copy(&mut self, source: &MemRef, target: &MemRef) -> Run<()> {
        let contents = self.load_all(source)?;
        if source.buffer == target.buffer && source.byte_shift == target.byte_shift && source != target {
            self.check_no_overlap(source, target)?;
        }
        self.store_all(target, &contents)
    }

    /// The meaning of `bufferization.to_tensor`: the contents as they are now.
    pub fn memref_to_tensor(&mut self, memref: &MemRef) -> Run<Datum> {
        self.memory.buffers[memref.buffer].backs_a_tensor = true;
        Ok(self.load_all(memref)?.into())
    }

    /// The meaning of `bufferization.to_buffer`: memory of the type `ty` that holds the tensor's contents.
    pub fn tensor_to_memref(&mut self, op: Op, tensor: &Array, ty: Type, is_read_only: bool) -> Run<Datum> {
        let memref = self.allocate(op, Origin::Tensor, ty, tensor.shape())?;
        self.store_all(&memref, tensor)?;
        if is_read_only {
            self.make_read_only(memref.buffer);
        }
        Ok(memref.into())
    }

    fn check_no_overlap(&mut self, source: &MemRef, target: &MemRef) -> Run<()> {
        let mut overwritten = IdSet::default();
        self.for_each_index(&source.sizes, |_, index| {
            overwritten
                .extend(Some(target.address(index)).filter(|&address| address != source.address(index)));
            Ok(())
        })?;
        self.for_each_index(&source.sizes, |_, index| {
            let is_intact = !overwritten.contains(&source.address(index));
            Trap::OverlappingCopy.unless(is_intact, "the target of a copy overlaps its source")
        })
    }

    /// The bytes of an element that is seen through `memref.view`; `None` for an ordinary one.
    pub(super) fn byte_range(&self, memref: &MemRef, index: &[i64]) -> Run<Option<std::ops::Range<i64>>> {
        let stored = self.buffer(memref.buffer).element;
        if stored == memref.element && memref.byte_shift == 0 {
            return Ok(None);
        }
        let size = super::byte_size(self.ir, memref.element).filter(|_| stored == Type::I8);
        let size = size.ok_or_else(|| Stop::unsupported("a view of bytes as anything but scalars"))?;
        let start = memref.address(index).saturating_mul(size).saturating_add(memref.byte_shift);
        Ok(Some(start..start.saturating_add(size)))
    }
}

/// Fills in the dynamic parts of `layout` so that no two elements share a cell.
fn choose_layout(mut layout: Strided, sizes: &[i64], gap: i64) -> Strided {
    let span = |stride: i64, size: i64| stride.saturating_abs().saturating_mul(size.saturating_sub(1).max(0));
    let fixed = layout.strides.iter().zip(sizes).filter(|(stride, _)| **stride != DYNAMIC);
    let mut extent = fixed.map(|(&stride, &size)| span(stride, size)).fold(1, i64::saturating_add);
    for (stride, &size) in
        layout.strides.iter_mut().zip(sizes).rev().filter(|(stride, _)| **stride == DYNAMIC)
    {
        *stride = extent.saturating_add(gap);
        extent = extent.saturating_add(span(*stride, size));
    }
    if layout.offset == DYNAMIC {
        layout.offset = gap;
    }
    layout
}
