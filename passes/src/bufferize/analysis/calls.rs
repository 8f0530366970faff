//! How tensors leave and enter a unit: calls, returns, and buffers that `to_buffer` exposes.

use shakedown_core::ops::Effects;
use shakedown_core::{Op, OpKind, Traits, Use, Value};

use super::graph::{Placement, Read};
use super::model::Model;

/// What a program does with an exposed buffer.
#[derive(Default)]
struct Exposure {
    may_write: bool,
    is_untraceable: bool,
}

impl Model<'_> {
    pub fn call(&mut self, op: Op) {
        let (ir, program) = (self.ir, self.program);
        let callee = program.scope.symbols.resolve_attr(ir, op, "callee");
        let Some(summary) = callee.and_then(|callee| program.summaries.get(&callee)) else { return };
        let result_node =
            |model: &mut Self, position: Option<usize>| model.tensor_node(ir.results(op).get(position?));
        for (position, facts) in summary.results.iter().enumerate() {
            let Some(node) = result_node(self, Some(position)) else { continue };
            if facts.is_foreign {
                self.foreign(self.graph.nodes[node].value, true);
            }
            let leader = result_node(self, Some(facts.leader)).filter(|&leader| leader != node);
            self.graph.links.extend(leader.map(|leader| (leader, node)));
        }
        for at in self.tensor_uses(op) {
            let Some(facts) = summary.arguments.get(at.index) else { continue };
            let edge = self.edge(at, if facts.is_read { Read::Always } else { Read::Never });
            self.graph.edges[edge].writes = facts.is_written;
            self.graph.edges[edge].target = result_node(self, facts.shared_with).into();
            if let Some(twin) = result_node(self, facts.returned_as) {
                self.set_twin(edge, twin);
                self.graph.has_reshaping_twins = true;
            }
        }
    }

    pub fn give_back(&mut self, op: Op) {
        self.read_all(op);
        let returned = self.ir.operands(op).iter().map(|value| self.tensor_node(Some(value))).collect();
        self.graph.returns.push(returned);
    }

    /// `to_buffer`: the buffer keeps the tensor's memory in use for as long as it, or a view of it, is used.
    pub fn expose(&mut self, op: Op, buffer: Value) {
        let (ir, at) = (self.ir, Use { op, index: 0 });
        let exposure = self.trace(buffer);
        let (edge, target) = (self.edge(at, Read::Always), self.node(buffer));
        let is_ours = self.program.scope.converts_value(ir, ir.used_value(at));
        let copies_before_write = self.program.copies_before_write(ir, self.unit);
        let edge = &mut self.graph.edges[edge];
        edge.target = target.into();
        // Bufferizing dialect by dialect leaves such ops for a later run to remove; they are no write of this one.
        edge.writes =
            exposure.may_write && !ir.has_attr(op, "read_only") && (is_ours || !copies_before_write);
        if exposure.is_untraceable && is_ours && !copies_before_write {
            edge.placement = Placement::Never;
        }
    }

    fn trace(&mut self, buffer: Value) -> Exposure {
        let (ir, node) = (self.ir, self.node(buffer));
        let (mut exposure, mut views) = (Exposure::default(), vec![buffer]);
        let mut seen = shakedown_core::tables::IdSet::default();
        while let Some(view) = views.pop() {
            for Use { op: user, index } in ir.uses(view).filter(|at| self.program.timeline.is_reached(at.op))
            {
                self.graph.indirect_reads.push((node, user));
                let group = ir.operand_groups(user).find(|(_, range)| range.contains(&index));
                let effects = group.map_or(Effects::empty(), |(group, _)| group.effects);
                let is_last_use =
                    ir.kind(user) == OpKind::FuncReturn && !self.program.units.is_called(self.unit);
                let is_stored = ir.element_type(ir.type_of(*ir.operands(user).get(1).unwrap_or(&view)))
                    == Some(ir.type_of(view));
                let is_handed_on =
                    ir.has_trait(user, Traits::TERMINATOR) || ir.def(user).flows.is_some() || is_stored;
                exposure.is_untraceable |= is_handed_on && !is_last_use;
                exposure.may_write |= is_handed_on
                    || effects.intersects(Effects::WRITE | Effects::FREE)
                    || ir.has_trait(user, Traits::UNKNOWN_EFFECTS);
                for &result in ir.results(user).iter().filter(|&&result| seen.insert(result)) {
                    if let Some(tensor) = self.tensor_node(Some(&result)) {
                        self.graph.links.push((node, tensor));
                    } else if ir.is_memref(ir.type_of(result)) && ir.kind(user) != OpKind::BufferizationClone
                    {
                        views.push(result);
                    }
                }
            }
        }
        exposure
    }
}
