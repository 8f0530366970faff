//! `memref.generic_atomic_rmw`: an atomic update that a region computes.

use super::NUMBER;
use crate::dialects::shaped::require_indices;
use crate::interpret::{Datum, Machine, Run};
use crate::ops::type_rules::{ANY, INDEX, RANKED_MEMREF};
use crate::ops::{Effects, OpDef, RegionShape};
use crate::{Ir, Op, OpKind, Result, Traits, ensure};

pub(super) fn records() -> Vec<OpDef> {
    vec![
        (OpDef::new(OpKind::MemRefGenericAtomicRmw)
            .operand("memref", RANKED_MEMREF)
            .operands("indices", INDEX))
        .effects("memref", Effects::READ | Effects::WRITE)
        .result("result", NUMBER)
        .element_of("result", "memref")
        .region("atomic_body", RegionShape::OneBlock, Some(OpKind::MemRefAtomicYield))
        .format("$memref `[` $indices `]` `:` type($memref) $atomic_body attr-dict")
        .verify(verify)
        .evaluate(update),
        (OpDef::new(OpKind::MemRefAtomicYield).traits(Traits::TERMINATOR | Traits::PURE))
            .inside(&[OpKind::MemRefGenericAtomicRmw])
            .operand("result", ANY)
            .format("$result attr-dict `:` type($result)"),
    ]
}

fn verify(ir: &Ir, op: Op) -> Result<()> {
    let Some(body) = ir.body(op) else { return Ok(()) };
    let (element, yielded) =
        (ir.types_of(ir.results(op)), ir.last_op(body).map_or(&[][..], |end| ir.operands(end)));
    let fits = ir.types_of(ir.arguments(body)) == element && ir.types_of(yielded) == element;
    ensure!(ir, op, fits, "needs a body that takes and yields one element");
    let is_pure = |inner| inner == op || ir.has_trait(inner, Traits::PURE) || ir.opaque(inner).is_some();
    ensure!(ir, op, ir.walk(op).into_iter().all(is_pure), "needs a body with no side effects");
    require_indices(ir, op, 0)
}

fn update(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (memref, index) = (machine.operand(op, "memref")?.memref()?, machine.indices(op, "indices")?);
    machine.atomically(|machine| {
        let old = machine.load(&memref, &index)?;
        let new = machine.run_body(op, [old.clone()])?;
        machine.store(&memref, &index, new)?;
        Ok(old)
    })
}
