//! Builds the [`Graph`] of a unit. What each kind of op adds is in `access`, `control` and `calls`.

use cranelift_entity::{EntityRef, SecondaryMap};
use shakedown_core::tables::IdMap;
use shakedown_core::{Block, Code, Ir, Op, OpKind, Result, Slice, Traits, Use, Value};

use super::Program;
use super::exposed::Exposed;
use super::graph::{Detail, Edge, EdgeData, GlobalStore, Graph, Node, NodeData, Part, Placement, Read, Task};
use crate::analysis::End;
use crate::bufferize::scope::{Role, is_tensor};
use crate::bufferize::timeline::{Step, Time};

pub struct Model<'a> {
    pub ir: &'a Ir,
    pub program: &'a Program<'a>,
    pub unit: Op,
    pub graph: Graph,
    pub exposed: Option<Exposed>,
    nodes: &'a mut SecondaryMap<Value, Node>,
    parts: IdMap<(Value, Slice), Part>,
    /// For each op that is being walked: its place in the tasks, and when the parallel region around it began.
    open: Vec<(usize, Time)>,
    parallel_from: Time,
}

pub fn build(
    ir: &Ir,
    program: &Program,
    unit: Op,
    steps: &[Step],
    nodes: &mut SecondaryMap<Value, Node>,
) -> Result<Graph> {
    let graph = Graph::default();
    let mut model = Model {
        ir,
        program,
        unit,
        graph,
        exposed: None,
        nodes,
        parts: IdMap::default(),
        open: Vec::new(),
        parallel_from: 0,
    };
    for &step in steps {
        match step {
            Step::Enter(op) => model.enter(op),
            Step::Block(block) => model.declare_arguments(block),
            Step::Leave(op) => model.leave(op)?,
        }
    }
    model.graph.settle();
    Ok(model.graph)
}

impl<'a> Model<'a> {
    pub fn node(&mut self, value: Value) -> Node {
        let known = self.nodes[value];
        if self.graph.nodes.get(known).is_none_or(|node| node.value != value) {
            self.nodes[value] = self.new_node(value, self.program.timeline.defined_at(self.ir, value));
        }
        self.nodes[value]
    }

    pub fn tensor_node(&mut self, value: Option<&Value>) -> Option<Node> {
        value.filter(|&&value| is_tensor(self.ir, value)).map(|&value| self.node(value))
    }

    /// A node that no value leads to; `value` names it in messages.
    pub fn new_node(&mut self, value: Value, defined_at: Time) -> Node {
        let lineage = self.graph.nodes.next_key();
        self.graph.nodes.push(NodeData {
            value,
            defined_at,
            is_undefined: false,
            is_read_only: false,
            is_foreign: false,
            lineage,
            frame: lineage,
            extraction: None.into(),
        })
    }

    /// Says that `value` lies in memory from elsewhere.
    pub fn foreign(&mut self, value: Value, is_read_only: bool) -> Node {
        let node = self.node(value);
        self.graph.nodes[node].is_foreign = true;
        self.graph.nodes[node].is_read_only = is_read_only;
        node
    }

    pub fn edge(&mut self, at: Use, read: Read) -> Edge {
        let (source, waits) = (self.node(self.ir.used_value(at)), &self.program.scope.waits);
        // A task with no such wait was given a copy, which nothing else writes.
        for task in waits.tasks_around(self.ir, at) {
            if let End::At(wait) = waits.end(self.ir, task) {
                self.graph.indirect_reads.push((source, wait));
            }
        }
        self.graph.edges.push(EdgeData {
            at,
            source,
            read,
            writes: false,
            target: None.into(),
            twin: None.into(),
            placement: Placement::Free,
            detail: Detail::None,
            parallel_from: self.parallel_from,
        })
    }

