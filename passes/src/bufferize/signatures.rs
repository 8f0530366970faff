//! The buffer types in the signatures of functions.

use shakedown_core::{Ir, Op, OpKind, Result, Type, Use};

use super::infer::{BufferTypes, Unit};
use super::timeline::Step;
use super::{BufferizeOptions, types};

/// Gives `function` the signature that the options state, whatever its body does.
pub fn convert(ir: &mut Ir, options: &BufferizeOptions, function: Op) -> Result<()> {
    let signature = ir.signature(function);
    let convert = |ty: Type, layout| match layout {
        _ if !ir.is_tensor(ty) => Ok(ty),
        Some(layout) => {
            types::buffer_type(ir, ty, Some(layout), types::space_of(ir, options.fresh_type(ir, ty)?))
        }
        None => options.outside_type(ir, ty, options.function_boundary_layout),
    };
    let argument =
        |(position, &ty)| convert(ty, ir.argument_attr(function, position, "bufferization.buffer_layout"));
    let inputs = signature.inputs.iter().enumerate().map(argument).collect::<Result<_>>()?;
    let results = signature.results.iter().map(|&ty| convert(ty, None)).collect::<Result<_>>()?;
    ir.set_signature(function, inputs, results);
    Ok(())
}

/// Gives each result the type of the buffer that is returned there, where all returns agree on one.
pub fn narrow_results(ir: &mut Ir, unit: &Unit, buffer_types: &BufferTypes) -> Result<()> {
    let is_return = |step: &Step| match *step {
        Step::Leave(op) if ir.kind(op) == OpKind::FuncReturn => Some(op),
        _ => None,
    };
    let returns: Vec<Op> = unit.steps.iter().filter_map(is_return).collect();
    let mut signature = ir.signature(unit.op).clone();
    for (index, result) in signature.results.iter_mut().enumerate() {
        let returned = returns.iter().map(|&op| buffer_types.operand(ir, unit.plan, Use { op, index }));
        let returned = returned.collect::<Result<Vec<_>>>()?;
        if let [Some(first), rest @ ..] = &returned[..]
            && rest.iter().all(|other| *other == Some(*first))
        {
            *result = *first;
        }
    }
    ir.set_signature(unit.op, signature.inputs, signature.results);
    Ok(())
}
