//! The `linalg` dialect.
//!
//! Every structured op has its body as a region, also where custom syntax leaves it out, so the verifier, the
//! interpreter and passes treat them all alike through [`Structured`].

mod body;
mod build;
mod contraction;
mod eval;
mod named;
mod relayout;
mod structured;
mod syntax;
mod verify;

pub use body::{FUNCTIONS, Formula};
pub use build::{NewStructured, iterators_attr, maps_attr};
pub use named::{Named, Nest};
pub use relayout::Tiling;
pub use structured::{IteratorKind, Iterators, Structured, body_type, is_structured, looped_shape};
pub use syntax::has_implied_body;
pub(crate) use verify::destinations as verify_destinations;

use crate::ops::attr_rules::{I64, I64_ARRAY, STRING};
use crate::ops::type_rules::{ANY, INDEX, RANKED_TENSOR, SHAPED, TENSOR};
use crate::ops::{AttrRule, Effects, OpDef, RegionShape, TypeRule};
use crate::{Ir, Op, OpKind, Traits, Type};

pub(crate) const RANKED_STORAGE: TypeRule =
    TypeRule::new("a ranked tensor or memref", |cx, ty| !cx.is_vector(ty) && cx.rank(ty).is_some());

/// A cache of the implied maps that upstream leaves on named ops, and drops from their custom syntax.
const MEMOIZED_MAPS: &str = "linalg.memoized_indexing_maps";

const MAPS: AttrRule = AttrRule::Where("an array of affine maps", |cx, attr| {
    cx.as_array(attr).is_some_and(|maps| maps.iter().all(|&map| cx.as_map(map).is_some()))
});
const ITERATORS: AttrRule = AttrRule::Where("an array of iterator types", |cx, attr| {
    cx.as_array(attr)
        .is_some_and(|kinds| kinds.iter().all(|&kind| IteratorKind::from_attr(cx, kind).is_some()))
});
const STEPS: AttrRule = AttrRule::Where("dense elements of i64", |cx, attr| {
    cx.as_dense(attr).is_some_and(|steps| cx.element_type(steps.ty()) == Some(Type::I64))
});
const CAST: AttrRule = AttrRule::Enum { name: "linalg.type_fn", cases: &["cast_signed", "cast_unsigned"] };
const FUNCTION: AttrRule = AttrRule::Enum { name: "linalg.elementwise_kind", cases: FUNCTIONS };
const UPDATED: Effects = Effects::READ.union(Effects::WRITE);

pub(super) fn records() -> Vec<OpDef> {
    use OpKind::*;
    let mut records = vec![
        segmented(LinalgGeneric)
            .argument_names(|ir, op, position| Some(argument_name(ir, op, position, "out").into()))
            .attr("indexing_maps", MAPS)
            .attr("iterator_types", ITERATORS)
            .optional_attr("doc", STRING)
            .optional_attr("library_call", STRING)
            .syntax(syntax::parse_generic, syntax::print_generic),
        segmented(LinalgContract).attr("indexing_maps", MAPS).optional_attr("cast", CAST),
        segmented(LinalgElementwise).attr("kind", FUNCTION).optional_attr("indexing_maps", MAPS),
        terse(LinalgMap, "mapper", "mapped")
            .operands("inputs", RANKED_STORAGE)
            .operand("init", RANKED_STORAGE)
            .results("result", TENSOR)
            .effects("inputs", Effects::READ)
            .effects("init", UPDATED),
        terse(LinalgReduce, "combiner", "reduced")
            .operands("inputs", RANKED_STORAGE)
            .operands("inits", RANKED_STORAGE)
            .results("results", TENSOR)
            .attr("dimensions", I64_ARRAY)
            .effects("inputs", Effects::READ)
            .effects("inits", UPDATED),
        rearranging(LinalgTranspose, "permutation", "transposed"),
        rearranging(LinalgBroadcast, "dimensions", "broadcasted"),
        OpDef::new(LinalgYield)
            .traits(Traits::PURE | Traits::TERMINATOR)
            .operands("values", ANY)
            .format("$values attr-dict (`:` type($values)^)?")
            .verify(verify::in_body),
        OpDef::new(LinalgIndex)
            .traits(Traits::PURE)
            .attr("dim", I64)
            .result("result", INDEX)
            .format("$dim attr-dict `:` type($result)")
            .verify(verify::index)
            .evaluate_all(eval::index),
        softmax(),
        pack(),
        unpack(),
    ];
    records.extend(OpKind::ALL.iter().filter(|&&kind| Named::of(kind).is_some()).map(|&kind| named(kind)));
    records
}

