//! Custom syntax of transfers, `vector.mask` and `vector.print`.

use super::PUNCTUATION;
use super::transfer::{Transfer, transfer_mask_type};
use super::verify::punctuation;
use crate::affine::AffineMap;
use crate::syntax::{OpState, Parser, Printer};
use crate::{Builder, Context, Diagnostic, NewOp, Op, OpKind, Point, Result, Type};

pub(super) fn parse_transfer(parser: &mut Parser, state: &mut OpState) -> Result<()> {
    let is_read = state.kind == OpKind::VectorTransferRead;
    if !is_read {
        state.set_operands("valueToStore", [parser.operand()?]);
        parser.expect(",")?;
    }
    state.set_operands("base", [parser.operand()?]);
    state.set_operands("indices", parser.operands_in("[", "]")?);
    if is_read {
        parser.expect(",")?;
        state.set_operands("padding", [parser.operand()?]);
    }
    let mask = if parser.eat(",") { Some(parser.operand()?) } else { None };
    parser.attr_dict(state)?;
    let first = parser.colon_type()?;
    parser.expect(",")?;
    let (base, vector) = if is_read { (first, parser.ty()?) } else { (parser.ty()?, first) };
    state.set_types("base", [base]);
    state.set_types(if is_read { "vector" } else { "valueToStore" }, [vector]);
    if !is_read {
        state.set_types("result", parser.is_tensor(base).then_some(base));
    }
    let mask_type = add_transfer_defaults(parser, state, base, vector)?;
    if let Some(mask) = mask {
        let misfit =
            || Diagnostic::new(state.loc, "the permutation map does not fit the vector, so no mask can");
        state.set_typed("mask", [(mask, mask_type.ok_or_else(misfit)?)]);
    }
    Ok(())
}

pub(super) fn print_transfer(printer: &mut Printer, op: Op) {
    let ir = printer.ir;
    let Some(transfer) = Transfer::of(ir, op) else {
        printer.give_up();
        return;
    };
    let is_read = ir.kind(op) == OpKind::VectorTransferRead;
    printer.text(" ");
    if !is_read {
        printer.value(transfer.vector).text(", ");
    }
    printer.value(transfer.base).text("[").values(transfer.indices).text("]");
    for value in is_read.then(|| ir.operand(op, "padding")).flatten().into_iter().chain(transfer.mask) {
        printer.text(", ").value(value);
    }
    let has_default_map =
        minor_identity(transfer.map.dims, transfer.map.results.len()).as_ref() == Some(transfer.map);
    let elided = [("permutation_map", has_default_map), ("in_bounds", !transfer.in_bounds.contains(&true))];
    printer.attr_dict(op, &elided.map(|(name, is_default)| if is_default { name } else { "" }));
    let typed = if is_read { [transfer.base, transfer.vector] } else { [transfer.vector, transfer.base] };
    printer.text(" : ").types_of(&typed);
}

pub(super) fn parse_mask(parser: &mut Parser, state: &mut OpState) -> Result<()> {
    state.set_operands("mask", [parser.operand()?]);
    let passthru = if parser.eat(",") { Some(parser.operand()?) } else { None };
    let region = parser.region(&[])?;
    state.regions.push(region);
    let ir = &mut parser.ir;
    if let Some((block, masked)) =
        ir.blocks(region).first().and_then(|&block| Some((block, ir.ops(block).last()?)))
        && ir.kind(masked) != OpKind::VectorYield
    {
        let end = NewOp::new(OpKind::VectorYield).operands(ir.results(masked));
        Builder::new(ir, Point::End(block), state.loc).add(end);
    }
    parser.attr_dict(state)?;
    state.set_types("mask", [parser.colon_type()?]);
    let results = parser.arrow_types()?;
    if let Some(passthru) = passthru {
        let &ty =
            results.first().ok_or_else(|| parser.error("a mask with a passthru value needs a result"))?;
        state.set_typed("passthru", [(passthru, ty)]);
    }
    state.set_types("results", results);
    Ok(())
}

