//! `vector.multi_reduction` and `vector.scan`, which combine lanes along dimensions, in order.

use smallvec::smallvec;

use super::dims::{Dim, operand_dims, require_one_element, require_result_dims};
use super::eval::{Mask, combiner, vector_operand};
use super::verify::{operand_type, require_combinable};
use super::{KIND, LANES, pure};
use crate::interpret::{Array, Data, Datum, Machine, Run, Stop};
use crate::ops::OpDef;
use crate::ops::attr_rules::{BOOL, I64, I64_ARRAY};
use crate::ops::type_rules::{ANY, VECTOR};
use crate::{Ir, Op, OpKind, Result, Shape, ensure};

pub(super) fn records() -> Vec<OpDef> {
    vec![
        (pure(OpKind::VectorMultiReduction).attr("kind", KIND).operand("source", LANES).operand("acc", ANY))
            .attr("reduction_dims", I64_ARRAY)
            .result("dest", ANY)
            .same_type(&["dest", "acc"])
            .format("$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($dest)")
            .verify(verify_multi_reduction)
            .evaluate(multi_reduction),
        (pure(OpKind::VectorScan)
            .attr("kind", KIND)
            .operand("source", LANES)
            .operand("initial_value", VECTOR))
        .attr("reduction_dim", I64)
        .attr("inclusive", BOOL)
        .result("dest", LANES)
        .result("accumulated_value", VECTOR)
        .same_type(&["source", "dest"])
        .same_type(&["initial_value", "accumulated_value"])
        .format("$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)")
        .result_names(|_, _, position| Some(["dest", "accumulated_value"][position.min(1)].into()))
        .verify(verify_scan)
        .evaluate_all(scan),
    ]
}

/// The entries for the dimensions that are not among `reduced`.
fn kept<'a, T: Copy>(entries: &'a [T], reduced: &'a [i64]) -> impl Iterator<Item = T> + 'a {
    entries.iter().zip(0..).filter(|(_, dim)| !reduced.contains(dim)).map(|(&entry, _)| entry)
}

fn verify_multi_reduction(ir: &Ir, op: Op) -> Result<()> {
    let dims: Vec<Dim> = kept(&operand_dims(ir, op, "source"), ir.integers(op, "reduction_dims")).collect();
    let is_scalar = !ir.is_vector(operand_type(ir, op, "acc"));
    ensure!(ir, op, is_scalar == dims.is_empty(), "gives a scalar just if it reduces every dimension");
    require_one_element(ir, op)?;
    require_result_dims(ir, op, &dims)
}

fn verify_scan(ir: &Ir, op: Op) -> Result<()> {
    let (source, initial) = (operand_type(ir, op, "source"), operand_type(ir, op, "initial_value"));
    let (shape, dim) = (ir.shape(source).unwrap_or_default(), ir.integer(op, "reduction_dim").unwrap_or(0));
    let fits = kept(shape, &[dim]).eq(ir.shape(initial).unwrap_or_default().iter().copied());
    ensure!(ir, op, (0..shape.len() as i64).contains(&dim), "cannot scan along dimension {dim}");
    ensure!(ir, op, fits, "needs an initial value with the sizes of the other dimensions");
    require_combinable(ir, op, ir.element_or_self(source))
}

fn multi_reduction(machine: &mut Machine, op: Op) -> Run<Datum> {
    let ir = machine.ir;
    let (source, ty) = (vector_operand(machine, op, "source")?, machine.result_type(op)?);
    let (combine, mask) = (combiner(ir, op, ir.element_or_self(ty))?, Mask::around(machine, op));
    let mut totals = Totals::new(machine, op)?;
    machine.for_each_index(source.shape(), |machine, index| {
        if mask.keeps(index)? {
            let total = totals.at(&kept(index, ir.integers(op, "reduction_dims")).collect::<Shape>())?;
            *total = machine.compute(combine, ir.element_or_self(ty), &[total, source.get(index)?])?;
        }
        Ok(())
    })?;
    Ok(totals.0)
}

/// An inclusive scan starts from its first lane, and makes no use of the initial value.
fn scan(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let (source, initial) =
        (vector_operand(machine, op, "source")?, vector_operand(machine, op, "initial_value")?);
    let element = ir.element_or_self(machine.result_type(op)?);
    let (combine, is_inclusive) = (combiner(ir, op, element)?, ir.integer(op, "inclusive") != Some(0));
    let dim = ir.integer(op, "reduction_dim").ok_or_else(Stop::malformed)?;
    let mut totals = Totals(Array::clone(&initial).into());
    let scanned = machine.generate(source.shape(), |machine, index| {
        let (total, mut lane) = (totals.at(&kept(index, &[dim]).collect::<Shape>())?, Shape::from(index));
        if index[dim as usize] > 0 {
            lane[dim as usize] -= i64::from(!is_inclusive);
            *total = machine.compute(combine, element, &[total, source.get(&lane)?])?;
        } else if is_inclusive {
            *total = source.get(index)?.clone();
        }
        Ok(total.clone())
    })?;
    Ok(smallvec![scanned.into(), totals.0])
}

/// A scalar or a vector that is being accumulated into.
pub(super) struct Totals(pub Datum);

impl Totals {
    /// Starts from the operand `acc`.
    pub fn new(machine: &mut Machine, op: Op) -> Run<Self> {
        Ok(Self(match machine.ir.is_vector(operand_type(machine.ir, op, "acc")) {
            true => vector_operand(machine, op, "acc")?.into(),
            false => machine.operand(op, "acc")?.clone(),
        }))
    }

    pub fn at(&mut self, index: &[i64]) -> Run<&mut Datum> {
        if !matches!(self.0, Datum::Array(_)) {
            return Ok(&mut self.0);
        }
        let array = self.0.array_mut()?;
        let position = array.position(index)?;
        Ok(&mut array.elements_mut()[position])
    }
}
