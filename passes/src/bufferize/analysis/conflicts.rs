//! The test of whether one operand may work in place, given all that is decided so far.

use shakedown_core::{Mixed, OpKind};

use super::Cause;
use super::classes::Class;
use super::coalesce::Coalescer;
use super::graph::{Detail, Edge, EdgeData, Node, Part, Placement};
use super::model::folded_slice;
use super::segments::{Exception, Need, Segment};
use super::slices::SliceSet;
use crate::bufferize::timeline::Time;

/// How many writes to other slices one segment may be checked against, which keeps the analysis near-linear.
const MOST_WRITES_APART: usize = 64;

impl Coalescer<'_> {
    /// What speaks against `edge` working in place.
    pub fn obstacle(&mut self, edge: Edge) -> Option<Cause> {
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
        let harm = |write: Edge, segment: &Segment, earlier_writes: usize| {
            self.ir.count_step();
            let (write, value) = (&self.graph.edges[write], self.graph.nodes[segment.node].value);
            let cause = Cause::Overwrites { write: write.at.op, value, read: segment.reader };
            let written = if earlier_writes < MOST_WRITES_APART {
                self.slices_around(write)
            } else {
                Default::default()
            };
            (!self.is_harmless(data, confined_to, write, written, segment.need)).then_some(cause)
        };
        let against = |class: &Class, time: Time, write: Edge| match class.writes.contains_key(&time) {
            true => Some(Cause::WritesTwice(self.graph.edges[write].at.op)),
            false => harm(write, class.live.at(time)?, 0),
        };
        if data.writes
            && let Some(cause) = both().find_map(|class| against(class, self.write_time(data), edge))
        {
            return Some(cause);
        }
        let (small, large) = if above.size() < below?.size() { (above, below?) } else { (below?, above) };
        let overwritten = |segment: &Segment| {
            self.ir.count_step();
            let mut writes = large.writes.range(segment.start..segment.end).enumerate();
            writes.find_map(|(number, (_, &write))| harm(write, segment, number))
        };
        (small.writes.iter().find_map(|(&time, &write)| against(large, time, write)))
            .or_else(|| small.live.iter().find_map(overwritten))
    }

    /// The slices that `write` stays inside: the one that it inserts, and the one that its operand lies in.
    fn slices_around(&self, write: &EdgeData) -> [SliceSet; 2] {
        let inserted = if let Detail::Inserts { part, .. } = write.detail { Some(part) } else { None };
        [inserted, self.graph.part_around(write.source)]
            .map(|part| part.map(|part| self.graph.slices.only(part)).unwrap_or_default())
    }

    /// Whether `write` leaves alone what `need` asks for, once `joining` works in place.
    fn is_harmless(
        &self,
        joining: &EdgeData,
        confined_to: Option<Part>,
        write: &EdgeData,
        written: [SliceSet; 2],
        need: Need,
    ) -> bool {
        let twin_root = |node: Node| {
            let root = self.twins.root(node);
            if joining.twin.expand() == Some(root) { self.twins.root(joining.source) } else { root }
        };
        let is_spared = |spared: SliceSet| written.iter().any(|&slice| spared.meets(slice));
        let is_excepted = |exception| match exception {
            Exception::AllBut(part) => confined_to == Some(part),
            Exception::InOrder(read, order) => {
                write.detail == Detail::InOrder(order) && twin_root(read) == twin_root(write.source)
            }
        };
        need.spared.is_none_or(is_spared)
            && need.exception.is_none_or(|(exception, spared)| is_spared(spared) || is_excepted(exception))
            || self.puts_back(joining, write)
    }

    /// Whether `write` inserts the slice that `joining` takes, in the place that it takes it from.
    fn puts_back(&self, joining: &EdgeData, write: &EdgeData) -> bool {
        let (Detail::Extracts(taken), Detail::Inserts { part, source }) = (joining.detail, write.detail)
        else {
            return false;
        };
        let (slice, is_joining) = (self.twins.root(source), |slice| joining.target.expand() == Some(slice));
        self.graph.are_alike(taken, part)
            && (is_joining(slice) || self.prefix_of(slice).is_some_and(is_joining))
    }

    /// The tensor of whose buffer `slice` is the leading corner. If their sizes are equal, it is all of it.
    fn prefix_of(&self, slice: Node) -> Option<Node> {
        let edge = self.graph.nodes[slice].extraction.expand().filter(|&edge| self.is_in_place(edge))?;
        let window = folded_slice(self.ir, self.graph.edges[edge].at.op);
        let all_are = |list: &[Mixed], number| list.iter().all(|&entry| entry == Mixed::Static(number));
        (all_are(&window.offsets, 0) && all_are(&window.strides, 1))
            .then(|| self.twins.root(self.graph.edges[edge].source))
    }
}
