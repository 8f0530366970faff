//! How each plain op reads, writes and aliases its tensors.

use shakedown_core::affine::AffineMap;
use shakedown_core::dialects::linalg::{Structured, looped_shape};
use shakedown_core::{Code, Ir, Mixed, Op, OpKind, Owner, Result, Use, Value};

use super::graph::{Detail, Edge, Node, Placement, Read};
use super::model::{Model, folded_slice};
use crate::bufferize::scope::{destination, is_tensor};
use crate::bufferize::types::has_overlap;

impl Model<'_> {
    pub fn plain(&mut self, op: Op) -> Result<()> {
        use OpKind::*;
        let (ir, result) = (self.ir, self.ir.results(op).first().copied());
        let operand = |index| Use { op, index };
        match (ir.kind(op), result) {
            (TensorDim | TensorRank, _) => {}
            (FuncCall, _) => self.call(op),
            (FuncReturn, _) => self.give_back(op),
            (BufferizationToBuffer, Some(buffer)) => self.expose(op, buffer),
            (BufferizationToTensor, Some(tensor)) => self.wrap(op, tensor)?,
            (ArithConstant, Some(result)) => {
                self.foreign(result, true);
            }
            // On a buffer it may be lowered to a view, through which nothing can be written.
            (ArithIndexCast, Some(result)) => self.read_only_view(op, result),
            (TensorExtractSlice, Some(result)) if may_repeat_elements(ir, op) => {
                self.read_only_view(op, result)
            }
            (MlProgramGlobalLoad, Some(result)) => {
                let node = self.foreign(result, true);
                self.graph.global_loads.push((node, op));
            }
            (TensorEmpty | BufferizationAllocTensor | UbPoison, Some(result))
                if self.tensor_uses(op).next().is_none() =>
            {
                let node = self.node(result);
                self.graph.nodes[node].is_undefined = true;
            }
            (BufferizationDeallocTensor, _) => {
                let edge = self.edge(operand(0), Read::Never);
                self.graph.frees.push(edge);
            }
            (
                TensorCast | TensorCollapseShape | TensorExpandShape | TensorReshape | TensorExtractSlice,
                Some(result),
            ) => {
                self.view(op, result);
            }
            (TensorInsert, _) => {
                self.write(operand(1), Read::Always, result);
            }
            (BufferizationMaterializeInDestination, Some(result))
                if ir.operands(op)[0] == ir.operands(op)[1] =>
            {
                self.edge(operand(0), Read::Never);
                let (edge, twin) = self.pass_on(operand(1), result);
                self.set_twin(edge, twin);
            }
            (TensorInsertSlice | TensorParallelInsertSlice, _) => self.insert_slice(op, result),
            (BufferizationMaterializeInDestination, Some(_)) => {
                let edge = self.overwrite_in_order(op, result);
                // One new buffer is as good as another.
                let is_new = self.graph.nodes[self.graph.edges[edge].source].is_undefined;
                if !is_new && !self.program.copies_before_write(ir, self.unit) {
                    self.graph.edges[edge].placement = Placement::Required;
                }
            }
            (VectorScatter, _) => {
                self.write(operand(0), Read::Always, result);
            }
            (VectorTransferWrite, _) => {
                self.write(operand(1), read_unless(transfer_covers_all(ir, op)), result);
            }
            (LinalgSoftmax | LinalgPack | LinalgUnpack, Some(_)) => {
                self.edge(operand(0), Read::Always);
                self.write(operand(1), Read::Never, result);
            }
            _ => match Structured::of(ir, op) {
                Some(structured) => self.structured(&structured),
                None => self.read_all(op),
            },
        }
        Ok(())
    }

    /// An operand that the op overwrites to make `result`.
    fn write(&mut self, at: Use, read: Read, result: Option<Value>) -> Edge {
        let edge = self.edge(at, read);
        self.graph.edges[edge].writes = true;
        if let Some(twin) = self.tensor_node(result.as_ref()) {
            self.set_twin(edge, twin);
            self.graph.nodes[twin].frame = self.graph.nodes[self.graph.edges[edge].source].frame;
        }
        edge
    }

    /// An op that copies all of its first operand over its second.
    fn overwrite_in_order(&mut self, op: Op, result: Option<Value>) -> Edge {
        let read = self.edge(Use { op, index: 0 }, Read::Always);
        let write = self.write(Use { op, index: 1 }, Read::Never, result);
        self.graph.edges[read].detail = Detail::InOrder(0);
        self.graph.edges[write].detail = Detail::InOrder(0);
        write
    }

    /// An operand whose contents `result` shows unchanged.
    fn pass_on(&mut self, at: Use, result: Value) -> (Edge, Node) {
        let (edge, target) = self.hand_over(at, result);
        self.graph.nodes[target].is_undefined = self.graph.nodes[self.graph.edges[edge].source].is_undefined;
        (edge, target)
    }

    fn read_only_view(&mut self, op: Op, result: Value) {
        let (edge, view) = (self.edge(Use { op, index: 0 }, Read::Always), self.foreign(result, true));
        self.graph.edges[edge].target = view.into();
    }

    fn view(&mut self, op: Op, result: Value) {
        let ir = self.ir;
        let (edge, target) = self.pass_on(Use { op, index: 0 }, result);
        let source = self.graph.edges[edge].source;
        if ir.kind(op) == OpKind::TensorExtractSlice {
            self.graph.nodes[target].extraction = edge.into();
            self.graph.edges[edge].target = target.into();
            self.graph.edges[edge].detail = Detail::Extracts(self.part(self.graph.nodes[source].value, op));
        } else {
            self.set_twin(edge, target);
            self.graph.has_reshaping_twins |= ir.kind(op) != OpKind::TensorCast;
        }
        let frame = self.graph.nodes[self.graph.nodes[source].frame].value;
        if let Some(expansion) = ir.defined_by(frame, OpKind::TensorExpandShape)
            && ir.kind(op) == OpKind::TensorCollapseShape
            && ir.attr(op, "reassociation") == ir.attr(expansion, "reassociation")
        {
            self.graph.undone_expansions.push(op);
        }
        if ir.kind(op) == OpKind::TensorReshape {
            self.edge(Use { op, index: 1 }, Read::Always);
        }
    }

    fn insert_slice(&mut self, op: Op, result: Option<Value>) {
        let ir = self.ir;
        let &[source, whole, ..] = ir.operands(op) else { return };
        let covers_all = slice_covers_all(ir, op, whole);
        let edge = if covers_all && !is_same_slice(ir, op, source) {
            self.overwrite_in_order(op, result)
        } else {
            self.edge(Use { op, index: 0 }, Read::Always);
            let edge = self.write(Use { op, index: 1 }, read_unless(covers_all), result);
            self.graph.edges[edge].detail =
                Detail::Inserts { part: self.part(whole, op), source: self.node(source) };
            edge
        };
        if result.is_none() {
            self.graph.edges[edge].placement = Placement::Fixed;
        }
    }

    fn structured(&mut self, structured: &Structured) {
        let (ir, op) = (self.ir, structured.op);
        let maps = &structured.indexing_maps;
        for at in self.tensor_uses(op) {
            let is_used = structured.body_argument(ir, at.index).is_none_or(|argument| ir.is_used(argument));
            let edge = match at.index.checked_sub(structured.outputs.start) {
                None => self.edge(at, read_unless(!is_used)),
                Some(position) => {
                    let read = read_unless(!is_used && output_covers_all(ir, structured, at.index));
                    self.write(at, read, ir.results(op).get(position).copied())
                }
            };
            let map = maps.get(at.index).filter(|map| map.is_permutation());
            if let Some(order) = map.and_then(|map| maps.iter().position(|other| other == map)) {
                self.graph.edges[edge].detail = Detail::InOrder(order as u32);
            }
        }
    }

    /// `to_tensor`.
    fn wrap(&mut self, op: Op, tensor: Value) -> Result<()> {
        let ir = self.ir;
        let is_exempt = !ir.is_used(tensor)
            || self.program.copies_before_write(ir, self.unit)
            || !self.program.scope.allows(ir.dialect(op));
        if !ir.has_attr(op, "restrict") && !is_exempt {
            let message = "needs `restrict`: without it, other tensors may share its buffer unseen";
            return Err(ir.refuse(op, Code::MissingRestrict, message));
        }
        let overlaps = ir.operands(op).iter().any(|&buffer| has_overlap(ir, ir.type_of(buffer)));
        self.foreign(tensor, overlaps || !ir.has_attr(op, "writable"));
        Ok(())
    }
}

