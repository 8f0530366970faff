//! Tasks, which are ops whose work may go on after they end, and the waits that end that work.
//!
//! A task ends at the first op of its block that awaits its token or tag, or awaits a task that does. Failing that,
//! tokens are followed back from the waits that are sure to run. Both take one walk over the function.

use shakedown_core::analysis::Dominance;
use shakedown_core::ir::MixedList;
use shakedown_core::ops::Effects;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Block, Ir, Mixed, Op, Traits, Type, TypeData, Use, Value};

use super::foreign::{ends_with_op, is_transfer, joins_tokens};
use crate::analysis::Junction;

/// When the work of a task is surely done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// When this later op of the same block is.
    At(Op),
    BeforeReturn,
    Unknown,
}

#[derive(Default)]
pub struct Waits {
    tasks: IdSet<Op>,
    ends: IdMap<Op, End>,
}

/// A token, or a tag with its indices.
type Signal = MixedList;

impl Waits {
    /// `ops` are those of `function`, in the order of the text.
    pub fn new(ir: &Ir, function: Op, ops: &[Op]) -> Self {
        let is_new_task = |&&op: &&Op| op != function && is_task(ir, op);
        let mut waits = Self { tasks: ops.iter().filter(is_new_task).copied().collect(), ..Self::default() };
        let may_wait = |&op: &Op| ir.has_trait(op, Traits::UNKNOWN_EFFECTS) && signal(ir, op).is_some();
        if !waits.tasks.is_empty() || ops.iter().any(|op| may_wait(op) || is_wait(ir, *op)) {
            waits.find_ends(ir, function, ops);
        }
        waits
    }

    pub fn has_tasks(&self) -> bool {
        !self.tasks.is_empty()
    }

    fn is_task(&self, op: Op) -> bool {
        self.tasks.contains(&op)
    }

    /// The tasks that this use is part of, and that get its value from outside; innermost first.
    pub fn tasks_around(&self, ir: &Ir, at: Use) -> impl Iterator<Item = Op> {
        let home = ir.defining_block(ir.used_value(at)).and_then(|block| ir.block_owner(block));
        let outwards =
            std::iter::successors((!self.tasks.is_empty()).then_some(at.op), |&op| ir.parent_op(op));
        outwards.take_while(move |&op| Some(op) != home).filter(|&op| self.is_task(op))
    }

    /// Also for a call that starts a task. Of an unknown op with no token, the function's own end is the only bound.
    pub fn end(&self, ir: &Ir, task: Op) -> End {
        let is_silent = ir.opaque(task).is_some() && signal(ir, task).is_none();
        self.ends.get(&task).copied().unwrap_or(if is_silent { End::BeforeReturn } else { End::Unknown })
    }

    fn find_ends(&mut self, ir: &Ir, function: Op, ops: &[Op]) {
        let awaited_tokens = surely_awaited(ir, function, ops);
        let mut first_waits = IdMap::<(Option<Block>, Signal), Op>::default();
        let mut has_later_wait = false;
        for &op in ops.iter().rev() {
            let (block, signal) = (ir.parent_block(op), signal(ir, op));
            let token = tokens(ir, op).next();
            let wait = signal.and_then(|signal| first_waits.get(&(block, signal)).copied());
            // Which tag a wait in another block names is known only at run time.
            let is_awaited =
                token.map_or(has_later_wait, |_| tokens(ir, op).any(|it| awaited_tokens.contains(&it)));
            if wait.is_some() || is_awaited && (self.is_task(op) || ir.has_trait(op, Traits::UNKNOWN_EFFECTS))
            {
                self.ends.insert(op, wait.map_or(End::BeforeReturn, End::At));
            }
            has_later_wait |= is_wait(ir, op);
            let Some(done) = is_wait(ir, op).then_some(op).or(wait) else { continue };
            for signal in awaited(ir, op) {
                let first = first_waits.entry((block, signal)).or_insert(done);
                if ir.is_before(done, *first) {
                    *first = done;
                }
            }
        }
    }
}

/// Whether a value of this type may stand for memory or for work: a pointer, a descriptor, a token.
pub(super) fn is_handle(ir: &Ir, ty: Type) -> bool {
    matches!(ir.type_data(ty), TypeData::Dialect { .. })
}

fn is_task(ir: &Ir, op: Op) -> bool {
    match ir.opaque(op) {
        Some(_) => !ends_with_op(ir, op) && (!ir.regions(op).is_empty() || is_transfer(ir, op)),
        None => signalled(ir, op).is_some(),
    }
}

fn is_wait(ir: &Ir, op: Op) -> bool {
    ir.def(op).operands.iter().any(|group| group.effects.contains(Effects::AWAITED)) && !is_task(ir, op)
}

