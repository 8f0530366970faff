//! What `memref` ops do. A view whose type claims false sizes or a false layout traps.

use std::rc::Rc;

use super::view_types::{expanded_layout, group_stride, is_run};
use super::{atomic_kind, has_identity_layout};
use crate::dialects::shaped::eval::{
    checked, collapsed_sizes, expanded_sizes, input, kept_entries, listed_sizes, result_sizes,
};
use crate::dialects::shaped::reassociation::reassociation;
use crate::dialects::shaped::{operand_type, result_type};
use crate::interpret::{Data, Datum, Machine, MemRef, Origin, Run, Stop, Trap, Window};
use crate::types::{Strided, element_count};
use crate::{DYNAMIC, Op, OpKind, Shape};

pub(super) fn allocate(machine: &mut Machine, op: Op) -> Run<Datum> {
    let origin = if machine.ir.kind(op) == OpKind::MemRefAlloca { Origin::Stack } else { Origin::Heap };
    let sizes = result_sizes(machine, op, "dynamicSizes")?;
    Ok(machine.allocate(op, origin, machine.result_type(op)?, &sizes)?.into())
}

pub(super) fn realloc(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (old, sizes) = (source(machine, op)?, result_sizes(machine, op, "dynamicResultSize")?);
    let new = machine.allocate(op, Origin::Heap, machine.result_type(op)?, &sizes)?;
    let kept = Window::new(&[0], old.sizes.as_slice().min(&sizes));
    machine.copy(&old.subview(&kept)?, &new.subview(&kept)?)?;
    machine.free(old.buffer)?;
    Ok(new.into())
}

pub(super) fn dealloc(machine: &mut Machine, op: Op) -> Run<()> {
    machine.free(source(machine, op)?.buffer)
}

pub(super) fn get_global(machine: &mut Machine, op: Op) -> Run<Datum> {
    Ok(machine.global(machine.symbol(op, "name")?)?.into())
}

pub(super) fn load(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (memref, index) = addressed(machine, op)?;
    machine.load(&memref, &index)
}

pub(super) fn store(machine: &mut Machine, op: Op) -> Run<()> {
    let (memref, index) = addressed(machine, op)?;
    machine.store(&memref, &index, input(machine, op, 0)?.clone())
}

pub(super) fn atomic_rmw(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (memref, index) = addressed(machine, op)?;
    machine.atomically(|machine| {
        let (old, given) = (machine.load(&memref, &index)?, input(machine, op, 0)?);
        let new = match machine.ir.integer(op, "kind").and_then(atomic_kind) {
            Some(kind) => machine.compute(kind, memref.element, &[&old, given])?,
            None => given.clone(),
        };
        machine.store(&memref, &index, new)?;
        Ok(old)
    })
}

pub(super) fn copy(machine: &mut Machine, op: Op) -> Run<()> {
    machine.copy(&*source(machine, op)?, &*input(machine, op, 1)?.memref()?)
}

pub(super) fn aligned_pointer(machine: &mut Machine, op: Op) -> Run<Datum> {
    Ok(machine.address_of(&*source(machine, op)?).into())
}

pub(super) fn assume_alignment(machine: &mut Machine, op: Op) -> Run<Datum> {
    if let Datum::MemRef(memref) = input(machine, op, 0)?.clone() {
        machine.claim_alignment(op, &memref, machine.ir.integer(op, "alignment").unwrap_or(1));
    }
    crate::dialects::shaped::eval::cast(machine, op)
}

pub(super) fn strided_metadata(machine: &mut Machine, op: Op) -> Run<Data> {
    let memref = source(machine, op)?;
    let claimed = machine.ir.strided_layout(operand_type(machine.ir, op, 0)).ok_or_else(Stop::malformed)?;
    // A stride that no index uses may differ from the type's; compiled code sees the type's.
    let strides = claimed.strides.iter().zip(&memref.strides);
    let strides = strides.map(|(&claim, &actual)| if claim == DYNAMIC { actual } else { claim });
    let numbers = std::iter::once(memref.offset).chain(memref.sizes.iter().copied()).chain(strides);
    let base = MemRef { offset: 0, sizes: Shape::new(), strides: Shape::new(), ..*memref };
    Ok(std::iter::once(base.into()).chain(numbers.map(Datum::from)).collect())
}

pub(super) fn subview(machine: &mut Machine, op: Op) -> Run<Datum> {
    let part = source(machine, op)?.subview(&machine.window(op)?)?;
    let kept = |entries| kept_entries(machine.ir, op, result_type(machine.ir, op), entries);
    Ok(MemRef { sizes: kept(&part.sizes)?, strides: kept(&part.strides)?, ..part }.into())
}

