//! Finds what nothing uses, and removes what an edit has just left unused.

use rustc_hash::FxHashSet;
use shakedown_core::analysis::Cfg;
use shakedown_core::{Attr, Block, Ir, Op, OpKind, Traits, Value};

/// Whether no op uses a result of `op`, and none outside it names it.
pub fn is_unused(ir: &Ir, op: Op) -> bool {
    ir.results(op).iter().all(|&result| !ir.is_used(result)) && users_of_symbol(ir, op).is_empty()
}

/// The ops outside `symbol` that have its name in a symbol reference.
pub fn users_of_symbol(ir: &Ir, symbol: Op) -> Vec<Op> {
    let Some(name) = ir.symbol_name(symbol) else { return Vec::new() };
    let mut ops = ir.walk_where(ir.root(), |op| op != symbol);
    ops.retain(|&op| names_used(ir, op).any(|used| used == name));
    ops
}

/// An unknown op is taken for a terminator if it ends a block that may need one.
pub fn is_terminator(ir: &Ir, op: Op) -> bool {
    let needs_one =
        |parent| !ir.has_trait(parent, Traits::NO_TERMINATOR) && ir.kind(parent) != OpKind::Opaque;
    let ends_block = ir.next_op(op).is_none() && ir.parent_op(op).is_some_and(needs_one);
    ir.has_trait(op, Traits::TERMINATOR) || ir.kind(op) == OpKind::Opaque && ends_block
}

/// Removes the blocks, ops and symbols that were used in `before`, or are new, and are not used now.
pub fn newly_unused(ir: &mut Ir, before: &Ir) {
    let old_ops = before.walk(before.root());
    let is_idle = |&op: &Op| before.results(op).iter().all(|&result| !before.is_used(result));
    let were_idle: FxHashSet<Op> = old_ops.iter().copied().filter(is_idle).collect();
    let (were_named, were_dead) = (all_names_used(before), dead_blocks(before));
    let mut has_removed = true;
    while std::mem::take(&mut has_removed) {
        let (named, dead) = (all_names_used(ir), dead_blocks(ir));
        for op in ir.walk(ir.root()).into_iter().skip(1).rev() {
            for region in ir.regions(op).to_vec() {
                ir.retain_blocks(region, |block| !dead.contains(&block) || were_dead.contains(&block));
            }
            let is_garbage = match ir.symbol_name(op) {
                Some(name) => were_named.contains(&name) && !named.contains(&name),
                None => !ir.results(op).is_empty() && !were_idle.contains(&op) && is_unused(ir, op),
            };
            if is_garbage && !is_terminator(ir, op) {
                ir.erase(op);
                has_removed = true;
            }
        }
    }
}

/// Whether every operand and successor is still in the program, which the verifier takes for granted.
pub fn is_whole(ir: &Ir) -> bool {
    let ops = ir.walk(ir.root());
    let blocks: FxHashSet<Block> = ops.iter().flat_map(|&op| ir.child_blocks(op)).collect();
    let arguments = blocks.iter().flat_map(|&block| ir.arguments(block));
    let values: FxHashSet<&Value> = arguments.chain(ops.iter().flat_map(|&op| ir.results(op))).collect();
    ops.iter().all(|&op| {
        ir.operands(op).iter().all(|value| values.contains(value))
            && ir.successors(op).iter().all(|block| blocks.contains(block))
    })
}

/// The blocks that no path from their region's entry reaches.
pub fn dead_blocks(ir: &Ir) -> FxHashSet<Block> {
    let regions = ir.walk(ir.root()).into_iter().flat_map(|op| ir.regions(op));
    let dead = regions.filter(|&&region| ir.blocks(region).len() > 1).flat_map(|&region| {
        let cfg = Cfg::new(ir, region);
        ir.blocks(region).iter().copied().filter(move |&block| cfg.number(block).is_none())
    });
    dead.collect()
}

pub fn all_names_used(ir: &Ir) -> FxHashSet<Attr> {
    ir.walk(ir.root()).into_iter().flat_map(|op| names_used(ir, op)).collect()
}

fn names_used(ir: &Ir, op: Op) -> impl Iterator<Item = Attr> {
    ir.symbol_refs(op)
        .into_iter()
        .flat_map(|reference| ir.as_symbol_ref(reference).unwrap_or_default())
        .copied()
}
