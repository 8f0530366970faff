//! What a program prints. It is kept as values, so that an undefined one can be told from any other, and
//! becomes text, as `mlir-runner` writes it, only when asked.

use std::borrow::Cow;
use std::rc::Rc;

use super::{Array, Datum, Machine, MemRef, Number};
use crate::types::Signedness;
use crate::{Context, Type, TypeData};

/// The significant digits of C's `%g`.
const DIGITS: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Text(Cow<'static, str>),
    /// A scalar, or a vector in parentheses.
    Value(Type, Datum),
    /// A memref with its header, as `printMemrefF32` shows it. A tensor has no descriptor.
    Contents {
        ty: Type,
        contents: Rc<Array>,
        descriptor: Option<Rc<MemRef>>,
    },
}

impl Machine<'_> {
    pub fn print_text(&mut self, text: impl Into<Cow<'static, str>>) {
        self.output.push(Event::Text(text.into()));
    }

    /// Prints a scalar or vector of type `ty` as `vector.print` does, with no newline.
    pub fn print_value(&mut self, ty: Type, datum: Datum) {
        self.output.push(Event::Value(ty, datum));
    }

    /// All that the program has printed.
    pub fn printed_text(&self) -> String {
        self.output.iter().map(|event| event.show(self.ir)).collect()
    }
}

impl Event {
    pub fn show(&self, cx: &Context) -> String {
        match self {
            Self::Text(text) => text.to_string(),
            Self::Value(ty, datum) => show_datum(cx, *ty, datum),
            Self::Contents { ty, contents, descriptor } => {
                super::runner::show_memref(cx, *ty, contents, descriptor.as_deref())
            }
        }
    }
}

/// A value of type `ty` as `vector.print` writes it; `?` where it is undefined.
pub fn show_datum(cx: &Context, ty: Type, datum: &Datum) -> String {
    match datum {
        Datum::Undefined => "?".into(),
        Datum::Bits(..) => show_scalar(cx, cx.element_or_self(ty), datum.as_bits().unwrap_or_default()),
        Datum::Array(array) => {
            let element = match *cx.type_data(ty) {
                TypeData::Complex(part) => part,
                _ => cx.element_or_self(ty),
            };
            // A vector of rank 0 is printed as if it had one dimension.
            let shape = if array.shape().is_empty() { &[1] } else { array.shape() };
            show_nested(cx, element, shape, array.elements())
        }
        Datum::MemRef(memref) => format!("a memref of sizes {:?}", memref.sizes),
        Datum::Function(_) => "a function".into(),
        Datum::Descriptor(_) => "a descriptor".into(),
        Datum::Token | Datum::Task { .. } => "a token".into(),
    }
}

/// Like [`show_datum`], but an `f32` is written as `mlir-runner` writes the result of its entry point.
pub fn show_result(cx: &Context, ty: Type, datum: &Datum) -> String {
    match datum.as_bits().map(|bits| f32::from_bits(bits as u32)) {
        Some(value) if ty == Type::F32 && value.is_finite() => {
            let (mantissa, exponent) = scientific(value.into(), DIGITS);
            format!("{mantissa}e{exponent:+03}")
        }
        _ => show_datum(cx, ty, datum),
    }
}

fn show_nested(cx: &Context, element: Type, shape: &[i64], elements: &[Datum]) -> String {
    let Some((&size, inner)) = shape.split_first() else {
        return elements.iter().map(|datum| show_datum(cx, element, datum)).collect();
    };
    let rows = elements.chunks((elements.len() / size.max(1) as usize).max(1));
    format!("( {} )", rows.map(|row| show_nested(cx, element, inner, row)).collect::<Vec<_>>().join(", "))
}

fn show_scalar(cx: &Context, ty: Type, bits: u128) -> String {
    match (cx.type_data(ty), Number::of(cx, ty)) {
        (TypeData::Float(_), Ok(number)) => show_float(number.to_f64(bits)),
        (
            TypeData::Integer { width: 2.., signedness: Signedness::Signless | Signedness::Signed },
            Ok(number),
        ) => number.signed(bits).to_string(),
        _ => bits.to_string(),
    }
}

/// C's `%g`.
fn show_float(value: f64) -> String {
    if !value.is_finite() {
        let sign = if value.is_sign_negative() { "-" } else { "" };
        return format!("{sign}{}", if value.is_nan() { "nan" } else { "inf" });
    }
    let trim = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    match scientific(value, DIGITS - 1) {
        (_, exponent) if (-4..DIGITS as i32).contains(&exponent) => {
            trim(&format!("{value:.*}", (DIGITS as i32 - 1 - exponent) as usize))
        }
        (mantissa, exponent) => format!("{}e{exponent:+03}", trim(&mantissa)),
    }
}

/// The mantissa, with this many decimals, and the power of ten.
fn scientific(value: f64, decimals: usize) -> (String, i32) {
    let text = format!("{value:.decimals$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    (mantissa.into(), exponent.parse().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::show_float;

    #[test]
    fn floats_are_shown_as_printf_shows_them() {
        let cases = [
            (100000.0, "100000"),
            (999999.5, "1e+06"),
            (-0.0, "-0"),
            (0.0001, "0.0001"),
            (0.000012345678, "1.23457e-05"),
            (1e100, "1e+100"),
            (f64::NEG_INFINITY, "-inf"),
        ];
        for (value, text) in cases {
            assert_eq!(show_float(value), text);
        }
    }
}
