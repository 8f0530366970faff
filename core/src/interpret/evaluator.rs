//! The hook that gives an op its meaning, and the methods that put one in its record.

use super::{Data, Datum, Machine, Run, ScalarResult, Scalars};
use crate::Op;
use crate::ops::OpDef;

/// A terminator that only hands its operands to the op around it needs none.
#[derive(Clone, Copy)]
pub enum Evaluator {
    /// Gives the op's one result.
    One(fn(&mut Machine, Op) -> Run<Datum>),
    /// Gives all its results.
    All(fn(&mut Machine, Op) -> Run<Data>),
    /// For an op with no result.
    Effect(fn(&mut Machine, Op) -> Run<()>),
    /// Picks a successor by its number; the op's flows say which values go there.
    Branch(fn(&mut Machine, Op) -> Run<usize>),
    /// Works on the bits of defined scalars. The machine maps it over vectors and tensors.
    Scalar(fn(&Scalars) -> ScalarResult),
}

impl OpDef {
    pub fn evaluate(self, hook: fn(&mut Machine, Op) -> Run<Datum>) -> Self {
        Self { evaluator: Some(Evaluator::One(hook)), ..self }
    }

    pub fn evaluate_all(self, hook: fn(&mut Machine, Op) -> Run<Data>) -> Self {
        Self { evaluator: Some(Evaluator::All(hook)), ..self }
    }

    pub fn evaluate_effect(self, hook: fn(&mut Machine, Op) -> Run<()>) -> Self {
        Self { evaluator: Some(Evaluator::Effect(hook)), ..self }
    }

    pub fn evaluate_branch(self, hook: fn(&mut Machine, Op) -> Run<usize>) -> Self {
        Self { evaluator: Some(Evaluator::Branch(hook)), ..self }
    }

    pub fn evaluate_scalar(self, hook: fn(&Scalars) -> ScalarResult) -> Self {
        Self { evaluator: Some(Evaluator::Scalar(hook)), ..self }
    }
}
