//! The `arith` dialect, and the families of elementwise ops that `math` shares with it.

mod float;
mod integer;
mod syntax;
mod verify;
mod wide;

use crate::interpret::{Datum, Machine, Run, ScalarResult, Scalars, Stop};
use crate::ops::OpDef;
use crate::ops::attr_rules::AttrRule;
use crate::ops::type_rules::{ANY, TypeRule};
use crate::{Context, Ir, Op, OpKind, Result, Traits, Type};

pub(super) use verify::same_shapes;

/// The cases of the `predicate` of `arith.cmpi`, by number.
pub const INTEGER_PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

/// Those of them that passes and generators ask for.
#[derive(Clone, Copy)]
pub enum IntegerPredicate {
    Equal = 0,
    Unequal = 1,
    SignedLess = 2,
    SignedAtLeast = 5,
    UnsignedLess = 6,
}

/// The cases of the `predicate` of `arith.cmpf`, by number.
pub const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une",
    "uno", "true",
];
pub const FASTMATH: AttrRule = AttrRule::Flags {
    name: "arith.fastmath",
    cases: &["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast"],
};
const OVERFLOW: AttrRule = AttrRule::Flags { name: "arith.overflow", cases: &["nsw", "nuw"] };

pub(super) const FLOAT_LIKE: TypeRule =
    TypeRule::new("a float, or a vector or tensor of them", |cx, ty| cx.is_float(scalar_of(cx, ty)));
pub(super) const INTEGER_LIKE: TypeRule =
    TypeRule::new("a signless integer or index, or a vector or tensor of them", |cx, ty| {
        is_integer_or_index(cx, scalar_of(cx, ty))
    });
const BOOL_LIKE: TypeRule =
    TypeRule::new("i1, or a vector or tensor of it", |cx, ty| scalar_of(cx, ty) == Type::I1);
const FIXED_WIDTH_LIKE: TypeRule =
    TypeRule::new("a signless integer, or a vector or tensor of them", |cx, ty| {
        cx.is_signless_integer(scalar_of(cx, ty))
    });
const INDEX_CASTABLE: TypeRule =
    TypeRule::new("a signless integer or index, or a shaped type of them", |cx, ty| {
        is_integer_or_index(cx, cx.element_or_self(ty)) && !is_unranked_memref(cx, ty)
    });
const BITCASTABLE: TypeRule =
    TypeRule::new("a signless integer or float, or a shaped type of them", |cx, ty| {
        let element = cx.element_or_self(ty);
        (cx.is_signless_integer(element) || cx.is_float(element)) && !is_unranked_memref(cx, ty)
    });
const TYPED: AttrRule = AttrRule::Where("an attribute with a type", |cx, attr| cx.attr_type(attr).is_some());

type Hook = fn(&Scalars) -> ScalarResult;

