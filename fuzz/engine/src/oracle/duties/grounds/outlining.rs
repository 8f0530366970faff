//! When kernel outlining may refuse.

use rustc_hash::FxHashSet;
use shakedown_core::OpKind::*;
use shakedown_core::{Ir, Op, Traits, Use};

use super::{Ground, Subject};
use crate::oracle::duties::uses::{Lead, follow, stands_in};

pub(super) const GROUNDS: &[Ground] = &[
    ("its body holds another launch", |subject, op| holds_launch(subject.ir, op)),
    ("it reaches another launch", |subject, op| {
        subject.symbols_reached_by(op).into_iter().any(|symbol| holds_launch(subject.ir, symbol))
    }),
    ("a symbol that uses values from outside", |subject, op| {
        subject.symbols_reached_by(op).into_iter().any(|symbol| subject.ir.opaque(symbol).is_some())
    }),
    ("a global that is written and also used outside", |subject, op| subject.reaches_written_global(op)),
    ("which is device code", |subject, op| {
        subject.ir.ancestors(op).any(|outer| subject.ir.kind(outer) == GpuModule)
    }),
    ("is needed by a kernel whose module has another", |subject, op| subject.has_unlike_namesake(op)),
    ("the limit on", |subject, _| subject.ir.find_all(subject.ir.root(), GpuLaunch).len() > 1),
];

impl Subject<'_> {
    /// The symbols that the body of `launch` names, or gets as function values, and those that they name in turn.
    fn symbols_reached_by(&self, launch: Op) -> Vec<Op> {
        let ir = self.ir;
        let mut pending: Vec<Op> = ir.walk(launch).split_off(1);
        let captured = pending.iter().flat_map(|&op| ir.operands(op));
        pending.extend(captured.filter_map(|&value| ir.defined_by(value, FuncConstant)).collect::<Vec<_>>());
        let (mut reached, mut seen) = (Vec::new(), FxHashSet::default());
        let table = ir.enclosing(launch, Traits::SYMBOL_TABLE).unwrap_or(ir.root());
        while let Some(user) = pending.pop() {
            let outermost = |reference| self.symbols.find(ir, table, *ir.as_symbol_ref(reference)?.first()?);
            for symbol in
                ir.symbol_refs(user).into_iter().filter_map(outermost).filter(|&symbol| seen.insert(symbol))
            {
                reached.push(symbol);
                pending.extend(ir.walk(symbol));
            }
        }
        reached
    }

    /// Whether `launch` reaches a global that may be written, other than by a `memref.get_global` of its own.
    fn reaches_written_global(&self, launch: Op) -> bool {
        let ir = self.ir;
        let reached = self.symbols_reached_by(launch);
        let read = |at: Use| match ir.kind(at.op) {
            MemRefSubview | MemRefCast => Lead::GoesOn(ir.results(at.op)[0]),
            MemRefLoad | MemRefDim | VectorTransferRead => Lead::Ends,
            _ => Lead::IsLost,
        };
        let may_write =
            |&user: &Op| ir.kind(user) != MemRefGetGlobal || follow(ir, ir.results(user)[0], read).is_none();
        let is_indirect = |&user: &Op| match ir.is_within(user, launch) {
            true => ir.kind(user) != MemRefGetGlobal,
            false => reached.iter().any(|&symbol| ir.is_within(user, symbol)),
        };
        reached.iter().any(|&global| {
            let users = self.users_of(global);
            matches!(ir.kind(global), MemRefGlobal | MlProgramGlobal)
                && users.iter().any(may_write)
                && users.iter().any(is_indirect)
        })
    }

    fn has_unlike_namesake(&self, declaration: Op) -> bool {
        let ir = self.ir;
        let differs = |other: Op| {
            ir.kind(other) != ir.kind(declaration)
                || ["function_type", "type"]
                    .iter()
                    .any(|name| ir.attr(other, name) != ir.attr(declaration, name))
        };
        let is_unlike = |&other: &Op| {
            stands_in(ir, other, GpuModule)
                && ir.symbol_name(other) == ir.symbol_name(declaration)
                && differs(other)
        };
        let is_declaration = ir.body(declaration).is_none() && !ir.has_attr(declaration, "initial_value");
        // An earlier launch may have put its kernel there.
        is_declaration && self.ops().iter().any(|op| is_unlike(op) || ir.has_attr(*op, "function"))
    }
}

fn holds_launch(ir: &Ir, outer: Op) -> bool {
    ir.walk(outer).into_iter().skip(1).any(|op| matches!(ir.kind(op), GpuLaunch | GpuLaunchFunc))
}
