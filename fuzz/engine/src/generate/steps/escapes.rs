//! Buffers that stay in use where no SSA value shows it: they are put in a memref of memrefs and fetched later.

use shakedown_core::{OpKind, Type, Value};

use super::relays::yielding;
use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

impl Generator<'_> {
    /// Shelves a new buffer, here or in each run of a region, and reads what is on the shelf afterwards.
    pub fn shelved_buffers(&mut self) -> Step {
        let count = self.draw.within(1..=2);
        self.require_room(count)?;
        // Memory cannot own a buffer, so deallocation may refuse this.
        self.risks |= Risks::FREES;
        let form = self.static_form(Carrier::Buffer, self.swarm.sizes, self.swarm.element);
        let shelf_form = self.static_form(Carrier::Buffer, &[count], form.ty);
        let mut shelf = self.allocate(OpKind::MemRefAlloca, shelf_form);
        let mut in_reach = None;
        if count > 1 {
            let body = self.region(count, &[Type::INDEX], |this, counter| {
                this.shelve(form, shelf, counter[0]);
                op(OpKind::ScfYield)
            });
            self.counted_loop(count).region(body).emit(self);
        } else if self.draw.one_in(3) {
            let body = self.region(1, &[], |this, _| {
                let (inner, place) = (this.allocate(OpKind::MemRefAlloc, shelf_form), this.index(0));
                this.shelve(form, inner, place);
                // What the region has shelved leaves it in a copy, or with its shelf.
                if this.draw.flip() {
                    op(OpKind::MemRefCopy).operand(inner.value).operand(shelf.value).emit(this);
                    return yielding(shelf.value);
                }
                yielding(this.relay(inner).value)
            });
            shelf.value = op(OpKind::ScfExecuteRegion).region(body).value(self, shelf_form.ty);
        } else if self.draw.flip() {
            let place = self.index(0);
            let body = self.region(1, &[], |this, _| {
                this.shelve(form, shelf, place);
                op(OpKind::MemRefAllocaScopeReturn)
            });
            op(OpKind::MemRefAllocaScope).region(body).emit(self);
        } else {
            let place = self.index(0);
            in_reach = Some(self.shelve(form, shelf, place));
        }
        for place in 0..count {
            let fetched =
                op(OpKind::MemRefLoad).operand(shelf.value).operand(self.index(place)).value(self, form.ty);
            self.consume(Item::new(fetched, form));
        }
        if let Some(buffer) = in_reach.filter(|_| self.draw.flip()) {
            op(OpKind::MemRefDealloc).operand(buffer).emit(self);
        }
        Some(())
    }

    /// Puts a new buffer on the shelf, perhaps through a callee.
    fn shelve(&mut self, form: Form, shelf: Item, place: Value) -> Value {
        let buffer = self.allocate(OpKind::MemRefAlloc, form);
        self.initialize(buffer);
        // This tells the buffers of two iterations apart.
        if let Some(mark) = self.converted(place, self.element(form)) {
            op(OpKind::MemRefStore)
                .operand(mark)
                .operand(buffer.value)
                .operands(self.indices_into(form))
                .emit(self);
        }
        let shelf = self.maybe(Feature::Relays, |this| Some(this.relay(shelf))).unwrap_or(shelf);
        let operands = [buffer.value, shelf.value, place];
        let by_callee = self.maybe(Feature::Calls, |this| {
            let (name, forms) = (this.new_name("keep"), [form, shelf.form, this.form(Type::INDEX, &[])]);
            let body = this.function_body(
                this.scope_of(this.scope.block),
                OpKind::FuncReturn,
                &forms,
                &[],
                |this| {
                    op(OpKind::MemRefStore).operands(this.ir.arguments(this.frame.entry)).emit(this);
                    op(OpKind::FuncReturn)
                },
            );
            this.define(name, body, &[], false);
            Some(this.any_call_of(name, &operands, &[]))
        });
        by_callee.unwrap_or_else(|| op(OpKind::MemRefStore).operands(operands)).emit(self);
        buffer.value
    }

    fn converted(&mut self, index: Value, ty: Type) -> Option<Value> {
        self.cx.is_integer(ty).then(|| op(OpKind::ArithIndexCast).operand(index).value(self, ty))
    }
}
