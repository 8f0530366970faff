//! Passes that change what functions return, and every call with them.
//!
//! A function is changed only if `func.call` is all that names it and `func.return` all that leaves it.

mod drop_results;
mod edit;
mod out_params;
mod shared_results;

pub use drop_results::{DROP_EQUIVALENT_BUFFER_RESULTS, drop_equivalent_buffer_results};
pub use out_params::{BUFFER_RESULTS_TO_OUT_PARAMS, OutParamOptions, buffer_results_to_out_params};
