//! MLIR 22 text, in and out.
//!
//! Any op has the generic form. An op's custom form comes from its record: a [`Format`], or a pair of hooks written
//! against [`Parser`] and [`Printer`]. Both directions take time linear in the text.
//!
//! ```
//! use shakedown_core::syntax::{ParseOptions, PrintOptions, parse, print};
//!
//! let ir = parse("func.func private @f(i32)", Default::default(), &ParseOptions::default())?;
//! assert_eq!(print(&ir, &PrintOptions::default()), "module {\n  func.func private @f(i32)\n}\n");
//! # Ok::<(), shakedown_core::Diagnostic>(())
//! ```

mod characters;
mod data_layout;
pub mod expectations;
mod format;
mod parser;
mod printer;
mod source;
mod upstream;

use std::ops::Range;
use std::rc::Rc;

pub use data_layout::parse_data_layout;
pub use format::Format;
pub use parser::{AffineOperands, Argument, OpState, Operand, Parser};
pub use printer::Printer;
pub use source::{CASE_SEPARATOR, Source, split_at_marker, split_cases};
pub use upstream::{DIALECTS as UPSTREAM_DIALECTS, is_upstream_dialect};

use crate::{Context, Ir, Op, Result};

/// The attributes that a function's signature spells.
pub const SIGNATURE_ATTRS: [&str; 3] = ["function_type", "arg_attrs", "res_attrs"];

#[derive(Clone, Copy, Debug, Default)]
pub struct ParseOptions {
    /// Accept ops, types and attributes of dialects that upstream does not have.
    pub allow_unregistered: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// Use no custom syntax. Only this form is faithful to a program that does not verify.
    pub generic: bool,
    /// Print the `loc(...)` of every op and argument; see [`Source::attach_locations`].
    pub debug_info: bool,
}

/// Reads what follows the name of an op.
pub type ParseHook = fn(&mut Parser, &mut OpState) -> Result<()>;
/// Writes what follows the name of an op.
pub type PrintHook = fn(&mut Printer, Op);

#[derive(Clone, Copy)]
pub struct Hooks {
    pub parse: ParseHook,
    pub print: PrintHook,
}

/// Reads a program, without verifying it. Ops that are not one module are put into one.
pub fn parse(text: &str, context: Rc<Context>, options: &ParseOptions) -> Result<Ir> {
    parse_part(text, 0..text.len(), context, options)
}

/// Like [`parse`], for one of [`split_cases`]. Places still count from the start of `text`.
pub fn parse_part(
    text: &str,
    part: Range<usize>,
    context: Rc<Context>,
    options: &ParseOptions,
) -> Result<Ir> {
    crate::limits::FILE_SIZE.check(text.len())?;
    Parser::new(text.get(..part.end).unwrap_or(text), part.start, context, options).file()
}

pub fn print(ir: &Ir, options: &PrintOptions) -> String {
    Printer::new(ir, options).file()
}

impl std::fmt::Display for Ir {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&print(self, &PrintOptions::default()))
    }
}
