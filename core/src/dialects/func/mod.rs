//! The `func` dialect.

mod eval;
mod syntax;
mod verify;

use crate::ops::attr_rules::{FLAT_SYMBOL_REF, STRING};
use crate::ops::type_rules::ANY;
use crate::ops::{AttrRule, OpDef, RegionShape, TypeRule};
use crate::{OpKind, Traits};

const FUNCTION: TypeRule = TypeRule::new("a function type", |cx, ty| cx.as_function(ty).is_some());
const DICTIONARIES: AttrRule = AttrRule::Where("an array of dictionaries", |cx, attr| {
    cx.as_array(attr).is_some_and(|items| items.iter().all(|&item| cx.as_dictionary(item).is_some()))
});

pub(super) fn records() -> Vec<OpDef> {
    vec![
        with_signature_attrs(OpKind::FuncFunc)
            .traits(Traits::FUNCTION | Traits::SYMBOL | Traits::ISOLATED)
            .traits(Traits::AFFINE_SCOPE | Traits::ALLOCATION_SCOPE)
            .attr("sym_name", AttrRule::SymbolName)
            .attr("function_type", AttrRule::Type(FUNCTION))
            .optional_attr("sym_visibility", STRING)
            .optional_attr("no_inline", AttrRule::Unit)
            .region("body", RegionShape::Any, None)
            .default_dialect("func")
            .syntax(syntax::parse_function, syntax::print_function)
            .evaluate_effect(|_, _| Ok(())),
        OpDef::new(OpKind::FuncReturn)
            .traits(Traits::TERMINATOR | Traits::PURE)
            .operands("operands", ANY)
            .inside(&[OpKind::FuncFunc])
            .format("attr-dict ($operands^ `:` type($operands))?")
            .verify(verify::returned_values),
        with_signature_attrs(OpKind::FuncCall)
            .traits(Traits::UNKNOWN_EFFECTS)
            .attr("callee", FLAT_SYMBOL_REF)
            .optional_attr("no_inline", AttrRule::Unit)
            .operands("operands", ANY)
            .results("results", ANY)
            .format("$callee `(` $operands `)` attr-dict `:` functional-type($operands, results)")
            .verify_symbols(verify::call)
            .evaluate_all(eval::call),
        with_signature_attrs(OpKind::FuncCallIndirect)
            .traits(Traits::UNKNOWN_EFFECTS)
            .operand("callee", FUNCTION)
            .operands("callee_operands", ANY)
            .results("results", ANY)
            .format("$callee `(` $callee_operands `)` attr-dict `:` custom<Callee>(type($callee))")
            .directive("Callee", syntax::parse_callee_type, |p, op| _ = p.types_of(p.ir.group(op, "callee")))
            .verify(verify::indirect_call)
            .evaluate_all(eval::call_indirect),
        OpDef::new(OpKind::FuncConstant)
            .traits(Traits::CONSTANT | Traits::PURE)
            .attr("value", FLAT_SYMBOL_REF)
            .result("result", ANY)
            .result_name("f")
            .format("attr-dict $value `:` type($result)")
            .verify_symbols(verify::constant)
            .evaluate(eval::constant),
    ]
}

fn with_signature_attrs(kind: OpKind) -> OpDef {
    OpDef::new(kind).optional_attr("arg_attrs", DICTIONARIES).optional_attr("res_attrs", DICTIONARIES)
}
