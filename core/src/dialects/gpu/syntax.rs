//! The custom syntax of `gpu` ops.

use std::borrow::Cow;

use super::{
    AXES, Attributions, BLOCK_SIZES, CLUSTER_SIZES, GRID_SIZES, KERNEL, WORKGROUP_ATTRIBUTIONS, axis, sizes,
    token_type,
};
use crate::dialects::scf::syntax::{body_arguments, parse_body, parse_induction_variables, print_body};
use crate::syntax::{Argument, OpState, Operand, Parser, Printer, SIGNATURE_ATTRS};
use crate::{Attr, Ir, Op, OpKind, Result, Type};

/// One level of the hierarchy of a launch.
struct Level {
    keyword: &'static str,
    groups: [&'static str; 3],
    /// The rows of [`super::LAUNCH_INDICES`] that hold its ids and its sizes.
    rows: [usize; 2],
}

const LEVELS: [Level; 3] = [
    Level { keyword: "clusters", groups: CLUSTER_SIZES, rows: [4, 5] },
    Level { keyword: "blocks", groups: GRID_SIZES, rows: [0, 2] },
    Level { keyword: "threads", groups: BLOCK_SIZES, rows: [1, 3] },
];

/// The keyword of each kind of attribution, and the attribute of a `gpu.func` that holds their attributes.
const ATTRIBUTIONS: [(&str, &str); 2] =
    [("workgroup", "workgroup_attrib_attrs"), ("private", "private_attrib_attrs")];
const LAUNCH_NAMES: [&str; 2] = ["module", "function"];

/// `async [%token, ...]`, both parts optional.
pub fn parse_async(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let token = p.eat("async").then(|| token_type(p));
    if token.is_some() && !state.has_named_results {
        return Err(p.error("the token of an 'async' op needs a name"));
    }
    state.set_types("asyncToken", token);
    if p.at("[") {
        state.set_operands("asyncDependencies", p.operands_in("[", "]")?);
    }
    Ok(())
}

pub fn print_async(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let dependencies = ir.group(op, "asyncDependencies");
    if gives_token(ir, op) {
        p.text(if dependencies.is_empty() { "async" } else { "async " });
    }
    if !dependencies.is_empty() {
        p.text("[").values(dependencies).text("]");
    }
}

pub fn parse_launch(p: &mut Parser, state: &mut OpState) -> Result<()> {
    parse_async(p, state)?;
    let mut rows = Vec::new();
    for level in levels_ahead(p) {
        rows.extend(level.rows.into_iter().zip(parse_level(p, state, level)?));
    }
    rows.sort_by_key(|&(row, _)| row);
    let mut arguments: Vec<Argument> = rows.into_iter().flat_map(|(_, row)| row).collect();
    parse_shared_memory_size(p, state)?;
    for name in LAUNCH_NAMES {
        if p.eat(name) {
            p.expect("(")?;
            let reference = p.symbol_ref()?;
            state.set_attr(p, name, reference);
            p.expect(")")?;
        }
    }
    arguments.extend(parse_attributions(p, state)?);
    parse_body(p, state, &arguments)
}

pub fn print_launch(p: &mut Printer, op: Op) {
    let (ir, arguments) = (p.ir, body_arguments(p, op));
    if !gives_token(ir, op) && !ir.group(op, "asyncDependencies").is_empty() {
        // MLIR prints dependencies without `async` here, but cannot read them back.
        p.give_up();
    }
    print_async_with_space(p, op);
    for level in &LEVELS {
        let row = |row: usize| arguments.chunks(AXES.len()).nth(row).unwrap_or_default();
        if let Some(sizes) = sizes(ir, op, level.groups) {
            p.text(" ").text(level.keyword).text("(").values(row(level.rows[0])).text(") in ");
            p.assignments(row(level.rows[1]), &sizes);
        }
    }
    print_shared_memory_size(p, op);
    for name in LAUNCH_NAMES {
        if let Some(reference) = ir.attr(op, name) {
            p.text(" ").text(name).text("(").attr(reference).text(")");
        }
    }
    print_attributions(p, op);
    print_body(p, op, &["module", "function", WORKGROUP_ATTRIBUTIONS]);
}

pub fn parse_launch_func(p: &mut Parser, state: &mut OpState) -> Result<()> {
    parse_async(p, state)?;
    if p.eat("<") {
        state.set_typed("asyncObject", [(p.operand()?, p.colon_type()?)]);
        p.expect(">")?;
    }
    let kernel = p.symbol_ref()?;
    state.set_attr(p, "kernel", kernel);
    let levels = levels_ahead(p);
    for level in levels {
        p.expect(level.keyword)?;
        p.expect("in")?;
        let sizes = p.operands_in("(", ")")?;
        set_sizes(p, state, level, sizes)?;
    }
    let ty = if p.eat(":") { p.ty()? } else { Type::INDEX };
    levels.iter().flat_map(|level| level.groups).for_each(|group| state.set_types(group, [ty]));
    parse_shared_memory_size(p, state)?;
    if p.eat("args") {
        state.set_typed("kernelOperands", p.delimited("(", ")", |p| Ok((p.operand()?, p.colon_type()?)))?);
    }
    p.attr_dict(state)
}

pub fn print_launch_func(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let (Some(kernel), Some(size)) = (ir.attr(op, "kernel"), ir.operand(op, GRID_SIZES[0])) else { return };
    print_async_with_space(p, op);
    if let Some(object) = ir.operand(op, "asyncObject") {
        p.text(" <").typed_values(&[object]).text(">");
    }
    p.text(" ").attr(kernel);
    for level in &LEVELS {
        if let Some(sizes) = sizes(ir, op, level.groups) {
            if ir.type_of(sizes[0]) != ir.type_of(size) {
                p.give_up();
            }
            p.text(" ").text(level.keyword).text(" in (").values(&sizes).text(")");
        }
    }
    if ir.type_of(size) != Type::INDEX {
        p.text(" : ").type_of(size);
    }
    print_shared_memory_size(p, op);
    let arguments = ir.group(op, "kernelOperands");
    if !arguments.is_empty() {
        p.text(" args(").separated(arguments, |p, &argument| _ = p.typed_values(&[argument])).text(")");
    }
    p.attr_dict(op, &["kernel"]);
}

pub fn parse_function(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let name = p.symbol_name()?;
    state.set_attr(p, "sym_name", name);
    let mut arguments = p.function_signature(state)?;
    let signature = state.attr(p, "function_type").and_then(|ty| p.as_function(p.as_type(ty)?));
    if signature.is_some_and(|signature| signature.inputs.len() != arguments.len()) {
        return Err(p.error("the arguments of a 'gpu.func' need names"));
    }
    arguments.extend(parse_attributions(p, state)?);
    if p.eat("kernel") {
        state.set_attr(p, KERNEL, Attr::UNIT);
    }
    p.attr_dict_with_keyword(state)?;
    state.regions.push(p.region(&arguments)?);
    Ok(())
}

pub fn print_function(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let (Some(name), &[body]) = (ir.symbol_name(op), ir.regions(op)) else { return };
    p.text(" ").symbol_name(name).function_signature(op);
    print_attributions(p, op);
    let mut elided =
        [&SIGNATURE_ATTRS[..], &["sym_name", WORKGROUP_ATTRIBUTIONS], &ATTRIBUTIONS.map(|(_, attr)| attr)]
            .concat();
    if ir.attr(op, KERNEL) == Some(Attr::UNIT) {
        p.text(" kernel");
        elided.push(KERNEL);
    }
    p.attr_dict_with_keyword(op, &elided).text(" ").region_without_arguments(body);
}

/// `%thread_id_x` and its kin.
pub fn index_name(ir: &Ir, op: Op, _: usize) -> Option<Cow<'static, str>> {
    let letter = AXES.get(axis(ir, op)?)?.strip_prefix("dim ")?;
    Some(format!("{}_{letter}", ir.op_name(op).strip_prefix("gpu.")?).into())
}

