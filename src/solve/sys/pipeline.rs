//! Making things on every thread, and writing them on one more, in order.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crossbeam::channel::{Receiver, Sender, bounded};

use crate::error::{Error, Result};

/// Calls `make` for each job on the pool's threads, each with a state of its own, and `take` on the
/// results in the jobs' order. At most a few results a thread wait, so a slow disk holds the makers back.
pub fn pipeline<S, T: Send>(
    jobs: usize,
    state: impl Fn() -> S + Sync,
    make: impl Fn(&mut S, usize) -> Result<T> + Sync,
    take: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    in_pieces(jobs, 1, state, |state, job, send| send(make(state, job)?), take)
}

/// The taker's end of the queue.
struct Queued<'a, T> {
    receivers: Receiver<Receiver<T>>,
    has_ended: &'a AtomicBool,
}

impl<T> Drop for Queued<'_, T> {
    /// A closed channel keeps what is in it, so a job whose receiver was left there would wait for ever.
    fn drop(&mut self) {
        self.has_ended.store(true, Relaxed);
        self.receivers.iter().for_each(drop);
    }
}

/// The same where a job sends any number of results, of which this many can wait.
pub fn in_pieces<S, T: Send>(
    jobs: usize,
    waiting: usize,
    state: impl Fn() -> S + Sync,
    make: impl Fn(&mut S, usize, &dyn Fn(T) -> Result<()>) -> Result<()> + Sync,
    mut take: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    // Each job has a channel for its results. The queue holds their receivers, in order.
    let (queue, queued) = bounded::<Receiver<Result<T>>>(2 * rayon::current_num_threads() + 8 / waiting);
    let has_ended = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let taker = scope.spawn(|| {
            let queued = Queued { receivers: queued, has_ended: &has_ended };
            queued.receivers.iter().flatten().try_for_each(|made| take(made?))
        });
        let claims = Mutex::new((0..jobs, queue));
        let claim = || -> Option<(usize, Sender<Result<T>>)> {
            let (jobs, queue) = &mut *claims.lock().ok()?;
            let (job, (sender, receiver)) = (jobs.next().filter(|_| !has_ended.load(Relaxed))?, bounded(waiting));
            queue.send(receiver).ok().map(|()| (job, sender))
        };
        rayon::broadcast(|_| {
            let mut own = None;
            while let Some((job, sender)) = claim() {
                // Sending fails only if the taker has given up, and that has the error.
                let send = |made| sender.send(Ok(made)).map_err(|_| Error::from(super::stop::StopRequested));
                if let Err(error) = make(own.get_or_insert_with(&state), job, &send) {
                    let _ = sender.send(Err(error));
                }
            }
        });
        drop(claims);
        taker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_at_either_end_stops_the_jobs_that_wait_to_send() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        for (failing_job, failing_piece) in [(usize::MAX, 0), (usize::MAX, 250), (3, usize::MAX)] {
            let mut taken = Vec::new();
            let make = |(): &mut (), job: usize, send: &dyn Fn(usize) -> Result<()>| match job == failing_job {
                true => Err(Error::Contradiction),
                false => (100 * job..100 * job + 100).try_for_each(send),
            };
            let take = |piece| {
                taken.extend((piece != failing_piece).then_some(piece));
                if piece == failing_piece { Err(Error::Contradiction) } else { Ok(()) }
            };
            let ended = pool.install(|| in_pieces(usize::MAX / 100, 2, || (), make, take));
            assert!(matches!(ended, Err(Error::Contradiction)) && taken.into_iter().eq(0..failing_piece.min(300)));
        }
    }
}
