//! The tasks of a batch, and doing them on all threads, each as soon as those that it waits for are done.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::index::{ChunkId, PieceId, Pieces, Reach};
use crate::solve::chunks::store::LossesView;
use crate::solve::kernel::PliesError;
use crate::solve::sys::stop::Stop;

pub enum Duty {
    /// Solve the chunk, and in sweep 2 offer it to the parents with these indices.
    Solve {
        share: Range<usize>,
        /// Where the task was put aside, if it was. That piece has now had the offers that it lacked.
        caught_up: Option<Lack>,
    },
    /// Make a finished piece dense again, and offer it to a parent that was past its reach.
    Reoffer { piece: PieceId, parent: PieceId, eaten: Reach },
}

/// A piece that cannot be proved final without the offers of all its children within a reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lack {
    pub piece: PieceId,
    pub reach: Reach,
}

impl Lack {
    /// Those children whose chunks' offers did not go far enough, each with the cells that it takes to get there.
    pub fn offers(self, pieces: &Pieces, view: LossesView) -> Vec<(PieceId, Reach)> {
        let is_missing = |&(child, eaten): &(PieceId, Reach)| view.may_lack_offer(child.chunk, eaten, self.reach);
        pieces.distinct_children(&pieces.head(self.piece)).filter(is_missing).collect()
    }
}

pub struct Task {
    pub chunk: ChunkId,
    pub duty: Duty,
    /// Its estimated work, in positions.
    pub work: u64,
}

/// How a task ended.
pub enum Ending {
    Done,
    /// It has been put aside, and must be done again from this piece on.
    Lacks(Lack),
}

/// Why a batch was left undone, from the least grave to the most.
///
/// A contradiction must outrank a stop, or the stopping run would save the damaged results as a checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Halt {
    Overflow,
    Stopped,
    Contradiction,
}

/// Of the tasks that are ready, the least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Urgency {
    start: i64,
    task: usize,
}

#[derive(Default)]
pub struct Tasks {
    tasks: Vec<Task>,
    /// By task: those that wait for it, how many it still waits for, and when it should start.
    followers: Vec<Vec<usize>>,
    waits: Vec<u32>,
    starts: Vec<i64>,
    is_done: Vec<bool>,
    by_chunk: HashMap<ChunkId, Range<usize>>,
}

/// What the threads share while they work.
struct Board<'a> {
    ready: BinaryHeap<Reverse<Urgency>>,
    waits: &'a mut [u32],
    is_done: &'a mut [bool],
    running: usize,
    lacking: Vec<(usize, Lack)>,
    halt: Option<Halt>,
}

/// Halts the other threads if this one panics, or they would wait for its task for ever.
struct HaltOnPanic<'a, 'b>(&'a Mutex<Board<'b>>, &'a Condvar);

impl Drop for HaltOnPanic<'_, '_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).halt = Some(Halt::Contradiction);
        }
        self.1.notify_all();
    }
}

impl Tasks {
    pub fn all(&self) -> &[Task] {
        &self.tasks
    }

    /// Adds the tasks of one chunk. They wait for those of any of `children` that were added before.
    pub fn add(&mut self, tasks: impl Iterator<Item = Task>, children: impl Iterator<Item = ChunkId>) {
        let first = self.tasks.len();
        self.tasks.extend(tasks);
        let (added, mut waits) = (first..self.tasks.len(), 0);
        for earlier in children.filter_map(|child| self.by_chunk.get(&child).cloned()).flatten() {
            self.followers[earlier].extend(added.clone());
            waits += 1;
        }
        self.followers.resize(added.end, Vec::new());
        self.waits.resize(added.end, waits);
        self.starts.resize(added.end, 0);
        self.is_done.resize(added.end, false);
        self.by_chunk.insert(self.tasks[first].chunk, added);
    }

    /// How many chunks, in the order in which they were added, have all their tasks done.
    pub fn chunks_done(&self) -> usize {
        let undone = self.is_done.iter().position(|&is_done| !is_done).map(|task| self.tasks[task].chunk);
        self.tasks.chunk_by(|a, b| a.chunk == b.chunk).take_while(|tasks| Some(tasks[0].chunk) != undone).count()
    }

    /// Each pair of chunks of which the second waits for the first.
    pub fn links(&self) -> impl Iterator<Item = (ChunkId, ChunkId)> {
        let pairs = self.tasks.iter().zip(&self.followers);
        pairs.flat_map(|(task, followers)| followers.iter().map(|&follower| (task.chunk, self.tasks[follower].chunk)))
    }

    /// Tasks keep their order, because neighbours share children in the processor's cache. But one that starts a long
    /// chain of work goes early enough for all threads to finish together.
    pub fn rank_for(&mut self, threads: u64) {
        let mut chains = vec![0; self.tasks.len()];
        let mut after = 0;
        for (index, task) in self.tasks.iter().enumerate().rev() {
            chains[index] = task.work + self.followers[index].iter().map(|&next| chains[next]).max().unwrap_or(0);
            after += task.work;
            self.starts[index] = -((after / threads).max(4 * chains[index]) as i64);
        }
    }

