//! The op table: one record, an [`OpDef`], for each op.
//!
//! The parser, printer, verifier, interpreter, passes, generators and reducer all read that record.
//! The records themselves are in [`crate::dialects`].

pub mod attr_rules;
mod flow;
mod kind;
mod kind_set;
mod record;
pub mod type_rules;

use std::sync::LazyLock;

use crate::tables::IdMap;

pub use attr_rules::AttrRule;
pub use flow::{Flow, Flows, Target};
pub use kind::OpKind;
pub use kind_set::KindSet;
pub use record::{
    Arity, AttrSpec, Effects, OpDef, RegionShape, RegionSpec, Relation, ResultNames, Traits, ValueGroup,
};
pub use type_rules::TypeRule;

static TABLE: LazyLock<Vec<OpDef>> = LazyLock::new(|| {
    let mut table: Vec<OpDef> = OpKind::ALL.iter().copied().chain([OpKind::Opaque]).map(OpDef::new).collect();
    for record in crate::dialects::records() {
        let slot = record.kind as usize;
        table[slot] = record;
    }
    table
});

static BY_NAME: LazyLock<IdMap<&str, OpKind>> =
    LazyLock::new(|| OpKind::ALL.iter().map(|&kind| (kind.name(), kind)).collect());

impl OpKind {
    pub fn def(self) -> &'static OpDef {
        &TABLE[self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        BY_NAME.get(name).copied()
    }
}
