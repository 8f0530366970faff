//! Regions that repeat, one run after another or all at once.

use super::property;
use super::worksharing::only_shares_a_loop;
use crate::Op;
use crate::interpret::{Machine, Number, Run, Stop, Trap};

/// The size of a team that the program leaves open: the least at which threads can race.
const USUAL_THREADS: i64 = 2;

/// `emitc.for`.
pub(super) fn counted(machine: &mut Machine, op: Op) -> Run<()> {
    let &[lower, upper, step] = machine.ir.operands(op) else { return Err(Stop::malformed()) };
    let number = Number::of(machine.ir, machine.ir.type_of(lower))?;
    let (lower, upper, step) = (machine.integer(lower)?, machine.integer(upper)?, machine.integer(step)?);
    Trap::InvalidOperand.unless(step > 0, format_args!("the step {step} is not positive"))?;
    for counter in (lower..upper).step_by(step as usize) {
        machine.burn(1)?;
        machine.run_region(op, 0, [number.from_integer(counter.into())])?;
    }
    Ok(())
}

/// `omp.parallel`, with no clause but `num_threads`.
pub(super) fn team(machine: &mut Machine, op: Op) -> Run<()> {
    let ir = machine.ir;
    let segments = property(ir, op, "operandSegmentSizes").and_then(|sizes| ir.as_dense_array(sizes));
    let threads = match (segments, ir.operands(op)) {
        (_, []) | (Some([0, 0, 0, 1, 0, 0]), [_]) if only_shares_a_loop(ir, op) => {
            return machine.run_region(op, 0, []).map(drop);
        }
        (_, []) => USUAL_THREADS,
        (Some([0, 0, 0, 1, 0, 0]), &[count]) => machine.integer(count)?,
        _ => return Err(Stop::unsupported("an 'omp.parallel' with these clauses")),
    };
    machine.parallel(op, |machine| {
        machine.for_each_index(&[threads], |machine, _| {
            machine.next_iteration();
            machine.in_allocation_scope(op, |machine| machine.run_region(op, 0, []).map(drop))
        })
    })
}
