//! What `builtin.unrealized_conversion_cast` does when it runs.

use smallvec::smallvec;

use crate::dialects::foreign::llvm::{is_aggregate, lower, raise};
use crate::interpret::{Data, Machine, Run, Stop};
use crate::types::element_count;
use crate::{Op, TypeData};

/// The cast has a known meaning only between types that hold the same thing: equal ones, `index` and `i64`,
/// two tensors or two memrefs of one element type, vectors of the same bits, or a value and its form in the LLVM dialect.
pub(super) fn cast(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let (operands, results) = (ir.operands(op), ir.results(op));
    if let (&[operand], &[result]) = (operands, results) {
        let (value, from, to) = (machine.get(operand).clone(), ir.type_of(operand), ir.type_of(result));
        let is_lowered_whole =
            |ty| ir.is_memref(ty) || ir.is_vector(ty) || matches!(ir.type_data(ty), TypeData::Complex(_));
        let lanes =
            |ty| Some((element_count(&ir.as_vector(ty)?.shape)?, ir.bit_width(ir.element_or_self(ty))?));
        if is_lowered_whole(from) && is_aggregate(ir, to) {
            return Ok(smallvec![lower(machine, op, &value, from)?]);
        } else if is_aggregate(ir, from) && is_lowered_whole(to) {
            let value = raise(machine, &value, to)?;
            return machine.check_type(to, &value).map(|()| smallvec![value]);
        } else if lanes(from).is_some() && lanes(from) == lanes(to) {
            return Ok(smallvec![machine.bitcast(&value, from, to)?]);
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
