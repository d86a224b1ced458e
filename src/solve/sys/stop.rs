//! A request to stop a run, and the time that the run then has for saving its work.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::deadline::Deadline;
use crate::cancellation::Cancellation;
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

/// One run's view of all that can ask it to stop.
pub struct Stop {
    flag: Arc<AtomicBool>,
    cancellation: Cancellation,
    deadline: Option<Deadline>,
    /// While this is set, saving has no time limit.
    is_unhurried: Arc<AtomicBool>,
    /// Set when the run starts to save.
    saving_deadline: OnceLock<Instant>,
}

impl Stop {
    /// This must be called on the caller's thread, whose cancellation it takes.
    pub fn new(flag: &Arc<AtomicBool>, is_unhurried: &Arc<AtomicBool>, deadline: Option<Instant>) -> Self {
        Self {
            flag: Arc::clone(flag),
            cancellation: Cancellation::current(),
            deadline: deadline.map(Deadline::new),
            is_unhurried: Arc::clone(is_unhurried),
            saving_deadline: OnceLock::new(),
        }
    }

    fn is_asked_by_caller(&self) -> bool {
        self.flag.load(Relaxed) || self.cancellation.is_cancelled()
    }

    /// Once this is true, it stays so.
    pub fn is_requested(&self) -> bool {
        self.is_asked_by_caller() || self.deadline.as_ref().is_some_and(Deadline::is_near)
    }

    fn may_go_on_saving(&self, hurried_until: Instant) -> bool {
        let is_unhurried = !self.is_asked_by_caller() || self.is_unhurried.load(Relaxed);
        Instant::now() < hurried_until || is_unhurried && !self.deadline.as_ref().is_some_and(Deadline::is_up)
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
