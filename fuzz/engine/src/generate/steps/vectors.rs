//! Vector reads and writes of tensors and buffers: whole, partial, out of bounds, transposed and masked.

use shakedown_core::affine::AffineMap;
use shakedown_core::ir::Values;
use shakedown_core::{Mixed, NewOp, OpKind, Point, Shape, Type, Value};

use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pool::Item;

/// The elements that one transfer touches.
struct Window {
    indices: Values,
    /// The dimension of the tensor or buffer that each dimension of the vector runs along.
    dimensions: Vec<usize>,
    lanes: Shape,
    is_in_bounds: bool,
}

impl Generator<'_> {
    pub fn transfer(&mut self) -> Step {
        if self.draw.flip() {
            let destination = self.destination(Self::is_transferable)?;
            return self.transfer_into(destination).map(drop);
        }
        let source = self.source(Self::is_transferable)?;
        let window = self.window(source.form);
        let vector = self.read_window(source, &window);
        self.keep_scalar(vector);
        self.reduce_to_scalar(vector)
    }

    pub fn transfer_into(&mut self, destination: Item) -> Option<Item> {
        require(self.is_transferable(destination.form))?;
        let window = self.window(destination.form);
        let ty = self.vector_type(&window.lanes, self.element(destination.form));
        let vector = if self.draw.one_in(3) {
            let old = self.read_window(destination, &window);
            self.sum(old, old)
        } else {
            self.vector(ty)
        };
        Some(self.write_window(vector, destination, &window))
    }

    /// Reads a window, and writes it back changed.
    pub fn transfer_within(&mut self, item: Item) -> Option<Item> {
        require(self.is_transferable(item.form))?;
        let window = self.window(item.form);
        let old = self.read_window(item, &window);
        let new = self.sum(old, old);
        Some(self.write_window(new, item, &window))
    }

    /// Two transfers with mostly the same window: a copy, a write that is read again, or two writes.
    pub fn transfer_pair(&mut self) -> Step {
        let first = self.destination(Self::is_transferable)?;
        let window = self.window(first.form);
        let ty = self.vector_type(&window.lanes, self.element(first.form));
        if self.draw.flip() {
            let (vector, destination) = (self.read_window(first, &window), self.obtain(first.form));
            self.write_window(vector, destination, &window);
            return Some(());
        }
        let vector = self.vector(ty);
        let written = self.write_window(vector, first, &window);
        let window = if self.draw.one_in(4) { self.window(first.form) } else { window };
        let vector = if self.draw.one_in(3) {
            let other = self.vector(self.vector_type(&window.lanes, self.element(first.form)));
            self.write_window(other, written, &window);
            return Some(());
        } else {
            self.read_window(written, &window)
        };
        self.keep_scalar(vector);
        Some(())
    }

    pub fn read_whole(&mut self, source: Item) -> Value {
        let lanes = Shape::from(self.sizes(source.form));
        let indices = lanes.iter().map(|_| self.index(0)).collect();
        let window = Window { indices, dimensions: (0..lanes.len()).collect(), lanes, is_in_bounds: true };
        let ty = self.vector_type(&window.lanes, self.element(source.form));
        self.transfer_read(source, &window).value(self, ty)
    }

    /// `vector.load` of a row of a buffer, and `vector.store` of it changed.
    pub fn load_and_store(&mut self) -> Step {
        let buffer = self.pick_shaped(Carrier::Buffer, |this, form| {
            this.is_transferable(form) && !this.has_layout(form.ty)
        })?;
        let (indices, ty) = self.last_row(buffer.form);
        let row = op(OpKind::VectorLoad).operand(buffer.value).operands(&indices).value(self, ty);
        let inserted = op(OpKind::VectorInsert).operand(self.scalar(self.element(buffer.form))).operand(row);
        let row = inserted.mixed(self.cx, "static_position", &[Mixed::Static(0)]).value(self, ty);
        if !buffer.form.is_read_only {
            op(OpKind::VectorStore).operand(row).operand(buffer.value).operands(indices).emit(self);
        }
        self.reduce_to_scalar(row)
    }

    pub fn gather_lanes(&mut self) -> Step {
        let source = self.source(|this, form| this.is_transferable(form) && !this.has_layout(form.ty))?;
        let (indices, ty) = self.last_row(source.form);
        let lanes = self.cx.shape(ty)?;
        let offsets_type = self.vector_type(lanes, Type::I32);
        let offsets = self.cx.dense_attr_from_bits(offsets_type, (0..lanes[0] as u128).rev()).ok()?;
        let gather = op(OpKind::VectorGather)
            .operand(source.value)
            .operands(indices)
            .operand(self.constant(offsets, offsets_type));
        let gathered = gather.operand(self.mask(lanes)).operand(self.vector(ty)).value(self, ty);
        self.reduce_to_scalar(gathered)
    }

    /// A `vector.mask` that holds no op, and hands on a value from outside.
    pub fn empty_mask(&mut self) -> Step {
        let item = self.source(|_, _| true)?;
        let body = self.region(1, &[], |_, _| op(OpKind::VectorYield).operand(item.value));
        op(OpKind::VectorMask).operand(self.mask(&[2])).region(body).keep_all(self, &[item.form]);
        Some(())
    }

    fn is_transferable(&self, form: Form) -> bool {
        self.is_numeric(form) && !self.sizes(form).is_empty()
    }

    fn vector(&mut self, ty: Type) -> Value {
        match self.pick(|_, item| item.form.ty == ty) {
            Some(item) if self.draw.flip() => item.value,
            _ if self.draw.flip() => {
                op(OpKind::VectorBroadcast).operand(self.scalar(self.cx.element_or_self(ty))).value(self, ty)
            }
            _ => op(OpKind::ArithConstant).attr("value", self.dense_elements(ty)).value(self, ty),
        }
    }

    /// Keeps a scalar that depends on `vector`.
    pub(super) fn reduce_to_scalar(&mut self, vector: Value) -> Step {
        let ty = self.ir.type_of(vector);
        let (lanes, element) = (self.cx.shape(ty)?, self.cx.element_or_self(ty));
        let scalar = if lanes.len() == 1 && self.cx.is_integer(element) && self.draw.flip() {
            op(OpKind::VectorReduction)
                .operand(vector)
                .attr("kind", self.cx.dialect_attr("vector.kind", "add"))
        } else {
            let position: Vec<Mixed> =
                lanes.iter().map(|&size| Mixed::Static(self.draw.within(0..=size - 1))).collect();
            op(OpKind::VectorExtract).operand(vector).mixed(self.cx, "static_position", &position)
        };
        scalar.keep(self, self.form(element, &[]));
        Some(())
    }

    /// The start of some row, and the type of a vector that holds it.
    fn last_row(&mut self, form: Form) -> (Values, Type) {
        let mut indices = self.indices_into(form);
        let last = indices.len() - 1;
        indices[last] = self.index(0);
        (indices, self.vector_type(&self.sizes(form)[last..], self.element(form)))
    }

    fn window(&mut self, form: Form) -> Window {
        let sizes = self.sizes(form);
        let mut dimensions: Vec<usize> = (self.draw.below(sizes.len())..sizes.len()).collect();
        if self.draw.one_in(4) {
            dimensions.reverse();
        }
        let (is_whole, is_in_bounds) = (self.draw.one_in(3), !self.draw.one_in(4));
        let mut extents = Shape::from_elem(1, sizes.len());
        for &dimension in &dimensions {
            extents[dimension] =
                if is_whole { sizes[dimension] } else { self.draw.within(1..=sizes[dimension]) };
        }
        let start = |(&size, &extent): (&i64, &i64)| {
            self.index_below(if is_in_bounds { size - extent + 1 } else { size })
        };
        let indices = sizes.iter().zip(&extents).map(start).collect();
        Window {
            indices,
            lanes: dimensions.iter().map(|&dimension| extents[dimension]).collect(),
            dimensions,
            is_in_bounds,
        }
    }

    fn write_window(&mut self, vector: Value, destination: Item, window: &Window) -> Item {
        let write = op(OpKind::VectorTransferWrite)
            .operand(vector)
            .operand(destination.value)
            .operands(&window.indices);
        let write = self.with_window(write, destination.form, window);
        let result = self.cx.is_tensor(destination.form.ty).then_some(destination.form.ty);
        let write = self.masked(write, window, result);
        self.emit_update(write, destination)
    }

    fn read_window(&mut self, source: Item, window: &Window) -> Value {
        let ty = self.vector_type(&window.lanes, self.element(source.form));
        let read = self.transfer_read(source, window);
        self.masked(read, window, Some(ty)).value(self, ty)
    }

    fn transfer_read(&mut self, source: Item, window: &Window) -> NewOp {
        let padding = self.number(0, self.element(source.form));
        let read =
            op(OpKind::VectorTransferRead).operand(source.value).operands(&window.indices).operand(padding);
        self.with_window(read, source.form, window)
    }

    fn with_window(&self, transfer: NewOp, form: Form, window: &Window) -> NewOp {
        let map = AffineMap::selecting(self.sizes(form).len(), window.dimensions.iter().copied());
        let in_bounds = window.lanes.iter().map(|_| self.cx.bool_attr(window.is_in_bounds));
        transfer
            .attr("permutation_map", self.cx.map_attr(map))
            .attr("in_bounds", self.cx.array_attr(in_bounds))
    }

    /// `transfer`, perhaps with a mask as its last operand, or in a `vector.mask`. The op that is given
    /// back still lacks its `result`.
    fn masked(&mut self, transfer: NewOp, window: &Window, result: Option<Type>) -> NewOp {
        // A mask has its dimensions in the order of the tensor or buffer.
        let mut lanes = window.lanes.clone();
        if !window.dimensions.is_sorted() {
            lanes.reverse();
        }
        let mask = self.maybe(Feature::Masks, |this| {
            (lanes.len() == 1 || this.is_for_optimizers()).then(|| this.mask(&lanes))
        });
        let Some(mask) = mask else { return transfer };
        // The runner's usual lowering does not take `vector.mask` apart.
        if !(self.is_hostile() || self.is_for_optimizers()) || self.draw.flip() {
            return transfer.operand(mask);
        }
        self.under_mask(transfer, mask, result)
    }

    /// A `vector.mask` around `masked`. It still lacks its `result`.
    pub(super) fn under_mask(&mut self, masked: NewOp, mask: Value, result: Option<Type>) -> NewOp {
        let (region, block) = self.ir.new_region_with_block([]);
        let inner = self.emit_at(masked.results(result), Point::End(block));
        self.emit_at(op(OpKind::VectorYield).operands(self.ir.results(inner)), Point::End(block));
        op(OpKind::VectorMask).operand(mask).region(region)
    }

    pub(super) fn mask(&mut self, lanes: &[i64]) -> Value {
        let ty = self.vector_type(lanes, Type::I1);
        if self.draw.flip() {
            let counts: Values = lanes.iter().map(|&size| self.index_below(size + 1)).collect();
            return op(OpKind::VectorCreateMask).operands(counts).value(self, ty);
        }
        let mut set: Shape = lanes.iter().map(|&size| self.draw.within(0..=size)).collect();
        // If one is 0, all must be.
        if set.contains(&0) {
            set.fill(0);
        }
        op(OpKind::VectorConstantMask).attr("mask_dim_sizes", self.integer_list(set)).value(self, ty)
    }
}
