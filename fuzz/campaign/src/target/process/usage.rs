//! The time and memory that a process and its descendants use, read from `/proc`.
//!
//! Time in which they were stopped, or waited for a core or a disk, is not their doing and hardly counts, so a pause or
//! a loaded machine is no hang. With no `/proc`, every process seems asleep, and the clock counts.

use std::fs;
use std::time::Duration;

use rustix::process::Pid;

/// The unit of times in `/proc`.
const CLOCK_TICK: Duration = Duration::from_millis(10);
/// Being held up counts this many times less, and not nothing, so that a process that is stopped for good still ends.
const HELD_UP_DISCOUNT: u32 = 100;

#[derive(Default)]
pub struct Usage {
    /// How long they have computed, on however many cores, or have all slept, as in a deadlock.
    pub time: Duration,
    pub resident_bytes: u64,
    cpu_ticks: u32,
}

impl Usage {
    /// Adds the time since the last look, which was `elapsed` ago and should have been `interval` ago.
    pub fn update(&mut self, process: Pid, elapsed: Duration, interval: Duration) {
        let (mut cpu_ticks, mut kibibytes, mut is_asleep) = (0, 0, true);
        let mut pending = vec![process.as_raw_nonzero().to_string()];
        while let Some(id) = pending.pop() {
            let read = |file: &str| fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default();
            let size =
                |line: &str| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<u64>().ok();
            kibibytes += read("status").lines().find_map(size).unwrap_or(0);
            // User and system time, its own and that of the children that it has waited for.
            cpu_ticks += fields(&read("stat")).skip(11).take(4).flat_map(str::parse::<u32>).sum::<u32>();
            for thread in fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten() {
                let read = |file: &str| fs::read_to_string(thread.path().join(file)).unwrap_or_default();
                is_asleep &= !matches!(fields(&read("stat")).next(), Some("R" | "D" | "T" | "t"));
                pending.extend(read("children").split_whitespace().map(String::from));
            }
        }
        let computed = CLOCK_TICK * cpu_ticks.saturating_sub(self.cpu_ticks);
        // If this look is late, this process was held up too, and saw nothing of the time between.
        let watched = elapsed.min(2 * interval);
        let waited = if is_asleep { watched } else { watched / HELD_UP_DISCOUNT };
        self.time += computed.min(elapsed).max(waited);
        (self.cpu_ticks, self.resident_bytes) = (cpu_ticks, kibibytes << 10);
    }
}

/// Those after the command's name in a `stat` file; the first is the state.
fn fields(stat: &str) -> impl Iterator<Item = &str> {
    stat.rsplit(')').next().unwrap_or_default().split_whitespace()
}
