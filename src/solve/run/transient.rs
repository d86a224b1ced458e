//! Runs that keep no checkpoint: surveys, and solves of small arenas that were named in place of a table.

use std::path::Path;

use super::driver::{Backing, Run, Setup};
use super::solve::solve_in_memory;
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::remedy::Remedy;
use crate::solve::coordinator::Local;
use crate::solve::options::SolveOptions;
use crate::solve::plan::allotment::Allotment;
use crate::solve::plan::budget::Budget;
use crate::solve::plan::disk_space::{DiskNeed, check_disk};
use crate::solve::plan::job::{Job, JobSpec};
use crate::solve::plan::sizes::table_bytes;
#[cfg(feature = "commands")]
use crate::solve::plan::{budget::threads_asked, footprint::Footprint};
use crate::solve::store::ScratchFiles;
use crate::solve::sys::memory::MappingLimit;
use crate::table::{Kind, OpenOptions, Table};

/// Gives `body` a run of the job on this machine. Its store has files only if it may not fit the cache.
pub fn without_checkpoints<T: Send>(
    job: &Job,
    budget: &Budget,
    options: &SolveOptions,
    body: impl FnOnce(&mut Run) -> Result<T> + Send,
) -> Result<T> {
    let make_files = || {
        let dir = options.work_dir.as_deref().unwrap_or(Path::new("."));
        check_disk(job.arena(), DiskNeed { path: dir, bytes: job.spec.stored_bytes() }, None)?;
        ScratchFiles::inside(&options.disk(), dir)
    };
    let scratch = (budget.sure_room(job) < 0.0).then(make_files).transpose()?;
    let backing = scratch.as_ref().map_or(Backing::Memory, |scratch| Backing::Scratch(&scratch.files));
    Setup { job, budget, options, coordinator: &Local, backing }.run(body).map(|(result, _)| result)
}

/// The memory for a table that was solved on the spot. Making it can leave twice its size allocated.
fn solved_table_bytes(arena: Arena, kind: Kind) -> f64 {
    2.0 * table_bytes(arena, kind)
}

fn on_the_spot_job(arena: Arena, options: &SolveOptions) -> Result<Job> {
    Job::new(JobSpec::table(arena, options.kind).holding(solved_table_bytes(arena, options.kind)), options)
}

/// Solves a small arena into memory. Only under a budget that the user chose may it use the disk.
pub fn solve_on_the_spot(arena: Arena, options: &SolveOptions) -> Result<Table> {
    if options.memory.is_some() {
        let job = on_the_spot_job(arena, options)?;
        let budget = Budget::new(&job, options, &Allotment::WHOLE_MACHINE)?;
        return without_checkpoints(&job, &budget, options, |run| run.solve_into_memory());
    }
    solve_in_memory(arena, options).map_err(|error| match error {
        // The usual remedy is a larger budget, which only some callers take.
        Error::DoesNotFit { arena, .. } => {
            let problem = "cannot be solved on the spot in the memory that is left".to_owned();
            let (problem, remedy) = match MappingLimit::tightest() {
                Some(limit) => (format!("{problem}; raise `ulimit {}`", limit.flag), None),
                None => (problem, Some(Remedy::Solve { arena, kind: options.kind })),
            };
            Error::DoesNotFit { arena, problem, remedy }
        }
        other => other,
    })
}

/// The part of a memory budget that an open table takes, if it is not mapped.
pub fn held_bytes(table: &Table) -> f64 {
    let info = table.info();
    // An export looks each position's Grundy value up, which fills the table's cache.
    let cached = if info.kind == Kind::Grundy {
        (2.0 * info.entries as f64).min(OpenOptions::default().cache_bytes as f64)
    } else {
        0.0
    };
    cached
        + if table.is_solved_here() { solved_table_bytes(info.arena, info.kind) } else { table.buffer_bytes() as f64 }
}

/// If the job that was to follow a refused solve on the spot needs more memory still, gives that job's refusal instead.
///
/// The budget that a refusal names is then enough for both. `next_job` is given the arena that was to be
/// solved, and the memory that its table would take.
#[cfg(feature = "commands")]
pub fn refusal_of_both(
    error: Error,
    options: &SolveOptions,
    next_job: impl FnOnce(Arena, f64) -> Option<Job>,
) -> Error {
    let (&Error::DoesNotFit { arena, .. }, Some(_)) = (&error, options.memory) else { return error };
    let threads = threads_asked(options).ok().flatten().unwrap_or(1);
    let least = |job: &Job| Footprint::new(job, &Allotment::WHOLE_MACHINE).least_memory(threads);
    let larger = on_the_spot_job(arena, options)
        .ok()
        .zip(next_job(arena, solved_table_bytes(arena, options.kind)))
        .filter(|(first, next)| least(next) > least(first));
    larger.and_then(|(_, next)| Budget::new(&next, options, &Allotment::WHOLE_MACHINE).err()).unwrap_or(error)
}
