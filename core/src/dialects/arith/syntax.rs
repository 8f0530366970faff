//! The custom syntax of `arith` that no format string spells, and the names of its constants.

use std::borrow::Cow;

use crate::ops::AttrRule;
use crate::syntax::{OpState, Parser, Printer};
use crate::{AttrData, Ir, Op, Result, Type};

pub(super) const ROUNDING_MODES: &[&str] =
    &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"];
pub(super) const ROUNDING_MODE: AttrRule = AttrRule::Where(
    "the i32 number of a rounding mode",
    |cx, attr| matches!(cx.attr_data(attr), AttrData::Integer { value, ty: Type::I32 } if (0..ROUNDING_MODES.len() as i128).contains(value)),
);

pub(super) fn parse_select(parser: &mut Parser, state: &mut OpState) -> Result<()> {
    for (number, name) in ["condition", "true_value", "false_value"].into_iter().enumerate() {
        if number > 0 {
            parser.expect(",")?;
        }
        state.set_operands(name, [parser.operand()?]);
    }
    parser.attr_dict(state)?;
    let first = parser.colon_type()?;
    let (condition, result) = if parser.eat(",") { (first, parser.ty()?) } else { (Type::I1, first) };
    state.set_types("condition", [condition]);
    state.set_types("result", [result]);
    Ok(())
}

pub(super) fn print_select(printer: &mut Printer, op: Op) {
    let ir = printer.ir;
    printer.text(" ").values(ir.operands(op)).attr_dict(op, &[]).text(" : ");
    if let Some(condition) = ir.operand(op, "condition").filter(|&value| ir.type_of(value) != Type::I1) {
        printer.type_of(condition).text(", ");
    }
    printer.types_of(ir.results(op));
}

pub(super) fn parse_rounding_mode(parser: &mut Parser, state: &mut OpState) -> Result<()> {
    if let Some(number) = ROUNDING_MODES.iter().position(|mode| parser.eat(mode)) {
        state.set_attr(parser, "roundingmode", parser.integer_attr(number as i64, Type::I32));
    }
    Ok(())
}

pub(super) fn print_rounding_mode(printer: &mut Printer, op: Op) {
    if let Some(mode) =
        printer.ir.integer(op, "roundingmode").and_then(|mode| ROUNDING_MODES.get(mode as usize))
    {
        printer.text(mode);
    }
}

/// `%true`, `%c4`, `%c4_i32` or `%cst`.
pub(super) fn constant_name(ir: &Ir, op: Op, _result: usize) -> Option<Cow<'static, str>> {
    Some(match *ir.attr_data(ir.attr(op, "value")?) {
        AttrData::Integer { value, ty: Type::I1 } => if value == 0 { "false" } else { "true" }.into(),
        AttrData::Integer { value, ty: Type::INDEX } => format!("c{value}").into(),
        AttrData::Integer { value, ty } => format!("c{value}_i{}", ir.bit_width(ty)?).into(),
        _ => "cst".into(),
    })
}
