//! The one way to end the library's work early.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Each state is more urgent than the one before, and a flag never goes back.
const RUNNING: u8 = 0;
const SAVING_ALL: u8 = 1;
const HURRIED: u8 = 2;

/// A flag that ends long calls early. Clones share the flag, and any thread or signal handler may set it.
///
/// Give it to the `with_cancellation` of a [`Table`](crate::Table), a [`Resolver`](crate::Resolver) or a call's
/// options. Soon after it is set, their calls fail with [`Error::Stopped`](crate::Error::Stopped). A solve to a file
/// first saves a checkpoint. A request to a host that is under way is not cut short, but a wait before the next one is.
///
/// ```
/// # #[cfg(feature = "solve")] {
/// use chompbase::{Cancellation, SolveOptions, solve_in_memory};
///
/// let cancellation = Cancellation::new();
/// let options = SolveOptions::default().with_cancellation(&cancellation);
/// std::thread::spawn(move || cancellation.cancel()).join().unwrap();
/// assert_eq!(solve_in_memory("16x16".parse()?, &options).unwrap_err().code(), "stopped");
/// # }
/// # Ok::<(), chompbase::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicU8>);

/// The work has been cancelled.
#[derive(Debug, thiserror::Error)]
#[error("the work was cancelled")]
pub struct Cancelled;

impl From<Cancelled> for std::io::Error {
    fn from(cancelled: Cancelled) -> Self {
        Self::other(cancelled)
    }
}

impl Cancellation {
    /// A flag that is not set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the flag, for good. A solve saves for two seconds at most, and if that is too short, keeps its previous
    /// checkpoint.
    pub fn cancel(&self) {
        self.0.store(HURRIED, Relaxed);
    }

    /// Sets the flag, but lets a solve save all its work, however long that takes. [`cancel`](Self::cancel) hurries it.
    pub fn cancel_after_saving(&self) {
        self.0.fetch_max(SAVING_ALL, Relaxed);
    }

    /// Whether the flag is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed) != RUNNING
    }

    /// Whether [`cancel`](Self::cancel) has set it, and not only [`cancel_after_saving`](Self::cancel_after_saving).
    pub fn is_hurried(&self) -> bool {
        self.0.load(Relaxed) == HURRIED
    }

    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Fails if the flag is set. `?` turns that into [`Error::Stopped`](crate::Error::Stopped).
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }
}
