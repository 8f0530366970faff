//! The custom syntax of `arith` that no format string spells, and the names of its constants.

use crate::ops::AttrRule;

use crate::{AttrData, Type};

pub(super) const ROUNDING_MODES: &[&str] =
    &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"];
pub(super) const ROUNDING_MODE: AttrRule = AttrRule::Where(
    "the i32 number of a rounding mode",
    |cx, attr| matches!(cx.attr_data(attr), AttrData::Integer { value, ty: Type::I32 } if (0..ROUNDING_MODES.len() as i128).contains(value)),
);
