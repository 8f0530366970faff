//! The `ml_program` dialect's globals, which hold values such as tensors rather than memory.

mod eval;
mod syntax;

use crate::analysis::SymbolTables;
use crate::ops::attr_rules::{ANY_ATTR, STRING, SYMBOL_REF};
use crate::ops::type_rules::ANY;
use crate::ops::{AttrRule, Effects, OpDef};
use crate::{Ir, Op, OpKind, Result, Traits, ensure};

pub(super) fn records() -> Vec<OpDef> {
    let access = |kind| OpDef::new(kind).attr("global", SYMBOL_REF).verify_symbols(verify_access);
    vec![
        OpDef::new(OpKind::MlProgramGlobal)
            .traits(Traits::SYMBOL)
            .attr("sym_name", AttrRule::SymbolName)
            .attr("type", AttrRule::Type(ANY))
            .optional_attr("is_mutable", AttrRule::Unit)
            .optional_attr("value", ANY_ATTR)
            .optional_attr("sym_visibility", STRING)
            .syntax(syntax::parse_global, syntax::print_global)
            .verify(verify_global)
            .evaluate_effect(|_, _| Ok(())),
        access(OpKind::MlProgramGlobalLoad)
            .result("result", ANY)
            .format("$global `:` type($result) attr-dict")
            .evaluate(eval::load),
        access(OpKind::MlProgramGlobalStore)
            .operand("value", ANY)
            .effects("value", Effects::STORED)
            .format("$global `=` $value `:` type($value) attr-dict")
            .evaluate_effect(eval::store),
    ]
}

/// The global that a load or store names. Unlike other symbols, it may be in any table around the op.
pub fn accessed_global(ir: &Ir, access: Op, symbols: &SymbolTables) -> Option<Op> {
    let name = ir.attr(access, "global")?;
    let seen_from =
        |user| symbols.resolve(ir, user, name).filter(|&it| ir.kind(it) == OpKind::MlProgramGlobal);
    std::iter::successors(Some(access), |&user| ir.parent_op(user)).find_map(seen_from)
}

fn verify_global(ir: &Ir, op: Op) -> Result<()> {
    ensure!(
        ir,
        op,
        ir.has_attr(op, "is_mutable") || ir.has_attr(op, "value"),
        "needs a value unless it is mutable"
    );
    Ok(())
}

fn verify_access(ir: &Ir, op: Op, symbols: &SymbolTables) -> Result<()> {
    let Some(global) = accessed_global(ir, op, symbols) else {
        let name = ir.attr(op, "global").map(|name| ir.show_attr(name)).unwrap_or_default();
        return Err(ir.error(op, format_args!("names {name}, which is not an 'ml_program.global'")));
    };
    let is_load = ir.kind(op) == OpKind::MlProgramGlobalLoad;
    ensure!(
        ir,
        op,
        is_load || ir.has_attr(global, "is_mutable"),
        "cannot store to a global that is not mutable"
    );
    let value = ir.results(op).iter().chain(ir.operands(op)).next().map(|&value| ir.type_of(value));
    if let Some(held) = ir.attr(global, "type").and_then(|ty| ir.as_type(ty)) {
        ensure!(ir, op, value == Some(held), "needs a value of the global's type, '{}'", ir.show_type(held));
    }
    Ok(())
}
