//! A `#dlti.dl_spec` that is given apart from any program, as in the option of a pass.
//!
//! The attribute is kept as text, so its entries are read here only to refuse what MLIR would not read back.

use std::rc::Rc;

use super::{ParseOptions, Parser};
use crate::tables::IdSet;
use crate::{Attr, AttrData, Context, Diagnostic, Result, Type};

/// Reads `#dlti.dl_spec<key = value, #dlti.dl_entry<key, value>, ...>`. An error has no place.
pub fn parse_data_layout(text: &str, context: &Rc<Context>) -> Result<Attr> {
    let layout = read_whole(text, context, |p| p.attr())?;
    let entries = context
        .as_dialect_attr(layout, "dlti.dl_spec")
        .ok_or_else(|| Diagnostic::unplaced("expected a #dlti.dl_spec"))?;
    if !entries.trim().is_empty() {
        let keys = read_whole(entries, context, |p| p.separated(entry_key))?;
        if keys.iter().collect::<IdSet<_>>().len() < keys.len() {
            return Err(Diagnostic::unplaced("a key stands twice"));
        }
    }
    Ok(layout)
}

fn read_whole<T>(
    text: &str,
    context: &Rc<Context>,
    read: impl FnOnce(&mut Parser) -> Result<T>,
) -> Result<T> {
    let text = text.trim();
    let mut parser = Parser::new(text, 0, Rc::clone(context), &ParseOptions { allow_unregistered: true });
    let found = read(&mut parser).map_err(|error| Diagnostic::unplaced(&error.message))?;
    if parser.loc().offset() == Some(text.len()) {
        Ok(found)
    } else {
        Err(Diagnostic::unplaced("unexpected text at the end"))
    }
}

fn entry_key(p: &mut Parser) -> Result<Attr> {
    let first = p.attr()?;
    let context = p.ir.context();
    match context.as_dialect_attr(first, "dlti.dl_entry") {
        Some(pair) => {
            read_whole(pair, &context, |p| p.attr().and_then(|key| entry_value(p, key, ",").map(|()| key)))
        }
        None => entry_value(p, first, "=").map(|()| first),
    }
}

fn entry_value(p: &mut Parser, key: Attr, separator: &str) -> Result<()> {
    p.expect(separator)?;
    let value = p.attr()?;
    match p.attr_data(key) {
        AttrData::Type(Type::INDEX) if p.as_integer(value).is_none() => {
            Err(p.error("the width of index must be an integer"))
        }
        AttrData::Type(_) => Ok(()),
        AttrData::String(name) if !name.is_empty() => Ok(()),
        _ => Err(p.error("a key must be a type or a string")),
    }
}
