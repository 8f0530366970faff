//! What `tensor` ops compute. `tensor.parallel_insert_slice` is carried out by its `scf.forall`.

use super::{gathered_shape, reassociation};
use crate::dialects::shaped::eval::{
    checked, collapsed_sizes, expanded_sizes, input, insertion, kept_entries, listed_sizes, require_sizes,
    result_sizes,
};
use crate::dialects::shaped::{operand_type, result_type, sizes};
use crate::interpret::{Array, Datum, Machine, Number, Run, Stop, Trap, Window};
use crate::tables::IdSet;
use crate::{Op, Shape};

pub(super) fn empty(machine: &mut Machine, op: Op) -> Run<Datum> {
    let sizes = result_sizes(machine, op, "dynamicSizes")?;
    Ok(machine.filled(&sizes, Datum::Undefined)?.into())
}

pub(super) fn splat(machine: &mut Machine, op: Op) -> Run<Datum> {
    let sizes = result_sizes(machine, op, "dynamicSizes")?;
    Ok(machine.filled(&sizes, input(machine, op, 0)?.clone())?.into())
}

pub(super) fn from_elements(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    Ok(Array::new(sizes(ir, result_type(ir, op)), machine.get_all(ir.operands(op)).into_vec())?.into())
}

pub(super) fn concat(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    let dim = ir.integer(op, "dim").ok_or_else(Stop::malformed)? as usize;
    let inputs = ir.operands(op).iter().map(|&input| machine.get(input).array()).collect::<Run<Vec<_>>>()?;
    let mut shape = Shape::from(input(machine, op, 0)?.shape());
    shape[dim] = inputs.iter().map(|input| input.shape()[dim]).fold(0, i64::saturating_add);
    let mut joined = machine.filled(&shape, Datum::Undefined)?;
    let mut window = Window::new(&vec![0; shape.len()], &shape);
    for input in inputs {
        window.sizes[dim] = input.shape()[dim];
        require_sizes(input.shape(), &window.sizes)?;
        machine.insert_slice(&input, &mut joined, &window)?;
        window.offsets[dim] += window.sizes[dim];
    }
    checked(machine, op, joined)
}

pub(super) fn generate(machine: &mut Machine, op: Op) -> Run<Datum> {
    let sizes = result_sizes(machine, op, "dynamicExtents")?;
    Ok(machine.generate(&sizes, |machine, index| body_element(machine, op, index))?.into())
}

pub(super) fn pad(machine: &mut Machine, op: Op) -> Run<Datum> {
    let source = input(machine, op, 0)?.array()?;
    let low = machine.numbers(&machine.ir.mixed(op, "low", "static_low"))?;
    let high = machine.numbers(&machine.ir.mixed(op, "high", "static_high"))?;
    Trap::InvalidOperand
        .unless(low.iter().chain(&high).all(|&margin| margin >= 0), "a padding is negative")?;
    let margins = low.iter().zip(&high).map(|(low, &high)| low.saturating_add(high));
    let shape: Shape =
        margins.zip(source.shape()).map(|(margin, &size)| margin.saturating_add(size)).collect();
    let padded = machine.generate(&shape, |machine, index| {
        let inner: Shape = index.iter().zip(&low).map(|(at, low)| at - low).collect();
        let is_inside = inner.iter().zip(source.shape()).all(|(at, &size)| (0..size).contains(at));
        if is_inside { source.get(&inner).cloned() } else { body_element(machine, op, index) }
    })?;
    checked(machine, op, padded)
}

pub(super) fn reshape(machine: &mut Machine, op: Op) -> Run<Datum> {
    let sizes = listed_sizes(machine, op)?;
    reshaped(machine, op, &sizes)
}

pub(super) fn collapse_shape(machine: &mut Machine, op: Op) -> Run<Datum> {
    let sizes = collapsed_sizes(input(machine, op, 0)?.shape(), &reassociation(machine.ir, op))?;
    reshaped(machine, op, &sizes)
}

pub(super) fn expand_shape(machine: &mut Machine, op: Op) -> Run<Datum> {
    let sizes = expanded_sizes(machine, op, &reassociation(machine.ir, op))?;
    reshaped(machine, op, &sizes)
}

