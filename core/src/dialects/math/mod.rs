//! The `math` dialect. Float functions are computed in `f64` and rounded to their type.

use super::arith::{
    FLOAT_LIKE, INTEGER_LIKE, elementwise, float_binary, float_unary, integer_binary, same_shapes, uniform,
    with_bool_result, with_fastmath,
};
use crate::OpKind;
use crate::interpret::{Fault, ScalarResult, Scalars};
use crate::ops::OpDef;
use crate::types::FloatKind;

/// The record of an op that applies a function of one `f64`.
macro_rules! function {
    ($kind:ident, $function:expr) => {
        float_unary(OpKind::$kind, |x| x.rounded($function(x.float(0))))
    };
}

pub(super) fn records() -> Vec<OpDef> {
    use OpKind::*;
    vec![
        function!(MathAcos, libm::acos),
        function!(MathAcosh, libm::acosh),
        function!(MathAsin, libm::asin),
        function!(MathAsinh, libm::asinh),
        function!(MathAtan, libm::atan),
        function!(MathAtanh, libm::atanh),
        function!(MathCbrt, libm::cbrt),
        function!(MathCeil, libm::ceil),
        function!(MathCos, libm::cos),
        function!(MathCosh, libm::cosh),
        function!(MathErf, libm::erf),
        function!(MathErfc, libm::erfc),
        function!(MathExp, libm::exp),
        function!(MathExp2, libm::exp2),
        function!(MathExpm1, libm::expm1),
        function!(MathFloor, libm::floor),
        function!(MathLog, libm::log),
        function!(MathLog10, libm::log10),
        function!(MathLog1p, libm::log1p),
        function!(MathLog2, libm::log2),
        function!(MathRound, libm::round),
        function!(MathRoundeven, libm::roundeven),
        function!(MathSin, libm::sin),
        function!(MathSinh, libm::sinh),
        function!(MathSqrt, libm::sqrt),
        function!(MathTan, libm::tan),
        function!(MathTanh, libm::tanh),
        function!(MathTrunc, libm::trunc),
        // Native code rounds the root before it divides.
        float_unary(MathRsqrt, |x| x.rounded(1.0 / x.result.to_f64(x.result.round(libm::sqrt(x.float(0)))))),
        float_unary(MathAbsf, |x| Ok(x.bits[0] & !x.first.sign_bit())),
        float_binary(MathCopysign, |x| Ok(x.bits[0] & !x.first.sign_bit() | x.bits[1] & x.first.sign_bit())),
        float_binary(MathAtan2, |x| x.rounded(libm::atan2(x.float(0), x.float(1)))),
        float_binary(MathPowf, |x| x.rounded(libm::pow(x.float(0), x.float(1)))),
        with_fastmath(uniform(MathFma, &["a", "b", "c", "result"], FLOAT_LIKE, fused_multiply_add))
            .format("$a `,` $b `,` $c (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"),
        with_fastmath(uniform(MathClampf, &["value", "min", "max", "result"], FLOAT_LIKE, clamp)).format(
            "$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
        ),
        float_to_integer_power(),
        sine_and_cosine(),
        classification(MathIsfinite, |x| Ok(x.float(0).is_finite().into())),
        classification(MathIsinf, |x| Ok(x.float(0).is_infinite().into())),
        classification(MathIsnan, |x| Ok(x.float(0).is_nan().into())),
        classification(MathIsnormal, is_normal),
        integer_unary(MathAbsi, |x| Ok(x.signed(0).unsigned_abs())),
        integer_unary(MathCtlz, |x| Ok((x.bits[0].leading_zeros() + x.first.width - u128::BITS).into())),
        integer_unary(MathCttz, |x| Ok(x.bits[0].trailing_zeros().min(x.first.width).into())),
        integer_unary(MathCtpop, |x| Ok(x.bits[0].count_ones().into())),
        integer_binary(MathIpowi, integer_power),
    ]
}

fn integer_unary(kind: OpKind, hook: fn(&Scalars) -> ScalarResult) -> OpDef {
    uniform(kind, &["operand", "result"], INTEGER_LIKE, hook).format("$operand attr-dict `:` type($result)")
}

fn classification(kind: OpKind, hook: fn(&Scalars) -> ScalarResult) -> OpDef {
    let def = with_fastmath(elementwise(kind, hook)).operand("operand", FLOAT_LIKE);
    with_bool_result(def, "result", "operand").format("$operand attr-dict `:` type($operand)")
}

fn float_to_integer_power() -> OpDef {
    let power = |x: &Scalars| x.rounded(libm::pow(x.float(0), x.last.to_f64(x.bits[1])));
    with_fastmath(elementwise(OpKind::MathFpowi, power))
        .operand("lhs", FLOAT_LIKE)
        .operand("rhs", INTEGER_LIKE)
        .result("result", FLOAT_LIKE)
        .same_type(&["lhs", "result"])
        .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)")
        .verify(same_shapes)
}

fn sine_and_cosine() -> OpDef {
    let either =
        |x: &Scalars| x.rounded(if x.result_number == 0 { libm::sin } else { libm::cos }(x.float(0)));
    with_fastmath(elementwise(OpKind::MathSincos, either))
        .operand("operand", FLOAT_LIKE)
        .result("sin", FLOAT_LIKE)
        .result("cos", FLOAT_LIKE)
        .same_type(&["operand", "sin", "cos"])
        .format("$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)")
}

fn fused_multiply_add(x: &Scalars) -> ScalarResult {
    let [a, b, c] = [0, 1, 2].map(|operand| x.float(operand));
    // Through `f64`, an `f32` would be rounded twice.
    let is_single = x.first.float == Some(FloatKind::F32);
    x.rounded(if is_single { libm::fmaf(a as f32, b as f32, c as f32).into() } else { libm::fma(a, b, c) })
}

fn clamp(x: &Scalars) -> ScalarResult {
    let (value, min, max) = (x.float(0), x.float(1), x.float(2));
    if min <= max { x.rounded(value.clamp(min, max)) } else { Err(Fault::Poison) }
}

fn is_normal(x: &Scalars) -> ScalarResult {
    let magnitude = x.bits[0] & !x.first.sign_bit();
    let is_subnormal = x.first.float.is_some_and(|kind| magnitude >> fraction_bits(kind) == 0);
    Ok((x.float(0).is_finite() && !is_subnormal).into())
}

/// How many bits lie below the exponent: the bits of 1 and of 2 are that far apart.
fn fraction_bits(kind: FloatKind) -> u32 {
    let number = crate::interpret::Number { width: kind.width(), float: Some(kind) };
    (number.round(2.0) - number.round(1.0)).trailing_zeros()
}

fn integer_power(x: &Scalars) -> ScalarResult {
    let (base, exponent) = (x.signed(0), x.signed(1));
    match base {
        0 if exponent < 0 => Err(Fault::Trap("zero to a negative power")),
        ..=-2 | 2.. if exponent < 0 => Ok(0),
        _ => {
            let step = |power: u128, bit: u32| {
                let factor = if x.bits[1] >> bit & 1 == 1 { x.bits[0] } else { 1 };
                power.wrapping_mul(power).wrapping_mul(factor)
            };
            Ok((0..x.first.width).rev().fold(1, step))
        }
    }
}
