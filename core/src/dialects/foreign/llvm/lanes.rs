//! Single lanes of vectors, shuffles and reductions.

use super::{listed_property, number, operand_type};
use crate::dialects::shaped::eval::input;
use crate::interpret::{Datum, Evaluator, Machine, Run, Stop};
use crate::{Op, OpKind};

#[rustfmt::skip]
const COMBINERS: [(&str, OpKind); 15] = {
    use OpKind::*;
    [
        ("add", ArithAddi), ("mul", ArithMuli), ("and", ArithAndi), ("or", ArithOri), ("xor", ArithXori),
        ("smax", ArithMaxsi), ("smin", ArithMinsi), ("umax", ArithMaxui), ("umin", ArithMinui),
        ("fadd", ArithAddf), ("fmul", ArithMulf), ("fmax", ArithMaxnumf), ("fmin", ArithMinnumf),
        ("fmaximum", ArithMaximumf), ("fminimum", ArithMinimumf),
    ]
};

pub(super) fn reductions() -> impl Iterator<Item = (String, Evaluator)> {
    let names =
        COMBINERS.iter().flat_map(|(name, _)| ["vector", "vp"].map(|it| format!("intr.{it}.reduce.{name}")));
    names.map(|name| (name, Evaluator::One(reduce)))
}

/// The operands are a vector; or a start and a vector; or those, a mask, and how many lanes count.
fn reduce(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (ir, ty) = (machine.ir, machine.result_type(op)?);
    let name = ir.op_name(op).rsplit('.').next();
    let &(_, combine) = COMBINERS.iter().find(|entry| Some(entry.0) == name).ok_or_else(Stop::malformed)?;
    let operands = machine.get_all(ir.operands(op));
    let (mut total, vector, limits) = match &operands[..] {
        [vector] => (number(ir, ty)?.identity(combine), vector, None),
        [start, vector] => (start.clone(), vector, None),
        [start, vector, mask, count] => (start.clone(), vector, Some((mask, count.index()?))),
        _ => return Err(Stop::malformed()),
    };
    machine.for_each_index(vector.array()?.shape(), |machine, lane| {
        let is_on = match limits {
            Some((mask, count)) => lane.iter().all(|&at| at < count) && machine.read(mask, lane)?.bool()?,
            None => true,
        };
        if is_on {
            let element = machine.read(vector, lane)?;
            total = machine.compute(combine, ty, &[&total, &element])?;
        }
        Ok(())
    })?;
    Ok(total)
}

/// The lane that the operand with this number names; `None`, for poison, if it is undefined or out of range.
fn position(machine: &Machine, op: Op, operand: usize) -> Run<Option<usize>> {
    let count = input(machine, op, 0)?.array()?.elements().len();
    Ok(input(machine, op, operand)?.as_bits().filter(|&lane| lane < count as u128).map(|lane| lane as usize))
}

pub(super) fn extract(machine: &mut Machine, op: Op) -> Run<Datum> {
    let lanes = input(machine, op, 0)?.lanes();
    Ok(position(machine, op, 1)?.map_or(Datum::Undefined, |lane| lanes[lane].clone()))
}

pub(super) fn insert(machine: &mut Machine, op: Op) -> Run<Datum> {
    let Some(lane) = position(machine, op, 2)? else {
        return machine.undefined(operand_type(machine.ir, op, 0)?);
    };
    let mut vector = input(machine, op, 0)?.clone();
    machine.reserve(vector.shape())?;
    vector.array_mut()?.elements_mut()[lane] = input(machine, op, 1)?.clone();
    Ok(vector)
}

pub(super) fn shuffle(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (left, right) = (input(machine, op, 0)?.array()?, input(machine, op, 1)?.array()?);
    machine.shuffle([&left, &right], listed_property(machine.ir, op, "mask")?)
}
