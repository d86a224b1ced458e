//! Running one batch: planning it, bringing its chunks into memory, and doing its tasks on all threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::batch::{Boundary, Planner, Scope, Task};
use crate::error::Error;
use crate::solve::kernel::PliesError;
use crate::solve::store::{ChunkCache, Needs, Store};
use crate::solve::sys::stop::{Stop, StopRequested};
use crate::solve::sys::trace::{TaskTime, Trace};

/// Why a sweep ended early.
#[derive(Debug)]
pub enum SweepError {
    /// A game is too long for the sweep's values, so it must start again with wider ones.
    Overflow,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for SweepError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Does a task on the thread with this index, and gives the time that its offers took.
pub type Work<'a> = dyn Fn(usize, &ChunkCache, &Task) -> Result<Duration, PliesError> + Sync + 'a;

pub struct BatchRunner<'a> {
    pub planner: Planner<'a>,
    pub work: &'a Work<'a>,
    pub stop: &'a Stop,
    pub trace: Option<&'a Trace>,
}

impl BatchRunner<'_> {
    /// Solves the batch that starts here, and says where it ends.
    pub fn run(&mut self, store: &mut Store, start: Boundary, scope: Scope) -> Result<Boundary, SweepError> {
        let batch = self.planner.plan(&store.cache, start, scope);
        let looks_ahead = !batch.needs.chunks.is_empty() && batch.end.ordinal < scope.end(store.cache.schedule);
        let next = if looks_ahead { self.planner.plan(&store.cache, batch.end, scope).needs } else { Needs::default() };
        store.prepare(&batch.needs, &next)?;

        let (cache, work, trace) = (&store.cache, self.work, self.trace);
        trace.inspect(|trace| trace.start_batch());
        let halt = on_all_threads(&batch.tasks, self.stop, |thread, task| {
            let started = Instant::now();
            let offer = work(thread, cache, task)?;
            if let Some(trace) = trace {
                let phase = cache.completed().sweep.phase();
                trace.add(TaskTime { phase, chunk: task.chunk, solve: started.elapsed() - offer, offer });
            }
            Ok(())
        });
        match halt {
            None => Ok(batch.end),
            Some(Halt::Overflow) => Err(SweepError::Overflow),
            Some(Halt::Stopped) => Err(StopRequested.into()),
            Some(Halt::Contradiction) => Err(Error::Contradiction.into()),
        }
    }
}

/// Why a thread left tasks undone, from the least grave to the most.
///
/// A contradiction must outrank a stop, or the stopping run would save the damaged results as a checkpoint.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Halt {
    Overflow,
    Stopped,
    Contradiction,
}

/// Has every thread take the next task until there are none, one fails, or the run is to stop.
fn on_all_threads<T: Sync>(
    tasks: &[T],
    stop: &Stop,
    work: impl Fn(usize, &T) -> Result<(), PliesError> + Sync,
) -> Option<Halt> {
    let next = AtomicUsize::new(0);
    let halts = rayon::broadcast(|thread| {
        loop {
            let task = tasks.get(next.fetch_add(1, Relaxed))?;
            if stop.check().is_err() {
                return Some(Halt::Stopped);
            }
            if let Err(error) = work(thread.index(), task) {
                next.store(tasks.len(), Relaxed);
                return Some(match error {
                    PliesError::Overflow => Halt::Overflow,
                    PliesError::Contradiction => Halt::Contradiction,
                });
            }
        }
    });
    halts.into_iter().flatten().max()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;
    use std::sync::{Arc, Barrier};

    use super::*;
    use crate::solve::sys::threads;

    #[test]
    fn a_stop_on_one_thread_does_not_hide_a_contradiction_on_another() {
        for failing_thread in [0, 1] {
            let (is_requested, both_working) = (Arc::<AtomicBool>::default(), Barrier::new(2));
            let work = |thread, (): &()| {
                both_working.wait();
                is_requested.store(true, Relaxed);
                if thread != failing_thread {
                    return Ok(());
                }
                // Long enough for the other thread to take its next task, and see the stop.
                std::thread::sleep(Duration::from_millis(50));
                Err(PliesError::Contradiction)
            };
            let stop = Stop::new(&is_requested, &Arc::default());
            let halt = threads::pool(2).unwrap().install(|| on_all_threads(&[(); 9], &stop, work));
            assert_eq!(halt, Some(Halt::Contradiction));
        }
    }
}
