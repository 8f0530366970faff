//! Ops that must not be in the output of a pass.

use shakedown_core::{Ir, Op, OpKind, Traits, Value};
use shakedown_passes::Pass;

use super::uses::{has_tensor, is_unused};
use crate::oracle::{Finding, Kind};

/// The ops that each pass exists to replace.
const REPLACED: [(&str, &[OpKind]); 6] = [
    ("buffer-deallocation-pipeline", &[OpKind::MemRefRealloc, OpKind::BufferizationDealloc]),
    ("bufferization-lower-deallocations", &[OpKind::BufferizationDealloc]),
    ("convert-bufferization-to-memref", &[OpKind::BufferizationDealloc, OpKind::BufferizationClone]),
    ("empty-tensor-to-alloc-tensor", &[OpKind::TensorEmpty]),
    ("expand-realloc", &[OpKind::MemRefRealloc]),
    ("gpu-kernel-outlining", &[OpKind::GpuLaunch]),
];
/// With one of these, bufferization may leave ops on tensors.
const PARTIAL: [&str; 3] = ["allow-unknown-ops", "dialect-filter", "test-analysis-only"];
/// With one of these, a loop may hand on a new buffer.
const ALLOCATING: [&str; 3] =
    ["allow-return-allocs-from-loops", "copy-before-write", "no-analysis-func-filter"];
/// Casts in a dead block may form a cycle.
const MOST_CASTS: usize = 4;

/// Checks that `output` has no op that `pass` was to replace.
pub(in crate::oracle) fn check_leftovers(output: &Ir, pass: &Pass) -> Result<(), Finding> {
    let find = |is_left: &dyn Fn(Op) -> bool| output.walk(output.root()).into_iter().find(|&op| is_left(op));
    let is_partial = || pass.options.given().iter().any(|(name, _)| PARTIAL.contains(name));
    let left = match REPLACED.iter().find(|&&(name, _)| name == pass.info.name) {
        _ if !pass.nesting.is_empty() => None,
        Some((_, kinds)) => {
            let mut ops = kinds.iter().flat_map(|&kind| output.find_all(output.root(), kind));
            ops.find(|&op| is_in_outermost_function(output, op))
        }
        None if pass.info.name == "one-shot-bufferize" && !is_partial() => {
            let crosses_boundaries = pass.options.flag("bufferize-function-boundaries");
            find(&|op| works_on_tensors(output, op, crosses_boundaries))
        }
        None if pass.info.name == "finalizing-bufferize" => {
            find(&|op| has_tensor(output, op) && is_in_outermost_function(output, op))
        }
        None => None,
    };
    left.map_or(Ok(()), |op| {
        Err(Finding::from_message(Kind::InvalidOutput, &format!("a '{}' is left", output.op_name(op))))
    })
}

/// Unless an option allows it, bufferization must not make a loop hand a new buffer to its next iteration, but
/// for one whose sizes may differ from the last one's.
pub(in crate::oracle) fn check_loops(input: &Ir, output: &Ir, passes: &[Pass]) -> Result<(), Finding> {
    let [pass] = passes else { return Ok(()) };
    let is_allowed =
        || pass.options.given().iter().any(|(name, _)| ALLOCATING.contains(name) || PARTIAL.contains(name));
    let has_such_loop = || {
        output.find_all(output.root(), OpKind::ScfFor).into_iter().any(|op| hands_on_new_buffer(output, op))
    };
    let had_buffers = || {
        let mut values = input.walk(input.root()).into_iter().flat_map(|op| input.results(op));
        values.any(|&value| input.is_memref(input.type_of(value)))
    };
    if pass.info.name == "one-shot-bufferize" && !is_allowed() && has_such_loop() && !had_buffers() {
        return Err(Finding::from_message(
            Kind::InvalidOutput,
            "a loop hands on a new buffer, which no option allows",
        ));
    }
    Ok(())
}

fn hands_on_new_buffer(ir: &Ir, repeated: Op) -> bool {
    let is_new = |&value: &Value| {
        let uncast = |&value: &Value| Some(ir.operands(ir.defined_by(value, OpKind::MemRefCast)?)[0]);
        let source = std::iter::successors(Some(value), uncast).take(MOST_CASTS).last();
        let allocation = source.and_then(|source| ir.defined_by(source, OpKind::MemRefAlloc));
        allocation.is_some_and(|new| ir.is_within(new, repeated) && ir.has_static_shape(ir.type_of(value)))
    };
    let last = ir.body(repeated).and_then(|body| ir.last_op(body));
    last.is_some_and(|last| ir.operands(last).iter().any(is_new))
}

