//! The `memref` dialect.

mod atomic_region;
pub(super) mod dma;
mod eval;
pub(super) mod prefetch;
mod syntax;
mod verify;
mod view_types;

use smallvec::smallvec;

pub use super::shaped::slices::dropped_dims;
pub(super) use syntax::{parse_scope, print_scope};
pub use verify::layout_symbol_count;
pub use view_types::{
    collapsed_type, contents_type, expanded_type, has_identity_layout, is_surely_collapsible, subview_type,
};

use super::shaped::reassociation::{collapse, expand};
use super::shaped::slices::{EXTRACTION_FORMAT, with_slice};
use super::shaped::{self, conversion, require_indices};
use crate::ops::attr_rules::{ANY_ATTR, BOOL, FLAT_SYMBOL_REF, I64, MAP, STRING};
use crate::ops::type_rules::{ANY, INDEX, MEMREF, RANKED_MEMREF, STRIDED_MEMREF};
use crate::ops::{AttrRule, Effects, Flow, Flows, OpDef, RegionShape, TypeRule};
use crate::{Ir, Op, OpKind, Traits, Type};

/// The kinds of `memref.atomic_rmw`, in the order of their numbers.
pub const ATOMIC_KINDS: &[&str] = &[
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf", "mins",
    "minu", "mulf", "muli", "ori", "xori",
];

/// The `arith` op that combines two values for this number in [`ATOMIC_KINDS`]; `None` for `assign`.
pub fn atomic_kind(number: i64) -> Option<OpKind> {
    let name = *ATOMIC_KINDS.get(usize::try_from(number).ok()?)?;
    let suffix = if name.ends_with(['s', 'u']) { "i" } else { "" };
    OpKind::from_name(&format!("arith.{name}{suffix}"))
}

const STATIC_MEMREF: TypeRule =
    TypeRule::new("a memref of static shape", |cx, ty| cx.is_memref(ty) && cx.has_static_shape(ty));
const LINEAR_MEMREF: TypeRule = TypeRule::new("a memref of rank 1 with the identity layout", |cx, ty| {
    has_identity_layout(cx, ty) && cx.rank(ty) == Some(1)
});
const NUMBER: TypeRule =
    TypeRule::new("a signless integer or a float", |cx, ty| cx.is_signless_integer(ty) || cx.is_float(ty));
pub(super) const ALIGNMENT: AttrRule = AttrRule::Where("an i64 that is a power of two", |cx, attr| {
    I64.accepts(cx, attr) && cx.as_integer(attr).is_some_and(verify::is_power_of_two)
});

