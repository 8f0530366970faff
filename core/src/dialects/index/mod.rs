//! The `index` dialect. Each op means what its twin in `arith` means on 64 bits.

use super::arith::{INTEGER_PREDICATES, evaluate_constant};
use crate::interpret::{Datum, Evaluator, Fault, Machine, Run, ScalarResult, Scalars, Stop};
use crate::ops::attr_rules::BOOL;
use crate::ops::type_rules::{I1, INDEX};
use crate::ops::{AttrRule, OpDef, TypeRule};
use crate::{Ir, Op, OpKind, Result, Traits, Type, ensure};

/// The cases of the `pred` of `index.cmp`, which is `#index<CASE>`.
pub const PREDICATES: &[&str] = &[
    "cmp_predicate eq",
    "cmp_predicate ne",
    "cmp_predicate slt",
    "cmp_predicate sle",
    "cmp_predicate sgt",
    "cmp_predicate sge",
    "cmp_predicate ult",
    "cmp_predicate ule",
    "cmp_predicate ugt",
    "cmp_predicate uge",
];

const CASTABLE: TypeRule =
    TypeRule::new("an integer or index", |cx, ty| ty == Type::INDEX || cx.is_integer(ty));

/// The records that `$build` makes of each op and the evaluator of its twin.
macro_rules! twins {
    ($build:ident: $($kind:ident = $twin:ident),*) => {
        [$($build(OpKind::$kind).evaluate_scalar(|x| evaluate_as(OpKind::$twin, x))),*]
    };
}

pub(super) fn records() -> Vec<OpDef> {
    let arithmetic = twins!(binary:
        IndexAdd = ArithAddi, IndexSub = ArithSubi, IndexMul = ArithMuli,
        IndexDivs = ArithDivsi, IndexDivu = ArithDivui, IndexRems = ArithRemsi, IndexRemu = ArithRemui,
        IndexCeildivs = ArithCeildivsi, IndexCeildivu = ArithCeildivui, IndexFloordivs = ArithFloordivsi,
        IndexMaxs = ArithMaxsi, IndexMaxu = ArithMaxui, IndexMins = ArithMinsi, IndexMinu = ArithMinui,
        IndexShl = ArithShli, IndexShrs = ArithShrsi, IndexShru = ArithShrui,
        IndexAnd = ArithAndi, IndexOr = ArithOri, IndexXor = ArithXori
    );
    let casts = twins!(cast: IndexCasts = ArithIndexCast, IndexCastu = ArithIndexCastui);
    let others = [
        constant(OpKind::IndexConstant, AttrRule::Integer(Type::INDEX), INDEX)
            .result_names(|ir, op, _| Some(format!("idx{}", ir.integer(op, "value")?).into())),
        constant(OpKind::IndexBoolConstant, BOOL, I1)
            .result_names(|ir, op, _| Some(ir.as_bool(ir.attr(op, "value")?)?.to_string().into())),
        (pure(OpKind::IndexSizeof).result("result", INDEX).format("attr-dict"))
            .evaluate(|_, _| Ok(i64::from(i64::BITS).into())),
        (pure(OpKind::IndexCmp).operand("lhs", INDEX).operand("rhs", INDEX).result("result", I1))
            .attr("pred", AttrRule::Enum { name: "index", cases: PREDICATES })
            .format("keyword($pred) `(` $lhs `,` $rhs `)` attr-dict")
            .evaluate(compare),
    ];
    arithmetic.into_iter().chain(casts).chain(others).collect()
}

fn pure(kind: OpKind) -> OpDef {
    OpDef::new(kind).traits(Traits::PURE)
}

fn binary(kind: OpKind) -> OpDef {
    (pure(kind).operand("lhs", INDEX).operand("rhs", INDEX).result("result", INDEX))
        .format("$lhs `,` $rhs attr-dict")
}

fn cast(kind: OpKind) -> OpDef {
    (pure(kind).operand("input", CASTABLE).result("output", CASTABLE))
        .format("$input attr-dict `:` type($input) `to` type($output)")
        .verify(verify_cast)
}

fn constant(kind: OpKind, value: AttrRule, result: TypeRule) -> OpDef {
    (pure(kind).traits(Traits::CONSTANT).attr("value", value).result("result", result))
        .format("attr-dict $value")
        .evaluate(evaluate_constant)
}

fn verify_cast(ir: &Ir, op: Op) -> Result<()> {
    let indices = ir.operands(op).iter().chain(ir.results(op)).filter(|&&it| ir.type_of(it) == Type::INDEX);
    ensure!(ir, op, indices.count() == 1, "must cast between index and an integer type");
    Ok(())
}

fn evaluate_as(twin: OpKind, x: &Scalars) -> ScalarResult {
    if let Some(Evaluator::Scalar(hook)) = twin.def().evaluator { hook(x) } else { Err(Fault::Poison) }
}

fn compare(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    let written =
        ir.attr(op, "pred").and_then(|pred| ir.as_dialect_attr(pred, "index")?.split_whitespace().last());
    let mode =
        INTEGER_PREDICATES.iter().position(|&case| Some(case) == written).ok_or_else(Stop::malformed)?;
    let operands = [machine.operand(op, "lhs")?, machine.operand(op, "rhs")?];
    machine.compute_as(OpKind::ArithCmpi, Type::INDEX, Type::I1, mode as i64, &operands)
}
