//! The `gpu` dialect: launches, kernels and their modules, and device memory.

mod eval;
mod grid;
mod launch;
mod printf;
mod syntax;
mod verify;

pub use launch::{
    AXES, Attributions, BLOCK_SIZES, CLUSTER_SIZES, GRID_SIZES, LAUNCH_INDICES, axis, axis_attr,
    index_argument_count, sizes,
};
pub(crate) use verify::check_discardable_attr;

use crate::ops::attr_rules::{ARRAY, FLAT_SYMBOL_REF, STRING, SYMBOL_REF};
use crate::ops::type_rules::{ANY, I32, INDEX, RANKED_MEMREF};
use crate::ops::{AttrRule, Effects, OpDef, RegionShape, TypeRule};
use crate::{Attr, AttrData, Context, DYNAMIC, OpKind, Traits, Type};

/// Marks a module whose functions may launch the kernels of the `gpu.module`s in it.
pub const CONTAINER_MODULE: &str = "gpu.container_module";
/// Marks a `gpu.func` that the host may launch.
pub const KERNEL: &str = "gpu.kernel";
/// The number of workgroup attributions of a `gpu.launch` or `gpu.func`.
pub const WORKGROUP_ATTRIBUTIONS: &str = "workgroup_attributions";

pub fn token_type(cx: &Context) -> Type {
    cx.dialect_type("gpu.async.token", "")
}

const TOKEN: TypeRule = TypeRule::new("!gpu.async.token", |cx, ty| ty == token_type(cx)).only(token_type);
const LAUNCH_SIZE: TypeRule =
    TypeRule::new("index, i32 or i64", |_, ty| matches!(ty, Type::INDEX | Type::I32 | Type::I64));
const SCALAR: TypeRule = TypeRule::new("an integer, index or float", Context::is_scalar);
const FUNCTION: TypeRule = TypeRule::new("a function type", |cx, ty| cx.as_function(ty).is_some());
const UNRANKED_MEMREF: TypeRule =
    TypeRule::new("an unranked memref", |cx, ty| cx.is_memref(ty) && cx.rank(ty).is_none());
const WORKGROUP_BYTES: TypeRule =
    TypeRule::new("a memref<?xi8> in #gpu.address_space<workgroup>", |cx, ty| {
        let space =
            cx.as_memref(ty).and_then(|memref| cx.as_dialect_attr(memref.space?, "gpu.address_space"));
        space.is_some_and(|space| space.trim() == "workgroup")
            && cx.shape(ty) == Some(&[DYNAMIC])
            && cx.element_type(ty) == Some(Type::I8)
    });
const SIZE_HINT: AttrRule = AttrRule::Where(
    "an array<i32> of three sizes",
    |cx, attr| matches!(cx.attr_data(attr), AttrData::DenseArray { element: Type::I32, values } if values.len() == AXES.len()),
);
const DICTIONARIES: AttrRule = AttrRule::Where("an array of dictionaries", |cx, attr| {
    cx.as_array(attr).is_some_and(|items| items.iter().all(|&item| cx.as_dictionary(item).is_some()))
});
const TARGETS: AttrRule = AttrRule::Where("an array of one or more target attributes", |cx, attr| {
    cx.as_array(attr)
        .is_some_and(|items| !items.is_empty() && items.iter().all(|&item| is_dialect_attr(cx, item)))
});

pub(super) fn records() -> Vec<OpDef> {
    let indices = LAUNCH_INDICES.into_iter().chain(launch::DERIVED_INDICES).map(index_query);
    indices.chain(launches()).chain(kernels()).chain(host_ops()).chain(setup()).collect()
}

fn index_query(kind: OpKind) -> OpDef {
    OpDef::new(kind)
        .traits(Traits::PURE)
        .attr("dimension", AttrRule::Enum { name: "gpu", cases: AXES })
        .optional_attr("upper_bound", AttrRule::Integer(Type::INDEX))
        .result("result", INDEX)
        .evaluate(grid::index_query)
        .result_names(syntax::index_name)
        .format("keyword($dimension) (`upper_bound` $upper_bound^)? attr-dict")
}

