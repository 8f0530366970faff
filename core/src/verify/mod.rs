//! The verifier: whether a program keeps the rules that MLIR holds it to.
//!
//! It works in stages over one flat list of the ops, and each stage may rely on those before it. Nothing
//! recurses, and the cost is linear but for a factor of the nesting depth on values that cross regions.

mod dialect_attrs;
mod regions;
mod signature;
mod symbols;
mod values;

use crate::analysis::{Dominance, SymbolTables};
use crate::dialects::affine::Validity;
use crate::{Ir, Result};

/// Checks the whole program, and reports the first broken rule at the op that breaks it.
pub fn verify(ir: &Ir) -> Result<()> {
    let ops = ir.walk(ir.root());
    for &op in &ops {
        signature::check(ir, op)?;
        regions::check(ir, op)?;
        symbols::check(ir, op)?;
    }
    let dominance = Dominance::default();
    let mut affine_inputs = Validity::default();
    let mut symbol_users = Vec::new();
    for &op in &ops {
        let def = ir.def(op);
        values::check_operands(ir, op, &dominance)?;
        if let Some(hook) = def.verify {
            hook(ir, op).map_err(|error| ir.blame(op, error))?;
        }
        values::check_flows(ir, op)?;
        affine_inputs.check(ir, op)?;
        dialect_attrs::check(ir, op)?;
        symbol_users.extend(def.verify_symbols.map(|hook| (op, hook)));
    }
    let tables = SymbolTables::default();
    symbol_users
        .into_iter()
        .try_for_each(|(op, hook)| hook(ir, op, &tables).map_err(|error| ir.blame(op, error)))
}
