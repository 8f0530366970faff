//! A kernel module that exists before outlining, and has other symbols under the names that a kernel needs.

use shakedown_core::{Attr, Op, OpKind, Point};

use crate::generate::generator::{Generator, op};
use crate::generate::pipeline::Risks;

impl Generator<'_> {
    /// Adds a `gpu.module` with namesakes of some of the latest symbols, and gives its name.
    pub fn module_of_namesakes(&mut self) -> Attr {
        const MOST_SEEN: usize = 6;
        let ir = &self.ir;
        let latest = std::iter::successors(ir.last_op(self.module.body), |&op| ir.previous_op(op));
        let symbols: Vec<Op> = latest.take(MOST_SEEN).collect();
        let (region, block) = self.ir.new_region_with_block([]);
        for symbol in symbols {
            let Some(name) = self.ir.symbol_name(symbol).filter(|_| !self.draw.one_in(4)) else { continue };
            let is_declared = self.ir.kind(symbol) == OpKind::FuncFunc && self.ir.body(symbol).is_none();
            let ty = match self.ir.attr(symbol, "function_type") {
                Some(ty) if !is_declared || self.draw.flip() => ty,
                // The copy of a mutable global stands for the original only under its own name.
                _ if is_declared || self.ir.has_attr(symbol, "constant") => {
                    self.cx.type_attr(self.cx.function_type([], []))
                }
                _ => continue,
            };
            if is_declared && Some(ty) != self.ir.attr(symbol, "function_type") {
                self.risks |= Risks::UNFIT_FOR_DEVICE;
            }
            let namesake = op(OpKind::FuncFunc)
                .attr("sym_name", name)
                .attr("function_type", ty)
                .attr("sym_visibility", self.cx.string_attr("private"))
                .region(self.ir.new_region());
            self.emit_at(namesake, Point::End(block));
        }
        let name = self.new_name("kernels");
        self.emit_symbol(op(OpKind::GpuModule).attr("sym_name", name).region(region));
        name
    }
}
