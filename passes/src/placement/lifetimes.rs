//! The allocations of each function, with how far each gets. It does not follow edits.

use shakedown_core::ops::Effects;
use shakedown_core::{Ir, Op, OpKind};

use crate::analysis::{Callees, Escapes, Function, Reach, Timeline, ViewFlow};

pub struct Lifetimes {
    pub function: Op,
    pub timeline: Timeline,
    escapes: Escapes,
}

/// Analyses `root`, if it is a function, or else each function directly in it, and lets `change` edit each.
pub fn for_each_function(
    ir: &mut Ir,
    root: Op,
    callees: &Callees,
    mut change: impl FnMut(&mut Ir, &Lifetimes),
) {
    let candidates = if ir.kind(root) == OpKind::FuncFunc { vec![root] } else { ir.children(root).collect() };
    for function in candidates {
        if ir.kind(function) == OpKind::FuncFunc && ir.body(function).is_some() {
            change(ir, &Lifetimes::new(ir, function, callees));
        }
    }
}

impl Lifetimes {
    /// The ops that allocate, in the order of the timeline, each with the reach of its buffer.
    pub fn allocations(&self, ir: &Ir, is_wanted: impl Fn(OpKind) -> bool) -> Vec<(Op, Reach)> {
        let ops = self.timeline.ops.iter().copied().filter(|&op| is_wanted(ir.kind(op)) && allocates(ir, op));
        ops.filter_map(|op| Some((op, self.escapes.reach(*ir.results(op).first()?)))).collect()
    }

    fn new(ir: &Ir, op: Op, callees: &Callees) -> Self {
        let (timeline, flow) = (Timeline::new(ir, op), ViewFlow::new(ir, op));
        let buffers =
            timeline.ops.iter().filter(|&&op| allocates(ir, op)).filter_map(|&op| ir.results(op).first());
        let function = Function { ir, op, flow: &flow, numbering: &timeline.numbering, callees };
        Self { function: op, escapes: Escapes::new(function, buffers.copied(), |_| false), timeline }
    }
}

fn allocates(ir: &Ir, op: Op) -> bool {
    ir.def(op)
        .results
        .iter()
        .any(|group| group.effects.intersects(Effects::ALLOCATE | Effects::ALLOCATE_STACK))
}
