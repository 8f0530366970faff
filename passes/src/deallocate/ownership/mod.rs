//! `ownership-based-buffer-deallocation`.
//!
//! **Invariant:** at any time each heap buffer has exactly one owner. An owner is a *handle*: an allocation, the
//! result of a call, or a value that control flow hands over, together with a flag that says whether it owns now.
//! Every other value borrows. So a handle is freed without looking at any other, and addresses are compared only
//! where a handle goes out of scope while a value that may borrow from it goes on.
//!
//! For each function, all is decided before anything changes, in nearly linear time:
//! [`buffers`] finds the handles, [`moves`] those that a loop or branch can take over, [`families`] who may borrow
//! from whom, [`exits`] where each handle ends, [`transfers`] who inherits from it, and [`flags`] which flags are
//! constant. [`emit`] then writes the code. [`calls`] keeps the rules between functions, and
//! [`outlasting`] sees to the buffers that more than views lead to. [`funnels`] keeps the frees on branches few.

mod buffers;
mod calls;
mod emit;
mod exits;
mod families;
mod flags;
mod funnels;
mod keep_list;
mod moves;
mod outlasting;
mod poison;
mod transfers;

use shakedown_core::tables::IdSet;
use shakedown_core::{Attr, Builder, Code, Ir, Op, OpKind, Result, Traits, Use};

use super::clone::keep_kind_of_memory;
use super::prune::remove_dead_blocks;
use crate::analysis::{Callees, MANUAL, Origin};
use buffers::Buffers;
use calls::{Calls, Sharing};
use families::Families;
use funnels::Ending;
use outlasting::Outlasting;

#[derive(Clone, Copy, Debug, Default)]
pub struct DeallocationOptions {
    /// Whether private functions return one more `i1` for each memref, which says whether the caller must free it.
    /// Otherwise the caller frees every returned memref, and a function copies one that it does not own.
    pub private_function_dynamic_ownership: bool,
}

/// Adds `bufferization.dealloc`s so that each function in `root` frees the buffers that it does not return.
pub fn insert_deallocations(ir: &mut Ir, root: Op, options: DeallocationOptions) -> Result<()> {
    insert(ir, root, &Callees::new(ir), options)
}

pub(super) fn insert(ir: &mut Ir, root: Op, callees: &Callees, options: DeallocationOptions) -> Result<()> {
    let given_clones: IdSet<Op> = ir.find_all(root, OpKind::BufferizationClone).into_iter().collect();
    let (mut calls, callees_first) = Calls::new(ir, root, options);
    for function in callees_first {
        if ir.is_erased(function) {
            continue;
        }
        remove_dead_blocks(ir, function);
        poison::replace_returned(ir, function)?;
        let mut ending = Ending::AfterLastUse;
        while !try_function(ir, function, &mut calls, callees, &mut ending)? {}
    }
    let mut clones = ir.find_all(root, OpKind::BufferizationClone);
    clones.retain(|clone| !given_clones.contains(clone));
    outlasting::refuse_copies_under_tasks(ir, callees, &clones)?;
    keep_kind_of_memory(ir, root, callees, &clones)
}

/// Returns false if it has only copied some results or added funnels, after which the function must be planned again.
fn try_function(
    ir: &mut Ir,
    function: Op,
    calls: &mut Calls,
    callees: &Callees,
    ending: &mut Ending,
) -> Result<bool> {
    let mut buffers = Buffers::new(ir, function, calls, &IdSet::default())?;
    if buffers.is_empty(ir) {
        return Ok(true);
    }
    let outlasting = Outlasting::find(ir, &buffers, calls, callees)?;
    if !outlasting.dangling.is_empty() {
        let is_result =
            |at: &Use| ir.kind(at.op) == OpKind::FuncReturn && ir.is_memref(ir.type_of(ir.used_value(*at)));
        let (results, others): (Vec<Use>, Vec<Use>) = outlasting.dangling.into_iter().partition(is_result);
        emit::copy_results(ir, &results);
        for at in others {
            let exit =
                ir.parent_op(at.op).filter(|&op| ir.has_trait(op, Traits::TERMINATOR)).unwrap_or(at.op);
            emit::copy_dependent(&mut Builder::before(ir, exit), at)?;
        }
        return Ok(false);
    }
    let unowned = outlasting.unowned();
    if !unowned.is_empty() {
        buffers = Buffers::new(ir, function, calls, &unowned)?;
    }
    buffers.hidden = outlasting.hidden;
    let moves = ending.admit(ir, moves::find(ir, &buffers));
    let families = Families::new(ir, &buffers, calls, &moves);
    let Some(exits) = exits::find(ir, &buffers, &families, moves, *ending) else {
        *ending = ending.postpone(ir, &buffers)?;
        return Ok(false);
    };
    let transfers: Vec<_> =
        exits.into_iter().map(|exit| transfers::plan(ir, &buffers, &families, calls, exit)).collect();
    let sharing = Sharing::of_all(transfers.iter().filter_map(|transfer| transfer.sharing.as_ref()));
    let shifts = transfers.iter().any(|transfer| !transfer.shifted.is_empty());
    if shifts && calls.compares_results(function, &sharing) {
        transfers.iter().for_each(|transfer| emit::copy_results(ir, &transfer.shifted));
        return Ok(false);
    }
    emit::emit(ir, &buffers, calls, transfers)?;
    keep_list::free_at_region_ends(ir, &outlasting.listed)?;
    let repeated = outlasting.listed.iter().filter(|listed| !listed.is_made_once);
    for op in repeated.filter_map(|listed| ir.defining_op(listed.buffer)).collect::<Vec<_>>() {
        ir.remarks.push(
            ir.error(op, "gives buffers that pile up in a loop, since each may be used after its iteration"),
        );
    }
    for &buffer in &outlasting.given_away {
        let Some(op) = ir.defining_op(buffer) else { continue };
        let message = "gives a buffer that is not freed, since its address may leave the function";
        if buffers.flow.origin(buffer) == Origin::Heap {
            ir.set_attr(op, MANUAL, Attr::UNIT);
            ir.remarks.push(ir.error(op, message));
        } else {
            ir.remarks.push(ir.refuse(op, Code::ResultNotFreed, message));
        }
    }
    calls.finish(ir, function, sharing, shifts);
    Ok(true)
}
