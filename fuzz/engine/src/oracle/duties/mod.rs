//! What our passes are documented to do, to leave alone and to refuse. Output that verifies and means the same may
//! still be the input untouched, and a located diagnostic may still be uncalled for.
//!
//! Each duty covers only the plainest case of its rule, which takes no analysis to recognize. An op keeps its id
//! through a pass, and new ops take the location of the one that they were made for.

mod bufferization;
mod copies;
mod deallocation;
mod empty_tensors;
mod gpu;
mod grounds;
mod leftovers;
mod placement;
mod signatures;
mod subject;
#[cfg(test)]
mod tests;
mod uses;

use shakedown_core::ops::KindSet;
use shakedown_core::{Ir, Op, OpKind};

use super::{Finding, Kind};
pub(super) use grounds::has_grounds;
pub(super) use leftovers::{check_device_code, check_leftovers, check_loops};
pub(super) use subject::Subject;

/// A rule about the ops of some kinds in the input of a pass that got through.
struct Duty {
    kinds: &'static [OpKind],
    /// Completes "a 'dialect.op' ...".
    breach: &'static str,
    /// Given the output and one of those ops.
    is_breached: fn(&Subject, &Ir, Op) -> bool,
}

fn duties_of(pass: &str) -> &'static [&'static [Duty]] {
    match pass {
        "one-shot-bufferize" => &[copies::IN_PLACE, bufferization::OPTIONS, bufferization::REFUSALS],
        "eliminate-empty-tensors" => &[empty_tensors::ELIMINATION],
        "empty-tensor-to-alloc-tensor" => &[empty_tensors::ALLOCATION],
        "drop-equivalent-buffer-results" => &[signatures::DROPPING],
        "buffer-results-to-out-params" => &[signatures::OUT_PARAMS],
        "buffer-hoisting" => &[placement::HOISTING],
        "buffer-loop-hoisting" => &[placement::LOOP_HOISTING, placement::CAPTURES],
        "promote-buffers-to-stack" => &[placement::PROMOTION, placement::CAPTURES],
        "optimize-allocation-liveness" => &[placement::LIVENESS],
        "expand-realloc" => &[deallocation::REALLOCATION],
        "ownership-based-buffer-deallocation" => &[deallocation::OWNERSHIP, deallocation::HAND_FREES],
        "buffer-deallocation-simplification" => &[deallocation::SIMPLIFICATION],
        "buffer-deallocation-pipeline" => &[deallocation::OWNERSHIP, deallocation::PRUNING],
        "gpu-launch-sink-index-computations" => &[gpu::SINKING],
        "gpu-kernel-outlining" => &[gpu::OUTLINING],
        _ => &[],
    }
}

pub(super) fn check_duties(subject: &Subject, output: &Ir) -> Result<(), Finding> {
    let ir = subject.ir;
    let duties = || duties_of(subject.pass.info.name).iter().copied().flatten();
    let mut kinds = KindSet::default();
    duties()
        .flat_map(|duty| duty.kinds)
        .filter(|&&kind| ir.may_have(kind))
        .for_each(|&kind| kinds.insert(kind));
    if kinds == Default::default() || !subject.pass.nesting.is_empty() {
        return Ok(());
    }
    for &op in subject.ops().iter().filter(|&&op| kinds.contains(ir.kind(op))) {
        let is_breached =
            |duty: &&Duty| duty.kinds.contains(&ir.kind(op)) && (duty.is_breached)(subject, output, op);
        if let Some(duty) = duties().find(is_breached).filter(|_| subject.is_in_plain_sight(op)) {
            let signature = format!("a '{}' {}", ir.op_name(op), duty.breach);
            return Err(Finding::new(Kind::InvalidOutput, &signature, &signature));
        }
    }
    Ok(())
}
