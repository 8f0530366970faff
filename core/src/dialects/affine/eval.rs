//! What `affine` ops do.

use super::{FOR_BOUNDS, ParallelBounds, condition, map, parallel_steps, reductions};
use crate::affine::{AffineExpr, AffineMap, AffineOp};
use crate::dialects::memref::{ATOMIC_KINDS, atomic_kind};
use crate::dialects::scf::eval::{count_up, for_each_point};
use crate::dialects::vector::{load_block, store_block};
use crate::interpret::{Data, Datum, Machine, Number, Run, Stop, Trap};
use crate::{Op, OpKind, Shape, Type, Value};

/// `affine.apply`, whose one result is its own least, `affine.min` and `affine.max`.
pub fn extremum(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    let (map, operands) = (map(ir, op, "map"), ir.operands(op));
    if has_undefined_operand(machine, op) {
        let is_undefined =
            |input| operands.get(input).is_some_and(|&value| machine.get(value).is_undefined());
        Trap::UndefinedUse.unless(!map.divides_by(is_undefined), "a divisor is undefined")?;
        // The other divisors must be positive all the same.
        let or_zero = |&value| if machine.get(value).is_undefined() { Ok(0) } else { machine.integer(value) };
        evaluate(map, &operands.iter().map(or_zero).collect::<Run<Shape>>()?)?;
        return Ok(Datum::Undefined);
    }
    let results = apply(machine, map, operands)?;
    Ok(if ir.kind(op) == OpKind::AffineMax { greatest(&results) } else { least(&results) }?.into())
}

/// A pass may trust the outer bound, so beyond it the results are undefined.
pub fn delinearize(machine: &mut Machine, op: Op) -> Run<Data> {
    let count = machine.ir.results(op).len();
    let mut indices = Data::from_elem(Datum::Undefined, count);
    let basis = basis(machine, op)?;
    for &size in basis.iter().rev().take(count.saturating_sub(1)) {
        Trap::InvalidOperand.unless(size > 0, format_args!("the basis holds {size}"))?;
    }
    let product = basis.iter().try_fold(1i64, |product, &size| product.checked_mul(size));
    Trap::InvalidOperand.unless(product.is_some(), "the product of the basis overflows")?;
    if has_undefined_operand(machine, op) {
        return Ok(indices);
    }
    let mut rest = machine.operand(op, "linear_index")?.index()?;
    let Some((outermost, inner)) = indices.split_first_mut() else { return Ok(indices) };
    for (index, &size) in inner.iter_mut().rev().zip(basis.iter().rev()) {
        *index = rest.rem_euclid(size).into();
        rest = rest.div_euclid(size);
    }
    *outermost = rest.into();
    if basis.len() == count && basis.first().is_some_and(|&bound| !(0..bound).contains(&rest)) {
        indices.fill(Datum::Undefined);
    }
    Ok(indices)
}

/// Likewise, and a pass may trust `disjoint`.
pub fn linearize(machine: &mut Machine, op: Op) -> Run<Datum> {
    if has_undefined_operand(machine, op) {
        return Ok(Datum::Undefined);
    }
    let (indices, sizes) = (machine.indices(op, "multi_index")?, basis(machine, op)?);
    let Some((&outermost, inner)) = indices.split_first() else { return Ok(Datum::ZERO) };
    let (bound, sizes) = sizes.split_at(sizes.len().saturating_sub(inner.len()));
    let mut digits = inner.iter().zip(sizes);
    // The definition is a sum of products, which a lowering may multiply and add in any order.
    let (mut total, mut reach) = (outermost, Some(outermost.unsigned_abs().max(1)));
    for (&at, &size) in digits.clone() {
        total = total.wrapping_mul(size).wrapping_add(at);
        reach =
            reach.and_then(|reach| reach.checked_mul(size.unsigned_abs())?.checked_add(at.unsigned_abs()));
    }
    let fits = reach.is_some_and(|reach| reach <= i64::MAX.unsigned_abs());
    Trap::InvalidOperand.unless(fits || inner.is_empty(), format_args!("a linear index overflows"))?;
    let may_overlap = machine.ir.attr(op, "disjoint") != Some(crate::Attr::UNIT);
    let is_as_promised = bound.iter().all(|&bound| outermost < bound)
        && (may_overlap || digits.all(|(at, &size)| (0..size).contains(at)));
    Ok(if is_as_promised { total.into() } else { Datum::Undefined })
}

pub fn load(machine: &mut Machine, op: Op) -> Run<Datum> {
    let memref = machine.operand(op, "memref")?.memref()?;
    machine.load(&memref, &subscripts(machine, op)?)
}

pub fn store(machine: &mut Machine, op: Op) -> Run<()> {
    let (memref, value) = (machine.operand(op, "memref")?.memref()?, machine.operand(op, "value")?.clone());
    machine.store(&memref, &subscripts(machine, op)?, value)
}

