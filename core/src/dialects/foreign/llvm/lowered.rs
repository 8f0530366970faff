//! Between a value and its lowered form: a memref and its descriptor, a vector and arrays of its rows.
//!
//! A memref that is only cast stays a [`Datum::Descriptor`] until its members are looked at, so that it can be cast back
//! whatever its elements are.

use super::{aggregate, descriptor_type, is_named, layout, memory};
use crate::interpret::{Array, Datum, Machine, MemRef, Origin, Run, Stop};
use crate::{Context, Op, Shape, Type, TypeData};

/// Far above any real rank.
const MOST_RANK: i64 = 1 << 10;

pub(crate) fn is_aggregate(cx: &Context, ty: Type) -> bool {
    is_named(cx, ty, "llvm.struct") || is_named(cx, ty, "llvm.array")
}

/// `value`, with the members of a descriptor in the place of a memref.
pub(super) fn spelled_out(machine: &Machine, value: &Datum) -> Run<Datum> {
    let Datum::Descriptor(memref) = value else { return Ok(value.clone()) };
    let start = [machine.start_of(memref.buffer), machine.address_of(memref), memref.offset];
    let mut members: Vec<Datum> = start.map(Datum::from).into();
    for list in [&memref.sizes, &memref.strides].into_iter().filter(|list| !list.is_empty()) {
        members.push(aggregate(list.iter().map(|&number| number.into()).collect())?);
    }
    aggregate(members)
}

/// What a value of type `ty` is lowered to. `op` counts as the source of any memory that this takes.
pub(crate) fn lower(machine: &mut Machine, op: Op, value: &Datum, ty: Type) -> Run<Datum> {
    let ir = machine.ir;
    match (value, ir.type_data(ty)) {
        (Datum::MemRef(memref), _) if ir.rank(ty).is_none() => {
            let layout = layout::of(machine, descriptor_type(ir, memref.sizes.len()))?;
            let buffer = machine.new_buffer(op, Origin::External, Type::I64, layout.size / 8)?;
            let address = machine.start_of(buffer);
            memory::write(machine, address, &layout, &Datum::Descriptor(memref.clone()))?;
            aggregate(vec![(memref.sizes.len() as i64).into(), address.into()])
        }
        (Datum::MemRef(memref), _) => Ok(Datum::Descriptor(memref.clone())),
        (Datum::Array(vector), TypeData::Vector(_)) => {
            let mut level = vector.elements().to_vec();
            machine.reserve(vector.shape())?;
            for &size in vector.shape().iter().skip(1).rev() {
                level = level
                    .chunks(size.max(1) as usize)
                    .map(|row| aggregate(row.to_vec()))
                    .collect::<Run<_>>()?;
            }
            aggregate(level)
        }
        (_, TypeData::Tensor(_)) => Err(Stop::unsupported("a tensor in the LLVM dialect")),
        _ => Ok(value.clone()),
    }
}

/// The value of type `ty` that was lowered to `value`.
pub(crate) fn raise(machine: &mut Machine, value: &Datum, ty: Type) -> Run<Datum> {
    let ir = machine.ir;
    match (value, ir.type_data(ty)) {
        (Datum::Descriptor(memref), TypeData::MemRef(wanted)) if wanted.element == memref.element => {
            Ok(Datum::MemRef(memref.clone()))
        }
        (Datum::Array(_), TypeData::MemRef(wanted)) => {
            let memref = match wanted.shape {
                Some(_) => ranked(machine, value, wanted.element)?,
                None => unranked(machine, value.lanes(), wanted.element)?,
            };
            Ok(memref.into())
        }
        (_, TypeData::Vector(vector)) => {
            let lanes = machine.generate(&vector.shape, |_, index| {
                let member =
                    |value: &Datum, &at: &i64| value.lanes().get(at as usize).cloned().unwrap_or_default();
                let path = if index.is_empty() { &[0] } else { index };
                Ok(path.iter().fold(value.clone(), |value, at| member(&value, at)))
            });
            Ok(Array::into(lanes?))
        }
        (Datum::Descriptor(_), _) | (_, TypeData::Tensor(_)) => {
            Err(Stop::unsupported("a cast between unrelated types"))
        }
        _ => Ok(value.clone()),
    }
}

/// The memref behind a rank and a pointer to a descriptor.
pub(super) fn unranked(machine: &mut Machine, members: &[Datum], element: Type) -> Run<MemRef> {
    let [rank, pointer] = members else { return Err(not_a_descriptor()) };
    let rank =
        Some(rank.index()?).filter(|rank| (0..MOST_RANK).contains(rank)).ok_or_else(not_a_descriptor)?;
    let descriptor =
        memory::load_value(machine, pointer.index()?, descriptor_type(machine.ir, rank as usize))?;
    ranked(machine, &descriptor, element)
}

fn ranked(machine: &Machine, descriptor: &Datum, element: Type) -> Run<MemRef> {
    let [_, aligned, offset, lists @ ..] = descriptor.lanes() else { return Err(not_a_descriptor()) };
    let list = |number: usize| -> Run<Shape> {
        lists.get(number).map_or(&[][..], Datum::lanes).iter().map(Datum::index).collect()
    };
    let (address, sizes, strides) = (aligned.index()?, list(0)?, list(1)?);
    let buffer =
        machine.buffer_at(address).filter(|_| sizes.len() == strides.len()).ok_or_else(not_a_descriptor)?;
    let byte_shift = address - machine.start_of(buffer);
    Ok(MemRef { buffer, element, byte_shift, offset: offset.index()?, sizes, strides })
}

fn not_a_descriptor() -> Stop {
    Stop::unsupported("a struct that describes no memref")
}
