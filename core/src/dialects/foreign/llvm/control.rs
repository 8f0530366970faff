//! Branches and returns.

use super::listed_property;
use crate::dialects::foreign::property;
use crate::dialects::shaped::eval::input;
use crate::interpret::{Machine, Run, Stop};
use crate::{Ir, Op, Value};

pub(crate) fn is_terminator(ir: &Ir, op: Op) -> bool {
    match ir.op_name(op) {
        "llvm.br" | "llvm.cond_br" | "llvm.switch" => !ir.successors(op).is_empty(),
        "llvm.return" => {
            ir.parent_op(op).is_some_and(|parent| matches!(ir.op_name(parent), "llvm.func" | "func.func"))
        }
        _ => false,
    }
}

/// The number of the successor that the branch `op` takes, and the values that go there.
pub(crate) fn branch<'ir>(machine: &mut Machine<'ir>, op: Op) -> Run<(usize, &'ir [Value])> {
    let ir = machine.ir;
    let number = match ir.op_name(op) {
        "llvm.br" => return Ok((0, ir.operands(op))),
        "llvm.cond_br" => usize::from(!input(machine, op, 0)?.bool()?),
        "llvm.switch" => {
            let cases = property(ir, op, "case_values").map(|cases| machine.constant(cases)).transpose()?;
            let flag = Some(input(machine, op, 0)?.bits()?);
            let case = cases.and_then(|cases| cases.lanes().iter().position(|case| case.as_bits() == flag));
            case.map_or(0, |case| case + 1)
        }
        name => return Err(Stop::unsupported(format_args!("the op '{name}'"))),
    };
    // After the operand that decides, each successor has a run of operands.
    let mut counts = listed_property(ir, op, "operandSegmentSizes")?.to_vec();
    if let Ok(cases) = listed_property(ir, op, "case_operand_segments") {
        counts.truncate(2);
        counts.extend(cases);
    }
    let mut rest = ir.operands(op);
    let mut runs = counts.iter().map_while(|&count| rest.split_off(..count as usize));
    Ok((number, runs.nth(number + 1).ok_or_else(Stop::malformed)?))
}
