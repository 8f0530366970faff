//! Small trees of complex arithmetic. As with `math`, a function that is rounded freely comes last and is printed.

use shakedown_core::OpKind::{self, *};
use shakedown_core::{Type, Value};

use crate::generate::generator::{Emit, Generator, Step, op};

/// Their results are defined to the last digit, for parts that are small whole numbers.
const EXACT: [OpKind; 5] = [ComplexAdd, ComplexSub, ComplexMul, ComplexNeg, ComplexConj];
const ROUNDED: [OpKind; 17] = [
    ComplexDiv,
    ComplexDiv,
    ComplexPow,
    ComplexAtan2,
    ComplexCos,
    ComplexSin,
    ComplexTan,
    ComplexTanh,
    ComplexExp,
    ComplexExpm1,
    ComplexLog,
    ComplexLog1p,
    ComplexSqrt,
    ComplexRsqrt,
    ComplexSign,
    ComplexAbs,
    ComplexAngle,
];

impl Generator<'_> {
    pub fn complex_tree(&mut self) -> Step {
        let part = self.draw.one_of([Type::F32, Type::F64]);
        let (ty, mut seen) = (self.cx.complex_type(part).ok()?, Vec::new());
        let (kind, result, depth) = match self.draw.below(4) {
            0 => (self.choose_kind(&[ComplexEq, ComplexNeq])?, Type::I1, 1),
            1 => (self.choose_kind(&EXACT)?, ty, 1),
            _ => {
                let kind = self.choose_kind(&ROUNDED)?;
                (kind, if matches!(kind, ComplexAbs | ComplexAngle) { part } else { ty }, 0)
            }
        };
        let value = self.complex_op(kind, ty, result, depth, &mut seen);
        if result != ty {
            self.show(value);
            return Some(());
        }
        for kind in [ComplexRe, ComplexIm] {
            let shown = op(kind).operand(value).value(self, part);
            self.show(shown);
        }
        Some(())
    }

    fn complex_op(
        &mut self,
        kind: OpKind,
        ty: Type,
        result: Type,
        depth: usize,
        seen: &mut Vec<Value>,
    ) -> Value {
        let operands = kind.def().operands.iter();
        operands
            .fold(op(kind), |new, _| new.operand(self.complex_operand(ty, depth, seen)))
            .value(self, result)
    }

    fn complex_operand(&mut self, ty: Type, depth: usize, seen: &mut Vec<Value>) -> Value {
        if depth > 0 && !self.draw.one_in(3) {
            let kind = self.draw.one_of(EXACT);
            return self.complex_op(kind, ty, ty, depth - 1, seen);
        }
        self.draw.choose(seen).filter(|_| self.draw.flip()).unwrap_or_else(|| {
            let part = if self.cx.complex_type(Type::F32) == Ok(ty) { Type::F32 } else { Type::F64 };
            let parts = [(); 2].map(|()| self.unknown_within(-3..=3, part));
            seen.push(op(ComplexCreate).operand(parts[0]).operand(parts[1]).value(self, ty));
            seen[seen.len() - 1]
        })
    }
}
