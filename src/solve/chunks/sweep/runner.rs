//! Running one batch: planning it, bringing its chunks into memory, and doing its tasks.

use std::collections::{BTreeSet, VecDeque};
use std::time::Instant;

use super::batch::{Batch, Boundary, Planner, Scope};
use super::reach::Evidence;
use super::tasks::{Duty, Ending, Halt, Lack, Task, Tasks};
use crate::error::Error;
use crate::index::{ChunkId, Reach};
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::store::{ChunkCache, Needs, Store};
use crate::solve::kernel::PliesError;
use crate::solve::sys::stop::{Stop, StopRequested};
use crate::solve::sys::trace::{TaskTime, Trace};

/// Why a sweep ended early.
#[derive(Debug)]
pub enum SweepError {
    /// A game is too long for the sweep's values, so it must start again with wider ones.
    Overflow,
    Failed(Error),
}

/// The result of a sweep that cannot overflow unless its store is damaged.
pub fn without_overflow(swept: Result<(), SweepError>) -> Result<(), Error> {
    swept.map_err(|error| match error {
        SweepError::Overflow => Error::Contradiction,
        SweepError::Failed(error) => error,
    })
}

impl<E: Into<Error>> From<E> for SweepError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Does a task on the thread with this index.
pub type Work<'a> = dyn Fn(usize, &ChunkCache, &Task) -> Result<Ending, PliesError> + Sync + 'a;

/// What it takes to do tasks.
pub struct Crew<'a> {
    pub job: &'a Job,
    pub work: &'a Work<'a>,
    pub stop: &'a Stop,
    pub trace: Option<&'a Trace>,
}

pub struct BatchRunner<'a> {
    pub planner: Planner<'a>,
    pub crew: Crew<'a>,
    /// `None` in a sweep that makes no offers.
    pub evidence: Option<&'a Evidence>,
    /// The next batches: one to read ahead for, and one that is planned while the threads work.
    pub planned: VecDeque<Batch>,
}

impl BatchRunner<'_> {
    /// Solves the batch that starts here, for a process that has all the chunks.
    pub fn run_alone(&mut self, store: &mut Store, start: Boundary) -> Result<Boundary, SweepError> {
        let reach = self.evidence.map_or(Reach::ALL, Evidence::reach);
        self.run(store, start, Scope { end: store.cache.schedule.order.len(), reach })
    }

    /// Solves the batch that starts here, and says where it ends.
    pub fn run(&mut self, store: &mut Store, start: Boundary, scope: Scope) -> Result<Boundary, SweepError> {
        let trace = self.crew.trace;
        // Sweep 1 can outgrow the cache after a batch was planned to need no list.
        let is_valid =
            |batch: &Batch| !batch.needs.chunks.is_empty() || store.cache.holds_all_and(batch.needs.new_bytes);
        let mut batch = self.planned.pop_front().filter(is_valid).unwrap_or_else(|| {
            self.planned.clear();
            self.planner.plan(&store.cache, start, scope)
        });
        assert_eq!(batch.start, start, "each batch starts where the last ended");
        let follow = |planner: &mut Planner, cache: &ChunkCache, before: &Batch| {
            (before.end.ordinal < scope.end).then(|| planner.plan(cache, before.end, scope))
        };
        if self.planned.is_empty() {
            self.planned.extend(follow(&mut self.planner, &store.cache, &batch));
        }
        batch.tasks.all().iter().for_each(|task| store.cache.set_reach(task.chunk, batch.reach));
        loop {
            store.prepare(&batch.needs, self.planned.front().map_or(&Needs::default(), |next| &next.needs))?;
            let (Self { planner, planned, crew, .. }, cache) = (&mut *self, &store.cache);
            trace.inspect(|trace| trace.start_batch(batch.tasks.links().collect()));
            let plan_one_more = || {
                let next = planned.front().filter(|_| planned.len() == 1)?;
                Trace::as_task(trace, ChunkId::MAX, || follow(planner, cache, next))
            };
            let (more, lacking) = rayon::join(plan_one_more, || crew.do_tasks(cache, &mut batch.tasks));
            planned.extend(more);
            if matches!(lacking, Err(SweepError::Failed(Error::Stopped { .. }))) && store.cache.homes.is_none() {
                // A short time limit may never allow a whole batch. The processes of a cluster must stop at one point.
                store.cache.advance(batch.end.ordinal.min(start.ordinal + batch.tasks.chunks_done()));
            }
            match lacking? {
                lacking if lacking.is_empty() => return Ok(batch.end),
                lacking => crew.catch_up(store, lacking)?,
            }
        }
    }
}

impl Crew<'_> {
    fn do_tasks(&self, cache: &ChunkCache, tasks: &mut Tasks) -> Result<Vec<Lack>, SweepError> {
        let (work, trace) = (self.work, self.trace);
        let lacking = tasks.run(self.stop, |thread, task| {
            let started = Instant::now();
            let ending = work(thread, cache, task)?;
            if let Some(trace) = trace {
                let phase = Some(cache.completed().sweep.phase());
                trace.add(TaskTime { phase, chunk: task.chunk, time: started.elapsed() });
            }
            Ok(ending)
        });
        lacking.map_err(|halt| match halt {
            Halt::Overflow => SweepError::Overflow,
            Halt::Stopped => StopRequested.into(),
            Halt::Contradiction => Error::Contradiction.into(),
        })
    }

    /// Gives each of these pieces the offers that it lacks, as many at a time as the cache serves.
    fn catch_up(&self, store: &mut Store, lacking: Vec<Lack>) -> Result<(), SweepError> {
        let Job { staircase, pieces, .. } = self.job;
        let missing = |lack: Lack| {
            let offers = lack.offers(pieces, store.cache.losses_view());
            offers.into_iter().map(move |(child, eaten)| (child, lack.piece, eaten))
        };
        // Several tasks can have solved one piece.
        let mut reoffers = BTreeSet::from_iter(lacking.into_iter().flat_map(missing)).into_iter().peekable();
        while reoffers.peek().is_some() {
            let (mut tasks, mut needed, mut bytes) = (Tasks::default(), BTreeSet::new(), 0);
            while let Some(&(piece, parent, eaten)) = reoffers.peek() {
                let (chunk, head) = (piece.chunk, staircase.head(piece.chunk));
                let reads = staircase.distinct_children(&head).map(|(child, _)| child).chain([chunk, parent.chunk]);
                let more: Vec<ChunkId> = reads.filter(|id| !needed.contains(id)).collect();
                bytes += more.iter().map(|&id| store.cache.bytes(id)).sum::<u64>();
                if !needed.is_empty() && bytes > store.cache.batch_room() {
                    break;
                }
                needed.extend(more);
                reoffers.next();
                tasks.add(
                    [Task { chunk, duty: Duty::Reoffer { piece, parent, eaten }, work: 0 }].into_iter(),
                    [].into_iter(),
                );
            }
            store.prepare(&Needs::of(needed.into_iter().collect()), &Needs::default())?;
            self.trace.inspect(|trace| trace.start_batch(Vec::new()));
            self.do_tasks(&store.cache, &mut tasks)?;
        }
        Ok(())
    }
}
