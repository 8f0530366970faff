//! Settles what the terminators of a loop hand on, once its body is decided.
//!
//! The body takes each argument for a buffer that nothing else sees. That stays true if each position hands on
//! either what it received or memory that this iteration made, and no buffer is handed on twice.

use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Code, Op, Result};

use super::coalesce::Coalescer;
use super::graph::{Channel, Edge, Node};
use super::{Action, Cause, Decision};

/// The buffer at one position of a loop, between two of its regions.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Carried {
    /// The very buffer that the loop started with.
    Operand,
    /// Memory that the loop made, which is free to change position.
    New,
    /// New memory, or some view of the operand.
    Either,
}

impl Coalescer<'_> {
    pub fn close_loop(&mut self, op: Op, channels: &[Channel]) -> Result<()> {
        let mut carried = vec![Carried::Operand; channels.len()];
        for region in 0..self.ir.regions(op).len() {
            self.close_region(op, channels, region, &mut carried)?;
        }
        for (channel, _) in channels.iter().zip(carried).filter(|&(_, carried)| carried == Carried::Operand) {
            if let (Some(start), Some(result)) =
                (channel.start.filter(|&start| self.is_in_place(start)), channel.result)
            {
                // The result is no more surely the operand than what each region hands on is its argument.
                let through_call = channel
                    .legs
                    .iter()
                    .any(|&(argument, _)| argument.is_some_and(|node| self.has_call_twin(node)));
                self.make_twins(result, self.graph.edges[start].source, through_call);
            }
        }
        Ok(())
    }

    /// Updates `carried` from what enters the region to what leaves it.
    fn close_region(
        &mut self,
        op: Op,
        channels: &[Channel],
        region: usize,
        carried: &mut [Carried],
    ) -> Result<()> {
        let legs: Vec<_> =
            channels.iter().map(|channel| channel.legs.get(region).copied().unwrap_or_default()).collect();
        let mut is_unchanged = vec![false; legs.len()];
        // The position that may hand on each class; `None` where several claim it.
        let mut owners = IdMap::<Node, Option<usize>>::default();
        for (position, &(argument, sent)) in legs.iter().enumerate() {
            if let Some(sent) = sent {
                is_unchanged[position] = self.hands_on_argument(op, &channels[position], argument, sent)?;
            }
            if let Some(argument) =
                argument.filter(|_| is_unchanged[position] || carried[position] != Carried::New)
            {
                owners
                    .entry(self.classes.leader(argument))
                    .and_modify(|owner| *owner = None)
                    .or_insert(Some(position));
            }
        }
        self.set_aside_what_is_overwritten(&legs);
        for (position, &(argument, sent)) in
            legs.iter().enumerate().filter(|&(position, _)| !is_unchanged[position])
        {
            let passed = sent.and_then(|sent| self.pass_or_copy(op, sent, position, &mut owners));
            let is_own = passed.is_some() && passed == argument.map(|argument| self.classes.leader(argument));
            carried[position] =
                if is_own && carried[position] != Carried::New { Carried::Either } else { Carried::New };
        }
        Ok(())
    }

    /// The copies back run one after the other, so none may read a buffer that any of them writes.
    fn set_aside_what_is_overwritten(&mut self, legs: &[(Option<Node>, Option<Edge>)]) {
        let graph = self.graph;
        let is_copied_back = |&(_, sent): &(Node, Edge)| {
            matches!(
                self.plan.copies.get(&graph.edges[sent].at),
                Some(Decision { action: Action::CopyBack(_), .. })
            )
        };
        let copied: Vec<_> =
            legs.iter().filter_map(|&(argument, sent)| argument.zip(sent)).filter(is_copied_back).collect();
        let written: IdSet<Node> =
            copied.iter().map(|&(argument, _)| self.classes.leader(argument)).collect();
        for (argument, sent) in copied {
            let sent = &graph.edges[sent];
            if graph.replaced_arguments.contains(&argument)
                && written.contains(&self.classes.leader(sent.source))
            {
                self.plan.set_aside.insert(sent.at);
            }
        }
    }

    /// The class that `sent` hands on, unless it must hand on a copy.
    fn pass_or_copy(
        &mut self,
        op: Op,
        sent: Edge,
        position: usize,
        owners: &mut IdMap<Node, Option<usize>>,
    ) -> Option<Node> {
        let leader = self.classes.leader(self.graph.edges[sent].source);
        let is_owner = *owners.entry(leader).or_insert(Some(position)) == Some(position);
        let class = self.classes.get(leader);
        if is_owner && !class.is_foreign && class.first_definition >= self.program.timeline.op(op).inside() {
            return Some(leader);
        }
        self.give_own_buffer(sent, Cause::NotOwned);
        None
    }

    /// Whether `sent` is the very buffer of `argument`, if need be by copying it there.
    fn hands_on_argument(
        &mut self,
        op: Op,
        channel: &Channel,
        argument: Option<Node>,
        sent: Edge,
    ) -> Result<bool> {
        let (ir, graph) = (self.ir, self.graph);
        let edge = &graph.edges[sent];
        if argument == Some(self.twins.root(edge.source)) {
            return Ok(true);
        }
        if self.program.loops_may_return_allocations(ir, self.unit) {
            return Ok(false);
        }
        if let Some(argument) = argument.filter(|argument| graph.replaced_arguments.contains(argument)) {
            let value = graph.nodes[argument].value;
            let action = if graph.reads(sent) { Action::CopyBack(value) } else { Action::HandBack(value) };
            self.plan.copies.insert(edge.at, Decision { action, cause: Cause::NotOwned });
            return Ok(true);
        }
        let Some(argument) = argument.filter(|&argument| graph.nodes[edge.source].lineage == argument) else {
            let message = format_args!(
                "hands on as operand #{} a tensor that is not equivalent to the corresponding argument of its region, \
                 so the loop would have to return an allocation; allow-return-allocs-from-loops permits that",
                edge.at.index
            );
            return Err(ir
                .refuse(edge.at.op, Code::LoopReturnsAllocation, message)
                .with_note(ir.loc(op), "the loop is here"));
        };
        // It is an update of the argument that had to be made elsewhere.
        let value = graph.nodes[argument].value;
        let keeps_sizes = !graph.has_reshaping_twins || ir.has_static_shape(ir.type_of(value));
        let may_write = channel.start.is_some_and(|start| graph.edges[start].writes);
        if keeps_sizes {
            let action = if may_write { Action::CopyBack(value) } else { Action::HandBack(value) };
            self.plan.copies.insert(edge.at, Decision { action, cause: Cause::NotOwned });
        }
        Ok(keeps_sizes)
    }
}
