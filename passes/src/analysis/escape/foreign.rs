//! What MLIR defines some ops to do that have no record here. Of any other such op nothing is known.

use shakedown_core::ops::Effects;
use shakedown_core::{Ir, Op, Use};

/// The effects of the LLVM dialect's plain ops on pointers, descriptors and addresses; empty for other ops.
pub fn effects(ir: &Ir, at: Use) -> Effects {
    match (ir.op_name(at.op).strip_prefix("llvm.").unwrap_or_default(), at.index) {
        ("load", _) | ("intr.memcpy" | "intr.memmove", 1) => Effects::READ,
        ("store", 0) => Effects::STORED,
        ("store", _) | ("intr.memcpy" | "intr.memmove" | "intr.memset", 0) => Effects::WRITE,
        ("icmp" | "intr.memcpy" | "intr.memmove" | "intr.memset", _) => Effects::INSPECTED,
        ("inttoptr" | "ptrtoint" | "getelementptr" | "bitcast" | "addrspacecast", _)
        | ("extractvalue" | "insertvalue" | "select" | "add" | "sub", _) => Effects::EXPOSED,
        _ => Effects::empty(),
    }
}

/// Whether `op` is done with its operands and regions when it ends.
pub fn ends_with_op(ir: &Ir, op: Op) -> bool {
    let name = ir.op_name(op);
    match ir.dialect(op) {
        "affine" | "memref" => !is_transfer(ir, op),
        "arith" | "linalg" | "scf" | "tensor" | "vector" => true,
        "omp" => !name.starts_with("omp.task") && !name.starts_with("omp.target"),
        _ => false,
    }
}

/// Whether `op` starts a copy that a wait for its tag ends.
pub fn is_transfer(ir: &Ir, op: Op) -> bool {
    ir.op_name(op).ends_with(".dma_start")
}

/// Whether `op` makes its last operand stand for the tokens before it, and waits for none.
pub fn joins_tokens(ir: &Ir, op: Op) -> bool {
    ir.op_name(op) == "async.add_to_group"
}

/// Whether the result of `op` points to memory that ends with the function.
pub fn allocates_on_stack(ir: &Ir, op: Op) -> bool {
    ir.op_name(op) == "llvm.alloca"
}
