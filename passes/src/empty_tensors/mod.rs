//! Passes that prepare `tensor.empty` ops for bufferization.

mod advance;
mod allocate;
mod eliminate;
mod trace;

use shakedown_core::{Ir, Op, Traits};

pub use allocate::{EMPTY_TENSOR_TO_ALLOC_TENSOR, empty_tensor_to_alloc_tensor};
pub use eliminate::{ELIMINATE_EMPTY_TENSORS, eliminate_empty_tensors};

/// Whether `op` has no effect, apart from the ops inside it.
fn is_pure(ir: &Ir, op: Op) -> bool {
    let is_on_tensors = ir.dialect(op) == "linalg"
        && ir.opaque(op).is_none()
        && !ir.operands(op).iter().any(|&operand| ir.is_memref(ir.type_of(operand)));
    ir.has_trait(op, Traits::PURE) || is_on_tensors
}
