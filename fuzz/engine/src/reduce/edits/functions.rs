//! Edits of a function's arguments and results, which its calls follow.

use shakedown_core::analysis::SymbolTables;
use shakedown_core::{Ir, Op, OpKind, Traits, Type, Value};

use super::stand_in::StandIn;
use super::{Edit, attributes, prune, remove_operand};

pub fn edits(ir: &Ir, op: Op) -> Vec<Edit> {
    let mut edits = Vec::new();
    if ir.has_trait(op, Traits::FUNCTION) {
        let signature = ir.signature(op);
        edits.extend(
            (0..signature.inputs.len())
                .rev()
                .map(|at| Edit::new(op, move |ir, op| drop_argument(ir, op, at))),
        );
        edits.extend(
            (0..signature.results.len()).rev().map(|at| Edit::new(op, move |ir, op| drop_result(ir, op, at))),
        );
        edits.push(Edit::new(op, make_entry_point));
    } else if ir.results(op).is_empty() && !prune::is_terminator(ir, op) {
        edits.extend(
            (0..ir.operands(op).len()).map(|at| Edit::new(op, move |ir, op| return_instead(ir, op, at))),
        );
    }
    edits
}

/// A new argument of the function around `place`, for which each call passes what it has at hand.
pub fn add_argument(ir: &mut Ir, place: Op, ty: Type) -> Option<Value> {
    let function = ir.enclosing(place, Traits::ISOLATED).filter(|&op| ir.kind(op) == OpKind::FuncFunc)?;
    let argument = ir.add_argument(ir.body(function)?, ty);
    attributes::update(ir, function, "arg_attrs", |ir, list| {
        Some(ir.array_attr(ir.as_array(list)?.iter().copied().chain([ir.dictionary_attr([])])))
    });
    for call in calls(ir, function) {
        let at_hand = super::stand_in::available(ir, call, ty).next();
        let passed = at_hand.or_else(|| StandIn::Constant(0).value(ir, ty, call, None))?;
        ir.set_operands(call, &[ir.operands(call), &[passed]].concat());
    }
    Some(argument)
}

/// Makes the type of each function follow its arguments and what it returns.
pub fn mend_signatures(ir: &mut Ir) {
    for function in ir.find_all(ir.root(), OpKind::FuncFunc) {
        let Some(body) = ir.body(function) else { continue };
        let returned = returns(ir, function).into_iter().find(|&exit| ir.kind(exit) == OpKind::FuncReturn);
        let results = returned
            .map_or_else(|| ir.signature(function).results.clone(), |exit| ir.types_of(ir.operands(exit)));
        ir.set_signature(function, ir.types_of(ir.arguments(body)), results);
    }
}

fn drop_argument(ir: &mut Ir, function: Op, position: usize) -> Option<()> {
    let mut signature = ir.signature(function).clone();
    signature.inputs.get(position)?;
    if let Some(body) = ir.body(function) {
        let (argument, first) = (*ir.arguments(body).get(position)?, ir.first_op(body)?);
        // Anything else would only add the argument again.
        let has_twin =
            ir.types_of(ir.arguments(body)).iter().filter(|&&ty| ty == ir.type_of(argument)).count() > 1;
        if has_twin { StandIn::Nearby } else { StandIn::Constant(0) }.replace(ir, argument, first)?;
        ir.retain_arguments(body, |at| at != position);
    }
    signature.inputs.remove(position);
    ir.set_signature(function, signature.inputs, signature.results);
    attributes::remove_item(ir, function, "arg_attrs", position);
    for call in calls(ir, function) {
        // A launch has its own operands before the kernel's.
        let first = ir.operands(call).len().checked_sub(ir.signature(function).inputs.len() + 1)?;
        let first = if ir.kind(call) == OpKind::GpuLaunchFunc {
            ir.group_range(call, "kernelOperands").start
        } else {
            first
        };
        remove_operand(ir, call, first + position)?;
    }
    Some(())
}

fn drop_result(ir: &mut Ir, function: Op, position: usize) -> Option<()> {
    let mut signature = ir.signature(function).clone();
    signature.results.get(position)?;
    signature.results.remove(position);
    ir.set_signature(function, signature.inputs, signature.results);
    attributes::remove_item(ir, function, "res_attrs", position);
    for exit in returns(ir, function) {
        remove_operand(ir, exit, position);
    }
    for call in calls(ir, function) {
        StandIn::Nearby.replace(ir, *ir.results(call).get(position)?, call)?;
        ir.retain_results(call, |at| at != position);
    }
    Some(())
}

/// Removes the functions that call `function`, and lets it be called from outside instead.
fn make_entry_point(ir: &mut Ir, function: Op) -> Option<()> {
    ir.body(function)?;
    for call in calls(ir, function) {
        if let Some(caller) = ir.enclosing(call, Traits::FUNCTION).filter(|&caller| caller != function) {
            ir.erase(caller);
        }
    }
    ir.remove_attr(function, "sym_visibility");
    Some(())
}

/// Returns an operand of `op`, such as a value that it prints, so that the value stays in sight without it.
fn return_instead(ir: &mut Ir, op: Op, index: usize) -> Option<()> {
    let value = *ir.operands(op).get(index)?;
    let exit = ir.last_op(ir.parent_block(op)?).filter(|&exit| ir.kind(exit) == OpKind::FuncReturn)?;
    ir.set_operands(exit, &[ir.operands(exit), &[value]].concat());
    ir.erase(op);
    Some(())
}

fn returns(ir: &Ir, function: Op) -> Vec<Op> {
    ir.regions(function).iter().flat_map(|&region| ir.exits(region)).collect()
}

fn calls(ir: &Ir, function: Op) -> Vec<Op> {
    let symbols = SymbolTables::default();
    let calls_it = |op, name| symbols.resolve_attr(ir, op, name) == Some(function);
    ir.walk(ir.root()).into_iter().filter(|&op| calls_it(op, "callee") || calls_it(op, "kernel")).collect()
}
