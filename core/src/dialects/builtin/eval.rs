//! What `builtin.unrealized_conversion_cast` does when it runs.

use smallvec::smallvec;

use crate::Op;
use crate::dialects::foreign::is_descriptor;
use crate::interpret::{Data, Datum, Machine, Run, Stop};

/// The cast has a known meaning only between types that hold the same thing: equal ones, `index` and `i64`,
/// two tensors or two memrefs of one element type, or a memref and its descriptor.
pub(super) fn cast(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let (operands, results) = (ir.operands(op), ir.results(op));
    if let (&[operand], &[result]) = (operands, results) {
        match (machine.get(operand), ir.type_of(result)) {
            (Datum::MemRef(memref), to) if is_descriptor(ir, to) => {
                return Ok(smallvec![Datum::Descriptor(memref.clone())]);
            }
            (Datum::Descriptor(memref), to)
                if ir.is_memref(to) && ir.element_type(to) == Some(memref.element) =>
            {
                let memref = Datum::MemRef(memref.clone());
                return machine.check_type(to, &memref).map(|()| smallvec![memref]);
            }
            _ => {}
        }
    }
    let is_integer = |ty| ir.is_scalar(ty) && !ir.is_float(ty);
    let holds_the_same = |(&operand, &result)| {
        let (from, to) = (ir.type_of(operand), ir.type_of(result));
        let same_container = ir.is_tensor(from) && ir.is_tensor(to) || ir.is_memref(from) && ir.is_memref(to);
        from == to
            || is_integer(from) && is_integer(to) && ir.bit_width(from) == ir.bit_width(to)
            || same_container && ir.element_type(from) == ir.element_type(to)
    };
    if operands.len() != results.len() || !operands.iter().zip(results).all(holds_the_same) {
        return Err(Stop::unsupported("a cast between unrelated types"));
    }
    let data = machine.get_all(operands);
    results
        .iter()
        .zip(&data)
        .try_for_each(|(&result, datum)| machine.check_type(ir.type_of(result), datum))?;
    Ok(data)
}
