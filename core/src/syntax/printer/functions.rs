//! The signature and body of a function-like op.

use super::Printer;
use crate::{Attr, Op, Value};

impl Printer<'_> {
    /// `(%a: t {attributes}) -> (t {attributes})`.
    pub fn function_signature(&mut self, function: Op) -> &mut Self {
        let (ir, signature) = (self.ir, self.ir.signature(function));
        let (argument_attrs, result_attrs) =
            (self.dictionaries(function, "arg_attrs"), self.dictionaries(function, "res_attrs"));
        let arguments = ir.body(function).map(|entry| ir.arguments(entry)).unwrap_or_default();
        self.text("(").separated(signature.inputs.iter().enumerate(), |p, (at, &ty)| {
            let attrs = argument_attrs.get(at).copied();
            match arguments.get(at) {
                Some(&argument) => p.attributed_argument(argument, attrs),
                None => p.ty(ty).nonempty_dictionary(attrs),
            };
        });
        self.text(")");
        if result_attrs.is_empty() {
            return self.arrow_types(&signature.results);
        }
        let results = signature.results.iter().zip(result_attrs);
        self.text(" -> (")
            .separated(results, |p, (&ty, &attrs)| _ = p.ty(ty).nonempty_dictionary(Some(attrs)))
            .text(")")
    }

    /// ` {...}`, or nothing for a declaration.
    pub fn function_body(&mut self, function: Op) -> &mut Self {
        match self.ir.regions(function).first() {
            Some(&body) if !self.ir.blocks(body).is_empty() => self.text(" ").region_with(body, false, true),
            _ => self,
        }
    }

    /// `%a: t {attributes}`.
    pub fn attributed_argument(&mut self, argument: Value, attrs: Option<Attr>) -> &mut Self {
        self.value(argument).text(": ").type_of(argument).nonempty_dictionary(attrs);
        if self.options.debug_info { self.trailing_location(self.ir.value_loc(argument)) } else { self }
    }

    fn nonempty_dictionary(&mut self, attrs: Option<Attr>) -> &mut Self {
        if let Some(entries @ [_, ..]) = attrs.and_then(|attrs| self.ir.as_dictionary(attrs)) {
            self.writer.text(" ").dictionary(entries);
        }
        self
    }
}

impl<'a> Printer<'a> {
    /// The dictionaries in the attribute `name`; none if all are empty.
    fn dictionaries(&self, function: Op, name: &str) -> &'a [Attr] {
        let ir = self.ir;
        let is_filled = |&attrs: &Attr| ir.as_dictionary(attrs).is_some_and(|entries| !entries.is_empty());
        ir.attr(function, name)
            .and_then(|all| ir.as_array(all))
            .filter(|all| all.iter().any(is_filled))
            .unwrap_or_default()
    }
}
