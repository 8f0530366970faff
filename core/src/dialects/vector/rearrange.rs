//! The vector ops that move lanes, or their bits, and compute nothing.

use smallvec::smallvec;

use super::dims::{
    Dim, dims_of, lane_count, operand_dims, require_one_element, require_result_dims, result_dims, vector_of,
};
use super::eval::{result_shape, vector_operand};
use super::verify::{POISON_POSITION, operand_type, result_type};
use super::{LANES, pure};
use crate::interpret::{Array, Data, Datum, Machine, Run, Stop, Window};
use crate::ops::attr_rules::I64_ARRAY;
use crate::ops::type_rules::{ANY, INDEX, VECTOR};
use crate::ops::{AttrRule, OpDef, TypeRule};
use crate::syntax::{OpState, Parser, Printer};
use crate::{AttrData, Context, Ir, Op, OpKind, Result, Shape, Type, ensure};

const FIXED: TypeRule = TypeRule::new("a vector of fixed size", |cx, ty| {
    cx.as_vector(ty).is_some_and(|it| !it.scalable.contains(&true))
});
const INDICES: TypeRule = TypeRule::new("a vector of indices of rank 1", |cx, ty| {
    cx.as_vector(ty).is_some_and(|it| it.shape.len() == 1 && it.element == Type::INDEX)
});
const NUMBERS: AttrRule = AttrRule::Where("an array of i64", |cx, attr| {
    let is_number = |&item| matches!(cx.attr_data(item), AttrData::Integer { ty: Type::I64, .. });
    cx.as_array(attr).is_some_and(|items| items.iter().all(is_number))
});

/// No type that could be run has more lanes, and a short text must not make a long list of types.
const MOST_ELEMENTS: i64 = 1 << 20;

pub(super) fn records() -> Vec<OpDef> {
    let cast = |kind, rule| {
        (pure(kind).operand("source", rule).result("result", rule))
            .format("$source attr-dict `:` type($source) `to` type($result)")
    };
    vec![
        cast(OpKind::VectorShapeCast, VECTOR).verify(verify_shape_cast).evaluate(|machine, op| {
            let (source, shape) = (vector_operand(machine, op, "source")?, result_shape(machine, op)?);
            machine.reserve(shape)?;
            Ok(source.reshaped(shape)?.into())
        }),
        cast(OpKind::VectorBitcast, VECTOR).verify(verify_bitcast).evaluate(|machine, op| {
            let source = vector_operand(machine, op, "source")?.into();
            machine.bitcast(&source, operand_type(machine.ir, op, "source"), machine.result_type(op)?)
        }),
        (cast(OpKind::VectorExtractStridedSlice, LANES).attr("offsets", NUMBERS).attr("sizes", NUMBERS))
            .attr("strides", NUMBERS)
            .verify(verify_extract_slice)
            .evaluate(extract_slice),
        (pure(OpKind::VectorInsertStridedSlice).operand("valueToStore", LANES).operand("dest", LANES))
            .attr("offsets", NUMBERS)
            .attr("strides", NUMBERS)
            .result("result", LANES)
            .same_type(&["dest", "result"])
            .format("$valueToStore `,` $dest attr-dict `:` type($valueToStore) `into` type($dest)")
            .verify(verify_insert_slice)
            .evaluate(insert_slice),
        (pure(OpKind::VectorTranspose).operand("vector", VECTOR).attr("permutation", I64_ARRAY))
            .result("result", VECTOR)
            .format("$vector `,` $permutation attr-dict `:` type($vector) `to` type($result)")
            .verify(verify_transpose)
            .evaluate(transpose),
        (pure(OpKind::VectorShuffle).operand("v1", FIXED).operand("v2", FIXED).attr("mask", I64_ARRAY))
            .result("vector", LANES)
            .directive("Result", infer_shuffled, |_, _| ())
            .format("operands $mask attr-dict `:` type(operands) `` custom<Result>(type($vector))")
            .verify(verify_shuffle)
            .evaluate(shuffle),
        (pure(OpKind::VectorInterleave)
            .operand("lhs", VECTOR)
            .operand("rhs", VECTOR)
            .result("result", LANES))
        .same_type(&["lhs", "rhs"])
        .derived_type("result", "twice as wide as an operand", "lhs", |cx, ty| {
            resized(cx, ty, |size| size.checked_mul(2))
        })
        .format("$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)")
        .evaluate(interleave),
        (pure(OpKind::VectorDeinterleave)
            .operand("source", LANES)
            .result("res1", LANES)
            .result("res2", LANES))
        .same_type(&["res1", "res2"])
        .derived_type("res1", "half as wide as the source", "source", |cx, ty| {
            resized(cx, ty, |size| (size % 2 == 0).then_some(size / 2))
        })
        .format("$source attr-dict `:` type($source) `->` type($res1)")
        .result_names(|_, _, position| Some(format!("res{}", position + 1).into()))
        .evaluate_all(deinterleave),
        (pure(OpKind::VectorToElements).operand("source", VECTOR).results("elements", ANY))
            .syntax(parse_to_elements, print_to_elements)
            .verify(|ir, op| verify_elements(ir, op, operand_type(ir, op, "source"), ir.results(op).len()))
            .evaluate_all(|machine, op| Ok(vector_operand(machine, op, "source")?.elements().into())),
        (pure(OpKind::VectorFromElements).operands("elements", ANY).result("dest", FIXED))
            .element_of("elements", "dest")
            .format("$elements attr-dict `:` type($dest)")
            .verify(|ir, op| verify_elements(ir, op, result_type(ir, op), ir.operands(op).len()))
            .evaluate(|machine, op| {
                Ok(Array::new(result_shape(machine, op)?, machine.get_all(machine.ir.operands(op)).to_vec())?
                    .into())
            }),
        (pure(OpKind::VectorStep).result("result", INDICES).format("attr-dict `:` type($result)")).evaluate(
            |machine, op| Ok(machine.generate(result_shape(machine, op)?, |_, at| Ok(at[0].into()))?.into()),
        ),
        (pure(OpKind::VectorVscale).result("res", INDEX).format("attr-dict").result_name("vscale"))
            .evaluate(|_, _| Ok(1.into())),
    ]
}

