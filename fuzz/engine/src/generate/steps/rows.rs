//! The rarer ways to touch a row of memory, to rearrange it once it is a vector, and to update one element.

use shakedown_core::Shape;
use shakedown_core::affine::{AffineExpr, AffineMap};
use shakedown_core::types::MemRefType;
use shakedown_core::{Attr, AttrData, NewOp, OpKind, Type, Value};

use super::scalars::number_bits;
use crate::generate::form::Carrier;
use crate::generate::generator::{Emit, Generator, Step, op};

impl Generator<'_> {
    /// Reads or writes some lanes of the first row of a buffer, or scatters them over a tensor's.
    pub fn masked_row(&mut self) -> Step {
        use OpKind::*;
        let item = self.destination(|this, form| {
            this.is_numeric(form) && !this.sizes(form).is_empty() && !this.has_layout(form.ty)
        })?;
        let (rank, element) = (self.sizes(item.form).len(), self.element(item.form));
        let lanes = self.sizes(item.form)[rank - 1];
        let kinds = [
            VectorScatter,
            VectorMaskedload,
            VectorExpandload,
            VectorMaskedstore,
            VectorCompressstore,
            AffineVectorLoad,
            AffineVectorStore,
        ];
        let kind = self.choose_kind(if self.cx.is_tensor(item.form.ty) { &kinds[..1] } else { &kinds })?;
        let (origin, ty) = (vec![self.index(0); rank], self.vector_type(&[lanes], element));
        let row = self.constant_vector(&[lanes], element);
        let bits: Vec<u128> = (0..lanes).map(|_| self.draw.flip().into()).collect();
        let mask = self.listed_vector(Type::I1, bits)?;
        let access = op(kind).operand(item.value);
        let load = match kind {
            VectorMaskedload | VectorExpandload => access.operands(origin).operand(mask).operand(row),
            AffineVectorLoad => access.attr("map", self.origin_map(rank)),
            _ => {
                let store = match kind {
                    AffineVectorStore => {
                        op(kind).operand(row).operand(item.value).attr("map", self.origin_map(rank))
                    }
                    VectorScatter => {
                        let places = self.listed_vector(Type::I32, (0..lanes as u128).rev().collect())?;
                        access.operands(origin).operand(places).operand(mask).operand(row)
                    }
                    _ => access.operands(origin).operand(mask).operand(row),
                };
                self.emit_update(store, item);
                return Some(());
            }
        };
        let loaded = load.value(self, ty);
        self.reduce_to_scalar(loaded)
    }

    /// Sees all of a buffer as one vector, or hints that an element is wanted soon.
    pub fn whole_or_hint(&mut self) -> Step {
        let buffer = self.pick_shaped(Carrier::Buffer, |this, form| {
            this.is_numeric(form) && this.sizes(form).len() == 1 && this.exact(form).ty == form.ty
        })?;
        let kind =
            self.choose_kind(&[OpKind::MemRefPrefetch, OpKind::AffinePrefetch, OpKind::VectorTypeCast])?;
        let new = op(kind).operand(buffer.value);
        let hint = match kind {
            OpKind::MemRefPrefetch => new.operand(self.index(0)),
            OpKind::AffinePrefetch => new.attr("map", self.origin_map(1)),
            _ => {
                let ty = self.vector_type(self.sizes(buffer.form), self.element(buffer.form));
                let space = self.cx.as_memref(buffer.form.ty)?.space;
                let memref = MemRefType { shape: Some(Shape::new()), element: ty, layout: None, space };
                let whole = new.value(self, self.cx.memref_from(memref).ok()?);
                let loaded = op(OpKind::MemRefLoad).operand(whole).value(self, ty);
                return self.reduce_to_scalar(loaded);
            }
        };
        let hint =
            hint.attr("isWrite", self.cx.bool_attr(false)).attr("isDataCache", self.cx.bool_attr(true));
        hint.attr("localityHint", self.cx.integer_attr(self.draw.within(0..=3), Type::I32)).emit(self);
        Some(())
    }

    pub fn atomic_region(&mut self) -> Step {
        let target = self.pick_shaped(Carrier::Buffer, |this, form| {
            this.is_numeric(form) && !form.is_read_only && this.element(form) != Type::INDEX
        })?;
        let element = self.element(target.form);
        let (step, indices) = (self.scalar(element), self.indices_into(target.form));
        let body = self
            .region(1, &[element], |this, old| op(OpKind::MemRefAtomicYield).operand(this.sum(old[0], step)));
        // What it gives is left unused: the documentation and the lowering differ on whether that is the old value.
        op(OpKind::MemRefGenericAtomicRmw)
            .operand(target.value)
            .operands(indices)
            .region(body)
            .value(self, element);
        Some(())
    }

    /// One of the ops on vectors whose attributes must fit their types.
    pub fn rearranged_lanes(&mut self) -> Step {
        use OpKind::*;
        let kind = self.choose_kind(&[
            VectorBitcast,
            VectorContract,
            VectorDeinterleave,
            VectorExtractStridedSlice,
            VectorFromElements,
            VectorInsertStridedSlice,
            VectorInterleave,
            VectorMultiReduction,
            VectorOuterproduct,
            VectorScan,
            VectorShapeCast,
            VectorShuffle,
            VectorToElements,
            VectorTranspose,
        ])?;
        let (cx, element) = (self.cx, Type::I32);
        let (pair, grid) = (self.constant_vector(&[2], element), self.constant_vector(&[2, 2], element));
        let numbers = |number: i64, count| cx.array_attr(vec![cx.integer_attr(number, Type::I64); count]);
        let (new, add) = (op(kind), cx.dialect_attr("vector.kind", "add"));
        let (new, shape): (NewOp, &[i64]) = match kind {
            VectorBitcast | VectorShapeCast => {
                (new.operand(grid), if kind == VectorBitcast { &[2, 2] } else { &[4] })
            }
            VectorContract => {
                let map = |results| cx.map_attr(AffineMap { dims: 2, symbols: 0, results });
                let [row, column] = [0, 1].map(AffineExpr::Dim);
                let maps = [vec![row.clone(), column.clone()], vec![column], vec![row]].map(map);
                let iterators =
                    ["parallel", "reduction"].map(|name| cx.dialect_attr("vector.iterator_type", name));
                let new = new.operands([grid, pair, pair]).attr("indexing_maps", cx.array_attr(maps));
                (new.attr("iterator_types", cx.array_attr(iterators)), &[2])
            }
            VectorDeinterleave => (new.operand(pair).result(self.vector_type(&[1], element)), &[1]),
            VectorExtractStridedSlice => {
                let new = new.operand(grid).attr("offsets", numbers(1, 1)).attr("sizes", numbers(1, 1));
                (new.attr("strides", numbers(1, 1)), &[1, 2])
            }
            VectorFromElements => (new.operands([self.scalar(element), self.scalar(element)]), &[2]),
            VectorInsertStridedSlice => (
                new.operands([pair, grid]).attr("offsets", numbers(0, 2)).attr("strides", numbers(1, 1)),
                &[2, 2],
            ),
            VectorInterleave => (new.operands([pair, pair]), &[4]),
            VectorMultiReduction => (
                new.operands([grid, pair]).attr("kind", add).attr("reduction_dims", self.integer_list([1])),
                &[2],
            ),
            VectorOuterproduct => (new.operands([pair, pair]), &[2, 2]),
            VectorScan => {
                let new = new
                    .operands([grid, pair])
                    .attr("kind", add)
                    .attr("inclusive", cx.bool_attr(self.draw.flip()));
                let new = new.attr("reduction_dim", cx.integer_attr(1, Type::I64));
                (new.result(self.vector_type(&[2, 2], element)), &[2])
            }
            VectorShuffle => (new.operands([pair, pair]).attr("mask", self.integer_list([3, 0, 1])), &[3]),
            VectorTranspose => (new.operand(grid).attr("permutation", self.integer_list([1, 0])), &[2, 2]),
            _ => {
                new.operand(pair).keep_all(self, &[self.form(element, &[]); 2]);
                return Some(());
            }
        };
        let value = new.value(self, self.vector_type(shape, element));
        self.reduce_to_scalar(value)
    }

    pub fn complex_constant(&mut self) -> Step {
        let parts = [(); 2].map(|()| {
            let bits = number_bits(self.next_number(), Type::F32);
            self.cx.intern_attr(AttrData::Float { bits, ty: Type::F32 })
        });
        let form = self.form(self.cx.complex_type(Type::F32).ok()?, &[]);
        op(OpKind::ComplexConstant).attr("value", self.cx.array_attr(parts)).keep(self, form);
        Some(())
    }

    /// A map with no inputs that gives the first element's indices.
    pub(super) fn origin_map(&self, rank: usize) -> Attr {
        self.cx.map_attr(AffineMap { dims: 0, symbols: 0, results: vec![AffineExpr::Constant(0); rank] })
    }

    fn constant_vector(&mut self, shape: &[i64], element: Type) -> Value {
        let ty = self.vector_type(shape, element);
        op(OpKind::ArithConstant).attr("value", self.dense_elements(ty)).value(self, ty)
    }

    fn listed_vector(&mut self, element: Type, bits: Vec<u128>) -> Option<Value> {
        let ty = self.vector_type(&[bits.len() as i64], element);
        Some(
            op(OpKind::ArithConstant)
                .attr("value", self.cx.dense_attr_from_bits(ty, bits).ok()?)
                .value(self, ty),
        )
    }
}
