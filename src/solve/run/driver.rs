//! A run under way: resuming it, reporting its progress, pacing its checkpoints, and saving it when it is stopped.

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::bookmark::Bookmark;
use super::team::Team;
use super::work_dir::WorkDir;
use crate::error::{Error, Result};
use crate::game::{Arena, Bite};
use crate::remedy::Remedy;
use crate::solve::events::{Event, Point, Progress};
use crate::solve::options::SolveOptions;
use crate::solve::sys::disk::DiskFile;
use crate::solve::sys::stop::Stop;
use crate::solve::sys::threads;

/// An engine's state, as a run saves and restores it. A run with no work directory calls none of these.
pub trait Resumable {
    /// Goes to the work directory's checkpoint, if it has a usable one, and gives the time that its runs took.
    fn take_up(&mut self) -> Result<Option<Duration>>;

    /// Whether there is work to save, in a state that can be saved.
    fn can_save(&self) -> bool;

    /// Makes all that is done so far survive a crash. It fails with [`Error::Stopped`] if its time runs out.
    fn save(&mut self, elapsed: Duration) -> Result<()>;

    /// Keeps whatever can be kept at once, after a stopping run has had no time to save.
    fn salvage(&mut self, _elapsed: Duration) -> Result<()> {
        Ok(())
    }

    /// How far the last checkpoint goes, if there is one.
    fn saved(&self) -> Option<Progress>;

    /// A smaller box that the last checkpoint has all of, for the user to know.
    fn solved_box(&self) -> Option<Arena> {
        None
    }
}

/// What a run has done, for its summary.
#[derive(Default)]
pub struct History {
    /// The time that earlier runs took, up to their last checkpoints.
    earlier: Duration,
    pub resumed_from: Option<Point>,
    pub chunks_solved: u64,
    /// The full bar's winning bites, if the engine has noted them.
    pub openings: Option<Vec<Bite>>,
    /// Whether the table's totals are from a checkpoint that cannot vouch for them, so that they must be recomputed.
    pub has_doubtful_totals: bool,
}

/// What an engine solves under. Its threads share it.
pub struct Run<'a> {
    pub options: &'a SolveOptions,
    pub team: &'a dyn Team,
    pub stop: Stop,
    /// `None` if the run keeps no checkpoint.
    pub work_dir: Option<&'a WorkDir>,
    /// The unfinished table, for reading back, if this process writes one to a file.
    pub table: Option<DiskFile>,
    /// How much of the table earlier runs have written. Only the leader can have one.
    pub bookmark: Option<Bookmark>,
    uses_disk: bool,
    started: Instant,
    pace: Mutex<CheckpointPace>,
    history: Mutex<History>,
}

impl<'a> Run<'a> {
    /// A run that keeps no checkpoint.
    pub fn new(options: &'a SolveOptions, team: &'a dyn Team) -> Self {
        Self {
            options,
            team,
            stop: options.stop_signal(),
            work_dir: None,
            table: None,
            bookmark: None,
            uses_disk: false,
            started: Instant::now(),
            pace: CheckpointPace::new(options, false).into(),
            history: Mutex::default(),
        }
    }

    /// Has the run keep checkpoints. One that `uses_disk` anyway makes its first soon.
    pub fn saving_in(self, work_dir: &'a WorkDir, table: Option<DiskFile>, uses_disk: bool) -> Result<Self> {
        let bookmark =
            self.team.is_leader().then(|| Bookmark::take_up(work_dir, table.as_ref())).transpose()?.flatten();
        Ok(Self { work_dir: Some(work_dir), table, bookmark, uses_disk, ..self })
    }

    /// Does `work` on a pool of its own, of which `threads` are busy at a time.
    pub fn on_threads<T: Send>(
        &self,
        threads: usize,
        pool: usize,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        self.options.note_fewer_threads(threads);
        threads::pool(pool)?.install(work)
    }

