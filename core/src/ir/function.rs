//! The signature of a function-like op, and the attributes on its arguments and results.

use super::{Ir, Op};
use crate::types::FunctionType;
use crate::{Attr, Type};

static NO_SIGNATURE: FunctionType = FunctionType { inputs: Vec::new(), results: Vec::new() };

impl Ir {
    /// The `function_type` of `function`; empty for an op that has none.
    pub fn signature(&self, function: Op) -> &FunctionType {
        let ty = self.attr(function, "function_type").and_then(|attr| self.as_type(attr));
        ty.and_then(|ty| self.as_function(ty)).unwrap_or(&NO_SIGNATURE)
    }

    pub fn set_signature(&mut self, function: Op, inputs: Vec<Type>, results: Vec<Type>) {
        self.set_attr(function, "function_type", self.type_attr(self.function_type(inputs, results)));
    }

    pub fn argument_attr(&self, function: Op, position: usize, name: &str) -> Option<Attr> {
        let dictionary = *self.as_array(self.attr(function, "arg_attrs")?)?.get(position)?;
        self.find_entry(self.as_dictionary(dictionary)?, name)
    }
}
