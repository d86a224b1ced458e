//! Producing results on every thread of the pool, and consuming them in order on one more.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crossbeam::channel::{Receiver, Sender, bounded};

use super::threads;
use crate::error::{Error, Result};

/// Calls `produce` for each job on the pool's threads, each with a state of its own, and `consume` on the
/// results in the jobs' order. Only a few results a thread can wait, so a slow disk holds the producers back.
pub fn pipeline<S, T: Send>(
    jobs: usize,
    new_state: impl Fn() -> S + Sync,
    produce: impl Fn(&mut S, usize) -> Result<T> + Sync,
    consume: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    in_portions(jobs, 1, || Ok(new_state()), |state, job, outlet| outlet.send(produce(state, job)?), consume)
}

/// Why a job ended early.
pub enum Abort {
    /// The consumer has given up, and has an error of its own to report.
    ConsumerGone,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Abort {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Where one job sends its results.
pub struct Outlet<T>(Sender<Result<T>>);

impl<T> Outlet<T> {
    pub fn send(&self, portion: T) -> Result<(), Abort> {
        self.0.send(Ok(portion)).map_err(|_| Abort::ConsumerGone)
    }
}

/// The consumer's end of the queue.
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

/// A [`pipeline`] in which a job sends any number of results. Up to `waiting` of a job's can wait for the consumer.
pub fn in_portions<S, T: Send>(
    jobs: usize,
    waiting: usize,
    new_state: impl Fn() -> Result<S> + Sync,
    produce: impl Fn(&mut S, usize, &Outlet<T>) -> Result<(), Abort> + Sync,
    mut consume: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    // Each job has a channel for its results. The queue holds their receivers, in order.
    let (queue, queued) = bounded::<Receiver<Result<T>>>(2 * rayon::current_num_threads() + 8 / waiting);
    let has_ended = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let consumer = threads::builder().spawn_scoped(scope, || {
            let queued = Queued { receivers: queued, has_ended: &has_ended };
            queued.receivers.iter().flatten().try_for_each(|portion| consume(portion?))
        });
        let consumer = consumer.map_err(threads::refused)?;
        let claims = Mutex::new((0..jobs, queue));
        let claim = || -> Option<(usize, Outlet<T>)> {
            let (jobs, queue) = &mut *claims.lock().ok()?;
            let (job, (sender, receiver)) = (jobs.next().filter(|_| !has_ended.load(Relaxed))?, bounded(waiting));
            queue.send(receiver).ok().map(|()| (job, Outlet(sender)))
        };
        let run = |state: &mut Option<S>, job, outlet: &Outlet<T>| match state {
            Some(state) => produce(state, job, outlet),
            None => produce(state.insert(new_state()?), job, outlet),
        };
        rayon::broadcast(|_| {
            let mut state = None;
            while let Some((job, outlet)) = claim() {
                if let Err(Abort::Failed(error)) = run(&mut state, job, &outlet) {
                    let _ = outlet.0.send(Err(error));
                }
            }
        });
        drop(claims);
        consumer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_at_either_end_stops_the_jobs_that_wait_to_send() {
        let pool = threads::pool(4).unwrap();
        for (failing_job, failing_portion) in [(usize::MAX, 0), (usize::MAX, 250), (3, usize::MAX)] {
            let mut taken = Vec::new();
            let produce = |(): &mut (), job: usize, outlet: &Outlet<usize>| match job == failing_job {
                true => Err(Error::Contradiction.into()),
                false => (100 * job..100 * job + 100).try_for_each(|portion| outlet.send(portion)),
            };
            let consume = |portion| {
                taken.extend((portion != failing_portion).then_some(portion));
                if portion == failing_portion { Err(Error::Contradiction) } else { Ok(()) }
            };
            let ended = pool.install(|| in_portions(usize::MAX / 100, 2, || Ok(()), produce, consume));
            assert!(matches!(ended, Err(Error::Contradiction)) && taken.into_iter().eq(0..failing_portion.min(300)));
        }
    }
}
