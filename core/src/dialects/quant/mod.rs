//! The `quant` dialect: casts between real numbers, quantized values and the integers that store them.

mod eval;

use crate::ops::{OpDef, TypeRule};
use crate::types::{QuantizedType, SubChannels, sizes_agree};
use crate::{Context, DYNAMIC, Ir, Op, OpKind, Result, Shape, Traits, Type, TypeData, ensure};

const REAL: TypeRule =
    TypeRule::new("a float or a tensor of floats", |cx, ty| cx.is_float(scalar_of(cx, ty)));
const QUANTIZED: TypeRule =
    TypeRule::new("a quantized value or a tensor of them", |cx, ty| is_quantized(cx, scalar_of(cx, ty)));
const STORED: TypeRule =
    TypeRule::new("a signless integer, a quantized value or a tensor of either", |cx, ty| {
        cx.is_signless_integer(scalar_of(cx, ty)) || is_quantized(cx, scalar_of(cx, ty))
    });

pub(super) fn records() -> Vec<OpDef> {
    let cast = |kind, input, result| {
        OpDef::new(kind)
            .traits(Traits::PURE)
            .operand("input", input)
            .result("result", result)
            .format("$input attr-dict `:` type($input) `to` type($result)")
            .verify(verify_cast)
    };
    vec![
        cast(OpKind::QuantQcast, REAL, QUANTIZED).evaluate(eval::quantize),
        cast(OpKind::QuantDcast, QUANTIZED, REAL).evaluate(eval::dequantize),
        cast(OpKind::QuantScast, STORED, STORED).evaluate(|machine, op| machine.take(op, "input")),
    ]
}

pub fn as_uniform(cx: &Context, ty: Type) -> Option<&QuantizedType> {
    if let TypeData::Quantized(quantized) = cx.type_data(ty) { Some(quantized) } else { None }
}

fn is_quantized(cx: &Context, ty: Type) -> bool {
    as_uniform(cx, ty).is_some()
        || matches!(cx.type_data(ty), TypeData::Dialect { name, .. } if name.starts_with("quant."))
}

fn scalar_of(cx: &Context, ty: Type) -> Type {
    cx.as_tensor(ty).map_or(ty, |tensor| tensor.element)
}

fn verify_cast(ir: &Ir, op: Op) -> Result<()> {
    let (&[input], &[result]) = (ir.operands(op), ir.results(op)) else { return Ok(()) };
    let (input, result) = (ir.type_of(input), ir.type_of(result));
    let shapes_match = ir.is_tensor(input) == ir.is_tensor(result) && ir.shape(input) == ir.shape(result);
    ensure!(ir, op, shapes_match, "needs two scalars, or two tensors of the same shape");
    let (from, to) = (scalar_of(ir, input), scalar_of(ir, result));
    ensure!(
        ir,
        op,
        is_quantized(ir, from) != is_quantized(ir, to),
        "needs a quantized type on just one side"
    );
    let (quantized, plain) = if is_quantized(ir, from) { (from, to) } else { (to, from) };
    let Some(quantized) = as_uniform(ir, quantized) else { return verify_spelled(ir, op, quantized, plain) };
    let wanted = if ir.kind(op) == OpKind::QuantScast { quantized.storage } else { quantized.expressed };
    ensure!(ir, op, plain == wanted, "needs '{}' on its other side", ir.show_type(wanted));
    if quantized.axis.is_some() || quantized.sub_channels.is_some() {
        ensure!(ir, op, ir.is_tensor(input), "can have several scales only for a tensor");
    }
    match (quantized.axis, &quantized.sub_channels, ir.shape(input)) {
        (Some(axis), _, Some(shape)) => {
            let (size, scales) = (shape[checked_axis(ir, op, axis, shape)?], quantized.parameters.len());
            ensure!(
                ir,
                op,
                size == DYNAMIC || size == scales as i64,
                "has {scales} scales for an axis of size {size}"
            );
            Ok(())
        }
        (_, Some(channels), Some(shape)) => verify_blocks(ir, op, channels, shape),
        (_, Some(_), None) => Err(ir.error(op, "can quantize in blocks only a ranked tensor")),
        _ => Ok(()),
    }
}

/// `!quant.any<i8<-8:7>:f32>` and `!quant.calibrated<f32<-1.0:1.0>>` are kept as text, which names their types.
fn verify_spelled(ir: &Ir, op: Op, quantized: Type, plain: Type) -> Result<()> {
    let TypeData::Dialect { body, .. } = ir.type_data(quantized) else { return Ok(()) };
    let wanted = ir.show_type(plain);
    let is_wanted = |word: &str| word == wanted || word.replacen('u', "i", 1) == wanted;
    let is_named = body.split(['<', '>', ':']).map(str::trim).any(is_wanted);
    ensure!(ir, op, is_named, "needs a quantized type that is stored in or expresses '{wanted}'");
    Ok(())
}

/// The blocks must tile the tensor, and each must have one scale.
fn verify_blocks(ir: &Ir, op: Op, channels: &SubChannels, shape: &[i64]) -> Result<()> {
    ensure!(ir, op, !shape.contains(&0), "cannot quantize an empty tensor in blocks");
    let mut counts: Shape = shape.iter().map(|_| 1).collect();
    for &(axis, block) in &channels.blocks {
        let axis = checked_axis(ir, op, axis, shape)?;
        let size = shape[axis];
        let divides = size == DYNAMIC || size.checked_rem(block) == Some(0);
        ensure!(ir, op, divides, "has blocks of {block} for an axis of size {size}");
        counts[axis] = if size == DYNAMIC { DYNAMIC } else { size / block };
    }
    ensure!(ir, op, sizes_agree(&counts, &channels.shape), "needs one scale for each block of the tensor");
    Ok(())
}

fn checked_axis(ir: &Ir, op: Op, axis: i64, shape: &[i64]) -> Result<usize> {
    let rank = shape.len();
    ensure!(
        ir,
        op,
        (0..rank as i64).contains(&axis),
        "quantizes along axis {axis} of a tensor of rank {rank}"
    );
    Ok(axis as usize)
}
