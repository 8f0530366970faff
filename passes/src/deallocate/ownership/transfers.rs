//! What becomes of the handles that end at one exit.
//!
//! A handle whose own buffer is passed on gives its flag to that operand. One whose family is not passed on is
//! freed, as early in the block as its family's last use allows. Any other is an *orphan*: only a comparison of
//! addresses can tell whether an operand inherits its buffer.

use indexmap::IndexMap;
use shakedown_core::tables::{IdMap, IdSet, InRuns};

use shakedown_core::{Ir, Op, OpKind, Use, Value};

use super::buffers::Buffers;
use super::calls::{Calls, Sharing};
use super::exits::{Exit, ExitKind};
use super::families::Families;
use crate::analysis::Origin;
use crate::deallocate::addresses::is_shifted_view;

pub struct Transfer {
    pub exit: Exit,
    /// The operands that the exit passes on.
    pub passed: Vec<Use>,
    /// For each of those, the handle that it takes the flag of.
    pub moved: Vec<Option<Value>>,
    pub estates: Vec<Estate>,
    pub freed: Vec<Value>,
    /// Handles that need not last until the exit, each with the op before which it is freed.
    pub freed_early: Vec<(Value, Op)>,
    /// For a return, how the results share buffers.
    pub sharing: Option<Sharing>,
    /// The memrefs that it returns whose buffers the caller may also know by another address.
    pub shifted: Vec<Use>,
}

/// The orphans of one family, and the positions in [`Transfer::passed`] of values that may borrow from them.
#[derive(Default)]
pub struct Estate {
    pub orphans: Vec<Value>,
    /// Memrefs that can take ownership, each with its base.
    pub heirs: Vec<(usize, Value)>,
    /// Values that cannot take ownership, and so must stop borrowing.
    pub dependents: Vec<usize>,
    /// Whether every heir that shows a buffer of the orphans must learn so, and not only the first.
    pub tells_all: bool,
}

pub fn plan(ir: &Ir, buffers: &Buffers, families: &Families, calls: &Calls, exit: Exit) -> Transfer {
    let passed = passed_operands(ir, buffers, &exit);
    let planner =
        Planner { ir, buffers, calls, kind: exit.kind, ending: exit.ending.iter().copied().collect() };
    let mut members: IndexMap<Value, Vec<(usize, Value)>, InRuns> = IndexMap::default();
    for (position, &operand) in
        passed.iter().enumerate().filter(|&(position, _)| planner.is_tracked(position))
    {
        let value = ir.used_value(operand);
        if buffers.may_be_owned(value) {
            members.entry(families.of(value)).or_default().push((position, planner.stand_in(value)));
        }
    }
    let (mut ending, mut freed): (IdMap<Value, Vec<Value>>, _) = (IdMap::default(), Vec::new());
    let mut freed_early = Vec::new();
    for &handle in &exit.ending {
        let family = families.of(handle);
        if members.contains_key(&family) {
            ending.entry(family).or_default().push(handle);
        } else if let Some(op) = first_op_without(ir, buffers, families, &exit, handle) {
            freed_early.push((handle, op));
        } else {
            freed.push(handle);
        }
    }
    let sharing = (exit.kind == ExitKind::Return).then(|| planner.sharing(members.values()));
    let mut shifted = match exit.kind {
        ExitKind::Return if calls.returns_flags(buffers.function) => passed.clone(),
        ExitKind::Return => {
            let mixed = members.values().filter(|members| {
                let mut addresses = members.iter().map(|&(_, value)| planner.address_giver(value));
                members.len() > 1
                    && addresses.next().is_some_and(|first| addresses.any(|other| other != first))
            });
            mixed.flatten().map(|&(position, _)| passed[position]).collect()
        }
        _ => Vec::new(),
    };
    shifted.retain(|&operand| {
        let value = ir.used_value(operand);
        buffers.may_be_shifted(value) && ir.is_memref(ir.type_of(value))
    });
    let (mut moved, mut estates) = (vec![None; passed.len()], Vec::new());
    for (family, members) in members {
        if let Some(handles) = ending.remove(&family) {
            estates.extend(planner.settle(handles, &members, &mut moved));
        }
    }
    Transfer { exit, passed, moved, estates, freed, freed_early, sharing, shifted }
}

/// The op in the block of `exit` from which on nothing needs `handle`, if that comes before the exit.
fn first_op_without(
    ir: &Ir,
    buffers: &Buffers,
    families: &Families,
    exit: &Exit,
    handle: Value,
) -> Option<Op> {
    let (numbering, block) = (&buffers.numbering, ir.parent_block(exit.op)?);
    let is_one_of_several_ways = ir.successors(exit.op).len() > 1 && exit.kind != ExitKind::BeforeBranch;
    let (birth, last_use) = (numbering.birth(ir, handle), families.last_use(handle));
    if is_one_of_several_ways || last_use >= numbering.op(exit.op).start {
        return None;
    }
    let first = if birth.max(last_use) <= numbering.block(block).start {
        ir.first_op(block)?
    } else {
        let last = if last_use > birth { families.last_user(handle)? } else { ir.defining_op(handle)? };
        ir.next_op(ir.ancestor_in(last, ir.block_region(block)?)?)?
    };
    (first != exit.op).then_some(first)
}

