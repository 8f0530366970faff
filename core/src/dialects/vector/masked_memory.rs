//! The vector ops that reach memory lane by lane under a mask of their own, and `vector.type_cast`.

use super::dims::{dims_of, operand_dims};
use super::eval::{Mask, vector_operand};
use super::eval_memory::{advanced, shifted};
use super::verify::{operand_type, result_type};
use super::{LANES, MASK, OFFSETS, pure};
use crate::dialects::linalg::{RANKED_STORAGE, verify_destinations};
use crate::dialects::memref::{ALIGNMENT, has_identity_layout};
use crate::interpret::{Data, Datum, Machine, MemRef, Number, Run, Stop, Trap};
use crate::ops::type_rules::{INDEX, RANKED_MEMREF, RANKED_TENSOR};
use crate::ops::{Effects, OpDef};
use crate::tables::IdSet;
use crate::{Ir, Op, OpKind, Result, Shape, Type, ensure};

pub(super) fn records() -> Vec<OpDef> {
    let masked = |kind, effects| {
        (OpDef::new(kind).operand("base", RANKED_MEMREF).operands("indices", INDEX).operand("mask", MASK))
            .effects("base", effects)
            .optional_attr("alignment", ALIGNMENT)
            .verify(|ir, op| verify_access(ir, op, "indices"))
    };
    let loading = |kind| {
        (masked(kind, Effects::READ).operand("pass_thru", LANES).result("result", LANES))
            .same_type(&["pass_thru", "result"])
            .format(
                "$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` type($base) `,` type($mask) `,` \
                 type($pass_thru) `into` type($result)",
            )
            .evaluate(load)
    };
    let storing = |kind| {
        (masked(kind, Effects::WRITE).operand("valueToStore", LANES))
            .format(
                "$base `[` $indices `]` `,` $mask `,` $valueToStore attr-dict `:` type($base) `,` type($mask) `,` \
                 type($valueToStore)",
            )
            .evaluate_effect(store)
    };
    vec![
        loading(OpKind::VectorMaskedload),
        loading(OpKind::VectorExpandload),
        storing(OpKind::VectorMaskedstore),
        storing(OpKind::VectorCompressstore),
        (OpDef::new(OpKind::VectorScatter).operand("base", RANKED_STORAGE).operands("offsets", INDEX))
            .operand("indices", OFFSETS)
            .operand("mask", MASK)
            .operand("valueToStore", LANES)
            .optional_attr("alignment", ALIGNMENT)
            .optional_result("result", RANKED_TENSOR)
            .effects("base", Effects::WRITE)
            .format(
                "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $valueToStore attr-dict `:` type($base) `,` \
                 type($indices) `,` type($mask) `,` type($valueToStore) (`->` type($result)^)?",
            )
            .verify(verify_scatter)
            .evaluate_all(scatter),
        (pure(OpKind::VectorTypeCast).operand("memref", RANKED_MEMREF).result("result", RANKED_MEMREF))
            .effects("memref", Effects::VIEWED)
            .format("$memref attr-dict `:` type($memref) `to` type($result)")
            .verify(verify_type_cast)
            .evaluate(type_cast),
    ]
}

/// `start` names the operands that index the base. The last operand is the vector.
fn verify_access(ir: &Ir, op: Op, start: &str) -> Result<()> {
    let (base, vector) =
        (operand_type(ir, op, "base"), ir.operands(op).last().map_or(Type::NONE, |&it| ir.type_of(it)));
    let rank = ir.rank(base).unwrap_or(0);
    ensure!(
        ir,
        op,
        ir.element_type(base) == ir.element_type(vector),
        "needs a vector of its base's elements"
    );
    ensure!(ir, op, ir.group(op, start).len() == rank, "needs {rank} {start}");
    ensure!(
        ir,
        op,
        ir.shape(operand_type(ir, op, "mask")) == ir.shape(vector),
        "needs a mask of its vector's shape"
    );
    let is_scalable = operand_dims(ir, op, "mask").iter().any(|dim| dim.1);
    ensure!(ir, op, !(is_scalable && is_packed(ir, op)), "needs a mask of fixed size");
    Ok(())
}

fn verify_scatter(ir: &Ir, op: Op) -> Result<()> {
    let [indices, mask] = ["indices", "mask"].map(|name| ir.shape(operand_type(ir, op, name)));
    ensure!(ir, op, indices == mask, "needs indices of its mask's shape");
    verify_access(ir, op, "offsets")?;
    verify_destinations(ir, op, ir.group(op, "base"))
}

