//! The custom syntax of `affine` ops.

use super::parallel::BOUND_ATTRS;
use super::{FOR_BOUNDS, ParallelBounds, map, parallel_steps, reductions};
use crate::affine::{AffineExpr, AffineMap};
use crate::dialects::memref::{ATOMIC_KINDS, prefetch};
use crate::dialects::scf::syntax::{
    body_arguments, parse_body, parse_branches, parse_carried, parse_induction_variables, print_body,
    print_branches, print_carried,
};
use crate::syntax::{AffineOperands, OpState, Operand, Parser, Printer};
use crate::tables::IdSet;
use crate::{Attr, AttrData, Context, Op, OpKind, Result, Type, Value};

/// The word before a lower and an upper bound that has several results.
const TIGHTEST: [&str; 2] = ["max", "min"];

/// `affine.apply`, `affine.min` and `affine.max`.
pub fn parse_mapping(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let attr = p.attr()?;
    state.set_attr(p, "map", attr);
    if state.kind == OpKind::AffineApply {
        state.set_operands("mapOperands", parse_inputs(p, attr)?);
    } else {
        let (dims, symbols) = parse_dims_and_symbols(p)?;
        state.set_operands("operands", dims.into_iter().chain(symbols));
    }
    p.attr_dict(state)
}

pub fn print_mapping(p: &mut Printer, op: Op) {
    let operands = p.ir.operands(op);
    print_applied(p.text(" "), op, "map", operands);
    p.attr_dict(op, &["map"]);
}

/// Loads, stores and prefetches.
pub fn parse_access(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if matches!(state.kind, OpKind::AffineStore | OpKind::AffineVectorStore) {
        state.set_operands("value", [p.operand()?]);
        p.expect(",")?;
    }
    state.set_operands("memref", [p.operand()?]);
    let (map, indices) = p.affine_map_of_operands("[", "]")?;
    state.set_attr(p, "map", p.map_attr(map));
    state.set_operands("indices", indices);
    if state.kind == OpKind::AffinePrefetch {
        prefetch::parse_hints(p, state)?;
    }
    p.attr_dict(state)?;
    state.set_types("memref", [p.colon_type()?]);
    if let OpKind::AffineVectorLoad | OpKind::AffineVectorStore = state.kind {
        p.expect(",")?;
        state.set_types(if state.kind == OpKind::AffineVectorLoad { "result" } else { "value" }, [p.ty()?]);
    }
    Ok(())
}

pub fn print_access(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let (leading, indices) = ir.operands(op).split_at(ir.group_range(op, "indices").start);
    let Some(&memref) = leading.last() else { return };
    print_subscripts(p.text(" ").values(leading), map(ir, op, "map"), indices);
    if ir.kind(op) == OpKind::AffinePrefetch {
        prefetch::print_hints(p, op);
        p.attr_dict(op, &[&prefetch::HINTS[..], &["map"]].concat());
    } else {
        p.attr_dict(op, &["map"]);
    }
    p.text(" : ").type_of(memref);
    if let OpKind::AffineVectorLoad | OpKind::AffineVectorStore = ir.kind(op) {
        p.text(", ").type_of(*ir.results(op).first().unwrap_or(&leading[0]));
    }
}

pub fn print_subscripts(p: &mut Printer, map: &AffineMap, inputs: &[Value]) {
    require_inline_form(p, map, inputs);
    p.text("[").affine_map_of_operands(map, inputs).text("]");
}

pub fn parse_if(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let set = p.attr()?;
    state.set_attr(p, "condition", set);
    state.set_operands("operands", parse_inputs(p, set)?);
    parse_branches(p, state)
}

pub fn print_if(p: &mut Printer, op: Op) {
    let operands = p.ir.operands(op);
    print_applied(p.text(" "), op, "condition", operands);
    print_branches(p, op, &["condition"]);
}

pub fn parse_for(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let mut arguments = vec![p.argument(Type::INDEX)?];
    for ((token, tightest), (name, group)) in ["=", "to"].into_iter().zip(TIGHTEST).zip(FOR_BOUNDS) {
        p.expect(token)?;
        let (map, operands) = parse_bound(p, tightest)?;
        state.set_attr(p, name, map);
        state.set_operands(group, operands);
    }
    let step = if p.eat("step") { p.integer()? } else { 1 };
    if step < 0 {
        return Err(p.error("the step must not be negative"));
    }
    state.set_attr(p, "step", p.integer_attr(step, Type::INDEX));
    arguments.extend(parse_carried(p, state, "iter_args", "inits")?);
    parse_body(p, state, &arguments)
}

