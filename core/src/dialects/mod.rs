//! The record of every op, one module for each dialect, with its syntax, rules and evaluators beside it.

pub mod affine;
pub mod arith;
pub mod async_ops;
pub mod bufferization;
pub mod builtin;
pub mod cf;
pub mod complex;
pub mod foreign;
pub mod func;
pub mod gpu;
pub mod index;
pub mod linalg;
pub mod math;
pub mod memref;
pub mod ml_program;
pub mod quant;
pub mod scf;
pub mod shape;
mod shaped;
pub mod tensor;
pub mod tosa;
pub mod ub;
pub mod vector;

pub(crate) fn records() -> impl Iterator<Item = crate::ops::OpDef> {
    [
        affine::records(),
        arith::records(),
        async_ops::records(),
        bufferization::records(),
        builtin::records(),
        cf::records(),
        complex::records(),
        func::records(),
        gpu::records(),
        index::records(),
        linalg::records(),
        math::records(),
        memref::records(),
        ml_program::records(),
        quant::records(),
        scf::records(),
        shape::records(),
        tensor::records(),
        tosa::records(),
        ub::records(),
        vector::records(),
    ]
    .into_iter()
    .flatten()
}
