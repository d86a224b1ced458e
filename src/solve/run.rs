//! One run: the sweeps and then the table, a batch at a time, with checkpoints between batches.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::batch::{Cursor, Needs, Planner, Task};
use super::budget::Budget;
use super::disk::Disk;
use super::finish::{Packer, stretches};
use super::geometry::Geometry;
use super::kernel::Unmeasured;
use super::measure::{Measure, Under};
use super::pipeline::pipeline;
use super::schedule::{OFFERS_A_SOLVE, Schedule};
use super::sizes::density;
use super::store::{Stage, Store, WorkDir};
use super::trace::{TaskTime, Trace};
use super::worker::{OutcomeWorker, PliesWorker};
use super::{Event, Job, Point, Progress, SolveOptions, Summary};
use crate::error::{Error, Result};
use crate::index::{ChunkId, Cut};
use crate::table::{Info, Sink, Totals, Writer};

/// By default, checkpoints are this many times their own cost apart, within these bounds.
const CHECKPOINT_SPACING: (u32, Duration, Duration) = (30, Duration::from_secs(60), Duration::from_secs(480));

/// A run that is asked to stop spends this long on saving what it has done.
const TIME_TO_SAVE: Duration = Duration::from_secs(2);

/// Sees each chunk once in each sweep, on the thread that has just solved it.
pub trait Observer: Sync {
    fn solved(&self, _geometry: &Geometry, _store: &Store, _chunk: ChunkId) {}

    /// The cells and the maxima are those of [`PliesWorker::values`].
    fn measured<M: Measure>(&self, _: &Geometry, _: &Store, _: ChunkId, _cells: &mut [M::Cell], _maxima: &[M::Cell]) {}

    /// Sweep 2 starts again, with wider values.
    fn restarted(&self) {}
}

impl Observer for () {}

/// Why a batch was left unfinished.
enum Halt {
    Stopped,
    Unmeasured(Unmeasured),
}

pub struct Run<'a> {
    job: &'a Job,
    budget: &'a Budget,
    options: &'a SolveOptions,
    pub store: Store<'a>,
    started: Instant,
    /// The time that earlier runs took.
    earlier: Duration,
    resumed_from: Option<Point>,
    next_checkpoint: Instant,
    chunks_solved: u64,
}

impl<'a> Run<'a> {
    pub fn new(job: &'a Job, budget: &'a Budget, options: &'a SolveOptions, work: Option<&'a WorkDir>) -> Result<Self> {
        let started = Instant::now();
        let schedule =
            Trace::in_parallel(options.hooks.trace.as_deref(), || Schedule::new(&job.cut, job.sweeps() == 2));
        let mut store = Store::new(job, schedule, budget.cache, work, options)?;
        let earlier = store.resume()?.unwrap_or_default();
        let mut run = Self {
            job,
            budget,
            options,
            store,
            started,
            earlier,
            resumed_from: None,
            next_checkpoint: started,
            chunks_solved: 0,
        };
        run.resumed_from = run.store.committed().map(|stage| run.point(stage));
        // A run that is expected to need no disk gets the longest wait, and so nearly always needs none.
        let is_brief = super::budget::work_bytes(job, budget, options) == 0.0;
        run.plan_checkpoint(if is_brief { CHECKPOINT_SPACING.2 } else { Duration::ZERO });
        Ok(run)
    }

    /// Takes the run from wherever it is to a whole table.
    pub fn solve(&mut self, sink: &mut dyn Sink) -> Result<Info> {
        let geometry =
            Trace::in_parallel(self.options.hooks.trace.as_deref(), || Geometry::new(&self.job.cut, self.job.cpu));
        let solved = self.sweeps(&geometry, &()).and_then(|()| self.write_table(sink));
        if !matches!(solved, Err(Error::Stopped { .. })) {
            return solved;
        }
        if self.store.stage() != Stage::START {
            self.store.last_checkpoint(self.elapsed(), self.options.hooks.time_to_save.unwrap_or(TIME_TO_SAVE))?;
        }
        let saved = self.store.committed().map(|stage| self.point(stage));
        Err(Error::stopped(saved.map(|Point { sweep, layer }| format!("sweep {sweep}, layer {layer}"))))
    }

