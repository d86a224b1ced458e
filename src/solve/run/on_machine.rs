//! A solve on one machine: to a file, to memory, or for its digest alone.

use std::path::Path;

use super::{Run, summary_of_nothing};
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::solve::options::{SolveOptions, Summary};
use crate::solve::plan::budget::{self, Budget};
use crate::solve::plan::job::Job;
use crate::solve::store::WorkDir;
use crate::solve::sys::output::Output;
use crate::table::{Digest, Sink, Table};

/// Solves an arena, and writes its table to `output`.
///
/// If an earlier run with the same output or work directory left a checkpoint, this one continues
/// from it. The table appears under its name only when it is complete and synced.
pub fn solve(arena: Arena, output: impl AsRef<Path>, options: &SolveOptions) -> Result<Summary> {
    let (path, job) = (output.as_ref(), Job::new(arena, options)?);
    let budget = Budget::new(&job, options)?;
    let (disk, dir) = (options.disk(), options.work_dir_for(path));
    if let Some(info) = WorkDir::published(&disk, &dir, path, &job)? {
        WorkDir::claim(&disk, &dir)?.remove();
        return Ok(summary_of_nothing(info, &job, &budget, &disk));
    }
    let mut output = Output::claim(&disk, path, options.overwrite)?;
    let mut work = WorkDir::claim(&disk, &dir)?;
    budget::check_disk(&job, &budget, options, path)?;
    let summary = budget.pool()?.install(|| {
        let mut run = Run::new(&job, &budget, options, Some(&work))?;
        let info = run.solve(&mut output)?;
        Ok::<_, Error>(run.summary(info, &disk))
    })?;
    output.sync()?;
    work.note_publishing(&summary.info)?;
    output.publish()?;
    work.remove();
    Ok(summary)
}

/// Solves an arena without touching the disk. It is refused if it does not fit the memory budget.
///
/// ```
/// let table = chompbase::solve_in_memory("3x4".parse()?, &Default::default())?;
/// assert_eq!(table.info().p_positions, 7);
/// # Ok::<(), chompbase::Error>(())
/// ```
pub fn solve_in_memory(arena: Arena, options: &SolveOptions) -> Result<Table> {
    let job = Job::new(arena, options)?;
    let budget = Budget::in_memory(&job, options)?;
    let mut bytes = Vec::new();
    budget.pool()?.install(|| Run::new(&job, &budget, options, None)?.solve(&mut bytes))?;
    Table::solved_here(arena, bytes)
}

/// Solves an arena for its digest alone, in `dir` if it is large, from where it can be resumed.
pub(crate) fn solve_for_digest(arena: Arena, dir: &Path, options: &SolveOptions) -> Result<Digest> {
    struct Discard;
    impl Sink for Discard {
        fn write_at(&mut self, _offset: u64, _bytes: &[u8]) -> Result<()> {
            Ok(())
        }
    }
    let job = Job::new(arena, options)?;
    let (budget, mut work) = match Budget::in_memory(&job, options) {
        Ok(budget) if job.staircase.positions() < 1 << 34 => (budget, None),
        _ => (Budget::new(&job, options)?, Some(WorkDir::claim(&options.disk(), dir)?)),
    };
    let info = budget.pool()?.install(|| Run::new(&job, &budget, options, work.as_ref())?.solve(&mut Discard))?;
    work.iter_mut().for_each(WorkDir::remove);
    Ok(info.digest)
}