pub fn vector_load(machine: &mut Machine, op: Op) -> Run<Datum> {
    let (memref, start) = (machine.operand(op, "memref")?.memref()?, subscripts(machine, op)?);
    load_block(machine, &memref, &start, machine.ir.shape(machine.result_type(op)?).unwrap_or_default())
}

pub fn vector_store(machine: &mut Machine, op: Op) -> Run<()> {
    let (memref, start) = (machine.operand(op, "memref")?.memref()?, subscripts(machine, op)?);
    store_block(machine, &memref, &start, &machine.operand(op, "value")?.clone())
}

pub fn for_loop(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let [lower, upper] =
        FOR_BOUNDS.map(|(name, group)| apply(machine, map(ir, op, name), ir.group(op, group)));
    let range = [greatest(&lower?)?, least(&upper?)?, ir.integer(op, "step").ok_or_else(Stop::malformed)?];
    let carried = machine.take_all(op, ir.group(op, "inits"));
    count_up(machine, op, Number::of(ir, Type::INDEX)?, range.map(i128::from), carried)
}

pub fn if_else(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let set = condition(ir, op).ok_or_else(Stop::malformed)?;
    let results = apply(machine, &set.constraints, ir.operands(op))?;
    let holds = results
        .iter()
        .zip(&set.is_equality)
        .all(|(&result, &is_equality)| result == 0 || result > 0 && !is_equality);
    machine.run_region(op, usize::from(!holds), [])
}

pub fn parallel(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let tightest = |bounds: ParallelBounds, pick: fn(&[i64]) -> Run<i64>| -> Run<Shape> {
        bounds.runs(&apply(machine, bounds.map, bounds.operands)?).map(pick).collect()
    };
    let [lower, upper] = ParallelBounds::of(ir, op);
    let ranges = [tightest(lower, greatest)?, tightest(upper, least)?, parallel_steps(ir, op)];
    let kinds: Vec<_> = reductions(ir, op).map(combining_op).zip(ir.types_of(ir.results(op))).collect();
    let identity = |&(kind, ty): &(Option<OpKind>, Type)| {
        kind.map_or(Ok(Datum::Undefined), |kind| Ok(Number::of(ir, ty)?.identity(kind)))
    };
    let mut totals = kinds.iter().map(identity).collect::<Run<Data>>()?;
    for_each_point(machine, op, ranges, |machine, point| {
        for ((total, value), &(kind, ty)) in
            totals.iter_mut().zip(machine.run_region(op, 0, point)?).zip(&kinds)
        {
            *total = match kind {
                Some(combine) => machine.compute(combine, ty, &[total, &value])?,
                None => value,
            };
        }
        Ok(())
    })?;
    Ok(totals)
}

/// `None` for "assign", which keeps the new value.
fn combining_op(kind: &str) -> Option<OpKind> {
    atomic_kind(ATOMIC_KINDS.iter().position(|&listed| listed == kind)? as i64)
}

pub fn apply(machine: &Machine, map: &AffineMap, operands: &[Value]) -> Run<Shape> {
    evaluate(map, &machine.integers(operands)?)
}

fn evaluate(map: &AffineMap, inputs: &[i64]) -> Run<Shape> {
    map.evaluate(inputs).ok_or_else(|| {
        let (dims, symbols) = inputs.split_at(map.dims.min(inputs.len()));
        let has_bad_divisor = |expr: &AffineExpr| {
            matches!(expr, AffineExpr::Binary(AffineOp::Mod | AffineOp::FloorDiv | AffineOp::CeilDiv, sides)
                if sides.1.evaluate(dims, symbols).is_some_and(|divisor| divisor <= 0))
        };
        if map.results.iter().any(|result| result.any(&has_bad_divisor)) {
            return Trap::InvalidOperand.because("the divisor of an affine map is not positive");
        }
        // MLIR does not say what this means: its passes rearrange terms freely, and native code wraps around.
        Stop::unsupported("an affine map that overflows")
    })
}

fn subscripts(machine: &Machine, op: Op) -> Run<Shape> {
    apply(machine, map(machine.ir, op, "map"), machine.ir.group(op, "indices"))
}

fn basis(machine: &Machine, op: Op) -> Run<Shape> {
    machine.numbers(&machine.ir.mixed(op, "dynamic_basis", "static_basis"))
}

fn has_undefined_operand(machine: &Machine, op: Op) -> bool {
    machine.ir.operands(op).iter().any(|&value| machine.get(value).is_undefined())
}

fn greatest(numbers: &[i64]) -> Run<i64> {
    numbers.iter().copied().max().ok_or_else(Stop::malformed)
}

fn least(numbers: &[i64]) -> Run<i64> {
    numbers.iter().copied().min().ok_or_else(Stop::malformed)
}
