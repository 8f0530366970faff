//! The `tensor` dialect.

mod eval;
mod verify;

pub use super::shaped::reassociation::{collapsed_shape, reassociation, reassociation_attr};
pub use super::shaped::slices::dropped_dims;
pub use verify::gathered_shape;

use super::shaped::reassociation::{collapse, expand};
use super::shaped::slices::{require_slice, with_slice};
use super::shaped::{self, conversion, operand_type, require_dynamic_sizes, require_indices, result_type};
use crate::ops::attr_rules::{I64, I64_ARRAY};
use crate::ops::type_rules::{ANY, INDEX, INTEGER_OR_INDEX, RANKED_TENSOR, TENSOR};
use crate::ops::{AttrRule, OpDef, RegionShape, TypeRule};
use crate::{OpKind, Traits};

const STATIC_TENSOR: TypeRule =
    TypeRule::new("a tensor of static shape", |cx, ty| cx.is_tensor(ty) && cx.has_static_shape(ty));
const NUMBERS: TypeRule = TypeRule::new("a tensor of integers or floats", |cx, ty| {
    cx.as_tensor(ty).is_some_and(|tensor| cx.is_integer(tensor.element) || cx.is_float(tensor.element))
});
const COORDINATES: TypeRule = TypeRule::new("a ranked tensor of signless integers or indices", |cx, ty| {
    (RANKED_TENSOR.accepts)(cx, ty) && (INTEGER_OR_INDEX.accepts)(cx, cx.element_or_self(ty))
});

pub(super) fn records() -> Vec<OpDef> {
    [sources(), bodies(), reshapes(), accesses(), slices()].into_iter().flatten().collect()
}

fn pure(kind: OpKind) -> OpDef {
    OpDef::new(kind).traits(Traits::PURE)
}

/// Ops that make a new tensor.
fn sources() -> Vec<OpDef> {
    vec![
        (pure(OpKind::TensorEmpty).operands("dynamicSizes", INDEX).result("result", RANKED_TENSOR))
            .format("`(` $dynamicSizes `)` attr-dict `:` type($result)")
            .evaluate(eval::empty)
            .verify(|ir, op| require_dynamic_sizes(ir, op, "dynamicSizes")),
        (pure(OpKind::TensorFromElements).operands("elements", ANY).result("result", STATIC_TENSOR))
            .element_of("elements", "result")
            .format("$elements attr-dict `:` type($result)")
            .verify(verify::from_elements)
            .evaluate(eval::from_elements)
            .result_name("from_elements"),
        (pure(OpKind::TensorSplat).operand("input", ANY).operands("dynamicSizes", INDEX))
            .result("aggregate", RANKED_TENSOR)
            .element_of("input", "aggregate")
            .format("$input (`[` $dynamicSizes^ `]`)? attr-dict `:` type($aggregate)")
            .evaluate(eval::splat)
            .result_name("splat")
            .verify(|ir, op| require_dynamic_sizes(ir, op, "dynamicSizes")),
        (pure(OpKind::TensorConcat).operands("inputs", RANKED_TENSOR).result("result", RANKED_TENSOR))
            .attr("dim", I64)
            .format("`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)")
            .verify(verify::concat)
            .evaluate(eval::concat)
            .result_name("concat"),
    ]
}

/// Ops whose region gives one element for each index.
fn bodies() -> Vec<OpDef> {
    let with_body = |kind, name| {
        let region = pure(kind).region(name, RegionShape::OneBlock, Some(OpKind::TensorYield));
        region.traits(Traits::REPEATS).result("result", RANKED_TENSOR)
    };
    vec![
        (with_body(OpKind::TensorGenerate, "body").operands("dynamicExtents", INDEX))
            .format("$dynamicExtents $body attr-dict `:` type($result)")
            .verify(verify::generate)
            .evaluate(eval::generate)
            .result_name("generated"),
        (with_body(OpKind::TensorPad, "region").traits(Traits::SEGMENTED))
            .operand("source", RANKED_TENSOR)
            .operands("low", INDEX)
            .operands("high", INDEX)
            .attr("static_low", I64_ARRAY)
            .attr("static_high", I64_ARRAY)
            .optional_attr("nofold", AttrRule::Unit)
            .format(
                "$source (`nofold` $nofold^)? `low` `` mixed($low, $static_low) `high` `` \
                 mixed($high, $static_high) $region attr-dict `:` type($source) `to` type($result)",
            )
            .verify(verify::pad)
            .evaluate(eval::pad)
            .result_name("padded"),
        (pure(OpKind::TensorYield).traits(Traits::TERMINATOR).operand("value", ANY))
            .inside(&[OpKind::TensorGenerate, OpKind::TensorPad])
            .format("$value attr-dict `:` type($value)"),
    ]
}

