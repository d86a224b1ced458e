//! Making things on every thread, and writing them on one more, in order.

use std::sync::Mutex;

use crossbeam::channel::{Receiver, Sender, bounded};

use crate::error::Result;

/// Calls `make` for each job on the pool's threads, each with a state of its own, and `take` on the
/// results in the jobs' order. At most a few results a thread wait, so a slow disk holds the makers back.
pub fn pipeline<S, T: Send>(
    jobs: usize,
    state: impl Fn() -> S + Sync,
    make: impl Fn(&mut S, usize) -> Result<T> + Sync,
    mut take: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    // Each job has a channel for its one result. The queue holds their receivers, in order.
    let (queue, queued) = bounded::<Receiver<Result<T>>>(2 * rayon::current_num_threads() + 8);
    std::thread::scope(|scope| {
        let taker =
            scope.spawn(move || queued.iter().map_while(|result| result.recv().ok()).try_for_each(|made| take(made?)));
        let claims = Mutex::new((0..jobs, queue));
        let claim = || -> Option<(usize, Sender<Result<T>>)> {
            let (jobs, queue) = &mut *claims.lock().ok()?;
            let (job, (sender, receiver)) = (jobs.next()?, bounded(1));
            queue.send(receiver).ok().map(|()| (job, sender))
        };
        rayon::broadcast(|_| {
            let mut own = None;
            while let Some((job, sender)) = claim() {
                // It fails only if the taker has given up, and that has the error.
                let _ = sender.send(make(own.get_or_insert_with(&state), job));
            }
        });
        drop(claims);
        taker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
