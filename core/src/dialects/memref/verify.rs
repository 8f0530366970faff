//! The rules of `memref` ops that their records cannot state.

use super::view_types::{keeps_strides, sliced_layout};
use super::{ATOMIC_KINDS, collapsed_type, expanded_type, has_identity_layout};
use crate::analysis::SymbolTables;
use crate::dialects::shaped::reassociation::{reassociation, require_groups, require_output_shape};
use crate::dialects::shaped::slices::{require_lists, require_slice};
use crate::dialects::shaped::{
    operand_type, require_agreeing_shapes, require_dynamic_sizes, require_indices, require_pair,
    require_result, require_same_element, result_type, show_sizes, sizes, source_and_result, verify_reshape,
};
use crate::types::{MemRefType, Strided};
use crate::{Attr, AttrData, Context, DYNAMIC, Ir, Op, OpKind, Result, Shape, Traits, Type, ensure};

/// How many symbol operands an allocation of type `ty` takes: one for each unknown of its layout.
pub fn layout_symbol_count(cx: &Context, ty: Type) -> usize {
    match cx.as_memref(ty).and_then(|memref| memref.layout).map(|layout| cx.attr_data(layout)) {
        Some(AttrData::Map(map)) => map.symbols,
        Some(AttrData::Strided(strided)) => strided.numbers().filter(|&number| number == DYNAMIC).count(),
        _ => 0,
    }
}

pub(super) fn is_power_of_two(number: i64) -> bool {
    u64::try_from(number).is_ok_and(u64::is_power_of_two)
}

pub(super) fn alloc(ir: &Ir, op: Op) -> Result<()> {
    require_dynamic_sizes(ir, op, "dynamicSizes")?;
    let (needed, given) =
        (layout_symbol_count(ir, result_type(ir, op)), ir.group(op, "symbolOperands").len());
    ensure!(ir, op, needed == given, "needs {needed} symbol operands for its layout, but has {given}");
    Ok(())
}

pub(super) fn alloca(ir: &Ir, op: Op) -> Result<()> {
    // An op of an upstream dialect that has no record, such as `llvm.func`, may well be a scope.
    let may_be_scope = |outer| {
        ir.has_trait(outer, Traits::ALLOCATION_SCOPE)
            || (ir.opaque(outer).is_some() && ir.op_name(outer).contains('.'))
    };
    ensure!(
        ir,
        op,
        ir.ancestors(op).any(may_be_scope),
        "must stand in a function or another allocation scope"
    );
    alloc(ir, op)
}

pub(super) fn realloc(ir: &Ir, op: Op) -> Result<()> {
    require_same_storage(ir, op)?;
    require_dynamic_sizes(ir, op, "dynamicResultSize")
}

pub(super) fn global(ir: &Ir, op: Op) -> Result<()> {
    let Some(value) = ir.attr(op, "initial_value").filter(|&value| value != Attr::UNIT) else {
        return Ok(());
    };
    let ty = global_type(ir, op).unwrap_or(Type::NONE);
    let is_string = matches!(ir.attr_data(value), AttrData::Verbatim { text, .. } if text.starts_with('"'));
    let fits = !is_string
        && ir.attr_type(value).is_some_and(|given| {
            ir.shape(given) == ir.shape(ty) && ir.element_type(given) == ir.element_type(ty)
        });
    ensure!(
        ir,
        op,
        fits,
        "needs as its initial value elements with the shape and type of '{}'",
        ir.show_type(ty)
    );
    Ok(())
}

pub(super) fn get_global(ir: &Ir, op: Op, symbols: &SymbolTables) -> Result<()> {
    let global =
        symbols.resolve_attr(ir, op, "name").filter(|&global| ir.kind(global) == OpKind::MemRefGlobal);
    match global.and_then(|global| global_type(ir, global)) {
        Some(ty) => require_result(ir, op, ty),
        None => {
            let name = ir.show_attr(ir.attr(op, "name").unwrap_or(Attr::UNIT));
            Err(ir.error(op, format_args!("names {name}, which is not a 'memref.global' of this module")))
        }
    }
}

pub(super) fn atomic_rmw(ir: &Ir, op: Op) -> Result<()> {
    require_indices(ir, op, 1)?;
    let kind = ir.integer(op, "kind").and_then(|kind| ATOMIC_KINDS.get(kind as usize)).unwrap_or(&"assign");
    let ty = result_type(ir, op);
    let fits = *kind == "assign" || kind.ends_with('f') == ir.is_float(ty);
    ensure!(ir, op, fits, "cannot apply '{kind}' to '{}'", ir.show_type(ty));
    Ok(())
}

