//! The parts of `bufferization` syntax that no format can spell.

use crate::dialects::memref::contents_type;
use crate::dialects::shaped::source_and_result;
use crate::syntax::{OpState, Parser, Printer};
use crate::{Op, OpKind, Result, Type};

/// `source to result`. Before MLIR 20 a conversion gave only its memref type, from which the tensor type follows.
pub(super) fn parse_conversion_types(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (loc, first) = (p.loc(), p.ty()?);
    let is_to_tensor = state.kind == OpKind::BufferizationToTensor;
    let (buffer, tensor) = if p.eat("to") {
        if is_to_tensor { (first, p.ty()?) } else { (p.ty()?, first) }
    } else if p.is_memref(first) {
        (first, contents_type(p, first).map_err(|error| error.or_at(loc))?)
    } else {
        return Err(p.expected("'to'"));
    };
    state.set_types("buffer", [buffer]);
    state.set_types(if is_to_tensor { "result" } else { "tensor" }, [tensor]);
    Ok(())
}

pub(super) fn print_conversion_types(p: &mut Printer, op: Op) {
    let (source, result) = source_and_result(p.ir, op);
    p.ty(source).text(" to ").ty(result);
}

/// `(%a : t) if (%c) retain (%b : t)`; either half may be missing.
pub(super) fn parse_dealloc(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if p.at("(") {
        state.set_typed("memrefs", p.enclosed("(", ")", Parser::typed_operands)?);
        p.expect("if")?;
        state.set_operands("conditions", p.operands_in("(", ")")?);
    }
    if p.eat("retain") {
        state.set_typed("retained", p.enclosed("(", ")", Parser::typed_operands)?);
    }
    state.set_types("updatedConditions", std::iter::repeat_n(Type::I1, state.operand_count("retained")));
    p.attr_dict(state)
}

pub(super) fn print_dealloc(p: &mut Printer, op: Op) {
    let [memrefs, conditions, retained] =
        ["memrefs", "conditions", "retained"].map(|name| p.ir.group(op, name));
    if !memrefs.is_empty() {
        p.text(" (").typed_values(memrefs).text(") if (").values(conditions).text(")");
    }
    if !retained.is_empty() {
        p.text(" retain (").typed_values(retained).text(")");
    }
    p.attr_dict(op, &[]);
}
