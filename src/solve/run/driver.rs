//! Starting a run, reporting its progress, making its checkpoints, and saving it when it is asked to stop.

use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::remedy::Remedy;
use crate::solve::coordinator::Coordinator;
use crate::solve::events::{Event, History, Point, Progress};
use crate::solve::kernel::Geometry;
use crate::solve::options::SolveOptions;
use crate::solve::plan::budget::Budget;
use crate::solve::plan::homes::Homes;
use crate::solve::plan::job::Job;
use crate::solve::plan::order::Order;
use crate::solve::plan::pace::{CheckpointPace, TIME_TO_SAVE};
use crate::solve::plan::schedule::Schedule;
use crate::solve::plan::sweep::Completed;
use crate::solve::store::{CacheSize, Checkpoints, ChunkCache, SpillFiles, Store, StoreFiles, WorkDir};
use crate::solve::sys::stop::Stop;
use crate::solve::sys::threads;
use crate::solve::sys::trace::{Phase, Trace};

/// What is behind a run's cache.
#[derive(Clone, Copy)]
pub enum Backing<'a> {
    /// Nothing, so the cache must hold the whole store.
    Memory,
    /// Files that take what the cache cannot hold, and go with the run.
    Scratch(&'a StoreFiles),
    /// Files with checkpoints, from which a later run can continue.
    Durable(&'a WorkDir),
}

/// All that a run is given.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub job: &'a Job,
    pub budget: &'a Budget,
    pub options: &'a SolveOptions,
    pub coordinator: &'a dyn Coordinator,
    pub backing: Backing<'a>,
}

pub struct Run<'a> {
    pub(super) setup: Setup<'a>,
    pub geometry: &'a Geometry<'a>,
    pub stop: &'a Stop,
    pub store: Store<'a>,
    checkpoints: Option<Checkpoints<'a>>,
    pace: CheckpointPace,
    started: Instant,
    /// Until the run ends, its `elapsed` is that of the earlier runs alone.
    pub(super) history: History,
}

impl Setup<'_> {
    /// Starts the run's threads, takes up any checkpoint, and gives `body` the run. If that is stopped, its work is saved.
    pub fn run<T: Send>(self, body: impl FnOnce(&mut Run) -> Result<T> + Send) -> Result<(T, History)> {
        let Self { job, budget, options, .. } = self;
        options.note_fewer_threads(budget.threads);
        let stop = options.stop_signal();
        threads::pool(budget.threads)?.install(|| {
            let (started, trace) = (Instant::now(), options.hooks.trace.as_deref());
            let order = self.order()?;
            let schedule = Trace::in_parallel(trace, || Schedule::new(&job.staircase, order, job.has_plies()));
            let geometry = Trace::in_parallel(trace, || Geometry::new(&job.staircase, job.cpu));
            let mut run = Run {
                setup: self,
                geometry: &geometry,
                stop: &stop,
                store: self.empty_store(schedule, &stop)?,
                checkpoints: match self.backing {
                    Backing::Durable(work_dir) => Some(Checkpoints::new(work_dir, job, options)),
                    Backing::Memory | Backing::Scratch(_) => None,
                },
                pace: CheckpointPace::new(options, budget.needs_disk),
                started,
                history: History::default(),
            };
            run.resume()?;
            match self.coordinator.together(|| body(&mut run)) {
                Ok(result) => Ok((result, run.finish())),
                Err(Error::Stopped { .. }) => Err(Error::Stopped { solved: None, remedy: run.save_after_stop()? }),
                Err(error) => Err(error),
            }
        })
    }

    /// The order of work, which suits the smallest cache of any process.
    fn order(&self) -> Result<Order> {
        let Self { job, budget, options, coordinator, .. } = self;
        let threads = Trace::threads(options.hooks.trace.as_deref());
        let own = options.hooks.order.unwrap_or_else(|| budget.order(job, &coordinator.allotment(), threads));
        Ok(Order { block: coordinator.least(own.block)?, ..own })
    }

    fn empty_store<'s>(&'s self, schedule: Schedule, stop: &'s Stop) -> Result<Store<'s>> {
        let files = match self.backing {
            Backing::Memory => None,
            Backing::Scratch(files) => Some(files),
            Backing::Durable(work_dir) => Some(&work_dir.files),
        };
        let capacity = if files.is_some() { self.budget.capacity() as u64 } else { u64::MAX / 2 };
        let (findings, trace) = (self.job.spec.findings(), self.options.hooks.trace.as_deref());
        let Self { job, coordinator, .. } = self;
        let (peers, process, processes) = (coordinator.peers(), coordinator.process(), coordinator.processes());
        let homes = peers.map(|_| Homes::new(&job.staircase, &job.spec, &schedule.order, process, processes));
        let mut cache = ChunkCache::new(
            schedule,
            CacheSize { slab_bytes: self.budget.cache, chunks: self.budget.cached_chunks, capacity },
            findings,
            trace,
        );
        cache.homes = homes;
        let spill =
            files.map(|files| SpillFiles::new(files, &cache, stop, self.options.drop_page_cache)).transpose()?;
        Ok(Store { cache, spill, peers })
    }
}

