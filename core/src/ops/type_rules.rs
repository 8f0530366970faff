//! The types that an operand or result may have. Rules that only one dialect needs live with it.

use crate::{Context, Type};

#[derive(Clone, Copy)]
pub struct TypeRule {
    /// Completes "must be ...".
    pub description: &'static str,
    pub accepts: fn(&Context, Type) -> bool,
    /// The one type accepted, if there is just one; custom syntax then need not spell it.
    pub only: Option<fn(&Context) -> Type>,
}

impl TypeRule {
    pub const fn new(description: &'static str, accepts: fn(&Context, Type) -> bool) -> Self {
        Self { description, accepts, only: None }
    }

    pub const fn only(self, ty: fn(&Context) -> Type) -> Self {
        Self { only: Some(ty), ..self }
    }
}

pub const ANY: TypeRule = TypeRule::new("any type", |_, _| true);
pub const INDEX: TypeRule = TypeRule::new("index", |_, ty| ty == Type::INDEX).only(|_| Type::INDEX);
pub const I1: TypeRule = TypeRule::new("i1", |_, ty| ty == Type::I1).only(|_| Type::I1);
pub const I32: TypeRule = TypeRule::new("i32", |_, ty| ty == Type::I32).only(|_| Type::I32);
pub const INTEGER_OR_INDEX: TypeRule =
    TypeRule::new("a signless integer or index", |cx, ty| ty == Type::INDEX || cx.is_signless_integer(ty));
pub const SHAPED: TypeRule = TypeRule::new("a tensor, memref or vector", Context::is_shaped);
pub const VECTOR: TypeRule = TypeRule::new("a vector", Context::is_vector);
pub const TENSOR: TypeRule = TypeRule::new("a tensor", Context::is_tensor);
pub const RANKED_TENSOR: TypeRule =
    TypeRule::new("a ranked tensor", |cx, ty| cx.is_tensor(ty) && cx.rank(ty).is_some());
pub const MEMREF: TypeRule = TypeRule::new("a memref", Context::is_memref);
pub const RANKED_MEMREF: TypeRule =
    TypeRule::new("a ranked memref", |cx, ty| cx.is_memref(ty) && cx.rank(ty).is_some());
pub const STRIDED_MEMREF: TypeRule =
    TypeRule::new("a strided memref", |cx, ty| cx.strided_layout(ty).is_some());
