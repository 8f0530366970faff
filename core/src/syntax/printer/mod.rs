//! The printer, whose output reads like `mlir-opt`'s and parses back to the same program.
//!
//! [`writer::Writer`] spells types and attributes, which need only a context. [`Printer`] adds values, blocks and ops.

mod affine;
mod attributes;
mod elements;
mod functions;
mod names;
mod operations;
mod pieces;
mod types;
mod writer;

use super::PrintOptions;
use crate::tables::IdSet;
use crate::{Ir, Op};
use writer::Writer;

/// What the print hook of an op writes with. Nothing adds spaces, unless its description shows them.
pub struct Printer<'a> {
    pub ir: &'a Ir,
    writer: Writer<'a>,
    options: PrintOptions,
    names: names::Names,
    indent: usize,
    /// The dialect whose prefix is left out here; empty for none.
    default_dialect: &'static str,
    /// Whether the custom form of the current op has turned out not to hold it.
    has_given_up: bool,
    /// The ops for which that happened, so that printing an op around them again does not retry.
    generic_ops: IdSet<Op>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(ir: &'a Ir, options: &PrintOptions) -> Self {
        Self {
            ir,
            writer: Writer::with_aliases(ir),
            options: *options,
            names: names::Names::new(ir, options.generic),
            indent: 0,
            default_dialect: crate::OpKind::Module.def().default_dialect,
            has_given_up: false,
            generic_ops: IdSet::default(),
        }
    }

    pub(super) fn file(mut self) -> String {
        self.operation(self.ir.root());
        self.text("\n");
        self.file_metadata();
        self.writer.finish()
    }

    /// The `{-# ... #-}` section, with the blobs that the program uses.
    fn file_metadata(&mut self) {
        let ir = self.ir;
        let blobs: Vec<_> =
            ir.resources.iter().filter(|(key, _)| self.writer.may_use_resource(key)).collect();
        if blobs.is_empty() && ir.external_resources.is_empty() {
            return;
        }
        self.text("\n{-#");
        if !blobs.is_empty() {
            self.text("\n  dialect_resources: {\n    builtin: {");
            for (at, (key, bytes)) in blobs.iter().enumerate() {
                self.writer
                    .text(if at > 0 { ",\n      " } else { "\n      " })
                    .key(key.as_bytes())
                    .text(": ")
                    .hex(bytes);
            }
            self.text("\n    }\n  }").text(if ir.external_resources.is_empty() { "" } else { "," });
        }
        if !ir.external_resources.is_empty() {
            let group = |(key, entries): &(String, Vec<String>)| {
                format!("    {key}: {{\n      {}\n    }}", entries.join(",\n      "))
            };
            let groups: Vec<_> = ir.external_resources.iter().map(group).collect();
            self.text("\n  external_resources: {\n").text(&groups.join(",\n")).text("\n  }");
        }
        self.text("\n#-}\n");
    }
}