pub(super) fn records() -> Vec<OpDef> {
    use OpKind::*;
    use verify::{index_cast, narrows, same_width, widens};
    vec![
        constant(),
        select(),
        wrapping(ArithAddi, integer::add),
        wrapping(ArithSubi, integer::subtract),
        wrapping(ArithMuli, integer::multiply),
        wrapping(ArithShli, integer::shift_left),
        exact(ArithShrui, |x| Ok(x.bits[0] >> integer::right_shift(x)?)),
        exact(ArithShrsi, |x| Ok((x.signed(0) >> integer::right_shift(x)?).cast_unsigned())),
        exact(ArithDivui, integer::divide_unsigned),
        exact(ArithDivsi, |x| integer::divide_signed(x, None)),
        integer_binary(ArithCeildivui, |x| Ok(x.bits[0].div_ceil(integer::divisor(x)?))),
        integer_binary(ArithCeildivsi, |x| integer::divide_signed(x, Some(1))),
        integer_binary(ArithFloordivsi, |x| integer::divide_signed(x, Some(-1))),
        integer_binary(ArithRemui, |x| Ok(x.bits[0] % integer::divisor(x)?)),
        integer_binary(ArithRemsi, integer::remainder_signed),
        integer_binary(ArithAndi, |x| Ok(x.bits[0] & x.bits[1])),
        integer_binary(ArithOri, |x| Ok(x.bits[0] | x.bits[1])),
        integer_binary(ArithXori, |x| Ok(x.bits[0] ^ x.bits[1])),
        integer_binary(ArithMaxsi, |x| Ok(x.signed(0).max(x.signed(1)).cast_unsigned())),
        integer_binary(ArithMinsi, |x| Ok(x.signed(0).min(x.signed(1)).cast_unsigned())),
        integer_binary(ArithMaxui, |x| Ok(x.bits[0].max(x.bits[1]))),
        integer_binary(ArithMinui, |x| Ok(x.bits[0].min(x.bits[1]))),
        add_extended(),
        multiply_extended(ArithMulsiExtended, |x| Ok(integer::multiply_extended(x, true))),
        multiply_extended(ArithMuluiExtended, |x| Ok(integer::multiply_extended(x, false))),
        float_unary(ArithNegf, |x| Ok(x.bits[0] ^ x.first.sign_bit())),
        float_binary(ArithAddf, |x| float::arithmetic(x, float::Operator::Add)),
        float_binary(ArithSubf, |x| float::arithmetic(x, float::Operator::Subtract)),
        float_binary(ArithMulf, |x| float::arithmetic(x, float::Operator::Multiply)),
        float_binary(ArithDivf, |x| float::arithmetic(x, float::Operator::Divide)),
        float_binary(ArithRemf, |x| float::arithmetic(x, float::Operator::Remainder)),
        float_binary(ArithMaximumf, |x| Ok(float::extreme(x, float::LARGER, float::Nan::Wins))),
        float_binary(ArithMinimumf, |x| Ok(float::extreme(x, float::SMALLER, float::Nan::Wins))),
        float_binary(ArithMaxnumf, |x| Ok(float::extreme(x, float::LARGER, float::Nan::Loses))),
        float_binary(ArithMinnumf, |x| Ok(float::extreme(x, float::SMALLER, float::Nan::Loses))),
        comparison(ArithCmpi, INTEGER_PREDICATES, INTEGER_LIKE, integer::compare)
            .format("$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"),
        with_fastmath(comparison(ArithCmpf, FLOAT_PREDICATES, FLOAT_LIKE, float::compare))
            .format("$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)"),
        cast(ArithExtui, FIXED_WIDTH_LIKE, FIXED_WIDTH_LIKE, widens, |x| Ok(x.bits[0])),
        cast(ArithExtsi, FIXED_WIDTH_LIKE, FIXED_WIDTH_LIKE, widens, |x| Ok(x.signed(0).cast_unsigned())),
        with_overflow(cast(ArithTrunci, FIXED_WIDTH_LIKE, FIXED_WIDTH_LIKE, narrows, integer::truncate))
            .format("$in (`overflow` `` $overflowFlags^)? attr-dict `:` type($in) `to` type($out)"),
        cast(ArithExtf, FLOAT_LIKE, FLOAT_LIKE, widens, float::convert)
            .optional_attr("fastmath", FASTMATH)
            .format("$in (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `to` type($out)"),
        cast(ArithTruncf, FLOAT_LIKE, FLOAT_LIKE, narrows, float::convert)
            .optional_attr("roundingmode", syntax::ROUNDING_MODE)
            .optional_attr("fastmath", FASTMATH)
            .directive("RoundingMode", syntax::parse_rounding_mode, syntax::print_rounding_mode)
            .format("$in (custom<RoundingMode>($roundingmode)^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `to` type($out)"),
        cast(ArithSitofp, FIXED_WIDTH_LIKE, FLOAT_LIKE, verify::cast, |x| Ok(float::from_integer(x, true))),
        cast(ArithUitofp, FIXED_WIDTH_LIKE, FLOAT_LIKE, verify::cast, |x| Ok(float::from_integer(x, false))),
        cast(ArithFptosi, FLOAT_LIKE, FIXED_WIDTH_LIKE, verify::cast, |x| float::to_integer(x, true)),
        cast(ArithFptoui, FLOAT_LIKE, FIXED_WIDTH_LIKE, verify::cast, |x| float::to_integer(x, false)),
        cast(ArithIndexCast, INDEX_CASTABLE, INDEX_CASTABLE, index_cast, |x| Ok(x.signed(0).cast_unsigned())),
        cast(ArithIndexCastui, INDEX_CASTABLE, INDEX_CASTABLE, index_cast, |x| Ok(x.bits[0])),
        cast(ArithBitcast, BITCASTABLE, BITCASTABLE, same_width, |x| Ok(x.bits[0])),
    ]
}

pub(super) fn elementwise(kind: OpKind, hook: Hook) -> OpDef {
    OpDef::new(kind).traits(Traits::PURE | Traits::ELEMENTWISE).evaluate_scalar(hook)
}

/// `names` are those of its operands and then of its result, which all have one type.
pub(super) fn uniform(kind: OpKind, names: &'static [&'static str], rule: TypeRule, hook: Hook) -> OpDef {
    let operands = names.iter().filter(|&&name| name != "result");
    operands
        .fold(elementwise(kind, hook), |def, name| def.operand(name, rule))
        .result("result", rule)
        .same_type(names)
}

pub(super) fn integer_binary(kind: OpKind, hook: Hook) -> OpDef {
    uniform(kind, &["lhs", "rhs", "result"], INTEGER_LIKE, hook)
        .format("$lhs `,` $rhs attr-dict `:` type($result)")
}

pub(super) fn float_unary(kind: OpKind, hook: Hook) -> OpDef {
    with_fastmath(uniform(kind, &["operand", "result"], FLOAT_LIKE, hook))
        .format("$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")
}

pub(super) fn float_binary(kind: OpKind, hook: Hook) -> OpDef {
    with_fastmath(uniform(kind, &["lhs", "rhs", "result"], FLOAT_LIKE, hook))
        .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")
}

pub(super) fn with_fastmath(def: OpDef) -> OpDef {
    def.default_attr("fastmath", FASTMATH, |cx| cx.dialect_attr("arith.fastmath", "none"))
}

