//! Tensors and buffers whose elements all differ, so that a wrong subscript shows, and further ways to reach them.

use shakedown_core::ir::Values;
use shakedown_core::types::Strided;
use shakedown_core::{Attr, OpKind, Type, Value};

use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form, Lifetime};
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

impl Generator<'_> {
    /// A new global buffer of this static form.
    pub fn distinct_global(&mut self, form: Form, is_mutable: bool) -> Value {
        let (name, ty) = (self.new_name("g"), self.tensor_type(self.sizes(form), self.element(form)));
        let global = op(OpKind::MemRefGlobal)
            .attr("sym_name", name)
            .attr("sym_visibility", self.cx.string_attr("private"))
            .attr("type", self.cx.type_attr(form.ty))
            .attr("initial_value", self.dense_elements(ty))
            .attr("constant", (!is_mutable).then_some(Attr::UNIT));
        self.emit_symbol(global);
        op(OpKind::MemRefGetGlobal).attr("name", self.cx.symbol_ref_attr(&[name])).value(self, form.ty)
    }

    /// A buffer that is an argument, a global or new.
    pub(super) fn any_buffer(&mut self, form: Form) -> Item {
        match self.draw.below(4) {
            0 | 1 if let Some(argument) = self.unknown_shaped(form) => argument,
            2 if self.cx.has_static_shape(form.ty) => {
                let global = self.distinct_global(form, true);
                self.keep(Item::new(global, form))
            }
            _ => self.fresh(form),
        }
    }

    /// Another name for some or all of the memory of `buffer`.
    pub(super) fn alias_of(&mut self, buffer: Item) -> Option<Item> {
        if let Some(load) = self.ir.defined_by(buffer.value, OpKind::MemRefGetGlobal) {
            let again = op(OpKind::MemRefGetGlobal).attr("name", self.ir.attr(load, "name"));
            return Some(Item { value: again.value(self, buffer.form.ty), ..buffer });
        }
        require(self.is_sliceable(buffer.form))?;
        if self.draw.flip() {
            let part = self.some_part(buffer.form);
            return Some(self.extract_part(buffer, &part));
        }
        let ty = self.with_layout(buffer.form.ty, Strided::fully_dynamic(self.sizes(buffer.form).len()));
        Some(self.emit_cast(buffer, ty))
    }

    /// An unknown index that later steps use as a position.
    pub fn position(&mut self) -> Step {
        let limit = self.draw.within(2..=4);
        let index = self.unknown_within(0..=limit - 1, Type::INDEX);
        self.keep_index(index, limit);
        Some(())
    }

    /// Prints a size of a tensor or buffer.
    pub fn measurement(&mut self) -> Step {
        let item = self.source(Self::is_sliceable)?;
        let kind = self.carrier_of(item.form)?.select(OpKind::TensorDim, OpKind::MemRefDim);
        let dimension = self.draw.below(self.sizes(item.form).len()) as i64;
        let size = op(kind).operand(item.value).operand(self.index(dimension)).value(self, Type::INDEX);
        self.show(size);
        Some(())
    }

    /// A tiny stack buffer that is only loaded from and stored to, and so can become SSA values.
    pub fn slot(&mut self) -> Step {
        let sizes: &[i64] = self.draw.one_of([&[][..], &[], &[1], &[2], &[1, 2]]);
        let form = Form {
            lifetime: Lifetime::Region,
            ..self.static_form(Carrier::Buffer, sizes, self.swarm.element)
        };
        let slot = self.allocate(OpKind::MemRefAlloca, form);
        for last in 0..self.count(form) {
            let indices: Values = sizes.iter().map(|&size| self.index(last.min(size - 1))).collect();
            let value = self.leaf(self.swarm.element);
            self.write_at(value, slot, &indices);
        }
        self.keep(slot);
        Some(())
    }

    pub fn slot_access(&mut self) -> Step {
        let is_slot = |this: &Self, item: Item| {
            this.cx.is_memref(item.form.ty) && this.is_numeric(item.form) && !item.form.is_read_only
        };
        let Some(slot) = self.pick(is_slot) else { return self.slot() };
        if self.draw.flip() {
            self.write_element(slot);
            return Some(());
        }
        let value = self.read_element(slot);
        self.keep_result(value)
    }

    /// A loop that updates parts of the tensor which it carries, so that their extraction may be hoisted.
    pub fn subset_loop(&mut self) -> Step {
        let (trips, whole) = (self.trips()?, self.pick_shaped(Carrier::Tensor, Self::is_sliceable)?);
        let body = self.region(trips, &[Type::INDEX, whole.form.ty], |this, arguments| {
            let mut current = Item::new(arguments[1], whole.form);
            if this.draw.one_in(3) {
                this.keep_index(arguments[0], trips);
            }
            for _ in 0..this.draw.within(1..=2) {
                let by_vector = this.maybe(Feature::Transfers, |this| this.transfer_within(current));
                current = by_vector.or_else(|| this.update_through_slice(current)).unwrap_or(current);
            }
            op(OpKind::ScfYield).operand(current.value)
        });
        self.risks |= Risks::LOOP_YIELDS_TENSOR;
        self.counted_loop(trips).operand(whole.value).region(body).keep_all(self, &[whole.form]);
        Some(())
    }

    /// Elementwise `arith` on whole tensors.
    pub fn tensor_arithmetic(&mut self) -> Step {
        let left = self.pick_shaped(Carrier::Tensor, Self::is_numeric)?;
        let right = self.obtain(left.form);
        let value = self.combine(left.value, right.value);
        self.keep(Item::new(value, left.form));
        Some(())
    }
}