/// An op that may wait for tokens, and may give one in place of waiting until it is done.
fn asynchronous(def: OpDef) -> OpDef {
    (def.operands("asyncDependencies", TOKEN).effects("asyncDependencies", Effects::AWAITED))
        .optional_result("asyncToken", TOKEN)
        .effects("asyncToken", Effects::SIGNALS)
        .directive("Async", syntax::parse_async, syntax::print_async)
}

fn with_grid(kind: OpKind, size: TypeRule) -> OpDef {
    let def = asynchronous(OpDef::new(kind)).traits(Traits::SEGMENTED);
    let def = GRID_SIZES.into_iter().chain(BLOCK_SIZES).fold(def, |def, name| def.operand(name, size));
    let def = CLUSTER_SIZES.into_iter().fold(def, |def, name| def.optional_operand(name, size));
    def.optional_operand("dynamicSharedMemorySize", I32)
}

fn launches() -> [OpDef; 3] {
    [
        with_grid(OpKind::GpuLaunch, INDEX)
            .traits(Traits::REPEATS | Traits::PARALLEL | Traits::ALLOCATION_SCOPE | Traits::AFFINE_SCOPE)
            .optional_attr("module", FLAT_SYMBOL_REF)
            .optional_attr("function", FLAT_SYMBOL_REF)
            .region("body", RegionShape::Any, None)
            .verify(verify::launch)
            .syntax(syntax::parse_launch, syntax::print_launch)
            .evaluate_effect(eval::launch),
        OpDef::new(OpKind::GpuTerminator)
            .traits(Traits::TERMINATOR | Traits::PURE)
            .inside(&[OpKind::GpuLaunch])
            .format("attr-dict"),
        with_grid(OpKind::GpuLaunchFunc, LAUNCH_SIZE)
            .traits(Traits::UNKNOWN_EFFECTS)
            .attr("kernel", SYMBOL_REF)
            .operands("kernelOperands", ANY)
            .optional_operand("asyncObject", ANY)
            .same_type(&["gridSizeX", "gridSizeY", "gridSizeZ", "blockSizeX", "blockSizeY", "blockSizeZ"])
            .same_type(&CLUSTER_SIZES)
            .verify(verify::launch_func)
            .syntax(syntax::parse_launch_func, syntax::print_launch_func)
            .evaluate_effect(eval::launch_func)
            .verify_symbols(verify::launched_kernel),
    ]
}

fn kernels() -> [OpDef; 6] {
    [
        OpDef::new(OpKind::GpuModule)
            .traits(
                Traits::ISOLATED
                    | Traits::SYMBOL
                    | Traits::SYMBOL_TABLE
                    | Traits::GRAPH_REGIONS
                    | Traits::NO_TERMINATOR,
            )
            .attr("sym_name", AttrRule::SymbolName)
            .optional_attr("targets", TARGETS)
            .optional_attr("offloadingHandler", AttrRule::Where("an offloading attribute", is_dialect_attr))
            .region("bodyRegion", RegionShape::OneBlock, None)
            .verify(verify::module)
            .evaluate_effect(|_, _| Ok(()))
            .format(
                "$sym_name (`<` $offloadingHandler^ `>`)? ($targets^)? attr-dict-with-keyword $bodyRegion",
            ),
        OpDef::new(OpKind::GpuFunc)
            .traits(
                Traits::ISOLATED
                    | Traits::SYMBOL
                    | Traits::FUNCTION
                    | Traits::ALLOCATION_SCOPE
                    | Traits::AFFINE_SCOPE,
            )
            .inside(&[OpKind::GpuModule])
            .attr("function_type", AttrRule::Type(FUNCTION))
            .optional_attr("arg_attrs", ARRAY)
            .optional_attr("res_attrs", ARRAY)
            .optional_attr("workgroup_attrib_attrs", DICTIONARIES)
            .optional_attr("private_attrib_attrs", DICTIONARIES)
            .optional_attr("known_block_size", SIZE_HINT)
            .optional_attr("known_grid_size", SIZE_HINT)
            .optional_attr("known_cluster_size", SIZE_HINT)
            .region("body", RegionShape::Any, None)
            .verify(verify::function)
            .syntax(syntax::parse_function, syntax::print_function)
            .evaluate_effect(|_, _| Ok(())),
        OpDef::new(OpKind::GpuReturn)
            .traits(Traits::TERMINATOR | Traits::PURE)
            .inside(&[OpKind::GpuFunc])
            .operands("operands", ANY)
            .verify(verify::return_op)
            .format("attr-dict ($operands^ `:` type($operands))?"),
        OpDef::new(OpKind::GpuDynamicSharedMemory)
            .traits(Traits::PURE)
            .result("resultMemref", WORKGROUP_BYTES)
            .evaluate(grid::dynamic_shared_memory)
            .format("attr-dict `:` type($resultMemref)"),
        OpDef::new(OpKind::GpuBarrier)
            .evaluate_effect(grid::nested_barrier)
            .traits(Traits::UNKNOWN_EFFECTS)
            .format("attr-dict"),
        OpDef::new(OpKind::GpuPrintf)
            .attr("format", STRING)
            .operands("args", SCALAR)
            .evaluate_effect(printf::printf)
            .format("$format attr-dict (`,` $args^ `:` type($args))?"),
    ]
}

