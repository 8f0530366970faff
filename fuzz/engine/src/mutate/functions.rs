//! Mutators that reach the boundary of a function, and the upkeep of its signature for the others.

use shakedown_core::{Builder, Ir, NewOp, Op, OpKind, Type, Value};

use super::Site;

/// Takes an operand from a new argument, of which a pass can know nothing.
pub(super) fn take_argument(site: &mut Site) -> Option<()> {
    let (position, operand) = site.some_operand()?;
    site.ir.defining_op(operand)?;
    let argument = add_argument(site.ir, site.op, site.ir.type_of(operand))?;
    site.ir.set_operand(site.op, position, argument);
    Some(())
}

/// Sends an operand through a new function that has no body.
pub(super) fn call_declaration(site: &mut Site) -> Option<()> {
    let (position, operand) = site.some_operand()?;
    let ir = &mut *site.ir;
    let (caller, ty) = (function_around(ir, site.op)?, ir.type_of(operand));
    let name = ir.string_attr("declared");
    let declaration = NewOp::new(OpKind::FuncFunc)
        .attr("sym_name", name)
        .attr("sym_visibility", ir.string_attr("private"))
        .attr("function_type", ir.type_attr(ir.function_type([ty], [ty])))
        .region(ir.new_region());
    Builder::before(ir, caller).add(declaration);
    let call = NewOp::new(OpKind::FuncCall).attr("callee", ir.symbol_ref_attr(&[name])).operand(operand);
    let result = Builder::before(ir, site.op).value(call, ty);
    ir.set_operand(site.op, position, result);
    Some(())
}

/// A new argument of the function around `op`.
pub(super) fn add_argument(ir: &mut Ir, op: Op, ty: Type) -> Option<Value> {
    let argument = ir.add_argument(ir.body(function_around(ir, op)?)?, ty);
    refit_signature(ir, op);
    Some(argument)
}

/// Makes the function return the results of `op` too, if `op` stands in its last block, so that they are not dead.
pub(super) fn return_results(ir: &mut Ir, op: Op) -> Option<()> {
    let exit = ir.last_op(ir.parent_block(op)?).filter(|&exit| ir.kind(exit) == OpKind::FuncReturn)?;
    ir.set_operands(exit, &[ir.operands(exit), ir.results(op)].concat());
    refit_signature(ir, op)
}

/// Gives the function around `op` the type that its arguments and its first return now have.
pub(super) fn refit_signature(ir: &mut Ir, op: Op) -> Option<()> {
    let function = function_around(ir, op)?;
    let inputs = ir.types_of(ir.arguments(ir.body(function)?));
    let results = match ir.children(function).find(|&op| ir.kind(op) == OpKind::FuncReturn) {
        Some(exit) => ir.types_of(ir.operands(exit)),
        None => ir.signature(function).results.clone(),
    };
    for (name, count) in [("arg_attrs", inputs.len()), ("res_attrs", results.len())] {
        if let Some(mut dictionaries) =
            ir.attr(function, name).and_then(|attr| ir.as_array(attr)).map(Vec::from)
        {
            dictionaries.resize(count, ir.dictionary_attr([]));
            ir.set_attr(function, name, ir.array_attr(dictionaries));
        }
    }
    ir.set_signature(function, inputs, results);
    Some(())
}

fn function_around(ir: &Ir, op: Op) -> Option<Op> {
    ir.ancestors(op).find(|&outer| ir.kind(outer) == OpKind::FuncFunc)
}
