//! A destination that is not read has no claim on its buffer. These give way before anything else is tried.

use cranelift_entity::SecondaryMap;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Op, OpKind};

use super::Cause;
use super::coalesce::Coalescer;
use super::graph::{Detail, Edge, Node, Placement};
use crate::bufferize::timeline::Time;

impl Coalescer<'_> {
    /// Gives each op that starts from a shared `tensor.empty` a buffer of its own. Which of them become one again is
    /// for [`crate::bufferize::reuse`] to say, which knows what that does to the peak.
    pub fn part_shared_empties(&mut self) {
        use OpKind::*;
        let (ir, graph) = (self.ir, self.graph);
        if self.copies_before_write || self.program.scope.options.test_analysis_only {
            return;
        }
        let mut writers = IdMap::<Node, smallvec::SmallVec<[Edge; 1]>>::default();
        let mut are_targets = IdSet::default();
        for (edge, data) in graph.edges.iter().filter(|(_, data)| data.writes) {
            let tensor = graph.nodes[data.source].value;
            let Some(empty) = ir.defined_by(tensor, TensorEmpty) else { continue };
            match ir.kind(data.at.op) {
                // What is copied over the tensor may have been computed in it for that very reason.
                TensorInsertSlice | BufferizationMaterializeInDestination => {
                    are_targets.extend(matches!(data.detail, Detail::InOrder(_)).then_some(data.source));
                }
                _ if data.placement == Placement::Free
                    && graph.nodes[data.source].is_undefined
                    && ir.operands(empty).is_empty()
                    && ir.parent_block(empty) == ir.parent_block(data.at.op) =>
                {
                    writers.entry(data.source).or_default().push(edge);
                }
                _ => {}
            }
        }
        for (_, edges) in
            writers.iter().filter(|(node, edges)| edges.len() > 1 && !are_targets.contains(node))
        {
            edges.iter().for_each(|&edge| self.give_own_buffer(edge, Cause::SharedEmpty));
        }
    }

    /// An op that overwrites a tensor takes a new buffer, where an earlier update of that tensor would need a copy.
    pub fn make_way_for_updates(&mut self) {
        let (ir, graph, timeline) = (self.ir, self.graph, &self.program.timeline);
        // The last read of each node or of an update of it, and the ops from here on that overwrite it.
        let mut last_reads = SecondaryMap::<Node, Option<(Time, Node, Op)>>::new();
        let mut overwrites = IdMap::<Node, Vec<Edge>>::default();
        for (edge, data) in graph.edges.iter().rev() {
            let (op, later) = (data.at.op, data.twin.expand().and_then(|twin| last_reads[twin]));
            let is_free = data.writes && data.placement == Placement::Free && self.is_in_place(edge);
            if !graph.reads(edge) {
                if is_free && !graph.nodes[data.source].is_undefined {
                    overwrites.entry(data.source).or_default().push(edge);
                }
                continue;
            }
            let is_last_read = last_reads[data.source].is_none();
            if let Some((time, node, read)) = later.filter(|_| is_free && is_last_read) {
                for overwrite in overwrites.remove(&data.source).unwrap_or_default() {
                    let (write, value) = (graph.edges[overwrite].at.op, graph.nodes[node].value);
                    if ir.parent_block(write) == ir.parent_block(op) && timeline.op(write).end <= time {
                        self.give_own_buffer(overwrite, Cause::Overwrites { write, value, read });
                    }
                }
            }
            let reads = [last_reads[data.source], later, Some((timeline.op(op).start, data.source, op))];
            last_reads[data.source] = reads.into_iter().flatten().max_by_key(|read| read.0);
        }
    }
}
