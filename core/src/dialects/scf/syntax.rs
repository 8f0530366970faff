//! The custom syntax of `scf` ops. The `affine` dialect shares the pieces for carried values and branches.

use super::{FORALL_RANGES, forall_ranges};
use crate::syntax::{Argument, OpState, Parser, Printer};
use crate::{Attr, Mixed, Op, OpKind, Result, Type, Value};

pub fn parse_execute_region(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.set_types("results", p.arrow_types()?);
    parse_flag(p, state, "no_inline", "no_inline");
    parse_body(p, state, &[])
}

pub fn print_execute_region(p: &mut Printer, op: Op) {
    print_result_types(p, op);
    if p.ir.has_attr(op, "no_inline") {
        p.text(" no_inline");
    }
    print_body(p, op, &["no_inline"]);
}

pub fn parse_if(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.set_operands("condition", [p.operand()?]);
    parse_branches(p, state)
}

pub fn print_if(p: &mut Printer, op: Op) {
    let condition = p.ir.operands(op);
    p.text(" ").values(condition);
    print_branches(p, op, &[]);
}

pub fn parse_index_switch(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.set_operands("arg", [p.operand()?]);
    p.attr_dict(state)?;
    if p.eat("->") {
        state.set_types("results", p.types()?);
    }
    let mut cases = Vec::new();
    while p.eat("case") {
        cases.push(p.integer()?);
        state.regions.push(p.region(&[])?);
    }
    state.set_attr(p, "cases", p.dense_array_attr(Type::I64, cases));
    p.expect("default")?;
    state.regions.insert(0, p.region(&[])?);
    Ok(())
}

pub fn print_index_switch(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let Some((&default, regions)) = ir.regions(op).split_first() else { return };
    p.text(" ").values(ir.operands(op)).attr_dict(op, &["cases"]);
    if !ir.results(op).is_empty() {
        p.text(" -> ").types_of(ir.results(op));
    }
    for (&case, &region) in ir.integers(op, "cases").iter().zip(regions) {
        p.newline().text("case ").number(case).text(" ").region_with(region, false, true);
    }
    p.newline().text("default ").region(default);
}

pub fn parse_for(p: &mut Parser, state: &mut OpState) -> Result<()> {
    parse_flag(p, state, "unsigned", "unsignedCmp");
    let mut counter = p.argument(Type::INDEX)?;
    for (token, group) in [("=", "lowerBound"), ("to", "upperBound"), ("step", "step")] {
        p.expect(token)?;
        state.set_operands(group, [p.operand()?]);
    }
    let mut arguments = parse_carried(p, state, "iter_args", "initArgs")?;
    if p.eat(":") {
        counter.ty = p.ty()?;
    }
    state.set_types("lowerBound", [counter.ty]);
    arguments.insert(0, counter);
    parse_body(p, state, &arguments)
}

pub fn print_for(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let (&[lower, upper, step, ..], &[counter, ..]) = (ir.operands(op), body_arguments(p, op)) else {
        return;
    };
    p.text(if ir.has_attr(op, "unsignedCmp") { " unsigned " } else { " " });
    p.value(counter).text(" = ").value(lower).text(" to ").value(upper).text(" step ").value(step);
    print_carried(p, op, " iter_args", "initArgs");
    if ir.type_of(counter) != Type::INDEX {
        p.text("  : ").type_of(counter);
    }
    print_body(p, op, &["unsignedCmp"]);
}

pub fn parse_while(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (mut arguments, inits) = if p.at("(") { p.assignments()? } else { Default::default() };
    p.expect(":")?;
    let signature = p.function_type()?;
    give_types(p, &mut arguments, &signature.inputs)?;
    state.set_typed("inits", inits.into_iter().zip(signature.inputs));
    state.set_types("results", signature.results);
    state.regions.push(p.region(&arguments)?);
    p.expect("do")?;
    state.regions.push(p.region(&[])?);
    p.attr_dict_with_keyword(state)
}

pub fn print_while(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let (&[before, after], arguments) = (ir.regions(op), body_arguments(p, op)) else { return };
    if !arguments.is_empty() {
        p.text(" ").assignments(arguments, ir.operands(op));
    }
    p.text(" : ").functional_type(&ir.types_of(ir.operands(op)), &ir.types_of(ir.results(op)));
    p.text(" ").region_without_arguments(before).text(" do ").region(after).attr_dict_with_keyword(op, &[]);
}

pub fn parse_forall(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let mut arguments = parse_induction_variables(p)?;
    let is_normalized = p.at("in");
    let tokens = if is_normalized { [None, Some("in"), None] } else { [Some("="), Some("to"), Some("step")] };
    for ((token, (group, statics)), implied) in tokens.into_iter().zip(FORALL_RANGES).zip([0, 0, 1]) {
        let (operands, numbers) = match token {
            Some(token) => p.expect(token).and_then(|()| p.mixed_list("(", ")"))?,
            None => (Vec::new(), p.dense_array_attr(Type::I64, arguments.iter().map(|_| implied))),
        };
        state.set_operands(group, operands);
        state.set_attr(p, statics, numbers);
    }
    arguments.extend(parse_carried(p, state, "shared_outs", "outputs")?);
    parse_body(p, state, &arguments)
}

