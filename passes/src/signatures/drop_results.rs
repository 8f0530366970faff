//! `drop-equivalent-buffer-results`: a result that is always one of the arguments is not returned; callers use
//! what they passed. Linear in the size of the module.

use shakedown_core::tables::IdMap;

use shakedown_core::{Builder, Ir, NewOp, Op, OpKind, Value};

use super::edit::{cast, changeable_returns, retain_results};
use crate::analysis::CallSites;
use crate::pipeline::{Anchor, PassInfo};

pub static DROP_EQUIVALENT_BUFFER_RESULTS: PassInfo = PassInfo {
    name: "drop-equivalent-buffer-results",
    summary: "Remove the results of private functions that are one of their arguments",
    anchor: Anchor::Module,
    options: &[],
    run: |ir, module, _| {
        drop_equivalent_buffer_results(ir, module);
        Ok(())
    },
};

/// Changes each function directly in `module` that is not public, once, in the order of the text.
pub fn drop_equivalent_buffer_results(ir: &mut Ir, module: Op) {
    let sites = CallSites::new(ir, module);
    for function in sites.functions() {
        let Some(returns) = changeable_returns(ir, &sites, function).filter(|_| !ir.is_public(function))
        else {
            continue;
        };
        let arguments = returned_arguments(ir, function, &returns);
        let is_kept: Vec<bool> = arguments.iter().map(Option::is_none).collect();
        if is_kept.contains(&false) {
            for &call in sites.calls(function) {
                forward_operands(ir, call, &arguments);
            }
            retain_results(ir, function, &returns, sites.calls(function), &is_kept);
        }
    }
}

/// For each result, the position of the argument that every return gives for it, if there is one.
fn returned_arguments(ir: &Ir, function: Op, returns: &[Op]) -> Vec<Option<usize>> {
    let (positions, signature) = (argument_casts(ir, function), ir.signature(function));
    let argument = |(slot, &ty)| {
        let mut given = returns.iter().map(|&exit| positions.get(ir.operands(exit).get(slot)?).copied());
        let position = given.next()??;
        // A chain of legal casts may join two types that no single cast does.
        let argument_type = *signature.inputs.get(position)?;
        let is_castable = argument_type == ty || ir.is_legal_memref_cast(argument_type, ty);
        (is_castable && given.all(|other| other == Some(position))).then_some(position)
    };
    signature.results.iter().enumerate().map(argument).collect()
}

/// The arguments of `function` and all that `memref.cast` makes of them, each with the argument's position.
fn argument_casts(ir: &Ir, function: Op) -> IdMap<Value, usize> {
    let arguments = ir.body(function).map_or(&[][..], |entry| ir.arguments(entry));
    let mut pending: Vec<(Value, usize)> = arguments.iter().copied().zip(0..).collect();
    let mut positions = IdMap::default();
    while let Some((value, position)) = pending.pop() {
        positions.insert(value, position);
        let casts = ir.uses(value).filter(|user| ir.kind(user.op) == OpKind::MemRefCast);
        pending.extend(casts.flat_map(|user| ir.results(user.op)).map(|&result| (result, position)));
    }
    positions
}

fn forward_operands(ir: &mut Ir, call: Op, arguments: &[Option<usize>]) {
    let mut builder = Builder::after(ir, call);
    for (slot, position) in
        arguments.iter().enumerate().filter_map(|(slot, &position)| Some((slot, position?)))
    {
        let (result, operand) = (builder.ir.results(call)[slot], builder.ir.operands(call)[position]);
        let ty = builder.ir.type_of(result);
        // Where use-def cycles are legal, a call can be given its own result, which then has no value.
        let replacement = match builder.ir.defining_op(operand) == Some(call) {
            true => builder.value(NewOp::new(OpKind::UbPoison), ty),
            false => cast(&mut builder, operand, ty),
        };
        builder.ir.replace_all_uses(result, replacement);
    }
}
