//! An interpreter: tensors are values, memrefs are views of real buffers, and each element is either
//! defined or not.
//!
//! A run ends in results or in a [`Stop`], which tells a trap in the program from a program that cannot be
//! evaluated. The [`Machine`] knows no op: each op's record holds its [`Evaluator`]. The program must verify.

mod address;
mod array;
mod call;
mod constant;
mod datum;
mod evaluator;
mod flags;
mod identity;
mod lanes;
mod libc;
mod libm;
mod machine;
mod memory;
mod memref;
mod number;
mod operands;
mod output;
mod possible_copies;
mod races;
mod runner;
mod scalar;
mod stack;
mod stop;
mod tasks;

pub use address::byte_size;
pub use array::{Array, Window};
pub use call::Host;
pub use datum::{Data, Datum};
pub use evaluator::Evaluator;
pub use flags::ArithFlags;
pub use machine::{Budget, Exit, Machine, Watcher};
pub use memory::{Buffer, BufferInfo, Origin};
pub use memref::MemRef;
pub use number::Number;
pub use operands::Saved;
pub use output::{Event, show_datum, show_result};
pub use races::Race;
pub use scalar::{Fault, ScalarResult, Scalars};
pub use stack::Pile;
pub use stop::{Cause, Run, Stop, Trap};
pub use tasks::Work;
