//! Buffers that something other than a view leads to: an address, memory, a task or an unknown op.
//!
//! Ownership follows views alone. So such a handle lasts to the end of its scope, and if that is not enough its
//! buffers get no owner: they go on a [`super::keep_list`], stay allocated, or are refused. Linear in the function.

use indexmap::IndexMap;
use shakedown_core::ops::Effects;
use shakedown_core::tables::{IdSet, InRuns};
use shakedown_core::{Code, Diagnostic, Ir, Op, OpKind, Region, Result, Traits, Use, Value};

use super::buffers::Buffers;
use super::calls::Calls;
use super::keep_list::Listed;
use crate::analysis::{
    Callees, Escapes, Fate, Function, Junction, MANUAL, Numbering, Origin, Reach, Timeline, ViewFlow,
};

#[derive(Default)]
pub struct Outlasting {
    /// Handles that must last as long as their scope.
    pub hidden: IdSet<Value>,
    pub listed: Vec<Listed>,
    /// Buffers whose address leaves the function, so that they are no longer its to free.
    pub given_away: Vec<Value>,
    /// Operands of terminators that lead to a buffer which is freed before them, and so must be copies.
    pub dangling: Vec<Use>,
}

impl Outlasting {
    pub fn find(ir: &Ir, buffers: &Buffers, calls: &Calls, callees: &Callees) -> Result<Self> {
        refuse_frees_by_callees(ir, buffers, callees)?;
        let Buffers { function: op, flow, numbering, handles, .. } = buffers;
        let is_handle: IdSet<Value> = handles.iter().copied().collect();
        let function = Function { ir, op: *op, flow, numbering, callees };
        let escapes = Escapes::new(function, handles.iter().copied(), |view| is_handle.contains(&view));
        let hidden: Vec<Value> =
            handles.iter().copied().filter(|&it| escapes.reach(it).is_hidden()).collect();
        if hidden.is_empty() {
            return Ok(Self::default());
        }
        let mut found = Self { hidden: hidden.iter().copied().collect(), ..Self::default() };
        let is_rebuilt = |value| escapes.is_address(value) && !buffers.is_fresh(flow.base(value));
        let returned = exit_operands(ir, ir.regions(*op).iter().copied());
        found.dangling =
            returned.filter(|&at| is_plain_memref(ir, at) && is_rebuilt(ir.used_value(at))).collect();
        if found.dangling.is_empty() {
            let judge = Judge::new(ir, buffers, calls);
            found.settle(&judge, hidden.into_iter().map(|handle| (handle, escapes.reach(handle))))?;
        }
        Ok(found)
    }

    /// The buffers that no handle may own.
    pub fn unowned(&self) -> IdSet<Value> {
        self.listed.iter().map(|listed| &listed.buffer).chain(&self.given_away).copied().collect()
    }

    fn settle(&mut self, judge: &Judge, handles: impl Iterator<Item = (Value, Reach)>) -> Result<()> {
        let (ir, flow) = (judge.ir, &judge.buffers.flow);
        let (leaving, staying): (Vec<_>, Vec<_>) =
            handles.partition(|(handle, reach)| judge.leaves(*handle, reach));
        let mut seen = IdSet::default();
        for (handle, reach) in &leaving {
            if reach.fate.intersects(Fate::HOLDER_LEAVES | Fate::PENDING | Fate::RETURNED) {
                return Err(judge.refusal(*handle, reach));
            }
            self.given_away.extend(judge.sources(*handle, reach, &mut seen)?);
        }
        for (handle, reach) in staying.iter().filter(|(handle, reach)| !judge.ends_in_scope(*handle, reach)) {
            let inside = keeper(ir, *handle).and_then(|region| ir.region_owner(region));
            let is_bounded = inside == Some(judge.buffers.function)
                || !reach.fate.contains(Fate::DEFERRED)
                    && inside.is_some_and(|op| reach.hidden.lies_in(&judge.timeline.inside(op)));
            if !is_bounded {
                return Err(judge.refusal(*handle, reach));
            }
            let sources = judge.sources(*handle, reach, &mut seen)?;
            self.listed.extend(sources.into_iter().filter_map(|buffer| judge.list(buffer)));
        }
        let listed = self.listed.iter().map(|listed| listed.buffer);
        let shown = flow.downstream(listed, |view| !judge.buffers.is_fresh(view));
        let mut regions = IdSet::default();
        let regions = self.listed.iter().map(|listed| listed.region).filter(|&region| regions.insert(region));
        self.dangling = exit_operands(ir, regions).filter(|&at| shown.contains(&ir.used_value(at))).collect();
        Ok(())
    }
}

