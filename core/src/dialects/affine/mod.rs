//! The `affine` dialect: loops, conditions and accesses whose indices are affine maps of their operands.

mod eval;
mod parallel;
mod syntax;
mod validity;
mod verify;

pub use parallel::{ParallelBounds, parallel_steps, reductions};
pub use validity::Validity;
pub(super) use {eval::apply, syntax::print_subscripts};

use super::memref::prefetch;
use super::scf::{self, LOOP, flows};
use super::vector::LANES;
use crate::affine::{AffineMap, IntegerSet};
use crate::ops::attr_rules::{I64_ARRAY, MAP};
use crate::ops::type_rules::{ANY, INDEX, RANKED_MEMREF};
use crate::ops::{AttrRule, Effects, OpDef, RegionShape};
use crate::{AttrData, Ir, Op, OpKind, Traits, Type};

/// The affine map in the attribute `name` of `op`; empty if there is none.
pub fn map<'ir>(ir: &'ir Ir, op: Op, name: &str) -> &'ir AffineMap {
    const EMPTY: &AffineMap = &AffineMap { dims: 0, symbols: 0, results: Vec::new() };
    ir.attr(op, name).and_then(|attr| ir.as_map(attr)).unwrap_or(EMPTY)
}

/// The set that an `affine.if` tests.
pub fn condition(ir: &Ir, op: Op) -> Option<&IntegerSet> {
    if let AttrData::Set(set) = ir.attr_data(ir.attr(op, "condition")?) { Some(set) } else { None }
}

/// The attribute and operand group of the lower and of the upper bound of an `affine.for`.
const FOR_BOUNDS: [(&str, &str); 2] =
    [("lowerBoundMap", "lowerBoundOperands"), ("upperBoundMap", "upperBoundOperands")];

const YIELD: Option<OpKind> = Some(OpKind::AffineYield);
const SET: AttrRule =
    AttrRule::Where("an integer set", |cx, attr| matches!(cx.attr_data(attr), AttrData::Set(_)));

pub(super) fn records() -> Vec<OpDef> {
    index_arithmetic().into_iter().chain(accesses()).chain(control_flow()).collect()
}

fn index_arithmetic() -> [OpDef; 5] {
    let mapping = |kind, group| {
        OpDef::new(kind)
            .traits(Traits::PURE)
            .attr("map", MAP)
            .operands(group, INDEX)
            .result("result", INDEX)
            .evaluate(eval::extremum)
            .syntax(syntax::parse_mapping, syntax::print_mapping)
    };
    [
        mapping(OpKind::AffineApply, "mapOperands").verify(verify::apply),
        mapping(OpKind::AffineMin, "operands").verify(verify::extremum),
        mapping(OpKind::AffineMax, "operands").verify(verify::extremum),
        OpDef::new(OpKind::AffineDelinearizeIndex)
            .traits(Traits::PURE)
            .operand("linear_index", INDEX)
            .operands("dynamic_basis", INDEX)
            .attr("static_basis", I64_ARRAY)
            .results("multi_index", INDEX)
            .verify(verify::delinearize)
            .evaluate_all(eval::delinearize)
            .format("$linear_index `into` mixed-parens($dynamic_basis, $static_basis) attr-dict `:` type($multi_index)"),
        OpDef::new(OpKind::AffineLinearizeIndex)
            .traits(Traits::PURE | Traits::SEGMENTED)
            .operands("multi_index", INDEX)
            .operands("dynamic_basis", INDEX)
            .attr("static_basis", I64_ARRAY)
            // MLIR's generic form spells its absence as `false`.
            .default_attr("disjoint", AttrRule::Unit, |cx| cx.bool_attr(false))
            .result("linear_index", INDEX)
            .verify(verify::linearize)
            .evaluate(eval::linearize)
            .format(
                "(`disjoint` $disjoint^)? ` ` `[` $multi_index `]` `by` \
                 mixed-parens($dynamic_basis, $static_basis) attr-dict `:` type($linear_index)",
            ),
    ]
}

