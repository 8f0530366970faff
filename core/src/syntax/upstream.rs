//! What `mlir-opt` 22 has beyond our records, so that we accept and refuse the same names.

use crate::OpKind;
use crate::ops::AttrRule;

/// Enum attributes that stand inside types and arrays, and so in no record.
pub const NESTED_ENUMS: [AttrRule; 2] = [
    AttrRule::Enum { name: "gpu.address_space", cases: &["global", "workgroup", "private"] },
    AttrRule::Enum { name: "linalg.iterator_type", cases: &["parallel", "reduction"] },
];

/// Sorted.
#[rustfmt::skip]
pub const DIALECTS: [&str; 51] = [
    "acc", "affine", "amdgpu", "amx", "arith", "arm_neon", "arm_sme", "arm_sve", "async", "bufferization", "builtin",
    "cf", "complex", "dlti", "emitc", "func", "gpu", "index", "irdl", "linalg", "llvm", "math", "memref", "ml_program",
    "mpi", "nvgpu", "nvvm", "omp", "pdl", "pdl_interp", "ptr", "quant", "rocdl", "scf", "shape", "shard", "smt",
    "sparse_tensor", "spirv", "tensor", "test", "test_dyn", "test_irdl_to_cpp", "tosa", "transform", "ub", "vector",
    "wasmssa", "x86vector", "xegpu", "xevm",
];

/// The dialects whose ops we know in full, each with those that have no record.
const KNOWN_OPS: [(&str, &[&str]); 14] = [
    ("affine", &[]),
    ("arith", &["scaling_extf", "scaling_truncf"]),
    ("bufferization", &[]),
    ("builtin", &[]),
    ("cf", &[]),
    ("complex", &[]),
    ("func", &[]),
    ("index", &[]),
    ("math", &[]),
    ("memref", &[]),
    ("quant", &[]),
    ("scf", &[]),
    ("tensor", &[]),
    ("ub", &[]),
];

const WITHOUT_ATTRIBUTES: [&str; 10] =
    ["affine", "bufferization", "builtin", "cf", "func", "math", "memref", "quant", "scf", "tensor"];
const ONLY_WITHOUT_TYPES: [&str; 6] = ["arith", "complex", "index", "linalg", "ub", "vector"];

pub fn is_upstream_dialect(dialect: &str) -> bool {
    DIALECTS.binary_search(&dialect).is_ok()
}

/// The op called `name` today or in an earlier MLIR.
pub fn op_kind(name: &str) -> Option<OpKind> {
    OpKind::from_name(name).or((name == "bufferization.to_memref").then_some(OpKind::BufferizationToBuffer))
}

/// Whether upstream is known to have no op `dialect.name`, given that we have no record of it.
pub fn lacks_op(dialect: &str, name: &str) -> bool {
    KNOWN_OPS.iter().any(|(known, others)| *known == dialect && !others.contains(&name))
}

pub fn lacks_attributes(dialect: &str) -> bool {
    WITHOUT_ATTRIBUTES.contains(&dialect)
}

pub fn lacks_types(dialect: &str) -> bool {
    dialect != "quant" && lacks_attributes(dialect) || ONLY_WITHOUT_TYPES.contains(&dialect)
}
