//! The part of the `shape` dialect that bufferization meets: a region that runs under a witness.

use super::memref::{parse_scope, print_scope};
use super::scf::flows;
use crate::interpret::{Data, Datum, Machine, Run, Trap};
use crate::ops::attr_rules::BOOL;
use crate::ops::type_rules::ANY;
use crate::ops::{OpDef, RegionShape, TypeRule};
use crate::syntax::{OpState, Parser, Printer};
use crate::{Context, Op, OpKind, Result, Traits, Type};

pub fn witness_type(cx: &Context) -> Type {
    cx.dialect_type("shape.witness", "")
}

const WITNESS: TypeRule = TypeRule::new("!shape.witness", |cx, ty| ty == witness_type(cx)).only(witness_type);

pub(super) fn records() -> Vec<OpDef> {
    vec![
        OpDef::new(OpKind::ShapeAssuming)
            .traits(Traits::PURE)
            .operand("witness", WITNESS)
            .results("results", ANY)
            .region("doRegion", RegionShape::OneBlock, Some(OpKind::ShapeAssumingYield))
            .syntax(parse_assuming, print_assuming)
            .flows(flows::alternatives)
            .evaluate_all(assuming),
        OpDef::new(OpKind::ShapeAssumingYield)
            .traits(Traits::PURE | Traits::TERMINATOR)
            .inside(&[OpKind::ShapeAssuming])
            .operands("operands", ANY)
            .format("attr-dict ($operands^ `:` type($operands))?"),
        OpDef::new(OpKind::ShapeConstWitness)
            .traits(Traits::PURE)
            .attr("passing", BOOL)
            .result("result", WITNESS)
            .format("$passing attr-dict")
            .evaluate(const_witness),
    ]
}

fn parse_assuming(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.set_typed("witness", [(p.operand()?, witness_type(p))]);
    parse_scope(p, state)
}

fn print_assuming(p: &mut Printer, op: Op) {
    let operands = p.ir.operands(op);
    print_scope(p.text(" ").values(operands), op);
}

fn assuming(machine: &mut Machine, op: Op) -> Run<Data> {
    Trap::InvalidOperand.unless(machine.operand(op, "witness")?.bool()?, "the witness does not hold")?;
    machine.run_region(op, 0, [])
}

fn const_witness(machine: &mut Machine, op: Op) -> Run<Datum> {
    let passes = machine.ir.attr(op, "passing").and_then(|passing| machine.ir.as_bool(passing));
    Ok(Datum::from_bits((passes == Some(true)).into()))
}
