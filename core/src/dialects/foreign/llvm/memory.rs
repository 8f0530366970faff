//! Pointers, and loads and stores of any value through them.

use super::layout::{self, Layout};
use super::{aggregate, integer_property, listed_property, lowered, number, operand_type};
use crate::dialects::foreign::property;
use crate::dialects::shaped::eval::input;
use crate::interpret::{Datum, Machine, MemRef, Run, Stop};
use crate::{AttrData, Op, OpKind, Type};

/// In the indices of `llvm.getelementptr`, stands for the next operand.
const DYNAMIC_INDEX: i64 = i32::MIN as i64;

pub(super) fn read(machine: &mut Machine, address: i64, layout: &Layout) -> Run<Datum> {
    layout.assemble(machine, 0, &mut |machine, start, width| {
        let (first, shift) = (address.wrapping_add(start / 8), start % 8);
        let bits = machine.load_at(first, ((shift + width + 7) / 8).min(16))?.as_bits();
        Ok(bits.map_or(Datum::Undefined, |bits| Datum::from_bits(bits >> shift & u128::MAX >> (128 - width))))
    })
}

pub(super) fn write(machine: &mut Machine, address: i64, layout: &Layout, value: &Datum) -> Run<()> {
    layout.take_apart(&lowered::spelled_out(machine, value)?, 0, &mut |offset, (width, count), part| {
        if let Datum::Function(_) = part {
            return Err(Stop::unsupported("memory that holds the address of a function"));
        }
        let lane =
            |bit: i64| part.lanes().get((bit / width) as usize)?.as_bits().map(|it| it >> (bit % width));
        let byte = |at: i64| match width % 8 {
            0 => lane(8 * at).map(|bits| bits as u8),
            _ => (8 * at..(8 * at + 8).min(width * count))
                .try_fold(0, |byte, bit| Some(byte | (lane(bit)? as u8 & 1) << (bit % 8))),
        };
        machine.store_at(address.wrapping_add(offset), (width * count + 7) / 8, byte)
    })
}

pub(crate) fn load_value(machine: &mut Machine, address: i64, ty: Type) -> Run<Datum> {
    let layout = layout::of(machine, ty)?;
    read(machine, address, &layout)
}

pub(crate) fn store_value(machine: &mut Machine, address: i64, ty: Type, value: &Datum) -> Run<()> {
    let layout = layout::of(machine, ty)?;
    write(machine, address, &layout, value)
}

pub(super) fn load(machine: &mut Machine, op: Op) -> Run<Datum> {
    load_value(machine, input(machine, op, 0)?.index()?, machine.result_type(op)?)
}

pub(super) fn store(machine: &mut Machine, op: Op) -> Run<()> {
    let (ty, value) = (operand_type(machine.ir, op, 0)?, input(machine, op, 0)?.clone());
    store_value(machine, input(machine, op, 1)?.index()?, ty, &value)
}

pub(super) fn copy(machine: &mut Machine, op: Op) -> Run<()> {
    let [target, source, size] = [0, 1, 2].map(|operand| input(machine, op, operand)?.index());
    machine.move_bytes(target?, source?, size?)
}

fn element_layout(machine: &mut Machine, op: Op) -> Run<std::rc::Rc<Layout>> {
    let ty = property(machine.ir, op, "elem_type").and_then(|ty| machine.ir.as_type(ty));
    layout::of(machine, ty.ok_or_else(Stop::malformed)?)
}

pub(super) fn alloca(machine: &mut Machine, op: Op) -> Run<Datum> {
    let size = element_layout(machine, op)?.size.saturating_mul(input(machine, op, 0)?.index()?);
    let buffer = machine.new_frame_buffer(op, size)?;
    Ok(machine.start_of(buffer).into())
}

pub(super) fn restore_stack(machine: &mut Machine, op: Op) -> Run<()> {
    machine.cut_frame(input(machine, op, 0)?.index()? as usize);
    Ok(())
}

