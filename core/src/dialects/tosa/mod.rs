//! `tosa.const`, the one way to write a constant tensor of a quantized type.

use super::quant::as_uniform;
use crate::interpret::Stop;
use crate::ops::{AttrRule, OpDef, TypeRule};
use crate::types::{QuantizedType, Signedness};
use crate::{Context, Ir, Op, OpKind, Result, Traits, Type, TypeData, ensure};

const QUANTIZED_WIDTHS: [u32; 4] = [4, 8, 16, 32];

const NUMBERS: TypeRule = TypeRule::new("a tensor of numbers with no size of zero", |cx, ty| {
    cx.as_tensor(ty).is_some_and(|tensor| is_number(cx, tensor.element))
        && !cx.shape(ty).unwrap_or_default().contains(&0)
});
const ELEMENTS: AttrRule = AttrRule::Where("the elements of a tensor", |cx, attr| {
    cx.attr_type(attr).is_some_and(|ty| cx.is_tensor(ty))
});

pub(super) fn records() -> Vec<OpDef> {
    vec![
        OpDef::new(OpKind::TosaConst)
            .traits(Traits::PURE)
            .attr("values", ELEMENTS)
            .renamed_attr("value", "values")
            .result("output", NUMBERS)
            .verify(verify_const)
            .evaluate(|machine, op| {
                machine.constant(machine.ir.attr(op, "values").ok_or_else(Stop::malformed)?)
            }),
    ]
}

fn is_number(cx: &Context, ty: Type) -> bool {
    match cx.type_data(ty) {
        TypeData::Integer { signedness, .. } => *signedness != Signedness::Signed,
        TypeData::Quantized(quantized) => {
            cx.bit_width(quantized.storage).is_some_and(|it| QUANTIZED_WIDTHS.contains(&it))
        }
        TypeData::Dialect { name, .. } => &**name == "tosa.mxint8",
        _ => cx.is_float(ty),
    }
}

/// The type in which the values of a quantized constant are written.
fn storage_type(cx: &Context, quantized: &QuantizedType) -> Option<Type> {
    let signedness = if quantized.is_signed { Signedness::Signless } else { Signedness::Unsigned };
    Some(cx.integer_type(cx.bit_width(quantized.storage)?, signedness))
}

fn verify_const(ir: &Ir, op: Op) -> Result<()> {
    let values = ir.attr(op, "values").and_then(|values| ir.attr_type(values));
    let (Some(values), &[output]) = (values, ir.results(op)) else { return Ok(()) };
    let output = ir.type_of(output);
    let sizes = |ty| ir.shape(ty).unwrap_or_default();
    ensure!(ir, op, sizes(values) == sizes(output), "needs values of its result's shape");
    let (written, element) = (ir.element_or_self(values), ir.element_or_self(output));
    let is_storage =
        as_uniform(ir, element).is_some_and(|quantized| storage_type(ir, quantized) == Some(written));
    ensure!(ir, op, written == element || is_storage, "needs values of its result's element or storage type");
    Ok(())
}
