//! A request to stop a run, and the time that the run then has for saving its work.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::memory;
use crate::cancellation::{Cancellation, Cancelled};
use crate::error::Error;
use crate::remedy::Remedy;

/// The run has been asked to stop, and must drop what it is doing.
#[derive(Debug)]
pub struct StopRequested;

impl From<StopRequested> for Error {
    fn from(_: StopRequested) -> Self {
        Self::Stopped { solved: None, remedy: Remedy::Continue { from: None } }
    }
}

/// One run's view of its cancellation and its deadline.
pub struct Stop {
    cancellation: Cancellation,
    deadline: Option<Deadline>,
    /// Set when the run starts to save.
    saving_deadline: OnceLock<Instant>,
}

impl Stop {
    pub fn new(cancellation: &Cancellation, deadline: Option<Instant>) -> Self {
        Self {
            cancellation: cancellation.clone(),
            deadline: deadline.map(Deadline::new),
            saving_deadline: OnceLock::new(),
        }
    }

    /// Once this is true, it stays so.
    pub fn is_requested(&self) -> bool {
        self.cancellation.is_cancelled() || self.deadline.as_ref().is_some_and(Deadline::is_near)
    }

    /// Whether so little of the time has passed that it can go on work that is optional.
    pub fn has_time_to_spare(&self) -> bool {
        self.deadline.as_ref().is_none_or(|deadline| deadline.started.elapsed() < deadline.limit / SPARE_DIVISOR)
    }

    /// If it is the deadline that has stopped the run, a limit that should leave time for some work.
    pub fn longer_limit(&self) -> Option<Duration> {
        let deadline = self.deadline.as_ref().filter(|_| !self.cancellation.is_cancelled())?;
        // Half of a short limit goes on saving, and what was cut short may take as long again.
        Some(Duration::from_secs(4 * deadline.started.elapsed().max(deadline.limit).as_secs_f64().ceil() as u64))
    }

    fn may_go_on_saving(&self, hurried_until: Instant) -> bool {
        Instant::now() < hurried_until
            || !self.cancellation.is_hurried() && !self.deadline.as_ref().is_some_and(Deadline::is_up)
    }

    /// As [`check`](Self::check), for work that keeps no checkpoint.
    pub fn check_unsaved(&self) -> Result<(), Cancelled> {
        if self.is_requested() { Err(Cancelled) } else { Ok(()) }
    }

    /// Fails if the run has been asked to stop, unless it is saving and still has time.
    pub fn check(&self) -> Result<(), StopRequested> {
        if self.is_requested() && !self.saving_deadline.get().is_some_and(|&until| self.may_go_on_saving(until)) {
            return Err(StopRequested);
        }
        Ok(())
    }

    /// Lets `check` pass for this long, and after that for as long as the caller is unhurried and the deadline allows.
    pub fn allow_saving(&self, time: Duration) {
        self.saving_deadline.get_or_init(|| Instant::now() + time);
    }
}

/// Stopping is taken to need this long, and the time to write all resident memory at the speed that follows.
const TIME_TO_STOP: Duration = Duration::from_secs(1);
const SAVED_BYTES_PER_SECOND: f64 = 1e8;

/// Optional work may take one part in this many of the time.
const SPARE_DIVISOR: u32 = 4;

/// Taken as resident where the system does not tell.
const ASSUMED_MEMORY: u64 = 16 << 30;

/// The resident memory is looked up no more often than this.
const MILLIS_BETWEEN_LOOKS: u64 = 50;

/// How long before the limit a run with this much memory starts to stop. It is left at least half its time.
fn margin(limit: Duration, resident_bytes: u64) -> Duration {
    (TIME_TO_STOP + Duration::from_secs_f64(resident_bytes as f64 / SAVED_BYTES_PER_SECOND)).min(limit / 2)
}

/// Stops a run early enough that it has saved its work when its time is up.
struct Deadline {
    started: Instant,
    limit: Duration,
    /// When to look at the memory next, in milliseconds from the start.
    next_look: AtomicU64,
    /// The margin, once the run has come within it.
    margin: OnceLock<Duration>,
}

impl Deadline {
    fn new(end: Instant) -> Self {
        let started = Instant::now();
        Self { started, limit: end.saturating_duration_since(started), next_look: 0.into(), margin: OnceLock::new() }
    }

    /// Whether it is time to start saving.
    fn is_near(&self) -> bool {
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
    fn is_up(&self) -> bool {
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
