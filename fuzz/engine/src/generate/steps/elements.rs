//! Reads and writes of single elements, and the writes that a step can ask for on a given value.

use shakedown_core::{NewOp, OpKind, Type, Value};

use crate::generate::feature::Feature;
use crate::generate::generator::{Emit, Generator, Step, op};
use crate::generate::pool::Item;

impl Generator<'_> {
    pub fn read(&mut self) -> Step {
        let source = self.source(|this, form| this.cx.rank(form.ty).is_some())?;
        let value = self.read_element(source);
        self.keep_scalar(value);
        Some(())
    }

    pub fn write(&mut self) -> Step {
        let destination = self.destination(|this, form| this.cx.rank(form.ty).is_some())?;
        self.write_element(destination);
        Some(())
    }

    /// An element of some value whose elements have the type `element`.
    pub fn read_some(&mut self, element: Type) -> Option<Value> {
        let source = self.pick(|this, item| {
            this.element(item.form) == element
                && this.carrier_of(item.form).is_some()
                && this.is_regular(item.form)
        })?;
        Some(self.read_element(source))
    }

    pub fn read_element(&mut self, source: Item) -> Value {
        let indices = self.indices_into(source.form);
        self.read_at(source, &indices)
    }

    pub fn read_at(&mut self, source: Item, indices: &[Value]) -> Value {
        let kind = if self.cx.is_tensor(source.form.ty) { OpKind::TensorExtract } else { OpKind::MemRefLoad };
        op(kind).operand(source.value).operands(indices).value(self, self.element(source.form))
    }

    /// Overwrites one element, often with a function of its old value, so that a repeated write shows.
    pub fn write_element(&mut self, destination: Item) -> Item {
        let (element, indices) = (self.element(destination.form), self.indices_into(destination.form));
        let mut scalar = self.scalar(element);
        if self.is_number(element) && self.draw.one_in(3) {
            let old = self.read_at(destination, &indices);
            scalar = self.sum(old, scalar);
        }
        self.write_at(scalar, destination, &indices)
    }

    pub fn write_at(&mut self, scalar: Value, destination: Item, indices: &[Value]) -> Item {
        let kind =
            if self.cx.is_tensor(destination.form.ty) { OpKind::TensorInsert } else { OpKind::MemRefStore };
        self.emit_update(op(kind).operand(scalar).operand(destination.value).operands(indices), destination)
    }

    /// Changes `item` by one of the program's kinds of write, if it can be written.
    pub fn update(&mut self, item: Item) -> Item {
        if self.carrier_of(item.form).is_none() || item.form.is_read_only || !self.is_regular(item.form) {
            return item;
        }
        (self.maybe(Feature::SlicePairs, |this| this.update_through_slice(item)))
            .or_else(|| self.maybe(Feature::LinalgGeneric, |this| this.generic_into(item)))
            .or_else(|| self.maybe(Feature::Transfers, |this| this.transfer_into(item)))
            .unwrap_or_else(|| self.write_element(item))
    }

    /// Emits an op that writes to `destination`, and gives the value that then has the new contents.
    pub fn emit_update(&mut self, write: NewOp, destination: Item) -> Item {
        if self.cx.is_tensor(destination.form.ty) {
            let value = write.value(self, destination.form.ty);
            return self.keep(Item { value, is_defined: true, ..destination });
        }
        write.emit(self);
        Item { is_defined: true, ..destination }
    }
}
