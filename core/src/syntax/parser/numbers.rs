//! Number literals, and their values at a type.

use num_bigint::{BigInt, BigUint, Sign};

use super::Parser;
use crate::limits::INTEGER_DIGITS;
use crate::syntax::characters::run_length;
use crate::types::{FloatKind, Signedness};
use crate::{Attr, AttrData, Context, Diagnostic, Loc, Result, Type, TypeData};

#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    loc: Loc,
    is_negative: bool,
    /// Without the sign and any `0x`.
    digits: &'a str,
    notation: Notation,
}

#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Decimal,
    Hexadecimal,
    Float,
}

/// An integer that fits its type.
pub(super) enum Integer {
    /// Two's complement, for a type of up to 128 bits.
    Narrow(i128),
    Wide(BigInt),
}

impl<'a> Parser<'a> {
    pub fn at_integer(&self) -> bool {
        self.peek().is_ascii_digit() || self.at("-")
    }

    /// An integer literal with no type after it.
    pub fn integer(&mut self) -> Result<i64> {
        let loc = self.loc();
        self.wide_integer()?.try_into().map_err(|_| Diagnostic::new(loc, "this integer does not fit 64 bits"))
    }

    pub fn wide_integer(&mut self) -> Result<i128> {
        let number = self.number("an integer")?;
        let magnitude = number.magnitude().and_then(|magnitude| i128::try_from(magnitude).ok());
        let value = magnitude.map(|magnitude| if number.is_negative { -magnitude } else { magnitude });
        value.ok_or_else(|| number.error("expected an integer of at most 128 bits"))
    }

    pub(super) fn boolean(&mut self) -> Result<bool> {
        if self.eat("true") {
            Ok(true)
        } else {
            self.expect("false").map(|()| false).map_err(|_| self.expected("'true' or 'false'"))
        }
    }

    /// A number as an attribute. Its type is `ty`, or else the one that follows it, or else `i64` or `f64`.
    pub(super) fn number_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let number = self.number("a number")?;
        let default = if number.notation == Notation::Float { Type::F64 } else { Type::I64 };
        let ty = self.given_or_trailing_type(ty)?.unwrap_or(default);
        if let Some(kind) = self.as_float_kind(ty) {
            return Ok(self.intern_attr(AttrData::Float { bits: number.float_bits(kind)?, ty }));
        }
        Ok(match number.integer(self, ty)? {
            Integer::Narrow(value) => self.integer_attr(value, ty),
            Integer::Wide(value) => match i128::try_from(&value) {
                Ok(value) => self.integer_attr(value, ty),
                Err(_) => {
                    self.intern_attr(AttrData::Verbatim { text: value.to_string().into(), ty: Some(ty) })
                }
            },
        })
    }

    pub(super) fn number(&mut self, what: &str) -> Result<Number<'a>> {
        let loc = self.loc();
        let is_negative = self.eat("-");
        let (notation, length) = match self.rest() {
            [b'0', b'x', digits @ ..] if digits.first().is_some_and(u8::is_ascii_hexdigit) => {
                self.position += 2;
                (Notation::Hexadecimal, run_length(digits, |byte| byte.is_ascii_hexdigit()))
            }
            rest @ [b'0'..=b'9', ..] => decimal_length(rest),
            _ => return Err(self.expected(what)),
        };
        Ok(Number { loc, is_negative, digits: self.take(length), notation })
    }

    /// Decimal digits alone, as in a shape, where `0x4` is not one number.
    pub(super) fn digits(&mut self, what: &str) -> Result<i64> {
        let length = digit_count(self.rest());
        let value = self.slice(self.position, self.position + length).parse().map_err(|_| match length {
            0 => self.expected(what),
            _ => self.error(format!("{what} must fit 64 bits")),
        })?;
        self.advance(length);
        Ok(value)
    }
}

impl Number<'_> {
    pub fn float_bits(self, kind: FloatKind) -> Result<u128> {
        match self.notation {
            Notation::Float => {
                let value: f64 = self.digits.parse().map_err(|_| self.error("this is not a number"))?;
                Ok(kind.encode(if self.is_negative { -value } else { value }))
            }
            Notation::Decimal => Err(self.error("a float needs a decimal point, as in '1.0'")),
            Notation::Hexadecimal if self.is_negative => {
                Err(self.error("the bits of a float take no minus sign"))
            }
            Notation::Hexadecimal => {
                (self.magnitude().filter(|&bits| bit_length(bits) <= kind.width().into()))
                    .ok_or_else(|| self.error(format!("these bits do not fit '{}'", kind.keyword())))
            }
        }
    }

    /// A signless type takes both the signed and the unsigned values of its width.
    pub fn integer(self, cx: &Context, ty: Type) -> Result<Integer> {
        let misfit = || self.error(format!("this number is not a value of type '{}'", cx.show_type(ty)));
        let (width, signedness) = match *cx.type_data(ty) {
            _ if self.notation == Notation::Float => return Err(misfit()),
            TypeData::Index => (64, Signedness::Signed),
            TypeData::Integer { width, signedness } => (u64::from(width), signedness),
            _ => return Err(misfit()),
        };
        let (value, bits, ones) = if width <= 128 {
            let magnitude = self.magnitude().ok_or_else(misfit)?;
            let value = if self.is_negative { magnitude.wrapping_neg() } else { magnitude };
            (Integer::Narrow(value.cast_signed()), bit_length(magnitude), magnitude.count_ones().into())
        } else {
            INTEGER_DIGITS.check(self.digits.len()).map_err(|error| error.or_at(self.loc))?;
            let magnitude = BigUint::parse_bytes(self.digits.as_bytes(), self.radix()).ok_or_else(misfit)?;
            let (bits, ones) = (magnitude.bits(), magnitude.count_ones());
            let sign = if self.is_negative { Sign::Minus } else { Sign::Plus };
            (Integer::Wide(BigInt::from_biguint(sign, magnitude)), bits, ones)
        };
        let fits = match (self.is_negative, signedness) {
            (true, Signedness::Unsigned) => false,
            (true, _) => bits > 0 && (bits < width || bits == width && ones == 1),
            (false, Signedness::Signed) => bits < width.max(1),
            (false, _) => bits <= width,
        };
        if fits { Ok(value) } else { Err(misfit()) }
    }

    fn magnitude(self) -> Option<u128> {
        u128::from_str_radix(self.digits, self.radix()).ok()
    }

    fn radix(self) -> u32 {
        if self.notation == Notation::Hexadecimal { 16 } else { 10 }
    }

    fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.loc, message)
    }
}

fn bit_length(magnitude: u128) -> u64 {
    (u128::BITS - magnitude.leading_zeros()).into()
}

fn digit_count(text: &[u8]) -> usize {
    run_length(text, |byte| byte.is_ascii_digit())
}

fn decimal_length(text: &[u8]) -> (Notation, usize) {
    let whole = digit_count(text);
    let [b'.', fraction @ ..] = &text[whole..] else { return (Notation::Decimal, whole) };
    let mantissa = whole + 1 + digit_count(fraction);
    let exponent = match &text[mantissa..] {
        [b'e' | b'E', b'+' | b'-', digits @ ..] if digit_count(digits) > 0 => 2 + digit_count(digits),
        [b'e' | b'E', digits @ ..] if digit_count(digits) > 0 => 1 + digit_count(digits),
        _ => 0,
    };
    (Notation::Float, mantissa + exponent)
}
