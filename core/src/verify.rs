//! The verifier.

use crate::{Ir, Result};

/// Checks the rules that each op's hook states.
pub fn verify(ir: &Ir) -> Result<()> {
    ir.walk(ir.root()).into_iter().try_for_each(|op| ir.def(op).verify.map_or(Ok(()), |check| check(ir, op)))
}