struct Judge<'a> {
    ir: &'a Ir,
    buffers: &'a Buffers,
    calls: &'a Calls,
    timeline: Timeline,
    /// The number of the last op that may use what an unknown op has kept.
    last_blind_op: usize,
    /// The bases of the memrefs that every return gives.
    always_returned: IdSet<Value>,
}

impl<'a> Judge<'a> {
    fn new(ir: &'a Ir, buffers: &'a Buffers, calls: &'a Calls) -> Self {
        let timeline = Timeline::new(ir, buffers.function);
        let blind = timeline.ops.iter().rfind(|&&op| ir.has_trait(op, Traits::UNKNOWN_EFFECTS));
        let last_blind_op = blind.map_or(0, |&op| timeline.number(op));
        let bases =
            |exit| ir.operands(exit).iter().map(|&value| buffers.flow.base(value)).collect::<IdSet<_>>();
        let returns = ir.regions(buffers.function).iter().flat_map(|&body| ir.exits(body));
        let always_returned = returns.map(bases).reduce(|common, next| &next & &common).unwrap_or_default();
        Self { ir, buffers, calls, timeline, last_blind_op, always_returned }
    }

    /// Whether the buffer is needed after the function returns, though its caller does not come to own it.
    fn leaves(&self, handle: Value, reach: &Reach) -> bool {
        reach.fate.intersects(Fate::HOLDER_LEAVES)
            || reach.fate.intersects(Fate::OUTLIVES) && !self.always_returned.contains(&handle)
    }

    /// Whether all use of the buffer is over when control leaves the blocks that the handle's own dominates.
    fn ends_in_scope(&self, handle: Value, reach: &Reach) -> bool {
        let (ir, Some(block)) = (self.ir, self.ir.defining_block(handle)) else { return true };
        if ir.body(self.buffers.function) == Some(block) {
            return true;
        }
        let facts = self.timeline.block(block);
        let is_outermost = keeper(ir, handle).and_then(|region| ir.blocks(region).first()) == Some(&block);
        let is_forgotten = is_outermost || facts.runs_once && self.last_blind_op < facts.dominated.end;
        // An argument of the block may bring what leads to the buffer of an earlier iteration.
        reach.hidden.lies_in(&(facts.dominated.start + 1..facts.dominated.end))
            && !reach.fate.contains(Fate::DEFERRED)
            && (is_forgotten || !reach.fate.contains(Fate::KEPT))
    }

    /// The allocations and results of calls, beyond those `seen`, whose buffers `handle` may own or borrow.
    fn sources(&self, handle: Value, reach: &Reach, seen: &mut IdSet<Value>) -> Result<Vec<Value>> {
        let (ir, flow) = (self.ir, &self.buffers.flow);
        let (mut sources, mut pending) = (Vec::new(), vec![handle]);
        while let Some(value) = pending.pop() {
            if !self.buffers.may_be_owned(value) || !seen.insert(value) {
                continue;
            }
            let call = ir.defining_op(value).filter(|_| flow.origin(value) == Origin::Call);
            if ir.is_memref(ir.type_of(value))
                && call.is_some_and(|call| !self.calls.gives_own_buffers(ir, call))
            {
                return Err(self.refusal(value, reach));
            } else if self.buffers.is_fresh(value) {
                sources.push(value);
            } else {
                pending.extend(flow.sources(value));
            }
        }
        Ok(sources)
    }

    fn list(&self, buffer: Value) -> Option<Listed> {
        let is_made_once = self.timeline.block(self.ir.defining_block(buffer)?).runs_once;
        Some(Listed { buffer, region: keeper(self.ir, buffer)?, is_made_once })
    }

