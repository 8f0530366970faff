//! Emits a hash set of addresses. Each use is a fixed number of ops, and runs in constant time on average.
//!
//! The table is at most half full and is probed linearly. Its length is prime, since addresses are aligned.

use shakedown_core::dialects::arith::IntegerPredicate::Unequal;
use shakedown_core::{Builder, NewOp, OpKind, Result, Type, Value};

use super::build::{self, Condition};

/// Marks an empty slot.
const NO_ADDRESS: i64 = -1;

pub struct AddressSet {
    /// On the heap, since stack memory taken inside a loop is not given back.
    table: Value,
    length: Value,
    empty: Value,
    one: Value,
}

impl AddressSet {
    pub fn new(builder: &mut Builder, capacity: usize) -> Result<Self> {
        let mut slots = 2 * capacity as i64 + 3;
        while (2..=slots.isqrt()).any(|divisor| slots % divisor == 0) {
            slots += 2;
        }
        let ty = builder.ir.memref_type(&[slots], Type::INDEX)?;
        let table = builder.value(NewOp::new(OpKind::MemRefAlloc), ty);
        let [zero, one, length, empty] = [0, 1, slots, NO_ADDRESS].map(|number| builder.index(number));
        build::fold_range(builder, [zero, length], empty, |builder, slot, carried| {
            build::store(builder, empty, table, slot);
            carried
        });
        Ok(Self { table, length, empty, one })
    }

    /// Adds `address` if it `counts`. Tells whether it does count, and was not there before.
    pub fn insert(&self, builder: &mut Builder, address: Value, counts: Condition) -> Condition {
        // The search for the mark finds an empty slot, and leaves it empty.
        let key = match counts {
            Condition::Known(true) => address,
            Condition::Known(false) => return Condition::FALSE,
            Condition::Runtime(counts) => {
                let select = NewOp::new(OpKind::ArithSelect).operand(counts).operand(address);
                builder.value(select.operand(self.empty), Type::INDEX)
            }
        };
        let (slot, held) = self.search(builder, key);
        build::store(builder, key, self.table, slot);
        build::compare(builder, Unequal, held, key)
    }

    pub fn contains(&self, builder: &mut Builder, address: Value) -> Condition {
        let (_, held) = self.search(builder, address);
        build::compare(builder, Unequal, held, self.empty)
    }

    pub fn free(self, builder: &mut Builder) {
        build::free_if(builder, Condition::TRUE, self.table);
    }

    /// The slot that holds `key` or else the empty one where it belongs, and what that slot holds.
    fn search(&self, builder: &mut Builder, key: Value) -> (Value, Value) {
        let (probe, block) = builder.ir.new_region_with_block([Type::INDEX]);
        let (position, inner) = (builder.ir.arguments(block)[0], &mut builder.at_end(block));
        let slot = inner.binary(OpKind::ArithRemui, position, self.length);
        let held = inner.value(NewOp::new(OpKind::MemRefLoad).operand(self.table).operand(slot), Type::INDEX);
        let [is_other, is_taken] = [key, self.empty].map(|value| inner.compare(Unequal, held, value));
        let goes_on = inner.binary(OpKind::ArithAndi, is_other, is_taken);
        inner.add(NewOp::new(OpKind::ScfCondition).operand(goes_on).operands([slot, held]));

        let (advance, block) = builder.ir.new_region_with_block([Type::INDEX; 2]);
        let (slot, inner) = (builder.ir.arguments(block)[0], &mut builder.at_end(block));
        let next = inner.binary(OpKind::ArithAddi, slot, self.one);
        inner.add(NewOp::new(OpKind::ScfYield).operand(next));

        let search = NewOp::new(OpKind::ScfWhile).operand(key).results([Type::INDEX; 2]);
        let search = builder.add(search.region(probe).region(advance));
        (builder.ir.results(search)[0], builder.ir.results(search)[1])
    }
}
