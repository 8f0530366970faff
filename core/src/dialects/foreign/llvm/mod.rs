//! The part of the `llvm` dialect that MLIR's conversions emit.
//!
//! A pointer is its address, as a 64-bit integer, and a struct or array is an array of its members. Memory is
//! little-endian and laid out as on x86-64.

mod arithmetic;
mod calls;
mod control;
mod lanes;
mod layout;
mod lowered;
mod memory;

pub(crate) use calls::{call_lowered, raise_results};
pub(crate) use control::{branch, is_terminator};
pub(crate) use layout::Layouts;
pub(crate) use lowered::{is_aggregate, lower, raise};
pub(crate) use memory::{global, load_value, store_value};

use super::property;
use crate::dialects::shaped::eval::input;
use crate::interpret::Evaluator::{self, All, Effect, One};
use crate::interpret::{Array, Datum, Machine, Number, Run, Stop, Trap};
use crate::{AttrData, Context, Ir, Op, OpKind, Type, TypeData};

/// Without the prefix `llvm.`. Those that compute as an op of `arith` or `math` does are in [`arithmetic`].
const EVALUATORS: &[(&str, Evaluator)] = &[
    ("addrspacecast", One(same_bits)),
    ("alloca", One(memory::alloca)),
    ("atomicrmw", One(memory::atomic_update)),
    ("bitcast", One(bitcast)),
    ("call", All(calls::call)),
    ("cmpxchg", One(memory::compare_and_exchange)),
    ("extractelement", One(lanes::extract)),
    ("extractvalue", One(extract_value)),
    ("func", Effect(|_, _| Ok(()))),
    ("getelementptr", One(memory::element_pointer)),
    ("insertelement", One(lanes::insert)),
    ("insertvalue", One(insert_value)),
    ("intr.assume", Effect(|_, _| Ok(()))),
    ("intr.is.fpclass", One(arithmetic::is_in_class)),
    ("intr.masked.compressstore", Effect(memory::masked_store)),
    ("intr.masked.expandload", One(memory::masked_load)),
    ("intr.masked.gather", One(memory::masked_load)),
    ("intr.masked.load", One(memory::masked_load)),
    ("intr.masked.scatter", Effect(memory::masked_store)),
    ("intr.masked.store", Effect(memory::masked_store)),
    ("intr.memcpy", Effect(memory::copy)),
    ("intr.memmove", Effect(memory::copy)),
    ("intr.prefetch", Effect(|_, _| Ok(()))),
    ("intr.sincos", One(|machine, op| arithmetic::pair(machine, op, OpKind::MathSincos))),
    ("intr.stackrestore", Effect(memory::restore_stack)),
    ("intr.stacksave", One(|machine, _| Ok((machine.frame_height() as i64).into()))),
    (
        "intr.stepvector",
        One(|machine, op| machine.grouped(machine.result_type(op)?, |_, lane| Ok(lane.into()))),
    ),
    ("intr.uadd.with.overflow", One(|machine, op| arithmetic::pair(machine, op, OpKind::ArithAdduiExtended))),
    ("intr.vscale", One(|_, _| Ok(1.into()))),
    ("inttoptr", One(same_bits)),
    ("load", One(memory::load)),
    ("mlir.addressof", One(memory::address_of)),
    ("mlir.constant", One(constant)),
    ("mlir.poison", One(|machine, op| machine.undefined(machine.result_type(op)?))),
    ("mlir.undef", One(|machine, op| machine.undefined(machine.result_type(op)?))),
    ("mlir.zero", One(zero)),
    ("ptrtoint", One(same_bits)),
    ("select", One(select)),
    ("shufflevector", One(lanes::shuffle)),
    ("store", Effect(memory::store)),
    ("unreachable", Effect(|_, _| Err(Trap::Assertion.because("reaches code that is marked unreachable")))),
];

pub(super) fn evaluators() -> impl Iterator<Item = (String, Evaluator)> {
    let own = EVALUATORS.iter().map(|&(name, evaluator)| (name.to_owned(), evaluator));
    let all = own.chain(arithmetic::evaluators()).chain(lanes::reductions());
    all.map(|(name, evaluator)| (format!("llvm.{name}"), evaluator))
}

pub fn pointer_type(cx: &Context) -> Type {
    cx.dialect_type("llvm.ptr", "")
}

/// What a memref of this rank, in the default memory space, is lowered to.
pub fn descriptor_type(cx: &Context, rank: usize) -> Type {
    let lists = if rank == 0 { String::new() } else { format!(", array<{rank} x i64>").repeat(2) };
    cx.dialect_type("llvm.struct", &format!("(ptr, ptr, i64{lists})"))
}

/// `i64` for a pointer; any other type itself.
pub(crate) fn as_number(cx: &Context, ty: Type) -> Type {
    if is_named(cx, ty, "llvm.ptr") { Type::I64 } else { ty }
}

