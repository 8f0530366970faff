//! New tensors and buffers, each with contents that tell it from the others.

use shakedown_core::ir::Values;
use shakedown_core::{Attr, OpKind, Type};

use super::scalars::number_bits;
use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form, Lifetime};
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pool::Item;

/// The most operands of a `tensor.from_elements`.
const MAX_LISTED: i64 = 6;

impl Generator<'_> {
    pub fn new_value(&mut self) -> Step {
        let carrier = self.carrier();
        let form = self.new_form(carrier);
        self.fresh(form);
        Some(())
    }

    /// A readable value of this form that shares memory with no other.
    pub fn fresh(&mut self, form: Form) -> Item {
        let exact = self.exact(form);
        if !self.is_numeric(exact) || !self.fits(exact, form) {
            return self.conjure(form);
        }
        let loose =
            if self.cx.rank(form.ty).is_some() { self.unplaced(form, self.shape(form)) } else { exact };
        let item = if self.cx.is_tensor(form.ty) {
            self.fresh_tensor(exact, loose)
        } else {
            let buffer = self.allocate(OpKind::MemRefAlloc, loose);
            self.initialize(buffer);
            self.keep(buffer)
        };
        self.cast(item, form.ty)
    }

    /// The form of new memory with the sizes of `form`, all static.
    pub fn exact(&self, form: Form) -> Form {
        self.unplaced(form, self.sizes(form))
    }

    /// The form of new memory like `form`, whose type spells its sizes as `shape`.
    pub fn unplaced(&self, form: Form, shape: &[i64]) -> Form {
        self.form(self.reshaped(form.ty, Some(shape)), self.sizes(form))
    }

    /// Memory with undefined contents, which later steps do not see yet.
    pub fn allocate(&mut self, kind: OpKind, form: Form) -> Item {
        Item::new(op(kind).operands(self.dynamic_sizes(form)).value(self, form.ty), form)
    }

    /// A tensor or buffer of this form for an op to overwrite whole.
    pub fn blank(&mut self, form: Form) -> Item {
        let kind = match self.carrier_of(form) {
            Some(Carrier::Buffer) => OpKind::MemRefAlloc,
            _ if self.draw.one_in(4) => OpKind::BufferizationAllocTensor,
            _ => OpKind::TensorEmpty,
        };
        Item { is_defined: false, ..self.allocate(kind, form) }
    }

    /// Defines every element of a new buffer.
    pub fn initialize(&mut self, buffer: Item) {
        if self.is_for_optimizers() {
            let contents = self.distinct_global(self.exact(buffer.form), false);
            op(OpKind::MemRefCopy).operand(contents).operand(buffer.value).emit(self);
            return;
        }
        self.fill_with_scalar(buffer);
        if self.draw.flip() {
            self.write_element(buffer);
        }
    }

    /// Distinct elements for the static tensor or vector type `ty`, or now and then a splat.
    pub fn dense_elements(&mut self, ty: Type) -> Attr {
        let form = self.form_of_type(ty);
        let count = if self.draw.one_in(if self.is_for_optimizers() { 12 } else { 4 }) {
            1
        } else {
            self.count(form)
        };
        let element = self.element(form);
        // Signed and unsigned ops differ only on negative numbers.
        let signs = if self.is_for_optimizers() { [1, 1, -1] } else { [1; 3] };
        let number = |sign: &i64| number_bits(sign * self.next_number(), element);
        let bits: Vec<u128> = signs.iter().cycle().take(count as usize).map(number).collect();
        self.cx.dense_attr_from_bits(ty, bits).expect("a static shape of numbers has dense elements")
    }

    /// A blank tensor that several later ops may take as their destination.
    pub fn shared_empty(&mut self) -> Step {
        let form = self.new_form(Carrier::Tensor);
        let empty = self.blank(form);
        self.keep(empty);
        Some(())
    }

    pub fn explicit_copy(&mut self) -> Step {
        let source = self.source(Self::is_regular)?;
        let mut form = self.unplaced(source.form, self.shape(source.form));
        if self.is_hostile() && self.has_layout(source.form.ty) {
            form.ty = source.form.ty;
        }
        let copy = if self.cx.is_tensor(form.ty) {
            op(OpKind::BufferizationAllocTensor).operands(Values::new()).operand(source.value)
        } else {
            require(form.ty == source.form.ty)?;
            if !self.has_layout(form.ty) && self.wants(Feature::UnrankedCasts) {
                return self.clone_unranked(source);
            }
            op(OpKind::BufferizationClone).operand(source.value)
        };
        // Writing to a clone or to its source is undefined, so a clone is only read, at once.
        let copy = Item::new(copy.value(self, form.ty), form);
        if self.cx.is_tensor(form.ty) {
            self.keep(copy);
            return Some(());
        }
        self.consume(copy)
    }

    fn clone_unranked(&mut self, source: Item) -> Step {
        let unranked = self.reshaped(source.form.ty, None);
        let shapeless = op(OpKind::MemRefCast).operand(source.value).value(self, unranked);
        let (original, ty) =
            self.draw.one_of([(shapeless, unranked), (source.value, unranked), (shapeless, source.form.ty)]);
        let copy = op(OpKind::BufferizationClone).operand(original).value(self, ty);
        let copy = op(OpKind::MemRefCast).operand(copy).value(self, source.form.ty);
        self.consume(Item::new(copy, source.form))
    }

    pub fn stack_buffer(&mut self) -> Step {
        let is_outermost = self.ir.block_region(self.scope.block) == self.ir.block_region(self.frame.entry);
        let lifetime = if is_outermost { Lifetime::Function } else { Lifetime::Region };
        let form = Form { lifetime, ..self.new_form(Carrier::Buffer) };
        let buffer = self.allocate(OpKind::MemRefAlloca, form);
        self.initialize(buffer);
        self.keep(buffer);
        Some(())
    }

    fn constant_tensor(&mut self, exact: Form) -> Item {
        op(OpKind::ArithConstant).attr("value", self.dense_elements(exact.ty)).keep(self, exact)
    }

    fn fresh_tensor(&mut self, exact: Form, loose: Form) -> Item {
        if self.is_for_optimizers() && !self.draw.one_in(6) {
            let unknown = if self.draw.one_in(4) { None } else { self.unknown_shaped(loose) };
            return unknown.unwrap_or_else(|| self.constant_tensor(exact));
        }
        let element = self.element(exact);
        let splat = |this: &mut Self| {
            let splat = op(OpKind::TensorSplat).operand(this.scalar(element));
            Some(splat.operands(this.dynamic_sizes(loose)).keep(this, loose))
        };
        if let Some(item) = self.maybe(Feature::Splats, splat) {
            return item;
        }
        if self.wants(Feature::Constants) {
            return self.constant_tensor(exact);
        }
        if self.count(exact) <= MAX_LISTED && self.draw.flip() {
            let elements: Values = (0..self.count(exact)).map(|_| self.scalar(element)).collect();
            return op(OpKind::TensorFromElements).operands(elements).keep(self, exact);
        }
        let empty = self.blank(loose);
        self.fill_with_scalar(empty)
    }
}
