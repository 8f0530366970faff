//! Runs `scf.for`, `scf.if` and `scf.while` one edge at a time, so that a GPU thread can pause inside them.
//!
//! All the state of such a run is in SSA values: a loop's counter is its block argument.

use super::eval::loop_range;
use crate::interpret::{Data, Machine, Run, Stop};
use crate::{Op, OpKind};

pub fn is_steppable(kind: OpKind) -> bool {
    matches!(kind, OpKind::ScfFor | OpKind::ScfIf | OpKind::ScfWhile)
}

/// Starts `op`, and gives the op to run next.
pub fn enter(machine: &mut Machine, op: Op) -> Run<Option<Op>> {
    let ir = machine.ir;
    match ir.kind(op) {
        OpKind::ScfFor => {
            let inits = machine.get_all(ir.group(op, "initArgs"));
            iterate(machine, op, None, inits)
        }
        OpKind::ScfIf => {
            let is_true = machine.operand(op, "condition")?.bool()?;
            Ok(go_to(machine, op, Some(usize::from(!is_true)), Data::new()))
        }
        _ => Ok(go_to(machine, op, Some(0), machine.get_all(ir.operands(op)))),
    }
}

/// Runs the `terminator` of a region of `op`, and gives the op to run next.
pub fn leave(machine: &mut Machine, op: Op, terminator: Op) -> Run<Option<Op>> {
    let ir = machine.ir;
    let mut values = machine.get_all(ir.operands(terminator));
    let region = match (ir.kind(op), ir.kind(terminator)) {
        (OpKind::ScfFor, _) => {
            let counter =
                ir.body(op).and_then(|body| ir.arguments(body).first()).ok_or_else(Stop::malformed)?;
            return iterate(machine, op, Some(machine.get(*counter).bits()?), values);
        }
        (OpKind::ScfIf, _) => None,
        (_, OpKind::ScfCondition) => values.remove(0).bool()?.then_some(1),
        _ => Some(0),
    };
    Ok(go_to(machine, op, region, values))
}

/// Starts the iteration of the `scf.for` after the one whose counter was `previous`, or ends the loop.
fn iterate(machine: &mut Machine, op: Op, previous: Option<u128>, mut carried: Data) -> Run<Option<Op>> {
    let (number, [lower, upper, step]) = loop_range(machine, op)?;
    // The distance from the lower bound is the same whether the loop is signed or not.
    let distance = |bits: u128| number.wrap(bits.wrapping_sub(lower.cast_unsigned()));
    let counter =
        previous.map_or(lower, |bits| lower.saturating_add_unsigned(distance(bits)).saturating_add(step));
    if counter < upper {
        carried.insert(0, number.from_integer(counter));
    }
    Ok(go_to(machine, op, (counter < upper).then_some(0), carried))
}

/// Hands `values` to a region of `op`, or to its results if there is no such region.
fn go_to(machine: &mut Machine, op: Op, region: Option<usize>, values: Data) -> Option<Op> {
    let ir = machine.ir;
    let block = region.and_then(|region| ir.entry_block(op, region));
    machine.bind(block.map_or(ir.results(op), |block| ir.arguments(block)), values);
    block.map_or(ir.next_op(op), |block| ir.first_op(block))
}