fn is_named(cx: &Context, ty: Type, wanted: &str) -> bool {
    matches!(cx.type_data(ty), TypeData::Dialect { name, .. } if **name == *wanted)
}

/// The type of a scalar or pointer, or of the lanes of a vector.
fn number(cx: &Context, ty: Type) -> Run<Number> {
    Number::of(cx, as_number(cx, cx.element_or_self(ty)))
}

fn operand_type(ir: &Ir, op: Op, position: usize) -> Run<Type> {
    Ok(ir.type_of(*ir.operands(op).get(position).ok_or_else(Stop::malformed)?))
}

fn integer_property(ir: &Ir, op: Op, name: &str) -> Option<i64> {
    ir.as_integer(property(ir, op, name)?)
}

fn listed_property<'ir>(ir: &'ir Ir, op: Op, name: &str) -> Run<&'ir [i64]> {
    property(ir, op, name).and_then(|list| ir.as_dense_array(list)).ok_or_else(Stop::malformed)
}

fn aggregate(members: Vec<Datum>) -> Run<Datum> {
    Ok(Array::new(&[members.len() as i64], members)?.into())
}

/// `llvm.inttoptr` and `llvm.ptrtoint`.
fn same_bits(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (number, given) = (number(machine.ir, machine.result_type(op)?)?, input(machine, op, 0)?.clone());
    if let Datum::Function(_) = given {
        return Err(Stop::unsupported("the address of a function"));
    }
    machine.map_elements(&[given], |lane| {
        Ok(lane[0].as_bits().map_or(Datum::Undefined, |bits| Datum::from_bits(number.wrap(bits))))
    })
}

fn bitcast(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (from, to) = (operand_type(machine.ir, op, 0)?, machine.result_type(op)?);
    let given = input(machine, op, 0)?.clone();
    if from == to { Ok(given) } else { machine.bitcast(&given, from, to) }
}

fn select(machine: &mut Machine, op: Op) -> Run<Datum> {
    let Some(One(hook)) = OpKind::ArithSelect.def().evaluator else { return Err(Stop::malformed()) };
    hook(machine, op)
}

fn constant(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (ir, ty) = (machine.ir, machine.result_type(op)?);
    let value = property(ir, op, "value").ok_or_else(Stop::malformed)?;
    if let AttrData::Array(members) = ir.attr_data(value) {
        return aggregate(members.iter().map(|&member| machine.constant(member)).collect::<Run<_>>()?);
    }
    let (datum, written) = (machine.constant(value)?, ir.attr_type(value).ok_or_else(Stop::malformed)?);
    if is_aggregate(ir, ty) {
        return lower(machine, op, &datum, written);
    }
    let (from, to) = (number(ir, written)?, number(ir, ty)?);
    if from.width != to.width
        && (from.float.or(to.float).is_some() || ir.element_or_self(written) == Type::INDEX)
    {
        return Err(Stop::unsupported("a float or index that is lowered to another width"));
    }
    // A narrower integer is read as signed, unless it is a truth value.
    let fitted = |bits| if from.width == 1 { bits } else { to.wrap(from.signed(bits).cast_unsigned()) };
    machine.grouped(ty, |_, lane| {
        let given = datum.lanes().get(lane as usize).or(datum.lanes().first()).ok_or_else(Stop::malformed)?;
        Ok(Datum::from_bits(fitted(given.bits()?)))
    })
}

fn zero(machine: &mut Machine, op: Op) -> Run<Datum> {
    let layout = layout::of(machine, machine.result_type(op)?)?;
    layout.assemble(machine, 0, &mut |_, _, _| Ok(Datum::ZERO))
}

fn extract_value(machine: &mut Machine, op: Op) -> Run<Datum> {
    let mut value = lowered::spelled_out(machine, input(machine, op, 0)?)?;
    for &member in listed_property(machine.ir, op, "position")? {
        if !value.is_undefined() {
            value = value.array()?.get(&[member]).map_err(|_| Stop::malformed())?.clone();
        }
    }
    if value.is_undefined() { machine.undefined(machine.result_type(op)?) } else { Ok(value) }
}

fn insert_value(machine: &mut Machine, op: Op) -> Run<Datum> {
    let whole_layout = layout::of(machine, machine.result_type(op)?)?;
    let mut whole = lowered::spelled_out(machine, input(machine, op, 0)?)?;
    let (mut place, mut layout) = (&mut whole, &*whole_layout);
    for &member in listed_property(machine.ir, op, "position")? {
        if place.is_undefined() {
            *place = machine.filled(&[layout.member_count()], Datum::Undefined)?.into();
        }
        layout = layout.member(member)?.1;
        place = place.array_mut()?.elements_mut().get_mut(member as usize).ok_or_else(Stop::malformed)?;
    }
    *place = lowered::spelled_out(machine, input(machine, op, 1)?)?;
    Ok(whole)
}