fn passed_operands(ir: &Ir, buffers: &Buffers, exit: &Exit) -> Vec<Use> {
    let all_of = |op| (0..ir.operands(op).len()).map(move |index| Use { op, index });
    match exit.kind {
        ExitKind::Send { junction, sender } => {
            let operands = buffers.flow.junctions[junction].senders[sender].operands.clone();
            operands.map(|index| Use { op: exit.op, index }).collect()
        }
        ExitKind::Return => all_of(exit.op).collect(),
        ExitKind::Closed if !exit.ending.is_empty() => {
            // A terminator such as `scf.forall.in_parallel` uses values in its regions.
            let start = buffers.numbering.op(exit.op).start;
            let is_from_outside =
                |&operand: &Use| buffers.numbering.birth(ir, ir.used_value(operand)) < start;
            // A shared output outlives each iteration, and nothing can stand in for it.
            let is_shared_output =
                |at: &Use| ir.kind(at.op) == OpKind::TensorParallelInsertSlice && at.index == 1;
            ir.walk(exit.op)
                .into_iter()
                .flat_map(all_of)
                .filter(is_from_outside)
                .filter(|at| !is_shared_output(at))
                .collect()
        }
        ExitKind::Closed | ExitKind::BeforeBranch => Vec::new(),
    }
}

struct Planner<'a> {
    ir: &'a Ir,
    buffers: &'a Buffers,
    calls: &'a Calls,
    kind: ExitKind,
    ending: IdSet<Value>,
}

impl Planner<'_> {
    fn is_tracked(&self, position: usize) -> bool {
        let ExitKind::Send { junction, .. } = self.kind else { return true };
        self.buffers.is_tracked(&self.buffers.flow.junctions[junction], position)
    }

    /// A tensor that is returned to a caller outside the program takes its buffer along, as a memref would.
    fn stand_in(&self, value: Value) -> Value {
        let flow = &self.buffers.flow;
        if self.kind != ExitKind::Return || self.calls.is_referenced(self.buffers.function) {
            return value;
        }
        let mut shown = value;
        while self.ir.is_tensor(self.ir.type_of(shown)) {
            let is_earlier = |source| self.birth(source) < self.birth(shown);
            match *flow.sources(shown) {
                _ if flow.base(shown) != shown => shown = flow.base(shown),
                [source] if flow.origin(shown) == Origin::Unknown && is_earlier(source) => shown = source,
                _ => return value,
            }
        }
        shown
    }

    fn sharing<'m>(&self, families: impl Iterator<Item = &'m Vec<(usize, Value)>>) -> Sharing {
        let (ir, buffers) = (self.ir, self.buffers);
        let mut repeats = Vec::new();
        for members in families {
            let [(_, first), rest @ ..] = &members[..] else { continue };
            let is_plain = |value| ir.is_memref(ir.type_of(value)) && !buffers.may_be_foreign(value);
            for &(position, value) in rest {
                if !is_plain(*first)
                    || !is_plain(value)
                    || buffers.flow.base(value) != buffers.flow.base(*first)
                {
                    return Sharing::Unknown;
                }
                repeats.push(position);
            }
        }
        repeats.sort_unstable();
        Sharing::Repeats(repeats)
    }

    /// The earliest value that surely has the address of `value`: of all views, only a shifted one has its own.
    fn address_giver(&self, mut value: Value) -> Value {
        let flow = &self.buffers.flow;
        while let (Origin::View, &[source]) = (flow.origin(value), flow.sources(value))
            && self.buffers.may_be_shifted(value)
            && !is_shifted_view(self.ir, value)
            && self.birth(source) < self.birth(value)
        {
            value = source;
        }
        value
    }

    fn birth(&self, value: Value) -> usize {
        self.buffers.numbering.birth(self.ir, value)
    }

    /// Shares out the ending `handles` of one family among its passed `members`.
    fn settle(
        &self,
        handles: Vec<Value>,
        members: &[(usize, Value)],
        moved: &mut [Option<Value>],
    ) -> Option<Estate> {
        let (ir, flow) = (self.ir, &self.buffers.flow);
        let can_own = |value| self.kind != ExitKind::Closed && ir.is_memref(ir.type_of(value));
        let (memrefs, others): (Vec<_>, Vec<_>) = members.iter().partition(|&&(_, value)| can_own(value));
        // A returned memref is copied unless it is owned, whichever handle owns it; its own flag does not tell.
        let must_know = self.kind == ExitKind::Return
            && !self.calls.returns_flags(self.buffers.function)
            && memrefs.iter().any(|&(_, value)| self.buffers.may_be_foreign(value));
        let tells_all = must_know && memrefs.len() > 1;
        let mut estate = Estate { tells_all, ..Estate::default() };
        let mut seen = IdSet::default();
        for (position, value) in memrefs {
            let base = flow.base(value);
            if tells_all {
                estate.heirs.push((position, base));
            } else if seen.insert(base) {
                moved[position] = self.ending.contains(&base).then_some(base);
                estate.heirs.extend((flow.origin(base) != Origin::Heap).then_some((position, base)));
            }
        }
        estate.orphans = handles;
        estate.orphans.retain(|handle| !seen.contains(handle));
        estate.dependents = others.into_iter().map(|(position, _): (usize, Value)| position).collect();
        (!estate.orphans.is_empty()).then_some(estate)
    }
}
