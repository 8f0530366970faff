//! Evaluators. A structured op reads and writes one element at a time, in loop order, so an input that shares
//! memory with an output shows what it would natively.

use smallvec::{SmallVec, smallvec};

use super::{Structured, Tiling, body_type};
use crate::interpret::{Data, Datum, Machine, Run, Stop, Trap};
use crate::{Op, OpKind, Shape};

pub(super) fn structured(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let (view, body) = Structured::of(ir, op).zip(ir.body(op)).ok_or_else(Stop::malformed)?;
    let mut operands = machine.take_all(op, ir.operands(op));
    let sizes = loop_sizes(&view, &operands)?;
    let is_read: SmallVec<[bool; 8]> = ir.arguments(body).iter().map(|&it| ir.is_used(it)).collect();
    let index_ops: SmallVec<[(Op, usize); 4]> =
        (ir.children(op).filter(|&it| ir.kind(it) == OpKind::LinalgIndex))
            .map(|it| (it, ir.integer(it, "dim").unwrap_or_default() as usize))
            .collect();
    machine.for_each_index(&sizes, |machine, point| {
        let subscripts = |number: usize| {
            let index = view.indexing_maps[number].evaluate(point);
            index.ok_or_else(|| Trap::OutOfBounds.because("a subscript overflows"))
        };
        let mut elements = Data::new();
        for (number, (operand, &value)) in operands.iter().zip(ir.operands(op)).enumerate() {
            let ty = ir.type_of(value);
            elements.push(match is_read[number] {
                false => Datum::Undefined,
                true if body_type(ir, ty) == ty => operand.clone(),
                true => machine.read(operand, &subscripts(number)?)?,
            });
        }
        for &(index_op, dim) in &index_ops {
            machine.bind(ir.results(index_op), point.get(dim).map(|&at| at.into()));
        }
        for (number, element) in view.outputs.clone().zip(machine.run_region(op, 0, elements)?) {
            machine.write(&mut operands[number], &subscripts(number)?, element)?;
        }
        Ok(())
    })?;
    Ok(operands.drain(view.outputs).take(ir.results(op).len()).collect())
}

/// The op around a `linalg.index` has bound its result already.
pub(super) fn index(machine: &mut Machine, op: Op) -> Run<Data> {
    Ok(machine.get_all(machine.ir.results(op)))
}

pub(super) fn softmax(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let (input, mut output) = (machine.operand(op, "input")?.clone(), machine.take(op, "output")?);
    same_sizes(input.shape(), output.shape())?;
    let ty = ir.element_or_self(ir.type_of(ir.operand(op, "input").ok_or_else(Stop::malformed)?));
    let dim = ir.integer(op, "dimension").unwrap_or_default() as usize;
    let mut rows = Shape::from(input.shape());
    let length = std::mem::replace(rows.get_mut(dim).ok_or_else(Stop::malformed)?, 1);
    machine.for_each_index(&rows, |machine, start| {
        let along = |at: i64| -> Shape {
            start.iter().enumerate().map(|(d, &i)| if d == dim { at } else { i }).collect()
        };
        let mut row = machine.generate(&[length], |machine, at| machine.read(&input, &along(at[0])))?;
        let row = row.elements_mut();
        let fold = |machine: &Machine, kind, row: &[Datum]| {
            let (first, rest) = row.split_first().unwrap_or((&Datum::Undefined, &[]));
            rest.iter()
                .try_fold(first.clone(), |total, element| machine.compute(kind, ty, &[element, &total]))
        };
        let largest = fold(machine, OpKind::ArithMaxnumf, row)?;
        for element in row.iter_mut() {
            let shifted = machine.compute(OpKind::ArithSubf, ty, &[element, &largest])?;
            *element = machine.compute(OpKind::MathExp, ty, &[&shifted])?;
        }
        let sum = fold(machine, OpKind::ArithAddf, row)?;
        (0..).zip(row).try_for_each(|(at, element)| {
            let share = machine.compute(OpKind::ArithDivf, ty, &[element, &sum])?;
            machine.write(&mut output, &along(at), share)
        })
    })?;
    Ok(ir.results(op).iter().map(|_| output.clone()).collect())
}

pub(super) fn pack(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (plain, dest) = (machine.operand(op, "source")?.array()?, machine.operand(op, "dest")?.array()?);
    let padding = machine.ir.operand(op, "padding_value").map(|value| machine.get(value).clone());
    let tiling = checked_tiling(machine, op, plain.shape(), dest.shape())?;
    let packed = machine.generate(dest.shape(), |_, index| {
        let index = plain_index(&tiling, dest.shape(), index);
        match &padding {
            Some(padding) if !is_inside(&index, plain.shape()) => Ok(padding.clone()),
            _ => plain.get(&index).cloned(),
        }
    });
    Ok(packed?.into())
}

pub(super) fn unpack(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (packed, mut plain) = (machine.operand(op, "source")?.array()?, machine.take(op, "dest")?);
    let tiling = checked_tiling(machine, op, plain.shape(), packed.shape())?;
    machine.for_each_index(packed.shape(), |machine, index| {
        let target = plain_index(&tiling, packed.shape(), index);
        if is_inside(&target, plain.shape()) {
            machine.write(&mut plain, &target, packed.get(index)?.clone())?;
        }
        Ok(())
    })?;
    Ok(plain)
}

/// Traps unless all operands agree on the size of each loop.
fn loop_sizes(view: &Structured, operands: &[Datum]) -> Run<Shape> {
    let sizes = view.loop_sizes(operands.iter().map(Datum::shape)).ok_or_else(Stop::malformed)?;
    for (map, operand) in view.indexing_maps.iter().zip(operands) {
        for (subscript, &size) in map.results.iter().zip(operand.shape()) {
            let wanted = subscript.as_dim().map_or(size, |dim| sizes[dim]);
            same_sizes(&[wanted], &[size])?;
        }
    }
    Ok(sizes)
}

fn same_sizes(wanted: &[i64], found: &[i64]) -> Run<()> {
    Trap::ShapeMismatch
        .unless(wanted == found, format_args!("an operand has sizes {found:?} in place of {wanted:?}"))
}

fn checked_tiling<'ir>(machine: &Machine<'ir>, op: Op, plain: &[i64], packed: &[i64]) -> Run<Tiling<'ir>> {
    let tiling = Tiling::of(machine.ir, op);
    same_sizes(&tiling.packed_shape(plain, &machine.numbers(&tiling.tiles)?), packed)?;
    Ok(tiling)
}

fn plain_index(tiling: &Tiling, packed_shape: &[i64], packed_index: &[i64]) -> Shape {
    let rank = packed_shape.len() - tiling.tiled_dims.len();
    let mut index: Shape = smallvec![0; rank];
    for (outer, &at) in packed_index[..rank].iter().enumerate() {
        index[tiling.plain_dim(outer)] = at;
    }
    for (inner, &dim) in (rank..).zip(tiling.tiled_dims) {
        index[dim as usize] = index[dim as usize] * packed_shape[inner] + packed_index[inner];
    }
    index
}

fn is_inside(index: &[i64], shape: &[i64]) -> bool {
    index.iter().zip(shape).all(|(at, size)| at < size)
}
