//! The further rules of contractions: their body is a multiply-add, and a matmul's own maps may only transpose or
//! broadcast its inputs.

use smallvec::SmallVec;

use super::body::Formula;
use super::named::Named;
use super::structured::{IteratorKind, Structured, default_maps, has_explicit_maps};
use crate::affine::{AffineExpr, AffineMap};
use crate::{Ir, Op, OpKind, Result, Traits, Value, ensure};

/// The pairs of a product and a sum that make a contraction.
const SEMIRINGS: [(&str, &str); 4] = [
    ("arith.mulf", "arith.addf"),
    ("arith.muli", "arith.addi"),
    ("arith.andi", "arith.ori"),
    ("complex.mul", "complex.add"),
];

pub(super) fn verify(ir: &Ir, view: &Structured) -> Result<()> {
    let (op, kind) = (view.op, ir.kind(view.op));
    let named = Named::of(kind);
    let is_convolution = named.and_then(|named| named.nest).is_some_and(|nest| nest.window_count() > 0);
    if is_convolution {
        ensure!(ir, op, view.outputs.len() == 1, "takes one output");
        return Ok(());
    }
    if kind != OpKind::LinalgContract && named.is_none_or(|named| named.formula != Formula::Product) {
        return Ok(());
    }
    ensure!(ir, op, (view.inputs.len(), view.outputs.len()) == (2, 1), "takes two inputs and one output");
    let are_plain = view.indexing_maps.iter().all(AffineMap::is_projected_permutation);
    ensure!(ir, op, are_plain, "can index its operands only with distinct loops");
    ensure!(
        ir,
        op,
        is_multiply_add(ir, op).is_some(),
        "needs a body that adds its inputs' product to its output"
    );
    match kind {
        OpKind::LinalgContract => contract(ir, view),
        _ if has_explicit_maps(kind) => matmul(ir, view),
        _ => Ok(()),
    }
}

fn contract(ir: &Ir, view: &Structured) -> Result<()> {
    ensure!(ir, view.op, !view.is_parallel(), "needs a loop that both inputs have and the output lacks");
    for (dim, _) in view.iterators.iter().enumerate().filter(|(_, kind)| **kind == IteratorKind::Reduction) {
        let in_both = view.indexing_maps[view.inputs.clone()].iter().all(|map| loops_of(map).contains(&dim));
        ensure!(ir, view.op, in_both, "sums over loop {dim}, so both inputs must have it");
    }
    Ok(())
}

fn matmul(ir: &Ir, view: &Structured) -> Result<()> {
    let (op, kind) = (view.op, ir.kind(view.op));
    let is_batched = kind != OpKind::LinalgMatmul;
    for (number, (map, default)) in view.indexing_maps.iter().zip(default_maps(kind, 0, 0)).enumerate() {
        let (loops, usual) = (loops_of(map), loops_of(&default));
        if view.outputs.contains(&number) {
            ensure!(ir, op, !is_batched || loops == usual, "cannot transpose or broadcast its output");
            continue;
        }
        let summed = map.dims - 1;
        ensure!(
            ir,
            op,
            loops.iter().all(|dim| usual.contains(dim)),
            "indexes input #{number} with a foreign loop"
        );
        if loops.len() == usual.len() {
            ensure!(ir, op, !is_batched || loops[0] == 0, "needs the batch first in input #{number}");
        } else {
            let keeps_order = usual.iter().filter(|dim| loops.contains(dim)).eq(&loops);
            let is_broadcast = keeps_order && loops.contains(&summed);
            ensure!(
                ir,
                op,
                is_broadcast,
                "can broadcast input #{number} only in order and keeping loop {summed}"
            );
        }
    }
    Ok(())
}

fn loops_of(map: &AffineMap) -> SmallVec<[usize; 8]> {
    map.results.iter().filter_map(AffineExpr::as_dim).collect()
}

fn is_multiply_add(ir: &Ir, op: Op) -> Option<()> {
    let &[left, right, output] = ir.arguments(ir.body(op)?) else { return None };
    let binary = |value: Value| {
        let producer = ir.defining_op(value)?;
        let &[first, second] = ir.operands(producer) else { return None };
        Some((ir.op_name(producer), before_casts(ir, op, first), before_casts(ir, op, second)))
    };
    let yielded = *ir.operands(ir.children(op).last()?).first()?;
    let (sum, first, second) = binary(before_casts(ir, op, yielded))?;
    let term = if first == output { second } else { (second == output).then_some(first)? };
    let (product, first, second) = binary(term)?;
    let takes_inputs = (first, second) == (left, right) || (first, second) == (right, left);
    (takes_inputs && SEMIRINGS.contains(&(product, sum))).then_some(())
}

/// Looks through pure ops of one operand in the body of `op`. Bounded, since dominance may not be checked yet.
fn before_casts(ir: &Ir, op: Op, value: Value) -> Value {
    let source = |value: Value| {
        let producer = ir.defining_op(value)?;
        let is_pure = ir.has_trait(producer, Traits::PURE) || ir.dialect(producer) == "complex";
        if let (&[source], true) = (ir.operands(producer), is_pure) { Some(source) } else { None }
    };
    ir.children(op)
        .scan(value, |value, _| source(*value).inspect(|&next| *value = next))
        .last()
        .unwrap_or(value)
}
