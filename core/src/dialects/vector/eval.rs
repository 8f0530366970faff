//! Evaluators of the vector ops that touch no memory. A scalable dimension has its least size.

use std::rc::Rc;

use super::verify::{combining_kind, operand_type, punctuation, require_combinable};
use crate::interpret::{Array, Data, Datum, Machine, Number, Run, Stop};
use crate::{AttrData, Ir, Op, OpKind, Shape, Type};

pub(super) fn broadcast(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (source, shape) = (machine.operand(op, "source")?.clone(), result_shape(machine, op)?);
    let added = shape.len() - source.shape().len();
    let result = machine.generate(shape, |machine, index| {
        let index: Shape = index[added..].iter().zip(source.shape()).map(|(at, size)| at % size).collect();
        machine.read(&source, &index)
    });
    Ok(result?.into())
}

pub(super) fn extract(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (source, ty) = (vector_operand(machine, op, "source")?, machine.result_type(op)?);
    let Some(part) = part_at_position(machine, op, &source)? else { return machine.undefined(ty) };
    let elements = &source.elements()[part];
    match machine.ir.shape(ty) {
        Some(shape) => {
            machine.reserve(shape)?;
            Ok(Array::new(shape, elements.to_vec())?.into())
        }
        None => elements.first().cloned().ok_or_else(Stop::malformed),
    }
}

pub(super) fn insert(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (value, mut dest) = (machine.operand(op, "valueToStore")?.clone(), machine.take(op, "dest")?);
    let array = dest.array_mut()?;
    let Some(part) = part_at_position(machine, op, array)? else {
        return machine.undefined(machine.result_type(op)?);
    };
    let elements = value.lanes();
    if elements.len() != part.len() {
        return Err(Stop::unsupported("an insert of a vector of another size"));
    }
    array.elements_mut()[part].clone_from_slice(elements);
    Ok(dest)
}

pub(super) fn fma(machine: &mut Machine, op: Op) -> Run<Datum> {
    let operands = machine.get_all(machine.ir.operands(op));
    let ty = machine.ir.element_or_self(machine.result_type(op)?);
    let result = machine.generate(result_shape(machine, op)?, |machine, index| {
        let [left, right, addend] = [0, 1, 2].map(|number| machine.read(&operands[number], index));
        machine.compute(OpKind::MathFma, ty, &[&left?, &right?, &addend?])
    });
    Ok(result?.into())
}

pub(super) fn reduction(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (vector, ty) = (vector_operand(machine, op, "vector")?, machine.result_type(op)?);
    let combine = combiner(machine.ir, op, ty)?;
    let neutral = Number::of(machine.ir, ty)?.identity(combine);
    let mask = Mask::around(machine, op);
    let mut total = machine.ir.operand(op, "acc").map_or(neutral, |acc| machine.get(acc).clone());
    machine.for_each_index(vector.shape(), |machine, index| {
        if mask.keeps(index)? {
            total = machine.compute(combine, ty, &[&total, vector.get(index)?])?;
        }
        Ok(())
    })?;
    Ok(total)
}

pub(super) fn print(machine: &mut Machine, op: Op) -> Run<()> {
    let ir = machine.ir;
    if let Some(AttrData::String(text)) = ir.attr(op, "stringLiteral").map(|text| ir.attr_data(text)) {
        machine.print_text(String::from_utf8_lossy(text).into_owned());
        return Ok(());
    }
    if let Some(source) = ir.operand(op, "source") {
        machine.print_value(ir.type_of(source), machine.get(source).clone());
    }
    machine.print_text(match punctuation(ir, op) {
        "newline" => "\n",
        "comma" => ", ",
        "open" => "( ",
        "close" => " )",
        _ => "",
    });
    Ok(())
}