    /// Takes the run from wherever it is to the end of its sweeps.
    pub fn sweeps(&mut self, geometry: &Geometry, observer: &impl Observer) -> Result<()> {
        if self.store.stage().sweep == 1 {
            self.sweep_outcomes(geometry, observer)?;
            if self.job.sweeps() == 1 {
                return Ok(());
            }
            self.store.start_plies(size_of::<u8>());
        }
        if self.store.stage().width == size_of::<u8>() {
            if self.sweep_plies(geometry, Under(self.options.hooks.narrow_limit.unwrap_or(u8::MAX - 1)), observer)? {
                return Ok(());
            }
            self.store.start_plies(size_of::<u16>());
            observer.restarted();
            if self.store.committed().is_some() {
                // The checkpoint's maxima are about to be overwritten.
                self.checkpoint()?;
            }
        }
        // No arena has cells enough for a game that passes this.
        self.sweep_plies(geometry, Under(u16::MAX - 1), observer)?.then_some(()).ok_or(Error::Contradiction)
    }

    pub fn sweep_outcomes(&mut self, geometry: &Geometry, observer: &impl Observer) -> Result<bool> {
        self.sweep(OutcomeWorker::new, |worker, store, task| {
            store.insert(task.chunk, worker.solve(geometry, store, task.chunk));
            observer.solved(geometry, store, task.chunk);
            Ok(Duration::ZERO)
        })
    }

    pub fn sweep_plies<M: Measure>(
        &mut self,
        geometry: &Geometry,
        measure: M,
        observer: &impl Observer,
    ) -> Result<bool> {
        self.sweep(PliesWorker::<M>::new, |worker, store, task| {
            worker.measure(geometry, store, task.chunk, measure)?;
            if task.share.start == 0 {
                let (cells, maxima) = worker.values(geometry.cut);
                observer.measured::<M>(geometry, store, task.chunk, cells, maxima);
            }
            let measured = Instant::now();
            worker.offer(geometry, store, task.share.clone(), measure);
            Ok(measured.elapsed())
        })
    }

    /// Takes the current sweep to its end, unless a game is too long. `work` gives the time of its offers.
    fn sweep<W: Send>(
        &mut self,
        new_worker: fn(&Cut) -> W,
        work: impl Fn(&mut W, &Store, &Task) -> Result<Duration, Unmeasured> + Sync,
    ) -> Result<bool> {
        let (cut, schedule, sweep) = (&self.job.cut, self.store.schedule(), self.store.stage().sweep);
        let plan_for = self.options.hooks.trace.as_ref().and_then(|trace| trace.plan_for);
        let mut planner =
            Planner::new(cut, &schedule, plan_for.unwrap_or(self.budget.threads), 2.0 * density(self.job.arena));
        let workers: Vec<Mutex<Option<W>>> = (0..self.budget.threads).map(|_| Mutex::new(None)).collect();
        let effort = |turns| -> f64 {
            let offers = |parents| if sweep == 2 { f64::from(parents) / OFFERS_A_SOLVE as f64 } else { 0.0 };
            schedule.chunks(turns).map(|chunk| f64::from(chunk.positions) * (1.0 + offers(chunk.parents))).sum()
        };
        let mut cursor = Cursor { turn: self.store.stage().turn, offered: 0 };
        let (mut done, all) = (effort(0..cursor.turn), effort(0..schedule.order.len()));
        while cursor.turn < schedule.order.len() {
            let batch = planner.plan(&self.store, sweep, cursor);
            let looks_ahead = !batch.needs.chunks.is_empty() && batch.end.turn < schedule.order.len();
            let next = if looks_ahead { planner.plan(&self.store, sweep, batch.end).needs } else { Needs::default() };
            self.store.prepare(&batch.needs, &next)?;
            let halt = self.run_tasks(&batch.tasks, |thread, task| {
                let mut worker = workers[thread].lock().expect("no thread panicked");
                work(worker.get_or_insert_with(|| new_worker(cut)), &self.store, task)
            });
            match halt {
                Some(Halt::Unmeasured(Unmeasured::TooLong)) => return Ok(false),
                Some(Halt::Unmeasured(Unmeasured::Contradiction)) => return Err(Error::Contradiction),
                Some(Halt::Stopped) => return Err(Error::stopped(None)),
                None => {}
            }
            self.store.advance(batch.end.turn);
            self.chunks_solved += (batch.end.turn - cursor.turn) as u64;
            done += effort(cursor.turn..batch.end.turn);
            let ends_layer = batch.end.turn == schedule.layer_around(cursor.turn).end;
            cursor = batch.end;
            self.report(sweep as usize - 1, done / all);
            let every_layer = self.options.checkpoint_every == Some(Duration::ZERO);
            let is_due = if every_layer { ends_layer } else { Instant::now() >= self.next_checkpoint };
            if is_due {
                self.checkpoint()?;
            }
        }
        Ok(true)
    }

