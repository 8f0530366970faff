//! Mutators of an op's attributes, with the values that the seeds give them.

use shakedown_core::ir::SEGMENT_SIZES;
use shakedown_core::{Attr, Ir, Name, Op};

use super::Site;

/// An op with no record keeps its properties apart from its other attributes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Attributes,
    Properties,
}

/// These say what an op is made of, so no other value can be valid.
const STRUCTURAL: [&str; 3] = [SEGMENT_SIZES, "function_type", "sym_name"];

pub(super) fn replace(site: &mut Site) -> Option<()> {
    let (name, old, place) = some_entry(site)?;
    let new = match site.ir.as_bool(old) {
        Some(truth) => site.ir.bool_attr(!truth),
        None => site.seeds.vocabulary.value_of(name, site.draw)?,
    };
    (new != old).then(|| set(site.ir, site.op, name, Some(new), place))
}

/// Gives the op an attribute that another of its name has.
pub(super) fn add(site: &mut Site) -> Option<()> {
    widen(site);
    let entry = site.seeds.vocabulary.attribute_of(site.ir.op_name(site.op), site.draw)?;
    let (name, value, place) = entry;
    (!entries(site.ir, site.op).contains(&entry)).then(|| set(site.ir, site.op, name, Some(value), place))
}

pub(super) fn drop(site: &mut Site) -> Option<()> {
    let (name, _, place) = some_entry(site)?;
    set(site.ir, site.op, name, None, place);
    Some(())
}

pub(super) fn entries(ir: &Ir, op: Op) -> Vec<(Name, Attr, Place)> {
    let attributes = ir.attrs(op).iter().map(|&(name, value)| (name, value, Place::Attributes));
    let properties = properties(ir, op).iter().map(|&(name, value)| (name, value, Place::Properties));
    attributes.chain(properties).filter(|(name, ..)| !STRUCTURAL.contains(&ir.name_text(*name))).collect()
}

fn some_entry(site: &mut Site) -> Option<(Name, Attr, Place)> {
    widen(site);
    site.draw.choose(&entries(site.ir, site.op))
}

/// Sometimes moves the site to an op around it, since functions and modules have attributes too.
fn widen(site: &mut Site) {
    while let Some(parent) = site.ir.parent_op(site.op)
        && site.draw.one_in(3)
    {
        site.op = parent;
    }
}

fn properties(ir: &Ir, op: Op) -> &[(Name, Attr)] {
    ir.opaque(op).and_then(|opaque| ir.as_dictionary(opaque.properties?)).unwrap_or_default()
}

fn set(ir: &mut Ir, op: Op, name: Name, value: Option<Attr>, place: Place) {
    let old = if place == Place::Properties { properties(ir, op) } else { ir.attrs(op) };
    let others = old.iter().copied().filter(|&(other, _)| other != name);
    let new: Vec<(Name, Attr)> = others.chain(value.map(|value| (name, value))).collect();
    match place {
        Place::Attributes => ir.set_attrs(op, new.into()),
        Place::Properties => ir.set_properties(op, (!new.is_empty()).then(|| ir.dictionary_attr(new))),
    }
}
