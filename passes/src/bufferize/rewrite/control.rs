//! Rewrites the ops that only hand tensors on: control flow, calls, returns and conversions.

use shakedown_core::{Op, OpKind, Result, Use, Value};

use super::Rewriter;
use crate::bufferize::infer::keeps_conversion;
use crate::bufferize::scope::is_tensor;

impl Rewriter<'_> {
    pub(super) fn hand_over(&mut self, op: Op) -> Result<()> {
        // A mask keeps no tensor or buffer among its results, so there is no type to meet.
        let is_masked = self.ir.kind(op) == OpKind::VectorYield;
        let operands = (0..self.ir.operands(op).len()).map(|index| Use { op, index });
        for at in operands.clone().filter(|at| self.plan.set_aside.contains(at)) {
            let buffer = self.source(at)?;
            let copy = self.before(op).duplicate(buffer, true)?;
            self.ir.set_operand(op, at.index, copy);
        }
        for at in operands {
            if let Some(ty) = self.types.wanted(at) {
                let buffer = if is_masked { self.operand(at)? } else { self.operand_as(at, ty)? };
                self.ir.set_operand(op, at.index, buffer);
            }
        }
        self.retype_results(op)
    }

    pub(super) fn cross_boundary(&mut self, op: Op) -> Result<()> {
        let types = match self.ir.kind(op) {
            OpKind::FuncReturn => self.ir.signature(self.unit).results.clone(),
            _ => {
                let callee = self.scope.symbols.resolve_attr(self.ir, op, "callee");
                callee.map(|callee| self.ir.signature(callee).inputs.clone()).unwrap_or_default()
            }
        };
        let count = self.ir.operands(op).len();
        for (index, ty) in shakedown_core::diagnostic::zip_exact(0..count, types, "operands and their types")?
        {
            let buffer = self.operand_as(Use { op, index }, ty)?;
            self.ir.set_operand(op, index, buffer);
        }
        self.retype_results(op)
    }

    /// The iterations work on the buffers of the shared operands directly.
    pub(super) fn enter_forall(&mut self, op: Op) -> Result<()> {
        let Some(body) = self.ir.body(op) else { return Ok(()) };
        let rank = self.ir.arguments(body).len() - self.ir.results(op).len();
        let shared = self.ir.arguments(body)[rank..].to_vec();
        for (index, argument) in self.ir.group_range(op, "outputs").zip(shared) {
            let buffer = self.operand_as(Use { op, index }, self.buffer_type(argument)?)?;
            self.ir.set_operand(op, index, buffer);
            self.replace(argument, buffer);
        }
        self.ir.retain_arguments(body, |position| position < rank);
        Ok(())
    }

    pub(super) fn leave_forall(&mut self, op: Op) -> Result<()> {
        let buffers = self.ir.group(op, "outputs").to_vec();
        for (result, buffer) in shakedown_core::diagnostic::zip_exact(
            self.ir.results(op).to_vec(),
            buffers,
            "results and outputs",
        )? {
            self.replace(result, buffer);
        }
        self.ir.set_group(op, "outputs", &[]);
        self.ir.retain_results(op, |_| false);
        Ok(())
    }

    /// The masked op has written to a buffer from outside, which needs no yielding.
    pub(super) fn mask(&mut self, op: Op) -> Result<()> {
        let Some(exit) = self.ir.body(op).and_then(|body| self.ir.last_op(body)) else { return Ok(()) };
        let pairs: Vec<(Value, Value)> =
            self.ir.results(op).iter().copied().zip(self.ir.operands(exit).to_vec()).collect();
        let is_kept: Vec<bool> = pairs.iter().map(|&(result, _)| !is_tensor(self.ir, result)).collect();
        let mut kept = Vec::new();
        for (&(result, yielded), &is_kept) in pairs.iter().zip(&is_kept) {
            if is_kept {
                kept.push(yielded);
            } else {
                self.replace(result, yielded);
            }
        }
        self.ir.set_operands(exit, &kept);
        self.ir.retain_results(op, |position| is_kept[position]);
        Ok(())
    }

    pub(super) fn remove_to_buffer(&mut self, op: Op) -> Result<()> {
        let (at, result) = (Use { op, index: 0 }, self.result(op)?);
        if !(is_tensor(self.ir, self.ir.used_value(at)) && keeps_conversion(self.ir, self.plan, at)) {
            let buffer = self.operand_as(at, self.ir.type_of(result))?;
            self.made.exposed.push(buffer);
            self.ir.replace_op(op, &[buffer]);
        }
        Ok(())
    }

    /// The op itself goes on serving the users that stay.
    pub(super) fn remove_to_tensor(&mut self, op: Op) -> Result<()> {
        let (tensor, buffer) = (self.result(op)?, self.ir.used_value(Use { op, index: 0 }));
        // A later bufferization of the users that stay would not see those that now use the buffer itself.
        if self.ir.uses(tensor).any(|at| self.scope.converts(at.op)) {
            self.ir.remove_attr(op, "writable");
        }
        self.ir.replace_uses_where(tensor, buffer, |_, at| self.scope.converts(at.op));
        self.disposable.push(op);
        Ok(())
    }
}
