//! One run: the sweeps and then the table, with checkpoints between their batches.

pub mod estimate;
pub mod on_cluster;
pub mod on_machine;
mod sweep;
mod table;

use std::time::{Duration, Instant};

use crate::solve::sweep::observer::Unobserved;

use crate::error::{AfterStop, Error, Result};
use crate::solve::cluster::{Cluster, Member};
use crate::solve::kernel::Geometry;
use crate::solve::options::{Event, Point, Progress, SolveOptions, Summary};
use crate::solve::plan::budget::{Budget, work_bytes};
use crate::solve::plan::job::Job;
use crate::solve::plan::schedule::Schedule;
use crate::solve::store::{Stage, Store, WorkDir};
use crate::solve::sys::disk::Disk;
use crate::solve::sys::memory;
use crate::solve::sys::trace::Trace;
use crate::table::{Info, Sink};

/// By default, checkpoints are this many times their own cost apart, within these bounds.
const CHECKPOINT_SPACING: (u32, Duration, Duration) = (30, Duration::from_secs(60), Duration::from_secs(480));

/// A run that is asked to stop spends this long on saving what it has done.
const TIME_TO_SAVE: Duration = Duration::from_secs(2);

pub struct Run<'a> {
    job: &'a Job,
    budget: &'a Budget,
    options: &'a SolveOptions,
    pub store: Store<'a>,
    /// Its place in a cluster, if it has one.
    member: Option<Member<'a>>,
    started: Instant,
    /// The time that earlier runs took.
    earlier: Duration,
    resumed_from: Option<Point>,
    next_checkpoint: Instant,
    chunks_solved: u64,
}

impl<'a> Run<'a> {
    /// A run on one machine, at its checkpoint if it has one.
    pub fn new(job: &'a Job, budget: &'a Budget, options: &'a SolveOptions, work: Option<&'a WorkDir>) -> Result<Self> {
        let mut run = Self::at_start(job, budget, options, work)?;
        let earlier = run.store.resume()?;
        Ok(run.resumed(earlier))
    }

    /// One rank's part of a run on a cluster, at the same stage as the others.
    pub fn on_cluster(
        job: &'a Job,
        budget: &'a Budget,
        options: &'a SolveOptions,
        work: &'a WorkDir,
        cluster: &'a Cluster,
    ) -> Result<Self> {
        let mut run = Self::at_start(job, budget, options, Some(work))?;
        let member = *run.member.insert(Member::new(cluster, budget.threads, &run.store)?);
        let earlier = member.resume(&mut run.store, work)?;
        Ok(run.resumed(earlier))
    }

    fn at_start(
        job: &'a Job,
        budget: &'a Budget,
        options: &'a SolveOptions,
        work: Option<&'a WorkDir>,
    ) -> Result<Self> {
        let started = Instant::now();
        let schedule =
            Trace::in_parallel(options.hooks.trace.as_deref(), || Schedule::new(&job.staircase, job.sweeps() == 2));
        Ok(Self {
            job,
            budget,
            options,
            store: Store::new(job, schedule, budget.cache, work, options)?,
            member: None,
            started,
            earlier: Duration::ZERO,
            resumed_from: None,
            next_checkpoint: started,
            chunks_solved: 0,
        })
    }

    fn resumed(mut self, earlier: Option<Duration>) -> Self {
        self.earlier = earlier.unwrap_or_default();
        self.resumed_from = self.store.committed().map(|stage| self.point(stage));
        // A run that is expected to need no disk gets the longest wait, and so nearly always needs none.
        let is_brief = work_bytes(self.job, self.budget, self.options) == 0.0;
        self.plan_checkpoint(if is_brief { CHECKPOINT_SPACING.2 } else { Duration::ZERO });
        self
    }

    /// Takes the run from wherever it is to a whole table.
    pub fn solve(&mut self, sink: &mut dyn Sink) -> Result<Info> {
        self.sweep_and(|run| run.write_table(sink))
    }

    /// The same for a rank that leaves the writing to rank 0.
    pub fn assist(&mut self) -> Result<()> {
        self.sweep_and(|run| run.pack_table(|_| Ok(())))
    }