pub fn print_for(p: &mut Printer, op: Op) {
    let (ir, arguments) = (p.ir, body_arguments(p, op));
    p.text(" ").values(arguments.get(..1).unwrap_or_default());
    for ((token, tightest), (name, group)) in [" = ", " to "].into_iter().zip(TIGHTEST).zip(FOR_BOUNDS) {
        p.text(token);
        let (map, operands) = (map(ir, op, name), ir.group(op, group));
        match (&map.results[..], operands) {
            ([AffineExpr::Constant(number)], []) => _ = p.number(*number),
            ([AffineExpr::Symbol(0)], &[value]) => _ = p.value(value),
            ([_], _) => print_applied(p, op, name, operands),
            _ => print_applied(p.text(tightest).text(" "), op, name, operands),
        }
    }
    match ir.integer(op, "step") {
        Some(1) => {}
        Some(step @ 0..) => _ = p.text(" step ").number(step),
        _ => _ = p.give_up(),
    }
    print_carried(p, op, " iter_args", "inits");
    print_body(p, op, &["lowerBoundMap", "upperBoundMap", "step"]);
}

pub fn parse_parallel(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let variables = parse_induction_variables(p)?;
    let mut operands = Vec::new();
    for ((token, tightest), names) in ["=", "to"].into_iter().zip(TIGHTEST).zip(BOUND_ATTRS) {
        p.expect(token)?;
        operands.extend(parse_parallel_bounds(p, state, tightest, names)?);
    }
    state.set_operands("mapOperands", operands);
    let steps = if p.eat("step") { p.delimited("(", ")", parse_step)? } else { vec![1; variables.len()] };
    state.set_attr(p, "steps", integer_array(p, steps));
    let kinds = if p.eat("reduce") { p.delimited("(", ")", parse_reduction)? } else { Vec::new() };
    state.set_attr(p, "reductions", integer_array(p, kinds));
    state.set_types("results", p.arrow_types()?);
    parse_body(p, state, &variables)
}

pub fn print_parallel(p: &mut Printer, op: Op) {
    let (ir, variables) = (p.ir, body_arguments(p, op));
    p.text(" (").values(variables).text(")");
    for ((token, tightest), bounds) in
        [" = (", " to ("].into_iter().zip(TIGHTEST).zip(ParallelBounds::of(ir, op))
    {
        require_inline_form(p, bounds.map, bounds.operands);
        let (dims, symbols) = bounds.operands.split_at_checked(bounds.map.dims).unwrap_or_default();
        p.text(token).separated(bounds.runs(&bounds.map.results), |p, run| {
            let [name, open, close] = if run.len() > 1 { [tightest, "(", ")"] } else { [""; 3] };
            p.text(name)
                .text(open)
                .separated(run, |p, bound| _ = p.affine_expr_of_operands(bound, dims, symbols))
                .text(close);
        });
        p.text(")");
    }
    let steps = parallel_steps(ir, op);
    // A step is read as an affine expression, in which the least number has no literal.
    if steps.contains(&i64::MIN) {
        p.give_up();
    } else if steps.iter().any(|&step| step != 1) {
        p.text(" step (").separated(steps, |p, step| _ = p.number(step)).text(")");
    }
    if !ir.results(op).is_empty() {
        p.text(" reduce (").separated(reductions(ir, op), |p, kind| _ = p.text("\"").text(kind).text("\""));
        p.text(") -> (").types_of(ir.results(op)).text(")");
    }
    let [(lower, lower_groups), (upper, upper_groups)] = BOUND_ATTRS;
    print_body(p, op, &[lower, lower_groups, upper, upper_groups, "steps", "reductions"]);
}

/// A map that is written with its operands in place reads back with one input for each distinct operand that
/// it uses. Any other map needs the generic form.
fn require_inline_form(p: &mut Printer, map: &AffineMap, operands: &[Value]) {
    let mut used: IdSet<Value> = IdSet::default();
    let mut pending: Vec<&AffineExpr> = map.results.iter().collect();
    while let Some(expr) = pending.pop() {
        match expr {
            AffineExpr::Dim(position) => used.extend(operands.get(*position)),
            AffineExpr::Symbol(position) => used.extend(operands.get(map.dims + position)),
            AffineExpr::Constant(_) => {}
            AffineExpr::Binary(_, sides) => pending.extend([&sides.0, &sides.1]),
        }
    }
    if used.len() < operands.len() {
        p.give_up();
    }
}

