//! What `complex` ops do. Sums and products round each step as `arith` does. Other functions are computed in `f64`.

use num_complex::Complex64;

use super::part_of;
use crate::dialects::arith::FLOAT_PREDICATES;
use crate::dialects::shaped::eval::input;
use crate::dialects::shaped::{operand_type, source_and_result};
use crate::interpret::{Array, Datum, Machine, Number, Run, Stop};
use crate::types::FunctionType;
use crate::{Op, OpKind, Type};

/// The real and imaginary part of the operand with this number.
pub fn parts(machine: &Machine, op: Op, operand: usize) -> Run<[Datum; 2]> {
    input(machine, op, operand).map(split)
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

pub fn approximate(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (ir, operands) = (machine.ir, machine.get_all(machine.ir.operands(op)));
    let signature =
        FunctionType { inputs: ir.types_of(ir.operands(op)), results: ir.types_of(ir.results(op)) };
    apply(machine, function_of(ir.kind(op)).ok_or_else(Stop::malformed)?, &signature, &operands)
}

/// What the C function `name` gives for complex numbers; `None` if no op is lowered to one of that name.
pub fn call_libm(
    machine: &mut Machine,
    name: &str,
    signature: &FunctionType,
    arguments: &[Datum],
) -> Option<Run<Datum>> {
    let part = part_of(machine.ir, *signature.inputs.first()?)?;
    let function = match if part == Type::F32 { name.strip_suffix('f')? } else { name } {
        "conj" => {
            let [real, imaginary] = split(arguments.first()?);
            return Some(
                machine.compute(OpKind::ArithNegf, part, &[&imaginary]).and_then(|it| join(real, it)),
            );
        }
        "carg" => function_of(OpKind::ComplexAngle)?,
        name => function_of(OpKind::from_name(&format!("complex.{}", name.strip_prefix('c')?))?)?,
    };
    Some(apply(machine, function, signature, arguments))
}

/// Of one operand or two.
type Function = fn(Complex64, Complex64) -> Complex64;

/// For an op whose precision MLIR leaves open.
pub fn function_of(kind: OpKind) -> Option<Function> {
    use OpKind::*;
    Some(match kind {
        ComplexDiv => |z, w| z.fdiv(w),
        ComplexPow => power,
        ComplexAtan2 => atan2,
        ComplexCos => |z, _| z.cos(),
        ComplexSin => |z, _| z.sin(),
        ComplexTan => |z, _| z.tan(),
        ComplexTanh => |z, _| z.tanh(),
        ComplexExp => |z, _| z.exp(),
        ComplexExpm1 => |z, _| 2.0 * (z / 2.0).exp() * (z / 2.0).sinh(),
        ComplexLog => |z, _| z.ln(),
        ComplexLog1p => log1p,
        ComplexSqrt => |z, _| z.sqrt(),
        ComplexRsqrt => |z, _| z.sqrt().finv(),
        ComplexSign => |z, _| if z == Complex64::ZERO { z } else { z / z.norm() },
        ComplexAbs => |z, _| z.norm().into(),
        ComplexAngle => |z, _| z.arg().into(),
        ComplexPowi => power,
        _ => return None,
    })
}

/// MLIR does not say what becomes of infinities and NaN, so where one goes in or comes out the result is undefined.
fn apply(machine: &mut Machine, function: Function, signature: &FunctionType, given: &[Datum]) -> Run<Datum> {
    let (ir, &[result_type]) = (machine.ir, &signature.results[..]) else { return Err(Stop::malformed()) };
    let number = |ty| Number::of(ir, part_of(ir, ty).unwrap_or(ty));
    let mut operands = [Complex64::ZERO; 2];
    for ((operand, value), &ty) in operands.iter_mut().zip(given).zip(&signature.inputs) {
        let number = number(ty)?;
        let mut parts =
            value.lanes().iter().map(|part| part.as_bits().map_or(f64::NAN, |bits| number.to_f64(bits)));
        *operand = Complex64::new(parts.next().unwrap_or(0.0), parts.next().unwrap_or(0.0));
    }
    let (result, float) = (function(operands[0], operands[1]), number(result_type)?);
    let parts = [result.re, result.im].map(|part| float.round(part));
    let is_defined =
        operands.iter().all(|it| it.is_finite()) && parts.iter().all(|&part| float.to_f64(part).is_finite());
    machine.grouped(result_type, |_, lane| {
        Ok(parts
            .get(lane as usize)
            .filter(|_| is_defined)
            .map_or(Datum::Undefined, |&part| Datum::from_bits(part)))
    })
}

/// How much a formula may magnify the rounding of its steps, and still give half of the digits of an `f32`.
const MOST_MAGNIFICATION: f64 = 256.0;

/// MLIR defines it as `exp(w log z)`, which is NaN here if that loses the angle.
fn power(z: Complex64, w: Complex64) -> Complex64 {
    if (w * z.ln()).im.abs() > MOST_MAGNIFICATION { f64::NAN.into() } else { z.powc(w) }
}

/// MLIR defines it as `-i log((x + i y) / sqrt(x^2 + y^2))`, which is NaN here if the squares cancel or are out of range.
fn atan2(y: Complex64, x: Complex64) -> Complex64 {
    let (sum, scale) = (x * x + y * y, x.norm_sqr() + y.norm_sqr());
    if !(scale as f32).is_normal() || sum.norm() * MOST_MAGNIFICATION < scale {
        return f64::NAN.into();
    }
    -Complex64::I * (x + Complex64::I * y).fdiv(sum.sqrt()).ln()
}

/// Near zero, `1 + z` would lose the digits of `z`.
fn log1p(z: Complex64, _: Complex64) -> Complex64 {
    let mut result = (z + 1.0).ln();
    if z.norm() < 0.5 {
        result.re = libm::log1p(2.0 * z.re + z.norm_sqr()) / 2.0;
    }
    result
}

fn part_type(machine: &Machine, op: Op) -> Run<Type> {
    part_of(machine.ir, operand_type(machine.ir, op, 0)).ok_or_else(Stop::malformed)
}

fn split(number: &Datum) -> [Datum; 2] {
    [0, 1].map(|part| number.lanes().get(part).cloned().unwrap_or_default())
}

fn join(real: Datum, imaginary: Datum) -> Run<Datum> {
    Ok(Array::new(&[2], vec![real, imaginary])?.into())
}
