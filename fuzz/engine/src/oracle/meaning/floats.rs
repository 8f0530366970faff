//! Floats that may rightly differ: those that an op leaves free, and those that a library rounds in its own way.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use shakedown_core::dialects::complex;
use shakedown_core::interpret::{ArithFlags, Datum, Event, Machine, Number, Run};
use shakedown_core::{Ir, Op, OpKind, Type};

use super::observe::{Observation, global_type};
use super::trial::Trial;
use super::values::part_of;

/// Sums of this many whole numbers stay exact in any order, if each is that much smaller than what the type counts to.
const HEADROOM: f64 = 16.0;

/// Makes undefined each element of what `op` has just given, for which it might as well have given another.
pub(super) fn undefine_free_results(machine: &mut Machine, op: Op) -> Run<()> {
    let ir = machine.ir;
    if complex::is_approximate(ir.kind(op)) {
        undefine_inexact_parts(machine, op);
    }
    let flags = ArithFlags::of(ir, op);
    let picks_either_zero = matches!(ir.kind(op), OpKind::ArithMaxnumf | OpKind::ArithMinnumf)
        || ir.attr(op, "kind").is_some_and(|kind| ir.show_attr(kind).contains("numf"));
    if !picks_either_zero && !flags.intersects(ArithFlags::NO_SIGNED_ZEROS | ArithFlags::APPROXIMATE) {
        return Ok(());
    }
    let mut operands = Vec::new();
    for &operand in ir.operands(op) {
        if let Some(number) = float_in(ir, ir.type_of(operand)) {
            let bits = machine.get(operand).lanes().iter().filter_map(Datum::as_bits);
            operands.extend(bits.map(|bits| number.to_f64(bits)));
        }
    }
    let has_zero = operands.contains(&0.0);
    let has_negative_zero = operands.iter().any(|&value| value == 0.0 && value.is_sign_negative());
    for &result in ir.results(op) {
        let Some(number) = float_in(ir, ir.type_of(result)) else { continue };
        let is_small_and_whole =
            |value: f64| value.fract() == 0.0 && value.abs() * HEADROOM <= 1.0 / epsilon(number);
        let has_exact_operands =
            only_adds_or_multiplies(ir.kind(op)) && operands.iter().all(|&value| is_small_and_whole(value));
        let is_free = |value: f64| {
            let is_exact = has_exact_operands && is_small_and_whole(value);
            // The sign of a zero shows in what is divided by it, and in functions such as `atan2`.
            let shows_sign = value == 0.0 || has_zero && (value.is_infinite() || ir.dialect(op) == "math");
            flags.contains(ArithFlags::APPROXIMATE) && !is_exact
                || flags.contains(ArithFlags::NO_SIGNED_ZEROS) && shows_sign
                || picks_either_zero && has_negative_zero && value == 0.0
        };
        let mut datum = machine.get(result).clone();
        for element in elements_mut(&mut datum) {
            if element.as_bits().is_some_and(|bits| is_free(number.to_f64(bits))) {
                *element = Datum::Undefined;
            }
        }
        machine.set(result, datum);
    }
    Ok(())
}

/// MLIR fixes no algorithm for division and the functions of complex numbers; see the option `complex-range` of its
/// lowerings. The usual ones square their operands, and are accurate only beside the larger part of the result.
fn undefine_inexact_parts(machine: &mut Machine, op: Op) {
    let ir = machine.ir;
    let result = ir.results(op)[0];
    let Some(number) = float_in(ir, ir.type_of(result)) else { return };
    let sizes = |datum: &Datum| -> Vec<f64> {
        datum.lanes().iter().filter_map(Datum::as_bits).map(|bits| number.to_f64(bits).abs()).collect()
    };
    let can_be_squared = |size: f64| {
        let fits = |value: f64| number.to_f64(number.round(HEADROOM * value * value)).is_finite();
        size == 0.0 || fits(size) && fits(1.0 / size)
    };
    let mut operands = ir.operands(op).iter().flat_map(|&operand| sizes(machine.get(operand)));
    let is_in_range = operands.all(can_be_squared);
    let mut datum = machine.get(result).clone();
    let noise = sizes(&datum).into_iter().fold(0.0, f64::max) * epsilon(number).sqrt() * HEADROOM;
    for part in elements_mut(&mut datum) {
        let is_lost = part.as_bits().is_some_and(|bits| number.to_f64(bits).abs().max(1.0) < noise);
        if !is_in_range || is_lost {
            *part = Datum::Undefined;
        }
    }
    machine.set(result, datum);
}

fn only_adds_or_multiplies(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(
        kind,
        ArithAddf
            | ArithSubf
            | ArithMulf
            | ArithNegf
            | MathFma
            | ArithMaximumf
            | ArithMinimumf
            | ArithMaxnumf
            | ArithMinnumf
    )
}