/// The values of the group that the record of `op` marks as its signal, if it has any.
fn signalled(ir: &Ir, op: Op) -> Option<&[Value]> {
    let def = ir.def(op);
    def.operands.iter().chain(&def.results).find(|group| group.effects.contains(Effects::SIGNALS))?;
    let results = ir.result_groups(op).map(|(group, range)| (group, &ir.results(op)[range]));
    let operands = ir.operand_groups(op).map(|(group, range)| (group, &ir.operands(op)[range]));
    let mut groups = results.chain(operands).filter(|(group, _)| group.effects.contains(Effects::SIGNALS));
    groups.find_map(|(_, values)| (!values.is_empty()).then_some(values))
}

/// The results of `op` whose wait is also one for `op`.
fn tokens(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    ir.results(op).iter().copied().filter(|&result| is_handle(ir, ir.type_of(result)))
}

/// What must be awaited for `op` to be done. Of several tokens from a call or an unknown op, no one will do.
fn signal(ir: &Ir, op: Op) -> Option<Signal> {
    let token = |value| Signal::from_iter([Mixed::Dynamic(value)]);
    match signalled(ir, op) {
        Some(values) => tag(ir, values).or(values.last().copied().map(token)),
        None => tokens(ir, op).next().filter(|_| tokens(ir, op).nth(1).is_none()).map(token),
    }
}

/// The last memref of `values`, with the indices that follow it.
fn tag(ir: &Ir, values: &[Value]) -> Option<Signal> {
    let start = values.iter().rposition(|&value| ir.is_memref(ir.type_of(value)))?;
    let length = 1 + ir.rank(ir.type_of(values[start]))?;
    Some(values[start..].iter().take(length).map(|&value| ir.fold_mixed(Mixed::Dynamic(value))).collect())
}

fn awaited(ir: &Ir, op: Op) -> Vec<Signal> {
    let groups = ir.operand_groups(op).filter(|(group, _)| group.effects.contains(Effects::AWAITED));
    let signal = |index: usize| match ir.operands(op)[index] {
        token if is_handle(ir, ir.type_of(token)) => Some(Signal::from_iter([Mixed::Dynamic(token)])),
        _ => tag(ir, &ir.operands(op)[index..]),
    };
    groups.flat_map(|(_, range)| range).filter_map(signal).collect()
}

/// The tokens that are awaited before `function` returns. A call or an unknown op that takes a token and gives none
/// counts as its wait.
fn surely_awaited(ir: &Ir, function: Op, ops: &[Op]) -> IdSet<Value> {
    let dominance = Dominance::default();
    let Some(&body) = ir.regions(function).first() else { return IdSet::default() };
    let mut always: IdSet<Block> = IdSet::default();
    if !ir.blocks(body).is_empty() {
        let graph = dominance.cfg(ir, body);
        let mut exits = ir.exits(body).filter_map(|exit| graph.number(ir.parent_block(exit)?));
        let mut common = exits.next().unwrap_or_default();
        for mut exit in exits {
            while exit != common {
                (exit, common) = (graph.immediate_dominator[exit.max(common)], exit.min(common));
            }
        }
        let dominator = |&number: &usize| (number > 0).then(|| graph.immediate_dominator[number]);
        always.extend(std::iter::successors(Some(common), dominator).map(|number| graph.order[number]));
    }
    // Each token, with those that are done once it is.
    let mut earlier = IdMap::<Value, Vec<Value>>::default();
    let mut pending = Vec::new();
    for junction in Junction::collect(ir, ops) {
        for position in 0..junction.width() {
            // A loop that ignores the token it is handed leaves all but the last one behind.
            let is_carried = |token| is_handle(ir, ir.type_of(token)) && ir.is_used(token);
            if junction.receivers(position).all(is_carried) {
                for receiver in junction.receivers(position) {
                    earlier.entry(receiver).or_default().extend(junction.sent(ir, position));
                }
            }
        }
    }
    for &op in ops.iter().filter(|&&op| !Junction::describes(ir, op) && !ir.has_trait(op, Traits::TERMINATOR))
    {
        let block = ir.parent_block(op);
        let is_sure =
            |token| block == ir.defining_block(token) || block.is_some_and(|it| always.contains(&it));
        let taken =
            ir.operands(op).iter().copied().filter(|&it| is_handle(ir, ir.type_of(it)) && is_sure(it));
        match tokens(ir, op).next() {
            Some(token) if !is_wait(ir, op) => earlier.entry(token).or_default().extend(taken),
            _ if let (true, Some(&group)) = (joins_tokens(ir, op), ir.operands(op).last()) => {
                earlier.entry(group).or_default().extend(taken)
            }
            _ if is_wait(ir, op) || ir.has_trait(op, Traits::UNKNOWN_EFFECTS) => pending.extend(taken),
            _ => {}
        }
    }
    let mut found = IdSet::default();
    while let Some(token) = pending.pop() {
        found.insert(token);
        pending.extend(earlier.remove(&token).into_iter().flatten());
    }
    found
}
