//! The tokens that are awaited before a function returns, found by following tokens back from the waits that are sure
//! to run. It takes one step for each use of a token and each block between that use and the definition.

use shakedown_core::analysis::Dominance;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Block, Ir, Op, OpKind, Traits, TypeData, Use, Value};

use super::Callees;
use super::foreign::{joins_tokens, never_waits};
use super::waits::{is_handle, is_wait, tokens};
use crate::analysis::{Junction, Sender};

/// The arguments of `function` that are done once it has returned and the first token that it returns is done.
pub fn awaited_arguments(ir: &Ir, function: Op, callees: &Callees) -> Vec<Value> {
    let is_token = |value: &Value| is_handle(ir, ir.type_of(*value));
    let arguments = ir.body(function).map_or(&[][..], |entry| ir.arguments(entry));
    if ir.kind(function) != OpKind::FuncFunc || !arguments.iter().any(is_token) {
        return Vec::new();
    }
    let always = blocks_sure_to_run(ir, function);
    let awaited = surely_awaited(ir, &ir.walk(function), &always, callees, returned_tokens(ir, function, 1));
    arguments.iter().copied().filter(|argument| awaited.contains(argument)).collect()
}

/// The first `most` tokens of each return.
pub fn returned_tokens(ir: &Ir, function: Op, most: usize) -> Vec<Claim> {
    let mut claims = Vec::new();
    for exit in ir.regions(function).iter().flat_map(|&body| ir.exits(body)) {
        let Some(block) = ir.parent_block(exit) else { continue };
        let tokens = ir.operands(exit).iter().filter(|&&value| is_handle(ir, ir.type_of(value)));
        claims.extend(tokens.take(most).map(|&token| (token, block)));
    }
    claims
}

/// The blocks of the body that dominate all its exits.
pub fn blocks_sure_to_run(ir: &Ir, function: Op) -> IdSet<Block> {
    let Some(&body) = ir.regions(function).first().filter(|&&body| !ir.blocks(body).is_empty()) else {
        return IdSet::default();
    };
    let dominance = Dominance::default();
    let graph = dominance.cfg(ir, body);
    let mut exits = ir.exits(body).filter_map(|exit| graph.number(ir.parent_block(exit)?));
    let mut common = exits.next().unwrap_or_default();
    for mut exit in exits {
        while exit != common {
            (exit, common) = (graph.immediate_dominator[exit.max(common)], exit.min(common));
        }
    }
    let dominator = |&number: &usize| (number > 0).then(|| graph.immediate_dominator[number]);
    std::iter::successors(Some(common), dominator).map(|number| graph.order[number]).collect()
}

/// A token that is awaited if a block runs.
type Claim = (Value, Block);

/// The tokens that are awaited before the function of `ops` returns, given the `pending` claims. A call or an unknown
/// op that takes a token and gives none counts as its wait, unless its code shows otherwise.
pub fn surely_awaited(
    ir: &Ir,
    ops: &[Op],
    always: &IdSet<Block>,
    callees: &Callees,
    mut pending: Vec<Claim>,
) -> IdSet<Value> {
    // Each token, with the claims that hold once it is awaited.
    let mut earlier = claims_through_junctions(ir, ops);
    for &op in ops.iter().filter(|&&op| !Junction::describes(ir, op) && !ir.has_trait(op, Traits::TERMINATOR))
    {
        let Some(block) = ir.parent_block(op) else { continue };
        let is_group = |&&value: &&Value| matches!(ir.type_data(ir.type_of(value)), TypeData::Dialect { name, .. } if &**name == "async.group");
        let group = ir.operands(op).iter().find(is_group);
        for (index, &token) in
            ir.operands(op).iter().enumerate().filter(|(_, it)| is_handle(ir, ir.type_of(**it)))
        {
            if joins_tokens(ir, op) || callees.ignores_token(ir, Use { op, index }) {
                group.into_iter().for_each(|&group| earlier.entry(group).or_default().push((token, block)));
            } else if ir.kind(op) == OpKind::ArithSelect || never_waits(ir, op) {
                continue;
            } else if let Some(next) = tokens(ir, op).next().filter(|_| !is_wait(ir, op)) {
                earlier.entry(next).or_default().push((token, block));
            } else if is_wait(ir, op) || ir.has_trait(op, Traits::UNKNOWN_EFFECTS) {
                pending.push((token, block));
            }
        }
    }
    let (mut found, mut seen) = (IdSet::default(), IdSet::default());
    // How many of the regions or successors of each op await each token.
    let mut counts = IdMap::<(Value, Op), usize>::default();
    let mut branches = IdMap::<Block, Vec<Op>>::default();
    for &op in ops {
        ir.successors(op).iter().for_each(|&target| branches.entry(target).or_default().push(op));
    }
    while let Some(claim @ (token, block)) = pending.pop() {
        if ir.defining_block(token) == Some(block) || always.contains(&block) {
            found.insert(token);
            pending.extend(earlier.remove(&token).into_iter().flatten());
        } else if !found.contains(&token) && seen.insert(claim) {
            let is_entry =
                ir.block_region(block).is_some_and(|region| ir.blocks(region).first() == Some(&block));
            let outer = ir.block_owner(block).filter(|&op| is_entry && runs_one_region(ir, op));
            for &fork in branches.get(&block).into_iter().flatten().chain(&outer) {
                let count = counts.entry((token, fork)).or_default();
                *count += 1;
                if *count == ir.regions(fork).len() + ir.successors(fork).len() {
                    pending.extend(ir.parent_block(fork).map(|before| (token, before)));
                }
            }
        }
    }
    found
}

fn runs_one_region(ir: &Ir, op: Op) -> bool {
    Junction::describes(ir, op) && !ir.has_trait(op, Traits::REPEATS)
}

fn claims_through_junctions(ir: &Ir, ops: &[Op]) -> IdMap<Value, Vec<Claim>> {
    let mut earlier = IdMap::<Value, Vec<Claim>>::default();
    for junction in Junction::collect(ir, ops) {
        // A loop that ignores the token it is handed leaves all but the last one behind.
        let is_carried = |token| is_handle(ir, ir.type_of(token)) && ir.is_used(token);
        for position in (0..junction.width()).filter(|&at| junction.receivers(at).all(is_carried)) {
            let claim = |sender: &Sender| {
                let token = ir.operands(sender.op)[sender.operands.start + position];
                Some((
                    token,
                    if junction.op.is_some() {
                        ir.parent_block(sender.op)
                    } else {
                        ir.defining_block(token)
                    }?,
                ))
            };
            for receiver in junction.receivers(position) {
                earlier.entry(receiver).or_default().extend(junction.senders.iter().filter_map(claim));
            }
        }
    }
    earlier
}
