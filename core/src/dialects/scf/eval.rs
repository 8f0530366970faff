//! What `scf` ops do. The iterations of a parallel loop run in order, and the machine looks for races.

use super::flows::block_and_end;
use super::forall_ranges;
use super::shared_outputs::SharedOutputs;
use crate::interpret::{Data, Datum, Machine, Number, Run, Stop, Trap};
use crate::{Op, Shape};

pub fn if_else(machine: &mut Machine, op: Op) -> Run<Data> {
    let is_true = machine.operand(op, "condition")?.bool()?;
    machine.run_region(op, usize::from(!is_true), [])
}

pub fn index_switch(machine: &mut Machine, op: Op) -> Run<Data> {
    let selector = machine.operand(op, "arg")?.index()?;
    let case = machine.ir.integers(op, "cases").iter().position(|&case| case == selector);
    machine.run_region(op, case.map_or(0, |case| case + 1), [])
}

pub fn for_loop(machine: &mut Machine, op: Op) -> Run<Data> {
    let (number, range) = loop_range(machine, op)?;
    let carried = machine.take_all(op, machine.ir.group(op, "initArgs"));
    count_up(machine, op, number, range, carried)
}

/// The type of the counter of an `scf.for`, and its lower bound, upper bound and positive step.
pub fn loop_range(machine: &Machine, op: Op) -> Run<(Number, [i128; 3])> {
    let ir = machine.ir;
    let &[lower, upper, step, ..] = ir.operands(op) else { return Err(Stop::malformed()) };
    let number = Number::of(ir, ir.type_of(lower))?;
    let read = |value| {
        let bits = machine.get(value).bits()?;
        if ir.has_attr(op, "unsignedCmp") {
            i128::try_from(bits).map_err(|_| Stop::unsupported("an unsigned bound of 128 bits"))
        } else {
            Ok(number.signed(bits))
        }
    };
    let range = [read(lower)?, read(upper)?, read(step)?];
    let largest = if ir.has_attr(op, "unsignedCmp") { number.wrap(u128::MAX) } else { number.sign_bit() - 1 };
    check_range(range, largest)?;
    Ok((number, range))
}

/// Runs the body of `op` from `lower` up to `upper`, and gives the `carried` values as they are at the end.
pub fn count_up(
    machine: &mut Machine,
    op: Op,
    number: Number,
    [lower, upper, step]: [i128; 3],
    mut carried: Data,
) -> Run<Data> {
    check_step(step)?;
    let mut counter = lower;
    while counter < upper {
        carried = machine.run_region(op, 0, std::iter::once(number.from_integer(counter)).chain(carried))?;
        counter = counter.saturating_add(step);
    }
    Ok(carried)
}

pub fn while_loop(machine: &mut Machine, op: Op) -> Run<Data> {
    let mut carried = machine.take_all(op, machine.ir.operands(op));
    loop {
        let mut forwarded = machine.run_region(op, 0, carried)?.into_iter();
        if !forwarded.next().ok_or_else(Stop::malformed)?.bool()? {
            return Ok(forwarded.collect());
        }
        carried = machine.run_region(op, 1, forwarded)?;
    }
}

pub fn forall(machine: &mut Machine, op: Op) -> Run<Data> {
    let [lower, upper, steps] = forall_ranges(machine.ir, op).map(|list| machine.numbers(&list));
    let mut outputs = SharedOutputs::new(machine, op)?;
    for_each_point(machine, op, [lower?, upper?, steps?], |machine, point| {
        machine.run_region(op, 0, point.into_iter().chain(outputs.initial()))?;
        outputs.finish_iteration(machine)
    })?;
    Ok(outputs.into_results())
}

pub fn parallel(machine: &mut Machine, op: Op) -> Run<Data> {
    let (_, reduce) = block_and_end(machine.ir, op, 0).ok_or_else(Stop::malformed)?;
    let [lower, upper, steps] = ["lowerBound", "upperBound", "step"].map(|group| machine.indices(op, group));
    let mut totals = machine.get_all(machine.ir.group(op, "initVals"));
    for_each_point(machine, op, [lower?, upper?, steps?], |machine, point| {
        let values = machine.run_region(op, 0, point)?;
        for (region, (total, value)) in totals.iter_mut().zip(values).enumerate() {
            let arguments = [std::mem::take(total), value];
            let mut combined = machine.atomically(|machine| machine.run_region(reduce, region, arguments))?;
            *total = combined.pop().ok_or_else(Stop::malformed)?;
        }
        Ok(())
    })?;
    Ok(totals)
}

/// Calls `iteration` with the induction variables of each iteration of the parallel loop `op`.
pub fn for_each_point(
    machine: &mut Machine,
    op: Op,
    [lower, upper, steps]: [Shape; 3],
    mut iteration: impl FnMut(&mut Machine, Data) -> Run<()>,
) -> Run<()> {
    let trip_count = |((&lower, &upper), &step): ((&i64, &i64), &i64)| {
        check_range([lower, upper, step].map(i128::from), i64::MAX as u128)?;
        let count = upper.max(lower).abs_diff(lower).div_ceil(step.unsigned_abs());
        Ok(i64::try_from(count).unwrap_or(i64::MAX))
    };
    let counts = lower.iter().zip(&upper).zip(&steps).map(trip_count).collect::<Run<Shape>>()?;
    machine.parallel(op, |machine| {
        machine.for_each_index(&counts, |machine, index| {
            machine.next_iteration();
            let point = index.iter().zip(&lower).zip(&steps);
            iteration(
                machine,
                point
                    .map(|((at, lower), step)| Datum::from(lower.wrapping_add(at.wrapping_mul(*step))))
                    .collect(),
            )
        })
    })
}

/// The value with which the counter leaves a loop must fit its type, whose `largest` number is given.
fn check_range([lower, upper, step]: [i128; 3], largest: u128) -> Run<()> {
    check_step(step)?;
    if lower >= upper {
        return Ok(());
    }
    let step = step.unsigned_abs();
    let overshoot = step - 1 - (upper.abs_diff(lower) - 1) % step;
    let room = largest.wrapping_sub(upper.cast_unsigned());
    Trap::InvalidOperand.unless(overshoot <= room, "the counter of the loop overflows")
}

fn check_step(step: i128) -> Run<()> {
    Trap::InvalidOperand.unless(step > 0, format_args!("the step {step} is not positive"))
}