    /// The tensor operands of `op`.
    pub fn tensor_uses(&self, op: Op) -> impl Iterator<Item = Use> + use<'a> {
        let ir = self.ir;
        let operands = ir.operands(op).iter().enumerate();
        operands.filter(move |&(_, &value)| is_tensor(ir, value)).map(move |(index, _)| Use { op, index })
    }

    pub fn read_all(&mut self, op: Op) {
        for at in self.tensor_uses(op) {
            self.edge(at, Read::Always);
        }
    }

    /// Says that in place, `twin` is the operand's very buffer.
    pub fn set_twin(&mut self, edge: Edge, twin: Node) {
        let edge = &mut self.graph.edges[edge];
        edge.twin = twin.into();
        edge.target = edge.target.expand().or(Some(twin)).into();
        self.graph.nodes[twin].lineage = self.graph.nodes[edge.source].lineage;
    }

    /// The part of `whole` that the slice op `op` names.
    pub fn part(&mut self, whole: Value, op: Op) -> Part {
        let (next, node) = (Part::new(self.parts.len()), self.node(whole));
        *self.parts.entry((whole, folded_slice(self.ir, op))).or_insert_with_key(|(_, slice)| {
            self.graph.slices.add(self.ir, next, self.graph.nodes[node].frame, slice);
            next
        })
    }

    fn enter(&mut self, op: Op) {
        self.open.push((self.graph.tasks.len(), self.parallel_from));
        self.graph.tasks.push(Task::Join { results: Vec::new(), slices: Vec::new() });
        let may_overlap = self.ir.has_trait(op, Traits::PARALLEL) || self.ir.opaque(op).is_some();
        if may_overlap && self.program.scope.options.check_parallel_regions {
            self.parallel_from = self.program.timeline.op(op).inside();
        }
    }

    fn declare_arguments(&mut self, block: Block) {
        let (ir, scope) = (self.ir, self.program.scope);
        let is_entry = ir.body(self.unit) == Some(block);
        for (position, argument) in ir.arguments(block).iter().enumerate() {
            let node = self.tensor_node(Some(argument));
            if node.is_some() && !scope.converts_arguments(ir, block) {
                self.foreign(*argument, true);
            } else if let Some(node) = node.filter(|_| is_entry) {
                self.graph.nodes[node].is_read_only =
                    super::summary::is_marked_read_only(ir, self.unit, position);
            }
            if is_entry {
                self.graph.arguments.push(node);
            }
        }
    }

    fn leave(&mut self, op: Op) -> Result<()> {
        let (ir, role) = (self.ir, self.program.scope.role(op));
        let was_entered = !ir.regions(op).is_empty() && !ir.has_trait(op, Traits::ISOLATED);
        let mut slot = None;
        if let Some((task, parallel_from)) = self.open.pop_if(|_| was_entered) {
            (slot, self.parallel_from) = (Some(task), parallel_from);
        }
        self.note_global_store(op);
        if role == Role::Unrelated || ir.has_trait(op, Traits::FUNCTION) {
            return Ok(());
        }
        self.require_definitions(op)?;

        let first_edge = self.graph.edges.len();
        let mut closing = None;
        match role {
            Role::Choice => closing = Some(self.choice(op)),
            Role::Loop => closing = Some(self.repeat(op)),
            Role::Plain if ir.kind(op) == OpKind::ArithSelect => closing = Some(self.choice(op)),
            Role::Plain => self.plain(op)?,
            Role::Forall => self.forall(op),
            Role::Branch => self.branch(op),
            Role::Stays => self.unknown(op),
            Role::Unrelated | Role::Yield | Role::Function | Role::Global => {}
        }
        match (closing, slot) {
            (Some(task), Some(slot)) => self.graph.tasks[slot] = task,
            (task, _) => self.graph.tasks.extend(task),
        }
        // Tasks run in reverse, and an op's first operand has the first claim.
        for edge in (first_edge..self.graph.edges.len()).rev().map(Edge::new) {
            let data = &self.graph.edges[edge];
            if (data.target.is_some() || data.writes)
                && matches!(data.placement, Placement::Free | Placement::Never)
            {
                self.graph.tasks.push(Task::Decide(edge));
            }
        }
        Ok(())
    }

    /// Only a graph region, such as a module's, can use a tensor ahead of its definition.
    fn require_definitions(&self, op: Op) -> Result<()> {
        let (ir, timeline, scope) = (self.ir, &self.program.timeline, self.program.scope);
        for value in self.tensor_uses(op).map(|at| ir.used_value(at)) {
            let is_early = timeline.defined_at(ir, value) > timeline.op(op).start;
            let matters = || scope.converts(op) || scope.converts_value(ir, value);
            if is_early && matters() {
                let message = "uses a tensor before it is defined, so no order of buffer accesses fits";
                return Err(ir.refuse(op, Code::UseBeforeDefinition, message));
            }
        }
        Ok(())
    }

    fn note_global_store(&mut self, op: Op) {
        let symbol = |name| self.program.scope.symbols.resolve_attr(self.ir, op, name);
        let global = match self.ir.kind(op) {
            OpKind::MlProgramGlobalStore => symbol("global"),
            OpKind::FuncCall
                if symbol("callee").is_some_and(|callee| self.program.units.may_store(callee)) =>
            {
                None
            }
            OpKind::FuncCallIndirect | OpKind::Opaque => None,
            _ => return,
        };
        self.graph.global_stores.push(GlobalStore { op, global });
    }
}

/// The slice that `op` names, with constant operands taken as static.
pub fn folded_slice(ir: &Ir, op: Op) -> Slice {
    let mut slice = ir.slice(op);
    for entry in slice.offsets.iter_mut().chain(&mut slice.sizes).chain(&mut slice.strides) {
        *entry = ir.fold_mixed(*entry);
    }
    slice
}