/// `ty` with another last size; a vector of rank 0 counts as one lane.
fn resized(cx: &Context, ty: Type, resize: fn(i64) -> Option<i64>) -> Option<Type> {
    let mut dims = dims_of(cx, ty);
    let (size, is_scalable) = dims.pop().unwrap_or((1, false));
    dims.push((resize(size)?, is_scalable));
    vector_of(cx, &dims, cx.element_or_self(ty))
}

fn numbers(ir: &Ir, op: Op, name: &str) -> Shape {
    let items = ir.attr(op, name).and_then(|attr| ir.as_array(attr)).unwrap_or_default();
    items.iter().filter_map(|&item| ir.as_integer(item)).collect()
}

fn verify_shape_cast(ir: &Ir, op: Op) -> Result<()> {
    let measure = |dims: Vec<Dim>| (lane_count(&dims), dims.iter().filter(|dim| dim.1).count());
    let fits = measure(operand_dims(ir, op, "source")) == measure(result_dims(ir, op));
    ensure!(ir, op, fits, "must keep the number of elements and of scalable dimensions");
    require_one_element(ir, op)
}

fn verify_bitcast(ir: &Ir, op: Op) -> Result<()> {
    let measure = |ty| {
        let (shape, width) = (ir.shape(ty).unwrap_or_default(), ir.bit_width(ir.element_or_self(ty)));
        let (&last, rows) = shape.split_last().unwrap_or((&1, &[]));
        (shape.len(), rows, width.map(|width| i128::from(width) * i128::from(last)))
    };
    let fits = measure(operand_type(ir, op, "source")) == measure(result_type(ir, op));
    ensure!(ir, op, fits, "must keep the rank, the leading sizes and the bits in a row");
    Ok(())
}

