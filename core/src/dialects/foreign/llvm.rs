//! Pointers, globals and memref descriptors of the `llvm` dialect. A pointer is its address, as a 64-bit integer.

use super::property;
use crate::dialects::shaped::eval::input;
use crate::interpret::{Datum, Machine, Number, Run, Stop, byte_size};
use crate::{Context, Op, Type, TypeData};

/// In the indices of `llvm.getelementptr`, stands for the next operand.
const DYNAMIC_INDEX: i64 = i32::MIN as i64;

pub fn pointer_type(cx: &Context) -> Type {
    cx.dialect_type("llvm.ptr", "")
}

/// What a memref of this rank, in the default memory space, is lowered to.
pub fn descriptor_type(cx: &Context, rank: usize) -> Type {
    let lists = if rank == 0 { String::new() } else { format!(", array<{rank} x i64>").repeat(2) };
    cx.dialect_type("llvm.struct", &format!("(ptr, ptr, i64{lists})"))
}

/// Whether `ty` may be what a memref is lowered to.
pub fn is_descriptor(cx: &Context, ty: Type) -> bool {
    is_named(cx, ty, "llvm.struct")
}

/// `llvm.inttoptr` and `llvm.ptrtoint`.
pub(super) fn same_bits(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (number, given) = (number(machine.ir, machine.result_type(op)?)?, input(machine, op, 0)?);
    Ok(given.as_bits().map_or(Datum::Undefined, |bits| Datum::from_bits(number.wrap(bits))))
}

pub(super) fn constant(machine: &mut Machine, op: Op) -> Run<Datum> {
    let number = number(machine.ir, machine.result_type(op)?)?;
    let value = property(machine.ir, op, "value").ok_or_else(Stop::malformed)?;
    Ok(Datum::from_bits(number.wrap(machine.constant(value)?.bits()?)))
}

pub(super) fn element_pointer(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    let element = property(ir, op, "elem_type").and_then(|ty| ir.as_type(ty)).ok_or_else(Stop::malformed)?;
    let indices = property(ir, op, "rawConstantIndices").and_then(|indices| ir.as_dense_array(indices));
    let index = match (indices, ir.operands(op)) {
        (Some(&[DYNAMIC_INDEX]), &[_, index]) => machine.integer(index)?,
        (Some(&[index]), [_]) => index,
        _ => return Err(Stop::unsupported("a pointer into an aggregate")),
    };
    Ok(input(machine, op, 0)?.index()?.wrapping_add(index.wrapping_mul(size(ir, element)?)).into())
}

pub(super) fn load(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (ir, ty) = (machine.ir, machine.result_type(op)?);
    let (loaded, number) =
        (machine.load_at(input(machine, op, 0)?.index()?, size(ir, ty)?)?, number(ir, ty)?);
    Ok(loaded.as_bits().map_or(Datum::Undefined, |bits| Datum::from_bits(number.wrap(bits))))
}

pub(super) fn store(machine: &mut Machine, op: Op) -> Run<()> {
    let ir = machine.ir;
    let &[value, pointer] = ir.operands(op) else { return Err(Stop::malformed()) };
    let (bits, address) = (machine.get(value).as_bits(), machine.get(pointer).index()?);
    machine.store_at(address, size(ir, ir.type_of(value))?, |at| bits.map(|bits| (bits >> (8 * at)) as u8))
}

pub(super) fn address_of(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    let global = property(ir, op, "global_name").and_then(|name| machine.symbols.resolve(ir, op, name));
    let global = global.filter(|&global| ir.op_name(global) == "llvm.mlir.global");
    let global = global.ok_or_else(|| Stop::unsupported("the address of anything but a global"))?;
    // An array's type is only text here, but its value has the type of a tensor.
    let value = property(ir, global, "value");
    let ty = value.and_then(|value| ir.attr_type(value));
    let ty = ty.ok_or_else(|| Stop::unsupported("a global whose value is no number or array of numbers"))?;
    let memory = machine.global_memory(global, ty, value, property(ir, global, "constant").is_some())?;
    Ok(machine.address_of(&memory).into())
}

/// A field of a descriptor, other than the pointer that was allocated.
pub(super) fn extract_value(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    let position = property(ir, op, "position").and_then(|position| ir.as_dense_array(position));
    let field = match (input(machine, op, 0)?, position) {
        (Datum::Descriptor(memref), Some([1])) => Some(machine.address_of(memref)),
        (Datum::Descriptor(memref), Some([2])) => Some(memref.offset),
        (Datum::Descriptor(memref), Some(&[3, dim])) => memref.sizes.get(dim as usize).copied(),
        (Datum::Descriptor(memref), Some(&[4, dim])) => memref.strides.get(dim as usize).copied(),
        _ => None,
    };
    field.map(Datum::from).ok_or_else(|| Stop::unsupported("this part of an aggregate"))
}

fn is_named(cx: &Context, ty: Type, wanted: &str) -> bool {
    matches!(cx.type_data(ty), TypeData::Dialect { name, .. } if **name == *wanted)
}

fn as_number(cx: &Context, ty: Type) -> Type {
    if is_named(cx, ty, "llvm.ptr") { Type::I64 } else { ty }
}

fn number(cx: &Context, ty: Type) -> Run<Number> {
    Number::of(cx, as_number(cx, ty))
}

fn size(cx: &Context, ty: Type) -> Run<i64> {
    byte_size(cx, as_number(cx, ty))
        .ok_or_else(|| Stop::unsupported("memory that holds anything but scalars"))
}
