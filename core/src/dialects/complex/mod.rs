//! The `complex` dialect. A complex number is an array of its two parts.

mod eval;

pub(crate) use eval::call_libm;

use super::arith::{FASTMATH, with_fastmath};
use super::shaped::source_and_result;
use crate::interpret::{Datum, Machine, Run};
use crate::ops::attr_rules::ARRAY;
use crate::ops::type_rules::{ANY, I1};
use crate::ops::{OpDef, TypeRule};
use crate::{AttrData, Context, Ir, Op, OpKind, Result, Traits, Type, TypeData, ensure};

const COMPLEX: TypeRule =
    TypeRule::new("a complex type of floats", |cx, ty| part_of(cx, ty).is_some_and(|part| cx.is_float(part)));
const ANY_COMPLEX: TypeRule = TypeRule::new("a complex type", |cx, ty| part_of(cx, ty).is_some());
const FLOAT: TypeRule = TypeRule::new("a float", Context::is_float);
const INTEGER: TypeRule = TypeRule::new("a signless integer", Context::is_signless_integer);

type Hook = fn(&mut Machine, Op) -> Run<Datum>;

/// Whether MLIR leaves the precision of the op open, and what it gives for infinities and NaN.
pub fn is_approximate(kind: OpKind) -> bool {
    eval::function_of(kind).is_some()
}

pub(super) fn records() -> Vec<OpDef> {
    use OpKind::*;
    vec![
        binary(ComplexAdd, |machine, op| eval::by_parts(machine, op, ArithAddf)),
        binary(ComplexSub, |machine, op| eval::by_parts(machine, op, ArithSubf)),
        binary(ComplexMul, eval::multiply),
        binary(ComplexDiv, eval::approximate),
        binary(ComplexPow, eval::approximate),
        binary(ComplexAtan2, eval::approximate),
        unary(ComplexNeg, |machine, op| eval::negate(machine, op, [true, true])),
        unary(ComplexConj, |machine, op| eval::negate(machine, op, [false, true])),
        unary(ComplexCos, eval::approximate),
        unary(ComplexSin, eval::approximate),
        unary(ComplexTan, eval::approximate),
        unary(ComplexTanh, eval::approximate),
        unary(ComplexExp, eval::approximate),
        unary(ComplexExpm1, eval::approximate),
        unary(ComplexLog, eval::approximate),
        unary(ComplexLog1p, eval::approximate),
        unary(ComplexSqrt, eval::approximate),
        unary(ComplexRsqrt, eval::approximate),
        unary(ComplexSign, eval::approximate),
        measure(ComplexAbs, eval::approximate),
        measure(ComplexAngle, eval::approximate),
        measure(ComplexRe, |machine, op| eval::parts(machine, op, 0).map(|[real, _]| real)),
        measure(ComplexIm, |machine, op| eval::parts(machine, op, 0).map(|[_, imaginary]| imaginary)),
        comparison(ComplexEq, |machine, op| eval::compare(machine, op, "oeq", ArithAndi)),
        comparison(ComplexNeq, |machine, op| eval::compare(machine, op, "une", ArithOri)),
        (pure(ComplexPowi, eval::approximate).operand("lhs", COMPLEX).operand("rhs", INTEGER))
            .optional_attr("fastmath", FASTMATH)
            .result("result", COMPLEX)
            .same_type(&["lhs", "result"])
            .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result) `,` type($rhs)"),
        (pure(ComplexCreate, eval::create).operand("real", FLOAT).operand("imaginary", FLOAT))
            .result("complex", COMPLEX)
            .derived_type("real", "the type of a part", "complex", part_of)
            .same_type(&["real", "imaginary"])
            .format("$real `,` $imaginary attr-dict `:` type($complex)"),
        (pure(ComplexConstant, eval::constant).traits(Traits::CONSTANT).attr("value", ARRAY))
            .result("complex", ANY_COMPLEX)
            .result_name("cst")
            .format("$value attr-dict `:` type($complex)")
            .verify(verify_constant),
        (pure(ComplexBitcast, eval::bitcast).operand("operand", ANY).result("result", ANY))
            .format("$operand attr-dict `:` type($operand) `to` type($result)")
            .verify(verify_bitcast),
    ]
}

fn part_of(cx: &Context, ty: Type) -> Option<Type> {
    if let TypeData::Complex(part) = *cx.type_data(ty) { Some(part) } else { None }
}

fn pure(kind: OpKind, hook: Hook) -> OpDef {
    OpDef::new(kind).traits(Traits::PURE).evaluate(hook)
}

fn binary(kind: OpKind, hook: Hook) -> OpDef {
    (with_fastmath(pure(kind, hook))
        .operand("lhs", COMPLEX)
        .operand("rhs", COMPLEX)
        .result("result", COMPLEX))
    .same_type(&["lhs", "rhs", "result"])
    .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")
}

fn of_one_number(kind: OpKind, hook: Hook) -> OpDef {
    (with_fastmath(pure(kind, hook)).operand("complex", COMPLEX))
        .format("$complex (`fastmath` `` $fastmath^)? attr-dict `:` type($complex)")
}

fn unary(kind: OpKind, hook: Hook) -> OpDef {
    of_one_number(kind, hook).result("result", COMPLEX).same_type(&["complex", "result"])
}

fn measure(kind: OpKind, hook: Hook) -> OpDef {
    of_one_number(kind, hook).result("result", FLOAT).derived_type(
        "result",
        "the type of a part",
        "complex",
        part_of,
    )
}

fn comparison(kind: OpKind, hook: Hook) -> OpDef {
    (pure(kind, hook).operand("lhs", COMPLEX).operand("rhs", COMPLEX).result("result", I1))
        .same_type(&["lhs", "rhs"])
        .format("$lhs `,` $rhs attr-dict `:` type($lhs)")
}

fn verify_constant(ir: &Ir, op: Op) -> Result<()> {
    let parts = ir.attr(op, "value").and_then(|value| ir.as_array(value)).unwrap_or_default();
    let wanted = ir.results(op).first().and_then(|&result| part_of(ir, ir.type_of(result)));
    let is_part = |&part| match *ir.attr_data(part) {
        AttrData::Float { ty, .. } | AttrData::Integer { ty, .. } => Some(ty) == wanted,
        _ => false,
    };
    ensure!(
        ir,
        op,
        parts.len() == 2 && parts.iter().all(is_part),
        "needs two numbers of the type of its parts"
    );
    Ok(())
}

fn verify_bitcast(ir: &Ir, op: Op) -> Result<()> {
    let (from, to) = source_and_result(ir, op);
    let joins = |complex, scalar| {
        let width = part_of(ir, complex).and_then(|part| ir.bit_width(part));
        (ir.is_integer(scalar) || ir.is_float(scalar)) && width.map(|width| 2 * width) == ir.bit_width(scalar)
    };
    let fits = from == to || joins(from, to) || joins(to, from);
    ensure!(ir, op, fits, "must cast between a complex type and an integer or float of its width");
    Ok(())
}
