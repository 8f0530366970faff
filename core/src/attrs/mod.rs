//! Attributes: their data, constructors and accessors.

mod dense;
mod location;

use cranelift_entity::entity_impl;

pub use dense::DenseElements;
pub use location::Location;

use crate::affine::{AffineMap, IntegerSet};
use crate::types::{Signedness, Strided};
use crate::{Context, Name, Type, TypeData};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attr(u32);
entity_impl!(Attr, "attr");

impl Attr {
    pub const UNIT: Self = Self(0);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrData {
    Unit,
    /// Sign-extended from the type's width, unless the type is unsigned or `i1`, whose `true` is 1.
    Integer {
        value: i128,
        ty: Type,
    },
    Float {
        bits: u128,
        ty: Type,
    },
    /// Bytes, since an escape can spell any.
    String(Box<[u8]>),
    Type(Type),
    Array(Vec<Attr>),
    /// Sorted by name.
    Dictionary(Vec<(Name, Attr)>),
    /// `@root::@nested`, as string attributes, outermost first.
    SymbolRef(Vec<Attr>),
    Map(AffineMap),
    Set(IntegerSet),
    Strided(Strided),
    /// `array<i64: 1, 2>`. Floats are held as their bits.
    DenseArray {
        element: Type,
        values: Vec<i64>,
    },
    Dense(DenseElements),
    Location(Location),
    /// `dense_resource<key> : ty`, whose bytes are in [`crate::Ir::resources`].
    Resource {
        key: Box<str>,
        ty: Type,
    },
    /// `#name<body>`, kept as text: `name` is like `arith.fastmath`, and `body` may be empty.
    Dialect {
        name: Box<str>,
        body: Box<str>,
        ty: Option<Type>,
    },
    /// A builtin attribute that nothing here looks into, as its text without the type.
    Verbatim {
        text: Box<str>,
        ty: Option<Type>,
    },
}

impl Context {
    /// Wraps `value` to the width of `ty`.
    pub fn integer_attr(&self, value: impl Into<i128>, ty: Type) -> Attr {
        let width = self.bit_width(ty).unwrap_or(128);
        let unused = 128u32.saturating_sub(width);
        let is_unsigned =
            matches!(self.type_data(ty), TypeData::Integer { signedness: Signedness::Unsigned, .. });
        let value = match value.into().checked_shl(unused) {
            None => 0,
            Some(high) if is_unsigned || ty == Type::I1 => (high.cast_unsigned() >> unused).cast_signed(),
            Some(high) => high >> unused,
        };
        self.intern_attr(AttrData::Integer { value, ty })
    }

    pub fn bool_attr(&self, value: bool) -> Attr {
        self.integer_attr(value, Type::I1)
    }

    pub fn string_attr(&self, text: &str) -> Attr {
        self.intern_attr(AttrData::String(text.as_bytes().into()))
    }

    pub fn type_attr(&self, ty: Type) -> Attr {
        self.intern_attr(AttrData::Type(ty))
    }

    pub fn array_attr(&self, items: impl IntoIterator<Item = Attr>) -> Attr {
        self.intern_attr(AttrData::Array(items.into_iter().collect()))
    }

    pub fn dictionary_attr(&self, entries: impl IntoIterator<Item = (Name, Attr)>) -> Attr {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(|&(name, _)| self.name_text(name));
        self.intern_attr(AttrData::Dictionary(entries))
    }

    /// A reference to the symbol whose name, as string attributes from the outermost table in, is `path`.
    pub fn symbol_ref_attr(&self, path: &[Attr]) -> Attr {
        self.intern_attr(AttrData::SymbolRef(path.into()))
    }

    pub fn map_attr(&self, map: AffineMap) -> Attr {
        self.intern_attr(AttrData::Map(map))
    }

    pub fn dense_array_attr(&self, element: Type, values: impl IntoIterator<Item = i64>) -> Attr {
        self.intern_attr(AttrData::DenseArray { element, values: values.into_iter().collect() })
    }

    pub fn dialect_attr(&self, name: &str, body: &str) -> Attr {
        self.intern_attr(AttrData::Dialect { name: name.into(), body: body.into(), ty: None })
    }

    /// The value of an integer attribute, if it fits.
    pub fn as_integer(&self, attr: Attr) -> Option<i64> {
        if let AttrData::Integer { value, .. } = self.attr_data(attr) {
            (*value).try_into().ok()
        } else {
            None
        }
    }

    pub fn as_bool(&self, attr: Attr) -> Option<bool> {
        if let AttrData::Integer { value, ty: Type::I1 } = self.attr_data(attr) {
            Some(*value != 0)
        } else {
            None
        }
    }

    pub fn as_str(&self, attr: Attr) -> Option<&str> {
        if let AttrData::String(bytes) = self.attr_data(attr) { str::from_utf8(bytes).ok() } else { None }
    }

    pub fn as_type(&self, attr: Attr) -> Option<Type> {
        if let AttrData::Type(ty) = self.attr_data(attr) { Some(*ty) } else { None }
    }

    pub fn as_array(&self, attr: Attr) -> Option<&[Attr]> {
        if let AttrData::Array(items) = self.attr_data(attr) { Some(items) } else { None }
    }

    pub fn as_dictionary(&self, attr: Attr) -> Option<&[(Name, Attr)]> {
        if let AttrData::Dictionary(entries) = self.attr_data(attr) { Some(entries) } else { None }
    }

    pub fn as_symbol_ref(&self, attr: Attr) -> Option<&[Attr]> {
        if let AttrData::SymbolRef(path) = self.attr_data(attr) { Some(path) } else { None }
    }

    pub fn as_map(&self, attr: Attr) -> Option<&AffineMap> {
        if let AttrData::Map(map) = self.attr_data(attr) { Some(map) } else { None }
    }

    pub fn as_dense_array(&self, attr: Attr) -> Option<&[i64]> {
        if let AttrData::DenseArray { values, .. } = self.attr_data(attr) { Some(values) } else { None }
    }

    pub fn as_dense(&self, attr: Attr) -> Option<&DenseElements> {
        if let AttrData::Dense(dense) = self.attr_data(attr) { Some(dense) } else { None }
    }

    /// The body of `#name<body>`.
    pub fn as_dialect_attr(&self, attr: Attr, wanted: &str) -> Option<&str> {
        match self.attr_data(attr) {
            AttrData::Dialect { name, body, .. } if **name == *wanted => Some(body),
            _ => None,
        }
    }

    /// The type of an attribute that has one.
    pub fn attr_type(&self, attr: Attr) -> Option<Type> {
        match self.attr_data(attr) {
            AttrData::Integer { ty, .. } | AttrData::Float { ty, .. } | AttrData::Resource { ty, .. } => {
                Some(*ty)
            }
            AttrData::Dense(dense) => Some(dense.ty()),
            AttrData::Dialect { ty, .. } | AttrData::Verbatim { ty, .. } => *ty,
            _ => None,
        }
    }

    /// Looks `name` up among the attributes of an op or the entries of a dictionary.
    #[inline(always)]
    pub fn find_entry(&self, entries: &[(Name, Attr)], name: &str) -> Option<Attr> {
        // Inlined, this compares with a literal of known length, and makes no call.
        entries.iter().find(|&&(key, _)| self.name_text(key) == name).map(|&(_, attr)| attr)
    }
}
