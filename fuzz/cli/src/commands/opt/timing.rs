//! The wall time of each step, for `--mlir-timing`.

use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Timing {
    /// In the order in which they first ran. Runs of one step are added up.
    steps: Vec<(&'static str, Duration)>,
}

impl Timing {
    pub fn measure<T>(&mut self, step: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        match self.steps.iter_mut().find(|(name, _)| *name == step) {
            Some((_, time)) => *time += start.elapsed(),
            None => self.steps.push((step, start.elapsed())),
        }
        outcome
    }
}

impl std::fmt::Display for Timing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let total: Duration = self.steps.iter().map(|(_, time)| time).sum();
        writeln!(f, "Execution time report\n  ----Wall Time----  ----Name----")?;
        for (name, time) in self.steps.iter().chain([&("Total", total)]) {
            let share = 100.0 * time.div_duration_f64(total);
            writeln!(f, "  {:8.4} ({share:5.1}%)  {name}", time.as_secs_f64())?;
        }
        Ok(())
    }
}