    /// Does every task that can be done, on the thread with the index that `work` is given.
    ///
    /// Gives the pieces that lack offers. Their tasks, and those that wait for them, are left for a call after those are made.
    pub fn run(
        &mut self,
        stop: &Stop,
        work: impl Fn(usize, &Task) -> Result<Ending, PliesError> + Sync,
    ) -> Result<Vec<Lack>, Halt> {
        let Self { tasks, followers, waits, starts, is_done, .. } = self;
        let urgency = |task: usize| Reverse(Urgency { start: starts[task], task });
        let ready = (0..tasks.len()).filter(|&task| waits[task] == 0 && !is_done[task]).map(urgency).collect();
        let board = Mutex::new(Board { ready, waits, is_done, running: 0, lacking: Vec::new(), halt: None });
        let changed = Condvar::new();
        rayon::broadcast(|thread| {
            let _guard = HaltOnPanic(&board, &changed);
            let mut shared = board.lock().expect("no thread panicked");
            loop {
                let must_wait = |board: &mut Board| board.halt.is_none() && board.ready.is_empty() && board.running > 0;
                shared = changed.wait_while(shared, must_wait).expect("no thread panicked");
                let (None, Some(Reverse(Urgency { task, .. }))) = (shared.halt, shared.ready.pop()) else { return };
                shared.running += 1;
                if !shared.ready.is_empty() {
                    changed.notify_one();
                }
                drop(shared);
                let ending = stop.check().map_err(|_| Halt::Stopped).and_then(|()| {
                    work(thread.index(), &tasks[task]).map_err(|error| match error {
                        PliesError::Overflow => Halt::Overflow,
                        PliesError::Contradiction => Halt::Contradiction,
                    })
                });
                shared = board.lock().expect("no thread panicked");
                shared.running -= 1;
                match ending {
                    Err(halt) => shared.halt = shared.halt.max(Some(halt)),
                    Ok(Ending::Lacks(lack)) => shared.lacking.push((task, lack)),
                    Ok(Ending::Done) => {
                        shared.is_done[task] = true;
                        for &follower in &followers[task] {
                            shared.waits[follower] -= 1;
                            if shared.waits[follower] == 0 {
                                shared.ready.push(urgency(follower));
                            }
                        }
                    }
                }
            }
        });
        let Board { halt, lacking, .. } = board.into_inner().expect("no thread panicked");
        for &(task, lack) in &lacking {
            if let Duty::Solve { caught_up, .. } = &mut tasks[task].duty {
                *caught_up = Some(lack);
            }
        }
        halt.map_or_else(|| Ok(lacking.into_iter().map(|(_, lack)| lack).collect()), Err)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    use std::time::Duration;

    use super::*;
    use crate::cancellation::Cancellation;
    use crate::solve::sys::threads;

    fn tasks(count: ChunkId, children: impl Fn(ChunkId) -> Vec<ChunkId>) -> Tasks {
        let mut tasks = Tasks::default();
        for chunk in 0..count {
            let task = Task { chunk, duty: Duty::Solve { share: 0..0, caught_up: None }, work: u64::from(chunk % 7) };
            tasks.add([task].into_iter(), children(chunk).into_iter());
        }
        tasks.rank_for(3);
        tasks
    }

    #[test]
    fn a_task_runs_once_and_after_its_children_even_if_one_of_those_has_to_be_tried_again() {
        let children = |chunk: ChunkId| [chunk / 2, chunk / 3].into_iter().filter(|&child| child < chunk).collect();
        let (mut tasks, done, has_failed) = (tasks(300, children), Mutex::new(Vec::new()), AtomicBool::new(false));
        let lack = Lack { piece: PieceId::first_of(5), reach: Reach(9) };
        let work = |_, task: &Task| {
            if task.chunk == 5 && !has_failed.swap(true, Relaxed) {
                return Ok(Ending::Lacks(lack));
            }
            let mut done = done.lock().unwrap();
            assert!(!done.contains(&task.chunk) && children(task.chunk).iter().all(|child| done.contains(child)));
            done.push(task.chunk);
            Ok(Ending::Done)
        };
        let (stop, pool) = (Stop::new(&Cancellation::new(), None), threads::pool(3).unwrap());
        assert_eq!(pool.install(|| tasks.run(&stop, work)), Ok(vec![lack]));
        assert!(done.lock().unwrap().contains(&7));
        assert_eq!(pool.install(|| tasks.run(&stop, work)), Ok(Vec::new()));
        assert_eq!(done.lock().unwrap().len(), 300);
    }

    #[test]
    fn a_stop_on_one_thread_does_not_hide_a_contradiction_on_another() {
        for failing_thread in [0, 1] {
            let (is_requested, both_working) = (Cancellation::new(), Barrier::new(2));
            let work = |thread, _: &Task| {
                both_working.wait();
                is_requested.cancel();
                if thread != failing_thread {
                    return Ok(Ending::Done);
                }
                // Long enough for the other thread to take its next task, and see the stop.
                std::thread::sleep(Duration::from_millis(50));
                Err(PliesError::Contradiction)
            };
            let stop = Stop::new(&is_requested, None);
            let halt = threads::pool(2).unwrap().install(|| tasks(9, |_| Vec::new()).run(&stop, work));
            assert_eq!(halt, Err(Halt::Contradiction));
        }
    }
}