pub(super) fn element_pointer(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (ir, element) = (machine.ir, element_layout(machine, op)?);
    let (indices, operands) =
        (listed_property(ir, op, "rawConstantIndices")?, machine.get_all(ir.operands(op)));
    machine.map_elements(&operands, |lanes| {
        let Some(bits) = lanes.iter().map(|lane| lane.as_bits()).collect::<Option<Vec<_>>>() else {
            return Ok(Datum::Undefined);
        };
        let mut given = bits.into_iter().zip(ir.operands(op));
        let mut next = || -> Run<i64> {
            let (bits, &value) = given.next().ok_or_else(Stop::malformed)?;
            Ok(number(ir, ir.type_of(value))?.signed(bits) as i64)
        };
        let (mut address, mut layout) = (next()?, &*element);
        for (depth, &index) in indices.iter().enumerate() {
            let (index, offset) = (if index == DYNAMIC_INDEX { next()? } else { index }, layout.size);
            let step =
                if depth == 0 { (index.wrapping_mul(offset), layout) } else { layout.member(index)? };
            (address, layout) = (address.wrapping_add(step.0), step.1);
        }
        Ok(address.into())
    })
}

pub(super) fn address_of(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    match property(ir, op, "global_name").and_then(|name| machine.symbols.resolve(ir, op, name)) {
        Some(function) if ir.op_name(function) == "llvm.func" => Ok(Datum::Function(function)),
        Some(symbol) if ir.op_name(symbol) == "llvm.mlir.global" => {
            let memory = global(machine, symbol)?;
            Ok(machine.address_of(&memory).into())
        }
        _ => Err(Stop::unsupported("the address of anything but a global or a function")),
    }
}

/// The memory of an `llvm.mlir.global`. The attribute `type` may say what it was before it was lowered.
pub(crate) fn global(machine: &mut Machine, op: Op) -> Run<MemRef> {
    let (ir, is_constant) = (machine.ir, property(machine.ir, op, "constant").is_some());
    let bytes = |size: i64| ir.tensor_type(&[size], Type::I8).map_err(|_| Stop::malformed());
    let mut value = property(ir, op, "value");
    if let Some(AttrData::String(text)) = value.map(|value| ir.attr_data(value)) {
        value = ir.dense_attr(bytes(text.len() as i64)?, text.to_vec()).ok();
    }
    let is_uninitialized = ir.children(op).next().is_none_or(|first| ir.op_name(first) == "llvm.mlir.undef");
    // An array's type is only text here, but its value has the type of a tensor.
    let held = match value.map(|value| ir.attr_type(value)) {
        Some(Some(ty)) => ty,
        None if is_uninitialized && ir.children(op).nth(2).is_none() => {
            let ty =
                property(ir, op, "global_type").and_then(|ty| ir.as_type(ty)).ok_or_else(Stop::malformed)?;
            bytes(layout::of(machine, ty)?.size)?
        }
        _ => return Err(Stop::unsupported("a global whose value is no number or array of numbers")),
    };
    let memory = machine.global_memory(op, held, value, is_constant)?;
    let Some(ty) = ir.attr(op, "type").and_then(|ty| ir.as_type(ty)) else { return Ok(memory) };
    let sizes = machine.sizes(ty, &[])?;
    Ok(MemRef { element: ir.element_or_self(ty), strides: MemRef::row_major(&sizes), sizes, ..memory })
}