/// The DMA ops are with those of `memref`.
fn accesses() -> [OpDef; 5] {
    let access = |def: OpDef, effects| {
        def.operand("memref", RANKED_MEMREF)
            .effects("memref", effects)
            .operands("indices", INDEX)
            .attr("map", MAP)
            .verify(verify::access)
            .syntax(syntax::parse_access, syntax::print_access)
    };
    [
        access(OpDef::new(OpKind::AffineLoad).result("result", ANY), Effects::READ)
            .element_of("result", "memref")
            .evaluate(eval::load),
        access(OpDef::new(OpKind::AffineStore).operand("value", ANY), Effects::WRITE)
            .effects("value", Effects::STORED)
            .element_of("value", "memref")
            .evaluate_effect(eval::store),
        access(OpDef::new(OpKind::AffineVectorLoad).result("result", LANES), Effects::READ)
            .verify(verify::vector_access)
            .evaluate(eval::vector_load),
        access(OpDef::new(OpKind::AffineVectorStore).operand("value", LANES), Effects::WRITE)
            .verify(verify::vector_access)
            .evaluate_effect(eval::vector_store),
        (prefetch::hinted(OpKind::AffinePrefetch).attr("map", MAP))
            .verify(verify::access)
            .syntax(syntax::parse_access, syntax::print_access),
    ]
}

fn control_flow() -> [OpDef; 4] {
    [
        OpDef::new(OpKind::AffineFor)
            .traits(LOOP | Traits::SEGMENTED)
            .operands("lowerBoundOperands", INDEX)
            .operands("upperBoundOperands", INDEX)
            .operands("inits", ANY)
            .attr("lowerBoundMap", MAP)
            .attr("upperBoundMap", MAP)
            .attr("step", AttrRule::Integer(Type::INDEX))
            .results("results", ANY)
            .region("region", RegionShape::OneBlock, YIELD)
            .verify(verify::for_loop)
            .syntax(syntax::parse_for, syntax::print_for)
            .evaluate_all(eval::for_loop)
            .flows(|ir, op| flows::counted_loop(ir, op, "inits")),
        OpDef::new(OpKind::AffineIf)
            .traits(Traits::PURE)
            .operands("operands", INDEX)
            .attr("condition", SET)
            .results("results", ANY)
            .region("thenRegion", RegionShape::OneBlock, YIELD)
            .region("elseRegion", RegionShape::AtMostOneBlock, YIELD)
            .verify(scf::verify::has_else_for_results)
            .syntax(syntax::parse_if, syntax::print_if)
            .evaluate_all(eval::if_else)
            .flows(flows::alternatives),
        OpDef::new(OpKind::AffineParallel)
            .traits(LOOP | Traits::PARALLEL)
            .attr("reductions", parallel::REDUCTION_LIST)
            .attr("lowerBoundsMap", MAP)
            .attr("lowerBoundsGroups", parallel::GROUP_SIZES)
            .attr("upperBoundsMap", MAP)
            .attr("upperBoundsGroups", parallel::GROUP_SIZES)
            .attr("steps", parallel::STEP_LIST)
            .operands("mapOperands", INDEX)
            .results("results", ANY)
            .region("region", RegionShape::OneBlock, YIELD)
            .verify(verify::parallel)
            .syntax(syntax::parse_parallel, syntax::print_parallel)
            .evaluate_all(eval::parallel)
            .flows(parallel::flows),
        OpDef::new(OpKind::AffineYield)
            .traits(Traits::TERMINATOR | Traits::PURE)
            .inside(&[OpKind::AffineFor, OpKind::AffineIf, OpKind::AffineParallel])
            .operands("operands", ANY)
            .format("attr-dict ($operands^ `:` type($operands))?"),
    ]
}
