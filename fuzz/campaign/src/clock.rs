//! How long a campaign has run, and whether it is to go on.

use std::time::Instant;

use crate::target::interrupt;

#[derive(Clone, Copy)]
pub struct Clock {
    pub started: Instant,
    pub deadline: Instant,
    /// How long the campaign had run when it was resumed.
    pub earlier_seconds: f64,
}

impl Clock {
    pub fn seconds(&self) -> f64 {
        self.earlier_seconds + self.started.elapsed().as_secs_f64()
    }

    pub fn is_over(&self) -> bool {
        Instant::now() >= self.deadline || interrupt::is_requested()
    }
}
