//! Where each handle ends.
//!
//! A handle lasts to the end of its block. Among several blocks it lasts through those that its own dominates, for
//! as long as a use of its family can still be reached. That is judged by numbers, so no block has a set of live
//! values, and the cost follows the number of frees. If those get too many, [`super::funnels`] makes them fewer.

use std::collections::BTreeSet;

use shakedown_core::tables::{IdMap, IdSet};

use shakedown_core::analysis::{Cfg, components};
use shakedown_core::{Block, Ir, Op, Value};

use super::buffers::Buffers;
use super::families::Families;
use super::funnels::{Ending, forks};
use super::moves::{Holder, Moves};

/// A point at which control leaves a block or enters a loop, with the handles that end there.
pub struct Exit {
    pub op: Op,
    pub kind: ExitKind,
    pub ending: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExitKind {
    /// The edge of one sender of a junction.
    Send {
        junction: usize,
        sender: usize,
    },
    Return,
    /// The end of a region whose op cannot hand ownership on.
    Closed,
    /// Just before a branch, for handles that none of its edges need.
    BeforeBranch,
}

/// `None` if the edges between blocks need more frees than `ending` allows.
pub fn find(
    ir: &Ir,
    buffers: &Buffers,
    families: &Families,
    mut moves: Moves,
    ending: Ending,
) -> Option<Vec<Exit>> {
    let (held, sends, exits) = Default::default();
    let mut finder =
        Finder { ir, buffers, families, ending, allowance: ending.allowance(buffers), held, sends, exits };
    for &handle in &buffers.handles {
        let moved = moves.swap_remove(&handle).filter(|_| families.is_alone(handle));
        for holder in
            moved.unwrap_or_else(|| ir.defining_block(handle).map(Holder::Block).into_iter().collect())
        {
            finder.held.entry(holder).or_default().push(handle);
        }
    }
    for (index, junction) in buffers.flow.junctions.iter().enumerate() {
        for (number, sender) in junction.senders.iter().enumerate() {
            let kind = ExitKind::Send { junction: index, sender: number };
            finder.sends.insert((sender.op, sender.successor), kind);
            if junction.op == Some(sender.op) {
                let ending = finder.take(Holder::Loop(sender.op));
                finder.exits.push(Exit { op: sender.op, kind, ending });
            }
        }
    }
    for &block in &buffers.numbering.blocks {
        match ir.block_region(block).and_then(|region| buffers.numbering.graph(region)) {
            Some(graph) if graph.number(block) == Some(0) => finder.walk_graph(graph)?,
            Some(_) => {}
            None => {
                let ending = finder.take(Holder::Block(block));
                finder.leave_region(block, ending);
            }
        }
    }
    Some(finder.exits)
}

struct Finder<'a> {
    ir: &'a Ir,
    buffers: &'a Buffers,
    families: &'a Families<'a>,
    ending: Ending,
    /// The frees that edges may still get.
    allowance: usize,
    held: IdMap<Holder, Vec<Value>>,
    sends: IdMap<(Op, usize), ExitKind>,
    exits: Vec<Exit>,
}

#[derive(Clone, Copy)]
struct Lifetime {
    handle: Value,
    birth: usize,
    last_use: usize,
}

/// The handles that last at one point of the dominator tree, in the two orders in which they end.
#[derive(Default)]
struct Lasting {
    by_birth: BTreeSet<(usize, Value)>,
    by_last_use: BTreeSet<(usize, usize, Value)>,
}

