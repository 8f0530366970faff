//! Custom syntax of `ml_program.global`: `private mutable @name(value) : type`.

use crate::syntax::{OpState, Parser, Printer};
use crate::{Attr, Op, Result};

const VISIBILITIES: [&str; 3] = ["public", "private", "nested"];

pub(super) fn parse_global(parser: &mut Parser, state: &mut OpState) -> Result<()> {
    let visibility = VISIBILITIES.into_iter().find(|visibility| parser.eat(visibility));
    let visibility = visibility.ok_or_else(|| parser.error("expected 'public', 'private' or 'nested'"))?;
    state.set_attr(parser, "sym_visibility", parser.string_attr(visibility));
    if parser.eat("mutable") {
        state.set_attr(parser, "is_mutable", Attr::UNIT);
    }
    let name = parser.symbol_name()?;
    state.set_attr(parser, "sym_name", name);
    if parser.eat("(") {
        let value = parser.attr()?;
        state.set_attr(parser, "value", value);
        parser.expect(")")?;
    }
    let ty = parser.colon_type()?;
    state.set_attr(parser, "type", parser.type_attr(ty));
    parser.attr_dict(state)
}

pub(super) fn print_global(printer: &mut Printer, op: Op) {
    let ir = printer.ir;
    let visibility = ir.attr(op, "sym_visibility").and_then(|visibility| ir.as_str(visibility));
    let (Some(visibility), Some(name), Some(ty)) = (visibility, ir.symbol_name(op), ir.attr(op, "type"))
    else {
        printer.give_up();
        return;
    };
    printer.text(" ").text(visibility).text(if ir.has_attr(op, "is_mutable") { " mutable " } else { " " });
    printer.symbol_name(name);
    if let Some(value) = ir.attr(op, "value") {
        printer.text("(").attr(value).text(")");
    }
    printer
        .text(" : ")
        .attr(ty)
        .attr_dict(op, &["sym_visibility", "is_mutable", "sym_name", "value", "type"]);
}
