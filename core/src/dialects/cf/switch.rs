//! `cf.switch`. Its first successor is the default; the operands of the others are one group, cut by an attribute.

use super::{OperandRanges, branch, edges};
use crate::ops::type_rules::ANY;
use crate::ops::{Arity, AttrRule, Flows, OpDef, TypeRule};
use crate::syntax::{OpState, Operand, Parser, Printer};
use crate::types::element_count;
use crate::{Context, Ir, Op, OpKind, Result, Traits, Type, Value, ensure};

/// The attribute that holds how many operands each case has.
pub const CASE_SEGMENTS: &str = "case_operand_segments";

const INTEGER_ELEMENTS: AttrRule = AttrRule::Where("dense integers", |cx, attr| {
    cx.as_dense(attr).is_some_and(|dense| cx.is_integer(cx.element_or_self(dense.ty())))
});

/// The bits of the value of each case, zero-extended; `None` for a flag of more than 128 bits.
pub fn case_values(ir: &Ir, switch: Op) -> impl Iterator<Item = Option<u128>> {
    let values = ir.attr(switch, "case_values").and_then(|attr| ir.as_dense(attr));
    (0..ir.successors(switch).len().saturating_sub(1)).map(move |case| values?.element_bits(case))
}

pub(super) fn record() -> OpDef {
    branch(OpKind::CfSwitch)
        .traits(Traits::SEGMENTED)
        .operand("flag", TypeRule::new("an integer", Context::is_integer))
        .operands("defaultOperands", ANY)
        .operands("caseOperands", ANY)
        .optional_attr("case_values", INTEGER_ELEMENTS)
        .attr(CASE_SEGMENTS, AttrRule::DenseArray(Type::I32))
        .successor("defaultDestination", Arity::One)
        .successor("caseDestinations", Arity::Variadic)
        .syntax(parse, print)
        .verify(verify)
        .flows(flows)
}

fn flows(ir: &Ir, op: Op) -> Flows {
    let mut ranges = OperandRanges::from_iter([ir.group_range(op, "defaultOperands")]);
    let mut start = ir.group_range(op, "caseOperands").start;
    for &size in ir.integers(op, CASE_SEGMENTS) {
        let end = start.saturating_add(size.try_into().unwrap_or(0));
        ranges.push(std::mem::replace(&mut start, end)..end);
    }
    edges(ir, op, ranges)
}

fn verify(ir: &Ir, op: Op) -> Result<()> {
    let (cases, sizes) = (ir.successors(op).len().saturating_sub(1), ir.integers(op, CASE_SEGMENTS));
    let covers_operands = sizes.iter().all(|&size| size >= 0)
        && sizes.iter().sum::<i64>() == ir.group(op, "caseOperands").len() as i64;
    ensure!(
        ir,
        op,
        sizes.len() == cases && covers_operands,
        "'{CASE_SEGMENTS}' must divide the case operands among {cases} cases"
    );
    let values = ir.attr(op, "case_values").and_then(|attr| ir.attr_type(attr));
    let count = values.and_then(|ty| element_count(ir.shape(ty)?)).unwrap_or(0);
    ensure!(ir, op, count == cases as i64, "has {cases} cases, but {count} case values");
    let flag = ir.operand(op, "flag").map(|flag| ir.type_of(flag));
    ensure!(
        ir,
        op,
        values.is_none_or(|ty| ir.element_type(ty) == flag),
        "case values must have the type of the flag"
    );
    Ok(())
}

fn parse(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (flag, ty) = (p.operand()?, p.colon_type()?);
    state.set_typed("flag", [(flag, ty)]);
    [",", "[", "default"].into_iter().try_for_each(|token| p.expect(token))?;
    let default_operands = parse_destination(p, state)?;
    state.set_typed("defaultOperands", default_operands);
    let (mut values, mut sizes, mut operands) = (Vec::new(), Vec::new(), Vec::new());
    while p.eat(",") {
        values.push(p.wide_integer()?.cast_unsigned());
        let passed = parse_destination(p, state)?;
        sizes.push(passed.len() as i64);
        operands.extend(passed);
    }
    p.expect("]")?;
    state.set_typed("caseOperands", operands);
    state.set_attr(p, CASE_SEGMENTS, p.dense_array_attr(Type::I32, sizes));
    if !values.is_empty() {
        let vector = p.vector_type(&[values.len() as i64], ty)?;
        state.set_attr(p, "case_values", p.dense_attr_from_bits(vector, values)?);
    }
    p.attr_dict(state)
}

/// `: ^block(%a : t)`.
fn parse_destination(p: &mut Parser, state: &mut OpState) -> Result<Vec<(Operand, Type)>> {
    p.expect(":")?;
    state.successors.push(p.successor()?);
    if p.at("(") { p.enclosed("(", ")", Parser::typed_operands) } else { Ok(Vec::new()) }
}

fn print(p: &mut Printer, op: Op) {
    let ir = p.ir;
    if !has_custom_form(ir, op) {
        p.give_up();
    }
    p.text(" ").typed_values(ir.group(op, "flag")).text(", [");
    let labels = std::iter::once(None).chain(case_values(ir, op));
    for ((label, flow), &block) in labels.zip(flows(ir, op)).zip(ir.successors(op)) {
        match label {
            Some(bits) => p.text(",").newline().text("  ").number(bits as i64),
            None => p.newline().text("  default"),
        };
        p.text(": ").successor(block);
        if !flow.operands.is_empty() {
            p.text("(").typed_values(flow.sent(ir)).text(")");
        }
    }
    p.newline().text("]").attr_dict(op, &["case_values", CASE_SEGMENTS]);
}

/// MLIR reads only 64-bit labels, makes a vector of them, and takes no `%a#1` among the default's operands.
fn has_custom_form(ir: &Ir, op: Op) -> bool {
    let width = ir.operand(op, "flag").and_then(|flag| ir.bit_width(ir.type_of(flag)));
    let values_type = ir.attr(op, "case_values").and_then(|attr| ir.attr_type(attr));
    let is_numbered = |&value: &Value| ir.defining_op(value).is_some_and(|op| ir.results(op).len() > 1);
    width.is_some_and(|width| width <= i64::BITS)
        && values_type.is_none_or(|ty| ir.is_vector(ty))
        && !ir.group(op, "defaultOperands").iter().any(is_numbered)
}
