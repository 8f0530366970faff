//! A run-time list of the buffers that outlast their own scope, which is freed when the region around them ends.
//!
//! The list is a table of chunks, each twice as long as the one before, so adding a buffer takes constant time and
//! nothing is copied or freed before the end. It lies on the heap, since the region may be the body of a loop.

use indexmap::IndexMap;
use shakedown_core::dialects::arith::IntegerPredicate;
use shakedown_core::tables::InRuns;
use shakedown_core::{Builder, DYNAMIC, Ir, NewOp, Op, OpKind, Point, Region, Result, Type, Value};

use crate::deallocate::build::{self, Condition};
use crate::deallocate::lower::require_room;

/// More than an address space has room to fill.
const CHUNKS: i64 = 64;

#[derive(Clone, Copy)]
struct List {
    chunks: Value,
    /// The number of the last chunk, and how many buffers are in it.
    cursor: Value,
}

/// A buffer, which is an op's result, to free when `region` ends.
pub struct Listed {
    pub buffer: Value,
    pub region: Region,
    /// Such buffers go on a list that has room for all of them from the start.
    pub is_made_once: bool,
}

pub fn free_at_region_ends(ir: &mut Ir, buffers: &[Listed]) -> Result<()> {
    let mut lists = IndexMap::<(Region, Type, bool), List, InRuns>::default();
    for &Listed { buffer, region, is_made_once } in buffers {
        let (Some(op), Some(&entry)) = (ir.defining_op(buffer), ir.blocks(region).first()) else { continue };
        require_room(ir, op)?;
        let (after, loc) = (ir.next_op(op).map_or(Point::After(op), Point::Before), ir.loc(op));
        let whole = build::base_buffer(&mut Builder::new(ir, after, loc), buffer)?;
        let key @ (_, ty, _) = (region, ir.type_of(whole), is_made_once);
        if !lists.contains_key(&key) {
            let start = ir.first_op(entry).map_or(Point::Start(entry), Point::Before);
            lists.insert(key, List::new(&mut Builder::new(ir, start, loc), ty, buffers.len())?);
        }
        lists[&key].push(&mut Builder::new(ir, after, loc), whole, !is_made_once);
    }
    for ((region, ..), list) in lists {
        for exit in ir.exits(region).collect::<Vec<Op>>() {
            list.free(&mut Builder::before(ir, exit));
        }
    }
    Ok(())
}

impl List {
    fn new(builder: &mut Builder, element: Type, length: usize) -> Result<Self> {
        let chunk = builder.ir.memref_type(&[DYNAMIC], element)?;
        let (chunks, cursor) =
            (builder.ir.memref_type(&[CHUNKS], chunk)?, builder.ir.memref_type(&[2], Type::INDEX)?);
        let [chunks, cursor] = [chunks, cursor].map(|ty| builder.value(NewOp::new(OpKind::MemRefAlloc), ty));
        let (list, zero, length) = (Self { chunks, cursor }, builder.index(0), builder.index(length as i64));
        list.start_chunk(builder, zero, length);
        Ok(list)
    }

    fn start_chunk(self, builder: &mut Builder, number: Value, length: Value) {
        let ty = builder.ir.element_or_self(builder.ir.type_of(self.chunks));
        let chunk = builder.value(NewOp::new(OpKind::MemRefAlloc).operands([length]), ty);
        build::store(builder, chunk, self.chunks, number);
        let (zero, one) = (builder.index(0), builder.index(1));
        build::store(builder, number, self.cursor, zero);
        build::store(builder, zero, self.cursor, one);
    }

    fn read_cursor(self, builder: &mut Builder) -> [Value; 2] {
        [0, 1].map(|position| {
            let position = builder.index(position);
            build::load(builder, self.cursor, position)
        })
    }

    /// The last chunk always has room, since a new one starts as soon as it is full.
    fn push(self, builder: &mut Builder, buffer: Value, may_grow: bool) {
        let ([last, count], zero, one) = (self.read_cursor(builder), builder.index(0), builder.index(1));
        let chunk = build::load(builder, self.chunks, last);
        build::store(builder, buffer, chunk, count);
        let count = builder.binary(OpKind::ArithAddi, count, one);
        build::store(builder, count, self.cursor, one);
        if !may_grow {
            return;
        }
        let length = build::dimension(builder, chunk, zero);
        let is_full = build::compare(builder, IntegerPredicate::Equal, count, length);
        build::when(builder, is_full, |builder| {
            let next = builder.binary(OpKind::ArithAddi, last, one);
            let doubled = builder.binary(OpKind::ArithAddi, length, length);
            self.start_chunk(builder, next, doubled);
        });
    }

    fn free(self, builder: &mut Builder) {
        let ([last, count], zero, one) = (self.read_cursor(builder), builder.index(0), builder.index(1));
        let end = builder.binary(OpKind::ArithAddi, last, one);
        build::repeat(builder, end, |builder, number| {
            let chunk = build::load(builder, self.chunks, number);
            let length = build::dimension(builder, chunk, zero);
            let is_last = builder.compare(IntegerPredicate::Equal, number, last);
            let filled = NewOp::new(OpKind::ArithSelect).operand(is_last).operand(count).operand(length);
            let filled = builder.value(filled, Type::INDEX);
            build::repeat(builder, filled, |builder, position| {
                let buffer = build::load(builder, chunk, position);
                build::free_if(builder, Condition::TRUE, buffer);
            });
            build::free_if(builder, Condition::TRUE, chunk);
        });
        build::free_if(builder, Condition::TRUE, self.chunks);
        build::free_if(builder, Condition::TRUE, self.cursor);
    }
}
