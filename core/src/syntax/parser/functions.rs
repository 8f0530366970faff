//! The signature and body of a function-like op.

use super::{Argument, OpState, Parser};
use crate::{Attr, Diagnostic, Result, Type};

/// A type, and the dictionary after it.
type Attributed = (Type, Option<Attr>);

impl Parser<'_> {
    /// `(%a: t {attributes}) -> (t {attributes})`, which sets [`crate::syntax::SIGNATURE_ATTRS`].
    /// Returns the arguments, if they have names.
    pub fn function_signature(&mut self, state: &mut OpState) -> Result<Vec<Argument>> {
        let (loc, mut arguments) = (self.loc(), Vec::new());
        let inputs = self.delimited("(", ")", |p| {
            if !p.at_operand() {
                let input = p.attributed_type()?;
                return p.trailing_location().map(|_| input);
            }
            let argument = p.attributed_argument()?;
            arguments.push(argument);
            Ok((argument.ty, argument.attrs))
        })?;
        if !arguments.is_empty() && arguments.len() != inputs.len() {
            return Err(Diagnostic::new(loc, "either all arguments have names, or none has"));
        }
        let results = match self.eat("->") {
            true if self.at("(") => self.delimited("(", ")", Self::attributed_type)?,
            true => vec![(self.ty()?, None)],
            false => Vec::new(),
        };
        let (inputs, results) = (
            self.set_dictionaries(state, "arg_attrs", &inputs),
            self.set_dictionaries(state, "res_attrs", &results),
        );
        state.set_attr(self, "function_type", self.type_attr(self.ir.function_type(inputs, results)));
        Ok(arguments)
    }

    /// Adds the body to `state`: an empty region, for a declaration.
    pub fn function_body(&mut self, state: &mut OpState, arguments: &[Argument]) -> Result<()> {
        let (loc, is_defined) = (self.loc(), self.at("{"));
        let body = if is_defined { self.region(arguments)? } else { self.ir.new_region() };
        if is_defined && self.ir.blocks(body).is_empty() {
            return Err(Diagnostic::new(loc, "the body of a function cannot be empty"));
        }
        state.regions.push(body);
        Ok(())
    }

    pub(super) fn attributed_type(&mut self) -> Result<Attributed> {
        let ty = self.ty()?;
        let attrs = if self.at("{") { Some(self.dictionary()?) } else { None };
        Ok((ty, attrs.filter(|&attrs| self.as_dictionary(attrs).is_some_and(|entries| !entries.is_empty()))))
    }

    /// Sets the attribute `name` to the dictionaries of `list`, if it has any, and returns its types.
    fn set_dictionaries(&self, state: &mut OpState, name: &str, list: &[Attributed]) -> Vec<Type> {
        if list.iter().any(|(_, attrs)| attrs.is_some()) {
            let dictionaries =
                list.iter().map(|(_, attrs)| attrs.unwrap_or_else(|| self.dictionary_attr([])));
            state.set_attr(self, name, self.array_attr(dictionaries));
        }
        list.iter().map(|&(ty, _)| ty).collect()
    }
}