impl<'a> Run<'a> {
    pub fn job(&self) -> &'a Job {
        self.setup.job
    }

    pub(super) fn trace(&self) -> Option<&'a Trace> {
        self.setup.options.hooks.trace.as_deref()
    }

    fn resume(&mut self) -> Result<()> {
        let Setup { coordinator, budget, .. } = self.setup;
        if let Some(checkpoints) = &mut self.checkpoints {
            self.history.elapsed =
                coordinator.resume(&mut self.store, checkpoints, budget.threads)?.unwrap_or_default();
        }
        self.history.resumed_from = self.checkpointed().map(|completed| self.point(completed));
        if let Some(completed) = self.checkpointed() {
            let done = self.store.cache.schedule.share_of_work(completed.chunks);
            (self.setup.options.on_event)(Event::Resumed(self.progress(completed.sweep.phase(), done)));
        }
        // The wait starts now, since taking up a checkpoint can be slow.
        self.pace = CheckpointPace::new(self.setup.options, budget.needs_disk);
        Ok(())
    }

    fn finish(self) -> History {
        let (trace, Self { store, history, started, .. }) = (self.trace(), self);
        Trace::in_parallel(trace, || drop(store));
        History { elapsed: history.elapsed.saturating_add(started.elapsed()), ..history }
    }

    /// Saves as much as there is time for, and says what the same command will do next time.
    fn save_after_stop(&mut self) -> Result<Remedy> {
        let (Setup { coordinator, options, .. }, elapsed, before) = (self.setup, self.elapsed(), self.checkpointed());
        let Some(checkpoints) = &mut self.checkpoints else { return Ok(Remedy::StartAgain) };
        self.stop.allow_saving(options.hooks.time_to_save.unwrap_or(TIME_TO_SAVE));
        if self.store.cache.completed() != Completed::NOTHING {
            match coordinator.together(|| coordinator.checkpoint(&mut self.store, checkpoints, elapsed)) {
                Err(Error::Stopped { .. }) => coordinator.salvage(&mut self.store, checkpoints, elapsed)?,
                saved => saved?,
            }
        }
        let Some(saved) = self.checkpointed() else { return Ok(Remedy::Continue { from: None }) };
        let at = self.point(saved);
        if before != Some(saved) {
            (options.on_event)(Event::Checkpointed(at));
        }
        Ok(Remedy::Continue { from: Some(at) })
    }

    fn point(&self, Completed { sweep, chunks }: Completed) -> Point {
        Point { sweep: sweep.number(), layer: self.store.cache.schedule.layers_done(chunks) }
    }

    fn elapsed(&self) -> Duration {
        self.history.elapsed.saturating_add(self.started.elapsed())
    }

    /// How far the run has come when this share of a phase is done.
    fn progress(&self, phase: Phase, done: f64) -> Progress {
        let job = self.job();
        Progress {
            at: self.point(self.store.cache.completed()),
            layers: job.staircase.layers(),
            done: job.spec.time_shares.overall(phase, done),
            elapsed: self.elapsed(),
        }
    }

    /// Reports that this share of a phase is done.
    pub fn report(&self, phase: Phase, done: f64) {
        (self.setup.options.on_event)(Event::Progress(self.progress(phase, done)));
    }

    /// How far the last checkpoint goes, if there is one.
    pub(super) fn checkpointed(&self) -> Option<Completed> {
        self.checkpoints.as_ref()?.confirmed()
    }

    pub(super) fn checkpoints_every_layer(&self) -> bool {
        self.pace.is_after_every_layer()
    }

    pub(super) fn checkpoint_if_due(&mut self, ends_layer: bool) -> Result<()> {
        let is_due = self.pace.is_due(ends_layer);
        // The processes' clocks differ, but all must make the same checkpoints.
        if self.setup.coordinator.any(is_due)? { self.checkpoint() } else { Ok(()) }
    }

    /// Makes a checkpoint, if this kind of run has them.
    pub(super) fn checkpoint(&mut self) -> Result<()> {
        let (started, elapsed) = (Instant::now(), self.elapsed());
        let Some(checkpoints) = &mut self.checkpoints else { return Ok(()) };
        self.setup.coordinator.checkpoint(&mut self.store, checkpoints, elapsed)?;
        (self.setup.options.on_event)(Event::Checkpointed(self.point(self.store.cache.completed())));
        self.pace.plan_next(started.elapsed());
        Ok(())
    }
}
