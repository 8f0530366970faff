//! What calls and function values do when they run.

use crate::Op;
use crate::interpret::{Data, Datum, Machine, Run, Stop};

pub(super) fn call(machine: &mut Machine, op: Op) -> Run<Data> {
    let callee = machine.symbol(op, "callee")?;
    let arguments = machine.take_all(op, machine.ir.operands(op));
    machine.call(callee, arguments)
}

pub(super) fn call_indirect(machine: &mut Machine, op: Op) -> Run<Data> {
    let (&callee, arguments) = machine.ir.operands(op).split_first().ok_or_else(Stop::malformed)?;
    let arguments = machine.take_all(op, arguments);
    machine.call(machine.get(callee).function()?, arguments)
}

pub(super) fn constant(machine: &mut Machine, op: Op) -> Run<Datum> {
    Ok(Datum::Function(machine.symbol(op, "value")?))
}