    /// Has every thread take the next task until there are none, one fails, or the run is to stop.
    fn run_tasks(
        &self,
        tasks: &[Task],
        work: impl Fn(usize, &Task) -> Result<Duration, Unmeasured> + Sync,
    ) -> Option<Halt> {
        let (next, trace) = (AtomicUsize::new(0), self.options.hooks.trace.as_deref());
        trace.inspect(|trace| trace.start_batch());
        let halts = rayon::broadcast(|thread| {
            let mut clock = Instant::now();
            loop {
                let task = tasks.get(next.fetch_add(1, Relaxed))?;
                if self.options.stop.load(Relaxed) {
                    return Some(Halt::Stopped);
                }
                let offer = match work(thread.index(), task) {
                    Ok(offer) => offer,
                    Err(failure) => {
                        next.store(tasks.len(), Relaxed);
                        return Some(Halt::Unmeasured(failure));
                    }
                };
                if let Some(trace) = trace {
                    let started = std::mem::replace(&mut clock, Instant::now());
                    trace.add(TaskTime { chunk: task.chunk, solve: clock - started - offer, offer });
                }
            }
        });
        halts.into_iter().flatten().next()
    }

    fn write_table(&mut self, sink: &mut dyn Sink) -> Result<Info> {
        let (job, trace) = (self.job, self.options.hooks.trace.as_deref());
        if self.store.committed().is_some_and(|saved| saved != self.store.stage()) {
            // A run that is long enough to have checkpoints does not risk its sweeps on a full disk.
            self.checkpoint()?;
        }
        let all = stretches(job, &self.store);
        let mut writer = Writer::new(sink, self.store.total_losses());
        let mut totals = Totals::new(job.kind, job.arena);
        // The first stretches that make a batch, and their chunks.
        let batch = |store: &Store, stretches: &[Range<ChunkId>]| {
            let (mut needs, mut bytes) = (Needs::default(), 0);
            let fitting = stretches.iter().take(256 * self.budget.threads).take_while(|&stretch| {
                bytes += stretch.clone().map(|chunk| store.bytes(chunk)).sum::<u64>();
                let fits = needs.chunks.is_empty() || bytes <= store.batch_room();
                needs.chunks.extend(stretch.clone().filter(|_| fits));
                fits
            });
            (fitting.count(), needs)
        };
        let mut done = 0;
        while done < all.len() {
            let (count, needs) = batch(&self.store, &all[done..]);
            let (_, next) = batch(&self.store, &all[done + count..]);
            self.store.prepare(&needs, &next)?;
            trace.inspect(|trace| trace.start_batch());
            let pack = |packer: &mut Packer, place: usize| {
                self.store.check_stop()?;
                let (started, stretch) = (Instant::now(), &all[done + place]);
                let packed = packer.pack(&self.store, stretch.clone());
                let time = TaskTime { chunk: stretch.start, solve: started.elapsed(), offer: Duration::ZERO };
                trace.inspect(|trace| trace.add(time));
                Ok(packed)
            };
            pipeline(
                count,
                || Packer::new(job),
                pack,
                |(blocks, more)| {
                    totals.merge(&more);
                    Trace::time(trace.map(|trace| &trace.writing), || {
                        blocks.iter().try_for_each(|block| writer.push(block))
                    })
                },
            )?;
            done += count;
            self.report(2, done as f64 / all.len() as f64);
        }
        self.store.release();
        writer.finish(job.arena, job.cut.limit(), &totals)
    }

    fn point(&self, Stage { sweep, turn, .. }: Stage) -> Point {
        Point { sweep, layer: self.store.schedule().layers_done(turn) }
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
            layers: self.job.cut.layers(),
            done,
            elapsed: self.elapsed(),
        };
        (self.options.on_event)(Event::Progress(progress));
    }

    fn checkpoint(&mut self) -> Result<()> {
        let started = Instant::now();
        if let Some(stage) = self.store.checkpoint(self.elapsed())? {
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
            ..Summary::new(info, self.job, self.budget, disk)
        }
    }
}
