//! The ops and intrinsics that compute what an op of `arith` or `math` does, its twin. Comparisons number their
//! predicates alike in both dialects.

use std::sync::LazyLock;

use super::{aggregate, integer_property, number, operand_type};
use crate::dialects::foreign::property;
use crate::dialects::shaped::eval::input;
use crate::interpret::{ArithFlags, Data, Datum, Evaluator, Machine, Run, Stop};
use crate::tables::IdMap;
use crate::{Ir, Op, OpKind};

static TWINS: LazyLock<IdMap<String, OpKind>> = LazyLock::new(|| {
    use OpKind::*;
    #[rustfmt::skip]
    let renamed = [
        ("add", ArithAddi), ("sub", ArithSubi), ("mul", ArithMuli), ("sdiv", ArithDivsi), ("udiv", ArithDivui),
        ("srem", ArithRemsi), ("urem", ArithRemui), ("and", ArithAndi), ("or", ArithOri), ("xor", ArithXori),
        ("shl", ArithShli), ("lshr", ArithShrui), ("ashr", ArithShrsi), ("icmp", ArithCmpi), ("fcmp", ArithCmpf),
        ("fadd", ArithAddf), ("fsub", ArithSubf), ("fmul", ArithMulf), ("fdiv", ArithDivf), ("frem", ArithRemf),
        ("fneg", ArithNegf), ("sext", ArithExtsi), ("zext", ArithExtui), ("trunc", ArithTrunci), ("fpext", ArithExtf),
        ("fptrunc", ArithTruncf), ("sitofp", ArithSitofp), ("uitofp", ArithUitofp), ("fptosi", ArithFptosi),
        ("fptoui", ArithFptoui), ("intr.smax", ArithMaxsi), ("intr.smin", ArithMinsi), ("intr.umax", ArithMaxui),
        ("intr.umin", ArithMinui), ("intr.maximum", ArithMaximumf), ("intr.minimum", ArithMinimumf),
        ("intr.maxnum", ArithMaxnumf), ("intr.minnum", ArithMinnumf), ("intr.abs", MathAbsi), ("intr.fabs", MathAbsf),
        ("intr.fmuladd", MathFma), ("intr.pow", MathPowf), ("intr.powi", MathFpowi),
    ];
    const NAMED_ALIKE: &str = "acos asin atan atan2 ceil copysign cos cosh ctlz ctpop cttz exp exp2 floor fma log log10 \
        log2 round roundeven sin sinh sqrt tan tanh trunc";
    let alike = |name| Some((format!("intr.{name}"), OpKind::from_name(&format!("math.{name}"))?));
    let renamed = renamed.into_iter().map(|(name, twin)| (name.to_owned(), twin));
    renamed.chain(NAMED_ALIKE.split(' ').filter_map(alike)).collect()
});

pub(super) fn evaluators() -> impl Iterator<Item = (String, Evaluator)> {
    TWINS.keys().map(|name| (name.clone(), Evaluator::All(as_twin)))
}

fn as_twin(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let twin = ir.op_name(op).strip_prefix("llvm.").and_then(|name| TWINS.get(name)).map(|twin| twin.def());
    let Some(Evaluator::Scalar(hook)) = twin.and_then(|twin| twin.evaluator) else {
        return Err(Stop::malformed());
    };
    if twin.is_none_or(|twin| twin.operands.len() != ir.operands(op).len()) {
        return Err(Stop::malformed());
    }
    machine.map_scalar_with(op, hook, integer_property(ir, op, "predicate").unwrap_or(0), flags(ir, op))?;
    Ok(machine.get_all(ir.results(op)))
}

fn flags(ir: &Ir, op: Op) -> ArithFlags {
    let fast_math =
        property(ir, op, "fastmathFlags").and_then(|flags| ir.as_dialect_attr(flags, "llvm.fastmath"));
    let mut flags: ArithFlags =
        fast_math.unwrap_or_default().split(',').map(str::trim).map(ArithFlags::named).collect();
    let overflow = integer_property(ir, op, "overflowFlags").unwrap_or(0);
    flags.set(ArithFlags::NO_SIGNED_WRAP, overflow & 1 != 0);
    flags.set(ArithFlags::NO_UNSIGNED_WRAP, overflow & 2 != 0);
    flags.set(ArithFlags::EXACT, property(ir, op, "isExact").is_some());
    flags
}

/// The two results of `twin`, in a struct.
pub(super) fn pair(machine: &mut Machine, op: Op, twin: OpKind) -> Run<Datum> {
    let ty = machine.ir.element_or_self(operand_type(machine.ir, op, 0)?);
    let operands = machine.get_all(machine.ir.operands(op));
    let result = |machine: &mut Machine, result_number| {
        machine.grouped(operand_type(machine.ir, op, 0)?, |machine, lane| {
            let lanes: Vec<_> =
                operands.iter().map(|it| it.lanes().get(lane as usize).unwrap_or(it)).collect();
            machine.compute_result(twin, (ty, ty), 0, result_number, &lanes)
        })
    };
    aggregate(vec![result(machine, 0)?, result(machine, 1)?])
}

/// The property `bit` has two bits for NaNs, and then one for each class from negative to positive infinity.
pub(super) fn is_in_class(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (ir, operand) = (machine.ir, input(machine, op, 0)?.clone());
    let ty = ir.element_or_self(operand_type(ir, op, 0)?);
    let (float, classes) = (number(ir, ty)?, integer_property(ir, op, "bit").ok_or_else(Stop::malformed)?);
    machine.grouped(machine.result_type(op)?, |machine, lane| {
        let lane = operand.lanes().get(lane as usize).unwrap_or(&operand);
        let Some(value) = lane.as_bits().map(|bits| float.to_f64(bits)) else { return Ok(Datum::Undefined) };
        let is_normal = machine.compute_as(OpKind::MathIsnormal, ty, crate::Type::I1, 0, &[lane])?.bool()?;
        let from_zero = if value.is_infinite() { 3 } else { i64::from(value != 0.0) + i64::from(is_normal) };
        let class = if value.is_sign_negative() { 5 - from_zero } else { 6 + from_zero };
        Ok((classes >> if value.is_nan() { 1 } else { class } & 1 == 1).into())
    })
}