    /// If the run is asked to stop meanwhile, this saves what it can.
    fn sweep_and<T>(&mut self, finish: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let geometry = Trace::in_parallel(self.options.hooks.trace.as_deref(), || {
            Geometry::new(&self.job.staircase, self.job.cpu)
        });
        let solved = self.together(|run| run.sweeps(&geometry, &Unobserved).and_then(|()| finish(run)));
        if !matches!(solved, Err(Error::Stopped { .. })) {
            self.store.release();
            return solved;
        }
        self.store.allow_saving(self.options.hooks.time_to_save.unwrap_or(TIME_TO_SAVE));
        let saved = self.together(|run| match run.member {
            _ if run.store.stage() == Stage::START => Ok(()),
            Some(_) => run.checkpoint(),
            None => run.store.last_checkpoint(run.elapsed()).map(drop),
        });
        match saved {
            Ok(()) | Err(Error::Stopped { .. }) => {
                let saved = self.store.committed().map(|stage| self.point(stage));
                Err(Error::stopped(
                    saved.map_or(AfterStop::Continues, |Point { sweep, layer }| AfterStop::ContinuesFrom {
                        sweep,
                        layer,
                    }),
                ))
            }
            Err(error) => Err(error),
        }
    }

    /// On a cluster, has `work` end in the same way on every rank.
    fn together<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        match self.member {
            Some(member) => member.cluster.together(|| work(self)),
            None => work(self),
        }
    }

    fn point(&self, Stage { sweep, ordinal, .. }: Stage) -> Point {
        Point { sweep, layer: self.store.schedule().layers_done(ordinal) }
    }

    fn elapsed(&self) -> Duration {
        self.earlier.saturating_add(self.started.elapsed())
    }

    /// Reports that this share is done of sweep 1, of sweep 2, or of what follows them: phases 0 to 2.
    pub fn report(&self, phase: usize, done: f64) {
        let share = |phase: usize| self.job.shares[phase];
        let done = ((0..phase).map(share).sum::<f64>() + done * share(phase)) / (0..3).map(share).sum::<f64>();
        let progress = Progress {
            at: self.point(self.store.stage()),
            layers: self.job.staircase.layers(),
            done,
            elapsed: self.elapsed(),
        };
        (self.options.on_event)(Event::Progress(progress));
    }

    fn checkpoint_if_due(&mut self, ends_layer: bool) -> Result<()> {
        let every_layer = self.options.checkpoint_every == Some(Duration::ZERO);
        let is_due = if every_layer { ends_layer } else { Instant::now() >= self.next_checkpoint };
        // The ranks' clocks differ.
        if self.member.map_or(Ok(is_due), |member| member.cluster.any(is_due))? { self.checkpoint() } else { Ok(()) }
    }

    fn checkpoint(&mut self) -> Result<()> {
        let (started, elapsed) = (Instant::now(), self.elapsed());
        let saved = match self.member {
            Some(member) => Some(member.checkpoint(&mut self.store, elapsed)?),
            None => self.store.checkpoint(elapsed)?,
        };
        if let Some(stage) = saved {
            (self.options.on_event)(Event::Checkpointed(self.point(stage)));
        }
        self.plan_checkpoint(started.elapsed());
        Ok(())
    }

    fn plan_checkpoint(&mut self, last_cost: Duration) {
        let (factor, least, most) = CHECKPOINT_SPACING;
        let wait = self.options.checkpoint_every.unwrap_or((last_cost * factor).clamp(least, most));
        self.next_checkpoint = Instant::now() + wait.min(Duration::from_secs(u32::MAX.into()));
    }

    pub fn summary(&self, info: Info, disk: &Disk) -> Summary {
        Summary {
            elapsed: self.elapsed(),
            resumed_from: self.resumed_from,
            chunks_solved: self.chunks_solved,
            peak_disk: info.bytes + self.store.disk_space(),
            ..summary_of_nothing(info, self.job, self.budget, disk)
        }
    }
}

/// The summary of a run that had nothing left to do.
pub fn summary_of_nothing(info: Info, job: &Job, budget: &Budget, disk: &Disk) -> Summary {
    Summary {
        elapsed: Duration::ZERO,
        threads: budget.threads,
        kernel: job.kernel,
        resumed_from: Some(Point { sweep: job.sweeps(), layer: job.staircase.layers() }),
        chunks_solved: 0,
        peak_memory: memory::peak_memory(),
        peak_disk: info.bytes,
        bytes_read: disk.bytes_read(),
        bytes_written: disk.bytes_written(),
        info,
    }
}
