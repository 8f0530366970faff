//! Custom syntax of structured ops. All share `ins(...) outs(...)`; they differ in what stands around it.

use smallvec::SmallVec;

use super::body::Plan;
use super::structured::{IteratorKind, body_type, default_maps, has_explicit_maps, looped_shape};
use super::{MEMOIZED_MAPS, maps_attr};
use crate::ir::{Opaque, Values};
use crate::ops::attr_rules::I64_ARRAY;
use crate::syntax::{OpState, Parser, Printer};
use crate::{Attr, Builder, Context, Diagnostic, Ir, NewOp, Op, OpKind, Point, Region, Result, Traits, Type};

/// The attributes that `linalg.generic` shows before its operands.
const LEADING_ATTRS: [&str; 4] = ["doc", "indexing_maps", "iterator_types", "library_call"];

/// Every op with an implied body, but `transpose` and `broadcast`.
pub(super) fn parse_named(parser: &mut Parser, state: &mut OpState) -> Result<()> {
    if state.kind == OpKind::LinalgElementwise {
        parser.expect("kind")?;
        parse_assigned(parser, state, "kind", |parser| parser.attr())?;
    }
    let names_maps = has_explicit_maps(state.kind) && parser.eat("indexing_maps");
    if names_maps {
        parse_assigned(parser, state, "indexing_maps", |parser| parser.attr())?;
    }
    let types = parse_operands(parser, state)?;
    parser.attr_dict(state)?;
    state.set_types("result_tensors", parser.arrow_types()?);
    if has_explicit_maps(state.kind) && !names_maps {
        if !has_default_maps(state.kind) || state.attr(parser, "indexing_maps").is_some() {
            return Err(Diagnostic::new(
                state.loc,
                "expected 'indexing_maps = [...]' before the attributes and operands",
            ));
        }
        state.set_attr(parser, "indexing_maps", default_maps_attr(parser, state.kind, &types));
    }
    add_implied_body(parser, state, &types)
}

pub(super) fn print_named(printer: &mut Printer, op: Op) {
    let (ir, kind) = (printer.ir, printer.ir.kind(op));
    let mut elided: SmallVec<[&str; 3]> = smallvec::smallvec![MEMOIZED_MAPS];
    if let (OpKind::LinalgElementwise, Some(function)) = (kind, ir.attr(op, "kind")) {
        printer.text(" kind=").attr(function);
        elided.push("kind");
    }
    if has_explicit_maps(kind) {
        let Some(maps) = ir.attr(op, "indexing_maps") else {
            printer.give_up();
            return;
        };
        if !has_default_maps(kind) || maps != default_maps_attr(ir, kind, &ir.types_of(ir.operands(op))) {
            printer.text(" indexing_maps = ").attr(maps);
        }
        elided.push("indexing_maps");
    }
    printer.attr_dict(op, &elided);
    print_operands(printer, op);
    printer.arrow_types(&ir.types_of(ir.results(op)));
    require_implied_body(printer, op);
}

pub(super) fn parse_generic(parser: &mut Parser, state: &mut OpState) -> Result<()> {
    let (loc, leading) = (parser.loc(), parser.attr()?);
    let entries =
        parser.as_dictionary(leading).ok_or_else(|| Diagnostic::new(loc, "expected a dictionary"))?;
    for &(name, attr) in entries {
        let name = parser.name_text(name);
        state.set_attr(
            parser,
            name,
            if name == "iterator_types" { iterators_from_strings(parser, attr) } else { attr },
        );
    }
    parse_operands(parser, state)?;
    if parser.eat("attrs") {
        parser.expect("=")?;
        parser.attr_dict(state)?;
    }
    state.regions.push(parser.region(&[])?);
    state.set_types("result_tensors", parser.arrow_types()?);
    Ok(())
}

