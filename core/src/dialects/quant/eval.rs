//! Evaluators of the casts. A quantized value is held as the integer that stores it.

use super::as_uniform;
use crate::interpret::{Datum, Machine, Number, Run, Stop, Trap};
use crate::types::QuantizedType;
use crate::{Op, OpKind};

/// `real / scale + zero_point`, with the fraction dropped and then clamped to the type's range.
pub(super) fn quantize(machine: &mut Machine, op: Op) -> Run<Datum> {
    for_each_element(machine, op, |machine, ty, [scale, zero_point], real| {
        let (convert, at_least, at_most) = match ty.is_signed {
            true => (OpKind::ArithFptosi, OpKind::ArithMaxsi, OpKind::ArithMinsi),
            false => (OpKind::ArithFptoui, OpKind::ArithMaxui, OpKind::ArithMinui),
        };
        let scaled = machine.compute(OpKind::ArithDivf, ty.expressed, &[real, scale])?;
        let shifted = machine.compute(OpKind::ArithAddf, ty.expressed, &[&scaled, zero_point])?;
        let stored = machine.convert(convert, ty.expressed, ty.storage, &shifted)?;
        let storage = Number::of(machine.ir, ty.storage)?;
        let [low, high] = [ty.range.0, ty.range.1].map(|end| storage.from_integer(end.into()));
        let stored = machine.compute(at_least, ty.storage, &[&stored, &low])?;
        machine.compute(at_most, ty.storage, &[&stored, &high])
    })
}

/// `(stored - zero_point) * scale`.
pub(super) fn dequantize(machine: &mut Machine, op: Op) -> Run<Datum> {
    for_each_element(machine, op, |machine, ty, [scale, zero_point], stored| {
        let convert = if ty.is_signed { OpKind::ArithSitofp } else { OpKind::ArithUitofp };
        let real = machine.convert(convert, ty.storage, ty.expressed, stored)?;
        let shifted = machine.compute(OpKind::ArithSubf, ty.expressed, &[&real, zero_point])?;
        machine.compute(OpKind::ArithMulf, ty.expressed, &[&shifted, scale])
    })
}

/// `cast` gets each element of the input with its scale and zero point, both in the expressed type.
fn for_each_element(
    machine: &mut Machine,
    op: Op,
    cast: impl Fn(&Machine, &QuantizedType, &[Datum; 2], &Datum) -> Run<Datum>,
) -> Run<Datum> {
    let ir = machine.ir;
    let mut sides = ir.operands(op).iter().chain(ir.results(op));
    let ty = sides.find_map(|&value| as_uniform(ir, ir.element_or_self(ir.type_of(value))));
    let ty = ty.ok_or_else(|| Stop::unsupported("a cast of this kind of quantized type"))?;
    let (input, expressed) = (machine.operand(op, "input")?.clone(), Number::of(ir, ty.expressed)?);
    let element = |machine: &mut Machine, index: &[i64]| {
        let parameters = channel(ty, index).and_then(|channel| ty.parameters.get(channel as usize));
        let &(scale, zero_point) =
            parameters.ok_or_else(|| Trap::ShapeMismatch.because("an element has no scale"))?;
        let scale = Datum::from_bits(expressed.round(f64::from_bits(scale)));
        let value = machine.read(&input, index)?;
        cast(machine, ty, &[scale, expressed.from_integer(zero_point.into())], &value)
    };
    match &input {
        Datum::Array(array) => Ok(machine.generate(array.shape(), element)?.into()),
        _ => element(machine, &[]),
    }
}

/// Which of the type's scales holds for the element at `index`.
fn channel(ty: &QuantizedType, index: &[i64]) -> Option<i64> {
    let Some(channels) = &ty.sub_channels else {
        return ty.axis.map_or(Some(0), |axis| index.get(axis as usize).copied());
    };
    (0..).zip(index).zip(&channels.shape).try_fold(0, |channel, ((axis, at), &count)| {
        let block = channels.blocks.iter().find(|block| block.0 == axis).map_or(0, |block| at / block.1);
        (block < count).then_some(channel * count + block)
    })
}