pub fn print_forall(p: &mut Printer, op: Op) {
    let [lower, upper, steps] = forall_ranges(p.ir, op);
    let variables = body_arguments(p, op).get(..lower.len()).unwrap_or_default();
    p.text(" (").values(variables).text(")");
    let are_all = |list: &[Mixed], number| list.iter().all(|&entry| entry == Mixed::Static(number));
    if are_all(&lower, 0) && are_all(&steps, 1) {
        p.text(" in ").mixed_list("(", ")", &upper);
    } else {
        for (token, list) in [(" = ", lower), (" to ", upper), (" step ", steps)] {
            p.text(token).mixed_list("(", ")", &list);
        }
    }
    print_carried(p, op, " shared_outs", "outputs");
    print_body(p, op, &FORALL_RANGES.map(|(_, statics)| statics));
}

const PARALLEL_RANGES: [(&str, &str); 3] = [("=", "lowerBound"), ("to", "upperBound"), ("step", "step")];

pub fn parse_parallel(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let variables = parse_induction_variables(p)?;
    for (token, group) in PARALLEL_RANGES {
        p.expect(token)?;
        state.set_operands(group, p.operands_in("(", ")")?);
    }
    if p.eat("init") {
        state.set_operands("initVals", p.operands_in("(", ")")?);
    }
    let types = p.arrow_types()?;
    state.set_types("initVals", types.iter().copied());
    state.set_types("results", types);
    parse_body(p, state, &variables)
}

pub fn print_parallel(p: &mut Printer, op: Op) {
    let (ir, variables) = (p.ir, body_arguments(p, op));
    p.text(" (").values(variables).text(")");
    for (token, group) in PARALLEL_RANGES {
        p.text(" ").text(token).text(" (").values(ir.group(op, group)).text(")");
    }
    if !ir.results(op).is_empty() {
        p.text(" init (").values(ir.group(op, "initVals")).text(")");
    }
    print_result_types(p, op);
    print_body(p, op, &[]);
}

/// `(%i, %j)`.
pub fn parse_induction_variables(p: &mut Parser) -> Result<Vec<Argument>> {
    p.delimited("(", ")", |p| p.argument(Type::INDEX))
}

/// An optional `keyword(%argument = %init, ...) -> (types)`, which gives the group `inits` and the results.
pub fn parse_carried(
    p: &mut Parser,
    state: &mut OpState,
    keyword: &str,
    inits: &'static str,
) -> Result<Vec<Argument>> {
    if !p.eat(keyword) {
        return Ok(Vec::new());
    }
    let (mut arguments, operands) = p.assignments()?;
    let types = p.arrow_types()?;
    give_types(p, &mut arguments, &types)?;
    state.set_typed(inits, operands.into_iter().zip(types.iter().copied()));
    state.set_types("results", types);
    Ok(arguments)
}

pub fn print_carried(p: &mut Printer, op: Op, keyword: &str, inits: &str) {
    let (inits, arguments) = (p.ir.group(op, inits), body_arguments(p, op));
    if !inits.is_empty() {
        p.text(keyword).assignments(&arguments[arguments.len().saturating_sub(inits.len())..], inits);
        p.text(" -> (").types_of(inits).text(")");
    }
}

/// `-> types { ... } else { ... } {attributes}`, of which only the first region is required.
pub fn parse_branches(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.set_types("results", p.arrow_types()?);
    state.regions.push(p.region(&[])?);
    let has_else = p.eat("else");
    let otherwise = if has_else { p.region(&[])? } else { p.ir.new_region() };
    if has_else {
        let terminator = if state.kind == OpKind::ScfIf { OpKind::ScfYield } else { OpKind::AffineYield };
        p.ensure_terminator(otherwise, terminator, state.loc);
    }
    state.regions.push(otherwise);
    p.attr_dict(state)
}

pub fn print_branches(p: &mut Printer, op: Op, elided: &[&str]) {
    let ir = p.ir;
    let &[then, otherwise] = ir.regions(op) else { return };
    if ir.kind(op) == OpKind::ScfIf && !ir.results(op).is_empty() {
        p.text(" -> (").types_of(ir.results(op)).text(")");
    } else {
        print_result_types(p, op);
    }
    p.text(" ").region(then);
    if !ir.blocks(otherwise).is_empty() {
        p.text(" else ").region(otherwise);
    }
    p.attr_dict(op, elided);
}

/// The one region of an op, and the attributes after it.
pub fn parse_body(p: &mut Parser, state: &mut OpState, arguments: &[Argument]) -> Result<()> {
    state.regions.push(p.region(arguments)?);
    p.attr_dict(state)
}

pub fn print_body(p: &mut Printer, op: Op, elided: &[&str]) {
    for &region in p.ir.regions(op) {
        p.text(" ").region_without_arguments(region);
    }
    p.attr_dict(op, elided);
}

pub fn body_arguments<'ir>(p: &Printer<'ir>, op: Op) -> &'ir [Value] {
    p.ir.body(op).map(|body| p.ir.arguments(body)).unwrap_or_default()
}

fn print_result_types(p: &mut Printer, op: Op) {
    p.arrow_types(&p.ir.types_of(p.ir.results(op)));
}

fn parse_flag(p: &mut Parser, state: &mut OpState, keyword: &str, attr: &'static str) {
    if p.eat(keyword) {
        state.set_attr(p, attr, Attr::UNIT);
    }
}

fn give_types(p: &Parser, arguments: &mut [Argument], types: &[Type]) -> Result<()> {
    if arguments.len() != types.len() {
        return Err(p.error(format!(
            "{} values are carried, but {} types are given",
            arguments.len(),
            types.len()
        )));
    }
    for (argument, &ty) in arguments.iter_mut().zip(types) {
        argument.ty = ty;
    }
    Ok(())
}
