//! The loop over a strip's layers, with its threads, its progress and its checkpoints.

use std::ops::Range;
use std::sync::Mutex;
use std::time::Instant;

use super::Worker;
use super::checkpoint::{Checkpoints, Reached};
use super::job::{StripJob, solved_box};
use super::more_rows::MoreRows;
use super::pack::Solved;
use super::relay::{Leg, Turns, legs};
use super::three_rows::ThreeRows;
use crate::error::{Error, Result};
use crate::remedy::Remedy;
use crate::solve::events::{Event, History, Point};
use crate::solve::kernel::Scratch;
use crate::solve::options::SolveOptions;
use crate::solve::plan::pace::{CheckpointPace, TIME_TO_SAVE};
use crate::solve::plan::sizes;
use crate::solve::store::WorkDir;
use crate::solve::sys::disk::DiskFile;
use crate::solve::sys::pipeline::pipeline;
use crate::solve::sys::stop::Stop;
use crate::solve::sys::threads;
use crate::table::{Engine, Info, Sink, Writer};

/// The most tasks in one relay. Between relays, all threads wait for the last.
const TASKS_PER_RELAY: usize = 2048;

fn point(layer: u32) -> Point {
    Point { sweep: 1, layer }
}

/// Where a run keeps its checkpoints.
pub struct Saving<'a> {
    pub work_dir: &'a WorkDir,
    /// The file that the sink writes, if the table is wanted.
    pub table: Option<DiskFile>,
}

struct Run<'a> {
    job: &'a StripJob,
    options: &'a SolveOptions,
    stop: &'a Stop,
    turns: &'a Turns,
    writer: Writer<'a>,
    checkpoints: Option<Checkpoints<'a>>,
    pace: CheckpointPace,
    reached: Reached,
    /// When `reached.elapsed` was last brought up to date.
    timed_at: Instant,
    history: History,
}

/// Solves a strip into a table. With `saving`, it continues from any checkpoint, and makes its own.
pub fn solve(
    job: &StripJob,
    threads: usize,
    options: &SolveOptions,
    saving: Option<Saving>,
    sink: &mut dyn Sink,
) -> Result<(Info, History)> {
    options.note_fewer_threads(threads);
    let (stop, turns) = (options.stop_signal(), Turns::new(threads));
    let mut run = Run {
        job,
        options,
        stop: &stop,
        turns: &turns,
        writer: Writer::new(sink, sizes::entries(job.arena) as u64),
        checkpoints: saving.map(|Saving { work_dir, table }| Checkpoints::new(job, work_dir, table)),
        pace: CheckpointPace::new(options, true),
        reached: Reached::start(job),
        timed_at: Instant::now(),
        history: History::default(),
    };
    match threads::pool(Turns::threads_for(threads))?.install(|| run.solve_layers()) {
        Err(Error::Stopped { .. }) => Err(run.after_stop()),
        ended => ended,
    }?;
    let info = run.writer.finish(job.arena, Engine::Strip, &run.reached.totals)?;
    let (elapsed, openings) = (run.reached.elapsed + run.timed_at.elapsed(), run.reached.openings.bites(job.arena));
    Ok((info, History { elapsed, openings: Some(openings), ..run.history }))
}

