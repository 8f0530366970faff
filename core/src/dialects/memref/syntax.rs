//! The parts of `memref` syntax that no format can spell.

use std::borrow::Cow;

use super::contents_type;
use super::verify::global_type;
use crate::syntax::{OpState, Parser, Printer};
use crate::{Attr, Ir, Op, Result};

/// `memref<2xi32>`, then perhaps `= uninitialized` or `= dense<...>`, whose tensor type is left out.
pub(super) fn parse_global_contents(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (loc, ty) = (p.loc(), p.ty()?);
    state.set_attr(p, "type", p.type_attr(ty));
    if !p.eat("=") {
        return Ok(());
    }
    let value = if p.eat("uninitialized") {
        Attr::UNIT
    } else {
        let tensor = contents_type(p, ty).map_err(|error| error.or_at(loc))?;
        p.attr_of_type(tensor)?
    };
    state.set_attr(p, "initial_value", value);
    Ok(())
}

pub(super) fn print_global_contents(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let Some(ty) = global_type(ir, op) else {
        p.give_up();
        return;
    };
    p.ty(ty);
    match ir.attr(op, "initial_value") {
        None => p,
        Some(Attr::UNIT) => p.text(" = uninitialized"),
        Some(value) if ir.attr_type(value) == contents_type(ir, ty).ok() => {
            p.text(" = ").attr_without_type(value)
        }
        Some(_) => p.give_up(),
    };
}

pub(crate) fn parse_scope(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.set_types("results", p.arrow_types()?);
    state.regions.push(p.region(&[])?);
    p.attr_dict(state)
}

pub(crate) fn print_scope(p: &mut Printer, op: Op) {
    let ir = p.ir;
    if !ir.results(op).is_empty() {
        p.text(" -> (").types_of(ir.results(op)).text(")");
    }
    for &body in ir.regions(op) {
        p.text(" ").region(body);
    }
    p.attr_dict(op, &[]);
}

/// An affine map with no `affine_map<...>` around it.
pub(super) fn parse_permutation(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let map = p.affine_map()?;
    state.set_attr(p, "permutation", p.map_attr(map));
    Ok(())
}

pub(super) fn print_permutation(p: &mut Printer, op: Op) {
    let ir = p.ir;
    match ir.attr(op, "permutation").and_then(|map| ir.as_map(map)) {
        Some(map) => p.affine_map(map),
        None => p.give_up(),
    };
}

/// Each group of results is named after its place in the record.
pub(super) fn group_name(ir: &Ir, op: Op, position: usize) -> Option<Cow<'static, str>> {
    let mut groups = ir.result_groups(op).filter(|(_, range)| !range.is_empty());
    groups.find(|(_, range)| range.start == position).map(|(group, _)| group.name.into())
}

pub(super) fn parse_distinct_objects(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.set_operands("operands", p.operands()?);
    p.attr_dict(state)?;
    p.expect(":")?;
    let types = p.types()?;
    state.set_types("operands", types.iter().copied());
    state.set_types("results", types);
    Ok(())
}

pub(super) fn print_distinct_objects(p: &mut Printer, op: Op) {
    let operands = p.ir.operands(op);
    p.text(" ").values(operands).attr_dict(op, &[]).text(" : ").types_of(operands);
}
