//! Slices and subviews: strided, overlapping, rank-reducing, and in matching extract and insert pairs.

use shakedown_core::ir::{MixedList, Slice};
use shakedown_core::types::{Strided, add_sizes, multiply_sizes};
use shakedown_core::{Mixed, OpKind, Shape};

use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pool::Item;

/// A part of a value.
pub(super) struct Part {
    pub slice: Slice,
    /// The sizes at run time, one for each dimension of the whole.
    pub sizes: Shape,
    /// A dimension of size 1 that the part's type leaves out.
    pub dropped: Option<usize>,
}

impl Part {
    /// The entries of `list` for the dimensions that the part keeps.
    fn kept(&self, list: &[i64]) -> Shape {
        let entries = list.iter().enumerate();
        entries.filter(|&(dimension, _)| Some(dimension) != self.dropped).map(|(_, &entry)| entry).collect()
    }
}

impl Generator<'_> {
    pub fn slice(&mut self) -> Step {
        let whole = self.source(Self::is_sliceable)?;
        let part = self.some_part(whole.form);
        self.extract_part(whole, &part);
        Some(())
    }

    /// A slice of a tensor that shows one row many times, by a stride of zero.
    pub fn repeating_slice(&mut self) -> Step {
        let whole = self.source(|this, form| this.is_sliceable(form) && this.cx.is_tensor(form.ty))?;
        let mut part = self.some_part(whole.form);
        let dimension = part.sizes.iter().position(|&size| size > 1)?;
        part.slice.strides[dimension] = self.mixed(0);
        let piece = self.extract_part(whole, &part);
        if self.draw.flip() {
            self.write_element(piece);
        }
        Some(())
    }

    /// Overwrites a part of a value with another value, which may itself be a part of the first.
    pub fn overwrite_slice(&mut self) -> Step {
        let whole = self.destination(Self::is_sliceable)?;
        let part = self.some_part(whole.form);
        let form = self.part_form(whole.form, &part);
        let source = if self.cx.is_tensor(form.ty) && self.draw.one_in(3) {
            let other = self.moved_part(whole.form, &part);
            self.extract_part(whole, &other)
        } else {
            self.obtain_apart(form, whole)
        };
        self.insert_part(source, whole, &part);
        Some(())
    }

    pub fn slice_pair(&mut self) -> Step {
        let whole = self.destination(Self::is_sliceable)?;
        self.update_through_slice(whole).map(drop)
    }

    /// Takes a part out, changes it and puts it back: mostly where it was, and into the same value.
    pub fn update_through_slice(&mut self, whole: Item) -> Option<Item> {
        require(self.is_sliceable(whole.form))?;
        let mut part = self.some_part(whole.form);
        let piece = self.extract_part(whole, &part);
        let piece = if self.draw.flip() { self.write_element(piece) } else { self.update(piece) };
        if self.cx.is_memref(whole.form.ty) {
            return Some(whole);
        }
        let mut target = whole;
        match self.draw.below(8) {
            0 => part = self.moved_part(whole.form, &part),
            1 => target = self.obtain(whole.form),
            2 => target = self.write_element(whole),
            3 => drop(self.read()),
            _ => {}
        }
        Some(self.insert_part(piece, target, &part))
    }

    /// Builds a tensor from two computed halves, as tiling does.
    pub fn tile(&mut self) -> Step {
        let form = self.new_form(Carrier::Tensor);
        let sizes = self.sizes(form);
        let rows = *sizes.first()?;
        let cut = self.draw.within(1..=rows);
        let mut whole = self.blank(form);
        for (offset, count) in [(0, cut), (cut, rows - cut)].into_iter().filter(|&(_, count)| count > 0) {
            let part = self.rows(form, Mixed::Static(offset), count);
            let piece_form = self.part_form(form, &part);
            let piece = if self.draw.flip() { self.fresh(piece_form) } else { self.obtain(piece_form) };
            let piece = self.maybe(Feature::Relays, |this| Some(this.relay(piece))).unwrap_or(piece);
            whole = self.insert_part(piece, whole, &part);
            // The first half alone must not be read.
            self.frame.pool.pop();
        }
        self.keep(whole);
        Some(())
    }

    /// A part of some larger value that fits `form`.
    pub fn part_like(&mut self, form: Form) -> Option<Item> {
        let sizes = self.sizes(form);
        require(self.is_sliceable(form))?;
        let whole = self.pick(|this, item| {
            let outer = this.sizes(item.form);
            let holds =
                outer.len() == sizes.len() && outer.iter().zip(sizes).all(|(outer, inner)| outer >= inner);
            holds && this.carrier_of(item.form) == this.carrier_of(form) && this.is_regular(item.form)
        })?;
        let slice = self.place(whole.form, sizes, sizes.iter().copied().map(Mixed::Static).collect());
        let part = Part { slice, sizes: sizes.into(), dropped: None };
        self.fits(self.part_form(whole.form, &part), form).then(|| self.extract_part(whole, &part))
    }

    /// A value like `form` to be read while `written` is written. Buffers then must not overlap.
    pub fn obtain_apart(&mut self, form: Form, written: Item) -> Item {
        if !self.cx.is_memref(form.ty) {
            return self.obtain(form);
        }
        let found = self.pick(|this, item| {
            let is_apart = item.origin.is_some() && written.origin.is_some() && item.origin != written.origin;
            let is_alike = item.form.extent == form.extent && this.element(item.form) == this.element(form);
            is_apart && is_alike && this.cx.is_memref(item.form.ty) && this.is_regular(item.form)
        });
        found.unwrap_or_else(|| self.fresh(self.exact(form)))
    }

    /// `count` whole rows from `offset` on.
    pub(super) fn rows(&self, whole: Form, offset: Mixed, count: i64) -> Part {
        let mut sizes = Shape::from_slice(self.sizes(whole));
        let mut offsets = MixedList::from_elem(Mixed::Static(0), sizes.len());
        (offsets[0], sizes[0]) = (offset, count);
        let strides = MixedList::from_elem(Mixed::Static(1), sizes.len());
        let slice = Slice { offsets, sizes: sizes.iter().copied().map(Mixed::Static).collect(), strides };
        Part { slice, sizes, dropped: None }
    }

    pub(super) fn extract_part(&mut self, whole: Item, part: &Part) -> Item {
        let form = self.part_form(whole.form, part);
        let kind =
            if self.cx.is_tensor(form.ty) { OpKind::TensorExtractSlice } else { OpKind::MemRefSubview };
        let slice = part.slice.for_subview(self.cx, whole.form.ty, form.ty);
        let value = op(kind).operand(whole.value).slice(self.cx, &slice).value(self, form.ty);
        self.keep_view(value, form, whole)
    }

    pub(super) fn part_form(&self, whole: Form, part: &Part) -> Form {
        let mut ty = self.reshaped(whole.ty, Some(&part.kept(&Mixed::statics(&part.slice.sizes))));
        if let Some(layout) = self.cx.strided_layout(whole.ty) {
            let scaled = |list: &[Mixed]| -> Shape {
                list.iter()
                    .zip(&layout.strides)
                    .map(|(entry, &stride)| multiply_sizes(entry.or_dynamic(), stride))
                    .collect()
            };
            let offset = scaled(&part.slice.offsets).into_iter().fold(layout.offset, add_sizes);
            ty = self.with_layout(ty, Strided { offset, strides: part.kept(&scaled(&part.slice.strides)) });
        }
        Form { ty, extent: self.form(ty, &part.kept(&part.sizes)).extent, ..whole }
    }

    pub fn is_sliceable(&self, form: Form) -> bool {
        self.is_regular(form) && !self.sizes(form).is_empty()
    }

    pub(super) fn insert_part(&mut self, source: Item, whole: Item, part: &Part) -> Item {
        if self.cx.is_memref(whole.form.ty) {
            let target = self.extract_part(whole, part);
            op(OpKind::MemRefCopy).operand(source.value).operand(target.value).emit(self);
            return whole;
        }
        let insert = op(OpKind::TensorInsertSlice).operand(source.value).operand(whole.value);
        self.emit_update(insert.slice(self.cx, &part.slice), whole)
    }

    /// A part with the sizes of `part`, in any place.
    pub(super) fn moved_part(&mut self, whole: Form, part: &Part) -> Part {
        let slice = self.place(whole, &part.sizes, part.slice.sizes.clone());
        Part { slice, sizes: part.sizes.clone(), ..*part }
    }

    pub(super) fn some_part(&mut self, whole: Form) -> Part {
        let sizes: Shape = self.sizes(whole).iter().map(|&size| self.draw.within(1..=size)).collect();
        let spelled: MixedList = sizes.iter().map(|&size| self.mixed(size)).collect();
        let unit = spelled.iter().position(|&size| size == Mixed::Static(1));
        let dropped = self.maybe(Feature::RankReduction, |_| unit);
        Part { slice: self.place(whole, &sizes, spelled), sizes, dropped }
    }

    /// Offsets and strides that keep a part with these sizes inside `whole`.
    fn place(&mut self, whole: Form, sizes: &[i64], spelled: MixedList) -> Slice {
        let mut slice = Slice { offsets: MixedList::new(), sizes: spelled, strides: MixedList::new() };
        for (&outer, &size) in self.sizes(whole).iter().zip(sizes) {
            let stride = if 2 * (size - 1) < outer && self.wants(Feature::Strides) { 2 } else { 1 };
            let room = outer - stride * (size - 1);
            let offset = if self.draw.one_in(3) {
                Mixed::Dynamic(self.index_below(room))
            } else {
                Mixed::Static(self.draw.within(0..=room - 1))
            };
            slice.offsets.push(offset);
            slice.strides.push(if self.draw.one_in(4) { self.mixed(stride) } else { Mixed::Static(stride) });
        }
        slice
    }
}
