//! Emits the small things that every rewrite needs: sizes, allocations, copies and casts.

use shakedown_core::dialects::linalg::NewStructured;
use shakedown_core::dialects::memref::layout_symbol_count;
use shakedown_core::ir::MixedList;
use shakedown_core::types::Strided;
use shakedown_core::{
    Attr, Builder, Code, DYNAMIC, Diagnostic, Mixed, NewOp, OpKind, Result, Slice, Type, Value,
};

use super::analysis::Fill;
use super::types;

/// A builder that knows how new buffers are aligned.
pub struct Buffers<'ir> {
    pub b: Builder<'ir>,
    pub alignment: Option<Attr>,
}

impl Buffers<'_> {
    pub fn sizes(&mut self, buffer: Value) -> MixedList {
        let shape: shakedown_core::Shape =
            self.b.ir.shape(self.b.ir.type_of(buffer)).unwrap_or_default().into();
        // Asking an allocation for its operands, not its sizes, lets an unused one go.
        if let Some(allocation) = self.b.ir.defined_by(buffer, OpKind::MemRefAlloc) {
            return Mixed::merge(&shape, self.b.ir.group(allocation, "dynamicSizes"));
        }
        let size = |(&size, dim): (&i64, i64)| match size {
            DYNAMIC => {
                let dim = self.b.index(dim);
                Mixed::Dynamic(self.dim(buffer, dim))
            }
            _ => Mixed::Static(size),
        };
        shape.iter().zip(0..).map(size).collect()
    }

    pub fn add(&mut self, left: Mixed, right: Mixed) -> Mixed {
        match (left, right) {
            (Mixed::Static(0), other) | (other, Mixed::Static(0)) => other,
            (Mixed::Static(a), Mixed::Static(b)) if let Some(sum) = a.checked_add(b) => Mixed::Static(sum),
            _ => {
                let (left, right) = (self.b.materialize(left), self.b.materialize(right));
                Mixed::Dynamic(self.b.binary(OpKind::ArithAddi, left, right))
            }
        }
    }

    /// A buffer of the ranked type `ty`, with one entry in `sizes` for each dimension.
    pub fn allocate(&mut self, ty: Type, sizes: &[Mixed]) -> Value {
        let dynamic: MixedList =
            self.b.ir.dynamic_dims(ty).filter_map(|dim| sizes.get(dim).copied()).collect();
        let operands: shakedown_core::ir::Values =
            dynamic.into_iter().map(|size| self.b.materialize(size)).collect();
        self.b.value(NewOp::new(OpKind::MemRefAlloc).operands(operands).attr("alignment", self.alignment), ty)
    }

    /// A new buffer of type `ty` with the sizes of `model`.
    pub fn allocate_like(&mut self, model: Value, ty: Type) -> Result<Value> {
        if self.b.ir.rank(ty).is_none() {
            return self.allocate_unranked(model, ty);
        }
        let sizes = if self.b.ir.has_static_shape(ty) { MixedList::new() } else { self.sizes(model) };
        Ok(self.allocate(ty, &sizes))
    }

    pub fn copy(&mut self, from: Value, to: Value) {
        if from != to {
            self.b.add(NewOp::new(OpKind::MemRefCopy).operand(from).operand(to));
        }
    }

    /// A contiguous buffer like `buffer`, with its contents if `keeps_contents`.
    pub fn duplicate(&mut self, buffer: Value, keeps_contents: bool) -> Result<Value> {
        let new = self.allocate_like(buffer, types::contiguous(self.b.ir, self.b.ir.type_of(buffer))?)?;
        if keeps_contents {
            self.copy(buffer, new);
        }
        Ok(new)
    }

    /// A contiguous buffer like `buffer`, with `fill` in every element.
    pub fn filled_like(&mut self, buffer: Value, fill: Fill) -> Result<Value> {
        let new = self.duplicate(buffer, false)?;
        let element = match fill {
            Fill::Scalar(element) => element,
            Fill::Constant(value) => {
                let ty = self.b.ir.element_or_self(self.b.ir.type_of(new));
                self.b.value(NewOp::new(OpKind::ArithConstant).attr("value", value), ty)
            }
        };
        NewStructured { kind: OpKind::LinalgFill, inputs: &[element], outputs: &[new], attrs: &[] }
            .build(&mut self.b)?;
        Ok(new)
    }

    pub fn cast(&mut self, buffer: Value, ty: Type) -> Value {
        if self.b.ir.type_of(buffer) == ty {
            buffer
        } else {
            self.b.value(NewOp::new(OpKind::MemRefCast).operand(buffer), ty)
        }
    }

    /// `buffer` as a `ty`: by a cast where that is surely right, and otherwise by a copy.
    pub fn coerce(&mut self, buffer: Value, ty: Type, keeps_contents: bool) -> Result<Value> {
        let from = self.b.ir.type_of(buffer);
        if from == ty || types::is_safe_cast(self.b.ir, from, ty) {
            return Ok(self.cast(buffer, ty));
        }
        let new = self.allocate_like(buffer, self.allocatable(ty)?)?;
        if keeps_contents {
            self.copy(buffer, new);
        }
        Ok(self.cast(new, ty))
    }

    /// The view of `buffer` that `slice` names, with the shape of `like`.
    pub fn subview(&mut self, buffer: Value, slice: &Slice, like: Value) -> Result<Value> {
        let (mut slice, extents) =
            (slice.clone(), self.b.ir.shape(self.b.ir.type_of(buffer)).map(<[_]>::to_vec));
        for (dim, extent) in extents.into_iter().flatten().enumerate() {
            // The verifier takes no static offset at the end of a buffer, even for an empty part.
            let length = slice.sizes[dim].or_dynamic().max(1);
            if let Mixed::Static(offset) = slice.offsets[dim]
                && extent != DYNAMIC
                && offset.saturating_add(length) > extent
            {
                slice.offsets[dim] = Mixed::Dynamic(self.b.index(offset));
            }
        }
        let ir = &*self.b.ir;
        let shape = ir.shape(ir.type_of(like)).unwrap_or_default();
        let ty = shakedown_core::dialects::memref::subview_type(ir, ir.type_of(buffer), &slice, shape)?;
        Ok(self.subview_as(buffer, &slice, ty))
    }

    pub fn subview_as(&mut self, buffer: Value, slice: &Slice, ty: Type) -> Value {
        let slice = slice.for_subview(self.b.ir, self.b.ir.type_of(buffer), ty);
        self.b.value(NewOp::new(OpKind::MemRefSubview).operand(buffer).slice(self.b.ir, &slice), ty)
    }

    fn dim(&mut self, buffer: Value, dim: Value) -> Value {
        self.b.value(NewOp::new(OpKind::MemRefDim).operand(buffer).operand(dim), Type::INDEX)
    }

    /// A type that can be allocated from sizes alone, and that is safely cast to `ty`.
    fn allocatable(&self, ty: Type) -> Result<Type> {
        let ir = &*self.b.ir;
        let at_start = |layout: Strided| Strided {
            offset: if layout.offset == DYNAMIC { 0 } else { layout.offset },
            ..layout
        };
        let candidates =
            [types::contiguous(ir, ty)?, ty, ir.with_layout(ty, ir.strided_layout(ty).map(at_start))?];
        let runs_backwards = |new| {
            ir.strided_layout(new)
                .is_some_and(|layout| layout.numbers().any(|number| number < 0 && number != DYNAMIC))
        };
        let holds_all =
            |new| layout_symbol_count(ir, new) == 0 && !runs_backwards(new) && !types::has_overlap(ir, new);
        let fits = |&new: &Type| holds_all(new) && (new == ty || types::is_safe_cast(ir, new, ty));
        let error = || {
            Diagnostic::refusal(
                Code::UnallocatableLayout,
                format!(
                    "needs a copy of type '{}', and a buffer with that layout cannot be allocated",
                    ir.show_type(ty)
                ),
            )
        };
        candidates.into_iter().find(fits).ok_or_else(error)
    }

    /// Allocates the elements flat, and gives them the shape of `model` at run time.
    fn allocate_unranked(&mut self, model: Value, ty: Type) -> Result<Value> {
        let rank = self.b.value(NewOp::new(OpKind::MemRefRank).operand(model), Type::INDEX);
        let shape = self.allocate(self.b.ir.memref_type(&[DYNAMIC], Type::INDEX)?, &[Mixed::Dynamic(rank)]);
        let (zero, one) = (self.b.index(0), self.b.index(1));
        let (region, block) = self.b.ir.new_region_with_block([]);
        let (dim, product) =
            (self.b.ir.add_argument(block, Type::INDEX), self.b.ir.add_argument(block, Type::INDEX));
        let mut body = Buffers { b: self.b.at_end(block), alignment: None };
        let size = body.dim(model, dim);
        body.b.add(NewOp::new(OpKind::MemRefStore).operand(size).operand(shape).operand(dim));
        let product = body.b.binary(OpKind::ArithMuli, product, size);
        body.b.add(NewOp::new(OpKind::ScfYield).operand(product));
        let count =
            NewOp::new(OpKind::ScfFor).operand(zero).operand(rank).operand(one).operand(one).region(region);
        let count = self.b.value(count, Type::INDEX);

        let ir = &*self.b.ir;
        let flat = types::buffer_type(
            ir,
            ir.memref_type(&[DYNAMIC], ir.element_or_self(ty))?,
            None,
            types::space_of(ir, ty),
        )?;
        let flat = self.allocate(flat, &[Mixed::Dynamic(count)]);
        Ok(self.b.value(NewOp::new(OpKind::MemRefReshape).operand(flat).operand(shape), ty))
    }
}