impl Finder<'_> {
    fn take(&mut self, holder: Holder) -> Vec<Value> {
        self.held.remove(&holder).unwrap_or_default()
    }

    fn leave_region(&mut self, block: Block, ending: Vec<Value>) {
        let Some(op) = self.ir.last_op(block) else { return };
        let is_outermost = self.ir.block_owner(block) == Some(self.buffers.function);
        let unsent = if is_outermost { ExitKind::Return } else { ExitKind::Closed };
        self.exits.push(Exit { op, kind: self.sends.get(&(op, 0)).copied().unwrap_or(unsent), ending });
    }

    fn walk_graph(&mut self, graph: &Cfg) -> Option<()> {
        let numbering = &self.buffers.numbering;
        let earliest = earliest_reachable(graph, |block| numbering.block(block).start);
        let mut preorder: Vec<usize> = (0..graph.order.len()).collect();
        preorder.sort_by_key(|&number| numbering.block(graph.order[number]).start);
        let mut lasting = Lasting::default();
        // For each block on the way down the dominator tree: what it added, and what ended before it.
        let mut path: Vec<(usize, Vec<Lifetime>, Vec<Lifetime>)> = Vec::new();
        for number in preorder {
            while let Some((_, added, ended)) =
                path.pop_if(|(top, ..)| *top != graph.immediate_dominator[number])
            {
                added.iter().for_each(|lifetime| lasting.remove(lifetime));
                ended.iter().for_each(|lifetime| lasting.insert(lifetime));
            }
            let ended: Vec<Lifetime> = lasting.unused_from(earliest[number]).collect();
            ended.iter().for_each(|lifetime| lasting.remove(lifetime));
            let block = graph.order[number];
            let (added, local) = self.own_handles(block);
            added.iter().for_each(|lifetime| lasting.insert(lifetime));
            if graph.successors[number].is_empty() {
                self.allowance = self.allowance.checked_sub(lasting.by_birth.len())?;
                self.leave_region(block, lasting.born_from(0).chain(local).collect());
            } else {
                let targets =
                    graph.successors[number].iter().map(|&target| (graph.order[target], earliest[target]));
                self.branch(block, targets, &lasting, local)?;
            }
            path.push((number, added, ended));
        }
        Some(())
    }

    /// The handles of `block` whose families are used after it, and the others.
    fn own_handles(&mut self, block: Block) -> (Vec<Lifetime>, Vec<Value>) {
        let (numbering, families) = (&self.buffers.numbering, self.families);
        let handles = self.take(Holder::Block(block)).into_iter();
        let is_postponed = self.ending == Ending::WithScope;
        // What a fork hands on along one edge would have to be freed on all the others.
        let fork = self.ir.last_op(block).filter(|_| is_postponed && forks(self.ir, block));
        let end = fork.map_or(numbering.block(block).end, |fork| numbering.op(fork).start);
        let (lasting, local): (Vec<Value>, _) = handles.partition(|&handle| families.last_use(handle) >= end);
        let lifetime = |handle| Lifetime {
            handle,
            birth: numbering.birth(self.ir, handle),
            last_use: if is_postponed { usize::MAX } else { families.last_use(handle) },
        };
        (lasting.into_iter().map(lifetime).collect(), local)
    }

    /// `targets` are the successors, each with the lowest number that can be reached from it.
    fn branch(
        &mut self,
        block: Block,
        targets: impl Iterator<Item = (Block, usize)>,
        lasting: &Lasting,
        local: Vec<Value>,
    ) -> Option<()> {
        let Some(op) = self.ir.last_op(block) else { return Some(()) };
        let sent: IdSet<Value> = self.ir.operands(op).iter().map(|&value| self.families.of(value)).collect();
        let (local, unsent): (Vec<Value>, _) =
            local.into_iter().partition(|&handle| sent.contains(&self.families.of(handle)));
        self.exits.push(Exit { op, kind: ExitKind::BeforeBranch, ending: unsent });
        for (successor, (target, earliest)) in targets.enumerate() {
            let horizon = self.buffers.numbering.horizon(self.ir, target);
            let unused = lasting.unused_from(earliest).filter(|lifetime| lifetime.birth < horizon);
            let ending = unused.map(|lifetime| lifetime.handle).chain(lasting.born_from(horizon));
            let ending: Vec<Value> = ending.chain(local.iter().copied()).collect();
            self.allowance = self.allowance.checked_sub(ending.len())?;
            self.exits.extend(self.sends.get(&(op, successor)).map(|&kind| Exit { op, kind, ending }));
        }
        Some(())
    }
}

impl Lasting {
    fn insert(&mut self, &Lifetime { handle, birth, last_use }: &Lifetime) {
        self.by_birth.insert((birth, handle));
        self.by_last_use.insert((last_use, birth, handle));
    }

    fn remove(&mut self, &Lifetime { handle, birth, last_use }: &Lifetime) {
        self.by_birth.remove(&(birth, handle));
        self.by_last_use.remove(&(last_use, birth, handle));
    }

    fn born_from(&self, number: usize) -> impl Iterator<Item = Value> {
        self.by_birth.range((number, Value::from_u32(0))..).map(|&(_, handle)| handle)
    }

    fn unused_from(&self, number: usize) -> impl Iterator<Item = Lifetime> {
        let lifetimes =
            self.by_last_use.iter().map(|&(last_use, birth, handle)| Lifetime { handle, birth, last_use });
        lifetimes.take_while(move |lifetime| lifetime.last_use < number)
    }
}

/// For each block, the lowest `number` among the blocks that it leads to, itself included.
fn earliest_reachable(graph: &Cfg, number: impl Fn(Block) -> usize) -> Vec<usize> {
    let mut earliest: Vec<usize> = graph.order.iter().copied().map(number).collect();
    for component in components(&graph.successors) {
        let reached = component.iter().flat_map(|&block| &graph.successors[block]).chain(&component);
        let lowest = reached.map(|&block| earliest[block]).min().unwrap_or_default();
        component.iter().for_each(|&block| earliest[block] = lowest);
    }
    earliest
}
