//! What `complex` ops do. Sums and products round each step as `arith` does. Other functions are computed in `f64`.

use num_complex::Complex64;

use super::part_of;
use crate::dialects::arith::FLOAT_PREDICATES;
use crate::dialects::shaped::eval::input;
use crate::dialects::shaped::{operand_type, source_and_result};
use crate::interpret::{Array, Datum, Machine, Number, Run, Stop};
use crate::{Op, OpKind, Type};

/// The real and imaginary part of the operand with this number.
pub fn parts(machine: &Machine, op: Op, operand: usize) -> Run<[Datum; 2]> {
    let lanes = input(machine, op, operand)?.lanes();
    Ok([0, 1].map(|part| lanes.get(part).cloned().unwrap_or_default()))
}

pub fn create(machine: &mut Machine, op: Op) -> Run<Datum> {
    join(input(machine, op, 0)?.clone(), input(machine, op, 1)?.clone())
}

pub fn constant(machine: &mut Machine, op: Op) -> Run<Datum> {
    match machine.ir.attr(op, "value").and_then(|value| machine.ir.as_array(value)) {
        Some(&[real, imaginary]) => join(machine.constant(real)?, machine.constant(imaginary)?),
        _ => Err(Stop::malformed()),
    }
}

pub fn bitcast(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (value, (from, to)) = (input(machine, op, 0)?.clone(), source_and_result(machine.ir, op));
    if from == to { Ok(value) } else { machine.bitcast(&value, from, to) }
}

pub fn by_parts(machine: &mut Machine, op: Op, kind: OpKind) -> Run<Datum> {
    let (ty, [a, b], [c, d]) = (part_type(machine, op)?, parts(machine, op, 0)?, parts(machine, op, 1)?);
    join(machine.compute(kind, ty, &[&a, &c])?, machine.compute(kind, ty, &[&b, &d])?)
}

pub fn multiply(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (ty, [a, b], [c, d]) = (part_type(machine, op)?, parts(machine, op, 0)?, parts(machine, op, 1)?);
    let product = |left, right| machine.compute(OpKind::ArithMulf, ty, &[left, right]);
    let real = machine.compute(OpKind::ArithSubf, ty, &[&product(&a, &c)?, &product(&b, &d)?])?;
    join(real, machine.compute(OpKind::ArithAddf, ty, &[&product(&b, &c)?, &product(&a, &d)?])?)
}

pub fn negate(machine: &mut Machine, op: Op, which: [bool; 2]) -> Run<Datum> {
    let (ty, [real, imaginary]) = (part_type(machine, op)?, parts(machine, op, 0)?);
    let part =
        |part: Datum, flips| if flips { machine.compute(OpKind::ArithNegf, ty, &[&part]) } else { Ok(part) };
    join(part(real, which[0])?, part(imaginary, which[1])?)
}

/// Compares the parts by `predicate`, and combines the two answers.
pub fn compare(machine: &mut Machine, op: Op, predicate: &str, combine: OpKind) -> Run<Datum> {
    let (ty, [a, b], [c, d]) = (part_type(machine, op)?, parts(machine, op, 0)?, parts(machine, op, 1)?);
    let mode = FLOAT_PREDICATES.iter().position(|&case| case == predicate).ok_or_else(Stop::malformed)?;
    let holds =
        |left, right| machine.compute_as(OpKind::ArithCmpf, ty, Type::I1, mode as i64, &[left, right]);
    machine.compute(combine, Type::I1, &[&holds(&a, &c)?, &holds(&b, &d)?])
}

/// A function of one or two operands. MLIR does not say what becomes of infinities and NaN, so where one goes in or
/// comes out the result is undefined.
pub fn approximate(
    machine: &mut Machine,
    op: Op,
    function: fn(Complex64, Complex64) -> Complex64,
) -> Run<Datum> {
    let (ir, float) = (machine.ir, Number::of(machine.ir, part_type(machine, op)?)?);
    let mut operands = [Complex64::ZERO; 2];
    for (operand, &value) in operands.iter_mut().zip(ir.operands(op)) {
        let number = Number::of(ir, part_of(ir, ir.type_of(value)).unwrap_or(ir.type_of(value)))?;
        let read = |part: &Datum| part.as_bits().map_or(f64::NAN, |bits| number.to_f64(bits));
        let mut parts = machine.get(value).lanes().iter().map(read);
        *operand = Complex64::new(parts.next().unwrap_or(0.0), parts.next().unwrap_or(0.0));
    }
    let result = function(operands[0], operands[1]);
    let parts = [result.re, result.im].map(|part| float.round(part));
    let is_defined =
        operands.iter().all(|it| it.is_finite()) && parts.iter().all(|&part| float.to_f64(part).is_finite());
    machine.grouped(machine.result_type(op)?, |_, part| {
        Ok(if is_defined { Datum::from_bits(parts[part as usize]) } else { Datum::Undefined })
    })
}

/// MLIR defines it as `-i log((x + i y) / sqrt(x^2 + y^2))`.
pub fn atan2(y: Complex64, x: Complex64) -> Complex64 {
    -Complex64::I * (x + Complex64::I * y).fdiv((x * x + y * y).sqrt()).ln()
}

/// Near zero, `1 + z` would lose the digits of `z`.
pub fn log1p(z: Complex64, _: Complex64) -> Complex64 {
    let mut result = (z + 1.0).ln();
    if z.norm() < 0.5 {
        result.re = libm::log1p(2.0 * z.re + z.norm_sqr()) / 2.0;
    }
    result
}

fn part_type(machine: &Machine, op: Op) -> Run<Type> {
    part_of(machine.ir, operand_type(machine.ir, op, 0)).ok_or_else(Stop::malformed)
}

fn join(real: Datum, imaginary: Datum) -> Run<Datum> {
    Ok(Array::new(&[2], vec![real, imaginary])?.into())
}
