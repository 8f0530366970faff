//! Run-time searches for an allocation among memrefs.
//!
//! A short list is searched by a row of comparisons. A long one is stored in a table and searched by loops, so that
//! searching it once for each entry takes code of linear size.

use std::ops::Range;

use shakedown_core::dialects::arith::IntegerPredicate;
use shakedown_core::{Builder, Ir, NewOp, OpKind, Result, Type, Value};

use super::build::{self, Condition};

const MOST_COMPARED_IN_LINE: usize = 24;
/// Stands in the table for an entry whose condition is false.
const NO_ADDRESS: i64 = -1;

/// A memref that is to be freed if it `owns` its buffer.
pub struct Owner {
    pub memref: Value,
    /// What its allocation is known by: a memref or an address.
    pub key: Value,
    pub owns: Condition,
}

/// Other views keep the address and change the offset, but `memref.view` moves the address itself.
pub fn is_shifted_view(ir: &Ir, value: Value) -> bool {
    let shift = ir.defined_by(value, OpKind::MemRefView).and_then(|view| ir.operand(view, "byte_shift"));
    shift.is_some_and(|shift| ir.constant_integer(shift) != Some(0))
}

/// Frees each buffer of `owners` once, unless it is `retained`. Returns whether each of those has found an owner.
pub fn free_unless_retained(
    builder: &mut Builder,
    owners: &[Owner],
    retained: &[Value],
) -> Result<Vec<Condition>> {
    // With the retained keys first, a buffer is freed by the first entry that names it, if that is an owner.
    let kept = retained.iter().map(|&key| (key, Condition::TRUE));
    let entries: Vec<_> = kept.chain(owners.iter().map(|owner| (owner.key, owner.owns))).collect();
    let owned = retained.len()..entries.len();
    let addresses = Addresses::new(builder, &entries)?;
    let results =
        (0..retained.len()).map(|index| addresses.occurs_in(builder, index, owned.clone())).collect();
    for (index, owner) in owned.zip(owners) {
        let frees = addresses.is_first(builder, index);
        build::free_if(builder, frees, owner.memref);
    }
    addresses.finish(builder);
    Ok(results)
}

/// Of the conditions of all `owners` that share an allocation, keeps only the first that holds.
pub fn first_owners(builder: &mut Builder, owners: &[(Value, Condition)]) -> Result<Vec<Condition>> {
    if let [(_, only)] = owners {
        return Ok(vec![*only]);
    }
    let addresses = Addresses::new(builder, owners)?;
    let firsts = (0..owners.len()).map(|index| addresses.is_first(builder, index)).collect();
    addresses.finish(builder);
    Ok(firsts)
}

/// The addresses of some memrefs, each with a condition under which it counts.
struct Addresses {
    entries: Vec<(Value, Condition)>,
    table: Option<Value>,
}

impl Addresses {
    fn new(builder: &mut Builder, memrefs: &[(Value, Condition)]) -> Result<Self> {
        let entries: Vec<_> =
            memrefs.iter().map(|&(memref, condition)| (build::address(builder, memref), condition)).collect();
        let table =
            (entries.len() > MOST_COMPARED_IN_LINE).then(|| fill_table(builder, &entries)).transpose()?;
        Ok(Self { entries, table })
    }

    /// Whether entry `index` counts, and no earlier one that counts has its address.
    fn is_first(&self, builder: &mut Builder, index: usize) -> Condition {
        let is_new = self.occurs_in(builder, index, 0..index).not(builder);
        is_new.and(builder, self.entries[index].1)
    }

    /// Whether an entry in `range` that counts has the address of entry `index`.
    fn occurs_in(&self, builder: &mut Builder, index: usize, range: Range<usize>) -> Condition {
        let (wanted, _) = self.entries[index];
        let Some(table) = self.table.filter(|_| !range.is_empty()) else {
            return self.entries[range].iter().fold(Condition::FALSE, |found, &(address, counts)| {
                let matches =
                    build::compare(builder, IntegerPredicate::Equal, address, wanted).and(builder, counts);
                found.or(builder, matches)
            });
        };
        let bounds = [range.start, range.end].map(|bound| builder.index(bound as i64));
        let not_yet = builder.boolean(false);
        Condition::Runtime(build::fold_range(builder, bounds, not_yet, |builder, index, found| {
            let address =
                builder.value(NewOp::new(OpKind::MemRefLoad).operand(table).operand(index), Type::INDEX);
            let matches = build::compare(builder, IntegerPredicate::Equal, address, wanted);
            Condition::Runtime(found).or(builder, matches).value(builder)
        }))
    }

    /// Frees the table, after the last search.
    fn finish(self, builder: &mut Builder) {
        if let Some(table) = self.table {
            build::free_if(builder, Condition::TRUE, table);
        }
    }
}

/// The table is on the heap, since stack memory taken inside a loop is not given back.
fn fill_table(builder: &mut Builder, entries: &[(Value, Condition)]) -> Result<Value> {
    let ty = builder.ir.memref_type(&[entries.len() as i64], Type::INDEX)?;
    let (table, none) = (builder.value(NewOp::new(OpKind::MemRefAlloc), ty), builder.index(NO_ADDRESS));
    for (&(address, counts), index) in entries.iter().zip(0..) {
        let entry = match counts {
            Condition::Known(true) => address,
            Condition::Known(false) => none,
            Condition::Runtime(counts) => {
                let select = NewOp::new(OpKind::ArithSelect).operand(counts).operand(address).operand(none);
                builder.value(select, Type::INDEX)
            }
        };
        let index = builder.index(index);
        build::store(builder, entry, table, index);
    }
    Ok(table)
}
