//! The time of every task of a run, from which a benchmark works out how it would scale.
#![cfg_attr(not(feature = "internals"), allow(dead_code))]

use std::sync::Mutex;
use std::time::{Duration, Instant};

use rayon::prelude::*;

/// The parts of a run, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// Sweep 1.
    Outcomes,
    /// Sweep 2.
    Plies,
    /// Packing the table, or listing an export.
    Output,
}

/// The time of one task.
#[derive(Clone, Copy, Debug)]
pub struct TaskTime {
    /// The part of the run that the task belongs to, or `None` if it plans, or moves chunks to or from the disk.
    pub phase: Option<Phase>,
    /// The chunk that it solves.
    pub chunk: u32,
    /// How long it took.
    pub time: Duration,
}

/// Tasks after which all threads wait for each other.
#[derive(Debug)]
pub struct BatchTimes {
    /// In order, if one thread ran them.
    pub tasks: Vec<TaskTime>,
    /// Each pair of chunks of which the second waits for the first.
    pub links: Vec<(u32, u32)>,
}

/// A record of a run.
#[derive(Debug, Default)]
pub struct Trace {
    /// Split the work as if for this many threads.
    pub plan_for: Option<usize>,
    /// The run's batches, in order.
    pub batches: Mutex<Vec<BatchTimes>>,
    /// The time spent preparing and tidying on all threads, in many small and independent pieces.
    pub preparing: Mutex<Duration>,
    /// The time of the thread that writes the table, beside the last batches.
    pub writing: Mutex<Duration>,
    /// The time that threads waited for a chunk's maxima.
    pub waited: Mutex<Duration>,
}

impl Trace {
    /// Adds the time of a step to a total, if there is one.
    pub(crate) fn time<R>(total: Option<&Mutex<Duration>>, step: impl FnOnce() -> R) -> R {
        let (started, result) = (Instant::now(), step());
        total.inspect(|total| *total.lock().expect("no thread panicked") += started.elapsed());
        result
    }

    /// Counts a step as time spent preparing, if there is a trace.
    pub(crate) fn in_parallel<R>(trace: Option<&Self>, step: impl FnOnce() -> R) -> R {
        Self::time(trace.map(|trace| &trace.preparing), step)
    }

    /// The number of threads that work is split for.
    pub(crate) fn threads(trace: Option<&Self>) -> usize {
        trace.and_then(|trace| trace.plan_for).unwrap_or_else(rayon::current_num_threads)
    }

    /// Counts a step that solves nothing as a task of the current batch, if there is a trace.
    pub(crate) fn as_task<R>(trace: Option<&Self>, number: u32, step: impl FnOnce() -> R) -> R {
        let (started, result) = (Instant::now(), step());
        let time = TaskTime { phase: None, chunk: number, time: started.elapsed() };
        trace.inspect(|trace| trace.add(time));
        result
    }

    /// Maps items on all threads, each with a state of its own. If there is a trace, they are one of its batches.
    pub(crate) fn each_in_parallel<T: Sync, S, R: Send>(
        trace: Option<&Self>,
        items: &[T],
        new_state: impl Fn() -> S + Sync + Send,
        map: impl Fn(&mut S, &T) -> R + Sync + Send,
    ) -> Vec<R> {
        trace.inspect(|trace| trace.start_batch(Vec::new()));
        let timed = |state: &mut Option<S>, (index, item): (usize, &T)| {
            Self::as_task(trace, index as u32, || map(state.get_or_insert_with(&new_state), item))
        };
        items.par_iter().enumerate().with_max_len(1).map_init(|| None, timed).collect()
    }

    pub(crate) fn start_batch(&self, links: Vec<(u32, u32)>) {
        self.batches.lock().expect("no thread panicked").push(BatchTimes { tasks: Vec::new(), links });
    }

    pub(crate) fn add(&self, task: TaskTime) {
        self.batches.lock().expect("no thread panicked").last_mut().expect("a batch has started").tasks.push(task);
    }
}
