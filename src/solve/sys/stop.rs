//! A request to stop a run, and the time that the run then has for saving its work.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::error::{AfterStop, Error};

/// The run has been asked to stop, and must drop what it is doing.
#[derive(Debug)]
pub struct StopRequested;

impl From<StopRequested> for Error {
    fn from(_: StopRequested) -> Self {
        Self::stopped(AfterStop::Continues)
    }
}

/// One run's view of the flags that its caller can set from any thread.
pub struct Stop {
    is_requested: Arc<AtomicBool>,
    /// While this is set, saving has no time limit.
    is_unhurried: Arc<AtomicBool>,
    /// Set when the run starts to save.
    saving_deadline: OnceLock<Instant>,
}

impl Stop {
    pub fn new(is_requested: &Arc<AtomicBool>, is_unhurried: &Arc<AtomicBool>) -> Self {
        let (is_requested, is_unhurried) = (Arc::clone(is_requested), Arc::clone(is_unhurried));
        Self { is_requested, is_unhurried, saving_deadline: OnceLock::new() }
    }

    /// Fails if the run has been asked to stop, unless it is saving and still has time.
    pub fn check(&self) -> Result<(), StopRequested> {
        let has_time = |deadline: &Instant| self.is_unhurried.load(Relaxed) || Instant::now() < *deadline;
        if self.is_requested.load(Relaxed) && !self.saving_deadline.get().is_some_and(has_time) {
            return Err(StopRequested);
        }
        Ok(())
    }

    /// Lets `check` pass for this long, and after that for as long as the caller is unhurried.
    pub fn allow_saving(&self, time: Duration) {
        self.saving_deadline.get_or_init(|| Instant::now() + time);
    }
}
