//! Tries each operand in place, and records the copy where that would lose something.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use shakedown_core::{Ir, Op, OpKind, Result};

use super::classes::{Class, Classes, Forest, Permissions};
use super::graph::{ByNode, Detail, Edge, EdgeData, Graph, Node, Part, Placement, Task};
use super::liveness::Liveness;
use super::segments::{Need, Segment};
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
    let carried = ByNode::new(graph.nodes.len(), graph.carried.iter().copied());
    for task in graph.tasks.iter().rev() {
        match task {
            Task::Decide(edge) => state.try_in_place(*edge),
            Task::Join(nodes) => nodes.iter().for_each(|&node| state.join(node, carried.get(node))),
            Task::CloseLoop(op, channels) => state.close_loop(*op, channels)?,
        }
    }
    state.protect_loaded_globals();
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
            self.classes.derive(source, target);
            self.permissions.derive(source, target);
        }
        for (edge, _) in self.graph.edges.iter().filter(|(_, edge)| edge.placement == Placement::Fixed) {
            self.commit(edge);
        }
        for (edge, data) in
            self.graph.edges.iter().rev().filter(|(_, edge)| edge.placement == Placement::Required)
        {
            if let Some(cause) = self.obstacle(edge) {
                let error = self
                    .ir
                    .error(data.at.op, format_args!("cannot write to its destination's buffer: {cause}"));
                return Err(cause.add_notes(self.ir, error));
            }
            self.commit(edge);
        }
        Ok(())
    }

    fn try_in_place(&mut self, edge: Edge) {
        match self.obstacle(edge) {
            Some(cause) => self.give_own_buffer(edge, cause),
            None => self.commit(edge),
        }
    }

    fn commit(&mut self, edge: Edge) {
        let data = &self.graph.edges[edge];
        if let Some(target) = data.target.expand() {
            self.classes.derive(data.source, target);
            self.permissions.derive(data.source, target);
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

    /// What speaks against `edge` working in place.
    fn obstacle(&mut self, edge: Edge) -> Option<Cause> {
        let data = &self.graph.edges[edge];
        let target = data.target.expand();
        if data.placement == Placement::Never {
            return Some(Cause::Escapes);
        }
        if data.writes
            && self.copies_before_write
            && self.ir.kind(data.at.op) != OpKind::BufferizationToBuffer
        {
            return Some(Cause::CopyBeforeWrite);
        }
        if let Some(root) = self.permissions.read_only_root(data.source)
            && (data.writes || target.is_some_and(|target| self.permissions.is_written(target)))
        {
            return Some(Cause::ReadOnly(self.graph.nodes[root].value));
        }
        let other = target.filter(|&target| self.classes.leader(target) != self.classes.leader(data.source));
        let (above, below) = (self.classes.take(data.source), other.map(|target| self.classes.take(target)));
        let obstacle = self.clash(edge, &above, below.as_deref());
        self.classes.put_back(data.source, above);
        other.into_iter().zip(below).for_each(|(target, class)| self.classes.put_back(target, class));
        obstacle
    }

    /// What would go wrong if `edge` joined the class `above` it with the class `below` it.
    fn clash(&self, edge: Edge, above: &Class, below: Option<&Class>) -> Option<Cause> {
        let data = &self.graph.edges[edge];
        let both = || std::iter::once(above).chain(below);
        let own_parallel_from = if data.writes { data.parallel_from } else { 0 };
        let parallel_from = both().map(|class| class.parallel_from).fold(own_parallel_from, Time::max);
        if both().any(|class| class.first_definition < parallel_from || class.is_foreign && parallel_from > 0)
        {
            return Some(Cause::Race);
        }
        // With one root, every write below goes through the slice, and so stays inside it.
        let confined_to = match data.detail {
            Detail::Extracts(part) if below.is_some_and(|class| class.roots == 1) => Some(part),
            _ => None,
        };
        let harm = |write: Edge, segment: &Segment| {
            let (write, value) = (&self.graph.edges[write], self.graph.nodes[segment.node].value);
            let cause = Cause::Overwrites { write: write.at.op, value, read: segment.reader };
            (!self.is_harmless(data, confined_to, write, segment.need)).then_some(cause)
        };
        let against = |class: &Class, time: Time, write: Edge| match class.writes.contains_key(&time) {
            true => Some(Cause::WritesTwice(self.graph.edges[write].at.op)),
            false => harm(write, class.live.at(time)?),
        };
        if data.writes
            && let Some(cause) = both().find_map(|class| against(class, self.write_time(data), edge))
        {
            return Some(cause);
        }
        let (small, large) = if above.size() < below?.size() { (above, below?) } else { (below?, above) };
        let overwritten = |segment: &Segment| {
            large.writes.range(segment.start..segment.end).find_map(|(_, &write)| harm(write, segment))
        };
        (small.writes.iter().find_map(|(&time, &write)| against(large, time, write)))
            .or_else(|| small.live.iter().find_map(overwritten))
    }

    /// Whether `write` leaves alone what `need` asks for, once `joining` works in place.
    fn is_harmless(
        &self,
        joining: &EdgeData,
        confined_to: Option<Part>,
        write: &EdgeData,
        need: Need,
    ) -> bool {
        let twin_root = |node: Node| {
            let root = self.twins.root(node);
            if joining.twin.expand() == Some(root) { self.twins.root(joining.source) } else { root }
        };
        match (need, write.detail) {
            (Need::AllBut(part), _) if confined_to == Some(part) => true,
            (Need::InOrder(read, order), Detail::InOrder(written)) if order == written => {
                twin_root(read) == twin_root(write.source)
            }
            (_, Detail::Inserts { part, source }) => {
                joining.detail == Detail::Extracts(part)
                    && joining.target.expand() == Some(self.twins.root(source))
            }
            _ => false,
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

    /// A load gives the global's own buffer, unless a store may come while its contents are needed.
    fn protect_loaded_globals(&mut self) {
        let (ir, program, graph) = (self.ir, self.program, self.graph);
        if graph.global_loads.is_empty() {
            return;
        }
        let mut stores = FxHashMap::<Option<Op>, Vec<(Time, Op)>>::default();
        for store in &graph.global_stores {
            stores.entry(store.global).or_default().push((program.timeline.op(store.op).write(), store.op));
        }
        let returned =
            graph.returns.iter().flatten().flatten().filter(|_| program.units.is_called(self.unit));
        let returned: rustc_hash::FxHashSet<Node> = returned.map(|&node| self.classes.leader(node)).collect();
        for &(node, load) in &graph.global_loads {
            let global = program.scope.symbols.resolve_attr(ir, load, "global");
            if !global.is_some_and(|global| program.units.is_stored(global)) {
                continue;
            }
            let escapes = returned.contains(&self.classes.leader(node)).then_some(Cause::Escapes);
            let overwritten = |segment: &Segment| {
                let lists = [global, None].into_iter().filter_map(|key| stores.get(&key));
                let mut next = lists
                    .filter_map(|list| list.get(list.partition_point(|&(time, _)| time < segment.start)));
                let &(_, write) = next.find(|&&(time, _)| time < segment.end)?;
                Some(Cause::Overwrites {
                    write,
                    value: graph.nodes[segment.node].value,
                    read: segment.reader,
                })
            };
            let cause = escapes.or_else(|| self.classes.get(node).live.iter().find_map(overwritten));
            self.plan.copied_loads.extend(cause.map(|cause| (load, cause)));
        }
    }

    fn find_idle_insertions(&mut self) {
        let mut extracted = FxHashMap::<Node, Part>::default();
        for (edge, data) in self.graph.edges.iter() {
            match (data.detail, data.target.expand()) {
                (Detail::Extracts(part), Some(slice)) if self.is_in_place(edge) => {
                    extracted.insert(slice, part);
                }
                (Detail::Inserts { part, source }, _) if self.is_in_place(edge) => {
                    let root = self.twins.root(source);
                    if extracted.get(&root) == Some(&part) && !self.has_call_twin(root) {
                        self.plan.idle_insertions.insert(data.at.op);
                    }
                }
                _ => {}
            }
        }
    }

    fn number_alias_sets(&mut self) {
        let mut numbers = FxHashMap::<Node, usize>::default();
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

    fn write_time(&self, edge: &EdgeData) -> Time {
        self.program.timeline.op(edge.at.op).write()
    }
}