pub(super) fn print_generic(printer: &mut Printer, op: Op) {
    let ir = printer.ir;
    let leading = LEADING_ATTRS.iter().filter_map(|&name| Some((name, ir.attr(op, name)?)));
    printer.text(" {").separated(leading, |printer, (name, attr)| {
        printer.text(name).text(" = ");
        match ir.as_array(attr).filter(|_| name == "iterator_types") {
            Some(kinds) => {
                let kinds = kinds.iter().filter_map(|&kind| IteratorKind::from_attr(ir, kind));
                printer.text("[").separated(kinds, |printer, kind| {
                    printer.text("\"").text(kind.keyword()).text("\"");
                });
                printer.text("]")
            }
            None => printer.attr(attr),
        };
    });
    printer.text("}");
    print_operands(printer, op);
    let is_further = |name: &str| name != crate::ir::SEGMENT_SIZES && !LEADING_ATTRS.contains(&name);
    if ir.attrs(op).iter().any(|&(name, _)| is_further(ir.name_text(name))) {
        printer.text(" attrs = ").attr_dict(op, &LEADING_ATTRS);
    }
    for &region in ir.regions(op) {
        printer.text(" ").region(region);
    }
    printer.arrow_types(&ir.types_of(ir.results(op)));
}

/// `map`, `reduce`, `transpose` and `broadcast`, whose results are not spelled out.
pub(super) fn parse_terse(parser: &mut Parser, state: &mut OpState) -> Result<()> {
    let record = state.kind.def();
    let has_own_body = matches!(state.kind, OpKind::LinalgMap | OpKind::LinalgReduce);
    let payload = if has_own_body && parser.eat("{") { Some(Payload::parse(parser)?) } else { None };
    let types = parse_operands(parser, state)?;
    for spec in &record.attributes {
        parser.expect(spec.name)?;
        parse_assigned(parser, state, spec.name, |parser| parser.attr_by_rule(I64_ARRAY))?;
    }
    parser.attr_dict(state)?;
    let results: Vec<_> =
        state.types(record.operands[1].name).iter().copied().filter(|&ty| parser.is_tensor(ty)).collect();
    state.set_types(record.results[0].name, results);
    let region = match payload {
        Some(payload) => payload.build(&mut parser.ir, state, &types)?,
        None if has_own_body => {
            let arguments = parser.delimited("(", ")", Parser::typed_argument)?;
            parser.region(&arguments)?
        }
        None => return add_implied_body(parser, state, &types),
    };
    state.regions.push(region);
    Ok(())
}

pub(super) fn print_terse(printer: &mut Printer, op: Op) {
    let ir = printer.ir;
    let has_own_body = matches!(ir.kind(op), OpKind::LinalgMap | OpKind::LinalgReduce);
    let payload = sole_payload(ir, op).filter(|_| has_own_body);
    if let Some(payload) = payload {
        printer.text(" { ").text(ir.op_name(payload)).attr_dict(payload, &[]).text(" }");
    }
    print_operands(printer, op);
    let list = ir.def(op).attributes.first().map(|spec| spec.name);
    if let Some((name, attr)) = list.and_then(|name| Some((name, ir.attr(op, name)?))) {
        printer.text(" ").text(name).text(" = ").attr_by_rule(attr, I64_ARRAY);
    }
    printer.attr_dict(op, list.as_slice());
    if !has_own_body {
        require_implied_body(printer, op);
    } else if let (None, Some(body), &[region]) = (payload, ir.body(op), ir.regions(op)) {
        printer.text(" (").separated(ir.arguments(body), |printer, &argument| {
            printer.typed_argument(argument);
        });
        printer.text(") ").region_without_arguments(region);
    }
}

/// The one op of a body in the short form `{ arith.addf }`.
struct Payload {
    op: NewOp,
    attrs: Option<Attr>,
}

impl Payload {
    fn parse(parser: &mut Parser) -> Result<Self> {
        let name = parser.keyword()?;
        let op = OpKind::from_name(name).map_or_else(
            || NewOp::opaque(Opaque { name: parser.intern_name(name), properties: None }),
            NewOp::new,
        );
        let attrs = if parser.at("{") { Some(parser.attr()?) } else { None };
        parser.expect("}")?;
        Ok(Self { op, attrs })
    }

    fn build(self, ir: &mut Ir, state: &OpState, operands: &[Type]) -> Result<Region> {
        let elements: SmallVec<[Type; 4]> = operands.iter().map(|&ty| body_type(ir, ty)).collect();
        let &result = elements.last().ok_or_else(|| Diagnostic::new(state.loc, "expected 'outs'"))?;
        let (region, block) = ir.new_region_with_block(elements);
        let operands = payload_operands(state.kind, ir.arguments(block));
        let mut body = Builder::new(ir, Point::End(block), state.loc);
        let op = body.add(self.op.operands(operands));
        let value = body.ir.add_result(op, result);
        body.add(NewOp::new(OpKind::LinalgYield).operand(value));
        let attrs = self.attrs.and_then(|attrs| ir.as_dictionary(attrs)).unwrap_or_default().into();
        ir.set_attrs(op, attrs);
        Ok(region)
    }
}