fn verify_extract_slice(ir: &Ir, op: Op) -> Result<()> {
    let [offsets, sizes, strides] = ["offsets", "sizes", "strides"].map(|name| numbers(ir, op, name));
    let mut dims = operand_dims(ir, op, "source");
    let fits = offsets.len() == sizes.len() && sizes.len() == strides.len() && sizes.len() <= dims.len();
    ensure!(ir, op, fits, "needs as many offsets, sizes and strides, and at most one for each dimension");
    for ((dim, &offset), &size) in dims.iter_mut().zip(&offsets).zip(&sizes) {
        require_inside(ir, op, offset, (size, dim.1), *dim)?;
        dim.0 = size;
    }
    require_unit_strides(ir, op, &strides)?;
    require_result_dims(ir, op, &dims)
}

fn verify_insert_slice(ir: &Ir, op: Op) -> Result<()> {
    let (part, whole) = (operand_dims(ir, op, "valueToStore"), result_dims(ir, op));
    let (offsets, strides) = (numbers(ir, op, "offsets"), numbers(ir, op, "strides"));
    let fits = offsets.len() == whole.len() && strides.len() == part.len() && part.len() <= whole.len();
    ensure!(
        ir,
        op,
        fits,
        "needs an offset for each dimension of its destination, and a stride for each of its value"
    );
    let added = whole.len() - part.len();
    for (position, (&offset, &dim)) in offsets.iter().zip(&whole).enumerate() {
        match position.checked_sub(added) {
            Some(position) => require_inside(ir, op, offset, part[position], dim)?,
            None => require_inside(ir, op, offset, (1, false), (dim.0, false))?,
        }
    }
    require_unit_strides(ir, op, &strides)
}

fn require_inside(ir: &Ir, op: Op, offset: i64, part: Dim, whole: Dim) -> Result<()> {
    let ((size, _), (limit, _)) = (part, whole);
    let fits = offset >= 0 && size > 0 && offset.saturating_add(size) <= limit;
    ensure!(ir, op, fits, "cannot fit {size} lanes from {offset} on into {limit}");
    ensure!(ir, op, part == whole || !part.1 && !whole.1, "must take a scalable dimension whole");
    Ok(())
}

fn require_unit_strides(ir: &Ir, op: Op, strides: &[i64]) -> Result<()> {
    ensure!(ir, op, strides.iter().all(|&stride| stride == 1), "needs strides of 1");
    require_one_element(ir, op)
}

fn verify_transpose(ir: &Ir, op: Op) -> Result<()> {
    let (dims, permutation) = (operand_dims(ir, op, "vector"), ir.integers(op, "permutation"));
    let mut sorted = permutation.to_vec();
    sorted.sort_unstable();
    ensure!(
        ir,
        op,
        sorted.into_iter().eq(0..dims.len() as i64),
        "needs a permutation of {} dimensions",
        dims.len()
    );
    require_one_element(ir, op)?;
    require_result_dims(ir, op, &permutation.iter().map(|&dim| dims[dim as usize]).collect::<Vec<_>>())
}

fn shuffled_dims(source: &[Dim], length: usize) -> Vec<Dim> {
    [(length as i64, false)].into_iter().chain(source.iter().skip(1).copied()).collect()
}

fn infer_shuffled(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let length = state.attr(p, "mask").and_then(|mask| p.as_dense_array(mask)).map_or(0, <[i64]>::len);
    let shuffled = |&ty| vector_of(p, &shuffled_dims(&dims_of(p, ty), length), p.element_or_self(ty));
    let ty = state.types("v1").first().and_then(shuffled);
    state.set_types(
        "vector",
        [ty.ok_or_else(|| p.error("a shuffle needs vectors and a mask that is not empty"))?],
    );
    Ok(())
}

