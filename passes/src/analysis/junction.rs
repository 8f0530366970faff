//! Places where control flow hands values on, grouped so that a value can be added to all sides or dropped from all.

use std::ops::Range;

use indexmap::IndexMap;
use shakedown_core::tables::InRuns;
use smallvec::SmallVec;

use shakedown_core::ir::Values;
use shakedown_core::ops::{Flow, Target};
use shakedown_core::{Block, Ir, Op, OpKind, Owner, Type, Value};

/// Operand lists that all feed the same lists of receivers, position by position. For `scf.for`, the initial
/// values and the yield feed the body's arguments and the results; for a block, every branch to it feeds its arguments.
pub struct Junction {
    /// The op whose regions are entered and left; `None` for branches between blocks.
    pub op: Option<Op>,
    pub senders: SmallVec<[Sender; 2]>,
    /// Each list is the end of one block's arguments, or all results of `op`.
    pub targets: SmallVec<[(Owner, Values); 2]>,
}

#[derive(Clone)]
pub struct Sender {
    pub op: Op,
    pub operands: Range<usize>,
    /// Which successor of a branch this is; 0 for other ops.
    pub successor: usize,
}

/// New operand lists for senders. They are applied together, since one change shifts the other lists of a branch.
#[derive(Default)]
pub struct Rewiring {
    lists: IndexMap<Op, Vec<Change>, InRuns>,
}

struct Change {
    successor: usize,
    values: Values,
    new_target: Option<Block>,
}

impl Junction {
    /// Whether all that `op` hands to its successors or regions, and gets back, goes through junctions.
    pub fn describes(ir: &Ir, op: Op) -> bool {
        use OpKind::*;
        matches!(
            ir.kind(op),
            CfBr | CfCondBr
                | CfSwitch
                | ScfFor
                | ScfWhile
                | ScfIf
                | ScfIndexSwitch
                | ScfExecuteRegion
                | AffineFor
                | AffineIf
                | MemRefAllocaScope
                | ShapeAssuming
        )
    }

    /// The junctions of `ops`. All branches to a block must be among them, or none.
    pub fn collect(ir: &Ir, ops: &[Op]) -> Vec<Self> {
        let mut junctions = Vec::new();
        let mut branches: IndexMap<Block, Self, InRuns> = IndexMap::default();
        for &op in ops.iter().filter(|&&op| Self::describes(ir, op)) {
            let flows = ir.flows(op);
            if ir.regions(op).is_empty() {
                for (successor, (flow, &block)) in flows.into_iter().zip(ir.successors(op)).enumerate() {
                    branches.entry(block).or_insert_with(|| Self::new(None)).add(flow, successor);
                }
                continue;
            }
            let loop_head = ir.body(op).filter(|_| ir.kind(op) == OpKind::ScfWhile).map(Target::Block);
            let mut sides = [Self::new(Some(op)), Self::new(Some(op))];
            for flow in flows.into_iter().filter(|flow| !flow.receivers.is_empty()) {
                sides[usize::from(Some(flow.target) != loop_head)].add(flow, 0);
            }
            for mut side in sides.into_iter().filter(|side| !side.targets.is_empty()) {
                side.senders.sort_by_key(|sender| sender.op);
                side.senders.dedup_by_key(|sender| sender.op);
                junctions.push(side);
            }
        }
        junctions.extend(branches.into_values());
        junctions
    }

    /// How many values each sender hands on.
    pub fn width(&self) -> usize {
        self.targets.first().map_or(0, |(_, receivers)| receivers.len())
    }

    pub fn receivers(&self, position: usize) -> impl Iterator<Item = Value> {
        self.targets.iter().filter_map(move |(_, receivers)| receivers.get(position).copied())
    }

    pub fn sent(&self, ir: &Ir, position: usize) -> impl Iterator<Item = Value> {
        self.senders.iter().filter_map(move |sender| sender.sent(ir).get(position).copied())
    }

    /// Adds a receiver to each target, and returns them. Each sender must then be given one more value.
    pub fn add_receivers(&self, ir: &mut Ir, ty: Type) -> Values {
        let add = |(owner, _): &(Owner, Values)| match *owner {
            Owner::Op(op) => ir.add_result(op, ty),
            Owner::Block(block) => ir.add_argument(block, ty),
        };
        self.targets.iter().map(add).collect()
    }

    /// Keeps the receivers at the positions that `keep` accepts. The senders must drop the same positions.
    pub fn retain_receivers(&self, ir: &mut Ir, keep: impl Fn(usize) -> bool) {
        for (owner, receivers) in &self.targets {
            let skipped = receivers.first().map_or(0, |&first| ir.position(first));
            let keep = |position: usize| position.checked_sub(skipped).is_none_or(&keep);
            match *owner {
                Owner::Op(op) => ir.retain_results(op, keep),
                Owner::Block(block) => ir.retain_arguments(block, keep),
            }
        }
    }

    fn new(op: Option<Op>) -> Self {
        Self { op, senders: SmallVec::new(), targets: SmallVec::new() }
    }

    fn add(&mut self, flow: Flow, successor: usize) {
        let owner = match flow.target {
            Target::Block(block) => Some(Owner::Block(block)),
            Target::Results => self.op.map(Owner::Op),
        };
        let new_owner = owner.filter(|owner| self.targets.iter().all(|(known, _)| known != owner));
        self.targets.extend(new_owner.map(|owner| (owner, flow.receivers)));
        self.senders.push(Sender { op: flow.sender, operands: flow.operands, successor });
    }
}

impl Sender {
    pub fn sent<'ir>(&self, ir: &'ir Ir) -> &'ir [Value] {
        ir.operands(self.op).get(self.operands.clone()).unwrap_or_default()
    }
}

impl Rewiring {
    pub fn set(&mut self, sender: &Sender, values: Values) {
        let change = Change { successor: sender.successor, values, new_target: None };
        self.lists.entry(sender.op).or_default().push(change);
    }

    /// Makes one edge of a branch with several successors lead to `block`, which takes no arguments.
    pub fn redirect(&mut self, sender: &Sender, block: Block) {
        let change = Change { successor: sender.successor, values: Values::new(), new_target: Some(block) };
        self.lists.entry(sender.op).or_default().push(change);
    }

    pub fn apply(self, ir: &mut Ir) {
        for (op, changes) in self.lists {
            if ir.successors(op).len() > 1 || ir.kind(op) == OpKind::CfSwitch {
                rewire_branch(ir, op, changes);
            } else if let (Some(group), Some(change)) = (ir.def(op).operands.last(), changes.last()) {
                ir.set_group(op, group.name, &change.values);
            }
        }
    }
}

fn rewire_branch(ir: &mut Ir, branch: Op, changes: Vec<Change>) {
    let mut lists: Vec<Values> = ir.flows(branch).iter().map(|flow| flow.sent(ir).into()).collect();
    let mut targets = ir.successors(branch).to_vec();
    for Change { successor, values, new_target } in changes {
        lists[successor] = values;
        targets[successor] = new_target.unwrap_or(targets[successor]);
    }
    ir.set_successors(branch, &targets);
    let ([_, first_group, rest_group], [first, rest @ ..]) = (&ir.def(branch).operands[..], &lists[..])
    else {
        return;
    };
    ir.set_group(branch, first_group.name, first);
    ir.set_group(branch, rest_group.name, &rest.iter().flatten().copied().collect::<Values>());
    if ir.kind(branch) == OpKind::CfSwitch {
        let sizes = ir.dense_array_attr(Type::I32, rest.iter().map(|list| list.len() as i64));
        ir.set_attr(branch, "case_operand_segments", sizes);
    }
}
