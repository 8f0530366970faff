//! The value that a reduction starts from.

use super::{Datum, Number};
use crate::OpKind;

impl Number {
    /// What leaves any other value unchanged under the binary `arith` op `kind`.
    pub fn identity(self, kind: OpKind) -> Datum {
        let float = |value| Datum::from_bits(self.round(value));
        match kind {
            OpKind::ArithMulf | OpKind::ArithMuli => self.from_integer(1),
            OpKind::ArithAndi | OpKind::ArithMinui => self.from_integer(-1),
            OpKind::ArithMaxsi => Datum::from_bits(self.sign_bit()),
            OpKind::ArithMinsi => Datum::from_bits(self.sign_bit() - 1),
            OpKind::ArithMaximumf => float(f64::NEG_INFINITY),
            OpKind::ArithMinimumf => float(f64::INFINITY),
            OpKind::ArithMaxnumf | OpKind::ArithMinnumf => float(f64::NAN),
            _ => Datum::ZERO,
        }
    }
}
