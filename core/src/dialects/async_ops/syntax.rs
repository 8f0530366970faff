//! The custom syntax of `async.execute` and `async.await`, which names what a value holds only in the value's type.

use super::{token_type, value_type};
use crate::syntax::{OpState, Parser, Printer};
use crate::{Op, Result, Type};

pub(super) fn parse_execute(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if p.at("[") {
        state.set_operands("dependencies", p.operands_in("[", "]")?);
    }
    let mut arguments = Vec::new();
    if p.at("(") {
        let operands = p.delimited("(", ")", |p| {
            let operand = p.operand()?;
            p.expect("as")?;
            let mut argument = p.argument(Type::NONE)?;
            p.expect(":")?;
            argument.ty = payload_type(p)?;
            let ty = value_type(p, argument.ty);
            arguments.push(argument);
            Ok((operand, ty))
        })?;
        state.set_typed("bodyOperands", operands);
    }
    state.set_types("token", [token_type(p)]);
    state.set_types("bodyResults", p.arrow_types()?);
    p.attr_dict_with_keyword(state)?;
    state.regions.push(p.region(&arguments)?);
    Ok(())
}

pub(super) fn print_execute(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let (&[region], Some(body), [_, values @ ..]) = (ir.regions(op), ir.body(op), ir.results(op)) else {
        p.give_up();
        return;
    };
    let (dependencies, operands) = (ir.group(op, "dependencies"), ir.group(op, "bodyOperands"));
    if !dependencies.is_empty() {
        p.text(" [").values(dependencies).text("]");
    }
    for (position, (&operand, &argument)) in operands.iter().zip(ir.arguments(body)).enumerate() {
        p.text(if position == 0 { " (" } else { ", " });
        p.value(operand).text(" as ").value(argument).text(": ").type_of(operand);
    }
    p.text(if operands.is_empty() { "" } else { ")" }).arrow_types(&ir.types_of(values));
    p.attr_dict_with_keyword(op, &[]).text(" ").region_with(region, false, true);
}

pub(super) fn parse_await(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let operand = p.operand()?;
    p.expect(":")?;
    let payload = if p.at("!async.value") { Some(payload_type(p)?) } else { None };
    let ty = match payload {
        Some(payload) => value_type(p, payload),
        None => p.ty()?,
    };
    state.set_typed("operand", [(operand, ty)]);
    state.set_types("result", payload);
    p.attr_dict(state)
}

pub(super) fn print_await(p: &mut Printer, op: Op) {
    let operands = p.ir.operands(op);
    p.text(" ").values(operands).text(" : ").types_of(operands).attr_dict(op, &[]);
}

/// The `T` of `!async.value<T>`.
fn payload_type(p: &mut Parser) -> Result<Type> {
    p.expect("!async.value")?;
    p.enclosed("<", ">", Parser::ty)
}
