//! Reading and binding SSA values, mostly by the names that an op's record gives its operand groups.

use super::{Data, Datum, Machine, Number, Run, Stop, Trap, Window};
use crate::{DYNAMIC, Mixed, Op, Shape, Type, Value};

/// The values defined inside an op, as they were at one moment.
pub type Saved = Vec<(Value, Datum)>;

impl Machine<'_> {
    pub fn get(&self, value: Value) -> &Datum {
        &self.values[value]
    }

    pub fn get_all(&self, values: &[Value]) -> Data {
        values.iter().map(|&value| self.get(value).clone()).collect()
    }

    pub fn set(&mut self, value: Value, datum: Datum) {
        self.values[value] = datum;
    }

    pub fn bind(&mut self, values: &[Value], data: impl IntoIterator<Item = Datum>) {
        for (&value, datum) in values.iter().zip(data) {
            self.set(value, datum);
        }
    }

    /// The first operand in the group `name`.
    pub fn operand(&self, op: Op, name: &str) -> Run<&Datum> {
        Ok(self.get(self.ir.operand(op, name).ok_or_else(Stop::malformed)?))
    }

    /// Like [`Machine::operand`], for one that the evaluator changes and does not read again. If nothing
    /// else needs the tensor, it is moved, so that changing it copies nothing.
    pub fn take(&mut self, op: Op, name: &str) -> Run<Datum> {
        Ok(self.take_value(op, self.ir.operand(op, name).ok_or_else(Stop::malformed)?))
    }

    /// [`Machine::take`] for each of these operands of `op`.
    pub fn take_all(&mut self, op: Op, operands: &[Value]) -> Data {
        operands.iter().map(|&value| self.take_value(op, value)).collect()
    }

    /// An integer of any width or an `index`, read as signed.
    pub fn integer(&self, value: Value) -> Run<i64> {
        let signed = Number::of(self.ir, self.ir.type_of(value))?.signed(self.get(value).bits()?);
        i64::try_from(signed).map_err(|_| Stop::unsupported("a size or bound of over 64 bits"))
    }

    /// The integers in the group `name`.
    pub fn indices(&self, op: Op, name: &str) -> Run<Shape> {
        self.integers(self.ir.group(op, name))
    }

    pub fn integers(&self, values: &[Value]) -> Run<Shape> {
        values.iter().map(|&value| self.integer(value)).collect()
    }

    /// The numbers of a list such as [`crate::Ir::mixed`] gives.
    pub fn numbers(&self, list: &[Mixed]) -> Run<Shape> {
        let number = |entry: &Mixed| match *entry {
            Mixed::Static(number) => Ok(number),
            Mixed::Dynamic(value) => self.integer(value),
        };
        list.iter().map(number).collect()
    }

    /// The offsets, sizes and strides of a slice op.
    pub fn window(&self, op: Op) -> Run<Window> {
        let slice = self.ir.slice(op);
        Ok(Window {
            offsets: self.numbers(&slice.offsets)?,
            sizes: self.numbers(&slice.sizes)?,
            strides: self.numbers(&slice.strides)?,
        })
    }

    /// The sizes of the ranked type `ty`, whose dynamic ones are `dynamic`. A scalable size counts once.
    pub fn sizes(&self, ty: Type, dynamic: &[Value]) -> Run<Shape> {
        self.numbers(&Mixed::merge(self.ir.shape(ty).ok_or_else(Stop::malformed)?, dynamic))
    }

    /// The type of the first result of `op`.
    pub fn result_type(&self, op: Op) -> Run<Type> {
        Ok(self.ir.type_of(*self.ir.results(op).first().ok_or_else(Stop::malformed)?))
    }

    /// Traps unless `datum` has the sizes, and for a memref the layout, that `ty` claims.
    pub fn check_type(&self, ty: Type, datum: &Datum) -> Run<()> {
        let Some(claimed) = self.ir.shape(ty).filter(|_| !datum.is_undefined()) else { return Ok(()) };
        let sizes = datum.shape();
        if claimed.len() != sizes.len() || claimed.iter().zip(sizes).any(|(&a, &b)| a != DYNAMIC && a != b) {
            let ty = self.ir.show_type(ty);
            return Err(Trap::FalseCast.because(format_args!("a value with sizes {sizes:?} is no '{ty}'")));
        }
        match datum {
            Datum::MemRef(memref) if !memref.has_layout_of(self.ir, ty) => {
                let (ty, offset, strides) = (self.ir.show_type(ty), memref.offset, &memref.strides);
                Err(Trap::FalseCast.because(format_args!(
                    "a memref with offset {offset} and strides {strides:?} is no '{ty}'"
                )))
            }
            _ => Ok(()),
        }
    }

    /// Every value defined inside `op`, to be put back after another activation of its regions has run.
    pub fn save(&mut self, op: Op) -> Run<Saved> {
        let ir = self.ir;
        let mut saved = Saved::new();
        for block in ir.walk(op).into_iter().flat_map(|op| ir.child_blocks(op)) {
            let defined = ir.arguments(block).iter().chain(ir.ops(block).flat_map(|op| ir.results(op)));
            saved.extend(defined.map(|&value| (value, self.get(value).clone())));
        }
        self.burn(saved.len() as u64)?;
        Ok(saved)
    }

    pub fn restore(&mut self, saved: Saved) {
        for (value, datum) in saved {
            self.set(value, datum);
        }
    }

    fn take_value(&mut self, op: Op, value: Value) -> Datum {
        let ir = self.ir;
        let is_last_use = matches!(self.get(value), Datum::Array(_))
            && ir.uses(value).nth(1).is_none()
            && ir.defining_block(value) == ir.parent_block(op);
        if is_last_use { std::mem::take(&mut self.values[value]) } else { self.get(value).clone() }
    }
}
