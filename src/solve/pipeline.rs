//! Making things on every thread, and writing them on one more, in order.

use std::sync::Mutex;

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
    std::thread::scope(|scope| {
        let taker = scope.spawn(move || queued.iter().flatten().try_for_each(|made| take(made?)));
        let claims = Mutex::new((0..jobs, queue));
        let claim = || -> Option<(usize, Sender<Result<T>>)> {
            let (jobs, queue) = &mut *claims.lock().ok()?;
            let (job, (sender, receiver)) = (jobs.next()?, bounded(waiting));
            queue.send(receiver).ok().map(|()| (job, sender))
        };
        rayon::broadcast(|_| {
            let mut own = None;
            while let Some((job, sender)) = claim() {
                // Sending fails only if the taker has given up, and that has the error.
                let send = |made| sender.send(Ok(made)).map_err(|_| Error::stopped(None));
                if let Err(error) = make(own.get_or_insert_with(&state), job, &send) {
                    let _ = sender.send(Err(error));
                }
            }
        });
        drop(claims);
        taker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
