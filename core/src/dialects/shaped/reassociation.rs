//! `expand_shape` and `collapse_shape`: each dimension of the collapsed type is a group of expanded ones.

use super::{require_mixed, require_same_element, result_type, show_sizes, sizes};
use crate::ops::attr_rules::{I64, I64_ARRAY};
use crate::ops::type_rules::INDEX;
use crate::ops::{AttrRule, OpDef, TypeRule};
use crate::types::element_count;
use crate::{Attr, Context, DYNAMIC, Diagnostic, Ir, Op, OpKind, Result, Shape, Traits, Type, ensure};

/// For each dimension of the collapsed type of `op`, the dimensions of the expanded type that make it up.
pub fn reassociation(ir: &Ir, op: Op) -> Vec<Vec<usize>> {
    let items = |attr: Attr| ir.as_array(attr).unwrap_or_default().iter().copied();
    let dim = |attr: Attr| ir.as_integer(attr).and_then(|dim| dim.try_into().ok()).unwrap_or(usize::MAX);
    let groups = ir.attr(op, "reassociation").into_iter().flat_map(items);
    groups.map(|group| items(group).map(dim).collect()).collect()
}

/// The attribute that [`reassociation`] reads.
pub fn reassociation_attr(cx: &Context, groups: &[Vec<usize>]) -> Attr {
    let dim = |&dim: &usize| cx.integer_attr(dim as u64, Type::I64);
    cx.array_attr(groups.iter().map(|group| cx.array_attr(group.iter().map(dim))))
}

/// The shape that `groups` make of `expanded`. A group with a dynamic size is dynamic.
pub fn collapsed_shape(expanded: &[i64], groups: &[Vec<usize>]) -> Result<Shape> {
    let covers = groups.iter().flatten().copied().eq(0..expanded.len());
    let is_scalar = groups.is_empty() && expanded.iter().all(|&size| size == 1);
    if !is_scalar && (!covers || groups.iter().any(Vec::is_empty)) {
        return Err(Diagnostic::unplaced(format!(
            "needs a reassociation that splits the dimensions of {} into runs, in order",
            show_sizes(expanded)
        )));
    }
    let product = |group: &Vec<usize>| {
        let sizes: Shape = group.iter().map(|&dim| expanded[dim]).collect();
        let product = if sizes.contains(&DYNAMIC) { Some(DYNAMIC) } else { element_count(&sizes) };
        product.ok_or_else(|| {
            Diagnostic::unplaced(format!("overflows in the product of {}", show_sizes(&sizes)))
        })
    };
    groups.iter().map(product).collect()
}

const GROUPS: AttrRule = AttrRule::Where("an array of arrays of i64", |cx, attr| {
    let is_group =
        |&group: &Attr| cx.as_array(group).is_some_and(|dims| dims.iter().all(|&dim| I64.accepts(cx, dim)));
    cx.as_array(attr).is_some_and(|groups| groups.iter().all(is_group))
});

pub(in crate::dialects) fn collapse(kind: OpKind, container: TypeRule) -> OpDef {
    (OpDef::new(kind).traits(Traits::PURE).operand("src", container).result("result", container))
        .attr("reassociation", GROUPS)
        .format("$src $reassociation attr-dict `:` type($src) `into` type($result)")
}

pub(in crate::dialects) fn expand(kind: OpKind, container: TypeRule) -> OpDef {
    collapse(kind, container).operands("output_shape", INDEX).attr("static_output_shape", I64_ARRAY).format(
        "$src $reassociation `output_shape` mixed($output_shape, $static_output_shape) attr-dict \
         `:` type($src) `into` type($result)",
    )
}

/// The op's reassociation makes the shape of `collapsed` out of that of `expanded`.
pub(in crate::dialects) fn require_groups(ir: &Ir, op: Op, expanded: Type, collapsed: Type) -> Result<()> {
    let expected =
        collapsed_shape(sizes(ir, expanded), &reassociation(ir, op)).map_err(|error| ir.blame(op, error))?;
    ensure!(
        ir,
        op,
        *expected == *sizes(ir, collapsed),
        "groups '{}' into the sizes {}, which are not those of '{}'",
        ir.show_type(expanded),
        show_sizes(&expected),
        ir.show_type(collapsed)
    );
    require_same_element(ir, op, (expanded, collapsed))
}

pub(in crate::dialects) fn require_output_shape(ir: &Ir, op: Op) -> Result<()> {
    require_mixed(ir, op, "output_shape", "static_output_shape", sizes(ir, result_type(ir, op)).len())
}