pub(super) fn print_mask(printer: &mut Printer, op: Op) {
    let ir = printer.ir;
    printer.text(" ").values(ir.operands(op));
    let mut ops = ir.children(op);
    match (ops.next(), ops.next(), ir.regions(op)) {
        (Some(masked), Some(end), _) if ir.attrs(end).is_empty() => {
            printer.text(" { ").unnamed_operation(masked);
            printer.text(" }");
        }
        (_, _, &[region]) => _ = printer.text(" ").region_with(region, true, true),
        _ => _ = printer.give_up(),
    }
    printer.attr_dict(op, &[]).text(" : ").types_of(ir.group(op, "mask"));
    printer.arrow_types(&ir.types_of(ir.results(op)));
    // Only an empty mask can have a passthru value of another type, which this form could not spell.
    let first_result = ir.results(op).first().map(|&result| ir.type_of(result));
    if ir.operand(op, "passthru").is_some_and(|passthru| Some(ir.type_of(passthru)) != first_result) {
        printer.give_up();
    }
}

pub(super) fn parse_print(parser: &mut Parser, state: &mut OpState) -> Result<()> {
    if parser.at_operand() {
        state.set_typed("source", [(parser.operand()?, parser.colon_type()?)]);
    }
    loop {
        let (name, attr) = if state.attr(parser, "stringLiteral").is_none() && parser.eat("str") {
            ("stringLiteral", parser.string()?)
        } else if state.attr(parser, "punctuation").is_none() && parser.eat("punctuation") {
            ("punctuation", parser.attr_by_rule(PUNCTUATION)?)
        } else {
            return parser.attr_dict(state);
        };
        state.set_attr(parser, name, attr);
    }
}

pub(super) fn print_print(printer: &mut Printer, op: Op) {
    let ir = printer.ir;
    let (source, text) = (ir.operands(op), ir.attr(op, "stringLiteral"));
    if !source.is_empty() {
        printer.text(" ").typed_values(source);
    }
    if let Some(text) = text {
        printer.text(" str ").attr(text);
    }
    // After a bare `vector.print`, the next op's result would be read as its operand.
    if ir.has_attr(op, "punctuation") || source.is_empty() && text.is_none() {
        printer.text(" punctuation <").text(punctuation(ir, op)).text(">");
    }
    printer.attr_dict(op, &["stringLiteral", "punctuation"]);
}

/// Fills in `permutation_map` and `in_bounds` where they were left out, and gives the type that a mask has.
fn add_transfer_defaults(
    cx: &Context,
    state: &mut OpState,
    base: Type,
    vector: Type,
) -> Result<Option<Type>> {
    let loc = state.loc;
    let (Some(rank), Some(shape)) = (cx.rank(base), cx.as_vector(vector).map(|vector| &vector.shape[..]))
    else {
        return Err(Diagnostic::new(loc, "a transfer is between a ranked tensor or memref and a vector"));
    };
    let element_rank = cx.rank(cx.element_or_self(base)).unwrap_or(0);
    let default_map = || minor_identity(rank, shape.len().checked_sub(element_rank)?);
    let attr = state.attr(cx, "permutation_map").or_else(|| Some(cx.map_attr(default_map()?)));
    let Some((attr, map)) = attr.and_then(|attr| Some((attr, cx.as_map(attr)?))) else {
        return Err(Diagnostic::new(loc, "a transfer between these types needs an affine 'permutation_map'"));
    };
    state.set_attr(cx, "permutation_map", attr);
    if state.attr(cx, "in_bounds").is_none() {
        state.set_attr(cx, "in_bounds", cx.array_attr(map.results.iter().map(|_| cx.bool_attr(false))));
    }
    Ok(transfer_mask_type(cx, vector, map))
}

/// The map that picks the last `results` of `dims` dimensions.
fn minor_identity(dims: usize, results: usize) -> Option<AffineMap> {
    Some(AffineMap::selecting(dims, dims.checked_sub(results)?..dims))
}