/// Whether the op has the attributes `strides` and `dilations`.
pub fn has_steps(kind: OpKind) -> bool {
    !matches!(kind, OpKind::LinalgConv1d | OpKind::LinalgConv2d | OpKind::LinalgConv3d)
        && Named::of(kind).and_then(|named| named.nest).is_some_and(|nest| nest.window_count() > 0)
}

fn structured(kind: OpKind, region: &'static str) -> OpDef {
    OpDef::new(kind)
        .traits(Traits::REPEATS)
        .region(region, RegionShape::OneBlock, None)
        .verify(verify::structured)
        .evaluate_all(eval::structured)
}

fn segmented(kind: OpKind) -> OpDef {
    structured(kind, "region")
        .traits(Traits::SEGMENTED)
        .operands("inputs", ANY)
        .operands("outputs", SHAPED)
        .results("result_tensors", RANKED_TENSOR)
        .effects("inputs", Effects::READ)
        .effects("outputs", UPDATED)
        .syntax(syntax::parse_named, syntax::print_named)
}

fn named(kind: OpKind) -> OpDef {
    let record = segmented(kind);
    match kind {
        OpKind::LinalgMatmul | OpKind::LinalgBatchMatmul | OpKind::LinalgBatchReduceMatmul => {
            record.optional_attr("indexing_maps", MAPS).optional_attr("cast", CAST)
        }
        OpKind::LinalgCopy => record.optional_attr("cast", CAST),
        _ if has_steps(kind) => record.optional_attr("strides", STEPS).optional_attr("dilations", STEPS),
        _ => record,
    }
}

fn terse(kind: OpKind, region: &'static str, result_name: &'static str) -> OpDef {
    structured(kind, region)
        .syntax(syntax::parse_terse, syntax::print_terse)
        .result_name(result_name)
        .argument_names(|ir, op, position| Some(argument_name(ir, op, position, "init").into()))
}

fn argument_name(ir: &Ir, op: Op, position: usize, output_name: &'static str) -> &'static str {
    let input_count = ir.operand_groups(op).next().map_or(0, |(_, range)| range.len());
    if position < input_count { "in" } else { output_name }
}

fn rearranging(kind: OpKind, dimensions: &'static str, result_name: &'static str) -> OpDef {
    terse(kind, "region", result_name)
        .operand("input", RANKED_STORAGE)
        .operand("init", RANKED_STORAGE)
        .results("result", TENSOR)
        .attr(dimensions, I64_ARRAY)
        .effects("input", Effects::READ)
        .effects("init", Effects::WRITE)
}

fn softmax() -> OpDef {
    OpDef::new(OpKind::LinalgSoftmax)
        .operand("input", SHAPED)
        .operand("output", SHAPED)
        .attr("dimension", I64)
        .results("result", RANKED_TENSOR)
        .effects("input", Effects::READ)
        .effects("output", UPDATED)
        .format(
            "attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)` \
             `outs` `(` $output `:` type($output) `)` (`->` type($result)^)?",
        )
        .verify(verify::softmax)
        .evaluate_all(eval::softmax)
}

fn relayout(kind: OpKind) -> OpDef {
    OpDef::new(kind)
        .traits(Traits::PURE)
        .operand("source", RANKED_TENSOR)
        .operand("dest", RANKED_TENSOR)
        .optional_attr("outer_dims_perm", I64_ARRAY)
        .attr("inner_dims_pos", I64_ARRAY)
        .attr("static_inner_tiles", I64_ARRAY)
        .result("result", RANKED_TENSOR)
        .same_type(&["dest", "result"])
        .verify(relayout::verify)
}

fn pack() -> OpDef {
    relayout(OpKind::LinalgPack)
        .result_name("pack")
        .evaluate(eval::pack)
        .traits(Traits::SEGMENTED)
        .optional_operand("padding_value", ANY)
        .operands("inner_tiles", INDEX)
        .format(
            "$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)? \
             (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos \
             `inner_tiles` `=` mixed($inner_tiles, $static_inner_tiles) \
             `into` $dest attr-dict `:` type($source) `->` type($dest)",
        )
}

fn unpack() -> OpDef {
    relayout(OpKind::LinalgUnpack)
        .result_name("unpack")
        .evaluate(eval::unpack)
        .operands("inner_tiles", INDEX)
        .format(
            "$source (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos \
         `inner_tiles` `=` mixed($inner_tiles, $static_inner_tiles) \
         `into` $dest attr-dict `:` type($source) `->` type($dest)",
        )
}
