//! What the steps share that use a buffer where no SSA value shows it: a buffer to hide, what happens while it is
//! hidden, and ops that have no record.

use shakedown_core::ir::Opaque;
use shakedown_core::{Attr, NewOp, OpKind, Type, Value};

use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, op};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

/// The ops of upstream's that programs may have and that the passes know nothing of.
pub const FOREIGN_OPS: [&str; 12] = [
    "emitc.for",
    "emitc.yield",
    "llvm.extractvalue",
    "llvm.getelementptr",
    "llvm.inttoptr",
    "llvm.load",
    "llvm.mlir.addressof",
    "llvm.mlir.global",
    "llvm.ptrtoint",
    "llvm.store",
    "omp.parallel",
    "omp.terminator",
];

/// A dense buffer that no other step sees.
#[derive(Clone, Copy)]
pub(super) struct Hidden {
    pub buffer: Item,
    /// What it was made from, whose memory bufferization would like it to be.
    pub tensor: Option<Item>,
}

impl Generator<'_> {
    /// One of [`FOREIGN_OPS`].
    pub(super) fn foreign(&mut self, name: &str, properties: &[(&'static str, Attr)]) -> NewOp {
        debug_assert!(FOREIGN_OPS.contains(&name));
        // A tool that lacks the dialect can still carry it.
        self.risks |= Risks::UNREGISTERED;
        if self.settings.foreign_ops_off.contains(name) {
            self.block_feature();
        }
        if let Some(kind) = OpKind::from_name(name) {
            return properties.iter().fold(op(kind), |new, &(name, attr)| new.attr(name, attr));
        }
        let entries = properties.iter().map(|&(name, attr)| (self.cx.intern_name(name), attr));
        let properties = (!properties.is_empty()).then(|| self.cx.dictionary_attr(entries));
        NewOp::opaque(Opaque { name: self.cx.intern_name(name), properties })
    }

    /// The form of a buffer to hide. Its elements are numbers that the `llvm` dialect has too.
    pub(super) fn hidden_form(&self) -> Form {
        let element = if self.swarm.element == Type::INDEX { Type::I64 } else { self.swarm.element };
        self.static_form(Carrier::Buffer, self.swarm.sizes, element)
    }

    /// A new buffer, or in a program of tensors the buffer of one.
    pub(super) fn hide(&mut self, will_write: bool) -> Hidden {
        let form = self.hidden_form();
        self.risks |= Risks::HIDDEN_USE;
        if self.carrier() == Carrier::Buffer {
            let buffer = self.allocate(OpKind::MemRefAlloc, form);
            self.initialize(buffer);
            return Hidden { buffer: self.perhaps_relayed(buffer), tensor: None };
        }
        // The buffer of a tensor from `to_tensor` may be the old memory, so only a new tensor's is written.
        let wanted = self.static_form(Carrier::Tensor, self.sizes(form), self.element(form));
        let is_read_only = !will_write && self.draw.flip();
        let tensor = if is_read_only { self.obtain(wanted) } else { self.fresh(wanted) };
        let to_buffer = op(OpKind::BufferizationToBuffer).operand(tensor.value);
        let value = to_buffer.attr("read_only", is_read_only.then_some(Attr::UNIT)).value(self, form.ty);
        Hidden { buffer: self.perhaps_relayed(Item::new(value, form)), tensor: Some(tensor) }
    }

    /// Hides a buffer behind a value of type `ty`, which `disguise` makes: here, in a callee, or in a region that the
    /// buffer itself does not leave. Gives the buffer too, if it is in reach.
    pub(super) fn hide_behind(
        &mut self,
        ty: Type,
        will_write: bool,
        disguise: fn(&mut Self, Item) -> Value,
    ) -> (Value, Option<Hidden>) {
        let has_room = self.require_room(1).is_some();
        if has_room && self.draw.one_in(4) {
            let body = self.region(1, &[], |this, _| {
                let hidden = this.hide(will_write);
                op(OpKind::ScfYield).operand(disguise(this, hidden.buffer))
            });
            return (op(OpKind::ScfExecuteRegion).region(body).value(self, ty), None);
        }
        let hidden = self.hide(will_write);
        if has_room && self.draw.one_in(3) {
            let results = self
                .call_new("disguise", &[hidden.buffer], &[ty], |this, given| vec![disguise(this, given[0])]);
            return (results[0], Some(hidden));
        }
        (disguise(self, hidden.buffer), Some(hidden))
    }

    /// Tempts a pass to reuse the memory of a hidden buffer: its tensor is updated, or its last use seems past.
    pub(super) fn pass_time(&mut self, hidden: Option<Hidden>) {
        if let Some(tensor) = hidden.and_then(|hidden| hidden.tensor).filter(|_| !self.draw.one_in(4)) {
            // Filling it shows whichever element is read.
            let updated = if self.draw.flip() { self.fill_with_scalar(tensor) } else { self.update(tensor) };
            self.consume(updated);
        }
        if self.draw.flip() {
            self.next_block();
        }
        if self.swarm.carrier == Carrier::Buffer && self.draw.one_in(3) {
            let other = self.private_buffer();
            self.consume(other);
        }
    }

    fn perhaps_relayed(&mut self, item: Item) -> Item {
        self.maybe(Feature::Relays, |this| Some(this.relay(item))).unwrap_or(item)
    }
}
