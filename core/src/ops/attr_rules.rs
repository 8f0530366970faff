//! The values that an op's own attribute may have. Rules that only one dialect needs live with it.

use crate::{Attr, AttrData, Context, Type};

#[derive(Clone, Copy)]
pub enum AttrRule {
    /// Present or not.
    Unit,
    /// An integer of this type, which custom syntax leaves out.
    Integer(Type),
    /// `array<type: ...>`, written `[...]` in custom syntax.
    DenseArray(Type),
    /// A string that custom syntax writes as `@name`.
    SymbolName,
    /// A type.
    Type(super::TypeRule),
    /// An `i64` that indexes these keywords, such as the predicate of `arith.cmpi`.
    IntegerEnum(&'static [&'static str]),
    /// `#name<case>` with one of `cases`.
    Enum { name: &'static str, cases: &'static [&'static str] },
    /// `#name<case, ...>` with any of `cases`, or `none`.
    Flags { name: &'static str, cases: &'static [&'static str] },
    /// Whatever passes the test. The text completes "must be ...".
    Where(&'static str, fn(&Context, Attr) -> bool),
}

pub const ANY_ATTR: AttrRule = AttrRule::Where("any attribute", |_, _| true);
pub const BOOL: AttrRule = AttrRule::Integer(Type::I1);
pub const I64: AttrRule = AttrRule::Integer(Type::I64);
pub const I64_ARRAY: AttrRule = AttrRule::DenseArray(Type::I64);
pub const STRING: AttrRule =
    AttrRule::Where("a string", |cx, attr| matches!(cx.attr_data(attr), AttrData::String(_)));
pub const ARRAY: AttrRule = AttrRule::Where("an array", |cx, attr| cx.as_array(attr).is_some());
pub const MAP: AttrRule = AttrRule::Where("an affine map", |cx, attr| cx.as_map(attr).is_some());
pub const SYMBOL_REF: AttrRule =
    AttrRule::Where("a symbol reference", |cx, attr| cx.as_symbol_ref(attr).is_some());
pub const FLAT_SYMBOL_REF: AttrRule = AttrRule::Where("a flat symbol reference", |cx, attr| {
    cx.as_symbol_ref(attr).is_some_and(|path| path.len() == 1)
});

impl AttrRule {
    pub fn accepts(&self, cx: &Context, attr: Attr) -> bool {
        match (*self, cx.attr_data(attr)) {
            (Self::Unit, AttrData::Unit) | (Self::SymbolName, AttrData::String(_)) => true,
            (Self::Integer(wanted), AttrData::Integer { ty, .. })
            | (Self::DenseArray(wanted), AttrData::DenseArray { element: ty, .. }) => *ty == wanted,
            (Self::Type(rule), AttrData::Type(ty)) => (rule.accepts)(cx, *ty),
            (Self::IntegerEnum(cases), AttrData::Integer { value, ty: Type::I64 }) => {
                (0..cases.len() as i128).contains(value)
            }
            (Self::Enum { name, cases }, _) => {
                cx.as_dialect_attr(attr, name).is_some_and(|case| cases.contains(&case.trim()))
            }
            (Self::Flags { name, cases }, _) => cx.as_dialect_attr(attr, name).is_some_and(|flags| {
                flags.split(',').map(str::trim).all(|flag| flag == "none" || cases.contains(&flag))
            }),
            (Self::Where(_, test), _) => test(cx, attr),
            _ => false,
        }
    }

    /// Completes "must be ...".
    pub fn describe(&self, cx: &Context) -> String {
        match *self {
            Self::Unit => "a unit attribute".into(),
            Self::Integer(ty) => format!("an integer of type {}", cx.show_type(ty)),
            Self::DenseArray(ty) => format!("an array<{}>", cx.show_type(ty)),
            Self::SymbolName => "a string".into(),
            Self::Type(rule) => rule.description.into(),
            Self::IntegerEnum(cases) => format!("the i64 number of one of {}", cases.join(", ")),
            Self::Enum { name, cases } | Self::Flags { name, cases } => {
                format!("#{name}<{}>", cases.join("|"))
            }
            Self::Where(description, _) => description.into(),
        }
    }
}
