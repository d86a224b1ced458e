//! Stopping a run early enough that it has saved its work when its time is up.

use std::time::{Duration, Instant};

use super::signals;
use crate::error::Result;
use crate::solve::sys::{memory, threads};

/// Stopping is taken to need this long, and the time to write all resident memory at the speed that follows.
const TIME_TO_STOP: Duration = Duration::from_secs(1);
const SAVED_BYTES_PER_SECOND: f64 = 1e8;

/// Taken as resident where the system does not tell.
const ASSUMED_MEMORY: u64 = 16 << 30;

const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(50);

/// The clock's thread needs next to no stack, and the budget does not count it.
const STACK_BYTES: usize = 64 << 10;

/// How long before the limit a run with this much memory is asked to stop. It is left at least half its time.
fn margin(limit: Duration, resident_bytes: u64) -> Duration {
    (TIME_TO_STOP + Duration::from_secs_f64(resident_bytes as f64 / SAVED_BYTES_PER_SECOND)).min(limit / 2)
}

/// Starts a clock that asks the process's runs to stop, and then to hurry if their saving would pass the limit.
pub fn start(limit: Duration) -> Result<()> {
    let started = Instant::now();
    let left = move || limit.saturating_sub(started.elapsed());
    let watch = move || {
        while left() > margin(limit, memory::resident_memory().unwrap_or(ASSUMED_MEMORY)) {
            std::thread::sleep(TIME_BETWEEN_LOOKS);
        }
        signals::request_stop();
        std::thread::sleep(left() / 8 * 7);
        signals::hurry();
    };
    threads::builder().stack_size(STACK_BYTES).spawn(watch).map(drop).map_err(threads::refused)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_margin_allows_for_saving_all_memory_but_leaves_time_to_work() {
        let margin = |seconds, bytes| margin(Duration::from_secs(seconds), bytes).as_secs();
        assert_eq!([margin(28_800, 0), margin(28_800, 24_000_000_000), margin(60, 24_000_000_000)], [1, 241, 30]);
    }
}
