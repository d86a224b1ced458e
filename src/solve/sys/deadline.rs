//! Stopping a run early enough that it has saved its work when its time is up.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::memory;

/// Stopping is taken to need this long, and the time to write all resident memory at the speed that follows.
const TIME_TO_STOP: Duration = Duration::from_secs(1);
const SAVED_BYTES_PER_SECOND: f64 = 1e8;

/// Taken as resident where the system does not tell.
const ASSUMED_MEMORY: u64 = 16 << 30;

/// The resident memory is looked up no more often than this.
const MILLIS_BETWEEN_LOOKS: u64 = 50;

/// How long before the limit a run with this much memory starts to stop. It is left at least half its time.
fn margin(limit: Duration, resident_bytes: u64) -> Duration {
    (TIME_TO_STOP + Duration::from_secs_f64(resident_bytes as f64 / SAVED_BYTES_PER_SECOND)).min(limit / 2)
}

pub struct Deadline {
    started: Instant,
    limit: Duration,
    /// When to look at the memory next, in milliseconds from the start.
    next_look: AtomicU64,
    /// The margin, once the run has come within it.
    margin: OnceLock<Duration>,
}

impl Deadline {
    pub fn new(end: Instant) -> Self {
        let started = Instant::now();
        Self { started, limit: end.saturating_duration_since(started), next_look: 0.into(), margin: OnceLock::new() }
    }

    /// Whether it is time to start saving.
    pub fn is_near(&self) -> bool {
        let elapsed = self.started.elapsed();
        if self.margin.get().is_none() && elapsed.as_millis() as u64 >= self.next_look.load(Relaxed) {
            self.next_look.store(elapsed.as_millis() as u64 + MILLIS_BETWEEN_LOOKS, Relaxed);
            let margin = margin(self.limit, memory::resident_memory().unwrap_or(ASSUMED_MEMORY));
            if elapsed + margin >= self.limit {
                self.margin.get_or_init(|| margin);
            }
        }
        self.margin.get().is_some()
    }

    /// Whether saving must be given up, so as to leave time to exit.
    pub fn is_up(&self) -> bool {
        self.is_near() && self.margin.get().is_some_and(|&margin| self.started.elapsed() + margin / 8 >= self.limit)
    }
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
