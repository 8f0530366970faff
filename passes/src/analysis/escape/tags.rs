//! Whether a DMA that has no wait in its own block is awaited before its function returns. Linear in the function.
//!
//! Which element of a tag a wait names may be known only at run time. A tag that ends with the function has to be
//! awaited in it, so any later wait that may name it will do. Any other may be left to a caller, so it needs a wait
//! for the same element that is sure to run.

use shakedown_core::tables::IdSet;
use shakedown_core::{Mixed, Op, Traits, Value};

use super::Function;
use super::waits::{Signal, awaited, is_wait, signalled, tag};
use crate::analysis::Origin;

/// The waits that follow an op in the text.
pub struct LaterWaits<'a> {
    function: Function<'a>,
    /// The memrefs that may come from outside the function, and those that it may return.
    shared: IdSet<Value>,
    sure: IdSet<Signal>,
    /// The bases of the tags of the waits that count: the sure ones, and those on a local tag.
    tags: IdSet<Value>,
    /// The bases of what a call or an unknown op is given, and so may wait on.
    lent: IdSet<Value>,
    /// Whether some wait is on one of several local tags.
    has_chosen_tag: bool,
}

impl<'a> LaterWaits<'a> {
    pub fn new(function: Function<'a>) -> Self {
        let Function { ir, op, flow, .. } = function;
        let outer =
            flow.values().filter(|&value| matches!(flow.origin(value), Origin::Unknown | Origin::Call));
        let exits = ir.regions(op).iter().flat_map(|&body| ir.exits(body));
        let returned = flow.upstream(exits.flat_map(|exit| ir.operands(exit)).copied());
        let shared = flow.downstream(outer.chain(returned), |_| true);
        let (sure, tags, lent) = Default::default();
        Self { function, shared, sure, tags, lent, has_chosen_tag: false }
    }

    /// Ops are added from last to first.
    pub fn add(&mut self, op: Op, is_sure: bool) {
        let Function { ir, flow, .. } = self.function;
        let mut memrefs = ir.operands(op).iter().copied().filter(|&it| ir.is_memref(ir.type_of(it)));
        if !is_wait(ir, op) {
            if ir.has_trait(op, Traits::UNKNOWN_EFFECTS) {
                self.lent.extend(memrefs.map(|memref| flow.base(memref)));
            }
        } else if let Some(tag) = memrefs.next() {
            let is_local = !self.shared.contains(&tag);
            self.tags.extend((is_local || is_sure).then(|| flow.base(tag)));
            self.has_chosen_tag |= is_local && self.is_chosen(tag);
            self.sure.extend(awaited(ir, op).into_iter().filter(|_| is_sure));
        }
    }

    /// Whether they end the DMA that `op` is, or those that it starts as a call.
    pub fn end_transfers_of(&self, op: Op) -> bool {
        let Function { ir, flow, .. } = self.function;
        let is_named = |tag| self.tags.contains(&flow.base(tag));
        let Some(signal) = signalled(ir, op).and_then(|values| tag(ir, values)) else {
            return ir.operands(op).iter().copied().any(is_named);
        };
        let Some(&Mixed::Dynamic(tag)) = signal.first() else { return false };
        let may_be_named = is_named(tag)
            || self.has_chosen_tag
            || self.is_chosen(tag) && !self.tags.is_empty()
            || self.lent.contains(&flow.base(tag));
        self.sure.contains(&signal) || may_be_named && !self.shared.contains(&tag)
    }

    fn is_chosen(&self, tag: Value) -> bool {
        let flow = self.function.flow;
        matches!(flow.origin(flow.base(tag)), Origin::Choice | Origin::Received)
    }
}
