//! The sweeps, a round at a time.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::sweeper::{Setup, Sweeper};
use crate::error::{Error, Result};
use crate::index::ChunkId;
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::plan::sweep::{Completed, Sweep};
use crate::solve::chunks::store::ChunkCache;
use crate::solve::chunks::sweep::batch::{Boundary, Planner};
use crate::solve::chunks::sweep::grundy::GrundyWorker;
use crate::solve::chunks::sweep::observer::{Observer, SolvedChunk};
use crate::solve::chunks::sweep::outcomes::OutcomeWorker;
use crate::solve::chunks::sweep::plies::PliesWorker;
use crate::solve::chunks::sweep::reach::Evidence;
use crate::solve::chunks::sweep::runner::{BatchRunner, Crew, SweepError, Work};
use crate::solve::chunks::sweep::tasks::{Duty, Ending, Task};
use crate::solve::chunks::sweep::valuation::{PliesOnly, Valuation};
use crate::solve::kernel::{GrundyGeometry, PliesError, Value, ValueType};
use crate::solve::sys::trace::Trace;
use crate::table::Kind;

/// The result of a sweep that cannot overflow unless its store is damaged.
fn without_overflow(swept: Result<(), SweepError>) -> Result<()> {
    swept.map_err(|error| match error {
        SweepError::Overflow => Error::Contradiction,
        SweepError::Failed(error) => error,
    })
}