/// A map's payload takes the inputs; a reduction's takes the accumulator first.
fn payload_operands(kind: OpKind, arguments: &[crate::Value]) -> Values {
    let Some((output, inputs)) = arguments.split_last() else { return Values::new() };
    Some(output).filter(|_| kind == OpKind::LinalgReduce).into_iter().chain(inputs).copied().collect()
}

/// The op in the body, if the short form says all about that body.
fn sole_payload(ir: &Ir, op: Op) -> Option<Op> {
    let mut ops = ir.children(op);
    let (payload, end, None) = (ops.next()?, ops.next()?, ops.next()) else { return None };
    let takes_arguments = *ir.operands(payload) == *payload_operands(ir.kind(op), ir.arguments(ir.body(op)?));
    let is_plain = ir.has_trait(payload, Traits::ELEMENTWISE) && ir.attrs(end).is_empty();
    (takes_arguments && is_plain && ir.results(payload).len() == 1 && ir.results(payload) == ir.operands(end))
        .then_some(payload)
}

fn parse_assigned(
    parser: &mut Parser,
    state: &mut OpState,
    name: &str,
    value: impl FnOnce(&mut Parser) -> Result<Attr>,
) -> Result<()> {
    parser.expect("=")?;
    let attr = value(parser)?;
    state.set_attr(parser, name, attr);
    Ok(())
}

/// `{attrs} ins(...) outs(...)`, each optional. Gives the types of all operands.
fn parse_operands(parser: &mut Parser, state: &mut OpState) -> Result<SmallVec<[Type; 5]>> {
    parser.attr_dict(state)?;
    let mut types = SmallVec::new();
    for (keyword, group) in ["ins", "outs"].into_iter().zip(&state.kind.def().operands) {
        let mut operands = Vec::new();
        if parser.eat(keyword) {
            parser.expect("(")?;
            operands = parser.typed_operands()?;
            parser.expect(")")?;
        }
        types.extend(operands.iter().map(|&(_, ty)| ty));
        state.set_typed(group.name, operands);
    }
    Ok(types)
}

fn print_operands(printer: &mut Printer, op: Op) {
    let ir = printer.ir;
    for (opening, (_, range)) in [" ins(", " outs("].into_iter().zip(ir.operand_groups(op)) {
        if let Some(operands @ [_, ..]) = ir.operands(op).get(range) {
            printer.text(opening).typed_values(operands).text(")");
        }
    }
}

fn add_implied_body(parser: &mut Parser, state: &mut OpState, operands: &[Type]) -> Result<()> {
    let plan = Plan::new(parser, state.kind, operands.iter().copied(), &|name| state.attr(parser, name))
        .map_err(|error| Diagnostic::new(state.loc, format!("'{}' op {error}", state.kind.name())))?;
    state.regions.push(plan.build(&mut parser.ir, state.loc));
    Ok(())
}

/// Falls back to the generic form, where leaving the body out would change it.
fn require_implied_body(printer: &mut Printer, op: Op) {
    if !has_implied_body(printer.ir, op) {
        printer.give_up();
    }
}

/// Whether the body of the named op `op` is the one that its kind and attributes imply.
pub fn has_implied_body(ir: &Ir, op: Op) -> bool {
    let types = ir.operands(op).iter().map(|&operand| ir.type_of(operand));
    Plan::new(ir, ir.kind(op), types, &|name| ir.attr(op, name)).is_ok_and(|plan| plan.describes(ir, op))
}

fn has_default_maps(kind: OpKind) -> bool {
    has_explicit_maps(kind) && kind != OpKind::LinalgContract
}

fn default_maps_attr(cx: &Context, kind: OpKind, operands: &[Type]) -> Attr {
    let rank = operands.last().map_or(0, |&output| looped_shape(cx, output).len());
    maps_attr(cx, default_maps(kind, operands.len(), rank))
}

/// Anything but the name of an iterator stays as it is, for the verifier to refuse.
fn iterators_from_strings(cx: &Context, list: Attr) -> Attr {
    let convert =
        |&item: &Attr| cx.as_str(item).and_then(IteratorKind::from_keyword).map_or(item, |it| it.to_attr(cx));
    cx.as_array(list).map_or(list, |items| cx.array_attr(items.iter().map(convert)))
}
