//! `loc(...)`, as an attribute and after an op or argument, where its alias may be defined later in the file.

use smallvec::SmallVec;

use super::Parser;
use crate::attrs::Location;
use crate::{Attr, Diagnostic, Loc, Op, Result, Value};

/// The location after an op or argument.
#[derive(Clone, Copy, Debug)]
pub(super) enum Trailing {
    Absent,
    Known(Attr),
    /// The extent of the name of an alias that is not defined yet.
    Late(usize, usize),
}

#[derive(Clone, Copy)]
pub(super) enum Located {
    Op(Op),
    Argument(Value),
}

pub(super) struct LateLocation {
    owner: Located,
    loc: Loc,
    alias: (usize, usize),
}

impl Parser<'_> {
    /// `loc(...)`.
    pub(super) fn location(&mut self) -> Result<Attr> {
        self.expect("loc")?;
        self.enclosed("(", ")", Self::location_body)
    }

    /// Like [`Parser::location`], where a message or a type may show it without aliases.
    pub(super) fn location_as_attr(&mut self) -> Result<Attr> {
        let (loc, before) = (self.loc(), self.aliases.used_length);
        let location = self.location()?;
        let used = self.aliases.used_length;
        self.count_expansion(if used == usize::MAX { used } else { used - before })
            .map_err(|error| error.or_at(loc))?;
        Ok(location)
    }

    pub(super) fn trailing_location(&mut self) -> Result<Trailing> {
        if !self.eat("loc") {
            return Ok(Trailing::Absent);
        }
        self.enclosed("(", ")", |p| {
            let start = p.position;
            match if p.peek() == b'#' { p.alias_name(b'#')? } else { None } {
                Some(alias) if p.is_alias(alias) => {
                    p.aliased_location(alias, Loc::at(start)).map(Trailing::Known)
                }
                Some(_) => Ok(Trailing::Late(start, p.token_end)),
                None => p.location_body().map(Trailing::Known),
            }
        })
    }

    /// Gives `owner` its place `loc` in the text, and the location written after it.
    pub(super) fn locate(&mut self, owner: Located, mut loc: Loc, trailing: Trailing) {
        match trailing {
            Trailing::Absent => {}
            Trailing::Known(location) => loc = loc.with_written(location),
            Trailing::Late(start, end) => {
                self.late_locations.push(LateLocation { owner, loc, alias: (start, end) })
            }
        }
        match owner {
            Located::Op(op) => self.ir.set_loc(op, loc),
            Located::Argument(argument) => self.ir.set_argument_loc(argument, loc),
        }
    }

    pub(super) fn resolve_late_locations(&mut self) -> Result<()> {
        for LateLocation { owner, loc, alias: (start, end) } in std::mem::take(&mut self.late_locations) {
            let location = self.aliased_location(self.slice(start, end), Loc::at(start))?;
            self.locate(owner, loc, Trailing::Known(location));
        }
        Ok(())
    }

    fn aliased_location(&mut self, alias: &str, loc: Loc) -> Result<Attr> {
        let attr = self.share_alias(alias, loc)?;
        self.as_location(attr)
            .map(|_| attr)
            .ok_or_else(|| Diagnostic::new(loc, format!("'{alias}' is not a location")))
    }

    fn location_body(&mut self) -> Result<Attr> {
        let loc = self.loc();
        if self.peek() == b'#'
            && let Some(alias) = self.alias_name(b'#')?
        {
            return self.aliased_location(alias, loc);
        }
        let location = self.nested(|p| match p.peek_keyword() {
            "unknown" => p.keyword().map(|_| Location::Unknown),
            "callsite" => p.call_site(),
            "fused" => p.fused_location(),
            _ if p.peek() == b'"' => p.file_or_name_location(),
            _ => Err(p.expected("a location")),
        })?;
        Ok(self.location_attr(location))
    }

    fn call_site(&mut self) -> Result<Location> {
        self.expect("callsite")?;
        let callee = self.enclosed("(", "at", Self::location_body)?;
        let caller = self.location_body()?;
        self.expect(")")?;
        Ok(Location::CallSite { callee, caller })
    }

    fn fused_location(&mut self) -> Result<Location> {
        self.expect("fused")?;
        let metadata = if self.at("<") { Some(self.enclosed("<", ">", Self::attr)?) } else { None };
        Ok(Location::Fused { metadata, parts: self.delimited("[", "]", Self::location_body)? })
    }

    fn file_or_name_location(&mut self) -> Result<Location> {
        let name = self.string()?;
        if !self.at(":") {
            let child = if self.at("(") { Some(self.enclosed("(", ")", Self::location_body)?) } else { None };
            return Ok(Location::Name { name, child });
        }
        let mut position = SmallVec::new();
        while position.len() < 2 && self.eat(":") {
            position.push(self.line_or_column()?);
        }
        if position.len() == 2 && self.eat("to") {
            if !self.at(":") {
                position.push(self.line_or_column()?);
            }
            self.expect(":")?;
            position.push(self.line_or_column()?);
        }
        Ok(Location::File { file: name, position })
    }

    fn line_or_column(&mut self) -> Result<u32> {
        let (loc, number) = (self.loc(), self.digits("a line or column number")?);
        number.try_into().map_err(|_| Diagnostic::new(loc, "a line or column number must fit 32 bits"))
    }
}
