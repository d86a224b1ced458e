//! Choosing the strip engine, and the ways into it.

use std::path::Path;

use super::ending::{Discard, publish, summarise};
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::index::Keys;
use crate::solve::coordinator::{Coordinator, Local};
use crate::solve::events::{Event, History, Point, Summary};
use crate::solve::options::SolveOptions;
use crate::solve::plan::budget::threads_asked;
use crate::solve::plan::disk_space::{DiskNeed, check_disk};
use crate::solve::plan::footprint::Footprint;
use crate::solve::plan::job::Job;
use crate::solve::store::{Goal, WorkDir};
use crate::solve::strip::{self, Saving, StripJob};
use crate::solve::sys::output::Output;
use crate::table::{Digest, Engine, Table};

/// A run of more lines than this on each thread may outlast the wait for its first checkpoint.
const LONG_RUN_PER_THREAD: f64 = 5e9;

/// A strip's job, and its threads or its refusal.
pub struct StripPlan {
    pub job: StripJob,
    pub threads: Result<usize>,
}

impl StripPlan {
    /// The plan for an arena that the strip engine can solve. `held_bytes` of the budget are in use besides.
    pub fn new(arena: Arena, options: &SolveOptions, held_bytes: f64) -> Result<Self> {
        let job = StripJob::new(arena, options)?;
        match job.threads(options, held_bytes) {
            Err(error) if !matches!(error, Error::DoesNotFit { .. }) => Err(error),
            threads => Ok(Self { job, threads }),
        }
    }

    /// Whether the directory has a checkpoint of the sweeps.
    pub fn is_swept_in(work_dir: &Path) -> bool {
        WorkDir::identity_in(work_dir).is_some_and(|saved| saved.engine != Engine::Strip)
    }

    /// The plan, unless the arena is for the sweeps. A run with a checkpoint in `work_dir` keeps to its engine.
    pub fn if_chosen(
        arena: Arena,
        options: &SolveOptions,
        work_dir: Option<&Path>,
        held_bytes: f64,
    ) -> Result<Option<Self>> {
        let can_sweep = Keys::can_index(arena);
        let is_continued = work_dir.and_then(WorkDir::identity_in).is_some_and(|saved| saved.engine == Engine::Strip);
        if !StripJob::is_preferred(arena, options) || can_sweep && work_dir.is_some_and(Self::is_swept_in) {
            return Ok(None);
        }
        let plan = Self::new(arena, options, held_bytes)?;
        let threads = threads_asked(options)?.unwrap_or(1);
        let least = plan.job.least_memory(threads, held_bytes);
        let for_sweeps =
            || Job::table(arena, options).map(|job| Footprint::new(&job, &Local.allotment()).least_memory(threads));
        if plan.threads.is_err() && can_sweep && !is_continued && for_sweeps()? < least {
            let least = least as u64 >> 20;
            options.notify(format!(
                "solving {arena} line by line would be faster, but needs a budget of {least}M; trying the sweeps, \
                 which give the same digest"
            ));
            return Ok(None);
        }
        Ok(Some(plan))
    }
}

/// The lines that the engine goes through.
pub fn lines(arena: Arena) -> f64 {
    let wide = arena.turned();
    wide.positions().approximate() * f64::from(wide.rows()) / f64::from(wide.rows() + wide.cols())
}

fn is_long(job: &StripJob, threads: usize, options: &SolveOptions) -> bool {
    options.checkpoint_every.is_some() || lines(job.arena) / threads as f64 > LONG_RUN_PER_THREAD
}

/// The most that the work directory takes: in a long run, the journal, a checkpoint and the one before.
pub fn work_bytes(job: &StripJob, threads: usize, options: &SolveOptions) -> f64 {
    if is_long(job, threads, options) { job.table_bytes() + 2.0 * job.state_bytes() } else { 0.0 }
}

/// Refuses a run that will not fit the disk.
pub fn check_room(
    job: &StripJob,
    threads: usize,
    options: &SolveOptions,
    dir: &Path,
    table: Option<&Path>,
) -> Result<()> {
    let store =
        DiskNeed { path: dir, bytes: (work_bytes(job, threads, options) - WorkDir::space(dir) as f64).max(0.0) };
    check_disk(job.arena, store, table.map(|path| DiskNeed { path, bytes: job.table_bytes() }))
}

impl StripPlan {
    pub fn solve_to_file(self, path: &Path, options: &SolveOptions) -> Result<Summary> {
        let (job, threads, disk, dir) = (&self.job, self.threads?, options.disk(), options.work_dir_for(path));
        // An earlier run may have crashed between naming its table and deleting its work directory.
        let published = WorkDir::published(&disk, &dir, path, &job.identity(Goal::Table))?;
        let output = published.is_none().then(|| Output::claim(&disk, path, options.overwrite)).transpose()?;
        let mut work_dir = WorkDir::claim(&disk, &dir, job.identity(Goal::Table))?;
        let (info, history) = match (published, output) {
            (_, Some(mut output)) => {
                check_room(job, threads, options, &dir, Some(path))?;
                if is_long(job, threads, options) {
                    work_dir.try_syncs()?;
                }
                (options.on_event)(Event::Started);
                let saving = Saving { work_dir: &work_dir, table: Some(output.written()?) };
                let (info, history) = strip::solve(job, threads, options, Some(saving), &mut output)?;
                publish(output, &work_dir, &info).map(|()| (info, history))?
            }
            (published, None) => {
                let resumed_from = Some(Point { sweep: 1, layer: job.layers() });
                (
                    published.expect("there is no other reason to have no output"),
                    History { resumed_from, ..History::default() },
                )
            }
        };
        work_dir.delete_on_drop();
        let summary = summarise(info, history, threads, job.kernel, &disk, &work_dir);
        // A checkpoint is large, unlike one of the sweeps.
        Ok(Summary { peak_disk: summary.info.bytes + WorkDir::space(&dir), ..summary })
    }

    pub fn solve_in_memory(self, options: &SolveOptions) -> Result<Table> {
        let mut bytes = Vec::new();
        strip::solve(&self.job, self.threads?, options, None, &mut bytes)?;
        bytes.shrink_to_fit();
        Table::solved_here(self.job.arena, bytes)
    }

    /// Solves for the digest alone. A long run works in `dir`, from where it can be resumed.
    pub fn solve_for_digest(self, dir: &Path, options: &SolveOptions) -> Result<Digest> {
        let (job, threads) = (&self.job, self.threads?);
        let claim = || {
            check_room(job, threads, options, dir, None)
                .and_then(|()| WorkDir::claim(&options.disk(), dir, job.identity(Goal::Digest)))
        };
        let is_resumable = is_long(job, threads, options) || WorkDir::identity_in(dir).is_some();
        let mut work_dir = is_resumable.then(claim).transpose()?;
        let saving = work_dir.as_ref().map(|work_dir| Saving { work_dir, table: None });
        let (info, _) = strip::solve(job, threads, options, saving, &mut Discard)?;
        work_dir.iter_mut().for_each(WorkDir::delete_on_drop);
        Ok(info.digest)
    }
}