pub(super) fn extract(machine: &mut Machine, op: Op) -> Run<Datum> {
    input(machine, op, 0)?.array()?.get(&machine.indices(op, "indices")?).cloned()
}

pub(super) fn insert(machine: &mut Machine, op: Op) -> Run<Datum> {
    let mut dest = machine.take(op, "dest")?;
    let (index, element) = (machine.indices(op, "indices")?, input(machine, op, 0)?.clone());
    machine.write(&mut dest, &index, element)?;
    Ok(dest)
}

pub(super) fn extract_slice(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (ir, source, window) = (machine.ir, input(machine, op, 0)?.array()?, machine.window(op)?);
    let part = machine.extract_slice(&source, &window)?;
    if ir.rank(result_type(ir, op)) == Some(window.sizes.len()) {
        return Ok(part.into());
    }
    Ok(part.reshaped(&kept_entries(ir, op, result_type(ir, op), &window.sizes)?)?.into())
}

pub(super) fn insert_slice(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (source, window) = insertion(machine, op)?;
    let mut dest = machine.take(op, "dest")?;
    machine.insert_slice(&source, dest.array_mut()?, &window)?;
    Ok(dest)
}

pub(super) fn gather(machine: &mut Machine, op: Op) -> Run<Datum> {
    let source = input(machine, op, 0)?.array()?;
    let mut elements = Vec::new();
    let dims = machine.ir.integers(op, "gather_dims");
    for window in pieces(machine, op, 1, dims, source.shape())? {
        elements.extend_from_slice(machine.extract_slice(&source, &window)?.elements());
    }
    let coordinates = input(machine, op, 1)?.shape();
    let is_reduced =
        machine.ir.rank(result_type(machine.ir, op)) != Some(coordinates.len() - 1 + source.shape().len());
    Ok(Array::new(&gathered_shape(source.shape(), coordinates, dims, is_reduced), elements)?.into())
}

pub(super) fn scatter(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (source, mut dest) = (input(machine, op, 0)?.array()?, input(machine, op, 1)?.clone());
    let (dims, coordinates) = (machine.ir.integers(op, "scatter_dims"), input(machine, op, 2)?.shape());
    let is_reduced = source.shape().len() != coordinates.len() - 1 + dest.shape().len();
    require_sizes(source.shape(), &gathered_shape(dest.shape(), coordinates, dims, is_reduced))?;
    let mut elements = source.elements().iter().cloned();
    let mut written = IdSet::default();
    for window in pieces(machine, op, 2, dims, dest.shape())? {
        Trap::InvalidOperand
            .unless(written.insert(window.offsets.clone()), "the coordinates are not unique")?;
        let piece = machine.generate(&window.sizes, |_, _| Ok(elements.next().unwrap_or_default()))?;
        machine.insert_slice(&piece, dest.array_mut()?, &window)?;
    }
    checked(machine, op, dest)
}

/// The piece of a tensor of sizes `whole` that each list of coordinates in operand `operand` names.
fn pieces(machine: &Machine, op: Op, operand: usize, dims: &[i64], whole: &[i64]) -> Run<Vec<Window>> {
    let number = Number::of(machine.ir, machine.ir.element_or_self(operand_type(machine.ir, op, operand)))?;
    let piece = |list: &[Datum]| {
        let mut window = Window::new(&vec![0; whole.len()], whole);
        for (&dim, coordinate) in dims.iter().zip(list) {
            window.offsets[dim as usize] = number.signed(coordinate.bits()?) as i64;
            window.sizes[dim as usize] = 1;
        }
        Ok(window)
    };
    input(machine, op, operand)?.array()?.elements().chunks(dims.len()).map(piece).collect()
}

fn body_element(machine: &mut Machine, op: Op, index: &[i64]) -> Run<Datum> {
    machine.run_body(op, index.iter().map(|&at| at.into()))
}

fn reshaped(machine: &mut Machine, op: Op, sizes: &[i64]) -> Run<Datum> {
    let result = input(machine, op, 0)?.array()?.reshaped(sizes)?;
    machine.reserve(sizes)?;
    checked(machine, op, result)
}
