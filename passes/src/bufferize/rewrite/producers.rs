//! Rewrites the ops whose result is a new buffer.

use shakedown_core::dialects::arith::IntegerPredicate;
use shakedown_core::ir::{MixedList, Values};
use shakedown_core::{
    Block, Builder, Code, Diagnostic, Mixed, NewOp, Op, OpKind, Point, Result, Shape, Slice, Traits, Type,
    Use, Value,
};

use super::Rewriter;
use crate::bufferize::buffers::Buffers;

impl Rewriter<'_> {
    pub(super) fn produce(&mut self, op: Op) -> Result<()> {
        let ty = self.buffer_type(self.result(op)?)?;
        let buffer = match self.ir.kind(op) {
            OpKind::TensorPad => self.pad(op, ty)?,
            OpKind::TensorConcat => self.concat(op, ty)?,
            OpKind::TensorFromElements => self.store_elements(op, ty),
            OpKind::BufferizationAllocTensor if let Some(index) = self.ir.group_range(op, "copy").next() => {
                let source = self.source(Use { op, index })?;
                let mut emit = self.before(op);
                let buffer = emit.allocate_like(source, ty)?;
                emit.copy(source, buffer);
                buffer
            }
            // It has no sizes to allocate by, and needs none.
            _ if self.ir.shape(ty).is_none() && !self.ir.is_used(self.result(op)?) => {
                self.ir.erase(op);
                return Ok(());
            }
            _ => self.allocate_and_fill(op, ty)?,
        };
        if self.ir.kind(op) == OpKind::BufferizationAllocTensor {
            self.made.promised.insert(buffer);
        }
        self.disposable.extend(self.ir.defining_op(buffer));
        self.replace_op(op, buffer);
        Ok(())
    }

    /// An op whose operands, after the element of a splat, are its dynamic sizes.
    fn allocate_and_fill(&mut self, op: Op, ty: Type) -> Result<Value> {
        let (kind, operands) = (self.ir.kind(op), Values::from_slice(self.ir.operands(op)));
        let (element, dynamic_sizes) = operands.split_at(usize::from(kind == OpKind::TensorSplat));
        let shape = self.ir.shape(ty).ok_or_else(|| {
            Diagnostic::refusal(Code::UnrankedAllocation, "cannot allocate an unranked tensor")
        })?;
        let sizes = Mixed::merge(shape, dynamic_sizes);
        let body = self.ir.body(op);
        let mut emit = self.before(op);
        let buffer = emit.allocate(ty, &sizes);
        match (element.first(), body) {
            (Some(&element), _) => fill(&mut emit.b, buffer, |_| element),
            (None, Some(body)) => fill(&mut emit.b, buffer, |b| {
                let indices = loop_indices(b, sizes.len());
                inline_body(b, body, &indices)
            }),
            (None, None) => {}
        }
        Ok(buffer)
    }

    fn store_elements(&mut self, op: Op, ty: Type) -> Value {
        let shape = Shape::from_slice(self.ir.shape(ty).unwrap_or_default());
        let elements = self.ir.operands(op).to_vec();
        let mut emit = self.before(op);
        let buffer = emit.allocate(ty, &[]);
        let longest = if elements.is_empty() { 0 } else { shape.iter().copied().max().unwrap_or(0) };
        let constants: Vec<Value> = (0..longest).map(|number| emit.b.index(number)).collect();
        for (mut position, element) in elements.into_iter().enumerate() {
            let mut indices = Values::new();
            for &size in shape.iter().rev() {
                indices.insert(0, constants[position % size as usize]);
                position /= size as usize;
            }
            emit.b.add(NewOp::new(OpKind::MemRefStore).operand(element).operand(buffer).operands(indices));
        }
        buffer
    }

    fn pad(&mut self, op: Op, ty: Type) -> Result<Value> {
        let source = self.source(Use { op, index: 0 })?;
        let (low, high) = (self.ir.mixed(op, "low", "static_low"), self.ir.mixed(op, "high", "static_high"));
        if low.iter().chain(&high).any(|amount| matches!(amount, Mixed::Static(..0))) {
            return Err(Diagnostic::refusal(
                Code::NegativePadding,
                "has negative padding, which has no defined meaning",
            ));
        }
        let body = self.ir.body(op).ok_or_else(|| Diagnostic::unplaced("has no body"))?;
        let mut emit = self.before(op);
        let inner_sizes = emit.sizes(source);
        let mut sizes = inner_sizes.clone();
        for dim in emit.b.ir.dynamic_dims(ty).collect::<Vec<_>>() {
            let end = emit.add(low[dim], inner_sizes[dim]);
            sizes[dim] = emit.add(end, high[dim]);
        }
        let buffer = emit.allocate(ty, &sizes);
        let inner = unit_stride(low, inner_sizes);
        fill(&mut emit.b, buffer, |b| padding(b, body, &inner));
        let part = emit.subview(buffer, &inner, source)?;
        emit.copy(source, part);
        self.made.assemblies.insert(buffer, vec![part]);
        Ok(buffer)
    }

    fn concat(&mut self, op: Op, ty: Type) -> Result<Value> {
        let axis = self.ir.integer(op, "dim").and_then(|dim| usize::try_from(dim).ok()).unwrap_or(0);
        let sources = (0..self.ir.operands(op).len())
            .map(|index| self.source(Use { op, index }))
            .collect::<Result<Vec<_>>>()?;
        let mut emit = self.before(op);
        let (mut parts, mut end) = (Vec::new(), Mixed::Static(0));
        for &source in &sources {
            let sizes = emit.sizes(source);
            let offsets =
                (0..sizes.len()).map(|dim| if dim == axis { end } else { Mixed::Static(0) }).collect();
            end = emit.add(end, sizes[axis]);
            parts.push(unit_stride(offsets, sizes));
        }
        let mut sizes = parts.first().map(|part| part.sizes.clone()).unwrap_or_default();
        sizes[axis] = end;
        let buffer = emit.allocate(ty, &sizes);
        let mut views = Vec::new();
        for (source, slice) in sources.into_iter().zip(parts) {
            let part = emit.subview(buffer, &slice, source)?;
            emit.copy(source, part);
            views.push(part);
        }
        self.made.assemblies.insert(buffer, views);
        Ok(buffer)
    }
}

