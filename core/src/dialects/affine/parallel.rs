//! The attributes of `affine.parallel`, read as bounds, steps and reductions.

use smallvec::smallvec;

use crate::affine::AffineMap;
use crate::dialects::memref::ATOMIC_KINDS;
use crate::dialects::scf::flows::block_and_end;
use crate::ops::attr_rules::I64;
use crate::ops::{AttrRule, Flow, Flows};
use crate::{Attr, Context, Ir, Op, Shape, Type, Value};

/// The lower or the upper bounds. Each dimension takes the tightest of a run of the map's results.
pub struct ParallelBounds<'ir> {
    pub map: &'ir AffineMap,
    pub operands: &'ir [Value],
    /// The length of each dimension's run.
    pub groups: Vec<usize>,
}

impl<'ir> ParallelBounds<'ir> {
    /// The lower bounds and the upper bounds of `op`.
    pub fn of(ir: &'ir Ir, op: Op) -> [Self; 2] {
        let operands = ir.operands(op);
        let lower_count = super::map(ir, op, BOUND_ATTRS[0].0).input_count().min(operands.len());
        let (lower, upper) = operands.split_at(lower_count);
        [(BOUND_ATTRS[0], lower), (BOUND_ATTRS[1], upper)].map(|((map, groups), operands)| {
            let map = super::map(ir, op, map);
            let groups = ir.attr(op, groups).and_then(|attr| group_sizes(ir, attr, map.results.len()));
            Self { map, operands, groups: groups.unwrap_or_default() }
        })
    }

    /// Cuts `items`, one for each result of the map, into the run of each dimension.
    pub fn runs<'a, T>(&'a self, mut items: &'a [T]) -> impl Iterator<Item = &'a [T]> {
        self.groups.iter().map_while(move |&size| items.split_off(..size))
    }
}

pub fn parallel_steps(ir: &Ir, op: Op) -> Shape {
    integer_list(ir, op, "steps").collect()
}

/// The name of each result's reduction, from [`ATOMIC_KINDS`].
pub fn reductions(ir: &Ir, op: Op) -> impl Iterator<Item = &'static str> {
    integer_list(ir, op, "reductions")
        .filter_map(|kind| ATOMIC_KINDS.get(usize::try_from(kind).ok()?).copied())
}

/// The attributes that hold the map and the run lengths of the lower and of the upper bounds.
pub(super) const BOUND_ATTRS: [(&str, &str); 2] =
    [("lowerBoundsMap", "lowerBoundsGroups"), ("upperBoundsMap", "upperBoundsGroups")];

pub(super) const REDUCTION_LIST: AttrRule = AttrRule::Where("an array of reduction kinds", |cx, attr| {
    is_array_of(cx, attr, AttrRule::IntegerEnum(ATOMIC_KINDS))
});
pub(super) const STEP_LIST: AttrRule =
    AttrRule::Where("an array of i64", |cx, attr| is_array_of(cx, attr, I64));
pub(super) const GROUP_SIZES: AttrRule = AttrRule::Where("dense elements of i32", |cx, attr| {
    cx.as_dense(attr).is_some_and(|dense| cx.element_type(dense.ty()) == Some(Type::I32))
});

pub(super) fn flows(ir: &Ir, op: Op) -> Flows {
    let Some((body, end)) = block_and_end(ir, op, 0) else { return Flows::new() };
    let count = ir.operands(op).len();
    smallvec![
        Flow::to_block(ir, op, count..count, body, ir.arguments(body).len()),
        Flow::to_results(ir, end, 0..ir.operands(end).len(), op),
    ]
}

/// `None` if there are more than `limit`, since a splat can claim any number.
fn group_sizes(cx: &Context, attr: Attr, limit: usize) -> Option<Vec<usize>> {
    let dense = cx.as_dense(attr)?;
    let count = usize::try_from(crate::types::element_count(cx.shape(dense.ty())?)?)
        .ok()
        .filter(|&count| count <= limit)?;
    (0..count).map(|index| usize::try_from(dense.element_bits(index)?).ok()).collect()
}

fn is_array_of(cx: &Context, attr: Attr, rule: AttrRule) -> bool {
    cx.as_array(attr).is_some_and(|items| items.iter().all(|&item| rule.accepts(cx, item)))
}

fn integer_list(ir: &Ir, op: Op, name: &str) -> impl Iterator<Item = i64> {
    let items = ir.attr(op, name).and_then(|attr| ir.as_array(attr)).unwrap_or_default();
    items.iter().filter_map(|&item| ir.as_integer(item))
}
