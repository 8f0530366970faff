//! Finds the globals that a copy would split.
//!
//! A copy of a global in a kernel module is separate memory. That is harmless if nothing writes the global, or
//! if that one module is its only user. Any other global has to stay on the host. The search is linear.

use shakedown_core::ops::Effects;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Ir, Op, OpKind, Traits, Use};

use super::dependencies::{Dependencies, symbol_users};

/// The globals that must not be copied. `copy_counts` says how many kernel modules need each symbol.
pub fn shared_globals(
    ir: &Ir,
    module: Op,
    dependencies: &Dependencies,
    copy_counts: &IdMap<Op, usize>,
) -> IdSet<Op> {
    let is_candidate = |symbol: Op| is_mutable_global(ir, symbol) && copy_counts.contains_key(&symbol);
    if !copy_counts.keys().any(|&symbol| is_candidate(symbol)) {
        return IdSet::default();
    }
    let host_symbols = used_by_host(ir, module, dependencies, copy_counts);
    let is_shared = |symbol: Op| host_symbols.contains(&symbol) || copy_counts.get(&symbol) > Some(&1);
    ir.children(module)
        .flat_map(|op| symbol_users(ir, op))
        .flat_map(|user| dependencies.references_of(ir, user))
        .filter(|reference| {
            is_candidate(reference.symbol) && is_shared(reference.symbol) && may_write(ir, reference.user)
        })
        .map(|reference| reference.symbol)
        .collect()
}

fn is_mutable_global(ir: &Ir, symbol: Op) -> bool {
    match ir.kind(symbol) {
        OpKind::MemRefGlobal => !ir.has_attr(symbol, "constant"),
        kind => kind == OpKind::MlProgramGlobal && ir.has_attr(symbol, "is_mutable"),
    }
}

/// The symbols that code outside launches reaches, starting from all that no kernel needs.
fn used_by_host(
    ir: &Ir,
    module: Op,
    dependencies: &Dependencies,
    copy_counts: &IdMap<Op, usize>,
) -> IdSet<Op> {
    let mut pending: Vec<Op> = ir.children(module).filter(|op| !copy_counts.contains_key(op)).collect();
    let mut used: IdSet<Op> = pending.iter().copied().collect();
    while let Some(symbol) = pending.pop() {
        if ir.has_trait(symbol, Traits::SYMBOL_TABLE) {
            continue;
        }
        let users = ir.walk_where(symbol, |op| ir.kind(op) != OpKind::GpuLaunch);
        let named = users.into_iter().flat_map(|user| dependencies.references_of(ir, user));
        pending.extend(named.map(|reference| reference.symbol).filter(|&symbol| used.insert(symbol)));
    }
    used
}

/// Whether the global that `user` names may be written through it.
fn may_write(ir: &Ir, user: Op) -> bool {
    if ir.kind(user) != OpKind::MemRefGetGlobal {
        return ir.kind(user) == OpKind::MlProgramGlobalStore;
    }
    let mut views = ir.results(user).to_vec();
    // A view has one source and these start at no view, so none is met twice.
    while let Some(view) = views.pop() {
        for operand in ir.uses(view) {
            match effects(ir, operand) {
                Effects::READ => {}
                Effects::VIEWED => views.extend(ir.results(operand.op).first()),
                _ if matches!(ir.kind(operand.op), OpKind::MemRefDim | OpKind::MemRefRank) => {}
                _ => return true,
            }
        }
    }
    false
}

fn effects(ir: &Ir, operand: Use) -> Effects {
    // A tensor shows its buffer to later passes, which may write it in place.
    if ir.kind(operand.op) == OpKind::BufferizationToTensor && ir.has_attr(operand.op, "writable") {
        return Effects::WRITE;
    }
    let group = ir.operand_groups(operand.op).find(|(_, range)| range.contains(&operand.index));
    group.map_or(Effects::all(), |(group, _)| group.effects)
}