pub(super) fn copy(ir: &Ir, op: Op) -> Result<()> {
    let types = (operand_type(ir, op, 0), operand_type(ir, op, 1));
    require_same_element(ir, op, types)?;
    require_agreeing_shapes(ir, op, types)
}

pub(super) fn extract_strided_metadata(ir: &Ir, op: Op) -> Result<()> {
    let source = operand_type(ir, op, 0);
    let needed = 2 + 2 * sizes(ir, source).len();
    ensure!(
        ir,
        op,
        ir.results(op).len() == needed,
        "needs {needed} results: a base, an offset, sizes and strides"
    );
    let element = ir.element_or_self(source);
    let base = MemRefType { shape: Some(Shape::new()), element, layout: None, space: space(ir, source) };
    require_result(ir, op, ir.memref_from(base)?)
}

pub(super) fn cast(ir: &Ir, op: Op) -> Result<()> {
    require_same_storage(ir, op)?;
    let types = source_and_result(ir, op);
    require_agreeing_shapes(ir, op, types)?;
    ensure!(
        ir,
        op,
        ir.rank(types.0).or(ir.rank(types.1)).is_some(),
        "cannot cast between two unranked memrefs"
    );
    require_pair(ir, op, ir.is_legal_memref_cast(types.0, types.1), types, "have layouts that agree")
}

pub(super) fn memory_space_cast(ir: &Ir, op: Op) -> Result<()> {
    let types = source_and_result(ir, op);
    let spaceless = |ty| ir.as_memref(ty).map(|memref| (&memref.shape, memref.element, memref.layout));
    require_pair(ir, op, spaceless(types.0) == spaceless(types.1), types, "differ only in memory space")
}

pub(super) fn assume_alignment(ir: &Ir, op: Op) -> Result<()> {
    ensure!(ir, op, ir.integer(op, "alignment").is_some_and(is_power_of_two), "needs a power of two");
    Ok(())
}

pub(super) fn distinct_objects(ir: &Ir, op: Op) -> Result<()> {
    ensure!(ir, op, !ir.operands(op).is_empty(), "needs at least one operand");
    let are_same = ir.types_of(ir.operands(op)) == ir.types_of(ir.results(op));
    ensure!(ir, op, are_same, "needs a result of the same type for each operand");
    Ok(())
}

pub(super) fn subview(ir: &Ir, op: Op) -> Result<()> {
    let (source, result) = source_and_result(ir, op);
    require_same_storage(ir, op)?;
    require_slice(ir, op, source, result)?;
    let (lengths, shape, claimed) = (ir.integers(op, "static_sizes"), sizes(ir, result), layout(ir, result));
    let actual = sliced_layout(
        &layout(ir, source),
        ir.integers(op, "static_offsets"),
        ir.integers(op, "static_strides"),
    );
    // MLIR does not check that the dimensions which it keeps are those of the result's shape.
    let stepping = |sizes: &[i64], strides: &[i64]| -> Shape {
        sizes.iter().zip(strides).filter_map(|(&size, &stride)| (size != 1).then_some(stride)).collect()
    };
    let mut pairs = stepping(shape, &claimed.strides).into_iter().zip(stepping(lengths, &actual.strides));
    let holds = actual.offset == claimed.offset
        && keeps_strides(lengths, &actual.strides, &claimed.strides)
        && pairs.all(|(claimed, actual)| claimed == DYNAMIC || claimed == actual);
    require_layout(ir, op, holds, &actual)
}

pub(super) fn reinterpret_cast(ir: &Ir, op: Op) -> Result<()> {
    require_same_storage(ir, op)?;
    let result = result_type(ir, op);
    require_lists(ir, op, 1, sizes(ir, result).len())?;
    let Strided { offset, strides } = layout(ir, result);
    for (name, claimed) in
        [("static_offsets", &[offset][..]), ("static_sizes", sizes(ir, result)), ("static_strides", &strides)]
    {
        require_claims(ir, op, name, claimed)?;
    }
    Ok(())
}

pub(super) fn view(ir: &Ir, op: Op) -> Result<()> {
    let (source, result) = source_and_result(ir, op);
    ensure!(ir, op, ir.element_type(source) == Some(Type::I8), "needs a source of i8");
    ensure!(ir, op, has_identity_layout(ir, result), "needs a result with the identity layout");
    require_same_space(ir, op)?;
    require_dynamic_sizes(ir, op, "sizes")
}

