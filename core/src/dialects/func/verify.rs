//! That calls, returns and references agree with the signature of their function.

use crate::analysis::SymbolTables;
use crate::types::FunctionType;
use crate::{Attr, Ir, Op, OpKind, Result, Type, Value, ensure};

pub(super) fn returned_values(ir: &Ir, op: Op) -> Result<()> {
    let Some(function) = ir.parent_op(op) else { return Ok(()) };
    require_types(ir, op, "operand", ir.operands(op), &ir.signature(function).results)
}

pub(super) fn call(ir: &Ir, op: Op, symbols: &SymbolTables) -> Result<()> {
    require_signature(ir, op, ir.operands(op), ir.signature(named_function(ir, op, "callee", symbols)?))
}

pub(super) fn indirect_call(ir: &Ir, op: Op) -> Result<()> {
    let signature = ir.operand(op, "callee").and_then(|callee| ir.as_function(ir.type_of(callee)));
    signature
        .map_or(Ok(()), |signature| require_signature(ir, op, ir.group(op, "callee_operands"), signature))
}

pub(super) fn constant(ir: &Ir, op: Op, symbols: &SymbolTables) -> Result<()> {
    let function = named_function(ir, op, "value", symbols)?;
    let ty = ir.attr(function, "function_type").and_then(|attr| ir.as_type(attr));
    require_types(ir, op, "result", ir.results(op), ty.as_slice())
}

fn named_function(ir: &Ir, op: Op, attr: &str, symbols: &SymbolTables) -> Result<Op> {
    symbols.resolve_attr(ir, op, attr).filter(|&found| ir.kind(found) == OpKind::FuncFunc).ok_or_else(|| {
        let name = ir.show_attr(ir.attr(op, attr).unwrap_or(Attr::UNIT));
        ir.error(op, format_args!("names {name}, which is no 'func.func' of the nearest module"))
    })
}

fn require_signature(ir: &Ir, op: Op, arguments: &[Value], signature: &FunctionType) -> Result<()> {
    require_types(ir, op, "argument", arguments, &signature.inputs)?;
    require_types(ir, op, "result", ir.results(op), &signature.results)
}

fn require_types(ir: &Ir, op: Op, what: &str, values: &[Value], wanted: &[Type]) -> Result<()> {
    let (count, wanted_count) = (values.len(), wanted.len());
    ensure!(ir, op, count == wanted_count, "has {count} {what}s, but the function's type has {wanted_count}");
    for (position, (ty, &wanted)) in values.iter().map(|&value| ir.type_of(value)).zip(wanted).enumerate() {
        ensure!(
            ir,
            op,
            ty == wanted,
            "{what} #{position} has type '{}', but the function needs '{}'",
            ir.show_type(ty),
            ir.show_type(wanted)
        );
    }
    Ok(())
}
