//! How branches, choices and loops hand tensors on, and what must be assumed of an op that stays.

use shakedown_core::ops::Target;
use shakedown_core::tables::IdMap;
use shakedown_core::{Ir, Op, OpKind, Traits, Use, Value};

use super::graph::{Channel, Edge, Node, Placement, Read, Task};
use super::model::Model;
use crate::bufferize::scope::{Role, destination, handovers, is_tensor};

impl Model<'_> {
    /// An op each of whose results is one of several values.
    pub fn choice(&mut self, op: Op) -> Task {
        let mut joined: Vec<Node> = Vec::new();
        let mut lineages = vec![Vec::new(); self.ir.results(op).len()];
        for (at, receiver) in self.reached_handovers(op) {
            let (edge, target) = self.hand_over(at, receiver);
            let source = self.graph.edges[edge].source;
            // Only a select can copy an operand; a region hands on whatever it yields.
            if at.op == op {
                self.graph.edges[edge].target = target.into();
            } else {
                self.graph.links.push((source, target));
            }
            let (is_undefined, lineage) =
                (self.graph.nodes[source].is_undefined, self.graph.nodes[source].lineage);
            let node = &mut self.graph.nodes[target];
            let seen = &mut lineages[self.ir.position(receiver)];
            seen.push(lineage);
            if seen.len() == 1 {
                (node.is_undefined, node.lineage) = (is_undefined, lineage);
                joined.push(target);
            } else {
                node.is_undefined &= is_undefined;
                node.lineage = if node.lineage == lineage { lineage } else { target };
            }
        }
        Task::Join {
            results: joined,
            slices: lineages.iter().filter_map(|nodes| self.joint_slices(op, nodes)).collect(),
        }
    }

    /// The extractions that made `nodes`, if the branches of `op` each took the same part of one tensor.
    fn joint_slices(&mut self, op: Op, nodes: &[Node]) -> Option<Vec<Edge>> {
        let (graph, inside) = (&mut self.graph, self.program.timeline.op(op).inside());
        let extraction = |&node: &Node| {
            graph.nodes[node].extraction.expand().filter(|_| graph.nodes[node].defined_at > inside)
        };
        let edges: Vec<Edge> = nodes.iter().map(extraction).collect::<Option<_>>()?;
        let detail = graph.edges[*edges.get(1)?].detail;
        if !edges
            .iter()
            .all(|&edge| graph.edges[edge].detail == detail && graph.edges[edge].placement == Placement::Free)
        {
            return None;
        }
        edges.iter().for_each(|&edge| graph.edges[edge].placement = Placement::Joint);
        Some(edges)
    }

    pub fn branch(&mut self, op: Op) {
        for (at, receiver) in handovers(self.ir, op) {
            let (edge, target) = self.hand_over(at, receiver);
            self.graph.links.push((self.graph.edges[edge].source, target));
        }
    }

    /// From outside, a loop is an op that may write to its operands; inside, its arguments are buffers of its own.
    pub fn repeat(&mut self, op: Op) -> Task {
        let (ir, flows) = (self.ir, self.ir.flows(op));
        let mut edges = IdMap::<Use, Edge>::default();
        for (at, receiver) in handovers(ir, op) {
            let edge = *edges.entry(at).or_insert_with(|| self.edge(at, Read::IfNeeded));
            let skips_loop = at.op == op && ir.defining_op(receiver) == Some(op);
            if !(skips_loop && surely_runs(ir, op)) {
                let target = self.node(receiver);
                self.graph.carried.push((target, edge));
            }
        }
        let sent = |sender: Option<Op>, position: usize| {
            let flow = flows.iter().find(|flow| Some(flow.sender) == sender)?;
            edges.get(&Use { op: flow.sender, index: flow.operands.clone().nth(position)? }).copied()
        };
        let width = flows.iter().map(|flow| flow.receivers.len()).max().unwrap_or(0);
        let mut channels = Vec::new();
        for position in 0..width {
            let result = self.tensor_node(ir.results(op).get(position));
            let mut channel = Channel { start: sent(Some(op), position), result, legs: Default::default() };
            for block in ir.child_blocks(op) {
                let entry = flows.iter().find(|flow| flow.target == Target::Block(block));
                let argument = self.tensor_node(entry.and_then(|flow| flow.receivers.get(position)));
                channel.legs.push((argument, sent(ir.last_op(block), position)));
            }
            self.start_channel(op, &channel);
            self.note_replaced_arguments(&channel);
            channels.push(channel);
        }
        Task::CloseLoop(op, channels)
    }

    pub fn forall(&mut self, op: Op) {
        let ir = self.ir;
        let Some(body) = ir.body(op) else { return };
        let shared = ir.arguments(body).iter().rev().zip(ir.results(op).iter().rev());
        for (index, (&argument, &result)) in ir.group_range(op, "outputs").zip(shared.rev()) {
            let (edge, stand_in, twin) =
                (self.edge(Use { op, index }, Read::Always), self.node(argument), self.node(result));
            self.set_twin(edge, twin);
            self.graph.stand_ins.push((stand_in, edge));
            // What no iteration replaces becomes the result. An insertion says so itself, and more exactly.
            if !ir
                .uses(argument)
                .any(|at| at.index == 1 && ir.kind(at.op) == OpKind::TensorParallelInsertSlice)
            {
                self.graph.indirect_reads.extend(ir.last_op(body).map(|terminator| (stand_in, terminator)));
            }
        }
    }

    /// An op that stays reads its operands, and whatever it gives may be a view of any of them. It writes none, as
    /// it gets them from a `to_tensor` that is not `writable`.
    pub fn unknown(&mut self, op: Op) {
        let ir = self.ir;
        self.read_all(op);
        for &result in ir.results(op).iter().filter(|&&result| is_tensor(ir, result)) {
            self.foreign(result, true);
        }
        let mut receivers = tensors_given_by(ir, op).collect::<Vec<_>>();
        receivers.extend(
            ir.successors(op)
                .iter()
                .flat_map(|&block| ir.arguments(block))
                .filter(|&&value| is_tensor(ir, value)),
        );
        let hub = self.tensor_node(receivers.first());
        if let Some(hub) = hub {
            for &other in &receivers[1..] {
                let other = self.node(other);
                self.graph.links.push((hub, other));
            }
        }
        let is_exit =
            ir.next_op(op).is_none() && (ir.has_trait(op, Traits::TERMINATOR) || ir.opaque(op).is_some());
        let parent = ir.parent_op(op).filter(|&parent| is_exit && parent != self.unit);
        let parent = parent.filter(|&parent| self.program.scope.role(parent) == Role::Stays);
        let outer_hub =
            self.tensor_node(parent.and_then(|parent| tensors_given_by(ir, parent).next()).as_ref());
        for at in self.tensor_uses(op) {
            let source = self.node(ir.used_value(at));
            self.graph.links.extend(hub.into_iter().chain(outer_hub).map(|target| (source, target)));
        }
    }

    fn reached_handovers(&self, op: Op) -> Vec<(Use, Value)> {
        let mut pairs = handovers(self.ir, op);
        pairs.retain(|(at, _)| self.program.timeline.is_reached(at.op));
        pairs
    }

    pub fn hand_over(&mut self, at: Use, receiver: Value) -> (Edge, Node) {
        let (edge, target) = (self.edge(at, Read::IfNeeded), self.node(receiver));
        self.graph.carried.push((target, edge));
        (edge, target)
    }

    /// A next state of the same static shape fits the argument's buffer, so no allocation need leave the loop.
    fn note_replaced_arguments(&mut self, channel: &Channel) {
        if channel.start.is_none() || self.program.loops_may_return_allocations(self.ir, self.unit) {
            return;
        }
        for (argument, sent) in channel.legs.iter().filter_map(|&(argument, sent)| argument.zip(sent)) {
            let nodes = &self.graph.nodes;
            let (next, ty) = (&nodes[self.graph.edges[sent].source], self.ir.type_of(nodes[argument].value));
            if next.lineage != argument && self.ir.type_of(next.value) == ty && self.ir.has_static_shape(ty) {
                self.graph.replaced_arguments.insert(argument);
            }
        }
    }

    fn start_channel(&mut self, op: Op, channel: &Channel) {
        let Some(start) = channel.start else { return };
        let source = self.graph.edges[start].source;
        // With no result here, something must still hold the buffer while the loop runs.
        let end = self.program.timeline.op(op).end;
        let holder = channel.result.unwrap_or_else(|| self.new_node(self.graph.nodes[source].value, end));
        self.graph.edges[start].target = holder.into();
        self.graph.nodes[holder].lineage = self.graph.nodes[source].lineage;
        self.graph
            .stand_ins
            .extend(channel.legs.iter().filter_map(|&(argument, _)| Some((argument?, start))));
    }
}

/// The tensors that `op` gives, as results or to its regions, and that could be views of its operands.
fn tensors_given_by(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    let is_computed = ir.has_trait(op, Traits::ELEMENTWISE) && ir.kind(op) != OpKind::ArithSelect;
    let results =
        ir.results(op).iter().filter(move |&&result| !is_computed && destination(ir, result).is_none());
    let entries = ir.regions(op).iter().filter_map(|&region| ir.blocks(region).first());
    results
        .chain(entries.flat_map(|&block| ir.arguments(block)))
        .copied()
        .filter(|&value| is_tensor(ir, value))
}

fn surely_runs(ir: &Ir, op: Op) -> bool {
    let bound = |name| ir.constant_integer(ir.operand(op, name)?);
    ir.kind(op) == OpKind::ScfFor
        && bound("lowerBound").zip(bound("upperBound")).is_some_and(|(low, high)| (0..high).contains(&low))
}
