//! What a caller must know of a function: what it does to its arguments, and whose buffers it returns.

use shakedown_core::tables::IdMap;
use shakedown_core::{Ir, Op};

use super::coalesce::Coalescer;
use super::graph::Node;
use crate::bufferize::types::{buffer_type, has_overlap};

/// One entry for each argument and result, tensor or not.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub arguments: Vec<ArgumentFacts>,
    pub results: Vec<ResultFacts>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ArgumentFacts {
    pub is_read: bool,
    pub is_written: bool,
    /// The leader of the results that may share its buffer.
    pub shared_with: Option<usize>,
    /// A result that surely is its very buffer.
    pub returned_as: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct ResultFacts {
    /// The first of the results that may share a buffer with this one.
    pub leader: usize,
    /// It may be a constant or a global, which the caller must not overwrite.
    pub is_foreign: bool,
}

impl Summary {
    /// The worst that a function whose body is not known may do, as far as its attributes allow.
    pub fn assumed(ir: &Ir, function: Op, is_foreign: bool) -> Self {
        let signature = ir.signature(function);
        let leader = signature.results.iter().position(|&ty| ir.is_tensor(ty));
        let is_declaration = ir.body(function).is_none();
        let argument = |position| {
            let access =
                ir.argument_attr(function, position, "bufferization.access").and_then(|attr| ir.as_str(attr));
            let (is_read, is_written) = match access.filter(|_| is_declaration) {
                Some(access) => (access.contains("read"), access.contains("write")),
                None => (true, is_declaration || !is_marked_read_only(ir, function, position)),
            };
            ArgumentFacts { is_read, is_written, shared_with: leader, returned_as: None }
        };
        let result = |(position, &ty)| ResultFacts {
            leader: leader.filter(|_| ir.is_tensor(ty)).unwrap_or(position),
            is_foreign,
        };
        Self {
            arguments: (0..signature.inputs.len()).map(argument).collect(),
            results: signature.results.iter().enumerate().map(result).collect(),
        }
    }

    pub fn returns_foreign_memory(&self) -> bool {
        self.results.iter().any(|result| result.is_foreign)
    }
}

/// Whether an argument says that it is not writable, or has a layout in which one write would change two elements.
pub fn is_marked_read_only(ir: &Ir, function: Op, position: usize) -> bool {
    let attr = |name| ir.argument_attr(function, position, name);
    let laid_out =
        |layout| buffer_type(ir, *ir.signature(function).inputs.get(position)?, Some(layout), None).ok();
    attr("bufferization.writable").and_then(|attr| ir.as_bool(attr)) == Some(false)
        || attr("bufferization.buffer_layout")
            .and_then(laid_out)
            .is_some_and(|buffer| has_overlap(ir, buffer))
}

impl Coalescer<'_> {
    pub fn summarize(&mut self) -> Summary {
        let graph = self.graph;
        let count = self.ir.signature(self.unit).results.len();
        let returned =
            |position: usize| graph.returns.iter().filter_map(move |nodes| *nodes.get(position)?);
        for position in 0..count {
            returned(position).zip(returned(position).skip(1)).for_each(|(a, b)| self.classes.merge(a, b));
        }
        let (mut leaders, mut twins) = <(IdMap<Node, usize>, IdMap<Node, usize>)>::default();
        let mut results = Vec::new();
        for position in 0..count {
            let mut facts = ResultFacts { leader: position, is_foreign: false };
            if let Some(first) = returned(position).next() {
                facts.leader = *leaders.entry(self.classes.leader(first)).or_insert(position);
                facts.is_foreign = self.classes.get(first).is_foreign;
                let root = self.twins.root(first);
                if returned(position).all(|node| self.twins.root(node) == root) {
                    twins.entry(root).or_insert(position);
                }
            }
            results.push(facts);
        }
        let argument = |node: Node| ArgumentFacts {
            is_read: graph.is_needed[node],
            is_written: self.permissions.is_written(node),
            shared_with: leaders.get(&self.classes.leader(node)).copied(),
            returned_as: twins.get(&node).copied(),
        };
        Summary {
            arguments: graph.arguments.iter().map(|node| node.map(argument).unwrap_or_default()).collect(),
            results,
        }
    }
}
