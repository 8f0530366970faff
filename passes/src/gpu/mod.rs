//! The passes that turn the body of each `gpu.launch` into a kernel.

mod captures;
mod copies;
mod dependencies;
mod globals;
mod kernel;
mod loans;
mod outline;
mod promises;
mod sink;

pub use outline::{KERNEL_OUTLINING, OutliningOptions, outline_kernels};
pub use sink::{SINK_INDEX_COMPUTATIONS, sink_index_computations};