pub(super) fn unit_stride(offsets: MixedList, sizes: MixedList) -> Slice {
    Slice { strides: sizes.iter().map(|_| Mixed::Static(1)).collect(), offsets, sizes }
}

/// Sets each element of `buffer` to what `element` emits.
pub(super) fn fill(b: &mut Builder, buffer: Value, element: impl FnOnce(&mut Builder) -> Value) {
    let (region, block) = b.ir.new_region_with_block([b.ir.element_or_self(b.ir.type_of(buffer))]);
    b.add(NewOp::new(OpKind::LinalgMap).operands(None::<Value>).operand(buffer).region(region));
    let mut body = b.at_end(block);
    let element = element(&mut body);
    body.add(NewOp::new(OpKind::LinalgYield).operand(element));
}

fn loop_indices(b: &mut Builder, rank: usize) -> Values {
    let index = |dim| {
        b.value(NewOp::new(OpKind::LinalgIndex).attr("dim", b.ir.integer_attr(dim, Type::I64)), Type::INDEX)
    };
    (0..rank as i64).map(index).collect()
}

/// Moves the ops of `body` here, with `indices` for its arguments, and returns the element that it yields.
fn inline_body(b: &mut Builder, body: Block, indices: &[Value]) -> Value {
    for (argument, &index) in b.ir.arguments(body).to_vec().into_iter().zip(indices) {
        b.ir.replace_all_uses(argument, index);
    }
    loop {
        match b.ir.first_op(body) {
            Some(op) if b.ir.next_op(op).is_some() => b.insert(op),
            last => return b.ir.operands(last.unwrap_or(b.ir.root()))[0],
        }
    }
}

/// The element that the body of a pad gives. A body that does anything runs only outside `inner`.
fn padding(b: &mut Builder, body: Block, inner: &Slice) -> Value {
    let indices = loop_indices(b, inner.sizes.len());
    let is_inert = |op| b.ir.has_trait(op, Traits::CONSTANT) || b.ir.has_trait(op, Traits::TERMINATOR);
    let old = b.ir.point_block(b.point).and_then(|block| b.ir.arguments(block).first().copied());
    let Some(old) = old.filter(|_| !b.ir.ops(body).all(is_inert)) else {
        return inline_body(b, body, &indices);
    };

    let mut is_inside = b.boolean(true);
    for ((&index, &start), &size) in indices.iter().zip(&inner.offsets).zip(&inner.sizes) {
        let end = Buffers { b: Builder::new(b.ir, b.point, b.loc), alignment: None }.add(start, size);
        for (predicate, bound) in
            [(IntegerPredicate::SignedAtLeast, start), (IntegerPredicate::SignedLess, end)]
        {
            let bound = b.materialize(bound);
            let holds = b.compare(predicate, index, bound);
            is_inside = b.binary(OpKind::ArithAndi, is_inside, holds);
        }
    }
    let ((inside, keep), (outside, compute)) =
        (b.ir.new_region_with_block([]), b.ir.new_region_with_block([]));
    b.at_end(keep).add(NewOp::new(OpKind::ScfYield).operand(old));
    let mut compute = Builder::new(b.ir, Point::End(compute), b.loc);
    let element = inline_body(&mut compute, body, &indices);
    compute.add(NewOp::new(OpKind::ScfYield).operand(element));
    b.value(NewOp::new(OpKind::ScfIf).operand(is_inside).region(inside).region(outside), b.ir.type_of(old))
}
