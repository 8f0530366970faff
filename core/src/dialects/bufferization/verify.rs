//! The rules of `bufferization` ops that their records cannot state.

use crate::dialects::shaped::{
    operand_type, require_agreeing_shapes, require_dynamic_sizes, require_pair, require_result,
    require_same_element, source_and_result,
};
use crate::{Ir, Op, Result, ensure};

pub(super) fn alloc_tensor(ir: &Ir, op: Op) -> Result<()> {
    if ir.operand(op, "copy").is_none() {
        return require_dynamic_sizes(ir, op, "dynamic_sizes");
    }
    ensure!(ir, op, ir.group(op, "dynamic_sizes").is_empty(), "takes its sizes from 'copy', and no others");
    Ok(())
}

pub(super) fn materialize_in_destination(ir: &Ir, op: Op) -> Result<()> {
    let types @ (source, destination) = (operand_type(ir, op, 0), operand_type(ir, op, 1));
    if ir.is_memref(destination) {
        ensure!(ir, op, ir.results(op).is_empty(), "has no result when its destination is a memref");
        ensure!(ir, op, ir.has_attr(op, "writable"), "needs 'writable' when its destination is a memref");
    } else {
        ensure!(ir, op, ir.is_tensor(destination), "needs a tensor or a memref as its destination");
        require_result(ir, op, destination)?;
        for flag in ["restrict", "writable"] {
            ensure!(ir, op, !ir.has_attr(op, flag), "can be '{flag}' only when its destination is a memref");
        }
    }
    require_same_element(ir, op, types)?;
    require_pair(ir, op, ir.rank(source) == ir.rank(destination), types, "have the same rank")?;
    require_agreeing_shapes(ir, op, types)
}

pub(super) fn conversion(ir: &Ir, op: Op) -> Result<()> {
    let types = source_and_result(ir, op);
    require_same_element(ir, op, types)?;
    require_pair(ir, op, ir.shape(types.0) == ir.shape(types.1), types, "have the same shape")
}

pub(super) fn dealloc(ir: &Ir, op: Op) -> Result<()> {
    let count = |group| ir.group(op, group).len();
    ensure!(ir, op, count("memrefs") == count("conditions"), "needs one condition for each memref");
    ensure!(ir, op, count("retained") == ir.results(op).len(), "needs one result for each retained memref");
    Ok(())
}
