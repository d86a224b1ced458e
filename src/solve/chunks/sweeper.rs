//! The state of the sweeps during a run: making it, taking it through a sweep a round at a time, and saving it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_128;

use super::coordinator::Coordinator;
use super::plan::budget::Budget;
use super::plan::homes::Homes;
use super::plan::job::Job;
use super::plan::order::Order;
use super::plan::schedule::Schedule;
use super::plan::sweep::Completed;
use super::store::{CacheSize, Checkpoints, ChunkCache, Findings, SpillFiles, Store};
use super::sweep::batch::{Boundary, Planner};
use super::sweep::reach::Evidence;
use super::sweep::runner::{BatchRunner, Crew, SweepError, Work};
use super::sweep::tasks::{Ending, Task};
use crate::error::Result;
use crate::solve::events::{Point, Progress};
use crate::solve::kernel::{Geometry, PliesError};
use crate::solve::run::{Bookmark, Resumable, Run, StoreFiles, WorkDir};
use crate::solve::sys::stop::Stop;
use crate::solve::sys::trace::{Phase, Trace};

/// All that the sweeps are given.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub run: &'a Run<'a>,
    pub job: &'a Job,
    pub findings: &'static dyn Findings,
    pub budget: &'a Budget,
    pub coordinator: &'a dyn Coordinator,
    /// Where chunks go that the cache cannot hold. With none, it holds the whole store.
    pub files: Option<&'a StoreFiles>,
}

pub struct Sweeper<'a> {
    pub setup: Setup<'a>,
    pub geometry: &'a Geometry<'a>,
    pub stop: &'a Stop,
    pub store: Store<'a>,
    checkpoints: Option<Checkpoints<'a>>,
    /// What sweep 2 has learnt, once that covers all its finished chunks.
    pub evidence: Option<Arc<Evidence>>,
    /// How much of the table is written, for the next checkpoint to save.
    pub unsaved_bookmark: Option<Bookmark>,
    /// The share of the writing that the last bookmark has.
    saved_writing: f64,
}

impl<'a> Setup<'a> {
    /// Gives `work` the sweeps, from where any checkpoint has left them. This must be called on the run's threads.
    pub fn sweep<T>(self, work: impl FnOnce(&mut Sweeper) -> Result<T>) -> Result<T> {
        let (Self { run, job, .. }, trace, order) = (self, self.trace(), self.order()?);
        let schedule = Trace::in_parallel(trace, || Schedule::new(job, order));
        let geometry = Trace::in_parallel(trace, || Geometry::new(&job.pieces, job.cpu));
        let mut sweeper = Sweeper {
            setup: self,
            geometry: &geometry,
            stop: &run.stop,
            store: self.empty_store(schedule)?,
            checkpoints: run.work_dir.map(|work_dir| Checkpoints::new(work_dir, job, run)),
            evidence: None,
            unsaved_bookmark: None,
            saved_writing: run.bookmark.as_ref().map_or(0.0, |bookmark| bookmark.share),
        };
        let result = run.drive(&mut sweeper, work);
        Trace::in_parallel(trace, || drop(sweeper));
        result
    }

    pub fn trace(&self) -> Option<&'a Trace> {
        self.run.options.hooks.trace.as_deref()
    }

    /// The order of work, which suits the smallest cache of any process.
    fn order(&self) -> Result<Order> {
        let (Self { job, budget, run, .. }, threads) = (self, Trace::threads(self.trace()));
        let own = run.options.hooks.order.unwrap_or_else(|| budget.order(job, &run.team.allotment(), threads));
        Ok(Order { block: run.team.least(own.block)?, ..own })
    }

    fn empty_store(&self, schedule: Schedule) -> Result<Store<'a>> {
        let Self { run, job, findings, budget, coordinator, files } = *self;
        let capacity = if files.is_some() { budget.capacity() as u64 } else { u64::MAX / 2 };
        let (peers, process, processes) = (coordinator.peers(), coordinator.process(), coordinator.processes());
        let homes = peers.map(|_| Homes::new(&job.staircase, &job.spec, &schedule.order, process, processes));
        let units_per_position = findings.units_per_position(job.arena());
        let size = CacheSize { slab_bytes: budget.cache, chunks: budget.cached_chunks, capacity, units_per_position };
        let mut cache = ChunkCache::new(schedule, size, findings, self.trace());
        cache.homes = homes;
        let spill =
            files.map(|files| SpillFiles::new(files, &cache, &run.stop, run.options.drop_page_cache)).transpose()?;
        Ok(Store { cache, spill, peers })
    }
}

