//! The short forms that an op's own attributes take in custom syntax, by their [`AttrRule`].

use std::sync::LazyLock;

use super::Parser;
use crate::ops::AttrRule;
use crate::syntax::upstream;
use crate::tables::IdMap;
use crate::{Attr, AttrData, Diagnostic, Loc, OpKind, Result, Type};

/// The rule of each enum attribute that some record names in full, such as `arith.fastmath`.
static ENUMS: LazyLock<IdMap<&str, AttrRule>> = LazyLock::new(|| {
    let rules = OpKind::ALL.iter().flat_map(|kind| &kind.def().attributes).map(|spec| spec.rule);
    let named = |rule| match rule {
        AttrRule::Enum { name, .. } | AttrRule::Flags { name, .. } if name.contains('.') => {
            Some((name, rule))
        }
        _ => None,
    };
    rules.chain(upstream::NESTED_ENUMS).filter_map(named).collect()
});

impl Parser<'_> {
    pub fn attr_by_rule(&mut self, rule: AttrRule) -> Result<Attr> {
        let loc = self.loc();
        let attr = match rule {
            AttrRule::Unit => Attr::UNIT,
            AttrRule::Integer(ty) => self.attr_of_type(ty)?,
            AttrRule::SymbolName => self.symbol_name()?,
            AttrRule::Type(_) => self.ty().map(|ty| self.type_attr(ty))?,
            AttrRule::IntegerEnum(cases) => {
                self.case(cases).map(|case| self.integer_attr(case as i64, Type::I64))?
            }
            AttrRule::DenseArray(element) if self.at("[") => {
                let values = self.delimited("[", "]", |p| p.array_element(element))?;
                self.dense_array_attr(element, values)
            }
            AttrRule::Enum { .. } if self.at("<") => self.enclosed("<", ">", |p| p.enum_keyword(rule))?,
            AttrRule::Flags { name, cases } if self.at("<") => {
                let flag = |p: &mut Self| if p.eat("none") { Ok("none") } else { Ok(cases[p.case(cases)?]) };
                let flags = self.enclosed("<", ">", |p| p.separated(flag))?;
                self.dialect_attr(name, &flags.join(", "))
            }
            // A colon after a plain string belongs to the op.
            _ if self.peek() == b'"' && !rule.accepts(self, Attr::UNIT) => self.string()?,
            _ => self.attr()?,
        };
        self.require_rule(attr, rule, loc)?;
        Ok(attr)
    }

    /// The position in `cases` of the keyword that comes next. Of a case such as `dim x`, the last word counts.
    pub fn case(&mut self, cases: &[&str]) -> Result<usize> {
        let loc = self.loc();
        let word = self.keyword_or_string("a keyword").unwrap_or_default();
        find_case(cases, &word)
            .ok_or_else(|| Diagnostic::new(loc, format!("expected one of: {}", cases.join(", "))))
    }

    /// A case of an [`AttrRule::Enum`] as a bare keyword.
    pub fn enum_keyword(&mut self, rule: AttrRule) -> Result<Attr> {
        let AttrRule::Enum { name, cases } = rule else { return self.attr_by_rule(rule) };
        self.case(cases).map(|case| self.dialect_attr(name, cases[case]))
    }

    pub(in crate::syntax) fn at_case(&self, cases: &[&str]) -> bool {
        find_case(cases, self.peek_keyword()).is_some()
    }

    /// Whether an attribute that follows `rule` seems to come next.
    pub(in crate::syntax) fn at_attr_by_rule(&mut self, rule: AttrRule) -> bool {
        match (rule, self.peek()) {
            (AttrRule::Unit, _) | (AttrRule::SymbolName, b'@') | (AttrRule::DenseArray(_), b'[') => true,
            (AttrRule::Enum { .. } | AttrRule::Flags { .. }, b'<' | b'#') => true,
            (AttrRule::Integer(_), _) => self.at_integer() || self.at("true") || self.at("false"),
            (AttrRule::Type(_), _) => self.at_type(),
            (AttrRule::IntegerEnum(cases), _) => self.at_case(cases),
            (AttrRule::Where(..), next) if !b"{(%:,".contains(&next) && !self.at("loc") => {
                let before = (self.position, self.token_end, self.depth);
                let is_next = self.attr_by_rule(rule).is_ok();
                (self.position, self.token_end, self.depth) = before;
                is_next
            }
            _ => false,
        }
    }

    /// Refuses an enum attribute whose case does not exist, wherever it stands.
    pub(super) fn require_known_case(&self, attr: Attr, loc: Loc) -> Result<()> {
        match self.attr_data(attr) {
            AttrData::Dialect { name, .. } if let Some(&rule) = ENUMS.get(&**name) => {
                self.require_rule(attr, rule, loc)
            }
            _ => Ok(()),
        }
    }

    fn require_rule(&self, attr: Attr, rule: AttrRule, loc: Loc) -> Result<()> {
        if rule.accepts(self, attr) {
            return Ok(());
        }
        Err(Diagnostic::new(loc, format!("this attribute must be {}", rule.describe(self))))
    }
}

fn find_case(cases: &[&str], word: &str) -> Option<usize> {
    cases.iter().position(|case| case.rsplit(' ').next() == Some(word)).filter(|_| !word.is_empty())
}
