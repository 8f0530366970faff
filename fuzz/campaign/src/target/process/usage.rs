//! The time and memory that a process and its descendants use.
//!
//! Time in which they were stopped, or waited for a core or a disk, is not their doing and hardly counts, so a pause or
//! a loaded machine is no hang. Only Linux tells that, in `/proc`. Elsewhere the clock counts, and memory has no limit.

use std::time::Duration;

use rustix::process::Pid;

/// Being held up counts this many times less, and not nothing, so that a process that is stopped for good still ends.
const HELD_UP_DISCOUNT: u32 = 100;

#[derive(Default)]
pub struct Usage {
    /// How long they have computed, on however many cores, or have all slept, as in a deadlock.
    pub time: Duration,
    pub resident_bytes: u64,
    cpu_time: Duration,
}

/// What the system says of them at one moment. The default is for a system that says nothing.
#[derive(Default)]
pub(super) struct Sample {
    pub cpu_time: Duration,
    pub resident_bytes: u64,
    /// Whether some thread runs, is stopped, or waits for a core or a disk.
    pub is_awake: bool,
}

impl Usage {
    /// Adds the time since the last look, which was `elapsed` ago and should have been `interval` ago.
    pub fn update(&mut self, process: Pid, elapsed: Duration, interval: Duration) {
        let sample =
            if cfg!(target_os = "linux") { super::linux::sample(process) } else { Sample::default() };
        self.add(&sample, elapsed, interval);
    }

    fn add(&mut self, sample: &Sample, elapsed: Duration, interval: Duration) {
        let computed = sample.cpu_time.saturating_sub(self.cpu_time);
        // If this look is late, this process was held up too, and saw nothing of the time between.
        let watched = elapsed.min(2 * interval);
        let waited = if sample.is_awake { watched / HELD_UP_DISCOUNT } else { watched };
        self.time += computed.min(elapsed).max(waited);
        (self.cpu_time, self.resident_bytes) = (sample.cpu_time, sample.resident_bytes);
    }
}

#[test]
fn where_the_system_says_nothing_the_clock_counts() {
    let (mut usage, tick) = (Usage::default(), Duration::from_millis(50));
    for _ in 0..20 {
        usage.add(&Sample::default(), tick, tick);
    }
    assert_eq!((usage.time, usage.resident_bytes), (Duration::from_secs(1), 0));
}
