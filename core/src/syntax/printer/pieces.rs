//! The pieces that print hooks put together: values, types, attributes and lists of them.

use smallvec::SmallVec;

use super::Printer;
use crate::ir::SEGMENT_SIZES;
use crate::ops::AttrRule;
use crate::{Attr, Block, Mixed, Name, Op, Traits, Type, Value};

/// A line break and the deepest indentation. Deeper ops get no more, which keeps the output linear in the program.
const LINE_START: &str = concat!(
    "\n",
    "                                                                ",
    "                                                                ",
);

/// Attributes sorted by name.
type Entries = SmallVec<[(Name, Attr); 8]>;

impl Printer<'_> {
    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.writer.text(text);
        self
    }

    pub fn number(&mut self, number: i64) -> &mut Self {
        self.writer.number(number);
        self
    }

    /// Starts a line at the indentation of the current op.
    pub fn newline(&mut self) -> &mut Self {
        self.text(&LINE_START[..LINE_START.len().min(1 + self.indent)])
    }

    /// Says that the custom form would lose part of the op, which is then printed in generic form.
    pub fn give_up(&mut self) -> &mut Self {
        self.has_given_up = true;
        self
    }

    /// Items with commas between.
    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        for (at, item) in items.into_iter().enumerate() {
            write(if at > 0 { self.text(", ") } else { self }, item);
        }
        self
    }

    pub fn value(&mut self, value: Value) -> &mut Self {
        self.names.write_value(&mut self.writer, value);
        self
    }

    pub fn values(&mut self, values: &[Value]) -> &mut Self {
        self.separated(values, |p, &value| _ = p.value(value))
    }

    /// `%a, %b : t, u`, or nothing.
    pub fn typed_values(&mut self, values: &[Value]) -> &mut Self {
        if values.is_empty() { self } else { self.values(values).text(" : ").types_of(values) }
    }

    /// `%a: t`.
    pub fn typed_argument(&mut self, argument: Value) -> &mut Self {
        self.attributed_argument(argument, None)
    }

    /// `(%a = %b, ...)`.
    pub fn assignments(&mut self, arguments: &[Value], values: &[Value]) -> &mut Self {
        let pairs = arguments.iter().zip(values);
        self.text("(")
            .separated(pairs, |p, (&argument, &value)| _ = p.value(argument).text(" = ").value(value))
            .text(")")
    }

    /// `[%a, 4]`.
    pub fn mixed_list(&mut self, open: &str, close: &str, list: &[Mixed]) -> &mut Self {
        self.text(open).separated(list, |p, &entry| match entry {
            Mixed::Static(number) => _ = p.number(number),
            Mixed::Dynamic(value) => _ = p.value(value),
        });
        self.text(close)
    }

    pub fn successor(&mut self, block: Block) -> &mut Self {
        self.writer.text("^bb").number(self.names.block_number(block));
        self
    }

    pub fn ty(&mut self, ty: Type) -> &mut Self {
        self.writer.ty(ty);
        self
    }

    pub fn types(&mut self, types: &[Type]) -> &mut Self {
        self.writer.types(types.iter().copied());
        self
    }

    pub fn type_of(&mut self, value: Value) -> &mut Self {
        self.ty(self.ir.type_of(value))
    }

    pub fn types_of(&mut self, values: &[Value]) -> &mut Self {
        self.separated(values, |p, &value| _ = p.type_of(value))
    }

    /// ` -> t`, ` -> (t, u)`, or nothing.
    pub fn arrow_types(&mut self, types: &[Type]) -> &mut Self {
        if !types.is_empty() {
            self.writer.text(" -> ").result_types(types.iter().copied());
        }
        self
    }

    /// `(t, u) -> v`.
    pub fn functional_type(&mut self, inputs: &[Type], results: &[Type]) -> &mut Self {
        self.writer.functional_type(inputs.iter().copied(), results.iter().copied());
        self
    }

    pub fn functional_type_of(&mut self, inputs: &[Value], results: &[Value]) -> &mut Self {
        let type_of = |&value: &Value| self.ir.type_of(value);
        self.writer.functional_type(inputs.iter().map(type_of), results.iter().map(type_of));
        self
    }

    pub fn attr(&mut self, attr: Attr) -> &mut Self {
        self.writer.attr(attr);
        self
    }

    pub fn attr_without_type(&mut self, attr: Attr) -> &mut Self {
        self.writer.attr_without_type(attr);
        self
    }

    /// `@name`, from a string attribute.
    pub fn symbol_name(&mut self, name: Attr) -> &mut Self {
        self.writer.symbol_name(name);
        self
    }

    /// The short form that [`crate::syntax::Parser::attr_by_rule`] reads.
    pub fn attr_by_rule(&mut self, attr: Attr, rule: AttrRule) -> &mut Self {
        let ir = self.ir;
        match rule {
            _ if !rule.accepts(ir, attr) => self.give_up(),
            AttrRule::Unit => self,
            AttrRule::Integer(_) => self.attr_without_type(attr),
            AttrRule::SymbolName => self.symbol_name(attr),
            AttrRule::Type(_) | AttrRule::Where(..) => self.attr(attr),
            AttrRule::IntegerEnum(cases) => {
                self.text(ir.as_integer(attr).and_then(|case| cases.get(case as usize)).unwrap_or(&""))
            }
            AttrRule::DenseArray(element) => {
                self.writer.text("[").array_elements(element, ir.as_dense_array(attr).unwrap_or_default());
                self.text("]")
            }
            AttrRule::Enum { .. } => self.text("<").enum_keyword(attr, rule).text(">"),
            AttrRule::Flags { name, .. } => {
                self.text("<").text(ir.as_dialect_attr(attr, name).unwrap_or_default()).text(">")
            }
        }
    }

    /// A case of an [`AttrRule::Enum`] as a bare keyword.
    pub fn enum_keyword(&mut self, attr: Attr, rule: AttrRule) -> &mut Self {
        let AttrRule::Enum { name, .. } = rule else { return self.attr_by_rule(attr, rule) };
        match self.ir.as_dialect_attr(attr, name).and_then(|case| case.split_whitespace().next_back()) {
            Some(keyword) => self.text(keyword),
            None => self.give_up(),
        }
    }

    /// ` {name = value, ...}` without the `elided` names, or nothing.
    pub fn attr_dict(&mut self, op: Op, elided: &[&str]) -> &mut Self {
        self.remaining_attrs(" ", op, elided)
    }

    /// ` attributes {name = value, ...}` without the `elided` names, or nothing.
    pub fn attr_dict_with_keyword(&mut self, op: Op, elided: &[&str]) -> &mut Self {
        self.remaining_attrs(" attributes ", op, elided)
    }

    pub(in crate::syntax) fn length(&self) -> usize {
        self.writer.out.len()
    }

    pub(in crate::syntax) fn truncate(&mut self, length: usize) {
        self.writer.out.truncate(length);
    }

    /// The attributes of `op` whose names pass `wanted`, between `open` and `close`; nothing if there are none.
    pub(super) fn attrs_where(
        &mut self,
        op: Op,
        (open, close): (&str, &str),
        wanted: impl Fn(&str) -> bool,
    ) -> &mut Self {
        let ir = self.ir;
        let mut entries: Entries =
            ir.attrs(op).iter().copied().filter(|&(name, _)| wanted(ir.name_text(name))).collect();
        if !entries.is_empty() {
            entries.sort_unstable_by_key(|&(name, _)| ir.name_text(name));
            self.writer.text(open).dictionary(&entries).text(close);
        }
        self
    }

    fn remaining_attrs(&mut self, prefix: &str, op: Op, elided: &[&str]) -> &mut Self {
        if self.ir.attrs(op).is_empty() {
            return self;
        }
        let is_segmented = self.ir.has_trait(op, Traits::SEGMENTED);
        self.attrs_where(op, (prefix, ""), |name| {
            !(elided.contains(&name) || is_segmented && name == SEGMENT_SIZES)
        })
    }
}
