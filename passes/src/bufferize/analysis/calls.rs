//! How tensors leave and enter a unit through calls and returns.

use shakedown_core::Op;

use super::graph::Read;
use super::model::Model;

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
}
