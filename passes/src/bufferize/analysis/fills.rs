//! Finds the copies of tensors that have one value in every element. Filling the new buffer reads no memory, and
//! lets the old buffer end sooner.

use shakedown_core::dialects::linalg::{Structured, is_structured};
use shakedown_core::{Attr, AttrData, Ir, Op, OpKind, Type, Value};

use super::Action;
use super::coalesce::Coalescer;

/// Only spares a copy, so a short look is enough.
const MAX_VIEWS: usize = 8;

/// The value of every element of a tensor.
#[derive(Clone, Copy)]
pub enum Fill {
    Scalar(Value),
    Constant(Attr),
}

impl Coalescer<'_> {
    pub fn find_fills(&mut self) {
        let (ir, scope, edges) = (self.ir, self.program.scope, &self.graph.edges);
        if self.copies_before_write || self.plan.copies.is_empty() {
            return;
        }
        // What lowers a function with no linalg op may have no pass for one.
        let has_linalg =
            edges.values().any(|edge| scope.converts(edge.at.op) && is_structured(ir.kind(edge.at.op)));
        for at in edges.values().map(|edge| edge.at) {
            if self.plan.copies.get(&at).is_some_and(|decision| decision.action == Action::Copy)
                && let Some(source) = producer(ir, ir.used_value(at)).filter(|&op| scope.converts(op))
                && let Some(fill) =
                    fill_of(ir, source).filter(|_| has_linalg || ir.kind(source) == OpKind::TensorSplat)
            {
                self.plan.fills.insert(at, fill);
            }
        }
    }
}

/// The op that made the elements of a ranked `tensor`, seen through views.
fn producer(ir: &Ir, tensor: Value) -> Option<Op> {
    use OpKind::{TensorCast, TensorCollapseShape, TensorExpandShape, TensorExtractSlice};
    ir.rank(ir.type_of(tensor))?;
    let viewed = |&op: &Op| match ir.kind(op) {
        TensorCast | TensorCollapseShape | TensorExpandShape | TensorExtractSlice => {
            ir.defining_op(ir.operands(op)[0])
        }
        _ => None,
    };
    std::iter::successors(ir.defining_op(tensor), viewed).take(MAX_VIEWS).last()
}

fn fill_of(ir: &Ir, op: Op) -> Option<Fill> {
    let &[result] = ir.results(op) else { return None };
    let element = ir.element_type(ir.type_of(result))?;
    if !(ir.is_float(element) || ir.is_signless_integer(element) || element == Type::INDEX) {
        return None;
    }
    match ir.kind(op) {
        OpKind::ArithConstant => constant_element(ir, ir.attr(op, "value")?, element).map(Fill::Constant),
        OpKind::TensorSplat => Some(Fill::Scalar(ir.operands(op)[0])),
        _ => yielded_scalar(ir, op).filter(|&scalar| ir.type_of(scalar) == element).map(Fill::Scalar),
    }
}

fn constant_element(ir: &Ir, value: Attr, ty: Type) -> Option<Attr> {
    let bits = ir.as_dense(value).filter(|dense| dense.is_splat())?.element_bits(0)?;
    Some(if ir.is_float(ty) {
        ir.intern_attr(AttrData::Float { bits, ty })
    } else {
        ir.integer_attr(bits as i128, ty)
    })
}

/// What a structured op puts in every element of its output, if its body does nothing but yield it.
fn yielded_scalar(ir: &Ir, op: Op) -> Option<Value> {
    let (structured, body) = (Structured::of(ir, op)?, ir.body(op)?);
    let exit = ir.first_op(body).filter(|&first| ir.next_op(first).is_none())?;
    let &[yielded] = ir.operands(exit) else { return None };
    if !structured.indexing_maps.last()?.is_permutation() || ir.kind(ir.parent_op(op)?) == OpKind::VectorMask
    {
        return None;
    }
    let is_argument = ir.defining_block(yielded) == Some(body);
    if is_argument { ir.operands(op).get(ir.position(yielded)).copied() } else { Some(yielded) }
}
