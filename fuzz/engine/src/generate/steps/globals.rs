//! Globals: loads and stores, stores by a function that C calls back, and globals of a dialect that has no records.

use shakedown_core::dialects::foreign::pointer_type;
use shakedown_core::{Attr, OpKind, Type, Value};

use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

#[derive(Clone, Copy)]
pub(in crate::generate) struct Global {
    reference: Attr,
    form: Form,
    is_mutable: bool,
}

impl Generator<'_> {
    /// Loads from a global, or stores a tensor in one.
    pub fn global(&mut self) -> Step {
        let known = self.draw.choose(&self.module.globals).filter(|_| !self.draw.one_in(4));
        let global @ Global { reference, form, is_mutable } = known.unwrap_or_else(|| self.new_global());
        let may_write = is_mutable && self.may_write_globals();
        if is_mutable && self.scope.is_on_device {
            self.risks |= Risks::UNFIT_FOR_DEVICE;
        }
        if self.cx.is_memref(form.ty) {
            let value = self.load_global(global).value;
            self.keep_merged(&[value], &[Form { is_read_only: !may_write, ..form }]);
            if let Some(&item) = self.frame.pool.last().filter(|_| self.draw.flip()) {
                self.update(item);
            }
        } else if may_write && self.draw.flip() {
            op(OpKind::MlProgramGlobalStore)
                .operand(self.obtain(form).value)
                .attr("global", reference)
                .emit(self);
        } else {
            let loaded = self.load_global(global);
            self.keep(loaded);
        }
        Some(())
    }

    /// Loads a global, has a declared function call one that stores to it, and reads what was loaded.
    pub fn callback(&mut self) -> Step {
        require(!self.scope.is_unordered)?;
        self.require_room(1)?;
        let global = Some(self.new_global()).filter(|global| global.is_mutable)?;
        self.risks |= Risks::FUNCTION_VALUE | Risks::HIDDEN_USE;
        let name = self.define_new("callback", &[], &[], |this, _| {
            if this.cx.is_memref(global.form.ty) {
                let memory = this.load_global(global);
                this.fill_with_scalar(memory);
            } else {
                let store = op(OpKind::MlProgramGlobalStore).operand(this.fresh(global.form).value);
                store.attr("global", global.reference).emit(this);
            }
            Vec::new()
        });
        let flag = self.allocate(OpKind::MemRefAlloca, self.static_form(Carrier::Buffer, &[], Type::I32));
        let (zero, loaded) = (self.number(0, Type::I32), self.load_global(global));
        self.write_at(zero, flag, &[]);
        let routine = op(OpKind::FuncConstant).attr("value", self.cx.symbol_ref_attr(&[name]));
        let arguments =
            [self.aligned_pointer(flag.value), routine.value(self, self.cx.function_type([], []))];
        self.call_declared("pthread_once", &arguments, &[Type::I32]);
        self.consume(loaded);
        let again = self.load_global(global);
        self.consume(again)
    }

    /// A new `llvm.mlir.global` that holds an `i32`; gives a reference to it.
    pub(super) fn foreign_global(&mut self) -> Attr {
        let (name, number) = (self.new_name("counter"), self.next_number());
        let properties = [
            ("global_type", self.cx.type_attr(Type::I32)),
            ("linkage", self.cx.dialect_attr("llvm.linkage", "internal")),
            ("sym_name", name),
            ("value", self.cx.integer_attr(number, Type::I32)),
        ];
        let global = self.foreign("llvm.mlir.global", &properties).region(self.ir.new_region());
        self.emit_symbol(global);
        self.cx.symbol_ref_attr(&[name])
    }

    /// Adds to such a global, and gives what it held.
    pub(super) fn bump_foreign_global(&mut self, global: Attr) -> Value {
        let pointer = self
            .foreign("llvm.mlir.addressof", &[("global_name", global)])
            .value(self, pointer_type(self.cx));
        let (old, number) =
            (self.foreign("llvm.load", &[]).operand(pointer).value(self, Type::I32), self.next_number());
        let step = self.number(number, Type::I32);
        let new = self.sum(old, step);
        self.foreign("llvm.store", &[]).operand(new).operand(pointer).emit(self);
        old
    }

    /// A new mutable global that holds a buffer.
    pub(super) fn mutable_buffer_global(&mut self) -> Option<Global> {
        Some(self.new_global()).filter(|global| global.is_mutable && self.cx.is_memref(global.form.ty))
    }

    pub(super) fn load_global(&mut self, Global { reference, form, .. }: Global) -> Item {
        let load = match self.cx.is_memref(form.ty) {
            true => op(OpKind::MemRefGetGlobal).attr("name", reference),
            false => op(OpKind::MlProgramGlobalLoad).attr("global", reference),
        };
        Item::new(load.value(self, form.ty), form)
    }

    /// The threads of a hostile kernel may race for one.
    fn may_write_globals(&self) -> bool {
        !self.scope.is_unordered || self.scope.is_on_device && self.is_hostile()
    }

    fn new_global(&mut self) -> Global {
        let (carrier, element, name) = (self.carrier(), self.new_element(), self.new_name("g"));
        let form = self.static_form(carrier, self.swarm.sizes, element);
        let is_mutable = self.may_write_globals() && !self.draw.one_in(3);
        // The value of an `ml_program.global` need not have its type.
        let (sizes, element) = match self.draw.below(16) {
            0 if self.is_hostile() && carrier == Carrier::Tensor => (&[5][..], element),
            1 if self.is_hostile() && carrier == Carrier::Tensor => (self.swarm.sizes, Type::I16),
            _ => (self.swarm.sizes, element),
        };
        let contents = self.dense_elements(self.tensor_type(sizes, element));
        let global = match carrier {
            Carrier::Tensor => op(OpKind::MlProgramGlobal)
                .attr("value", contents)
                .attr("is_mutable", is_mutable.then_some(Attr::UNIT)),
            Carrier::Buffer => op(OpKind::MemRefGlobal)
                .attr("initial_value", contents)
                .attr("constant", (!is_mutable).then_some(Attr::UNIT)),
        };
        let visibility = self.cx.string_attr(if self.draw.one_in(4) { "public" } else { "private" });
        let global = global.attr("sym_name", name).attr("sym_visibility", visibility);
        self.emit_symbol(global.attr("type", self.cx.type_attr(form.ty)));
        let global = Global { reference: self.cx.symbol_ref_attr(&[name]), form, is_mutable };
        self.module.globals.push(global);
        global
    }
}
