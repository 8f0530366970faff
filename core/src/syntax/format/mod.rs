//! Custom syntax from a description in the notation of MLIR's declarative assembly format.
//!
//! A format is compiled once, when its op is first read or written, and then drives both. Besides MLIR's directives
//! there are `mixed($operands, $array)` for `[%a, 4]`, `mixed-parens(...)` for `(%a, 4)`, `keyword($enum)` for a bare
//! case, and `untyped($attribute)`.

mod compile;
mod parse;
mod print;

use std::sync::OnceLock;

use super::Hooks;
use crate::ops::OpDef;
use crate::{Diagnostic, Result};

pub struct Format {
    text: &'static str,
    compiled: OnceLock<Result<Compiled>>,
}

impl Format {
    pub fn new(text: &'static str) -> Self {
        Self { text, compiled: OnceLock::new() }
    }

    /// Whether the format is well formed and fits its record, `def`.
    pub fn check(&self, def: &OpDef) -> Result<()> {
        self.compiled(def).map(drop)
    }

    fn compiled(&self, def: &OpDef) -> Result<&Compiled> {
        self.compiled.get_or_init(|| compile::compile(self.text, def)).as_ref().map_err(Diagnostic::clone)
    }
}

struct Compiled {
    elements: Vec<Element>,
    /// The attributes that elements spell, and the dictionary therefore leaves out.
    spelled_attrs: Vec<&'static str>,
    /// How many operand groups at the start hold one operand each, and so are found without counting.
    single_operands: usize,
}

/// Numbers are positions in the record; result groups are counted after the operand groups.
#[derive(Clone)]
enum Element {
    Literal(&'static str),
    /// A space, a line break, or nothing, in place of the usual spacing.
    Whitespace(&'static str),
    Operands(Values),
    Types(Values),
    FunctionalType(Values, Values),
    Attr(usize, AttrStyle),
    AttrDict {
        has_keyword: bool,
    },
    Regions {
        first: usize,
        is_list: bool,
    },
    Successors {
        first: usize,
        is_list: bool,
    },
    Mixed {
        group: usize,
        attr: usize,
        brackets: (&'static str, &'static str),
    },
    Custom {
        hooks: Hooks,
        covers: Vec<Element>,
    },
    /// `then` stands if the op has `anchor`, or, if `is_inverted`, if it has not.
    Optional {
        then: Vec<Element>,
        otherwise: Vec<Element>,
        anchor: Box<Element>,
        is_inverted: bool,
    },
    /// Clauses in any order, each starting with a literal.
    Clauses(Vec<Vec<Element>>),
}

#[derive(Clone, Copy)]
enum Values {
    Group(usize),
    AllOperands,
    AllResults,
}

#[derive(Clone, Copy, PartialEq)]
enum AttrStyle {
    ByRule,
    Keyword,
    Qualified,
    Untyped,
}
