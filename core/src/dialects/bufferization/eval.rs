//! What `bufferization` ops do.

use crate::Op;
use crate::dialects::shaped::eval::{checked, input, require_sizes, result_sizes};
use crate::interpret::{Data, Datum, Machine, Origin, Run, Stop};
use crate::tables::IdSet;

pub(super) fn alloc_tensor(machine: &mut Machine, op: Op) -> Run<Datum> {
    if let Some(copy) = machine.ir.operand(op, "copy") {
        return Ok(machine.get(copy).clone());
    }
    let sizes = result_sizes(machine, op, "dynamic_sizes")?;
    Ok(machine.filled(&sizes, Datum::Undefined)?.into())
}

pub(super) fn materialize_in_destination(machine: &mut Machine, op: Op) -> Run<Data> {
    let (source, destination) = (input(machine, op, 0)?.clone(), input(machine, op, 1)?.clone());
    require_sizes(source.shape(), destination.shape())?;
    if let Datum::MemRef(memref) = destination {
        machine.store_all(&memref, &*source.array()?)?;
        return Ok(Data::new());
    }
    Ok(smallvec::smallvec![source])
}

pub(super) fn to_tensor(machine: &mut Machine, op: Op) -> Run<Datum> {
    machine.memref_to_tensor(&*input(machine, op, 0)?.memref()?)
}

pub(super) fn to_buffer(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (tensor, ty) = (input(machine, op, 0)?.array()?, machine.result_type(op)?);
    machine.tensor_to_memref(op, &tensor, ty, machine.ir.has_attr(op, "read_only"))
}

pub(super) fn clone(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (ir, original) = (machine.ir, input(machine, op, 0)?.memref()?);
    if ir.element_type(ir.type_of(ir.operands(op)[0])) != ir.element_type(machine.result_type(op)?) {
        return Err(Stop::unsupported("a clone with another element type"));
    }
    let copy = machine.allocate(op, Origin::Heap, machine.result_type(op)?, &original.sizes)?;
    machine.copy(&original, &copy)?;
    checked(machine, op, copy)
}

/// Frees, once each, the buffers that are owned and not retained; says for each retained one if it is owned.
pub(super) fn dealloc(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let buffer = |&memref| Ok(machine.get(memref).memref()?.buffer);
    let retained = ir.group(op, "retained").iter().map(buffer).collect::<Run<Vec<_>>>()?;
    let mut owned = Vec::new();
    for (memref, &condition) in ir.group(op, "memrefs").iter().zip(ir.group(op, "conditions")) {
        if machine.get(condition).bool()? {
            owned.push(buffer(memref)?);
        }
    }
    owned.sort_unstable();
    owned.dedup();
    let kept: IdSet<_> = retained.iter().collect();
    for &buffer in owned.iter().filter(|buffer| !kept.contains(buffer)) {
        machine.free(buffer)?;
    }
    Ok(retained.iter().map(|buffer| owned.binary_search(buffer).is_ok().into()).collect())
}
