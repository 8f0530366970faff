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
//! constant. [`emit`] then writes the code. [`calls`] keeps the rules between functions, [`keeping`]
//! those of memrefs in memory, and [`hand_frees`] those of callees that free.

mod buffers;
mod calls;
mod emit;
mod exits;
mod families;
mod flags;
mod hand_frees;
mod keeping;
mod moves;
mod poison;
mod transfers;

use shakedown_core::{Ir, Op, Result};

use super::prune::remove_dead_blocks;
use buffers::Buffers;
use calls::{Calls, Habits, Sharing};
use families::Families;
use hand_frees::FreedArguments;
use keeping::Keeping;

#[derive(Clone, Copy, Debug, Default)]
pub struct DeallocationOptions {
    /// Whether private functions return one more `i1` for each memref, which says whether the caller must free it.
    /// Otherwise the caller frees every returned memref, and a function copies one that it does not own.
    pub private_function_dynamic_ownership: bool,
}

/// Adds `bufferization.dealloc`s so that each function in `root` frees the buffers that it does not return.
pub fn insert_deallocations(ir: &mut Ir, root: Op, options: DeallocationOptions) -> Result<()> {
    let (mut calls, callees_first) = Calls::new(ir, root, options);
    for function in callees_first {
        if ir.is_erased(function) {
            continue;
        }
        remove_dead_blocks(ir, function);
        poison::replace_returned(ir, function)?;
        while !try_function(ir, function, &mut calls)? {}
    }
    Ok(())
}

/// Returns false if it has only copied some results, after which the function must be planned again.
fn try_function(ir: &mut Ir, function: Op, calls: &mut Calls) -> Result<bool> {
    let buffers = Buffers::new(ir, function, calls)?;
    let keeping = Keeping::of(ir, &buffers, calls)?;
    let frees = FreedArguments::of(ir, &buffers, calls)?;
    if buffers.is_empty(ir) {
        calls.note_habits(function, Habits::default());
        return Ok(true);
    }
    let moves = moves::find(ir, &buffers);
    let families = Families::new(ir, &buffers, calls, &moves);
    let exits = exits::find(ir, &buffers, &families, moves);
    let transfers: Vec<_> =
        exits.into_iter().map(|exit| transfers::plan(ir, &buffers, &families, calls, exit)).collect();
    let sharing = Sharing::of_all(transfers.iter().filter_map(|transfer| transfer.sharing.as_ref()));
    let shifts = transfers.iter().any(|transfer| !transfer.shifted.is_empty());
    if shifts && calls.compares_results(function, &sharing) {
        transfers.iter().for_each(|transfer| emit::copy_results(ir, &transfer.shifted));
        return Ok(false);
    }
    emit::emit(ir, &buffers, calls, transfers)?;
    calls.note_habits(function, Habits { shifts, keeping, frees });
    calls.finish(ir, function, sharing);
    Ok(true)
}
