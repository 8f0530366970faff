//! Type constructors. Each one that can be asked for an invalid type returns a `Result`, so an interned
//! type is always valid and a pass cannot make a memref of an element that no memref holds.

use super::{FloatKind, FunctionType, MemRefType, Signedness, TensorType, VectorType};
use crate::syntax::is_upstream_dialect;
use crate::{Attr, AttrData, Context, DYNAMIC, Diagnostic, Result, Type, TypeData};

/// The dialect types that upstream lets a memref hold, and those that it lets a vector hold.
const MEMREF_ELEMENTS: [&str; 1] = ["ptr.ptr"];
const VECTOR_ELEMENTS: [&str; 2] = ["llvm.ptr", "ptr.ptr"];

impl Context {
    pub fn integer_type(&self, width: u32, signedness: Signedness) -> Type {
        self.intern_type(TypeData::Integer { width, signedness })
    }

    pub fn float_type(&self, kind: FloatKind) -> Type {
        self.intern_type(TypeData::Float(kind))
    }

    pub fn function_type(&self, inputs: impl Into<Vec<Type>>, results: impl Into<Vec<Type>>) -> Type {
        self.intern_type(TypeData::Function(FunctionType { inputs: inputs.into(), results: results.into() }))
    }

    pub fn tuple_type(&self, members: impl Into<Vec<Type>>) -> Type {
        self.intern_type(TypeData::Tuple(members.into()))
    }

    pub fn dialect_type(&self, name: &str, body: &str) -> Type {
        self.intern_type(TypeData::Dialect { name: name.into(), body: body.into() })
    }

    pub fn complex_type(&self, part: Type) -> Result<Type> {
        self.require_element(self.is_integer(part) || self.is_float(part), "complex", part)?;
        Ok(self.intern_type(TypeData::Complex(part)))
    }

    /// A vector with no scalable dimension.
    pub fn vector_type(&self, shape: &[i64], element: Type) -> Result<Type> {
        self.vector_from(VectorType {
            shape: shape.into(),
            scalable: smallvec::smallvec![false; shape.len()],
            element,
        })
    }

    pub fn vector_from(&self, vector: VectorType) -> Result<Type> {
        let is_pointer = matches!(self.type_data(vector.element), TypeData::Dialect { name, .. } if VECTOR_ELEMENTS.contains(&&**name));
        self.require_element(self.is_scalar(vector.element) || is_pointer, "vector", vector.element)?;
        if vector.shape.iter().any(|&size| size <= 0) {
            return Err(Diagnostic::unplaced("the sizes of a vector must be static and positive"));
        }
        Ok(self.intern_type(TypeData::Vector(vector)))
    }

    /// A ranked tensor with no encoding.
    pub fn tensor_type(&self, shape: &[i64], element: Type) -> Result<Type> {
        self.tensor_from(TensorType { shape: Some(shape.into()), element, encoding: None })
    }

    pub fn tensor_from(&self, tensor: TensorType) -> Result<Type> {
        use TypeData::{Function, MemRef, Tensor, Tuple};
        let data = self.type_data(tensor.element);
        let fits = !matches!(data, TypeData::None | Tuple(_) | Function(_) | Tensor(_) | MemRef(_));
        self.require_element(fits, "tensor", tensor.element)?;
        require_sizes(tensor.shape.as_deref())?;
        if tensor.shape.is_none() && tensor.encoding.is_some() {
            return Err(Diagnostic::unplaced("an unranked tensor cannot have an encoding"));
        }
        Ok(self.intern_type(TypeData::Tensor(tensor)))
    }

    /// A ranked memref with the identity layout, in the default memory space.
    pub fn memref_type(&self, shape: &[i64], element: Type) -> Result<Type> {
        self.memref_from(MemRefType { shape: Some(shape.into()), element, layout: None, space: None })
    }

    /// Drops an identity layout and memory space 0, which MLIR treats as absent.
    pub fn memref_from(&self, mut memref: MemRefType) -> Result<Type> {
        self.require_element(self.is_memref_element(memref.element), "memref", memref.element)?;
        require_sizes(memref.shape.as_deref())?;
        if let Some(layout) = memref.layout {
            self.require_layout(layout, memref.shape.as_deref())?;
            memref.layout.take_if(|_| self.as_map(layout).is_some_and(|map| map.is_identity()));
        }
        if let Some(space) = memref.space {
            use AttrData::{Dialect, Dictionary, Integer};
            if !matches!(
                self.attr_data(space),
                Integer { .. } | AttrData::String(_) | Dictionary(_) | Dialect { .. }
            ) {
                return Err(Diagnostic::unplaced(format!("{} is not a memory space", self.show_attr(space))));
            }
            memref.space.take_if(|_| self.as_integer(space) == Some(0));
        }
        Ok(self.intern_type(TypeData::MemRef(memref)))
    }

    pub fn is_memref_element(&self, ty: Type) -> bool {
        match self.type_data(ty) {
            TypeData::Complex(_) | TypeData::Vector(_) | TypeData::MemRef(_) => true,
            TypeData::Dialect { name, .. } => {
                let dialect = name.split('.').next().unwrap_or_default();
                MEMREF_ELEMENTS.contains(&&**name)
                    || self.is_registered(dialect) && !is_upstream_dialect(dialect)
            }
            _ => self.is_scalar(ty),
        }
    }

    /// `ty` with another element type; `element` itself if `ty` is not shaped.
    pub fn with_element(&self, ty: Type, element: Type) -> Result<Type> {
        match self.type_data(ty) {
            TypeData::Tensor(tensor) => self.tensor_from(TensorType { element, ..tensor.clone() }),
            TypeData::MemRef(memref) => self.memref_from(MemRefType { element, ..memref.clone() }),
            TypeData::Vector(vector) => self.vector_from(VectorType { element, ..vector.clone() }),
            _ => Ok(element),
        }
    }

    fn require_element(&self, fits: bool, container: &str, element: Type) -> Result<()> {
        if fits {
            return Ok(());
        }
        Err(Diagnostic::unplaced(format!("invalid {container} element type '{}'", self.show_type(element))))
    }

    fn require_layout(&self, layout: Attr, shape: Option<&[i64]>) -> Result<()> {
        let layout_rank = match self.attr_data(layout) {
            AttrData::Map(map) => map.dims,
            AttrData::Strided(strided) => strided.strides.len(),
            _ => return Err(Diagnostic::unplaced(format!("{} is not a layout", self.show_attr(layout)))),
        };
        match shape.map(<[i64]>::len) {
            None => Err(Diagnostic::unplaced("an unranked memref cannot have a layout")),
            Some(rank) if rank == layout_rank => Ok(()),
            Some(rank) => Err(Diagnostic::unplaced(format!(
                "a layout of rank {layout_rank} does not fit a memref of rank {rank}"
            ))),
        }
    }
}

fn require_sizes(shape: Option<&[i64]>) -> Result<()> {
    match shape.unwrap_or_default().iter().find(|&&size| size < 0 && size != DYNAMIC) {
        Some(size) => Err(Diagnostic::unplaced(format!("a size cannot be negative, as {size} is"))),
        None => Ok(()),
    }
}
