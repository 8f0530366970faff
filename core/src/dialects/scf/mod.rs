//! The `scf` dialect: loops and conditionals with regions.

pub(super) mod eval;
pub(super) mod flows;
mod shared_outputs;
pub(super) mod stepping;
pub(super) mod syntax;
pub(super) mod verify;

use crate::ir::MixedList;
use crate::ops::attr_rules::I64_ARRAY;
use crate::ops::type_rules::{ANY, I1, INDEX, INTEGER_OR_INDEX, RANKED_TENSOR};
use crate::ops::{AttrRule, OpDef, RegionShape};
use crate::{Ir, Op, OpKind, Traits};

/// The lower bounds, upper bounds and steps of an `scf.forall`, one for each induction variable.
pub fn forall_ranges(ir: &Ir, op: Op) -> [MixedList; 3] {
    FORALL_RANGES.map(|(group, statics)| ir.mixed(op, group, statics))
}

/// The operand group and the attribute that spell each list of [`forall_ranges`].
const FORALL_RANGES: [(&str, &str); 3] = [
    ("dynamicLowerBound", "staticLowerBound"),
    ("dynamicUpperBound", "staticUpperBound"),
    ("dynamicStep", "staticStep"),
];

pub(super) const LOOP: Traits = Traits::PURE.union(Traits::REPEATS).union(Traits::ALLOCATION_SCOPE);
const YIELD: Option<OpKind> = Some(OpKind::ScfYield);
const MAPPING: AttrRule = AttrRule::Where("an array of device mapping attributes", verify::is_mapping);

pub(super) fn records() -> Vec<OpDef> {
    conditionals().into_iter().chain(loops()).chain(terminators()).collect()
}

fn conditionals() -> [OpDef; 3] {
    [
        OpDef::new(OpKind::ScfExecuteRegion)
            .traits(Traits::PURE)
            .optional_attr("no_inline", AttrRule::Unit)
            .results("results", ANY)
            .region("region", RegionShape::Any, None)
            .verify(verify::execute_region)
            .syntax(syntax::parse_execute_region, syntax::print_execute_region)
            .evaluate_all(|machine, op| machine.run_region(op, 0, []))
            .flows(flows::alternatives),
        OpDef::new(OpKind::ScfIf)
            .traits(Traits::PURE)
            .operand("condition", I1)
            .results("results", ANY)
            .region("thenRegion", RegionShape::OneBlock, YIELD)
            .region("elseRegion", RegionShape::AtMostOneBlock, YIELD)
            .verify(verify::has_else_for_results)
            .syntax(syntax::parse_if, syntax::print_if)
            .evaluate_all(eval::if_else)
            .flows(flows::alternatives),
        OpDef::new(OpKind::ScfIndexSwitch)
            .traits(Traits::PURE)
            .operand("arg", INDEX)
            .attr("cases", I64_ARRAY)
            .results("results", ANY)
            .region("defaultRegion", RegionShape::OneBlock, YIELD)
            .regions("caseRegions", RegionShape::OneBlock, YIELD)
            .verify(verify::index_switch)
            .syntax(syntax::parse_index_switch, syntax::print_index_switch)
            .evaluate_all(eval::index_switch)
            .flows(flows::alternatives),
    ]
}

fn loops() -> [OpDef; 4] {
    [
        OpDef::new(OpKind::ScfFor)
            .traits(LOOP)
            .operand("lowerBound", INTEGER_OR_INDEX)
            .operand("upperBound", INTEGER_OR_INDEX)
            .operand("step", INTEGER_OR_INDEX)
            .operands("initArgs", ANY)
            .optional_attr("unsignedCmp", AttrRule::Unit)
            .results("results", ANY)
            .same_type(&["lowerBound", "upperBound", "step"])
            .region("region", RegionShape::OneBlock, YIELD)
            .verify(verify::for_loop)
            .syntax(syntax::parse_for, syntax::print_for)
            .evaluate_all(eval::for_loop)
            .flows(|ir, op| flows::counted_loop(ir, op, "initArgs")),
        OpDef::new(OpKind::ScfWhile)
            .traits(Traits::PURE | Traits::REPEATS)
            .operands("inits", ANY)
            .results("results", ANY)
            .region("before", RegionShape::OneBlock, None)
            .region("after", RegionShape::OneBlock, None)
            .verify(verify::while_loop)
            .syntax(syntax::parse_while, syntax::print_while)
            .evaluate_all(eval::while_loop)
            .flows(flows::while_loop),
        OpDef::new(OpKind::ScfForall)
            .traits(LOOP | Traits::PARALLEL | Traits::SEGMENTED)
            .operands("dynamicLowerBound", INDEX)
            .operands("dynamicUpperBound", INDEX)
            .operands("dynamicStep", INDEX)
            .operands("outputs", RANKED_TENSOR)
            .attr("staticLowerBound", I64_ARRAY)
            .attr("staticUpperBound", I64_ARRAY)
            .attr("staticStep", I64_ARRAY)
            .optional_attr("mapping", MAPPING)
            .results("results", ANY)
            .region("region", RegionShape::OneBlock, Some(OpKind::ScfForallInParallel))
            .verify(verify::forall)
            .syntax(syntax::parse_forall, syntax::print_forall)
            .evaluate_all(eval::forall)
            .flows(flows::forall),
        OpDef::new(OpKind::ScfParallel)
            .traits(LOOP | Traits::PARALLEL | Traits::SEGMENTED)
            .operands("lowerBound", INDEX)
            .operands("upperBound", INDEX)
            .operands("step", INDEX)
            .operands("initVals", ANY)
            .results("results", ANY)
            .region("region", RegionShape::OneBlock, Some(OpKind::ScfReduce))
            .verify(verify::parallel)
            .syntax(syntax::parse_parallel, syntax::print_parallel)
            .evaluate_all(eval::parallel)
            .flows(flows::parallel),
    ]
}

fn terminators() -> [OpDef; 5] {
    use OpKind::{ScfExecuteRegion, ScfFor, ScfIf, ScfIndexSwitch, ScfWhile};
    let terminator =
        |kind, parents| OpDef::new(kind).traits(Traits::TERMINATOR | Traits::PURE).inside(parents);
    [
        terminator(OpKind::ScfYield, &[ScfExecuteRegion, ScfFor, ScfIf, ScfIndexSwitch, ScfWhile])
            .operands("results", ANY)
            .format("attr-dict ($results^ `:` type($results))?"),
        terminator(OpKind::ScfCondition, &[ScfWhile])
            .operand("condition", I1)
            .operands("args", ANY)
            .format("`(` $condition `)` attr-dict ($args^ `:` type($args))?"),
        terminator(OpKind::ScfForallInParallel, &[OpKind::ScfForall])
            .traits(Traits::GRAPH_REGIONS | Traits::NO_TERMINATOR)
            .region("region", RegionShape::OneBlock, None)
            .verify(verify::in_parallel)
            .format("$region attr-dict"),
        terminator(OpKind::ScfReduce, &[OpKind::ScfParallel])
            .traits(Traits::REPEATS)
            .operands("operands", ANY)
            .regions("reductions", RegionShape::OneBlock, None)
            .format("(`(` $operands^ `:` type($operands) `)`)? $reductions attr-dict"),
        terminator(OpKind::ScfReduceReturn, &[OpKind::ScfReduce])
            .operand("result", ANY)
            .format("$result attr-dict `:` type($result)"),
    ]
}
