//! MLIR's IR, its text syntax, a verifier and an interpreter, with no IO.
//!
//! [`Ir`] holds one program. Its types, attributes and names are interned in a [`Context`], which
//! clones of the program share. What each op looks like and means is in one record, an [`ops::OpDef`].

#![deny(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::unreachable,
    clippy::todo,
    clippy::unimplemented
)]

pub mod affine;
pub mod analysis;
pub mod attrs;
mod context;
pub mod diagnostic;
pub mod dialects;
pub mod interpret;
pub mod ir;
pub mod limits;
pub mod ops;
pub mod syntax;
pub mod tables;
pub mod types;
mod verify;

pub use attrs::{Attr, AttrData};
pub use context::{Context, Name};
pub use diagnostic::{Code, Diagnostic, Loc, Result};
pub use ir::{Block, Builder, Ir, Mixed, NewOp, Op, Owner, Point, Region, Slice, Use, Value};
pub use ops::{OpKind, Traits};
pub use types::{DYNAMIC, Shape, Type, TypeData};
pub use verify::verify;
