//! `#name = ...` and `!name = ...`.
//!
//! Each alias knows how deep and how long it would be if written out, so a use is checked against the limits in
//! constant time, and nothing is expanded to find that it is too large.

use super::Parser;
use crate::limits::{ALIAS_EXPANSION, ATTRIBUTE_NESTING};
use crate::tables::IdMap;
use crate::{Attr, AttrData, Diagnostic, Loc, Result};

#[derive(Default)]
pub(super) struct Aliases<'a> {
    /// By name with its sigil. A type is held as a type attribute.
    defined: IdMap<&'a str, Alias>,
    /// The deepest nesting, and the length of all aliases used, since the current definition began.
    deepest: usize,
    pub used_length: usize,
    /// What counts against [`ALIAS_EXPANSION`] so far.
    expansion: usize,
}

#[derive(Clone, Copy)]
struct Alias {
    value: Attr,
    depth: usize,
    length: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn attribute_alias_definition(&mut self) -> Result<()> {
        self.alias_definition(b'#', |p| if p.at("loc") { p.location() } else { p.attr() })
    }

    pub(super) fn type_alias_definition(&mut self) -> Result<()> {
        self.alias_definition(b'!', |p| p.ty().map(|ty| p.type_attr(ty)))
    }

    pub(super) fn is_alias(&self, name: &str) -> bool {
        self.aliases.defined.contains_key(name)
    }

    /// The value of an alias that the printer will write out in full.
    pub(super) fn expand_alias(&mut self, name: &str, loc: Loc) -> Result<Attr> {
        let alias = self.find_alias(name, loc)?;
        if !matches!(self.attr_data(alias.value), AttrData::Map(_) | AttrData::Set(_)) {
            self.count_expansion(alias.length).map_err(|error| error.or_at(loc))?;
        }
        Ok(alias.value)
    }

    /// The value of an alias that the printer will keep as one.
    pub(super) fn share_alias(&mut self, name: &str, loc: Loc) -> Result<Attr> {
        Ok(self.find_alias(name, loc)?.value)
    }

    /// An error with no place, if `length` more bytes are too many.
    pub(super) fn count_expansion(&mut self, length: usize) -> Result<()> {
        self.aliases.expansion = self.aliases.expansion.saturating_add(length);
        ALIAS_EXPANSION.check(self.aliases.expansion)
    }

    pub(super) fn reach_depth(&mut self, depth: usize) -> Result<()> {
        self.aliases.deepest = self.aliases.deepest.max(depth);
        self.within(ATTRIBUTE_NESTING, depth)
    }

    fn find_alias(&mut self, name: &str, loc: Loc) -> Result<Alias> {
        let Some(&alias) = self.aliases.defined.get(name) else {
            return Err(Diagnostic::new(loc, format!("the alias '{name}' is not defined")));
        };
        self.aliases.used_length = self.aliases.used_length.saturating_add(alias.length);
        self.reach_depth(self.depth + alias.depth)?;
        Ok(alias)
    }

    fn alias_definition(&mut self, sigil: u8, value: fn(&mut Self) -> Result<Attr>) -> Result<()> {
        let loc = self.loc();
        let name = self.prefixed_name(sigil, "the name of an alias")?;
        if name.contains('.') {
            return Err(Diagnostic::new(
                loc,
                format!("'{name}' cannot be an alias: names with a '.' belong to dialects"),
            ));
        }
        if self.is_alias(name) {
            return Err(Diagnostic::new(loc, format!("the alias '{name}' is defined twice")));
        }
        self.expect("=")?;
        (self.aliases.deepest, self.aliases.used_length) = (0, 0);
        let start = self.position;
        let value = value(self)?;
        let length = self.aliases.used_length.saturating_add(self.token_end - start);
        self.aliases.defined.insert(name, Alias { value, depth: self.aliases.deepest, length });
        Ok(())
    }
}