impl Trial<'_> {
    /// Where a pass has put other code in the place of a `math` function, takes into `expected` each float of `actual`
    /// that agrees with it in half of its digits.
    pub(super) fn allow_for_rounding(&self, expected: &mut Observation, actual: &Observation) {
        let (ir, symbols) = (self.programs.before, self.programs.symbols);
        let (functions, after) = (rounded_functions(ir), self.programs.after);
        // A call that is inlined and folded leaves the callee as it was.
        if functions == rounded_functions(after)
            && (functions.is_empty() || !has_new_float_constant(ir, after))
        {
            return;
        }
        let signature = ir.signature(self.function.before);
        let globals: Vec<Type> =
            symbols.mutable_globals.iter().map(|pair| global_type(ir, pair.before)).collect();
        for (types, expected, actual) in [
            (&signature.results[..], &mut expected.results, &actual.results),
            (&signature.inputs[..], &mut expected.arguments, &actual.arguments),
            (&globals[..], &mut expected.globals, &actual.globals),
        ] {
            for ((&ty, expected), actual) in types.iter().zip(expected).zip(actual) {
                adopt_close(ir, ty, elements_mut(expected), actual.lanes());
            }
        }
        for pair in expected.events.iter_mut().zip(&actual.events) {
            match pair {
                (Event::Value(ty, expected), Event::Value(_, actual)) => {
                    adopt_close(ir, *ty, elements_mut(expected), actual.lanes())
                }
                (Event::Contents { ty, contents, .. }, Event::Contents { contents: actual, .. }) => {
                    adopt_close(ir, *ty, Rc::make_mut(contents).elements_mut(), actual.elements());
                }
                _ => {}
            }
        }
    }
}

fn adopt_close(ir: &Ir, ty: Type, expected: &mut [Datum], actual: &[Datum]) {
    let Some(number) = float_in(ir, ty) else { return };
    let tolerance = epsilon(number).sqrt();
    // The error in either part of a complex number goes with the larger of the two.
    let is_one_complex = part_of(ir, ir.element_or_self(ty)) != ir.element_or_self(ty);
    let parts =
        expected.iter().filter(|_| is_one_complex).filter_map(Datum::as_bits).map(|bits| number.to_f64(bits));
    let scale = parts.filter(|part| part.is_finite()).fold(1.0, |scale, part| part.abs().max(scale));
    for (expected, actual) in expected.iter_mut().zip(actual) {
        if let Datum::Array(parts) = expected {
            adopt_close(ir, ty, Rc::make_mut(parts).elements_mut(), actual.lanes());
        }
        let [Some(was), Some(is)] =
            [&*expected, actual].map(|datum| datum.as_bits().map(|bits| number.to_f64(bits)))
        else {
            continue;
        };
        if was.is_finite() && (was - is).abs() <= tolerance * was.abs().max(scale) {
            expected.clone_from(actual);
        }
    }
}

/// The ops whose last digits depend on how they are computed, each with the width of its floats.
fn rounded_functions(ir: &Ir) -> Vec<(&str, u32)> {
    use OpKind::*;
    let is_exact = |kind| {
        matches!(
            kind,
            MathAbsf
                | MathCeil
                | MathFloor
                | MathRound
                | MathRoundeven
                | MathTrunc
                | MathCopysign
                | MathClampf
        )
    };
    let ops = ir.walk(ir.root()).into_iter().filter(|&op| match ir.kind(op) {
        VectorContract | VectorMultiReduction => true,
        kind => ir.dialect(op) == "math" && !is_exact(kind) || complex::is_approximate(kind),
    });
    let describe = |op: Op| Some((ir.op_name(op), float_in(ir, ir.type_of(*ir.results(op).first()?))?.width));
    let mut functions: Vec<_> = ops.filter_map(describe).collect();
    functions.sort_unstable();
    functions
}

/// Whether some `math` op on floats has become a constant. Libraries differ in the last place of such results.
pub(super) fn has_folded_math(before: &Ir, after: &Ir) -> bool {
    let functions = |ir: &Ir| on_floats(ir).into_iter().filter(|&op| ir.dialect(op) == "math").count();
    functions(after) < functions(before) && has_new_float_constant(before, after)
}

fn has_new_float_constant(before: &Ir, after: &Ir) -> bool {
    let constants = |ir: &Ir| {
        let values = on_floats(ir).into_iter().filter_map(|op| ir.attr(op, "value"));
        values.map(|value| ir.show_attr(value)).collect::<FxHashSet<_>>()
    };
    !constants(after).is_subset(&constants(before))
}

fn on_floats(ir: &Ir) -> Vec<Op> {
    let gives_floats =
        |&op: &Op| ir.results(op).iter().any(|&result| ir.is_float(ir.element_or_self(ir.type_of(result))));
    ir.walk(ir.root()).into_iter().filter(gives_floats).collect()
}

/// The float type that `ty` is or holds.
fn float_in(ir: &Ir, ty: Type) -> Option<Number> {
    Number::of(ir, part_of(ir, ir.element_or_self(ty))).ok().filter(|number| number.float.is_some())
}

/// The distance from 1 to the next float, or that of an `f64` if it is less.
fn epsilon(number: Number) -> f64 {
    (number.to_f64(number.round(1.0) + 1) - 1.0).max(f64::EPSILON)
}

fn elements_mut(datum: &mut Datum) -> &mut [Datum] {
    match datum {
        Datum::Array(array) => Rc::make_mut(array).elements_mut(),
        scalar => std::slice::from_mut(scalar),
    }
}
