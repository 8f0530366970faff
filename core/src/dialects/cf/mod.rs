//! The `cf` dialect.

mod eval;
mod switch;

use smallvec::smallvec;

pub use switch::{CASE_SEGMENTS, case_values};

use crate::ops::attr_rules::STRING;
use crate::ops::type_rules::{ANY, I1};
use crate::ops::{Arity, AttrRule, Flow, Flows, OpDef};
use crate::{Ir, Op, OpKind, Result, Traits, Type, ensure};

pub(super) fn records() -> Vec<OpDef> {
    vec![
        OpDef::new(OpKind::CfAssert)
            .operand("arg", I1)
            .attr("msg", STRING)
            .format("$arg `,` $msg attr-dict")
            .evaluate_effect(eval::assert),
        branch(OpKind::CfBr)
            .operands("destOperands", ANY)
            .successor("dest", Arity::One)
            .format("$dest (`(` $destOperands^ `:` type($destOperands) `)`)? attr-dict")
            .flows(|ir, op| edges(ir, op, smallvec![0..ir.operands(op).len()]))
            .evaluate_branch(|_, _| Ok(0)),
        branch(OpKind::CfCondBr)
            .traits(Traits::SEGMENTED)
            .operand("condition", I1)
            .operands("trueDestOperands", ANY)
            .operands("falseDestOperands", ANY)
            .optional_attr("branch_weights", AttrRule::DenseArray(Type::I32))
            .successor("trueDest", Arity::One)
            .successor("falseDest", Arity::One)
            .format(
                "$condition (`weights` `(` $branch_weights^ `)`)? `,`
                 $trueDest (`(` $trueDestOperands^ `:` type($trueDestOperands) `)`)? `,`
                 $falseDest (`(` $falseDestOperands^ `:` type($falseDestOperands) `)`)? attr-dict",
            )
            .verify(verify_weights)
            .evaluate_branch(eval::cond_br)
            .flows(|ir, op| edges(ir, op, ir.operand_groups(op).skip(1).map(|(_, range)| range).collect())),
        switch::record().evaluate_branch(eval::switch),
    ]
}

type OperandRanges = smallvec::SmallVec<[std::ops::Range<usize>; 2]>;

fn branch(kind: OpKind) -> OpDef {
    OpDef::new(kind).traits(Traits::TERMINATOR | Traits::PURE)
}

/// An edge to each successor, with the operands in its range.
fn edges(ir: &Ir, op: Op, ranges: OperandRanges) -> Flows {
    ranges
        .into_iter()
        .zip(ir.successors(op))
        .map(|(range, &block)| Flow::to_block(ir, op, range, block, 0))
        .collect()
}

fn verify_weights(ir: &Ir, op: Op) -> Result<()> {
    let weights = ir.integers(op, "branch_weights");
    if !weights.is_empty() {
        ensure!(
            ir,
            op,
            weights.len() == 2,
            "needs a weight for each of 2 successors, but has {}",
            weights.len()
        );
        ensure!(ir, op, weights != [0, 0], "weights cannot all be zero");
    }
    Ok(())
}