/// Ops that keep the elements and change the type.
fn reshapes() -> Vec<OpDef> {
    vec![
        conversion(OpKind::TensorCast, TENSOR).verify(verify::cast).result_name("cast"),
        conversion(OpKind::TensorBitcast, NUMBERS).verify(verify::bitcast),
        shaped::reshape(OpKind::TensorReshape, TENSOR).verify(verify::reshape).evaluate(eval::reshape),
        collapse(OpKind::TensorCollapseShape, RANKED_TENSOR)
            .verify(verify::collapse_shape)
            .evaluate(eval::collapse_shape)
            .result_name("collapsed"),
        expand(OpKind::TensorExpandShape, RANKED_TENSOR)
            .verify(verify::expand_shape)
            .evaluate(eval::expand_shape)
            .result_name("expanded"),
    ]
}

fn accesses() -> Vec<OpDef> {
    let coordinates = |record: OpDef, dims| {
        let record = record.operand("indices", COORDINATES).result("result", RANKED_TENSOR);
        record.attr(dims, I64_ARRAY).optional_attr("unique", AttrRule::Unit)
    };
    let from_source = |kind| pure(kind).operand("source", RANKED_TENSOR);
    vec![
        shaped::dim(OpKind::TensorDim, TENSOR),
        (pure(OpKind::TensorRank).operand("tensor", TENSOR).result("result", INDEX))
            .format("$tensor attr-dict `:` type($tensor)")
            .evaluate(shaped::eval::rank)
            .result_name("rank"),
        (pure(OpKind::TensorExtract).operand("tensor", RANKED_TENSOR).operands("indices", INDEX))
            .result("result", ANY)
            .element_of("result", "tensor")
            .format("$tensor `[` $indices `]` attr-dict `:` type($tensor)")
            .verify(|ir, op| require_indices(ir, op, 0))
            .evaluate(eval::extract)
            .result_name("extracted"),
        (pure(OpKind::TensorInsert).operand("scalar", ANY).operand("dest", RANKED_TENSOR))
            .operands("indices", INDEX)
            .result("result", RANKED_TENSOR)
            .same_type(&["dest", "result"])
            .element_of("scalar", "dest")
            .format("$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)")
            .verify(|ir, op| require_indices(ir, op, 1))
            .evaluate(eval::insert)
            .result_name("inserted"),
        coordinates(from_source(OpKind::TensorGather), "gather_dims")
            .format(
                "$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)? \
                 attr-dict `:` functional-type(operands, results)",
            )
            .verify(verify::gather)
            .evaluate(eval::gather)
            .result_name("gather"),
        coordinates(from_source(OpKind::TensorScatter).operand("dest", RANKED_TENSOR), "scatter_dims")
            .format(
                "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` \
                 (`unique` $unique^)? attr-dict `:` functional-type(operands, results)",
            )
            .verify(verify::scatter)
            .evaluate(eval::scatter)
            .result_name("scatter"),
    ]
}

fn slices() -> Vec<OpDef> {
    let insertion = |record: OpDef| {
        with_slice(record.operand("source", RANKED_TENSOR).operand("dest", RANKED_TENSOR))
            .format(
                "$source `into` $dest `` mixed($offsets, $static_offsets) mixed($sizes, $static_sizes) \
                 mixed($strides, $static_strides) attr-dict `:` type($source) `into` type($dest)",
            )
            .verify(|ir, op| require_slice(ir, op, operand_type(ir, op, 1), operand_type(ir, op, 0)))
    };
    vec![
        with_slice(pure(OpKind::TensorExtractSlice).operand("source", RANKED_TENSOR))
            .result("result", RANKED_TENSOR)
            .format(shaped::slices::EXTRACTION_FORMAT)
            .verify(|ir, op| require_slice(ir, op, operand_type(ir, op, 0), result_type(ir, op)))
            .evaluate(eval::extract_slice)
            .result_name("extracted_slice"),
        (insertion(pure(OpKind::TensorInsertSlice)).result("result", RANKED_TENSOR))
            .evaluate(eval::insert_slice)
            .result_name("inserted_slice")
            .same_type(&["dest", "result"]),
        insertion(OpDef::new(OpKind::TensorParallelInsertSlice)).inside(&[OpKind::ScfForallInParallel]),
    ]
}
