//! Ops, in custom form where that holds them and in generic form otherwise, and their regions.

use super::Printer;
use crate::ir::SEGMENT_SIZES;
use crate::limits::with_stack;
use crate::{Block, Loc, Op, Region, Traits};

const INDENT: usize = 2;

impl Printer<'_> {
    /// `{...}`, with a label for an entry block that has arguments, and without an implicit terminator.
    pub fn region(&mut self, region: Region) -> &mut Self {
        self.region_with(region, true, !self.ends_implicitly(region))
    }

    /// Like [`Printer::region`], for an op that has named the arguments of the entry block.
    pub fn region_without_arguments(&mut self, region: Region) -> &mut Self {
        self.region_with(region, false, !self.ends_implicitly(region))
    }

    pub fn region_with(&mut self, region: Region, show_arguments: bool, show_terminator: bool) -> &mut Self {
        let (ir, blocks) = (self.ir, self.ir.blocks(region));
        self.text("{");
        for (at, &block) in blocks.iter().enumerate() {
            let is_labelled = match ir.arguments(block) {
                [] => {
                    self.names.is_target(block)
                        || ir.first_op(block).is_none() && !self.has_implicit_block(region)
                }
                _ => show_arguments,
            };
            if at > 0 || is_labelled {
                self.block_label(block);
            }
            let hidden =
                ir.last_op(block).filter(|&last| !show_terminator && ir.has_trait(last, Traits::TERMINATOR));
            self.indent += INDENT;
            with_stack(|| {
                ir.ops(block).filter(|&op| Some(op) != hidden).for_each(|op| self.newline().operation(op))
            });
            self.indent -= INDENT;
        }
        self.newline().text("}")
    }

    pub(super) fn operation(&mut self, op: Op) {
        let results = self.ir.results(op);
        match self.names.shared_number(results) {
            Some(number) => {
                _ = self.writer.text("%").number(number).text(":").number(results.len()).text(" = ")
            }
            None if results.is_empty() => {}
            None => _ = self.values(results).text(" = "),
        }
        self.unnamed_operation(op);
    }

    /// An op without the names of its results.
    pub fn unnamed_operation(&mut self, op: Op) {
        let outer = (self.default_dialect, std::mem::take(&mut self.has_given_up));
        if self.options.generic || !self.custom_form(op) {
            self.default_dialect = "";
            self.generic_form(op);
        }
        (self.default_dialect, self.has_given_up) = outer;
        if self.options.debug_info {
            self.trailing_location(self.ir.loc(op));
        }
    }

    pub(super) fn trailing_location(&mut self, loc: Loc) -> &mut Self {
        match loc.written() {
            Some(location) => self.writer.text(" loc(").location(location).text(")"),
            None => self.writer.text(" loc(unknown)"),
        };
        self
    }

    /// Writes the custom form and returns true, or writes nothing.
    fn custom_form(&mut self, op: Op) -> bool {
        let (def, start) = (self.ir.def(op), self.length());
        if self.generic_ops.contains(&op) {
            return false;
        }
        let name = def.kind.name();
        let has_prefix = name.as_bytes().get(self.default_dialect.len()) == Some(&b'.')
            && name.starts_with(self.default_dialect);
        let short_name = name.get(self.default_dialect.len() + 1..).filter(|_| has_prefix);
        self.text(short_name.unwrap_or(name));
        self.default_dialect = def.default_dialect;
        match (&def.syntax, &def.format) {
            (Some(hooks), _) => (hooks.print)(self, op),
            (None, Some(format)) => format.print(self, op),
            (None, None) => _ = self.give_up(),
        }
        if self.has_given_up {
            self.truncate(start);
            self.generic_ops.extend((!self.ir.regions(op).is_empty()).then_some(op));
        }
        !self.has_given_up
    }

    fn generic_form(&mut self, op: Op) {
        let (ir, def) = (self.ir, self.ir.def(op));
        self.has_given_up = true;
        self.writer.string(ir.op_name(op).as_bytes());
        self.text("(").values(ir.operands(op)).text(")");
        if !ir.successors(op).is_empty() {
            self.text("[").separated(ir.successors(op), |p, &block| _ = p.successor(block)).text("]");
        }
        if let Some(properties) = ir.opaque(op).and_then(|opaque| opaque.properties) {
            self.text(" <").attr(properties).text(">");
        }
        let is_property = |name: &str| {
            def.attributes.iter().any(|spec| spec.name == name)
                || name == SEGMENT_SIZES && def.traits.contains(Traits::SEGMENTED)
        };
        self.attrs_where(op, (" <", ">"), is_property);
        if !ir.regions(op).is_empty() {
            self.text(" (")
                .separated(ir.regions(op), |p, &region| _ = p.region_with(region, true, true))
                .text(")");
        }
        self.attrs_where(op, (" ", ""), |name| !is_property(name));
        self.text(" : ").functional_type_of(ir.operands(op), ir.results(op));
    }

    fn block_label(&mut self, block: Block) {
        let arguments = self.ir.arguments(block);
        self.newline().successor(block);
        if !arguments.is_empty() {
            self.text("(").separated(arguments, |p, &argument| _ = p.typed_argument(argument)).text(")");
        }
        self.text(":");
    }

    /// Whether the parser would give `region` its one empty block unasked, as it does in a custom form.
    fn has_implicit_block(&self, region: Region) -> bool {
        let is_custom = !self.has_given_up;
        let owner = self.ir.region_owner(region);
        is_custom
            && self.ir.blocks(region).len() == 1
            && owner.is_some_and(|op| self.ir.has_trait(op, Traits::NO_TERMINATOR))
    }

    /// Whether `region` is one block that ends in just the terminator that the parser would add.
    fn ends_implicitly(&self, region: Region) -> bool {
        let ir = self.ir;
        let (Some(owner), &[block]) = (ir.region_owner(region), ir.blocks(region)) else { return false };
        let def = ir.def(owner);
        let position = ir.regions(owner).iter().take(def.regions.len()).position(|&other| other == region);
        let implicit = position
            .map_or(def.regions.last(), |at| def.regions.get(at))
            .and_then(|spec| spec.implicit_terminator);
        ir.last_op(block).is_some_and(|last| {
            Some(ir.kind(last)) == implicit
                && ir.operands(last).is_empty()
                && ir.attrs(last).is_empty()
                && ir.regions(last).is_empty()
        })
    }
}