fn read_unless(is_unread: bool) -> Read {
    if is_unread { Read::Never } else { Read::Always }
}

/// Whether a stride may be zero, so that a write to one element of the view would change others.
fn may_repeat_elements(ir: &Ir, extraction: Op) -> bool {
    let slice = folded_slice(ir, extraction);
    let may_repeat = |(stride, size): (&Mixed, &Mixed)| {
        matches!(stride, Mixed::Static(0) | Mixed::Dynamic(_)) && !matches!(size, Mixed::Static(0 | 1))
    };
    slice.strides.iter().zip(&slice.sizes).any(may_repeat)
}

/// Whether `insertion` replaces every element of `whole`.
fn slice_covers_all(ir: &Ir, insertion: Op, whole: Value) -> bool {
    let slice = folded_slice(ir, insertion);
    let all_are = |list: &[Mixed], number| list.iter().all(|&entry| entry == Mixed::Static(number));
    if !all_are(&slice.offsets, 0) || !all_are(&slice.strides, 1) {
        return false;
    }
    let (origin, shape) = (before_updates(ir, whole), ir.shape(ir.type_of(whole)).unwrap_or_default());
    let sizes = match ir.defining_op(origin).map(|op| (op, ir.kind(op))) {
        Some((op, OpKind::TensorEmpty)) => Mixed::merge(shape, ir.operands(op)),
        Some((op, OpKind::TensorExtractSlice)) => Mixed::merge(shape, ir.group(op, "sizes")),
        _ => Mixed::merge(shape, &[]),
    };
    let is_measured = |size: Mixed, dim: usize| {
        let query = size.value().and_then(|size| ir.defined_by(size, OpKind::TensorDim));
        matches!(query.map(|op| ir.operands(op)), Some(&[tensor, asked])
            if ir.constant_integer(asked) == Some(dim as i64) && before_updates(ir, tensor) == origin)
    };
    let is_whole =
        |(dim, &size): (usize, &Mixed)| size == ir.fold_mixed(sizes[dim]) || is_measured(size, dim);
    before_updates(ir, ir.operands(insertion)[0]) == origin || slice.sizes.iter().enumerate().all(is_whole)
}

