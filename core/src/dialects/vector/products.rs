//! `vector.contract` and `vector.outerproduct`: sums, or other combinations, of products of lanes.

use super::dims::{Dim, dims_of, operand_dims, require_one_element, require_result_dims, sizes, vector_of};
use super::eval::{Mask, combiner, result_shape, vector_operand};
use super::reduce::Totals;
use super::verify::{operand_type, require_combinable, result_type};
use super::{KIND, LANES, pure};
use crate::affine::AffineMap;
use crate::interpret::{Datum, Machine, Run, Stop};
use crate::ops::attr_rules::ARRAY;
use crate::ops::type_rules::ANY;
use crate::ops::{AttrRule, OpDef};
use crate::syntax::{OpState, Parser, Printer};
use crate::{Attr, Context, Ir, Op, OpKind, Result, Type, ensure};

const ITERATOR: &str = "vector.iterator_type";
const ITERATORS: AttrRule = AttrRule::Where("an array of iterator types", |cx, attr| {
    let rule = AttrRule::Enum { name: ITERATOR, cases: &["parallel", "reduction"] };
    cx.as_array(attr).is_some_and(|items| items.iter().all(|&item| rule.accepts(cx, item)))
});
const CONTRACTED: [&str; 3] = ["lhs", "rhs", "acc"];

pub(super) fn records() -> Vec<OpDef> {
    let product = |kind| pure(kind).default_attr("kind", KIND, sum).operand("lhs", LANES);
    vec![
        (product(OpKind::VectorContract).operand("rhs", LANES).operand("acc", ANY).result("result", ANY))
            .attr("indexing_maps", ARRAY)
            .attr("iterator_types", ITERATORS)
            .same_type(&["acc", "result"])
            .directive("Traits", parse_traits, print_traits)
            .format(
                "custom<Traits>($indexing_maps, $iterator_types, $kind) $lhs `,` $rhs `,` $acc attr-dict \
                 `:` type($lhs) `,` type($rhs) `into` type($result)",
            )
            .verify(verify_contract)
            .evaluate(contract),
        (product(OpKind::VectorOuterproduct).operand("rhs", ANY).optional_operand("acc", LANES))
            .result("result", LANES)
            .same_type(&["acc", "result"])
            .directive("Result", infer_outer, |_, _| ())
            .format(
                "$lhs `,` $rhs (`,` $acc^)? attr-dict `:` type($lhs) `,` type($rhs) `` custom<Result>(type($result))",
            )
            .verify(verify_outer)
            .evaluate(outer),
    ]
}

/// The size of each loop of a contraction that verifies, which are also the sizes of its mask.
pub(super) fn loop_dims(ir: &Ir, op: Op) -> Option<Vec<Dim>> {
    let mut loops = vec![None; iterators(ir, op).len()];
    for (map, name) in maps(ir, op).into_iter().zip(CONTRACTED) {
        for (result, dim) in map.results.iter().zip(operand_dims(ir, op, name)) {
            if loops.get_mut(result.as_dim()?)?.get_or_insert(dim).0 != dim.0 {
                return None;
            }
        }
    }
    loops.into_iter().collect()
}

fn sum(cx: &Context) -> Attr {
    cx.dialect_attr("vector.kind", "add")
}

fn listed<'ir>(ir: &'ir Ir, op: Op, name: &str) -> &'ir [Attr] {
    ir.attr(op, name).and_then(|list| ir.as_array(list)).unwrap_or_default()
}

fn maps(ir: &Ir, op: Op) -> Vec<&AffineMap> {
    listed(ir, op, "indexing_maps").iter().filter_map(|&map| ir.as_map(map)).collect()
}

fn iterators(ir: &Ir, op: Op) -> Vec<&str> {
    listed(ir, op, "iterator_types")
        .iter()
        .filter_map(|&it| Some(ir.as_dialect_attr(it, ITERATOR)?.trim()))
        .collect()
}

/// A dictionary, or the alias of one, in which iterator types are strings.
fn parse_traits(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let traits = p.attr()?;
    for &(name, attr) in p.as_dictionary(traits).ok_or_else(|| p.expected("a dictionary"))? {
        state.set_attr(p, p.name_text(name), attr);
    }
    if let Some(names) = state.attr(p, "iterator_types").and_then(|list| p.as_array(list)) {
        let iterator = |&name| p.as_str(name).map_or(name, |name| p.dialect_attr(ITERATOR, name));
        state.set_attr(p, "iterator_types", p.array_attr(names.iter().map(iterator)));
    }
    Ok(())
}

fn print_traits(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let names = ir.array_attr(iterators(ir, op).into_iter().map(|name| ir.string_attr(name)));
    let maps = ir.attr(op, "indexing_maps").unwrap_or(Attr::UNIT);
    p.text("{indexing_maps = ").attr(maps).text(", iterator_types = ").attr(names);
    p.text(", kind = ").attr(ir.attr(op, "kind").unwrap_or_else(|| sum(ir))).text("}");
}

