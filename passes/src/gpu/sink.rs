//! `gpu-launch-sink-index-computations`: recomputes cheap values inside a launch, so that its kernel need
//! not take them as arguments.
//!
//! An op is copied only if that makes the body need no new value from outside. For each launch the search
//! visits an op at most once, and no more than a fixed number for each value that the body uses, so that launches
//! which share a long computation do not each get all of it.

use shakedown_core::ir::Mapping;
use shakedown_core::tables::IdSet;
use shakedown_core::{Builder, Ir, Op, OpKind, Point, Traits, Value};

use super::captures::{captured_values, ops_inside, remap_operands};
use crate::pipeline::{Anchor, PassInfo};

/// Far more than an index computation takes. What lies beyond stays outside, and reaches the kernel as an argument.
const VISITS_PER_VALUE: usize = 32;

pub static SINK_INDEX_COMPUTATIONS: PassInfo = PassInfo {
    name: "gpu-launch-sink-index-computations",
    summary: "Copy constants and index computations into the body of each gpu.launch",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, root, _| {
        sink_index_computations(ir, root);
        Ok(())
    },
};

/// Copies the constants, `memref.dim`, `arith.cmpi` and `arith.select` ops that each `gpu.launch` under `root`
/// uses to the start of its body. The originals stay.
pub fn sink_index_computations(ir: &mut Ir, root: Op) {
    for launch in ops_inside(ir, root).into_iter().chain([root]) {
        if ir.kind(launch) == OpKind::GpuLaunch {
            sink_into(ir, launch);
        }
    }
}

fn sink_into(ir: &mut Ir, launch: Op) {
    let Some(entry) = ir.body(launch) else { return };
    let (users, loc) = (ops_inside(ir, launch), ir.loc(launch));
    let chosen = choose(ir, &captured_values(ir, launch));
    let mut mapping = Mapping::default();
    let mut builder = Builder::new(ir, Point::Start(entry), loc);
    for op in chosen {
        let copy = builder.ir.clone_op(op, &mut mapping);
        builder.insert(copy);
    }
    remap_operands(ir, &users, &mapping);
}

/// The ops to copy, each after those that it uses.
fn choose(ir: &Ir, captured: &[Value]) -> Vec<Op> {
    let mut available: IdSet<Value> = captured.iter().copied().collect();
    let mut visited = IdSet::default();
    let (mut chosen, mut allowance) = (Vec::new(), 0);
    for &value in captured {
        allowance += VISITS_PER_VALUE;
        let mut first_visit = |value| {
            ir.defining_op(value)
                .filter(|&op| visited.len() < allowance && is_cheap(ir, op) && visited.insert(op))
        };
        // Each op that is being tried, with its operands that are not yet known to be available.
        let mut path = Vec::from_iter(first_visit(value).map(|op| (op, ir.operands(op))));
        while let Some((op, operands)) = path.pop() {
            let Some((&operand, rest)) = operands.split_first() else {
                available.extend(ir.results(op));
                chosen.push(op);
                continue;
            };
            match first_visit(operand) {
                Some(definition) => path.extend([(op, operands), (definition, ir.operands(definition))]),
                None if available.contains(&operand) => path.push((op, rest)),
                None => {}
            }
        }
    }
    chosen
}

fn is_cheap(ir: &Ir, op: Op) -> bool {
    ir.has_trait(op, Traits::CONSTANT)
        || matches!(
            ir.kind(op),
            OpKind::MemRefDim
                | OpKind::ArithCmpi
                | OpKind::ArithSelect
                | OpKind::FuncConstant
                | OpKind::TosaConst
        )
}
