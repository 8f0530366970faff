//! Memory that a program manages itself: explicit frees, and the borders between tensors and
//! buffers, each within its op's contract.

use shakedown_core::types::Strided;
use shakedown_core::{Attr, Mixed, OpKind, Type};

use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

impl Generator<'_> {
    /// A buffer that the program frees itself, after some statements that may use it.
    pub fn freed_buffer(&mut self) -> Step {
        self.require_room(1)?;
        let (form, visible) = (self.new_form(Carrier::Buffer), self.frame.pool.len());
        let buffer = self.fresh(form);
        self.scope.depth += 1;
        self.fill_region();
        self.scope.depth -= 1;
        self.observe_from(visible);
        // Any newer value may be a view of the buffer.
        self.frame.pool.truncate(visible);
        let freed = self.maybe(Feature::ManualFrees, |this| this.is_hostile().then(|| this.relay(buffer)));
        let free = op(OpKind::MemRefDealloc).operand(freed.unwrap_or(buffer).value).emit(self);
        if self.wants(Feature::ManualFrees) {
            let allocation =
                self.ir.defining_op(buffer.value).filter(|_| !(self.is_hostile() && self.draw.flip()));
            for marked in allocation.into_iter().chain([free]) {
                self.ir.set_attr(marked, "bufferization.manual_deallocation", Attr::UNIT);
            }
        } else {
            self.risks |= Risks::FREES;
        }
        Some(())
    }

    /// A `bufferization.dealloc` of new buffers, which may list one twice and retain some.
    pub fn conditional_free(&mut self) -> Step {
        self.risks |= Risks::FREES;
        // Long lists are lowered in another way.
        const LONG_LIST: i64 = 40;
        let is_long = self.draw.one_in(8);
        let owned: Vec<Item> = (0..self.draw.within(1..=3)).map(|_| self.private_buffer()).collect();
        let mut some = |most| -> Vec<Item> {
            (0..self.draw.within(0..=most)).filter_map(|_| self.draw.choose(&owned)).collect()
        };
        let (mut freed, mut retained) = (some(if is_long { LONG_LIST } else { 3 }), some(2));
        if self.wants(Feature::ByteViews) {
            let form = self.new_form(Carrier::Buffer);
            let [(first, first_bytes), (second, second_bytes)] =
                [(); 2].map(|()| self.view_of_new_bytes(form));
            let condition = self.condition();
            freed.extend([first_bytes, second_bytes]);
            retained.push(Item::new(
                self.either(condition, first.value, second.value).value(self, form.ty),
                form,
            ));
        }
        retained.iter_mut().for_each(|item| *item = self.relay(*item));
        retained.extend(self.pick(|this, item| this.cx.is_memref(item.form.ty)));
        let few: Vec<_> = freed.iter().take(3).map(|_| self.condition()).collect();
        let conditions: Vec<_> = freed.iter().filter_map(|_| self.draw.choose(&few)).collect();
        op(OpKind::BufferizationDealloc)
            .operands(freed.iter().map(|item| item.value))
            .operands(conditions)
            .operands(retained.iter().map(|item| item.value))
            .keep_all(self, &vec![self.form(Type::I1, &[]); retained.len()]);
        for item in retained {
            self.consume(item);
        }
        Some(())
    }

    /// Frees a tensor that is allocated, filled and read here, or any other, whose buffer may live on.
    pub fn freed_tensor(&mut self) -> Step {
        self.risks |= Risks::FREES;
        if self.draw.flip() {
            let freed = self.pick_shaped(Carrier::Tensor, Self::is_regular)?;
            op(OpKind::BufferizationDeallocTensor).operand(freed.value).emit(self);
            return Some(());
        }
        let (form, visible) = (self.new_form(Carrier::Tensor), self.frame.pool.len());
        let blank = self.allocate(OpKind::BufferizationAllocTensor, form);
        let filled = self.fill_with_scalar(blank);
        self.consume(filled);
        self.frame.pool.truncate(visible);
        op(OpKind::BufferizationDeallocTensor).operand(filled.value).emit(self);
        Some(())
    }

    pub fn reallocate(&mut self) -> Step {
        let [old, new] = [(); 2].map(|()| {
            let size = self.draw.within(1..=4);
            self.loose_form(Carrier::Buffer, &[size], self.swarm.element)
        });
        let source = self.allocate(OpKind::MemRefAlloc, old);
        self.initialize(source);
        let value = op(OpKind::MemRefRealloc)
            .operand(source.value)
            .operands(self.dynamic_sizes(new))
            .value(self, new.ty);
        if self.count(new) > self.count(old) {
            let (last, scalar) = (self.index(self.count(new) - 1), self.scalar(self.swarm.element));
            self.write_at(scalar, Item::new(value, new), &[last]);
        }
        // Only the elements that both sizes have are defined.
        let kept = self.rows(new, Mixed::Static(0), self.count(old).min(self.count(new)));
        self.extract_part(Item::new(value, new), &kept);
        Some(())
    }

    pub fn copy_buffer(&mut self) -> Step {
        let target =
            self.pick_shaped(Carrier::Buffer, |this, form| this.is_regular(form) && !form.is_read_only)?;
        op(OpKind::MemRefCopy)
            .operand(self.obtain_apart(target.form, target).value)
            .operand(target.value)
            .emit(self);
        Some(())
    }

    pub fn atomic_update(&mut self) -> Step {
        /// The numbers of `addf` and `addi` among the kinds of `memref.atomic_rmw`.
        const ADD: [i64; 2] = [0, 1];
        let target = self.pick_shaped(Carrier::Buffer, |this, form| {
            this.is_numeric(form) && !form.is_read_only && this.element(form) != Type::INDEX
        })?;
        let element = self.element(target.form);
        let kind = self.cx.integer_attr(ADD[usize::from(self.cx.is_integer(element))], Type::I64);
        let update = op(OpKind::MemRefAtomicRmw).operand(self.scalar(element)).operand(target.value);
        update
            .operands(self.indices_into(target.form))
            .attr("kind", kind)
            .keep(self, self.form(element, &[]));
        Some(())
    }

    /// Elements of another type, seen in a buffer of bytes.
    pub fn byte_view(&mut self) -> Step {
        let form = self.new_form(Carrier::Buffer);
        let (view, _) = self.view_of_new_bytes(form);
        self.keep(view);
        self.maybe(Feature::Selects, Self::select);
        Some(())
    }

    /// Gives the view and the bytes.
    pub fn view_of_new_bytes(&mut self, form: Form) -> (Item, Item) {
        const ELEMENT_BYTES: i64 = 8;
        let shift = ELEMENT_BYTES * self.draw.within(0..=1);
        let bytes = self.static_form(Carrier::Buffer, &[shift + ELEMENT_BYTES * self.count(form)], Type::I8);
        let bytes = self.allocate(OpKind::MemRefAlloc, bytes);
        let view = op(OpKind::MemRefView).operand(bytes.value).operand(self.index(shift));
        let view = Item::new(view.operands(self.dynamic_sizes(form)).value(self, form.ty), form);
        self.initialize(view);
        (view, bytes)
    }

    /// `to_tensor restrict` of a buffer that nothing else uses, but for a later read if it is not `writable`.
    pub fn read_as_tensor(&mut self) -> Step {
        let buffer = self.private_buffer();
        let form = self.form(
            self.tensor_type(self.shape(buffer.form), self.element(buffer.form)),
            self.sizes(buffer.form),
        );
        let is_writable = self.draw.flip();
        let to_tensor = op(OpKind::BufferizationToTensor).operand(buffer.value).attr("restrict", Attr::UNIT);
        let tensor = to_tensor.attr("writable", is_writable.then_some(Attr::UNIT)).keep(self, form);
        if !is_writable && self.draw.flip() {
            self.update(tensor);
            self.consume(buffer);
        }
        Some(())
    }

    /// `to_buffer`, whose result is read at once and never written.
    pub fn read_as_buffer(&mut self) -> Step {
        let is_read_only = !self.draw.one_in(3);
        let (_, buffer) = self.expose(is_read_only)?;
        self.consume(buffer)
    }

    /// `to_buffer`, after which one of the tensor and the buffer is written, and the other must not show it.
    pub fn exposed_buffer(&mut self) -> Step {
        let writes_buffer = self.draw.flip();
        let is_read_only = !writes_buffer && self.draw.flip();
        let (tensor, buffer) = self.expose(is_read_only)?;
        let buffer = self.relay(buffer);
        let (written, read) = if writes_buffer { (buffer, tensor) } else { (tensor, buffer) };
        if self.maybe(Feature::Calls, |this| this.write_in_callee(written)).is_none() {
            self.write_element(written);
        }
        self.consume(read)
    }

    fn expose(&mut self, is_read_only: bool) -> Option<(Item, Item)> {
        let tensor = self.pick_shaped(Carrier::Tensor, Self::is_numeric)?;
        let mut ty = self.cx.memref_type(self.shape(tensor.form), self.element(tensor.form)).ok()?;
        if self.draw.flip() {
            ty = self.with_layout(ty, Strided::fully_dynamic(self.sizes(tensor.form).len()));
        }
        let to_buffer = op(OpKind::BufferizationToBuffer).operand(tensor.value);
        let value = to_buffer.attr("read_only", is_read_only.then_some(Attr::UNIT)).value(self, ty);
        Some((tensor, Item::new(value, Form { ty, ..tensor.form })))
    }

    pub fn materialize(&mut self) -> Step {
        if self.draw.one_in(4) {
            return self.materialize_new_value();
        }
        let source = self.pick_shaped(Carrier::Tensor, Self::is_numeric)?;
        let materialize = op(OpKind::BufferizationMaterializeInDestination).operand(source.value);
        let destination = match self.draw.below(4) {
            0 => {
                let ty = self.cx.memref_type(self.shape(source.form), self.element(source.form)).ok()?;
                let buffer = self.allocate(OpKind::MemRefAlloc, Form { ty, ..source.form });
                let materialize = materialize.operand(buffer.value).attr("writable", Attr::UNIT);
                materialize.attr("restrict", self.draw.flip().then_some(Attr::UNIT)).emit(self);
                return self.consume(buffer);
            }
            1 => {
                self.risks |= Risks::FORCED_IN_PLACE;
                self.obtain(source.form)
            }
            _ => self.blank(source.form),
        };
        self.emit_update(materialize.operand(destination.value), destination);
        Some(())
    }

    /// Fills a new tensor and puts it in an older buffer, which may be used meanwhile.
    fn materialize_new_value(&mut self) -> Step {
        let form = self.static_form(Carrier::Buffer, self.swarm.sizes, self.swarm.element);
        let buffer = self.allocate(OpKind::MemRefAlloc, form);
        self.initialize(buffer);
        let blank = self.blank(self.static_form(Carrier::Tensor, self.swarm.sizes, self.swarm.element));
        let filled = self.fill_with_scalar(blank);
        if self.draw.flip() {
            self.consume(buffer);
        }
        op(OpKind::BufferizationMaterializeInDestination)
            .operand(filled.value)
            .operand(buffer.value)
            .attr("writable", Attr::UNIT)
            .attr("restrict", Attr::UNIT)
            .emit(self);
        self.update(buffer);
        self.consume(buffer)
    }

    /// A new, defined buffer that no other step sees.
    pub fn private_buffer(&mut self) -> Item {
        let form = self.new_form(Carrier::Buffer);
        let buffer = self.allocate(OpKind::MemRefAlloc, form);
        self.initialize(buffer);
        buffer
    }
}
