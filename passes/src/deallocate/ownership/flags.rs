//! The flag of each handle: a constant wherever all paths agree, and otherwise an `i1` that travels with it.

use shakedown_core::tables::{IdMap, IdSet};

use shakedown_core::{Builder, Ir, Op, Result, Type, Value};

use super::buffers::Buffers;
use super::calls::{Calls, Sharing};
use super::exits::ExitKind;
use super::transfers::Transfer;
use crate::analysis::Origin;
use crate::deallocate::addresses::first_owners;
use crate::deallocate::build::Condition;

pub struct Flags {
    flags: IdMap<Value, Condition>,
    /// For each junction, the positions that got a flag, in the order of the new receivers.
    pub added: Vec<Vec<usize>>,
}

impl Flags {
    /// Adds the results and block arguments that carry flags. The senders are still to be given theirs.
    pub fn new(ir: &mut Ir, buffers: &Buffers, calls: &Calls, transfers: &[Transfer]) -> Result<Self> {
        let fresh = buffers.handles.iter().filter(|&&handle| buffers.is_fresh(handle));
        let mut flags =
            Self { flags: fresh.map(|&handle| (handle, Condition::TRUE)).collect(), added: Vec::new() };
        for &op in &buffers.flow.ops {
            flags.add_call(ir, buffers, calls, op)?;
        }
        let [may_own, may_borrow] =
            [true, false].map(|truth| flags.handles_that_may_be(truth, buffers, transfers));
        for junction in &buffers.flow.junctions {
            let mut added = Vec::new();
            for position in 0..junction.width() {
                let may = |set: &IdSet<Node>| {
                    junction.receivers(position).any(|value| set.contains(&Node::Handle(value)))
                };
                if may(&may_own) && may(&may_borrow) {
                    added.push(position);
                    let carriers = junction.add_receivers(ir, Type::I1).into_iter().map(Condition::Runtime);
                    flags.flags.extend(junction.receivers(position).zip(carriers));
                } else if may(&may_own) {
                    flags.flags.extend(junction.receivers(position).map(|handle| (handle, Condition::TRUE)));
                }
            }
            flags.added.push(added);
        }
        Ok(flags)
    }

    pub fn of(&self, handle: Value) -> Condition {
        self.flags.get(&handle).copied().unwrap_or(Condition::FALSE)
    }

    fn add_call(&mut self, ir: &mut Ir, buffers: &Buffers, calls: &Calls, op: Op) -> Result<()> {
        let is_handle =
            |&result: &Value| buffers.flow.origin(result) == Origin::Call && ir.is_memref(ir.type_of(result));
        let results: Vec<Value> = ir.results(op).iter().copied().filter(is_handle).collect();
        if calls.gets_flags(op) {
            self.flags.extend(
                results.into_iter().map(|result| (result, Condition::Runtime(ir.add_result(op, Type::I1)))),
            );
        } else if let Sharing::Repeats(positions) = calls.sharing(op) {
            let repeats = positions.iter().filter_map(|&position| ir.results(op).get(position));
            self.flags.extend(repeats.map(|&result| (result, Condition::FALSE)));
        } else if results.len() > 1 {
            let owners: Vec<_> = results.iter().map(|&result| (result, Condition::TRUE)).collect();
            self.flags.extend(results.into_iter().zip(first_owners(&mut Builder::after(ir, op), &owners)?));
        }
        Ok(())
    }

    /// The handles whose flag may have the value `truth`: those that it can reach from where it is set.
    fn handles_that_may_be(&self, truth: bool, buffers: &Buffers, transfers: &[Transfer]) -> IdSet<Node> {
        let starts = self.flags.iter().filter(|&(_, &flag)| flag != Condition::Known(!truth));
        let mut pending: Vec<Node> = starts.map(|(&handle, _)| Node::Handle(handle)).collect();
        let mut edges: IdMap<Node, Vec<Node>> = IdMap::default();
        for (index, transfer) in transfers.iter().enumerate() {
            let ExitKind::Send { junction, .. } = transfer.exit.kind else { continue };
            let receivers = |position| buffers.flow.junctions[junction].receivers(position).map(Node::Handle);
            for (position, &moved) in transfer.moved.iter().enumerate() {
                match moved {
                    Some(handle) => {
                        edges.entry(Node::Handle(handle)).or_default().extend(receivers(position))
                    }
                    None if !truth => pending.extend(receivers(position)),
                    None => {}
                }
            }
            for (number, estate) in transfer.estates.iter().enumerate().filter(|_| truth) {
                let node = Node::Estate(index, number);
                estate
                    .orphans
                    .iter()
                    .for_each(|&orphan| edges.entry(Node::Handle(orphan)).or_default().push(node));
                edges.insert(
                    node,
                    estate.heirs.iter().flat_map(|&(position, _)| receivers(position)).collect(),
                );
            }
        }
        let mut reached = IdSet::default();
        while let Some(node) = pending.pop() {
            reached.insert(node);
            pending.extend(edges.remove(&node).into_iter().flatten());
        }
        reached
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Handle(Value),
    /// One estate of one transfer. It saves an edge from every orphan to every heir.
    Estate(usize, usize),
}