pub(super) fn reinterpret_cast(machine: &mut Machine, op: Op) -> Run<Datum> {
    let Window { offsets, sizes, strides } = machine.window(op)?;
    require_no_negative(&sizes)?;
    let offset = *offsets.first().ok_or_else(Stop::malformed)?;
    checked(machine, op, MemRef { offset, sizes, strides, ..*source(machine, op)? })
}

pub(super) fn view(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (bytes, sizes) = (source(machine, op)?, result_sizes(machine, op, "sizes")?);
    require_no_negative(&sizes)?;
    Ok(Datum::from(MemRef {
        element: machine.ir.element_or_self(machine.result_type(op)?),
        byte_shift: bytes.byte_shift.saturating_add(input(machine, op, 1)?.index()?),
        strides: MemRef::row_major(&sizes),
        sizes,
        ..*bytes
    }))
}

pub(super) fn transpose(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (ir, memref) = (machine.ir, source(machine, op)?);
    let permuted = |list| ir.as_map(ir.attr(op, "permutation")?)?.evaluate(list);
    let (sizes, strides) =
        permuted(&memref.sizes).zip(permuted(&memref.strides)).ok_or_else(Stop::malformed)?;
    checked(machine, op, MemRef { sizes, strides, ..*memref })
}

pub(super) fn reshape(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (memref, sizes) = (source(machine, op)?, listed_sizes(machine, op)?);
    let old = &memref.sizes;
    let fits = element_count(&sizes).is_some_and(|count| element_count(old) == Some(count));
    Trap::ShapeMismatch.unless(fits, format_args!("cannot reshape the sizes {old:?} to {sizes:?}"))?;
    // The type of an unranked source does not say that it is contiguous.
    require_runs(&memref, &[(0..old.len()).collect()])?;
    let step = old.iter().zip(&memref.strides).rfind(|(size, _)| **size > 1).map_or(1, |(_, &stride)| stride);
    Trap::FalseCast.unless(step == 1 || old.contains(&0), "reshapes a memref with gaps")?;
    checked(machine, op, MemRef { strides: MemRef::row_major(&sizes), sizes, ..*memref })
}

pub(super) fn collapse_shape(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (memref, groups) = (source(machine, op)?, reassociation(machine.ir, op));
    let sizes = collapsed_sizes(&memref.sizes, &groups)?;
    require_runs(&memref, &groups)?;
    let strides = groups.iter().map(|group| group_stride(&memref.sizes, &memref.strides, group)).collect();
    regrouped(machine, op, MemRef { sizes, strides, ..*memref })
}

pub(super) fn expand_shape(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (memref, groups) = (source(machine, op)?, reassociation(machine.ir, op));
    let sizes = expanded_sizes(machine, op, &groups)?;
    let layout = Strided { offset: memref.offset, strides: memref.strides.clone() };
    regrouped(
        machine,
        op,
        MemRef { strides: expanded_layout(&layout, &sizes, &groups).strides, sizes, ..*memref },
    )
}

fn source(machine: &Machine, op: Op) -> Run<Rc<MemRef>> {
    input(machine, op, 0)?.memref()
}

fn addressed(machine: &Machine, op: Op) -> Run<(Rc<MemRef>, Shape)> {
    Ok((machine.operand(op, "memref")?.memref()?, machine.indices(op, "indices")?))
}

/// Gives unit dimensions of a result with the identity layout their usual strides.
fn regrouped(machine: &Machine, op: Op, mut memref: MemRef) -> Run<Datum> {
    if has_identity_layout(machine.ir, result_type(machine.ir, op)) {
        memref.strides = MemRef::row_major(&memref.sizes);
    }
    checked(machine, op, memref)
}

fn require_runs(memref: &MemRef, groups: &[Vec<usize>]) -> Run<()> {
    let MemRef { sizes, strides, .. } = memref;
    let holds = sizes.contains(&0) || groups.iter().all(|group| is_run(sizes, strides, group, |a, b| a == b));
    Trap::FalseCast.unless(holds, format_args!("sizes {sizes:?} with strides {strides:?} are not contiguous"))
}

fn require_no_negative(sizes: &[i64]) -> Run<()> {
    Trap::ShapeMismatch
        .unless(sizes.iter().all(|&size| size >= 0), format_args!("negative size in {sizes:?}"))
}
