//! Lists in which each number is static or an operand, such as the offsets of a slice.

use smallvec::SmallVec;

use super::{Ir, NewOp, Op, Value};
use crate::{Context, DYNAMIC, Shape, Traits, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mixed {
    Static(i64),
    Dynamic(Value),
}

pub type MixedList = SmallVec<[Mixed; 4]>;

/// The part of a tensor or memref that a slice op or `memref.subview` names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    pub offsets: MixedList,
    pub sizes: MixedList,
    pub strides: MixedList,
}

impl Mixed {
    /// The number, or [`DYNAMIC`].
    pub fn or_dynamic(self) -> i64 {
        if let Self::Static(number) = self { number } else { DYNAMIC }
    }

    pub fn value(self) -> Option<Value> {
        if let Self::Dynamic(value) = self { Some(value) } else { None }
    }

    pub fn statics(list: &[Self]) -> Shape {
        list.iter().map(|entry| entry.or_dynamic()).collect()
    }

    /// `statics`, with `values` filling its [`DYNAMIC`] places.
    pub fn merge(statics: &[i64], values: &[Value]) -> MixedList {
        let mut values = values.iter().copied();
        let entry = |&number: &i64| match number {
            DYNAMIC => values.next().map_or(Self::Static(DYNAMIC), Self::Dynamic),
            _ => Self::Static(number),
        };
        statics.iter().map(entry).collect()
    }
}

impl Ir {
    /// The list that the operand group `group` and the dense array `statics` of `op` spell together.
    pub fn mixed(&self, op: Op, group: &str, statics: &str) -> MixedList {
        Mixed::merge(self.integers(op, statics), self.group(op, group))
    }

    pub fn slice(&self, op: Op) -> Slice {
        Slice {
            offsets: self.mixed(op, "offsets", "static_offsets"),
            sizes: self.mixed(op, "sizes", "static_sizes"),
            strides: self.mixed(op, "strides", "static_strides"),
        }
    }

    /// The number that `value` is, if a constant op gives it.
    pub fn constant_integer(&self, value: Value) -> Option<i64> {
        let op = self.defining_op(value).filter(|&op| self.has_trait(op, Traits::CONSTANT))?;
        self.integer(op, "value")
    }

    /// `entry`, static if its value is a constant.
    pub fn fold_mixed(&self, entry: Mixed) -> Mixed {
        let constant = entry.value().and_then(|value| self.constant_integer(value));
        constant.filter(|&number| number != DYNAMIC).map_or(entry, Mixed::Static)
    }
}

impl NewOp {
    /// Adds the dynamic entries of `list` as the next operand group, and the rest as the attribute `statics`.
    pub fn mixed(self, cx: &Context, statics: &'static str, list: &[Mixed]) -> Self {
        let numbers = cx.dense_array_attr(Type::I64, Mixed::statics(list));
        self.operands(list.iter().filter_map(|entry| entry.value())).attr(statics, numbers)
    }

    /// Adds the three operand groups and attributes of a slice.
    pub fn slice(self, cx: &Context, slice: &Slice) -> Self {
        self.mixed(cx, "static_offsets", &slice.offsets).mixed(cx, "static_sizes", &slice.sizes).mixed(
            cx,
            "static_strides",
            &slice.strides,
        )
    }
}
