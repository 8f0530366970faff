//! Edits that drop or simplify attributes, and give symbols short names.
//!
//! The properties of an unknown op count as attributes here.

use shakedown_core::ir::{Attrs, SEGMENT_SIZES};
use shakedown_core::{Attr, AttrData, Ir, Name, Op};

use super::stand_in::number_attr;
use super::{Edit, prune};

pub fn edits(ir: &Ir, op: Op) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (name, attr) in entries(ir, op).into_iter().filter(|entry| ir.name_text(entry.0) != SEGMENT_SIZES) {
        for simpler in [None].into_iter().chain(simpler_values(ir, attr).into_iter().map(Some)) {
            edits.push(Edit::new(op, move |ir, op| {
                rewrite(ir, op, |_, key, old| if key == name && old == attr { simpler } else { Some(old) });
                Some(())
            }));
        }
    }
    edits.extend(ir.symbol_name(op).map(|_| Edit::new(op, shorten_name)));
    edits
}

/// The attributes and properties of `op`.
pub fn entries(ir: &Ir, op: Op) -> Attrs {
    ir.attrs(op).iter().chain(properties(ir, op).unwrap_or_default()).copied().collect()
}

/// Gives each attribute of `op` the value that `change` returns, and drops it for `None`.
pub fn rewrite(ir: &mut Ir, op: Op, change: impl Fn(&Ir, Name, Attr) -> Option<Attr>) {
    let changed = |ir: &Ir, entries: &[(Name, Attr)]| -> Attrs {
        entries.iter().filter_map(|&(name, attr)| Some((name, change(ir, name, attr)?))).collect()
    };
    ir.set_attrs(op, changed(ir, ir.attrs(op)));
    if let Some(entries) = properties(ir, op).map(|entries| changed(ir, entries)) {
        ir.set_properties(op, (!entries.is_empty()).then(|| ir.dictionary_attr(entries)));
    }
}

/// Changes the attribute `name`, if `op` has it and `change` gives a value.
pub fn update(ir: &mut Ir, op: Op, name: &str, change: impl Fn(&Ir, Attr) -> Option<Attr>) {
    rewrite(ir, op, |ir, key, attr| {
        (ir.name_text(key) == name).then(|| change(ir, attr)).flatten().or(Some(attr))
    });
}

/// Removes one item of the array attribute `name`, if `op` has it.
pub fn remove_item(ir: &mut Ir, op: Op, name: &str, position: usize) {
    update(ir, op, name, |ir, list| Some(ir.array_attr(without(ir.as_array(list)?, position))));
}

/// `attr` with `change` applied to all that it holds that is no array or dictionary.
pub fn map_leaves(ir: &Ir, attr: Attr, change: &dyn Fn(&Ir, Attr) -> Attr) -> Attr {
    match ir.attr_data(attr) {
        AttrData::Array(items) => ir.array_attr(items.iter().map(|&item| map_leaves(ir, item, change))),
        AttrData::Dictionary(entries) => {
            ir.dictionary_attr(entries.iter().map(|&(name, value)| (name, map_leaves(ir, value, change))))
        }
        _ => change(ir, attr),
    }
}

fn properties(ir: &Ir, op: Op) -> Option<&[(Name, Attr)]> {
    ir.as_dictionary(ir.opaque(op)?.properties?)
}

fn simpler_values(ir: &Ir, attr: Attr) -> Vec<Attr> {
    match ir.attr_data(attr) {
        AttrData::Array(items) => (0..items.len()).map(|at| ir.array_attr(without(items, at))).collect(),
        AttrData::Dictionary(entries) => {
            (0..entries.len()).map(|at| ir.dictionary_attr(without(entries, at))).collect()
        }
        AttrData::DenseArray { element, values } => {
            let all =
                |number: i64| ir.dense_array_attr(*element, values.iter().map(|&value| value.min(number)));
            vec![all(0), all(1)]
        }

        _ => ir
            .attr_type(attr)
            .into_iter()
            .flat_map(|ty| (0..=2).filter_map(move |number| number_attr(ir, ty, number)))
            .collect(),
    }
}

/// `main` and declarations keep their names, which mean something to whoever runs the program.
fn shorten_name(ir: &mut Ir, symbol: Op) -> Option<()> {
    let old = ir.symbol_name(symbol).filter(|&name| ir.as_str(name) != Some("main"))?;
    if ir.as_str(old)?.len() == 1 || !ir.regions(symbol).is_empty() && ir.body(symbol).is_none() {
        return None;
    }
    let ops = ir.walk(ir.root());
    let mut taken = prune::all_names_used(ir);
    taken.extend(ops.iter().filter_map(|&op| ir.symbol_name(op)));
    let new =
        ('f'..='z').map(|letter| ir.string_attr(&letter.to_string())).find(|name| !taken.contains(name))?;
    let rename = |ir: &Ir, attr: Attr| match ir.as_symbol_ref(attr) {
        Some(path) => ir.symbol_ref_attr(
            &path.iter().map(|&name| if name == old { new } else { name }).collect::<Vec<_>>(),
        ),
        None => attr,
    };
    for op in ops {
        update(ir, op, "sym_name", |_, name| (name == old).then_some(new));
        rewrite(ir, op, |ir, _, attr| Some(map_leaves(ir, attr, &rename)));
    }
    Some(())
}

fn without<T: Copy>(items: &[T], position: usize) -> impl Iterator<Item = T> {
    items.iter().enumerate().filter_map(move |(at, &item)| (at != position).then_some(item))
}
