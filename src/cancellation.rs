//! Cancelling the library's work from another thread.
//!
//! The flag belongs to the thread that does the work, so that no function has to pass it on.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static CURRENT: RefCell<Cancellation> = RefCell::default();
}

/// A way to end any long call early. Clones share one flag.
///
/// Every call inside [`run`](Self::run) that solves, checks, lists or analyses fails with [`Error::Stopped`](crate::Error::Stopped) soon
/// after [`cancel`](Self::cancel). A solve to a file first saves a checkpoint. A request to a host that is under way is
/// not cut short, but a wait before the next one is.
///
/// ```
/// # #[cfg(feature = "solve")] {
/// use chompbase::{Cancellation, solve_in_memory};
///
/// let (arena, cancellation) = ("16x16".parse()?, Cancellation::new());
/// let handle = cancellation.clone();
/// std::thread::spawn(move || handle.cancel()).join().unwrap();
/// let solved = cancellation.run(|| solve_in_memory(arena, &Default::default()));
/// assert_eq!(solved.unwrap_err().code(), "stopped");
/// # }
/// # Ok::<(), chompbase::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

/// The work has been cancelled.
#[derive(Debug, thiserror::Error)]
#[error("the work was cancelled")]
pub struct Cancelled;

impl From<Cancelled> for std::io::Error {
    fn from(cancelled: Cancelled) -> Self {
        Self::other(cancelled)
    }
}

/// Gives the thread its earlier flag back, even after a panic.
struct Restore(Cancellation);

impl Drop for Restore {
    fn drop(&mut self) {
        CURRENT.set(self.0.clone());
    }
}

impl Cancellation {
    /// A flag that is not set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the flag, for good.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether the flag is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Runs `work` on this thread, under this flag and no outer one. Threads that `work` itself starts are not covered.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        let _outer = Restore(CURRENT.replace(self.clone()));
        work()
    }

    /// The flag of the work that this thread is doing, to pass on to the threads that help with it.
    #[cfg(any(feature = "solve", feature = "http"))]
    pub(crate) fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    /// Fails if the work that this thread is doing has been cancelled.
    pub(crate) fn check() -> Result<(), Cancelled> {
        if CURRENT.with_borrow(Self::is_cancelled) { Err(Cancelled) } else { Ok(()) }
    }
}