/// The tensor that `value` is an update of, and so has the sizes of.
fn before_updates(ir: &Ir, value: Value) -> Value {
    /// Only spares a copy, so a short look is enough.
    const MAX_UPDATES: usize = 16;
    let shared_output = |value: Value| {
        let (op, count) = match ir.owner(value) {
            Owner::Op(op) => (op, ir.results(op).len()),
            Owner::Block(block) => (ir.block_owner(block)?, ir.arguments(block).len()),
        };
        (ir.kind(op) == OpKind::ScfForall)
            .then(|| Use { op, index: ir.operands(op).len() + ir.position(value) - count })
    };
    let earlier =
        |&value: &Value| Some(ir.used_value(destination(ir, value).or_else(|| shared_output(value))?));
    std::iter::successors(Some(value), earlier).take(MAX_UPDATES).last().unwrap_or(value)
}

/// Whether `source` is, after updates in place, a slice like the one that `insertion` writes.
fn is_same_slice(ir: &Ir, insertion: Op, source: Value) -> bool {
    let extraction = ir.defined_by(before_updates(ir, source), OpKind::TensorExtractSlice);
    extraction.is_some_and(|op| ir.operands(op).first() == ir.operands(insertion).get(1))
}

fn transfer_covers_all(ir: &Ir, op: Op) -> bool {
    let &[vector, tensor, ..] = ir.operands(op) else { return false };
    let (Some(written), Some(sizes)) = (ir.as_vector(ir.type_of(vector)), ir.shape(ir.type_of(tensor)))
    else {
        return false;
    };
    let map = ir.attr(op, "permutation_map").and_then(|map| ir.as_map(map));
    let covers = |(dim, &length): (&shakedown_core::affine::AffineExpr, &i64)| {
        dim.as_dim().and_then(|dim| sizes.get(dim)).is_some_and(|size| (0..=length).contains(size))
    };
    is_tensor(ir, tensor)
        && ir.group(op, "mask").is_empty()
        && ir.parent_op(op).is_none_or(|parent| ir.kind(parent) != OpKind::VectorMask)
        && ir.group(op, "indices").iter().all(|&index| ir.constant_integer(index) == Some(0))
        && map.is_some_and(|map| map.is_permutation() && map.results.iter().zip(&written.shape).all(covers))
}

/// Whether the loops of `structured` reach every element of the operand `index`.
fn output_covers_all(ir: &Ir, structured: &Structured, index: usize) -> bool {
    let shapes = || ir.operands(structured.op).iter().map(|&operand| looped_shape(ir, ir.type_of(operand)));
    let (Some(map), Some(sizes)) = (structured.indexing_maps.get(index), shapes().nth(index)) else {
        return false;
    };
    if ir.parent_op(structured.op).is_some_and(|parent| ir.kind(parent) == OpKind::VectorMask) {
        return false;
    }
    if map.is_permutation() {
        return true;
    }
    let subscripts = map
        .results
        .iter()
        .zip(sizes)
        .filter(|&(subscript, &size)| size != 1 || subscript.as_constant() != Some(0));
    let varying = AffineMap { results: subscripts.map(|(subscript, _)| subscript.clone()).collect(), ..*map };
    // A loop that the output does not show must run, or nothing is written.
    let runs = |(dim, &count): (usize, &i64)| {
        count > 0 || varying.results.iter().any(|result| result.as_dim() == Some(dim))
    };
    varying.is_projected_permutation()
        && structured.loop_sizes(shapes()).is_some_and(|counts| counts.iter().enumerate().all(runs))
}
