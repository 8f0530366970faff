//! Keeps a tensor that was loaded from a global safe from later stores.

use shakedown_core::Op;
use shakedown_core::tables::{IdMap, IdSet};

use super::Cause;
use super::coalesce::Coalescer;
use super::graph::Node;
use super::segments::Segment;
use crate::bufferize::timeline::Time;

impl Coalescer<'_> {
    /// A load gives the global's own buffer, unless a store may come while its contents are needed.
    pub fn protect_loaded_globals(&mut self) {
        let (ir, program, graph) = (self.ir, self.program, self.graph);
        if graph.global_loads.is_empty() {
            return;
        }
        let mut stores = IdMap::<Option<Op>, Vec<(Time, Op)>>::default();
        for store in &graph.global_stores {
            stores.entry(store.global).or_default().push((program.timeline.op(store.op).write(), store.op));
        }
        // An op is noted after those in its regions, but writes before them.
        stores.values_mut().for_each(|list| list.sort_by_key(|&(time, _)| time));
        let returned =
            graph.returns.iter().flatten().flatten().filter(|_| program.units.is_called(self.unit));
        let returned: IdSet<Node> = returned.map(|&node| self.classes.leader(node)).collect();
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
}
