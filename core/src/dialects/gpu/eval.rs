//! What the host's `gpu` ops do. Host and device share one memory, and an asynchronous op runs at once.

use crate::Op;
use crate::interpret::{Datum, Machine, Origin, Run};

pub fn wait(machine: &mut Machine, op: Op) -> Run<()> {
    machine.bind(machine.ir.results(op), [Datum::Token]);
    Ok(())
}

pub fn alloc(machine: &mut Machine, op: Op) -> Run<()> {
    let (ir, ty) = (machine.ir, machine.result_type(op)?);
    let sizes = machine.sizes(ty, ir.group(op, "dynamicSizes"))?;
    let memref = machine.allocate(op, Origin::Heap, ty, &sizes)?;
    machine.bind(ir.results(op), [memref.into(), Datum::Token]);
    Ok(())
}

pub fn dealloc(machine: &mut Machine, op: Op) -> Run<()> {
    machine.free(machine.operand(op, "memref")?.memref()?.buffer)?;
    wait(machine, op)
}

pub fn memcpy(machine: &mut Machine, op: Op) -> Run<()> {
    let (source, target) = (machine.operand(op, "src")?.memref()?, machine.operand(op, "dst")?.memref()?);
    machine.copy(&source, &target)?;
    wait(machine, op)
}
