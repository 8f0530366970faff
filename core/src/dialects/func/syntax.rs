//! The custom syntax of `func.func`, and the type of `func.call_indirect`.

use crate::syntax::{OpState, Parser, Printer};
use crate::{Op, Result};

const SPELLED: [&str; 5] = ["sym_visibility", "sym_name", "function_type", "arg_attrs", "res_attrs"];

pub(super) fn parse_function(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if let Some(visibility) = ["private", "public", "nested"].into_iter().find(|word| p.eat(word)) {
        state.set_attr(p, "sym_visibility", p.string_attr(visibility));
    }
    let name = p.symbol_name()?;
    state.set_attr(p, "sym_name", name);
    let arguments = p.function_signature(state)?;
    let (loc, has_visibility) = (p.loc(), state.attr(p, "sym_visibility").is_some());
    p.attr_dict_with_keyword(state)?;
    if !has_visibility && state.attr(p, "sym_visibility").is_some() {
        return Err(crate::Diagnostic::new(
            loc,
            "visibility is a keyword before the name, as in 'func.func private @f'",
        ));
    }
    p.function_body(state, &arguments)
}

pub(super) fn print_function(p: &mut Printer, op: Op) {
    let ir = p.ir;
    if let Some(visibility) = ir.attr(op, "sym_visibility").and_then(|attr| ir.as_str(attr)) {
        p.text(" ").text(visibility);
    }
    match ir.symbol_name(op) {
        Some(name) => p.text(" ").symbol_name(name).function_signature(op),
        None => p.give_up(),
    };
    p.attr_dict_with_keyword(op, &SPELLED).function_body(op);
}

/// The type of the callee gives those of the arguments and results too.
pub(super) fn parse_callee_type(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let signature = p.function_type()?;
    state.set_types("callee_operands", signature.inputs.iter().copied());
    state.set_types("results", signature.results.iter().copied());
    state.set_types("callee", [p.ir.function_type(signature.inputs, signature.results)]);
    Ok(())
}
