//! The time of every task of a run, from which a benchmark works out how it would scale.
#![cfg_attr(not(feature = "internals"), allow(dead_code))]

use std::sync::Mutex;
use std::time::Duration;

/// One task.
#[derive(Clone, Copy, Debug)]
pub struct TaskTime {
    /// Its place in its batch, which is the order in which threads take them.
    pub place: usize,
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
    /// The tasks of each batch. All threads wait for each other between batches.
    pub batches: Mutex<Vec<Vec<TaskTime>>>,
    /// The time that threads waited for a chunk's maxima.
    pub waited: Mutex<Duration>,
}

impl Trace {
    pub(super) fn start_batch(&self) {
        self.batches.lock().expect("no thread panicked").push(Vec::new());
    }

    pub(super) fn add(&self, task: TaskTime) {
        self.batches.lock().expect("no thread panicked").last_mut().expect("a batch has started").push(task);
    }
}