fn verify_shuffle(ir: &Ir, op: Op) -> Result<()> {
    let (left, right, mask) =
        (operand_dims(ir, op, "v1"), operand_dims(ir, op, "v2"), ir.integers(op, "mask"));
    ensure!(
        ir,
        op,
        left.get(1..) == right.get(1..),
        "needs operands that differ in their first size at most"
    );
    let rows = |dims: &[Dim]| dims.first().map_or(1, |dim| dim.0);
    let rows = rows(&left).saturating_add(rows(&right));
    ensure!(
        ir,
        op,
        mask.iter().all(|row| (POISON_POSITION..rows).contains(row)),
        "can pick only among {rows} rows"
    );
    require_one_element(ir, op)?;
    require_result_dims(ir, op, &shuffled_dims(&left, mask.len()))
}

fn parse_to_elements(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let source = p.operand()?;
    p.attr_dict(state)?;
    let ty = p.colon_type()?;
    let count = lane_count(&dims_of(p, ty));
    if count > MOST_ELEMENTS {
        return Err(p.error(format!("cannot split a vector into over {MOST_ELEMENTS} values")));
    }
    state.set_typed("source", [(source, ty)]);
    state.set_types("elements", (0..count).map(|_| p.element_or_self(ty)));
    Ok(())
}

fn print_to_elements(p: &mut Printer, op: Op) {
    let source = p.ir.operands(op);
    p.text(" ").values(source).attr_dict(op, &[]).text(" : ").types_of(source);
}

fn verify_elements(ir: &Ir, op: Op, vector: Type, count: usize) -> Result<()> {
    let vectors = ir.operands(op).iter().chain(ir.results(op)).filter(|&&it| ir.is_vector(ir.type_of(it)));
    let fits = vectors.count() == 1 && lane_count(&dims_of(ir, vector)) == count as i64;
    ensure!(ir, op, fits, "needs one scalar for each lane");
    require_one_element(ir, op)
}

fn extract_slice(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (source, mut offsets) = (vector_operand(machine, op, "source")?, numbers(machine.ir, op, "offsets"));
    offsets.resize(source.shape().len(), 0);
    Ok(machine.extract_slice(&source, &Window::new(&offsets, result_shape(machine, op)?))?.into())
}

fn insert_slice(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (part, whole) = (vector_operand(machine, op, "valueToStore")?, vector_operand(machine, op, "dest")?);
    let mut sizes: Shape = smallvec![1; whole.shape().len().saturating_sub(part.shape().len())];
    sizes.extend_from_slice(part.shape());
    machine.reserve(whole.shape())?;
    let mut result = Array::clone(&whole);
    machine.insert_slice(&part, &mut result, &Window::new(&numbers(machine.ir, op, "offsets"), &sizes))?;
    Ok(result.into())
}

fn transpose(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (source, permutation) =
        (vector_operand(machine, op, "vector")?, machine.ir.integers(op, "permutation"));
    let mut from = Shape::from(source.shape());
    let result = machine.generate(result_shape(machine, op)?, |_, index| {
        permutation.iter().zip(index).for_each(|(&dim, &at)| from[dim as usize] = at);
        source.get(&from).cloned()
    });
    Ok(result?.into())
}

fn shuffle(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (left, right) = (vector_operand(machine, op, "v1")?, vector_operand(machine, op, "v2")?);
    machine.shuffle([&left, &right], machine.ir.integers(op, "mask"))
}

fn interleave(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (left, right) = (vector_operand(machine, op, "lhs")?, vector_operand(machine, op, "rhs")?);
    let shape = result_shape(machine, op)?;
    machine.reserve(shape)?;
    let pairs = left.elements().iter().zip(right.elements());
    Ok(Array::new(shape, pairs.flat_map(<[&Datum; 2]>::from).cloned().collect())?.into())
}

fn deinterleave(machine: &mut Machine, op: Op) -> Run<Data> {
    let (source, shape) = (vector_operand(machine, op, "source")?, result_shape(machine, op)?);
    machine.reserve(source.shape())?;
    let half = |first| source.elements().iter().skip(first).step_by(2).cloned().collect();
    (0..2)
        .map(|first| Array::new(shape, half(first)).map(Datum::from).map_err(|_| Stop::malformed()))
        .collect()
}
