//! The time of every task of a run, from which a benchmark works out how it would scale.
#![cfg_attr(not(feature = "internals"), allow(dead_code))]

use std::sync::Mutex;
use std::time::{Duration, Instant};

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
    /// The part of the run that the task belongs to.
    pub phase: Phase,
    /// Tasks with the same number solve the same chunk, which a thread does only once in a row.
    pub chunk: u32,
    /// The time to solve the chunk.
    pub solve: Duration,
    /// The time for the task's own share of the offers.
    pub offer: Duration,
}

/// A record of a run.
#[derive(Debug, Default)]
pub struct Trace {
    /// Split the work as if for this many threads.
    pub plan_for: Option<usize>,
    /// The tasks of each batch, in order if one thread ran them. All threads wait for each other between batches.
    pub batches: Mutex<Vec<Vec<TaskTime>>>,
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

    pub(crate) fn start_batch(&self) {
        self.batches.lock().expect("no thread panicked").push(Vec::new());
    }

    pub(crate) fn add(&self, task: TaskTime) {
        self.batches.lock().expect("no thread panicked").last_mut().expect("a batch has started").push(task);
    }
}
