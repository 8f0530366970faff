//! Buffers that stay in use where no SSA value shows it: they are put in a memref of memrefs and fetched later.

use shakedown_core::{Attr, OpKind, Type, Value};

use super::relays::yielding;
use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op, require};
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

    /// Puts a hidden buffer on a shelf, which may be a global or be copied, and fetches it once it seems dead.
    pub fn kept_buffer(&mut self) -> Step {
        require(!self.scope.is_unordered)?;
        self.require_room(1)?;
        let (hidden, place) = (self.hide(false), self.index(0));
        let form = self.static_form(Carrier::Buffer, &[1], hidden.buffer.form.ty);
        let mut shelf = if self.draw.one_in(3) {
            let name = self.new_name("shelf");
            let global =
                op(OpKind::MemRefGlobal).attr("sym_name", name).attr("type", self.cx.type_attr(form.ty));
            let private = self.cx.string_attr("private");
            self.emit_symbol(global.attr("sym_visibility", private).attr("initial_value", Attr::UNIT));
            let get = |this: &mut Self| {
                let get = op(OpKind::MemRefGetGlobal).attr("name", this.cx.symbol_ref_attr(&[name]));
                Item::new(get.value(this, form.ty), form)
            };
            self.call_new("keep", &[hidden.buffer], &[], |this, given| {
                let (shelf, place) = (get(this), this.index(0));
                this.put_on_shelf(given[0], shelf, place);
                Vec::new()
            });
            get(self)
        } else {
            let shelf = self.allocate(OpKind::MemRefAlloca, form);
            self.put_on_shelf(hidden.buffer, shelf, place);
            shelf
        };
        if self.draw.one_in(3) {
            let copy = self.allocate(OpKind::MemRefAlloca, form);
            op(OpKind::MemRefCopy).operand(shelf.value).operand(copy.value).emit(self);
            shelf = copy;
        }
        self.pass_time(Some(hidden));
        let fetched = self.read_at(shelf, &[place]);
        self.consume(Item::new(fetched, hidden.buffer.form))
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
        self.put_on_shelf(buffer, shelf, place);
        buffer.value
    }

    fn put_on_shelf(&mut self, buffer: Item, shelf: Item, place: Value) {
        let given = [buffer, shelf, Item::new(place, self.form(Type::INDEX, &[]))];
        let store = |this: &mut Self, given: &[Item]| {
            op(OpKind::MemRefStore).operands(given.iter().map(|item| item.value)).emit(this);
            Vec::new()
        };
        if self.maybe(Feature::Calls, |this| Some(this.call_new("keep", &given, &[], store))).is_none() {
            store(self, &given);
        }
    }

    fn converted(&mut self, index: Value, ty: Type) -> Option<Value> {
        self.cx.is_integer(ty).then(|| op(OpKind::ArithIndexCast).operand(index).value(self, ty))
    }
}
