//! Ops that the interpreter can run and that have no record.
//!
//! To the parser, the verifier and the passes they are unknown ops, on purpose: a program that has them shows whether a
//! pass assumes the worst of what it does not know. Nothing has verified them, so their evaluators trust nothing.

pub(crate) mod llvm;
mod loops;
mod worksharing;

use std::sync::LazyLock;

pub use llvm::{descriptor_type, pointer_type};

use crate::interpret::Evaluator;
use crate::tables::IdMap;
use crate::{Attr, Ir, Op};

static EVALUATORS: LazyLock<IdMap<String, Evaluator>> = LazyLock::new(|| {
    let loops = [
        ("emitc.for", Evaluator::Effect(loops::counted)),
        ("omp.parallel", Evaluator::Effect(loops::team)),
        ("omp.wsloop", Evaluator::Effect(worksharing::shared_loop)),
    ];
    llvm::evaluators().chain(loops.map(|(name, evaluator)| (name.to_owned(), evaluator))).collect()
});

pub(crate) fn evaluator(name: &str) -> Option<Evaluator> {
    EVALUATORS.get(name).copied()
}

/// Whether the op branches, or only ends the body of one of these ops.
pub(crate) fn is_terminator(ir: &Ir, op: Op) -> bool {
    matches!(ir.op_name(op), "emitc.yield" | "omp.terminator" | "omp.yield") || llvm::is_terminator(ir, op)
}

/// An op's own attribute, which the generic form may have in either of two places.
pub fn property(ir: &Ir, op: Op, name: &str) -> Option<Attr> {
    ir.attr(op, name).or_else(|| ir.find_entry(ir.as_dictionary(ir.opaque(op)?.properties?)?, name))
}
