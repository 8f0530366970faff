//! Passes that prepare `tensor.empty` ops for bufferization.

mod allocate;
mod eliminate;
mod trace;

pub use allocate::{EMPTY_TENSOR_TO_ALLOC_TENSOR, empty_tensor_to_alloc_tensor};
pub use eliminate::{ELIMINATE_EMPTY_TENSORS, eliminate_empty_tensors};