fn gives_token(ir: &Ir, op: Op) -> bool {
    ir.result_groups(op).any(|(group, range)| group.name == "asyncToken" && !range.is_empty())
}

fn print_async_with_space(p: &mut Printer, op: Op) {
    if gives_token(p.ir, op) || !p.ir.group(op, "asyncDependencies").is_empty() {
        print_async(p.text(" "), op);
    }
}

/// The levels that the text spells from here on: clusters are optional.
fn levels_ahead(p: &mut Parser) -> &'static [Level] {
    if p.at(LEVELS[0].keyword) { &LEVELS } else { &LEVELS[1..] }
}

/// `blocks(%x, %y, %z) in (%size_x = %a, ...)`. Gives the arguments for the ids and for the sizes.
fn parse_level(p: &mut Parser, state: &mut OpState, level: &Level) -> Result<[Vec<Argument>; 2]> {
    p.expect(level.keyword)?;
    let ids = parse_induction_variables(p)?;
    if ids.len() != AXES.len() {
        return Err(p.error(format!("'{}' takes three ids", level.keyword)));
    }
    p.expect("in")?;
    let (arguments, sizes) = p.assignments()?;
    set_sizes(p, state, level, sizes)?;
    Ok([ids, arguments])
}

fn set_sizes(p: &Parser, state: &mut OpState, level: &Level, sizes: Vec<Operand>) -> Result<()> {
    if sizes.len() != AXES.len() {
        return Err(p.error(format!("'{}' takes three sizes", level.keyword)));
    }
    level.groups.into_iter().zip(sizes).for_each(|(group, size)| state.set_operands(group, [size]));
    Ok(())
}

