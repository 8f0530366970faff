//! Reads an op by its format.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{AttrStyle, Element, Format, Values};
use crate::ops::{Arity, AttrRule, OpDef};
use crate::syntax::{OpState, Parser};
use crate::{Attr, Result, Type};

impl Format {
    pub(in crate::syntax) fn parse(&self, parser: &mut Parser, state: &mut OpState) -> Result<()> {
        let def = state.kind.def();
        Reader { parser, state, def }.sequence(&self.compiled(def)?.elements)
    }
}

/// Groups, each with its part of a list.
type Shares = SmallVec<[(usize, Range<usize>); 4]>;

struct Reader<'r, 'a> {
    parser: &'r mut Parser<'a>,
    state: &'r mut OpState,
    def: &'static OpDef,
}

impl Reader<'_, '_> {
    fn sequence(&mut self, elements: &[Element]) -> Result<()> {
        elements.iter().try_for_each(|element| self.element(element))
    }

    fn element(&mut self, element: &Element) -> Result<()> {
        match *element {
            Element::Literal(token) => self.parser.expect(token),
            Element::Whitespace(_) => Ok(()),
            Element::Operands(values) => self.operands(values),
            Element::Types(values) => self.types(values),
            Element::FunctionalType(inputs, results) => {
                let signature = self.parser.function_type()?;
                self.set_types(inputs, &signature.inputs)?;
                self.set_types(results, &signature.results)
            }
            Element::Attr(attr, style) => self.attr(attr, style),
            Element::AttrDict { has_keyword: true } => self.parser.attr_dict_with_keyword(self.state),
            Element::AttrDict { has_keyword: false } => self.parser.attr_dict(self.state),
            Element::Regions { first, is_list } => self.regions(first, is_list),
            Element::Successors { is_list, .. } => self.successors(is_list),
            Element::Mixed { group, attr, brackets: (open, close) } => {
                let (operands, numbers) = self.parser.mixed_list(open, close)?;
                self.state.set_operands_at(group, operands);
                self.set_attr(attr, numbers);
                Ok(())
            }
            Element::Custom { hooks, .. } => (hooks.parse)(self.parser, self.state),
            Element::Optional { ref then, ref otherwise, .. } => {
                if self.try_sequence(then)? {
                    Ok(())
                } else {
                    self.sequence(otherwise)
                }
            }
            Element::Clauses(ref clauses) => self.clauses(clauses),
        }
    }

    /// Reads `elements` if the first of them comes next.
    fn try_sequence(&mut self, elements: &[Element]) -> Result<bool> {
        let start = elements.iter().position(|element| !matches!(element, Element::Whitespace(_)));
        let Some((first, others)) = start.and_then(|start| elements[start..].split_first()) else {
            return Ok(false);
        };
        let before = self.parser.loc();
        if !self.may_start(first) {
            return Ok(false);
        }
        self.element(first)?;
        if self.parser.loc() == before && !matches!(first, Element::Attr(..)) {
            return Ok(false);
        }
        self.sequence(others).map(|()| true)
    }

    fn may_start(&mut self, element: &Element) -> bool {
        match *element {
            Element::Literal(token) | Element::Mixed { brackets: (token, _), .. } => self.parser.at(token),
            Element::Operands(_) => self.parser.at_operand(),
            Element::Types(_) | Element::FunctionalType(..) => self.parser.at_type(),
            Element::Regions { .. } => self.parser.at("{"),
            Element::Successors { .. } => self.parser.at("^"),
            Element::Attr(attr, style) => match (self.def.attributes[attr].rule, style) {
                (AttrRule::Enum { cases, .. }, AttrStyle::Keyword) => self.parser.at_case(cases),
                (rule, _) => self.parser.at_attr_by_rule(rule),
            },
            _ => true,
        }
    }

    fn clauses(&mut self, clauses: &[Vec<Element>]) -> Result<()> {
        let mut seen = 0u64;
        while let Some(at) =
            clauses.iter().position(|clause| clause.first().is_some_and(|first| self.may_start(first)))
        {
            if seen & 1 << at != 0 {
                return Err(self.parser.error("this clause is given twice"));
            }
            seen |= 1 << at;
            self.sequence(&clauses[at])?;
        }
        Ok(())
    }

