//! Plain values, which outlive a run and can be compared across programs: a memref is replaced by its contents.

use rustc_hash::FxHashSet;
use shakedown_core::interpret::{Array, Datum, Machine, MemRef, Number, Origin, Run, Stop, show_datum};
use shakedown_core::types::Strided;
use shakedown_core::{Context, Op, Shape, Type, TypeData};

use super::{Difference, Symptom};

/// A report shows a whole tensor only up to this many elements.
const SHOWN_ELEMENTS: usize = 64;

/// Where and how new memrefs are made.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub source: Op,
    pub origin: Origin,
    /// The offset, and the room between elements, wherever a type leaves those open.
    pub gap: i64,
}

pub(super) fn to_plain(machine: &mut Machine, datum: &Datum) -> Run<Datum> {
    match datum {
        Datum::MemRef(memref) => {
            let element = |machine: &mut Machine, index: &[i64]| {
                machine.load(memref, index).and_then(|element| to_plain(machine, &element))
            };
            Ok(machine.generate(&memref.sizes, element)?.into())
        }
        Datum::Function(_) | Datum::Descriptor(_) | Datum::Task { .. } => Ok(Datum::Token),
        _ => Ok(datum.clone()),
    }
}

/// The value of type `ty` that holds `plain`.
pub(super) fn from_plain(machine: &mut Machine, ty: Type, plain: &Datum, placement: Placement) -> Run<Datum> {
    let ir = machine.ir;
    let (Some(memref_type), Datum::Array(contents)) = (ir.as_memref(ty), plain) else {
        return Ok(plain.clone());
    };
    let sizes = contents.shape();
    let ranked = || {
        let dense = ir.memref_type(sizes, memref_type.element).ok()?;
        ir.with_layout(dense, Some(Strided::fully_dynamic(sizes.len()))).ok()
    };
    let ty = if memref_type.shape.is_none() { ranked().unwrap_or(ty) } else { ty };
    let memref = machine.allocate_spread(placement.source, placement.origin, ty, sizes, placement.gap)?;
    // Whoever owns a memref does not own those stored in it.
    let placement = Placement { origin: Origin::External, ..placement };
    machine.for_each_index(sizes, |machine, index| {
        let element = from_plain(machine, memref_type.element, contents.get(index)?, placement)?;
        machine.store(&memref, index, element)
    })?;
    if memref_type.layout.is_some() {
        require_no_overlap(machine, &memref)?;
    }
    Ok(memref.into())
}

pub(super) fn require_no_overlap(machine: &mut Machine, memref: &MemRef) -> Run<()> {
    let mut addresses = FxHashSet::default();
    machine.for_each_index(&memref.sizes, |_, index| match addresses.insert(memref.address(index)) {
        true => Ok(()),
        false => Err(Stop::unsupported("a layout that puts two elements in one place")),
    })
}

/// Whether `actual` is `expected` wherever that is defined. All NaNs count as one.
pub(super) fn refines(cx: &Context, ty: Type, expected: &Datum, actual: &Datum) -> bool {
    match (expected, actual) {
        (Datum::Undefined, _) => true,
        (Datum::Array(expected), Datum::Array(actual)) => {
            expected.shape() == actual.shape() && first_mismatch(cx, ty, expected, actual).is_none()
        }
        _ => expected == actual || is_nan(cx, ty, expected) && is_nan(cx, ty, actual),
    }
}

/// Like [`refines`], with a report. `what` names the value, and is only called for the report.
pub(super) fn check(
    cx: &Context,
    ty: Type,
    expected: &Datum,
    actual: &Datum,
    what: impl FnOnce() -> String,
) -> Result<(), Difference> {
    if refines(cx, ty, expected, actual) {
        return Ok(());
    }
    let mut detail = format!("{} differs", what());
    let mut culprit = actual;
    if let (Datum::Array(expected), Datum::Array(actual)) = (expected, actual) {
        if expected.shape() != actual.shape() {
            detail += &format!(" in size: {:?} became {:?}", expected.shape(), actual.shape());
        } else if let Some(position) = first_mismatch(cx, ty, expected, actual) {
            culprit = &actual.elements()[position];
            let [was, is] =
                [&expected.elements()[position], culprit].map(|datum| show(cx, part_of(cx, ty), datum));
            detail += &format!(" at {:?}: {was} became {is}", index_of(position, expected.shape()));
        }
    }
    detail += &format!("\nexpected: {}\nactual:   {}", show(cx, ty, expected), show(cx, ty, actual));
    let symptom = if culprit.is_undefined() { Symptom::UndefinedValue } else { Symptom::ChangedValue };
    Err(Difference { symptom, detail })
}

pub(super) fn show(cx: &Context, ty: Type, plain: &Datum) -> String {
    match plain {
        Datum::Undefined => "undefined".into(),
        Datum::Array(array) if array.elements().len() > SHOWN_ELEMENTS => {
            format!("(sizes {:?})", array.shape())
        }
        _ => show_datum(cx, ty, plain),
    }
}

fn first_mismatch(cx: &Context, ty: Type, expected: &Array, actual: &Array) -> Option<usize> {
    let part = part_of(cx, ty);
    expected
        .elements()
        .iter()
        .zip(actual.elements())
        .position(|(expected, actual)| !refines(cx, part, expected, actual))
}

pub(super) fn part_of(cx: &Context, ty: Type) -> Type {
    if let TypeData::Complex(part) = *cx.type_data(ty) { part } else { cx.element_or_self(ty) }
}

fn is_nan(cx: &Context, ty: Type, datum: &Datum) -> bool {
    let number = cx.is_float(ty).then(|| Number::of(cx, ty).ok()).flatten();
    number.zip(datum.as_bits()).is_some_and(|(number, bits)| number.to_f64(bits).is_nan())
}

fn index_of(position: usize, shape: &[i64]) -> Shape {
    let strides = MemRef::row_major(shape);
    strides.iter().zip(shape).map(|(stride, size)| position as i64 / stride % size).collect()
}
