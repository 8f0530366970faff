//! Buffers that `to_buffer` exposes. Each keeps its tensor's memory in use for as long as anything leads to it, and
//! gets a copy if that time has no end in sight. All of a unit's buffers are followed in one walk.

use shakedown_core::tables::IdSet;
use shakedown_core::{Ir, Op, OpKind, Use, Value};

use super::graph::{Placement, Read};
use super::model::Model;
use crate::analysis::{Callees, Escapes, Fate, Function, Origin, Reach, Timeline, ViewFlow};
use crate::bufferize::scope::is_tensor;

/// What becomes of the exposed buffers of one unit.
pub struct Exposed {
    flow: ViewFlow,
    timeline: Timeline,
    escapes: Escapes,
    followed: IdSet<Value>,
}

impl Exposed {
    fn new(ir: &Ir, op: Op, callees: &Callees) -> Self {
        let (flow, timeline) = (ViewFlow::new(ir, op), Timeline::new(ir, op));
        let conversions = flow.ops.iter().filter(|&&op| ir.kind(op) == OpKind::BufferizationToBuffer);
        let function = Function { ir, op, flow: &flow, numbering: &timeline.numbering, callees };
        // A tensor that is made of such a buffer is in the graph like any other.
        let escapes = Escapes::new(function, conversions.flat_map(|&op| ir.results(op)).copied(), |view| {
            is_tensor(ir, view)
        });
        Self { flow, timeline, escapes, followed: IdSet::default() }
    }
}

impl Model<'_> {
    pub fn expose(&mut self, op: Op, buffer: Value) {
        let (ir, at) = (self.ir, Use { op, index: 0 });
        let mut exposed =
            self.exposed.take().unwrap_or_else(|| Exposed::new(ir, self.unit, self.program.callees(ir)));
        let (edge, target) = (self.edge(at, Read::Always), self.node(buffer));
        self.add_views(&mut exposed, buffer);
        let reach = exposed.escapes.reach(buffer);
        let last_user = self.last_user(&exposed.timeline, op, &reach);
        self.graph.indirect_reads.extend(last_user.filter(|&user| user != op).map(|user| (target, user)));
        self.exposed = Some(exposed);

        let is_ours = self.program.scope.converts_value(ir, ir.used_value(at));
        let copies_before_write = self.program.copies_before_write(ir, self.unit);
        let may_write = reach.fate.intersects(
            Fate::WRITTEN
                | Fate::FREED
                | Fate::HANDED_ON
                | Fate::RETURNED
                | Fate::KEPT
                | Fate::EXPOSED
                | Fate::OUTLIVES,
        );
        let edge = &mut self.graph.edges[edge];
        edge.target = target.into();
        // Bufferizing dialect by dialect leaves such ops for a later run to remove; they are no write of this one.
        edge.writes = may_write && !ir.has_attr(op, "read_only") && (is_ours || !copies_before_write);
        if last_user.is_none() && is_ours && !copies_before_write {
            edge.placement = Placement::Never;
        }
    }

    /// An op in the block of `conversion` after which only views lead to its buffer; `None` if there is none.
    fn last_user(&self, timeline: &Timeline, conversion: Op, reach: &Reach) -> Option<Op> {
        let (ir, block) = (self.ir, self.ir.parent_block(conversion)?);
        let mut lost = Fate::HANDED_ON | Fate::OUTLIVES;
        if self.program.units.is_called(self.unit) {
            lost |= Fate::RETURNED | Fate::KEPT;
        }
        if !ir.child_blocks(self.unit).eq([block]) {
            lost |= Fate::KEPT | Fate::DEFERRED;
        }
        let span = timeline.numbering.block(block);
        if reach.fate.intersects(lost) || !reach.hidden.lies_in(&(span.start + 1..span.end)) {
            None
        } else if reach.fate.intersects(Fate::ESCAPES) {
            ir.last_op(block)
        } else if reach.hidden.is_empty() {
            Some(conversion)
        } else {
            ir.ancestor_in(timeline.op_at(reach.hidden.last)?, ir.block_region(block)?)
        }
    }

    /// A view shares the node of its source. A value that may show several buffers gets one of its own.
    fn add_views(&mut self, exposed: &mut Exposed, buffer: Value) {
        let (ir, Exposed { flow, followed, timeline, .. }) = (self.ir, exposed);
        let mut pending = vec![(buffer, self.node(buffer))];
        while let Some((view, node)) = pending.pop() {
            let users = ir.uses(view).map(|at| at.op).filter(|&user| self.program.timeline.is_reached(user));
            self.graph.indirect_reads.extend(users.map(|user| (node, user)));
            for &next in flow.derived(view) {
                let is_later = timeline.numbering.birth(ir, view) < timeline.numbering.birth(ir, next);
                let holder = match flow.origin(next) {
                    Origin::View if !is_tensor(ir, next) => node,
                    // What control flow hands on, or memory holds, is seen to by `last_user`.
                    Origin::Received | Origin::Heap | Origin::Stack => continue,
                    _ if !is_later => continue,
                    _ => self.node(next),
                };
                self.graph.links.extend((holder != node).then_some((node, holder)));
                if !is_tensor(ir, next) && followed.insert(next) {
                    pending.push((next, holder));
                }
            }
        }
    }
}
