//! Tries each operand in place, and records the copy where that would lose something.

use cranelift_entity::SecondaryMap;
use shakedown_core::tables::IdMap;
use shakedown_core::{Code, Ir, Op, OpKind, Owner, Result};

use super::classes::{Classes, Forest, Permissions};
use super::graph::{ByNode, Detail, Edge, EdgeData, Graph, Node, Placement, Task};
use super::liveness::Liveness;
use super::{Action, Cause, Decision, Plan, Program};
use crate::bufferize::timeline::Time;

pub struct Coalescer<'a> {
    pub ir: &'a Ir,
    pub program: &'a Program<'a>,
    pub unit: Op,
    pub graph: &'a Graph,
    pub copies_before_write: bool,
    pub classes: Classes<'a>,
    /// Each node under the earliest one that surely is the very same buffer.
    pub twins: Forest,
    pub permissions: Permissions,
    pub plan: Plan,
    /// Roots in `twins` with a call under them, whose result may turn out to be a copy in another layout.
    passes_through_call: SecondaryMap<Node, bool>,
}

pub fn decide(ir: &Ir, program: &Program, unit: Op, graph: &Graph) -> Result<Plan> {
    let mut state = Coalescer {
        ir,
        program,
        unit,
        graph,
        copies_before_write: program.copies_before_write(ir, unit),
        classes: Classes::new(graph, Liveness::new(ir, &program.timeline, graph)),
        twins: Forest::default(),
        permissions: Permissions::new(graph),
        plan: Plan::default(),
        passes_through_call: SecondaryMap::new(),
    };
    state.place_what_cannot_move()?;
    state.part_shared_empties();
    state.make_way_for_updates();
    let carried = ByNode::new(graph.nodes.len(), graph.carried.iter().copied());
    for task in graph.tasks.iter().rev() {
        match task {
            Task::Decide(edge) if graph.edges[*edge].placement == Placement::Joint => {}
            Task::Decide(edge) if !state.is_in_place(*edge) => {}
            Task::Decide(edge) => state.try_in_place(*edge),
            Task::Join { results, slices } => {
                let are_united: Vec<bool> = slices.iter().map(|edges| state.unite_slices(edges)).collect();
                results.iter().for_each(|&node| state.join(node, carried.get(node)));
                slices
                    .iter()
                    .zip(are_united)
                    .for_each(|(edges, are_united)| state.try_slices(edges, are_united));
            }
            Task::CloseLoop(op, channels) => state.close_loop(*op, channels)?,
        }
    }
    state
        .plan
        .unread
        .extend(graph.edges.iter().filter(|&(edge, _)| !graph.reads(edge)).map(|(_, data)| data.at));
    state.plan.undone_expansions.extend(&graph.undone_expansions);
    state.find_fills();
    state.protect_loaded_globals();
    state.drop_unsafe_frees();
    state.find_idle_insertions();
    if program.scope.options.dump_alias_sets {
        state.number_alias_sets();
    }
    state.plan.summary = state.summarize();
    Ok(state.plan)
}

