//! Settles what the terminators of a loop hand on, once its body is decided.
//!
//! The body takes each argument for a buffer that nothing else sees. That stays true if each position hands on
//! either what it received or memory that this iteration made, and no buffer is handed on twice.

use rustc_hash::FxHashMap;
use shakedown_core::{Op, Result};

use super::coalesce::Coalescer;
use super::graph::{Channel, Edge, Node};
use super::{Action, Cause, Decision};

impl Coalescer<'_> {
    pub fn close_loop(&mut self, op: Op, channels: &[Channel]) -> Result<()> {
        let mut keeps_buffer = vec![true; channels.len()];
        for region in 0..self.ir.regions(op).len() {
            let legs = || {
                channels
                    .iter()
                    .enumerate()
                    .filter_map(|(position, channel)| Some((position, *channel.legs.get(region)?)))
            };
            // The position that may hand on each class; `None` where arguments share one.
            let mut owners = FxHashMap::<Node, Option<usize>>::default();
            for (position, argument) in
                legs().filter_map(|(position, (argument, _))| Some((position, argument?)))
            {
                owners
                    .entry(self.classes.leader(argument))
                    .and_modify(|owner| *owner = None)
                    .or_insert(Some(position));
            }
            for (position, (argument, sent)) in legs() {
                let Some(sent) = sent else {
                    keeps_buffer[position] = false;
                    continue;
                };
                if !self.hands_on_argument(op, &channels[position], argument, sent)? {
                    keeps_buffer[position] = false;
                    let source = self.graph.edges[sent].source;
                    let is_owner = *owners.entry(self.classes.leader(source)).or_insert(Some(position))
                        == Some(position);
                    let class = self.classes.get(source);
                    if !is_owner
                        || class.is_foreign
                        || class.first_definition < self.program.timeline.op(op).inside()
                    {
                        self.give_own_buffer(sent, Cause::NotOwned);
                    }
                }
            }
        }
        for (channel, _) in channels.iter().zip(keeps_buffer).filter(|&(_, keeps_buffer)| keeps_buffer) {
            if let (Some(start), Some(result)) =
                (channel.start.filter(|&start| self.is_in_place(start)), channel.result)
            {
                // The loop's result is no more surely its operand than what it hands on is its argument.
                let through_call = channel
                    .legs
                    .iter()
                    .any(|&(argument, _)| argument.is_some_and(|node| self.has_call_twin(node)));
                self.make_twins(result, self.graph.edges[start].source, through_call);
            }
        }
        Ok(())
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
        if self.program.scope.options.allow_return_allocs_from_loops || self.copies_before_write {
            return Ok(false);
        }
        let Some(argument) = argument.filter(|&argument| graph.nodes[edge.source].lineage == argument) else {
            let message = format_args!(
                "hands on as operand #{} a tensor that is not equivalent to the corresponding argument of its region, \
                 so the loop would have to return an allocation; allow-return-allocs-from-loops permits that",
                edge.at.index
            );
            return Err(ir.error(edge.at.op, message).with_note(ir.loc(op), "the loop is here"));
        };
        // It is an update of the argument that had to be made elsewhere.
        let value = graph.nodes[argument].value;
        let keeps_sizes = !graph.has_reshaping_twins || ir.has_static_shape(ir.type_of(value));
        let may_write = channel.start.is_some_and(|start| graph.edges[start].writes);
        if keeps_sizes && may_write {
            self.plan
                .copies
                .insert(edge.at, Decision { action: Action::CopyBack(value), cause: Cause::NotOwned });
        }
        Ok(keeps_sizes && may_write)
    }
}
