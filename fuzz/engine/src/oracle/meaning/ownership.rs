//! Who must free what when a function returns, and which passes promise to get that right.
//!
//! After deallocation a function frees all that it allocates and does not return, and returns only memory
//! that its caller can free. A private function may instead add one `i1` result for each memref, which says
//! whether the caller owns it.

use rustc_hash::FxHashSet;
use shakedown_core::interpret::{Buffer, Datum, Machine, Origin};
use shakedown_core::{Code, Ir, Op, OpKind};

use super::{Difference, Symptom, name_of};
use crate::contract::{self, Freedom};

pub const MANUAL: &str = "bufferization.manual_deallocation";

pub(super) struct Ledger {
    /// The ops that allocated the heap buffers which nobody can free any more, one for each.
    leaks: Vec<Op>,
    /// How many buffers count as kept only because some tensor is returned.
    kept_by_tensors: usize,
    /// The first result that the caller is to free, though it is not on the heap.
    unowned_result: Option<usize>,
    /// Their positions, in order.
    pub freed_arguments: Vec<usize>,
}

impl Ledger {
    pub fn draw_up(
        machine: &Machine,
        arguments: &[Datum],
        results: &[Datum],
        ownership_flags: usize,
    ) -> Self {
        let (results, flags) = results.split_at(results.len().saturating_sub(ownership_flags));
        let mut flags = flags.iter();
        let owned: Vec<(usize, Buffer)> = (results.iter().enumerate())
            .filter_map(|(position, result)| Some((position, buffer_of(result)?)))
            .filter(|_| flags.next() != Some(&Datum::ZERO))
            .collect();
        let is_on_heap = |buffer| machine.buffer(buffer).origin == Origin::Heap;
        let unowned_result =
            owned.iter().find(|&&(_, buffer)| !is_on_heap(buffer)).map(|&(position, _)| position);
        // A tensor that is returned takes the memory behind it along.
        let returns_array = results.iter().any(|result| matches!(result, Datum::Array(_)));
        let outer = (machine.buffers())
            .filter(|(_, info)| info.origin != Origin::Heap || returns_array && info.backs_a_tensor)
            .map(|(buffer, _)| buffer);
        let handed_out = results.iter().filter_map(|result| hidden_buffer(machine, result));
        let roots = outer.chain(arguments.iter().filter_map(buffer_of)).chain(handed_out);
        let kept = reachable(machine, roots.chain(owned.iter().map(|&(_, buffer)| buffer)).collect());
        let leaks = machine.buffers().filter(|(buffer, info)| {
            !info.is_freed && !kept.contains(buffer) && is_managed(machine.ir, info.source)
        });
        let kept_by_tensors = machine
            .buffers()
            .filter(|(_, info)| {
                returns_array && info.origin == Origin::Heap && info.backs_a_tensor && !info.is_freed
            })
            .count();
        let is_freed =
            |&at: &usize| buffer_of(&arguments[at]).is_some_and(|buffer| machine.buffer(buffer).is_freed);
        let freed_arguments = (0..arguments.len()).filter(is_freed).collect();
        Self {
            leaks: leaks.map(|(_, info)| info.source).collect(),
            kept_by_tensors,
            unowned_result,
            freed_arguments,
        }
    }

    /// `self` is the output's ledger, and `original` the input's.
    pub fn check(&self, original: &Self, after: &Ir, passes: &[&str]) -> Result<(), Difference> {
        let last_unbalanced =
            passes.iter().rfind(|pass| contract::of(pass).may(Freedom::LEAK | Freedom::DEALLOCATE));
        let is_deallocated = last_unbalanced.is_some_and(|&pass| deallocates(&[pass]));
        // With a tensor dropped, a function may show a leak that it had all along.
        let leaks_more =
            self.leaks.len() > original.leaks.len() && self.kept_by_tensors >= original.kept_by_tensors;
        let must_not_leak =
            is_deallocated && !gives_result_away(after) || last_unbalanced.is_none() && leaks_more;
        if let Some(&source) = self.leaks.last().filter(|_| must_not_leak) {
            let maker = match after.kind(source) {
                OpKind::FuncFunc => format!("@{}", name_of(after, source)),
                _ => format!("'{}'", after.op_name(source)),
            };
            let detail = format!("a buffer from {maker} is neither freed nor returned");
            return Err(Difference { symptom: Symptom::Leak, detail });
        }
        if let Some(position) =
            original.freed_arguments.iter().find(|at| self.freed_arguments.binary_search(at).is_err())
        {
            let detail = format!("the input frees argument {position}, and the output does not");
            return Err(Difference { symptom: Symptom::Leak, detail });
        }
        if let Some(position) = self.unowned_result.filter(|_| is_deallocated) {
            let detail =
                format!("the caller is to free result {position}, which is not heap memory of its own");
            return Err(Difference { symptom: Symptom::UnownedResult, detail });
        }
        Ok(())
    }
}

pub(super) fn deallocates(passes: &[&str]) -> bool {
    contract::any_may(passes, Freedom::DEALLOCATE)
}

/// Whether our deallocation has said that it leaves a call's result to whoever has its address. It marks an
/// allocation as freed by hand in that case, but MLIR's verifier allows no such mark on a call.
pub fn gives_result_away(after: &Ir) -> bool {
    after.remarks.iter().any(|remark| remark.code == Some(Code::ResultNotFreed))
}

fn buffer_of(datum: &Datum) -> Option<Buffer> {
    if let Datum::MemRef(memref) = datum { Some(memref.buffer) } else { None }
}

/// The buffer behind a descriptor or an address.
fn hidden_buffer(machine: &Machine, datum: &Datum) -> Option<Buffer> {
    match datum {
        Datum::Descriptor(memref) => Some(memref.buffer),
        _ => machine.buffer_at(datum.as_bits()? as i64),
    }
}

/// `pending`, and the buffers that memrefs and addresses stored in them lead to.
fn reachable(machine: &Machine, mut pending: Vec<Buffer>) -> FxHashSet<Buffer> {
    let mut found = FxHashSet::default();
    while let Some(buffer) = pending.pop() {
        let info = machine.buffer(buffer);
        if found.insert(buffer) && machine.ir.bit_width(info.element).is_none_or(|width| width == u64::BITS) {
            pending.extend(
                info.cells().iter().filter_map(|cell| buffer_of(cell).or(hidden_buffer(machine, cell))),
            );
        }
    }
    found
}

/// Deallocation leaves alone lowered code, what is marked as freed by hand, device memory, and kernels with all that they are handed.
pub fn is_managed(ir: &Ir, source: Op) -> bool {
    ir.dialect(source) != "llvm"
        && !is_for_hand_frees(ir, source)
        && ir
            .ancestors(source)
            .all(|outer| ir.kind(outer) != OpKind::GpuModule && ir.dialect(outer) != "llvm")
}

pub(super) fn is_for_hand_frees(ir: &Ir, source: Op) -> bool {
    ir.has_attr(source, MANUAL) || ir.kind(source) == OpKind::GpuAlloc
}