fn host_ops() -> [OpDef; 5] {
    [
        asynchronous(OpDef::new(OpKind::GpuWait))
            .evaluate_effect(eval::wait)
            .format("custom<Async>(type($asyncToken), $asyncDependencies) attr-dict")
            .traits(Traits::UNKNOWN_EFFECTS),
        asynchronous(OpDef::new(OpKind::GpuAlloc).result("memref", RANKED_MEMREF))
            .traits(Traits::SEGMENTED)
            .effects("memref", Effects::ALLOCATE)
            .operands("dynamicSizes", INDEX)
            .operands("symbolOperands", INDEX)
            .optional_attr("hostShared", AttrRule::Unit)
            .verify(verify::alloc)
            .evaluate_effect(eval::alloc)
            .result_names(|_, _, position| Some(if position == 0 { "memref" } else { "asyncToken" }.into()))
            .format(
                "custom<Async>(type($asyncToken), $asyncDependencies) (`host_shared` $hostShared^)? ` ` \
                 `(` $dynamicSizes `)` (`` `[` $symbolOperands^ `]`)? attr-dict `:` type($memref)",
            ),
        asynchronous(OpDef::new(OpKind::GpuDealloc))
            .operand("memref", RANKED_MEMREF)
            .effects("memref", Effects::FREE)
            .evaluate_effect(eval::dealloc)
            .format(
                "custom<Async>(type($asyncToken), $asyncDependencies) $memref attr-dict `:` type($memref)",
            ),
        asynchronous(OpDef::new(OpKind::GpuMemcpy))
            .operand("dst", RANKED_MEMREF)
            .effects("dst", Effects::WRITE)
            .operand("src", RANKED_MEMREF)
            .effects("src", Effects::READ)
            .verify(verify::memcpy)
            .evaluate_effect(eval::memcpy)
            .format(
                "custom<Async>(type($asyncToken), $asyncDependencies) \
                 $dst `,` $src `:` type($dst) `,` type($src) attr-dict",
            ),
        asynchronous(OpDef::new(OpKind::GpuMemset))
            .operand("dst", RANKED_MEMREF)
            .effects("dst", Effects::WRITE)
            .operand("value", ANY)
            .effects("value", Effects::STORED)
            .element_of("value", "dst")
            .evaluate_effect(eval::memset)
            .format(
                "custom<Async>(type($asyncToken), $asyncDependencies) \
                 $dst `,` $value `:` type($dst) `,` type($value) attr-dict",
            ),
    ]
}

/// In a run these do nothing, since there is one device and it reaches all memory.
fn setup() -> [OpDef; 3] {
    let record = |kind| OpDef::new(kind).traits(Traits::UNKNOWN_EFFECTS).evaluate_effect(|_, _| Ok(()));
    let registration =
        |kind| record(kind).operand("value", UNRANKED_MEMREF).format("$value attr-dict `:` type($value)");
    [
        // No effects are listed, since the driver keeps the buffer, and a copy would not be registered.
        registration(OpKind::GpuHostRegister),
        registration(OpKind::GpuHostUnregister).effects("value", Effects::INSPECTED),
        record(OpKind::GpuSetDefaultDevice).operand("devIndex", I32).format("attr-dict $devIndex"),
    ]
}

fn is_dialect_attr(cx: &Context, attr: Attr) -> bool {
    matches!(cx.attr_data(attr), AttrData::Dialect { .. })
}
