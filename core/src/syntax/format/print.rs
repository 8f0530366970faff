//! Writes an op by its format, spaced as MLIR spaces it. If the format has no room for some part of the op, the
//! printer falls back to the generic form.

use super::{AttrStyle, Compiled, Element, Format, Values};
use crate::ops::{AttrRule, OpDef};
use crate::syntax::Printer;
use crate::syntax::characters::starts_word;
use crate::{Attr, Mixed, Op, Value};

impl Format {
    pub(in crate::syntax) fn print(&self, printer: &mut Printer, op: Op) {
        let def = printer.ir.def(op);
        let Ok(format) = self.compiled(def) else {
            printer.give_up();
            return;
        };
        let mut writer = OpWriter { printer, op, def, format, spacing: Spacing::AfterWord };
        writer.sequence(&format.elements);
    }
}

struct OpWriter<'w, 'a> {
    printer: &'w mut Printer<'a>,
    op: Op,
    def: &'static OpDef,
    format: &'w Compiled,
    spacing: Spacing,
}

/// What was written last, as far as the next space depends on it.
#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    AfterWord,
    AfterPunctuation,
    /// After an opening bracket or explicit whitespace.
    Joined,
}

impl<'a> OpWriter<'_, 'a> {
    fn sequence(&mut self, elements: &[Element]) {
        elements.iter().for_each(|element| self.element(element));
    }

    fn element(&mut self, element: &Element) {
        match element {
            Element::Literal(token) => self.literal(token),
            Element::Whitespace(text) => {
                if *text == "\n" {
                    self.printer.newline()
                } else {
                    self.printer.text(text)
                };
                self.spacing = Spacing::Joined;
            }
            Element::AttrDict { has_keyword } => self.attr_dict(*has_keyword),
            Element::Optional { then, otherwise, anchor, is_inverted } => {
                let (taken, skipped) = if self.is_present(anchor) != *is_inverted {
                    (then, otherwise)
                } else {
                    (otherwise, then)
                };
                if taken.is_empty() && self.would_lose(skipped) {
                    self.printer.give_up();
                }
                self.sequence(taken);
            }
            Element::Clauses(clauses) => {
                for clause in clauses {
                    if clause.iter().any(|element| self.is_present(element)) {
                        self.sequence(clause);
                    }
                }
            }
            _ => self.spaced(element),
        }
    }

    fn literal(&mut self, token: &str) {
        let is_spaced = match (self.spacing, token.as_bytes()) {
            (Spacing::Joined, _) | (_, [b'>' | b')' | b'}' | b']' | b',']) => false,
            (spacing, [b'<' | b'(' | b'{' | b'[']) => spacing == Spacing::AfterPunctuation,
            _ => true,
        };
        self.printer.text(if is_spaced { " " } else { "" }).text(token);
        self.spacing = match token.as_bytes() {
            [b'<' | b'(' | b'{' | b'['] => Spacing::Joined,
            [first, ..] if starts_word(*first) => Spacing::AfterWord,
            _ => Spacing::AfterPunctuation,
        };
    }

    fn attr_dict(&mut self, has_keyword: bool) {
        let before = self.printer.length();
        match has_keyword {
            true => self.printer.attr_dict_with_keyword(self.op, &self.format.spelled_attrs),
            false => self.printer.attr_dict(self.op, &self.format.spelled_attrs),
        };
        if self.printer.length() > before {
            self.spacing = Spacing::AfterWord;
        }
    }

    /// Writes a space and `element`, or neither if that is empty.
    fn spaced(&mut self, element: &Element) {
        let before = self.printer.length();
        let start = self.printer.text(if self.spacing == Spacing::Joined { "" } else { " " }).length();
        self.content(element);
        if self.printer.length() == start {
            self.printer.truncate(before);
        } else {
            self.spacing = Spacing::AfterWord;
        }
    }

    fn content(&mut self, element: &Element) {
        let (ir, op) = (self.printer.ir, self.op);
        match *element {
            Element::Operands(values) => _ = self.printer.values(self.values(values)),
            Element::Types(values) => _ = self.printer.types_of(self.values(values)),
            Element::FunctionalType(inputs, results) => {
                self.printer.functional_type_of(self.values(inputs), self.values(results));
            }
            Element::Attr(attr, style) => self.attr(attr, style),
            Element::Regions { first, is_list } => {
                self.printer
                    .separated(part(ir.regions(op), first, is_list), |p, &region| _ = p.region(region));
            }
            Element::Successors { first, is_list } => {
                self.printer
                    .separated(part(ir.successors(op), first, is_list), |p, &block| _ = p.successor(block));
            }
            Element::Mixed { group, attr, brackets: (open, close) } => {
                let numbers = ir.integers(op, self.def.attributes[attr].name);
                self.printer.mixed_list(
                    open,
                    close,
                    &Mixed::merge(numbers, self.values(Values::Group(group))),
                );
            }
            Element::Custom { hooks, .. } => (hooks.print)(self.printer, op),
            _ => {}
        }
    }

    fn attr(&mut self, attr: usize, style: AttrStyle) {
        let (spec, ir) = (&self.def.attributes[attr], self.printer.ir);
        let value = self.attr_value(attr).or_else(|| spec.default.map(|default| default(ir)));
        match (value, style, spec.rule) {
            (_, _, AttrRule::Unit) => &mut *self.printer,
            (None, ..) => self.printer.give_up(),
            (Some(value), AttrStyle::Qualified, _) => self.printer.attr(value),
            (Some(value), AttrStyle::Keyword, rule) => self.printer.enum_keyword(value, rule),
            (Some(value), AttrStyle::Untyped, AttrRule::Where(..)) => self.printer.attr_without_type(value),
            (Some(value), _, rule) => self.printer.attr_by_rule(value, rule),
        };
    }

    fn attr_value(&self, attr: usize) -> Option<Attr> {
        self.printer.ir.attr(self.op, self.def.attributes[attr].name)
    }

    fn values(&self, values: Values) -> &'a [Value] {
        let (ir, op) = (self.printer.ir, self.op);
        let (all, group) = match values {
            Values::AllOperands => return ir.operands(op),
            Values::AllResults => return ir.results(op),
            Values::Group(group) if group < self.format.single_operands => {
                return ir.operands(op).get(group..=group).unwrap_or_default();
            }
            Values::Group(group) => match group.checked_sub(self.def.operands.len()) {
                None => (ir.operands(op), ir.operand_groups(op).nth(group)),
                Some(group) => (ir.results(op), ir.result_groups(op).nth(group)),
            },
        };
        group.and_then(|(_, range)| all.get(range)).unwrap_or_default()
    }

    /// Whether leaving `elements` out would drop an operand or an attribute.
    fn would_lose(&self, elements: &[Element]) -> bool {
        let holds_data = |element: &&Element| matches!(element, Element::Operands(_) | Element::Attr(..));
        elements.iter().filter(holds_data).any(|element| self.is_present(element))
    }

    fn is_present(&self, element: &Element) -> bool {
        let ir = self.printer.ir;
        match *element {
            Element::Operands(values) | Element::Types(values) => !self.values(values).is_empty(),
            Element::Attr(attr, _) | Element::Mixed { attr, .. } => {
                self.attr_value(attr).is_some_and(|value| {
                    self.def.attributes[attr].default.is_none_or(|default| default(ir) != value)
                })
            }
            Element::Regions { first, is_list } => {
                ir.regions(self.op).get(first).is_some_and(|&region| is_list || !ir.blocks(region).is_empty())
            }
            Element::Successors { first, .. } => ir.successors(self.op).len() > first,
            Element::Custom { ref covers, .. } => covers.iter().any(|element| self.is_present(element)),
            Element::Optional { ref anchor, .. } => self.is_present(anchor),
            _ => false,
        }
    }
}

/// The item at `first`, or, for a list, all from there on.
fn part<T>(items: &[T], first: usize, is_list: bool) -> &[T] {
    items.get(first..if is_list { items.len() } else { first + 1 }).unwrap_or_default()
}