fn verify_type_cast(ir: &Ir, op: Op) -> Result<()> {
    let types = [operand_type(ir, op, "memref"), result_type(ir, op)];
    let is_plain = types.iter().all(|&ty| ir.has_static_shape(ty) && has_identity_layout(ir, ty));
    ensure!(ir, op, is_plain, "needs memrefs of static shape with the identity layout");
    let [from, to] = types.map(|ty| {
        let element = ir.element_or_self(ty);
        let lanes = dims_of(ir, element).into_iter().map(|dim| dim.0);
        let sizes: Shape = ir.shape(ty).unwrap_or_default().iter().copied().chain(lanes).collect();
        (sizes, ir.element_or_self(element), ir.as_memref(ty).and_then(|memref| memref.space))
    });
    ensure!(
        ir,
        op,
        from == to,
        "must keep the scalar type, the memory space and the sizes of memref and vector together"
    );
    Ok(())
}

/// Whether the lanes that are on lie side by side in memory.
fn is_packed(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), OpKind::VectorExpandload | OpKind::VectorCompressstore)
}

/// For each lane in order, its index in the base if it is on.
fn places(machine: &mut Machine, op: Op, shape: &[i64]) -> Run<Vec<Option<Shape>>> {
    let (start, mask) = (machine.indices(op, "indices")?, Mask::around(machine, op));
    if shape.len() > start.len().min(1) {
        return Err(Stop::unsupported("a masked access of rank 2 or more, or of a memref of rank 0"));
    }
    let (mut places, mut packed) = (Vec::new(), 0);
    machine.for_each_index(shape, |machine, lane| {
        let step = if is_packed(machine.ir, op) { packed } else { lane[0] };
        let is_on = mask.keeps(lane)?;
        packed += i64::from(is_on);
        places.push(is_on.then(|| shifted(&start, &[step])));
        Ok(())
    })?;
    Ok(places)
}

/// MLIR's lowering takes neighbouring lanes to be neighbours in memory, and its rules do not say so.
fn contiguous_base(machine: &Machine, op: Op) -> Run<std::rc::Rc<MemRef>> {
    let base = machine.operand(op, "base")?.memref()?;
    match base.strides.last() {
        Some(1) | None => Ok(base),
        _ => Err(Stop::unsupported("a masked access of a memref whose last stride is not 1")),
    }
}

fn load(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (base, fallback) = (contiguous_base(machine, op)?, vector_operand(machine, op, "pass_thru")?);
    let places = places(machine, op, fallback.shape())?;
    let result = machine.generate(fallback.shape(), |machine, lane| match &places[lane[0] as usize] {
        Some(index) => machine.load(&base, index),
        None => fallback.get(lane).cloned(),
    });
    Ok(result?.into())
}

fn store(machine: &mut Machine, op: Op) -> Run<()> {
    let (base, vector) = (contiguous_base(machine, op)?, vector_operand(machine, op, "valueToStore")?);
    for (place, element) in places(machine, op, vector.shape())?.into_iter().zip(vector.elements()) {
        place.map_or(Ok(()), |index| machine.store(&base, &index, element.clone()))?;
    }
    Ok(())
}

fn scatter(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let (steps, vector) =
        (vector_operand(machine, op, "indices")?, vector_operand(machine, op, "valueToStore")?);
    let (start, mask) = (machine.indices(op, "offsets")?, Mask::around(machine, op));
    let number = Number::of(ir, ir.element_or_self(operand_type(ir, op, "indices")))?;
    let (mut base, mut written) = (machine.take(op, "base")?, IdSet::default());
    machine.for_each_index(steps.shape(), |machine, lane| {
        if !mask.keeps(lane)? {
            return Ok(());
        }
        let step = i64::try_from(number.signed(steps.get(lane)?.bits()?)).unwrap_or(i64::MAX);
        Trap::InvalidOperand.unless(written.insert(step), "two lanes of a scatter have one index")?;
        let index = advanced(&base, &start, step)?;
        machine.write(&mut base, &index, vector.get(lane)?.clone())
    })?;
    Ok(ir.results(op).iter().map(|_| base.clone()).collect())
}

fn type_cast(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (source, ty) = (machine.operand(op, "memref")?.memref()?, machine.result_type(op)?);
    let (sizes, element) = (machine.sizes(ty, &[])?, machine.ir.element_or_self(ty));
    Ok(MemRef { element, strides: MemRef::row_major(&sizes), sizes, ..*source }.into())
}
