//! Passes that move allocations and deallocations, or put buffers on the stack.
//!
//! Each takes a function or a module of functions, and asks the escape analysis how far a buffer gets.

mod hoisting;
mod lifetimes;
mod liveness;
mod stack;

pub use hoisting::{BUFFER_HOISTING, BUFFER_LOOP_HOISTING, hoist_buffers, hoist_buffers_out_of_loops};
pub use liveness::{OPTIMIZE_ALLOCATION_LIVENESS, optimize_allocation_liveness};
pub use stack::{PROMOTE_BUFFERS_TO_STACK, StackOptions, promote_buffers_to_stack};
