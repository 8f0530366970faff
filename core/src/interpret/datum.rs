//! What an SSA value, an element of a tensor or a cell of a buffer holds at run time.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Array, MemRef, Run, Stop, Trap};
use crate::Op;

/// Carries no type, which the program has. A clone takes constant time.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Datum {
    /// Poison, or what fresh memory holds. Arithmetic passes it on; to decide anything by it is a trap.
    #[default]
    Undefined,
    /// The zero-extended bits of an integer or float, as two halves to keep the alignment low.
    Bits(u64, u64),
    /// A tensor or vector, or the two parts of a complex number.
    Array(Rc<Array>),
    MemRef(Rc<MemRef>),
    /// A memref that is cast to its `!llvm.struct`.
    Descriptor(Rc<MemRef>),
    Function(Op),
    /// Stands for work that is done.
    Token,
    /// The token of a task, or one of the values that it gives.
    Task {
        number: u32,
        result: Option<u32>,
    },
}

pub type Data = SmallVec<[Datum; 4]>;

impl Datum {
    pub const ZERO: Self = Self::Bits(0, 0);

    pub fn from_bits(bits: u128) -> Self {
        Self::Bits(bits as u64, (bits >> 64) as u64)
    }

    /// `None` for anything but a defined scalar.
    pub fn as_bits(&self) -> Option<u128> {
        if let Self::Bits(low, high) = *self { Some(u128::from(high) << 64 | u128::from(low)) } else { None }
    }

    pub fn is_undefined(&self) -> bool {
        matches!(self, Self::Undefined)
    }

    pub fn bits(&self) -> Run<u128> {
        self.as_bits().ok_or_else(|| self.is_not("a number"))
    }

    /// The value of an `index` or `i64`.
    pub fn index(&self) -> Run<i64> {
        Ok(self.bits()? as i64)
    }

    pub fn bool(&self) -> Run<bool> {
        Ok(self.bits()? != 0)
    }

    pub fn array(&self) -> Run<Rc<Array>> {
        if let Self::Array(array) = self {
            Ok(Rc::clone(array))
        } else {
            Err(self.is_not("a tensor or vector"))
        }
    }

    /// Copies the elements if another value shares them.
    pub fn array_mut(&mut self) -> Run<&mut Array> {
        if let Self::Array(array) = self {
            Ok(Rc::make_mut(array))
        } else {
            Err(self.is_not("a tensor or vector"))
        }
    }

    pub fn memref(&self) -> Run<Rc<MemRef>> {
        if let Self::MemRef(memref) = self { Ok(Rc::clone(memref)) } else { Err(self.is_not("a memref")) }
    }

    pub fn function(&self) -> Run<Op> {
        if let Self::Function(function) = *self { Ok(function) } else { Err(self.is_not("a function")) }
    }

    pub(super) fn task(&self) -> Option<u32> {
        if let Self::Task { number, .. } = *self { Some(number) } else { None }
    }

    /// The sizes of a tensor, vector or memref; none for a scalar.
    pub fn shape(&self) -> &[i64] {
        match self {
            Self::Array(array) => array.shape(),
            Self::MemRef(memref) => &memref.sizes,
            _ => &[],
        }
    }

    fn is_not(&self, wanted: &str) -> Stop {
        if self.is_undefined() {
            Trap::UndefinedUse.because(format_args!("{wanted} is needed, and the value is undefined"))
        } else {
            Stop::unsupported(format_args!("a value that is not {wanted}"))
        }
    }
}

/// An `index` or `i64`.
impl From<i64> for Datum {
    fn from(index: i64) -> Self {
        Self::Bits(index.cast_unsigned(), 0)
    }
}

impl From<bool> for Datum {
    fn from(truth: bool) -> Self {
        Self::Bits(truth.into(), 0)
    }
}

impl From<Array> for Datum {
    fn from(array: Array) -> Self {
        Self::Array(Rc::new(array))
    }
}

impl From<Rc<Array>> for Datum {
    fn from(array: Rc<Array>) -> Self {
        Self::Array(array)
    }
}

impl From<MemRef> for Datum {
    fn from(memref: MemRef) -> Self {
        Self::MemRef(Rc::new(memref))
    }
}
