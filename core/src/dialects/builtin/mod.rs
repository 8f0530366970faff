//! The `builtin` dialect.

mod eval;

use crate::ops::attr_rules::STRING;
use crate::ops::type_rules::ANY;
use crate::ops::{AttrRule, Effects, OpDef, RegionShape};
use crate::{Ir, Op, OpKind, Result, Traits, ensure};

pub(super) fn records() -> Vec<OpDef> {
    vec![
        OpDef::new(OpKind::Module)
            .traits(Traits::ISOLATED | Traits::SYMBOL | Traits::SYMBOL_TABLE | Traits::AFFINE_SCOPE)
            .traits(Traits::GRAPH_REGIONS | Traits::NO_TERMINATOR)
            .optional_attr("sym_name", AttrRule::SymbolName)
            .optional_attr("sym_visibility", STRING)
            .region("bodyRegion", RegionShape::OneBlock, None)
            .default_dialect("builtin")
            .format("($sym_name^)? attr-dict-with-keyword $bodyRegion")
            .verify(verify_module)
            .evaluate_effect(|_, _| Ok(())),
        OpDef::new(OpKind::UnrealizedConversionCast)
            .traits(Traits::PURE)
            .operands("inputs", ANY)
            .effects("inputs", Effects::EXPOSED)
            .results("outputs", ANY)
            .format("($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict")
            .evaluate_all(eval::cast)
            .verify(|ir, op| {
                ensure!(ir, op, !ir.results(op).is_empty(), "needs at least one result");
                Ok(())
            }),
    ]
}

fn verify_module(ir: &Ir, module: Op) -> Result<()> {
    let has_arguments = ir.body(module).is_some_and(|body| !ir.arguments(body).is_empty());
    ensure!(ir, module, !has_arguments, "body cannot have arguments");
    for name in ir.attrs(module).iter().map(|&(name, _)| ir.name_text(name)) {
        let is_allowed = name.contains('.') || matches!(name, "sym_name" | "sym_visibility");
        ensure!(ir, module, is_allowed, "attribute '{name}' needs a dialect prefix");
    }
    Ok(())
}