/// Adds the result `name`: one `i1` for each element of `operand`.
pub(super) fn with_bool_result(def: OpDef, name: &'static str, operand: &'static str) -> OpDef {
    def.result(name, BOOL_LIKE).derived_type(name, "i1 in the operand's shape", operand, bools_like)
}

/// The evaluator of an op that gives its attribute `value`.
pub(super) fn evaluate_constant(machine: &mut Machine, op: Op) -> Run<Datum> {
    machine.constant(machine.ir.attr(op, "value").ok_or_else(Stop::malformed)?)
}

fn constant() -> OpDef {
    OpDef::new(OpKind::ArithConstant)
        .traits(Traits::PURE | Traits::CONSTANT)
        .attr("value", TYPED)
        .result("result", ANY)
        .same_type(&["value", "result"])
        .format("attr-dict $value")
        .result_names(syntax::constant_name)
        .verify(verify::constant)
        .evaluate(evaluate_constant)
}

fn select() -> OpDef {
    OpDef::new(OpKind::ArithSelect)
        .traits(Traits::PURE | Traits::ELEMENTWISE)
        .operand("condition", BOOL_LIKE)
        .operand("true_value", ANY)
        .operand("false_value", ANY)
        .result("result", ANY)
        .same_type(&["true_value", "false_value", "result"])
        .syntax(syntax::parse_select, syntax::print_select)
        .verify(verify::select)
        .evaluate(evaluate_select)
}

fn evaluate_select(machine: &mut Machine, op: Op) -> Run<Datum> {
    let pick = |operands: &[&Datum]| match *operands {
        [condition, if_true, if_false] => Ok(match condition.as_bits() {
            None => Datum::Undefined,
            Some(0) => if_false.clone(),
            Some(_) => if_true.clone(),
        }),
        _ => Err(Stop::malformed()),
    };
    let operands = machine.get_all(machine.ir.operands(op));
    match &operands[..] {
        [Datum::Undefined, ..] => machine.undefined(machine.result_type(op)?),
        [condition @ Datum::Bits(..), if_true, if_false] => pick(&[condition, if_true, if_false]),
        _ => machine.map_elements(&operands, pick),
    }
}

fn with_overflow(def: OpDef) -> OpDef {
    def.default_attr("overflowFlags", OVERFLOW, |cx| cx.dialect_attr("arith.overflow", "none"))
}

fn wrapping(kind: OpKind, hook: Hook) -> OpDef {
    with_overflow(integer_binary(kind, hook))
        .format("$lhs `,` $rhs (`overflow` `` $overflowFlags^)? attr-dict `:` type($result)")
}

fn exact(kind: OpKind, hook: Hook) -> OpDef {
    integer_binary(kind, hook)
        .optional_attr("isExact", AttrRule::Unit)
        .format("$lhs `,` $rhs (`exact` $isExact^)? attr-dict `:` type($result)")
}

fn two_operands(kind: OpKind, rule: TypeRule, hook: Hook) -> OpDef {
    elementwise(kind, hook).operand("lhs", rule).operand("rhs", rule)
}

fn add_extended() -> OpDef {
    two_operands(OpKind::ArithAdduiExtended, INTEGER_LIKE, integer::add_extended)
        .result("sum", INTEGER_LIKE)
        .result("overflow", BOOL_LIKE)
        .same_type(&["lhs", "rhs", "sum"])
        .format("$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)")
        .verify(same_shapes)
}

fn multiply_extended(kind: OpKind, hook: Hook) -> OpDef {
    two_operands(kind, INTEGER_LIKE, hook)
        .result("low", INTEGER_LIKE)
        .result("high", INTEGER_LIKE)
        .same_type(&["lhs", "rhs", "low", "high"])
        .format("$lhs `,` $rhs attr-dict `:` type($lhs)")
}

fn comparison(kind: OpKind, predicates: &'static [&'static str], rule: TypeRule, hook: Hook) -> OpDef {
    let def = two_operands(kind, rule, hook).attr("predicate", AttrRule::IntegerEnum(predicates));
    with_bool_result(def.same_type(&["lhs", "rhs"]), "result", "lhs")
}

fn cast(kind: OpKind, from: TypeRule, to: TypeRule, verify: fn(&Ir, Op) -> Result<()>, hook: Hook) -> OpDef {
    elementwise(kind, hook)
        .operand("in", from)
        .result("out", to)
        .format("$in attr-dict `:` type($in) `to` type($out)")
        .verify(verify)
}

fn bools_like(cx: &Context, ty: Type) -> Option<Type> {
    cx.with_element(ty, Type::I1).ok()
}

/// The element type of a vector or tensor; any other type itself.
fn scalar_of(cx: &Context, ty: Type) -> Type {
    if cx.is_memref(ty) { ty } else { cx.element_or_self(ty) }
}

fn is_integer_or_index(cx: &Context, ty: Type) -> bool {
    ty == Type::INDEX || cx.is_signless_integer(ty)
}

fn is_unranked_memref(cx: &Context, ty: Type) -> bool {
    cx.is_memref(ty) && cx.rank(ty).is_none()
}
