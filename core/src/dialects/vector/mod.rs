//! The `vector` dialect.

mod dims;
mod eval;
mod eval_memory;
mod masked_memory;
mod products;
mod rearrange;
mod reduce;
mod syntax;
mod transfer;
mod verify;

pub(super) use eval_memory::{load_block, store_block};
pub use transfer::{Transfer, transfer_mask_type};

use crate::ops::attr_rules::{BOOL, I64_ARRAY, MAP, STRING};
use crate::ops::type_rules::{ANY, INDEX, RANKED_MEMREF, RANKED_TENSOR, VECTOR};
use crate::ops::{AttrRule, Effects, OpDef, RegionShape, TypeRule};
use crate::{Context, OpKind, Traits, Type};

use super::arith::with_fastmath;
use super::linalg::RANKED_STORAGE;
use super::memref::ALIGNMENT;

/// The cases of `#vector.kind`.
pub const COMBINING_KINDS: &[&str] = &[
    "add", "mul", "minui", "minsi", "maxui", "maxsi", "and", "or", "xor", "minnumf", "maxnumf", "minimumf",
    "maximumf",
];

const KIND: AttrRule = AttrRule::Enum { name: "vector.kind", cases: COMBINING_KINDS };
const PUNCTUATION: AttrRule = AttrRule::Enum {
    name: "vector.punctuation",
    cases: &["no_punctuation", "newline", "comma", "open", "close"],
};
const FLAGS: AttrRule = AttrRule::Where("an array of booleans", |cx, attr| {
    cx.as_array(attr).is_some_and(|flags| flags.iter().all(|&flag| cx.as_bool(flag).is_some()))
});

const BITS: TypeRule = TypeRule::new("a vector of i1", |cx, ty| is_vector_of(cx, ty, 0, |it| it == Type::I1));
const MASK: TypeRule =
    TypeRule::new("a vector of i1 of rank 1 or more", |cx, ty| is_vector_of(cx, ty, 1, |it| it == Type::I1));
const FLOATS: TypeRule =
    TypeRule::new("a vector of floats", |cx, ty| is_vector_of(cx, ty, 0, |it| cx.is_float(it)));
pub(super) const LANES: TypeRule =
    TypeRule::new("a vector of rank 1 or more", |cx, ty| is_vector_of(cx, ty, 1, |_| true));
const OFFSETS: TypeRule = TypeRule::new("a vector of integers or indices of rank 1 or more", |cx, ty| {
    is_vector_of(cx, ty, 1, |it| it == Type::INDEX || cx.is_integer(it))
});
const PRINTABLE: TypeRule =
    TypeRule::new("a number or a vector", |cx, ty| cx.is_scalar(ty) || cx.is_vector(ty));

pub(super) fn records() -> Vec<OpDef> {
    let others = [masked_memory::records(), products::records(), rearrange::records(), reduce::records()];
    on_values().into_iter().chain(on_storage()).chain(masks()).chain(others.into_iter().flatten()).collect()
}

fn is_vector_of(cx: &Context, ty: Type, least_rank: usize, accepts: impl Fn(Type) -> bool) -> bool {
    cx.as_vector(ty).is_some_and(|vector| vector.shape.len() >= least_rank && accepts(vector.element))
}

fn pure(kind: OpKind) -> OpDef {
    OpDef::new(kind).traits(Traits::PURE)
}

fn on_values() -> [OpDef; 6] {
    [
        pure(OpKind::VectorBroadcast)
            .operand("source", ANY)
            .result("vector", VECTOR)
            .format("$source attr-dict `:` type($source) `to` type($vector)")
            .verify(verify::broadcast).evaluate(eval::broadcast),
        pure(OpKind::VectorExtract)
            .operand("source", VECTOR)
            .operands("dynamic_position", INDEX)
            .attr("static_position", I64_ARRAY)
            .result("result", ANY)
            .format("$source `` mixed($dynamic_position, $static_position) attr-dict `:` type($result) `from` type($source)")
            .verify(verify::extract).evaluate(eval::extract),
        pure(OpKind::VectorInsert)
            .operand("valueToStore", ANY)
            .operand("dest", VECTOR)
            .operands("dynamic_position", INDEX)
            .attr("static_position", I64_ARRAY)
            .result("result", VECTOR)
            .same_type(&["dest", "result"])
            .format(
                "$valueToStore `,` $dest mixed($dynamic_position, $static_position) attr-dict \
                 `:` type($valueToStore) `into` type($dest)",
            )
            .verify(verify::insert).evaluate(eval::insert),
        pure(OpKind::VectorFma)
            .traits(Traits::ELEMENTWISE)
            .operand("lhs", FLOATS)
            .operand("rhs", FLOATS)
            .operand("acc", FLOATS)
            .result("result", FLOATS)
            .same_type(&["lhs", "rhs", "acc", "result"])
            .format("$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)").evaluate(eval::fma),
        with_fastmath(pure(OpKind::VectorReduction))
            .attr("kind", KIND)
            .operand("vector", VECTOR)
            .optional_operand("acc", ANY)

            .result("dest", ANY)
            .element_of("dest", "vector")
            .same_type(&["dest", "acc"])
            .format(
                "$kind `,` $vector (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict \
                 `:` type($vector) `into` type($dest)",
            )
            .verify(verify::reduction).evaluate(eval::reduction),
        OpDef::new(OpKind::VectorPrint)
            .optional_operand("source", PRINTABLE)
            .default_attr("punctuation", PUNCTUATION, |cx| cx.dialect_attr("vector.punctuation", "newline"))
            .optional_attr("stringLiteral", STRING)
            .syntax(syntax::parse_print, syntax::print_print)
            .verify(verify::print).evaluate_effect(eval::print),
    ]
}

