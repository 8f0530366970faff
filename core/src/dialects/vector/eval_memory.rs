//! Evaluators of the vector ops that read or write tensors and memrefs. A lane that is masked off, or that a
//! transfer allows to be out of bounds, touches nothing.

use super::eval::{Mask, result_shape, vector_operand};
use super::transfer::{Transfer, mask_dims};
use crate::interpret::{Array, Data, Datum, Machine, MemRef, Number, Run, Stop, Trap};
use crate::{Op, Shape};

pub(super) fn transfer_read(machine: &mut Machine, op: Op) -> Run<Datum> {
    let walk = Walk::of(machine, op)?;
    let (base, padding) = (machine.operand(op, "base")?.clone(), machine.operand(op, "padding")?.clone());
    let mut elements = Vec::with_capacity(machine.reserve(walk.vector_shape)?);
    machine.for_each_index(walk.moved_shape(), |machine, lane| {
        let element = match (walk.place(lane, base.shape())?, &walk.mask.passthru) {
            (Place::At(index), _) => machine.read(&base, &index)?,
            (Place::Masked, Some(passthru)) => machine.read(passthru, lane)?,
            _ => padding.clone(),
        };
        if element.is_undefined() {
            elements.resize(elements.len() + walk.element_lanes(), element);
        } else {
            elements.extend_from_slice(element.lanes());
        }
        Ok(())
    })?;
    Ok(Array::new(walk.vector_shape, elements)?.into())
}

pub(super) fn transfer_write(machine: &mut Machine, op: Op) -> Run<Data> {
    let walk = Walk::of(machine, op)?;
    let (vector, mut base) = (vector_operand(machine, op, "valueToStore")?, machine.take(op, "base")?);
    let mut parts = vector.elements().chunks(walk.element_lanes());
    machine.for_each_index(walk.moved_shape(), |machine, lane| {
        let part = parts.next().ok_or_else(Stop::malformed)?;
        let Place::At(index) = walk.place(lane, base.shape())? else { return Ok(()) };
        let element = match walk.element_shape {
            Some(shape) => Array::new(shape, part.to_vec())?.into(),
            None => part[0].clone(),
        };
        machine.write(&mut base, &index, element)
    })?;
    Ok(machine.ir.results(op).iter().map(|_| base.clone()).collect())
}

pub(super) fn load(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (base, start) = (machine.operand(op, "base")?.memref()?, machine.indices(op, "indices")?);
    if machine.ir.is_vector(base.element) {
        let vector = load_if_inside(machine, &base, &start)?;
        return if vector.is_undefined() { machine.undefined(base.element) } else { Ok(vector) };
    }
    load_block(machine, &base, &start, result_shape(machine, op)?)
}

/// The elements from `start` on, along the last dimensions of `base`.
pub fn load_block(machine: &mut Machine, base: &MemRef, start: &[i64], shape: &[i64]) -> Run<Datum> {
    Trap::OutOfBounds.unless(shape.len() <= start.len(), "a vector has a higher rank than its memref")?;
    Ok(machine.generate(shape, |machine, lane| load_if_inside(machine, base, &shifted(start, lane)))?.into())
}

/// A `vector.load` may read out of bounds, and nothing is known of the lanes that do.
fn load_if_inside(machine: &mut Machine, base: &MemRef, index: &[i64]) -> Run<Datum> {
    let is_inside = index.iter().zip(&base.sizes).all(|(at, &size)| (0..size).contains(at));
    if is_inside { machine.load(base, index) } else { Ok(Datum::Undefined) }
}

pub(super) fn store(machine: &mut Machine, op: Op) -> Run<()> {
    let (base, start) = (machine.operand(op, "base")?.memref()?, machine.indices(op, "indices")?);
    let vector = machine.operand(op, "valueToStore")?.clone();
    if machine.ir.is_vector(base.element) {
        return machine.store(&base, &start, vector);
    }
    store_block(machine, &base, &start, &vector)
}

pub fn store_block(machine: &mut Machine, base: &MemRef, start: &[i64], vector: &Datum) -> Run<()> {
    Trap::OutOfBounds
        .unless(vector.shape().len() <= start.len(), "a vector has a higher rank than its memref")?;
    machine.for_each_index(vector.shape(), |machine, lane| {
        let element = machine.read(vector, lane)?;
        machine.store(base, &shifted(start, lane), element)
    })
}

