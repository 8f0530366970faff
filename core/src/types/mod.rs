//! Types: their data, and questions about them. Constructors are in `build`, memref layouts in `layout`.

mod build;
mod float;
mod float_bits;
mod layout;
mod quantized;

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

pub use float::FloatKind;
pub use layout::{Strided, add_sizes, multiply_sizes, sizes_agree};

use crate::{Attr, Context};

/// A size, stride or offset that is known only at run time; `?` in text.
pub const DYNAMIC: i64 = i64::MIN;

/// One number for each dimension: sizes, strides or indices.
pub type Shape = SmallVec<[i64; 4]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);
entity_impl!(Type, "type");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeData {
    Index,
    Integer {
        width: u32,
        signedness: Signedness,
    },
    Float(FloatKind),
    None,
    Complex(Type),
    Tuple(Vec<Type>),
    Function(FunctionType),
    Vector(VectorType),
    Tensor(TensorType),
    MemRef(MemRefType),
    Quantized(QuantizedType),
    /// `!name<body>`, kept as text: `name` is like `gpu.async.token`, and `body` may be empty.
    Dialect {
        name: Box<str>,
        body: Box<str>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub inputs: Vec<Type>,
    pub results: Vec<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VectorType {
    pub shape: Shape,
    /// One flag for each dimension.
    pub scalable: SmallVec<[bool; 8]>,
    pub element: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorType {
    /// `None` when unranked.
    pub shape: Option<Shape>,
    pub element: Type,
    pub encoding: Option<Attr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemRefType {
    /// `None` when unranked.
    pub shape: Option<Shape>,
    pub element: Type,
    /// `None` for the identity layout.
    pub layout: Option<Attr>,
    /// `None` for the default memory space.
    pub space: Option<Attr>,
}

/// `!quant.uniform<...>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct QuantizedType {
    /// A signless integer type.
    pub storage: Type,
    pub is_signed: bool,
    /// Stored values lie in this range, ends included.
    pub range: (i64, i64),
    pub expressed: Type,
    /// The dimension that `parameters` runs along, for a per-axis type.
    pub axis: Option<i64>,
    /// Scales (as the bits of an `f64`) and zero points.
    pub parameters: Vec<(u64, i64)>,
    pub sub_channels: Option<SubChannels>,
}

/// How a sub-channel quantized type cuts a tensor into blocks, each with its own parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SubChannels {
    /// Dimensions, each with the size of a block along it.
    pub blocks: Vec<(i64, i64)>,
    /// The shape of the parameters, which are in row-major order.
    pub shape: Shape,
}

impl Type {
    pub const INDEX: Self = Self(0);
    pub const I1: Self = Self(1);
    pub const I8: Self = Self(2);
    pub const I16: Self = Self(3);
    pub const I32: Self = Self(4);
    pub const I64: Self = Self(5);
    pub const BF16: Self = Self(6);
    pub const F16: Self = Self(7);
    pub const F32: Self = Self(8);
    pub const F64: Self = Self(9);
    pub const NONE: Self = Self(10);

    /// What every context interns first, in the order of the constants above.
    pub(crate) const PREDEFINED: [TypeData; 11] = [
        TypeData::Index,
        signless(1),
        signless(8),
        signless(16),
        signless(32),
        signless(64),
        TypeData::Float(FloatKind::BF16),
        TypeData::Float(FloatKind::F16),
        TypeData::Float(FloatKind::F32),
        TypeData::Float(FloatKind::F64),
        TypeData::None,
    ];
}

const fn signless(width: u32) -> TypeData {
    TypeData::Integer { width, signedness: Signedness::Signless }
}

/// The product of `shape`; `None` if a size is dynamic or the product overflows.
pub fn element_count(shape: &[i64]) -> Option<i64> {
    shape.iter().try_fold(1i64, |count, &size| if size < 0 { None } else { count.checked_mul(size) })
}

impl Context {
    pub fn as_tensor(&self, ty: Type) -> Option<&TensorType> {
        if let TypeData::Tensor(tensor) = self.type_data(ty) { Some(tensor) } else { None }
    }

    pub fn as_memref(&self, ty: Type) -> Option<&MemRefType> {
        if let TypeData::MemRef(memref) = self.type_data(ty) { Some(memref) } else { None }
    }

    pub fn as_vector(&self, ty: Type) -> Option<&VectorType> {
        if let TypeData::Vector(vector) = self.type_data(ty) { Some(vector) } else { None }
    }

    pub fn as_function(&self, ty: Type) -> Option<&FunctionType> {
        if let TypeData::Function(function) = self.type_data(ty) { Some(function) } else { None }
    }

    pub fn as_float_kind(&self, ty: Type) -> Option<FloatKind> {
        if let TypeData::Float(kind) = self.type_data(ty) { Some(*kind) } else { None }
    }

    pub fn is_tensor(&self, ty: Type) -> bool {
        self.as_tensor(ty).is_some()
    }

    pub fn is_memref(&self, ty: Type) -> bool {
        self.as_memref(ty).is_some()
    }

    pub fn is_vector(&self, ty: Type) -> bool {
        self.as_vector(ty).is_some()
    }

    pub fn is_shaped(&self, ty: Type) -> bool {
        self.element_type(ty).is_some()
    }

    pub fn is_float(&self, ty: Type) -> bool {
        self.as_float_kind(ty).is_some()
    }

    /// An integer of any signedness; `index` is not one.
    pub fn is_integer(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), TypeData::Integer { .. })
    }

    pub fn is_signless_integer(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), TypeData::Integer { signedness: Signedness::Signless, .. })
    }

    /// An integer, `index` or float.
    pub fn is_scalar(&self, ty: Type) -> bool {
        self.bit_width(ty).is_some()
    }

    /// The width of an integer or float; 64 for `index`.
    pub fn bit_width(&self, ty: Type) -> Option<u32> {
        match self.type_data(ty) {
            TypeData::Index => Some(64),
            TypeData::Integer { width, .. } => Some(*width),
            TypeData::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }

    /// The element type of a tensor, memref or vector.
    pub fn element_type(&self, ty: Type) -> Option<Type> {
        match self.type_data(ty) {
            TypeData::Tensor(TensorType { element, .. })
            | TypeData::MemRef(MemRefType { element, .. })
            | TypeData::Vector(VectorType { element, .. }) => Some(*element),
            _ => None,
        }
    }

    pub fn element_or_self(&self, ty: Type) -> Type {
        self.element_type(ty).unwrap_or(ty)
    }

    /// The sizes of a ranked tensor, ranked memref or vector.
    pub fn shape(&self, ty: Type) -> Option<&[i64]> {
        match self.type_data(ty) {
            TypeData::Tensor(TensorType { shape, .. }) | TypeData::MemRef(MemRefType { shape, .. }) => {
                shape.as_deref()
            }
            TypeData::Vector(vector) => Some(&vector.shape),
            _ => None,
        }
    }

    pub fn rank(&self, ty: Type) -> Option<usize> {
        self.shape(ty).map(<[i64]>::len)
    }

    pub fn has_static_shape(&self, ty: Type) -> bool {
        self.shape(ty).is_some_and(|shape| !shape.contains(&DYNAMIC))
    }

    /// The positions of the dynamic sizes; none for a type with no shape.
    pub fn dynamic_dims(&self, ty: Type) -> impl Iterator<Item = usize> {
        let sizes = self.shape(ty).unwrap_or_default().iter().enumerate();
        sizes.filter_map(|(dim, &size)| (size == DYNAMIC).then_some(dim))
    }

    /// Whether two types could have the same shape at run time. An unranked type agrees with any.
    pub fn shapes_agree(&self, a: Type, b: Type) -> bool {
        match (self.shape(a), self.shape(b)) {
            (Some(a), Some(b)) => sizes_agree(a, b),
            _ => self.is_shaped(a) == self.is_shaped(b),
        }
    }
}
