//! Calls. One to a function with a body runs that; one to a declaration is an event, as a print is.

use std::rc::Rc;

use shakedown_core::interpret::Origin;
use shakedown_core::{Ir, Op, OpKind};
use smallvec::smallvec;

use super::super::Side;
use super::super::domain::{Head, Key, Term};
use super::{Machine, Read, Reads, Run, Val, Vals, WORLD, part, qualified_name, unknown};

const DEEPEST_CALL: usize = 200;

impl Machine<'_> {
    pub(super) fn func_op(&mut self, op: Op) -> Run<Vals> {
        let (ir, operands) = (self.ir, self.ir.operands(op));
        let symbol = |name| part(self.symbols.resolve_attr(ir, op, name));
        let (callee, arguments) = match (ir.kind(op), operands) {
            (OpKind::FuncConstant, _) => return Ok(smallvec![Val::Function(symbol("value")?)]),
            (OpKind::FuncCall, _) => (symbol("callee")?, operands),
            (OpKind::FuncCallIndirect, [callee, rest @ ..])
                if let Val::Function(callee) = self.get(*callee)? =>
            {
                (callee, rest)
            }
            _ => return self.unsupported(),
        };
        if ir.body(callee).is_none() {
            return self.call_declared(callee, arguments);
        }
        let first_new = self.memory.buffers.len();
        // The loops of a helper that a pass has added stand for none of the input.
        let (op, peeled) = (self.op, self.peeled);
        if self.original(callee).is_none() && ir.parent_op(callee) == Some(ir.root()) {
            self.peeled = i64::MAX;
        }
        let results = self.call(callee, self.get_all(arguments)?)?;
        (self.op, self.peeled) = (op, peeled);
        let mut buffers: Vec<_> = results
            .iter()
            .filter_map(|val| if let Val::View(view) = val { Some(view.buffer) } else { None })
            .collect();
        buffers.sort_unstable();
        let is_shared =
            |&buffer: &usize| buffer < first_new || self.memory.buffers[buffer].origin != Origin::Heap;
        self.trace.shares_results |=
            buffers.iter().any(is_shared) || buffers.windows(2).any(|pair| pair[0] == pair[1]);
        Ok(results)
    }

    /// Afterwards the running op is the one that returned.
    pub fn call(&mut self, function: Op, arguments: Vals) -> Run<Vals> {
        if self.calls == DEEPEST_CALL {
            return unknown("calls that nest this deeply");
        }
        let outer = (std::mem::take(&mut self.frame), std::mem::take(&mut self.loads));
        self.calls += 1;
        let (exit, results) = self.run_to_exit(function, 0, arguments)?;
        self.calls -= 1;
        self.op = exit.unwrap_or(function);
        if self.calls > 0 {
            (self.frame, self.loads) = outer;
        }
        Ok(results)
    }

    /// What the caller of the outermost function finds in `val`, which is operand `number` of its return or no operand.
    pub fn observe(&mut self, val: &Val, number: Option<usize>) -> Run<Read> {
        let contents = self.contents(val)?;
        let returned = number.and_then(|number| self.ir.operands(self.op).get(number));
        let writer =
            if let Val::View(view) = val { Some(self.memory.buffers[view.buffer].writer) } else { None };
        let read = Read { contents, reader: self.op, operand: number.unwrap_or_default(), writer };
        Ok(returned.map_or(read, |&value| self.describe_read(value, contents)))
    }

    /// All that the program has printed and called.
    pub fn events(&self) -> Read {
        let world = &self.memory.buffers[WORLD];
        Read { contents: world.contents, reader: self.op, operand: 0, writer: None }
    }

    /// Adds an event to what the program has done so far, and gives all that.
    pub(super) fn event(&mut self, key: Key, reads: &[Read]) -> Run<Term> {
        let world = Rc::new(self.memory.whole(self.terms, WORLD));
        let args = std::iter::once(self.peek(&world)).chain(reads.iter().map(|read| read.contents));
        let event = self.terms.array(Head::Apply(key, u32::MAX), args, &[]);
        self.note_site(event, reads);
        self.write(&world, event).map(|()| event)
    }

    /// The symbol of the input that has the place of `symbol`.
    pub(super) fn original(&self, symbol: Op) -> Option<Op> {
        let (ir, before) = (self.ir, self.shared.before);
        if self.side == Side::Input {
            return Some(symbol);
        } else if symbol == ir.root() {
            return Some(before.root());
        }
        let name = before.string_attr(ir.as_str(ir.symbol_name(symbol)?)?);
        self.shared.names.symbols(Side::Input).find(before, self.original(ir.parent_op(symbol)?)?, name)
    }

    fn call_declared(&mut self, callee: Op, arguments: &[shakedown_core::Value]) -> Run<Vals> {
        let (ir, before, terms) = (self.ir, self.shared.before, self.terms);
        let (name, new) = (qualified_name(ir, callee), ir.signature(callee));
        let is_alike = |&original: &Op| {
            let old = before.signature(original);
            (old.inputs.len(), old.results.len()) == (new.inputs.len(), new.results.len())
        };
        let Some(original) = self.original(callee).filter(is_alike) else {
            return unknown(format_args!("a call to @{name}, which the input does not declare in that way"));
        };
        let accesses = |position, access| may_access(before, original, position, access);
        let mut reads = Reads::new();
        for (_, &argument) in arguments.iter().enumerate().filter(|&(position, _)| accesses(position, "read"))
        {
            reads.push(self.read(argument)?);
        }
        let key = self.shared.names.of_text(format!("call @{name}"));
        let event = self.event(key, &reads)?;
        let only_prints =
            name.trim_start_matches("_mlir_ciface_").starts_with("print") && new.results.is_empty();
        for (position, &argument) in
            arguments.iter().enumerate().filter(|&(at, _)| !only_prints && accesses(at, "write"))
        {
            let Val::View(view) = self.get(argument)? else { continue };
            if before.is_tensor(before.signature(original).inputs[position]) {
                self.write(&view, terms.undefined(&view.sizes))?;
            } else if !self.memory.buffers[view.buffer].is_read_only {
                let head = Head::Apply(key, !(position as u32 + 1));
                self.write(&view, terms.array(head, [event, self.peek(&view)], &view.sizes))?;
                // The interpreter, for one, takes it that nothing is written.
                self.trace.shares_results = true;
            }
        }
        let mut results = Vals::new();
        for (number, &ty) in new.results.iter().enumerate() {
            let term = self.made_up(Head::Apply(key, number as u32), &[event], ty)?;
            results.push(if ir.is_memref(ty) {
                self.allocate(term, Origin::Heap, ty, |_| None)?.into()
            } else {
                term.into()
            });
        }
        Ok(results)
    }
}

/// A declared function may read and write an argument, unless `bufferization.access` says less.
fn may_access(ir: &Ir, function: Op, position: usize, access: &str) -> bool {
    let declared = ir.argument_attr(function, position, "bufferization.access");
    declared.and_then(|attr| ir.as_str(attr)).is_none_or(|declared| declared.contains(access))
}