    fn refusal(&self, handle: Value, reach: &Reach) -> Diagnostic {
        let ir = self.ir;
        let cause = if reach.fate.intersects(Fate::HOLDER_LEAVES) {
            "puts a buffer in memory that may outlast it"
        } else if reach.fate.contains(Fate::PENDING) {
            "may still be using a buffer when the function returns, since no wait for it is sure to run"
        } else {
            "lets a buffer be used beyond its scope, where it could not be freed"
        };
        let op = reach.culprit.unwrap_or(self.buffers.function);
        let error =
            ir.refuse(op, Code::BufferEscapes, format_args!("{cause}; mark its allocation '{MANUAL}'"));
        error.with_note(ir.value_loc(handle), "the buffer comes from here")
    }
}

/// The innermost region around `buffer` that runs apart from what is outside it: the body of a function, of a task
/// or of a parallel loop.
fn keeper(ir: &Ir, buffer: Value) -> Option<Region> {
    let outer = |&region: &Region| {
        ir.region_owner(region).filter(|&op| Junction::describes(ir, op)).and_then(|op| ir.parent_region(op))
    };
    std::iter::successors(ir.block_region(ir.defining_block(buffer)?), outer).last()
}

/// What the terminators that leave `regions` use of the values before them, also in their own regions.
fn exit_operands(ir: &Ir, regions: impl Iterator<Item = Region>) -> impl Iterator<Item = Use> {
    regions.flat_map(|region| ir.exits(region)).flat_map(move |exit| {
        let operands = |op: Op| (0..ir.operands(op).len()).map(move |index| Use { op, index });
        let home = |at: Use| ir.defining_block(ir.used_value(at)).and_then(|block| ir.block_owner(block));
        let is_earlier = move |&at: &Use| home(at).is_none_or(|home| !ir.is_within(home, exit));
        ir.walk(exit).into_iter().flat_map(operands).filter(is_earlier)
    })
}

fn is_plain_memref(ir: &Ir, at: Use) -> bool {
    ir.as_memref(ir.type_of(ir.used_value(at))).is_some_and(|memref| !ir.is_memref(memref.element))
}

/// The `clones` stand in for returned buffers. One that is made while a task still writes would lack those writes.
pub fn refuse_copies_under_tasks(ir: &Ir, callees: &Callees, clones: &[Op]) -> Result<()> {
    let is_task = |kind: OpKind| {
        kind.def()
            .operands
            .iter()
            .chain(&kind.def().results)
            .any(|group| group.effects.contains(Effects::SIGNALS))
    };
    if !OpKind::ALL.iter().any(|&kind| ir.may_have(kind) && is_task(kind)) {
        return Ok(());
    }
    let mut copied = IndexMap::<Op, Vec<Value>, InRuns>::default();
    for &clone in clones {
        if let Some(function) = ir.enclosing(clone, Traits::FUNCTION) {
            copied.entry(function).or_default().extend(ir.operands(clone));
        }
    }
    for (op, sources) in copied {
        let (flow, numbering) = (ViewFlow::new(ir, op), Numbering::new(ir, op));
        let shown = flow.upstream(sources);
        let buffers = || flow.values().filter(|value| shown.contains(value));
        let function = Function { ir, op, flow: &flow, numbering: &numbering, callees };
        let escapes = Escapes::new(function, buffers(), |_| false);
        let is_being_written = |reach: &Reach| reach.fate.contains(Fate::PENDING | Fate::WRITTEN);
        if let Some(reach) = buffers().map(|buffer| escapes.reach(buffer)).find(is_being_written) {
            let message = "may still be writing a buffer when the function returns a copy of it";
            return Err(ir.refuse(reach.culprit.unwrap_or(op), Code::BufferEscapes, message));
        }
    }
    Ok(())
}

fn refuse_frees_by_callees(ir: &Ir, buffers: &Buffers, callees: &Callees) -> Result<()> {
    for &op in buffers.flow.ops.iter().filter(|&&op| ir.has_trait(op, Traits::UNKNOWN_EFFECTS)) {
        for (index, &operand) in ir.operands(op).iter().enumerate() {
            if buffers.may_be_owned(operand)
                && callees.fate_of_argument(ir, Use { op, index }).contains(Fate::FREED_BY_HAND)
            {
                let message = format_args!(
                    "passes a buffer that is freed here to a function that may free it too; mark its allocation '{MANUAL}'"
                );
                return Err(ir.refuse(op, Code::CalleeMayFree, message));
            }
        }
    }
    Ok(())
}