impl<'a> Sweeper<'a> {
    pub fn job(&self) -> &'a Job {
        self.setup.job
    }

    /// How far the run has come when it has passed this point, and this share of a phase is done.
    fn progress(&self, Completed { sweep, chunks }: Completed, phase: Phase, done: f64) -> Progress {
        Progress {
            at: Point { sweep: sweep.number(), layer: self.store.cache.schedule.layers_done(chunks) },
            layers: self.job().staircase.layers(),
            done: self.job().spec.time_shares.overall(phase, done),
            elapsed: self.setup.run.elapsed(),
        }
    }

    /// Reports that this share of a phase is done.
    pub fn report(&self, phase: Phase, done: f64) {
        self.setup.run.report(self.progress(self.store.cache.completed(), phase, done));
    }

    /// How far the last checkpoint goes, if there is one.
    pub fn checkpointed(&self) -> Option<Completed> {
        self.checkpoints.as_ref()?.confirmed()
    }

    /// Takes the current sweep to its end. `solve` does one task.
    pub fn finish_sweep<W: Send>(
        &mut self,
        new_worker: impl Fn() -> Result<W>,
        solve: impl Fn(&mut W, &ChunkCache, &Task) -> Result<Ending, PliesError> + Sync,
        evidence: Option<&Evidence>,
    ) -> Result<(), SweepError> {
        let (Setup { job, budget, .. }, trace) = (self.setup, self.setup.trace());
        let workers: Vec<Mutex<W>> =
            (0..budget.threads).map(|_| new_worker().map(Mutex::new)).collect::<Result<_>>()?;
        let after_task = self.setup.run.options.hooks.after_task.as_ref();
        let work: &Work = &|thread, cache, task| {
            let ending = solve(&mut workers[thread].lock().expect("no thread panicked"), cache, task);
            after_task.inspect(|after_task| after_task());
            ending
        };
        self.solve_rounds(&mut BatchRunner {
            planner: Planner::new(job, Trace::threads(trace), self.setup.run.checkpoints_every_layer()),
            crew: Crew { job, work, stop: self.stop, trace },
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

    /// What the notes start with if they are the evidence of exactly the chunks that are done. A cluster keeps none.
    fn evidence_label(&self) -> Option<(&'a WorkDir, Vec<u8>)> {
        let work_dir = self.setup.run.work_dir.filter(|_| self.setup.coordinator.processes() == 1)?;
        let Completed { sweep, chunks } = self.store.cache.completed();
        let hashes = self.store.cache.schedule.order[..chunks].iter().map(|chunk| xxh3_128(&chunk.to_le_bytes()));
        let done = hashes.fold(sweep.bytes_per_value() as u128, u128::wrapping_add);
        Some((work_dir, [&b"evidence 1"[..], &done.to_le_bytes()].concat()))
    }

    /// The evidence that was saved with the checkpoint that the run has taken up, if any was.
    pub fn saved_evidence(&self) -> Option<Vec<u8>> {
        let (work_dir, label) = self.evidence_label()?;
        Some(work_dir.read_notes()?.strip_prefix(&label[..])?.to_vec())
    }

    fn saved_parts(&mut self) -> (&'a dyn Coordinator, &mut Store<'a>, &mut Checkpoints<'a>) {
        (self.setup.coordinator, &mut self.store, self.checkpoints.as_mut().expect("the run has a work directory"))
    }
}

impl Resumable for Sweeper<'_> {
    fn take_up(&mut self) -> Result<Option<Duration>> {
        let run = self.setup.run;
        if run.team.processes() > 1 && run.team.any(run.bookmark.as_ref().is_some_and(|bookmark| bookmark.is_vital))? {
            let work_dir = run.work_dir.expect("the run has a work directory");
            return Err(work_dir.refusal("is of one process that has begun its table, and only one can finish that"));
        }
        let (threads, (coordinator, store, checkpoints)) = (self.setup.budget.threads, self.saved_parts());
        coordinator.resume(store, checkpoints, threads)
    }

    fn can_save(&self) -> bool {
        self.store.cache.completed() != Completed::NOTHING
    }

    fn save(&mut self, elapsed: Duration) -> Result<()> {
        // This is quick, so it comes first: a stopping run may have no time for the rest.
        if let Some((bookmark, work_dir)) = self.unsaved_bookmark.take().zip(self.setup.run.work_dir) {
            bookmark.save(work_dir, self.setup.run.table.as_ref())?;
            self.saved_writing = bookmark.share;
        }
        let (coordinator, store, checkpoints) = self.saved_parts();
        coordinator.checkpoint(store, checkpoints, elapsed)?;
        let noted = self.evidence.as_ref().and_then(|evidence| Some((evidence, self.evidence_label()?)));
        noted.map_or(Ok(()), |(evidence, (work_dir, label))| work_dir.write_notes(&[label, evidence.save()].concat()))
    }

    fn salvage(&mut self, elapsed: Duration) -> Result<()> {
        let (coordinator, store, checkpoints) = self.saved_parts();
        coordinator.salvage(store, checkpoints, elapsed)
    }

    fn saved(&self) -> Option<Progress> {
        let saved = self.checkpointed()?;
        let (phase, done) = self.job().saved_phase(
            saved.sweep,
            self.store.cache.schedule.share_of_work(saved.chunks),
            self.saved_writing,
        );
        Some(self.progress(saved, phase, done))
    }
}
