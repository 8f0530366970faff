//! The buffers of one function: which values may show memory that it owns, and which of them are handles.

use shakedown_core::tables::IdSet;

use shakedown_core::ops::Effects;
use shakedown_core::{Code, Ir, Op, OpKind, Result, Value};

use super::calls::Calls;
use crate::analysis::{Junction, MANUAL, Numbering, Origin, ViewFlow};
use crate::deallocate::addresses::is_shifted_view;

pub struct Buffers {
    pub function: Op,
    pub flow: ViewFlow,
    pub numbering: Numbering,
    /// Every value that can own a buffer, in a fixed order.
    pub handles: Vec<Value>,
    /// Handles that start out as the owner, or as one of several results that share a new buffer.
    fresh: IdSet<Value>,
    maybe_owned: IdSet<Value>,
    maybe_foreign: IdSet<Value>,
    maybe_shifted: IdSet<Value>,
    /// Handles whose views are not all that leads to their buffers. They last as long as their scope.
    pub hidden: IdSet<Value>,
}

impl Buffers {
    /// Fails if the function frees buffers by itself, or has control flow that cannot be followed. The buffers in
    /// `unowned` are seen to in some other way.
    pub fn new(ir: &Ir, function: Op, calls: &Calls, unowned: &IdSet<Value>) -> Result<Self> {
        let flow = ViewFlow::new(ir, function);
        let (mut fresh, mut owned, mut foreign) = (IdSet::default(), Vec::new(), Vec::new());
        for value in flow.values() {
            let Some(op) = ir.defining_op(value) else {
                foreign.extend((flow.origin(value) != Origin::Received).then_some(value));
                continue;
            };
            let (may_own, may_not) = match flow.origin(value) {
                Origin::View | Origin::Choice | Origin::Received => continue,
                _ if unowned.contains(&value) => (false, true),
                Origin::Heap if ir.kind(op) != OpKind::GpuAlloc && !ir.has_attr(op, MANUAL) => (true, false),
                // A tensor may be a view of a memref that the same call returns.
                Origin::Call => (true, calls.gets_flags(op) || ir.is_tensor(ir.type_of(value))),
                _ => (false, true),
            };
            owned.extend(may_own.then_some(value));
            foreign.extend(may_not.then_some(value));
            fresh.extend((!may_not).then_some(value));
        }
        let maybe_foreign = flow.downstream(foreign, |value| !fresh.contains(&value));
        let maybe_owned = flow.downstream(owned, |value| !unowned.contains(&value));
        let shifts = |op| calls.may_shift(op);
        let shifted = flow
            .values()
            .filter(|&value| is_shifted_view(ir, value) || ir.defining_op(value).is_some_and(shifts));
        let maybe_shifted = flow.downstream(shifted, |value| !fresh.contains(&value));
        let numbering = Numbering::new(ir, function);
        let mut buffers = Self {
            function,
            flow,
            numbering,
            handles: Vec::new(),
            fresh,
            maybe_owned,
            maybe_foreign,
            maybe_shifted,
            hidden: IdSet::default(),
        };
        buffers.handles = buffers.flow.values().filter(|&value| buffers.is_handle(ir, value)).collect();
        buffers.flow.ops.iter().try_for_each(|&op| buffers.require_supported(ir, op))?;
        Ok(buffers)
    }

    /// Whether the function has nothing to do with memrefs.
    pub fn is_empty(&self, ir: &Ir) -> bool {
        let types = self.flow.values().map(|value| ir.type_of(value));
        !types.chain(ir.signature(self.function).results.iter().copied()).any(|ty| ir.is_memref(ty))
    }

    pub fn is_fresh(&self, value: Value) -> bool {
        self.fresh.contains(&value)
    }

    pub fn may_be_owned(&self, value: Value) -> bool {
        self.maybe_owned.contains(&value)
    }

    /// Whether `value` may show memory that no handle of this function owns.
    pub fn may_be_foreign(&self, value: Value) -> bool {
        self.maybe_foreign.contains(&value)
    }

    /// Whether the address of `value` may differ from that of its allocation.
    pub fn may_be_shifted(&self, value: Value) -> bool {
        self.maybe_shifted.contains(&value)
    }

    /// Whether the buffer at `position` of `junction` varies, and may be one that this function owns.
    pub fn is_tracked(&self, junction: &Junction, position: usize) -> bool {
        junction.receivers(position).any(|value| self.may_be_owned(value) && self.flow.base(value) == value)
    }

    fn is_handle(&self, ir: &Ir, value: Value) -> bool {
        match self.flow.origin(value) {
            _ if !ir.is_memref(ir.type_of(value)) => false,
            Origin::Received => self.may_be_owned(value) && self.flow.base(value) == value,
            Origin::Call => self.may_be_owned(value),
            _ => self.is_fresh(value),
        }
    }

    fn require_supported(&self, ir: &Ir, op: Op) -> Result<()> {
        if !ir.successors(op).is_empty() && !Junction::describes(ir, op) && !self.handles.is_empty() {
            return Err(ir.refuse(
                op,
                Code::UnknownBranch,
                "is an unknown kind of branch, across which buffers cannot be followed",
            ));
        }
        let freed = ir.operand_groups(op).find(|(group, _)| group.effects.contains(Effects::FREE));
        let frees = freed.is_some();
        // Whether a handle owns its buffer is checked at run time; of any other value, nothing tells.
        let is_guarded = |value| frees_manually(ir, op) && self.is_handle(ir, self.flow.base(value));
        let freed = &ir.operands(op)[freed.map(|(_, range)| range).unwrap_or_default()];
        let may_free_twice = freed.iter().any(|&value| self.may_be_owned(value) && !is_guarded(value));
        match ir.kind(op) {
            OpKind::MemRefRealloc => Err(ir.refuse(op, Code::UnexpandedRealloc, "frees a buffer; run --expand-realloc=emit-deallocs=false first")),
            OpKind::BufferizationDeallocTensor => Ok(()),
            kind if may_free_twice || frees && kind != OpKind::GpuDealloc && !ir.has_attr(op, MANUAL) => Err(ir.refuse(
                op, Code::ExistingFree,
                format_args!("frees a buffer, which is this pass's job; remove it, or mark it and its allocation '{MANUAL}'"),
            )),
            _ => Ok(()),
        }
    }
}

/// Whether `op` frees a buffer that the program looks after itself.
pub fn frees_manually(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == OpKind::MemRefDealloc && ir.has_attr(op, MANUAL)
}