fn verify_contract(ir: &Ir, op: Op) -> Result<()> {
    let (maps, iterators) = (maps(ir, op), iterators(ir, op));
    let [lhs, rhs, acc] = CONTRACTED.map(|name| ir.element_or_self(operand_type(ir, op, name)));
    ensure!(ir, op, lhs == rhs, "needs factors of one element type");
    ensure!(ir, op, !ir.is_integer(lhs) || ir.is_signless_integer(lhs), "takes only signless integers");
    ensure!(
        ir,
        op,
        maps.len() == 3 && listed(ir, op, "indexing_maps").len() == 3,
        "needs a map for each operand"
    );
    for (map, name) in maps.iter().zip(CONTRACTED) {
        let fits = map.dims == iterators.len() && map.results.len() == operand_dims(ir, op, name).len();
        ensure!(
            ir,
            op,
            fits && map.is_projected_permutation(),
            "needs a distinct loop for each dimension of '{name}'"
        );
    }
    ensure!(ir, op, loop_dims(ir, op).is_some(), "needs one size for each loop");
    let has = |operand: usize, dim| maps[operand].results.iter().any(|result| result.as_dim() == Some(dim));
    let mut loops = iterators.iter().enumerate();
    let is_contracted =
        |(dim, &iterator): (usize, &&str)| iterator == "reduction" && has(0, dim) && has(1, dim);
    ensure!(ir, op, loops.clone().any(is_contracted), "needs a reduction that both factors run along");
    let fits = loops.all(|it @ (dim, _)| is_contracted(it) != has(2, dim) && (has(0, dim) || has(1, dim)));
    ensure!(ir, op, fits, "needs an accumulator with just the loops that are not contracted");
    require_combinable(ir, op, acc)
}

fn outer_dims(cx: &Context, lhs: Type, rhs: Type) -> Vec<Dim> {
    [dims_of(cx, lhs), dims_of(cx, rhs)].concat()
}

fn infer_outer(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let factors = state.types("lhs").first().zip(state.types("rhs").first());
    let ty = factors.and_then(|(&lhs, &rhs)| vector_of(p, &outer_dims(p, lhs, rhs), p.element_or_self(lhs)));
    state.set_types("result", [ty.ok_or_else(|| p.expected("vectors"))?]);
    Ok(())
}

fn verify_outer(ir: &Ir, op: Op) -> Result<()> {
    let [lhs, rhs] = ["lhs", "rhs"].map(|name| operand_type(ir, op, name));
    let fits = ir.rank(lhs) == Some(1) && ir.rank(rhs).is_none_or(|rank| rank == 1);
    ensure!(ir, op, fits, "needs a vector of rank 1, and another or a scalar");
    let dims = outer_dims(ir, lhs, rhs);
    ensure!(
        ir,
        op,
        !matches!(dims[..], [(_, true), (_, false)]),
        "cannot have only its first factor scalable"
    );
    require_one_element(ir, op)?;
    require_result_dims(ir, op, &dims)?;
    require_combinable(ir, op, ir.element_or_self(result_type(ir, op)))
}

fn multiply(machine: &Machine, ty: Type, factors: [&Datum; 2]) -> Run<Datum> {
    machine.compute(if machine.ir.is_float(ty) { OpKind::ArithMulf } else { OpKind::ArithMuli }, ty, &factors)
}

/// Narrower factors are widened first, integers with their sign.
fn contract(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    let (maps, loops) = (maps(ir, op), loop_dims(ir, op).ok_or_else(Stop::malformed)?);
    let [narrow, _, wide] = CONTRACTED.map(|name| ir.element_or_self(operand_type(ir, op, name)));
    if ir.is_float(narrow) != ir.is_float(wide) || ir.bit_width(narrow) > ir.bit_width(wide) {
        return Err(Stop::unsupported("a contraction into a type that is no widening"));
    }
    let widen = if ir.is_float(wide) { OpKind::ArithExtf } else { OpKind::ArithExtsi };
    let factors = [vector_operand(machine, op, "lhs")?, vector_operand(machine, op, "rhs")?];
    let (combine, mask) = (combiner(ir, op, wide)?, Mask::around(machine, op));
    let mut totals = Totals::new(machine, op)?;
    machine.for_each_index(&sizes(&loops), |machine, point| {
        let index = |operand: usize| maps[operand].evaluate(point).ok_or_else(Stop::malformed);
        let factor =
            |operand: usize| machine.convert(widen, narrow, wide, factors[operand].get(&index(operand)?)?);
        if mask.keeps(point)? {
            let (product, total) =
                (multiply(machine, wide, [&factor(0)?, &factor(1)?])?, totals.at(&index(2)?)?);
            *total = machine.compute(combine, wide, &[total, &product])?;
        }
        Ok(())
    })?;
    Ok(totals.0)
}

/// A sum of floats is fused, as MLIR promises. A lane that is masked off keeps the accumulator's value.
fn outer(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    let (lhs, rhs) = (vector_operand(machine, op, "lhs")?, machine.operand(op, "rhs")?.clone());
    let (ty, acc) = (ir.element_or_self(machine.result_type(op)?), machine.operand(op, "acc").ok().cloned());
    let (combine, mask) = (combiner(ir, op, ty)?, Mask::around(machine, op));
    let result = machine.generate(result_shape(machine, op)?, |machine, index| {
        let (left, right) = (lhs.get(&index[..1])?, machine.read(&rhs, &index[1..])?);
        match acc.as_ref().map(|acc| machine.read(acc, index)).transpose()? {
            old if !mask.keeps(index)? => Ok(old.unwrap_or_default()),
            None => multiply(machine, ty, [left, &right]),
            Some(old) if combine == OpKind::ArithAddf => {
                machine.compute(OpKind::MathFma, ty, &[left, &right, &old])
            }
            Some(old) => machine.compute(combine, ty, &[&multiply(machine, ty, [left, &right])?, &old]),
        }
    });
    Ok(result?.into())
}
