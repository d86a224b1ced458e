//! Cancelling the reading that a piece of work does, from another thread.
//!
//! One analysis can wait minutes for a host, or read most of a long strip. The flag belongs to the thread that does
//! the work, so that no method of a table has to pass it on.

use std::cell::RefCell;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How often a sleeping thread looks at the flag.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    static CURRENT: RefCell<Cancellation> = RefCell::default();
}

/// A flag that says that nobody wants a result any more. Clones share it.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// The flag of the work that this thread is doing.
    pub fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    /// Runs `work`, whose reads of tables by URL, and whose analyses, fail once this is cancelled.
    pub fn govern<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(self.clone());
        let result = work();
        CURRENT.set(outer);
        result
    }

    #[cfg(feature = "server")]
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Fails if the work has been cancelled.
    pub fn check(&self) -> io::Result<()> {
        if self.0.load(Relaxed) { Err(io::Error::other("the work was cancelled")) } else { Ok(()) }
    }

    /// Sleeps until `end`, or fails as soon as the work is cancelled.
    pub(super) fn sleep_until(&self, end: Instant) -> io::Result<()> {
        loop {
            self.check()?;
            match end.checked_duration_since(Instant::now()) {
                Some(left) => std::thread::sleep(left.min(POLL_INTERVAL)),
                None => return Ok(()),
            }
        }
    }
}
