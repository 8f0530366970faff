//! `gpu.printf`: C's conversions for integers and floats, with their flags, width and precision.

use crate::interpret::{Datum, Machine, Number, Run, Stop, Trap, show_datum};
use crate::{Op, Type};

const DEFAULT_PRECISION: usize = 6;

/// `%[flags][width][.precision][length]letter`. The argument's type stands in for the length.
struct Conversion<'text> {
    flags: &'text str,
    width: u8,
    precision: Option<u8>,
    letter: char,
}

pub fn printf(machine: &mut Machine, op: Op) -> Run<()> {
    let ir = machine.ir;
    let format = ir.attr(op, "format").and_then(|format| ir.as_str(format));
    let mut rest = format.ok_or_else(|| Stop::unsupported("a format that is not UTF-8"))?;
    let mut arguments = ir.operands(op).iter();
    while let Some((text, after)) = rest.split_once('%') {
        machine.print_text(text.to_owned());
        let conversion;
        (conversion, rest) = Conversion::read(after).ok_or_else(unknown_conversion)?;
        if conversion.letter == '%' {
            machine.print_text("%");
            continue;
        }
        let &argument = arguments
            .next()
            .ok_or_else(|| Trap::InvalidOperand.because("the format needs more arguments"))?;
        let ty = ir.type_of(argument);
        match machine.get(argument).as_bits() {
            Some(bits) => {
                machine.print_text(conversion.pad(&conversion.digits(machine, Number::of(ir, ty)?, bits)?))
            }
            None => machine.print_value(ty, Datum::Undefined),
        }
    }
    machine.print_text(rest.to_owned());
    Ok(())
}

impl<'text> Conversion<'text> {
    /// The conversion that `text` starts with, after its `%`, and the text that follows.
    fn read(mut text: &'text str) -> Option<(Self, &'text str)> {
        let mut take = |allowed: &str| {
            let taken;
            (taken, text) =
                text.split_at(text.find(|letter| !allowed.contains(letter)).unwrap_or(text.len()));
            taken
        };
        let number = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse().ok() };
        let (flags, width) = (take("-+ 0"), number(take("0123456789"))?);
        let precision = if take(".").is_empty() { None } else { Some(number(take("0123456789"))?) };
        take("hljzt");
        let mut letters = text.chars();
        Some((Self { flags, width, precision, letter: letters.next()? }, letters.as_str()))
    }

    fn digits(&self, machine: &Machine, number: Number, bits: u128) -> Run<String> {
        let precision = self.precision.map_or(DEFAULT_PRECISION, usize::from);
        let least = self.precision.map_or(1, usize::from);
        let float = number.to_f64(bits);
        let as_general = || show_datum(machine.ir, Type::F64, &Datum::from_bits(float.to_bits().into()));
        Ok(match (self.letter, number.float) {
            ('d' | 'i', None) if number.width > 1 && number.signed(bits) < 0 => {
                format!("-{:0least$}", number.signed(bits).unsigned_abs())
            }
            ('d' | 'i' | 'u', None) => format!("{bits:0least$}"),
            ('o', None) => format!("{bits:0least$o}"),
            ('x', None) => format!("{bits:0least$x}"),
            ('X', None) => format!("{bits:0least$X}"),
            ('c', None) => char::from(bits as u8).into(),
            ('f' | 'e', Some(_)) if !float.is_finite() => as_general(),
            ('g', Some(_)) if precision == DEFAULT_PRECISION => as_general(),
            ('f', Some(_)) => format!("{float:.precision$}"),
            ('e', Some(_)) => {
                let text = format!("{float:.precision$e}");
                let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
                format!("{mantissa}e{:+03}", exponent.parse().unwrap_or(0))
            }
            _ => return Err(unknown_conversion()),
        })
    }

    fn pad(&self, text: &str) -> String {
        let is_signed = "difeg".contains(self.letter);
        let positive_sign = ["+", " "].into_iter().find(|sign| is_signed && self.flags.contains(sign));
        let (sign, digits) =
            text.strip_prefix('-').map_or((positive_sign.unwrap_or_default(), text), |digits| ("-", digits));
        let room = usize::from(self.width).saturating_sub(sign.len() + digits.len());
        if self.flags.contains('-') {
            format!("{sign}{digits}{}", " ".repeat(room))
        } else if self.flags.contains('0') {
            format!("{sign}{}{digits}", "0".repeat(room))
        } else {
            format!("{}{sign}{digits}", " ".repeat(room))
        }
    }
}

fn unknown_conversion() -> Stop {
    Stop::unsupported("this conversion of 'gpu.printf'")
}