pub(super) fn transpose(ir: &Ir, op: Op) -> Result<()> {
    let (source, result) = source_and_result(ir, op);
    let (shape, Strided { offset, strides }) = (sizes(ir, source), layout(ir, source));
    let map = ir.attr(op, "permutation").and_then(|map| ir.as_map(map));
    let Some(map) = map.filter(|map| map.dims == shape.len() && map.is_permutation()) else {
        return Err(ir.error(op, format_args!("needs a permutation of {} dimensions", shape.len())));
    };
    let permuted = |list: &[i64]| -> Shape {
        map.results.iter().filter_map(|dim| list.get(dim.as_dim()?).copied()).collect()
    };
    require_same_storage(ir, op)?;
    let shape = permuted(shape);
    ensure!(
        ir,
        op,
        *shape == *sizes(ir, result),
        "gives the sizes {}, not '{}'",
        show_sizes(&shape),
        ir.show_type(result)
    );
    let actual = Strided { offset, strides: permuted(&strides) };
    // MLIR compares affine maps, and fails to see that these strides are those of the default layout.
    let must_be_stated = matches!(actual.strides[..], [_] | [DYNAMIC, 1, ..] | [_, DYNAMIC, ..]);
    let is_stated = ir.as_memref(result).is_some_and(|memref| memref.layout.is_some());
    require_layout(ir, op, actual == layout(ir, result) && (is_stated || !must_be_stated), &actual)
}

pub(super) fn reshape(ir: &Ir, op: Op) -> Result<()> {
    verify_reshape(ir, op)?;
    let types = source_and_result(ir, op);
    let are_plain = has_identity_layout(ir, types.0) && has_identity_layout(ir, types.1);
    require_pair(ir, op, are_plain, types, "have the identity layout")
}

pub(super) fn collapse_shape(ir: &Ir, op: Op) -> Result<()> {
    let expected = collapsed_type(ir, operand_type(ir, op, 0), &reassociation(ir, op));
    require_result(ir, op, expected.map_err(|error| ir.blame(op, error))?)
}

pub(super) fn expand_shape(ir: &Ir, op: Op) -> Result<()> {
    let (source, result) = source_and_result(ir, op);
    require_groups(ir, op, result, source)?;
    let expected = expanded_type(ir, source, sizes(ir, result), &reassociation(ir, op));
    require_result(ir, op, expected.map_err(|error| ir.blame(op, error))?)?;
    require_output_shape(ir, op)?;
    require_claims(ir, op, "static_output_shape", sizes(ir, result))
}

pub(super) fn global_type(ir: &Ir, global: Op) -> Option<Type> {
    ir.as_type(ir.attr(global, "type")?)
}

/// The layout of a type that the record requires to be strided.
fn layout(cx: &Context, ty: Type) -> Strided {
    cx.strided_layout(ty).unwrap_or_else(|| Strided::fully_dynamic(sizes(cx, ty).len()))
}

fn space(cx: &Context, ty: Type) -> Option<Attr> {
    cx.as_memref(ty)?.space
}

fn require_same_space(ir: &Ir, op: Op) -> Result<()> {
    let types = source_and_result(ir, op);
    require_pair(ir, op, space(ir, types.0) == space(ir, types.1), types, "be in the same memory space")
}

fn require_same_storage(ir: &Ir, op: Op) -> Result<()> {
    require_same_element(ir, op, source_and_result(ir, op))?;
    require_same_space(ir, op)
}

fn require_layout(ir: &Ir, op: Op, holds: bool, actual: &Strided) -> Result<()> {
    ensure!(
        ir,
        op,
        holds,
        "gives the layout {}, which is not that of '{}'",
        ir.show_attr(ir.intern_attr(AttrData::Strided(actual.clone()))),
        ir.show_type(result_type(ir, op))
    );
    Ok(())
}

/// Each static number that the result type `claims` stands in the attribute `name` too.
fn require_claims(ir: &Ir, op: Op, name: &str, claims: &[i64]) -> Result<()> {
    let given = ir.integers(op, name);
    let holds = claims.iter().zip(given).all(|(&claim, &given)| claim == DYNAMIC || claim == given);
    ensure!(
        ir,
        op,
        holds,
        "has {} as '{name}', but its result type says {}",
        show_sizes(given),
        show_sizes(claims)
    );
    Ok(())
}
