//! Reads what a process and its descendants use from `/proc`. The rest of `process` needs only POSIX.

use std::fs;
use std::time::Duration;

use rustix::process::Pid;

use super::usage::Sample;

/// The unit of times in `/proc`.
const CLOCK_TICK: Duration = Duration::from_millis(10);

pub fn sample(process: Pid) -> Sample {
    let mut sample = Sample::default();
    let mut pending = vec![process.as_raw_nonzero().to_string()];
    while let Some(id) = pending.pop() {
        let read = |file: &str| fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default();
        sample.resident_bytes += read("status").lines().find_map(resident_kibibytes).unwrap_or(0) << 10;
        // User and system time, its own and that of the children that it has waited for.
        let ticks: u32 = fields(&read("stat")).skip(11).take(4).flat_map(str::parse::<u32>).sum();
        sample.cpu_time += CLOCK_TICK * ticks;
        for thread in fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten() {
            let read = |file: &str| fs::read_to_string(thread.path().join(file)).unwrap_or_default();
            sample.is_awake |= matches!(fields(&read("stat")).next(), Some("R" | "D" | "T" | "t"));
            pending.extend(read("children").split_whitespace().map(String::from));
        }
    }
    sample
}

fn resident_kibibytes(status_line: &str) -> Option<u64> {
    status_line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok()
}

/// Those after the command's name in a `stat` file; the first is the state.
fn fields(stat: &str) -> impl Iterator<Item = &str> {
    stat.rsplit(')').next().unwrap_or_default().split_whitespace()
}
