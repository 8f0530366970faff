//! Buffers that are reached through their address or their descriptor, and buffers whose alignment matters.

use shakedown_core::dialects::foreign::{descriptor_type, pointer_type};
use shakedown_core::interpret::byte_size;
use shakedown_core::{OpKind, Type, Value};

use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

/// In the indices of `llvm.getelementptr`, stands for the next operand.
const DYNAMIC_INDEX: i64 = i32::MIN as i64;

impl Generator<'_> {
    /// Takes the address of a buffer, and later reads or writes through it.
    pub fn addressed_buffer(&mut self) -> Step {
        require(!self.scope.is_on_device)?;
        let (form, writes) = (self.hidden_form(), self.draw.flip());
        let (address, hidden) = self.hide_behind(Type::I64, writes, Self::address_of);
        let element = self.element(form);
        let pointer = self.foreign("llvm.inttoptr", &[]).operand(address).value(self, pointer_type(self.cx));
        let pointer = self.step_pointer(pointer, element, self.count(form));
        self.pass_time(hidden.filter(|_| !writes));
        if writes && self.draw.one_in(3) {
            self.clear_in_c(address, self.count(form) * byte_size(self.cx, element)?);
        } else if writes {
            let scalar = self.scalar(element);
            self.foreign("llvm.store", &[]).operand(scalar).operand(pointer).emit(self);
        }
        let loaded = self.foreign("llvm.load", &[]).operand(pointer).value(self, element);
        let loaded = self.keep_scalar(loaded);
        self.observe(loaded);
        if let Some(hidden) = hidden.filter(|_| writes) {
            self.consume(hidden.tensor.unwrap_or(hidden.buffer));
        }
        Some(())
    }

    /// Casts a buffer to its descriptor, and later back.
    pub fn descriptor_round_trip(&mut self) -> Step {
        require(!self.scope.is_on_device)?;
        let (form, writes) = (self.hidden_form(), self.draw.flip());
        let ty = descriptor_type(self.cx, self.sizes(form).len());
        let (descriptor, hidden) = self.hide_behind(ty, writes, Self::descriptor_of);
        self.pass_time(hidden.filter(|_| !writes));
        let back =
            Item::new(op(OpKind::UnrealizedConversionCast).operand(descriptor).value(self, form.ty), form);
        if writes {
            self.write_element(back);
            hidden.and_then(|hidden| self.consume(hidden.tensor.unwrap_or(hidden.buffer)));
        }
        self.consume(back)
    }

    /// Allocates with an alignment, hands the buffer around, and relies on that alignment.
    pub fn aligned_buffer(&mut self) -> Step {
        self.require_room(1)?;
        // A copy could not have the alignment, so deallocation may refuse to make one.
        self.risks |= Risks::HIDDEN_USE;
        let (form, alignment) = (self.hidden_form(), self.draw.one_of([32, 256, 4096]));
        let allocate = |this: &mut Self| {
            let alloc = op(OpKind::MemRefAlloc).attr("alignment", this.cx.integer_attr(alignment, Type::I64));
            let buffer = Item::new(alloc.value(this, form.ty), form);
            this.initialize(buffer);
            this.relay(buffer)
        };
        let value = match self.draw.below(3) {
            0 => allocate(self).value,
            1 => self.call_new("make", &[], &[form.ty], |this, _| vec![allocate(this).value])[0],
            _ => {
                let buffer = allocate(self);
                self.call_new("same", &[buffer], &[form.ty], |this, given| vec![this.relay(given[0]).value])
                    [0]
            }
        };
        if self.draw.flip() {
            let assumption = op(OpKind::MemRefAssumeAlignment).operand(value);
            let value =
                assumption.attr("alignment", self.cx.integer_attr(alignment, Type::I32)).value(self, form.ty);
            return self.consume(Item::new(value, form));
        }
        let (address, modulus) = (self.aligned_pointer(value), self.index(alignment));
        let rest = self.binary(OpKind::ArithRemui, address, modulus);
        self.observe(Item::new(rest, self.form(Type::INDEX, &[])));
        Some(())
    }

    pub(super) fn aligned_pointer(&mut self, buffer: Value) -> Value {
        op(OpKind::MemRefExtractAlignedPointerAsIndex).operand(buffer).value(self, Type::INDEX)
    }

    /// As an `i64`.
    fn address_of(&mut self, buffer: Item) -> Value {
        if !self.draw.one_in(3) {
            return op(OpKind::ArithIndexCast)
                .operand(self.aligned_pointer(buffer.value))
                .value(self, Type::I64);
        }
        let (descriptor, position) = (self.descriptor_of(buffer), self.integer_list([1]));
        let field = self.foreign("llvm.extractvalue", &[("position", position)]).operand(descriptor);
        let pointer = field.value(self, pointer_type(self.cx));
        self.foreign("llvm.ptrtoint", &[]).operand(pointer).value(self, Type::I64)
    }

    fn descriptor_of(&mut self, buffer: Item) -> Value {
        self.risks |= Risks::UNREGISTERED;
        let ty = descriptor_type(self.cx, self.sizes(buffer.form).len());
        op(OpKind::UnrealizedConversionCast).operand(buffer.value).value(self, ty)
    }

    /// A pointer to one of the `count` elements from `pointer` on.
    fn step_pointer(&mut self, pointer: Value, element: Type, count: i64) -> Value {
        let position = self.draw.within(0..=count - 1);
        let (spelled, operand) = match self.draw.below(3) {
            0 => return pointer,
            1 => (position, None),
            _ => (DYNAMIC_INDEX, Some(self.number(position, Type::I64))),
        };
        let indices = self.cx.dense_array_attr(Type::I32, [spelled]);
        let properties = [("elem_type", self.cx.type_attr(element)), ("rawConstantIndices", indices)];
        let step = self.foreign("llvm.getelementptr", &properties).operand(pointer).operands(operand);
        step.value(self, pointer_type(self.cx))
    }

    fn clear_in_c(&mut self, address: Value, bytes: i64) {
        let arguments = [address, self.number(0, Type::I32), self.number(bytes, Type::I64)];
        self.call_declared("memset", &arguments, &[Type::I64]);
    }
}
