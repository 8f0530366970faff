//! Builtin attributes, other than numbers, elements, affine structures and locations.

use super::Parser;
use crate::ir::Attrs;
use crate::limits::RANK;
use crate::types::Strided;
use crate::{Attr, AttrData, DYNAMIC, Diagnostic, Result, Type};

impl Parser<'_> {
    pub fn attr(&mut self) -> Result<Attr> {
        self.attr_with(None)
    }

    /// An attribute whose type, if it is of a kind that has one, is `ty` and is not written.
    pub fn attr_of_type(&mut self, ty: Type) -> Result<Attr> {
        self.attr_with(Some(ty))
    }

    /// `@name` or `@outer::@inner`.
    pub fn symbol_ref(&mut self) -> Result<Attr> {
        let mut path = vec![self.symbol_name()?];
        while self.eat("::") {
            path.push(self.symbol_name()?);
        }
        Ok(self.intern_attr(AttrData::SymbolRef(path)))
    }

    /// `{name = value, ...}` as one attribute.
    pub fn dictionary(&mut self) -> Result<Attr> {
        let mut entries = Attrs::new();
        self.dictionary_entries(&mut entries)?;
        Ok(self.dictionary_attr(entries))
    }

    /// Adds the entries of `{name = value, ...}` to `entries`, where none of them may be yet.
    pub(super) fn dictionary_entries(&mut self, entries: &mut Attrs) -> Result<()> {
        let loc = self.loc();
        let entry = |p: &mut Self| {
            let name = p.keyword_or_string("the name of an attribute")?;
            entries.push((p.intern_name(&name), if p.eat("=") { p.attr()? } else { Attr::UNIT }));
            Ok(())
        };
        self.nested(|p| p.delimited("{", "}", entry))?;
        entries.sort_by_key(|&(name, _)| self.name_text(name));
        match entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(Diagnostic::new(
                loc,
                format!("the attribute '{}' is given twice", self.name_text(pair[0].0)),
            )),
            None => Ok(()),
        }
    }

    fn attr_with(&mut self, ty: Option<Type>) -> Result<Attr> {
        match self.peek() {
            b'0'..=b'9' | b'-' => self.number_attr(ty),
            b'"' => self.string_with(ty),
            b'@' => self.symbol_ref(),
            b'#' => self.dialect_attr_or_alias(ty),
            b'{' => self.dictionary(),
            b'[' => self.nested(|p| p.delimited("[", "]", Self::attr)).map(|items| self.array_attr(items)),
            _ => self.keyword_attr(ty),
        }
    }

    fn keyword_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let word = self.peek_keyword();
        let after_keyword: fn(&mut Self, Option<Type>) -> Result<Attr> = match word {
            "true" => |p, _| Ok(p.bool_attr(true)),
            "false" => |p, _| Ok(p.bool_attr(false)),
            "unit" => |_, _| Ok(Attr::UNIT),
            "affine_map" => |p, _| p.enclosed("<", ">", Self::affine_map).map(|map| p.map_attr(map)),
            "affine_set" => {
                |p, _| p.enclosed("<", ">", Self::integer_set).map(|set| p.intern_attr(AttrData::Set(set)))
            }
            "strided" => |p, _| p.enclosed("<", ">", Self::strided_body),
            "array" => |p, _| p.enclosed("<", ">", Self::dense_array_body),
            "dense" => Self::dense_elements,
            "sparse" => Self::sparse_elements,
            "dense_resource" => Self::resource_elements,
            "distinct" => Self::distinct_attr,
            "loc" => return self.location_as_attr(),
            _ if self.at_type() => return self.ty().map(|ty| self.type_attr(ty)),
            _ => return Err(self.expected("an attribute")),
        };
        self.nested(|p| {
            p.advance(word.len());
            after_keyword(p, ty)
        })
    }

    fn string_with(&mut self, ty: Option<Type>) -> Result<Attr> {
        let string = self.string()?;
        Ok(match self.given_or_trailing_type(ty)? {
            None | Some(Type::NONE) => string,
            ty => self.intern_attr(AttrData::Verbatim { text: self.show_attr(string).into(), ty }),
        })
    }

    fn strided_body(&mut self) -> Result<Attr> {
        let number = |p: &mut Self| match (p.loc(), if p.eat("?") { None } else { Some(p.integer()?) }) {
            (loc, Some(DYNAMIC)) => {
                Err(Diagnostic::new(loc, "this number is too small for a stride or an offset"))
            }
            (_, number) => Ok(number.unwrap_or(DYNAMIC)),
        };
        let mut strided = Strided { strides: self.delimited("[", "]", number)?.into(), offset: 0 };
        self.within(RANK, strided.strides.len())?;
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            strided.offset = number(self)?;
        }
        Ok(self.intern_attr(AttrData::Strided(strided)))
    }

    fn distinct_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let id = self.enclosed("[", "]", |p| p.digits("the number of a distinct attribute"))?;
        let referent =
            self.enclosed("<", ">", |p| if p.at(">") { Ok(Attr::UNIT) } else { p.attr_with(ty) })?;
        if *self.distinct.entry(id).or_insert(referent) != referent {
            return Err(Diagnostic::unplaced(format!("distinct[{id}] held another attribute before")));
        }
        let inside = if referent == Attr::UNIT { String::new() } else { self.show_attr(referent) };
        self.count_expansion(inside.len())?;
        Ok(self
            .intern_attr(AttrData::Verbatim { text: format!("distinct[{id}]<{inside}>").into(), ty: None }))
    }
}
