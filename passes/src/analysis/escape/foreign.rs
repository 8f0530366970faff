//! What MLIR defines some ops to do that have no record here. Of any other such op nothing is known.

use shakedown_core::ops::Effects;
use shakedown_core::{Ir, Op, OpKind, Use, Value};

/// More steps of pointer arithmetic than code has between an allocation and a store.
const POINTER_STEPS: usize = 32;

/// The effects of the plain ops of `llvm` and `ptr` on pointers, descriptors and addresses; empty for other ops.
pub fn effects(ir: &Ir, at: Use) -> Effects {
    match (pointer_op(ir, at.op), at.index) {
        ("load" | "intr.masked.load" | "intr.masked.gather" | "masked_load" | "gather", 0)
        | ("intr.memcpy" | "intr.memmove", 1) => Effects::READ,
        ("store" | "intr.masked.store" | "intr.masked.scatter" | "masked_store" | "scatter", 0)
        | ("atomicrmw", 1)
        | ("cmpxchg", 2) => Effects::STORED,
        ("store" | "intr.masked.store" | "intr.masked.scatter" | "masked_store" | "scatter", 1)
        | ("intr.memcpy" | "intr.memmove" | "intr.memset", 0) => Effects::WRITE,
        ("atomicrmw" | "cmpxchg", 0) => Effects::READ | Effects::WRITE,
        ("icmp" | "cmpxchg" | "intr.memcpy" | "intr.memmove" | "intr.memset" | "intr.prefetch", _)
        | ("intr.assume" | "intr.lifetime.start" | "intr.lifetime.end" | "ptr_diff", _) => Effects::INSPECTED,
        ("extractvalue", _) if reads_layout(ir, at) => Effects::INSPECTED,
        ("inttoptr" | "ptrtoint" | "getelementptr" | "bitcast" | "addrspacecast" | "freeze", _)
        | ("extractvalue" | "insertvalue" | "extractelement" | "insertelement" | "shufflevector", _)
        | ("select" | "add" | "sub" | "mul" | "and" | "or" | "xor" | "shl" | "lshr" | "udiv" | "urem", _)
        | ("trunc" | "br" | "cond_br" | "switch" | "to_ptr" | "from_ptr" | "ptr_add" | "get_metadata", _) => {
            Effects::EXPOSED
        }
        _ => Effects::empty(),
    }
}

/// Whether an `llvm.extractvalue` takes a number, and so no pointer, from the descriptor of a memref.
fn reads_layout(ir: &Ir, at: Use) -> bool {
    let cast = ir.defined_by(ir.used_value(at), OpKind::UnrealizedConversionCast);
    cast.is_some_and(|cast| matches!(*ir.operands(cast), [source] if ir.is_memref(ir.type_of(source))))
        && !super::gives_handle(ir, at.op)
}

/// The name of an op of `llvm` or `ptr`, without its dialect; empty for other ops.
fn pointer_op(ir: &Ir, op: Op) -> &str {
    let name = ir.op_name(op);
    name.strip_prefix("llvm.").or(name.strip_prefix("ptr.")).unwrap_or_default()
}

/// The earliest pointer, address or memref from which `pointer` is made by casts and offsets.
pub fn pointer_base(ir: &Ir, pointer: Value) -> Value {
    let source = |&value: &Value| {
        let op = ir.defining_op(value)?;
        let is_step =
            matches!(
                pointer_op(ir, op),
                "getelementptr" | "addrspacecast" | "inttoptr" | "ptr_add" | "to_ptr"
            ) || matches!(ir.kind(op), OpKind::ArithIndexCast | OpKind::MemRefExtractAlignedPointerAsIndex);
        ir.operands(op).first().copied().filter(|_| is_step)
    };
    std::iter::successors(Some(pointer), source).take(POINTER_STEPS).last().unwrap_or(pointer)
}

pub fn is_function(ir: &Ir, op: Op) -> bool {
    ir.op_name(op) == "llvm.func"
}

pub fn is_call(ir: &Ir, op: Op) -> bool {
    ir.op_name(op) == "llvm.call"
}

pub fn is_return(ir: &Ir, op: Op) -> bool {
    ir.op_name(op) == "llvm.return"
}

/// Whether `op` is done with its operands and regions when it ends.
pub fn ends_with_op(ir: &Ir, op: Op) -> bool {
    let name = ir.op_name(op);
    match ir.dialect(op) {
        "affine" | "arith" | "linalg" | "memref" | "scf" | "tensor" | "vector" => true,
        "amx" | "arm_neon" | "arm_sme" | "arm_sve" | "x86vector" => true,
        "amdgpu" => name.starts_with("amdgpu.raw_buffer_"),
        "gpu" => name.starts_with("gpu.subgroup_mma_"),
        "nvgpu" => name == "nvgpu.ldmatrix",
        "omp" => !name.starts_with("omp.task") && !name.starts_with("omp.target"),
        _ => false,
    }
}

/// Whether `op` takes a token only to count its references or to look at it.
pub fn never_waits(ir: &Ir, op: Op) -> bool {
    matches!(ir.op_name(op), "async.runtime.add_ref" | "async.runtime.drop_ref" | "async.runtime.is_error")
}

/// Whether `op` makes its last operand stand for the tokens before it, and waits for none.
pub fn joins_tokens(ir: &Ir, op: Op) -> bool {
    ir.op_name(op) == "async.add_to_group"
}

/// Whether the result of `op` points to memory that ends with the function.
pub fn allocates_on_stack(ir: &Ir, op: Op) -> bool {
    ir.op_name(op) == "llvm.alloca"
}