    pub fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().expect("no thread panicked")
    }

    fn pace(&self) -> MutexGuard<'_, CheckpointPace> {
        self.pace.lock().expect("no thread panicked")
    }

    /// The time spent, with that of earlier runs up to their last checkpoints.
    pub fn elapsed(&self) -> Duration {
        self.history().earlier.saturating_add(self.started.elapsed())
    }

    pub fn report(&self, progress: Progress) {
        (self.options.on_event)(Event::Progress(progress));
    }

    /// Takes up any checkpoint, and has `work` go on from there. If that is stopped, its state is saved.
    pub fn drive<S: Resumable, T>(&self, state: &mut S, work: impl FnOnce(&mut S) -> Result<T>) -> Result<T> {
        self.resume(state).map_err(|error| self.having_gained_nothing(error))?;
        let done = |state: &S| state.saved().map_or(0.0, |saved| saved.done);
        let start = done(state);
        match self.team.together(|| work(state)) {
            Err(Error::Stopped { .. }) => {
                let stopped = self.save_after_stop(state)?;
                Err(if done(state) > start { stopped } else { self.having_gained_nothing(stopped) })
            }
            Err(damage @ Error::Checkpoint { .. }) => {
                self.work_dir.inspect(|work_dir| work_dir.note_damage());
                Err(damage)
            }
            ended => ended,
        }
    }

    /// The same call with the same time would gain nothing again.
    fn having_gained_nothing(&self, error: Error) -> Error {
        match (error, self.stop.longer_limit()) {
            (Error::Stopped { solved, .. }, Some(limit)) => {
                Error::Stopped { solved, remedy: Remedy::Time { seconds: limit.as_secs() } }
            }
            (error, _) => error,
        }
    }

    fn resume(&self, state: &mut dyn Resumable) -> Result<()> {
        if self.work_dir.is_some()
            && let Some(earlier) = state.take_up()?
        {
            self.history().earlier = earlier;
            let saved = state.saved().expect("a checkpoint has been taken up");
            self.history().resumed_from = Some(saved.at);
            (self.options.on_event)(Event::Resumed(saved));
        }
        // The wait starts now, since taking up a checkpoint can be slow.
        *self.pace() = CheckpointPace::new(self.options, self.uses_disk);
        Ok(())
    }

    /// Starts the time that a stopping run has for saving. Until that is up, its [`Stop::check`] passes.
    pub fn start_saving(&self) {
        self.stop.allow_saving(self.options.hooks.time_to_save.unwrap_or(TIME_TO_SAVE));
    }

    /// Saves as much as there is time for, and gives the error that says what the same call will do next time.
    fn save_after_stop(&self, state: &mut dyn Resumable) -> Result<Error> {
        if self.work_dir.is_none() {
            return Ok(Error::Stopped { solved: None, remedy: Remedy::StartAgain });
        }
        let (before, elapsed) = (state.saved().map(|saved| saved.done), self.elapsed());
        self.start_saving();
        if state.can_save() {
            match self.team.together(|| state.save(elapsed)) {
                Err(Error::Stopped { .. }) => state.salvage(elapsed)?,
                saved => saved?,
            }
        }
        let saved = state.saved();
        if let Some(new) = saved.filter(|saved| before != Some(saved.done)) {
            (self.options.on_event)(Event::Checkpointed(new.at));
        }
        Ok(Error::Stopped {
            solved: state.solved_box(),
            remedy: Remedy::Continue { from: saved.map(|saved| saved.at) },
        })
    }

    pub fn checkpoints_every_layer(&self) -> bool {
        self.pace().is_after_every_layer()
    }

    /// Whether this process's clock says that it is time for a checkpoint.
    pub fn is_checkpoint_due(&self, ends_layer: bool) -> bool {
        self.pace().is_due(ends_layer)
    }

    pub fn checkpoint_if_due(&self, state: &mut dyn Resumable, ends_layer: bool) -> Result<()> {
        // The processes' clocks differ, but all must make the same checkpoints.
        if self.team.any(self.is_checkpoint_due(ends_layer))? { self.checkpoint(state) } else { Ok(()) }
    }

    /// Makes a checkpoint, if this kind of run has them.
    pub fn checkpoint(&self, state: &mut dyn Resumable) -> Result<()> {
        let started = Instant::now();
        if self.work_dir.is_some() && state.can_save() {
            state.save(self.elapsed())?;
            (self.options.on_event)(Event::Checkpointed(state.saved().expect("it has just been saved").at));
        }
        self.pace().plan_next(started.elapsed());
        Ok(())
    }
}

/// By default, the wait after a checkpoint is this many times its cost, within the two bounds that follow.
const WAIT_PER_COST: u32 = 30;
const SHORTEST_WAIT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(480);

/// How long a run that is asked to stop in a hurry spends on saving what it has done.
const TIME_TO_SAVE: Duration = Duration::from_secs(2);

/// When the next checkpoint is due.
struct CheckpointPace {
    /// The time between checkpoints that the user asked for.
    every: Option<Duration>,
    next: Instant,
}

impl CheckpointPace {
    /// A run that is not expected to need the disk gets the longest wait, and so nearly always needs none.
    fn new(options: &SolveOptions, needs_disk: bool) -> Self {
        let mut pace = Self { every: options.checkpoint_every, next: Instant::now() };
        pace.plan_next(if needs_disk { Duration::ZERO } else { LONGEST_WAIT });
        pace
    }

    fn is_after_every_layer(&self) -> bool {
        self.every == Some(Duration::ZERO)
    }

    fn is_due(&self, ends_layer: bool) -> bool {
        self.is_after_every_layer() && ends_layer || Instant::now() >= self.next
    }

    fn plan_next(&mut self, last_cost: Duration) {
        let usual = (last_cost * WAIT_PER_COST).clamp(SHORTEST_WAIT, LONGEST_WAIT);
        // In blocks, the end of a layer can be long in coming.
        let asked = self.every.filter(|every| !every.is_zero());
        // Adding a longer wait than this to the clock could overflow.
        self.next = Instant::now() + asked.unwrap_or(usual).min(Duration::from_secs(u32::MAX.into()));
    }
}
