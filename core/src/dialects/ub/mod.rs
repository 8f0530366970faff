//! The `ub` dialect: poison, and code that is never reached.

use crate::interpret::Trap;
use crate::ops::type_rules::ANY;
use crate::ops::{AttrRule, OpDef};
use crate::{OpKind, Traits};

const POISON: AttrRule =
    AttrRule::Where("#ub.poison", |cx, attr| cx.as_dialect_attr(attr, "ub.poison").is_some());

pub(super) fn records() -> Vec<OpDef> {
    vec![
        OpDef::new(OpKind::UbPoison)
            .traits(Traits::PURE | Traits::CONSTANT)
            .default_attr("value", POISON, |cx| cx.dialect_attr("ub.poison", ""))
            .result("result", ANY)
            .format("attr-dict (`<` $value^ `>`)? `:` type($result)")
            .evaluate(|machine, op| machine.undefined(machine.result_type(op)?)),
        (OpDef::new(OpKind::UbUnreachable).traits(Traits::TERMINATOR).format("attr-dict"))
            .evaluate_effect(|_, _| Err(Trap::Assertion.because("reaches code that is marked unreachable"))),
    ]
}