impl Sweeper<'_> {
    /// Takes the run from wherever it is to the end of its sweeps.
    pub fn sweep_all(&mut self, observer: &impl Observer) -> Result<()> {
        if self.setup.job.kind() == Kind::Grundy {
            return self.sweep_grundy();
        }
        self.sweep_outcomes(observer)?;
        if !self.setup.job.has_plies() {
            return Ok(());
        }
        if self.store.cache.completed().sweep != Sweep::Plies(ValueType::Wide) {
            let limit = self.setup.run.options.hooks.narrow_limit.unwrap_or(u8::UNMARKED - 1);
            match self.try_sweep_plies(PliesOnly { limit }, observer) {
                Err(SweepError::Overflow) => observer.restarted(),
                swept => return without_overflow(swept),
            }
        }
        // No arena has enough cells for a game that overflows these.
        self.sweep_plies(PliesOnly { limit: u16::UNMARKED - 1 }, observer)
    }

    /// Finishes sweep 1, unless the run is past it.
    pub fn sweep_outcomes(&mut self, observer: &impl Observer) -> Result<()> {
        if self.store.cache.completed().sweep != Sweep::Outcomes {
            return Ok(());
        }
        let geometry = self.geometry;
        let solve = |worker: &mut OutcomeWorker, cache: &ChunkCache, task: &Task| {
            cache.insert(task.chunk, worker.find_losses(geometry, cache.losses_view(), task.chunk));
            observer.found_losses(geometry, cache.losses_view(), task.chunk);
            Ok((Ending::Done, Duration::ZERO))
        };
        without_overflow(self.finish_sweep(|| OutcomeWorker::new(geometry.staircase), solve, None))
    }

    /// Finishes the one sweep that finds Grundy values.
    fn sweep_grundy(&mut self) -> Result<()> {
        let (job, narrow_limit) = (self.job(), self.setup.run.options.hooks.narrow_limit.unwrap_or(u8::MAX));
        let geometry = &GrundyGeometry::new(&job.staircase, job.cpu);
        let solve = |worker: &mut GrundyWorker, cache: &ChunkCache, task: &Task| {
            cache.insert_grundy(task.chunk, worker.solve(geometry, cache, task.chunk));
            Ok((Ending::Done, Duration::ZERO))
        };
        without_overflow(self.finish_sweep(|| GrundyWorker::new(&job.staircase, narrow_limit), solve, None))
    }

    /// Finishes sweep 2 with values that are wide enough for any game.
    pub fn sweep_plies(&mut self, valuation: impl Valuation, observer: &impl Observer) -> Result<()> {
        without_overflow(self.try_sweep_plies(valuation, observer))
    }

    /// Continues sweep 2 if the store has values of this type, and otherwise starts it.
    fn try_sweep_plies<M: Valuation>(&mut self, valuation: M, observer: &impl Observer) -> Result<(), SweepError> {
        if self.store.cache.completed().sweep != Sweep::Plies(M::Value::TYPE) {
            self.store.end_sweep()?;
            // If any process has been stopped, all stay in the sweep before, and can make one checkpoint of that.
            self.setup.coordinator.any(false)?;
            self.store.start_plies(M::Value::TYPE);
        }
        let (geometry, Setup { coordinator, run, .. }) = (self.geometry, self.setup);
        let evidence =
            &Evidence::new(geometry.staircase, M::KEEPS_BITES, coordinator.processes(), run.options.hooks.reach);
        self.recall::<M>(evidence)?;
        let solve = |worker: &mut PliesWorker<M>, cache: &ChunkCache, task: &Task| {
            let view = cache.plies_view().expect("the sweep was started with values of this type");
            let share = match task.duty {
                Duty::Solve { ref share } => share.clone(),
                Duty::Reoffer { parent, eaten } => {
                    worker.reoffer(geometry, view, task.chunk, (parent, eaten));
                    return Ok((Ending::Done, Duration::ZERO));
                }
            };
            if let lacks @ Ending::Lacks(_) = worker.solve(geometry, view, evidence, task.chunk)? {
                return Ok((lacks, Duration::ZERO));
            }
            if share.start == 0 {
                let (values, maxima) = worker.values(geometry.staircase);
                observer.found_plies::<M>(geometry, view.losses_view(), SolvedChunk { id: task.chunk, values, maxima });
            }
            let solved = Instant::now();
            worker.offer(geometry, view, share);
            Ok((Ending::Done, solved.elapsed()))
        };
        self.finish_sweep(|| PliesWorker::new(geometry.staircase, valuation), solve, Some(evidence))
    }

    /// Gives the evidence the P-positions of this process's chunks that an earlier run finished, if any chunks are left.
    fn recall<M: Valuation>(&mut self, evidence: &Evidence) -> Result<()> {
        let (Job { keys, staircase, .. }, order) = (self.job(), self.store.cache.schedule.order.clone());
        let finished = self.store.cache.completed().chunks;
        let finished = if finished < order.len() { &order[..finished] } else { &[] };
        let own: Vec<ChunkId> = finished.iter().copied().filter(|&chunk| self.store.cache.is_own(chunk)).collect();
        let mut left = &own[..];
        let mut next = self.store.cache.take_batch(&mut left);
        while !next.chunks.is_empty() {
            let batch = std::mem::replace(&mut next, self.store.cache.take_batch(&mut left));
            self.store.prepare(&batch, &next)?;
            let (view, stop) = (self.store.cache.plies_view().expect("the sweep has values of this type"), self.stop);
            batch.chunks.par_iter().try_for_each(|&chunk| {
                let (start, mut cursor) =
                    (staircase.first_rank(&staircase.head(chunk)), keys.shape_cursor(staircase.rows()));
                let cells =
                    view.losses(chunk).ranks().into_iter().map(|rank| cursor.seek(start + u64::from(rank)).cells);
                evidence.weigh(cells.zip(view.final_values(chunk).iter().map(|&value| M::half_plies(value))));
                stop.check()
            })?;
        }
        Ok(())
    }

    /// Takes the current sweep to its end. `solve` does one task, and gives the time that its offers took too.
    fn finish_sweep<W: Send>(
        &mut self,
        new_worker: impl Fn() -> Result<W>,
        solve: impl Fn(&mut W, &ChunkCache, &Task) -> Result<(Ending, Duration), PliesError> + Sync,
        evidence: Option<&Evidence>,
    ) -> Result<(), SweepError> {
        let (Setup { job, budget, .. }, trace) = (self.setup, self.setup.trace());
        let workers: Vec<Mutex<W>> =
            (0..budget.threads).map(|_| new_worker().map(Mutex::new)).collect::<Result<_>>()?;
        let work: &Work =
            &|thread, cache, task| solve(&mut workers[thread].lock().expect("no thread panicked"), cache, task);
        self.solve_rounds(&mut BatchRunner {
            planner: Planner::new(job, Trace::threads(trace), self.setup.run.checkpoints_every_layer()),
            crew: Crew { staircase: &job.staircase, work, stop: self.stop, trace },
            evidence,
            planned: VecDeque::new(),
        })
    }

    fn solve_rounds(&mut self, runner: &mut BatchRunner) -> Result<(), SweepError> {
        let (schedule, Completed { sweep, chunks }) = (self.store.cache.schedule.clone(), self.store.cache.completed());
        let work = |from: usize, to: usize| schedule.chunks(from..to).map(|chunk| f64::from(chunk.positions)).sum();
        let (mut done, all): (f64, f64) = (work(0, chunks), work(0, schedule.order.len()));
        let (run, mut start) = (self.setup.run, Boundary::before(chunks));
        while start.ordinal < schedule.order.len() {
            let end = self.setup.coordinator.solve_round(&mut self.store, runner, start)?;
            self.store.cache.advance(end.ordinal);
            run.history().chunks_solved += (end.ordinal - start.ordinal) as u64;
            done += work(start.ordinal, end.ordinal);
            self.report(sweep.phase(), done / all);
            run.checkpoint_if_due(self, schedule.layers_done(end.ordinal) > schedule.layers_done(start.ordinal))?;
            start = end;
        }
        Ok(())
    }
}