/// `vector.create_mask` and `vector.constant_mask`.
pub(super) fn leading_mask(machine: &mut Machine, op: Op) -> Run<Datum> {
    let sizes = match machine.ir.kind(op) {
        OpKind::VectorConstantMask => machine.ir.integers(op, "mask_dim_sizes").into(),
        _ => machine.indices(op, "operands")?,
    };
    // A mask of rank 0 has one size, and its one lane counts as lane 0.
    let is_set = |index: &[i64]| index.iter().chain(&[0]).zip(&sizes).all(|(at, size)| at < size);
    Ok(machine.generate(result_shape(machine, op)?, |_, index| Ok(is_set(index).into()))?.into())
}

/// The masked op finds the mask by itself, through [`Mask::around`].
pub(super) fn mask(machine: &mut Machine, op: Op) -> Run<Data> {
    machine.run_region(op, 0, [])
}

/// Which lanes of a maskable op are on, and what the others give.
pub(super) struct Mask {
    /// The op's own and that of the `vector.mask` around it, as far as they exist.
    masks: Data,
    pub passthru: Option<Datum>,
}

impl Mask {
    pub fn around(machine: &Machine, op: Op) -> Self {
        let ir = machine.ir;
        let parent = ir.parent_op(op).filter(|&parent| ir.kind(parent) == OpKind::VectorMask);
        let own = Some(op).filter(|_| ir.def(op).operands.iter().any(|group| group.name == "mask"));
        let operand = |op, name| ir.operand(op, name).map(|value| machine.get(value).clone());
        let masks = own.into_iter().chain(parent).filter_map(|op| operand(op, "mask")).collect();
        Self { masks, passthru: parent.and_then(|parent| operand(parent, "passthru")) }
    }

    pub fn keeps(&self, index: &[i64]) -> Run<bool> {
        // The mask of something of rank 0 has one lane.
        let index = if index.is_empty() { &[0] } else { index };
        self.masks.iter().try_fold(true, |keeps, mask| Ok(keeps && mask.array()?.get(index)?.bool()?))
    }
}

pub(super) fn result_shape<'ir>(machine: &Machine<'ir>, op: Op) -> Run<&'ir [i64]> {
    machine.ir.shape(machine.result_type(op)?).ok_or_else(Stop::malformed)
}

/// A vector that is undefined as a whole, as one in fresh memory is, has undefined lanes.
pub(super) fn vector_operand(machine: &mut Machine, op: Op, name: &str) -> Run<Rc<Array>> {
    match machine.operand(op, name)? {
        Datum::Undefined => machine.undefined(operand_type(machine.ir, op, name))?.array(),
        vector => vector.array(),
    }
}

/// The elements of `vector` that the op's position names; `None`, for poison, if it is out of range.
fn part_at_position(machine: &Machine, op: Op, vector: &Array) -> Run<Option<std::ops::Range<usize>>> {
    let mut first = machine.numbers(&machine.ir.mixed(op, "dynamic_position", "static_position"))?;
    let length = vector.shape().iter().skip(first.len()).product::<i64>() as usize;
    first.resize(vector.shape().len(), 0);
    Ok(vector.position(&first).ok().map(|start| start..start + length))
}

/// The scalar op for the combining kind of `op`.
pub(super) fn combiner(ir: &Ir, op: Op, element: Type) -> Run<OpKind> {
    use OpKind::*;
    require_combinable(ir, op, element)
        .map_err(|_| Stop::unsupported("a combining kind for other elements"))?;
    let (kind, is_float) = (combining_kind(ir, op), ir.is_float(element));
    Ok(match kind {
        "add" if is_float => ArithAddf,
        "mul" if is_float => ArithMulf,
        "add" => ArithAddi,
        "mul" => ArithMuli,
        "and" => ArithAndi,
        "or" => ArithOri,
        "xor" => ArithXori,
        "minui" => ArithMinui,
        "maxui" => ArithMaxui,
        "minsi" => ArithMinsi,
        "maxsi" => ArithMaxsi,
        "minnumf" => ArithMinnumf,
        "maxnumf" => ArithMaxnumf,
        "minimumf" => ArithMinimumf,
        "maximumf" => ArithMaximumf,
        _ => return Err(Stop::malformed()),
    })
}
