//! Steps that give optimizers something to do: the few ops in a row that a rewrite matches, with operands at
//! and just past the conditions under which it holds.

mod complex;
mod expressions;
mod floats;
mod flow;
mod integers;
mod lanes;
mod lookalikes;
mod nests;
mod parallel_nests;
mod ranges;
mod storage;
mod subject;

pub(in crate::generate) use subject::Input;
