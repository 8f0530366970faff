//! A recursive-descent parser that works on the bytes of the text, with no token stream and no copies of names.
//!
//! Between calls, `position` is at the start of a token. Every recursion counts against a limit in [`crate::limits`].

mod affine;
mod aliases;
mod attributes;
mod dialect_symbols;
mod elements;
mod functions;
mod locations;
mod numbers;
mod operations;
mod quantized;
mod regions;
mod resources;
mod rules;
mod state;
mod tokens;
mod types;
mod values;

use std::rc::Rc;

pub use affine::AffineOperands;
pub use regions::Argument;
pub use state::OpState;
pub use values::Operand;

use super::ParseOptions;
use crate::limits::{self, Limit};
use crate::tables::IdMap;
use crate::{Attr, Context, Ir, OpKind, Result, Type};

/// What the parse hook of an op reads its text with. Tokens are given as strings, keyword or punctuation alike.
pub struct Parser<'a> {
    pub ir: Ir,
    text: &'a str,
    position: usize,
    /// Where the last token ended.
    token_end: usize,
    allow_unregistered: bool,
    default_dialect: &'static str,
    /// How many types and attributes are open.
    depth: usize,
    aliases: aliases::Aliases<'a>,
    values: values::ValueNames<'a>,
    /// The block names of each open region.
    blocks: Vec<regions::BlockNames<'a>>,
    /// Whether the current top-level op is a module, whose region does not count as nesting.
    has_written_root: bool,
    late_locations: Vec<locations::LateLocation>,
    /// Shaped types by their text, which programs repeat on nearly every line.
    known_types: IdMap<&'a [u8], Type>,
    /// What each `distinct[N]` refers to.
    distinct: IdMap<i64, Attr>,
    /// What counts against [`limits::CONSTANT_SIZE`] so far.
    constant_size: usize,
}

impl std::ops::Deref for Parser<'_> {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.ir
    }
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str, start: usize, context: Rc<Context>, options: &ParseOptions) -> Self {
        let mut parser = Self {
            ir: Ir::new(context),
            text,
            position: text.floor_char_boundary(start),
            token_end: 0,
            allow_unregistered: options.allow_unregistered,
            default_dialect: OpKind::Module.def().default_dialect,
            depth: 0,
            aliases: Default::default(),
            values: Default::default(),
            blocks: vec![Default::default()],
            has_written_root: false,
            late_locations: Vec::new(),
            known_types: IdMap::default(),
            distinct: IdMap::default(),
            constant_size: 0,
        };
        parser.advance(0);
        parser
    }

    pub(super) fn file(mut self) -> Result<Ir> {
        let root = self.ir.root();
        let body = self.ir.body(root).ok_or_else(|| self.error("the root module has no body"))?;
        while self.position < self.text.len() {
            match self.peek() {
                b'#' => self.attribute_alias_definition()?,
                b'!' => self.type_alias_definition()?,
                b'{' if self.at("{-#") => self.file_metadata()?,
                _ => {
                    self.has_written_root =
                        ["module", "builtin.module", "\"builtin.module\""].iter().any(|name| self.at(name));
                    self.operation(body)?;
                }
            }
        }
        self.close_block_scope()?;
        self.require_values_defined()?;
        self.resolve_late_locations()?;
        if let Some(only) = self.ir.first_op(body).filter(|&first| self.ir.next_op(first).is_none())
            && self.ir.kind(only) == OpKind::Module
        {
            self.ir.set_root(only);
        }
        Ok(self.ir)
    }

    fn within(&self, limit: Limit, amount: usize) -> Result<()> {
        limit.check(amount).map_err(|error| error.or_at(self.loc()))
    }

    /// Reads a type or attribute that has others inside. An error with no place is placed at its start.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let start = self.loc();
        self.depth += 1;
        self.reach_depth(self.depth)?;
        let read = limits::with_stack(|| read(self));
        self.depth -= 1;
        read.map_err(|error| error.or_at(start))
    }
}
