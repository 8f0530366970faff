//! Values that reach a use by a detour, so that a pass must work out what they are.

use shakedown_core::{NewOp, OpKind, Type, Value};

use super::scalars::LESS_THAN;
use crate::generate::generator::{Emit, Generator, Step, op};
use crate::generate::pool::Item;

impl Generator<'_> {
    pub fn relayed_value(&mut self) -> Step {
        let item = self.source(Self::is_regular)?;
        let relayed = self.relay(item);
        self.keep(relayed);
        Some(())
    }

    /// The very same tensor or buffer, perhaps after a select, a region, a loop or a cast.
    pub fn relay(&mut self, item: Item) -> Item {
        let (value, ty) = (item.value, item.form.ty);
        let detour = match self.draw.below(6) {
            0 => op(OpKind::ArithSelect).operand(self.condition()).operand(value).operand(value),
            1 => {
                let condition = self.condition();
                self.either(condition, value, value)
            }
            2 => op(OpKind::ScfExecuteRegion).region(self.region(1, &[], |_, _| yielding(value))),
            3 => {
                let body = self.region(1, &[Type::INDEX, ty], |_, arguments| yielding(arguments[1]));
                self.counted_loop(2).operand(value).region(body)
            }
            4 if self.cx.rank(ty).is_some() => {
                op(if self.cx.is_tensor(ty) { OpKind::TensorCast } else { OpKind::MemRefCast }).operand(value)
            }
            _ => return item,
        };
        let value = detour.value(self, ty);
        Item { value, origin: if self.cx.is_tensor(ty) { Some(value) } else { item.origin }, ..item }
    }

    /// An `scf.if` that yields one of two values, and lacks its result.
    pub fn either(&mut self, condition: Value, then: Value, otherwise: Value) -> NewOp {
        let arms = [then, otherwise].map(|value| self.region(1, &[], |_, _| yielding(value)));
        op(OpKind::ScfIf).operand(condition).region(arms[0]).region(arms[1])
    }

    /// A condition whose value the generator knows, and that is no constant.
    pub fn known_condition(&mut self, truth: bool) -> Value {
        let (zero, bound) = (self.index(0), self.index(truth.into()));
        self.compare(LESS_THAN, zero, bound)
    }
}

pub(super) fn yielding(value: Value) -> NewOp {
    op(OpKind::ScfYield).operand(value)
}
