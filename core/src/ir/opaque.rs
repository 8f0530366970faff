//! Changes to an op that has no record.

use super::{Ir, Op};
use crate::Attr;

impl Ir {
    /// Replaces what stands in `<...>` in the generic form of an opaque op. Any other op is left alone.
    pub fn set_properties(&mut self, op: Op, properties: Option<Attr>) {
        if let Some(opaque) = self.opaque.get_mut(&op) {
            opaque.properties = properties;
            self.ops.writes += 1;
        }
    }
}