fn parse_shared_memory_size(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if p.eat("dynamic_shared_memory_size") {
        state.set_operands("dynamicSharedMemorySize", [p.operand()?]);
    }
    Ok(())
}

fn print_shared_memory_size(p: &mut Printer, op: Op) {
    if let Some(size) = p.ir.operand(op, "dynamicSharedMemorySize") {
        p.text(" dynamic_shared_memory_size ").value(size);
    }
}

/// `workgroup(%a : type {attributes}, ...) private(...)`, both optional. Only a function's take attributes.
fn parse_attributions(p: &mut Parser, state: &mut OpState) -> Result<Vec<Argument>> {
    let mut arguments = Vec::new();
    let none = p.dictionary_attr([]);
    for (keyword, attr_name) in ATTRIBUTIONS {
        let attribution = |p: &mut Parser| {
            let argument = p.typed_argument()?;
            Ok((argument, if state.kind == OpKind::GpuFunc && p.at("{") { p.attr()? } else { none }))
        };
        let listed = if p.eat(keyword) { p.delimited("(", ")", attribution)? } else { Vec::new() };
        if listed.iter().any(|&(_, attrs)| attrs != none) {
            state.set_attr(p, attr_name, p.array_attr(listed.iter().map(|&(_, attrs)| attrs)));
        }
        if keyword == "workgroup" {
            state.set_attr(p, WORKGROUP_ATTRIBUTIONS, p.integer_attr(listed.len() as i64, Type::I64));
        }
        arguments.extend(listed.into_iter().map(|(argument, _)| argument));
    }
    Ok(arguments)
}

fn print_attributions(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let Attributions { workgroup, private } = Attributions::of(ir, op).unwrap_or_default();
    for ((keyword, attr_name), values) in
        ATTRIBUTIONS.into_iter().zip([workgroup, private]).filter(|(_, values)| !values.is_empty())
    {
        let attrs = ir
            .attr(op, attr_name)
            .filter(|_| ir.kind(op) == OpKind::GpuFunc)
            .and_then(|attrs| ir.as_array(attrs))
            .unwrap_or_default();
        p.text(" ").text(keyword).text("(").separated(values.iter().enumerate(), |p, (position, &value)| {
            p.typed_values(&[value]);
            if let Some(&attrs) = attrs.get(position).filter(|&&attrs| ir.as_dictionary(attrs) != Some(&[])) {
                p.text(" ").attr(attrs);
            }
        });
        p.text(")");
    }
}
