//! From the text of a format to its elements.

use super::{AttrStyle, Compiled, Element, Values};
use crate::ops::{Arity, OpDef};
use crate::{Diagnostic, Result};

pub(super) fn compile(text: &'static str, def: &OpDef) -> Result<Compiled> {
    let mut compiler = Compiler { rest: text.trim_start(), def, anchor: None, spelled_attrs: Vec::new() };
    let elements = compiler.sequence()?;
    if !compiler.rest.is_empty() {
        return Err(compiler.error("the end"));
    }
    let single_operands = def.operands.iter().take_while(|group| group.arity == Arity::One).count();
    Ok(Compiled { elements, spelled_attrs: compiler.spelled_attrs, single_operands })
}

struct Compiler<'d> {
    rest: &'static str,
    def: &'d OpDef,
    /// The element marked `^` in the optional group that is open.
    anchor: Option<Element>,
    spelled_attrs: Vec<&'static str>,
}

impl Compiler<'_> {
    fn sequence(&mut self) -> Result<Vec<Element>> {
        let mut elements = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with([')', '|']) {
            let element = self.element()?;
            if self.eat("^") {
                self.anchor = Some(element.clone());
            }
            elements.push(element);
        }
        Ok(elements)
    }

    fn element(&mut self) -> Result<Element> {
        if let Some((literal, rest)) = self.rest.strip_prefix('`').and_then(|rest| rest.split_once('`')) {
            self.rest = rest.trim_start();
            return Ok(match literal {
                "" | " " | "\n" => Element::Whitespace(literal),
                "\\n" => Element::Whitespace("\n"),
                _ => Element::Literal(literal),
            });
        }
        if self.rest.starts_with('(') {
            return self.optional_group();
        }
        if self.eat("$") {
            return self.variable();
        }
        Ok(match self.word() {
            "attr-dict" | "prop-dict" => Element::AttrDict { has_keyword: false },
            "attr-dict-with-keyword" => Element::AttrDict { has_keyword: true },
            "operands" => Element::Operands(Values::AllOperands),
            "results" => Element::Operands(Values::AllResults),
            "regions" => Element::Regions { first: 0, is_list: true },
            "successors" => Element::Successors { first: 0, is_list: true },
            "oilist" => Element::Clauses(self.list("|", Self::sequence)?),
            "custom" => self.custom()?,
            directive => self.directive(directive)?,
        })
    }

    fn directive(&mut self, name: &str) -> Result<Element> {
        use Element::{Attr, Operands};
        Ok(match (name, &self.list(",", Self::element)?[..]) {
            ("type", &[Operands(values)]) => Element::Types(values),
            ("functional-type", &[Operands(inputs), Operands(results)]) => {
                Element::FunctionalType(inputs, results)
            }
            ("mixed", &[Operands(Values::Group(group)), Attr(attr, _)]) => {
                Element::Mixed { group, attr, brackets: ("[", "]") }
            }
            ("mixed-parens", &[Operands(Values::Group(group)), Attr(attr, _)]) => {
                Element::Mixed { group, attr, brackets: ("(", ")") }
            }
            ("keyword", &[Attr(attr, _)]) => Attr(attr, AttrStyle::Keyword),
            ("untyped", &[Attr(attr, _)]) => Attr(attr, AttrStyle::Untyped),
            ("qualified", &[Attr(attr, _)]) => Attr(attr, AttrStyle::Qualified),
            ("qualified", [element]) => element.clone(),
            // A hook finds what it refers to in the op's state.
            ("ref", [_]) => Element::Whitespace(""),
            _ => return Err(self.error(&format!("a directive with fitting arguments, not '{name}',"))),
        })
    }

    fn variable(&mut self) -> Result<Element> {
        let (name, def) = (self.word(), self.def);
        if let Some(group) = def.group_number(name) {
            Ok(Element::Operands(Values::Group(group)))
        } else if let Some(attr) = def.attributes.iter().position(|spec| spec.name == name) {
            self.spelled_attrs.push(name);
            Ok(Element::Attr(attr, AttrStyle::ByRule))
        } else if let Some(first) = def.regions.iter().position(|spec| spec.name == name) {
            Ok(Element::Regions { first, is_list: def.regions[first].is_variadic })
        } else if let Some(first) = def.successors.iter().position(|spec| spec.0 == name) {
            Ok(Element::Successors { first, is_list: def.successors[first].1 != Arity::One })
        } else {
            Err(self.error(&format!("a name from the record, not '{name}',")))
        }
    }

    fn custom(&mut self) -> Result<Element> {
        self.expect("<")?;
        let name = self.word();
        let found = self.def.directives.iter().find(|directive| directive.0 == name);
        let hooks =
            found.ok_or_else(|| self.error(&format!("a directive from the record, not '{name}',")))?.1;
        self.expect(">")?;
        Ok(Element::Custom { hooks, covers: self.list(",", Self::element)? })
    }

    fn optional_group(&mut self) -> Result<Element> {
        let outer_anchor = self.anchor.take();
        let then = self.list("|", Self::sequence)?.concat();
        let is_inverted = self.anchor.is_none();
        let otherwise = if self.eat(":") { self.list("|", Self::sequence)?.concat() } else { Vec::new() };
        self.expect("?")?;
        let anchor =
            std::mem::replace(&mut self.anchor, outer_anchor).ok_or_else(|| self.error("an anchor"))?;
        Ok(Element::Optional { then, otherwise, anchor: anchor.into(), is_inverted })
    }

    /// Items in parentheses.
    fn list<T>(&mut self, separator: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() {
                self.expect(separator)?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn word(&mut self) -> &'static str {
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        word
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.error(&format!("'{token}'"))) }
    }

    fn error(&self, expected: &str) -> Diagnostic {
        Diagnostic::unplaced(format!(
            "the format of '{}' needs {expected} before \"{}\"",
            self.def.kind.name(),
            self.rest
        ))
    }
}
