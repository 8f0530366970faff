//! What the host's `gpu` ops do. Host and device reach one memory, and an asynchronous op runs as late as it may.

use super::grid;
use crate::Op;
use crate::interpret::{Data, Datum, Machine, Origin, Run, Work};

pub fn wait(machine: &mut Machine, op: Op) -> Run<()> {
    in_turn(machine, op, |_, _| Ok(Data::new()))
}

pub fn alloc(machine: &mut Machine, op: Op) -> Run<()> {
    let (ir, ty) = (machine.ir, machine.result_type(op)?);
    let sizes = machine.sizes(ty, ir.group(op, "dynamicSizes"))?;
    let memref = machine.allocate(op, Origin::Heap, ty, &sizes)?;
    machine.bind(ir.results(op), [memref.into()]);
    wait(machine, op)
}

pub fn dealloc(machine: &mut Machine, op: Op) -> Run<()> {
    in_turn(machine, op, |machine, op| {
        machine.free_on_device(machine.operand(op, "memref")?.memref()?.buffer).map(|()| Data::new())
    })
}

pub fn memcpy(machine: &mut Machine, op: Op) -> Run<()> {
    in_turn(machine, op, |machine, op| {
        let (source, target) = (machine.operand(op, "src")?.memref()?, machine.operand(op, "dst")?.memref()?);
        machine.copy(&source, &target).map(|()| Data::new())
    })
}

pub fn memset(machine: &mut Machine, op: Op) -> Run<()> {
    in_turn(machine, op, |machine, op| {
        let (target, value) = (machine.operand(op, "dst")?.memref()?, machine.operand(op, "value")?.clone());
        machine
            .for_each_index(&target.sizes, |machine, index| machine.store(&target, index, value.clone()))?;
        Ok(Data::new())
    })
}

pub fn launch(machine: &mut Machine, op: Op) -> Run<()> {
    in_turn(machine, op, |machine, op| grid::launch(machine, op).map(|()| Data::new()))
}

pub fn launch_func(machine: &mut Machine, op: Op) -> Run<()> {
    in_turn(machine, op, |machine, op| grid::launch_func(machine, op).map(|()| Data::new()))
}

/// Does the `work` of `op` after that of its dependencies: now, or if it gives a token, once that is waited for.
fn in_turn(machine: &mut Machine, op: Op, work: Work) -> Run<()> {
    let ir = machine.ir;
    let dependencies = ir.group(op, "asyncDependencies");
    let token = ir.results(op).last().filter(|&&last| ir.type_of(last) == super::token_type(ir));
    if let Some(&token) = token {
        let number = machine.start_task(op, dependencies, work)?;
        machine.set(token, Datum::Task { number, result: None });
        return Ok(());
    }
    for dependency in machine.get_all(dependencies) {
        machine.wait_for(&dependency)?;
    }
    work(machine, op).map(drop)
}
