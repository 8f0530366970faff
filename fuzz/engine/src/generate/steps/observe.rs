//! Printing, which is how a wrong value shows.
//!
//! Not every value is printed: one that is read at the end can never be overwritten in place, and the
//! in-place decisions are what is under test.

use shakedown_core::ir::Values;
use shakedown_core::{Attr, OpKind, Type, Value};

use crate::generate::feature::Feature;
use crate::generate::form::Lifetime;
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pool::Item;

/// The most elements that are printed one by one, with no loop.
const MAX_UNROLLED: i64 = 2;

impl Generator<'_> {
    pub fn observe_some(&mut self) -> Step {
        let item = self.source(Self::is_numeric)?;
        self.observe(item)
    }

    /// Prints the values from position `first` of the pool on that nothing has used, and a few others.
    pub fn observe_from(&mut self, first: usize) {
        for position in first..self.frame.pool.len() {
            let item = self.frame.pool[position];
            let odds = if self.cx.is_memref(item.form.ty) { 2 } else { 6 };
            if self.draw.one_in(odds) || !self.ir.is_used(item.value) {
                self.observe(item);
            }
        }
    }

    /// Reads a value that later steps must not see: it is printed, or one element of it is kept.
    pub fn consume(&mut self, item: Item) -> Step {
        self.observe(item).or_else(|| {
            require(self.is_regular(item.form))?;
            let element = self.read_element(item);
            self.keep_scalar(element);
            Some(())
        })
    }

    pub fn observe(&mut self, item: Item) -> Step {
        require(self.can_print())?;
        require(item.is_defined && !self.scope.is_unordered && self.is_number(self.element(item.form)))?;
        if self.carrier_of(item.form).is_none() {
            self.print(item.value);
            return Some(());
        }
        require(self.is_regular(self.exact(item.form)))?;
        let visible = self.frame.pool.len();
        let item = if self.cx.rank(item.form.ty).is_some() {
            item
        } else {
            self.cast(item, self.exact(item.form).ty)
        };
        if self.is_regular(item.form)
            && self.maybe(Feature::PrintCalls, |this| this.print_by_call(item)).is_none()
        {
            self.print_contents(item);
        }
        self.frame.pool.truncate(visible);
        Some(())
    }

    /// With no `vector.print`, the runner's helpers are called.
    pub fn can_print(&self) -> bool {
        self.settings.allows(OpKind::VectorPrint) || self.settings.allows(OpKind::FuncCall)
    }

    /// What a function that cannot print returns instead: its buffers, the values that nothing has used, and the newest.
    pub fn unused_values(&self) -> Vec<Item> {
        let can_leave = |item: &&Item| item.is_defined && item.form.lifetime == Lifetime::Program;
        let is_unused = |item: &Item| self.cx.is_memref(item.form.ty) || !self.ir.is_used(item.value);
        let newest_first = self.frame.pool.iter().filter(can_leave).rev().enumerate();
        newest_first.filter(|&(age, item)| age == 0 || is_unused(item)).map(|(_, &item)| item).collect()
    }

    fn print(&mut self, value: Value) {
        if self.settings.allows(OpKind::VectorPrint) {
            op(OpKind::VectorPrint).operand(value).emit(self);
            return;
        }
        let (helper, shown) = match self.ir.type_of(value) {
            Type::F32 => ("printF32", value),
            Type::F64 => ("printF64", value),
            Type::I64 => ("printI64", value),
            Type::INDEX => ("printI64", op(OpKind::ArithIndexCast).operand(value).value(self, Type::I64)),
            _ => ("printI64", op(OpKind::ArithExtsi).operand(value).value(self, Type::I64)),
        };
        self.call_declared(helper, &[shown], &[]);
        self.call_declared("printNewline", &[], &[]);
    }

    fn print_contents(&mut self, item: Item) {
        let prints_vectors =
            self.swarm.features.contains(Feature::PrintVectors) && self.settings.allows(OpKind::VectorPrint);
        if self.count(item.form) > MAX_UNROLLED && prints_vectors {
            let vector = self.attempt(Feature::PrintVectors, |this| Some(this.read_whole(item)));
            return vector.into_iter().for_each(|vector| self.print(vector));
        }
        self.print_elements(item, Values::new());
    }

    /// Prints the elements whose indices start with `outer`.
    pub(super) fn print_elements(&mut self, item: Item, outer: Values) {
        let Some(&size) = self.sizes(item.form).get(outer.len()) else {
            let element = self.read_at(item, &outer);
            return self.print(element);
        };
        let with = |index: Value| outer.iter().copied().chain([index]).collect();
        if size == 1 || self.count(item.form) <= MAX_UNROLLED || !self.settings.allows(OpKind::ScfFor) {
            for position in 0..size {
                let index = self.index(position);
                self.print_elements(item, with(index));
            }
            return;
        }
        let body = self.region(size, &[Type::INDEX], |this, counter| {
            this.print_elements(item, with(counter[0]));
            op(OpKind::ScfYield)
        });
        self.counted_loop(size).region(body).emit(self);
    }

    /// Prints through one of the helpers in the runner's library.
    fn print_by_call(&mut self, item: Item) -> Step {
        let name = match self.element(item.form) {
            Type::I32 => "printMemrefI32",
            Type::I64 => "printMemrefI64",
            Type::F32 => "printMemrefF32",
            Type::F64 => "printMemrefF64",
            _ => return None,
        };
        let (name, unranked) = (self.cx.string_attr(name), self.reshaped(item.form.ty, None));
        let ty = self.cx.function_type([unranked], []);
        if !self.module.declarations.contains_key(&name) {
            let declaration = self.declare(name, ty);
            let access = self.cx.is_tensor(unranked).then(|| self.cx.string_attr("read"));
            access.into_iter().for_each(|access: Attr| {
                self.annotate_argument(declaration, 0, "bufferization.access", access)
            });
        }
        require(self.module.declarations[&name] == ty)?;
        let argument = self.cast(item, unranked);
        self.call_of(name, &[argument.value]).emit(self);
        Some(())
    }
}
