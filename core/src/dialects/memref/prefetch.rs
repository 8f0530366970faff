//! What `memref.prefetch` and `affine.prefetch` share. A prefetch is a hint: it does nothing, wherever it points.

use crate::ops::attr_rules::BOOL;
use crate::ops::type_rules::{INDEX, RANKED_MEMREF};
use crate::ops::{AttrRule, Effects, OpDef};
use crate::syntax::{OpState, Parser, Printer};
use crate::{AttrData, Op, OpKind, Result, Type};

/// The attributes that [`parse_hints`] and [`print_hints`] spell.
pub(in crate::dialects) const HINTS: [&str; 3] = ["isWrite", "localityHint", "isDataCache"];

const ACCESSES: [&str; 2] = ["read", "write"];
const CACHES: [&str; 2] = ["instr", "data"];
const LOCALITY: AttrRule = AttrRule::Where("an i32 from 0 to 3", |cx, attr| {
    matches!(cx.attr_data(attr), AttrData::Integer { value: 0..=3, ty: Type::I32 })
});

pub(super) fn record() -> OpDef {
    (hinted(OpKind::MemRefPrefetch).directive("Hints", parse_hints, print_hints))
        .format(
            "$memref `[` $indices `]` `` custom<Hints>($isWrite, $localityHint, $isDataCache) attr-dict \
             `:` type($memref)",
        )
        .verify(|ir, op| crate::dialects::shaped::require_indices(ir, op, 0))
}

pub(in crate::dialects) fn hinted(kind: OpKind) -> OpDef {
    (OpDef::new(kind).operand("memref", RANKED_MEMREF).operands("indices", INDEX))
        .effects("memref", Effects::READ)
        .attr("isWrite", BOOL)
        .attr("localityHint", LOCALITY)
        .attr("isDataCache", BOOL)
        .evaluate_effect(|_, _| Ok(()))
}

/// `, read, locality<3>, data`.
pub(in crate::dialects) fn parse_hints(p: &mut Parser, state: &mut OpState) -> Result<()> {
    p.expect(",")?;
    let is_write = p.case(&ACCESSES)? == 1;
    p.expect(",")?;
    p.expect("locality")?;
    let locality = p.enclosed("<", ">", |p| p.attr_of_type(Type::I32))?;
    p.expect(",")?;
    let is_data = p.case(&CACHES)? == 1;
    for (name, attr) in HINTS.into_iter().zip([p.bool_attr(is_write), locality, p.bool_attr(is_data)]) {
        state.set_attr(p, name, attr);
    }
    Ok(())
}

pub(in crate::dialects) fn print_hints(p: &mut Printer, op: Op) {
    let [access, locality, cache] = HINTS.map(|name| p.ir.integer(op, name).unwrap_or(0));
    p.text(", ").text(ACCESSES[usize::from(access != 0)]).text(", locality<").number(locality);
    p.text(">, ").text(CACHES[usize::from(cache != 0)]);
}
