//! The oracle for slowness. It counts a pass's steps and not its time, so a verdict is the same on every run.

use shakedown_core::Ir;

use super::{Finding, Kind};

/// For each op, value and use of the input, and each that the pass made. The passes take under 10.
const STEPS_PER_PART: u64 = 40;
/// Programs too small to show growth get the allowance of this size.
const LEAST_SIZE: u64 = 200;

pub(super) struct StepCounter {
    start: u64,
}

impl StepCounter {
    pub fn start(ir: &Ir) -> Self {
        Self { start: ir.steps() }
    }

    /// Checks the steps taken on `ir` since the start.
    pub fn check(self, ir: &Ir) -> Result<(), Finding> {
        let (steps, size) = (ir.steps() - self.start, ir.size() as u64);
        if steps <= STEPS_PER_PART * size.max(LEAST_SIZE) {
            return Ok(());
        }
        let detail = format!("{steps} steps for {size} ops, values and uses");
        Err(Finding::new(Kind::Hang, "far more steps than the program has parts", detail))
    }
}
