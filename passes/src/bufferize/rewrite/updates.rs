//! Rewrites the ops that view, read or update an existing buffer.

use shakedown_core::{DYNAMIC, Mixed, NewOp, Op, OpKind, Result, Traits, Type, Use, Value};

use super::Rewriter;
use crate::bufferize::scope::destination;
use crate::bufferize::types;

impl Rewriter<'_> {
    /// An op that does on buffers what it did on tensors, and whose tensor results are its destinations.
    pub(super) fn update(&mut self, op: Op) -> Result<()> {
        use OpKind::*;
        for index in 0..self.ir.operands(op).len() {
            let buffer = self.operand(Use { op, index })?;
            self.ir.set_operand(op, index, buffer);
        }
        let updated = |&result: &Value| Some((result, self.ir.used_value(destination(self.ir, result)?)));
        let updated: smallvec::SmallVec<[(Value, Value); 2]> =
            self.ir.results(op).iter().filter_map(updated).collect();
        for &(result, buffer) in &updated {
            self.replace(result, buffer);
        }
        if !updated.is_empty() {
            self.ir.retain_results(op, |_| false);
        }
        match self.ir.kind(op) {
            ArithIndexCast => self.retype_results(op)?,
            TensorDim => self.ir.set_kind(op, MemRefDim),
            TensorRank => self.ir.set_kind(op, MemRefRank),
            TensorExtract => self.ir.set_kind(op, MemRefLoad),
            TensorInsert => self.ir.set_kind(op, MemRefStore),
            BufferizationDeallocTensor if self.plan.dropped_frees.contains(&op) => self.ir.erase(op),
            BufferizationDeallocTensor => self.ir.set_kind(op, MemRefDealloc),
            BufferizationMaterializeInDestination => {
                if let &[source, target] = self.ir.operands(op)
                    && self.has_defined_source(op)
                {
                    self.before(op).copy(source, target);
                }
                self.ir.erase(op);
            }
            _ => {}
        }
        Ok(())
    }

    /// Undefined contents need no copying, and their buffer may well overlap the target.
    fn has_defined_source(&self, op: Op) -> bool {
        !self.plan.unread.contains(&Use { op, index: 0 })
    }

    /// Whether `op` would do nothing but fill new buffers that nobody reads.
    pub(super) fn is_pointless(&self, op: Op) -> bool {
        let ir = &*self.ir;
        let is_lost = |&result: &Value| {
            !ir.is_used(result)
                && destination(ir, result).is_some_and(|at| self.plan.copies.contains_key(&at))
        };
        let is_inert =
            |inner: Op| ir.has_trait(inner, Traits::PURE) || ir.has_trait(inner, Traits::TERMINATOR);
        !ir.results(op).is_empty()
            && ir.results(op).iter().all(is_lost)
            && ir.walk(op).into_iter().skip(1).all(is_inert)
    }

    pub(super) fn view(&mut self, op: Op) -> Result<()> {
        let (at, result) = (Use { op, index: 0 }, self.result(op)?);
        let tensor = self.ir.type_of(result);
        let action = self.plan.copies.get(&at).map(|decision| decision.action);
        let result_action = action.filter(|_| types::copies_its_result(self.ir, op, tensor));
        let mut source = if result_action.is_some() { self.source(at)? } else { self.operand(at)? };
        let source_type = self.ir.type_of(source);
        let ty = match types::view_type(self.ir, self.plan, op, source_type, tensor) {
            Some(ty) => ty,
            None => {
                match self.plan.views_of_slices.get(&op) {
                    Some(&extraction) => _ = self.moved_slices.insert(extraction),
                    None => self.has_copied_for_layout = true,
                }
                let is_read = !self.plan.unread.contains(&at);
                source = self.before(op).duplicate(source, is_read)?;
                types::view_of_copy_type(self.ir, self.plan, op, source_type, tensor)?
            }
        };
        let mut view = self.emit_view(op, source, ty)?;
        self.disposable.extend(self.ir.defining_op(view).filter(|_| view != source));
        if let Some(action) = result_action {
            view = self.own_buffer(at, view, action)?;
        }
        self.replace_op(op, view);
        Ok(())
    }

    pub(super) fn insert_slice(&mut self, op: Op) -> Result<()> {
        let source = self.source(Use { op, index: 0 })?;
        let at = Use { op, index: 1 };
        let whole = match self.ir.results(op).first() {
            Some(&result) => self.operand_as(at, self.buffer_type(result)?)?,
            None => self.source(at)?,
        };
        let is_in_place = !self.has_copied_for_layout
            && self
                .plan
                .idle_insertions
                .get(&op)
                .is_some_and(|extraction| !self.moved_slices.contains(extraction));
        // A buffer fits into itself in just one way, but for backwards.
        let is_itself =
            || source == whole && self.ir.integers(op, "static_strides").iter().all(|&stride| stride == 1);
        if !is_in_place && !is_itself() && self.has_defined_source(op) {
            let slice = self.ir.slice(op);
            let mut emit = self.before(op);
            let part = emit.subview(whole, &slice, source)?;
            emit.copy(source, part);
        }
        self.replace_op(op, whole);
        Ok(())
    }

    /// The memref op that has the operands and attributes of the tensor op `op`.
    fn emit_view(&mut self, op: Op, source: Value, ty: Type) -> Result<Value> {
        let kind = match self.ir.kind(op) {
            OpKind::TensorExtractSlice => OpKind::MemRefSubview,
            OpKind::TensorExpandShape => return Ok(self.emit_expansion(op, source, ty)),
            OpKind::TensorCollapseShape => OpKind::MemRefCollapseShape,
            OpKind::TensorReshape => OpKind::MemRefReshape,
            _ => return Ok(self.before(op).cast(source, ty)),
        };
        let mut operands = shakedown_core::ir::Values::from_slice(&[source]);
        for index in 1..self.ir.operands(op).len() {
            operands.push(self.source(Use { op, index })?);
        }
        let view = self.before(op).b.add(NewOp::new(kind).operands(operands));
        self.ir.set_attrs(view, self.ir.attrs(op).into());
        if kind == OpKind::MemRefSubview {
            let slice = self.ir.slice(view);
            if slice.for_subview(self.ir, self.ir.type_of(source), ty).strides != slice.strides {
                self.ir.erase(view);
                return Ok(self.before(op).subview_as(source, &slice, ty));
            }
        }
        Ok(self.ir.add_result(view, ty))
    }

    /// A memref must state each size that its type has. A tensor may give an operand there, or another number.
    fn emit_expansion(&mut self, op: Op, source: Value, ty: Type) -> Value {
        let mut sizes = self.ir.mixed(op, "output_shape", "static_output_shape");
        for (size, &known) in sizes.iter_mut().zip(self.ir.shape(ty).unwrap_or_default()) {
            if known != DYNAMIC {
                *size = Mixed::Static(known);
            }
        }
        let operands = sizes.iter().filter_map(|size| size.value());
        let view =
            self.before(op).b.add(NewOp::new(OpKind::MemRefExpandShape).operand(source).operands(operands));
        self.ir.set_attrs(view, self.ir.attrs(op).into());
        self.ir.set_attr(
            view,
            "static_output_shape",
            self.ir.dense_array_attr(Type::I64, Mixed::statics(&sizes)),
        );
        self.ir.add_result(view, ty)
    }
}