/// A launch in a `gpu.module` verifies, but no device can run it, so a pass must not put one there.
pub(in crate::oracle) fn check_device_code(input: &Ir, output: &Ir) -> Result<(), Finding> {
    let count = |ir: &Ir| {
        let device_ops =
            ir.find_all(ir.root(), OpKind::GpuModule).into_iter().flat_map(|module| ir.walk(module));
        device_ops.filter(|&op| matches!(ir.kind(op), OpKind::GpuLaunch | OpKind::GpuLaunchFunc)).count()
    };
    let after = count(output);
    if after > 0 && after > count(input) {
        return Err(Finding::from_message(Kind::InvalidOutput, "a launch has moved into device code"));
    }
    Ok(())
}

fn is_in_outermost_function(ir: &Ir, op: Op) -> bool {
    ir.enclosing(op, Traits::ISOLATED)
        .is_some_and(|outer| ir.kind(outer) == OpKind::FuncFunc && ir.parent_op(outer) == Some(ir.root()))
}

/// Whether `op` has a tensor, and is none of those that bufferization may leave.
fn works_on_tensors(ir: &Ir, op: Op, crosses_boundaries: bool) -> bool {
    let is_out_of_reach = || match crosses_boundaries {
        true => ir.enclosing(op, Traits::SYMBOL_TABLE) != Some(ir.root()),
        false => ir.dialect(op) == "func",
    };
    let is_bridge = matches!(ir.kind(op), OpKind::BufferizationToTensor | OpKind::BufferizationToBuffer);
    // The buffer behind a tensor that stays is not the pass's to free.
    let frees_what_stays = ir.kind(op) == OpKind::BufferizationDeallocTensor
        && ir.defined_by(ir.operands(op)[0], OpKind::BufferizationToTensor).is_none();
    has_tensor(ir, op) && !is_bridge && !frees_what_stays && !is_unused(ir, op) && !is_out_of_reach()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::read_program;

    #[test]
    fn a_launch_that_moves_to_the_device_is_a_finding() {
        let host = "func.func @f(%n: index) {
            gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
                gpu.terminator
            }
            return
        }";
        let read = |text: &str| read_program(text, false).unwrap();
        let (host, device) = (read(host), read(&format!("gpu.module @m {{ {host} }}")));
        assert_eq!(check_device_code(&host, &device).unwrap_err().kind, Kind::InvalidOutput);
        assert_eq!(check_device_code(&device, &device), Ok(()));
    }

    #[test]
    fn accepting_what_must_be_refused_is_a_finding() {
        let allocates = "func.func @f(%m: memref<i8>, %i: index) {
            scf.for %j = %i to %i step %i iter_args(%old = %m) -> memref<i8> {
                %new = memref.alloc() : memref<i8>
                scf.yield %new : memref<i8>
            }
            return
        }";
        let output = read_program(allocates, false).unwrap();
        let is_right = |options| {
            check_loops(&Ir::default(), &output, &[Pass::parse("one-shot-bufferize", options).unwrap()])
                .is_ok()
        };
        assert!(is_right("allow-return-allocs-from-loops") && !is_right(""));
    }

    #[test]
    fn a_pass_that_does_nothing_is_a_finding() {
        let input = read_program(
            "func.func @f() -> tensor<i8> {\n%t = tensor.empty() : tensor<i8>\nreturn %t : tensor<i8>\n}",
            false,
        )
        .unwrap();
        let left_by = |name, options| {
            check_leftovers(&input, &Pass::parse(name, options).unwrap())
                .err()
                .map(|finding| finding.signature)
        };
        assert_eq!(left_by("one-shot-bufferize", "").as_deref(), Some("a 'tensor.empty' is left"));
        assert_eq!(left_by("empty-tensor-to-alloc-tensor", "").as_deref(), Some("a 'tensor.empty' is left"));
        assert_eq!(left_by("one-shot-bufferize", "test-analysis-only"), None);
    }
}
