//! Long calls that leave the interpreter free, and that Ctrl-C ends.
//!
//! Python runs signal handlers only on its own threads. So the work goes to a thread of its own, and the caller's waits.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use chompbase::Cancellation;
use pyo3::prelude::*;

use crate::errors::OrRaise;

const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(50);

pub fn interruptibly<T: Send>(
    py: Python,
    work: impl FnOnce(&Cancellation) -> chompbase::Result<T> + Send,
) -> PyResult<T> {
    watching(py, work, || Ok(()))
}

/// Runs `work`, and calls `look` from time to time and at the end.
///
/// An exception from `look` or from a signal cancels the work, and is raised once that has ended. A solve first saves
/// all its work, unless a second signal hurries it.
pub fn watching<T: Send>(
    py: Python,
    work: impl FnOnce(&Cancellation) -> chompbase::Result<T> + Send,
    mut look: impl FnMut() -> PyResult<()>,
) -> PyResult<T> {
    let (cancellation, (alive, mut ending)) = (&Cancellation::new(), mpsc::channel::<()>());
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, move || {
            let _alive = alive;
            work(cancellation)
        })?;
        let (mut interruption, mut has_ended) = (None, false);
        while !has_ended {
            let ending = &mut ending;
            has_ended = py.detach(move || ending.recv_timeout(TIME_BETWEEN_LOOKS)) != Err(RecvTimeoutError::Timeout);
            if interruption.is_none() {
                interruption =
                    py.check_signals().and_then(|()| look()).inspect_err(|_| cancellation.cancel_after_saving()).err();
            } else if py.check_signals().is_err() {
                cancellation.cancel();
            }
        }
        let result = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        interruption.map_or_else(|| result.or_raise(), Err)
    })
}
