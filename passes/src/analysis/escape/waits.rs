//! Tasks, which are ops whose work may go on after they end, and the waits that end that work.
//!
//! A task ends at the first op of its block that awaits its token or tag, or awaits a task that does. Failing that,
//! [`super::tokens`] and [`super::tags`] say whether it ends before the function does. Each takes one walk over it.

use shakedown_core::ir::MixedList;
use shakedown_core::ops::Effects;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Block, Ir, Mixed, Op, OpKind, Traits, Type, TypeData, Use, Value};

use super::Function;
use super::foreign::ends_with_op;
use super::tags::LaterWaits;
use super::tokens::{blocks_sure_to_run, returned_tokens, surely_awaited};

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
    /// The tasks that are done once all the tokens that the function returns are.
    left_to_caller: IdSet<Op>,
    /// Whether any op is a task or a wait, or may be one.
    has_signals: bool,
}

/// A token, or a tag with its indices.
pub(super) type Signal = MixedList;

impl Waits {
    pub fn new(function: Function) -> Self {
        let mut waits = Self::in_blocks(function.ir, function.op, &function.flow.ops);
        if waits.has_signals {
            waits.find_ends_before_return(function);
        }
        waits
    }

    /// Finds only the ends that are [`End::At`]. `ops` are those of `scope`, in the order of the text.
    pub fn in_blocks(ir: &Ir, scope: Op, ops: &[Op]) -> Self {
        let is_new_task = |&&op: &&Op| op != scope && is_task(ir, op);
        let tasks: IdSet<Op> = ops.iter().filter(is_new_task).copied().collect();
        let may_wait = |&op: &Op| ir.has_trait(op, Traits::UNKNOWN_EFFECTS) && signal(ir, op).is_some();
        let has_signals = !tasks.is_empty() || ops.iter().any(|op| may_wait(op) || is_wait(ir, *op));
        let mut waits = Self { tasks, has_signals, ..Self::default() };
        if has_signals {
            waits.find_ends_in_blocks(ir, ops);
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

    pub fn ends_with_results(&self, task: Op) -> bool {
        self.left_to_caller.contains(&task)
    }

    fn find_ends_before_return(&mut self, function: Function) {
        let Function { ir, flow, callees, .. } = function;
        let always = blocks_sure_to_run(ir, function.op);
        let awaited_tokens = surely_awaited(ir, &flow.ops, &always, callees, Vec::new());
        let returned = returned_tokens(ir, function.op, usize::MAX);
        let awaited_by_caller = surely_awaited(ir, &flow.ops, &always, callees, returned);
        let mut later = LaterWaits::new(function);
        for &op in flow.ops.iter().rev() {
            let is_awaited = || match tokens(ir, op).next() {
                Some(_) => is_done_with(ir, op, &awaited_tokens),
                None => later.end_transfers_of(op),
            };
            if tokens(ir, op).next().is_some() && is_done_with(ir, op, &awaited_by_caller) {
                self.left_to_caller.insert(op);
            }
            if (self.is_task(op) || ir.has_trait(op, Traits::UNKNOWN_EFFECTS)) && is_awaited() {
                self.ends.entry(op).or_insert(End::BeforeReturn);
            }
            later.add(op, ir.parent_block(op).is_some_and(|block| always.contains(&block)));
        }
    }

    fn find_ends_in_blocks(&mut self, ir: &Ir, ops: &[Op]) {
        let mut first_waits = IdMap::<(Option<Block>, Signal), Op>::default();
        for &op in ops.iter().rev() {
            let block = ir.parent_block(op);
            let wait = signal(ir, op).and_then(|signal| first_waits.get(&(block, signal)).copied());
            self.ends.extend(wait.map(|wait| (op, End::At(wait))));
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
        Some(_) => !ends_with_op(ir, op) && !ir.regions(op).is_empty(),
        None => signalled(ir, op).is_some(),
    }
}

pub(super) fn is_wait(ir: &Ir, op: Op) -> bool {
    ir.def(op).operands.iter().any(|group| group.effects.contains(Effects::AWAITED)) && !is_task(ir, op)
}

/// The values of the group that the record of `op` marks as its signal, if it has any.
pub(super) fn signalled(ir: &Ir, op: Op) -> Option<&[Value]> {
    let def = ir.def(op);
    def.operands.iter().chain(&def.results).find(|group| group.effects.contains(Effects::SIGNALS))?;
    let results = ir.result_groups(op).map(|(group, range)| (group, &ir.results(op)[range]));
    let operands = ir.operand_groups(op).map(|(group, range)| (group, &ir.operands(op)[range]));
    let mut groups = results.chain(operands).filter(|(group, _)| group.effects.contains(Effects::SIGNALS));
    groups.find_map(|(_, values)| (!values.is_empty()).then_some(values))
}

/// The results of `op` whose wait is also one for `op`.
pub(super) fn tokens(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    ir.results(op).iter().copied().filter(|&result| is_handle(ir, ir.type_of(result)))
}

/// Each token of a call may stand for other work.
fn is_done_with(ir: &Ir, op: Op, awaited: &IdSet<Value>) -> bool {
    let is_awaited = |token| awaited.contains(&token);
    match ir.kind(op) {
        OpKind::FuncCall | OpKind::FuncCallIndirect => tokens(ir, op).all(is_awaited),
        _ => tokens(ir, op).any(is_awaited),
    }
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
pub(super) fn tag(ir: &Ir, values: &[Value]) -> Option<Signal> {
    let start = values.iter().rposition(|&value| ir.is_memref(ir.type_of(value)))?;
    let length = 1 + ir.rank(ir.type_of(values[start]))?;
    Some(values[start..].iter().take(length).map(|&value| ir.fold_mixed(Mixed::Dynamic(value))).collect())
}

pub(super) fn awaited(ir: &Ir, op: Op) -> Vec<Signal> {
    let groups = ir.operand_groups(op).filter(|(group, _)| group.effects.contains(Effects::AWAITED));
    let signal = |index: usize| match ir.operands(op)[index] {
        token if is_handle(ir, ir.type_of(token)) => Some(Signal::from_iter([Mixed::Dynamic(token)])),
        _ => tag(ir, &ir.operands(op)[index..]),
    };
    groups.flat_map(|(_, range)| range).filter_map(signal).collect()
}
