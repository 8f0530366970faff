//! The `index` dialect, of which only the constant has a record.

use crate::ops::type_rules::INDEX;
use crate::ops::{AttrRule, OpDef};
use crate::{OpKind, Traits, Type};

pub(super) fn records() -> Vec<OpDef> {
    vec![
        OpDef::new(OpKind::IndexConstant)
            .traits(Traits::PURE | Traits::CONSTANT)
            .attr("value", AttrRule::Integer(Type::INDEX))
            .result("result", INDEX)
            .format("attr-dict $value")
            .result_names(|ir, op, _| Some(format!("idx{}", ir.integer(op, "value")?).into()))
            .evaluate(super::arith::evaluate_constant),
    ]
}
