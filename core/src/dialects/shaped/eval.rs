//! Evaluators that are the same for tensors and memrefs.

use std::rc::Rc;

use super::slices::dropped_dims;
use super::{operand_type, sizes};
use crate::interpret::{Array, Datum, Machine, Number, Run, Stop, Trap, Window};
use crate::{Ir, Op, Shape, Type};

/// The operand with this number.
pub(in crate::dialects) fn input<'m>(machine: &'m Machine, op: Op, index: usize) -> Run<&'m Datum> {
    Ok(machine.get(*machine.ir.operands(op).get(index).ok_or_else(Stop::malformed)?))
}

/// `datum` as the op's result; a trap if the result type claims other sizes or another layout.
pub(in crate::dialects) fn checked(machine: &Machine, op: Op, datum: impl Into<Datum>) -> Run<Datum> {
    let datum = datum.into();
    machine.check_type(machine.result_type(op)?, &datum)?;
    Ok(datum)
}

/// The sizes of the op's result, whose dynamic ones are in the operand group `group`.
pub(in crate::dialects) fn result_sizes(machine: &Machine, op: Op, group: &str) -> Run<Shape> {
    machine.sizes(machine.result_type(op)?, machine.ir.group(op, group))
}

pub(in crate::dialects) fn cast(machine: &mut Machine, op: Op) -> Run<Datum> {
    checked(machine, op, input(machine, op, 0)?.clone())
}

pub(in crate::dialects) fn dim(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (shape, dim) = (defined_shape(machine, op)?, input(machine, op, 1)?.index()?);
    let size = usize::try_from(dim).ok().and_then(|dim| shape.get(dim));
    let missing = || Trap::OutOfBounds.because(format_args!("the sizes {shape:?} have no dimension {dim}"));
    Ok((*size.ok_or_else(missing)?).into())
}

pub(in crate::dialects) fn rank(machine: &mut Machine, op: Op) -> Run<Datum> {
    Ok((defined_shape(machine, op)?.len() as i64).into())
}

/// The sizes that the second operand of a `reshape` holds.
pub(in crate::dialects) fn listed_sizes(machine: &mut Machine, op: Op) -> Run<Shape> {
    let list = input(machine, op, 1)?.clone();
    let number = Number::of(machine.ir, machine.ir.element_or_self(operand_type(machine.ir, op, 1)))?;
    let length = list.shape().first().copied().unwrap_or(0);
    (0..length).map(|dim| Ok(number.signed(machine.read(&list, &[dim])?.bits()?) as i64)).collect()
}

/// The sizes that an `expand_shape` gives; a trap unless they multiply out to those of its source.
pub(in crate::dialects) fn expanded_sizes(machine: &Machine, op: Op, groups: &[Vec<usize>]) -> Run<Shape> {
    let sizes = machine.numbers(&machine.ir.mixed(op, "output_shape", "static_output_shape"))?;
    let source = input(machine, op, 0)?.shape();
    let fits = *collapsed_sizes(&sizes, groups)? == *source;
    Trap::ShapeMismatch.unless(fits, format_args!("cannot expand the sizes {source:?} to {sizes:?}"))?;
    Ok(sizes)
}

pub(in crate::dialects) fn collapsed_sizes(sizes: &[i64], groups: &[Vec<usize>]) -> Run<Shape> {
    super::reassociation::collapsed_shape(sizes, groups).map_err(|error| Trap::ShapeMismatch.because(error))
}

/// `entries`, one for each dimension of the op's slice, without those that the type `part` leaves out.
pub(in crate::dialects) fn kept_entries(ir: &Ir, op: Op, part: Type, entries: &[i64]) -> Run<Shape> {
    let dropped = dropped_dims(ir.integers(op, "static_sizes"), sizes(ir, part));
    let entries = entries.iter().zip(dropped.ok_or_else(Stop::malformed)?);
    Ok(entries.filter_map(|(&entry, is_dropped)| (!is_dropped).then_some(entry)).collect())
}

/// The source of an insertion and its window, whose sizes agree in each dimension that the source has.
pub(in crate::dialects) fn insertion(machine: &Machine, op: Op) -> Run<(Rc<Array>, Window)> {
    let (ir, source, window) = (machine.ir, input(machine, op, 0)?.array()?, machine.window(op)?);
    require_sizes(source.shape(), &kept_entries(ir, op, operand_type(ir, op, 0), &window.sizes)?)?;
    Ok((source, window))
}

pub(in crate::dialects) fn require_sizes(found: &[i64], wanted: &[i64]) -> Run<()> {
    Trap::ShapeMismatch
        .unless(found == wanted, format_args!("has the sizes {found:?} in place of {wanted:?}"))
}

fn defined_shape<'m>(machine: &'m Machine, op: Op) -> Run<&'m [i64]> {
    let source = input(machine, op, 0)?;
    Trap::UndefinedUse.unless(!source.is_undefined(), "an undefined value has no sizes")?;
    Ok(source.shape())
}
