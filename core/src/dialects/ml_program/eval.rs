//! Evaluators of loads and stores. A global's value lives in memory that only these ops reach.

use super::accessed_global;
use crate::Op;
use crate::interpret::{Datum, Machine, MemRef, Run, Stop};

pub(super) fn load(machine: &mut Machine, op: Op) -> Run<Datum> {
    let memory = memory_of(machine, op)?;
    if machine.ir.is_shaped(machine.result_type(op)?) {
        Ok(machine.load_all(&memory)?.into())
    } else {
        machine.load(&memory, &[])
    }
}

pub(super) fn store(machine: &mut Machine, op: Op) -> Run<()> {
    let memory = memory_of(machine, op)?;
    match machine.operand(op, "value")?.clone() {
        Datum::Array(contents) => machine.store_all(&memory, &contents),
        scalar => machine.store(&memory, &[], scalar),
    }
}

fn memory_of(machine: &mut Machine, access: Op) -> Run<MemRef> {
    let ir = machine.ir;
    if ir.operands(access).iter().chain(ir.results(access)).any(|&value| ir.is_memref(ir.type_of(value))) {
        return Err(Stop::unsupported("a global that holds a memref"));
    }
    machine.global(accessed_global(ir, access, &machine.symbols).ok_or_else(Stop::malformed)?)
}