impl Run<'_> {
    /// The state of the last checkpoint, or else of the start.
    fn first_state(&mut self) -> Result<Scratch<u64>> {
        let blank = || Scratch::in_huge_pages(self.job.layout.state_len());
        if let Some(checkpoints) = &mut self.checkpoints {
            let mut state = blank()?;
            if let Some(reached) = checkpoints.take_up(state.get(), &mut self.writer)? {
                (self.history.resumed_from, self.reached) = (Some(point(reached.layer)), reached);
                (self.options.on_event)(Event::Resumed(self.job.progress(self.reached.layer, self.reached.elapsed)));
                return Ok(state);
            }
        }
        let mut state = blank()?;
        self.job.layout.initialise(state.get());
        Ok(state)
    }

    fn solve_layers(&mut self) -> Result<()> {
        let (job, mut memory) = (self.job, self.first_state()?);
        let state = memory.get();
        let full_before = Mutex::new(job.layout.solved_before());
        loop {
            match job.layout.rows {
                3 => self.relay(state, || ThreeRows::new(job, &full_before)),
                4 => self.relay(state, || MoreRows::<1>::new(job)),
                5 => self.relay(state, || MoreRows::<2>::new(job)),
                6 => self.relay(state, || MoreRows::<3>::new(job)),
                7 => self.relay(state, || MoreRows::<4>::new(job)),
                _ => self.relay(state, || MoreRows::<5>::new(job)),
            }?;
            if self.reached.layer == job.layers() {
                return Ok(());
            }
            let is_stopping = self.stop.is_requested();
            if is_stopping {
                self.stop.allow_saving(self.options.hooks.time_to_save.unwrap_or(TIME_TO_SAVE));
            }
            if is_stopping || self.pace.is_due(true) {
                self.checkpoint(state)?;
            }
            if is_stopping {
                return Err(self.after_stop());
            }
        }
    }

    /// Solves some layers. No more tasks start once a checkpoint is due or the run is asked to stop, so when this
    /// succeeds, the state is exactly that of the layers that were reached.
    fn relay<W: Worker>(&mut self, state: &mut [u64], new_worker: impl Fn() -> W + Sync) -> Result<()> {
        let Self { job, options, stop, turns, pace, reached: Reached { layer: least, .. }, .. } = *self;
        let tasks: Vec<Range<u32>> = job.tasks_from(least).take(TASKS_PER_RELAY).collect();
        let legs: Vec<Mutex<Option<Leg>>> =
            legs(&job.layout, state, least, tasks.len(), turns).into_iter().map(|leg| Some(leg).into()).collect();
        let keep_going = || {
            if stop.is_requested() {
                stop.allow_saving(options.hooks.time_to_save.unwrap_or(TIME_TO_SAVE));
            }
            stop.check()
        };
        let solve = |worker: &mut W, index: usize| {
            let mut leg = legs[index].lock().expect("no thread panicked").take().expect("a task runs once");
            let may_start = !stop.is_requested() && (index == 0 || !pace.is_due(true));
            let Some(carried) = may_start.then(|| leg.take().ok()).flatten() else { return Ok(None) };
            let solved = worker.solve(tasks[index].clone(), carried, leg, &keep_going)?;
            Ok(Some((tasks[index].end, solved)))
        };
        pipeline(tasks.len(), new_worker, solve, |done| done.map_or(Ok(()), |(layer, solved)| self.add(layer, solved)))
    }

    /// Writes the blocks of the task that ends before this layer.
    fn add(&mut self, layer: u32, solved: Solved) -> Result<()> {
        for block in &solved.blocks {
            let pointer = self.writer.push(block)?;
            self.checkpoints.iter_mut().for_each(|checkpoints| checkpoints.add(pointer));
        }
        self.reached.totals.merge(&solved.totals);
        self.reached.openings.merge(solved.openings);
        self.reached.layer = layer;
        self.reached.elapsed += std::mem::replace(&mut self.timed_at, Instant::now()).elapsed();
        self.history.chunks_solved += 1;
        (self.options.on_event)(Event::Progress(self.job.progress(layer, self.reached.elapsed)));
        Ok(())
    }

    fn checkpoint(&mut self, state: &[u64]) -> Result<()> {
        let (started, layer) = (Instant::now(), self.reached.layer);
        if let Some(checkpoints) = &mut self.checkpoints
            && checkpoints.confirmed.unwrap_or(0) < layer
        {
            self.writer.flush()?;
            checkpoints.save(&self.reached, state, self.stop)?;
            (self.options.on_event)(Event::Checkpointed(point(layer)));
        }
        self.pace.plan_next(started.elapsed());
        Ok(())
    }

    fn after_stop(&self) -> Error {
        match self.checkpoints.as_ref().map(|checkpoints| checkpoints.confirmed) {
            Some(Some(layer)) => Error::Stopped {
                solved: solved_box(self.job.arena, layer),
                remedy: Remedy::Continue { from: Some(point(layer)) },
            },
            _ => Error::Stopped { solved: None, remedy: Remedy::StartAgain },
        }
    }
}
