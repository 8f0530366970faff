//! Attributes as run-time values, and the memory of globals. Each is made once, when first asked for.

use super::{Array, Datum, Machine, MemRef, Number, Origin, Run, Stop};
use crate::{Attr, AttrData, Op, OpKind, Type, TypeData};

/// A resource blob starts with its alignment.
const BLOB_HEADER_BYTES: usize = 4;

impl Machine<'_> {
    /// The value of an integer, float, dense or resource attribute.
    pub fn constant(&mut self, attr: Attr) -> Run<Datum> {
        let ir = self.ir;
        let (ty, bytes) = match ir.attr_data(attr) {
            AttrData::Integer { value, ty } => return Ok(Number::of(ir, *ty)?.from_integer(*value)),
            AttrData::Float { bits, .. } => return Ok(Datum::from_bits(*bits)),
            AttrData::Dense(dense) => (dense.ty(), dense.bytes()),
            AttrData::Resource { key, ty } => {
                let bytes = ir.resources.get(key).and_then(|blob| blob.get(BLOB_HEADER_BYTES..));
                (*ty, bytes.ok_or_else(|| Stop::unsupported("a resource whose bytes are left out"))?)
            }
            _ => return Err(Stop::unsupported("a constant of this kind")),
        };
        if let Some(known) = self.constants.get(&attr) {
            return Ok(known.clone());
        }
        let datum = Datum::from(self.decode_elements(ty, bytes)?);
        self.constants.insert(attr, datum.clone());
        Ok(datum)
    }

    /// A value of type `ty` of which nothing is defined but its static shape.
    pub fn undefined(&mut self, ty: Type) -> Run<Datum> {
        match self.ir.shape(ty).filter(|_| self.ir.has_static_shape(ty) && !self.ir.is_memref(ty)) {
            Some(shape) => Ok(self.filled(shape, Datum::Undefined)?.into()),
            None if self.ir.is_shaped(ty) => Err(Stop::unsupported("a buffer or a shape that is undefined")),
            None => Ok(Datum::Undefined),
        }
    }

    /// The memory of a `memref.global` or `ml_program.global`; rank 0 for one that holds no tensor.
    pub fn global(&mut self, global: Op) -> Run<MemRef> {
        let ir = self.ir;
        if ir.op_name(global) == "llvm.mlir.global" {
            return crate::dialects::foreign::llvm::global(self, global);
        }
        let ty = ir.attr(global, "type").and_then(|attr| ir.as_type(attr)).ok_or_else(Stop::malformed)?;
        let (initial, is_constant) = match ir.kind(global) {
            OpKind::MlProgramGlobal => (ir.attr(global, "value"), !ir.has_attr(global, "is_mutable")),
            _ => (ir.attr(global, "initial_value"), ir.has_attr(global, "constant")),
        };
        self.global_memory(global, ty, initial, is_constant)
    }

    /// The memory of any op that defines a global, given what that op says of it.
    pub fn global_memory(
        &mut self,
        global: Op,
        ty: Type,
        initial: Option<Attr>,
        is_constant: bool,
    ) -> Run<MemRef> {
        let ir = self.ir;
        if let Some(known) = self.memory.globals.get(&global) {
            return Ok(known.clone());
        }
        if ir.is_shaped(ty) && !ir.has_static_shape(ty) {
            return Err(Stop::unsupported("a global with no static shape"));
        }
        let memref = self.allocate(global, Origin::Global, ty, ir.shape(ty).unwrap_or_default())?;
        if let Some(initial) = initial.filter(|&initial| initial != Attr::UNIT) {
            let contents = self.constant(initial)?;
            self.atomically(|machine| match contents {
                Datum::Array(array) => machine.store_all(&memref, &array),
                scalar => machine.store(&memref, &[], scalar),
            })?;
        }
        if is_constant {
            self.make_read_only(memref.buffer);
        }
        self.memory.globals.insert(global, memref.clone());
        Ok(memref)
    }

    /// `bytes` holds one element for a splat.
    fn decode_elements(&mut self, ty: Type, bytes: &[u8]) -> Run<Array> {
        let (shape, element) = (self.ir.shape(ty).unwrap_or_default(), self.ir.element_or_self(ty));
        let size =
            self.ir.dense_element_size(element).ok_or_else(|| Stop::unsupported("elements of this type"))?;
        let count = self.reserve(shape)?;
        let chunks = bytes.chunks_exact(size);
        if chunks.len() != count && chunks.len() != 1 {
            return Err(Stop::unsupported("a constant whose bytes do not fit its type"));
        }
        Array::new(
            shape,
            chunks.cycle().take(count).map(|bytes| self.decode(element, bytes)).collect::<Run<_>>()?,
        )
    }

    fn decode(&self, element: Type, bytes: &[u8]) -> Run<Datum> {
        if let TypeData::Complex(part) = *self.ir.type_data(element) {
            let (real, imaginary) = bytes.split_at(bytes.len() / 2);
            return Ok(
                Array::new(&[2], vec![self.decode(part, real)?, self.decode(part, imaginary)?])?.into()
            );
        }
        let number = Number::of(self.ir, element)?;
        Ok(Datum::from_bits(
            number.wrap(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))),
        ))
    }
}
