//! Ops that the interpreter can run and that have no record.
//!
//! To the parser, the verifier and the passes they are unknown ops, on purpose: a program that has them shows whether a
//! pass assumes the worst of what it does not know. Nothing has verified them, so their evaluators trust nothing.

mod llvm;
mod loops;

pub use llvm::{descriptor_type, is_descriptor, pointer_type};

use crate::interpret::Evaluator;
use crate::{Attr, Ir, Op};

const EVALUATORS: [(&str, Evaluator); 10] = [
    ("emitc.for", Evaluator::Effect(loops::counted)),
    ("llvm.extractvalue", Evaluator::One(llvm::extract_value)),
    ("llvm.getelementptr", Evaluator::One(llvm::element_pointer)),
    ("llvm.inttoptr", Evaluator::One(llvm::same_bits)),
    ("llvm.load", Evaluator::One(llvm::load)),
    ("llvm.mlir.addressof", Evaluator::One(llvm::address_of)),
    ("llvm.mlir.constant", Evaluator::One(llvm::constant)),
    ("llvm.ptrtoint", Evaluator::One(llvm::same_bits)),
    ("llvm.store", Evaluator::Effect(llvm::store)),
    ("omp.parallel", Evaluator::Effect(loops::team)),
];

pub(crate) fn evaluator(name: &str) -> Option<Evaluator> {
    EVALUATORS.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// Whether the op only ends the body of one of these ops.
pub(crate) fn is_terminator(name: &str) -> bool {
    matches!(name, "emitc.yield" | "omp.terminator")
}

/// An op's own attribute, which the generic form may have in either of two places.
fn property(ir: &Ir, op: Op, name: &str) -> Option<Attr> {
    ir.attr(op, name).or_else(|| ir.find_entry(ir.as_dictionary(ir.opaque(op)?.properties?)?, name))
}