impl Coalescer<'_> {
    pub fn is_in_place(&self, edge: Edge) -> bool {
        !self.plan.copies.contains_key(&self.graph.edges[edge].at)
    }

    pub fn give_own_buffer(&mut self, edge: Edge, cause: Cause) {
        let action = if self.graph.reads(edge) { Action::Copy } else { Action::Allocate };
        self.plan.copies.insert(self.graph.edges[edge].at, Decision { action, cause });
    }

    pub fn has_call_twin(&self, node: Node) -> bool {
        self.passes_through_call[self.twins.root(node)]
    }

    pub fn make_twins(&mut self, later: Node, earlier: Node, is_call: bool) {
        let through_call = is_call || self.has_call_twin(later);
        self.twins.attach(later, earlier);
        self.passes_through_call[self.twins.root(earlier)] |= through_call;
    }

    fn place_what_cannot_move(&mut self) -> Result<()> {
        for &(source, target) in &self.graph.links {
            self.derive(source, target);
        }
        for (edge, _) in self.graph.edges.iter().filter(|(_, edge)| edge.placement == Placement::Fixed) {
            self.commit(edge);
        }
        for (edge, data) in
            self.graph.edges.iter().rev().filter(|(_, edge)| edge.placement == Placement::Required)
        {
            match self.obstacle(edge) {
                None => self.commit(edge),
                Some(cause) if self.breaks_promise(data, cause) => {
                    let error = self.ir.refuse(
                        data.at.op,
                        Code::DestinationInUse,
                        format_args!("cannot write to its destination's buffer: {cause}"),
                    );
                    return Err(cause.add_notes(self.ir, error));
                }
                Some(cause) => self.give_own_buffer(edge, cause),
            }
        }
        Ok(())
    }

    /// Whether a user could tell that a required write went elsewhere: the buffer is one that they handed in, or
    /// the program itself asks for the destination's old contents. Any other buffer is ours to choose.
    fn breaks_promise(&self, edge: &EdgeData, cause: Cause) -> bool {
        let destination = &self.graph.nodes[edge.source];
        let origin = self.graph.nodes[destination.lineage].value;
        let is_argument =
            self.ir.body(self.unit).is_some_and(|body| self.ir.owner(origin) == Owner::Block(body));
        let is_handed_in = is_argument || self.ir.defined_by(origin, OpKind::BufferizationToTensor).is_some();
        is_handed_in
            || matches!(cause, Cause::Overwrites { value, read, .. } if value == destination.value && read != edge.at.op)
    }

    fn try_in_place(&mut self, edge: Edge) {
        match self.obstacle(edge) {
            Some(cause) => self.give_own_buffer(edge, cause),
            None => self.commit(edge),
        }
    }

    /// Makes equal slices stand for one, if they have come to be in one class.
    fn unite_slices(&mut self, edges: &[Edge]) -> bool {
        let mut slices = edges.iter().filter_map(|&edge| self.graph.edges[edge].target.expand());
        let Some(first) = slices.next() else { return false };
        let are_united = slices.clone().all(|slice| self.classes.leader(slice) == self.classes.leader(first));
        for slice in slices.filter(|&slice| are_united && slice != first) {
            self.derive(first, slice);
            self.make_twins(slice, first, false);
        }
        are_united
    }

    fn try_slices(&mut self, edges: &[Edge], are_united: bool) {
        match edges.first().filter(|_| are_united).map(|&first| (first, self.obstacle(first))) {
            Some((_, Some(cause))) => edges.iter().for_each(|&edge| self.give_own_buffer(edge, cause)),
            Some((first, None)) => self.commit(first),
            None => edges.iter().rev().for_each(|&edge| self.try_in_place(edge)),
        }
    }

    fn derive(&mut self, source: Node, target: Node) {
        self.classes.derive(source, target);
        self.permissions.derive(source, target);
    }

    fn commit(&mut self, edge: Edge) {
        let data = &self.graph.edges[edge];
        if let Some(target) = data.target.expand() {
            self.derive(data.source, target);
        }
        if let Some(twin) = data.twin.expand() {
            self.make_twins(twin, data.source, self.ir.kind(data.at.op) == OpKind::FuncCall);
        }
        if data.writes {
            let time = self.write_time(data);
            let class = self.classes.get(data.source);
            class.writes.insert(time, edge);
            class.parallel_from = class.parallel_from.max(data.parallel_from);
            self.permissions.write(data.source);
        }
    }

    /// Makes `node` a twin of what is carried to it, if that is one buffer on every path.
    fn join(&mut self, node: Node, inputs: &[Edge]) {
        let root =
            |&edge: &Edge| self.is_in_place(edge).then(|| self.twins.root(self.graph.edges[edge].source));
        if let Some(first) = inputs.first().and_then(root)
            && inputs.iter().all(|edge| root(edge) == Some(first))
        {
            self.make_twins(node, first, false);
        }
    }

    fn find_idle_insertions(&mut self) {
        let graph = self.graph;
        let extraction_behind = |node| graph.nodes[self.twins.root(node)].extraction.expand();
        for (edge, data) in graph.edges.iter() {
            if let Detail::Inserts { part, source } = data.detail
                && let Some(taking) = extraction_behind(source)
                && let extraction = &graph.edges[taking]
                && matches!(extraction.detail, Detail::Extracts(taken) if graph.are_alike(taken, part))
                && self.twins.root(extraction.source) == self.twins.root(data.source)
                && self.is_in_place(edge)
                && self.is_in_place(taking)
                && !self.has_call_twin(source)
            {
                self.plan.idle_insertions.insert(data.at.op, extraction.at.op);
            } else if let Some(taking) =
                data.twin.expand().filter(|_| !data.writes).and_then(extraction_behind)
            {
                self.plan.views_of_slices.insert(data.at.op, graph.edges[taking].at.op);
            }
        }
    }

    fn number_alias_sets(&mut self) {
        let mut numbers = IdMap::<Node, usize>::default();
        let named = self
            .graph
            .nodes
            .iter()
            .filter(|(_, data)| data.defined_at == self.program.timeline.defined_at(self.ir, data.value));
        for (node, data) in named {
            let next = numbers.len();
            self.plan
                .alias_sets
                .push((data.value, *numbers.entry(self.classes.leader(node)).or_insert(next)));
        }
    }

    pub fn write_time(&self, edge: &EdgeData) -> Time {
        self.program.timeline.op(edge.at.op).write()
    }
}