fn on_storage() -> [OpDef; 5] {
    let transfer = |kind| {
        OpDef::new(kind)
            .traits(Traits::SEGMENTED)
            .attr("permutation_map", MAP)
            .attr("in_bounds", FLAGS)
            .syntax(syntax::parse_transfer, syntax::print_transfer)
            .verify(transfer::verify)
    };
    let contiguous = |record: OpDef, effects| {
        record
            .operand("base", RANKED_MEMREF)
            .operands("indices", INDEX)
            .effects("base", effects)
            .optional_attr("nontemporal", BOOL)
            .optional_attr("alignment", ALIGNMENT)
            .verify(verify::load_or_store)
    };
    [
        transfer(OpKind::VectorTransferRead).evaluate(eval_memory::transfer_read)
            .operand("base", RANKED_STORAGE)
            .operands("indices", INDEX)
            .operand("padding", ANY)
            .optional_operand("mask", MASK)
            .result("vector", VECTOR)
            .element_of("padding", "base")
            .effects("base", Effects::READ),
        transfer(OpKind::VectorTransferWrite).evaluate_all(eval_memory::transfer_write)
            .operand("valueToStore", VECTOR)
            .operand("base", RANKED_STORAGE)
            .operands("indices", INDEX)
            .optional_operand("mask", MASK)
            .optional_result("result", RANKED_TENSOR)
            .effects("base", Effects::WRITE),
        contiguous(OpDef::new(OpKind::VectorLoad), Effects::READ)
            .result("result", VECTOR)
            .format("$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)").evaluate(eval_memory::load),
        contiguous(OpDef::new(OpKind::VectorStore).operand("valueToStore", VECTOR), Effects::WRITE)
            .format("$valueToStore `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($valueToStore)").evaluate_effect(eval_memory::store),
        OpDef::new(OpKind::VectorGather)
            .operand("base", RANKED_STORAGE)
            .operands("offsets", INDEX)
            .operand("indices", OFFSETS)
            .operand("mask", MASK)
            .operand("pass_thru", LANES)
            .optional_attr("alignment", ALIGNMENT)
            .result("result", LANES)
            .same_type(&["pass_thru", "result"])
            .effects("base", Effects::READ)
            .format(
                "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` type($base) `,` \
                 type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)",
            )
            .verify(verify::gather).evaluate(eval_memory::gather),
    ]
}

fn masks() -> [OpDef; 4] {
    [
        pure(OpKind::VectorConstantMask)
            .attr("mask_dim_sizes", I64_ARRAY)
            .result("result", BITS)
            .format("$mask_dim_sizes attr-dict `:` type($result)")
            .verify(verify::constant_mask)
            .evaluate(eval::leading_mask),
        pure(OpKind::VectorCreateMask)
            .operands("operands", INDEX)
            .result("result", BITS)
            .format("$operands attr-dict `:` type($result)")
            .verify(verify::create_mask)
            .evaluate(eval::leading_mask),
        pure(OpKind::VectorMask)
            .operand("mask", MASK)
            .optional_operand("passthru", ANY)
            .results("results", ANY)
            .region("maskRegion", RegionShape::OneBlock, Some(OpKind::VectorYield))
            .syntax(syntax::parse_mask, syntax::print_mask)
            .verify(verify::mask)
            .evaluate_all(eval::mask),
        pure(OpKind::VectorYield)
            .traits(Traits::TERMINATOR)
            .operands("operands", ANY)
            .format("attr-dict ($operands^ `:` type($operands))?"),
    ]
}