pub(super) fn gather(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    let (base, start) = (machine.operand(op, "base")?.clone(), machine.indices(op, "offsets")?);
    let (steps, mask) = (ir.operand(op, "indices").ok_or_else(Stop::malformed)?, Mask::around(machine, op));
    let number = Number::of(ir, ir.element_or_self(ir.type_of(steps)))?;
    let steps = machine.get(steps).array()?;
    let fallback = machine.operand(op, "pass_thru")?.clone();
    let result = machine.generate(steps.shape(), |machine, lane| {
        if !mask.keeps(lane)? {
            return machine.read(&fallback, lane);
        }
        let step = i64::try_from(number.signed(steps.get(lane)?.bits()?)).unwrap_or(i64::MAX);
        machine.read(&base, &advanced(&base, &start, step)?)
    });
    Ok(result?.into())
}

/// The lanes of a transfer, and where each lies in the base.
struct Walk<'ir> {
    transfer: Transfer<'ir>,
    start: Shape,
    mask: Mask,
    vector_shape: &'ir [i64],
    /// For a base whose elements are vectors.
    element_shape: Option<&'ir [i64]>,
}

enum Place {
    At(Shape),
    Masked,
    Beyond,
}

impl<'ir> Walk<'ir> {
    fn of(machine: &Machine<'ir>, op: Op) -> Run<Self> {
        let ir = machine.ir;
        let transfer = Transfer::of(ir, op).ok_or_else(Stop::malformed)?;
        let (vector, element) = (ir.type_of(transfer.vector), ir.element_or_self(ir.type_of(transfer.base)));
        let (vector_shape, element_shape) = (ir.shape(vector).unwrap_or_default(), ir.shape(element));
        if ir.element_or_self(vector) != ir.element_or_self(element)
            || !vector_shape.ends_with(element_shape.unwrap_or_default())
        {
            return Err(Stop::unsupported("a transfer that regroups the bits of its elements"));
        }
        let (start, mask) = (machine.integers(transfer.indices)?, Mask::around(machine, op));
        Ok(Self { transfer, start, mask, vector_shape, element_shape })
    }

    fn moved_shape(&self) -> &'ir [i64] {
        &self.vector_shape[..self.transfer.map.results.len()]
    }

    fn element_lanes(&self) -> usize {
        self.element_shape.unwrap_or_default().iter().product::<i64>() as usize
    }

    fn place(&self, lane: &[i64], sizes: &[i64]) -> Run<Place> {
        let map = self.transfer.map;
        if !self.mask.keeps(&mask_dims(map).map(|dim| lane[dim]).collect::<Shape>())? {
            return Ok(Place::Masked);
        }
        let mut index = self.start.clone();
        for ((result, &at), &is_promised) in map.results.iter().zip(lane).zip(&self.transfer.in_bounds) {
            let Some(dim) = result.as_dim() else { continue };
            index[dim] = index[dim].saturating_add(at);
            if !is_promised && sizes.get(dim).is_some_and(|&size| index[dim] >= size) {
                return Ok(Place::Beyond);
            }
        }
        Ok(Place::At(index))
    }
}

/// `start`, moved by `lane` in its last dimensions.
pub(super) fn shifted(start: &[i64], lane: &[i64]) -> Shape {
    let mut index = Shape::from(start);
    for (at, &step) in index.iter_mut().rev().zip(lane.iter().rev()) {
        *at = at.saturating_add(step);
    }
    index
}

/// The index `step` elements after `start`. Natively that is pointer arithmetic, so it may pass from one row to
/// the next only where rows have no gaps between them.
pub(super) fn advanced(base: &Datum, start: &[i64], step: i64) -> Run<Shape> {
    Trap::OutOfBounds.unless(!start.is_empty() || step == 0, "a lane steps away from a base of rank 0")?;
    let (mut index, sizes) = (shifted(start, &[step]), base.shape());
    let has_gaps = matches!(base, Datum::MemRef(memref) if memref.strides != MemRef::row_major(sizes));
    if !has_gaps && !sizes.contains(&0) {
        for dim in (1..index.len().min(sizes.len())).rev() {
            index[dim - 1] = index[dim - 1].saturating_add(index[dim].div_euclid(sizes[dim]));
            index[dim] = index[dim].rem_euclid(sizes[dim]);
        }
    }
    Ok(index)
}