/// A number, a symbol, or a map with its operands.
fn parse_bound(p: &mut Parser, tightest: &str) -> Result<(Attr, Vec<Operand>)> {
    let may_have_several = p.eat(tightest);
    if p.at_operand() {
        let identity = AffineMap { dims: 0, symbols: 1, results: vec![AffineExpr::Symbol(0)] };
        return Ok((p.map_attr(identity), vec![p.operand()?]));
    }
    let attr = p.attr()?;
    if let Some(number) = p.as_integer(attr) {
        let constant = AffineMap { results: vec![AffineExpr::Constant(number)], ..AffineMap::default() };
        return Ok((p.map_attr(constant), Vec::new()));
    }
    if !may_have_several && p.as_map(attr).is_some_and(|map| map.results.len() > 1) {
        return Err(p.error(format!("a bound with several results needs '{tightest}' before it")));
    }
    Ok((attr, parse_inputs(p, attr)?))
}

/// `(bound, max(bound, bound), ...)`. Sets the two attributes in `names`, and gives the map's operands.
fn parse_parallel_bounds(
    p: &mut Parser,
    state: &mut OpState,
    tightest: &str,
    names: (&'static str, &'static str),
) -> Result<Vec<Operand>> {
    let mut operands = AffineOperands::default();
    let runs = p.delimited("(", ")", |p| {
        if p.eat(tightest) {
            p.affine_exprs_of_operands(&mut operands, "(", ")")
        } else {
            Ok(vec![p.affine_expr_of_operands(&mut operands)?])
        }
    })?;
    let ty = p.tensor_type(&[runs.len() as i64], Type::I32)?;
    state.set_attr(p, names.1, p.dense_attr_from_bits(ty, runs.iter().map(|run| run.len() as u128))?);
    let (map, operands) = operands.into_map(runs.concat());
    state.set_attr(p, names.0, p.map_attr(map));
    Ok(operands)
}

fn parse_step(p: &mut Parser) -> Result<i64> {
    p.affine_expr_of_operands(&mut AffineOperands::default())?
        .as_constant()
        .ok_or_else(|| p.error("a step must be constant"))
}

fn parse_reduction(p: &mut Parser) -> Result<i64> {
    let name = p.string()?;
    let position = ATOMIC_KINDS.iter().position(|&kind| Some(kind) == p.as_str(name));
    position
        .map(|position| position as i64)
        .ok_or_else(|| p.error(format!("a reduction must be one of {}", ATOMIC_KINDS.join(", "))))
}

/// `(dims)[symbols]` for the map or set `attr`.
fn parse_inputs(p: &mut Parser, attr: Attr) -> Result<Vec<Operand>> {
    let Some(wanted) = dim_count(p, attr) else {
        return Err(p.error("expected an affine map or integer set"));
    };
    let (mut dims, symbols) = parse_dims_and_symbols(p)?;
    if dims.len() != wanted {
        return Err(p.error(format!("{} operands are given for {wanted} dimensions", dims.len())));
    }
    dims.extend(symbols);
    Ok(dims)
}

fn parse_dims_and_symbols(p: &mut Parser) -> Result<(Vec<Operand>, Vec<Operand>)> {
    Ok((p.operands_in("(", ")")?, if p.at("[") { p.operands_in("[", "]")? } else { Vec::new() }))
}

/// The map or set in the attribute `name`, and then `(dims)[symbols]`.
fn print_applied(p: &mut Printer, op: Op, name: &str, operands: &[Value]) {
    let Some(attr) = p.ir.attr(op, name) else { return };
    let (dims, symbols) = operands.split_at_checked(dim_count(p.ir, attr).unwrap_or(0)).unwrap_or_default();
    p.attr(attr).text("(").values(dims).text(")");
    if !symbols.is_empty() {
        p.text("[").values(symbols).text("]");
    }
}

fn dim_count(cx: &Context, attr: Attr) -> Option<usize> {
    match cx.attr_data(attr) {
        AttrData::Map(map) => Some(map.dims),
        AttrData::Set(set) => Some(set.constraints.dims),
        _ => None,
    }
}

fn integer_array(cx: &Context, numbers: Vec<i64>) -> Attr {
    cx.array_attr(numbers.into_iter().map(|number| cx.integer_attr(number, Type::I64)))
}