pub(super) fn records() -> Vec<OpDef> {
    [
        lifetimes(),
        scopes(),
        globals(),
        accesses(),
        queries(),
        casts(),
        views(),
        dma::records(),
        atomic_region::records(),
        vec![prefetch::record()],
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn pure(kind: OpKind) -> OpDef {
    OpDef::new(kind).traits(Traits::PURE)
}

fn lifetimes() -> Vec<OpDef> {
    let allocation = |kind, effects| {
        (OpDef::new(kind).traits(Traits::SEGMENTED))
            .operands("dynamicSizes", INDEX)
            .operands("symbolOperands", INDEX)
            .optional_attr("alignment", ALIGNMENT)
            .result("memref", RANKED_MEMREF)
            .effects("memref", effects)
            .format("`(` $dynamicSizes `)` (`` `[` $symbolOperands^ `]`)? attr-dict `:` type($memref)")
            .evaluate(eval::allocate)
    };
    vec![
        allocation(OpKind::MemRefAlloc, Effects::ALLOCATE).verify(verify::alloc).result_name("alloc"),
        allocation(OpKind::MemRefAlloca, Effects::ALLOCATE_STACK)
            .verify(verify::alloca)
            .result_name("alloca"),
        (OpDef::new(OpKind::MemRefRealloc).operand("source", LINEAR_MEMREF))
            .optional_operand("dynamicResultSize", INDEX)
            .optional_attr("alignment", ALIGNMENT)
            .result("result", LINEAR_MEMREF)
            .effects("source", Effects::READ | Effects::FREE)
            .effects("result", Effects::ALLOCATE)
            .format("$source (`(` $dynamicResultSize^ `)`)? attr-dict `:` type($source) `to` type($result)")
            .verify(verify::realloc)
            .evaluate(eval::realloc),
        (OpDef::new(OpKind::MemRefDealloc).operand("memref", MEMREF).effects("memref", Effects::FREE))
            .evaluate_effect(eval::dealloc)
            .format("$memref attr-dict `:` type($memref)"),
    ]
}

fn scopes() -> Vec<OpDef> {
    vec![
        (pure(OpKind::MemRefAllocaScope).traits(Traits::ALLOCATION_SCOPE).results("results", ANY))
            .region("bodyRegion", RegionShape::OneBlock, Some(OpKind::MemRefAllocaScopeReturn))
            .syntax(syntax::parse_scope, syntax::print_scope)
            .flows(scope_flows)
            .evaluate_all(|machine, op| machine.run_region(op, 0, [])),
        (pure(OpKind::MemRefAllocaScopeReturn).traits(Traits::TERMINATOR).operands("results", ANY))
            .inside(&[OpKind::MemRefAllocaScope])
            .format("attr-dict ($results^ `:` type($results))?"),
    ]
}

fn scope_flows(ir: &Ir, scope: Op) -> Flows {
    let Some((body, exit)) = ir.body(scope).and_then(|body| Some((body, ir.last_op(body)?))) else {
        return Flows::new();
    };
    smallvec![
        Flow::to_block(ir, scope, 0..0, body, 0),
        Flow::to_results(ir, exit, 0..ir.operands(exit).len(), scope)
    ]
}

fn globals() -> Vec<OpDef> {
    vec![
        (OpDef::new(OpKind::MemRefGlobal).traits(Traits::SYMBOL))
            .attr("sym_name", AttrRule::SymbolName)
            .optional_attr("sym_visibility", STRING)
            .attr("type", AttrRule::Type(STATIC_MEMREF))
            .optional_attr("initial_value", ANY_ATTR)
            .optional_attr("constant", AttrRule::Unit)
            .optional_attr("alignment", ALIGNMENT)
.format("($sym_visibility^)? (`constant` $constant^)? $sym_name `:` custom<Contents>($type, $initial_value) attr-dict")
.directive("Contents", syntax::parse_global_contents, syntax::print_global_contents)
            .verify(verify::global)
            .evaluate_effect(|_, _| Ok(())),
        (pure(OpKind::MemRefGetGlobal).attr("name", FLAT_SYMBOL_REF).result("result", STATIC_MEMREF))
            .format("$name `:` type($result) attr-dict")
            .verify_symbols(verify::get_global)
            .evaluate(eval::get_global),
    ]
}

fn accesses() -> Vec<OpDef> {
    let at_indices = |record: OpDef, effects| {
        record.operand("memref", RANKED_MEMREF).operands("indices", INDEX).effects("memref", effects)
    };
    let hinted =
        |record: OpDef| record.optional_attr("nontemporal", BOOL).optional_attr("alignment", ALIGNMENT);
    vec![
        (hinted(at_indices(OpDef::new(OpKind::MemRefLoad), Effects::READ)).result("result", ANY))
            .element_of("result", "memref")
            .format("$memref `[` $indices `]` attr-dict `:` type($memref)")
            .verify(|ir, op| require_indices(ir, op, 0))
            .evaluate(eval::load),
        hinted(at_indices(OpDef::new(OpKind::MemRefStore).operand("value", ANY), Effects::WRITE))
            .effects("value", Effects::STORED)
            .element_of("value", "memref")
            .format("$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)")
            .verify(|ir, op| require_indices(ir, op, 1))
            .evaluate_effect(eval::store),
        at_indices(
            OpDef::new(OpKind::MemRefAtomicRmw).operand("value", NUMBER),
            Effects::READ | Effects::WRITE,
        )
        .attr("kind", AttrRule::IntegerEnum(ATOMIC_KINDS))
        .result("result", NUMBER)
        .same_type(&["value", "result"])
        .element_of("value", "memref")
        .format(
            "$kind $value `,` $memref `[` $indices `]` attr-dict \
                 `:` `(` type($value) `,` type($memref) `)` `->` type($result)",
        )
        .verify(verify::atomic_rmw)
        .evaluate(eval::atomic_rmw),
        (OpDef::new(OpKind::MemRefCopy).operand("source", MEMREF).operand("target", MEMREF))
            .effects("source", Effects::READ)
            .effects("target", Effects::WRITE)
            .format("$source `,` $target attr-dict `:` type($source) `to` type($target)")
            .verify(verify::copy)
            .evaluate_effect(eval::copy),
    ]
}

/// Ops that read a memref's descriptor and none of its elements.
fn queries() -> Vec<OpDef> {
    let extraction = |kind, source| {
        pure(kind).operand("source", source).format("$source `:` type($source) `->` type(results) attr-dict")
    };
    vec![
        shaped::dim(OpKind::MemRefDim, MEMREF),
        (pure(OpKind::MemRefRank).operand("memref", MEMREF).result("result", INDEX))
            .effects("memref", Effects::INSPECTED)
            .evaluate(shaped::eval::rank)
            .result_name("rank")
            .format("$memref attr-dict `:` type($memref)"),
        extraction(OpKind::MemRefExtractAlignedPointerAsIndex, MEMREF)
            .effects("source", Effects::EXPOSED)
            .result("aligned_pointer", INDEX)
            .evaluate(eval::aligned_pointer)
            .result_name("intptr"),
        (extraction(OpKind::MemRefExtractStridedMetadata, STRIDED_MEMREF).effects("source", Effects::VIEWED))
            .result("base_buffer", STRIDED_MEMREF)
            .result("offset", INDEX)
            .results("sizes", INDEX)
            .results("strides", INDEX)
            .verify(verify::extract_strided_metadata)
            .evaluate_all(eval::strided_metadata)
            .result_names(syntax::group_name),
    ]
}

/// Views that keep each element at its indices.
fn casts() -> Vec<OpDef> {
    let cast = |kind| conversion(kind, MEMREF).effects("source", Effects::VIEWED);
    vec![
        cast(OpKind::MemRefCast).verify(verify::cast).result_name("cast"),
        cast(OpKind::MemRefMemorySpaceCast).verify(verify::memory_space_cast).result_name("memspacecast"),
        (pure(OpKind::MemRefAssumeAlignment)
            .operand("memref", RANKED_MEMREF)
            .result("result", RANKED_MEMREF))
        .attr("alignment", AttrRule::Integer(Type::I32))
        .same_type(&["memref", "result"])
        .effects("memref", Effects::VIEWED)
        .format("$memref `,` $alignment attr-dict `:` type($memref)")
        .verify(verify::assume_alignment)
        .result_name("assume_align")
        .evaluate(eval::assume_alignment),
        (pure(OpKind::MemRefDistinctObjects)
            .operands("operands", RANKED_MEMREF)
            .results("results", RANKED_MEMREF))
        .effects("operands", Effects::VIEWED)
        .syntax(syntax::parse_distinct_objects, syntax::print_distinct_objects)
        .verify(verify::distinct_objects)
        .evaluate_all(|machine, op| Ok(machine.get_all(machine.ir.operands(op)))),
    ]
}

fn views() -> Vec<OpDef> {
    let view = |kind, source, result| {
        pure(kind).operand("source", source).result("result", result).effects("source", Effects::VIEWED)
    };
    vec![
        (with_slice(view(OpKind::MemRefSubview, STRIDED_MEMREF, STRIDED_MEMREF)).format(EXTRACTION_FORMAT))
            .verify(verify::subview).evaluate(eval::subview).result_name("subview"),
        with_slice(view(OpKind::MemRefReinterpretCast, MEMREF, STRIDED_MEMREF))
            .format(
                "$source `to` `offset` `` `:` mixed($offsets, $static_offsets) `` `,` `sizes` `` `:` \
                 mixed($sizes, $static_sizes) `` `,` `strides` `` `:` mixed($strides, $static_strides) \
                 attr-dict `:` type($source) `to` type($result)",
            )
            .verify(verify::reinterpret_cast).evaluate(eval::reinterpret_cast).result_name("reinterpret_cast"),
        (view(OpKind::MemRefView, LINEAR_MEMREF, RANKED_MEMREF).operand("byte_shift", INDEX))
            .operands("sizes", INDEX)
            .format("$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` type($result)")
            .verify(verify::view).evaluate(eval::view).result_name("view"),
        (pure(OpKind::MemRefTranspose).operand("in", STRIDED_MEMREF).result("result", STRIDED_MEMREF))
            .attr("permutation", MAP)
            .effects("in", Effects::VIEWED).format("$in custom<Permutation>($permutation) attr-dict `:` type($in) `to` type($result)")
.directive("Permutation", syntax::parse_permutation, syntax::print_permutation)
            .verify(verify::transpose).evaluate(eval::transpose).result_name("transpose"),
        (shaped::reshape(OpKind::MemRefReshape, MEMREF).effects("source", Effects::VIEWED))
            .effects("shape", Effects::READ)
            .verify(verify::reshape).evaluate(eval::reshape),
        (collapse(OpKind::MemRefCollapseShape, STRIDED_MEMREF).effects("src", Effects::VIEWED))
            .verify(verify::collapse_shape).evaluate(eval::collapse_shape).result_name("collapse_shape"),
        (expand(OpKind::MemRefExpandShape, STRIDED_MEMREF).effects("src", Effects::VIEWED))
            .verify(verify::expand_shape).evaluate(eval::expand_shape).result_name("expand_shape"),
    ]
}