    fn operands(&mut self, values: Values) -> Result<()> {
        match (values, self.arity(values)) {
            (Values::Group(group), Arity::One | Arity::Optional) => {
                if self.arity(values) == Arity::One || self.parser.at_operand() {
                    self.state.set_operands_at(group, [self.parser.operand()?]);
                }
            }
            _ => {
                let operands = self.parser.operands()?;
                for (group, range) in self.share(values, operands.len(), "operands")? {
                    self.state.set_operands_at(group, operands[range].iter().copied());
                }
            }
        }
        Ok(())
    }

    fn types(&mut self, values: Values) -> Result<()> {
        let types = match self.arity(values) {
            Arity::Optional | Arity::Variadic if !self.parser.at_type() => Vec::new(),
            Arity::Variadic => self.parser.types()?,
            Arity::One | Arity::Optional => {
                return self.parser.ty().and_then(|ty| self.set_types(values, &[ty]));
            }
        };
        self.set_types(values, &types)
    }

    fn set_types(&mut self, values: Values, types: &[Type]) -> Result<()> {
        if let Values::Group(group) = values {
            self.state.set_types_at(group, types.iter().copied());
            return Ok(());
        }
        for (group, range) in self.share(values, types.len(), "types")? {
            self.state.set_types_at(group, types[range].iter().copied());
        }
        Ok(())
    }

    /// Divides `total` things among the groups of `values`: as the operands are divided, if they have been read, and
    /// otherwise equally among the groups that may vary.
    fn share(&self, values: Values, total: usize, what: &str) -> Result<Shares> {
        let groups = match values {
            Values::Group(group) => return Ok(smallvec![(group, 0..total)]),
            Values::AllOperands => 0..self.def.operands.len(),
            Values::AllResults => self.def.operands.len()..self.def.operands.len() + self.def.results.len(),
        };
        let is_fixed = |&group: &usize| self.arity(Values::Group(group)) == Arity::One;
        let fixed = groups.clone().filter(is_fixed).count();
        let equal_share = total.saturating_sub(fixed).checked_div(groups.len() - fixed).unwrap_or(0);
        let has_operands = groups.clone().any(|group| self.state.operand_count_at(group) > 0);
        let mut end = 0;
        let next_share = |group| {
            let start = end;
            end += match is_fixed(&group) {
                _ if has_operands => self.state.operand_count_at(group),
                true => 1,
                false => equal_share,
            };
            (group, start..end)
        };
        let shares = groups.map(next_share).collect();
        if end == total {
            Ok(shares)
        } else {
            Err(self.state.error(format_args!("needs {end} {what} here, not {total}")))
        }
    }

    fn arity(&self, values: Values) -> Arity {
        match values {
            Values::Group(group) => self.def.group(group).map_or(Arity::Variadic, |spec| spec.arity),
            Values::AllOperands | Values::AllResults => Arity::Variadic,
        }
    }

    fn attr(&mut self, attr: usize, style: AttrStyle) -> Result<()> {
        let rule = self.def.attributes[attr].rule;
        let value = match (style, rule) {
            (AttrStyle::Keyword, _) => self.parser.enum_keyword(rule)?,
            (AttrStyle::Qualified, _) => self.parser.attr()?,
            (AttrStyle::Untyped, AttrRule::Where(..)) if self.parser.at_integer() => {
                self.parser.attr_of_type(Type::I64)?
            }
            (AttrStyle::Untyped, AttrRule::Where(..)) => self.parser.attr_of_type(Type::NONE)?,
            _ => self.parser.attr_by_rule(rule)?,
        };
        self.set_attr(attr, value);
        Ok(())
    }

    fn set_attr(&mut self, attr: usize, value: Attr) {
        self.state.set_attr(self.parser, self.def.attributes[attr].name, value);
    }

    fn regions(&mut self, first: usize, is_list: bool) -> Result<()> {
        while self.state.regions.len() < first {
            self.state.regions.push(self.parser.ir.new_region());
        }
        if is_list && !self.parser.at("{") {
            return Ok(());
        }
        for spec in self.def.region_specs().skip(first) {
            let region = self.parser.region(&[])?;
            if let Some(kind) = spec.implicit_terminator {
                self.parser.ensure_terminator(region, kind, self.state.loc);
            }
            self.state.regions.push(region);
            if !(is_list && self.parser.eat(",")) {
                break;
            }
        }
        Ok(())
    }

    fn successors(&mut self, is_list: bool) -> Result<()> {
        if !is_list {
            self.state.successors.push(self.parser.successor()?);
        } else if self.parser.at("^") {
            self.state.successors.extend(self.parser.separated(Parser::successor)?);
        }
        Ok(())
    }
}
