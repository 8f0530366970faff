//! The `arith` dialect.

use crate::ops::OpDef;

pub(super) fn records() -> Vec<OpDef> {
    Vec::new()
}