/// The address of each lane of a masked access that is on. `pointers` is the number of that operand, and the mask follows.
fn lane_addresses(machine: &mut Machine, op: Op, pointers: usize, element: &Layout) -> Run<Vec<Option<i64>>> {
    let (pointers, mask) =
        (input(machine, op, pointers)?.clone(), input(machine, op, pointers + 1)?.array()?);
    let is_packed =
        matches!(machine.ir.op_name(op), "llvm.intr.masked.expandload" | "llvm.intr.masked.compressstore");
    let (mut addresses, mut step) = (Vec::with_capacity(machine.reserve(mask.shape())?), 0);
    for (lane, is_on) in mask.elements().iter().enumerate() {
        let is_on = is_on.bool()?;
        let address = || match &pointers {
            Datum::Array(each) => each.get(&[lane as i64])?.index(),
            first => Ok(first.index()?.wrapping_add(step * element.size)),
        };
        addresses.push(is_on.then(address).transpose()?);
        step += i64::from(is_on || !is_packed);
    }
    Ok(addresses)
}

pub(super) fn masked_load(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (ir, ty) = (machine.ir, machine.result_type(op)?);
    let (element, fallback) = (layout::of(machine, ir.element_or_self(ty))?, input(machine, op, 2).cloned());
    let (addresses, fallback) = (lane_addresses(machine, op, 0, &element)?, fallback.unwrap_or_default());
    machine.grouped(ty, |machine, lane| match addresses.get(lane as usize).ok_or_else(Stop::malformed)? {
        Some(address) => read(machine, *address, &element),
        None => machine.read(&fallback, &[lane]),
    })
}

pub(super) fn masked_store(machine: &mut Machine, op: Op) -> Run<()> {
    let (ir, vector) = (machine.ir, input(machine, op, 0)?.array()?);
    let element = layout::of(machine, ir.element_or_self(operand_type(ir, op, 0)?))?;
    for (address, lane) in lane_addresses(machine, op, 1, &element)?.into_iter().zip(vector.elements()) {
        address.map_or(Ok(()), |address| write(machine, address, &element, lane))?;
    }
    Ok(())
}

/// Stores what `new` makes of the old value and the second operand, and gives the old value.
fn update(machine: &mut Machine, op: Op, new: impl Fn(&Machine, &Datum, &Datum) -> Run<Datum>) -> Run<Datum> {
    let layout = layout::of(machine, operand_type(machine.ir, op, 1)?)?;
    let (address, given) = (input(machine, op, 0)?.index()?, input(machine, op, 1)?.clone());
    machine.atomically(|machine| {
        let old = read(machine, address, &layout)?;
        write(machine, address, &layout, &new(machine, &old, &given)?)?;
        Ok(old)
    })
}

pub(super) fn atomic_update(machine: &mut Machine, op: Op) -> Run<Datum> {
    use OpKind::*;
    #[rustfmt::skip]
    const COMBINERS: [(i64, OpKind); 15] = [
        (1, ArithAddi), (2, ArithSubi), (3, ArithAndi), (5, ArithOri), (6, ArithXori), (7, ArithMaxsi), (8, ArithMinsi),
        (9, ArithMaxui), (10, ArithMinui), (11, ArithAddf), (12, ArithSubf), (13, ArithMaxnumf), (14, ArithMinnumf),
        (19, ArithMaximumf), (20, ArithMinimumf),
    ];
    const EXCHANGE: Option<i64> = Some(0);
    let (ty, number) = (machine.result_type(op)?, integer_property(machine.ir, op, "bin_op"));
    update(machine, op, |machine, old, given| match COMBINERS.iter().find(|entry| Some(entry.0) == number) {
        Some(&(_, combine)) => machine.compute(combine, ty, &[old, given]),
        None if number == EXCHANGE => Ok(given.clone()),
        None => Err(Stop::unsupported("this kind of atomic update")),
    })
}

/// One thread runs at a time, so what was just loaded is still there, even if it is undefined.
pub(super) fn compare_and_exchange(machine: &mut Machine, op: Op) -> Run<Datum> {
    let new = input(machine, op, 2)?.clone();
    let old = update(machine, op, |_, old, expected| Ok(if old == expected { &new } else { old }.clone()))?;
    let is_exchanged = old == *input(machine, op, 1)?;
    aggregate(vec![old, is_exchanged.into()])
}
