//! Which way branches go, and what an assertion does.

use crate::Op;
use crate::interpret::{Machine, Run, Trap};

pub(super) fn assert(machine: &mut Machine, op: Op) -> Run<()> {
    let message = machine.ir.attr(op, "msg").and_then(|message| machine.ir.as_str(message));
    Trap::Assertion.unless(machine.operand(op, "arg")?.bool()?, message.unwrap_or_default())
}

pub(super) fn cond_br(machine: &mut Machine, op: Op) -> Run<usize> {
    Ok(usize::from(!machine.operand(op, "condition")?.bool()?))
}

/// The default is the first successor, and the cases follow it.
pub(super) fn switch(machine: &mut Machine, op: Op) -> Run<usize> {
    let flag = machine.operand(op, "flag")?.bits()?;
    Ok(super::case_values(machine.ir, op).position(|case| case == Some(flag)).map_or(0, |case| case + 1))
}
